"""Gives each run its sandbox, of the kind that the user chose and the task needs."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from harness.config import SandboxChoice
from harness.errors import SetupError
from harness.plumbing.cache import Announce
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Supervisor
from harness.sandboxes.bubblewrap.opening import BubblewrapSandboxes, find_bubblewrap
from harness.sandboxes.docker.mounts import kit_mounts
from harness.sandboxes.docker.opening import Containers
from harness.sandboxes.kit import Kit
from harness.sandboxes.needs import TaskNeeds
from harness.sandboxes.sandbox import Sandbox


class SandboxSource:
    def __init__(self, supervisor: Supervisor, announce: Announce, hidden: Sequence[Path], *, stock: bool) -> None:
        """`hidden` names folders that no agent may see, wherever they lie."""
        self.supervisor, self.announce, self._hidden, self._stock = supervisor, announce, hidden, stock
        self.started = StartedOnce()
        self._until_the_end = ExitStack()

    def for_task(self, needs: TaskNeeds, kit: Kit, chosen: SandboxChoice) -> AbstractContextManager[Sandbox]:
        """The sandbox for one run, not yet open. Where none can honour the task, the error says what it needs."""
        if needs.container_for:
            why = f"This task needs a container, for {'; '.join(needs.container_for)}."
            if chosen == "bubblewrap":
                raise SetupError(f"{why} Pass --sandbox docker.")
        elif chosen == "docker":
            why = "--sandbox docker was given."
        elif chosen == "auto" and (failure := self._bwrap().exception()):
            why = f"{failure}\nDocker would do as well."
        else:
            return self.bubblewrap(kit).open(needs)
        try:
            containers = self.started("containers", self._start_containers).result()
        except SetupError as error:
            raise SetupError(f"{why} {error}") from None
        mounts = self.started(
            f"{kit.name} in Docker", lambda: kit_mounts(kit, self.supervisor, self.announce, stock=self._stock)
        )
        return containers.open(mounts.result(), needs)

    def bubblewrap(self, kit: Kit) -> BubblewrapSandboxes:
        def start() -> BubblewrapSandboxes:
            return BubblewrapSandboxes(self._bwrap().result(), kit, self.supervisor, self._hidden, stock=self._stock)

        return self.started(f"{kit.name} in bubblewrap", start).result()

    def close(self) -> None:
        self._until_the_end.close()

    def _bwrap(self) -> Future[str]:
        return self.started("bwrap", lambda: find_bubblewrap(self.supervisor))

    def _start_containers(self) -> Containers:
        return self._until_the_end.enter_context(closing(Containers(self.supervisor)))
