"""PowerContext on against off, through the real command and the scripted model."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support import ROOT, Project, ask

SHIPPED = ("--id", "release-window", "--id", "upload-limit")
OUTCOME = {"comparison": "task-outcome"}
SPOKEN = {"execution": {"model": True}, "categories": ["paired"]}
LOOK_AROUND = """```sh
echo "settings: $(env | grep -c ^POWERCONTEXT_)"
```"""


def paired(project, *arguments):
    return project.run("paired", "--manifest", project.catalog, "--scripted-model", *arguments)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("paired"))
    shutil.copytree(ROOT / "workloads/paired", project.catalog)
    project.task("looks-around", LOOK_AROUND, evaluation=OUTCOME, **SPOKEN)
    project.task("never-captures", ",true", ask("Anything?"), evaluation={"recall_step": "s2"}, categories=["paired"])
    project.task(
        "too-slow", ",sleep 600", evaluation=OUTCOME, config="[agent]\ntimeout_sec = 1\n", categories=["paired"]
    )
    project.first_run = paired(project, "-n", "1")
    project.result = json.loads((project.output / "paired/paired.json").read_bytes())
    project.junit = ElementTree.parse(project.output / "paired/junit.xml")
    return project


def replay(project, name):
    return project.replay(name, "paired/sqlite")


def test_the_arms_take_turns_to_go_first(ran):
    started = [line.split()[1] for line in ran.first_run.text.splitlines() if line.startswith("executing")]
    assert [name.rstrip(":").rpartition(".")[2] for name in started[:6]] == ["off", "on", "on", "off", "off", "on"]


def test_the_off_arm_has_no_plugin_or_setting(ran):
    on, off = (replay(ran, f"looks-around.{arm}") for arm in ("on", "off"))
    assert "settings: 0" in off["steps"][0]["output"]
    assert "settings: 0" not in on["steps"][0]["output"]
    assert (on["steps"][0]["plugin_loaded"], off["steps"][0]["plugin_loaded"]) == (True, False)
    assert not off["gateway"] and not off["capture_records"]
    recall = replay(ran, "release-window.off")["steps"][-1]
    assert (recall["output"], recall["rewards"]) == ("I do not know.", {"reward": 0})
    assert "not found" in replay(ran, "never-captures.off")["steps"][1]["error"], "Bub knows none of its commands"


def test_an_on_run_that_never_captured_is_an_integration_failure_counted_apart(ran):
    assert "Integration failure: The agent captured nothing before step 's2'" in ran.first_run.expect(3).text
    overall = ran.result["overall"]
    assert overall["on"]["endings"] == {"passed": 3, "failed": 1, "integration failure": 1, "error": 0}
    assert overall["off"]["endings"] == {"passed": 1, "failed": 3, "integration failure": 0, "error": 1}
    assert [overall["difference"][count] for count in ("wins", "losses", "ties")] == [2, 0, 2]
    assert [case.get("name") for case in ran.junit.findall(".//testcase[error]")] == [
        "never-captures.on",
        "never-captures.off",
    ]
    assert [case.get("name") for case in ran.junit.findall(".//testcase[failure]")] == ["too-slow.on"]


def test_an_arm_that_ran_out_of_time_gets_no_second_try(ran):
    assert not paired(ran, "--id", "too-slow").expect(1).work("executing")


def test_two_wins_out_of_two_are_insufficient_evidence(ran):
    text = paired(ran, *SHIPPED).expect(0).text
    assert "(0 executed)" in text
    assert "+100% (-35% to +100%); 2 won, 0 lost, 0 tied; p = 0.5" in text
    for shown in (text, *((ran.output / "paired" / name).read_text() for name in ("report.md", "index.html"))):
        assert "insufficient evidence" in shown


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"recall_step": "s1"}, "'s1' must be a step after the first"),
        ({"recall_step": "recall"}, "The task has: s2"),
        ({"probes": [{"id": "any", "query": "any"}]}, "Run it with `acceptance`"),
    ],
)
def test_a_workload_that_cannot_be_paired_is_refused(project, evaluation, message):
    project.task("a", ",true", ",true", evaluation=evaluation)
    assert message in paired(project, "--id", "a").expect(2).text
    if "recall_step" in evaluation:
        assert message in project.run("validate", project.catalog).expect(2).text
