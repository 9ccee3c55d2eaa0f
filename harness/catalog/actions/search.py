"""A search of Memory, with the hits that are expected."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from harness.catalog.actions.action import Action, InScope, Place
from harness.catalog.actions.call import Call
from harness.catalog.fields import MAX_QUERY_CHARACTERS, Label, Text


class Search(InScope):
    search: Text = Field(max_length=MAX_QUERY_CHARACTERS, description="Searches Memory for this.")
    mode: Literal["text", "vector", "hybrid"] = "text"
    kind: Label | None = None
    limit: int = Field(default=20, ge=1, le=100)
    hits: tuple[Text, ...] | None = Field(default=None, description="A fragment of each hit, in any order.")
    first: Text | None = Field(default=None, description="A fragment of the first hit.")

    def script(self, written: dict[str, Any]) -> dict[str, Any]:
        return written | {"hits": None, "first": None}

    def parts(self) -> Iterator[tuple[Place, Action]]:
        yield (), self.as_call()

    def as_call(self) -> Call:
        body = {"scope_id": f"${self.in_}", "query": _plain(self.search), "mode": self.mode, "limit": self.limit}
        hits: dict[str, Any] = {} if self.hits is None else {"$any_order": list(map(_hit, self.hits))}
        return Call(
            call="POST /v1/atomic-memory/search",
            body=body | ({"kind": _plain(self.kind)} if self.kind else {}),
            expect={"hits": hits | ({"$first": _hit(self.first)} if self.first else {})},
        )


def _plain(text: str) -> str:
    return text.replace("$", "$$")


def _hit(fragment: str) -> dict[str, Any]:
    return {"memory": {"text": {"$holds": [_plain(fragment)]}}}
