"""Says what `acceptance` would do with the same selection, and runs nothing."""

from dataclasses import replace
from typing import NamedTuple

from harness.commands.selection import Selection
from harness.graph.chain import Chain
from harness.graph.stages import EVALUATE
from harness.graph.targets import BASELINE, Target


class TargetStatus(NamedTuple):
    name: str
    needs: str
    """The name of its first stale stage, or `nothing`."""
    verdict: str | None
    reason: str


def target_statuses(selection: Selection, *, force: bool = False) -> list[TargetStatus]:
    targets = replace(selection).targets()  # a copy, so that the catalog and a checkout are read again
    statuses = [_status(target.name, Chain(target, force=force)) for target in targets]
    if selection.baseline is not None:
        from harness.commands.baseline import baseline_targets

        baseline = baseline_targets(targets, selection.baseline)
        statuses += [_status(f"{BASELINE}/{target.name}", Chain(target, force=force)) for target in baseline]
    return statuses


def _status(name: str, chain: Chain[Target]) -> TargetStatus:
    if chain.why_skipped:
        return TargetStatus(name, "nothing", "skipped", chain.why_skipped)
    outcome = None if EVALUATE in chain.due else chain.outcome()
    needs, reason = next(((stage.name, why) for stage, why in chain.due.items()), ("nothing", "nothing changed"))
    return TargetStatus(name, needs, outcome.verdict if outcome else None, reason)
