"""The plots of a campaign's report."""

from itertools import pairwise
from typing import TYPE_CHECKING

from markupsafe import Markup

from harness.campaign.results.findings import Analysis
from harness.report.plots import ACCENT, BAD, ERROR, GOOD, MUTED, Estimate, interval_plot, svg_plot
from harness.report.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OUTCOMES = {"accepted": GOOD, "rejected": BAD, "error": ERROR, "missed": MUTED}
_MAX_LINES = 6
_MAX_CAPABILITIES = 40
_HOUR = 3600


def trend_plots(analysis: Analysis) -> dict[str, Markup]:
    periods = analysis.periods()
    hours = [start / _HOUR for start in periods]
    window = analysis.campaign.plan.window / _HOUR
    gap = min((later - earlier for earlier, later in pairwise(hours)), default=window)
    width = max(min(gap, window / 12) * 0.8, window / 200)

    def frame(axes: "Axes", label: str) -> None:
        axes.set(xlim=(-width, window + width), xlabel="hours into the window", ylabel=label)
        axes.set_ylim(bottom=0)
        axes.grid(axis="y")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2 if label != "runs" else 4)

    def outcomes(axes: "Axes") -> None:
        floor = [0] * len(periods)
        for name, colour in _OUTCOMES.items():
            heights = [group.tally[name] for group in periods.values()]
            axes.bar(hours, heights, width, floor, color=colour, label=name)
            floor = [below + height for below, height in zip(floor, heights, strict=True)]
        axes.locator_params(axis="y", integer=True)
        frame(axes, "runs")

    timed = [(name, group) for (name, _), group in analysis.series().items() if group.measured("prepare_ms")]

    def latency(axes: "Axes") -> None:
        for name, group in timed[:_MAX_LINES]:
            points = analysis.periods(group.runs)
            # A period with no figure breaks the line.
            medians = [each.median("prepare_ms") or float("nan") for each in points.values()]
            axes.plot([start / _HOUR for start in points], medians, "o-", markersize=3, label=one_line(name, 44))
        frame(axes, "ms to prepare context")

    plots = {"trend": svg_plot("Verdicts over the window", outcomes)}
    return plots | ({"latency": svg_plot("Median time to prepare context over the window", latency)} if timed else {})


def capability_plots(analysis: Analysis) -> dict[str, Markup]:
    estimates = [
        Estimate(
            name, group.tally.rate.share, group.tally.rate.interval, ACCENT if group.tally.rate.share == 1 else BAD
        )
        for name, group in analysis.capabilities().items()
        if group.tally.rate.share is not None
    ]
    worst = sorted(estimates, key=lambda estimate: estimate.value)[:_MAX_CAPABILITIES]
    return {"capabilities": interval_plot("Pass rate of each capability", worst)} if worst else {}
