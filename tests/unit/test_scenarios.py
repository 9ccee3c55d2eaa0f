"""What a scenario may say, what counts as its input, and what a restart may change."""

import pytest
from recorded import failed_checks, scored
from support import Project

from harness.catalog.lint.review import review
from harness.catalog.loading import load_workload
from harness.errors import InputError
from harness.hosts.dialects import DIALECTS

TOLD = {"tell": "The head office is in Porto."}
UPGRADE = {"before": [{"restart": "upgrade"}]}


def loaded(folder, *sessions, **fields):
    return load_workload(Project(folder).scenario("a", *sessions, **fields), DIALECTS)


@pytest.mark.parametrize(
    ("session", "fields", "message"),
    [
        ({}, {}, "does nothing"),
        ({**TOLD, "ask": "Where?"}, {}, "has both `tell` and `ask`"),
        ({"tell": "猫" * 2731}, {}, "longer than the 8,192 bytes"),
        ({"expected_context": ["a"]}, {}, "needs a `query`"),
        ({"query": "a", "expected_output": ["a"]}, {}, "has no agent"),
        ({"turns": [TOLD], "expected_memory": ["a"]}, {}, "`expected_memory` belongs inside"),
        ({"turns": [TOLD, {"query": "a"}]}, {}, "turn 2 needs"),
        ({"turns": [TOLD, {**TOLD, **UPGRADE}]}, {"server": {"starts_on": "1.3.0"}}, "session's own `before`"),
        ({"before": [{"restart": "gently"}]}, {}, "not 'gently'"),
        (UPGRADE, {}, "go together"),
        (TOLD, {"server": {"starts_on": "1.3.0"}}, "go together"),
        (UPGRADE, {"server": {"starts_on": "1.2.0"}}, "from 1.3.0 on"),
        (UPGRADE, {"server": {"starts_on": "../checkout"}}, "must be a release"),
        (TOLD, {"server": {"embeddings": "remote"}}, "not 'remote'"),
        (TOLD, {"server": {"settings": {"POWERCONTEXT_SERVER_RUNTIME_X": "1"}}}, "as RUNTIME_X"),
        (TOLD, {"server": {"settings": {"RUNTIME_X": "a\0"}}}, "NUL"),
        (TOLD, {"execution": {"model": "real"}}, "'scripted'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused(tmp_path, session, fields, message):
    with pytest.raises(InputError, match=r"a\.yaml:\d+") as refusal:
        loaded(tmp_path, session, **fields)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "name",
    [
        *("HTTP_HOST", "HTTP", "http_port", "AUTH_TOKEN", "ACCESS_MODE", "DATABASE_URL", "WORKSPACE", "INFERENCE"),
        *("LOGGING_DIRECTORY", "CODE_CACHE_DIR", "TRACING_ENABLED", "METRICS_BACKGROUND_PORT", "RUNTIME"),
        *("INFERENCE_GENERATION_BASE_URL", "INFERENCE_RERANK_MODEL", "RUNTIME_ARTIFACT_PROCESSING_ROLE"),
    ],
)
def test_a_workload_only_tunes_its_server(tmp_path, name):
    with pytest.raises(InputError, match=f"{name} is not among a workload's settings"):
        loaded(tmp_path, TOLD, server={"settings": {name: "x"}})


def test_validate_names_a_plugin_setting_and_the_place_of_a_turn(tmp_path):
    turns = {"turns": [TOLD, {"ask": "Is it in Porto?", "expected_context": ["Porto", "Ghent"]}]}
    problems = "\n".join(review(loaded(tmp_path, turns, plugin={"settings": {"BASE_URL": "x"}})))
    assert "plugin.settings.BASE_URL: is not a setting" in problems
    assert 'sessions[0].turns[1].expected_context: nothing before this stores "Ghent"' in problems
    assert 'sessions[0].turns[1].ask: the expected "Porto" leaks' in problems


def test_all_that_is_done_is_an_input_and_no_expectation_is(tmp_path):
    def inputs(*sessions, **fields):
        return str(loaded(tmp_path, *sessions, **fields).execution_inputs)

    variants = [
        inputs(TOLD),
        inputs({"tell": "Other."}),
        inputs({**TOLD, "query": "a"}),
        inputs({"turns": [TOLD]}),
        inputs({"turns": [{**TOLD, "before": [{"restart": "kill"}]}]}),
        inputs({"turns": [{**TOLD, "before": [{"restart": "clean"}]}]}),
        inputs(TOLD, execution={"model": "scripted"}),
        inputs(TOLD, server={"embeddings": "scripted"}),
        inputs(TOLD, server={"settings": {"RUNTIME_X": "1"}}),
        inputs(TOLD, plugin={"settings": {"MAX_BYTES": "512"}}),
        *(inputs(UPGRADE, server={"starts_on": release}) for release in ("1.3.0", "1.4.0")),
    ]
    assert len(set(variants)) == len(variants)
    assert inputs({"turns": [{**TOLD, "expected_memory": ["Porto"]}]}) == inputs({"turns": [TOLD]})


def restart_that(change):
    """An edit that adds a restart across which the first Memory changed so, or with None was lost."""

    def edit(replay):
        entry = replay["memory_after"]["entries"][0]
        after = [] if change is None else [entry | change(entry)]
        replay["restarts"] = [{"step": replay["steps"][0]["id"], "kind": "kill", "before": [entry], "after": after}]

    return edit


def revised(entry):
    return {"artifact": entry["artifact"] | {"revision": 9}}


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("abstention", None, "Memory lost"),
        ("abstention", lambda _: {"text": "Other."}, "changed: at character"),
        ("abstention", lambda _: {"state": "forgotten"}, "from active to forgotten"),
        ("abstention", revised, "the revision of"),
        ("source-to-memory", lambda _: {"sources": []}, "the Sources of"),
        ("source-to-memory", None, "Memory lost"),
    ],
)
def test_a_restart_that_changes_memory_is_rejected(name, change, words):
    evaluation = scored(name, restart_that(change))
    assert (evaluation.verdict, failed_checks(evaluation)) == ("rejected", ["memory_survives_restarts"])
    assert words in evaluation.headline


def test_extraction_may_go_on_across_a_restart():
    assert scored("source-to-memory", restart_that(revised)).verdict == "accepted"
