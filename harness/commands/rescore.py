"""Scores stored replays again: the graph, with execution forbidden. It never starts a server, an agent or a model."""

import filecmp
import os
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.analysis.outcome import Attempt, Outcome, exit_code
from harness.catalog.lint.preflight import refuse_problems
from harness.catalog.lint.review import contradictions
from harness.catalog.loading import load_catalog
from harness.catalog.workload import Workload
from harness.config import DATABASES, Config
from harness.errors import InputError
from harness.evidence.files import JUDGEMENTS, REPLAY, Stamp, read_stamp, write_artifact, write_unstamped
from harness.evidence.ownership import refuse_users_files
from harness.evidence.reading import StoredReplay, read_replay
from harness.evidence.redaction import MARKER, Redactor
from harness.evidence.stamps import stamp_of
from harness.evidence.store import keep_earlier_replay
from harness.execution.judge import Judge
from harness.execution.run_secrets import refuse_collisions
from harness.graph.chain import Chain
from harness.graph.progress import Progress
from harness.graph.reasons import what_changed
from harness.graph.stages import EVALUATE
from harness.graph.summary import summary_files, withdraw_summary, write_summary
from harness.graph.targets import RESCORED, StoredTarget, json_files
from harness.graph.tasks import run_rules
from harness.graph.update import locked
from harness.graph.withdrawal import OTHER_OUTPUT, report_files, withdraw_reports, withdrawing_on_failure
from harness.hosts.dialects import DIALECTS, lowered
from harness.plumbing.cores import on_every_core


@dataclass(frozen=True)
class Rescored:
    output: Path
    outcomes: list[Outcome]

    @property
    def exit_code(self) -> int:
        return exit_code(self.outcomes)


def rescore(
    source: Path | None, output: Path | None, manifest: Path | None, config: Config, progress: Progress
) -> Rescored:
    """Brings the reports of a replay, or of a folder of them, up to date. Without `output`, they go beside each."""
    source = source or (output if output and output.exists() else config.default_output)
    if source.is_file():
        output = output or (source.parent if source.name == REPLAY else config.default_output / RESCORED / source.stem)
        return Rescored(output, [_rescore_file(source, output, manifest, config, progress)])
    with withdrawing_on_failure(output, withdraw_summary) if output else nullcontext():
        replays = _replays_in(source, config)
    output = output or (source if replays[0].name == REPLAY else config.default_output / RESCORED)
    scorer = _Scorer(config, manifest, _output_root(output), follows_catalog=True)
    with locked(scorer.root, progress):
        return Rescored(output, _rescore_folder(source, replays, output, scorer))


def _rescore_file(source: Path, output: Path, manifest: Path | None, config: Config, progress: Progress) -> Outcome:
    scorer = _Scorer(config, manifest, _output_root(output), follows_catalog=False)
    with withdrawing_on_failure(scorer.root, lambda _: scorer.withdraw(output)):
        stored = read_replay(source)
        workload = scorer.workload_for(source, stored)
    with locked(scorer.root, progress):
        refuse_users_files(_files_for(source, output), advice=OTHER_OUTPUT)
        return scorer.score(source, stored, workload, output, ".")


def _rescore_folder(source: Path, replays: list[Path], output: Path, scorer: "_Scorer") -> list[Outcome]:
    places = [
        str((path.parent if path.name == REPLAY else path.with_suffix("")).relative_to(source)) for path in replays
    ]
    if any(Attempt.of_folder(place).arm for place in (source.resolve().name, *places)):
        raise InputError(f"{source}: holds runs with PowerContext on and off. Run `paired`, which reuses them.")
    has_summary = "." not in places  # a single target's own report lies where the summary would
    summary = summary_files(output, map(Attempt.of_folder, places)) if has_summary else []
    files = (file for path, place in zip(replays, places, strict=True) for file in _files_for(path, output / place))
    refuse_users_files([*summary, *files], advice=OTHER_OUTPUT)
    scorer.summary_to_withdraw = output if has_summary else None

    def score(replay: tuple[Path, str]) -> Outcome:
        path, place = replay
        try:
            stored = read_replay(path)
            return scorer.score(path, stored, scorer.workload_for(path, stored), output, place)
        except InputError as error:
            scorer.withdraw(output / place)
            return Outcome(
                Path(place).name, Path(place).parent.name or "unknown", "error", scorer.redactor.text(str(error))
            )

    outcomes = on_every_core(score, list(zip(replays, places, strict=True)))
    if all(outcome.work == "none" and outcome.verdict == "error" for outcome in outcomes):
        raise InputError("\n".join(dict.fromkeys(outcome.headline for outcome in outcomes)))
    if len({(outcome.workload, outcome.database, outcome.attempt) for outcome in outcomes}) < len(outcomes):
        outcomes = [replace(outcome, workload=place) for outcome, place in zip(outcomes, places, strict=True)]
    if has_summary:
        write_summary(output, outcomes)
    return outcomes


def _output_root(folder: Path) -> Path:
    """The output folder that holds `folder`, if that is one database's or one target's part of it."""
    for each in (resolved := folder.resolve(), resolved.parent):
        if each.name in DATABASES:
            return each.parent
    return folder


def _files_for(replay: Path, folder: Path) -> list[Path]:
    """Those that scoring `replay` into `folder` may replace."""
    copy = folder / REPLAY
    is_in_place = copy.is_file() and (copy.samefile(replay) or filecmp.cmp(copy, replay, shallow=False))
    return [*([] if is_in_place else [copy]), *report_files(folder)]


def _forbids_more(workload: Workload, stored: StoredReplay) -> bool:
    now, then = (
        {fragment for probe in each.wants.probes for fragment in probe.forbidden_context}
        for each in (workload, lowered(stored.replay.task))
    )
    return not now <= then


def _replays_in(folder: Path, config: Config) -> list[Path]:
    """The files named replay.json or, where there are none, every JSON file."""
    if not folder.exists():
        raise InputError(f"{folder}: no such file or folder. Run acceptance first, or name a replay.")
    files = sorted(json_files(folder, config))
    if not (replays := [path for path in files if path.name == REPLAY] or files):
        raise InputError(f"{folder}: holds no replay. Run acceptance first.")
    return replays


@dataclass
class _Scorer:
    config: Config
    manifest: Path | None
    root: Path
    follows_catalog: bool
    """In a folder, a replay is scored by the current version of the manifest that it was run from."""
    summary_to_withdraw: Path | None = None
    """The folder whose summary goes before the first report is made again."""
    _catalogs: dict[str, dict[str, Workload] | InputError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.redactor = Redactor.from_environment(self.config.given_variables)

    def workload_for(self, path: Path, stored: StoredReplay) -> Workload:
        recorded = lowered(stored.replay.task, self.config)
        if recorded.is_paired:
            raise InputError(
                f"{path}: '{recorded.id}' compares PowerContext on and off, and has no acceptance to score."
            )
        places = stored.stamp.notes.get("catalog", []) if stored.stamp and self.follows_catalog else []
        for catalog in [self.manifest] if self.manifest else [path.parent / place for place in places]:
            if (self.manifest or catalog.exists()) and (workload := self._catalog(catalog).get(recorded.id)):
                return self._if_it_fits(workload, path, stored)
        if self.manifest:
            raise InputError(f"{path}: --manifest {self.manifest} has no workload '{recorded.id}'.")
        return recorded

    def score(self, path: Path, stored: StoredReplay, workload: Workload, output: Path, place: str) -> Outcome:
        folder = output / place
        replay, judge = self._placed(path, stored, folder).replay, Judge.of(workload, self.config)
        chain = Chain(StoredTarget(place, folder, workload, replay, self.config, self.redactor, judge))
        earlier = chain.rules[EVALUATE].stamp
        if chain.due and self.summary_to_withdraw:
            withdraw_summary(self.summary_to_withdraw)
            self.summary_to_withdraw = None
        chain.withdraw_stale_reports()
        run_rules(chain.to_run, lambda rule: bool(chain.make(rule)))
        outcome = chain.outcome()
        assert outcome
        if self.root is not output and not (isinstance(earlier, Stamp) and earlier.notes["verdict"] == outcome.verdict):
            withdraw_summary(self.root)  # it covers targets that this command does not, and now shows this one wrongly
        return outcome

    def withdraw(self, folder: Path) -> None:
        """Takes away the reports of a replay that could not be scored, and the summary that shows them."""
        withdraw_reports(folder)
        withdraw_summary(self.root)

    def _placed(self, path: Path, stored: StoredReplay, folder: Path) -> StoredReplay:
        """The replay as it lies beside its reports. One that someone else wrote may hold our secrets."""
        content = path.read_bytes()
        may_hold_one = self.redactor.file(REPLAY, content) is not content
        if may_hold_one and (replay := self.redactor.model(stored.replay)) is not stored.replay:
            content, stored = replay.model_dump_json(indent=1).encode(), StoredReplay(replay, None)
        copy = folder / REPLAY
        if not (copy.exists() and (copy.samefile(path) or copy.read_bytes() == content)):
            keep_earlier_replay(folder)
            if isinstance(stamp_of(content), Stamp):
                write_artifact(copy, content)
            else:
                write_unstamped(folder, {REPLAY: content})
        if folder != path.parent and isinstance(read_stamp(judgements := path.with_name(JUDGEMENTS)), Stamp):
            write_artifact(folder / JUDGEMENTS, judgements.read_bytes())
        return stored

    def _catalog(self, path: Path) -> dict[str, Workload]:
        if (key := os.path.realpath(path)) not in self._catalogs:
            try:
                self._catalogs[key] = {
                    workload.id: workload for workload in load_catalog(Path(key), DIALECTS, self.config)
                }
            except InputError as error:
                self._catalogs[key] = error
        if isinstance(catalog := self._catalogs[key], InputError):
            raise catalog
        return catalog

    def _if_it_fits(self, workload: Workload, path: Path, stored: StoredReplay) -> Workload:
        # Without a stamp the checks themselves compare the checksum and the queries.
        if stored.stamp and (changed := what_changed(stored.stamp.inputs, workload.execution_inputs)):
            raise InputError(f"{path}: no longer fits {workload.path}: {changed}. Run acceptance to collect it again.")
        refuse_problems(contradictions(workload))
        refuse_collisions(self.redactor, [workload])
        read_variables = stored.stamp and stored.stamp.inputs.get("variables", "none") != "none"
        if read_variables and _forbids_more(workload, stored) and MARKER.encode() in path.read_bytes():
            raise InputError(
                f"{path}: a secret was removed from it, which may be what {workload.path} now forbids. "
                "Run acceptance with the same --task-env, which can tell."
            )
        return workload
