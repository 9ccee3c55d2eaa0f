"""The bubblewrap sandbox: the host's system programs read-only, a private file system in memory, and nothing else."""

import asyncio
import marshal
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import SetupError
from harness.execution.guest.init import MAX_OUTPUT_BYTES, NAMESPACES
from harness.execution.layout import ACP_RUNNER, AGENT_HOME, GUEST, KIT, NETWORK_FILES, mounts, read_only, write_kit
from harness.execution.task_needs import TaskNeeds
from harness.settings import NO_CALLS_HOME
from harness.system.processes import Process, Supervisor
from harness.system.runtime import BASE_PYTHON, Runtime

BASE_ENVIRONMENT = {
    "PATH": f"{KIT}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": AGENT_HOME,
    "LANG": "C.UTF-8",
    **NO_CALLS_HOME,
}

_ISOLATION = [f"--unshare-{kind}" for kind in ("user", "pid", "ipc", "uts", "cgroup-try")]
_ISOLATION += ["--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--new-session"]
_HOW_TO_GET_ONE = (
    "Workloads never run without a sandbox. Install bubblewrap (`apt install bubblewrap`, or `make setup` where "
    "micromamba exists) and allow user namespaces "
    "(Ubuntu 24.04: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`)."
)


def find_bubblewrap(supervisor: Supervisor) -> str:
    """The path of a bubblewrap that works on this machine."""
    places = os.pathsep.join([os.environ.get("PATH", ""), f"{sys.prefix}/bin", f"{sys.base_prefix}/bin"])
    if not (program := shutil.which("bwrap", path=places)):
        raise SetupError(f"bubblewrap (bwrap) is not installed. {_HOW_TO_GET_ONE}")
    try:
        supervisor.run(
            "bubblewrap", [program, *_ISOLATION, "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
        )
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
    description: str
    listener: socket.socket
    """Listens on the sandbox's own loopback, and is served from outside."""
    control: socket.socket
    scratch: Path

    async def run(self, command: str, *, cwd: str, env: Mapping[str, str]) -> Finished:
        return await self._request("run", command, cwd, {**BASE_ENVIRONMENT, **env})

    async def operate(self, operation: str, path: str | list[str], *arguments: Any) -> Any:
        """Has the sandbox's first process do one of its file operations."""
        done = await self._request(operation, path, *arguments)
        if done.status:
            raise SetupError(f"{operation} {path} failed in the sandbox: {done.stderr.decode(errors='replace')}")
        return marshal.loads(done.stdout)

    async def _request(self, *request: Any) -> Finished:
        with ExitStack() as stack:
            # Files rather than pipes: a background process that keeps them open must not keep us waiting.
            streams = [
                stack.enter_context(tempfile.TemporaryFile(buffering=0, dir=self.scratch)).fileno() for _ in range(3)
            ]
            os.pwrite(streams[0], marshal.dumps(request), 0)
            ours, theirs = map(stack.enter_context, socket.socketpair())
            socket.send_fds(self.control, [b"request"], [theirs.fileno(), *streams])
            theirs.close()
            ours.setblocking(False)
            if not (status := await asyncio.get_running_loop().sock_recv(ours, 1)):
                raise SetupError("The sandbox ended while a command was running.")
            outputs = (
                os.pread(stream, min(os.fstat(stream).st_size, 2 * MAX_OUTPUT_BYTES), 0) for stream in streams[1:]
            )
            return Finished(status[0], *outputs)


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
        """Without `plugin`, neither it nor PowerContext's client is installed in the sandbox."""
        self._program = program
        self._supervisor = supervisor
        runner: list[str | Path] = ["runner", runtime.runner_sdk, ACP_RUNNER]
        command: list[str | Path] = [
            runtime.python if plugin else runtime.dependencies_python,
            "-I",
            GUEST / "forkserver.py",
        ]
        self._fork_servers = [
            self._start(f"The fork server for {role[0]}", [*command, *role]) for role in (["bub"], runner)
        ]
        self._mounts = mounts(
            [runtime.folder if plugin else runtime.runner_sdk, runtime.dependencies],
            write_kit(supervisor.folder("kit")),
            hidden,
        )
        for process, control in self._fork_servers:
            if control.recv(16) != b"ready":
                raise process.failure("did not start")

    @contextmanager
    def open(self, needs: TaskNeeds) -> Iterator[Sandbox]:
        host_network = needs.network == "public"
        network = read_only(NETWORK_FILES) if host_network else ["--unshare-net"]
        init: list[str | Path] = [BASE_PYTHON, "-I", "-S", GUEST / "init.py"]
        options = [*_ISOLATION, "--as-pid-1", "--hostname", "sandbox", "--chdir", "/", *self._mounts, *network]
        process, control = self._start("The sandbox", [self._program, *options, *init])
        with ExitStack() as stack:
            stack.callback(process.stop)
            stack.callback(process.popen.wait)
            stack.enter_context(control)  # closing it ends the sandbox
            _, descriptors, _, _ = socket.recv_fds(control, 16, 1 + len(NAMESPACES))
            if not descriptors:
                raise process.failure("did not start")
            listener = stack.enter_context(socket.socket(fileno=descriptors[0]))
            for namespace in descriptors[1:]:
                stack.callback(os.close, namespace)
            # The host's network namespace cannot be joined from inside a user namespace, and need not be.
            joined = [
                fd for name, fd in zip(NAMESPACES, descriptors[1:], strict=True) if name != "net" or not host_network
            ]
            self._send_fork_servers_into(joined)
            description = f"bubblewrap, {'host network' if host_network else 'no network but the gateway'}"
            yield Sandbox(description, listener, control, self._supervisor.scratch)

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
