"""Where each provider is found when the user gives no address."""

from ipaddress import ip_address
from urllib.parse import urlsplit

# The providers that an agent can call with OpenAI's or Anthropic's SDK.
USUAL_ADDRESSES = {
    "anthropic": "https://api.anthropic.com",
    "atlascloud": "https://api.atlascloud.ai/v1",
    "cascadia": "http://localhost:9090/v1",
    "dashscope": "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "deepinfra": "https://api.deepinfra.com/v1/openai",
    "deepseek": "https://api.deepseek.com",
    "edenai": "https://api.edenai.run/v3",
    "github": "https://models.github.ai/inference",
    "gmi": "https://api.gmi-serving.com/v1",
    "inception": "https://api.inceptionlabs.ai/v1",
    "kenari": "https://kenari.id/v1",
    "llama": "https://api.llama.com/compat/v1/",
    "llamacpp": "http://127.0.0.1:8080/v1",
    "llamafile": "http://127.0.0.1:8080/v1",
    "meta": "https://api.meta.ai/v1",
    "minimax": "https://api.minimax.io/v1",
    "moonshot": "https://api.moonshot.ai/v1",
    "mzai": "https://platform-api.any-llm.ai/api/v1",
    "nebius": "https://api.studio.nebius.ai/v1",
    "neosantara": "https://api.neosantara.xyz/v1",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "ovhcloud": "https://oai.endpoints.kepler.ai.cloud.ovh.net/v1",
    "perplexity": "https://api.perplexity.ai",
    "portkey": "https://api.portkey.ai/v1",
    "qiniu": "https://api.qnaigc.com/v1",
    "requesty": "https://router.requesty.ai/v1",
    "sambanova": "https://api.sambanova.ai/v1/",
    "telnyx": "https://api.telnyx.com/v2/ai",
    "vllm": "http://localhost:8000/v1",
    "zai": "https://api.z.ai/api/paas/v4/",
}
# The same for PowerContext, by pydantic-ai's names.
SERVER_PROVIDERS = {
    **{name: USUAL_ADDRESSES[name] for name in ("anthropic", "deepseek", "github", "openai", "openrouter", "ovhcloud")},
    "alibaba": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "cerebras": "https://api.cerebras.ai/v1",
    "crusoe": "https://api.inference.crusoecloud.com/v1",
    "fireworks": "https://api.fireworks.ai/inference/v1",
    "heroku": "https://us.inference.heroku.com",
    "moonshotai": USUAL_ADDRESSES["moonshot"],
    "nebius": "https://api.studio.nebius.com/v1",
    "sambanova": "https://api.sambanova.ai/v1",
    "together": "https://api.together.xyz/v1",
    "vercel": "https://ai-gateway.vercel.sh/v1",
    "zai": "https://api.z.ai/api/paas/v4",
}


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
