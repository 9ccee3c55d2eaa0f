"""Starts PowerContext servers as forks of one process, which has paid for their imports."""

import json
import os
import select
import socket
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.plumbing import quick_imports
from harness.plumbing.processes import Process, Supervisor
from harness.system.runtime import Runtime
from harness.system.servers import fork_server_main

SERVER = "The PowerContext server"
SERVER_ARGUMENTS = ("server", "run", "--no-env-file")
SPEED_UPS = "forked; lazy imports; fewer garbage collections; SCHED_BATCH; a copy of an empty database"
"""How a server differs from a stock one, for the replay."""


class ForkServer:
    def __init__(self, runtime: Runtime, supervisor: Supervisor, environment: Mapping[str, str], home: Path) -> None:
        """Begins its start-up, and does not wait. Servers with the settings in `environment` will start fastest."""
        self._supervisor = supervisor
        self._control, theirs = socket.socketpair()
        with theirs:
            scripts = (quick_imports.__file__, fork_server_main.__file__)
            command: list[str | Path] = [runtime.python, "-I", *scripts, *SERVER_ARGUMENTS]
            self.process = supervisor.start(SERVER, command, env=environment, cwd=home, stdout=theirs.fileno())

    def fork(
        self, name: str, arguments: Sequence[str], environment: Mapping[str, str], home: Path, log: Path
    ) -> Process:
        """Runs `powercontext` with these arguments."""
        connection, theirs = socket.socketpair()
        watched, tether = os.pipe()
        fork = _Fork(connection, tether)
        try:
            with theirs, log.open("ab") as output, os.fdopen(watched):
                socket.send_fds(self._control, [b"."], [theirs.fileno(), output.fileno(), watched])
            request = {"arguments": arguments, "env": dict(environment), "cwd": str(home)}
            connection.sendall(json.dumps(request).encode() + b"\n")
            fork.pid = int(fork.lines.readline())
        except (OSError, ValueError):
            raise self.process.failure("could not be forked") from None
        return self._supervisor.adopt(Process(name, fork, log))


class _Fork:
    """A server as `subprocess.Popen` would show it. Its parent sends us its exit status."""

    def __init__(self, connection: socket.socket, tether: int) -> None:
        self.pid = 0
        self.stdin = os.fdopen(tether, "wb")
        with connection:
            self.lines = connection.makefile("rb", buffering=0)
        self._status: int | None = None
        self._reading = threading.Lock()

    def poll(self) -> int | None:
        try:
            return self.wait(0)
        except subprocess.TimeoutExpired:
            return None

    def wait(self, timeout: float | None = None) -> int:
        with self._reading:
            if self._status is None:
                waiting = select.poll()
                waiting.register(self.lines, select.POLLIN)
                if not waiting.poll(None if timeout is None else timeout * 1000):
                    raise subprocess.TimeoutExpired(SERVER, timeout or 0)
                with self.lines:
                    self._status = int(self.lines.read() or -9)  # nothing comes when the parent was killed too
            return self._status
