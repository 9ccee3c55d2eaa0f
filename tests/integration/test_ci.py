"""What CI relies on: a restored artifacts folder, and files that their own tools accept."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, Project


def test_a_restored_artifacts_folder_in_a_fresh_clone_executes_nothing(tmp_path):
    first, second = Project(tmp_path / "first"), Project(tmp_path / "second")
    for clone in (first, second):
        for part in ("harness", "workloads"):
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / part, clone.folder / part, ignore=ignored, copy_function=shutil.copyfile)
    # Each clone runs its own copy of the code, which Python finds in the working folder.
    program = (sys.executable, "-c", "from harness.cli.main import main; main()")
    selection = ("acceptance", "--id", "project-database-decision")
    assert first.run(*selection, program=program).expect(0).work("executing")

    shutil.copytree(first.output / "sqlite", second.output / "sqlite", copy_function=shutil.copyfile)
    shutil.rmtree(first.folder)
    again = second.run(*selection, program=program, env={"POWERCONTEXT_E2E_CACHE": str(tmp_path / "cache")}).expect(0)
    assert "(0 executed)" in again.text
    assert "project-database-decision" in (second.output / "report.md").read_text()
    assert not (tmp_path / "cache").exists()


@pytest.mark.opt_in
def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint"], cwd=ROOT, check=True)


@pytest.mark.opt_in
def test_the_compose_file_is_valid_and_listens_on_loopback_only():
    env = {**os.environ, "OCEANBASE_PASSWORD": "any"}
    config = subprocess.check_output(["docker", "compose", "config", "--format", "json"], cwd=ROOT, env=env)
    (service,) = json.loads(config)["services"].values()
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
