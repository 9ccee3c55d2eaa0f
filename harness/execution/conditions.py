"""Everything outside a workload that shapes its evidence: the build, the settings and the models."""

import hashlib
import secrets
import sqlite3
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self
from urllib.parse import urlsplit

from harness import stage_code
from harness.catalog.strays import is_stray
from harness.catalog.workload import Workload
from harness.code_digest import installed_versions
from harness.config import EMBEDDING_MODEL, GENERATION_MODEL, SCRIPTED, Config, SandboxChoice, server_model_names
from harness.errors import InputError, SetupError
from harness.evidence.redaction import Redactor
from harness.hosts.host import Host, HostSettings
from harness.hosts.registry import HOSTS, host_of
from harness.models.routing import routing_variables, settings_digest
from harness.plumbing.digests import digest_of, layout_digest
from harness.sandboxes.inputs import sandbox_input
from harness.system.builds import Build, resolve_build


@dataclass(frozen=True)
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

    @property
    def external_url(self) -> str | None:
        return self.config.external_url

    @cached_property
    def generation_model(self) -> str | None:
        return "unknown" if self.external_url else self.config.setting(GENERATION_MODEL) or SCRIPTED

    @cached_property
    def embedding_model(self) -> str | None:
        return "unknown" if self.external_url else self.config.setting(EMBEDDING_MODEL)

    def agent_model(self, workload: Workload) -> str | None:
        if not workload.needs_model:
            return None
        if self.scripted_agent:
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

    def inputs(self, workload: Workload, database: str) -> dict[str, str]:
        """Everything that a replay is made from. Names are the keys of `freshness.WHAT_CHANGED`."""
        model, settings = self.agent_model(workload), self.host_settings(workload)
        proxy = self._if_set("POWERCONTEXT_E2E_AGENT_PROXY_URL")
        return {
            **workload.execution_inputs,
            **self.server_inputs(database),
            "modes": _modes_input(workload),
            "variables": self._variables_input(workload),
            "plugin": settings_digest(settings.plugin_variables),
            "model": (model or "none")
            if model in (None, SCRIPTED)
            else settings_digest(settings.model_variables | proxy),
            "adapter": f"harbor {installed_versions()['harbor']}, python {sys.version_info[0]}.{sys.version_info[1]}",
            "sandbox": sandbox_input(self.sandbox, self.config, on_cluster=bool(self.scheduler)),
            "collector": stage_code.execute(database).digest,
        }

    def server_inputs(self, database: str) -> dict[str, str]:
        """The part of the inputs that holds for any use of a server, with or without an agent."""
        return {
            "server": "external" if self.external_url else "private",
            "build": self.build.identity if self.build else "the server's",
            "settings": self._server_digest,
            "database": self._database_input(database),
            "start": "stock" if self.stock else "fast",
        }

    def _variables_input(self, workload: Workload) -> str:
        if not (self.task_env and workload.task_folder):
            return "none"
        from harness.catalog.tasks.variables import variables_read

        values = self.config.granted(self.task_env)
        read = values if workload.registry_dataset else variables_read(workload.task_folder)
        return _slow_digest(*sorted(f"{name}={values[name]}" for name in values if name in read))

    def _database_input(self, database: str) -> str:
        if database == "oceanbase" and not self.external_url:
            return f"oceanbase {self._oceanbase_version}"
        return f"sqlite {sqlite3.sqlite_version}" if database == "sqlite" else database

    @cached_property
    def _oceanbase_version(self) -> str:
        """A cluster is upgraded behind our back, so we ask. Where we cannot, no earlier verdict is trusted."""
        from harness.system.databases import oceanbase

        if not self.scheduler or self.config.setting(oceanbase.URL_SETTING):
            with suppress(SetupError):
                return oceanbase.cluster_version(oceanbase.cluster_url(self.config))
        return f"unknown {secrets.token_hex(4)}"

    @cached_property
    def _server_digest(self) -> str:
        """Covers every model role of the server: generation, embedding, reranking and decisions."""
        settings = self.config.server_settings
        models = server_model_names(settings).values()
        return settings_digest(
            settings | routing_variables(models, self.config) | self._if_set("POWERCONTEXT_CLIENT_TIMEOUT")
        )

    def _if_set(self, name: str) -> dict[str, str]:
        return {name: value} if (value := self.config.setting(name)) else {}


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


def _modes_input(workload: Workload) -> str:
    if workload.registry_dataset or not workload.task_folder:
        return "none"
    return layout_digest(workload.task_folder, is_stray)


@cache
def _slow_digest(*values: str) -> str:
    """For what may be a password, and still changes a result. Each guess at it costs a key derivation."""
    if not values:
        return "none"
    return hashlib.scrypt(digest_of(values).encode(), salt=b"task variables", n=2**13, r=8, p=1, dklen=10).hex()
