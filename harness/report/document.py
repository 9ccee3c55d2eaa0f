"""A report as data: a title and sections. One Markdown and one HTML template render any such document."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

type TableRows = Sequence[Sequence[object]]
"""A table. Its first row is the header."""


class Tile(NamedTuple):
    """A headline figure. Its tone is a class in `page.css`."""

    figure: object
    label: str
    tone: str = ""


class Bullet(NamedTuple):
    text: str
    run: str | None = None
    """The folder of a run to link to, from the report's own folder."""


@dataclass(frozen=True)
class Section:
    title: str
    notes: Sequence[str] = ()
    table: TableRows = ()
    plots: Mapping[str, str] = field(default_factory=dict)
    """SVG markup by the plot's name."""
    bullets: Sequence[Bullet] = ()
    level: int = 2


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    introduction: Sequence[str] = ()
    headline: str | None = None
    """Markdown shows this where HTML shows the tiles."""
    tiles: Sequence[Tile] = ()

    def markdown(self, *, with_plots: bool = False) -> str:
        """With plots, the page needs `plot_files` beside it."""
        from harness.report.rendering import render_markdown

        return render_markdown("document.md.j2", report=self, with_plots=with_plots)

    def html(self) -> str:
        from harness.report.html import render_html

        return render_html("document.html.j2", report=self)

    def plot_files(self) -> dict[str, str]:
        """Each plot as an SVG file, by file name. It carries the colours that an HTML page would give it."""
        from harness.report.html import render_html

        ending = f"<style>{render_html('page.css')}</style></svg>"
        plots = (plot for section in self.sections for plot in section.plots.items())
        return {f"{name}.svg": str(svg).replace("</svg>", ending) for name, svg in plots}


def table_of(records: Iterable[Mapping[str, object]]) -> TableRows:
    """A table from rows that name their own columns."""
    rows = list(records)
    return [tuple(rows[0]), *(tuple(row.values()) for row in rows)] if rows else []
