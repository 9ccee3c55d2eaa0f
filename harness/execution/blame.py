"""Gathers what went wrong in a run, and decides whose fault each thing was."""

import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from harness.errors import describe
from harness.evidence.replay import Blame, Fault, ModelCall
from harness.plumbing.processes import ending
from harness.system.client import ServerError, ServerTimeout
from harness.system.server import Server

_LOG_RECORD = re.compile(r"^(?=\d{4}-\d\d-\d\dT)", re.MULTILINE)
_TRACEBACK = "Traceback (most recent call last):"
_MODEL_EXCEPTION = re.compile(r"^powercontext\.[\w.]*inference\.errors\.\w+", re.MULTILINE)
_LOG_DELAY_SECONDS = 1  # the server may log a failure after it has answered
_ROOM_FOR_A_WRITE = 2**20


class RunStopped(Exception):
    """Ends a run whose fault is already noted."""


class ProviderFailed(Exception):
    """The server says that it went on without a model's answer."""


class Faults:
    """Safe to add to from several threads."""

    def __init__(self) -> None:
        self._noted: list[Fault | ServerError] = []

    def __bool__(self) -> bool:
        return bool(self._noted)

    def add(self, blame: Blame, message: str, *, request: str | None = None, traceback: str | None = None) -> None:
        self._noted.append(Fault(blame=blame, message=message, request=request, traceback=traceback))

    def add_error(self, error: Exception) -> None:
        """The server's errors wait for `settle`. An unknown one is the fault of the machine or the harness."""
        if isinstance(error, ServerError):
            self._noted.append(error)
        elif isinstance(error, ProviderFailed):
            self.add("provider", str(error))
        elif not isinstance(error, RunStopped):
            self.add("infrastructure", describe(error))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Notes an error, and goes on after the block."""
        try:
            yield
        except Exception as error:
            self.add_error(error)

    def settle(self, server: Server, log_start: int, model_calls: Iterable[ModelCall], *, has_real_model: bool) -> None:
        """Adds the providers' faults, and blames the server's errors while it is there to show why they happened."""
        for problem in filter(None, (call.problem for call in model_calls)):
            self.add("provider", problem)
        if errors := [each for each in self._noted if isinstance(each, ServerError)]:
            outside_cause = _outside_cause(server)
            if outside_cause:
                self.add("infrastructure", outside_cause)
            log = _log_with(errors[0], server, log_start)
            is_the_builds = server.is_private and not outside_cause
            self._noted = [
                _fault_of(each, log, is_the_builds, has_real_model) if isinstance(each, ServerError) else each
                for each in self._noted
            ]
        if server.process and (status := server.process.popen.poll()) is not None and not _outside_cause(server):
            self.add("build", f"{server.process.name} {ending(status)}.", traceback=_traceback(server.log(log_start)))

    def excuse_the_build(self, when: str) -> None:
        """For a run that was no test of the build."""
        self._noted = [
            each.model_copy(update={"blame": "infrastructure", "message": f"{when}: {each.message}"})
            if each.blame == "build"
            else each
            for each in self.listed()
        ]

    def listed(self) -> tuple[Fault, ...]:
        """Each once, with the one that decides the verdict first."""
        faults = [each if isinstance(each, Fault) else _fault_of(each) for each in self._noted]
        distinct = {fault.message: fault for fault in reversed(faults)}
        in_order = (distinct[message] for message in dict.fromkeys(fault.message for fault in faults))
        return tuple(sorted(in_order, key=lambda fault: get_args(Blame.__value__).index(fault.blame)))


def _fault_of(error: ServerError, log: str = "", is_the_builds: bool = False, has_real_model: bool = False) -> Fault:
    its_records = (record for record in _LOG_RECORD.split(log) if error.request_id and error.request_id in record)
    traceback = _traceback("".join(its_records))
    blame: Blame = "build" if is_the_builds and not isinstance(error, ServerTimeout) else "infrastructure"
    if has_real_model and _MODEL_EXCEPTION.search(traceback or ""):
        blame = "provider"  # such as a reply that is whole, and not what the server asked for
    return Fault(blame=blame, message=str(error), request=error.request, traceback=traceback)


def _outside_cause(server: Server) -> str | None:
    """What the machine did to a private server, if anything."""
    if not (server.process and server.database):
        return None
    with suppress(subprocess.TimeoutExpired):  # its connections close a moment before its exit is known
        if (status := server.process.popen.wait(0.1)) in (-signal.SIGKILL, -signal.SIGTERM):
            return f"{server.process.name} at {server.client.url} {ending(status)}, perhaps for want of memory."
    if shutil.disk_usage(server.database.home).free < _ROOM_FOR_A_WRITE:
        return f"There is no room left for the server's data in {server.database.home}."
    return None if server.database.is_up() else f"The database, {server.database.identity}, stopped answering."


def _log_with(error: ServerError, server: Server, log_start: int) -> str:
    deadline = time.monotonic() + _LOG_DELAY_SECONDS
    while server.is_private and (error.request_id or "") not in server.log(log_start) and time.monotonic() < deadline:
        time.sleep(0.05)
    return server.log(log_start)


def _traceback(log: str) -> str | None:
    """The last one in a log, with the exceptions that led to it."""
    record = next((each for each in reversed(_LOG_RECORD.split(log)) if _TRACEBACK in each), None)
    return record and record[record.index(_TRACEBACK) :].strip()
