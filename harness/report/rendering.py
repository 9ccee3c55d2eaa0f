"""Markdown from Jinja templates. Every value is escaped on its way out."""

from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.text import figure, markdown_text, one_line

if TYPE_CHECKING:
    from harness.evaluation.result import Evaluation


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("harness.report"),
        undefined=StrictUndefined,
        finalize=markdown_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters |= {"shortened": one_line, "figure": figure}
    return templates


def render_markdown(template: str, /, **values: object) -> str:
    return _templates().get_template(template).render(values)


def render_report(evaluation: "Evaluation") -> str:
    return render_markdown("report.md.j2", result=evaluation, case=evaluation.case)
