"""The manual's commands and links."""

import json
import os
import re
import shlex
import shutil

import pytest
from support import BIN, ROOT, replace_in
from test_sampling import CONVERSATION

from harness.cli.main import COMMANDS, parse
from harness.config import Config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DREAM = ROOT / "docs/dream.md"
COMMAND = re.compile(rf"(?:^|[`$] ?| )(?:doit|powercontext-e2e) ((?:{'|'.join(COMMANDS)})\b[^`#&\n]*)", re.MULTILINE)
# A block that holds one of these needs something that only its reader has, or is a test command itself.
NOT_FOR_HERE = ("OCEANBASE_URL", "CLIENT_SERVER_URL", "openclaw", "terminal-bench", "make ")


def runnable_lines(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line for block in blocks if not any(map(block.__contains__, NOT_FOR_HERE)) for line in block.splitlines()]


def commands(text):
    return [shlex.split(found) for found in COMMAND.findall(text)]


def first_block(page):
    return re.search(r"^```(?:sh|console)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    text = page.read_text()
    for arguments in commands(text):
        if len(arguments) > 1:  # a bare name only mentions the command
            parse(arguments, page.name, Config({}))
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_readmes_output_is_what_the_command_prints(project):
    shown = first_block("README.md")
    project.run("acceptance", "--id", "revised-fact").expect(0)
    printed = project.run(*commands(shown)[0]).expect(1).text

    def timeless(text):
        return re.sub(r"in [\d.]+ s", "", text).splitlines()

    assert timeless(printed) == timeless(shown)[1:]


def test_a_new_workload_takes_three_commands():
    assert len(commands(first_block("docs/workloads.md"))) == 3


def follow(page, project):
    """Runs a page's commands as a reader would in a checkout. Each must end with the exit code that the page says."""
    for name in ("dodo.py", "pyproject.toml"):
        (project.folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "examples", project.folder / "examples")
    (project.folder / "locomo10.json").write_text(json.dumps([CONVERSATION | {"sample_id": "conv-30"}]))
    project.env = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    return [
        project.run("-c", line, program=["sh"]).expect(1 if line.endswith("# rejected") else 0)
        for line in runnable_lines(page)
    ]


@pytest.mark.long
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != DREAM and runnable_lines(page)], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run_as_they_are_written(project, page):
    follow(page, project)


@pytest.mark.long
def test_the_dream_pages_example_reaches_its_gate_and_a_second_run_executes_nothing(project):
    *_, first, _, _ = follow(DREAM, project)
    assert len(first.work("executing")) == 4
    assert "Exit gate: awaiting review" in first.text

    example = project.folder / "examples/dream/experiment.yaml"
    second = project.run("dream", "experiment", example).expect(0)
    assert second.work("executing") == set()
    assert "Exit gate: stop." in second.text  # a scripted model ties with itself
    assert "4 of 4 scores are synthetic" in second.text
    [decision] = project.output.glob("dream/experiments/*/decision.json")
    assert json.loads(decision.read_bytes())["paired_difference"]["ties"] == 2

    assert "another `id`" in project.run("dream", "experiment", example, "--powercontext", "1.4.0").expect(2).text

    replace_in(example, "quality: 0.5", "quality: 0.01")
    moved = project.run("dream", "import", example, example.with_name("synthetic-scores.csv")).expect(2)
    assert "makes a new experiment" in moved.text
