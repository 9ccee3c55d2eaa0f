"""What a container mounts: the kit, and a Python that runs in any image."""

import os
import platform
import shutil
import sys
from pathlib import Path

from harness.plumbing import quick_imports
from harness.plumbing.cache import Announce, cached
from harness.plumbing.digests import digest_of, file_sha256
from harness.plumbing.processes import Supervisor
from harness.sandboxes.kit import GUEST, KIT, Kit, write_script
from harness.system.runtime import BASE_PYTHON

_PYTHON_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim-bookworm"
_PACKER = GUEST / "pack_python.py"
START_AGENT = f"{KIT}/start-agent"
_PYTHON = f'exec {KIT}/python/bin/loader --library-path {KIT}/python/lib {KIT}/python/bin/python3 "$@"'
_RUN_GUEST = f"exec {KIT}/python3 -I -S {KIT}/guest"
# Docker gives containers the user's proxy, which cannot reach the gateway.
_NO_PROXY = 'export no_proxy="127.0.0.1,${no_proxy:-${NO_PROXY:-}}"'


def kit_mounts(kit: Kit, supervisor: Supervisor, announce: Announce, *, stock: bool) -> dict[str, Path]:
    """Each folder by where it goes."""
    parts = {"python": _portable_python(supervisor, announce, from_image=platform.system() != "Linux"), **kit.folders}
    folder = supervisor.folder("kit")
    shutil.copytree(GUEST, folder / "guest")
    for name in parts:
        (folder / name).mkdir()
    kit.write(folder, lambda program: f'{_NO_PROXY}\n{_RUN_GUEST}/launch.py "{program.name}-$(id -u)"')
    shutil.copy(quick_imports.__file__, folder / "guest")
    how = "container.py start-stock" if stock else f"quick_imports.py {KIT}/guest/container.py start"
    start = f"{_RUN_GUEST}/{how} {KIT}/python3"
    for program in kit.programs:
        start += f" {program.name} {':'.join(f'{KIT}/{name}' for name in program.packages)} {program.script_inside}"
    write_script(folder / Path(START_AGENT).name, start)
    write_script(folder / "python3", _PYTHON)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return {KIT: folder, **{f"{KIT}/{name}": part for name, part in parts.items()}}


def _portable_python(supervisor: Supervisor, announce: Announce, *, from_image: bool) -> Path:
    def pack(folder: Path) -> None:
        command: list[str | Path] = [BASE_PYTHON, "-I", _PACKER, folder]
        if from_image:
            command = ["docker", "run", "--rm", "--network=none", f"--user={os.getuid()}", f"--volume={folder}:/out"]
            command += [_PYTHON_IMAGE, "python3", "-I", "-c", _PACKER.read_text(), "/out"]
        supervisor.run("Packing Python for containers", command)

    key = digest_of([_PYTHON_IMAGE if from_image else [str(BASE_PYTHON), sys.version], file_sha256(_PACKER)])
    return cached(supervisor.config, "container-pythons", key, "the agent's Python for containers", pack, announce)
