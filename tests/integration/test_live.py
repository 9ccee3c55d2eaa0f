"""The `live` workload on real local models. Needs `llama-server` on PATH, from conda-forge's llama.cpp.

make test ARGS="-m opt_in -n 0 -s tests/integration/test_live.py"
"""

import json
import os
import re
import socket
from pathlib import Path

import httpx
import pytest
from support import BIN

from harness.config import Config
from harness.hosts.registry import DEFAULT_HOST
from harness.models.embeddings import embedding_model
from harness.plumbing.cache import cached
from harness.plumbing.local_http import Response, serving
from harness.plumbing.processes import Supervisor

pytestmark = pytest.mark.opt_in

SCRIPT = [BIN / "uv", "run", "--quiet", "--script", Path(__file__).parents[1] / "local_models.py"]
QUIET = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"}
INFERENCE = "POWERCONTEXT_SERVER_INFERENCE_"


@pytest.fixture(scope="module")
def supervisor():
    with Supervisor(Config.from_environment()) as running:
        yield running


def serve(supervisor, command, health):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]

    def answers():
        try:
            return httpx.get(f"http://127.0.0.1:{port}{health}", trust_env=False).status_code != 503
        except httpx.TransportError:
            return False

    supervisor.start(str(command[0]), [*command, str(port)], env=QUIET).wait_until(answers, seconds=900)
    return f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def embeddings():
    """The local model, served as if it were a provider of the user's."""
    model = embedding_model("local", DEFAULT_HOST.style, Config.from_environment(), print)
    with serving(model.answer) as url:
        yield {**model.settings, f"{INFERENCE}EMBEDDING_BASE_URL": url, "OPENAI_API_KEY": "unused"}


@pytest.fixture(scope="module")
def chat(supervisor):
    def convert(folder):
        supervisor.run("Converting the model", [*SCRIPT, folder / "model.gguf"], env=QUIET)

    model = (
        cached(Config.from_environment(), "test-models", "smollm2-360m", "the test model", convert, print)
        / "model.gguf"
    )
    options = ["--ctx-size", "8192", "--temp", "0", "--n-predict", "400", "--jinja", "--offline", "--host", "127.0.0.1"]
    url = serve(supervisor, ["llama-server", "--model", model, *options, "--port"], "/health")

    def under_a_grammar(request):
        """So small a model keeps to the schema in PowerContext's prompt only when decoding enforces it."""
        body = json.loads(request.body)
        if schema := re.search(
            r"this schema:\s+(\{.*\})", "\n".join(str(each["content"]) for each in body["messages"])
        ):
            wanted = json.loads(schema[1])
            body["response_format"] = {
                "type": "json_object",
                "schema": {**wanted, "required": list(wanted["properties"])},
            }
        answer = httpx.post(url + request.path, json=body, timeout=900, trust_env=False)
        return Response(answer.status_code, answer.content)

    with serving(under_a_grammar) as constrained:
        yield {
            "BUB_MODEL": "openai:SmolLM2-360M-Instruct",
            "BUB_API_BASE": f"{url}/v1",
            "BUB_API_KEY": "unused",
            f"{INFERENCE}GENERATION_MODEL": "openai-chat:SmolLM2-360M-Instruct",
            f"{INFERENCE}GENERATION_BASE_URL": f"{constrained}/v1",
            f"{INFERENCE}GENERATION_TIMEOUT_SECONDS": "400",
            "POWERCONTEXT_CLIENT_TIMEOUT": "500",
            "POWERCONTEXT_BUB_TIMEOUT": "510",
        }


def test_with_real_embeddings_the_context_is_injected_and_answered(project, embeddings):
    project.run("acceptance", "--category", "live", "--scripted-model", env=embeddings).expect(0)
    evaluation = project.evaluation("decision-in-conversation")
    assert evaluation["environment"]["evidence_mode"] == "deterministic"
    assert all(evaluation["facts"][-1]["stages"].values())


def test_the_live_workload_runs_on_real_models_and_is_labelled_live(project, embeddings, chat):
    """The verdict is the model's to earn, so it is printed, not asserted."""
    print(project.run("acceptance", "--category", "live", env=embeddings | chat).text)
    print(project.report("decision-in-conversation"))
    evaluation = project.evaluation("decision-in-conversation")
    assert evaluation["environment"]["evidence_mode"] == "live"
    assert evaluation["environment"]["models"]["embedding"] == "openai:all-MiniLM-L6-v2"
    assert evaluation["steps"][0]["output"]
    assert evaluation["cases"][0]["metrics"]["tokens"] > 0
