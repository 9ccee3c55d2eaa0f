"""The items inside a prepared context, without its preamble, envelope or citations."""

import re

from pydantic import AliasPath, BaseModel, Field, ValidationError

from harness.evidence.replay import PreparedContext

# JSON escapes line feeds, so no stored text can fake a marker line.
_ENVELOPE = re.compile(
    r"^BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1\n(.*)\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1$", re.MULTILINE | re.DOTALL
)


class ContextItem(BaseModel):
    content: str
    truncated: bool = False
    family: str | None = Field(default=None, validation_alias=AliasPath("citation", "artifact_ref", "family"))
    memory_id: str | None = Field(default=None, validation_alias=AliasPath("citation", "artifact_ref", "artifact_id"))
    revision: int | None = Field(default=None, validation_alias=AliasPath("citation", "artifact_ref", "revision"))


class _Envelope(BaseModel):
    items: tuple[ContextItem, ...]


def context_items(context: PreparedContext) -> tuple[ContextItem, ...] | None:
    """None when the context cannot be read, which is not the same as empty."""
    if context.status == "empty" and not context.content.strip():
        return ()
    return decode_items(context.content) if context.status == "ready" else None


def decode_items(text: str) -> tuple[ContextItem, ...] | None:
    if not (envelope := _ENVELOPE.search(text)):
        return None
    try:
        return _Envelope.model_validate_json(envelope[1]).items
    except ValidationError:
        return None
