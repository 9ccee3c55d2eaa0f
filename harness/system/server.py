"""A running PowerContext server: a private one, or the user's own."""

import re
from dataclasses import dataclass

from harness.settings import setting
from harness.system.client import Client, ServerError
from harness.system.processes import Process

_ERROR_LINE = re.compile(r"^.*\bERROR\b.*", re.MULTILINE)
_EXCEPTION = re.compile(r"^Traceback \(.*\n(?: .*\n)+(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Server:
    client: Client
    version: str
    database: str | None = None
    """What the database says it is. Nothing public tells this of a server that we did not start."""
    process: Process | None = None

    @property
    def is_private(self) -> bool:
        return self.process is not None

    def log_position(self) -> int:
        return self.process.log.stat().st_size if self.process else 0

    def last_failure(self, since: int) -> str | None:
        """What a private server's log says of its latest failure. Its answers say only that there was one."""
        if not self.process:
            return None
        with self.process.log.open("rb") as file:
            file.seek(since)
            log = file.read().decode(errors="replace")
        last_chain = next((each for each in reversed(_ERROR_LINE.split(log)) if _EXCEPTION.search(each)), "")
        return "; caused by ".join(_EXCEPTION.findall(last_chain)[::-1][:2] or _ERROR_LINE.findall(log)[-1:]) or None


def external_server(url: str) -> Server:
    client = Client(url, setting("POWERCONTEXT_CLIENT_API_TOKEN"), use_proxies=True)
    try:
        return Server(client, client.version())
    except ServerError as error:
        raise ServerError(f"{error}\nPOWERCONTEXT_CLIENT_SERVER_URL must name a running PowerContext.") from None
