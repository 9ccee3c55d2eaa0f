"""`powercontext.e2e-evaluation/v1`: a verdict, and all that a report needs to explain it."""

from typing import Literal

from pydantic import Field, FiniteFloat

from harness.catalog.fields import Provenance
from harness.evidence.replay import Environment, Fault, Record

type Verdict = Literal["accepted", "rejected", "error"]
type FactStage = Literal["said", "captured", "stored", "retrieved", "answered"]
Ending = Literal["passed", "failed", "integration failure", "error"]
"""How one arm of a paired run ended."""

ENDING_LABEL = "arm_ending"
STAGES: tuple[FactStage, ...] = ("said", "captured", "stored", "retrieved", "answered")


class Value(Record):
    value: bool | FiniteFloat | str
    reason: str | None = None


class CaseEvaluation(Record):
    name: str
    assertions: dict[str, Value]
    scores: dict[str, Value]
    labels: dict[str, Value]
    metrics: dict[str, int | float]
    attributes: dict[str, str]


class QuestionResult(Record):
    """A probe, or the context prepared before one of a scenario's sessions."""

    id: str
    kind: Literal["probe", "session"]
    query: str
    expected: tuple[str, ...]
    forbidden: tuple[str, ...]
    context: tuple[str, ...] | None
    """The text of each item. None when the question was not asked, or its context cannot be read."""
    problems: tuple[str, ...]


class CategoryRecall(Record):
    category: str
    recalled: int
    probes: int


class FactTrace(Record):
    fragment: str
    expected_in: Literal["memory", "context"]
    question: str | None
    """The probe or session that expects it. None for the workload's own `expected_memory`."""
    stages: dict[FactStage, bool | None]
    """None where the evidence cannot tell, or the stage does not apply."""
    lost_at: FactStage | None
    explanation: str | None


class StepResult(Record):
    id: str
    input: str
    output: str
    status: str
    error: str | None


class TimelineSpan(Record):
    name: str
    kind: str
    depth: int
    start: float
    """Seconds since the run began."""
    seconds: float
    failed: bool


class Evaluation(Record):
    schema_: Literal["powercontext.e2e-evaluation/v1"] = Field(default="powercontext.e2e-evaluation/v1", alias="schema")
    verdict: Verdict
    headline: str
    rescored: bool
    """True when this is an offline rescore of evidence that an earlier command collected."""
    experiment: str
    cases: tuple[CaseEvaluation]
    environment: Environment
    build_faults: tuple[Fault, ...] = ()
    """How the private server or the plugin under test broke."""
    notes: tuple[str, ...]
    """Diagnostics. They never change the verdict."""
    questions: tuple[QuestionResult, ...]
    facts: tuple[FactTrace, ...]
    steps: tuple[StepResult, ...]
    timeline: tuple[TimelineSpan, ...]
    recall_by_category: tuple[CategoryRecall, ...] = ()
    provenance: Provenance | None = None
    """Set for a sample of a data set."""

    @property
    def case(self) -> CaseEvaluation:
        return self.cases[0]
