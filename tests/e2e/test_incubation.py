"""The baseline of Experience incubation. Its cursor is seen in the windows of Sources that the model is shown."""

from deployment import BETTER_EXPERIENCE, EXPERIENCE, Scope, account, eventually

SCHEDULED = {"POWERCONTEXT_SERVER_RUNTIME_EXPERIENCE_SCHEDULE_SECONDS": "0.5"}


def test_each_task_outcome_is_incubated_once_and_a_failed_window_is_kept(pinned, model):
    scope = Scope(pinned, "incubation")

    def outcome(name, experience):
        return scope.capture(f"{scope.id}-{name}", account(experience), kind="task-outcome")

    def windows():
        return [
            [each["evidence_id"].rpartition("-")[2] for each in asked["evidence"]] for asked in model.asked(scope.id)
        ]

    first, second = outcome("first", EXPERIENCE), outcome("second", BETTER_EXPERIENCE)
    scope.capture(f"{scope.id}-chat", account({**EXPERIENCE, "lesson": "Not a task outcome."}))
    model.turns[scope.id] = [lambda answer: {"candidates": [{**answer["candidates"][0], "evidence_ids": ["invented"]}]}]

    pinned.restart(**SCHEDULED)  # the server tries a failed window again after about half a minute
    eventually(lambda: len(scope.candidates()) >= 2)

    assert windows() == [["first", "second"], ["first", "second"]]
    proposed = {each["proposal"]["lesson"]: (each["source_refs"], each["artifact_refs"]) for each in scope.candidates()}
    assert proposed == {EXPERIENCE["lesson"]: ([first], []), BETTER_EXPERIENCE["lesson"]: ([second], [])}

    third = outcome("third", {**EXPERIENCE, "lesson": "Time each migration on a copy first."})
    eventually(lambda: len(scope.candidates()) >= 3)

    assert windows()[2:] == [["third"]]
    assert [(each["family"], each["target"]) for each in scope.candidates()] == [("experience", None)] * 3
    assert scope.statistics()["inventory"]["sources"]["memory_processed"] == 0  # Memory has a cursor of its own
    assert scope.heads("experience") == []
    [candidate] = [each for each in scope.candidates() if each["source_refs"] == [third]]
    assert scope.post("/v1/experience/get", artifact=scope.approve(candidate))["source_refs"] == [third]
