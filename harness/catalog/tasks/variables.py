"""The variables of the user's that a Harbor task asks for, in `task.toml` and in its Compose file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from harness.catalog.tasks.text import read_config, read_text
from harness.config import Config
from harness.errors import InputError

COMPOSE_FILE = "environment/docker-compose.yaml"

# Harbor reads a whole value of an `env` table, and any part of an MCP server's header.
_WHOLE_VALUE = re.compile(r"\A\$\{([^}:]+)(?::-(.*))?\}\Z")
_IN_HEADER = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
# Compose reads $NAME, ${NAME} and ${NAME<operator>text}, whose text may hold more of them. $$ is a dollar sign.
_IN_COMPOSE = re.compile(r"\$\$|\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)(?:(?=:?[-+](?P<default>[^}]*)))?)")
_SET_BY_HARBOR = re.compile(
    r"MAIN_IMAGE_NAME|PREBUILT_IMAGE_NAME|CONTEXT_DIR|CPUS|MEMORY|EGRESS_CONTROL_\w+|COMPOSE_PROJECT_NAME"
    r"|(ENV|HOST)_(VERIFIER_LOGS|AGENT_LOGS|ARTIFACTS)_PATH"
)


@dataclass(frozen=True)
class _Use:
    name: str
    default: str | None
    file: Path


def variables_read(task_folder: Path) -> dict[str, str | None]:
    """Each variable's default, or None where any use of it has none. A task that is not on disk reads nothing."""
    uses = sorted(_uses(task_folder), key=lambda use: use.default is None)
    return {use.name: use.default for use in uses}


def missing_variables(task_folder: Path, names: Collection[str], config: Config) -> list[str]:
    """A sentence for each variable that the task needs and `names` does not grant."""
    return [
        f"{use.file}: reads ${{{use.name}}}, which `--task-env {use.name}` names, but it is not set. Set it."
        if use.name in names
        else f"{use.file}: reads your variable ${{{use.name}}}. To allow that, pass `--task-env {use.name}`."
        for use in _uses(task_folder)
        if use.default is None and use.name not in config.granted(names)
    ]


def _uses(task: Path) -> Iterator[_Use]:
    if not task.exists():
        return
    config = read_config(task)
    # No run reads [solution], which is for Harbor's oracle agent.
    for table in ("environment", "verifier", "steps"):
        yield from (_Use(name, default, task / "task.toml") for name, default in _templates(config.get(table)))
    if (compose := task / COMPOSE_FILE).is_file():
        own = config.get("environment", {}).get("env", {})
        defaults = _dotenv(compose.with_name(".env"))
        for name, default in _compose_variables(compose):
            if name not in own and not _SET_BY_HARBOR.fullmatch(name):
                yield _Use(name, defaults.get(name, default), compose)


def _templates(value: Any, pattern: re.Pattern[str] | None = None) -> Iterator[tuple[str, str | None]]:
    """The name and default of each template in the `env` and `headers` tables under `value`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _templates(inner, pattern or {"env": _WHOLE_VALUE, "headers": _IN_HEADER}.get(key))
    elif isinstance(value, list):
        for inner in value:
            yield from _templates(inner, pattern)
    elif isinstance(value, str) and pattern:
        yield from ((match[1], match[2]) for match in pattern.finditer(value))


def _dotenv(path: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^\s*(?:export +)?(\w+) *= *(.*)", read_text(path))) if path.is_file() else {}


def _compose_variables(path: Path) -> Iterator[tuple[str, str | None]]:
    try:
        nodes: list[tuple[str, yaml.Node]] = [
            ("", root) for root in yaml.compose_all(read_text(path), yaml.CBaseLoader)
        ]
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    seen = set()  # an alias repeats its anchor's node
    for key, node in nodes:
        if (key, id(node)) in seen:
            continue
        seen.add((key, id(node)))
        if key in ("environment", "args"):
            yield from ((name, "") for name in _passed_through(node))
        if isinstance(node, yaml.MappingNode):
            nodes += ((key if name.value == "<<" else str(name.value), value) for name, value in node.value)
        elif isinstance(node, yaml.SequenceNode):
            nodes += ((key, item) for item in node.value)
        else:
            yield from (
                (match["name"], match["default"]) for match in _IN_COMPOSE.finditer(node.value) if match["name"]
            )


def _passed_through(node: yaml.Node) -> list[str]:
    """Compose fills in a name that is given no value, and leaves it out if the variable is not set."""
    if isinstance(node, yaml.MappingNode):
        return [name.value for name, value in node.value if value.value in ("", "~", "null") and not value.style]
    return [node.value] if isinstance(node, yaml.ScalarNode) and node.value.isidentifier() else []
