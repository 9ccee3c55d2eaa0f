"""A campaign's report. One list of sections fills both the Markdown and the HTML page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from harness.analysis.statistics import Rate
from harness.campaign.folder import HTML_REPORT, write_report_files
from harness.campaign.plan import written_duration
from harness.campaign.results.findings import Analysis, Tally, listed_counts
from harness.campaign.results.plots import capability_plots, trend_plots
from harness.campaign.results.review import sample
from harness.campaign.store.campaign import Campaign, timestamp
from harness.campaign.store.database import Store
from harness.campaign.store.records import Session, read_runs, read_sessions
from harness.campaign.store.tables import PRIVATE
from harness.evidence.files import REPORT
from harness.report.html import render_html
from harness.report.rendering import render_markdown

_FINDINGS_SHOWN = 100
UNKNOWN = "n/a"


@dataclass(frozen=True)
class Section:
    title: str
    notes: Sequence[str] = ()
    plots: dict[str, Markup] = field(default_factory=dict)
    rows: Sequence[dict[str, object]] = ()
    points: Sequence[tuple[str, str | None]] = ()
    """Each with the folder of the run that shows it."""
    level: int = 2


def analyse(store: Store, campaign: Campaign) -> Analysis:
    return Analysis(campaign, read_runs(store, campaign), read_sessions(store, campaign))


def write_report(analysis: Analysis, folder: Path) -> Path:
    campaign, total, sections = analysis.campaign, Tally.of(analysis.runs), list(_sections(analysis))
    values = {"campaign": campaign, "total": total, "about": _about(analysis, total), "sections": sections}
    files = {
        REPORT: render_markdown("campaign.md.j2", **values),
        HTML_REPORT: render_html("campaign.html.j2", **values),
    }
    colours = f"<style>{render_html('page.css')}</style></svg>"  # beside Markdown, a plot has no page to take them from
    files |= {
        f"{name}.svg": str(svg).replace("</svg>", colours) for each in sections for name, svg in each.plots.items()
    }
    write_report_files(folder, files)
    return folder / REPORT


def figure(value: float | None, unit: str) -> str:
    return UNKNOWN if value is None else f"{value:.1f} {unit}"


def _about(analysis: Analysis, total: Tally) -> list[str]:
    campaign, plan = analysis.campaign, analysis.campaign.plan
    target = f"a private server on {campaign.setup.database}" if campaign.server == PRIVATE else campaign.server
    pace = "" if plan.time_scale == 1 else f", played {plan.time_scale:g} times as fast,"
    about = [f"The window of {written_duration(plan.window)}{pace} has not opened."]
    if campaign.started_at:
        about = [
            f"A window of {written_duration(plan.window)}{pace} from {timestamp(campaign.started_at)}, on {target}."
        ]
    for name, label in (("server_version", "PowerContext"), ("evidence_mode", "Evidence")):
        if seen := dict.fromkeys(run.measures[name] for run in total.runs if run.measures and run.measures[name]):
            about.append(f"{label}: {', '.join(seen)}.")
    if total.runs:
        about.append(f"Of {len(total.runs)} planned runs: {listed_counts(total.counts)}. {total.late} started late.")
    if interrupted := sum(run.interrupted for run in total.runs):
        about.append(f"Of the errors, {interrupted} came from a scheduler that stopped, and not from the target.")
    if campaign.server == PRIVATE and any(run.on_cluster for run in total.runs):
        about.append("Runs on a cluster used each worker's own server, so they do not show one deployment growing.")
    return about


def _sections(analysis: Analysis) -> Iterator[Section]:
    findings = analysis.findings()
    if findings:
        left_out = len(findings) - _FINDINGS_SHOWN
        notes = [f"{left_out} later findings are left out. `campaign status --json` has every run."] * (left_out > 0)
    else:
        has_evidence = analysis.sessions or any(run.measures for run in analysis.runs)
        notes = ["No failure of the target was found." if has_evidence else "There is no evidence to analyse."]
    points = [(text, run.folder if run else None) for text, run in findings[:_FINDINGS_SHOWN]]
    yield Section("Analysis", notes, points=points)
    if analysis.runs:
        yield Section("Trend over time", plots=trend_plots(analysis), rows=list(_trend(analysis)))
        note = "Errors count against a pass rate. Missed and cancelled runs do not. Intervals are 95% Wilson."
        yield Section("Capabilities", [note], capability_plots(analysis), list(_capabilities(analysis)))
        note = "A workload gets a new version, and a row of its own, when its task or expectations change."
        yield Section("Workloads", [note], rows=list(_workloads(analysis)))
    if analysis.campaign.plan.seeds:
        yield from _exploration(analysis)


def _trend(analysis: Analysis) -> Iterator[dict[str, object]]:
    stored = 0
    for start, tally in analysis.periods().items():
        stored += sum(run.measures["memory_created"] for run in tally.runs if run.measures)
        yield {
            "From": written_duration(start),
            "Passed": _count(tally.rate),
            **_apart(tally),
            "Late": tally.late,
            "Facts recalled": _count(tally.recall),
            "Prepare": figure(tally.median("prepare_ms"), "ms"),
            "Run": figure(tally.median("seconds"), "s"),
            "Memory added so far": stored,
        }


def _capabilities(analysis: Analysis) -> Iterator[dict[str, object]]:
    began = {name: each.first.planned for each in reversed(analysis.episodes()) for name in each.first.capabilities}
    for name, tally in sorted(analysis.capabilities().items()):
        yield {
            "Capability": name,
            "Passed": tally.rate,
            **_apart(tally),
            "Facts recalled": _count(tally.recall),
            "First failed at": written_duration(began[name]) if name in began else "",
            "Facts lost at": listed_counts(tally.lost_at),
        }


def _workloads(analysis: Analysis) -> Iterator[dict[str, object]]:
    for (name, version), tally in analysis.series().items():
        drift = tally.drift("prepare_ms")
        yield {
            "Workload": name,
            "Version": version[:8],
            "Passed": tally.rate,
            **_apart(tally),
            "Prepare": figure(tally.median("prepare_ms"), "ms"),
            "First third to last": " to ".join(figure(each, "ms") for each in drift) if drift else UNKNOWN,
        }


def _exploration(analysis: Analysis) -> Iterator[Section]:
    sampled = {session.number for session in sample(analysis.campaign, analysis.sessions)}
    rows: list[dict[str, object]] = [
        {
            "Session": session.number,
            "At": written_duration(session.at),
            "Persona": session.persona,
            "Goal": session.goal,
            "Seed": "derived" if session.derived else "as given",
            "Opened by": "operator" if session.manual else "patrol",
            "Turns": len(session.turns),
            "Outcome": session.experience.outcome.replace("_", " ") if session.experience else session.status,
            "Judge": _judged(session, session.number in sampled),
        }
        for session in analysis.sessions
    ]
    note = "Outcomes are the virtual user's own account, and enter no pass rate." if rows else "No session was opened."
    yield Section("Exploration findings", [note], rows=rows)
    for session in analysis.sessions:
        yield Section(f"Session {session.number}", points=[(line, None) for line in _account(session)], level=3)


def _judged(session: Session, is_sampled: bool) -> str:
    if not session.review:
        return "sampled, not reviewed" if is_sampled else "not sampled"
    verdict = "passed" if session.review.passed else "failed"
    disagrees = session.experience and (session.experience.outcome == "achieved") != session.review.passed
    return f"{verdict}, unlike the user" if disagrees else verdict


def _account(session: Session) -> Iterator[str]:
    if session.variation:
        yield f"Derived seed: {session.variation}"
    if experience := session.experience:
        yield f"Intent: {experience.intent}"
        yield from (f"Problem: {problem}" for problem in experience.problems)
        yield from (f"Suggestion: {suggestion}" for suggestion in experience.suggestions)
    if session.review:
        yield f"Judge ({session.review.model}): {session.review.reason}"
    for turn in session.turns:
        yield f"Turn {turn.number}, user: {turn.message}"
        yield f"Turn {turn.number}, " + (
            f"agent: {turn.reply}" if turn.status == "completed" else f"{turn.status}. {turn.error or ''}"
        )


def _apart(tally: Tally) -> dict[str, object]:
    return {"Rejected": tally.counts["rejected"], "Errors": tally.counts["error"], "Missed": tally.counts["missed"]}


def _count(rate: Rate) -> str:
    return f"{rate.passed} of {rate.total}" if rate.total else UNKNOWN
