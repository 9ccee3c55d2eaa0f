"""The items inside a prepared context, without its preamble, envelope or citations."""

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from harness.catalog.actions.patterns import CONTEXT_ENVELOPE
from harness.evidence.replay import PreparedContext


def _cited(name: str) -> AliasChoices:
    """An item from a shared Scope has its citation one level deeper."""
    return AliasChoices(
        AliasPath("citation", "artifact_ref", name), AliasPath("citation", "artifact", "artifact", name)
    )


class ContextItem(BaseModel):
    content: str
    truncated: bool = False
    scope_id: str | None = Field(default=None, validation_alias=AliasPath("citation", "artifact", "scope_id"))
    family: str | None = Field(default=None, validation_alias=_cited("family"))
    memory_id: str | None = Field(default=None, validation_alias=_cited("artifact_id"))
    revision: int | None = Field(default=None, validation_alias=_cited("revision"))


class _Envelope(BaseModel):
    items: tuple[ContextItem, ...]


def context_items(context: PreparedContext) -> tuple[ContextItem, ...] | None:
    """None when the context cannot be read, which is not the same as empty."""
    if context.status == "empty" and not context.content.strip():
        return ()
    return decode_items(context.content) if context.status == "ready" else None


def decode_items(text: str) -> tuple[ContextItem, ...] | None:
    if not (envelope := CONTEXT_ENVELOPE.search(text)):
        return None
    try:
        return _Envelope.model_validate_json(envelope[1]).items
    except ValidationError:
        return None
