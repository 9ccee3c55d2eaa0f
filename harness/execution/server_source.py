"""Gives each run its server: a new one with an empty database, unless the run is meant to share one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.config import Embeddings
from harness.evidence.replay import ModelCall
from harness.execution.conditions import Conditions
from harness.execution.model_access import server_models
from harness.execution.request import RunRequest
from harness.plumbing.cache import Announce
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Supervisor
from harness.system.runtime import Runtime
from harness.system.server import Server, external_server
from harness.system.servers.private import ALWAYS_SET, PrivateServers


@dataclass(frozen=True)
class ServerForRun:
    server: Server
    is_shared: bool
    chosen_settings: Mapping[str, str] = field(default_factory=dict)
    """Those that the harness gave the server, and not the user."""
    model_calls: Sequence[ModelCall] = ()
    """Grows as the server calls its models."""
    embedding_model: str | None = "unknown"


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
        self._supervisor, self._announce = supervisor, announce
        self._started = StartedOnce()
        self._until_the_end = ExitStack()

    def warm_up(self) -> None:
        """Begins the imports that every private server needs. What failed to start earlier is tried again."""
        self._started.forget_failures()
        if not self._conditions.external_url:
            private = self._started("private", self._start_private)
            if private.done() and not private.exception():
                private.result().forget_failures()

    def private(self) -> PrivateServers:
        return self._started("private", self._start_private).result()

    @contextmanager
    def for_one_run(
        self,
        database: str,
        home: Path | None = None,
        embeddings: Embeddings | None = None,
        own_settings: Mapping[str, str] | None = None,
    ) -> Iterator[ServerForRun]:
        """A server that nothing else uses. The user's own server is shared all the same."""
        if self._conditions.external_url:
            yield self.shared(database)
            return
        with (
            server_models(self._conditions, self.runtime(), embeddings, own_settings, self._announce) as models,
            self.private().on(database, models.environment, home) as server,
        ):
            yield ServerForRun(server, False, {**ALWAYS_SET, **models.chosen}, models.calls, models.embedding_model)

    def for_request(self, request: RunRequest) -> AbstractContextManager[ServerForRun]:
        if request.shares_server:
            return nullcontext(self.shared(request.database))
        return self.for_one_run(request.database)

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
            return replace(provided, is_shared=True)

        def is_alive(provided: ServerForRun) -> bool:
            return bool(provided.server.process and provided.server.process.is_alive)

        return self._started(database, start, is_alive=is_alive).result()

    def close(self) -> None:
        self._until_the_end.close()

    def _start_private(self) -> PrivateServers:
        conditions, runtime = self._conditions, self.runtime()
        usual = self._until_the_end.enter_context(server_models(conditions, runtime)).environment
        servers = PrivateServers(
            runtime, self._supervisor, self._announce, conditions.redactor.add, usual, stock=conditions.stock
        )
        return self._until_the_end.enter_context(closing(servers))
