"""Makes runs on this machine. What they share starts once, in the background: the runtime, and the fork servers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from harness.config import default_catalog
from harness.errors import InputError, SetupError
from harness.execution.conditions import Conditions
from harness.execution.request import CollectedRun, RunRequest
from harness.execution.server_source import ServerSource
from harness.hosts.registry import DEFAULT_HOST
from harness.plumbing.cache import Announce
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Supervisor
from harness.sandboxes.kit import Kit
from harness.sandboxes.source import SandboxSource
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
        self._stack = ExitStack()
        self.supervisor = self._stack.enter_context(Supervisor(conditions.config))
        self._started = StartedOnce()
        source = ServerSource(conditions, self.runtime, self.supervisor, announce, data)
        self.servers = self._stack.enter_context(closing(source))
        hidden = [Path.home(), Path.cwd(), default_catalog(), *hidden]
        sandboxes = SandboxSource(self.supervisor, announce, hidden, stock=conditions.stock)
        self.sandboxes = self._stack.enter_context(closing(sandboxes))

    def warm_up(self, *, agent: bool = True) -> None:
        """Begins the slow imports. What failed to start earlier is tried again."""
        self._started.forget_failures()
        self.sandboxes.started.forget_failures()
        self.servers.warm_up()
        if agent and self.conditions.sandbox != "docker":
            # The server is the slowest to import, so the rest take turns and leave it a core to itself.
            with suppress(Exception):  # each run then reports it
                self.sandboxes.bubblewrap(self.default_kit())
        import harness.execution.collector

        if agent:
            import harness.execution.harbor.sessions  # noqa: F401

    def runtime(self) -> Runtime:
        return self._started("runtime", self._build_runtime).result()

    @property
    def closed(self) -> bool:
        return self.supervisor.closed

    def default_kit(self) -> Kit:
        return DEFAULT_HOST.kit(self.runtime(), self.supervisor, self.announce, plugin=True)

    @contextmanager
    def collect(self, request: RunRequest) -> Iterator[CollectedRun]:
        from harness.execution.collector import Collector

        with self.supervisor.temporary_folder("run") as folder:
            yield Collector(request, self.conditions, folder).collect(self.servers, self.sandboxes)

    def server(self, database: str) -> Server:
        """The server that lasts as long as the executor."""
        return self.servers.shared(database).server

    def _build_runtime(self) -> Runtime:
        if (build := self.conditions.build) is None:
            version = self.server("external").version
            try:
                build = resolve_build(version, self.conditions.config)
            except InputError:
                problem = f"The server runs PowerContext {version}, which is not a release from 1.3 on."
                raise SetupError(f"{problem} Pass its source as --powercontext.") from None
        return ensure_runtime(build, DEFAULT_HOST.requirements, self.supervisor, self.announce)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.supervisor.close()  # first, so that no run takes the end of its server for a fault
        self._stack.close()
