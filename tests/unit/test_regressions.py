"""`compare`, which `--baseline` also calls, and `campaign compare` judge the same runs alike."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from recorded import MANIFEST, REPLAYS, scored

from harness.analysis.comparable import UNVERIFIED_MODELS, Run
from harness.analysis.comparison import Side, compare
from harness.analysis.tally import Tally
from harness.campaign.results.comparison import compare_campaigns
from harness.campaign.results.findings import Analysis
from harness.campaign.scheduling.occurrence import _summary
from harness.campaign.store.records import CampaignRun
from harness.errors import InputError
from harness.evidence.replay import Replay
from harness.hosts.dialects import lowered

WORKLOAD = lowered(Replay.model_validate_json((REPLAYS / f"{MANIFEST}.json").read_bytes()).task)
PASSED = Run(scored(MANIFEST), WORKLOAD, {"expectations": "e1", "judge": "none", "evaluator": "v1"})


def edited(run=PASSED, **fields):
    return replace(run, evaluation=run.evaluation.model_copy(update=fields))


def in_environment(**fields):
    return edited(environment=PASSED.evaluation.environment.model_copy(update=fields))


def with_models(**models):
    return in_environment(models=PASSED.evaluation.environment.models.model_copy(update=models))


def scored_by(**inputs):
    return replace(PASSED, scored_by=PASSED.scored_by | inputs)


def runs(passed, failed=0):
    return [PASSED] * passed + [edited(verdict="rejected")] * failed


def stored(run, capabilities=("recall",)):
    row = json.loads(json.dumps(_summary(run)))
    unused = dict.fromkeys(("started_at", "late_seconds", "on_cluster", "interrupted", "folder"))
    version = run.scored_by["expectations"]
    return CampaignRun(0, 0, "completed", MANIFEST, version, list(capabilities), 0, **row, **unused)


def campaign(rows):
    return Analysis(SimpleNamespace(id="campaign"), rows, [])


def as_folders(*sides):
    return compare(*(Side("side", {(MANIFEST, "sqlite"): side}) for side in sides))


def as_campaigns(*sides):
    return compare_campaigns(*(campaign([stored(run) for run in side]) for side in sides))


FIRST_PROBE, *OTHER_PROBES = PASSED.evaluation.questions
LOST_A_PROBE = edited(questions=(FIRST_PROBE.model_copy(update={"problems": ("Empty.",)}), *OTHER_PROBES))


@pytest.mark.parametrize(
    ("before", "after", "change", "code"),
    [
        (runs(3), runs(0, 3), "regression", 1),
        (runs(1), runs(0, 1), "regression", 1),
        (runs(3), runs(2, 1), "regression", 1),
        (runs(18, 2), runs(5, 15), "regression", 1),
        (runs(3), [LOST_A_PROBE] * 3, "regression", 1),
        (runs(0, 3), runs(3), "fix", 0),
        (runs(2, 1), runs(1, 2), "inconclusive", 0),
        (runs(2, 1), runs(2, 1), "unchanged", 0),
        (runs(2), [PASSED, edited(verdict="error")], "error", 3),
        ([edited(verdict="error")], runs(1), "error", 3),
        (runs(1), [in_environment(build="another", database="seekdb")], "unchanged", 0),
    ],
)
def test_one_rule_decides_every_comparison(before, after, change, code):
    folders, campaigns = as_folders(before, after), as_campaigns(before, after)
    assert (folders.workloads[0].change, folders.exit_code) == (change, code)
    assert (campaigns.table[-1][-2], campaigns.exit_code) == (change, code)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (in_environment(agent_model="a:b"), "agent model differs"),
        (with_models(generation="a:b"), "generation model differs"),
        (with_models(embedding="a:b"), "embedding model differs"),
        (scored_by(judge="a:b"), "judge model differs"),
        (scored_by(expectations="e2"), "expectations differ"),
        (scored_by(evaluator="v2"), "versions of the harness"),
    ],
)
def test_runs_under_other_terms_are_never_compared(other, reason):
    after = [edited(other, verdict="rejected")] * 3
    [found] = as_folders(runs(3), after).workloads
    assert found.change == "not comparable"
    assert reason in found.headline
    with pytest.raises(InputError, match=reason):
        as_campaigns(runs(3), after)


def test_a_campaign_that_changed_its_model_is_compared_up_to_the_change():
    comparison = as_campaigns(runs(3), runs(2) + [edited(in_environment(agent_model="a:b"), verdict="rejected")] * 5)
    assert (comparison.table[-1][-2], comparison.exit_code) == ("unchanged", 0)
    assert "agent model differs" in comparison.notes[0]


def test_a_rescore_that_kept_the_judgements_has_the_same_judge():
    rescored = with_models(judge="a:b")
    judged = replace(rescored, scored_by=rescored.scored_by | {"judge": "a:b"})
    assert as_folders([judged], [rescored]).workloads[0].change == "unchanged"


def test_an_error_in_the_baseline_campaign_hides_no_regression():
    assert as_campaigns([*runs(3), edited(verdict="error")], runs(0, 3)).exit_code == 1


def test_runs_stored_without_their_terms_are_compared_with_a_caveat():
    old = campaign([replace(stored(PASSED), measures={"prepare_ms": 1})] * 3)
    comparison = compare_campaigns(old, campaign([stored(run) for run in runs(0, 3)]))
    assert (comparison.exit_code, comparison.notes) == (1, [UNVERIFIED_MODELS])


def test_capabilities_are_grouped_without_regard_to_letter_case():
    groups = campaign([stored(PASSED, names) for names in (["Recall"], ["recall", "RECALL"], ["other"])]).capabilities()
    assert {name: len(group.runs) for name, group in groups.items()} == {"Recall": 2, "other": 1}


def test_a_tally_counts_errors_against_the_rate_and_runs_without_a_verdict_apart():
    tally = Tally(["missed", "error", "accepted", "accepted", "rejected"])
    assert str(tally) == "2 accepted, 1 rejected, 1 error, 1 missed"
    assert (tally.rate.passed, tally.rate.total, tally.is_flaky, tally.exit_code) == (2, 4, True, 3)
