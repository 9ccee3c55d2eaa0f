"""A question put to PowerContext, the Memory that it held at that moment, and what the answer fell short of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from harness.catalog.matching import contains, held_in
from harness.catalog.wording import listed, quoted
from harness.evidence.context import ContextItem, context_items
from harness.evidence.replay import AnyMemoryEntry, Recall, Step


@dataclass(frozen=True)
class Moment:
    """A point in the run at which Memory was read."""

    memory: tuple[AnyMemoryEntry, ...]
    finished_steps: int
    upcoming_step: str | None = None
    """The session whose `before` actions had been done, though it had not begun."""

    @cached_property
    def active(self) -> list[AnyMemoryEntry]:
        return [entry for entry in self.memory if entry.state == "active"]

    @cached_property
    def by_id(self) -> dict[str, AnyMemoryEntry]:
        return {entry.id: entry for entry in self.memory}


@dataclass(frozen=True)
class Question:
    id: str
    kind: Literal["probe", "session"]
    query: str
    expected: tuple[str, ...]
    forbidden: tuple[str, ...]
    recall: Recall | None
    moment: Moment
    step: Step | None = None
    answers: Sequence[str] | None = None
    """None where no agent was asked."""
    any_of: tuple[str, ...] = ()
    first: str | None = None
    category: str | None = None

    @property
    def label(self) -> str:
        return f"{self.kind.capitalize()} '{self.id}'"

    @property
    def must_recall(self) -> bool:
        return bool(self.expected or self.any_of or self.first) or (self.kind == "probe" and not self.forbidden)

    @property
    def ranking(self) -> tuple[str, ...] | None:
        return self.recall.ranking if self.recall else None

    @cached_property
    def sought(self) -> tuple[str, ...]:
        """The fragments that the context must hold. Of `any_of`, those that it does hold, if there are some."""
        held = tuple(fragment for fragment in self.any_of if held_in(self.texts, fragment))
        return tuple(dict.fromkeys((*self.expected, *(held or self.any_of), *filter(None, [self.first]))))

    @cached_property
    def items(self) -> tuple[ContextItem, ...] | None:
        return context_items(self.recall.prepared_context) if self.recall and self.recall.query == self.query else None

    @cached_property
    def texts(self) -> list[str]:
        return [item.content for item in self.items or () if item.content.strip()]

    @cached_property
    def unanswered(self) -> str | None:
        """Why there is no context to check."""
        if self.recall is None:
            return f"{self.label} did not run."
        if self.recall.query != self.query:
            return f"{self.label} asked {quoted(self.recall.query)}, not {quoted(self.query)}."
        if self.items is None:
            context = self.recall.prepared_context
            return (
                f"{self.label} got a context that cannot be read (status {context.status}): {quoted(context.content)}."
            )
        return None

    @cached_property
    def shortfall(self) -> str | None:
        if self.unanswered or not self.must_recall:
            return self.unanswered
        missing = [fragment for fragment in self.sought if not held_in(self.texts, fragment)]
        if not self.texts:
            return f"{self.label} got an empty context{f', without {listed(missing)}' if missing else ''}."
        if missing:
            return f"{self.label} did not recall {listed(missing)}. Its context held {listed(self.texts)}."
        if self.first and not contains(self.texts[0], self.first):
            return f"{self.label} ranked {quoted(self.texts[0])} above {quoted(self.first)}."
        return None

    @cached_property
    def leak(self) -> str | None:
        if not self.forbidden:
            return None
        if self.recall and self.recall.forbidden_context_matched:
            return f"{self.label} was recorded as recalling one of {listed(self.forbidden)}."
        return self.unanswered or forbidden_in(self.texts, self.forbidden, f"{self.label} recalled")


def forbidden_in(texts: list[str], fragments: tuple[str, ...], who: str) -> str | None:
    for fragment in fragments:
        if found := [text for text in texts if contains(text, fragment)]:
            return f"{who} the forbidden {quoted(fragment)} in {listed(found)}."
    return None
