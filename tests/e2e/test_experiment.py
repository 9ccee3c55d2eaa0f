"""The shadow experiment through its commands. The model is a scripted stand-in, and every score is synthetic."""

import csv
import json

import pytest
from deployment import BETTER_EXPERIENCE, account
from support import Project

SCORES = {"w1-b": 3, "w1-s": 4, "w2-b": 3, "w4-b": 4, "w4-s": 4, "rescue-s": 5}


def decision_of(project):
    [path] = project.output.glob("dream/experiments/*/decision.json")
    return json.loads(path.read_bytes())


def attempts_of(project, name):
    [path] = project.output.glob(f"dream/experiments/*/sqlite/{name}/bundle.json")
    return json.loads(path.read_bytes())["attempts"]


def saying(lesson):
    return lambda plan: {**plan, "proposal": {**plan["proposal"], "lesson": lesson}}


def declining(_):
    return {"outcome": "needs_evidence", "reason": "Not enough."}


@pytest.fixture(scope="module")
def table(tmp_path_factory, model, build_options):
    """The RFC's workloads W1 to W4, and one whose baseline fails."""
    project = Project(tmp_path_factory.mktemp("table"), model.settings)
    known = {**BETTER_EXPERIENCE, "lesson": "Already known."}
    turns = {
        "w1": [saying("w1-b"), saying("=w1-s")],
        "w2": [503, saying("w2-b"), saying(known["lesson"])],
        "w3": [declining, declining],
        "w4": [saying("w4-b"), saying("w4-s")],
        "rescue": [400, saying("rescue-s")],
    }
    for name in turns:
        model.turns[f"{name}-account"] = turns[name]
        fixture = {
            "schema": "powercontext.dream-fixture/v1",
            "id": name,
            "sources": {f"{name}-account": account(BETTER_EXPERIENCE), "earlier": "An earlier task."},
            "memories": ["The orders table is busy."],
            "experiences": [{"id": "known", **known, "sources": ["earlier"], "selected": False}],
            "keep_proposals": {"retention_days": 1},
        }
        project.write(f"{name}.yaml", fixture)
    limits = {"proposal_attempts": 10, "model_calls": 20, "input_tokens": 10**6, "output_tokens": 10**5}
    experiment = {
        "schema": "powercontext.dream-experiment/v1",
        "id": "table",
        "fixtures": ".",
        "workloads": dict.fromkeys(turns, "experimental"),
        "second_attempt": "always",
        "budget": {"max_wall_time_ms": 10**7, **{f"max_{name}": limit for name, limit in limits.items()}},
        "minimum_effect": {"quality": 0.5, "pairs": 2},
    }
    path = project.write("experiment.yaml", experiment)
    project.run("dream", "experiment", path, *build_options).expect(0)
    project.run("dream", "export", path, "sheet.csv").expect(0)
    for reviewer in ("synthetic-a", "synthetic-b"):
        with (project.folder / f"{reviewer}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            rows = sheet_of(project)
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            for row in rows:
                score = SCORES[lesson := row["lesson"].lstrip("'=")]
                score -= reviewer == "synthetic-b" and lesson == "rescue-s"
                writer.writerow({**row, "reviewer": reviewer, "score": score, "minutes": "1,5"})
    project.run("dream", "import", path, "synthetic-a.csv", "synthetic-b.csv").expect(0)
    return project


def sheet_of(project):
    with (project.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_w1_to_w4_are_compared_as_the_rfc_says(table):
    decision = decision_of(table)
    found = {
        name: (row["baseline"]["score"], row["shadow"]["score"], row["difference"], row["stratum"])
        for name, row in decision["workloads"].items()
    }
    assert found == {
        "w1": (3, 4, 1, "paired"),
        "w2": (3, None, None, "shadow ineligible"),
        "w3": (None, None, None, "no eligible proposal"),
        "w4": (4, 4, 0, "paired"),
        "rescue": (None, 4.5, None, "rescue"),
    }
    assert (decision["paired_difference"]["mean"], decision["decision"]) == (0.5, "continue")
    assert [
        each["validator_id"] for each in attempts_of(table, "w2")[1]["validators"] if each["status"] == "failed"
    ] == ["duplication"]


def test_only_the_baseline_is_nominated_and_the_shadow_sees_the_same_input(table, model):
    for name, live in {"w1": True, "w2": True, "w3": False, "w4": True, "rescue": False}.items():
        baseline, shadow = attempts_of(table, name)
        assert ("candidate_ref" in baseline["nomination"], shadow["nomination"]["status"]) == (live, "not_nominated")
        assert {each["validator_id"]: each["status"] for each in shadow["validators"]}["review_authority"] == "passed"
        first, *others = model.asked(f"{name}-account")
        assert others in ([first], [first, first])


def test_every_attempt_is_charged_and_a_retry_is_not_an_attempt(table, model):
    cost = decision_of(table)["cost"]
    assert len(attempts_of(table, "w2")) == 2
    assert [(cost[arm]["model_calls"], cost[arm]["retries"]) for arm in ("baseline", "shadow")] == [(6, 1), (5, 0)]
    assert len(model.asked("-account")) == 11
    assert cost["baseline"]["input_tokens"] is None
    assert cost["shadow"]["input_tokens"] > 0


def test_the_sheet_is_blind_and_safe_and_review_is_reported(table):
    rows = sheet_of(table)
    lessons = [row["lesson"] for row in rows]
    assert sorted(lessons) == ["'=w1-s", "rescue-s", "w1-b", "w2-b", "w4-b", "w4-s"]
    assert lessons != ["w1-b", "'=w1-s", "w2-b", "w4-b", "w4-s", "rescue-s"]
    assert len({tuple(cell for name, cell in row.items() if name not in ("item", "lesson")) for row in rows}) == 1
    review = decision_of(table)["review"]
    assert (review["scores"], review["synthetic"], review["disagreements"], review["minutes"]) == (12, 12, 1, 18)


def test_reports_plot_the_frontier_and_hold_no_evidence(table):
    [page] = table.output.glob("dream/experiments/*/report.html")
    assert "Pareto frontier</text>" in page.read_text()
    for path in (page, page.with_name("report.md"), page.with_name("decision.json")):
        assert not [word for word in ("concurrently", "w1-b", "scp_") if word in path.read_text()]
