"""Whose fault a failure was decides the verdict."""

import pytest
from pydantic_evals.evaluators import Evaluator
from recorded import MANIFEST, REPLAYS, SCENARIO, failed_checks, put, scored

from harness.evaluation.checks import users
from harness.evaluation.checks.memory import ProbesRan
from harness.report.html import _templates
from harness.report.rendering import render_report

REQUEST = 'POST /v1/memory/remember {"text": "<b>Oslo</b>"}'
FRAMES = [f'  File "store.py", line {number}, in write' for number in range(200)]
TRACEBACK = "\n".join(["Traceback (most recent call last):", *FRAMES, "    ```", "KeyError: 'revision'\n"])
EXPECTS_FAILURE = put("task.evaluation", {"expected_execution": {"collect-all": "failed", "fail-fast": "failed"}})
PAIRED = put("task.evaluation", {"recall_step": "recall"})


def stopped_by(blame):
    """The run ends in its first step, with nothing read afterwards."""

    def edit(replay):
        fault = {"blame": blame, "message": "It answered 500.", "request": REQUEST, "traceback": TRACEBACK}
        replay |= {"status": "failed", "failure": blame, "errors": [fault["message"]], "faults": [fault]}
        replay |= {"probes": [], "memory_after": {}, "native_artifacts": [], "resolved_instructions": []}
        replay |= {"steps": [], "gateway": [], "harbor": {}}

    return edit


@pytest.mark.parametrize("name", sorted(path.stem for path in REPLAYS.glob("*.json")))
def test_a_real_run_is_accepted(name):
    assert scored(name).verdict == "accepted"


@pytest.mark.parametrize("workload", [[SCENARIO], [MANIFEST], [MANIFEST, EXPECTS_FAILURE]])
@pytest.mark.parametrize(
    ("blame", "verdict"), [("build", "rejected"), ("provider", "error"), ("infrastructure", "error")]
)
def test_the_verdict_follows_the_blame_and_no_fact_is_called_lost(workload, blame, verdict):
    result = scored(*workload, stopped_by(blame))
    assert (result.verdict, result.facts, result.questions) == (verdict, (), ())


@pytest.mark.parametrize(("arm", "verdict", "ending"), [("on", "rejected", "failed"), ("off", "error", "error")])
def test_a_broken_build_fails_the_on_arm_and_never_counts_against_the_off_arm(arm, verdict, ending):
    result = scored(MANIFEST, PAIRED, put("arm", arm), stopped_by("build"))
    assert (result.verdict, result.case.labels["arm_ending"].value) == (verdict, ending)


def test_the_headline_gives_the_request_and_the_cause_and_the_pages_the_whole_traceback():
    result = scored(SCENARIO, stopped_by("build"))
    assert REQUEST in result.headline and "KeyError: 'revision'" in result.headline
    assert "store.py" not in result.headline
    report = render_report(result)
    assert all(f"\n    {line}\n" in report for line in (REQUEST, *TRACEBACK.splitlines()))
    page = str(_templates().get_template("run.html.j2").module.evidence(result.model_dump(mode="json")))
    assert page.count("store.py") == len(FRAMES) and "&lt;b&gt;Oslo" in page and "<b>Oslo" not in page


def test_the_report_says_how_the_run_was_set_up():
    settings = {"shared_server": False, "stock": True, "harness_settings": {"TIMEOUT": "120"}}
    result = scored(SCENARIO, lambda replay: replay["environment"].update(settings))
    log = f"harbor-jobs/{result.case.attributes['run_id']}/server.log"
    assert all(part in render_report(result) for part in ("this run alone", "--stock", "TIMEOUT=120", log))


def test_a_users_check_may_be_async_and_cannot_hide_one_of_ours(monkeypatch):
    class Namesake(Evaluator):
        async def evaluate(self, ctx):
            return {"recall_probes_ran": True, "entries": 2}

    monkeypatch.setattr(users, "users_checks", lambda: [Namesake()])
    monkeypatch.setattr(ProbesRan, "check", lambda self, run: 1 / 0)
    result = scored(SCENARIO)
    assert (result.verdict, failed_checks(result)) == ("error", ["recall_probes_ran"])
    assert result.case.assertions["recall_probes_ran_2"].value is True
    assert result.case.scores["entries"].value == 2


def test_a_check_that_raises_loses_only_itself(monkeypatch):
    whole = scored(SCENARIO)
    monkeypatch.setattr(ProbesRan, "check", lambda self, run: 1 / 0)
    result = scored(SCENARIO)
    assert (result.verdict, failed_checks(result)) == ("error", ["recall_probes_ran"])
    assert result.case.assertions.keys() == whole.case.assertions.keys()
