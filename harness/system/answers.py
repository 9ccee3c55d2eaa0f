"""What PowerContext answers, as far as the harness reads it. A proxy or a broken server can send 200 with less."""

from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class RevisionRef(Answer):
    family: str
    artifact_id: str
    revision: int


class ListedMemory(Answer):
    artifact: RevisionRef
    kind: str
    text: str
    state: str
    state_version: int
    merged_into_id: str | None


class CitedSource(Answer):
    name: str = Field(validation_alias="source_type")
    source_id: str


class Lineage(RevisionRef):
    sources: tuple[CitedSource, ...]
    artifacts: tuple[RevisionRef, ...]


class FetchedRevision(Lineage):
    text: str = Field(validation_alias=AliasPath("content", "text"))
    kind: str = Field(validation_alias=AliasPath("content", "kind"))


class Page[Item](Answer):
    items: tuple[Item, ...]
    next_cursor: str | None


class ChangedRecord(Answer):
    artifact: RevisionRef


class Changed(Answer):
    records: tuple[ChangedRecord, ...]


class Restored(Answer):
    restored: tuple[RevisionRef, ...]
    retired: tuple[RevisionRef, ...]


class Tagged(Answer):
    tags: tuple[str, ...]


class Hit(Answer):
    artifact: RevisionRef = Field(validation_alias=AliasPath("memory", "artifact"))


class Found[Item](Answer):
    hits: tuple[Item, ...]


class Prepared(Answer):
    status: str
    content: str | None
    reason: str | None = None
    """Why recall fell back to keywords. Given only with `explain`."""


class Captured(Answer):
    position: int


class Flushed(Answer):
    previous_cursor: int
    current_cursor: int
    high_watermark: int
    remaining_work: bool | None = None


class NamedScope(Answer):
    scope_id: str


class ScopeSettings(Answer):
    """What a request to change a Scope has to repeat."""

    expected_version: int = Field(validation_alias="version")
    title: str
    summary: str
    parent_scope_id: str | None = None


class Capabilities(Answer):
    search_modes: tuple[str, ...]


class ServerInfo(Answer):
    package_version: str


# The answers that the harness checks also when another caller reads them.
SHAPES: dict[str, type[Answer]] = {
    "/v1/atomic-memory/lifecycle": Changed,
    "/v1/atomic-memory/list": Page[ListedMemory],
    "/v1/atomic-memory/search": Found[Hit],
    "/v1/capabilities": Capabilities,
    "/v1/memory/search": Found[Any],
    "/v1/scope-bindings/resolve": NamedScope,
    "/v1/server-info": ServerInfo,
}
