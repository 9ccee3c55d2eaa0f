"""The reports, as text that reads as well in a terminal as in a Markdown file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import indent, shorten

from mutation.coverage import Coverage, Lines, runs
from mutation.subject import Function, Subject
from mutation.trial import Outcome


def coverage_summary(subject: Subject, coverage: Coverage) -> str:
    functions = _functions(subject)
    rows = [f"The workloads run {_share(functions, coverage.lines)} lines, in {len(functions):,} functions.", ""]
    for operation in dict.fromkeys(each.operation for each in functions):
        share = _share([each for each in functions if each.operation == operation], coverage.lines)
        rows.append(f"    {share:>22}  {operation}")
    if coverage.unselected:
        others = coverage.unselected | coverage.start_up
        added = _reached(functions, coverage.lines | others) - _reached(functions, others)
        rows += ["", f"Lines that no other workload reached when it was last measured: {added:,}."]
        rows += [f"With the other workloads: {_share(functions, coverage.lines | others)} lines."]
    for name, result in coverage.left_out.items():
        rows += ["", f"Left out, as the unchanged build gets '{result.verdict}': {name}: {result.headline}"]
    return "\n".join(rows)


def unreached(subject: Subject, lines: Lines, *, files: int | None = None, functions: int | None = None) -> str:
    """The unreached lines by file and function, largest first."""
    by_file = defaultdict(list)
    for function in _functions(subject):
        missed = [not runs(lines, function, each) for each in function.statements]
        if any(missed):
            where = f"all, from {function.lines.start}" if all(missed) else _stretches(function, missed)
            by_file[function.file].append((sum(missed), f"{function.name}: {where}"))
    totals = Counter({file: sum(count for count, _ in gaps) for file, gaps in by_file.items()})
    rows = []
    for file, total in totals.most_common(files):
        rows.append(f"    {total:>5}  {file}")
        rows += [f"    {count:>9}  {text}" for count, text in sorted(by_file[file], reverse=True)[:functions]]
    return "\n".join(rows)


def progress(outcome: Outcome) -> str:
    mutant = outcome.mutant
    heading = f"{outcome.number:>3} {outcome.fate:<9}{outcome.seconds:>4.0f} s  {mutant.kind} in {mutant.place}"
    return f"{heading}\n{' ' * 21}{shorten(outcome.reason, 200)}"


def details(outcomes: Sequence[Outcome], fates: Iterable[str]) -> str:
    rows = []
    for fate in fates:
        for each in (each for each in outcomes if each.fate == fate):
            rows += [f"## {each.number} {fate}: {each.mutant.kind} in {each.mutant.place}", ""]
            rows += [indent(each.mutant.diff, "    "), "", shorten(each.reason, 600)]
            rows += [""] if fate == "survived" else [f"Evidence: {each.evidence}", ""]
    return "\n".join(rows)


def score(outcomes: Sequence[Outcome]) -> str:
    fates = Counter(each.fate for each in outcomes)
    unreached = sum(not each.results for each in outcomes)
    return (
        f"{fates['rejected']} of {len(outcomes)} mutants rejected ({fates['rejected'] / max(len(outcomes), 1):.0%}). "
        f"Errors: {fates['error']}. Survivors: {fates['survived']}, of which no workload reaches {unreached}."
    )


def _functions(subject: Subject) -> list[Function]:
    return [each for each in subject.functions if not each.is_constant]


def _reached(functions: Iterable[Function], lines: Lines) -> int:
    return sum(runs(lines, function, each) for function in functions for each in function.statements)


def _share(functions: Sequence[Function], lines: Lines) -> str:
    reached, total = _reached(functions, lines), sum(len(each.statements) for each in functions)
    return f"{reached / total:.1%} of {total:>5,}"


def _stretches(function: Function, missed: Sequence[bool]) -> str:
    stretches = []
    for is_missed, group in groupby(zip(missed, function.statements, strict=True), key=lambda pair: pair[0]):
        starts = [statement.start for _, statement in group]
        if is_missed:
            stretches.append(f"{starts[0]}-{starts[-1]}" if len(starts) > 1 else str(starts[0]))
    return ", ".join(stretches)
