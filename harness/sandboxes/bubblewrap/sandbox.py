"""The bubblewrap sandbox: the host's system programs read-only, a private file system in memory, and nothing else."""

import asyncio
import marshal
import os
import random
import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.config import NO_CALLS_HOME
from harness.errors import SetupError
from harness.plumbing import quick_imports
from harness.plumbing.processes import Process, Supervisor
from harness.sandboxes.bubblewrap.mounts import (
    ACP_RUNNER,
    AGENT_HOME,
    ETC,
    GUEST,
    KIT,
    Mounts,
    forked_programs,
    plain_programs,
    write_kit,
)
from harness.sandboxes.bubblewrap.program import ISOLATION, TRIAL, installed_bubblewrap
from harness.sandboxes.guest.files import MAX_COPY_BYTES
from harness.sandboxes.guest.init import NAMESPACES
from harness.sandboxes.limits import Limits
from harness.sandboxes.needs import TaskNeeds
from harness.system.runtime import BASE_PYTHON, SITE_PACKAGES, Runtime

BASE_ENVIRONMENT = {
    "PATH": f"{KIT}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": AGENT_HOME,
    "LANG": "C.UTF-8",
    **NO_CALLS_HOME,
}

_HOW_TO_GET_ONE = (
    "Workloads never run without a sandbox. Install bubblewrap 0.7 or later (`apt install bubblewrap`, or "
    "`make setup` where micromamba exists) and allow user namespaces "
    "(Ubuntu 24.04: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`)."
)


def find_bubblewrap(supervisor: Supervisor) -> str:
    """The path of a bubblewrap that works on this machine."""
    if not (program := installed_bubblewrap(supervisor.config)):
        raise SetupError(f"bubblewrap (bwrap) is not installed. {_HOW_TO_GET_ONE}")
    try:
        supervisor.run("bubblewrap", [program, *TRIAL])
    except SetupError as error:
        raise SetupError(f"{error}\n{_HOW_TO_GET_ONE}") from None
    return program


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: bytes


@dataclass(frozen=True)
class Sandbox:
    listener: socket.socket
    """Listens on the sandbox's own loopback, and is served from outside."""
    control: socket.socket
    logs: int
    """A descriptor of the sandbox's folder of logs, whose size is its limit on output."""
    scratch: Path
    limits: Limits
    writable: list[str]
    description = "bubblewrap, no network but the gateway"

    async def begin(self, workdir: str) -> None:
        """Starts to hold the limits. A reset returns to how the sandbox is now."""
        await self.operate("write_files", "/etc", [(name, 0o644, text.encode()) for name, text in ETC.items()])
        cores = list(os.sched_getaffinity(0))
        if self.limits.cpus:  # at random, so that sandboxes do not all share the first core
            cores = random.sample(cores, min(len(cores), int(self.limits.cpus)))
        await self.operate("write_files", workdir, [])
        await self.operate("begin", self.writable, self.limits.in_bytes, cores)

    async def run(self, command: str, *, cwd: str, env: Mapping[str, str]) -> Finished:
        return await self._request("run", command, cwd, {**BASE_ENVIRONMENT, **env})

    async def operate(self, operation: str, subject: str | list[str] | None, *arguments: Any) -> Any:
        """Has the sandbox's first process do one of its operations."""
        done = await self._request(operation, subject, *arguments)
        if done.status:
            raise SetupError(f"{operation} {subject} failed in the sandbox: {done.stderr.decode(errors='replace')}")
        return marshal.loads(done.stdout)

    async def _request(self, *request: Any) -> Finished:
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
                raise self.limits.passed(passed_limit)
            return Finished(answer[0], *(os.pread(each, self._size(each), 0) for each in streams[1:]))

    def _size(self, stream: int) -> int:
        if (size := os.fstat(stream).st_size) > 2 * MAX_COPY_BYTES:  # a file with holes takes no room
            raise self.limits.passed("output")
        return size


class Sandboxes:
    """Opens sandboxes for one runtime. Its two fork servers import Bub and Harbor's ACP runner once for all of them."""

    def __init__(
        self,
        program: str,
        runtime: Runtime,
        supervisor: Supervisor,
        hidden: Sequence[Path],
        *,
        plugin: bool,
        stock: bool,
    ) -> None:
        """Without `plugin`, neither it nor PowerContext's client is installed in the sandbox.

        With `stock` there are no fork servers.
        """
        self._program = program
        self._supervisor = supervisor
        runner: list[str | Path] = ["runner", runtime.runner_sdk, ACP_RUNNER]
        command: list[str | Path] = [
            runtime.python if plugin else runtime.dependencies_python,
            "-I",
            quick_imports.__file__,
            GUEST / "forkserver.py",
        ]
        roles: list[list[str | Path]] = [] if stock else [["bub"], runner]
        self._fork_servers = [self._start(f"The fork server for {role[0]}", [*command, *role]) for role in roles]
        packages = runtime.folder / SITE_PACKAGES if plugin else runtime.dependencies
        programs = plain_programs(packages, runtime.runner_sdk, runtime.dependencies) if stock else forked_programs()
        self._mounts = Mounts(
            [runtime.folder if plugin else runtime.runner_sdk, runtime.dependencies],
            write_kit(supervisor.folder("kit"), programs),
            hidden,
        )
        for process, control in self._fork_servers:
            if control.recv(16) != b"ready":
                raise process.failure("did not start")

    @contextmanager
    def open(self, needs: TaskNeeds) -> Iterator[Sandbox]:
        init: list[str | Path] = [BASE_PYTHON, "-I", "-S", GUEST / "init.py"]
        options = [
            *ISOLATION,
            "--as-pid-1",
            "--hostname",
            "sandbox",
            "--chdir",
            "/",
            *self._mounts.options(needs.limits),
        ]
        process, control = self._start("The sandbox", [self._program, *options, *init])
        with ExitStack() as stack:
            stack.callback(process.stop)
            stack.callback(process.popen.wait)
            stack.enter_context(control)  # closing it ends the sandbox
            _, descriptors, _, _ = socket.recv_fds(control, 16, 2 + len(NAMESPACES))
            if not descriptors:
                raise process.failure("did not start")
            listener = stack.enter_context(socket.socket(fileno=descriptors[0]))
            for descriptor in descriptors[1:]:
                stack.callback(os.close, descriptor)
            logs, *namespaces = descriptors[1:]
            self._send_fork_servers_into(namespaces)
            yield Sandbox(listener, control, logs, self._supervisor.scratch, needs.limits, self._mounts.writable)

    def _send_fork_servers_into(self, namespaces: list[int]) -> None:
        for process, control in self._fork_servers:
            ours, theirs = socket.socketpair()
            with ours, ours.makefile() as reply:
                with theirs:
                    socket.send_fds(control, [b"enter"], [theirs.fileno(), *namespaces])
                if (answer := reply.read()) != "ready":
                    raise SetupError(f"{process.name} could not enter the sandbox: {answer}\n{_HOW_TO_GET_ONE}")

    def _start(self, name: str, command: Sequence[str | Path]) -> tuple[Process, socket.socket]:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:  # nothing of our environment goes in: every agent process starts as a copy of these
            return self._supervisor.start(
                name, command, env=BASE_ENVIRONMENT, cwd=Path("/"), stdout=theirs.fileno()
            ), ours
