"""Where each provider is found when the user gives no address."""

from urllib.parse import urlsplit

# The providers that Bub can call with the SDKs in the runtime, which are OpenAI's and Anthropic's.
BUB_PROVIDERS = {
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


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(address: str) -> bool:
    return urlsplit(address).hostname in ("127.0.0.1", "localhost", "::1")
