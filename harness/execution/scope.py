"""The harness's own view of a run's Scope: reading its Memory, asking it questions, and a scenario's actions."""

import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import quote, urlencode

from harness.catalog.scenario import Action, Revision, composed
from harness.evidence.context import context_items
from harness.evidence.replay import Memory, MemoryEntry, PreparedContext, Recall
from harness.execution.blame import ProviderFailed
from harness.execution.gateway import Gateway
from harness.system.client import PAGE_SIZE, Client, Json, ServerError, memory_path, unless_malformed

_MAX_FLUSHES = 50
_CONTEXT_BYTES = 8000  # what the plugin asks for
_FETCHED_SINGLY = 20


class NoTarget(Exception):
    """Memory does not hold what an action is to change. That is evidence, and the run goes on."""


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
        self._before_revising: dict[str, tuple[Json, dict[str, str]]] = {}

    def memory(self) -> Memory:
        self.memory_changes()
        return Memory(
            entries=tuple(entry for entry in self._entries.values() if entry.state != "missing"),
            listed_twice=tuple(sorted(self._listed_twice)),
            neighbour=self._neighbour._read() if self._neighbour else None,
        )

    def memory_changes(self) -> tuple[MemoryEntry, ...]:
        """Reads every page of Memory, and returns what differs from the last reading."""
        now = {entry.id: entry for entry in self._read()}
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
        with self.client.reading("POST", "/v1/atomic-memory/search", search) as found:
            ranking = tuple(hit["memory"]["artifact"]["artifact_id"] for hit in found["hits"])
        return recall.model_copy(update={"ranking": ranking, "search_mode": mode})

    def _prepare(self, request: Json) -> PreparedContext:
        path = "/v1/context/prepare"
        response = self.client.send("POST", path, {**request, "explain": True} if self._explains else request)
        if self._explains and response.status_code == HTTPStatus.UNPROCESSABLE_ENTITY:  # release 1.3 has no `explain`
            self._explains = False
            return self._prepare(request)
        with unless_malformed(response):
            prepared = self.client.answer(path, response)
            if reason := prepared.get("reason"):
                raise ProviderFailed(f"PowerContext got no embedding for a query ({reason}), and used keywords.")
            return PreparedContext(status=prepared["status"], content=prepared["content"] or "")

    def perform(self, action: Action, gateway: Gateway) -> None:
        for text in action.remembered():
            with self.client.scope_creation:
                gateway.call("POST", "/v1/memory/remember", {"scope_id": self.id, "kind": "fact", "text": text})
        if action.neighbour:
            self._neighbour = self._neighbour or Scope(
                self.client, f"neighbour of {self._name}", by_meaning=self._by_meaning
            )
            fact = {"scope_id": self._neighbour.id, "kind": "fact", "text": action.neighbour}
            self.client.call("POST", "/v1/memory/remember", fact)
        elif action.capture:
            self._capture(action.capture, gateway)
        elif action.revise:
            self._revise(action.revise, gateway)
        elif action.stale_write:
            self._write_stale(action.stale_write, gateway)
        elif action.forget:
            entry = self._only_entry_with(action.forget, "forget")
            target = {"artifact": entry.artifact.model_dump(), "state_version": entry.state_version}
            gateway.call(
                "POST", "/v1/atomic-memory/lifecycle", {"scope_id": self.id, "target": target, "state": "forgotten"}
            )

    def _revise(self, revision: Revision, gateway: Gateway) -> None:
        entry = self._only_entry_with(revision.old, "revise")
        path = memory_path(self.id, entry.id)
        condition = {"if-match": self.client.send("GET", path).headers.get("etag", "")}
        self._before_revising[entry.id] = ({"content": {"kind": entry.kind, "text": entry.text}}, condition)
        content = {"kind": entry.kind, "text": entry.text.replace(composed(revision.old), revision.new)}
        gateway.call("PUT", path, {"content": content}, condition)

    def _write_stale(self, text: str, gateway: Gateway) -> None:
        entry = self._only_entry_with(text, "stale_write")
        if entry.id not in self._before_revising:
            raise NoTarget(f"`stale_write` needs an earlier `revise` of the Memory that holds '{text}'.")
        gateway.send("PUT", memory_path(self.id, entry.id), *self._before_revising[entry.id])

    def _capture(self, text: str, gateway: Gateway) -> None:
        source = {"scope_id": self.id, "source_id": f"scenario:{secrets.token_hex(8)}", "content": text}
        position = gateway.call("POST", "/v1/sources/content", source)["position"]
        for _ in range(_MAX_FLUSHES):
            flushed = gateway.call("POST", "/v1/memory/flush", {"scope_id": self.id})
            if flushed["current_cursor"] >= position or not flushed.get("remaining_work"):
                return

    def _only_entry_with(self, text: str, action: str) -> MemoryEntry:
        active = {entry.id: entry for entry in self._read() if entry.state == "active"}
        found = [entry for entry in active.values() if composed(text) in entry.text]
        if len(found) != 1:
            raise NoTarget(f"`{action}` needs exactly one active Memory that holds '{text}', and {len(found)} do.")
        return found[0]

    def _read(self) -> tuple[MemoryEntry, ...]:
        with self._reading("/v1/atomic-memory/list"):
            items = list(self.client.memory(self.id))
            pages = len(items) // PAGE_SIZE + 1
            if sum(_key(item["artifact"]) not in self._revisions for item in items) > max(_FETCHED_SINGLY, pages):
                self._fetch_lineage_in_bulk(pages)
            entries = tuple(map(self._entry, items))
        self._listed_twice.update(id_ for id_, times in Counter(entry.id for entry in entries).items() if times > 1)
        return entries

    def _fetch_lineage_in_bulk(self, pages: int) -> None:
        query: Json = {"limit": PAGE_SIZE}
        for _ in range(pages):
            page = self.client.call(
                "GET", f"/v1/scopes/{quote(self.id, safe='')}/artifacts/atomic-memory?{urlencode(query)}"
            )
            for item in page["items"]:
                self._revisions.setdefault(_key(item), _lineage(item))
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def _entry(self, item: Json) -> MemoryEntry:
        key = artifact_id, revision = _key(item["artifact"])
        if key not in self._revisions:  # a revision never changes
            stored = self.client.call("GET", f"{memory_path(self.id, artifact_id)}/revisions/{revision}")
            text = stored["content"]["text"]
            self._revisions[key] = {**_lineage(stored), "fetched_text": None if text == item["text"] else text}
        return MemoryEntry.model_validate({**item, **self._revisions[key]}, extra="ignore")

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise ServerError(f"{self.client.url}{path} answered with an unexpected body: {error!r}") from None


def _key(artifact: Json) -> tuple[str, int]:
    return artifact["artifact_id"], artifact["revision"]


def _lineage(revision: Json) -> Json:
    sources = [{"name": source["source_type"], "source_id": source["source_id"]} for source in revision["sources"]]
    return {"sources": sources, "artifacts": revision["artifacts"]}
