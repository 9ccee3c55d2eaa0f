"""Gives each run its server: a new one with an empty database, unless the run is meant to share one."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.catalog.settings import ServerSetup
from harness.errors import SetupError
from harness.execution.conditions import Conditions
from harness.execution.model_access import server_models
from harness.execution.request import RunRequest
from harness.hosts.registry import DEFAULT_HOST
from harness.models.record import CallRecord
from harness.plumbing.cache import Announce
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Supervisor
from harness.system import budgets
from harness.system.builds import Release
from harness.system.runtime import Runtime, ensure_runtime
from harness.system.server import Server, external_server
from harness.system.servers.private import PrivateServers
from harness.system.servers.restarts import Restarter

_FRAME = re.compile(r" *[\u2500-\u257f]+")  # the command draws one around its error


@dataclass(frozen=True)
class ServerForRun:
    server: Server
    is_shared: bool
    chosen_settings: Mapping[str, str] = field(default_factory=dict)
    """Those that the harness gave the server, and not the user."""
    model_record: CallRecord = field(default_factory=CallRecord)
    """Grows as the server calls its models."""
    embedding_model: str | None = "unknown"
    restarter: Restarter | None = None


class ServerSource:
    def __init__(
        self,
        conditions: Conditions,
        runtime: Callable[[], Runtime],
        supervisor: Supervisor,
        announce: Announce,
        data: Path | None,
    ) -> None:
        """The shared servers keep their databases under `data`, if it is given."""
        self._conditions, self.runtime, self._data = conditions, runtime, data
        self._supervisor, self.announce = supervisor, announce
        self._started = StartedOnce()
        self._until_the_end = ExitStack()

    def warm_up(self) -> None:
        """Begins the imports that every private server needs. What failed to start earlier is tried again."""
        self._started.forget_failures()
        if not self._conditions.external_url:
            private = self._private(None)
            if private.done() and not private.exception():
                private.result().forget_failures()

    def runtime_of(self, release: str | None) -> Runtime:
        """The runtime of a release, or with None that of the build under test."""
        if not release:
            return self.runtime()
        build = partial(ensure_runtime, Release(release), DEFAULT_HOST.requirements, self._supervisor, self.announce)
        return self._started(f"runtime {release}", build).result()

    def private(self, release: str | None = None) -> PrivateServers:
        return self._private(release).result()

    def _private(self, release: str | None) -> Future[PrivateServers]:
        return self._started(f"private {release}", partial(self._start_private, release))

    @contextmanager
    def for_one_run(
        self, database: str, home: Path | None = None, setup: ServerSetup | None = None
    ) -> Iterator[ServerForRun]:
        """A server that nothing else uses. The user's own server is shared all the same."""
        if self._conditions.external_url:
            yield self.shared(database)
            return
        setup = setup or ServerSetup()
        embeddings = self._conditions.embeddings or setup.embeddings
        with ExitStack() as stack:
            first, last = self.private(setup.starts_on), self.private()
            models = stack.enter_context(
                server_models(self._conditions, last.runtime, embeddings, setup.settings, self.announce)
            )
            settings = models.environment
            at_first = budgets.known_to(first.runtime, settings) if setup.starts_on else settings
            ready = stack.enter_context(first.database(database, at_first, home, reusable=not setup.starts_on))
            with _naming_settings(setup, first.runtime):
                server = stack.enter_context(first.serving(ready, at_first))
            restarter = Restarter(server, (first, at_first), (last, settings))
            chosen = last.chosen_settings | models.chosen
            yield ServerForRun(server, False, chosen, models.record, models.embedding_model, restarter)

    def for_request(self, request: RunRequest) -> AbstractContextManager[ServerForRun]:
        if not (request.shares_server or self._conditions.external_url):
            return self.for_one_run(request.database, setup=request.workload.server)
        if request.workload.needs_private_server:
            raise SetupError(f"'{request.workload.id}' needs a server of its own, and this one is shared.")
        return nullcontext(self.shared(request.database))

    def shared(self, database: str) -> ServerForRun:
        """The server that lasts from run to run. One that has died is started again."""
        if url := self._conditions.external_url:
            return self._started(
                "external", lambda: ServerForRun(external_server(url, self._conditions.config), True)
            ).result()

        def start() -> ServerForRun:
            provided = self._until_the_end.enter_context(
                self.for_one_run(database, self._data and self._data / database)
            )
            return replace(provided, is_shared=True, restarter=None)

        def is_alive(provided: ServerForRun) -> bool:
            return bool(provided.server.process and provided.server.process.is_alive)

        return self._started(database, start, is_alive=is_alive).result()

    def close(self) -> None:
        self._until_the_end.close()

    def _start_private(self, release: str | None) -> PrivateServers:
        conditions, runtime = self._conditions, self.runtime_of(release)
        usual = self._until_the_end.enter_context(
            server_models(conditions, runtime, conditions.embeddings, announce=self.announce)
        ).environment
        servers = PrivateServers(
            runtime, self._supervisor, self.announce, conditions.redactor.add, usual, stock=conditions.stock
        )
        return self._until_the_end.enter_context(closing(servers))


@contextmanager
def _naming_settings(setup: ServerSetup, runtime: Runtime) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        if not setup.settings:
            raise
        given = ", ".join(f"{name}={value}" for name, value in setup.settings.items())
        problem = f"PowerContext {runtime.build.label} refused to start with this workload's `server.settings`"
        raise SetupError(f"{problem} ({given}). {_FRAME.sub('', str(error))}") from None
