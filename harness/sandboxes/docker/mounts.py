"""The agent as a container gets it: read-only folders from the cache, so that no run installs anything."""

import os
import platform
import shutil
import sys
from pathlib import Path

from harness.plumbing.cache import Announce, cached
from harness.plumbing.digests import digest_of, file_sha256
from harness.plumbing.processes import Supervisor
from harness.sandboxes.bubblewrap.mounts import ACP_RUNNER, GUEST, KIT
from harness.system.runtime import BASE_PYTHON, SITE_PACKAGES, Runtime, run_uv

_PYTHON_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim-bookworm"
_PACKER = GUEST / "pack_python.py"
_NOT_DEPENDENCIES = ("powercontext", "powercontext-bub")
_LAUNCH = f"exec {KIT}/python3 -I -S {KIT}/guest/launch.py"
_SCRIPTS = {
    "python3": f'exec {KIT}/python/bin/loader --library-path {KIT}/python/lib {KIT}/python/bin/python3 "$@"',
    "runner/bin/python": f'{_LAUNCH} "runner-$(id -u)" "$@"',
    # Docker gives containers the user's proxy, which cannot reach the gateway.
    "bub-acp": f'export no_proxy="127.0.0.1,${{no_proxy:-${{NO_PROXY:-}}}}"\n{_LAUNCH} "bub-$(id -u)" bub acp',
}


def kit_mounts(
    runtime: Runtime, supervisor: Supervisor, announce: Announce, *, plugin: bool, stock: bool
) -> dict[str, Path]:
    """Each folder by where it goes. Without `plugin`, neither it nor PowerContext's client is among them."""
    on_linux = platform.system() == "Linux"
    parts = {
        "python": _portable_python(supervisor, announce, from_image=not on_linux),
        "dependencies": runtime.dependencies if on_linux else _linux_dependencies(runtime, supervisor, announce),
        "runner-sdk": runtime.runner_sdk,
        **({"plugin": runtime.folder / SITE_PACKAGES} if plugin else {}),
    }
    kit = supervisor.folder("kit")
    shutil.copytree(GUEST, kit / "guest")
    shutil.copy(ACP_RUNNER, kit)
    for folder in (*parts, "runner/bin"):
        (kit / folder).mkdir(parents=True)
    start = f"exec {KIT}/python3 -I {KIT}/guest/container.py start {KIT}{' --stock' if stock else ''}"
    for name, text in {**_SCRIPTS, "start-agent": start}.items():
        (kit / name).write_text(f"#!/bin/sh\n{text}\n")
    for path in (kit, *kit.rglob("*")):
        path.chmod(0o755)
    return {KIT: kit, **{f"{KIT}/{name}": folder for name, folder in parts.items()}}


def _portable_python(supervisor: Supervisor, announce: Announce, *, from_image: bool) -> Path:
    def pack(folder: Path) -> None:
        command: list[str | Path] = [BASE_PYTHON, "-I", _PACKER, folder]
        if from_image:
            command = ["docker", "run", "--rm", "--network=none", f"--user={os.getuid()}", f"--volume={folder}:/out"]
            command += [_PYTHON_IMAGE, "python3", "-I", "-c", _PACKER.read_text(), "/out"]
        supervisor.run("Packing Python for containers", command)

    key = digest_of([_PYTHON_IMAGE if from_image else [str(BASE_PYTHON), sys.version], file_sha256(_PACKER)])
    return cached(supervisor.config, "container-pythons", key, "the agent's Python for containers", pack, announce)


def _linux_dependencies(runtime: Runtime, supervisor: Supervisor, announce: Announce) -> Path:
    """The runtime's own versions, as Linux wheels. PowerContext and its plugin are pure Python."""
    pins = sorted(f"{name}=={version}" for name, version in runtime.versions.items() if name not in _NOT_DEPENDENCIES)
    target = f"{platform.machine().replace('arm64', 'aarch64')}-manylinux_2_36"

    def install(folder: Path) -> None:
        command: list[str | Path] = ["pip", "install", "--no-deps", "--compile-bytecode"]
        command += ["--python", BASE_PYTHON, "--python-platform", target, "--target", folder, *pins]
        run_uv(supervisor, "Installing the agent for containers", *command)

    key = digest_of([SITE_PACKAGES, target, pins])
    return cached(
        supervisor.config, "container-dependencies", key, "the agent's dependencies for containers", install, announce
    )
