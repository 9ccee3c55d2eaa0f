"""HTML and XML from Jinja templates. Every value is escaped on its way out, unless it is `Markup`."""

from collections.abc import Sequence
from functools import cache

from markupsafe import Markup, escape

from harness.report import plots
from harness.report.environment import Templates
from harness.report.text import printable


@cache
def _templates() -> Templates:
    templates = Templates(autoescape=True)
    templates.filters["marked"] = _marked
    templates.globals["plots"] = plots
    return templates


def render_html(template: str, /, **values: object) -> str:
    """A page extends `page.html.j2`, and fills its `title` and `body` blocks."""
    return printable(_templates().get_template(template).render(values))


def _marked(text: str, expected: Sequence[str], forbidden: Sequence[str]) -> Markup:
    from harness.report.highlight import split_at_matches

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
