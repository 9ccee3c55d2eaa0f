"""The agent's side of a container.

`container.py start PYTHON NAME PACKAGES SCRIPT...` leaves a fork server for each program running as the calling user.
They adopt every orphan below them, so `container.py sweep` can end all that an agent started, and nothing else.
With `start-stock` they load nothing, and each launch is a new interpreter.
"""

import ctypes
import gc
import glob
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from harness.sandboxes.guest import forkserver
else:
    sys.path.append(os.path.dirname(__file__))
    import forkserver

_PR_SET_CHILD_SUBREAPER = 36


def start(load: Callable[[str, str], forkserver.Main], arguments: list[str]) -> None:
    programs = {name: partial(load, packages, script) for name, packages, script in batched(arguments, 3)}
    if _are_served(programs):  # another name for a user who has them already
        return
    loading, loaded = os.pipe()
    for name, program in programs.items():
        if os.fork() == 0:
            _be_fork_server(_address(name), program, loaded)
    os.close(loaded)
    with open(loading) as said:
        complaints = said.read()
    if not _are_served(programs):
        sys.exit(complaints or "A fork server was killed, perhaps by the task's memory limit.")


def _are_served(names: Iterable[str]) -> bool:
    return all(os.path.exists(f"{_address(name)}.pid") for name in names)


def _plain(packages: str, script: str) -> forkserver.Main:
    command = [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "plain.py"), packages, script]
    return lambda: os.execv(sys.executable, [*command, *sys.argv])


def _be_fork_server(address: str, load: Callable[[], forkserver.Main], loaded: int) -> NoReturn:
    try:
        os.setsid()
        os.dup2(loaded, 2)
        os.close(loaded)
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        gc.disable()
        program = load()
        gc.freeze()
        gc.enable()
        listener = socket.create_server(address, family=socket.AF_UNIX)
        with open(f"{address}.pid", "w") as record:
            record.write(str(os.getpid()))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nowhere, standard)
        forkserver.serve(listener, program)
    finally:
        traceback.print_exc()
        os._exit(1)


def _address(name: str) -> str:
    return f"{forkserver.SOCKETS}/{name}-{os.geteuid()}"


def sweep() -> None:
    servers = set()
    for path in glob.glob(f"{forkserver.SOCKETS}/*.pid"):
        with open(path) as record:
            servers.add(int(record.read()))
    while True:
        parents = _living_processes()
        if not servers <= parents.keys():
            sys.exit("A fork server was killed, so the agent's processes cannot be told from the task's.")
        # Their children only: the next generation is adopted when these end.
        if not (children := [pid for pid, parent in parents.items() if parent in servers]):
            return
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def _living_processes() -> dict[int, int]:
    """Each with its parent."""
    parents = {}
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as stat:
            state, parent = stat.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(pid)] = int(parent)
    return parents


if __name__ == "__main__":
    if sys.argv[1] == "sweep":
        sweep()
    else:
        sys.executable = sys.argv[2]
        start(_plain if sys.argv[1] == "start-stock" else forkserver.preloaded, sys.argv[3:])
