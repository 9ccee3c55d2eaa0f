"""The optional judge of `expected_answer`. Its results are stored in the replay, against what it judged."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from harness.catalog.scenario import Scenario
from harness.catalog.workload import Spec
from harness.errors import SetupError, describe
from harness.evidence.redaction import Redactor
from harness.evidence.replay import Judgement, Replay, Step, judged_subject
from harness.settings import judge_model

_RUBRIC = "The output states every fact of the expected output and contradicts none. Wording does not matter."


def judged(replay: Replay, spec: Spec, redactor: Redactor) -> Replay:
    """The replay, with a judgement added for each answer that the configured judge has not seen."""
    model = judge_model()
    if not model or not isinstance(spec, Scenario):
        return replay
    expected = {session.id: redactor.text(session.expected_answer or "") for session in spec.sessions}
    judgements = {judgement.subject: judgement for judgement in replay.judgements}
    for step in replay.steps:
        if step.status == "completed" and (answer := expected.get(step.id)):
            earlier = judgements.get(subject := judged_subject(step, answer))
            if not earlier or earlier.model != model:
                judgements[subject] = _ask(model, step, answer)
    if tuple(judgements.values()) == replay.judgements:
        return replay
    models = replay.environment.models.model_copy(update={"judge": model})
    environment = replay.environment.model_copy(update={"models": models})
    return replay.model_copy(update={"judgements": tuple(judgements.values()), "environment": environment})


def _ask(model: str, step: Step, expected: str) -> Judgement:
    from pydantic_evals.evaluators.llm_as_a_judge import judge_input_output_expected

    grading = graded(model, judge_input_output_expected(step.input, step.output, expected, _RUBRIC, model))
    return Judgement(subject=judged_subject(step, expected), model=model, passed=grading.pass_, reason=grading.reason)


def graded[Grading](model: str, asking: Coroutine[Any, Any, Grading]) -> Grading:
    try:
        return asyncio.run(asking)
    except Exception as error:
        raise SetupError(f"The judge {model} failed: {describe(error)}") from None
