"""`sample locomo`, on a synthetic file in LoCoMo's format."""

import json
import re
import shutil

import pytest
from support import Project, replace_in


def turn(dia_id, speaker, text):
    return {"dia_id": dia_id, "speaker": speaker, "text": text}


def question(text, category, *evidence):
    return {"question": text, "answer": "GOLD ANSWER", "evidence": evidence, "category": category}


CONVERSATION = {
    "sample_id": "conv-1",
    "conversation": {
        "speaker_a": "A",
        "session_10": [turn("D10:1", "A", 'The kiln\'s cracked; "$(repairs)" start\nin June. ')],
        "session_10_date_time": "1:00 pm on 9 May, 2023",
        "session_2": [turn("D2:1", "A", "I bought a pottery kiln."), turn("D2:2", "B", "Lovely weather today.")],
    },
    "qa": [
        question("What pottery tool was bought?", 4, "D2:1"),
        question("When do repairs start?", 2, "D2:02; D:10:1"),
        question("Which instrument gets played?", 4, "D2:2"),
        question("Is anything known?", 3, "D7:7"),
    ],
}


def sample(project, conversation="conv-1"):
    return project.run("sample", "locomo", "locomo.json", "--conversation", conversation, "--output", "catalog")


def add_workloads(project):
    (project.folder / "locomo.json").write_text(json.dumps([CONVERSATION]), encoding="utf-8-sig")
    return sample(project).expect(0).text


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sample"))
    project.said = add_workloads(project)
    return project


@pytest.fixture
def copy(sampled, tmp_path):
    return Project(shutil.copytree(sampled.folder, tmp_path / "moved"))


def test_the_agent_stores_every_turn_in_time_order(shared_run):
    assert shared_run.verdict("locomo-conv-1") == "accepted"
    assert [
        each["text"] for each in shared_run.replay("locomo-conv-1")["gateway"] if each["operation"] == "remember"
    ] == [
        "A: I bought a pottery kiln.",
        "B: Lovely weather today.",
        'A: The kiln\'s cracked; "$(repairs)" start\nin June.',
    ]


def test_questions_answers_and_gold_marks_stay_out_of_the_task(sampled):
    task = "".join(path.read_text() for path in (sampled.catalog / "tasks").rglob("*") if path.is_file())
    assert "pottery kiln" in task
    assert not any(gold in task for gold in ("GOLD ANSWER", "D2:", *(each["question"] for each in CONVERSATION["qa"])))


def test_the_report_gives_recall_by_category_and_says_that_it_is_a_sample(sampled, shared_run):
    report = shared_run.report("locomo-conv-1")
    rows = ("| 2 temporal | 1 | 1 | 100% |", "| 4 single-hop | 1 | 2 | 50% |", "| **All** | 2 | 3 | 67% |")
    assert all(part in report for part in (*rows, "not a benchmark score", "locomo-whole-conversation/v1"))
    assert "no gold turn: conv-1:q004." in sampled.said


def test_a_sample_that_would_not_load_is_not_written(project):
    too_long = CONVERSATION | {"qa": [question("Why? " * 2000, 4, "D2:1")]}
    (project.folder / "locomo.json").write_text(json.dumps([too_long]))
    assert "8192" in sample(project).expect(2).text
    assert not project.catalog.exists()


def test_a_changed_source_fails_loading_though_its_run_was_fresh(shared_run, tmp_path):
    copy = Project(shutil.copytree(shared_run.folder, tmp_path / "moved"))
    assert copy.status("--id", "locomo-conv-1") == {"sqlite/locomo-conv-1": "nothing"}
    replace_in(copy.folder / "locomo.json", "Lovely", "Foul")
    assert "is not the file that was sampled" in copy.acceptance("--id", "locomo-conv-1").expect(2).text


def test_an_unknown_case_id_fails_loading(copy):
    replace_in(copy.catalog / "locomo-conv-1.yaml", "conv-1:q003", "conv-1:q005")
    assert "has no case 'conv-1:q005'" in copy.acceptance().expect(2).text


def test_a_case_may_be_a_session_or_turn_as_in_powercontexts_own_manifests(copy):
    replace_in(copy.catalog / "locomo-conv-1.yaml", "- conv-1:q003", "- D2\n  - D10:1\n  - D3")
    text = copy.run("validate", copy.catalog).expect(2).text
    assert re.findall("has no case '(.*)'", text) == ["D3"]


def test_sampling_again_gives_the_same_files_and_replaces_none(copy, sampled):
    assert "already exists" in sample(copy).expect(2).text
    shutil.rmtree(copy.catalog)
    sample(copy).expect(0)
    assert (copy.catalog / "locomo-conv-1.yaml").read_bytes() == (sampled.catalog / "locomo-conv-1.yaml").read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([CONVERSATION | {"sample_id": "conv-11"}]), "Did you mean 'conv-11'?"),
        (json.dumps([CONVERSATION | {"qa": [{"category": 1}]}]), "0.qa.0.question: Field required"),
        (json.dumps([CONVERSATION | {"qa": []}]), "no question"),
        (json.dumps([CONVERSATION], indent=1)[:200], "at line"),
    ],
)
def test_a_bad_source_is_named_and_nothing_is_written(project, content, message):
    (project.folder / "locomo.json").write_text(content)
    assert message in sample(project).expect(2).text
    assert not project.catalog.exists()
