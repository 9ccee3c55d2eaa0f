"""`powercontext.campaign/v1`: what runs when, and the seeds and limits of exploration."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from harness.catalog.documents.validation import problem_at, validated
from harness.catalog.documents.yaml_text import Document, Location
from harness.catalog.fields import Name, Share, Strict, Text, require_unique
from harness.errors import InputError

MAX_RUNS = 100_000
MAX_DAYS = 366

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"


def _parse_duration(value: Any) -> float:
    text = str(value).strip().lower()
    if text != "0" and not re.fullmatch(f"(?:{_PART}){{1,4}}", text):
        raise ValueError("must be a duration with a unit, such as 90s, 30m, 1h30m or 2d")
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    if seconds > MAX_DAYS * _UNITS["d"]:
        raise ValueError(f"is past the limit of {MAX_DAYS} days")
    return round(seconds, 3)


def written_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 3), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return "".join(f"{number:g}{unit}" for number, unit in parts if number) or "0h"


Duration = Annotated[
    float,
    PlainValidator(_parse_duration),
    PlainSerializer(written_duration),
    WithJsonSchema({"type": "string", "examples": ["1h30m"]}),
]
Description = Annotated[Text, Field(max_length=4000)]


class PlanEntry(Strict):
    workload: Name
    at: Duration = 0
    every: Duration = 0
    count: int | None = Field(default=None, ge=1, le=MAX_RUNS)
    """By default, as many as `every` fits into the window."""
    capability: Name | None = None
    """By default, the workload's categories."""

    def occurrences(self, window: float) -> int:
        return self.count or (max(1, math.ceil(round((window - self.at) / self.every, 6))) if self.every else 1)

    def time_of(self, occurrence: int) -> float:
        return round(self.at + occurrence * self.every, 3)


class Seed(Strict):
    id: Name
    description: Description


class Seeds(Strict):
    personas: tuple[Seed, ...] = Field(min_length=1, max_length=100)
    goals: tuple[Seed, ...] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        for kind, seeds in self:
            require_unique([seed.id for seed in seeds], kind)
        return self


class Guardrails(Strict):
    sessions: int = Field(default=8, ge=1, le=1000)
    turns: int = Field(default=12, ge=1, le=100)
    interval: Duration = 1800
    derived_seeds: int = Field(default=2, ge=0, le=1000)


class CampaignPlan(Strict):
    """Durations are in the window's time, which `time_scale` speeds up. Only `grace` is on the wall clock."""

    schema_: Literal["powercontext.campaign/v1"] = Field(alias="schema")
    id: Name
    window: Duration
    time_scale: float = Field(default=1, ge=1, allow_inf_nan=False)
    grace: Duration = 3600
    """How late a run may start. After that it is missed."""
    plan: tuple[PlanEntry, ...] = ()
    planner: Literal["openclaw"] | None = None
    seeds: Seeds | None = None
    guardrails: Guardrails = Field(default_factory=Guardrails)
    judge_sample: Share = Fraction(1, 4)


def checked_plan(document: Document) -> CampaignPlan:
    plan = validated(CampaignPlan, document)
    if problems := [problem_at(document, *problem) for problem in _problems(plan)]:
        raise InputError("\n".join(problems[:20]))
    return plan


def _problems(plan: CampaignPlan) -> Iterator[tuple[Location, str]]:
    for key in ("window", "grace"):
        if not getattr(plan, key):
            yield (key,), "must be more than 0 s."
    if not (plan.plan or plan.planner or plan.seeds):
        yield ("plan",), "is missing, so nothing would happen. Add `plan`, `planner` or `seeds`."
    if plan.plan and plan.planner:
        yield ("planner",), "would write the plan, and there is one already. Remove one of them."
    for key in sorted({"guardrails", "judge_sample"} & plan.model_fields_set) if not plan.seeds else ():
        yield (key,), "is about exploration, which needs `seeds`."
    for number, entry in enumerate(plan.plan):
        if "every" in entry.model_fields_set and not entry.every:
            yield ("plan", number, "every"), "must be more than 0 s. Remove it to start `count` runs at once."
        if (last := entry.time_of(entry.occurrences(plan.window) - 1)) > plan.window:
            when, window = written_duration(last), written_duration(plan.window)
            yield ("plan", number), f"its last run would be at {when}, after the window of {window}."
    if (total := sum(entry.occurrences(plan.window) for entry in plan.plan)) > MAX_RUNS:
        yield ("plan",), f"has {total:,} runs, past the limit of {MAX_RUNS:,}."
