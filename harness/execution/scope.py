"""The harness's own view of a run's Scope: reading its Memory, and asking it questions."""

from collections import Counter
from collections.abc import Sequence, Set
from http import HTTPStatus
from itertools import islice
from urllib.parse import quote, urlencode

from harness.evidence.context import context_items
from harness.evidence.replay import Inspection, Memory, MemoryEntry, OldRevision, PreparedContext, Recall, ScopeMemory
from harness.execution.blame import ProviderFailed
from harness.system.answers import (
    FetchedRevision,
    Found,
    Hit,
    Lineage,
    ListedMemory,
    Page,
    Prepared,
    RevisionRef,
    Tagged,
)
from harness.system.client import PAGE_SIZE, Client, Json, memory_path

_CONTEXT_BYTES = 8000  # what the plugin asks for
_FETCHED_SINGLY = 20
_MOST_INSPECTED = 30  # old revisions, and Memories' tags, in each Scope
_LINEAGE = {"sources", "artifacts"}


class Scope:
    def __init__(self, client: Client, name: str, existing: str | None = None, *, by_meaning: bool) -> None:
        """`by_meaning` says that the server has an embedding model."""
        self.client = client
        self.id = existing or client.create_scope(name)
        self._name = name
        self._by_meaning = self._explains = by_meaning
        self._entries: dict[str, MemoryEntry] = {}
        self._revisions: dict[tuple[str, int], Json] = {}
        self._listed_twice: set[str] = set()
        self._neighbour: Scope | None = None
        self.named: dict[str, Scope] = {}
        """The further Scopes that a scenario made."""

    def memory(self) -> Memory:
        self.memory_changes()
        return Memory(
            entries=tuple(entry for entry in self._entries.values() if entry.state != "missing"),
            listed_twice=tuple(sorted(self._listed_twice)),
            neighbour=self._neighbour.read() if self._neighbour else None,
        )

    def final_memory(self, tagged: Set[str]) -> Memory:
        """Also inspects this Scope and the named ones. `tagged` are the IDs whose tags may have been set."""
        active = self._active_ids()
        memory = self.memory()
        entries = [entry for entry in self._entries.values() if entry.state != "missing"]
        scopes = {}
        for name, scope in self.named.items():
            its_active, its_entries = scope._active_ids(), scope.read()
            inspection = scope._inspect(its_entries, its_active, tagged)
            scopes[name] = ScopeMemory(id=scope.id, entries=its_entries, inspection=inspection)
        return memory.model_copy(update={"scopes": scopes, "inspection": self._inspect(entries, active, tagged)})

    def _active_ids(self) -> tuple[str, ...]:
        """PowerContext answers this from its search index, and any other listing from the Memories themselves."""
        return tuple(item.artifact.artifact_id for item in self.client.memory(self.id, ["active"]))

    def _inspect(self, entries: Sequence[MemoryEntry], active: tuple[str, ...], tagged: Set[str]) -> Inspection:
        agrees = set(active) == {entry.id for entry in entries if entry.state == "active"}
        old = ((entry.id, revision) for entry in entries for revision in range(1, entry.revision))
        revisions = (self._fetch(*each) for each in islice(old, _MOST_INSPECTED))
        return Inspection(
            active=active if agrees or active == self._active_ids() else None,
            revisions=tuple(OldRevision.model_validate(each, from_attributes=True) for each in revisions),
            tags={
                each: self.client.read(Tagged, "GET", f"{memory_path(self.id, each)}/tags").tags
                for each in islice((entry.id for entry in entries if entry.id in tagged), _MOST_INSPECTED)
            },
        )

    def _fetch(self, memory_id: str, revision: int) -> FetchedRevision:
        return self.client.read(FetchedRevision, "GET", f"{memory_path(self.id, memory_id)}/revisions/{revision}")

    def memory_changes(self) -> tuple[MemoryEntry, ...]:
        """Reads every page of Memory, and returns what differs from the last reading."""
        now = {entry.id: entry for entry in self.read()}
        gone = {
            id_: entry.model_copy(update={"state": "missing"}) for id_, entry in self._entries.items() if id_ not in now
        }
        earlier, self._entries = self._entries, now | gone
        return tuple(entry for entry in self._entries.values() if entry != earlier.get(entry.id))

    def recall(self, name: str, query: str) -> Recall:
        if self._neighbour:  # asked first, so that a cache which ignores the Scope would hold the wrong answer
            self._neighbour.recall(name, query)
        request = {"scope_id": self.id, "query": query}
        context = self._prepare({**request, "max_bytes": _CONTEXT_BYTES})
        recall = Recall(id=name, query=query, prepared_context=context, max_bytes=_CONTEXT_BYTES)
        cited = {item.memory_id for item in context_items(context) or ()}
        if not self._neighbour and cited.issuperset(self._entries):
            return recall  # a search has nothing more to show
        mode = "hybrid" if self._by_meaning else "text"
        search = {**request, "limit": PAGE_SIZE, "mode": mode}
        found = self.client.read(Found[Hit], "POST", "/v1/atomic-memory/search", search)
        ranking = tuple(hit.artifact.artifact_id for hit in found.hits)
        return recall.model_copy(update={"ranking": ranking, "search_mode": mode})

    def _prepare(self, request: Json) -> PreparedContext:
        path = "/v1/context/prepare"
        response = self.client.send("POST", path, {**request, "explain": True} if self._explains else request)
        if self._explains and response.status_code == HTTPStatus.UNPROCESSABLE_ENTITY:  # release 1.3 has no `explain`
            self._explains = False
            return self._prepare(request)
        prepared = self.client.parse(Prepared, path, response)
        if prepared.reason:
            raise ProviderFailed(f"PowerContext got no embedding for a query ({prepared.reason}), and used keywords.")
        return PreparedContext(status=prepared.status, content=prepared.content or "")

    def forget_what_was_read(self) -> None:
        """Has the next reading fetch every revision anew, since another server process will answer it."""
        self._revisions.clear()
        self._explains = self._by_meaning
        for other in filter(None, (self._neighbour, *self.named.values())):
            other.forget_what_was_read()

    def neighbour(self) -> "Scope":
        """Another Scope on the same server, made on first use."""
        if not self._neighbour:
            self._neighbour = Scope(self.client, f"neighbour of {self._name}", by_meaning=self._by_meaning)
        return self._neighbour

    def other(self, scope_id: str) -> "Scope":
        return Scope(self.client, self._name, scope_id, by_meaning=self._by_meaning)

    def read(self) -> tuple[MemoryEntry, ...]:
        """Every page of Memory. Unlike `memory_changes`, this is no part of the evidence."""
        items = list(self.client.memory(self.id))
        pages = len(items) // PAGE_SIZE + 1
        if sum(_key(item.artifact) not in self._revisions for item in items) > max(_FETCHED_SINGLY, pages):
            self._fetch_lineage_in_bulk(pages)
        entries = tuple(map(self._entry, items))
        self._listed_twice.update(id_ for id_, times in Counter(entry.id for entry in entries).items() if times > 1)
        return entries

    def _fetch_lineage_in_bulk(self, pages: int) -> None:
        query: Json = {"limit": PAGE_SIZE}
        for _ in range(pages):
            path = f"/v1/scopes/{quote(self.id, safe='')}/artifacts/atomic-memory?{urlencode(query)}"
            page = self.client.read(Page[Lineage], "GET", path)
            for item in page.items:
                self._revisions.setdefault(_key(item), item.model_dump(include=_LINEAGE))
            if not page.next_cursor:
                return
            query["cursor"] = page.next_cursor

    def _entry(self, item: ListedMemory) -> MemoryEntry:
        key = _key(item.artifact)
        if key not in self._revisions:  # a revision never changes
            stored = self._fetch(*key)
            fetched_text = None if stored.text == item.text else stored.text
            self._revisions[key] = stored.model_dump(include=_LINEAGE) | {"fetched_text": fetched_text}
        return MemoryEntry.model_validate(item.model_dump() | self._revisions[key])


def _key(artifact: RevisionRef) -> tuple[str, int]:
    return artifact.artifact_id, artifact.revision
