"""Kills `acceptance` at seeded random moments. After each, no process may be left, no earlier pass may look current,
and one more run must give the verdicts of a clean one.

    .venv/bin/python scripts/kill-test.py [--kills 50] [--seed 1] [--database seekdb]
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from harness.evidence.files import Unusable, read_stamp

SCENARIO = """
schema: powercontext.session-replay/v1
id: {name}
sessions:
  - {{id: tell, input: ",powercontext.remember kind=fact text='Round {round} ships to Lisbon.'"}}
  - {{id: ask, input: ",powercontext.context query='Which round ships to where?'", {check}: [Lisbon]}}
"""
CHECKS = {"a": "expected_context", "b": "forbidden_context", "c": "expected_context"}


def kill_test(folder: Path, kills: int, dice: random.Random, database: str) -> None:
    (scratch := folder / "tmp").mkdir()
    (catalog := folder / "catalog").mkdir()
    output = folder / "output"
    program = Path(sys.executable).with_name("powercontext-e2e")
    command = [program, "acceptance", "--manifest", catalog, "--output", output, "--database", database, "-n", "2"]
    env = {**os.environ, "TMPDIR": str(scratch)}

    def edit(number: int) -> None:
        for name, check in CHECKS.items():
            (catalog / f"{name}.yaml").write_text(SCENARIO.format(name=name, round=number, check=check))

    def run() -> tuple[float, dict[str, str]]:
        began = time.monotonic()
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL)
        reports = {name: output / database / name / "eval-report.json" for name in CHECKS}
        return time.monotonic() - began, {
            name: json.loads(path.read_bytes())["verdict"] for name, path in reports.items()
        }

    edit(0)
    run()  # builds whatever the cache lacks
    edit(1)
    seconds, clean = run()
    for number in range(2, kills + 2):
        edit(number)
        chosen, moment = dice.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]), dice.uniform(0, seconds)
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            time.sleep(moment)
            process.send_signal(chosen)
            said = process.communicate()[0]
        deadline = time.monotonic() + 20
        while (strays := _strays(scratch)) or any(scratch.iterdir()):
            assert time.monotonic() < deadline, f"left behind: {strays} {list(scratch.iterdir())}"
            time.sleep(0.1)
        for path in output.glob("*/*/[!.]*.*"):
            assert read_stamp(path) is not Unusable.DAMAGED, f"{path} is half written"
        for report in output.glob("*/*/report.md") if "executing" in said else ():
            assert f"Round {number} " in report.read_text(), f"{report} shows an earlier run"
        finished = {report: report.read_bytes() for report in output.glob("*/*/report.md") if "executing" in said}
        took, verdicts = run()
        assert verdicts == clean, f"{verdicts} differs from {clean}"
        assert all(report.read_bytes() == content for report, content in finished.items()), "finished work was redone"
        seconds = seconds if finished else took
        print(f"kill {number - 1}: {chosen.name} at {moment:.2f} s, {len(finished)} finished before it", flush=True)
    print(f"All {kills} kills ended with the verdicts of a clean run: {clean}")


def _strays(scratch: Path) -> list[psutil.Process]:
    """Every process of a run logs to its scratch folder, or names it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            traces = [*process.cmdline(), *(str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir())]
            found += [process] if any(str(scratch) in trace for trace in traces) else []
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", default="sqlite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        kill_test(Path(temporary), options.kills, random.Random(options.seed), options.database)
