"""Stops a private server and starts it again on its own data, at the same address and with the same log."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from harness.errors import SetupError
from harness.system.client import ServerError, ServerTimeout
from harness.system.server import Server
from harness.system.servers.private import PrivateServers, Settings

_STOP_SECONDS = 60


@dataclass
class Restarter:
    server: Server
    running: tuple[PrivateServers, Settings]
    """Starts the build that runs now, with the settings for it."""
    under_test: tuple[PrivateServers, Settings]

    @property
    def runs_build_under_test(self) -> bool:
        return self.running[0] is self.under_test[0]

    def restart(self, kind: Literal["clean", "kill", "upgrade"]) -> None:
        self._stop(0 if kind == "kill" else _STOP_SECONDS)
        if kind == "upgrade":
            self.running = self.under_test
        servers, settings = self.running
        with self._blaming_the_server(f"After `restart: {kind}`, the server did not come back on its own data"):
            if kind == "upgrade":
                servers.upgrade(self.server, settings)
            servers.start_again(self.server, settings)

    def _stop(self, grace_seconds: float) -> None:
        process = self.server.process
        assert process
        process.stop(grace_seconds=grace_seconds)
        if grace_seconds and process.popen.wait() == -signal.SIGKILL:
            raise SetupError(f"{process.name} had not stopped {grace_seconds:g} s after SIGTERM.")

    @contextmanager
    def _blaming_the_server(self, what: str) -> Iterator[None]:
        stopped = self.server.process
        try:
            yield
        except ServerError:
            raise
        except SetupError as error:
            if not (process := self.server.process) or process is stopped:
                raise  # nothing of the build's was started
            raise (ServerTimeout if process.is_alive else ServerError)(f"{what}. {error}") from None
