"""The stock `powercontext` command, run by the runtime's Python with some of the interpreter's own costs taken out.

COPIES may list the settings of each server to run on a core of its own. Several share their imports, and
then this process stands for them all: it ends when any of them does.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

COPIES = "POWERCONTEXT_E2E_SERVER_COPIES"
_ALL_CORES = "POWERCONTEXT_E2E_SERVER_CORES"
READY = signal.SIGUSR1
_SLOW_IMPORTS = ("powercontext.cli.app", "powercontext.server.cli", "pydantic_ai.models.openai")


def main() -> None:
    # The collector would take a third of the start-up, and then stall requests to look through the same modules again.
    # So it holds off until the harness signals that the server is ready, and skips all that was made by then.
    gc.set_threshold(2_000_000)
    signal.signal(READY, _collect_only_what_is_new)
    if copies := json.loads(os.environ.pop(COPIES, "[]")):
        first_core = os.getpid()  # so that two commands do not always choose the same one
        number = _fork(len(copies)) if len(copies) > 1 else 0
        os.environ.update(copies[number])
        _keep_to_one_core(first_core + number)
    import_module("powercontext.cli.app").main()


def _collect_only_what_is_new(*_: object) -> None:
    gc.freeze()
    gc.set_threshold(5000)


def _fork(count: int) -> int:
    """Returns in each child, with its number."""
    for module in _SLOW_IMPORTS:
        with suppress(ImportError):  # another build may be laid out otherwise
            import_module(module)
    children: list[int] = []

    def pass_on(*_: object) -> None:
        for child in children:
            os.kill(child, READY)

    for number in range(count):
        if not (child := os.fork()):
            return number
        children.append(child)
    signal.signal(READY, pass_on)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    os._exit(status if status >= 0 else 128 - status)  # at once, so that no further run is sent to the dead one


def _keep_to_one_core(number: int) -> None:
    """Each query passes between two threads. That is a tenth faster when they take turns on one core."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.environ[_ALL_CORES] = json.dumps(cores)
        with suppress(OSError):  # a container may forbid it
            os.sched_setaffinity(0, [cores[number % len(cores)]])
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


if __name__ == "__main__":
    # Python maps a page of stack each time that a deep import crosses the end of one. A huge frame leaves room.
    main.__code__ = main.__code__.replace(co_stacksize=2**15)
    main()
elif __name__ == "__mp_main__" and sys.platform == "linux" and _ALL_CORES in os.environ:
    with suppress(OSError):  # a worker that the server spawned has no reason to share its core
        os.sched_setaffinity(0, json.loads(os.environ[_ALL_CORES]))
