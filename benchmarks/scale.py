"""Large inputs, each beside a tenth of its size, to show how time grows: `python benchmarks/scale.py [CASE]...`."""

import argparse
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import yaml
from bench import Bench, benchmarking

WORDS = "invoice harbour queue release ledger sensor garden ticket mirror canal budget signal archive".split()


def sentence(dice: random.Random, number: int) -> str:
    return f"Note {number} says {' '.join(dice.choices(WORDS, k=8))}."


def run_scenario(bench: Bench, name: str, sessions: list[dict[str, object]]) -> tuple[float, Path]:
    """Ends the sessions with one fact to recall."""
    sessions = [
        *sessions,
        {"input": ",powercontext.remember text='The lighthouse keeper retires in March.'"},
        {"input": ",powercontext.context query='lighthouse keeper'", "expected_context": ["March"]},
    ]
    numbered = [{"id": f"s{number}", **session} for number, session in enumerate(sessions)]
    file, output = bench.folder / f"{name}.yaml", bench.folder / name
    file.write_text(yaml.safe_dump({"schema": "powercontext.session-replay/v1", "id": name, "sessions": numbered}))
    return bench.once("acceptance", "--manifest", file, "--output", output), output / "sqlite" / name / "replay.json"


def steps(bench: Bench) -> None:
    dice = random.Random(1)
    for count in (20, 200):
        said = [{"input": f",powercontext.remember text='{sentence(dice, number)}'"} for number in range(count - 2)]
        bench.row(f"a {count}-step run", run_scenario(bench, f"steps-{count}", said)[0])


def entries(bench: Bench) -> None:
    dice = random.Random(1)
    for count in (1_000, 10_000):
        filling = {"before": [{"remember": sentence(dice, number)} for number in range(count)], "input": ",true"}
        seconds, replay = run_scenario(bench, f"entries-{count}", [filling])
        bench.row(f"writing and reading {count:,} Memory entries", seconds)
        bench.row(f"rescoring that replay ({replay.stat().st_size / 1e6:.0f} MB)", bench.time("rescore", replay))


def replay_size(bench: Bench) -> None:
    """A real replay, padded with made-up Memory."""
    dice = random.Random(1)
    replay = json.loads(run_scenario(bench, "padded", [])[1].read_bytes())
    del replay["stamp"], replay["scope_id"], replay["gateway"]
    (real,) = replay["memory_after"]["entries"]
    for megabytes in (5, 50):
        texts = (" ".join(sentence(dice, number) for _ in range(10)) for number in range(megabytes * 1000))
        padding = [
            real | {"text": text, "artifact": real["artifact"] | {"artifact_id": f"art_{n}"}}
            for n, text in enumerate(texts)
        ]
        replay["memory_after"]["entries"] = [*padding, real]
        (file := bench.folder / "padded.json").write_text(json.dumps(replay))
        seconds = bench.time("rescore", file, "--output", bench.folder / f"rescored-{megabytes}")
        bench.row(f"rescore a {file.stat().st_size / 1e6:.0f} MB replay", seconds)


def sample(bench: Bench) -> None:
    """A made-up conversation in LoCoMo's format, whose real ones have up to 700 turns."""
    dice = random.Random(1)
    for count in (700, 7_000):
        turns = [{"dia_id": f"D1:{n}", "speaker": "A", "text": sentence(dice, n)} for n in range(count)]
        asked = [{"question": f"What is note {n}?", "evidence": [f"D1:{n}"], "category": 4} for n in range(0, count, 4)]
        source = bench.folder / "locomo.json"
        source.write_text(json.dumps([{"sample_id": "c", "conversation": {"session_1": turns}, "qa": asked}]))
        options = ("--conversation", "c", "--output", bench.folder / f"sample-{count}")
        bench.row(f"`sample`, {count:,} turns", bench.once("sample", "locomo", source, *options))


def seekdb(bench: Bench) -> None:
    five = [*bench.acceptance(5), "--database", "seekdb", "--force"]
    bench.once(*five)  # builds the template, if the cache has none
    bench.row("5 two-step workloads on seekdb, cold", bench.time(*five))


def dream(bench: Bench) -> None:
    output = bench.folder / "dream"
    bench.row("`dream run`, the built-in fixtures", bench.once("dream", "run", "--output", output))
    bench.row("`dream replay`, one bundle", bench.time("dream", "replay", min(output.glob("*/*/bundle.json"))))


def campaign(bench: Bench) -> None:
    """One real run, whose result is then copied to the other rows of a larger campaign."""
    output = ["--output", bench.folder / "campaigns"]

    def create(count: int) -> float:
        entry = {"workload": "project-database-decision", "every": "1m", "count": count}
        plan = {"schema": "powercontext.campaign/v1", "id": f"runs-{count}", "window": f"{count}m", "plan": [entry]}
        (file := bench.folder / "plan.yaml").write_text(yaml.safe_dump(plan | {"time_scale": 60}))
        return bench.once("campaign", "create", file, *output)

    create(1)
    bench.once("campaign", "run", "--until-done", *output)
    for count in (1_000, 10_000):
        bench.row(f"`campaign create`, {count:,} runs", create(count))
        with closing(sqlite3.connect(bench.folder / "campaigns/campaigns/store.db")) as store, store:
            for table, key, columns in (
                ("campaign_runs", "campaign_id", "status, started_at, finished_at, verdict, headline, measures"),
                ("campaigns", "id", "status, server, started_at, ended_at"),
            ):
                real = f"select {columns} from {table} where {key} = 'runs-1'"
                store.execute(f"update {table} set ({columns}) = ({real}) where {key} = 'runs-{count}'")
        for action in ("status", "report"):
            bench.row(f"`campaign {action}`, {count:,} runs", bench.time("campaign", action, f"runs-{count}", *output))


CASES = {case.__name__: case for case in (steps, replay_size, sample, seekdb, dream, campaign, entries)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES)
    with benchmarking(parser) as (bench, options):
        for name in options.cases or CASES:
            CASES[name](bench)
