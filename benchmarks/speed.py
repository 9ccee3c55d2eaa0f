"""The speed targets. Run it on an idle machine: `make benchmark ARGS="--through doit --large"`."""

import argparse
import itertools
import shutil
import time
from pathlib import Path

from bench import Bench, benchmarking, edit_expectations


def cold(bench: Bench) -> None:
    five, twenty = bench.acceptance(5), bench.acceptance(20)
    bench.row("1 two-step workload, cold", bench.time(*five, "--force", "--id", "workload-0000"))
    bench.row_with_target("5 two-step workloads, cold, to reports", lambda: bench.once(*five, "--force"), 1.8)
    bench.row_with_target(
        "each further two-step workload",
        lambda: (bench.once(*twenty, "--force") - bench.once(*five, "--force")) / 15,
        0.12,
    )
    more, fewer = (bench.cpu_seconds(*each, "--force") for each in (twenty, five))
    shares = ", ".join(f"{name} {(more[name] - fewer[name]) / 15:.3f}" for name in more)
    bench.notes.append(f"Core seconds for each further workload: {shares}")


def catalog(bench: Bench) -> None:
    everything = ("acceptance", "--force", "--output", bench.folder / "all")
    bench.row_with_target("the default catalog, cold", lambda: bench.once(*everything), 12)


def edited_checkout(bench: Bench, source: Path) -> None:
    """Of 20 workloads, the last expects something that it never says."""
    checkout = shutil.copytree(source, bench.folder / "checkout", ignore=shutil.ignore_patterns(".venv"))
    command = [*bench.acceptance(20), "--powercontext", checkout]
    last = Path(command[2], "workload-0019.yaml")
    last.write_text(last.read_text().replace("MySQL-compatible", "never said"))
    bench.until_rejection(*command)

    def edit() -> float:
        with (checkout / "src/powercontext/server/app.py").open("a") as module:
            module.write(f"_EDITED_AT = {time.time_ns()}\n")
        return bench.until_rejection(*command)

    bench.row_with_target("a line edited in a checkout, to the first rejection", edit, 2.5)


def incremental(bench: Bench) -> None:
    one, five, twenty = (bench.acceptance(count) for count in (1, 5, 20))
    for each in (one, five):
        bench.once(*each)
    note_memory(bench, "20", *twenty)
    rescore(bench, one, "1 replay", 0.3)
    with bench.watching(five) as edit:
        bench.row_with_target("edit one workload to its verdict, under `--watch`", edit, 0.3)
    offline(bench, twenty, "20", nothing_changed=0.07)


def rescore(bench: Bench, acceptance: list[str | Path], what: str, target: float) -> None:
    def edit_and_rescore() -> float:
        edit_expectations(Path(acceptance[2]))
        return bench.once("rescore", acceptance[-1], "--manifest", acceptance[2])

    bench.row_with_target(f"rescore {what}, with expectations edited", edit_and_rescore, target)


def others(bench: Bench) -> None:
    """The commands that have no target."""
    names, output = (f"new-{number}" for number in itertools.count()), ("--output", bench.folder / "others")
    bench.row("`--help`", bench.time("acceptance", "--help"))
    bench.row("`doctor`", bench.time("doctor"))
    bench.row("`cache`", bench.time("cache"))
    for kind in ([], ["--harbor"]):
        new = ("new", "--manifest", bench.folder / "new", *kind)
        bench.row(f"`{' '.join(['new', *kind])}`", bench.median(lambda: bench.once(*new, next(names))))  # noqa: B023
    bench.row("`paired`, the built-in workloads", bench.once("paired", "--scripted-model", *output))


def note_memory(bench: Bench, count: str, *arguments: str | Path) -> None:
    own, everything = bench.peak_memory(*arguments)
    figures = f"harness {own} MB (target 300), all processes {everything} MB (target 1,500)"
    bench.notes.append(f"Peak PSS for {count} workloads: {figures}")


def large(bench: Bench) -> None:
    thousand = bench.acceptance(1000)
    began = time.perf_counter()
    note_memory(bench, "1,000", *thousand)
    bench.row("1,000 workloads, cold", time.perf_counter() - began)
    offline(bench, thousand, "1,000", nothing_changed=0.3)
    rescore(bench, thousand, "1,000 replays", 1.0)


def offline(bench: Bench, acceptance: list[str | Path], count: str, *, nothing_changed: float) -> None:
    """The commands that execute nothing, on targets that are up to date."""
    output, options = Path(acceptance[-1]), acceptance[1:]

    def without(file: str, *command: str | Path) -> float:
        for path in output.glob(file):
            path.unlink()
        return bench.once(*command)

    bench.row_with_target(f"nothing changed, {count} targets", lambda: bench.once(*acceptance), nothing_changed)
    bench.row(f"`status`, {count} targets", bench.time("status", *options))
    bench.row(f"`pin`, {count} workloads", bench.time("pin", *options[:2]))
    if bench.program.name != "doit":  # which has a `list` of its own
        bench.row(f"`list`, {count} workloads", bench.time("list", *options[:2]))
    bench.row(f"`validate`, {count} workloads", bench.time("validate", *options[:2]))
    bench.row(f"the HTML report, {count} targets", bench.median(lambda: without("index.html", *acceptance)))
    bench.row(
        f"`compare`, {count} targets",
        bench.median(lambda: without("comparison.*", "compare", output, output, "--output", output)),
    )


CASES = {case.__name__: case for case in (cold, catalog, incremental, others)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES, help="default: all")
    parser.add_argument("--checkout", type=Path, help="also time an edit in a copy of this PowerContext checkout")
    parser.add_argument("--large", action="store_true", help="also execute 1,000 workloads, which takes minutes")
    with benchmarking(parser) as (bench, options):
        for name in options.cases or CASES:
            CASES[name](bench)
        if options.checkout:
            edited_checkout(bench, options.checkout)
        if options.large:
            large(bench)
