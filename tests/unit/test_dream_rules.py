"""The experiment's rules on synthetic records: validators, budgets, the score sheet and the exit gate."""

from dataclasses import replace

import pytest
from support import ROOT

from harness.dream.bundles.records import (
    BundleArtifactRef,
    BundleSourceRef,
    Cost,
    DreamBudget,
    InputManifest,
    Validation,
    digest,
)
from harness.dream.bundles.store import read_bundle
from harness.dream.experiments.decision import ExperimentResult
from harness.dream.experiments.registration import MinimumEffect, ReviewRules, load_experiment
from harness.dream.experiments.review import Score, item_of
from harness.dream.experiments.sheet import read_sheets
from harness.dream.recording.ledger import Ledger
from harness.dream.recording.scope import Candidate, Contents, DreamRun, Objective
from harness.dream.recording.validators import ObservedAttempt, validate
from harness.errors import InputError

TARGET, OTHER = (BundleArtifactRef(family="experience", artifact_id=name, revision=1) for name in ("target", "other"))
NEW, OLD = (BundleSourceRef(source_type="content", source_id=name) for name in ("new", "old"))
PROPOSAL = {"situation": "Slow.", "action": "Cached.", "outcome": "It took 1,200 ms.", "lesson": "Cache."}
EARLIER = dict.fromkeys(PROPOSAL, "Earlier.")
MANIFEST = InputManifest(
    artifacts=[TARGET, OTHER],
    sources=[NEW],
    nodes=[
        {"evidence_id": "t", "kind": "experience", "digest": "", "role": "target", "artifact": TARGET},
        {"evidence_id": "x", "kind": "experience", "digest": "", "role": "derived", "artifact": OTHER},
        {"evidence_id": "n", "kind": "source", "digest": "", "role": "root", "source": NEW},
        {"evidence_id": "o", "kind": "source", "digest": "", "role": "root", "source": OLD},
    ],
    edges=[{"derived_id": "x", "upstream_id": "o"}],
)


def observed(run=(), other=EARLIER, heads_after=None, **candidate):
    made = {"candidate_id": "c", "family": "experience", "status": "pending", "proposal": PROPOSAL, "target": TARGET}
    cited = {"source_refs": [{"name": "content", "source_id": "new"}], "artifact_refs": [TARGET]}
    ended = {"scope_id": "s", "run_id": "r", "status": "succeeded", "outcome": "proposed", "prompt_version": "1"}
    ended |= {"target": TARGET, "candidate": {"candidate_id": "c", "version": 1}, "input_manifest": MANIFEST}
    ended |= {"attempt_count": 1, "usage": {"model_calls": 1}, "budget": {"max_model_calls": 2, "max_output_tokens": 9}}
    heads = {TARGET: EARLIER, OTHER: other}
    after = Contents(heads_after or heads, {"c": Candidate(**made | cited | candidate)})
    return ObservedAttempt(
        Objective("s", MANIFEST, TARGET), "Took 1200 ms.", DreamRun(**ended | dict(run)), Contents(heads, {}), after
    )


@pytest.mark.parametrize(
    ("seen", "failing"),
    [
        (observed(), ""),
        (observed(proposal={**PROPOSAL, "lesson": " "}), "output_schema"),
        (observed(source_refs=[{"name": "content", "source_id": "unseen"}]), "evidence"),
        (replace(observed(), baseline_manifest=MANIFEST.model_copy(update={"projection_digest": "x"})), "evidence"),
        (observed(run={"scope_id": "another"}), "scope"),
        (replace(observed(), outside_scope=1), "scope"),
        (observed(target=None), "target"),
        (observed(heads_after={OTHER: EARLIER}), "target review_authority"),
        (observed(artifact_refs=[]), "lineage"),
        (observed(artifact_refs=[TARGET, OTHER]), "lineage"),
        (observed(other={**PROPOSAL, "lesson": " CACHE. "}), "duplication"),
        (observed(other={**PROPOSAL, "outcome": "It failed."}), "conflict"),
        (observed(run={"usage": {"model_calls": 1, "output_tokens": 10}}), "budget"),
        (observed(run={"reused": True}), "budget"),
        (observed(proposal={**PROPOSAL, "outcome": "It took 12 ms."}), "fabrication"),
        (observed(proposal={**PROPOSAL, "lesson": f"See e_{'0' * 32}."}), "fabrication"),
        *[
            (observed(proposal={**PROPOSAL, "lesson": f"This was {claim}."}), "fabrication")
            for claim in ("approved", "published", "installed", "executed")
        ],
        (observed(status="approved"), "review_authority"),
        (replace(observed(), evaluated_server_changed=True), "review_authority"),
    ],
)
def test_each_validator_fails_for_its_own_fault_alone(seen, failing):
    assert {each.validator_id for each in validate(seen) if each.status != "passed"} == set(failing.split())


@pytest.mark.parametrize(
    "limit",
    [{"proposal_attempts": 1}, {"model_calls": 3}, {"input_tokens": 50}, {"output_tokens": 4}, {"wall_time_ms": 70}],
)
def test_each_budget_stops_the_next_attempt(limit):
    spent = [Cost(model_calls=2, retries=1, input_tokens=50, output_tokens=5, wall_time_ms=70)]
    [(name, amount)] = limit.items()
    roomy = {"max_proposal_attempts": 2, "max_model_calls": 4}
    assert Ledger(DreamBudget(**roomy), spent).why_no_more() is None
    assert f"max_{name}" in Ledger(DreamBudget(**roomy | {f"max_{name}": amount}), spent).why_no_more()


def read(tmp_path, content):
    (tmp_path / "sheet.csv").write_bytes(content)
    return read_sheets([tmp_path / "sheet.csv"], ["item-1", "item-2"], ReviewRules(), None)


@pytest.mark.parametrize(
    "content",
    [
        "item,reviewer,score,minutes\nitem-1,synthetic é,4,1.5\nitem-2,,,\n".encode(),
        "Item;Reviewer;Score;Minutes\r\nitem-1;Synthetic É;4,0;1,5\r\n;;;\r\n".encode("utf-8-sig"),
        "sep=;\nReview of May\n\nscore;item;minutes;reviewer;\n 4 ;item-1;1.50;synthetic é;\n".encode(),
        'item\tevidence\treviewer\tscore\tminutes\r\nitem-1\t"a\n,b"\tsynthetic é\t４\t1,5'.encode("utf-16"),
    ],
)
def test_a_sheet_gives_the_same_scores_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [Score(item="item-1", reviewer="synthetic é", score=4, minutes=1.5)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"item-2,synthetic,6", "score: '6' must be a number from 1 to 5"),
        (b"item-2,synthetic,4-May", "score: '4-May'"),
        (b"item-2,synthetic,3,5", "more cells than the header"),
        (b"item-9,synthetic,3", "not on this experiment's sheet"),
        (b"item-2,,3", "reviewer: is empty"),
        (b"item-1,synthetic,3", "twice"),
        (b"item-2,synth\xe9tic,3", "Save the sheet as CSV UTF-8"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=rf"sheet.csv:3: .*{message}"):
        read(tmp_path, b"item,reviewer,score\nitem-1,synthetic,4\n" + row)


def gate(pairs, minimum, tokens=(100, 100), failing=None, reviewers=2, failure_costs=0):
    """The gate for workloads whose baseline and shadow have these synthetic scores."""
    model = read_bundle(ROOT / "tests/data/artifact-evolution-bundle.json")
    bundles, scores = {}, []
    for number, pair in enumerate(pairs):
        attempts = []
        for arm, score, used in zip(("baseline", "shadow"), pair, tokens, strict=True):
            result = model.attempts[0].result.model_copy(update={"proposal_digest": digest([number, arm])})
            failed = [Validation(validator_id=failing, version="v1", status="failed")] if score is None else []
            cost = Cost(model_calls=1, retries=0, input_tokens=used, output_tokens=failure_costs if failed else 0)
            changes = {"arm": arm, "result": result, "validators": failed, "cost": cost}
            attempts.append(model.attempts[0].model_copy(update=changes))
            item = item_of(model, attempts[-1])
            scores += [Score(item=item, reviewer=f"synthetic-{n}", score=score) for n in range(reviewers) if score]
        bundles[f"w{number}"] = model.model_copy(update={"attempts": attempts})
    spec = load_experiment(ROOT / "examples/dream/experiment.yaml").spec
    spec = spec.model_copy(update={"minimum_effect": MinimumEffect(pairs=2, **minimum)})
    return ExperimentResult(spec, bundles, scores).gate.decision


def test_the_gate_passes_only_on_the_registered_effect_with_clean_guardrails():
    quality, cost, gains = {"quality": 0.5}, {"cost_reduction": 0.2}, [(3, 4), (4, 4)]
    assert gate(gains, quality) == "continue"
    assert gate(gains, {"quality": 0.51}) == "stop"
    assert gate([(1, 5), (5, 1)], quality) == "stop"  # the better of two would gain 2
    assert gate(gains, quality, reviewers=1) == "awaiting review"
    assert gate([(1, 5), (None, 5)], quality, failing="duplication") == "stop"  # one pair is too few
    assert gate([*gains, (3, None)], quality, failing="duplication") == "continue"
    assert gate([*gains, (3, None)], quality, failing="fabrication") == "stop"
    assert gate(gains, cost, tokens=(100, 80)) == "continue"
    assert gate(gains, cost, tokens=(100, 81)) == "stop"
    assert gate([*gains, (3, None)], cost, tokens=(100, 80), failing="duplication", failure_costs=900) == "stop"
    assert gate(gains, cost, tokens=(100, None)) == "stop"
    assert gate([(4, 3), (4, 4)], cost, tokens=(100, 10)) == "stop"
