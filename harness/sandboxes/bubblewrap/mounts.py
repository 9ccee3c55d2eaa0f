"""What lies where inside a bubblewrap sandbox."""

import sys
from collections.abc import Sequence
from pathlib import Path

from harness.config import NO_CALLS_HOME
from harness.sandboxes.guest.forkserver import SOCKETS
from harness.sandboxes.guest.init import MESSAGE_QUEUES
from harness.sandboxes.guest.usage import LOGS, SHARED_MEMORY
from harness.sandboxes.kit import GUEST, KIT
from harness.sandboxes.limits import Limits
from harness.sandboxes.task_scripts import OWN_SYSTEM_FOLDERS, SYSTEM_FOLDERS
from harness.system.runtime import BASE_PYTHON

AGENT_HOME = "/home/agent"

_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs")
ETC = {"passwd": f"root:x:0:0::{AGENT_HOME}:/bin/bash\n", "group": "root:x:0:\n", "hosts": "127.0.0.1 localhost\n"}
BASE_ENVIRONMENT = {
    "PATH": f"{KIT}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": AGENT_HOME,
    "LANG": "C.UTF-8",
    **NO_CALLS_HOME,
}
_FOLDERS = (
    *("/tmp", "/root", "/mnt", "/srv", "/var/tmp", "/var/log", "/var/lib", "/installed-agent", SOCKETS, AGENT_HOME),
    *(f"{LOGS}/{name}" for name in ("agent", "verifier", "artifacts")),
)
_LOCAL = Path("/usr/local")
_LOCAL_FOLDERS = ("bin", "sbin", "lib", "etc", "share", "include", "src")
# The first process holds the limits. A file system's own size is a last resort, as "no space left" names no limit.
_MARGIN_BYTES = {"storage": 2**30, "output": 2**20}


class Mounts:
    """The file systems of every bubblewrap sandbox for one kit."""

    def __init__(self, packages: Sequence[Path], kit: Path, hidden: Sequence[Path]) -> None:
        system = [Path(folder) for folder in SYSTEM_FOLDERS if Path(folder).exists()]
        python = Path(sys.base_prefix)
        ours = {python / "lib", python.resolve() / "lib", BASE_PYTHON, *packages, GUEST}
        self._kit = kit
        self._links = [path for path in system if path.is_symlink()]
        self._shown = {*system, *ours} - {*self._links}
        # A project or a home may lie inside a folder that is shown, such as /usr/share/app.
        covered = {path for path in map(Path.resolve, hidden) if path.is_dir() and self._shown & {*path.parents}}
        covered -= {*self._shown, python, python.resolve(), BASE_PYTHON.parent}
        self._own = covered | {
            path for path in map(Path, OWN_SYSTEM_FOLDERS) if path.is_dir() and not path.is_symlink()
        }
        self.writable = ["/", LOGS, SHARED_MEMORY, *map(str, self._own)]

    def options(self, limits: Limits) -> list[str]:
        def in_memory(path: str | Path, limit: str = "storage") -> list[str]:
            return ["--size", str(limits.in_bytes[limit] + _MARGIN_BYTES[limit]), "--tmpfs", str(path)]

        options = [*in_memory("/"), *in_memory(LOGS, "output"), "--proc", "/proc", "--dev", "/dev"]
        options += [*in_memory(SHARED_MEMORY), "--mqueue", MESSAGE_QUEUES]
        for path in self._links:
            options += ["--symlink", str(path.readlink()), str(path)]
        for path in sorted(self._shown | self._own):  # parents first
            options += in_memory(path) if path in self._own else _read_only([path])
        options += [*_read_only(_SYSTEM_FILES), "--ro-bind", str(self._kit), KIT, "--remount-ro", "/dev"]
        options += [part for folder in _FOLDERS for part in ("--dir", folder)]
        if _LOCAL in self._own:
            options += [part for name in _LOCAL_FOLDERS for part in ("--dir", f"{_LOCAL}/{name}")]
            for link in {_LOCAL / "bin/python", _LOCAL / "bin/python3"} - self._shown:  # where Python's images have it
                options += ["--symlink", str(BASE_PYTHON), str(link)]
        return options


def _read_only(paths: Sequence[str | Path]) -> list[str]:
    return [part for path in paths for part in ("--ro-bind-try", str(path), str(path))]
