import os
import time

from harness.cache import READY, cached


def test_prune_removes_what_was_not_used_lately_and_nothing_else(project, monkeypatch):
    project.env = {"POWERCONTEXT_E2E_CACHE": str(cache := project.folder / "cache")}
    monkeypatch.setenv("POWERCONTEXT_E2E_CACHE", str(cache))

    def entry(name):
        return cached("runtimes", name, f"the {name} runtime", lambda folder: (folder / "file").touch(), print)

    long_ago = time.time() - 20 * 86400
    for name in ("old", "used"):
        os.utime(entry(name) / READY, (long_ago, long_ago))
    entry("used")
    (cache / "runtimes/someone-elses").mkdir()

    assert "the old runtime" in project.run("cache").expect(0).text
    assert "Removed 1 " in project.run("cache", "prune").expect(0).text
    assert {path.name for path in (cache / "runtimes").iterdir()} == {"used", "someone-elses"}
    assert "Removed 1 " in project.run("cache", "prune", "--days", "0").expect(0).text


def test_version(project):
    assert project.run("--version").expect(0).text.startswith("powercontext-harness 0.")
