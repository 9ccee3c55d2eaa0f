"""A Scope's journal of Sources: each has its own position, and flushes take each position once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.evidence.replay import Exchange


@dataclass
class Journal:
    is_flushed_only_by_calls: bool
    top: int = 0
    """The highest position seen."""
    unseen: float = 0
    """How many positions other calls may have taken since. A write to Memory takes at most one."""
    cursor: int = 0
    positions: dict[str | None, int] = field(default_factory=dict)

    def lose_count(self) -> None:
        self.unseen = math.inf

    def capture(self, call: Exchange) -> Iterator[str]:
        position, source = call.position or 0, f"The Source '{call.source_id}'"
        if call.source_id in self.positions:
            if position != (first := self.positions[call.source_id]):
                yield f"{source} was sent twice, and got the positions {first} and {position}."
            return
        if position <= self.top:
            yield f"{source} got position {position}, though the journal had reached {self.top}."
        elif position > self.top + self.unseen + 1:
            yield f"{source} got position {position}, which leaves a gap after {self.top}."
        self.positions[call.source_id] = position
        self.top, self.unseen = max(self.top, position), 0

    def flush(self, call: Exchange) -> Iterator[str]:
        if not (window := call.window):
            return
        start, end = window.previous_cursor, call.position or 0
        flush = f"A flush went from position {start} to {end}"
        if start < self.cursor and (end > start or not call.race):
            yield f"{flush}, though an earlier one had reached {self.cursor}."
        elif start > self.cursor and self.is_flushed_only_by_calls:
            yield f"{flush}, and skipped those after {self.cursor}."
        elif not start <= end <= window.high_watermark:
            yield f"{flush}, in a journal that ends at {window.high_watermark}."
        elif not call.race and window.high_watermark < self.top:
            yield f"A flush saw the journal end at {window.high_watermark}, though it had reached {self.top}."
        elif not call.race and start == end < self.top:
            yield f"A flush stayed at position {end}, though the journal had reached {self.top}."
        self.cursor = max(self.cursor, end)
