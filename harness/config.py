"""The user's settings: environment variables, read once and passed down. Each component's keep their own names."""

import os
import re
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

SandboxChoice = Literal["auto", "bubblewrap", "docker"]
type Embeddings = Literal["scripted", "local"]

DATABASES = ("sqlite", "seekdb", "oceanbase")
SERVER_PREFIX = "POWERCONTEXT_SERVER_"
INFERENCE_PREFIX = f"{SERVER_PREFIX}INFERENCE_"
GENERATION_MODEL = f"{INFERENCE_PREFIX}GENERATION_MODEL"
GENERATION_BASE_URL = f"{INFERENCE_PREFIX}GENERATION_BASE_URL"
EMBEDDING_PREFIX = f"{INFERENCE_PREFIX}EMBEDDING_"
EMBEDDING_MODEL = f"{EMBEDDING_PREFIX}MODEL"
SCRIPTED = "scripted"

# Every component that would otherwise call home, or read a stray .env file.
NO_CALLS_HOME = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HARBOR_TELEMETRY": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "ORT_DISABLE_TELEMETRY": "1",
    "PYTHON_DOTENV_DISABLED": "1",
    "TELEMETRY_ENABLED": "false",
}
_environment_lock = threading.RLock()

# The harness alone sets these, so that a stray variable never points a test at real data.
_OURS_ON_THE_SERVER = ("HTTP", "DATABASE", "AUTH", "ACCESS", "PUBLIC_URL", "WORKSPACE", "ALLOW_UNAUTHENTICATED")
# No proxy is among these: the relay reaches the providers on the server's behalf.
_OF_THE_MACHINE = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|XDG_\w+_HOME|TIKTOKEN_CACHE_DIR"
)
# pydantic-ai's providers read <PROVIDER>_API_KEY and <PROVIDER>_BASE_URL, and some read these too.
_FURTHER_VARIABLES = {
    "alibaba": "DASHSCOPE_API_KEY",
    "anthropic": "ANTHROPIC_(AUTH_TOKEN|CUSTOM_HEADERS)",
    "azure": r"AZURE_OPENAI_\w+|OPENAI_API_VERSION",
    "bedrock": r"AWS_\w+",
    "cohere": "CO_(API_KEY|BASE_URL)",
    "gateway": "(PYDANTIC_AI_GATEWAY|PAIG)_(API_KEY|BASE_URL)",
    "google": r"GEMINI_API_KEY|GOOGLE_CLOUD_\w+",
    "heroku": "HEROKU_INFERENCE_(KEY|URL)",
    "huggingface": "HF_TOKEN",
    "openai": "OPENAI_(ORG_ID|PROJECT_ID|CUSTOM_HEADERS)",
    "snowflake": "SNOWFLAKE_(ACCOUNT|TOKEN)",
    "vercel": "VERCEL_(AI_GATEWAY_API_KEY|OIDC_TOKEN)",
}
_OF_A_PRIVATE_SERVER = re.compile(r"POWERCONTEXT_SERVER_(?!AUTH|ACCESS|DATABASE)\w+")
_ALWAYS_GIVEN = re.compile(
    r"POWERCONTEXT_E2E_\w+|(HTTPS?|ALL)_PROXY|(PIP|UV)_\w*(INDEX|FIND_LINKS)\w*|GIT_CONFIG_(KEY_\d+|VALUE_\d+|PARAMETERS)"
)


@dataclass(frozen=True, eq=False)
class Config:
    """The settings that a command takes from environment variables.

    `Config.from_environment()` has this process's. `Config({...})` has only those given, so include PATH and HOME:
    `Config({**os.environ, "POWERCONTEXT_E2E_DATABASE": "seekdb"})`.
    """

    variables: Mapping[str, str] = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", dict(self.variables))  # the caller's mapping may change later

    @classmethod
    def from_environment(cls) -> Self:
        with _environment_lock:
            return cls(os.environ)

    def setting(self, name: str) -> str | None:
        return self._settings.get(name)

    def prefixed(self, prefix: str, without: tuple[str, ...] = ()) -> dict[str, str]:
        """The settings under `prefix`, less those whose names go on with one of `without`."""
        left_out = tuple(prefix + each for each in without)
        found = self._settings.items()
        return {name: value for name, value in found if name.startswith(prefix) and not name.startswith(left_out)}

    def granted(self, names: Collection[str]) -> dict[str, str]:
        """The values of exactly these variables, such as those that `--task-env` names."""
        return {name: self.variables[name] for name in names if name in self.variables}

    @cached_property
    def cache_folder(self) -> Path:
        default = Path(self.setting("XDG_CACHE_HOME") or "~/.cache") / "powercontext-harness"
        return Path(self.setting("POWERCONTEXT_E2E_CACHE") or default).expanduser().resolve()

    @property
    def default_output(self) -> Path:
        return Path(self.setting("POWERCONTEXT_E2E_OUTPUT") or "artifacts")

    @property
    def default_database(self) -> str:
        return (self.setting("POWERCONTEXT_E2E_DATABASE") or "sqlite").lower()

    @property
    def external_url(self) -> str | None:
        return self.setting("POWERCONTEXT_CLIENT_SERVER_URL")

    @property
    def judge_model(self) -> str | None:
        """A pydantic-ai model name, such as `openai-chat:NAME`."""
        return self.setting("POWERCONTEXT_E2E_JUDGE_MODEL")

    @property
    def server_settings(self) -> dict[str, str]:
        return self.prefixed(SERVER_PREFIX, without=_OURS_ON_THE_SERVER)

    @property
    def machine_environment(self) -> dict[str, str]:
        """What a private server inherits. Its log is kept, so it gets nothing that might hold another's secret."""
        return self.granted(list(filter(_OF_THE_MACHINE.fullmatch, self.variables))) | NO_CALLS_HOME

    @property
    def proxies(self) -> dict[str, str]:
        """By scheme, as urllib reads them: a name in lower case wins."""
        named = sorted(name for name in self.variables if name.lower().endswith("_proxy"))
        return {name.lower().removesuffix("_proxy"): self.variables[name] for name in named}

    @property
    def given_variables(self) -> dict[str, str]:
        """What any command hands to its components. Only what these hold is treated as secret.

        The agent's settings and a task's variables count only where they are used.
        """
        given = self._matching(_ALWAYS_GIVEN)
        given |= self.prefixed("POWERCONTEXT_CLIENT_") if self.external_url else self._matching(_OF_A_PRIVATE_SERVER)
        for model in filter(None, [*server_model_names(given).values(), self.judge_model]):
            given |= self.provider_variables(model)
        return given

    def provider_variables(self, model: str) -> dict[str, str]:
        """The variables that the provider of a pydantic-ai model reads."""
        provider = provider_of(model)
        usual = f"{re.escape(provider.upper())}_(API_KEY|BASE_URL)"
        return self._matching(re.compile(f"{usual}|{_FURTHER_VARIABLES.get(provider, '')}"))

    @cached_property
    def _settings(self) -> dict[str, str]:
        """The variables that are not empty. The components read names in any letter case, so we do too."""
        return {name.upper(): value for name, value in self.variables.items() if value}

    def _matching(self, names: re.Pattern[str]) -> dict[str, str]:
        return {name: value for name, value in self._settings.items() if names.fullmatch(name)}


@contextmanager
def lent_environment(variables: Mapping[str, str], hidden: Collection[str] = ()) -> Iterator[None]:
    """Sets and hides variables while a library reads them, then puts the environment back. Keep the block short."""
    with _environment_lock:
        before = Config.from_environment().granted([*variables, *hidden])
        _replace(before, variables)
        try:
            yield
        finally:
            _replace(variables, before)


def no_calls_home() -> AbstractContextManager[None]:
    """For a library that reads its switch as it is imported or started."""
    return lent_environment(NO_CALLS_HOME)


def _replace(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    os.environ.update(new)
    for name in old.keys() - new.keys():
        del os.environ[name]


def default_catalog() -> Path:
    in_wheel = Path(__file__).resolve().with_name("workloads")
    return in_wheel if in_wheel.is_dir() else in_wheel.parents[1] / "workloads"


def provider_of(model: str) -> str:
    """`openai` for the pydantic-ai name `openai-chat:NAME`."""
    return re.split("[-:/]", model.strip())[0]


def server_model_names(settings: Mapping[str, str]) -> dict[str, str]:
    """The models that the user has given the server, by their variables."""
    return {name: model for name, model in settings.items() if re.fullmatch(f"{INFERENCE_PREFIX}[A-Z]+_MODEL", name)}


def scripted_generation(base_url: str) -> dict[str, str]:
    return {GENERATION_MODEL: f"openai-chat:{SCRIPTED}", GENERATION_BASE_URL: base_url}


def default_jobs() -> int:
    return min(2 * usable_cores(), 8)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
