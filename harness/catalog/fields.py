"""The building blocks that manifests and scenarios share."""

import unicodedata
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from harness.catalog.documents.cut_text import CutText

MAX_QUERY_CHARACTERS = MAX_MEMORY_BYTES = 8192  # PowerContext's own limits
MAX_WRITES = 10_000


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True, defer_build=True)


def composed(text: str) -> str:
    """Accents as PowerContext stores them, whichever way an editor saved them."""
    return unicodedata.normalize("NFC", text)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; write some text or remove it")
    return text


def _not_cut(value: Any) -> Any:
    if isinstance(value, CutText):
        raise ValueError(value.problem)
    return value


def _parse_share(value: Any) -> Fraction:
    problem = "must be a share from 0 to 1, such as 0.9 or 2/3"
    text = "".join(str(value).split())
    # Fraction would expand an exponent such as 1e999999999 digit by digit.
    if len(text) > 40 or len(text.lower().partition("e")[2]) > 3:
        raise ValueError(problem)
    try:
        share = Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(problem) from None
    if not 0 <= share <= 1:
        raise ValueError(problem)
    return share


def optional(description: str) -> Any:
    """A field that is written only when it is set, so that a file without it keeps its digests."""
    return Field(default=None, description=description, exclude_if=lambda value: value is None)


@cache
def written_share(share: Fraction) -> float | str:
    """A decimal where that is exact, else a fraction such as 2/3."""
    return float(share) if Fraction(str(float(share))) == share else str(share)


def require_unique(ids: list[str], what: str) -> None:
    seen = set()
    for name in ids:
        if name in seen:
            raise ValueError(f"two {what} have the ID '{name}'; rename one")
        seen.add(name)


Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=120)]
# A label names something, such as a category or a folder, so a comment may follow it. Text is a user's own words.
Label = Annotated[str, AfterValidator(_not_blank)]
Text = Annotated[Label, BeforeValidator(_not_cut)]
Share = Annotated[
    Fraction,
    PlainValidator(_parse_share),
    PlainSerializer(written_share),
    WithJsonSchema({"type": ["number", "string"], "examples": [0.9, "2/3"]}),
]


class Provenance(Strict):
    """Where a sampled workload came from. `revision` is the SHA-256 of the `source` file."""

    source: Label
    revision: Label
    selection: Label
    case_ids: tuple[Label, ...] = Field(min_length=1)


class Execution(Strict):
    type: Literal["bub"] = "bub"
    model: bool | Literal["scripted"] = Field(
        default=False, description="Whether the agent needs a model. `scripted` asks for the stand-in."
    )
    max_steps: int = Field(default=50, ge=1, le=200)
    max_tokens: int = Field(default=16384, ge=256)


class Probe(Strict):
    """A question put to PowerContext after the last step. The agent never sees it."""

    id: Name
    query: Text = Field(max_length=MAX_QUERY_CHARACTERS)
    category: Label | None = Field(default=None, description="The report gives recall for each category.")
    expected_context: tuple[Text, ...] = Field(default=(), description="The context holds all of these.")
    expected_any: tuple[Text, ...] = Field(default=(), description="The context holds at least one of these.")
    expected_first: Text | None = Field(default=None, description="The context's first item holds this.")
    forbidden_context: tuple[Text, ...] = Field(default=(), description="The context holds none of these.")

    @property
    def fragments(self) -> tuple[str, ...]:
        return (*self.expected_context, *self.expected_any, *filter(None, [self.expected_first]))


class Thresholds(Strict):
    capture_coverage: Share = Fraction(0)
    groundedness: Share = Fraction(0)
    probe_coverage: Share = Fraction(1)
    minimum_in_run_contexts: int = Field(default=0, ge=0)


class Budget(Strict):
    """Limits that turn a metric into an assertion."""

    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    tokens: int | None = Field(default=None, ge=0)
    spans: int | None = Field(default=None, ge=0)


class MemoryEvaluation(Strict):
    capture_events: bool = False
    checkpoint_every_events: int = Field(default=5, ge=1, le=100)
    max_event_bytes: int = Field(default=8192, ge=512, le=32768)
    require_checkpoint: bool = False
    expected_memory: tuple[Text, ...] = ()
    probes: tuple[Probe, ...] = ()
    thresholds: Thresholds = Field(default_factory=Thresholds)
    budget: Budget | None = None

    @model_validator(mode="after")
    def _probe_ids_are_unique(self) -> Self:
        require_unique([probe.id for probe in self.probes], "probes")
        return self
