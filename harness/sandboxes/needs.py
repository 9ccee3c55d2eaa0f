"""What a Harbor task asks of its environment, and which parts of that bubblewrap cannot give."""

import errno
import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from harness.catalog.dialect import Dialect
from harness.catalog.tasks.text import read_config, read_text
from harness.sandboxes.limits import Limits
from harness.sandboxes.task_scripts import (
    instruction_files,
    is_read_only,
    package_installs,
    system_paths,
    system_writes,
    task_scripts,
)

_PLAIN_IMAGE = re.compile(
    r"(docker\.io/(library/)?)?(python:(?P<python>3\.[\d.]+)(-(?!alpine|windows)[a-z]+)*|(debian|ubuntu)(:[\w.-]+)?)"
)
_SCAFFOLD_IMAGE = "python:3.12-slim"
_DROPS_ERRORS = re.compile(r"[2&]>")
_OS_RELEASE = re.compile(r"/etc/(os-release|debian_version)|\blsb[-_]release|freedesktop_os_release")
READ_ONLY_ERROR = os.strerror(errno.EROFS)

type Network = Literal["public", "no-network", "managed"]
"""A managed network is more than all or nothing, and is left to Harbor's Docker environment."""


@dataclass
class TaskNeeds:
    workdir: str = "/workspace"
    env: dict[str, str] = field(default_factory=dict)
    network: Network = "no-network"
    agent_users: set[str | int | None] = field(default_factory=set)
    """Whom the agent runs as, over all steps. None is the image's own user."""
    outlasts_a_step: Literal["nothing", "the working folder", "every file"] = "every file"
    limits: Limits = field(default_factory=Limits)
    watch_for_refused_writes: bool = False
    """Whether a write that bubblewrap refuses could cost a reward, and can be told from the task's own text."""
    container_for: list[str] = field(default_factory=list)
    """Each thing that only a container can honour, in words."""


def task_needs(folder: Path, dialect: Dialect) -> TaskNeeds:
    config = read_config(folder)
    environment = config.get("environment", {})
    scripts, instructions = task_scripts(folder), instruction_files(folder)
    commands = scripts | {name: line for name, text in instructions.items() if (line := dialect.read(text).shell_line)}
    needs = TaskNeeds(limits=Limits.of(environment))
    needs.watch_for_refused_writes = bool(scripts) and READ_ONLY_ERROR not in "".join(instructions.values())
    images = [environment["docker_image"]] if environment.get("docker_image") else []
    if (dockerfile := folder / "environment/Dockerfile").exists():
        images += _read_dockerfile(read_text(dockerfile), needs)
    needs.workdir = os.path.normpath(PurePosixPath("/", environment.get("workdir") or needs.workdir))
    scores_python = bool(scripts) and any(re.search(r"python|\.py\b", text) for text in commands.values())
    installs = list(package_installs(commands))
    # A refused write shows at run time by its message, unless the command throws that away.
    silenced = {name: text for name, text in commands.items() if scripts and _DROPS_ERRORS.search(text)}
    needs.container_for += [
        *(f"the image {image}" for image in images if not _host_stands_in_for(image, scores_python=scores_python)),
        *([f"the working folder {needs.workdir}"] if is_read_only(needs.workdir) else []),
        *_beyond_bubblewrap(config, needs.limits),
        *installs,
        *(f"the image's release, which {name} reads" for name, text in commands.items() if _OS_RELEASE.search(text)),
        *system_paths(
            scripts | silenced, "\n".join(text for name, text in instructions.items() if name not in commands)
        ),
        *(system_writes(commands) if scripts else []),  # without a verifier, a refused write costs no reward
    ]
    user = config.get("agent", {}).get("user")
    needs.agent_users = {step.get("agent", {}).get("user", user) for step in config.get("steps") or [{}]}

    modes = {table["network_mode"] for table in (environment, *_phases(config)) if "network_mode" in table}
    if "allow_internet" in environment:
        modes.add("public" if environment["allow_internet"] else "no-network")
    elif "no-network" in modes and "network_mode" not in environment:
        modes.add("public")  # Harbor's default, which holds outside the phase that is cut off
    managed = [path.name for path in folder.glob("environment/*compose.y*ml")]
    if any("environment" in phase or phase.get("environment_mode") == "separate" for phase in _phases(config)):
        managed.append("a separate verifier environment")
    if len(modes) > 1 or "allowlist" in modes:
        managed.append(f"its network policy ({', '.join(sorted(modes))})")
    if managed:
        needs.network = "managed"
        needs.container_for += managed
    elif modes == {"public"} or (installs and not modes):  # an install counts on Harbor's default
        needs.network = "public"
        needs.container_for.append("a public network")  # bubblewrap could only share the host's, loopback included
    return needs


def _host_stands_in_for(image: str, *, scores_python: bool) -> bool:
    """Whether the image means no more than a Linux with a shell, and perhaps the Python that the harness runs on."""
    if image == _SCAFFOLD_IMAGE and not scores_python:  # every scenario and new task has it, without having chosen it
        return True
    plain = _PLAIN_IMAGE.fullmatch(image)
    return plain is not None and (not plain["python"] or f"{sys.version.split()[0]}.".startswith(f"{plain['python']}."))


def _read_dockerfile(text: str, needs: TaskNeeds) -> list[str]:
    """Adds what the Dockerfile sets to `needs`, and returns the images that it starts from."""
    needs.workdir = "/"
    images = []
    for line in re.sub(r"\\\s*\n", " ", text).splitlines():
        match line.split(maxsplit=1):
            case []:
                pass
            case [word, *_] if word.startswith("#") or word.upper() in ("LABEL", "MAINTAINER"):
                pass
            case [word, image] if word.upper() == "FROM":
                images.append(image.strip())
            case [word, path] if word.upper() == "WORKDIR" and "$" not in path:
                needs.workdir = str(PurePosixPath(needs.workdir, path.strip().strip('"')))
            case [word, pairs] if word.upper() == "ENV" and re.fullmatch(
                r"""(\w+=("[^"$\\]*"|[^\s"'$\\]*)(\s+|$))+""", pairs
            ):
                needs.env.update(pair.partition("=")[::2] for pair in shlex.split(pairs))
            case _:
                needs.container_for.append(f"the Dockerfile line `{line.strip()[:60]}`")
    return images


def _beyond_bubblewrap(config: dict[str, Any], limits: Limits) -> Iterator[str]:
    environment = config.get("environment", {})
    if limits.cpus and not limits.cpus.is_integer():
        yield f"a part of a core (cpus = {limits.cpus})"
    if environment.get("os", "linux") != "linux":
        yield f"the OS {environment['os']}"
    if environment.get("gpus"):
        yield "a GPU"
    for phase in _phases(config):
        if phase.get("user", "root") not in ("root", 0, "0"):
            yield f"the user {phase['user']}"


def _phases(config: dict[str, Any]) -> list[dict[str, Any]]:
    return [table.get(phase, {}) for table in (config, *config.get("steps", [])) for phase in ("agent", "verifier")]
