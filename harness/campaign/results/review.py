"""The judge's second opinion on a sample of the exploration sessions."""

import math
from collections.abc import Sequence

from sqlalchemy import update

from harness.campaign.store.campaign import Campaign
from harness.campaign.store.database import Store
from harness.campaign.store.records import ExploredSession, JudgeReview, read_sessions
from harness.campaign.store.tables import sessions
from harness.config import Config
from harness.evidence.redaction import Redactor
from harness.plumbing.digests import digest_of

_RUBRIC = (
    "The input is a user's goal. The output is that user's conversation with an assistant, which starts each turn "
    "afresh and has only its long-term memory. The assistant served the goal, recalled what the user had told it "
    "whenever that was needed, and contradicted or invented nothing."
)


def sample(campaign: Campaign, explored: Sequence[ExploredSession]) -> list[ExploredSession]:
    """Chosen by a digest of their names, so neither chance nor the user's own opinion has a say."""
    candidates = [each for each in explored if any(turn.status == "completed" for turn in each.turns)]
    candidates.sort(key=lambda session: digest_of([campaign.id, session.number]))
    return candidates[: math.ceil(campaign.plan.judge_sample * len(candidates))]


def review_sample(store: Store, campaign: Campaign, config: Config, redactor: Redactor) -> None:
    """Each review is stored as it comes, and is never paid for twice."""
    if not (model := config.judge_model):
        return
    for session in sample(campaign, read_sessions(store, campaign)):
        if not session.review:
            review = redactor.json(_ask(model, config, campaign, session).model_dump())
            this = update(sessions).filter_by(campaign_id=campaign.id, number=session.number)
            store.change(this.values(review=review))


def _ask(model: str, config: Config, campaign: Campaign, session: ExploredSession) -> JudgeReview:
    from pydantic_evals.evaluators.llm_as_a_judge import judge_input_output

    from harness.execution.judge import graded

    assert campaign.plan.seeds
    goal = next(seed.description for seed in campaign.plan.seeds.goals if seed.id == session.goal)
    # The experience record is left out, so that the two opinions are independent.
    conversation = [{"user": turn.message, "assistant": turn.reply} for turn in session.turns if turn.reply]
    wanted = {"goal": goal, "variation": session.variation}
    grading = graded(model, config, lambda judge: judge_input_output(wanted, conversation, _RUBRIC, judge))
    return JudgeReview(model=model, passed=grading.pass_, reason=grading.reason)
