"""What release 0.1.0 wrote still opens whole, and means what it meant. scripts/record-release.py recorded it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from recorded import evaluated

from harness.campaign.store.campaign import read_campaign
from harness.campaign.store.database import open_store, store_url
from harness.campaign.store.records import status_of
from harness.dream.bundles.replay import key_of, replay
from harness.dream.bundles.store import read_bundle
from harness.evaluation.result import Evaluation
from harness.evidence.ownership import is_ours
from harness.evidence.reading import read_replay

OUTPUT = Path(__file__).parent / "released/artifacts"
VERDICTS = {
    "sqlite/accepted": "accepted",
    "sqlite/rejected": "rejected",
    "sqlite/error": "error",
    "sqlite/judged": "accepted",
    "sqlite/task": "accepted",
    "paired/sqlite/release-window.on": "accepted",
    "paired/sqlite/release-window.off": "rejected",
}


def written(path):
    return {name: value for name, value in json.loads(path.read_bytes()).items() if name != "stamp"}


def as_read(model):
    return model.model_dump(mode="json", exclude_unset=True)


def outcome(evaluation):
    labels = {name: label.value for name, label in evaluation.case.labels.items()}
    return evaluation.verdict, labels, [(fact.fragment, fact.lost_at) for fact in evaluation.facts]


@pytest.mark.parametrize("target", VERDICTS)
def test_a_replay_opens_with_every_field_and_its_seal(target):
    stored = read_replay(OUTPUT / target / "replay.json")
    assert stored.stamp
    assert as_read(stored.replay) == written(OUTPUT / target / "replay.json")


@pytest.mark.parametrize("target", VERDICTS)
def test_a_replay_gets_the_verdict_scores_and_lost_facts_that_it_had(target):
    then = Evaluation.model_validate(written(OUTPUT / target / "eval-report.json"))
    now = evaluated(written(OUTPUT / target / "replay.json"))
    assert now.verdict == VERDICTS[target]
    assert outcome(now) == outcome(then)
    assert now.case.scores == ({} if now.verdict == "error" else then.case.scores)  # a broken run has no shares


def test_the_files_of_an_output_folder_are_known_as_the_harnesss_own():
    files = {path for path in OUTPUT.rglob("*") if path.is_file() and "campaigns" not in path.parts}
    assert len(files) > 3 * len(VERDICTS)
    assert [path for path in files if not is_ours(path)] == []


def test_a_bundle_opens_with_every_field_and_replays():
    bundle = read_bundle(path := OUTPUT / "dream/sqlite/refine-migration/bundle.json")
    assert as_read(bundle) == written(path)
    assert replay(bundle, key_of(bundle.requested_decisions[0])).attempt.result.outcome == "proposed"


def test_a_campaign_store_opens_with_its_runs_and_findings(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.db")) as file:
        file.executescript((OUTPUT / "campaigns/store.sql").read_text())
        assert file.execute("select * from campaign_schema_version").fetchall() == [("0002",)]
    store = open_store(store_url(f"sqlite:///{tmp_path}/store.db"))
    status = status_of(store, read_campaign(store, "nightly"))

    assert (status["status"], status["counts"]) == ("completed", {"accepted": 1, "rejected": 1})
    assert [run["measures"]["lost_at"] for run in status["runs"]] == [[], ["retrieved"]]
    assert all((OUTPUT / "campaigns/nightly" / run["folder"] / "replay.json").exists() for run in status["runs"])
    assert "began to fail at 1h" in status["analysis"]["findings"][0]
