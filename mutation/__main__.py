"""`make mutation`: puts bugs into a copy of PowerContext, one at a time, and counts those that the catalog rejects."""

import argparse
import sys
from pathlib import Path

from mutation import report
from mutation.coverage import measure
from mutation.mutants import Mutator
from mutation.subject import SOURCE_FOLDERS, find_subject, read_rules, read_sources
from mutation.trial import Outcome, Trials
from mutation.workspace import Failure, Workspace, digest, open_workspace


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make mutation", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="decides the mutants (default: 1)")
    add("--count", type=positive, default=60, help="how many mutants (default: 60)")
    add("--only", type=positive, nargs="+", action="extend", metavar="N", help="run just these mutants of the seed")
    add("--force", action="store_true", help="ignore the mutants' earlier results")
    add("--coverage", action="store_true", help="report the lines that are reached, and run no mutant")
    add("--list", action="store_true", help="show the mutants, and run nothing")
    add("--manifest", metavar="FILE|DIR", help="default: the built-in catalog")
    add("--id", action="append", default=[], help="select a workload; repeatable")
    add("--category", action="append", default=[], help="select a category; repeatable")
    add("--source", type=Path, metavar="CHECKOUT", help="default: the source package of the pinned release")
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for one mutant (default: 300)")
    add("--output", type=Path, default=Path("artifacts/mutation"), metavar="DIR", help="default: %(default)s")
    return parser.parse_args()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run(options: argparse.Namespace, workspace: Workspace) -> None:
    rules = read_rules()
    source = options.source or workspace.fetch(rules["release"])
    if not all((source / folder).is_dir() for folder in SOURCE_FOLDERS):
        raise Failure(f"{source} is not a PowerContext checkout, which has {' and '.join(SOURCE_FOLDERS)}.")
    sources = read_sources(source)
    subject, build = find_subject(sources, rules), digest(repr(sources))
    for pattern in subject.unmatched:
        print(f"warning: subject.toml names nothing with {pattern}")
    drawn = (
        [] if options.coverage else Mutator(subject, sources).draw(options.seed, max(options.only or [options.count]))
    )
    mutants = {number: each for number, each in enumerate(drawn, 1) if number in (options.only or [number])}
    if options.list:
        for number, each in mutants.items():
            print(f"## {number} {each.kind} in {each.place}\n{each.diff}\n")
        return

    print(f"PowerContext's source is in {source}\nMeasuring the lines that each workload reaches...")
    selection = [*(f"--id={each}" for each in options.id), *(f"--category={each}" for each in options.category)]
    coverage = measure(workspace, workspace.copy(source, "instrumented", rules["release"]), build, selection)
    summary, page = report.coverage_summary(subject, coverage), options.output / "coverage.md"
    options.output.mkdir(parents=True, exist_ok=True)
    page.write_text(f"# Coverage\n\n{summary}\n\n## Unreached lines\n\n{report.unreached(subject, coverage.lines)}\n")
    largest = report.unreached(subject, coverage.lines, files=8, functions=3 if options.coverage else 0)
    print(f"\n{summary}\n\nMost unreached lines (all are in {page}):\n\n{largest}\n")
    if not coverage.workloads:
        raise Failure("No workload accepts the unchanged build.")
    if options.coverage:
        return

    checkout, page = workspace.copy(source, "mutant", rules["release"]), options.output / f"seed-{options.seed}.md"
    page = page.with_stem(f"{page.stem}-only") if options.only else page
    trials = Trials(workspace, checkout, coverage, workspace.folder / f"mutants-{build}", options.timeout)
    repeat = ["accepted", "rejected", "error"] if options.force else ["error"] if options.only else []
    outcomes: list[Outcome] = []
    for number, mutant in mutants.items():
        outcomes.append(trials.run(number, mutant, repeat))
        print(report.progress(outcomes[-1]))
        heading = f"# Seed {options.seed}, after {len(outcomes)} of {len(mutants)}\n\n{report.score(outcomes)}"
        page.write_text(f"{heading}\n\n{report.details(outcomes, ('survived', 'error', 'rejected'))}", encoding="utf-8")
    print(f"\n{report.details(outcomes, ('survived', 'error'))}\n{report.score(outcomes)} Report: {page}")


def main() -> int:
    options = parse_options()
    try:
        with open_workspace(
            options.output, [f"--manifest={options.manifest}"] if options.manifest else []
        ) as workspace:
            run(options, workspace)
    except (Failure, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
