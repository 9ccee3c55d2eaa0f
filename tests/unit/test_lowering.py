"""One Workload from either format, and stored documents from other versions."""

import json
from pathlib import Path

import pytest
from recorded import MANIFEST, REPLAYS, evaluated, scored

from harness.catalog.actions.table import ACTIONS
from harness.catalog.loading import load_workload
from harness.dream.bundles.store import read_bundle
from harness.errors import InputError
from harness.evidence.reading import read_replay
from harness.execution.actions.table import PERFORM
from harness.hosts.dialects import DIALECTS, lowered
from harness.plumbing.digests import digest_of

BUNDLE = Path(__file__).parents[1] / "data/artifact-evolution-bundle.json"
EVERY_RELEASED_ACTION = """
schema: powercontext.session-replay/v1
id: a
sessions:
  - id: s
    input: ",powercontext.context query=b"
    before:
      - {remember: "a {n}", repeat: 2, padded_to: 90}
      - revise: {old: a 1, new: b}
      - stale_write: b
      - {forget: b, repeat: 1}
      - neighbour: c
      - capture: d
"""


def loaded(folder, text):
    (path := folder / "a.yaml").write_text(text)
    return load_workload(path, DIALECTS)


def test_a_released_file_keeps_the_digests_that_stamps_and_campaigns_hold(tmp_path):
    workload = loaded(tmp_path, EVERY_RELEASED_ACTION)
    assert digest_of([workload.execution_inputs, workload.expectations_digest]) == "67fb63f2d45ab5096cf3"


def test_every_action_can_be_performed():
    assert {action.key() for action in ACTIONS} == PERFORM.keys()


def with_later_field(value):
    if isinstance(value, list):
        return [with_later_field(item) for item in value]
    if isinstance(value, dict):
        return {**{key: with_later_field(item) for key, item in value.items()}, "later": {"a": 1}}
    return value


@pytest.mark.parametrize("name", [MANIFEST, "stale-write"])
def test_a_replay_with_fields_of_a_later_version_opens(tmp_path, name):
    document = json.loads((REPLAYS / f"{name}.json").read_bytes())
    document.pop("stamp", None)
    later = {part: with_later_field(document[part]) for part in ("task", "gateway", "memory_after", "probes")}
    (path := tmp_path / "replay.json").write_text(json.dumps(document | later | {"later": 1}))
    replay = read_replay(path).replay
    assert evaluated(replay.model_dump(mode="json")) == scored(name)
    assert lowered(replay.task).id == name


def test_a_bundle_with_fields_of_a_later_version_opens(tmp_path):
    document = json.loads(BUNDLE.read_bytes())
    for part in (document, document["workload"], document["attempts"][0], document["attempts"][0]["cost"]):
        part["later"] = 1
    (path := tmp_path / "bundle.json").write_text(json.dumps(document))
    assert read_bundle(path) == read_bundle(BUNDLE)


def test_a_users_file_still_refuses_an_unknown_key(tmp_path):
    with pytest.raises(InputError, match=r"before\[2\]\.later: is not a key here"):
        loaded(tmp_path, EVERY_RELEASED_ACTION.replace("stale_write: b", "{stale_write: b, later: 1}"))


def test_categories_of_probes_count_together_in_any_letter_case():
    def ask_twice(replay):
        probes, recalls = replay["task"]["evaluation"]["probes"], replay["probes"]
        probes[:] = [probes[0] | {"category": "Dates"}, probes[0] | {"id": "again", "category": "dates"}]
        recalls.append(recalls[0] | {"id": "again"})

    assert [(each.category, each.probes) for each in scored(MANIFEST, ask_twice).recall_by_category] == [("Dates", 2)]
