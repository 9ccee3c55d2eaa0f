"""A Dream fixture: what a Scope holds before `refine_experience` is asked about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.catalog.documents.validation import validated
from harness.catalog.documents.yaml_text import Document, read_yaml
from harness.catalog.fields import Name, Strict, Text, require_unique
from harness.catalog.loading import workload_files
from harness.errors import InputError
from harness.plumbing.digests import digest_of

BUILT_IN_FIXTURES = Path(__file__).parent / "fixtures"
EXPERIENCE_FIELDS = ("situation", "action", "outcome", "lesson")

# PowerContext's own limits.
_MAX_ARTIFACTS, _MAX_EVIDENCE, _MAX_EVIDENCE_BYTES = 20, 32, 65536
Passage = Annotated[Text, Field(max_length=8000)]


class Experience(Strict):
    id: Name
    situation: Passage
    action: Passage
    outcome: Passage
    lesson: Passage
    sources: tuple[Name, ...] = Field(min_length=1)
    selected: bool = True
    """False leaves it in the Scope but out of Dream's input."""

    @property
    def content(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in EXPERIENCE_FIELDS}


class Retention(Strict):
    """Keeps the text of each proposal, redacted, for a while."""

    retention_days: float = Field(gt=0, le=3650)


class FixtureSpec(Strict):
    schema_version: Literal["powercontext.dream-fixture/v1"] = Field(alias="schema")
    id: Name
    categories: tuple[Name, ...] = ("dream",)
    sources: dict[Name, Text] = Field(default_factory=dict)
    memories: tuple[Passage, ...] = ()
    experiences: tuple[Experience, ...] = Field(default=(), max_length=50)
    target: Name | None = None
    expect: Literal["proposed", "no_change", "needs_evidence"] | None = None
    keep_proposals: Retention | None = None

    @property
    def selected_experiences(self) -> list[Experience]:
        return [each for each in self.experiences if each.selected]

    @property
    def selected_sources(self) -> list[str]:
        """Those that no Experience rests on. The others reach Dream through their Experience."""
        cited = {name for each in self.experiences for name in each.sources}
        return [name for name in self.sources if name not in cited]

    @property
    def evidence(self) -> list[str]:
        """Every text that Dream is shown."""
        shown = {*self.selected_sources, *(name for each in self.selected_experiences for name in each.sources)}
        experiences = [" ".join(each.content.values()) for each in self.selected_experiences]
        return [*(text for name, text in self.sources.items() if name in shown), *self.memories, *experiences]

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        require_unique([each.id for each in self.experiences], "experiences")
        if not 1 <= len(self.memories) + len(self.selected_experiences) <= _MAX_ARTIFACTS:
            raise ValueError(f"Dream needs from 1 to {_MAX_ARTIFACTS} memories and selected experiences")
        if len(self.evidence) > _MAX_EVIDENCE or len("".join(self.evidence).encode()) > _MAX_EVIDENCE_BYTES:
            raise ValueError(f"Dream takes at most {_MAX_EVIDENCE} pieces of evidence, and 64 KB in all")
        return self


@dataclass(frozen=True)
class Fixture:
    spec: FixtureSpec
    path: Path

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def digest(self) -> str:
        """Of whatever shapes a recording."""
        return digest_of(self.spec.model_dump(mode="json", exclude={"categories", "expect"}))


def load_fixtures(path: Path) -> list[Fixture]:
    """Every fixture under `path`. Experiment files may lie among them."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder of fixtures.")
    fixtures: dict[str, Fixture] = {}
    for file in workload_files(path):
        document = read_yaml(file)
        if isinstance(document.data, dict) and document.data.get("schema") == "powercontext.dream-experiment/v1":
            continue
        fixture = Fixture(validated(FixtureSpec, document), file)
        _check_names(fixture.spec, document)
        if (first := fixtures.setdefault(fixture.id, fixture)) is not fixture:
            raise InputError(f"{document.place('id')}: id: '{fixture.id}' is taken by {first.path}. Rename one.")
    if not fixtures:
        raise InputError(f"{path}: holds no Dream fixture.")
    return list(fixtures.values())


def _check_names(spec: FixtureSpec, document: Document) -> None:
    for number, experience in enumerate(spec.experiences):
        for name in (name for name in experience.sources if name not in spec.sources):
            place = document.place("experiences", number, "sources")
            raise InputError(f"{place}: sources: '{name}' is not one of the fixture's sources.")
    if spec.target and spec.target not in [each.id for each in spec.selected_experiences]:
        raise InputError(f"{document.place('target')}: target: '{spec.target}' is not the ID of a selected Experience.")
