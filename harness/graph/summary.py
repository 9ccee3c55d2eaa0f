"""The files at the top of an output folder, which cover every target of the last command."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.analysis.outcome import Attempt, Outcome, Work
from harness.evidence.files import EVALUATION, REPLAY, REPORT, Stamp, read_stamp, withdraw
from harness.graph.marks import read_marks, set_mark
from harness.graph.stamped import ensure_pages, ensure_result, stale_pages
from harness.plumbing.digests import digest_of

if TYPE_CHECKING:
    from harness.analysis.pairs import PairedResult
    from harness.analysis.trials import TrialsResult
    from harness.report.overview import Overview

INDEX = "index.html"
TRIALS = "trials.json"
PAIRS = "paired.json"
COMPARISON = "comparison.json"

PAGES = {REPORT: "matrix.md.j2", "summary.md": "summary.md.j2", "junit.xml": "junit.xml.j2", INDEX: "index.html.j2"}
_PAIRED_PAGES = {REPORT: "paired.md.j2", "junit.xml": "junit.xml.j2", INDEX: "paired.html.j2"}
COMPARISON_PAGES = {f"comparison.{kind}": f"comparison.{kind}.j2" for kind in ("md", "xml", "html")}
SUMMARY_FILES = (*PAGES, TRIALS, PAIRS, *COMPARISON_PAGES, COMPARISON)


def outcome_of(workload: str, database: str, folder: str, evaluation: Stamp, work: Work) -> Outcome:
    notes = evaluation.notes
    verdict, headline, report = notes["verdict"], notes["headline"], f"{folder}/{REPORT}"
    attempt = Attempt.of_folder(folder)
    return Outcome(workload, database, verdict, headline, report, notes["rescored"], work, attempt, evaluation.seal)


def summary_files(output: Path, attempts: Iterable[Attempt]) -> list[Path]:
    """Those that sum up these attempts."""
    kinds = set(attempts)
    if any(each.arm for each in kinds):
        return [output / name for name in (*_PAIRED_PAGES, PAIRS)]
    return [output / name for name in (*PAGES, *[TRIALS] * any(each.trial > 1 for each in kinds))]


def comparison_files(output: Path) -> list[Path]:
    return [output / name for name in (*COMPARISON_PAGES, COMPARISON)]


def withdraw_summary(output: Path) -> None:
    for name in SUMMARY_FILES:
        withdraw(output / name)


def withdraw_comparison(output: Path) -> None:
    for path in comparison_files(output):
        withdraw(path)


def write_summary(output: Path, outcomes: Sequence[Outcome], *, compared: bool = False) -> "TrialsResult | None":
    """Returns how reliable each workload is, when there were several trials. `compared` links to the comparison."""
    made_from, trials = _digest(outcomes), None
    if any(each.attempt.trial > 1 for each in outcomes) and any(each.verdict != "skipped" for each in outcomes):
        trials = _trials(output, outcomes, made_from)
    else:
        withdraw(output / TRIALS)
    _write_pages(
        output, PAGES, outcomes, made_from + ("-compared" if compared else ""), trials=trials, compared=compared
    )
    return trials


def summary_is_fresh(output: Path, outcomes: Sequence[Outcome]) -> bool:
    return not stale_pages(output, PAGES, _digest(outcomes))


def write_paired_summary(output: Path, outcomes: Sequence[Outcome]) -> "PairedResult":
    from harness.analysis.pairs import Pair, PairedResult, sum_up_pairs
    from harness.evaluation.result import ENDING_LABEL, Ending

    def work_out() -> PairedResult:
        arms: dict[tuple[str, str, int], dict[str | None, Ending]] = defaultdict(dict)
        deterministic = set()
        for outcome in outcomes:
            result, pair = _evaluation(output, outcome), (outcome.workload, outcome.database, outcome.attempt.trial)
            ending: Ending = result["cases"][0]["labels"][ENDING_LABEL]["value"] if result else "error"
            arms[pair][outcome.attempt.arm] = ending
            if result and outcome.attempt.arm == "on" and result["environment"]["evidence_mode"] == "deterministic":
                deterministic.add(pair)
        return sum_up_pairs(Pair(key[0], each["off"], each["on"], key in deterministic) for key, each in arms.items())

    paired, seal = ensure_result(output / PAIRS, _digest(outcomes), PairedResult, work_out)
    _write_pages(output, _PAIRED_PAGES, outcomes, seal, paired=paired)
    return paired


def _trials(output: Path, outcomes: Sequence[Outcome], made_from: str) -> "TrialsResult":
    from harness.analysis.trials import TrialsResult, sum_up_trials

    def work_out() -> TrialsResult:
        verdicts, first_inputs = defaultdict(list), dict[tuple[str, str], dict[str, str]]()
        for outcome in sorted(outcomes, key=lambda each: each.attempt.trial):
            key = outcome.workload, outcome.database
            stamp = read_stamp((output / outcome.report).with_name(REPLAY)) if outcome.report else None
            # `rescore` also finds the later trials that a command with another build left behind.
            is_left_behind = isinstance(stamp, Stamp) and first_inputs.setdefault(key, stamp.inputs) != stamp.inputs
            if outcome.verdict != "skipped" and not is_left_behind:
                verdicts[key].append(outcome.verdict)
        return sum_up_trials(verdicts)

    return ensure_result(output / TRIALS, made_from, TrialsResult, work_out)[0]


def _write_pages(
    output: Path, pages: dict[str, str], outcomes: Sequence[Outcome], made_from: str, **values: object
) -> None:
    @cache
    def overview() -> "Overview":
        from harness.report.overview import Overview

        return Overview([(outcome, _evaluation(output, outcome)) for outcome in outcomes])

    if mark := read_marks(output).get(INDEX):
        for name in pages:
            withdraw(output / name)
        if mark == "ignored":
            return
        set_mark(output / INDEX, None)
    ensure_pages(output, pages, made_from, lambda: {"overview": overview(), **values})


def _digest(outcomes: Sequence[Outcome]) -> str:
    """Leaves out what this command did, or the run after every run would have pages to write."""
    return digest_of([{**vars(outcome), "work": None} for outcome in outcomes])


def _evaluation(output: Path, outcome: Outcome) -> dict[str, Any] | None:
    """As plain data, because the typed model would load pydantic-evals."""
    from pydantic_core import from_json

    if not (outcome.seal and outcome.report):
        return None
    result: dict[str, Any] = from_json((output / outcome.report).with_name(EVALUATION).read_bytes())
    return result
