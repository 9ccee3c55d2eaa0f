"""Which sandbox a workload gets on this machine, and which images it starts from. Both are known without a run."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Literal

from harness.catalog.harbor_task import task_files
from harness.catalog.workload import Workload
from harness.settings import SandboxChoice

_IMAGE = re.compile(r"""(?im)^\s*(?:FROM(?:\s+--\S+)*\s|docker_image\s*=|image:)\s*["']?(\w[^\s"']*)""")
_NAMES_IMAGES = ("task.toml", "Dockerfile*", "*compose.y*ml")


def sandbox_for(workload: Workload, choice: SandboxChoice, *, on_cluster: bool) -> Literal["bubblewrap", "docker"]:
    """Settles `auto`. A cluster's workers are taken to have bubblewrap, and one that has none refuses the run."""
    if choice != "auto":
        return choice
    # A registry task may not be here yet, and its checksum fixes what it needs.
    if not workload.registry_dataset and _needs_container(workload):
        return "docker"
    return "bubblewrap" if on_cluster or _bubblewrap_works() else "docker"


def images_of(workload: Workload, sandbox: str) -> dict[str, str | None]:
    """What the name of each image that a run used stands for now."""
    if sandbox != "docker" and not _needs_container(workload):
        return {}
    if folder := workload.task_folder:
        texts = [path.read_text(errors="replace") for name in _NAMES_IMAGES for path in folder.rglob(name)]
    else:
        texts = list(task_files({}, 1).values())
    return {image: image_id(image) for text in texts for image in _IMAGE.findall(text)}


def image_id(image: str) -> str | None:
    """None where the engine does not hold the image, or does not answer."""
    return _output_of("docker", "image", "inspect", "--format", "{{.Id}}", image)


def _needs_container(workload: Workload) -> bool:
    if not workload.task_folder:
        return False
    from harness.execution.task_needs import task_needs

    with suppress(OSError, ValueError, TypeError, AttributeError):  # a malformed task is refused before it runs
        return bool(task_needs(workload.task_folder).container_for)
    return False


@cache
def _bubblewrap_works() -> bool:
    places = os.pathsep.join([os.environ.get("PATH", ""), f"{sys.prefix}/bin", f"{sys.base_prefix}/bin"])
    program = shutil.which("bwrap", path=places) or "bwrap"
    isolation = ("--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc")
    return _output_of(program, *isolation, "true") is not None


def _output_of(*command: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout.strip()
    return None
