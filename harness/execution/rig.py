"""What runs share: the runtime, the servers and the fork servers. Each starts once, in the background, when wanted."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from harness.cache import Announce
from harness.errors import InputError, SetupError
from harness.execution.bubblewrap import Sandbox, Sandboxes, find_bubblewrap
from harness.execution.conditions import Conditions
from harness.execution.docker import Container, Containers
from harness.execution.docker_kit import kit_mounts
from harness.execution.executor import Collected, Order
from harness.execution.task_needs import TaskNeeds
from harness.settings import default_catalog, setting
from harness.system import configuration
from harness.system.builds import resolve_build
from harness.system.local_http import serving
from harness.system.private_servers import PrivateServers
from harness.system.processes import Supervisor
from harness.system.runtime import Runtime, ensure_runtime
from harness.system.scripted.api import scripted_model
from harness.system.server import Server, external_server


class Rig:
    def __init__(
        self, conditions: Conditions, announce: Announce, *, hidden: Sequence[Path] = (), data: Path | None = None
    ) -> None:
        """`hidden` names folders that no agent may see, wherever they lie. Databases under `data` outlast the rig."""
        self._data = data
        self.conditions = conditions
        self.announce = announce
        self._hidden = [Path.home(), Path.cwd(), default_catalog(), *hidden]
        self._stack = ExitStack()
        self.supervisor = self._stack.enter_context(Supervisor())
        self._parts: dict[str, Future[Any]] = {}
        self._sqlite_servers = 1
        self._runs_by_server = Counter[str]()
        self._lock = threading.Lock()

    def warm_up(self, databases: Iterable[str], *, sqlite_servers: int = 1) -> None:
        """Starts everything, without waiting for the servers. What failed to start earlier is tried again."""
        with self._lock:
            self._parts = {name: part for name, part in self._parts.items() if not (part.done() and part.exception())}
        self._sqlite_servers = sqlite_servers
        for database in databases:
            self._servers_part(database)
        if self.conditions.sandbox != "docker":
            # The server is the slowest to start, so the rest take turns and leave it a core to itself.
            wait([self._sandboxes_part(plugin=True)])
        import harness.execution.collector  # noqa: F401

    def runtime(self) -> Runtime:
        return self._part("runtime", self._build_runtime).result()

    @property
    def closed(self) -> bool:
        return self.supervisor.closed

    def collect(self, order: Order) -> AbstractContextManager[Collected]:
        from harness.execution.collector import collect

        return collect(order, self)

    def sandboxes(self, *, plugin: bool) -> Sandboxes:
        return self._sandboxes_part(plugin=plugin).result()

    def sandbox(self, needs: TaskNeeds, *, plugin: bool) -> AbstractContextManager[Sandbox | Container]:
        """The sandbox for one run, not yet open. Where none can honour the task, the error says what it needs."""
        chosen = self.conditions.sandbox
        if needs.container_for:
            why = f"This task needs a container, for {'; '.join(needs.container_for)}."
            if chosen == "bubblewrap":
                raise SetupError(f"{why} Pass --sandbox docker.")
        elif chosen == "docker":
            why = "--sandbox docker was given."
        elif chosen == "auto" and (failure := self._bubblewrap_part().exception()):
            why = f"{failure}\nDocker would do as well."
        else:
            return self.sandboxes(plugin=plugin).open(needs)
        try:
            containers = self._part("containers", self._start_containers).result()
        except SetupError as error:
            raise SetupError(f"{why} {error}") from None
        kit = self._part(
            "kit" if plugin else "kit without the plugin",
            lambda: kit_mounts(
                self.runtime(), self.supervisor, self.announce, plugin=plugin, stock=self.conditions.stock
            ),
        )
        return containers.open(kit.result(), needs)

    def server(self, database: str) -> Server:
        return self._servers(database)[0]

    @contextmanager
    def least_busy_server(self, database: str) -> Iterator[Server]:
        servers = self._servers(database)
        with self._lock:
            server = min(servers, key=lambda each: self._runs_by_server[each.client.url])
            self._runs_by_server[server.client.url] += 1
        try:
            yield server
        finally:
            with self._lock:
                self._runs_by_server[server.client.url] -= 1

    def private_servers(self) -> PrivateServers:
        return self._part("private servers", self._configure_private_servers).result()

    def _servers(self, database: str) -> list[Server]:
        part = self._servers_part(database)
        process = part.result()[0].process
        if process and process.popen.poll() is not None:  # it died under an earlier target; the others get a new one
            with self._lock:
                self._parts = {name: each for name, each in self._parts.items() if each is not part}
        return self._servers_part(database).result()

    def _servers_part(self, database: str) -> Future[list[Server]]:
        if url := self.conditions.external_url:
            return self._part("external server", lambda: [external_server(url)])
        return self._part(database, lambda: self._start_servers(database))

    def _start_servers(self, database: str) -> list[Server]:
        servers = self.private_servers()
        if database == "sqlite" and not self._data:
            return self._stack.enter_context(servers.on_throwaway_sqlite(self._sqlite_servers))
        return [self._stack.enter_context(servers.on(database, self._data and self._data / database))]

    def _build_runtime(self) -> Runtime:
        if (build := self.conditions.build) is None:
            version = self.server("external").version
            try:
                build = resolve_build(version)
            except InputError:
                problem = f"The server runs PowerContext {version}, which is not a release from 1.3 on."
                raise SetupError(f"{problem} Pass its source as --powercontext.") from None
        return ensure_runtime(build, self.supervisor, self.announce)

    def _sandboxes_part(self, *, plugin: bool) -> Future[Sandboxes]:
        def start() -> Sandboxes:
            program = self._bubblewrap_part().result()
            return Sandboxes(
                program, self.runtime(), self.supervisor, self._hidden, plugin=plugin, stock=self.conditions.stock
            )

        return self._part("sandboxes" if plugin else "sandboxes without the plugin", start)

    def _bubblewrap_part(self) -> Future[str]:
        return self._part("bubblewrap", lambda: find_bubblewrap(self.supervisor))

    def _start_containers(self) -> Containers:
        return self._stack.enter_context(closing(Containers(self.supervisor)))

    def _configure_private_servers(self) -> PrivateServers:
        settings = configuration.server_settings()
        if self.conditions.generation_model == configuration.SCRIPTED:
            settings |= configuration.scripted_generation(f"{self._stack.enter_context(serving(scripted_model))}/v1")
            settings["OPENAI_API_KEY"] = setting("OPENAI_API_KEY") or "unused"
        return PrivateServers(self.runtime(), self.supervisor, settings, self.announce, self.conditions.redactor.add)

    def _part[T](self, name: str, start: Callable[[], T]) -> Future[T]:
        def fulfil(future: Future[T]) -> None:
            try:
                future.set_result(start())
            except Exception as error:
                future.set_exception(error)

        with self._lock:
            if name not in self._parts:
                self._parts[name] = Future()
                threading.Thread(target=fulfil, args=(self._parts[name],), daemon=True).start()
            return self._parts[name]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.supervisor.close()  # first, so that no run takes the end of its server for a fault
        if starting := self._parts.get("oceanbase"):
            wait([starting], timeout=120)  # a start that was cut short still has its database to drop
        self._stack.close()
