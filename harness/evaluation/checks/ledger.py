"""Holds PowerContext to the ledger of the calls that it acknowledged. These checks need no expectation."""

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.actions.memory import Neighbour
from harness.catalog.wording import listed, quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.ledger.model import WRITES, stored_form
from harness.evaluation.observed import Observed


class RacesExplained(Check):
    assertion = "simultaneous_calls_have_an_order"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and any(each.race for each in run.replay.gateway or ())

    def check(self, run: Observed) -> EvaluationReason:
        return unless(run.audit.of_races, otherwise="Some order of the simultaneous calls explains their results.")


class WritesKept(Check):
    assertion = "acknowledged_writes_kept"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and (run.made(*WRITES) or bool(run.audit.of_writes))

    def check(self, run: Observed) -> EvaluationReason:
        kept = f"Memory entries that are exactly as the last write left them: {len(run.audit.ledger.memories)}."
        return unless(run.audit.of_writes, otherwise=kept)


class MemoryReadsAlike(Check):
    assertion = "listings_history_and_tags_agree"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and run.replay.memory_after.inspection is not None

    def check(self, run: Observed) -> EvaluationReason:
        return unless(run.audit.of_inspection, otherwise="The active listing, old revisions and tags are as written.")


class JournalInOrder(Check):
    assertion = "journal_in_order"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and run.made("capture", "flush")

    def check(self, run: Observed) -> EvaluationReason:
        return unless(run.audit.of_journal, otherwise="No Source's position was left out, skipped or taken twice.")


class MemoryAccountedFor(Check):
    assertion = "memory_accounted_for"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end

    def check(self, run: Observed) -> EvaluationReason:
        problems = [
            f"Memory lists {quoted(entry.text if (entry := run.end.by_id.get(memory_id)) else memory_id)} twice."
            for memory_id in run.replay.memory_after.listed_twice
        ]
        strays = "" if run.extracts else ", and nothing that no write made"
        return unless((*problems, *run.audit.of_strays), otherwise=f"Memory lists nothing twice{strays}.")


class NeighbourUntouched(Check):
    assertion = "neighbour_untouched"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and run.replay.memory_after.neighbour is not None

    def check(self, run: Observed) -> EvaluationReason:
        actions = (action for each in run.executed.steps for action in each.before)
        given = {stored_form(action.neighbour) for action in actions if isinstance(action, Neighbour)}
        held = {stored_form(each.text) for each in run.replay.memory_after.neighbour or () if each.state == "active"}
        lost, gained = sorted(given - held), sorted(held - given)
        problems = (
            f"The neighbouring Scope lost {listed(lost)}." if lost else None,
            f"The neighbouring Scope gained {listed(gained)}." if gained else None,
        )
        return unless(problems, otherwise="The neighbouring Scope holds what it was given, and nothing else.")


class ActionsDone(Check):
    assertion = "actions_carried_out"

    def applies(self, run: Observed) -> bool:
        return any(each.session.before for each in run.sessions) and run.replay.status == "completed"

    def check(self, run: Observed) -> EvaluationReason:
        problems = (f"Before session '{step.id}', {why}" for step in run.replay.steps for why in step.undone_actions)
        return unless(problems, otherwise="Each action found the Memory that it names.")


LEDGER_CHECKS = (
    RacesExplained(),
    WritesKept(),
    MemoryAccountedFor(),
    MemoryReadsAlike(),
    JournalInOrder(),
    ActionsDone(),
    NeighbourUntouched(),
)
