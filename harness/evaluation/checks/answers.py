"""`expected_answer`, from the judgements stored in the replay. No model is called here."""

from collections.abc import Iterator

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.wording import quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evidence.replay import Judgement, judged_subject


def judgements(run: Observed) -> Iterator[tuple[str, Judgement | None]]:
    """Each session that expects an answer, with the judgement of exactly that answer, if there is one."""
    stored = {judgement.subject: judgement for judgement in run.replay.judgements}
    for each in run.sessions:
        if expected := each.session.expected_answer:
            yield each.session.id, stored.get(judged_subject(each.step, expected)) if each.step else None


def unjudged(run: Observed) -> list[str]:
    return [
        f"The answer of session '{name}' has no judgement. Set POWERCONTEXT_E2E_JUDGE_MODEL and run acceptance."
        for name, judgement in judgements(run)
        if judgement is None
    ]


def wrong_answers(run: Observed) -> list[str]:
    return [
        f"The judge {judgement.model} found the answer of session '{name}' wrong: {quoted(judgement.reason, 300)}."
        for name, judgement in judgements(run)
        if judgement and not judgement.passed
    ]


class AnswersJudged(Check):
    assertion = "answers_judged"
    guards_evidence = True

    def applies(self, run: Observed) -> bool:
        return run.workload.judge_blocks

    def check(self, run: Observed) -> EvaluationReason:
        return unless(unjudged(run), otherwise="Every expected answer has a judgement.")


class AnswersAccepted(Check):
    assertion = "answers_accepted"

    def applies(self, run: Observed) -> bool:
        return run.workload.judge_blocks and not unjudged(run)

    def check(self, run: Observed) -> EvaluationReason:
        return unless(wrong_answers(run), otherwise="The judge accepted every answer.")


ANSWER_CHECKS = (AnswersJudged(), AnswersAccepted())
