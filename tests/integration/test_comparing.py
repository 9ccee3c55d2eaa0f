"""Two builds, many trials and the pages about them, through the real commands."""

import json
import shutil
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from pages import chromium, opened
from support import ROOT, Project, ask, remember, replace_in

from harness.evidence.files import read_stamp, write_json

pytestmark = pytest.mark.long  # each needs release 1.3.0 as well

REGRESSIONS = ["one-character-query", "stop-word-query"]
HOSTILE = "Go <script>alert(1)</script> ]]> --> | [a](b)\n\n# Heading\n<img src=x> **bold**\n==="
SHOWN = " ".join(HOSTILE.split())


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The pinned release against 1.3.0, which recalls by the word Go."""
    project = Project(tmp_path_factory.mktemp("compared"))
    for name in REGRESSIONS:
        project.write(f"{name}.yaml", (ROOT / "workloads" / f"{name}.yaml").read_text(encoding="utf-8"))
    probes = [
        {"id": "by-go", "query": "Go", "expected_context": ["<script>alert(1)</script>"]},
        {"id": "by-heading", "query": "Heading", "expected_context": ["# heading"], "forbidden_context": ["Redis"]},
    ]
    project.scenario(
        "hostile",
        {"before": [{"remember": HOSTILE}], "input": ask("Heading")},
        evaluation={"probes": probes, "thresholds": {"probe_coverage": "1/2"}},
    )
    leak = {"input": ask("Heading"), "before": [{"remember": HOSTILE}], "forbidden_context": ["bold"]}
    project.scenario("leaks", leak)
    project.scenario(
        "steady",
        remember("The cache is Valkey."),
        {"input": ask("Which cache is Valkey?"), "expected_context": ["Valkey"]},
    )
    project.everything = ("--category", "known-regression", "--category", "acceptance", "--baseline", "1.3.0")
    project.first_run = project.acceptance(*project.everything)
    return project


@pytest.fixture
def copy(compared, tmp_path):
    return Project(shutil.copytree(compared.folder, tmp_path / "copy"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def changes(project):
    comparison = json.loads((project.output / "comparison.json").read_bytes())
    return {each["workload"]: each for each in comparison["workloads"]}


def plant(source, folder, like, edit=lambda replay: None):
    """Synthetic evidence: a recorded replay, stamped as if it had been made from the same inputs as `like`."""
    replay, stamp = json.loads((source / "replay.json").read_bytes()), read_stamp(like / "replay.json")
    del replay["stamp"]
    edit(replay)
    write_json(folder / "replay.json", replay, stamp.inputs, stamp.notes)


def test_both_real_regressions_are_named_as_lost_at_retrieval(compared):
    text = compared.first_run.expect(1).text
    assert "\"小白\" for 'ask' was lost at retrieval" in text
    assert "\"written in Go\" for 'ask' was lost at retrieval" in text
    assert {name: each["change"] for name, each in changes(compared).items()} == {
        **dict.fromkeys([*REGRESSIONS, "hostile"], "regression"),
        **dict.fromkeys(["leaks", "steady"], "unchanged"),
    }
    (session,) = (each for each in changes(compared)["stop-word-query"]["findings"] if each["kind"] == "session")
    assert (session["before"]["context"], session["after"]["context"]) == (["The service is written in Go"], [])


def test_a_lost_probe_is_a_regression_even_within_the_threshold(copy):
    assert "1 accepted" in copy.acceptance("--id", "hostile", "--baseline", "1.3.0").expect(1).text


def test_with_nothing_to_do_nothing_is_written_and_no_heavy_library_loads(compared, copy):
    files = {path: path.stat().st_mtime_ns for path in copy.output.rglob("*")}
    program = [sys.executable, "-X", "importtime", "-c", "from harness.cli.main import main; main()"]
    text = copy.acceptance(*compared.everything, program=program).expect(1).text
    assert "3 regressions, 2 unchanged" in text
    assert files == {path: path.stat().st_mtime_ns for path in copy.output.rglob("*")}
    imported = {line.split("|")[-1].strip() for line in text.splitlines() if line.startswith("import time")}
    assert "pydantic" in imported
    assert imported.isdisjoint({"scipy", "matplotlib", "jinja2", "pydantic_evals", "harbor"})


def test_an_edited_page_is_refused_and_a_removed_one_is_made_again(compared, copy):
    junit = (copy.output / "junit.xml").read_bytes()
    replace_in(copy.output / "junit.xml", 'failures="3"', 'failures="0"')
    assert "junit.xml: was edited" in copy.acceptance(*compared.everything).expect(2).text
    (copy.output / "junit.xml").unlink()
    copy.acceptance(*compared.everything).expect(1)
    assert (copy.output / "junit.xml").read_bytes() == junit


def test_the_other_way_round_they_are_fixes(copy):
    assert (
        "0 regressions, 3 fixes, 2 unchanged" in copy.run("compare", "artifacts", "artifacts/baseline").expect(0).text
    )


def test_two_databases_in_one_folder_are_compared_by_name(copy):
    for name in ("steady", "stop-word-query"):
        source = copy.output / "baseline/sqlite" / name
        plant(
            source, copy.target(name, "seekdb"), source, lambda replay: replay["environment"].update(database="seekdb")
        )
    assert "Run acceptance or rescore" in copy.run("compare", "seekdb", "sqlite").expect(3).text
    copy.run("rescore")
    assert "seekdb to sqlite" in copy.run("compare", "seekdb", "sqlite").expect(1).text
    assert changes(copy)["leaks"]["headline"] == "It ran only after."


def test_what_was_asked_differently_is_never_averaged_in(copy):
    def sampled(replay):
        replay["task"]["provenance"] = {"source": "a", "revision": "b", "selection": "c", "case_ids": ["d"]}

    edits = {
        "hostile": ("task differs", lambda replay: replay["task"]["sessions"][0].update(id="s1", before=[])),
        "leaks": ("budget differs", lambda replay: replay["task"]["execution"].update(max_steps=3)),
        "steady": ("sample set differs", sampled),
        "stop-word-query": (
            "expectations differ",
            lambda replay: replay["task"]["sessions"][1].update(forbidden_context=["C"]),
        ),
        "one-character-query": ("agent model differs", lambda replay: replay["environment"].update(agent_model="a:b")),
    }
    for name, (_, edit) in edits.items():  # without a stamp or an evaluation, as PowerContext's own harness leaves them
        replay = copy.replay(name)
        del replay["stamp"]
        edit(replay)
        (copy.folder / "other" / name).mkdir(parents=True)
        (copy.folder / "other" / name / "replay.json").write_text(json.dumps(replay))
    assert "Nothing could be compared" in copy.run("compare", "artifacts/baseline", "other").expect(2).text
    assert {name: reason in changes(copy)[name]["headline"] for name, (reason, _) in edits.items()} == dict.fromkeys(
        edits, True
    )
    assert json.loads((copy.output / "comparison.json").read_bytes())["after"]["total"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "artifacts", "nowhere"], "nowhere: no such file or folder"),
        (["compare", "artifacts", "catalog"], "catalog: holds no replay"),
        (["acceptance", "--baseline", "nowhere"], "--baseline nowhere: not a version"),
        (["acceptance", "--trials", "100000"], "more than the limit"),
    ],
)
def test_bad_input_is_refused(copy, arguments, message):
    assert message in copy.run(*arguments).expect(2).text


def test_more_trials_run_only_the_new_ones_and_a_flaky_workload_is_named(copy):
    flaky = copy.target("stop-word-query")
    for trial in (2, 3):
        plant(copy.output / "baseline/sqlite/stop-word-query", flaky.with_suffix(f".trial-{trial}"), flaky)
    finished = copy.acceptance("--id", "steady", "--id", "stop-word-query", "--trials", "3").expect(1)
    assert finished.work("executing") == {"sqlite/steady.trial-2", "sqlite/steady.trial-3"}
    assert len({copy.replay(f"steady{trial}")["scope_id"] for trial in ("", ".trial-2", ".trial-3")}) == 3
    assert "3 of 3  44% to 100%" in finished.text
    assert "pass^1 83%, pass^2 67%, pass^3 50%. Flaky: sqlite/stop-word-query." in finished.text
    assert "is flaky: 2 of 3" in (copy.output / "summary.md").read_text()
    assert "<svg" in (copy.output / "index.html").read_text()
    assert not (copy.output / "comparison.html").exists()
    copy.run("compare", "artifacts/baseline", "artifacts").expect(1)
    assert "attempt policy differs" in changes(copy)["steady"]["headline"]


def test_an_uncommitted_fault_is_caught_and_undoing_it_clears_the_finding(copy, checkout):
    search = checkout / "src/powercontext/builtin/artifacts/search.py"
    good, bad = "        1\n        if len(query_terms) <=", "        9\n        if len(query_terms) <="
    options = ("--id", "steady", "--powercontext", checkout, "--baseline", "1.4.1")

    replace_in(search, good, bad)
    caught = copy.acceptance(*options).expect(1)
    assert "\"Valkey\" for 's2' was lost at retrieval" in caught.text
    assert caught.text.count("executing ") == 1, "the release's fresh run serves as the baseline"

    replace_in(search, bad, good)
    assert "0 regressions, 1 unchanged" in copy.acceptance(*options).expect(0).text


def test_recorded_text_stays_text_in_markdown_and_xml(compared):
    markdown = MarkdownIt("commonmark").enable("table")
    for name in ("report.md", "summary.md", "comparison.md", "sqlite/leaks/report.md"):
        blocks = markdown.parse((compared.output / name).read_text(encoding="utf-8").rpartition("<!-- stamp")[0])
        tokens = [*blocks, *(token for block in blocks for token in block.children or ())]
        assert any(SHOWN in token.content for token in tokens if token.type == "text"), name
        assert not {token.type for token in tokens} & {"html_block", "html_inline", "image"}
    failure = ElementTree.parse(compared.output / "junit.xml").find(".//testcase[@name='leaks']/failure")
    assert SHOWN in failure.get("message")
    assert SHOWN in failure.text
    regression = ElementTree.parse(compared.output / "comparison.xml").find(".//testcase[@name='hostile']/failure")
    assert "<script>alert(1)</script>" in regression.get("message")


def test_a_run_opens_by_keyboard_with_its_matches_marked_and_its_text_as_text(compared, browser):
    with opened(browser, compared.output / "index.html") as page:
        assert page.locator("h1:visible").all_inner_texts() == ["2 of 5 accepted"]
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        panel = page.locator("section:visible")
        assert panel.locator("h1").inner_text() == "hostile on sqlite accepted"
        assert panel.locator("h2").all_inner_texts() == ["Facts", "Context", "Steps", "Timeline", "Checks", "Run"]
        assert panel.locator(".context li").inner_text() == HOSTILE
        assert panel.locator(".context mark").all_inner_texts() == ["# Heading"]
        assert page.locator("script, img").count() == 0
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert panel.locator("pre:visible").first.inner_text() == ask("Heading")
        for key in ("Shift+Tab", "Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        assert panel.locator(".context mark.forbidden").all_inner_texts() == ["bold"]
        page.get_by_label("Hide what was accepted").check()
        assert page.locator("nav tbody th:visible").all_inner_texts() == ["leaks", *REGRESSIONS]


@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(18, 21, 26)")])
def test_a_comparison_shows_plots_and_both_contexts_side_by_side(compared, browser, scheme, paper):
    with opened(browser, compared.output / "comparison.html", color_scheme=scheme) as page:
        style = page.evaluate("({...getComputedStyle(document.body)})")
        assert style["backgroundColor"] == paper
        assert page.get_by_text("After: 2 of 5").evaluate("text => getComputedStyle(text).fill") == style["color"]
        page.get_by_label("hostile on sqlite: regression").click()
        before, after = page.locator("section:visible .card", has_text="probe by-go").locator(".sides > div").all()
        assert before.locator("li").inner_text() == HOSTILE
        assert "The context was empty." in after.inner_text()
        assert before.bounding_box()["y"] == after.bounding_box()["y"]
        assert page.locator("script, img").count() == 0
