"""How a command tells its caller what it is doing."""

from harness.analysis.outcome import Outcome


class Progress:
    """Tells nobody. Override its methods to follow a command, which may call them from several threads."""

    def announce(self, message: str) -> None:
        pass

    def planned(self, stale: int) -> None:
        pass

    def finished(self, outcome: Outcome) -> None:
        pass


QUIET = Progress()
