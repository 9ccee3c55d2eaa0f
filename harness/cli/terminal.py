"""All that a command prints: redacted, free of control characters, and plain lines unless there is a terminal."""

import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from harness.analysis.outcome import Outcome
from harness.analysis.tally import Tally
from harness.config import Config
from harness.evidence.redaction import Redactor
from harness.graph.progress import Progress
from harness.report.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_COLOURS = {
    **dict.fromkeys(("accepted", "fix"), 32),
    **dict.fromkeys(("rejected", "regression"), 31),
    **dict.fromkeys(("skipped", "flaky", "inconclusive", "not comparable"), 33),
    "error": 35,
}
_CELL_HALF = 300


class Terminal(Progress):
    def __init__(self, config: Config) -> None:
        self.config = config
        self.redactor = Redactor.from_environment(config.given_variables)
        self._interactive = sys.stdout.isatty() and config.setting("TERM") != "dumb"
        self._bar: Bar | None = None
        self._began = time.monotonic()
        self._lock = threading.Lock()

    def announce(self, message: str) -> None:
        self._print(self._safe(message))

    def error(self, message: str) -> None:
        self._stop_bar()
        print(f"error: {self._safe(message)}", file=sys.stderr, flush=True)

    def restart_clock(self) -> None:
        self._began = time.monotonic()

    def planned(self, stale: int) -> None:
        self._stop_bar()  # a baseline's
        if self._interactive:
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

            self._bar = Progress(
                SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), transient=True
            )
            self._bar.add_task("", total=stale)
            self._bar.start()

    def finished(self, outcome: Outcome) -> None:
        if bar := self._bar:
            bar.advance(bar.task_ids[0])
        else:
            self.announce(f"{outcome.verdict:<10} {outcome.database}/{outcome.workload}{outcome.attempt.suffix}")

    def verdicts(self, outcomes: Sequence[Outcome], report: Path) -> None:
        rows = [("WORKLOAD", "DATABASE", "VERDICT", "WORK", "")]
        rows += [
            (each.workload + each.attempt.suffix, each.database, each.verdict, each.work, each.headline)
            for each in outcomes
        ]
        self.results(rows)
        self.totals(outcomes, report)

    def results(self, rows: Sequence[Sequence[str]]) -> None:
        """A table that follows the work."""
        self._stop_bar()
        self._print("")
        self.table(rows)

    def totals(self, outcomes: Sequence[Outcome], report: Path) -> None:
        counts = Tally(each.verdict for each in outcomes)
        self.announce(f"\n{counts} {self.effort(outcomes)}. Report: {report}")

    def effort(self, outcomes: Sequence[Outcome]) -> str:
        executed = sum(each.work == "executed" for each in outcomes)
        return f"in {time.monotonic() - self._began:.1f} s ({executed} executed)"

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """The last column is free text, and is not padded."""
        cells = [[_shortened(self._safe(cell)) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join([*map(self._cell, row[:-1], widths), row[-1]]).rstrip() for row in cells)
        self._print("\n".join(lines))

    def _cell(self, text: str, width: int) -> str:
        coloured = self._interactive and text in _COLOURS and not self.config.setting("NO_COLOR")
        return f"\x1b[{_COLOURS[text]}m{text:<{width}}\x1b[0m" if coloured else f"{text:<{width}}"

    def _safe(self, text: str) -> str:
        return printable(self.redactor.text(text))

    def _print(self, text: str) -> None:
        with self._lock:
            if self._bar:
                self._bar.console.out(text, highlight=False)
            else:
                print(text, flush=True)

    def _stop_bar(self) -> None:
        with self._lock:
            bar, self._bar = self._bar, None
        if bar:
            bar.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_bar()


def _shortened(text: str) -> str:
    """One line that keeps both ends: the start says what failed, and the end of a log or a traceback says why."""
    line = " ".join(text.split())
    return line if len(line) <= 2 * _CELL_HALF else f"{line[:_CELL_HALF]} … {line[-_CELL_HALF:]}"
