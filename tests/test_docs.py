"""The manual's commands and links."""

import json
import os
import re
import shlex

import pytest
from support import BIN, ROOT
from test_sampling import CONVERSATION

from harness.cli.main import COMMANDS, parse

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
            parse(arguments, page.name)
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


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_lines(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_as_they_are_written(project, page):
    for name in ("dodo.py", "pyproject.toml", "examples"):
        (project.folder / name).symlink_to(ROOT / name)
    (project.folder / "locomo10.json").write_text(json.dumps([CONVERSATION | {"sample_id": "conv-30"}]))
    project.env = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    for line in runnable_lines(page):
        project.run("-c", line, program=["sh"]).expect(1 if line.endswith("# rejected") else 0)
