"""What runs share: the runtime and the sources of servers and sandboxes. Each starts once, in the background."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path
from typing import Self

from harness.config import default_catalog
from harness.errors import InputError, SetupError
from harness.execution.conditions import Conditions
from harness.execution.request import CollectedRun, RunRequest
from harness.execution.server_source import ServerForRun, ServerSource
from harness.plumbing.cache import Announce
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Supervisor
from harness.sandboxes.bubblewrap.sandbox import Sandbox, Sandboxes, find_bubblewrap
from harness.sandboxes.docker.container import Container, Containers
from harness.sandboxes.docker.mounts import kit_mounts
from harness.sandboxes.needs import TaskNeeds
from harness.system.builds import resolve_build
from harness.system.runtime import Runtime, ensure_runtime
from harness.system.server import Server


class LocalExecutor:
    def __init__(
        self, conditions: Conditions, announce: Announce, *, hidden: Sequence[Path] = (), data: Path | None = None
    ) -> None:
        """`hidden` names folders that no agent may see, wherever they lie. Databases under `data` are kept."""
        self.conditions = conditions
        self.announce = announce
        self._hidden = [Path.home(), Path.cwd(), default_catalog(), *hidden]
        self._stack = ExitStack()
        self.supervisor = self._stack.enter_context(Supervisor(conditions.config))
        self._part = StartedOnce()
        source = ServerSource(conditions, self.runtime, self.supervisor, announce, data)
        self.servers = self._stack.enter_context(closing(source))

    def warm_up(self) -> None:
        """Begins the slow imports. What failed to start earlier is tried again."""
        self._part.forget_failures()
        self.servers.warm_up()
        if self.conditions.sandbox != "docker":
            # The server is the slowest to import, so the rest take turns and leave it a core to itself.
            wait([self._sandboxes_part(plugin=True)])
        import harness.execution.collector  # noqa: F401

    def runtime(self) -> Runtime:
        return self._part("runtime", self._build_runtime).result()

    @property
    def closed(self) -> bool:
        return self.supervisor.closed

    def collect(self, request: RunRequest) -> AbstractContextManager[CollectedRun]:
        from harness.execution.collector import collect

        return collect(request, self)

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
        """The server that lasts as long as the executor."""
        return self.servers.shared(database).server

    def server_for(self, request: RunRequest) -> AbstractContextManager[ServerForRun]:
        if request.shares_server:
            return nullcontext(self.servers.shared(request.database))
        return self.servers.for_one_run(request.database)

    def _build_runtime(self) -> Runtime:
        if (build := self.conditions.build) is None:
            version = self.server("external").version
            try:
                build = resolve_build(version, self.conditions.config)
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.supervisor.close()  # first, so that no run takes the end of its server for a fault
        self._stack.close()
