"""The optional judge of `expected_answer`. Its results are stored beside the replay, against what it judged."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from harness.catalog.workload import Workload
from harness.config import Config, lent_environment
from harness.errors import SetupError, describe
from harness.evidence.redaction import Redactor
from harness.models.routing import routing_variables, settings_digest

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from harness.evidence.replay import Judgement, Replay, Step

_RUBRIC = "The output states every fact of the expected output and contradicts none. Wording does not matter."


@dataclass(frozen=True)
class Judge:
    model: str
    settings: str
    """The digest of its provider's address and settings, and of the rubric."""
    config: Config

    @classmethod
    def of(cls, workload: Workload, config: Config) -> Self | None:
        """The configured judge, if there is one and the workload has work for it."""
        if any(session.expected_answer for session in workload.steps) and (model := config.judge_model):
            return cls(model, settings_digest({**routing_variables([model], config), "rubric": _RUBRIC}), config)
        return None

    def made(self, judgement: "Judgement") -> bool:
        """A judgement from an earlier release names only its model."""
        return judgement.model == self.model and judgement.settings in (self.settings, None)

    def judged(self, replay: "Replay", workload: Workload, redactor: Redactor) -> "Replay":
        """The replay, with a judgement added for each answer that this judge has not seen."""
        from harness.evidence.replay import judged_subject

        expected = {session.id: redactor.text(session.expected_answer or "") for session in workload.steps}
        judgements = {judgement.subject: judgement for judgement in replay.judgements}
        for step in replay.steps:
            if step.status == "completed" and (answer := expected.get(step.id)):
                earlier = judgements.get(subject := judged_subject(step, answer))
                if not (earlier and self.made(earlier)):
                    judgements[subject] = self._ask(subject, step, answer)
        return with_judgements(replay, tuple(judgements.values()))

    def _ask(self, subject: str, step: "Step", expected: str) -> "Judgement":
        from pydantic_evals.evaluators.llm_as_a_judge import judge_input_output_expected

        from harness.evidence.replay import Judgement

        grade = graded(
            self.model,
            self.config,
            lambda judge: judge_input_output_expected(step.input, step.output, expected, _RUBRIC, judge),
        )
        return Judgement(
            subject=subject, model=self.model, settings=self.settings, passed=grade.pass_, reason=grade.reason
        )


def as_judged_by(judge: Judge | None, replay: "Replay") -> "Replay":
    """The replay without any other judge's judgements."""
    own = tuple(each for each in replay.judgements if judge and judge.made(each))
    return replay if own == replay.judgements else with_judgements(replay, own)


def graded[Grading](model: str, config: Config, ask: "Callable[[Model], Coroutine[Any, Any, Grading]]") -> Grading:
    """Puts a question to the judge's model, at the address and with the key that `config` has."""
    from pydantic_ai.models import infer_model

    from harness.plumbing.coroutines import run_coroutine

    try:
        # A provider takes its settings from the environment alone, as it is made.
        with lent_environment(
            routing_variables([model], config), routing_variables([model], Config.from_environment())
        ):
            judge = infer_model(model)
        return run_coroutine(ask(judge))
    except Exception as error:
        from harness.models.echoes import error_without_echoes

        cause = error_without_echoes(describe(error), Redactor.from_environment(config.provider_variables(model)))
        raise SetupError(f"The judge {model} failed: {cause}") from None


def with_judgements(replay: "Replay", judgements: "tuple[Judgement, ...]") -> "Replay":
    models = replay.environment.models.model_copy(update={"judge": judgements[-1].model if judgements else None})
    environment = replay.environment.model_copy(update={"models": models})
    return replay.model_copy(update={"judgements": judgements, "environment": environment})
