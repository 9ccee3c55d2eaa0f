"""A Config of the caller's own reaches the libraries that read only the environment."""

import os

import pytest

from harness import Config, HarnessError
from harness.execution.judge import graded
from harness.plumbing.local_http import error_response, serving


def test_the_judge_is_asked_at_the_configs_address_with_its_key(monkeypatch):
    from pydantic_evals.evaluators.llm_as_a_judge import judge_output

    seen = []

    def refusing_provider(request):
        seen.append((request.path, str(dict(request.headers))))
        return error_response(401, "invalid_api_key", "No.")

    with serving(refusing_provider) as url:
        for name, value in {"BASE_URL": f"{url}/process", "API_KEY": "process-key", "ORG_ID": "process-org"}.items():
            monkeypatch.setenv(f"OPENAI_{name}", value)
        before = dict(os.environ)
        config = Config({"OPENAI_BASE_URL": f"{url}/own", "OPENAI_API_KEY": "own-key"})
        with pytest.raises(HarnessError, match="401"):
            graded("openai-chat:judge", config, lambda judge: judge_output("Porto", "It names a city.", judge))
    ((path, headers),) = seen
    assert path == "/own/chat/completions"
    assert "own-key" in headers
    assert "process-" not in headers
    assert dict(os.environ) == before
