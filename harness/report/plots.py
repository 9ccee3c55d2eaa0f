"""Plots as inline SVG: the same bytes for the same data, in the colours of the page's light or dark theme."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup, escape

from harness.report.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from harness.analysis.changes import Comparison
    from harness.analysis.pairs import Effect
    from harness.analysis.trials import Reliability

# Draw with these. Each stands for the CSS variable of the same name in `page.css`.
INK, MUTED, LINE, ACCENT, GOOD, BAD, ERROR, WARN = (f"#01020{number}" for number in range(8))
_VARIABLES = ("ink", "muted", "line", "accent", "good", "bad", "error", "warn")

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": LINE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": INK,
    "lines.solid_capstyle": "butt",
    "legend.frameon": False,
}


class Estimate(NamedTuple):
    label: str
    value: float
    interval: tuple[float, float] | None
    colour: str = ACCENT


def svg_plot(description: str, draw: "Callable[[Axes], object]", *, width: float = 7, height: float = 2.6) -> Markup:
    """`description` is what a screen reader says, and differs between the plots of one page. Sizes are inches."""
    from matplotlib import style
    from matplotlib.figure import Figure

    drawing = io.StringIO()
    with style.context(["default", {**_STYLE, "svg.hashsalt": description}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure = Figure(figsize=(width, height), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=[ACCENT, WARN, GOOD, ERROR, BAD, MUTED])
        draw(axes)
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(drawing, format="svg", transparent=True, metadata=no_metadata)
    svg = re.sub(r'<g id="[^"]*"', "<g", drawing.getvalue().partition("<svg")[2])
    svg = re.sub(r"(fill|stroke): #01020([0-7])", lambda found: f"{found[1]}: var(--{_VARIABLES[int(found[2])]})", svg)
    return Markup(f'<svg class="plot" role="img" aria-label="{escape(description)}"{svg}')


def interval_plot(description: str, estimates: Sequence[Estimate], *, lowest: float = 0) -> Markup:
    """One row for each share, as a dot on its interval. Differences of shares pass a `lowest` of -1."""

    def draw(axes: "Axes") -> None:
        for row, estimate in enumerate(estimates):
            if estimate.interval:
                axes.plot(estimate.interval, (row, row), color=estimate.colour, linewidth=5, alpha=0.35)
            axes.plot(estimate.value, row, "o", color=estimate.colour)
        if lowest < 0:
            axes.axvline(0, color=MUTED, linewidth=1)
        axes.set_yticks(range(len(estimates)), [one_line(estimate.label, 44) for estimate in estimates])
        axes.set(xlim=(lowest - 0.03, 1.03), ylim=(len(estimates) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(lambda share, _: f"{share:+.0%}" if lowest < 0 and share else f"{share:.0%}")
        axes.grid(axis="x")
        axes.tick_params(length=0, pad=6)
        axes.spines[:].set_visible(False)

    return svg_plot(description, draw, height=0.45 + 0.28 * len(estimates))


def difference_plot(description: str, rows: "Sequence[tuple[str, Effect | Comparison]]") -> Markup:
    differences = ((label, row.difference) for label, row in rows)
    estimates = [Estimate(label, each.mean, each.interval) for label, each in differences if each.mean is not None]
    return interval_plot(description, estimates, lowest=-1) if estimates else Markup()


def trials_plot(workloads: "Sequence[Reliability]") -> Markup:
    def estimate(each: "Reliability") -> Estimate:
        colour = GOOD if each.passed == each.trials else WARN if each.passed else BAD
        return Estimate(f"{each.database}/{each.workload}", each.passed / each.trials, each.interval, colour)

    return interval_plot("The pass rate of each workload, with its interval", [*map(estimate, workloads)])
