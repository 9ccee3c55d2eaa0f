"""The files at the top of an output folder, which cover every target of the last command."""

from collections.abc import Sequence
from pathlib import Path

from harness.digests import digest_of
from harness.evidence.files import REPORT, Stamp, read_stamp, withdraw, write_page
from harness.graph.freshness import report_inputs
from harness.report.outcome import Attempt, Outcome, Work


def outcome_of(workload: str, database: str, folder: str, evaluation: Stamp, work: Work) -> Outcome:
    notes = evaluation.notes
    verdict, headline, report = notes["verdict"], notes["headline"], f"{folder}/{REPORT}"
    attempt = Attempt.of_folder(folder)
    return Outcome(workload, database, verdict, headline, report, notes["rescored"], work, attempt, evaluation.seal)


def withdraw_summary(output: Path) -> None:
    withdraw(output / REPORT)


def write_summary(output: Path, outcomes: Sequence[Outcome]) -> None:
    inputs = report_inputs(digest_of([{**vars(outcome), "work": None} for outcome in outcomes]))
    stamp = read_stamp(output / REPORT)
    if not (isinstance(stamp, Stamp) and stamp.inputs == inputs):
        from harness.report.rendering import render_summary

        write_page(output / REPORT, render_summary(outcomes), inputs)
