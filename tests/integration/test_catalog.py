"""The built-in catalog, against a fault proxy in front of a real server. `make acceptance` runs the whole of it."""

import itertools
import shutil

import pytest
from memory_faults import FAULTS, SEPARATOR, FaultyServer
from support import ROOT, Project, fault_proxy, replace_in

from harness.catalog.actions.memory import Capture
from harness.catalog.loading import load_catalog
from harness.catalog.selection import select
from harness.hosts.dialects import DIALECTS

BUILT_IN = load_catalog(ROOT / "workloads", DIALECTS)
ACCEPTANCE = {workload.id: workload.path for workload in select(BUILT_IN, [], ["acceptance"])}
REGRESSIONS = {workload.id: workload.path for workload in select(BUILT_IN, [], ["known-regression"])}
CATCHERS = sorted({fault.caught_by for fault in FAULTS.values()})


def run_with_faults(project, server, pairs):
    """One command runs each (fault, workload) pair, as a copy of the workload whose ID names the fault."""
    shutil.copytree(ROOT / "workloads/tasks", project.catalog / "tasks")
    for fault, name in pairs:
        copy = project.write(f"{fault}{SEPARATOR}{name}.yaml", (ACCEPTANCE | REGRESSIONS)[name].read_text("utf-8"))
        replace_in(copy, f"\nid: {name}\n", f"\nid: {copy.stem}\n")
    with fault_proxy(server, FaultyServer()) as env:
        project.acceptance(*(f"--id={fault}{SEPARATOR}{name}" for fault, name in pairs), env=env).expect(1)
    return {pair: project.evaluation(SEPARATOR.join(pair)) for pair in pairs}


@pytest.fixture(scope="module")
def results(tmp_path_factory, server):
    pairs = [("none", name) for name in (*CATCHERS, *REGRESSIONS)]
    pairs += [(name, fault.caught_by) for name, fault in FAULTS.items()]
    return run_with_faults(Project(tmp_path_factory.mktemp("catalog")), server, pairs)


@pytest.mark.parametrize("name", CATCHERS)
def test_without_a_fault_the_workload_is_accepted(results, name):
    assert results["none", name]["verdict"] == "accepted", results["none", name]["headline"]


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught(results, name):
    assert results[name, FAULTS[name].caught_by]["verdict"] == "rejected"


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("seventh_write_lost", 'Memory does not list "The greenhouse sensor on bench 6 reports to nobody yet."'),
        ("kind_dropped", "was written as a 'decision', and is stored as a 'fact'"),
        ("look_alikes_folded", "is not stored as it was written: at character 29"),
        ("pages_overlap", "twice"),
        ("forgetting_reaches_the_neighbour", 'The neighbouring Scope lost "The staging database is wiped nightly."'),
        ("worst_first", 'above "1,250.50 euros"'),
    ],
)
def test_the_headline_says_what_went_wrong(results, name, headline):
    assert headline in results[name, FAULTS[name].caught_by]["headline"]


@pytest.mark.parametrize("name", REGRESSIONS)
def test_the_pinned_release_loses_a_known_regression_at_retrieval(results, name):
    assert results["none", name]["verdict"] == "rejected"
    assert [fact["lost_at"] for fact in results["none", name]["facts"]] == ["retrieved"]


@pytest.mark.parametrize("workload", select(BUILT_IN, [], ["acceptance"]), ids=lambda workload: workload.id)
def test_a_workload_that_captures_is_in_the_category_generation(workload):
    actions = [action for step in workload.steps for action in step.before]
    captures = workload.wants.capture_events or any(isinstance(action, Capture) for action in actions)
    assert "generation" in workload.categories or not captures


@pytest.mark.opt_in
def test_the_whole_catalog_rejects_each_fault_and_none_makes_an_error(project, server):
    """Over five hundred runs, which take several minutes."""
    results = run_with_faults(project, server, list(itertools.product(FAULTS, ACCEPTANCE)))
    assert {fault for (fault, _), result in results.items() if result["verdict"] == "rejected"} == FAULTS.keys()
