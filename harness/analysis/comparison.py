"""Compares two sets of runs: each workload, and each of its probes, facts and checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from harness.analysis.changes import Comparison, Part, PartChange, Seen, Summary, Totals, WorkloadChange
from harness.analysis.comparable import UNVERIFIED_MODELS, Run
from harness.analysis.regression import CHANGES, Change, change_between, overall_change
from harness.analysis.statistics import Rate, fisher_p_value, paired_shares, wilson_interval
from harness.analysis.tally import VERDICTS, Tally
from harness.evaluation.result import Evaluation

type Key = tuple[str, str]
"""Workload and database."""
type Trials = list[Run] | str
"""A workload's runs, or why they cannot be read."""

_STAGE_NAMES = {"said": "the input", "captured": "capture", "stored": "storage", "retrieved": "retrieval"}
_METRICS = ("seconds", "tokens", "model_calls", "tool_calls", "powercontext_calls")


@dataclass(frozen=True)
class Side:
    label: str
    runs: Mapping[Key, Trials]


def compare(before: Side, after: Side) -> Comparison:
    old, new = _lined_up(before.runs, after.runs)
    changes, scores, caveats = [], [], set()
    for key in sorted({*old, *new}):
        first, second = old.get(key), new.get(key)
        if obstacle := _obstacle(first, second):
            changes.append(WorkloadChange(*key, *obstacle, _summary(first), _summary(second)))
            continue
        assert isinstance(first, list) and isinstance(second, list)
        changes.append(_workload_change(key, first, second))
        scores.append(list(zip(map(_accepted, first), map(_accepted, second), strict=True)))
        if not (first[0].terms.names_every_model and second[0].terms.names_every_model):
            caveats.add(UNVERIFIED_MODELS)
    return Comparison(
        before=_totals(before.label, [all(pair[0] for pair in trials) for trials in scores]),
        after=_totals(after.label, [all(pair[1] for pair in trials) for trials in scores]),
        difference=paired_shares(scores),
        workloads=tuple(sorted(changes, key=lambda each: CHANGES.index(each.change))),
        caveats=tuple(caveats),
    )


def failed_parts(evaluation: Evaluation) -> list[str]:
    """Names the facts, probes and checks that failed, for a later comparison that will not have the evaluation."""
    failed = (part for part, seen in dict(_parts(evaluation)).items() if not seen.passed)
    return [part.subject for part in failed]


def _lined_up(*sides: Mapping[Key, Trials]) -> Sequence[Mapping[Key, Trials]]:
    """Matches runs by workload and database, or by workload alone when each side has just one database."""
    databases = [{database for _, database in side} for side in sides]
    if any(len(each) != 1 for each in databases):
        return sides
    both = " to ".join(dict.fromkeys(each.pop() for each in databases))
    return [{(workload, both): trials for (workload, _), trials in side.items()} for side in sides]


def _obstacle(before: Trials | None, after: Trials | None) -> tuple[Change, str] | None:
    for name, trials in (("After", after), ("Before", before)):
        if isinstance(trials, str):
            return "error", f"{name}: {trials}"
        if broken := [run.evaluation for run in trials or () if run.evaluation.verdict == "error"]:
            return "error", f"{name}: {broken[0].headline}"
    if not (isinstance(before, list) and isinstance(after, list)):
        return "not comparable", f"It ran only {'after' if before is None else 'before'}."
    old, new = before[0].terms, after[0].terms
    reasons = old.differences(new)
    if len(before) != len(after):  # trials are compared pair by pair
        reasons.insert(0, f"the attempt policy differs (trials: {len(before)}, then {len(after)})")
    if why := "; ".join(reasons):
        advice = ", which `rescore` puts right" if old.evaluator != new.evaluator else ""
        return "not comparable", f"{why[0].upper()}{why[1:]}{advice}."
    return None


def _workload_change(key: Key, before: list[Run], after: list[Run]) -> WorkloadChange:
    trials, old, new = len(before), _seen(before), _seen(after)
    findings = [_part_change(part, old[part], seen, trials) for part, seen in new.items() if part in old]
    findings = [each for each in findings if each.kind != "check" or each.change != "unchanged"]
    findings.sort(key=lambda each: CHANGES.index(each.change))
    first, second = _tally(before).rate, _tally(after).rate
    change = overall_change([change_between(first, second), *(each.change for each in findings)])
    summary = _summary(after)
    assert summary
    if change == "unchanged":
        headline = f"Still {summary.verdict}. {summary.headline}"
    else:
        headline = _headline([each for each in findings if each.change == change], trials) or summary.headline
    p_value = fisher_p_value(first, second) if trials > 1 else None
    return WorkloadChange(*key, change, headline, _summary(before), summary, tuple(findings), p_value)


def _part_change(part: Part, before: Seen, after: Seen, trials: int) -> PartChange:
    change = change_between(Rate(before.passed, trials), Rate(after.passed, trials))
    return PartChange(**vars(part), change=change, before=before, after=after)


def _headline(findings: Sequence[PartChange], trials: int) -> str | None:
    if not findings:
        return None
    first = findings[0]
    others = sum(each.kind == first.kind for each in findings) - 1
    counts = f" It passed in {first.before.passed} of {trials} trials, and now in {first.after.passed}."
    counts = (counts if trials > 1 else "") + (f" ({others} more like it.)" if others else "")
    subject = f"{first.subject[0].upper()}{first.subject[1:]}"
    if first.after.passed > first.before.passed:
        how = " more often" if first.after.detail else ""
        return f"{subject} now passes{how}; before, it {_fate(first.before)}.{counts}"
    return f"{subject} {_fate(first.after)}. {first.after.detail}{counts}"


def _fate(seen: Seen) -> str:
    return f"was {seen.state}" if seen.lost_at else seen.state


def _seen(runs: Sequence[Run]) -> dict[Part, Seen]:
    parts: dict[Part, Seen] = {}
    for run in runs:
        for part, seen in dict(_parts(run.evaluation)).items():
            earlier = parts.get(part, Seen(0))
            parts[part] = replace(earlier if earlier.detail else seen, passed=earlier.passed + seen.passed)
    return parts


def _parts(evaluation: Evaluation) -> Iterator[tuple[Part, Seen]]:
    """Each fact, question and check, with how it went. Facts come first, because they explain the most."""
    for fact in evaluation.facts:
        in_context = fact.expected_in == "context"
        part = Part("fact" if in_context else "memory", fact.fragment, fact.question)
        if fact.stages["retrieved" if in_context else "stored"]:
            yield part, Seen(1)
        else:
            yield part, Seen(0, _STAGE_NAMES.get(fact.lost_at or ""), fact.explanation or "It was never asked for.")
    for each in evaluation.questions:
        part = Part(each.kind, each.id, None, each.query, each.expected, each.forbidden)
        yield part, Seen(int(not each.problems), None, " ".join(each.problems) or None, each.context)
    for name, assertion in evaluation.case.assertions.items():
        yield Part("check", name), Seen(1) if assertion.value is True else Seen(0, None, assertion.reason or name)


def _accepted(run: Run) -> bool:
    return run.evaluation.verdict == "accepted"


def _tally(runs: Sequence[Run]) -> Tally:
    return Tally(run.evaluation.verdict for run in runs)


def _summary(runs: Trials | None) -> Summary | None:
    if runs is None or isinstance(runs, str):
        return None
    worst = max((run.evaluation for run in runs), key=lambda each: VERDICTS.index(each.verdict))
    measured = [_diagnostics(run.evaluation) for run in runs]
    known = [name for name in measured[0] if all(name in each for each in measured)]
    means = {name: round(fmean(each[name] for each in measured), 3) for name in known}
    return Summary(worst.verdict, worst.headline, _tally(runs)["accepted"], len(runs), means)


def _diagnostics(evaluation: Evaluation) -> dict[str, float]:
    metrics = evaluation.case.metrics
    measured = {name: float(metrics[name]) for name in _METRICS if name in metrics}
    if calls := [span.seconds for span in evaluation.timeline if span.kind == "powercontext"]:
        measured["median_powercontext_call_ms"] = 1000 * median(calls)
    return measured


def _totals(label: str, accepted: Sequence[bool]) -> Totals:
    return Totals(label, sum(accepted), len(accepted), wilson_interval(sum(accepted), len(accepted)))
