"""Runs each workload with PowerContext off and on, and works out the difference."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from harness.analysis.outcome import Outcome
from harness.commands.selection import Selection
from harness.graph.progress import QUIET, Progress
from harness.graph.summary import write_paired_summary
from harness.graph.update import DEFAULT_POLICY, Policy, update_targets

if TYPE_CHECKING:
    from harness.analysis.pairs import PairedResult


class PairedRuns(NamedTuple):
    outcomes: list[Outcome]
    result: "PairedResult"


def run_paired(selection: Selection, policy: Policy = DEFAULT_POLICY, progress: Progress = QUIET) -> PairedRuns:
    with selection.withdrawn_on_failure(paired=True):
        targets = replace(selection).targets(paired=True)  # a copy, so that the catalog and a checkout are read again
    selection.announce_server(progress)
    with update_targets(targets, policy, progress) as outcomes:
        return PairedRuns(outcomes, write_paired_summary(targets[0].output, outcomes))
