"""Everything outside a workload that shapes its evidence: the build, the settings and the models."""

import secrets
import sqlite3
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

from harness.catalog.workload import Workload
from harness.digests import code_digest, digest_of
from harness.errors import InputError, SetupError
from harness.evidence.redaction import Redactor, is_secret_name
from harness.settings import SandboxChoice, external_server_url, setting
from harness.system import configuration
from harness.system.builds import Build, resolve_build
from harness.system.configuration import SCRIPTED


@dataclass(frozen=True)
class Conditions:
    build: Build | None
    """None takes whichever release the external server runs."""
    external_url: str | None = None
    scripted_agent: bool = False
    redactor: Redactor = field(default_factory=Redactor.from_environment)
    sandbox: SandboxChoice = "auto"
    scheduler: str | None = None
    """The Dask cluster that executes. Its workers hold the credentials."""
    stock: bool = False
    """Starts each server and agent as a user would, with nothing done to speed them up."""
    task_env: tuple[str, ...] = ()
    """The variables of the user's that a task may read."""

    @classmethod
    def for_build(cls, powercontext: str | Build | None, redactor: Redactor, **others: Any) -> Self:
        """From `--powercontext` and the environment."""
        if isinstance(powercontext, str):
            redactor.learn("--powercontext", powercontext)
        url = external_server_url()
        build = None if url and powercontext is None else resolve_build(powercontext)
        return cls(build, url, redactor=redactor, **others)

    def __post_init__(self) -> None:
        if self.external_url:
            configuration.check_server_url(self.external_url)

    @cached_property
    def generation_model(self) -> str | None:
        return "unknown" if self.external_url else setting(configuration.GENERATION_MODEL) or SCRIPTED

    @cached_property
    def embedding_model(self) -> str | None:
        return "unknown" if self.external_url else setting(configuration.EMBEDDING_MODEL)

    def agent_model(self, workload: Workload) -> str | None:
        if not workload.spec.needs_model:
            return None
        if self.scripted_agent:
            return SCRIPTED
        if problem := self.agent_model_problem:
            raise InputError(f"{workload.path}: '{workload.id}' needs a model. {problem}, or pass --scripted-model.")
        return self._bub_settings["BUB_MODEL"]

    @cached_property
    def agent_model_problem(self) -> str | None:
        if ":" not in self._bub_settings.get("BUB_MODEL", ""):
            return "Set BUB_MODEL to provider:name"
        if self.scheduler or any(name.endswith(("API_KEY", "API_BASE", "PROVIDERS")) for name in self._bub_settings):
            return None
        return "Set BUB_API_KEY or BUB_API_BASE beside BUB_MODEL"

    def agent_settings(self, workload: Workload) -> dict[str, str]:
        """The user's settings that reach the agent. Without a real model, none of Bub's do."""
        if self.agent_model(workload) in (None, SCRIPTED):
            return self._plugin_settings
        return {**self._plugin_settings, **self._bub_settings}

    def inputs(self, workload: Workload, database: str) -> dict[str, str]:
        """What a replay is made from. Names are the keys of `freshness.WHAT_CHANGED`."""
        model = self.agent_model(workload)
        return {
            **workload.execution_inputs,
            **self._shared_inputs,
            "database": self._database_input(database),
            "model": (model or "none") if model in (None, SCRIPTED) else self._model_digest,
        }

    def _database_input(self, database: str) -> str:
        if database == "oceanbase" and not self.external_url:
            return f"oceanbase {self._oceanbase_version}"
        return f"sqlite {sqlite3.sqlite_version}" if database == "sqlite" else database

    @cached_property
    def _oceanbase_version(self) -> str:
        """A cluster is upgraded behind our back, so we ask. Where we cannot, no earlier verdict is trusted."""
        from harness.system import oceanbase

        if not self.scheduler or setting(oceanbase.URL_SETTING):
            with suppress(SetupError):
                return oceanbase.cluster_version(oceanbase.cluster_url())
        return f"unknown {secrets.token_hex(4)}"

    @cached_property
    def _shared_inputs(self) -> dict[str, str]:
        settings = [configuration.server_settings(), configuration.provider_endpoints(), self._plugin_settings]
        return {
            "server": "external" if self.external_url else "private",
            "build": self.build.identity if self.build else "the server's",
            "settings": settings_digest(settings),
            "adapter": f"harbor {version('harbor')}, python {sys.version_info.major}.{sys.version_info.minor}",
            "sandbox": self.sandbox,
            "collector": code_digest(
                "execution", "system", "evidence", "catalog/scenario.py", "catalog/harbor_task.py"
            ),
        }

    @cached_property
    def _model_digest(self) -> str:
        return settings_digest([self._bub_settings])

    @cached_property
    def _bub_settings(self) -> dict[str, str]:
        return configuration.bub_settings()

    @cached_property
    def _plugin_settings(self) -> dict[str, str]:
        return configuration.plugin_settings()


def without_credentials(name: str, value: str) -> str:
    return Redactor.from_environment({name: value}).text(value)


def settings_digest(settings: list[dict[str, str]]) -> str:
    """Leaves credentials out: a new key changes no evidence, and a digest of a weak one would give it away."""
    redacted = {name: without_credentials(name, value) for each in settings for name, value in each.items()}
    return digest_of({name: value for name, value in redacted.items() if not is_secret_name(name)})
