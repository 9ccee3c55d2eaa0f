"""Everything outside a workload that shapes its evidence: the build, the settings and the models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

from harness.catalog.workload import Workload
from harness.config import EMBEDDING_MODEL, GENERATION_MODEL, SCRIPTED, Config, Embeddings, SandboxChoice
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.hosts.host import Host, HostSettings
from harness.hosts.registry import HOSTS, host_of
from harness.system.builds import Build, resolve_build


@dataclass(frozen=True, eq=False)
class Conditions:
    build: Build | None
    """None takes whichever release the external server runs."""
    config: Config
    redactor: Redactor
    scripted_agent: bool = False
    sandbox: SandboxChoice = "auto"
    scheduler: str | None = None
    """The Dask cluster that executes. Its workers hold the credentials."""
    stock: bool = False
    """Starts each server and agent as a user would, with nothing done to speed them up."""
    task_env: tuple[str, ...] = ()
    """The variables of the user's that a task may read."""
    embeddings: Embeddings | None = None
    """Replaces the embedding model of every private server, whatever a workload or the user's settings say."""
    in_campaign: bool = False
    """A campaign's runs share one server."""

    @classmethod
    def for_build(
        cls, powercontext: str | Build | None, config: Config, redactor: Redactor | None = None, **others: Any
    ) -> Self:
        """From `--powercontext` and the user's settings."""
        redactor = redactor or Redactor.from_environment(config.given_variables)
        if isinstance(powercontext, str):
            redactor.learn("--powercontext", powercontext)
        build = None if config.external_url and powercontext is None else resolve_build(powercontext, config)
        return cls(build, config, redactor, **others)

    def __post_init__(self) -> None:
        if self.external_url:
            _check_server_url(self.external_url)
            if self.embeddings:
                raise InputError(
                    "--embeddings is for private servers. Drop it, or unset POWERCONTEXT_CLIENT_SERVER_URL."
                )

    @property
    def external_url(self) -> str | None:
        return self.config.external_url

    @cached_property
    def generation_model(self) -> str | None:
        return "unknown" if self.external_url else self.config.setting(GENERATION_MODEL) or SCRIPTED

    @cached_property
    def embedding_model(self) -> str | None:
        return "unknown" if self.external_url else self.embeddings or self.config.setting(EMBEDDING_MODEL)

    def agent_model(self, workload: Workload) -> str | None:
        if not workload.needs_model:
            return None
        if self.scripted_agent or workload.execution.model == SCRIPTED:
            return SCRIPTED
        settings = self.host_settings(workload)
        if problem := settings.model_problem(needs_key=not self.scheduler):
            raise InputError(f"{workload.path}: '{workload.id}' needs a model. {problem}, or pass --scripted-model.")
        return settings.model

    def host_settings(self, workload: Workload) -> HostSettings:
        return self._settings_by_host[host_of(workload)]

    @cached_property
    def _settings_by_host(self) -> dict[Host, HostSettings]:
        return {host: host.settings(self.config) for host in HOSTS.values()}

    def agent_settings(self, workload: Workload) -> dict[str, str]:
        """The user's settings that reach the agent. Without a real model, only the plugin's do."""
        settings = self.host_settings(workload)
        if self.agent_model(workload) in (None, SCRIPTED):
            return settings.plugin_variables
        return settings.plugin_variables | settings.model_variables


type InputsOf = Callable[[Conditions, Workload, str], dict[str, str]]
"""Gives the digests of all that shapes a workload's run on a database."""


def _check_server_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or any(each in "?#" or each.isspace() for each in url):
        raise InputError(
            f"POWERCONTEXT_CLIENT_SERVER_URL is '{url}', which is not an address such as http://127.0.0.1:8000. "
            "Correct it, or unset it to use a private server."
        )
