"""The speed targets. Run it on an idle machine: `make benchmark ARGS="--through doit --large"`."""

import argparse
import itertools
import time
from pathlib import Path

from bench import Bench, benchmarking


def small(bench: Bench) -> None:
    def command(work: str, target: float, *arguments: str | Path, exits: int = 0) -> None:
        bench.row_with_target(work, lambda: bench.once(*arguments, exits=exits), target)

    five, twenty = bench.acceptance(5), bench.acceptance(20)
    bench.row("1 two-step workload, cold", bench.time(*five, "--force", "--id", "workload-0000"))
    command("5 two-step workloads, cold, to reports", 1.7, *five, "--force")
    bench.row_with_target(
        "each further two-step workload",
        lambda: (bench.once(*twenty, "--force") - bench.once(*five, "--force")) / 15,
        0.07,
    )
    more, fewer = (bench.cpu_seconds(*each, "--force") for each in (twenty, five))
    shares = ", ".join(f"{name} {(more[name] - fewer[name]) / 15:.3f}" for name in more)
    bench.notes.append(f"Core seconds for each further workload: {shares}")
    command("the built-in catalog, cold", 5, "acceptance", "--force", "--output", bench.folder / "all")
    command("rescore 1 replay", 0.3, "rescore", Path(five[-1], "sqlite/workload-0000/replay.json"))
    with bench.watching(five) as edit:
        bench.row_with_target("edit one workload to its verdict, under `--watch`", edit, 0.3)
    command("`--help`", 0.05, "acceptance", "--help")
    command("a usage error", 0.05, "acceptance", "--no-such-option", exits=2)
    offline(bench, twenty, "20", nothing_changed=0.07)
    bench.row("rescore 20 replays", bench.time("rescore", twenty[-1]))
    note_memory(bench, "20", *twenty, "--force")


def others(bench: Bench) -> None:
    """The commands that have no target."""
    names, output = (f"new-{number}" for number in itertools.count()), ("--output", bench.folder / "others")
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
    offline(bench, thousand, "1,000", nothing_changed=0.5)
    bench.row_with_target("rescore 1,000 replays", lambda: bench.once("rescore", thousand[-1]), 1.0)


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also execute 1,000 workloads, which takes minutes")
    with benchmarking(parser) as (bench, options):
        small(bench)
        others(bench)
        if options.large:
            large(bench)
