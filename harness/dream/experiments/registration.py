"""An experiment's registration. Its digest names its folder, so any change makes a new experiment."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from harness.analysis.statistics import MIN_UNTIED_PAIRS
from harness.catalog.documents.validation import validated
from harness.catalog.documents.yaml_text import read_yaml
from harness.catalog.fields import Label, Name, Share, Strict
from harness.dream.bundles.records import DreamBudget, SecondAttemptRule
from harness.dream.fixture import BUILT_IN_FIXTURES, Fixture, load_fixtures
from harness.errors import InputError, suggest
from harness.plumbing.digests import digest_of


class RegisteredBudget(Strict):
    """For the whole experiment. Unlike a bundle's, it leaves no limit open."""

    max_proposal_attempts: PositiveInt
    max_model_calls: int = Field(ge=2)
    max_input_tokens: PositiveInt
    max_output_tokens: PositiveInt
    max_wall_time_ms: PositiveInt
    max_concurrency: PositiveInt = 1


class ReviewRules(Strict):
    lowest_score: int = 1
    highest_score: int = 5
    reviewers: PositiveInt = 2
    """How many must score each proposal."""

    @model_validator(mode="after")
    def _is_a_scale(self) -> Self:
        if self.lowest_score >= self.highest_score:
            raise ValueError("highest_score must be above lowest_score")
        return self


class MinimumEffect(Strict):
    quality: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    cost_reduction: Share | None = None
    pairs: PositiveInt = MIN_UNTIED_PAIRS

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.cost_reduction == 0 or not (self.quality or self.cost_reduction):
            raise ValueError("needs a quality or a cost_reduction above 0")
        return self


class ExperimentSpec(Strict):
    schema_version: Literal["powercontext.dream-experiment/v1"] = Field(alias="schema")
    id: Name
    fixtures: Label | None = None
    workloads: dict[Name, Literal["experimental", "baseline"]] = Field(min_length=1)
    second_attempt: SecondAttemptRule
    budget: RegisteredBudget
    review: ReviewRules = Field(default_factory=ReviewRules)
    minimum_effect: MinimumEffect


@dataclass(frozen=True)
class Experiment:
    spec: ExperimentSpec
    fixtures: tuple[Fixture, ...]
    """In the registered order, which decides what a budget cuts off."""

    @cached_property
    def registration(self) -> dict[str, object]:
        fixtures = [{"id": each.id, "digest": each.digest} for each in self.fixtures]
        return {**self.spec.model_dump(mode="json"), "fixtures": fixtures}

    @cached_property
    def name(self) -> str:
        return f"{self.spec.id}-{digest_of(self.registration)[:10]}"

    @property
    def budget(self) -> DreamBudget:
        return DreamBudget(**dict(self.spec.budget))

    def folder(self, output: Path) -> Path:
        return output / "experiments" / self.name


def load_experiment(path: Path) -> Experiment:
    document = read_yaml(path)
    spec = validated(ExperimentSpec, document)
    folder = path.parent / Path(spec.fixtures).expanduser() if spec.fixtures else BUILT_IN_FIXTURES
    if not folder.exists():
        raise InputError(f"{document.place('fixtures')}: fixtures: there is no file or folder {folder}.")
    known = {each.id: each for each in load_fixtures(folder)}
    for name in spec.workloads:
        place = f"{document.place('workloads', name)}: workloads: '{name}'"
        if name not in known:
            raise InputError(f"{place} is not a fixture in {folder}. {suggest(name, list(known))}")
        if not known[name].spec.keep_proposals:
            raise InputError(
                f"{place} keeps no proposals for reviewers to read. Add keep_proposals to {known[name].path}."
            )
    return Experiment(spec, tuple(known[name] for name in spec.workloads))
