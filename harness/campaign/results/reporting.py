"""What a campaign's report says."""

from collections.abc import Iterator
from pathlib import Path

from harness.analysis.statistics import Rate
from harness.analysis.tally import Tally
from harness.campaign.folder import HTML_REPORT, write_report_files
from harness.campaign.plan import written_duration
from harness.campaign.results.findings import Analysis, RunGroup, listed_counts
from harness.campaign.results.plots import capability_plots, trend_plots
from harness.campaign.results.review import sample
from harness.campaign.store.campaign import Campaign, timestamp
from harness.campaign.store.database import Store
from harness.campaign.store.records import ExploredSession, read_runs, read_sessions
from harness.campaign.store.tables import PRIVATE
from harness.evidence.files import REPORT
from harness.report.document import Bullet, Report, Section, Tile, table_of

_FINDINGS_SHOWN = 100
UNKNOWN = "n/a"


def analyse(store: Store, campaign: Campaign) -> Analysis:
    return Analysis(campaign, read_runs(store, campaign), read_sessions(store, campaign))


def write_report(analysis: Analysis, folder: Path) -> Path:
    report = campaign_report(analysis)
    pages = {REPORT: report.markdown(with_plots=True), HTML_REPORT: report.html()}
    write_report_files(folder, pages | report.plot_files())
    return folder / REPORT


def campaign_report(analysis: Analysis) -> Report:
    campaign, total = analysis.campaign, RunGroup(analysis.runs)
    tally = total.tally
    tiles = [
        Tile(f"{tally.rate.passed} of {tally.rate.total}", "passed"),
        Tile(tally["rejected"], "rejected", "bad"),
        Tile(tally["error"], "in error", "error"),
        Tile(tally["missed"], "missed", "warn"),
        Tile(total.late, "late"),
        *([Tile(tally["skipped"], "skipped", "warn")] if tally["skipped"] else []),
    ]
    return Report(
        title=f"Campaign {campaign.id}: {campaign.status}",
        sections=list(_sections(analysis)),
        introduction=_about(analysis, total),
        headline=f"Passed: {tally.rate}." if tally.rate.total else None,
        tiles=tiles if total.runs else (),
    )


def figure(value: float | None, unit: str) -> str:
    return UNKNOWN if value is None else f"{value:.1f} {unit}"


def _about(analysis: Analysis, total: RunGroup) -> list[str]:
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
        about.append(f"Of {len(total.runs)} planned runs: {listed_counts(total.tally)}. {total.late} started late.")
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
    bullets = [Bullet(text, run.folder if run else None) for text, run in findings[:_FINDINGS_SHOWN]]
    yield Section("Analysis", notes, bullets=bullets)
    if analysis.runs:
        yield Section("Trend over time", plots=trend_plots(analysis), table=table_of(_trend(analysis)))
        note = "Errors count against a pass rate. Missed and cancelled runs do not. Intervals are 95% Wilson."
        yield Section("Capabilities", [note], table_of(_capabilities(analysis)), capability_plots(analysis))
        note = "A workload gets a new version, and a row of its own, when its task or expectations change."
        yield Section("Workloads", [note], table_of(_workloads(analysis)))
    if analysis.campaign.plan.seeds:
        yield from _exploration(analysis)


def _trend(analysis: Analysis) -> Iterator[dict[str, object]]:
    stored = 0
    for start, group in analysis.periods().items():
        stored += sum(run.measures["memory_created"] for run in group.runs if run.measures)
        yield {
            "From": written_duration(start),
            "Passed": _count(group.tally.rate),
            **_not_passed(group.tally),
            "Late": group.late,
            "Facts recalled": _count(group.recall),
            "Prepare": figure(group.median("prepare_ms"), "ms"),
            "Run": figure(group.median("seconds"), "s"),
            "Memory added so far": stored,
        }


def _capabilities(analysis: Analysis) -> Iterator[dict[str, object]]:
    began = {name: each.first.planned for each in reversed(analysis.episodes()) for name in each.first.capabilities}
    for name, group in sorted(analysis.capabilities().items()):
        yield {
            "Capability": name,
            "Passed": group.tally.rate,
            **_not_passed(group.tally),
            "Facts recalled": _count(group.recall),
            "First failed at": written_duration(began[name]) if name in began else "",
            "Facts lost at": listed_counts(group.lost_at),
        }


def _workloads(analysis: Analysis) -> Iterator[dict[str, object]]:
    for (name, version), group in analysis.series().items():
        drift = group.drift("prepare_ms")
        yield {
            "Workload": name,
            "Version": version[:8],
            "Passed": group.tally.rate,
            **_not_passed(group.tally),
            "Prepare": figure(group.median("prepare_ms"), "ms"),
            "First third to last": " to ".join(figure(each, "ms") for each in drift) if drift else UNKNOWN,
        }


def _exploration(analysis: Analysis) -> Iterator[Section]:
    sampled = {session.number for session in sample(analysis.campaign, analysis.sessions)}
    rows = [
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
    yield Section("Exploration findings", [note], table_of(rows))
    for session in analysis.sessions:
        yield Section(f"Session {session.number}", bullets=[Bullet(line) for line in _account(session)], level=3)


def _judged(session: ExploredSession, is_sampled: bool) -> str:
    if not session.review:
        return "sampled, not reviewed" if is_sampled else "not sampled"
    verdict = "passed" if session.review.passed else "failed"
    disagrees = session.experience and (session.experience.outcome == "achieved") != session.review.passed
    return f"{verdict}, unlike the user" if disagrees else verdict


def _account(session: ExploredSession) -> Iterator[str]:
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


def _not_passed(tally: Tally) -> dict[str, object]:
    return {"Rejected": tally["rejected"], "Errors": tally["error"], "Missed": tally["missed"]}


def _count(rate: Rate) -> str:
    return f"{rate.passed} of {rate.total}" if rate.total else UNKNOWN
