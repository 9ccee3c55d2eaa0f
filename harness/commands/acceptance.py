"""Runs the selected workloads, redoing only what is stale. With a baseline, also compares two builds."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.analysis.outcome import Outcome, exit_code
from harness.commands.selection import Selection
from harness.execution.executors.executor import Executor
from harness.graph.progress import QUIET, Progress
from harness.graph.summary import write_summary
from harness.graph.update import DEFAULT_POLICY, Policy, update_targets

if TYPE_CHECKING:
    from harness.analysis.changes import Comparison
    from harness.analysis.trials import TrialsResult


@dataclass(frozen=True)
class AcceptanceResult:
    """Each target's verdict, and the exit code that `acceptance` would give."""

    outcomes: list[Outcome]
    trials: "TrialsResult | None" = None
    """How reliable each workload is, when there were several trials."""
    comparison: "Comparison | None" = None
    """With the baseline, when there was one."""

    @property
    def exit_code(self) -> int:
        return max(exit_code(self.outcomes), self.comparison.exit_code if self.comparison else 0)


def run_acceptance(
    selection: Selection, policy: Policy = DEFAULT_POLICY, progress: Progress = QUIET, executor: Executor | None = None
) -> AcceptanceResult:
    """Brings the selected targets and their summary up to date. An `executor` runs the build under test alone."""
    selection = replace(selection)  # a copy, so that the catalog and a checkout are read again
    with selection.withdrawn_on_failure():
        targets = selection.targets()
    if selection.baseline is not None:
        from harness.commands.baseline import baseline_targets, run_against_baseline

        with selection.withdrawn_on_failure():
            baseline = baseline_targets(targets, selection.baseline)
        return AcceptanceResult(*run_against_baseline(targets, baseline, policy, progress, executor))
    selection.announce_server(progress)
    with update_targets(targets, policy, progress, executor) as outcomes:
        return AcceptanceResult(outcomes, write_summary(selection.folder, outcomes))
