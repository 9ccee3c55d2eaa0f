"""`powercontext.e2e-evidence/v1`: everything that one run observed.

PowerContext's own harness writes a subset of these fields. Those that only we write have defaults.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic_evals.otel.span_tree import SpanNode

from harness.catalog.actions.server import RestartKind
from harness.catalog.manifest import Manifest, RunStatus
from harness.catalog.scenario import Scenario
from harness.plumbing.digests import digest_of

REPLAY_SCHEMA = "powercontext.e2e-evidence/v1"
NATIVE_ACP_FILES = ("acp-events.jsonl", "acp-summary.json", "trajectory.json")


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True, defer_build=True)


class Models(Record):
    """The model in each role, by name alone."""

    agent: str | None = None
    generation: str | None = None
    embedding: str | None = None
    judge: str | None = None


class Environment(Record):
    commit: str
    database: str
    adapter: str = "bub"
    adapter_version: str
    adapter_protocol_version: str
    agent_model: str | None = None
    agent_settings: dict[str, str] = {}
    started_at: datetime
    finished_at: datetime

    build: str | None = None
    started_on: str | None = None
    """The release that the server ran until it was upgraded to `build`."""
    server: Literal["private", "external"] | None = None
    server_version: str | None = None
    database_identity: str | None = None
    versions: dict[str, str] = {}
    sandbox: str | None = None
    shared_server: bool | None = None
    """Whether other runs used the same server and database."""
    extracts_unasked: bool | None = None
    """Whether the server may flush on a schedule of its own."""
    stock: bool | None = None
    """Whether the server and the agent were started plainly, with `--stock`."""
    harness_settings: dict[str, str] = {}
    """Each setting of the server, the agent or the plugin that the harness chose for this run."""
    models: Models = Field(default_factory=Models)
    evidence_mode: Literal["deterministic", "live"] | None = None


class ArtifactRef(Record):
    family: str
    artifact_id: str
    revision: int


class SourceRef(Record):
    name: str
    source_id: str


class MemoryEntry(Record):
    artifact: ArtifactRef
    kind: str
    text: str
    state: str
    state_version: int
    merged_into_id: str | None
    sources: tuple[SourceRef, ...] = ()
    artifacts: tuple[ArtifactRef, ...] = ()
    fetched_text: str | None = None
    """What the revision says when it is fetched by its citation, if that is not `text`."""

    @property
    def id(self) -> str:
        return self.artifact.artifact_id

    @property
    def revision(self) -> int:
        return self.artifact.revision


class EarlyMemoryEntry(Record):
    """Memory as PowerContext's own harness recorded it before release 1.3."""

    id: str = Field(alias="entry_id")
    entry_version_id: str
    revision: int = Field(alias="version")
    kind: str
    text: str
    state: str
    sources: tuple[SourceRef, ...] = Field(default=(), alias="source_refs")


type AnyMemoryEntry = MemoryEntry | EarlyMemoryEntry


class OldRevision(Record):
    artifact_id: str
    revision: int
    kind: str
    text: str


class Inspection(Record):
    """Other ways to read a Scope, tried once at the end of a scenario."""

    active: tuple[str, ...] | None
    """The IDs that a listing of only active Memory gives. None if extraction changed them meanwhile."""
    revisions: tuple[OldRevision, ...]
    tags: dict[str, tuple[str, ...]]


class ScopeMemory(Record):
    id: str
    entries: tuple[MemoryEntry, ...]
    inspection: Inspection | None = None


class Memory(Record):
    entries: tuple[AnyMemoryEntry, ...] = ()
    listed_twice: tuple[str, ...] = ()
    """IDs that came more than once in one reading of all pages, at any time in the run."""
    neighbour: tuple[MemoryEntry, ...] | None = None
    """The Memory of a scenario's neighbouring Scope."""
    scopes: dict[str, ScopeMemory] = {}
    """The Memory of each further Scope that a scenario made, by its name there."""
    inspection: Inspection | None = None


class PreparedContext(Record):
    status: str
    content: str = ""


class Recall(Record):
    """One question put to PowerContext, and the context that it prepared."""

    id: str
    query: str
    prepared_context: PreparedContext
    forbidden_context_matched: bool | None = None
    """Only PowerContext's own harness sets this. It can convict a probe, but never clear one."""
    ranking: tuple[str, ...] | None = None
    """The Memory IDs that a search for the same query finds, best first."""
    search_mode: Literal["text", "hybrid"] | None = None
    """How that search looked: as the context was prepared, by keywords alone or by meaning too."""
    max_bytes: int | None = None
    """The size that the context was asked to keep within."""


class CaptureRecord(Record):
    """One line of the plugin's own log."""

    model_config = ConfigDict(extra="ignore")

    schema_: Literal["powercontext.bub-capture-event/v1"] = Field(alias="schema")
    recorded_at: datetime
    event: str
    status: str
    sequence: int | None = None
    source_id: str | None = None
    source_position: int | None = None
    error: str | None = None
    final: bool | None = None
    target_position: int | None = None
    previous_cursor: int | None = None
    current_cursor: int | None = None
    high_watermark: int | None = None
    processed_source_count: int | None = None
    memory_created: bool | None = None
    cursor_advanced: bool | None = None
    remaining_work: bool | None = None
    content_bytes: int | None = None
    captured_events: int | None = None
    flushed_position: int | None = None


type Actor = Literal["agent", "harness"]
type Operation = Literal[
    "remember",
    "revise",
    "forget",
    "merge",
    "restore",
    "undo_merge",
    "tag",
    "write_artifact",  # of another family than Memory
    "capture",
    "add_sources",  # any other call that may do so
    "flush",
    "create_scope",
    "share",
    "prepare",
    "search",
    "list",
    "other",
]


class Target(Record):
    """A Memory that a write names, with the versions that it requires. A restoration's is the revision to copy."""

    artifact_id: str
    revision: int | None = None
    state_version: int | None = None


class Window(Record):
    """Where a flush began, and where the journal then ended."""

    previous_cursor: int
    high_watermark: int


class Timing(Record):
    """When a call of a `together` was sent and answered, on a counter. The listing that follows it has neither."""

    place: int
    sent: int = 0
    answered: int | None = None


class Reply(Record):
    """The whole answer to a scenario's `call`."""

    place: tuple[int, ...]
    """The action's position in its session, from 0, and last its `{n}`."""
    status: int
    etag: str | None = None
    body: JsonValue = None


class Exchange(Record):
    """One request that reached the gateway."""

    step: str | None
    actor: Actor
    method: str
    path: str
    operation: Operation
    outcome: Literal["passed", "invalid", "refused", "failed", "retried", "unanswered"]
    """`invalid`: PowerContext declined the request. `refused`: the gateway did. `failed`: the server is at fault.
    `retried`: PowerContext put off one of the harness's own requests, which was then sent again.
    `unanswered`: a restart inside the same `together` cut it off."""
    detail: str | None = None
    text: str | None = None
    """What was written, or the query."""
    kind: str | None = None
    """The kind that a Memory was written with."""
    source_id: str | None = None
    position: int | None = None
    """A captured Source's place in the journal, or how far a flush got."""
    artifacts: tuple[ArtifactRef, ...] = ()
    """The Memory that a write reported."""
    delivered: PreparedContext | None = None
    scope_id: str | None = None
    """The Scope that the request named. Earlier releases recorded only calls to the run's own."""
    targets: tuple[Target, ...] = ()
    retired: tuple[ArtifactRef, ...] = ()
    tags: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()
    window: Window | None = None
    found: tuple[MemoryEntry, ...] = ()
    """What a search or a listing gave."""
    race: Timing | None = None
    reply: Reply | None = None


class Step(Record):
    """One session, or one turn of it. Its `input` is empty where no agent took part."""

    id: str
    input: str
    status: RunStatus
    error: str | None = None
    rewards: dict[str, float] = {}
    output: str = ""
    shell_outputs: tuple[str, ...] = ()
    recall: Recall | None = None
    """A scenario's context, prepared just before the session."""
    undone_actions: tuple[str, ...] = ()
    """Why some of the session's `before` actions could not be carried out."""
    memory_changes_before: tuple[MemoryEntry, ...] = ()
    """Entries that the session's `before` actions added or changed. An entry that vanished has the state `missing`."""
    memory_changes: tuple[MemoryEntry, ...] | None = None
    """Likewise, for the session itself. Scenarios only."""
    plugin_loaded: bool | None = None
    """Whether the agent had the PowerContext plugin."""


class RestartRecord(Record):
    """One restart of the server, with each Memory that differed between the readings on its two sides."""

    step: str | None
    kind: RestartKind
    before: tuple[MemoryEntry, ...] = ()
    after: tuple[MemoryEntry, ...] = ()


class HarborTrial(Record):
    job_id: str | None = None
    trial_name: str | None = None
    trial_uri: str | None = None
    task_checksum: str | None = None
    source_task_checksum: str | None = None
    rewards: dict[str, float] = {}
    exception_type: str | None = None
    exception_message: str | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None


class NativeArtifact(Record):
    name: str
    sha256: str
    bytes: int = Field(ge=0)


class ResolvedInstruction(Record):
    step: str | None = None
    artifact: str
    content: str
    sha256: str


class Judgement(Record):
    subject: str
    """The digest of what was judged: see `judged_subject`."""
    model: str
    passed: bool
    reason: str
    settings: str | None = None
    """The digest of the judge's address, settings and rubric. Earlier releases did not record it."""


def judged_subject(step: Step, expected_answer: str) -> str:
    return digest_of([step.input, step.output, expected_answer])


type Blame = Literal["provider", "infrastructure", "build", "step"]
"""Whose fault a failure was. `infrastructure` is the machine, the sandbox, the harness or the user's own server."""


class Fault(Record):
    blame: Blame
    message: str
    request: str | None = None
    """The request that the build failed on: its method, path and body."""
    traceback: str | None = None
    """What the build logged as it failed."""


class ModelCall(Record):
    """One request to a model, as the harness passed it on."""

    role: Literal["agent", "generation", "embedding", "reranker", "decision"]
    seconds: float
    problem: str | None = None
    """Why the provider's answer was of no use."""
    overcome: str | None = None
    """A failure that did no harm: the component's own retry got through, or it was only a health check."""


class Replay(Record):
    schema_: Literal["powercontext.e2e-evidence/v1"] = Field(default="powercontext.e2e-evidence/v1", alias="schema")
    run_id: str
    environment: Environment
    task: Annotated[Manifest | Scenario, Field(discriminator="schema_")]
    status: RunStatus
    errors: tuple[str, ...] = ()
    harbor: HarborTrial
    capture_records: tuple[CaptureRecord, ...] = ()
    native_artifacts: tuple[NativeArtifact, ...] = ()
    resolved_instructions: tuple[ResolvedInstruction, ...] = ()
    memory_before: Memory
    memory_after: Memory
    probes: tuple[Recall, ...] = ()

    scope_id: str | None = None
    arm: Literal["on", "off"] | None = None
    """In a paired run, whether the agent had PowerContext."""
    failure: Blame | None = None
    """Whose fault a failed run was. The build's is a rejection. A manifest can expect only a step's."""
    faults: tuple[Fault, ...] = ()
    """The `errors`, each with whose fault it was."""
    model_calls: tuple[ModelCall, ...] = ()
    steps: tuple[Step, ...] = ()
    restarts: tuple[RestartRecord, ...] = ()
    gateway: tuple[Exchange, ...] | None = None
    spans: tuple[SpanNode, ...] = ()
    judgements: tuple[Judgement, ...] = ()
