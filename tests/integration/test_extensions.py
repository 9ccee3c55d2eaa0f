"""Checks and samplers from a user's own package."""

import shutil

import pytest
from support import Project

CHECKS = """
from pydantic_evals.evaluators import Evaluator

class Brief(Evaluator):
    def evaluate(self, ctx):
        return all(len(entry.text) < 100 for entry in ctx.inputs.end.active)
"""
SAMPLERS = """
import json
from pathlib import Path
from harness import Sample, Sampler

class Lines(Sampler):
    source: Path
    most: int = 1
    folder: str = ""

    def samples(self, output, config):
        for word in self.source.read_text().split()[: self.most]:
            tell = {"id": "tell", "input": f",powercontext.remember kind=fact text={word}", "expected_memory": [word]}
            scenario = {"schema": "powercontext.session-replay/v1", "id": word, "sessions": [tell]}
            yield Sample(word, {f"{self.folder}{word}.yaml": json.dumps(scenario)})
"""
ENTRY_POINTS = """
[powercontext_harness.checks]
brief = mine.checks:Brief
[powercontext_harness.samplers]
lines = mine.samplers:Lines
absent = mine.samplers:Absent
"""


def with_package(folder):
    files = {
        "site/mine/__init__.py": "",
        "site/mine/checks.py": CHECKS,
        "site/mine/samplers.py": SAMPLERS,
        "site/mine-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1\n",
        "site/mine-1.dist-info/entry_points.txt": ENTRY_POINTS,
        "words.txt": "porto ghent Bad!",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Project(folder, {"PYTHONPATH": "site", "PYTHONDONTWRITEBYTECODE": "1"})


def sample(project, name="lines", *options):
    return project.run("sample", name, "words.txt", "--output", "catalog", *options)


def edit(project, name, old, new):
    path = project.folder / "site" / name
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    project = with_package(tmp_path_factory.mktemp("extended"))
    sample(project).expect(0)
    project.acceptance().expect(0)
    return project


@pytest.fixture
def copy(accepted, tmp_path):
    return Project(shutil.copytree(accepted.folder, tmp_path / "copy"), accepted.env)


def test_a_users_check_is_in_the_report_and_its_version_is_an_input(copy):
    assert "| Brief | pass |" in copy.report("porto")
    assert copy.status() == {"sqlite/porto": "nothing"}
    edit(copy, "mine-1.dist-info/METADATA", "Version: 1", "Version: 2")
    assert copy.status() == {"sqlite/porto": "evaluate"}


def test_an_edited_check_rejects_the_stored_evidence(copy):
    edit(copy, "mine/checks.py", "< 100", "< 3")
    said = copy.acceptance().expect(1).text
    assert "The check Brief failed." in said
    assert "(0 executed)" in said


def test_a_check_that_raises_loses_only_itself(copy):
    edit(copy, "mine/checks.py", "< 100", "< 1 / 0")
    assert "Evaluating Brief failed: ZeroDivisionError" in copy.acceptance().expect(3).text
    assert "| expected_memory_recorded | pass |" in copy.report("porto")


def test_a_broken_check_is_refused_by_name(copy):
    edit(copy, "mine/checks.py", "from pydantic_evals", "from missing")
    said = copy.acceptance().expect(2).text
    assert "The package mine 1 adds 'brief = mine.checks:Brief'" in said
    assert "No module named 'missing'" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["line"], "Did you mean 'lines'?"),
        (["absent"], "The package mine 1 adds 'absent = mine.samplers:Absent'"),
        (["lines", "--most", "many"], "most: Input should be a valid integer"),
        (["lines", "--most", "3"], "Bad!.yaml"),
        (["lines", "--folder", "../"], "lies outside the catalog"),
    ],
)
def test_a_sample_that_cannot_be_made_is_refused_and_nothing_is_written(tmp_path, arguments, message):
    project = with_package(tmp_path)
    assert message in sample(project, *arguments).expect(2).text
    assert not project.catalog.exists()
