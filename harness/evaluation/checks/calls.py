"""Holds the recorded answer to each `call` to what the scenario expects of it."""

from collections.abc import Iterator

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.actions.call import Call
from harness.catalog.actions.patterns import mismatch
from harness.catalog.actions.values import OWN_SCOPE, Kept, Names, Unresolved, numbered, resolved, shown
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evidence.replay import Reply


class CallsAnswered(Check):
    assertion = "calls_answered_as_expected"

    def applies(self, run: Observed) -> bool:
        return run.replay.status == "completed" and any(isinstance(action, Call) for action in run.workload.actions)

    def check(self, run: Observed) -> EvaluationReason:
        return unless(_problems(run), otherwise="Each call was answered as expected.")


def _problems(run: Observed) -> Iterator[str]:
    replies = {(each.step, each.reply.place): each.reply for each in run.replay.gateway or () if each.reply}
    names = {name: Kept(scope.id) for name, scope in run.replay.memory_after.scopes.items()}
    names[OWN_SCOPE] = Kept(run.replay.scope_id)
    calls = run.replay.gateway or ()
    cut_off = {(each.step, each.race.place) for each in calls if each.race and each.outcome == "unanswered"}
    for step in run.workload.steps:
        for place, call in step.actions.items():
            if not isinstance(call, Call):
                continue
            for number in range(1, call.repeat + 1):
                reply = replies.get((step.id, (*place, number)))
                if reply is None and (step.id, place[0]) in cut_off:
                    break
                try:
                    problem = _problem(call, number, reply, names)
                except Unresolved as why:
                    problem = str(why)
                if problem:
                    which = f"action {'.'.join(str(each + 1) for each in place)} of session '{step.id}'" + (
                        f", n={number}" if call.repeat > 1 else ""
                    )
                    yield f"{numbered(call.call, number)} ({which}): {problem}."
                if reply and (name := call.name_of(number)):
                    names[name] = Kept(reply.body, reply.etag)


def _problem(call: Call, number: int, reply: Reply | None, names: Names) -> str | None:
    if reply is None:
        call.request(names, number)  # raises, with the reason, if a reference is why
        return "it got no answer"
    if reply.status not in (call.status or range(200, 300)):
        wanted = " or ".join(map(str, call.status)) or "2xx"
        return f"the status should be {wanted}, and is {reply.status}: {shown(reply.body)}"
    if call.until is not None and (problem := mismatch(resolved(call.until, names, number), reply.body)):
        return f"after {call.within_seconds:g} s, {problem}"
    patterns = ({} if call.expect is None else call.expect, {"$holds": call.holds, "$lacks": call.lacks})
    return next(filter(None, (mismatch(resolved(each, names, number), reply.body) for each in patterns)), None)
