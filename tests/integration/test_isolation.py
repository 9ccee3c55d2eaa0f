"""Each target has a server and a database of its own, and a forked server gives the verdicts of a plain one."""

import json

import pytest

RANKED = [
    "The orchard gate shuts at dusk.",
    "The vineyard gate opens at seven on every single working day.",
    "Ladders are kept in the barn.",
    "Crates cost three euros.",
    "The tractor needs diesel.",
]


def add_workloads(project):
    """Targets start in the order of their IDs, so a shared database would hold the noise before the ranking."""
    noise = {"remember": "Orchard row {n} is pruned.", "repeat": 20}
    project.scenario("a-noise", {"before": [noise], "input": ",true"})
    probe = {"id": "p", "query": "orchard vineyard gate", "expected_first": "shuts at dusk"}
    told = {"before": [{"remember": text} for text in RANKED], "input": ",true"}
    project.scenario("z-ranked", told, evaluation={"probes": [probe]})


def test_a_neighbours_words_do_not_change_a_ranking(shared_run):
    assert (shared_run.verdict("a-noise"), shared_run.verdict("z-ranked")) == ("accepted", "accepted")
    assert shared_run.replay("z-ranked")["environment"]["shared_server"] is False


@pytest.mark.long
def test_a_neighbours_words_do_not_change_a_ranking_on_seekdb(project):
    add_workloads(project)
    project.acceptance("-n", "1", "--database", "seekdb").expect(0)
    assert project.replay("z-ranked", "seekdb")["environment"]["shared_server"] is False


@pytest.mark.parametrize(
    "selection",
    [
        pytest.param(("--id", "source-to-memory", "--id", "stop-word-query"), marks=pytest.mark.long),
        pytest.param(("--category", "acceptance", "--category", "known-regression"), marks=pytest.mark.opt_in),
    ],
)
def test_stock_runs_give_the_same_verdicts(project, selection):
    def results(folder, *options):
        project.run("acceptance", *selection, "--output", folder, *options).expect(1)
        evaluations = [json.loads(path.read_bytes()) for path in (project.folder / folder).glob("*/*/eval-report.json")]
        assert {each["environment"]["stock"] for each in evaluations} == {"--stock" in options}
        settings = {name for each in evaluations for name in each["environment"]["harness_settings"]}
        assert [name in settings for name in ("server start", "agent start")] == [not options] * 2
        return {
            each["experiment"]: (each["verdict"], [fact["stages"] for fact in each["facts"]]) for each in evaluations
        }

    assert results("stock", "--stock") == results("forked")
