"""The bubblewrap sandbox: the host's system programs read-only, a private file system in memory, and nothing else."""

import asyncio
import marshal
import os
import random
import socket
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harbor.models.trial.config import EnvironmentConfig

from harness.errors import SetupError
from harness.sandboxes.bubblewrap.mounts import AGENT_HOME, BASE_ENVIRONMENT, ETC
from harness.sandboxes.guest.files import MAX_COPY_BYTES
from harness.sandboxes.needs import TaskNeeds

# Freezes every process first, so that none can fork away from the list. One that lived on could read the verifier.
_END_NEW_PROCESSES = """
kill -STOP -1
for path in /proc/[0-9]*; do
    case " $EARLIER /proc/$$ " in *" $path "*) ;; *) kill -KILL "${path#/proc/}" ;; esac
done
kill -CONT -1
"""


@dataclass(frozen=True)
class CommandResult:
    status: int
    stdout: bytes
    stderr: bytes


@dataclass
class Bubblewrap:
    listener: socket.socket
    """Listens on the sandbox's own loopback, and is served from outside."""
    gateway_url: str
    harbor_environment: EnvironmentConfig
    control: socket.socket
    logs: int
    """A descriptor of the sandbox's folder of logs, whose size is its limit on output."""
    scratch: Path
    needs: TaskNeeds
    shell_log: str
    writable: list[str]
    description = "bubblewrap, no network but the gateway"
    home = AGENT_HOME
    end_processes = _END_NEW_PROCESSES

    async def begin(self) -> None:
        """Starts to hold the limits. A reset returns to how the sandbox is now."""
        await self.operate("write_files", "/etc", [(name, 0o644, text.encode()) for name, text in ETC.items()])
        cores = list(os.sched_getaffinity(0))
        if self.needs.limits.cpus:  # at random, so that sandboxes do not all share the first core
            cores = random.sample(cores, min(len(cores), int(self.needs.limits.cpus)))
        await self.operate("write_files", self.needs.workdir, [])
        await self.operate("begin", self.writable, self.needs.limits.in_bytes, cores)

    async def run(self, command: str, *, cwd: str, env: Mapping[str, str]) -> CommandResult:
        return await self._request("run", command, cwd, {**BASE_ENVIRONMENT, **env})

    async def operate(self, operation: str, subject: str | list[str] | None, *arguments: Any) -> Any:
        """Has the sandbox's first process do one of its operations."""
        done = await self._request(operation, subject, *arguments)
        if done.status:
            raise SetupError(f"{operation} {subject} failed in the sandbox: {done.stderr.decode(errors='replace')}")
        return marshal.loads(done.stdout)

    async def _request(self, *request: Any) -> CommandResult:
        with ExitStack() as stack:
            # Files rather than pipes: a background process that keeps them open must not keep us waiting.
            outputs_folder = f"/proc/self/fd/{self.logs}/." if request[0] == "run" else self.scratch
            streams = [
                stack.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder)).fileno()
                for folder in (self.scratch, outputs_folder, outputs_folder)
            ]
            os.pwrite(streams[0], marshal.dumps(request), 0)
            ours, theirs = map(stack.enter_context, socket.socketpair())
            socket.send_fds(self.control, [b"request"], [theirs.fileno(), *streams])
            theirs.close()
            ours.setblocking(False)
            if not (answer := await asyncio.get_running_loop().sock_recv(ours, 16)):
                raise SetupError("The sandbox ended while a command was running.")
            if passed_limit := answer[1:].decode():
                raise self.needs.limits.passed(passed_limit)
            return CommandResult(answer[0], *(os.pread(each, self._size(each), 0) for each in streams[1:]))

    def _size(self, stream: int) -> int:
        if (size := os.fstat(stream).st_size) > 2 * MAX_COPY_BYTES:  # a file with holes takes no room
            raise self.needs.limits.passed("output")
        return size
