"""Goes through a run's calls and readings in order, and notes each place where PowerContext departs from the ledger."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from harness.catalog.wording import listed, quoted
from harness.evaluation.ledger import races
from harness.evaluation.ledger.journal import Journal
from harness.evaluation.ledger.model import WRITES, Breach, Ledger, misstatement
from harness.evaluation.ledger.recall import MEMORY, miscitation, misquotation
from harness.evidence.context import ContextItem, context_items
from harness.evidence.replay import AnyMemoryEntry, Exchange, Inspection, Replay


class Audit:
    def __init__(self, replay: Replay) -> None:
        self.ledger = Ledger()
        self.of_writes: list[str] = []
        self.of_strays: list[str] = []
        self.of_races: list[str] = []
        self.of_journal: list[str] = []
        self.of_contexts: list[str] = []
        self.of_searches: list[str] = []
        self.of_inspection: list[str] = []
        self._own = own = replay.scope_id or ""
        self._extracts_unasked = replay.environment.extracts_unasked is not False
        self._shares: dict[str, Sequence[str]] = {own: ()}
        self._journals: defaultdict[str, Journal] = defaultdict(lambda: Journal(False, unseen=math.inf))
        self._revisions_of_others: dict[tuple[str, str | None, str | None], int] = {}
        self._reported: set[str] = set()
        self._cited_unseen: list[tuple[str, ContextItem, str]] = []
        for entry in replay.memory_before.entries:
            self.ledger.see(entry, own)
        if not replay.memory_before.entries:
            self.ledger.closed.add(own)
        if replay.environment.extracts_unasked is not None and replay.environment.shared_server is False:
            self._journals[own] = Journal(not self._extracts_unasked)

    def follow(self, calls: Iterable[Exchange]) -> None:
        calls = (call for call in calls if call.outcome != "retried")
        for race, group in groupby(calls, lambda call: call.race and (call.step, call.race.place)):
            if race:
                self._race(list(group))
                continue
            for call in group:
                if call.outcome == "passed":
                    self._note_effects(call)
                    self._write(call)
                    for problems, _, check in self._reads(call):
                        problems += _breaches(partial(check, self.ledger))

    def read(self, when: str, entries: Iterable[AnyMemoryEntry], scope: str) -> None:
        """Compares a listing of all of a Scope's Memory."""
        unlisted = {name: memory for name, memory in self.ledger.memories.items() if memory.scope == scope}
        problems: dict[str, list[str]] = {}
        for entry in entries:
            if not unlisted.pop(entry.id, None) and scope in self.ledger.closed:
                self.of_strays.append(f"Memory holds an entry that no write made: {quoted(entry.text)}.")
            else:
                problems[entry.id] = _breaches(partial(self.ledger.see, entry, scope))
        for name, memory in unlisted.items():
            problems[name] = [f"Memory does not list {memory.label}, though PowerContext acknowledged it."]
        for name, found in problems.items():
            if found and name not in self._reported:
                self._reported.add(name)
                self.of_writes.append(f"{when}, {found[0]}")

    def recalled(self, who: str, items: Iterable[ContextItem]) -> None:
        """Checks those items of the harness's own context that a reading of its Scope cannot vouch for."""
        for item in items:
            if item.scope_id not in (None, self._own) or item.family not in (None, MEMORY):
                self.of_contexts += _breaches(partial(self._cite, f"{who} recalled", item, self._own, self.ledger))

    def inspect(self, where: str, entries: Sequence[AnyMemoryEntry], inspection: Inspection | None) -> None:
        if inspection:
            self.of_inspection += (f"{where}, {problem}" for problem in self._flaws(entries, inspection))

    def finish(self, scopes_read: Sequence[str]) -> None:
        """Checks the items that cited what extraction had made since the reading before them."""
        for given, item, scope in self._cited_unseen:
            memory = self.ledger.memories.get(item.memory_id or "")
            if memory is None and scope in scopes_read:
                self.of_contexts.append(f"{given} no Memory of this Scope.")
            elif memory and (content := dict(enumerate(memory.history, 1)).get(item.revision or 0)):
                self.of_contexts += (f"{given} {each}" for each in [misquotation(item, content.text)] if each)

    def _note_effects(self, call: Exchange) -> None:
        """All that a call does beside changing a Memory."""
        scope = call.scope_id or self._own
        match call.operation:
            case "create_scope" if scope not in self._shares:
                self.ledger.closed.add(scope)
                self._shares[scope], self._journals[scope] = call.shares, Journal(not self._extracts_unasked)
            case "share":
                self._shares[scope] = call.shares
            case "capture":
                self.ledger.closed.discard(scope)
                self.of_journal += self._journals[scope].capture(call)
            case "flush":
                self.of_journal += self._journals[scope].flush(call)
            case "add_sources":
                for each in [call.scope_id] if call.scope_id else list(self._shares):
                    self.ledger.closed.discard(each)
                    self._journals[each].lose_count()
            case "write_artifact":
                self._journals[scope].lose_count()
                self._revisions_of_others |= {(scope, a.family, a.artifact_id): a.revision for a in call.artifacts}
            case operation if operation in WRITES:
                self._journals[scope].unseen += 1

    def _write(self, call: Exchange) -> None:
        if call.operation in WRITES:
            self.of_writes += _breaches(partial(self.ledger.apply, call, call.scope_id or self._own))

    def _reads(self, call: Exchange) -> Iterator[tuple[list[str], str, Callable[[Ledger], None]]]:
        """For each item that a call was given: where its problems go, its ID, and its check."""
        scope = call.scope_id or self._own
        who = f"In step '{call.step}' {'the agent' if call.actor == 'agent' else f'{call.method} {call.path}'}"
        items = (context_items(call.delivered) or ()) if call.delivered else ()
        for item in items:
            yield self.of_contexts, item.memory_id or "", partial(self._cite, f"{who} was given", item, scope)
        times = Counter(entry.id for entry in call.found)
        for entry in call.found:
            found = f"{who} found {quoted(entry.text)}"
            if times[entry.id] > 1:
                self.of_searches.append(f"{found} {times[entry.id]} times.")
            if call.operation == "search" and entry.state != "active":
                self.of_searches.append(f"{found}, which is {entry.state}.")
            yield self.of_searches, entry.id, partial(_find, found, entry, scope)

    def _cite(self, who: str, item: ContextItem, asked: str, ledger: Ledger) -> None:
        given, scope = f"{who} {quoted(item.content)}, which cites", item.scope_id or asked
        if asked in self._shares and scope not in (asked, *self._shares[asked]):
            raise Breach(f"{given} a Scope that this one does not share.")
        if item.family in (None, MEMORY) or item.memory_id in ledger.memories:
            if problem := miscitation(item, scope, ledger):
                raise Breach(f"{given} {problem}")
            if scope not in ledger.closed:
                self._cited_unseen.append((given, item, scope))
        elif (item.revision or 0) < self._revisions_of_others.get((scope, item.family, item.memory_id), 0):
            raise Breach(f"{given} a revision that was replaced.")

    def _race(self, calls: list[Exchange]) -> None:
        listings = [call for call in calls if call.operation == "list" and call.race and not call.race.sent]
        after = [(call.scope_id or "", entry) for call in listings for entry in call.found]
        calls = [call for call in calls if call.race and call.race.sent]
        self._note_effects_of_race(calls)
        events = list(races.writes_among(calls, self.ledger, after))
        for call in calls:
            assert call.race
            times = (call.race.sent, call.race.answered or math.inf)
            events += (races.Event(frozenset([id_]), *times, check, True) for _, id_, check in self._reads(call))
        self.of_races += _refused_for_nothing(calls, events, self.ledger)
        self.of_races += races.settle(events, self.ledger, after)
        races.forget_raced_tags(calls, self.ledger)
        for listing in listings:
            self.read(f"After `together` in session '{listing.step}'", listing.found, listing.scope_id or "")
        for call in calls:  # until now, a context could rightly cite the revision before
            if call.operation == "write_artifact":
                self._note_effects(call)

    def _note_effects_of_race(self, calls: Sequence[Exchange]) -> None:
        def journal_order(call: Exchange) -> tuple[int, int]:
            return call.window.previous_cursor if call.window else -1, call.position or 0

        for call in calls:
            if call.outcome == "unanswered" and call.operation in ("capture", "flush", "add_sources"):
                self.ledger.closed.discard(call.scope_id or "")
                self._journals[call.scope_id or ""].is_flushed_only_by_calls = False
        for call in sorted(calls, key=journal_order):
            self._journals[call.scope_id or ""].lose_count()
            if call.outcome == "passed" and call.operation != "write_artifact":
                self._note_effects(call)
            self._journals[call.scope_id or ""].lose_count()
            if call.operation == "share":  # which of several came last is unknown
                self._shares.pop(call.scope_id or "", None)

    def _flaws(self, entries: Sequence[AnyMemoryEntry], inspection: Inspection) -> Iterator[str]:
        texts = {entry.id: entry.text for entry in entries}
        if inspection.active is not None:
            active, shown = Counter(each.id for each in entries if each.state == "active"), Counter(inspection.active)
            for verb, ids in (("lacks", active - shown), ("wrongly has", shown - active)):
                if ids:
                    yield f"the listing of active Memory {verb} {listed([texts.get(each, each) for each in ids])}."
        for old in inspection.revisions:
            memory = self.ledger.memories.get(old.artifact_id)
            written = dict(enumerate(memory.history, 1)).get(old.revision) if memory else None
            if problem := misstatement(written, old.text, old.kind):
                yield f"revision {old.revision} has changed: {problem}"
        for memory_id, tags in inspection.tags.items():
            if (memory := self.ledger.memories.get(memory_id)) and memory.tags not in (None, frozenset(tags)):
                yield f"{memory.label} has the tags {list(tags)}, and should have {sorted(memory.tags or ())}."


def _breaches(check: Callable[[], None]) -> list[str]:
    try:
        check()
    except Breach as breach:
        return [str(breach)]
    return []


def _find(found: str, entry: AnyMemoryEntry, scope: str, ledger: Ledger) -> None:
    try:
        ledger.see(entry, scope)
    except Breach as breach:
        raise Breach(f"{found}, but {breach}") from None


def _refused_for_nothing(calls: Sequence[Exchange], events: Sequence[races.Event], ledger: Ledger) -> Iterator[str]:
    """A named action sends a valid write, which may lose only to another write."""
    written = {each for event in events if not event.is_read for each in event.ids}
    for call in calls:
        if call.outcome == "invalid" and call.operation in ("revise", "forget", "tag") and not call.reply:
            for target in call.targets:
                memory = ledger.memories.get(target.artifact_id)
                is_current = memory and memory.scope in ledger.closed and target.revision in (None, memory.revision)
                if memory and is_current and target.artifact_id not in written:
                    yield f"PowerContext refused to {call.operation} {memory.label}, with no rival: {call.detail}"
