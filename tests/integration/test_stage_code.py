"""A stage's code is what it imports: no more, no less, and none of its comments."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, remember

from harness.graph.code import roots
from harness.graph.code.digest import Code, installed_versions
from harness.plumbing.digests import PACKAGE

STAGES = {
    "execute": 'execute("sqlite")',
    "execute in docker": 'execute("docker")',
    "execute on oceanbase": 'execute("oceanbase")',
    "execute on seekdb": 'execute("seekdb")',
    "judge": "JUDGE",
    "evaluate": "EVALUATE",
    "render": "RENDER",
    "sum up": "SUM_UP",
    "render summary": "RENDER_SUMMARY",
    "record dream": 'record_dream("sqlite")',
    "render dream": "RENDER_DREAM",
}
CODE = {name: eval(expression, vars(roots)) for name, expression in STAGES.items()}
EXECUTING = {"execute", "execute in docker", "execute on oceanbase", "execute on seekdb"}
RENDERING = {"render", "render summary", "render dream"}
# What is imported inside functions that a plain run never calls, and all that these import in turn.
ONLY_SOMETIMES = Code(
    ("catalog/samplers/locomo.py", "catalog/tasks/variables.py", "models/echoes.py", "plumbing/coroutines.py")
).modules
PRINT_DIGESTS = f"""
import json
from harness.graph.code import roots
print(json.dumps({{name: eval(code, vars(roots)).digest for name, code in {STAGES}.items()}}))
"""


def python(program, folder, **env):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=os.environ | env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def changed_by(tmp_path_factory):
    """Edits files in a copy of the package, keeping their timestamps, and names the stages whose digests changed."""
    folder = tmp_path_factory.mktemp("copy")
    shutil.copytree(ROOT / "harness", folder / "harness")
    (folder / "cache").mkdir()

    def changed(edits):
        originals = {path: (path.read_bytes(), path.stat()) for path in (folder / "harness" / name for name in edits)}
        try:
            for (path, (content, times)), edit in zip(originals.items(), edits.values(), strict=True):
                path.write_text(edit(content.decode()), encoding="utf-8")
                os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
            digests = python(
                PRINT_DIGESTS, folder, POWERCONTEXT_E2E_CACHE=str(folder / "cache"), PYTHONPATH=str(folder)
            )
        finally:
            for path, (content, _) in originals.items():
                path.write_bytes(content)
        return {name for name, code in CODE.items() if digests[name] != code.digest}

    changed.folder = folder
    return changed


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        (
            "catalog/workload.py",
            {*EXECUTING, "judge", "evaluate", "sum up", "render summary", "record dream", "render dream"},
        ),
        ("execution/collector.py", EXECUTING),
        ("sandboxes/guest/launch.py", EXECUTING),
        ("hosts/bub/guest/plugins/harness_timings.py", EXECUTING),
        ("system/pins.txt", {*EXECUTING, "record dream"}),
        ("system/databases/oceanbase.py", {"execute on oceanbase"}),
        ("system/databases/seekdb.py", {"execute on seekdb"}),
        ("system/servers/fork_server_main.py", {*EXECUTING, "record dream"}),
        ("sandboxes/docker/container.py", {"execute in docker"}),
        ("sandboxes/guest/tunnel.py", {"execute in docker"}),
        ("execution/executors/worker.py", set()),
        ("execution/judge.py", {"judge", "evaluate", "sum up", "render summary"}),
        ("evaluation/checks/memory.py", {"evaluate", "sum up", "render summary"}),
        ("report/templates/report.md.j2", RENDERING),
        ("report/rendering.py", RENDERING),
        ("cli/terminal.py", set()),
    ],
)
def test_an_edit_changes_just_the_stages_that_use_the_file(changed_by, file, stages):
    assert changed_by({file: lambda text: text + "edited = True\n"}) == stages


def test_an_import_inside_a_function_counts_and_one_for_the_type_checker_does_not(changed_by):
    def importing(where):
        return {"report/text.py": lambda text: f"{text}\n{where}:\n    from harness.cli import terminal\n"}

    assert changed_by(importing("if TYPE_CHECKING")) == set()
    assert changed_by(importing("def lazily()")) >= RENDERING


def test_comments_docstrings_and_layout_change_nothing(changed_by):
    def commented(text):
        return "# A comment.\n\n" + text.replace('"""', '"""Reworded. ', 1) + "\n# Another.\n"

    files = [str(path.relative_to(PACKAGE)) for path in (*PACKAGE.rglob("*.py"), PACKAGE / "system/pins.txt")]
    assert changed_by(dict.fromkeys(files, commented)) == set()


def test_a_damaged_cache_changes_nothing(changed_by):
    changed_by({})
    (store,) = (changed_by.folder / "cache/code").iterdir()
    store.write_bytes(store.read_bytes()[:1000])
    assert changed_by({}) == set()


@pytest.mark.parametrize(
    ("library", "stages"), [("jinja2", RENDERING), ("opentelemetry_sdk", {*EXECUTING, "record dream"})]
)
def test_a_library_s_version_counts_where_it_is_imported(changed_by, library, stages):
    (newer := changed_by.folder / f"{library}-99.0.dist-info").mkdir()
    try:
        assert changed_by({}) == stages
    finally:
        newer.rmdir()


def test_every_named_path_exists():
    named = {path for code in CODE.values() for path in (*code.roots, *code.without)}
    assert [path for path in named if not (PACKAGE / path).exists()] == []


def test_every_library_is_found_among_those_installed():
    guest_scripts = {path.stem for path in PACKAGE.rglob("*.py")}  # they import each other by their bare names
    libraries = {name for code in CODE.values() for name in code.libraries}
    from_an_extra = {"onnxruntime"}  # only local embeddings install it
    assert libraries - guest_scripts - from_an_extra - installed_versions().keys() == set()


def test_every_data_file_and_guest_script_belongs_to_a_stage():
    everything = Code(tuple(path.name for path in PACKAGE.iterdir())).files
    # A campaign reuses no run, and a fixture is its target's own input.
    others = ("campaign/", "dream/fixtures/", "py.typed")
    never_imported = {path for path in everything if not path.endswith(".py") or "/guest/" in path}
    used = {path for code in CODE.values() for path in code.files}
    assert {path for path in never_imported - used if not path.startswith(others)} == set()


def test_a_real_run_loads_just_the_modules_of_its_stage(project):
    project.scenario("a", remember("The cache is Valkey."))
    run = """
from pathlib import Path
from harness.catalog.loading import load_catalog
from harness.config import Config
from harness.evidence.store import store_replay
from harness.execution.conditions import Conditions
from harness.execution.executors.executor import open_executor
from harness.execution.request import RunRequest
from harness.system.builds import resolve_build

from harness.hosts.dialects import DIALECTS
(workload,), conditions = load_catalog(Path("catalog"), DIALECTS), Conditions.for_build(None, Config.from_environment())
with open_executor(conditions, print, None) as executor, executor.collect(RunRequest(workload, "sqlite")) as collected:
    store_replay(Path("out"), collected.replay, {}, {}, collected.redactor)
assert collected.replay.status == "completed", collected.replay.errors
"""
    optional = {path for paths in roots.OPTIONAL.values() for path in paths}
    loaded = modules_loaded_by(run, project.folder) - optional
    assert loaded - CODE["execute"].modules == {"__init__.py"}  # which only names the public API
    assert CODE["execute"].modules - loaded <= ONLY_SOMETIMES

    score = """
from pathlib import Path
from types import SimpleNamespace
from harness.config import Config
from harness.evidence.redaction import Redactor
from harness.evidence.reading import read_replay
from harness.graph.scoring import score
from harness.hosts.dialects import lowered
from harness.report.rendering import render_report

replay = read_replay(Path("out/replay.json")).replay
target = SimpleNamespace(workload=lowered(replay.task), judge=None, redactor=Redactor(), config=Config({}))
render_report(score(replay, target, offline=True, rescored=True))
"""
    loaded, counted = modules_loaded_by(score, project.folder), CODE["evaluate"].modules | CODE["render"].modules
    assert loaded - counted == {"__init__.py"}
    assert {path for path in counted - loaded if path.endswith(".py")} <= ONLY_SOMETIMES


def modules_loaded_by(program, folder):
    files = "[module.__file__ for name, module in sys.modules.items() if name.startswith('harness')]"
    listing = f"import json, sys; print(json.dumps({files}))"
    return {os.path.relpath(file, PACKAGE) for file in python(f"{program}\n{listing}", folder)}
