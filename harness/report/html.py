"""HTML and XML from Jinja templates. Every value is escaped on its way out, unless it is `Markup`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.text import one_line, printable


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("harness.report"),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters["shortened"] = one_line
    return templates


def render_html(template: str, /, **values: object) -> str:
    """A page extends `page.html.j2`, and fills its `title` and `body` blocks."""
    return printable(_templates().get_template(template).render(values))
