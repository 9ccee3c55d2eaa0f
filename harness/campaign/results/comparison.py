"""Compares two campaigns by the rules of `compare`: the same runs are comparable, and the same change is a regression.

Campaigns may differ in their number of runs, because theirs are compared as two rates, and not pair by pair.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from harness.analysis.comparable import UNVERIFIED_MODELS, Terms
from harness.analysis.regression import Change, change_between, exit_code_of, overall_change
from harness.analysis.statistics import Rate
from harness.campaign.results.findings import Analysis, RunGroup
from harness.campaign.results.reporting import figure
from harness.campaign.store.records import CampaignRun
from harness.errors import InputError

_CONCLUSIONS = {"regression": "worse", "fix": "better", "error": "unknown"}


@dataclass(frozen=True)
class CampaignComparison:
    table: Sequence[Sequence[str]]
    """Its first row is the header."""
    notes: Sequence[str]
    exit_code: int


@dataclass(frozen=True)
class _Series:
    """One campaign's runs of one workload under the same terms."""

    campaign: str
    workload: str
    terms: Terms
    judged: Sequence[CampaignRun]
    """Those that were accepted or rejected."""
    errors: Sequence[CampaignRun]

    @property
    def name(self) -> str:
        return f"{self.workload} ({self.terms.expectations[:8]})"

    def row(self, *ending: str) -> tuple[str, ...]:
        group = RunGroup([*self.judged, *self.errors])
        figures = str(group.tally.rate), str(len(self.errors)), figure(group.median("prepare_ms"), "ms")
        return self.name, self.campaign, *figures, *ending


def compare_campaigns(baseline: Analysis, candidate: Analysis) -> CampaignComparison:
    old, new = list(_series(baseline)), list(_series(candidate))
    pairs = [(before, after) for before, after in product(old, new) if _are_comparable(before, after)]
    notes = [*_left_out(old, new, candidate), *_left_out(new, old, baseline)]
    if not pairs:
        raise InputError("\n".join(["These campaigns have no comparable runs.", *notes]))
    if any(each.judged and not each.terms.names_every_model for pair in pairs for each in pair):
        notes.append(UNVERIFIED_MODELS)
    changes = [_change(*pair) for pair in pairs]
    table: list[Sequence[str]] = [("WORKLOAD", "CAMPAIGN", "PASSED", "ERRORS", "PREPARE", "CHANGE", "CONCLUSION")]
    for (before, after), change in zip(pairs, changes, strict=True):
        table += before.row("", ""), after.row(change, _CONCLUSIONS.get(change, "no clear difference"))
    if any(each.errors for each in new):
        changes.append("error")
    return CampaignComparison(table, notes, exit_code_of(changes))


def _series(analysis: Analysis) -> Iterator[_Series]:
    """A scheduler that restarts with another model splits a version of a workload into two series."""
    for (workload, version), group in analysis.series().items():
        errors = [run for run in group.runs if run.verdict == "error"]
        judged = [(_terms(run), run) for run in group.runs if run.verdict in ("accepted", "rejected")]
        by_terms = {repr(terms): terms for terms, _ in judged}
        for terms in by_terms.values():
            yield _Series(analysis.campaign.id, workload, terms, [run for its, run in judged if its == terms], errors)
        if errors and not judged:
            yield _Series(analysis.campaign.id, workload, Terms(version), [], errors)


def _terms(run: CampaignRun) -> Terms:
    """Release 0.1.0 stored only a run's version, which covers its expectations and its task's files."""
    stored = (run.measures or {}).get("terms")
    return replace(Terms(**stored), expectations=run.version) if stored else Terms(run.version)


def _are_comparable(one: _Series, other: _Series) -> bool:
    return one.workload == other.workload and not one.terms.differences(other.terms)


def _left_out(ours: Sequence[_Series], theirs: Sequence[_Series], other: Analysis) -> Iterator[str]:
    for series in ours:
        if not any(_are_comparable(series, each) for each in theirs):
            alike = (each for each in theirs if each.workload == series.workload)
            reasons = dict.fromkeys(reason for each in alike for reason in series.terms.differences(each.terms))
            why = "; ".join(reasons) or "it has no verdict there"
            yield f"Not comparable: {series.name} of {series.campaign}, with {other.campaign.id}: {why}."


def _change(before: _Series, after: _Series) -> Change:
    if not (before.judged and after.judged):
        return "error"
    changes = [change_between(RunGroup(before.judged).tally.rate, RunGroup(after.judged).tally.rate)]
    old, new = _failed_parts(before), _failed_parts(after)
    if old is not None and new is not None:
        runs, later_runs = len(before.judged), len(after.judged)
        changes += (
            change_between(Rate(runs - old[part], runs), Rate(later_runs - new[part], later_runs)) for part in old | new
        )
    return overall_change([*changes, "error" if after.errors else "unchanged"])


def _failed_parts(series: _Series) -> Counter[str] | None:
    """In how many runs each fact, probe and check failed. None for runs of release 0.1.0, which did not store it."""
    failed = [(run.measures or {}).get("failed_parts") for run in series.judged]
    return None if None in failed else Counter(part for parts in failed for part in parts or ())
