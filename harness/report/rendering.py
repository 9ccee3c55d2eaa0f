"""Markdown from Jinja templates. Every value is escaped on its way out."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.outcome import Outcome
from harness.report.text import markdown_text, one_line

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
    templates.filters["shortened"] = one_line
    return templates


def render_markdown(template: str, /, **values: object) -> str:
    return _templates().get_template(template).render(values)


def render_report(evaluation: "Evaluation") -> str:
    return render_markdown("report.md.j2", result=evaluation, case=evaluation.case)


def render_summary(outcomes: Sequence[Outcome]) -> str:
    matrix: dict[str, dict[str, Outcome]] = {}
    for outcome in outcomes:
        matrix.setdefault(outcome.workload, {})[outcome.database] = outcome
    return render_markdown(
        "summary.md.j2",
        outcomes=outcomes,
        matrix=matrix,
        databases=list(dict.fromkeys(outcome.database for outcome in outcomes)),
        counts=Counter(outcome.verdict for outcome in outcomes),
    )
