"""The environment variables that the harness reads. Each component's settings pass through under their own names."""

import os
import sys
from pathlib import Path
from typing import Literal

from harness.plumbing.digests import PACKAGE

SandboxChoice = Literal["auto", "bubblewrap", "docker"]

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


def prefixed(prefix: str) -> dict[str, str]:
    """Non-empty variables under `prefix`. The components read names in any letter case, so we do too."""
    return {
        name.upper(): os.environ[name] for name in os.environ if name.upper().startswith(prefix) and os.environ[name]
    }


def setting(name: str) -> str | None:
    return prefixed(name).get(name)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cache_folder() -> Path:
    default = Path(setting("XDG_CACHE_HOME") or "~/.cache") / "powercontext-harness"
    return Path(setting("POWERCONTEXT_E2E_CACHE") or default).expanduser().resolve()


def default_output() -> Path:
    return Path(setting("POWERCONTEXT_E2E_OUTPUT") or "artifacts")


def default_database() -> str:
    return (setting("POWERCONTEXT_E2E_DATABASE") or "sqlite").lower()


def default_catalog() -> Path:
    in_wheel = PACKAGE / "workloads"
    return in_wheel if in_wheel.is_dir() else PACKAGE.parent / "workloads"


def external_server_url() -> str | None:
    return setting("POWERCONTEXT_CLIENT_SERVER_URL")


def judge_model() -> str | None:
    """A pydantic-ai model name, such as `openai-chat:NAME`. Its provider reads its own variables."""
    return setting("POWERCONTEXT_E2E_JUDGE_MODEL")
