"""The manual's commands and links."""

import re
import shlex

import pytest
from support import ROOT

from harness.cli.main import COMMANDS, parse

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(rf"(?:^|[`$] ?| )(?:doit|powercontext-e2e) ((?:{'|'.join(COMMANDS)})\b[^`#&\n]*)", re.MULTILINE)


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


def test_a_new_workload_takes_the_three_commands_in_the_manual(project):
    steps = commands(first_block("docs/workloads.md"))
    assert len(steps) == 3
    for arguments in steps:
        project.run(*arguments).expect(0)
