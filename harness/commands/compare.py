"""Compares stored runs. It reads their files, changes none of them, and starts nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.changes import Comparison
from harness.analysis.outcome import Attempt
from harness.config import DATABASES, Config
from harness.errors import InputError
from harness.evidence.files import EVALUATION, REPLAY, Stamp
from harness.evidence.ownership import refuse_users_files
from harness.evidence.redaction import Redactor
from harness.graph.chain import Chain
from harness.graph.progress import Progress
from harness.graph.stages import EVALUATE
from harness.graph.stamped import ensure_pages, ensure_result
from harness.graph.summary import COMPARISON, COMPARISON_PAGES, comparison_files, withdraw_comparison
from harness.graph.targets import StoredTarget, json_files
from harness.graph.update import locked
from harness.graph.withdrawal import OTHER_OUTPUT, withdrawing_on_failure
from harness.hosts.dialects import lowered
from harness.plumbing.digests import digest_of, file_sha256

if TYPE_CHECKING:
    from harness.analysis.comparable import Run
    from harness.analysis.comparison import Key, Side, Trials
    from harness.evidence.reading import StoredReplay


@dataclass(frozen=True)
class StoredRuns:
    """One side of a comparison."""

    name: str | None
    """What the user called it, if not by its build."""
    replays: Sequence[Path]
    errors: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """Targets that left nothing to read, by workload and database."""

    @property
    def digest(self) -> str:
        files = (path for replay in self.replays for path in (replay, replay.with_name(EVALUATION)) if path.exists())
        return digest_of([self.name, [(path.parent.name, file_sha256(path)) for path in files], [*self.errors.items()]])


def compare_runs(before: Path, after: Path, output: Path, config: Config, progress: Progress) -> Comparison:
    """Writes the comparison's pages to `output`. A regression is what `before` had and `after` has lost."""
    with withdrawing_on_failure(output, withdraw_comparison):
        old, new = (_runs_in(source, output, config) for source in (before, after))
    with locked(output, progress):
        refuse_users_files(comparison_files(output), advice=OTHER_OUTPUT)
        return write_comparison(output, old, new, config, Redactor.from_environment(config.given_variables))


def _runs_in(source: Path, output: Path, config: Config) -> StoredRuns:
    """`source` is an output folder, a replay, or the name of a database under `output`."""
    if (database := str(source).lower()) in DATABASES and not source.exists():
        source = output / database
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Name an output folder, or one database's folder in it.")
    replays = (
        sorted(path for path in json_files(source, config) if path.name == REPLAY) if source.is_dir() else [source]
    )
    if not replays:
        raise InputError(f"{source}: holds no replay. Run acceptance first.")
    return StoredRuns(str(source), replays)


def write_comparison(
    output: Path, before: StoredRuns, after: StoredRuns, config: Config, redactor: Redactor
) -> Comparison:
    def work_out() -> Comparison:
        from harness.analysis.comparison import compare

        withdraw_comparison(output)
        return compare(_read(before, config, redactor), _read(after, config, redactor))

    comparison, seal = ensure_result(output / COMPARISON, f"{before.digest} {after.digest}", Comparison, work_out)
    ensure_pages(output, COMPARISON_PAGES, seal, lambda: {"comparison": comparison})
    return comparison


def _read(stored_runs: StoredRuns, config: Config, redactor: Redactor) -> "Side":
    from harness.analysis.comparison import Side
    from harness.evidence.reading import read_replay

    found: dict[Key, dict[int, tuple[object, Run | str]]] = defaultdict(dict)
    builds = set()
    for path in stored_runs.replays:
        stored, attempt = read_replay(path), Attempt.of_folder(path.parent.name)
        replay = stored.replay
        trials = found[replay.task.id + Attempt(arm=replay.arm).suffix, replay.environment.database]
        if attempt.trial in trials:
            raise InputError(f"{stored_runs.name}: holds two runs of '{replay.task.id}'. Name a folder inside it.")
        run = _scored(path, stored, config, redactor)
        expectations = None if isinstance(run, str) else run.scored_by["expectations"]
        trials[attempt.trial] = ((stored.stamp and stored.stamp.inputs, expectations), run)
    runs = {key: _like_the_first(trials) for key, trials in found.items()}
    for environment in (each[0].evaluation.environment for each in runs.values() if isinstance(each, list)):
        builds.add(environment.build or environment.commit)
    label = ", ".join(sorted(builds)) or "an unknown build"
    return Side(
        redactor.text(f"{stored_runs.name} ({label})" if stored_runs.name else label), runs | dict(stored_runs.errors)
    )


def _like_the_first(trials: "dict[int, tuple[object, Run | str]]") -> "Trials":
    """Leaves out the later trials that a command with another build or workload left behind."""
    made_from = trials[min(trials)][0]
    runs = [run for _, (inputs, run) in sorted(trials.items()) if inputs == made_from]
    return next((run for run in runs if isinstance(run, str)), [run for run in runs if not isinstance(run, str)])


def _scored(path: Path, stored: "StoredReplay", config: Config, redactor: Redactor) -> "Run | str":
    """The evaluation beside the replay, or a new one where that applies the same expectations with today's code."""
    from harness.analysis.comparable import Run
    from harness.graph.scoring import read_evaluation

    replay = redactor.model(stored.replay)  # another tool may have written it
    workload = lowered(replay.task, config)
    chain = Chain(StoredTarget(path.parent.name, path.parent, workload, replay, config, redactor))
    rule = chain.rules[EVALUATE]
    inputs = rule.inputs()
    if stored.stamp and path.name == REPLAY:
        if not (
            isinstance(stamp := rule.stamp, Stamp) and stamp.inputs["replay"] in (stored.stamp.seal, inputs["replay"])
        ):
            return f"{rule.path} is missing or out of date. Run acceptance or rescore."
        if stamp.inputs["evaluator"] == inputs["evaluator"] or stamp.inputs["expectations"] != inputs["expectations"]:
            return Run(read_evaluation(path.parent), workload, stamp.inputs)
        inputs["judge"] = stamp.inputs["judge"]
    return Run(chain.evaluate(), workload, inputs)
