"""What CI relies on: a restored artifacts folder, and files that their own tools accept."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, Project


def test_a_restored_artifacts_folder_in_a_fresh_clone_executes_nothing(passed, tmp_path):
    clone, ignored = Project(tmp_path / "clone"), shutil.ignore_patterns("__pycache__")
    copies = {ROOT / "harness": clone.folder / "harness", passed.catalog: clone.catalog}
    for source, copy in (copies | {passed.output / "sqlite": clone.output / "sqlite"}).items():
        shutil.copytree(source, copy, ignore=ignored, copy_function=shutil.copyfile)
    # The clone runs its own copy of the code, which Python finds in the working folder.
    program = (sys.executable, "-c", "from harness.cli.main import main; main()")
    again = clone.acceptance(program=program, env={"POWERCONTEXT_E2E_CACHE": str(tmp_path / "cache")}).expect(0)
    assert "(0 executed)" in again.text
    assert "2 of 2 accepted" in (clone.output / "report.md").read_text()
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
