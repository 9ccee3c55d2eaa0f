"""Recording and faithful replay, through the real commands. Every replay runs after the recording's server has gone."""

import json
import shutil
from datetime import datetime, timedelta

import pytest
from support import ROOT, Project, replace_in

from harness.dream.bundles.store import read_bundle
from harness.dream.fixture import BUILT_IN_FIXTURES
from harness.errors import InputError
from harness.evidence.files import take_stamp, write_json
from harness.plumbing.local_http import error_response, serving

SECRET, LOOK_ALIKE = "walrus-pass-7781", "sk-abcdefghijklmnop1234"
# What PowerContext's own `artifact-evolution record` wrote for a run of the built-in fixture refine-migration.
THEIR_BUNDLE = ROOT / "tests/data/artifact-evolution-bundle.json"
EXPERIMENT = """\
schema: powercontext.dream-experiment/v1
id: tight
workloads: {create-from-memory: experimental, refine-migration: experimental}
second_attempt: always
budget: {max_proposal_attempts: 4, max_model_calls: 8, max_input_tokens: 10, max_output_tokens: 9000,
  max_wall_time_ms: 9000000}
minimum_effect: {quality: 1}
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """create-from-memory keeps its proposal, which repeats two credentials. refine-migration keeps nothing."""
    project = Project(tmp_path_factory.mktemp("recorded"), {"POWERCONTEXT_E2E_PATROL_TOKEN": SECRET})
    for name in ("create-from-memory.yaml", "refine-migration.yaml"):
        project.write(name, (BUILT_IN_FIXTURES / name).read_text())
    replace_in(
        project.catalog / "create-from-memory.yaml", "Froze the clock", f"Used {SECRET}, {LOOK_ALIKE} and froze it"
    )
    replace_in(project.catalog / "refine-migration.yaml", "keep_proposals:\n  retention_days: 30\n", "")
    assert len(record(project).expect(0).work("executing")) == 2
    return project


@pytest.fixture
def copy(recorded, tmp_path):
    return Project(shutil.copytree(recorded.folder, tmp_path / "moved"), recorded.env)


def record(project, *options):
    return project.run("dream", "run", "--fixtures", project.catalog, *options)


def bundle_path(project, name="refine-migration"):
    return project.output / "dream/sqlite" / name / "bundle.json"


def document(path):
    return json.loads(path.read_bytes())


def replayed(project, path, *options, **more):
    return [
        json.loads(line) for line in project.run("dream", "replay", path, *options, **more).expect(0).text.splitlines()
    ]


def files(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}


def test_a_bundle_survives_a_round_trip_and_each_fixture_has_its_own_scope(recorded):
    paths = [bundle_path(recorded), bundle_path(recorded, "create-from-memory")]
    for path in paths:
        written = {name: value for name, value in document(path).items() if name != "stamp"}
        assert read_bundle(path).model_dump(mode="json", exclude_none=True) == written
        assert [each["status"] for each in written["attempts"][0]["validators"]] == ["passed"] * 10
    assert len({read_bundle(path).workload.scope_digest for path in paths}) == 2


def test_nothing_executes_again_and_a_changed_expectation_rejects_from_the_bundle(copy):
    assert record(copy).expect(0).work("executing") == set()
    replace_in(copy.catalog / "refine-migration.yaml", "expect: proposed", "expect: no_change")
    finished = record(copy).expect(1)
    assert finished.work("executing") == set()
    assert "proposed, and the fixture expects no_change" in finished.text


@pytest.mark.long
def test_an_edited_fixture_alone_executes_again_and_its_earlier_bundle_is_kept_without_payloads(copy):
    replace_in(copy.catalog / "create-from-memory.yaml", "  Lesson: Freeze", "  Freeze")
    finished = record(copy).expect(1)
    assert finished.work("executing") == {"sqlite/create-from-memory"}
    assert "the fixture changed" in finished.text
    assert "needs_evidence" in finished.text
    [earlier] = bundle_path(copy, "create-from-memory").parent.glob("history/*")
    assert (read_bundle(earlier).attempts[0].result.outcome, read_bundle(earlier).has_payloads) == ("proposed", False)


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        (["schema"], "powercontext.artifact-evolution/v2", "has the schema 'powercontext.artifact-evolution/v2'"),
        (["workload", "operation"], "derive_skill", "workload.operation"),
        (["workload", "fixture_digest"], "0" * 64, "workload.fixture_digest"),
        (["workload", "evidence_refs", 0], "{}", "workload.evidence_refs"),
        (["attempts", 0, "input_refs", 0], "{}", r"attempts\[0\].input_refs"),
        (["attempts", 0, "parent_dream_run_ref", "scope_id"], "another", "workload.scope_digest"),
        (["attempts", 0, "cost", "model_calls"], 3, "max_model_calls"),
        (["attempts", 0, "arm"], "shadow", "nominates a shadow"),
    ],
)
def test_a_mismatch_is_refused_by_name_whichever_tool_wrote_the_bundle(recorded, tmp_path, place, value, named):
    for path in (bundle_path(recorded), THEIR_BUNDLE):
        holder = changed = document(path)
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        (tmp_path / "bundle.json").write_text(json.dumps(changed))
        with pytest.raises(InputError, match=named):
            read_bundle(tmp_path / "bundle.json")


def test_an_edited_cost_is_refused(copy):
    replace_in(bundle_path(copy), '"retries": 0', '"retries": 1')
    assert "changed after it was written" in copy.run("dream", "replay", bundle_path(copy)).expect(2).text


def test_replay_returns_the_saved_action_outcome_nomination_and_cost_and_touches_nothing(recorded):
    before, calls = files(recorded), []
    with serving(lambda request: calls.append(request) or error_response(500, "called", "")) as url:
        env = {"POWERCONTEXT_CLIENT_SERVER_URL": url, "POWERCONTEXT_SERVER_INFERENCE_GENERATION_BASE_URL": url}
        [answer] = replayed(recorded, bundle_path(recorded), env=env)

    assert (answer["status"], answer["attempt"]) == ("replayed", document(bundle_path(recorded))["attempts"][0])
    assert (answer["attempt"]["nomination"]["status"], answer["attempt"]["cost"]["model_calls"]) == ("nominated", 1)
    assert (calls, files(recorded)) == ([], before)


@pytest.mark.parametrize("wrong", ["observations_digest", "action_signature", "decision_id"])
def test_the_nearest_miss_is_out_of_support(recorded, wrong):
    [decision] = document(bundle_path(recorded))["requested_decisions"]
    decision[wrong] = decision[wrong][:-1]
    options = [f"--{name.replace('_', '-')}={value}" for name, value in decision.items()]

    [answer] = replayed(recorded, bundle_path(recorded), *options)

    assert (answer["status"], "attempt" in answer) == ("out_of_support", False)
    assert wrong in answer["reason"]


def test_later_information_neither_reaches_nor_may_shape_an_earlier_decision(recorded, tmp_path):
    from harness.dream.bundles.records import observations_digest

    bundle, path = read_bundle(bundle_path(recorded)), tmp_path / "bundle.json"
    [baseline] = bundle.attempts
    seen = observations_digest(bundle.workload.fixture_digest, baseline.revealed)

    def with_second_decision(ordering):
        whole = bundle.model_dump(mode="json")
        later = {"decision_id": "later", "observations_digest": seen, "revealed": baseline.revealed.model_dump()}
        second = {**whole["requested_decisions"][0], **later, "ordering": ordering}
        whole["requested_decisions"].append(second)
        whole["requested_trajectories"][0]["decision_ids"].append("later")
        whole["attempts"].append({**whole["attempts"][0], "attempt_id": "later", "decision": second})
        whole["workload"]["declared_budget"]["max_proposal_attempts"] = 2
        path.write_text(json.dumps(whole))
        return path

    asked = ["--observations-digest", bundle.workload.fixture_digest, "--action-signature", "refine-experience:v1"]
    assert replayed(recorded, with_second_decision(1), *asked) == replayed(recorded, bundle_path(recorded), *asked)
    with pytest.raises(InputError, match="no earlier attempt revealed"):
        read_bundle(with_second_decision(0))


def test_no_text_is_kept_unless_the_fixture_opts_in_and_then_it_is_redacted(recorded):
    assert "concurrently" not in bundle_path(recorded).read_text()
    [attempt] = document(bundle_path(recorded, "create-from-memory"))["attempts"]
    assert attempt["result"]["output_payload"]["action"].startswith("Used [REDACTED], [REDACTED] and froze")
    written = b"".join(content for path, content in files(recorded).items() if recorded.output in path.parents)
    assert not [text for text in (SECRET, LOOK_ALIKE, "clock set to UTC") if text.encode() in written]


def test_a_payload_past_its_retention_is_never_replayed_and_is_erased_without_executing(copy):
    path = bundle_path(copy, "create-from-memory")
    aged = document(path)
    created, expires = map(datetime.fromisoformat, (aged["created_at"], aged["capture_policy"]["expires_at"]))
    assert expires - created == timedelta(days=30)
    stamp = take_stamp(aged)
    aged["capture_policy"]["expires_at"] = aged["created_at"]
    write_json(path, aged, stamp.inputs, {})

    assert "output_payload" not in replayed(copy, path)[0]["attempt"]["result"]
    assert "Freeze the clock" in path.read_text()  # replay writes nothing
    assert record(copy).expect(0).work("executing") == set()
    assert "Freeze the clock" not in path.read_text()


def test_a_bundle_from_powercontexts_own_tool_replays_with_its_gap_in_the_denominator(project):
    assert [each["status"] for each in replayed(project, THEIR_BUNDLE)] == ["replayed", "out_of_support"]
    covered = json.loads(project.run("dream", "coverage", THEIR_BUNDLE).expect(0).text)
    assert (covered["decision_ratio"], covered["trajectory_ratio"]) == (0.5, 0.5)
    assert covered["unsupported_decision_ids"] == ["never-run"]


@pytest.mark.long
def test_reaching_a_budget_stops_the_experiment_and_says_why(project):
    path = project.write("experiment.yaml", EXPERIMENT)
    finished = project.run("dream", "experiment", path).expect(1)
    assert "Exit gate: stop.\nThe budget max_input_tokens was reached" in finished.text

    covered = json.loads(project.run("dream", "coverage", project.output).expect(0).text)
    assert (covered["supported_decisions"], covered["requested_decisions"], covered["saved_model_calls"]) == (1, 4, 1)
    assert project.run("dream", "experiment", path).expect(1).work("executing") == set()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("refine-migration:", "refine-migraton:", "experiment.yaml:3: workloads: 'refine-migraton' is not a fixture"),
        ("max_model_calls: 8, ", "", "experiment.yaml:5: budget.max_model_calls: is missing"),
        ("{quality: 1}", "{pairs: 1}", "experiment.yaml:7: minimum_effect: needs a quality or a cost_reduction"),
    ],
)
def test_an_incomplete_registration_runs_nothing(project, old, new, message):
    path = project.write("experiment.yaml", EXPERIMENT.replace(old, new))
    assert message in project.run("dream", "experiment", path).expect(2).text
    assert not project.output.exists()
