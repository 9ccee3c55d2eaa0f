"""Which of the user's variables the harness hands to its components. Only what these hold is treated as secret."""

import re

from harness.config import external_server_url, judge_model, prefixed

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
_SERVER_MODEL = re.compile(r"POWERCONTEXT_SERVER_INFERENCE_[A-Z]+_MODEL")
_OF_A_PRIVATE_SERVER = re.compile(r"POWERCONTEXT_SERVER_(?!AUTH|ACCESS|DATABASE)\w+")
_ALWAYS_GIVEN = re.compile(
    r"POWERCONTEXT_E2E_\w+|(HTTPS?|ALL)_PROXY|(PIP|UV)_\w*(INDEX|FIND_LINKS)\w*|GIT_CONFIG_(KEY_\d+|VALUE_\d+|PARAMETERS)"
)


def provider_of(model: str) -> str:
    """`openai` for the pydantic-ai name `openai-chat:NAME`."""
    return re.split("[-:/]", model.strip())[0]


def provider_variables(model: str) -> dict[str, str]:
    """The variables that the provider of a pydantic-ai model reads."""
    provider = provider_of(model)
    read = re.compile(f"{re.escape(provider.upper())}_(API_KEY|BASE_URL)|{_FURTHER_VARIABLES.get(provider, '')}")
    return {name: value for name, value in prefixed("").items() if read.fullmatch(name)}


def given_variables() -> dict[str, str]:
    """What any command hands on. The agent's settings and a task's variables count only where they are used."""
    environment = prefixed("")
    given = {name: value for name, value in environment.items() if _ALWAYS_GIVEN.fullmatch(name)}
    if external_server_url():
        given |= prefixed("POWERCONTEXT_CLIENT_")
    else:
        given |= {name: value for name, value in environment.items() if _OF_A_PRIVATE_SERVER.fullmatch(name)}
    models = [value for name, value in given.items() if _SERVER_MODEL.fullmatch(name)]
    for model in filter(None, [*models, judge_model()]):
        given |= provider_variables(model)
    return given
