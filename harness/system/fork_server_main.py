"""Imports PowerContext once, and forks the stock `powercontext` command for each server that the harness asks for.

It runs under the runtime's Python. The harness's control socket arrives as standard output. Each message on it brings
a connection, a log and a tether; the connection brings the server's environment and takes its process ID and status.
"""

import gc
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

# What a server imports as it starts, or on its first requests.
_MODULES = (
    "powercontext.cli.app",
    "powercontext.server.cli",
    "pydantic_ai.models.openai",
)


def main() -> None:
    control = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    gc.disable()  # it would take a third of the start-up, and later copy every page of the modules in each fork
    for module in _MODULES:
        with suppress(Exception):  # another build may be laid out otherwise; a broken one fails again in its fork
            import_module(module)
    gc.freeze()
    connections: dict[int, socket.socket] = {}
    signal.signal(signal.SIGCHLD, lambda *_: _report_exits(connections))
    while descriptors := socket.recv_fds(control, 1, 3)[1]:
        connection, (log, tether) = socket.socket(fileno=descriptors[0]), descriptors[1:]
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until we know whom to tell
        if (child := os.fork()) == 0:
            for inherited in (control, *connections.values()):
                inherited.close()
            _be_server(connection, log, tether)
        connections[child] = connection
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        os.close(log)
        os.close(tether)


def _report_exits(connections: dict[int, socket.socket]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if connection := connections.pop(ended[0], None):
                with connection, suppress(OSError):
                    connection.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))


def _be_server(connection: socket.socket, log: int, tether: int) -> NoReturn:
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.setsid()
        for standard in (1, 2):
            os.dup2(log, standard)
        for descriptor in (connection.fileno(), log, tether):
            os.set_inheritable(descriptor, False)
        watcher = ["/bin/sh", "-c", "read -r _; kill -KILL 0"]  # ends this group when the harness lets go
        os.posix_spawn(watcher[0], watcher, {}, file_actions=[(os.POSIX_SPAWN_DUP2, tether, 0)])
        with connection, connection.makefile("rb") as lines:
            request = json.loads(lines.readline())
            connection.send(b"%d\n" % os.getpid())
        os.chdir(request["cwd"])
        os.environ.clear()
        os.environ.update(request["env"])
        gc.set_threshold(50_000)
        gc.enable()
        import_module("powercontext.cli.app").main()
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    main()
