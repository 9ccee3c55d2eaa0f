"""Looks for an order in which calls that ran at the same time could have had their results.

A call that was answered before another was sent comes first. One that got no answer may have happened at any time
after it was sent, or never. Memories that no call ties together are searched apart.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.catalog.wording import quoted
from harness.evaluation.ledger.model import WRITES, Breach, Content, Ledger, stored_form, targets_of
from harness.evidence.replay import ArtifactRef, Exchange, MemoryEntry, Target

MAX_STATES = 200_000

type Listing = Sequence[tuple[str, MemoryEntry]]
"""Each Memory as it was read after the race, with its Scope."""


@dataclass(frozen=True, eq=False)
class Event:
    """One write, or one Memory's part in a read."""

    ids: frozenset[str]
    sent: float
    answered: float
    happen: Callable[[Ledger], None]
    """Raises a `Breach` if it cannot come next."""
    is_read: bool = False

    @property
    def is_optional(self) -> bool:
        return self.answered == math.inf


def writes_among(calls: Sequence[Exchange], ledger: Ledger, after: Listing) -> Iterator[Event]:
    """An unanswered call that makes a Memory happened if the listing has one that nothing else explains."""
    explained = {*ledger.memories, *(each.artifact_id for call in calls for each in call.artifacts)}
    for call in calls:
        if call.operation not in WRITES or call.outcome not in ("passed", "unanswered"):
            continue
        assert call.race
        scope, made = call.scope_id or "", call.artifacts
        if call.outcome == "unanswered" and call.operation in ("remember", "merge"):
            content = Content(stored_form(call.text or ""), call.kind)
            unexplained = (each for where, each in after if where == scope and each.id not in explained)
            if not (entry := next((each for each in unexplained if Content(each.text, each.kind) == content), None)):
                continue
            explained.add(entry.id)
            made = (entry.artifact,)
        elif call.operation != "remember" and not call.targets:
            continue
        named: list[Target | ArtifactRef] = [*targets_of(call), *made, *call.retired]
        happen = partial(Ledger.apply, call=call.model_copy(update={"artifacts": made}), scope=scope)
        yield Event(
            frozenset(each.artifact_id for each in named), call.race.sent, call.race.answered or math.inf, happen
        )


def settle(events: Sequence[Event], ledger: Ledger, after: Listing) -> Iterator[str]:
    """Leaves the ledger as an order that explains the events and the listing leaves it, or says that there is none."""
    listed = {entry.id: (scope, entry) for scope, entry in after}
    for ids, group in _groups(events, ledger):
        try:
            settled = _search(group, ledger.part(ids), [listed[each] for each in sorted(ids) if each in listed])
        except Breach as breach:
            about = next((quoted(listed[each][1].text) for each in sorted(ids) if each in listed), "one Memory")
            yield f"No order of the {len(group)} simultaneous calls on {about} explains them. In the nearest, {breach}"
        else:
            ledger.memories |= settled.memories


def forget_raced_tags(calls: Sequence[Exchange], ledger: Ledger) -> None:
    """A listing holds no tags, so it cannot tell in which order they were set and merged."""
    tagged = [call for call in calls if call.operation == "tag" and call.outcome in ("passed", "unanswered")]
    merges = [call for call in calls if call.operation == "merge"]
    if tagged and (merges or len(tagged) > 1 or tagged[0].outcome == "unanswered"):
        ids = {each.artifact_id for call in tagged for each in call.targets}
        for memory_id, memory in ledger.memories.items():
            if memory_id in ids or (merges and memory.inputs):
                ledger.memories[memory_id] = replace(memory, tags=None)


def _groups(events: Sequence[Event], ledger: Ledger) -> list[tuple[set[str], list[Event]]]:
    """The sets of Memories that calls or merges tie together, each with its events."""
    tied: dict[str, set[str]] = {}
    merges = ({memory_id, *memory.inputs} for memory_id, memory in ledger.memories.items() if memory.inputs)
    for ids in (*merges, *(event.ids for event in events)):
        together = set(ids).union(*(tied.get(each, ()) for each in ids))
        tied |= dict.fromkeys(together, together)
    groups: dict[str, tuple[set[str], list[Event]]] = {}
    for event in events:
        ids = tied[min(event.ids)] if event.ids else set()
        groups.setdefault(min(ids, default=""), (ids, []))[1].append(event)
    return list(groups.values())


def _search(events: Sequence[Event], start: Ledger, after: Listing) -> Ledger:
    """Raises the `Breach` of the order that got furthest."""
    stack, seen = [(start, tuple(sorted(events, key=lambda event: event.sent)))], set()
    nearest: tuple[float, Breach | None] = (math.inf, None)

    def attempt(happen: Callable[[Ledger], None], ledger: Ledger, left: int) -> Ledger | None:
        nonlocal nearest
        ledger = ledger.part(ledger.memories)
        try:
            happen(ledger)
        except Breach as breach:
            nearest = min(nearest, (left, breach), key=lambda each: each[0])
            return None
        return ledger

    def matches_listing(ledger: Ledger) -> None:
        for scope, entry in after:
            ledger.see(entry, scope)

    while stack:
        ledger, left = stack.pop()
        if (state := (frozenset(ledger.memories.items()), left)) in seen:
            continue
        seen.add(state)
        if len(seen) > MAX_STATES:
            raise OverflowError(f"`together` has more than {MAX_STATES:,} orders to check. Give it fewer calls.")
        if all(event.is_optional for event in left) and (settled := attempt(matches_listing, ledger, -1)):
            return settled
        first_answer = min((event.answered for event in left), default=math.inf)
        branches = []
        for event in (event for event in left if event.sent < first_answer):
            if later := attempt(event.happen, ledger, len(left)):
                branches.append((later, tuple(each for each in left if each is not event)))
                if event.is_read and later.memories == ledger.memories:  # it shuts out no order by coming now
                    branches = branches[-1:]
                    break
        stack += branches
    assert nearest[1]
    raise nearest[1]
