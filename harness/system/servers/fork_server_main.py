"""Runs the stock `powercontext` command up to where it would start to serve, and forks each server from there.

Until then it has only imported its code, read its settings and built its routes: it has opened no database and no port.
It runs under the runtime's Python. The harness's control socket arrives as standard output. Each message on it brings
a connection, a log and a tether; the connection brings arguments and an environment, and takes a process ID and status.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

PORT = "POWERCONTEXT_SERVER_HTTP_PORT"

# What a server imports only once it serves.
_LATE_IMPORTS = (
    "anyio._backends._asyncio",
    "fastapi.telemetry._runtime",
    "httpcore",
    "powercontext.builtin.artifacts.prompt.validation",
    "powercontext.builtin.inference.prompt_demonstrations",
    "powercontext.builtin.inference.pydantic_ai",
    "powercontext.builtin.persistence.receipt_migration",
    "powercontext.builtin.persistence.migrations.server_readiness",
    "pydantic.v1",
    "uvicorn.lifespan.on",
    "uvicorn.loops.asyncio",
    "uvicorn.loops.auto",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
)


def main() -> None:
    control = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    gc.disable()  # it would take a third of the start-up, and later copy every page of the modules in each fork
    with suppress(Exception, SystemExit):  # a broken build fails again in each fork, into that server's own log
        _pause_before_serving(control)
    _fork_on_request(control, _run_command)


def _run_command() -> None:
    import_module("powercontext.cli.app").main()


def _pause_before_serving(control: socket.socket) -> None:
    uvicorn, settings = vars(import_module("uvicorn")), _server_settings()
    serve, arguments = uvicorn["run"], sys.argv[1:]

    def pause(app: object, **options: Any) -> NoReturn:
        uvicorn["run"] = serve
        can_go_on = threading.active_count() == 1 and _retire_working_folder()

        def start() -> None:
            if can_go_on and sys.argv[1:] == arguments and _server_settings() == settings:
                serve(app, **{**options, "port": int(os.environ[PORT])})
            else:
                _run_command()

        for module in _LATE_IMPORTS:
            with suppress(Exception):  # another build may be laid out otherwise
                import_module(module)
        with suppress(Exception):
            _rehearse_model_call()
        _fork_on_request(control, start)

    uvicorn["run"] = pause
    try:
        _run_command()
    finally:
        uvicorn["run"] = serve


def _rehearse_model_call() -> None:
    """Each server greets its model as it starts, and the libraries build their validators on that first call.

    This call is answered in memory, and none of PowerContext's code takes part.
    """
    http, direct = import_module("httpx2"), import_module("pydantic_ai.direct")
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "."}}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    reply = {"id": "0", "object": "chat.completion", "created": 1, "model": "-", "choices": [choice], "usage": usage}
    client = http.AsyncClient(transport=http.MockTransport(lambda _: http.Response(200, json=reply)))
    provider = import_module("pydantic_ai.providers.openai").OpenAIProvider(api_key="-", http_client=client)
    model = import_module("pydantic_ai.models.openai").OpenAIChatModel("-", provider=provider)
    asyncio.run(direct.model_request(model, [direct.messages.ModelRequest.user_text_prompt(".")], instrument=False))


def _server_settings() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name.startswith("POWERCONTEXT_SERVER_") and name != PORT
    }


def _retire_working_folder() -> bool:
    """False if the build has begun to keep data there. Else a file takes its place, so that no two forks ever can."""
    if any((folder := Path.cwd()).iterdir()):
        return False
    folder.rmdir()
    folder.touch()
    return True


def _fork_on_request(control: socket.socket, start: Callable[[], None]) -> NoReturn:
    gc.freeze()
    connections: dict[int, socket.socket] = {}
    signal.signal(signal.SIGCHLD, lambda *_: _report_exits(connections))
    while descriptors := socket.recv_fds(control, 1, 3)[1]:
        connection, (log, tether) = socket.socket(fileno=descriptors[0]), descriptors[1:]
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until we know whom to tell
        if (child := os.fork()) == 0:
            for inherited in (control, *connections.values()):
                inherited.close()
            _be_server(connection, log, tether, start)
        connections[child] = connection
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        os.close(log)
        os.close(tether)
    os._exit(0)


def _report_exits(connections: dict[int, socket.socket]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if connection := connections.pop(ended[0], None):
                with connection, suppress(OSError):
                    connection.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))


def _be_server(connection: socket.socket, log: int, tether: int, start: Callable[[], None]) -> NoReturn:
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.setsid()
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            # Else every SQL statement wakes SQLite's thread too early, only for it to wait for the GIL.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        for standard in (1, 2):
            os.dup2(log, standard)
        for descriptor in (connection.fileno(), log, tether):
            os.set_inheritable(descriptor, False)
        with connection, connection.makefile("rb") as lines:
            request = json.loads(lines.readline())
            connection.send(b"%d\n" % os.getpid())
        os.chdir(request["cwd"])
        watcher = ["/bin/sh", "-c", "read -r _; kill -KILL 0"]  # ends this group when the harness lets go
        os.posix_spawn(watcher[0], watcher, {}, file_actions=[(os.POSIX_SPAWN_DUP2, tether, 0)])
        os.environ.clear()
        os.environ.update(request["env"])
        sys.argv[1:] = request["arguments"]
        gc.set_threshold(50_000)
        gc.enable()
        tempfile.tempdir = None  # it was worked out from the old environment
        start()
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
