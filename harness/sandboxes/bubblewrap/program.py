"""Where bubblewrap is, and how to try it. A run with nothing to do asks this too, so it imports little."""

import os
import shutil
import sys

from harness.config import Config

ISOLATION = [f"--unshare-{kind}" for kind in ("user", "pid", "ipc", "uts", "net", "cgroup-try")]
ISOLATION += ["--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--new-session"]
# Arguments that succeed wherever a real sandbox would start.
TRIAL = [*ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--size", "4096", "--tmpfs", "/dev", "true"]


def installed_bubblewrap(config: Config) -> str | None:
    places = os.pathsep.join([config.variables.get("PATH", ""), f"{sys.prefix}/bin", f"{sys.base_prefix}/bin"])
    return shutil.which("bwrap", path=places)
