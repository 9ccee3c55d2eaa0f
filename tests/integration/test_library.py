"""The library face: the names in `harness`, and the pytest plugin."""

import json
import subprocess
import sys

import pytest
from support import Project

import harness

TELL = ",powercontext.remember kind=fact text='The office is in Porto.'"
ASK = ",powercontext.context query='Where is the office?'"

CALLER = """
import asyncio, gc, json, logging, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from harness import Config, InputError, Selection, run_acceptance

def state():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), handlers, gc.get_threshold(), logging.root.level, [*logging.root.handlers], sys.stdout

def run(output, name="kept", **variables):
    selection = Selection(ids=[name], manifest=Path("catalog"), output=Path(output), config=Config(own | variables))
    return run_acceptance(selection).outcomes[0].verdict

async def in_a_loop():
    return run("first")

def on_audit(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        hosts.add(arguments[0] if event == "socket.getaddrinfo" else arguments[1][0])
    if event == "subprocess.Popen":
        commands.append(str(arguments[1]))

hosts, commands, own = set(), [], dict(os.environ)
os.environ["POWERCONTEXT_CLIENT_SERVER_URL"] = "not an address"  # no Config has this
sys.addaudithook(on_audit)
before = state()
with ThreadPoolExecutor() as pool:
    second = pool.submit(run, "second", POWERCONTEXT_BUB_MAX_BYTES="4000")
    found = {"verdicts": [asyncio.run(in_a_loop()), second.result()]}
try:
    run("third", "absent")
except InputError as error:
    found["refusal"] = str(error)
found |= {"unchanged": state() == before, "hosts": [*hosts], "commands": commands}
Path("found.json").write_text(json.dumps(found))
"""

USES_SERVERS = """
import httpx, pytest

SEEN = set()

@pytest.mark.parametrize("powercontext_server", [None, "1.4.1"], indirect=True)
def test_own(powercontext_server):
    server = powercontext_server
    url, bearer = f"{server.url}/v1/scopes", {"Authorization": f"Bearer {server.token}"}
    assert httpx.get(url, headers=bearer, trust_env=False).status_code == 200
    assert httpx.get(url, trust_env=False).status_code == 401
    assert server.version == "1.4.1" and server.url not in SEEN
    SEEN.add(server.url)

@pytest.mark.parametrize("powercontext_server", ["1.0.0"], indirect=True)
def test_too_old(powercontext_server):
    pass
"""


def with_workloads(folder):
    project = Project(folder)
    project.scenario("kept", TELL, {"input": ASK, "expected_context": ["Porto"]}, categories=["acceptance", "smoke"])
    elsewhere = ",powercontext.context query=zebra"
    project.scenario("lost", TELL, {"input": elsewhere, "expected_context": ["Porto"]}, categories=["skip"])
    project.scenario("crashed", {"input": TELL, "expected_memory": ["Porto"]}, ",exit 7")
    project.scenario("live", {"input": "Remember that the office is in Porto.", "expected_memory": ["Porto"]})
    return project


def run_pytest(project, *arguments):
    program = (sys.executable, "-m", "pytest", "-p", "harness.pytest_plugin", "--strict-markers", "-v", "-rs")
    return project.run(*arguments, program=program)


@pytest.fixture(scope="module")
def called(tmp_path_factory):
    project = with_workloads(tmp_path_factory.mktemp("library"))
    project.said = project.run("-c", CALLER, program=(sys.executable,)).expect(0).text
    project.found = json.loads((project.folder / "found.json").read_text())
    return project


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    project = with_workloads(tmp_path_factory.mktemp("plugin"))
    (project.folder / "test_servers.py").write_text(USES_SERVERS)
    project.said = run_pytest(project, "--powercontext-workloads", "catalog").expect(1).text
    return project


def test_every_public_name_is_there_and_documented():
    assert all(getattr(harness, name).__doc__ for name in harness.__all__)
    assert not hasattr(harness, "run_everything")


def test_importing_the_plugin_loads_nothing_else_of_ours():
    program = "import sys, harness.pytest_plugin; print(*sorted(m for m in sys.modules if m.startswith('harness')))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "harness harness.pytest_plugin\n"


def test_two_configs_work_at_once_in_a_thread_and_in_an_event_loop(called):
    assert called.found["verdicts"] == ["accepted", "accepted"]
    first, second = (next((called.folder / name).rglob("replay.json")).read_text() for name in ("first", "second"))
    assert "POWERCONTEXT_BUB_MAX_BYTES" in second
    assert "POWERCONTEXT_BUB_MAX_BYTES" not in first


def test_a_caller_hears_nothing_keeps_its_process_as_it_was_and_gets_errors_as_exceptions(called):
    assert called.said == ""
    assert called.found["unchanged"]
    assert "'absent' matches no workload" in called.found["refusal"]


def test_a_run_from_python_reaches_only_this_machine(called):
    assert called.found["hosts"] == ["127.0.0.1"]
    assert not [command for command in called.found["commands"] if "telemetry" in command]


def test_each_verdict_has_its_own_pytest_outcome(tested):
    for line in ("kept.yaml::kept PASSED", "lost.yaml::lost FAILED", "crashed.yaml::crashed ERROR", "live SKIPPED"):
        assert tested.said.count(line) == 1, tested.said
    assert "catalog/live.yaml:1: It needs a model. Set BUB_MODEL" in tested.said


def test_a_failure_shows_where_the_fact_was_lost_and_none_of_our_code(tested):
    assert "stored yes, retrieved NO" in tested.said
    assert "workloads.py" not in tested.said


def test_the_fixture_gives_each_test_a_server_of_the_build_that_it_names(tested):
    assert "test_own[None] PASSED" in tested.said
    assert "test_own[1.4.1] PASSED" in tested.said
    assert "PowerContext 1.0.0 has another Memory API" in tested.said


@pytest.mark.parametrize("selection", [("-m", "smoke", "-n", "2"), ("-k", "kept"), ("catalog/kept.yaml::kept",)])
def test_a_selected_workload_that_is_fresh_is_not_run_again(tested, selection):
    (replay,) = tested.folder.glob(".pytest_cache/**/sqlite/kept/replay.json")
    before = replay.read_bytes()
    assert " 1 passed" in run_pytest(tested, "--powercontext-workloads", "catalog", *selection).expect(0).text
    assert replay.read_bytes() == before


def test_a_catalog_that_does_not_load_is_a_usage_error(project):
    project.write("bad.yaml", "id: bad")
    assert "schema: is missing" in run_pytest(project, "--powercontext-workloads", "catalog").expect(4).text
