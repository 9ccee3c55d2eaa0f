"""A fixture's own Scope: filling it, asking Dream about it, and reading what it holds."""

import secrets
import time
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, Field, JsonValue

from harness.dream.bundles.records import BundleArtifactRef, BundleSourceRef, InputManifest
from harness.dream.fixture import FixtureSpec
from harness.errors import SetupError
from harness.system.answers import Changed, Page
from harness.system.client import PAGE_SIZE, Client, Json, ServerError

_POLL_SECONDS = 0.1
_GIVE_UP_SECONDS = 900  # a Dream has two minutes once it starts, but may wait for a worker


class Usage(BaseModel):
    model_calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None


class RunBudget(BaseModel):
    max_model_calls: int
    max_output_tokens: int


class CandidateRef(BaseModel):
    candidate_id: str
    version: int


class DreamRun(BaseModel):
    scope_id: str
    run_id: str
    status: Literal["queued", "running", "succeeded", "failed"]
    outcome: Literal["proposed", "no_change", "needs_evidence"] | None = None
    error: str | None = None
    target: BundleArtifactRef | None = None
    candidate: CandidateRef | None = None
    input_manifest: InputManifest | None = None
    attempt_count: int = 0
    reused: bool = False
    usage: Usage
    budget: RunBudget
    prompt_version: str
    model_config_id: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.status in ("succeeded", "failed")


class Candidate(BaseModel):
    candidate_id: str
    family: str
    status: str
    proposal: dict[str, JsonValue]
    source_refs: list[dict[str, str]] = Field(default_factory=list)
    artifact_refs: list[BundleArtifactRef] = Field(default_factory=list)
    target: BundleArtifactRef | None = None
    result_artifact: BundleArtifactRef | None = None

    @property
    def references(self) -> list[BundleSourceRef | BundleArtifactRef]:
        sources = [BundleSourceRef(source_type=each["name"], source_id=each["source_id"]) for each in self.source_refs]
        return [*self.artifact_refs, *sources]


class _Candidates(BaseModel):
    candidates: list[Candidate]


class _Source(BaseModel):
    source: dict[str, str]


class _Approval(BaseModel):
    result_artifact: BundleArtifactRef


class _Experience(BaseModel):
    content: dict[str, JsonValue]


@dataclass(frozen=True)
class Contents:
    """All that Review guards in a Scope."""

    experiences: dict[BundleArtifactRef, dict[str, JsonValue]]
    """The head of each."""
    candidates: dict[str, Candidate]


@dataclass(frozen=True)
class Objective:
    scope_id: str
    selection: InputManifest
    target: BundleArtifactRef | None


@dataclass(frozen=True)
class DreamScope:
    client: Client
    objective: Objective

    @classmethod
    def set_up(cls, client: Client, fixture: FixtureSpec) -> Self:
        """Fills a new Scope from the fixture. It approves the fixture's Experiences, and never Dream's proposals."""
        scope_id = client.create_scope(f"Dream fixture {fixture.id}")

        def post[Shape: BaseModel](shape: type[Shape], path: str, **body: object) -> Shape:
            return client.read(shape, "POST", path, {"scope_id": scope_id, **body})

        sources = {
            name: post(_Source, "/v1/sources/content", source_id=name, content=text).source
            for name, text in sorted(fixture.sources.items())
        }
        remembered = [post(Changed, "/v1/memory/remember", kind="fact", text=text) for text in fixture.memories]
        artifacts = [BundleArtifactRef(**dict(record.artifact)) for each in remembered for record in each.records]
        target = None
        for each in fixture.experiences:
            cited = [sources[name] for name in each.sources]
            proposed = post(
                CandidateRef, "/v1/experience/propose", proposal=each.content, source_refs=cited, artifact_refs=[]
            )
            approved = post(_Approval, "/v1/candidates/approve", candidate_id=proposed.candidate_id, expected_version=1)
            revision = approved.result_artifact
            artifacts += [revision] if each.selected else []
            target = revision if each.id == fixture.target else target
        selected = [
            BundleSourceRef(source_type=sources[name]["name"], source_id=name) for name in fixture.selected_sources
        ]
        return cls(client, Objective(scope_id, InputManifest(artifacts=(*artifacts,), sources=(*selected,)), target))

    def dream(self, seconds: float | None) -> DreamRun:
        """Starts a Dream, and returns its run once it has ended, or as it stands when `seconds` have passed."""
        began, target = time.monotonic(), self.objective.target
        request = {
            "operation": "refine_experience",
            **self.objective.selection.model_dump(mode="json", include={"artifacts", "sources"}),
            "target": target and target.model_dump(),
            "idempotency_key": secrets.token_hex(16),
        }
        run = self._run("POST", f"{self._path}/dream", request)
        while not run.has_ended and (seconds is None or time.monotonic() - began < seconds):
            if time.monotonic() - began > _GIVE_UP_SECONDS:
                raise SetupError(f"Dream was still {run.status} after {_GIVE_UP_SECONDS} s.")
            time.sleep(_POLL_SECONDS)
            run = self._run("GET", f"{self._path}/dream/{run.run_id}")
        return run

    def contents(self) -> Contents:
        """Reads the Scope's Experiences and Candidates. A fixture has so few that one page holds them."""
        path = f"{self._path}/artifacts/experience?limit={PAGE_SIZE}"
        heads = self.client.read(Page[BundleArtifactRef], "GET", path).items
        candidates = {}
        for status in ("pending", "approved", "rejected"):
            request = {"scope_id": self.objective.scope_id, "status": status, "limit": PAGE_SIZE}
            for candidate in self.client.read(_Candidates, "POST", "/v1/candidates/list", request).candidates:
                candidates[candidate.candidate_id] = candidate
        experiences = {head: self.client.read(_Experience, "GET", self._path_of(head)).content for head in heads}
        return Contents(experiences, candidates)

    def holds(self, reference: BundleSourceRef | BundleArtifactRef) -> bool:
        response = self.client.send("GET", path := self._path_of(reference))
        return response.status_code != 404 and bool(self.client.answer(path, response))

    @property
    def _path(self) -> str:
        return f"/v1/scopes/{self.objective.scope_id}"

    def _path_of(self, reference: BundleSourceRef | BundleArtifactRef) -> str:
        if isinstance(reference, BundleSourceRef):
            return f"{self._path}/sources/{reference.source_type}/{quote(reference.source_id, safe='')}"
        return f"{self._path}/artifacts/{reference.family}/{reference.artifact_id}/revisions/{reference.revision}"

    def _run(self, method: str, path: str, body: Json | None = None) -> DreamRun:
        # A failed run is a successful answer that holds an `error`, which the client would refuse.
        response = self.client.send(method, path, body)
        if not response.is_success:
            raise ServerError(f"{method} {self.client.url}{path} answered {response.status_code}: {response.text}")
        return DreamRun.model_validate_json(response.content, extra="ignore")
