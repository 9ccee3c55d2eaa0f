"""HTML and XML from Jinja templates. Every value is escaped on its way out, unless it is `Markup`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from harness.report import plots
from harness.report.text import figure, one_line, printable


class _Environment(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja reaches a key only after an AttributeError, which doubles the time for a large page of plain data."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)


@cache
def _templates() -> Environment:
    templates = _Environment(
        loader=PackageLoader("harness.report"),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters |= {"shortened": one_line, "figure": figure, "marked": _marked}
    templates.globals["plots"] = plots
    return templates


def render_html(template: str, /, **values: object) -> str:
    """A page extends `page.html.j2`, and fills its `title` and `body` blocks."""
    return printable(_templates().get_template(template).render(values))


def _marked(text: str, expected: Sequence[str], forbidden: Sequence[str]) -> Markup:
    from harness.evaluation.marking import split_at_matches

    html = []
    for part, is_forbidden in split_at_matches(text, forbidden):
        if is_forbidden:
            html.append(f'<mark class="forbidden" title="forbidden">{escape(part)}</mark>')
        else:
            html += (
                f"<mark>{escape(each)}</mark>" if hit else escape(each)
                for each, hit in split_at_matches(part, expected)
            )
    return Markup("".join(html))
