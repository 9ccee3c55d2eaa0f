"""What a replay and its evaluation are made from: whatever can change a result, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest
from support import Project

from harness.catalog.loading import load_catalog
from harness.config import Config
from harness.evidence.files import REPLAY, write_json
from harness.execution.conditions import Conditions
from harness.graph.chain import Chain
from harness.graph.code import roots
from harness.graph.reasons import WHAT_CHANGED
from harness.graph.stages import EVALUATE, EXECUTE
from harness.graph.targets import Target
from harness.hosts.dialects import DIALECTS
from harness.sandboxes import inputs as sandbox_inputs

INFERENCE = "POWERCONTEXT_SERVER_INFERENCE"
ELSEWHERE = "http://127.0.0.1:9/v1"
JUDGE = "POWERCONTEXT_E2E_JUDGE_MODEL"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("written"))
    config = '[environment.env]\nCITY = "${CITY:-Porto}"\nLOGIN = "${SHOP_PASSWORD:-none}"\n'
    project.task(
        "task", ",echo from-the-harbour", config=config, evaluation={"probes": [{"id": "p", "query": "harbour"}]}
    )
    project.scenario("asks", {"input": "Where is the head office?", "expected_answer": "Porto"})
    return project.catalog


@pytest.fixture
def catalog(written, tmp_path, monkeypatch):
    for name in os.environ:
        if name.upper().endswith("_PROXY") or (name.startswith(("POWERCONTEXT_", "BUB_")) and "CACHE" not in name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BUB_MODEL", "openai:agent")
    monkeypatch.setenv("BUB_API_KEY", "unused")
    return shutil.copytree(written, tmp_path / "catalog")


def target(catalog, name, **options):
    (workload,) = load_catalog(catalog / f"{name}.yaml", DIALECTS)
    return Target(
        workload,
        "sqlite",
        Conditions.for_build(None, Config.from_environment(), **options),
        catalog,
        catalog.with_name("out"),
    )


def inputs(catalog, name, **options):
    rules = Chain(target(catalog, name, **options)).rules
    return rules[EXECUTE].inputs() | rules[EVALUATE].inputs()


def differing(before, after):
    return {name for name in before if before[name] != after[name]}


def test_these_are_the_inputs(catalog):
    assert list(Chain(target(catalog, "task")).rules[EXECUTE].inputs()) == [
        *("task", "execution", "capture", "probes"),
        *("server", "build", "settings", "database", "start"),
        *("modes", "variables", "plugin", "model", "adapter", "sandbox", "collector"),
    ]
    assert inputs(catalog, "task").keys() <= WHAT_CHANGED.keys()


def model(role, provider="openai"):
    return {f"{INFERENCE}_{role}_MODEL": f"{provider}:any"}


@pytest.mark.parametrize(
    ("given", "name", "value", "changes"),
    [
        *(
            case
            for role in ("GENERATION", "EMBEDDING", "RERANK", "DECISION")
            for case in (
                (model(role), "OPENAI_BASE_URL", ELSEWHERE, "settings"),
                (model(role), f"{INFERENCE}_{role}_BASE_URL", ELSEWHERE, "settings"),
                (model(role), f"{INFERENCE}_{role}_HEADERS", '{"X-Route": "canary"}', "settings"),
                (model(role), f"{INFERENCE}_{role}_MODEL_SETTINGS", '{"max_tokens": 9}', "settings"),
            )
        ),
        (model("GENERATION", "azure"), "OPENAI_API_VERSION", "2026-01-01", "settings"),
        (model("GENERATION", "bedrock"), "AWS_DEFAULT_REGION", "eu-west-1", "settings"),
        (model("GENERATION"), "https_proxy", ELSEWHERE, "settings"),
        ({}, "POWERCONTEXT_CLIENT_TIMEOUT", "1", "settings"),
        ({}, "POWERCONTEXT_BUB_MAX_BYTES", "600", "plugin"),
        ({}, "BUB_API_BASE", ELSEWHERE, "model"),
        ({}, "BUB_COMPLETION_ARGS", '{"temperature": 2}', "model"),
        ({}, "POWERCONTEXT_E2E_AGENT_PROXY_URL", ELSEWHERE, "model"),
        ({JUDGE: "openai-chat:judge"}, "OPENAI_BASE_URL", ELSEWHERE, "judge settings"),
        ({JUDGE: "ollama:judge"}, "OLLAMA_BASE_URL", ELSEWHERE, "judge settings"),
        ({JUDGE: "openai-chat:judge"}, JUDGE, "openai-chat:another", "judge"),
        ({}, "BUB_API_KEY", "sk-another-key-altogether", None),
        ({JUDGE: "openai-chat:judge", **model("EMBEDDING")}, "OPENAI_API_KEY", "sk-another-key-altogether", None),
        ({JUDGE: "openai-chat:judge", **model("EMBEDDING")}, "SHOP_BASE_URL", ELSEWHERE, None),
        ({JUDGE: "openai-chat:judge", **model("EMBEDDING")}, "OLLAMA_BASE_URL", ELSEWHERE, None),
        (model("GENERATION", "bedrock"), "AWS_ACCESS_KEY_ID", "another", None),
        (model("GENERATION", "github"), "GITHUB_RUN_ID", "7", None),
        ({}, "OPENAI_BASE_URL", ELSEWHERE, None),
        ({}, "HTTPS_PROXY", ELSEWHERE, None),
    ],
)
def test_a_variable_changes_just_the_input_that_it_shapes(catalog, monkeypatch, given, name, value, changes):
    for each in given.items():
        monkeypatch.setenv(*each)
    before = inputs(catalog, "asks")
    monkeypatch.setenv(name, value)
    assert differing(before, inputs(catalog, "asks")) == {changes} - {None}


@pytest.mark.parametrize(
    ("name", "named", "changes"),
    [("CITY", True, True), ("SHOP_PASSWORD", True, True), ("CITY", False, False), ("UNREAD", True, False)],
)
def test_a_variable_counts_when_it_is_named_and_the_task_reads_it(catalog, monkeypatch, name, named, changes):
    seen = [inputs(catalog, "task")["variables"]]
    for value in ("Reykjavik", "Trondheim", ""):
        monkeypatch.setenv(name, value)
        seen.append(inputs(catalog, "task", task_env=(name,) if named else ())["variables"])
    assert len(set(seen)) == (4 if changes else 1)


def under_another_umask(task):
    for path in task.rglob("*"):
        path.chmod(path.stat().st_mode & 0o700)


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (lambda task: (task / "tests/test.sh").chmod(0o755), {"modes"}),
        (lambda task: (task / "tests/empty").mkdir(), {"modes"}),
        (lambda task: (task / "tests/link").symlink_to("nowhere"), {"modes"}),
        (lambda task: (task / "tests/link").symlink_to("test.sh"), {"modes", "task"}),
        (under_another_umask, set()),
        (lambda task: (task / ".DS_Store").touch(), set()),
    ],
)
def test_a_task_s_modes_folders_and_links_count_and_the_umask_does_not(catalog, edit, changes):
    before = inputs(catalog, "task")
    edit(catalog / "tasks/task")
    assert differing(before, inputs(catalog, "task")) == changes


def test_a_stock_run_is_another_run(catalog):
    assert differing(inputs(catalog, "task"), inputs(catalog, "task", stock=True)) == {"start"}


def test_auto_is_another_sandbox_where_bubblewrap_does_not_work(catalog, monkeypatch):
    before = inputs(catalog, "task")
    scripted_program(catalog, monkeypatch, "bwrap", "exit 1")
    monkeypatch.setattr(sandbox_inputs, "_bubblewrap_works", sandbox_inputs._bubblewrap_works.__wrapped__)
    assert differing(before, inputs(catalog, "task")) == {"sandbox"}
    each = target(catalog, "task")
    assert sandbox_inputs.runs_in_container(each.workload, each.inputs["sandbox"])


def test_docker_s_code_counts_for_a_task_that_needed_a_container(catalog):
    assert not sandbox_inputs.runs_in_container(target(catalog, "task").workload, "auto")
    (catalog / "tasks/task/environment/Dockerfile").write_text("FROM alpine\n")
    each = target(catalog, "task")
    assert sandbox_inputs.runs_in_container(each.workload, "auto")
    assert first_stage_after(each, **{"container code": roots.execute("docker").digest}) is EVALUATE
    assert first_stage_after(each, **{"container code": "another"}) is EXECUTE


def scripted_program(catalog, monkeypatch, name, script):
    (program := Path(catalog.parent, name)).write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)


def first_stage_after(each, **notes):
    write_json(each.folder / REPLAY, {"run_id": "1"}, Chain(each).rules[EXECUTE].inputs(), {"failure": None, **notes})
    return next(iter(Chain(each).due))


@pytest.mark.parametrize(
    ("failure", "stage"),
    [("build", EVALUATE), *((each, EXECUTE) for each in ("provider", "infrastructure", "step"))],
)
def test_only_the_build_s_own_failure_is_reused(catalog, failure, stage):
    assert first_stage_after(target(catalog, "task"), failure=failure) is stage


def test_a_tag_that_moved_makes_a_container_s_run_stale(catalog, monkeypatch):
    each = target(catalog, "task", sandbox="docker")
    scripted_program(catalog, monkeypatch, "docker", "echo sha256:old")
    images = sandbox_inputs.images_of(each.workload)
    assert images == {"python:3.12-slim": "sha256:old"}
    assert first_stage_after(each, images=images) is EVALUATE
    scripted_program(catalog, monkeypatch, "docker", "echo sha256:new")
    assert Chain(each).due[EXECUTE] == "the image python:3.12-slim changed"
