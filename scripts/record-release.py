"""Records the files in tests/unit/released/ with a released harness, to test that later versions still open them.

    .venv/bin/python scripts/record-release.py RELEASE/.venv/bin/powercontext-e2e NEW_FOLDER

The agent's model and the judge are scripted.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support import Project, ask, judge_response, remember

from harness.evidence.stamps import stamped_json, stamped_page
from harness.plumbing.local_http import serving

FACT = "The queue is in Redis."
QUESTION = "Where is the queue?"
PLAN = """\
schema: powercontext.campaign/v1
id: nightly
window: 2h
time_scale: 7200
plan: [{workload: accepted}, {workload: rejected, at: 1h}]
"""


def record(project: Project, program: str) -> None:
    def run(code: int, *arguments: str, **env: str) -> None:
        project.run(*arguments, program=[program], env=env).expect(code)

    project.scenario("accepted", remember(FACT), {"input": ask(QUESTION), "expected_context": ["Redis"]})
    project.scenario("rejected", remember(FACT), {"input": ask("zebra"), "expected_context": ["Redis"]})
    project.scenario("error", {"input": remember(FACT), "expected_memory": ["Redis"]}, ",echo cracked; exit 7")
    project.scenario("judged", f"Remember this: {FACT}", {"input": QUESTION, "expected_answer": "In Redis."})
    project.task("task", remember(FACT), evaluation={"probes": [{"id": "p", "query": QUESTION}]})
    with serving(lambda request: judge_response(json.loads(request.body), True, "Scripted.")) as url:
        judge = {"POWERCONTEXT_E2E_JUDGE_MODEL": "openai-chat:scripted", "OPENAI_BASE_URL": url}
        run(3, "acceptance", "--manifest", "catalog", "--scripted-model", **judge, OPENAI_API_KEY="unused")
    run(0, "paired", "--id", "release-window", "--scripted-model")
    run(0, "dream", "run", "--id", "refine-migration")
    (project.folder / "plan.yaml").write_text(PLAN)
    run(0, "campaign", "create", "plan.yaml", "--manifest", "catalog")
    run(0, "campaign", "run", "--until-done")


def keep(project: Project, destination: Path) -> None:
    """Copies all but the logs, the campaign's server data and its plots. The store's folders become relative."""
    left_out = shutil.ignore_patterns("harbor-jobs", "data-*", "*.svg", "report.html", "plan.yaml", "store.db*")
    shutil.copytree(project.folder, destination, ignore=left_out)
    with closing(sqlite3.connect(project.output / "campaigns/store.db")) as store:
        dump = "".join(f"{statement}\n" for statement in store.iterdump())
    (destination / "artifacts/campaigns/store.sql").write_text(dump.replace(f"{project.folder}/", ""))


def replace_paths(destination: Path, neutral: dict[str, str]) -> None:
    """Takes the recording machine's paths out of each replay, and seals its chain of files again."""

    def replaced(text: str) -> str:
        for old, new in neutral.items():
            text = text.replace(old, new)
        return text

    for target in [replay.parent for replay in destination.rglob("replay.json")]:
        for path in (target / "replay.json", target / "eval-report.json"):
            document = json.loads(replaced(path.read_text()))
            old = document.pop("stamp")
            content, new = stamped_json(document, old["inputs"], old["notes"])
            path.write_bytes(content)
            neutral[old["seal"]] = new.seal
        page, _, stamp = replaced((target / "report.md").read_text()).rpartition("\n<!-- stamp ")
        inputs = json.loads(stamp.removesuffix(" -->\n"))["inputs"]
        (target / "report.md").write_bytes(stamped_page(page, inputs)[0])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        record(project := Project(Path(folder)), sys.argv[1])
        keep(project, Path(sys.argv[2]))
    checkout = Path(sys.argv[1]).absolute().parents[2]
    replace_paths(Path(sys.argv[2]), {folder: "/project", str(checkout): "/release", str(Path.home()): "/home/user"})
