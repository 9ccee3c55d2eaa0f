"""The harness's own view of a run's Scope: reading its Memory, asking it questions, and a scenario's actions."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from harness.catalog.scenario import Action
from harness.errors import HarnessError
from harness.evidence.replay import Memory, MemoryEntry, PreparedContext, Recall
from harness.execution.gateway import Gateway
from harness.system.client import PAGE_SIZE, Client, Json, ServerError, memory_path

_MAX_FLUSHES = 50


class ActionError(HarnessError):
    """A scenario's action could not be carried out."""

    exit_code = 3


class Scope:
    def __init__(self, client: Client, name: str, existing: str | None = None) -> None:
        self.client = client
        self.id = existing or client.create_scope(name)
        self._name = name
        self._entries: dict[str, MemoryEntry] = {}
        self._lineage: dict[tuple[str, int], Json] = {}

    def memory(self) -> Memory:
        self.memory_changes()
        return Memory(entries=tuple(entry for entry in self._entries.values() if entry.state != "missing"))

    def memory_changes(self) -> tuple[MemoryEntry, ...]:
        """Reads every page of Memory, and returns what differs from the last reading."""
        with self._reading("/v1/atomic-memory/list"):
            now = {entry.id: entry for entry in map(self._entry, self.client.memory(self.id))}
        gone = {
            id_: entry.model_copy(update={"state": "missing"}) for id_, entry in self._entries.items() if id_ not in now
        }
        earlier, self._entries = self._entries, now | gone
        return tuple(entry for entry in self._entries.values() if entry != earlier.get(entry.id))

    def recall(self, name: str, query: str) -> Recall:
        request = {"scope_id": self.id, "query": query}
        with self._reading("/v1/context/prepare"):
            prepared = self.client.call("POST", "/v1/context/prepare", request)
            context = PreparedContext(status=prepared["status"], content=prepared["content"] or "")
        if prepared.get("reason"):  # an empty context for want of a model says nothing about Memory
            raise ServerError(f"POST {self.client.url}/v1/context/prepare gave up: {prepared['reason']}")
        ranking = None
        if context.content:
            with self._reading("/v1/atomic-memory/search"):
                hits = self.client.call("POST", "/v1/atomic-memory/search", {**request, "limit": PAGE_SIZE})["hits"]
                ranking = tuple(hit["memory"]["artifact"]["artifact_id"] for hit in hits)
        return Recall(id=name, query=query, prepared_context=context, ranking=ranking)

    def perform(self, action: Action, gateway: Gateway) -> None:
        if action.remember:
            gateway.call("POST", "/v1/memory/remember", {"scope_id": self.id, "kind": "fact", "text": action.remember})
        elif action.neighbour:
            fact = {"scope_id": self._neighbour, "kind": "fact", "text": action.neighbour}
            self.client.call("POST", "/v1/memory/remember", fact)
        elif action.capture:
            self._capture(action.capture, gateway)
        elif action.revise:
            entry = self._only_entry_with(action.revise.old)
            path = memory_path(self.id, entry["artifact"]["artifact_id"])
            content = {"kind": entry["kind"], "text": entry["text"].replace(action.revise.old, action.revise.new)}
            gateway.call(
                "PUT", path, {"content": content}, {"if-match": self.client.send("GET", path).headers.get("etag", "")}
            )
        elif action.forget:
            entry = self._only_entry_with(action.forget)
            target = {"artifact": entry["artifact"], "state_version": entry["state_version"]}
            gateway.call(
                "POST", "/v1/atomic-memory/lifecycle", {"scope_id": self.id, "target": target, "state": "forgotten"}
            )

    @cached_property
    def _neighbour(self) -> str:
        return self.client.create_scope(f"neighbour of {self._name}")

    def _capture(self, text: str, gateway: Gateway) -> None:
        source = {"scope_id": self.id, "source_id": f"scenario:{secrets.token_hex(8)}", "content": text}
        position = gateway.call("POST", "/v1/sources/content", source)["position"]
        for _ in range(_MAX_FLUSHES):
            flushed = gateway.call("POST", "/v1/memory/flush", {"scope_id": self.id})
            if flushed["current_cursor"] >= position or not flushed.get("remaining_work"):
                return

    def _only_entry_with(self, text: str) -> Json:
        found = [entry for entry in self.client.memory(self.id) if entry["state"] == "active" and text in entry["text"]]
        if len(found) != 1:
            raise ActionError(f"An action needs exactly one active Memory that holds '{text}', and {len(found)} do.")
        return found[0]

    def _entry(self, item: Json) -> MemoryEntry:
        key = artifact_id, revision = item["artifact"]["artifact_id"], item["artifact"]["revision"]
        if key not in self._lineage:  # a revision never changes
            stored = self.client.call("GET", f"{memory_path(self.id, artifact_id)}/revisions/{revision}")
            sources = [
                {"name": source["source_type"], "source_id": source["source_id"]} for source in stored["sources"]
            ]
            self._lineage[key] = {"sources": sources, "artifacts": stored["artifacts"]}
        return MemoryEntry.model_validate({**item, **self._lineage[key]}, extra="ignore")

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise ServerError(f"{self.client.url}{path} answered with an unexpected body: {error!r}") from None
