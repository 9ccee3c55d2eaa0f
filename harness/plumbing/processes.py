"""Child processes and scratch folders that cannot outlive the harness, even when it is killed."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol, Self

from harness.config import NO_CALLS_HOME, Config
from harness.errors import SetupError

# The harness holds the other end of standard input. When that closes, the watcher kills the whole process group.
_TETHER = 'exec 9<&0 </dev/null; (read -r _ <&9; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 9<&-'
_REMOVE_AFTER_US = 'read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }'
_EXCEPTION = re.compile(r"Traceback \(.*\n(?: .*\n)+(.+)")  # a logger may put its own words first
_MEMORY = Path("/dev/shm")
_ROOM_IN_MEMORY = 2**30  # a container often has only 64 MB there


class Child(Protocol):
    """What we need of `subprocess.Popen`. Closing `stdin` ends the child's whole process group."""

    @property
    def pid(self) -> int: ...
    @property
    def stdin(self) -> IO[bytes] | None: ...
    def poll(self) -> int | None: ...
    def wait(self, timeout: float | None = None) -> int: ...


@dataclass(frozen=True)
class Process:
    name: str
    popen: Child
    log: Path

    @property
    def is_stopped(self) -> bool:
        return not self.popen.stdin or self.popen.stdin.closed

    @property
    def is_alive(self) -> bool:
        return self.popen.poll() is None

    def wait_until(self, is_ready: Callable[[], bool], *, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not is_ready():
            if (status := self.popen.poll()) is not None:
                raise self.failure(ending(status))
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {seconds:g} s")
            time.sleep(0.02)

    def failure(self, what: str) -> SetupError:
        """An error that leads with the last exception in the log, and goes on with the log's end."""
        log = self.log.read_text(errors="replace") if self.log.exists() else ""
        cause = f": {exceptions[-1]}" if (exceptions := _EXCEPTION.findall(log)) else "."
        return SetupError("\n".join([f"{self.name} {what}{cause}", *log.strip().splitlines()[-12:]]))

    def stop(self, *, grace_seconds: float = 0) -> None:
        if grace_seconds and self.is_alive:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.kill(self.popen.pid, signal.SIGTERM)
                self.popen.wait(grace_seconds)
        if self.popen.stdin and not self.is_stopped:  # until then the watcher keeps the group's ID ours
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.stdin.close()
        self.popen.wait()


def ending(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was ended by {signal.Signals(-status).name}"


class Supervisor:
    """Owns a private scratch folder and every process started through it."""

    def __init__(self, config: Config, *, in_memory: bool = False) -> None:
        self.config = config
        chosen = config.variables.get("TMPDIR")  # whoever sets it has said where temporary files go
        on_disk = chosen if chosen and os.access(chosen, os.W_OK) else tempfile.gettempdir()
        parent = _MEMORY if in_memory and not chosen and _memory_will_do() else on_disk
        self.scratch = Path(parent, f"pc-e2e-{secrets.token_hex(5)}").resolve()
        self._janitor = subprocess.Popen(
            ["sh", "-c", _REMOVE_AFTER_US, "sh", self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.scratch.mkdir(mode=0o700)  # only now that someone is there to remove it
        self._processes: list[Process] = []
        self._lock = threading.Lock()
        self.closed = False

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.scratch))

    @contextmanager
    def temporary_folder(self, name: str) -> Iterator[Path]:
        """A folder that is removed when the block ends."""
        try:
            yield (folder := self.folder(name))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        stdout: int | None = None,
        log: Path | None = None,
    ) -> Process:
        """Starts a command. Its output goes to a log, except that `stdout` may name another descriptor."""
        with self._lock:
            if self.closed:
                raise SetupError(f"{name} was not started: the run is ending.")
            with (log := log or self.scratch / f"{secrets.token_hex(6)}.log").open("ab") as output:
                popen = subprocess.Popen(
                    ["/bin/sh", "-c", _TETHER, "sh", *command],
                    stdin=subprocess.PIPE,
                    stdout=output if stdout is None else stdout,
                    stderr=output,
                    env={**self.config.variables, **NO_CALLS_HOME} if env is None else env,
                    cwd=cwd,
                    start_new_session=True,
                )
            return self._keep(Process(name, popen, log))

    def adopt(self, process: Process) -> Process:
        """Takes charge of a process that another of ours has forked."""
        with self._lock:
            if self.closed:
                process.stop()
            return self._keep(process)

    def _keep(self, process: Process) -> Process:
        self._processes = [*(each for each in self._processes if not each.is_stopped), process]
        return process

    def run(
        self, name: str, command: Sequence[str | Path], *, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> str:
        """Runs a command to its end and returns what it printed."""
        process = self.start(name, command, env=env, cwd=cwd)
        status = process.popen.wait()
        process.stop()
        if status:
            raise process.failure(f"failed with status {status}")
        return process.log.read_text(errors="replace")

    def close(self) -> None:
        with self._lock:
            self.closed = True
        for process in reversed(self._processes):
            process.stop()
        shutil.rmtree(self.scratch, ignore_errors=True)
        if not isinstance(sys.exception(), KeyboardInterrupt):  # then threads may write here until the very end
            self._janitor.kill()
            self._janitor.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _memory_will_do() -> bool:
    return os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > _ROOM_IN_MEMORY
