"""Every action on a real server. Its replay is then changed as a bug would change it, for the ledger to catch."""

import json

import pytest
from support import Project

from harness.evaluation.evaluator import evaluate
from harness.evidence.replay import Replay
from harness.hosts.dialects import lowered

SCENARIO = """\
schema: powercontext.session-replay/v1
id: lifecycle
sessions:
  - id: closed
    before:
      - {remember: Alpha is red., tags: [Red, x], kind: decision}
      - {remember: Beta is blue., tags: [blue]}
      - remember: Gamma is green.
      - merge: [Alpha, Beta]
        into: First pair.
      - {merge: [First pair, Gamma], into: Second trio.}
      - {search: trio, hits: [Second], first: trio}
      - forget: trio
      - restore: Alpha
      - revise: {old: red, new: pink}
      - {restore: Alpha, revision: 1}
      - restore: Gamma
      - {merge: [Beta, Gamma], into: Third couple.}
      - undo_merge: couple
      - {tag: Gamma, tags: [g]}
      - forget: Beta
      - restore: Beta
      - {search: Alpha, kind: decision, hits: [red]}
  - id: sharing
    before:
      - scope: team
      - {remember: The glaze is matt., in: team}
      - share: [team]
      - {call: POST /v1/context/prepare, body: {scope_id: $scope, query: glaze}, holds: [matt]}
      - remember: The drill is in April.
      - remember: The drill is in April.
      - forget: April
      - {search: drill, hits: []}
  - id: race
    before:
      - together:
          - {remember: "Desk {n} is free.", repeat: 5}
          - revise: {old: green, new: grey}
          - revise: {old: green, new: gold}
          - forget: Gamma
          - merge: [Alpha, Beta]
            into: Fourth duo.
          - {call: POST /v1/context/prepare, body: {scope_id: $scope, query: Gamma Alpha}, repeat: 4}
      - together:
          - {remember: "Seat {n} is taken.", repeat: 10}
          - restart: kill
  - id: open
    before:
      - {capture: "Oven {n} weighs plenty.", repeat: 3, then_flush: false}
      - flush: all
      - remember: Delta is dark.
      - capture: Lunch is on Monday.
      - capture: Lunch is on Thursday.
      - forget: Lunch
      - restore: Lunch
      - {merge: [Lunch, Delta], into: Fifth thing.}
      - restore: Delta
      - together: [{capture: The gate is shut.}, {flush: once}]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("actions"))
    project.write("lifecycle.yaml", SCENARIO)
    project.acceptance().expect(0)
    return project


def first(replay, operation):
    return next(each for each in replay["gateway"] if each["operation"] == operation)


def inspection(replay):
    return replay["memory_after"]["inspection"]


def every_racer_wins(replay):
    for each in replay["gateway"]:
        if each["race"] and each["operation"] == "revise":
            revised = {"family": "atomic-memory", **each["targets"][0]}
            del revised["state_version"]
            each |= {"outcome": "passed", "artifacts": [revised | {"revision": revised["revision"] + 1}]}


KEPT, AGREE = "acknowledged_writes_kept", "listings_history_and_tags_agree"
BUGS = {
    "stale-merge": (lambda replay: first(replay, "merge")["targets"][0].update(state_version=7), KEPT),
    "other-scope-loses-memory": (lambda replay: replay["memory_after"]["scopes"]["team"].update(entries=[]), KEPT),
    "index-loses-memory": (lambda replay: inspection(replay)["active"].pop(), AGREE),
    "tags-are-lost": (
        lambda replay: inspection(replay).update(tags=dict.fromkeys(inspection(replay)["tags"], ())),
        AGREE,
    ),
    "history-is-overwritten": (
        lambda replay: [each.update(text="") for each in inspection(replay)["revisions"]],
        AGREE,
    ),
    "unshared-scope-leaks": (lambda replay: first(replay, "share").update(shares=[]), "delivered_context_cites_memory"),
    "flush-skips": (lambda replay: first(replay, "flush")["window"].update(previous_cursor=1), "journal_in_order"),
    "every-racer-wins": (every_racer_wins, "simultaneous_calls_have_an_order"),
    "wrong-hits": (
        lambda replay: first(replay, "search")["reply"]["body"].update(hits=[]),
        "calls_answered_as_expected",
    ),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_rejected_by_its_check(project, name):
    document, (bug, check) = project.replay("lifecycle"), BUGS[name]
    del document["stamp"]
    bug(document)
    replay = Replay.model_validate_json(json.dumps(document))
    evaluation = evaluate(replay, lowered(replay.task), rescored=True)
    assert (evaluation.verdict, evaluation.case.assertions[check].value) == ("rejected", False)
