"""Starts programs inside a sandbox without paying for their imports each time.

`forkserver.py NAME PACKAGES SCRIPT` runs outside, loads its program once, and sends a copy of itself into each sandbox
that the harness names. The copy gives up every privilege before it listens, and then forks one new process for each
launch. So whatever an agent asks of it happens inside that agent's own sandbox.

The harness's control socket arrives as standard output.
"""

import ctypes
import gc
import marshal
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING or __package__:
    from harness.sandboxes.guest import plain
    from harness.sandboxes.guest.init import report_exits
else:  # this folder is no package where it runs
    sys.path.append(os.path.dirname(__file__))
    import plain
    from init import report_exits

type Main = Callable[[], int | None]

SOCKETS = "/run/harness"

_PR_SET_DUMPABLE, _PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 4, 24, 38
_CAPABILITY_VERSION_3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def be_template(control: socket.socket, name: str, program: Main) -> None:
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, lambda *_: report_exits({}))
    control.send(b"ready")
    while descriptors := socket.recv_fds(control, 16, 16)[1]:
        reply, *namespaces = descriptors
        if os.fork() == 0:
            control.close()
            _run_and_exit(lambda: _enter(name, program, reply, namespaces))  # noqa: B023 - runs at once
        for descriptor in descriptors:
            os.close(descriptor)


def _enter(name: str, program: Main, reply: int, namespaces: list[int]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(reply, 2)  # a failure below explains itself to the harness
    for namespace in namespaces:
        _check(_libc.setns(namespace, 0))
    _drop_privileges()
    if inside := os.fork():  # only a child joins the PID namespace
        os.close(2)
        os.close(reply)
        os.waitpid(inside, 0)
        return
    _close_all_but_standard_streams()
    os.setsid()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{SOCKETS}/{name}")
    listener.listen()
    os.write(2, b"ready")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nowhere, standard)
    serve(listener, program)


def _drop_privileges() -> None:
    with open("/proc/sys/kernel/cap_last_cap") as last:
        for capability in range(int(last.read()) + 1):
            _prctl(_PR_CAPBSET_DROP, capability)
    _check(_libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()))
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_DUMPABLE, 0)  # /proc must not lead an agent to the files that we opened outside


def serve(requests: socket.socket, program: Main) -> NoReturn:
    """Forks for each launch, and answers its connection with the exit status."""
    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    running: dict[int, int] = {}
    while True:
        ready = select.select([requests.fileno(), woken], [], [])[0]
        if requests.fileno() in ready:
            connection = requests.accept()[0]
            if (child := os.fork()) == 0:
                _run_and_exit(lambda: _launch(connection, program))  # noqa: B023 - runs at once
            running[child] = connection.detach()
        if woken in ready:
            os.read(woken, 4096)
            report_exits(running)


def _launch(connection: socket.socket, program: Main) -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    for standard, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(descriptor, standard)
    request = marshal.load(connection.makefile("rb"))
    _close_all_but_standard_streams()
    # The inherited streams remember what they were first opened on.
    sys.stdin = sys.__stdin__ = open(0, closefd=False, encoding="utf-8")  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", 1, closefd=False, encoding="utf-8")  # type: ignore[misc]  # noqa: SIM115
    sys.stderr = sys.__stderr__ = open(2, "w", 1, closefd=False, encoding="utf-8")  # type: ignore[misc]  # noqa: SIM115
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv = request["argv"]
    sys.exit(program())


def _close_all_but_standard_streams() -> None:
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)


def _run_and_exit(action: Callable[[], object]) -> NoReturn:
    status = 1
    try:
        action()
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(status)


def _prctl(option: int, value: int) -> None:
    _check(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def preloaded(packages: str, script: str) -> Main:
    """The script's `main`, after its `preload` has run."""
    functions = plain.load(packages, script)
    if "preload" in functions:
        functions["preload"]()
    return functions["main"]


def main() -> None:
    gc.disable()
    harness = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    name, packages, script = sys.argv[1:]
    be_template(harness, name, preloaded(packages, script))


if __name__ == "__main__":
    main()
