"""After any edits, selections and settings, at any `-n`, the incremental verdicts are those of a clean build.

Set SEEDS, as in `SEEDS="7 8 9"`, to try others.
"""

import os
import random
import shutil

import pytest
from support import ask, remember

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1").split()]
# Full-text ranking weighs a word by how rare it is in the database. These two change places once `harbour` is
# common, whether a workload's own noise or a neighbour's made it so.
HARBOUR, FERRY = "The harbour office closes at five.", "The ferry office opens at nine every single working day."
FILLERS = ["The printer is upstairs.", "Lunch is served at noon.", "Parking costs two euros."]
RANKED = {
    "noise": [None, "harbour", "ferry"],
    "query": ["harbour ferry office", "ferry office"],
    "first": ["closes at five", "opens at nine"],
}
CHORE = {"mode": [0o644, 0o755]}
SETTINGS = {
    "POWERCONTEXT_BUB_MAX_BYTES": ["", "512"],  # the smaller context has no room for a fact
    "CITY": ["Porto", "Ghent"],
    "SHOP_BASE_URL": ["", "http://shop.invalid"],
}
CHOICES = {"a": RANKED, "b": RANKED, "c": RANKED, "chore": CHORE, "settings": SETTINGS}
WORKLOADS = ["a", "b", "c", "chore"]


def write(project, state):
    for name in "abc":
        own = state[name]
        before = [{"remember": text} for text in (HARBOUR, FERRY, *FILLERS)]
        before += [{"remember": f"Report {{n}} on the {own['noise']} was filed.", "repeat": 12}] if own["noise"] else []
        session = {"before": before, "input": ask("printer"), "expected_output": ["upstairs"]}
        probe = {"id": "p", "query": own["query"], "expected_first": own["first"]}
        project.scenario(name, session, evaluation={"probes": [probe]})
    (project.catalog / "tasks/chore/tests/data").chmod(state["chore"]["mode"])
    project.env = state["settings"]


def result(project, name):
    checks = {check: each["value"] for check, each in project.evaluation(name)["cases"][0]["assertions"].items()}
    return project.verdict(name), checks, project.replay(name)["harbor"]["rewards"]


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_the_incremental_verdicts_are_those_of_a_clean_build(project, seed):
    dice = random.Random(seed)
    state = {name: {key: dice.choice(values) for key, values in keys.items()} for name, keys in CHOICES.items()}
    project.task(
        "chore",
        remember("The cache is Valkey."),
        files={"tests/data": ""},
        config='[verifier.env]\nCITY = "${CITY}"\n',
        verifier='r=0; [ -x /tests/data ] && r=1; [ "$CITY" = Porto ] && r=$((r + 2)); echo 0.$r',
        evaluation={"probes": [{"id": "p", "query": "Valkey"}]},
    )

    def run(names):
        selection = [word for name in names for word in ("--id", name)]
        finished = project.acceptance(*selection, "--task-env", "CITY", "-n", dice.randint(1, 4))
        assert finished.code in (0, 1), finished.text
        return finished.code, {name: result(project, name) for name in names}

    write(project, state)
    run(WORKLOADS)
    for selected in (2, len(WORKLOADS)):
        for name in dice.sample(list(CHOICES), 3):
            key = dice.choice(list(CHOICES[name]))
            state[name][key] = dice.choice([value for value in CHOICES[name][key] if value != state[name][key]])
        write(project, state)
        if dice.random() < 0.5:
            project.run("rescore")
        lost = project.target(dice.choice(WORKLOADS)) / dice.choice(["replay.json", "eval-report.json", "report.md"])
        lost.unlink(missing_ok=True)
        incremental = run(dice.sample(WORKLOADS, selected))
    shutil.rmtree(project.output)
    assert run(WORKLOADS) == incremental, state
