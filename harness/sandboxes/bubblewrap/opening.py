"""Opens bubblewrap sandboxes, and starts the fork servers that they share."""

import os
import shlex
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.errors import SetupError
from harness.plumbing import quick_imports
from harness.plumbing.processes import Process, Supervisor
from harness.sandboxes.bubblewrap.mounts import BASE_ENVIRONMENT, Mounts
from harness.sandboxes.bubblewrap.program import ISOLATION, TRIAL, installed_bubblewrap
from harness.sandboxes.guest.init import NAMESPACES
from harness.sandboxes.kit import GUEST, Kit, Program
from harness.sandboxes.needs import TaskNeeds
from harness.sandboxes.sandbox import Sandbox
from harness.system.runtime import BASE_PYTHON

_PYTHON = (str(BASE_PYTHON), "-I", "-S")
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


class BubblewrapSandboxes:
    """Opens sandboxes with one kit. Unless `stock`, a fork server loads each of its programs once for all of them."""

    def __init__(self, bwrap: str, kit: Kit, supervisor: Supervisor, hidden: Sequence[Path], *, stock: bool) -> None:
        self._bwrap, self._kit, self._supervisor = bwrap, kit, supervisor

        def packages(program: Program) -> str:
            return os.pathsep.join(str(kit.folders[name]) for name in program.packages)

        def launcher(program: Program) -> str:
            plain = _guest("plain.py", packages(program), program.script_inside)
            return f"exec {shlex.join(plain if stock else _guest('launch.py', program.name))}"

        def fork_server(program: Program) -> list[str | Path]:
            arguments = (program.name, packages(program), program.script)
            return [*_PYTHON, quick_imports.__file__, GUEST / "forkserver.py", *arguments]

        forked = () if stock else kit.programs
        self._fork_servers = [self._start(f"The fork server for {each.name}", fork_server(each)) for each in forked]
        kit.write(folder := supervisor.folder("kit"), launcher)
        (folder / "bin").mkdir()
        for name, target in {**kit.folders, "bin/python": BASE_PYTHON, "bin/python3": BASE_PYTHON}.items():
            (folder / name).symlink_to(target)
        self._mounts = Mounts(list(kit.folders.values()), folder, hidden)
        for process, control in self._fork_servers:
            if control.recv(16) != b"ready":
                raise process.failure("did not start")

    @contextmanager
    def open(self, needs: TaskNeeds) -> Iterator[Sandbox]:
        # Harbor is imported only now, while the fork servers are already at work.
        from harness.sandboxes.bubblewrap.environment import CONFIG
        from harness.sandboxes.bubblewrap.sandbox import Bubblewrap

        options = [*ISOLATION, "--as-pid-1", "--hostname", "sandbox", "--chdir", "/"]
        options += self._mounts.options(needs.limits)
        process, control = self._start("The sandbox", [self._bwrap, *options, *_guest("init.py")])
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
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            scratch, writable = self._supervisor.scratch, self._mounts.writable
            yield Bubblewrap(listener, url, CONFIG, control, logs, scratch, needs, self._kit.shell_log, writable)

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


def _guest(script: str, *arguments: str) -> list[str]:
    return [*_PYTHON, str(GUEST / script), *arguments]
