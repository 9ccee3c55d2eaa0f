"""Files as people save them, and commands in the places where people run them."""

import os
import shutil
import subprocess
import time

import pytest
from pydantic import TypeAdapter, ValidationError
from support import BIN, Project, ask, checksum, remember, replace_in

from harness.catalog.lint.review import review
from harness.catalog.loading import load_catalog, load_workload
from harness.catalog.selection import select
from harness.cli.terminal import Terminal
from harness.config import Config
from harness.errors import InputError, SetupError, describe
from harness.execution.harbor.task_copy import copy_task
from harness.hosts.dialects import DIALECTS

FACT = remember("The café is in Zürich.")
PROBED = {"probes": [{"id": "p", "query": "Where is the café?", "expected_context": ["Zürich"]}]}
STRAYS = (".DS_Store", "Thumbs.db", "task.toml~", "tests/.test.sh.swp", "tests/__pycache__/a.pyc", "#task.toml#")
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def save_as(task, encoding, newline):
    for path in filter(os.path.isfile, task.rglob("*")):
        path.write_text(path.read_text("utf-8"), encoding, newline=newline)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Each task is pinned as it was first written, and then saved in another way."""
    project = Project(tmp_path_factory.mktemp("ordinary"))
    verifier = '[ "$(cat /tests/expected.txt)" = Zürich ] && echo 1 || echo 0'
    for name in ("bom", "crlf", "utf-16", "strays"):
        files = {"tests/expected.txt": "Zürich\n"}
        project.task(name, FACT, evaluation=PROBED, verifier=verifier, files=files, categories=["Acceptance"])
    tasks = project.catalog / "tasks"
    save_as(tasks / "bom", "utf-8-sig", "\r\n")
    save_as(tasks / "crlf", "utf-8", "\r\n")
    save_as(tasks / "utf-16", "utf-16", "\r\n")
    for name in STRAYS:
        project.write(f"tasks/strays/{name}", "stray")
    for lock in (tasks / "strays/.#task.toml", project.catalog / ".#bom.yaml"):
        lock.symlink_to("user@host.1234")
    project.write("~$bom.yaml", "\0")
    check = ',test "$NAMED/$UNNAMED" = given/default'
    config = '[environment.env]\nNAMED = "${CITY:-default}"\nUNNAMED = "${TOWN:-default}"\n'
    project.task("variables", FACT, check, evaluation=PROBED, config=config)
    env = {**C_LOCALE, "CITY": "given", "TOWN": "withheld"}
    project.acceptance("--database", "SQLite", "--task-env", "CITY", env=env).expect(0)
    return project


@pytest.mark.parametrize("name", ["bom", "crlf", "utf-16", "strays", "variables"])
def test_a_task_runs_as_it_was_meant_however_it_was_saved_and_in_any_locale(run, name):
    assert run.verdict(name) == "accepted"
    replay = run.replay(name)
    assert (replay["steps"][0]["input"], replay["harbor"]["rewards"]) == (FACT, {"reward": 1})


def test_validate_and_pin_agree_with_that_run(run):
    assert "5 workloads, no problems" in run.run("validate", run.catalog, env=C_LOCALE).expect(0).text
    assert "0 checksums updated" in run.run("pin", run.catalog, env=C_LOCALE).expect(0).text


@pytest.mark.parametrize("name", ["task.toml", "steps/s1/instruction.md", "tests/test.sh", "environment/Dockerfile"])
@pytest.mark.parametrize(("encoding", "cause"), [("cp1252", "is not UTF-8"), ("utf-16-le", "UTF-8")])
def test_an_encoding_that_could_only_be_guessed_is_refused_by_name(project, name, encoding, cause):
    manifest, path = project.task("t", FACT, evaluation=PROBED), project.catalog / "tasks/t" / name
    path.write_text(f"{path.read_text('utf-8')}\n# größer\n", encoding)
    (problem,) = review(load_workload(manifest, DIALECTS))
    assert str(path) in problem
    assert cause in problem


def test_a_task_keeps_its_data_and_whatever_its_author_pinned(project):
    files = {"environment/broken.sh": "echo\r\n", "tests/data.csv": "a\r\n", "environment/.notes.swp": "recover me"}
    workload = load_workload(project.task("t", FACT, evaluation=PROBED, files=files), DIALECTS)
    assert review(workload) == []
    assert checksum(copy_task(workload.task, project.folder / "copy")) == workload.spec.dataset.checksum


def test_a_broken_task_is_refused_in_words(project):
    manifest, task = project.task("t", FACT, evaluation=PROBED), project.catalog / "tasks/t"
    (task / "tests/data").symlink_to("absent")
    assert "tests/data: is a link that leads nowhere" in review(load_workload(manifest, DIALECTS))[0]
    (task / "tests/data").unlink()
    (task / "tests/data").symlink_to(manifest)
    assert "must stay within the task" in review(load_workload(manifest, DIALECTS))[0]
    (task / "tests/data").unlink()
    replace_in(task / "task.toml", '"s1"', '"s1"\nagent.timeout_sec = "long"')
    (problem,) = review(load_workload(manifest, DIALECTS))
    assert f"{task / 'task.toml'}: steps.0.agent.timeout_sec: Input should be a valid number" in problem
    assert "\n" not in problem


def test_letter_case_does_not_count_in_a_selection(project):
    for name, category in (("a", "smoke"), ("b", "Smoke"), ("c", "other")):
        project.scenario(name, FACT, categories=[category])
    catalog = load_catalog(project.catalog, DIALECTS)
    assert [each.id for each in select(catalog, [], ["SMOKE"])] == ["a", "b"]
    assert [each.id for each in select(catalog, ["C"], [])] == ["c"]


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("list >&-", 0, ""),
        ("list <&- >&- 2>&-", 0, ""),
        ("list >/dev/full", 3, "error: Standard output could not be written: No space left on device.\n"),
        ("list --id absent 2>&-", 2, ""),
        ("list --id absent 2>/dev/full", 2, ""),
    ],
)
def test_a_closed_or_full_output_never_reads_as_a_rejection(project, command, code, said):
    finished = project.run("-c", f'"$0" {command}', BIN / "powercontext-e2e", program=["sh"])
    assert (finished.code, finished.text) == (code, said)


def session(project, lines):
    text = f"schema: powercontext.session-replay/v1\nid: a\nsessions:\n  - id: s\n    input: Hello\n{lines}\n"
    return load_workload(project.write("a.yaml", text), DIALECTS).steps[0]


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        ("    expected_context:\n      - ticket #42", "ticket"),
        ("    expected_context:\n      - ticket  #42", "ticket"),
        ("    forbidden_output:\n      - press the # key", "press the"),
        ("    expected_answer: #general", ""),
        ("    expected_answer: It is ticket\n      #42 of course", "It is ticket"),
        ("    before:\n      - remember: 猫 🐈 is #1", "猫 🐈 is"),
        ("    expected_context: [1,250 euros]", "1"),
        ("    expected_context: [Porto, March 3, 2026]", "March 3"),
        ("    expected_answer: &mut self", "self"),
    ],
)
def test_text_that_yaml_may_have_cut_is_refused(project, lines, read):
    with pytest.raises(InputError, match=rf"a.yaml:[67]: sessions\[0\].* reads only '{read}'. Put quotes"):
        session(project, lines)


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        ('    expected_context:\n      - "ticket #42" # why', ("ticket #42",)),
        ("    expected_context: [C#, 1, 250,Porto] # why", ("C#", "1", "250", "Porto")),
        ("    expected_context: # why\n      - Porto  # why\n      #- Ghent\n    #expected_memory: [a]", ("Porto",)),
        ("    expected_answer: &city Porto\n    expected_context: [*city]", ("Porto",)),
        ("    expected_answer: # none yet\ncategories:\n  - a # why\nexecution:\n  max_steps: 5 # few", ()),
    ],
)
def test_ordinary_comments_and_lists_keep_their_meaning(project, lines, read):
    assert session(project, lines).expected_context == read


def test_acceptance_refuses_all_that_validate_calls_an_error_but_leaks(project):
    project.scenario("unsaid", FACT, {"input": ask("Where?"), "expected_context": ["Basel"]})
    project.scenario("reserved", {"id": "aux", "input": FACT})
    project.scenario("mistyped", ",powercontext.context qeury=x")
    project.scenario("twice", {"before": [{"remember": "Desk {n}", "repeat": 2}, {"forget": "Desk"}], "input": FACT})
    project.task("task", ",powercontext.remembr text=x", evaluation=PROBED)
    project.scenario("leaky", FACT, {"input": ask("Zürich?"), "expected_context": ["Zürich"]})
    found = project.run("validate", project.catalog).expect(2).text.splitlines()[1:]
    refused = project.acceptance().expect(2).text.removeprefix("error: ").splitlines()
    assert len(found) == 7
    assert set(refused) == {line for line in found if "leaks into" not in line}
    assert not list(project.output.rglob("replay.json"))


@pytest.mark.parametrize(
    ("session", "evaluation"),
    [
        ({}, {"probes": [{"id": "p", "query": "q", "expected_any": ["Basel", "Zürich"]}]}),
        ({}, {"probes": [{"id": "p", "query": "q", "expected_first": "Basel"}], "thresholds": {"probe_coverage": 0}}),
        ({"expected_memory": ["Basel"]}, {"capture_events": True}),
        ({"before": [{"revise": {"old": "Zu\u0308rich", "new": "Basel"}}], "expected_memory": ["in basel"]}, {}),
        ({"before": [{"remember": "End", "padded_to": 8000}], "expected_memory": ["note happened. End"]}, {}),
        ({"before": [{"capture": "Anything"}], "expected_memory": ["Basel"]}, {}),
        ({"input": ",powercontext.context 'Where is it?'"}, {}),
        ({"input": "powercontext.context is a tool. What does it do?"}, {}),
    ],
)
def test_what_could_pass_is_not_refused(project, session, evaluation):
    path = project.scenario("a", FACT, {"input": ask("Where?"), **session}, evaluation=evaluation)
    assert review(load_workload(path, DIALECTS)) == []


def test_ten_thousand_actions_are_reviewed_in_under_two_seconds(project):
    numbers = range(1, 3001)
    before = [{"remember": "Desk {n} is free.", "repeat": 7000, "padded_to": 8000}]
    before += [{"revise": {"old": f"Desk {n} is", "new": f"Desk {n} was"}} for n in numbers]
    expected, forbidden = [f"Desk {n} was" for n in numbers], [f"Desk {n} is" for n in numbers]
    fields = {"before": before, "expected_memory": [*expected, "Desk 0"], "forbidden_memory": forbidden}
    workload = load_workload(project.scenario("a", {"input": ask("Which?"), **fields}), DIALECTS)
    began = time.process_time()
    (problem,) = review(workload)
    assert time.process_time() - began < 2
    assert '"Desk 0"' in problem


def test_a_message_shows_the_cause(capsys):
    with pytest.raises(ValidationError) as invalid:
        TypeAdapter(dict[str, int]).validate_python({"size": "confidential"})
    failed = subprocess.CalledProcessError(1, ["git", "clone", "a b"], stderr=b"not found\n")
    errors = [SetupError("No room."), ExceptionGroup("inner", [TimeoutError(), SetupError("No room.")])]
    assert describe(ExceptionGroup("outer", errors)) == "No room.; TimeoutError"
    assert describe(invalid.value) == "size: Input should be a valid integer, unable to parse string as an integer"
    assert describe(failed) == "`git clone 'a b'` exited with status 1. not found"
    assert describe(shutil.Error([("a", "b", "a is a pipe")])) == "a is a pipe"
    Terminal(Config({})).table([("error", f"The server ended. Traceback: {'a frame ' * 500}KeyError: 'why'")])
    assert capsys.readouterr().out.endswith("a frame KeyError: 'why'\n")
