"""What a Harbor task asks of its environment, and which parts of that bubblewrap cannot give."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

# Images that only stand for "some Linux with a shell and Python", which the host's own programs are as well.
_PLAIN_IMAGE = re.compile(r"(docker\.io/(library/)?)?(python(:3(\.1[2-9][\w.-]*)?)?|(debian|ubuntu)(:[\w.-]+)?)")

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
    container_for: list[str] = field(default_factory=list)
    """Each thing that only a container can honour, in words."""


def task_needs(folder: Path) -> TaskNeeds:
    config = tomllib.loads((folder / "task.toml").read_text(encoding="utf-8"))
    environment = config.get("environment", {})
    needs = TaskNeeds()
    if (dockerfile := folder / "environment/Dockerfile").exists():
        _read_dockerfile(dockerfile.read_text(encoding="utf-8-sig"), needs)
    needs.workdir = environment.get("workdir") or needs.workdir
    needs.container_for += _beyond_bubblewrap(config)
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
    elif modes:
        needs.network = modes.pop()
    return needs


def _read_dockerfile(text: str, needs: TaskNeeds) -> None:
    needs.workdir = "/"
    for line in re.sub(r"\\\s*\n", " ", text).splitlines():
        match line.split(maxsplit=1):
            case []:
                pass
            case [word, *_] if word.startswith("#") or word.upper() in ("LABEL", "MAINTAINER"):
                pass
            case [word, image] if word.upper() == "FROM" and _PLAIN_IMAGE.fullmatch(image.strip()):
                pass
            case [word, path] if word.upper() == "WORKDIR" and "$" not in path:
                needs.workdir = str(PurePosixPath(needs.workdir, path.strip().strip('"')))
            case [word, pairs] if word.upper() == "ENV" and re.fullmatch(
                r"""(\w+=("[^"$\\]*"|[^\s"'$\\]*)(\s+|$))+""", pairs
            ):
                needs.env.update(pair.partition("=")[::2] for pair in shlex.split(pairs))
            case _:
                needs.container_for.append(f"the Dockerfile line `{line.strip()[:60]}`")


def _beyond_bubblewrap(config: dict[str, Any]) -> Iterator[str]:
    environment = config.get("environment", {})
    if (image := environment.get("docker_image")) and not _PLAIN_IMAGE.fullmatch(image):
        yield f"the image {image}"
    if environment.get("os", "linux") != "linux":
        yield f"the OS {environment['os']}"
    if environment.get("gpus"):
        yield "a GPU"
    for phase in _phases(config):
        if phase.get("user", "root") not in ("root", 0, "0"):
            yield f"the user {phase['user']}"


def _phases(config: dict[str, Any]) -> list[dict[str, Any]]:
    return [table.get(phase, {}) for table in (config, *config.get("steps", [])) for phase in ("agent", "verifier")]
