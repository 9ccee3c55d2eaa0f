"""Bub as a `Host`."""

import platform
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from harness.catalog.dialect import Dialect
from harness.config import Config
from harness.hosts.bub.dialect import BubDialect
from harness.hosts.bub.settings import TIMEOUT_VARIABLE, BubSettings
from harness.hosts.bub.style import BubStyle
from harness.hosts.host import HostVersions
from harness.models.scripted.style import AgentStyle
from harness.plumbing.cache import Announce, cached
from harness.plumbing.digests import digest_of
from harness.plumbing.processes import Supervisor
from harness.sandboxes.kit import Kit, Program
from harness.sandboxes.sandbox import import_path
from harness.system.runtime import BASE_PYTHON, SITE_PACKAGES, AgentPackages, Runtime, run_uv

if TYPE_CHECKING:
    from harbor.models.trial.config import AgentConfig

    from harness.hosts.logs import StepLogs

_GUEST = Path(__file__).resolve().parent / "guest"
_HARBORS_AGENTS = Path(getattr(find_spec("harbor"), "origin", "")).parent / "agents/installed"
_NOT_DEPENDENCIES = ("powercontext", "powercontext-bub")
_RECORDED = ("powercontext", "powercontext-bub", "bub", "bub-acp-server", "agent-client-protocol")


class Bub:
    name = "bub"
    dialect: Dialect = BubDialect()
    style: AgentStyle = BubStyle()
    requirements = AgentPackages(
        plugin="powercontext-bub",
        pinned=Path(__file__).with_name("requirements.in"),
        # Harbor's ACP runner imports names that the 1.x SDK, which Bub needs, no longer has.
        apart={"runner-sdk": "agent-client-protocol==0.12.1"},
    )
    timeout_variable = TIMEOUT_VARIABLE
    # Many other calls, such as editing the Scope's references, would reach into a neighbour.
    allowed_calls = re.compile(
        r"POST /v1/(atomic-memory/(lifecycle|list|search)|memory/(flush|remember|search))"
        r"|POST /v1/(context/prepare|scope-bindings/resolve|sources/content)"
        r"|(GET|PUT) /v1/scopes/[\w-]+/artifacts/atomic-memory/[\w-]+(/revisions/\d+)?"
    )

    def settings(self, config: Config) -> BubSettings:
        return BubSettings(config)

    def kit(self, runtime: Runtime, supervisor: Supervisor, announce: Announce, *, plugin: bool) -> Kit:
        on_linux = platform.system() == "Linux"
        packages = {
            **({"plugin": runtime.folder / SITE_PACKAGES} if plugin else {}),
            "dependencies": runtime.dependencies if on_linux else _linux_dependencies(runtime, supervisor, announce),
            "observers": _GUEST / "plugins",
        }
        programs = (
            Program("bub", _GUEST / "start.py", tuple(packages), "bub-acp", ("bub", "acp")),
            Program("runner", _GUEST / "runner.py", ("runner-sdk", "dependencies", "harbor"), "runner/bin/python"),
        )
        folders = {**packages, "runner-sdk": runtime.folder / "runner-sdk", "harbor": _HARBORS_AGENTS}
        return Kit("Bub" if plugin else "Bub without the plugin", folders, programs, "/logs/agent/acp-events.jsonl")

    def versions(self, runtime: Runtime) -> HostVersions:
        found = {name: runtime.versions[name] for name in _RECORDED}
        return HostVersions(found["bub"], found["bub-acp-server"], found)

    def harbor_agent(self, runtime: Runtime) -> "AgentConfig":
        from harbor.models.trial.config import AgentConfig

        from harness.hosts.bub.agent import BubAgent

        return AgentConfig(import_path=import_path(BubAgent), kwargs={"version": runtime.versions["bub"]})

    def read_logs(self, trial: Path, step: str | None, turn: int = 0) -> "StepLogs":
        from harness.hosts.bub.logs import read_step_logs

        return read_step_logs(trial, step, turn)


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
