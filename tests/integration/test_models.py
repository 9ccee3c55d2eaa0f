"""Scenarios, model-backed runs and fact tracing. The scripted model stands in for the agent's."""

import json
import shutil

import pytest
from support import ROOT, Project, ask, checksum, judge_response, remember, replace_in

from harness.plumbing.local_http import serving

QUEUE = "The invoice queue lives in Redis."
QUESTION = "Where does the invoice queue live?"


def asking(fragment, query=QUESTION, *before):
    return {"before": list(before), "input": ask(query), "expected_context": [fragment]}


def add_workloads(project):
    project.scenario("unsaid", ",true", remember(QUEUE), asking("Kafka"))
    project.scenario("uncaptured", remember("Lunch is at noon."), QUEUE, asking("Redis"))
    project.scenario("unextracted", asking("Redis", QUESTION, {"capture": "invoice queue: Redis"}))
    project.scenario("forgotten", remember(QUEUE), asking("Redis", QUESTION, {"forget": "Redis"}))
    project.scenario("empty", remember(QUEUE), asking("Redis", "zebra xylophone"))
    project.scenario("cut", remember(f"The invoice queue {'is long and ' * 250} lives in Redis."), asking("Redis"))
    crowd = [{"remember": f"Invoice queue {number}."} for number in range(9)]
    wordy = f"The invoice queue {'and much else ' * 30} is in Redis."
    project.scenario("outranked", remember(wordy), asking("Redis", "invoice queue", *crowd))
    project.scenario(
        "unanswered", remember(QUEUE), {"input": "Think of the invoice queue.", "expected_context": ["Redis"]}
    )
    project.scenario(
        "conversation",
        {"input": f"Remember this: {QUEUE}", "expected_memory": ["Redis"]},
        {"input": QUESTION, "expected_context": ["Redis"], "expected_answer": "It is in Redis, says the evaluator."},
        evaluation={"budget": {"tokens": 1_000_000}},
    )
    project.scenario("endless", "```sh\ntrue\ntrue\ntrue\n```", ",true", execution={"max_steps": 2})
    project.scenario("settings", "```sh\nenv | grep ^BUB_M\n```", ",true", execution={"max_tokens": 300})
    project.scenario("no-model", ",env | grep ^BUB_")

    shutil.copytree(ROOT / "workloads/tasks/ledger-repair", task := project.catalog / "tasks/ledger-repair")
    manifest = project.write("ledger-repair.yaml", (ROOT / "workloads/ledger-repair.yaml").read_text())
    pinned = checksum(task)
    replace_in(task / "steps/hand-over/instruction.md", "rm -r clean", "rm -r clean total.txt")
    replace_in(manifest, pinned, checksum(task))


@pytest.mark.parametrize(
    ("name", "stage", "explanation"),
    [
        ("unsaid", "said", "No input"),
        ("uncaptured", "captured", "no write"),
        ("unextracted", "stored", "extraction left it out"),
        ("forgotten", "stored", "is forgotten"),
        ("empty", "retrieved", "was empty"),
        ("cut", "retrieved", "cut short"),
        ("outranked", "retrieved", "ranked too low: number 10"),
        ("unanswered", "answered", "agent"),
    ],
)
def test_the_report_names_the_stage_that_lost_a_fact(shared_run, name, stage, explanation):
    (fact,) = shared_run.evaluation(name)["facts"]
    assert fact["lost_at"] == stage
    assert explanation in fact["explanation"]
    assert f"**{stage}**" in shared_run.report(name)
    assert shared_run.verdict(name) == ("accepted" if stage == "answered" else "rejected")


def test_a_conversation_is_followed_from_speech_to_answer(shared_run):
    evaluation = shared_run.evaluation("conversation")
    assert evaluation["verdict"] == "accepted"
    assert all(evaluation["facts"][-1]["stages"].values())
    assert evaluation["environment"]["evidence_mode"] == "deterministic"
    assert {span["kind"] for span in evaluation["timeline"]} == {"run", "step", "model", "tool", "powercontext"}
    assert evaluation["cases"][0]["metrics"]["tokens"] > 0


def test_evaluator_fields_reach_neither_the_agent_nor_the_server(shared_run):
    files = [path for path in (shared_run.target("conversation") / "harbor-jobs").rglob("*") if path.is_file()]
    assert any(QUESTION in path.read_text() for path in files)
    assert not any("says the evaluator" in path.read_text() for path in files)
    assert "says the evaluator" not in json.dumps(shared_run.replay("conversation")["gateway"])


def test_max_steps_ends_a_session_and_max_tokens_reaches_the_agent(shared_run):
    assert [step["status"] for step in shared_run.replay("endless")["steps"]] == ["failed", "skipped"]
    assert "max_steps" in shared_run.evaluation("endless")["headline"]
    assert "BUB_MAX_TOKENS=300" in shared_run.replay("settings")["steps"][0]["output"]


def test_a_workload_without_a_model_is_given_none(shared_run):
    replay = shared_run.replay("no-model")
    assert "BUB_HOME" in replay["steps"][0]["output"]
    assert "BUB_MODEL" not in replay["steps"][0]["output"]
    assert replay["environment"]["models"]["agent"] is None


def test_long_horizon_acceptance_does_not_depend_on_the_reward(shared_run):
    assert shared_run.replay("ledger-repair")["harbor"]["rewards"] == {"reward": 0}
    assert shared_run.verdict("ledger-repair") == "accepted"


def test_a_declared_budget_is_checked_offline_from_the_stored_spans(shared_run, tmp_path):
    copy = Project(shutil.copytree(shared_run.folder, tmp_path / "copy"))
    replace_in(copy.catalog / "conversation.yaml", "tokens: 1000000", "tokens: 10")
    assert "The budget is 10 tokens" in copy.run("rescore", copy.target("conversation")).expect(1).text


def test_judgements_are_stored_against_what_they_judged(shared_run, tmp_path):
    copy = Project(shutil.copytree(shared_run.folder, tmp_path / "copy"))
    scenario, selection, calls = copy.catalog / "conversation.yaml", ["--scripted-model", "--id", "conversation"], []

    def scripted_judge(request):
        calls.append(chat := json.loads(request.body))
        return judge_response(chat, "Kafka" not in str(chat["messages"]), "Scripted.")

    assert "has no judgement" in copy.report("conversation")
    with serving(scripted_judge) as url:
        copy.env = {
            "POWERCONTEXT_E2E_JUDGE_MODEL": "openai-chat:judge",
            "OPENAI_BASE_URL": url,
            "OPENAI_API_KEY": "unused",
        }
        assert not copy.acceptance(*selection).expect(0).work("executing")
        assert copy.evaluation("conversation")["cases"][0]["scores"]["answer_quality"]["value"] == 1
        assert copy.evaluation("conversation")["environment"]["models"]["judge"] == "openai-chat:judge"
        assert not copy.replay("conversation")["judgements"]
        copy.run("rescore", copy.target("conversation"), "--output", "elsewhere").expect(0)
        assert "answer_quality" in (copy.folder / "elsewhere/eval-report.json").read_text()

        replace_in(scenario, "It is in Redis", "It is in Kafka")
        copy.acceptance(*selection).expect(0)
        assert "wrong" in copy.report("conversation")
        replace_in(scenario, "evaluation:", "evaluation:\n  judge: blocking")
        copy.run("rescore", copy.target("conversation")).expect(1)
        another = {"POWERCONTEXT_E2E_JUDGE_MODEL": "no-such-provider:judge"}
        assert "has no judgement" in copy.acceptance(*selection, env=another).expect(3).text
        replace_in(scenario, "It is in Kafka", "It is elsewhere")
        assert "has no judgement" in copy.run("rescore", copy.target("conversation")).expect(3).text
    assert len(calls) == 2


def test_a_model_must_be_configured_before_anything_starts(project):
    project.scenario("talk", "Hello.")
    assert "BUB_MODEL" in project.acceptance().expect(2).text
    assert "BUB_API_KEY" in project.acceptance(env={"BUB_MODEL": "openai:any"}).expect(2).text
    assert not project.output.exists()
