import os
import subprocess
import sys
import time

from harness.plumbing.cache import READY

USE = """
import sys
from harness.config import Config
from harness.plumbing.cache import cached
config = Config.from_environment()
for name in sys.argv[1:]:
    cached(config, "runtimes", name, f"the {name} runtime", lambda folder: (folder / "file").touch(), lambda _: None)
print("in use", flush=True)
sys.stdin.read()
"""


def test_prune_removes_what_was_not_used_lately_and_nothing_else(project):
    project.env = {"POWERCONTEXT_E2E_CACHE": str(cache := project.folder / "cache")}

    def using(*names):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", USE, *names], env=os.environ | project.env, **pipes)

    using("old", "used").communicate()
    long_ago = time.time() - 20 * 86400
    for name in ("old", "used"):
        os.utime(cache / "runtimes" / name / READY, (long_ago, long_ago))
    using("used").communicate()
    (cache / "runtimes/someone-elses").mkdir()

    assert "the old runtime" in project.run("cache").expect(0).text
    assert "Removed 1 " in project.run("cache", "prune").expect(0).text
    assert {path.name for path in (cache / "runtimes").iterdir()} == {"used", "someone-elses"}
    with using("used", "just-built") as command:
        command.stdout.readline()
        assert "Kept the used runtime" in project.run("cache", "prune", "--days", "0").expect(0).text
        assert len(list(cache.glob("runtimes/*/file"))) == 2
    assert "Removed 2 " in project.run("cache", "prune", "--days", "0").expect(0).text


def test_version(project):
    assert project.run("--version").expect(0).text.startswith("powercontext-harness 0.")
