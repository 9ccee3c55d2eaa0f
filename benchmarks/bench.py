"""Times whole commands, in units of S: the start-up of a stock PowerContext server, measured in the same run."""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

from harness.config import NO_CALLS_HOME, Config, default_catalog
from harness.hosts.registry import DEFAULT_HOST
from harness.plumbing.processes import Supervisor
from harness.system.builds import resolve_build
from harness.system.runtime import ensure_runtime
from harness.system.servers import fork_server_main

ROOT = Path(__file__).parent.parent


def stock_server_seconds() -> float:
    with Supervisor(Config.from_environment()) as supervisor:
        runtime = ensure_runtime(
            resolve_build(None, Config.from_environment()), DEFAULT_HOST.requirements, supervisor, print
        )
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            port = reserved.getsockname()[1]
        env = {
            **NO_CALLS_HOME,
            "POWERCONTEXT_HOME": str(supervisor.scratch),
            "POWERCONTEXT_SERVER_HTTP_PORT": str(port),
        }

        def is_listening() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        began = time.perf_counter()
        command = [runtime.folder / "bin/powercontext", "server", "run", "--no-env-file"]
        supervisor.start("The stock server", command, env=env, cwd=supervisor.scratch).wait_until(
            is_listening, seconds=120
        )
        return time.perf_counter() - began


def write_catalog(folder: Path, count: int) -> Path:
    """Two-step Harbor workloads, each with a task folder of its own."""
    manifest = yaml.safe_load((default_catalog() / "project-database-decision.yaml").read_text())
    for number in range(count):
        name = f"workload-{number:04}"
        shutil.copytree(default_catalog() / "tasks/project-database-decision", folder / "tasks" / name)
        manifest["id"] = manifest["dataset"]["task_id"] = name
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(manifest))
    return folder


def edit_expectations(catalog: Path) -> None:
    """Changes what every workload expects, to something that still holds."""
    for manifest in catalog.glob("*.yaml"):
        text = manifest.read_text()
        old, new = ("MySQL-compatible", "MySQL") if "MySQL-compatible" in text else ("MySQL", "MySQL-compatible")
        manifest.write_text(text.replace(old, new))


class Bench:
    def __init__(self, program: str, repeat: int, folder: Path) -> None:
        self.program, self.repeat, self.folder = Path(sys.executable).with_name(program), repeat, folder
        self._units = [stock_server_seconds()]
        self.notes: list[str] = []
        self._rows: list[tuple[str, float, float | None, str]] = []

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.repeat))

    def once(self, *arguments: str | Path, exits: int = 0) -> float:
        began = time.perf_counter()
        done = subprocess.run([self.program, *arguments], cwd=ROOT, capture_output=True, text=True)
        if done.returncode != exits:
            sys.exit(f"{arguments} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
        return time.perf_counter() - began

    def until_rejection(self, *arguments: str | Path) -> float:
        """The seconds until a command first prints a rejection."""
        began = time.perf_counter()
        with subprocess.Popen([self.program, *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
            times = [time.perf_counter() for line in process.stdout or () if line.startswith("rejected")]
        return times[0] - began if times else sys.exit(f"{arguments} rejected nothing")

    def time(self, *arguments: str | Path, exits: int = 0) -> float:
        return self.median(lambda: self.once(*arguments, exits=exits))

    def acceptance(self, count: int) -> list[str | Path]:
        """The command for a new catalog of that many workloads, and a new output folder."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        return ["acceptance", "--manifest", write_catalog(folder / "catalog", count), "--output", folder / "output"]

    def row(self, work: str, seconds: float) -> None:
        print(f"{work}: {seconds:.2f} s", file=sys.stderr)
        self._rows.append((work, seconds, None, ""))
        if seconds > 2:
            self._units.append(stock_server_seconds())

    def row_with_target(self, work: str, measure: Callable[[], float], target: float) -> None:
        """A shared machine's speed drifts within minutes, so each timing is divided by an S taken just before it."""
        units, timings = zip(*((stock_server_seconds(), measure()) for _ in range(self.repeat)), strict=True)
        ratios = sorted(seconds / unit for seconds, unit in zip(timings, units, strict=True))
        ratio = statistics.median(ratios)
        print(f"{work}: {ratio:.3f} S ({ratios[0]:.3f} to {ratios[-1]:.3f})", file=sys.stderr)
        self._units += units
        self._rows.append((work, statistics.median(timings), ratio, f"{target} S{', missed' * (ratio > target)}"))

    def print_table(self) -> None:
        unit = statistics.median(self._units)
        print(f"S = {unit:.2f} s ({min(self._units):.2f} to {max(self._units):.2f}) on {os.cpu_count()} cores")
        print(f"Through {self.program.name}, median of {self.repeat}\n")
        print("| Work | Seconds | S | Target |\n| --- | --- | --- | --- |")
        for work, seconds, ratio, target in self._rows:
            print(f"| {work} | {seconds:.2f} | {ratio or seconds / unit:.3f} | {target} |")
        print("", *self.notes, sep="\n")

    def peak_memory(self, *arguments: str | Path) -> tuple[int, int]:
        """The peak PSS of the harness and of all its processes, in MB."""
        process = psutil.Popen([self.program, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL)
        own = everything = 0
        while process.poll() is None:
            try:
                sizes = [_pss(each) for each in (process, *process.children(recursive=True))]
            except psutil.Error:
                break
            own, everything = max(own, sizes[0]), max(everything, sum(sizes))
            time.sleep(0.5)  # reading the sizes is slow, and must not take a core from the command
        if process.wait():
            sys.exit(f"{arguments} exited {process.returncode}")
        return own // 10**6, everything // 10**6

    def cpu_seconds(self, *arguments: str | Path) -> dict[str, float]:
        """Where the machine's cores went during one command. Nothing else may be running."""
        before, own = psutil.cpu_times(), defaultdict[str, float](float)
        process = psutil.Popen([self.program, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                own["the harness and Harbor"] = sum(process.cpu_times()[:2])
                for parent in process.children():
                    if fork_server_main.__file__ in parent.cmdline():  # its times include the forks that have ended
                        seconds = sum(sum(each.cpu_times()[:4]) for each in (parent, *parent.children()))
                        own["the servers"] = max(own["the servers"], seconds)
            time.sleep(0.1)
        after = psutil.cpu_times()
        idle, everything = after.idle - before.idle, sum(after) - sum(before)
        return {**own, "agents, runners and sandboxes": everything - idle - sum(own.values()), "idle": idle}

    @contextmanager
    def watching(self, arguments: list[str | Path]) -> Iterator[Callable[[], float]]:
        """Yields a function that times one edit, up to its verdict."""
        manifest = Path(arguments[2], "workload-0000.yaml")
        with subprocess.Popen(
            [self.program, *arguments, "--watch"], cwd=ROOT, stdout=subprocess.PIPE, text=True
        ) as watcher:

            def until(text: str) -> None:
                assert watcher.stdout
                next(line for line in watcher.stdout if text in line)

            def edit() -> float:
                time.sleep(1)
                began = time.perf_counter()
                manifest.write_text(manifest.read_text().replace("storage?", "storage??"))
                until("(1 executed)")
                return time.perf_counter() - began

            until("Watching")
            edit()  # waits for the server's start
            try:
                yield edit
            finally:
                watcher.terminate()


def _pss(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except psutil.Error:
        return 0


@contextmanager
def benchmarking(parser: argparse.ArgumentParser) -> Iterator[tuple[Bench, argparse.Namespace]]:
    parser.add_argument("--through", choices=("powercontext-e2e", "doit"), default="powercontext-e2e")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.through, options.repeat, Path(folder))
        yield bench, options
        bench.print_table()
