"""Markdown from Jinja templates. Every value is escaped on its way out."""

from functools import cache
from typing import TYPE_CHECKING

from harness.report.environment import Templates
from harness.report.text import code_block, markdown_text

if TYPE_CHECKING:
    from harness.evaluation.result import Evaluation


@cache
def _templates() -> Templates:
    templates = Templates(finalize=markdown_text)
    templates.filters["code_block"] = code_block
    return templates


def render_markdown(template: str, /, **values: object) -> str:
    return _templates().get_template(template).render(values)


def render_report(evaluation: "Evaluation") -> str:
    return render_markdown("report.md.j2", result=evaluation, case=evaluation.case)
