"""What a run's sandbox depends on beyond the workload: this machine's bubblewrap, or Docker's images."""

import re
import subprocess
from contextlib import suppress
from functools import cache

from harness.catalog.tasks.harbor_task import task_files
from harness.catalog.workload import Workload
from harness.config import Config, SandboxChoice
from harness.sandboxes.bubblewrap.program import TRIAL, installed_bubblewrap

_AUTO_WITHOUT_BUBBLEWRAP = "auto, without bubblewrap"
_IMAGE = r"""(?im)^\s*(?:FROM(?:\s+--\S+)*\s|docker_image\s*=|image:)\s*["']?(\w[^\s"']*)"""
_NAMES_IMAGES = ("task.toml", "Dockerfile*", "*compose.y*ml")


def sandbox_input(choice: SandboxChoice, config: Config, *, on_cluster: bool) -> str:
    """A cluster's workers are taken to have bubblewrap. One that has none differs in this, and refuses the run."""
    return choice if choice != "auto" or on_cluster or _bubblewrap_works(config) else _AUTO_WITHOUT_BUBBLEWRAP


def runs_in_container(workload: Workload, sandbox: str) -> bool:
    """Takes the result of `sandbox_input`. A registry task must have been downloaded."""
    from harness.sandboxes.needs import task_needs

    if sandbox == "auto" and workload.task_folder:
        return bool(task_needs(workload.task_folder, workload.dialect).container_for)
    return sandbox in ("docker", _AUTO_WITHOUT_BUBBLEWRAP)


def images_of(workload: Workload) -> dict[str, str | None]:
    """What the name of each of the task's images stands for now."""
    if folder := workload.task_folder:
        texts = [path.read_text(errors="replace") for name in _NAMES_IMAGES for path in folder.rglob(name)]
    else:
        texts = list(task_files({}, 1).values())
    return {image: image_id(image) for text in texts for image in re.findall(_IMAGE, text)}


def image_id(image: str) -> str | None:
    """None where the engine does not hold the image, or does not answer."""
    return _output_of("docker", "image", "inspect", "--format", "{{.Id}}", image)


@cache
def _bubblewrap_works(config: Config) -> bool:
    program = installed_bubblewrap(config)
    return program is not None and _output_of(program, *TRIAL) is not None


def _output_of(*command: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
