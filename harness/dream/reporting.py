"""The reports of `dream run` and of an experiment. They quote no evidence, proposal or Scope ID."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.analysis.outcome import Outcome
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import Cost, digest
from harness.dream.bundles.replay import coverage
from harness.dream.experiments.decision import ARMS, ExperimentResult, Proposal
from harness.evidence.files import REPORT, fresh_stamp, write_artifacts, write_page
from harness.evidence.stamps import stamped_json, stamped_page
from harness.graph.code import roots
from harness.plumbing.digests import digest_of
from harness.report.document import Report, Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DECISION, PAGE = "decision.json", "report.html"
EXPERIMENT_REPORTS = (DECISION, REPORT, PAGE)
_COST_COLUMNS = ("Model calls", "Retries", "Input tokens", "Output tokens", "Wall time, ms", "Validation, ms")


def write_run_report(output: Path, outcomes: Sequence[Outcome], bundles: Mapping[str, Bundle]) -> None:
    verdicts = [(each.workload, each.database, each.verdict, each.headline) for each in outcomes]
    inputs = _inputs(verdicts, bundles)
    if fresh_stamp(output / REPORT, inputs):
        return
    costs = [(name, *_cost_cells(bundle.attempts[0].cost)) for name, bundle in bundles.items()]
    sections = [
        Section("Verdicts", _conditions(bundles), [("Fixture", "Database", "Verdict", "Result"), *verdicts]),
        *_problems(bundles),
        Section("Cost", [], [("Target", *_COST_COLUMNS), *costs]),
    ]
    write_page(output / REPORT, Report("Dream fixtures", sections).markdown(), inputs)


def write_experiment_reports(folder: Path, comparison: ExperimentResult) -> None:
    bundles = {row.workload: row.bundle for row in comparison.rows}
    scores = [digest(score) for row in comparison.rows for each in row.proposals.values() for score in each.scores]
    inputs = _inputs(scores, bundles)
    if all(fresh_stamp(folder / name, inputs) for name in EXPERIMENT_REPORTS):
        return
    report = Report(f"Dream experiment {folder.name}", _sections(comparison, bundles))
    files = {
        PAGE: stamped_page(report.html(), inputs),
        REPORT: stamped_page(report.markdown(), inputs),
        DECISION: stamped_json(_decision(folder.name, comparison), inputs, {}),
    }
    write_artifacts(folder, {name: content for name, (content, _) in files.items()})


def workload_table(comparison: ExperimentResult) -> list[tuple[str, ...]]:
    table: list[tuple[str, ...]] = [("Workload", "Baseline", "Shadow", "Difference", "Stratum")]
    for row in comparison.rows:
        difference = "-" if row.difference is None else f"{float(row.difference):+.3g}" if row.difference else "0 (tie)"
        table.append((row.workload, *(_result_cell(row.proposals.get(arm)) for arm in ARMS), difference, row.stratum))
    return table


def caveats(comparison: ExperimentResult) -> list[str]:
    notes, effort = [], comparison.effort
    if any(each.generation.model_name == "scripted" for each in comparison.attempts("baseline")):
        notes.append("The model is scripted, so this says nothing about a real one.")
    if effort.synthetic:
        notes.append(f"{effort.synthetic} of {effort.scores} scores are synthetic, so this says nothing about quality.")
    if any(comparison.cost(arm).tokens is None for arm in ARMS):
        notes.append("Some tokens are unknown. The token budgets were held against the known ones only.")
    return notes


def _sections(comparison: ExperimentResult, bundles: Mapping[str, Bundle]) -> list[Section]:
    from harness.report.plots import svg_plot

    gate, covered = comparison.gate, coverage(bundles.values())
    strata = ", ".join(f"{count} {name}" for name, count in comparison.strata.items())
    arms = [(arm, comparison.attempts(arm)) for arm in ARMS]
    totals = [
        (arm, len(made), sum(each.is_eligible for each in made), *_cost_cells(comparison.cost(arm)))
        for arm, made in arms
    ]
    each_attempt = [(name, each.arm, *_cost_cells(each.cost)) for name in bundles for each in bundles[name].attempts]
    frontier = [
        (arm, f"{point.quality:.2f}", f"{point.tokens:.0f}", "yes" if arm in comparison.frontier else "no")
        for arm, point in comparison.points.items()
    ]
    rescued = [row.workload for row in comparison.rows if row.stratum == "rescue"]
    return [
        Section(f"Exit gate: {gate.decision}", [*gate.reasons, *caveats(comparison), *_conditions(bundles)]),
        Section("Workloads", [f"Of {len(bundles)}: {strata}.", _difference(comparison)], workload_table(comparison)),
        Section("Rescue after failure", [f"Left out of the paired comparison: {', '.join(rescued) or 'none'}."]),
        *_problems(bundles),
        Section(
            "Quality and cost",
            ["Means over the scored pairs." if frontier else "No frontier: it needs scored pairs with known tokens."],
            frontier and [("Arm", "Score", "Tokens", "On the Pareto frontier"), *frontier],
            {"quality": svg_plot("Quality against tokens", lambda axes: _draw_pareto(axes, comparison), height=3.4)},
        ),
        Section(
            "Live and shadow cost",
            [f"The baseline is the live cost. Set-up took {comparison.setup_ms} ms, charged once and to neither arm."],
            [("Arm", "Attempts", "Eligible", *_COST_COLUMNS), *totals],
        ),
        Section("Cost of each attempt", [], [("Workload", "Arm", *_COST_COLUMNS), *each_attempt]),
        Section("Review", _review(comparison)),
        Section(
            "Replay coverage",
            [
                f"{covered.supported_decisions} of {covered.requested_decisions} decisions, and "
                f"{covered.complete_trajectories} of {covered.requested_trajectories} trajectories."
            ],
        ),
    ]


def _difference(comparison: ExperimentResult) -> str:
    found = comparison.difference
    if found.mean is None:
        return "No pair is scored."
    interval = f" (95%: {found.interval.low:+.2f} to {found.interval.high:+.2f})" if found.interval else ""
    counts = f"{found.wins} higher, {found.losses} lower, {found.ties} tied"
    return f"Gain of the shadow: {found.mean:+.2f}{interval}; {counts}. By the sign test: {found.conclusion}."


def _review(comparison: ExperimentResult) -> list[str]:
    effort = comparison.effort
    time = "unknown" if effort.minutes is None else f"{effort.minutes:g} minutes"
    time += f", not counting {effort.untimed} untimed scores" if effort.minutes is not None and effort.untimed else ""
    notes = [f"{effort.reviewers} reviewers gave {effort.scores} scores to {effort.items} proposals. Effort: {time}."]
    if spreads := effort.spreads:
        found = f"They disagree on {effort.disagreements} of the {len(spreads)} that several scored"
        notes.append(f"{found}, by {sum(spreads) / len(spreads):.2f} on average and {max(spreads):g} at most.")
    if effort.dispositions:
        notes.append(f"Dispositions: {', '.join(f'{n} {name}' for name, n in sorted(effort.dispositions.items()))}.")
    return notes


def _problems(bundles: Mapping[str, Bundle]) -> list[Section]:
    rows = [
        (name, attempt.arm, each.validator_id, " ".join(map(str, problems)))
        for name, bundle in bundles.items()
        for attempt in bundle.attempts
        for each in attempt.validators
        if isinstance(problems := each.details.get("problems"), list)
    ]
    return [Section("Failed validators", [], [("Workload", "Arm", "Validator", "Problem"), *rows])] if rows else []


def _conditions(bundles: Mapping[str, Bundle]) -> list[str]:
    used = (attempt.generation for bundle in bundles.values() for attempt in bundle.attempts)
    return sorted({f"PowerContext {each.runtime_version}, with the model: {each.model_name}." for each in used})


def _result_cell(proposal: Proposal | None) -> str:
    if not proposal:
        return "not run"
    if not proposal.attempt.is_eligible:
        return f"ineligible: {proposal.attempt.summary}"
    return "eligible, unscored" if proposal.quality is None else f"eligible, score {float(proposal.quality):.3g}"


def _cost_cells(cost: Cost) -> list[object]:
    amounts = (cost.model_calls, cost.retries, cost.input_tokens, cost.output_tokens, cost.wall_time_ms)
    return ["unknown" if amount is None else amount for amount in (*amounts, cost.validation_ms)]


def _draw_pareto(axes: "Axes", comparison: ExperimentResult) -> None:
    from harness.report.plots import ACCENT, MUTED, WARN

    for arm, colour, marker in zip(ARMS, (ACCENT, WARN), "ox", strict=True):
        proposals = [row.proposals[arm] for row in comparison.pairs if row.proposals[arm].attempt.cost.tokens]
        tokens = [each.attempt.cost.tokens or 0 for each in proposals]
        axes.plot(tokens, [float(each.quality or 0) for each in proposals], marker, color=colour, alpha=0.45)
        if point := comparison.points.get(arm):
            axes.plot(point.tokens, point.quality, marker, color=colour, markersize=11, mew=2, label=f"{arm}, mean")
    if frontier := [comparison.points[arm] for arm in comparison.frontier]:
        line = [each.tokens for each in frontier], [each.quality for each in frontier]
        axes.plot(*line, "s--", color=MUTED, markersize=18, fillstyle="none", label="Pareto frontier")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=0.6)
    scale = comparison.spec.review
    axes.set(xlabel="Tokens for one attempt", ylabel="Review score")
    axes.set_ylim(scale.lowest_score - 0.4, scale.highest_score + 0.4)
    axes.margins(x=0.1)
    axes.grid()


def _decision(name: str, comparison: ExperimentResult) -> dict[str, Any]:
    def number(value: Fraction | None) -> float | None:
        return None if value is None else float(value)

    workloads = {
        row.workload: {
            "stratum": row.stratum,
            "difference": number(row.difference),
            **{
                arm: {"eligible": p.attempt.is_eligible, "score": number(p.quality)} for arm, p in row.proposals.items()
            },
        }
        for row in comparison.rows
    }
    return {
        "experiment": name,
        **asdict(comparison.gate),
        "caveats": caveats(comparison),
        "workloads": workloads,
        "paired_difference": asdict(comparison.difference),
        "frontier": comparison.frontier,
        "cost": {"setup_ms": comparison.setup_ms, **{arm: comparison.cost(arm).model_dump() for arm in ARMS}},
        "review": {**asdict(comparison.effort), "disagreements": comparison.effort.disagreements},
    }


def _inputs(results: object, bundles: Mapping[str, Bundle]) -> dict[str, str]:
    recorded = digest_of([results, [bundle.bundle_id for bundle in bundles.values()]])
    return {"results": recorded, "code": roots.RENDER_DREAM.digest}
