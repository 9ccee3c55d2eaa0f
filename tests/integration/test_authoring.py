"""Writing a workload: `new`, `pin`, `validate`, `list`, the schemas, and the examples in the docs."""

import json
import re
import shlex

import jsonschema
import pytest
import yaml
from support import ROOT, ask, checksum, remember, replace_in

from harness.catalog.authoring.pinning import pin
from harness.catalog.documents.yaml_text import read_yaml
from harness.catalog.lint.review import review
from harness.catalog.loading import load_catalog, load_workload, workload_files
from harness.hosts.dialects import DIALECTS

FACT = remember("The cache is Valkey.")


def add_workloads(project):
    project.run("new", "my-fact", "--manifest", project.catalog).expect(0)
    project.run("new", "null", "--harbor", "--manifest", project.catalog).expect(0)


def test_a_new_workload_passes_as_it_is(shared_run):
    assert [shared_run.verdict(name) for name in ("my-fact", "null")] == ["accepted", "accepted"]


def test_the_commands_that_new_prints_validate_and_select_the_workload(project):
    said = project.run("new", "my-fact").expect(0).text
    project.run("new", "null", "--harbor").expect(0)
    validate, (command, *selection) = (shlex.split(line)[1:] for line in said.splitlines()[1:])
    assert "2 workloads, no problems" in project.run(*validate).expect(0).text
    assert command == "acceptance"
    assert re.findall(r"sqlite/\S+", project.run("status", *selection).expect(0).text) == ["sqlite/my-fact"]


def test_new_replaces_nothing_and_stays_in_its_folder(project):
    path = project.scenario("mine", FACT, id="taken")
    written = path.read_bytes()
    for name, message in (("mine", "already exists"), ("taken", "is taken by"), ("../up", "lower-case letters")):
        assert message in project.run("new", name, "--manifest", project.catalog).expect(2).text
    assert [each for each in project.folder.rglob("*") if each.is_file()] == [path]
    assert path.read_bytes() == written


def test_list_shows_what_each_workload_is_and_needs(project):
    text = project.run("list", "--category", "generation", "--id", "abstention").expect(0).text
    assert re.search(r"source-to-memory +scenario +acceptance, generation +generation +Grounding", text)
    [header, *rows], total = text.splitlines()[:-2], text.splitlines()[-1]
    assert (header.split()[0], total) == ("WORKLOAD", f"{len(rows)} workloads.")
    assert [row.split()[0] for row in rows if not re.search(r"\bgeneration\b", row)] == ["abstention"]


def test_pin_repairs_an_edited_task_and_changes_nothing_while_another_is_broken(project):
    project.run("new", "edited", "--harbor", "--manifest", project.catalog).expect(0)
    manifest, task = project.catalog / "edited.yaml", project.catalog / "tasks/edited"
    before, old = manifest.read_text(), checksum(task)
    replace_in(task / "steps/capture/instruction.md", "nightly", "weekly")
    broken = project.write("broken.yaml", before.replace("task_id: edited", "task_id: absent"))
    assert "broken.yaml:6" in project.run("pin", project.catalog).expect(2).text
    assert manifest.read_text() == before

    broken.unlink()
    assert "1 checksum updated" in project.run("pin", "--manifest", project.catalog).expect(0).text
    assert manifest.read_text() == before.replace(old, checksum(task)) != before


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "\n  path: tasks\n  task_id: t\n  checksum: 'old'  # why",
            "\n  path: tasks\n  task_id: t\n  checksum: 'SUM'  # why",
        ),
        (
            "\n  checksum: # later\n  path: tasks\n  task_id: t",
            "\n  checksum: SUM # later\n  path: tasks\n  task_id: t",
        ),
        ("\n    path: tasks\n    task_id: t", "\n    path: tasks\n    checksum: SUM\n    task_id: t"),
        (" {path: tasks, task_id: t}", " {path: tasks, checksum: SUM, task_id: t}"),
    ],
)
def test_pin_keeps_every_other_byte(project, before, after, encoding, newline):
    path = project.task("t", FACT, evaluation={})

    def saved(dataset):
        text = (
            f"# 小白 🐈 checksum: old\nschema: powercontext.e2e-task/v1\nid: t\ncategories: [a]\ndataset:{dataset}\n"
            "execution: {}\nevaluation: {probes: [{id: p, query: q}]}\n"
        )
        return text.replace("\n", newline).encode(encoding)

    path.write_bytes(saved(before))
    assert pin(read_yaml(path)).content == saved(after.replace("SUM", checksum(project.catalog / "tasks/t")))


def test_validate_reports_the_problems_of_every_file_at_once(project):
    leaky = {"probes": [{"id": "p", "query": "Is the cache valkey?", "expected_context": ["Valkey"]}]}
    project.task("leaky", FACT, ask("Is it Valkey?"), evaluation=leaky)
    project.write("tasks/leaky/stray.txt", "")
    project.scenario("typos", {"input": FACT, "expected_memroy": ["x"]}, {"inptu": "x"})
    project.write("broken.yaml", "id: [")
    text = project.run("validate", project.catalog).expect(2).text
    expected = (
        "6 problems",
        "not valid YAML",
        "'expected_memory'?",
        "'input'?",
        "has the checksum",
    )
    assert all(part in text for part in (*expected, "leaks into the probe's query", "instruction of step 's2'")), text


@pytest.mark.parametrize(
    ("session", "message"),
    [
        ({"input": ask("Is it Valkey?"), "expected_context": ["valkey"]}, "leaks into the session's own input"),
        ({"input": "Is the cache Valkey or not?", "expected_answer": "Valkey"}, "leaks into the session's own input"),
        ({"input": ask("Which cache?"), "expected_context": ["Redis"]}, 'nothing before this stores "Redis"'),
        ({"input": ask("Which cache?"), "before": [{"forget": "valkey"}]}, 'stores exactly "valkey"'),
        ({"input": ask("Which?"), "expected_output": ["a b"], "forbidden_output": ["b"]}, "is part of the expected"),
        ({"input": remember("It's here.")}, "quote that is never closed"),
        ({"input": ",powercontext.remember text=“two words”"}, "stands alone"),
        ({"input": ",powercontext.remembr text=x"}, "Did you mean 'powercontext.remember'?"),
        ({"input": ",powercontext.search query=x limt=1"}, "Did you mean 'limit'?"),
        ({"input": ",powercontext.context query=''"}, "needs query='...'"),
        ({"input": "\uff0cpowercontext.context query=x"}, "lacks the comma"),
        ({"input": "powercontext.context query=x"}, "lacks the comma"),
    ],
)
def test_validate_finds_what_would_be_blamed_on_the_server(project, session, message):
    (problem,) = review(load_workload(project.scenario("a", FACT, session), DIALECTS))
    assert re.match(r".*a\.yaml:\d+: sessions\[1\]", problem)
    assert message in problem


def test_the_built_in_catalog_is_valid():
    assert [problem for workload in load_catalog(ROOT / "workloads", DIALECTS) for problem in review(workload)] == []


def test_the_examples_in_the_docs_are_valid(project):
    examples = re.findall(
        r"```yaml\n(schema: powercontext.session.*?)```", (ROOT / "docs/workloads.md").read_text(), re.S
    )
    assert examples
    for example in examples:
        assert review(load_workload(project.write("example.yaml", example), DIALECTS)) == []


def test_the_published_schemas_are_current_and_fit_the_catalog(project):
    project.run("validate", "--write-schemas", "schemas").expect(0)
    validators = {}
    for path in (project.folder / "schemas").iterdir():
        assert path.read_text() == (ROOT / "schemas" / path.name).read_text(), "run validate --write-schemas schemas"
        schema = json.loads(path.read_text())
        validators[schema["properties"]["schema"]["const"]] = jsonschema.Draft202012Validator(schema)
    for path in workload_files(ROOT / "workloads"):
        document = yaml.safe_load(path.read_bytes())
        validators[document["schema"]].validate(document)
        assert not validators[document["schema"]].is_valid(document | {"evaluation": {"probse": []}})


@pytest.mark.parametrize("checksum_entry", ["checksum: &pinned abc", "checksum"])
def test_pin_refuses_what_it_could_only_corrupt(project, checksum_entry):
    path = project.task("t", FACT, evaluation={})
    text = "schema: powercontext.e2e-task/v1\nid: t\ncategories: [a]\n"
    text += f"dataset: {{path: tasks, task_id: t, {checksum_entry}}}\n"
    path.write_text(text := f"{text}execution: {{}}\nevaluation: {{probes: [{{id: p, query: q}}]}}\n")
    assert "must be one plain word" in project.run("pin", path).expect(2).text
    assert path.read_text() == text
