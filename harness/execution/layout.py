"""What lies where inside a sandbox: the kit that stands for an installed agent, and bubblewrap's mounts."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from harness.execution.guest.forkserver import SOCKETS
from harness.system.runtime import BASE_PYTHON

GUEST = Path(__file__).resolve().parent / "guest"
KIT = "/opt/harness"
AGENT_HOME = "/home/agent"
ACP_RUNNER = Path(getattr(find_spec("harbor"), "origin", "")).parent / "agents/installed/acp_runner.py"

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs")
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")
_ETC = {"passwd": f"root:x:0:0::{AGENT_HOME}:/bin/bash\n", "group": "root:x:0:\n", "hosts": "127.0.0.1 localhost\n"}


def write_kit(kit: Path) -> Path:
    """The files that stand where a container would have Python, Bub and Harbor's runner installed."""
    launch = shlex.join([str(BASE_PYTHON), "-I", "-S", str(GUEST / "launch.py")])
    scripts = {"runner/bin/python": f'exec {launch} runner "$@"', "bub-acp": f"exec {launch} bub bub acp"}
    for folder in ("runner/bin", "bin", "etc"):
        (kit / folder).mkdir(parents=True)
    for name, line in scripts.items():
        (kit / name).write_text(f"#!/bin/sh\n{line}\n")
        (kit / name).chmod(0o755)
    for name in ("python", "python3"):
        (kit / "bin" / name).symlink_to(BASE_PYTHON)
    for name, content in _ETC.items():
        (kit / "etc" / name).write_text(content)
    return kit


def mounts(packages: Sequence[Path], kit: Path, hidden: Sequence[Path]) -> list[str]:
    system = [Path(folder) for folder in _SYSTEM_FOLDERS if Path(folder).exists()]
    python = Path(sys.base_prefix)
    ours = {python / "lib", python.resolve() / "lib", BASE_PYTHON, *packages, GUEST}
    shown = {path for path in (*system, *ours) if not (path in system and path.is_symlink())}
    # A project or a home may lie inside a folder that is shown, such as /usr/src/app.
    covered = {path for path in map(Path.resolve, hidden) if path.is_dir() and shown.intersection(path.parents)}
    covered -= {*shown, python, python.resolve(), BASE_PYTHON.parent}
    options = [part for path in system if path.is_symlink() for part in ("--symlink", str(path.readlink()), str(path))]
    for path in sorted(shown | covered):  # parents first
        options += ["--tmpfs", str(path)] if path in covered else read_only([path])
    options += [part for name in _ETC for part in ("--ro-bind", str(kit / "etc" / name), f"/etc/{name}")]
    options += [*read_only(_SYSTEM_FILES), "--ro-bind", str(kit), KIT, "--proc", "/proc", "--dev", "/dev"]
    folders = ("/tmp", SOCKETS, AGENT_HOME, "/installed-agent", "/logs/agent", "/logs/verifier", "/logs/artifacts")
    return options + [part for folder in folders for part in ("--dir", folder)]


def read_only(paths: Sequence[str | Path]) -> list[str]:
    return [part for path in paths for part in ("--ro-bind-try", str(path), str(path))]
