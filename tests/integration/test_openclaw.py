"""Real OpenClaw, on a scripted model, as the virtual user. Needs `openclaw` on the PATH."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest
from campaign_support import SEEDS, TOKEN, Campaigns, finishes, until

from harness.config import Config
from harness.models.scripted.agent import text_of
from harness.plumbing.local_http import Response, json_response, serving
from harness.plumbing.processes import Supervisor

pytestmark = pytest.mark.opt_in


def script(messages):
    """The model's next tool call. It finds the skill in its prompt, reads it, and fills in the skill's own commands."""
    results = [text_of(message) for message in messages if message["role"] == "tool"]
    prompt = "\n".join(text_of(message) for message in messages if message["role"] != "tool")
    location = re.search(r"[^\s>]*powercontext-patrol/SKILL\.md", prompt)[0]
    print(results[-1:])  # what a failure shows
    if not results:
        return "read", {"path": location}
    skill = results[0].replace("{baseDir}", location.removesuffix("/SKILL.md"))
    look, plan, opening, turn, close = re.findall(r"```sh\n(.*?)```", skill, re.DOTALL)
    steps, blanks = [look], {}
    if len(results) > 1:
        (campaign,) = json.loads(re.search(r'{"campaigns".*}', results[1])[0])["campaigns"]
        steps += [plan] if campaign["status"] == "planning" else [opening, turn, turn, close]
        seeds = {kind[:-1].upper(): listed[0]["id"] for kind, listed in campaign["seeds"].items()}
        blanks = {"CAMPAIGN": campaign["id"], "WORKLOAD": "project-database-decision", "NUMBER": "1", **seeds}
        told = "Remember this: the invoice service keeps its queue in Redis."
        blanks["MESSAGE"] = told if len(results) == 3 else "Where does the invoice service keep its queue?"
        blanks |= {
            "INTENT": "Get a decision back.",
            "OUTCOME": "achieved" if "Redis" in results[-1] else "not_achieved",
        }
    if len(results) > len(steps):
        return None
    command = re.sub(r"\b[A-Z]{4,}\b", lambda word: blanks.get(word[0], word[0]), steps[len(results) - 1])
    return "exec", {"command": command, "yieldMs": 120_000}


def scripted_user(request):
    if request.method == "GET":  # OpenClaw asks a local provider for its models before each job
        return json_response({"object": "list", "data": [{"id": "user"}]})
    delta, finish = {"content": "Patrolled."}, "stop"
    messages = json.loads(request.body)["messages"]
    if call := script(messages):
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call{len(messages)}", "type": "function", "function": function}]}
        finish = "tool_calls"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
    chunk = json.dumps({"id": "scripted", "object": "chat.completion.chunk", "choices": [choice]})
    return Response(200, f"data: {chunk}\n\ndata: [DONE]\n\n".encode(), {"content-type": "text/event-stream"})


def configuration(home, model_url, port):
    model = {"id": "user", "name": "scripted", "contextWindow": 200_000, "maxTokens": 4096}
    provider = {"baseUrl": model_url, "apiKey": "unused", "api": "openai-completions", "models": [model]}
    defaults = {"workspace": str(home / "workspace"), "model": "scripted/user", "heartbeat": {"every": "0m"}}
    return {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "plugins": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"scripted": provider}},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": "for-this-test-only"},
        },
        "logging": {"file": str(home / "openclaw.log")},
        "agents": {"defaults": defaults},
    }


def is_ready(port):
    time.sleep(0.5)
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).is_success
    return False


def test_openclaws_cron_job_writes_the_plan_and_completes_a_session(project):
    campaigns, home = Campaigns(project), project.folder / "home"
    campaigns.create("claw", "--scripted-model", seeds=SEEDS, planner="openclaw")
    campaigns.run("openclaw", home / "workspace").expect(0)
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    with (
        serving(scripted_user) as model_url,
        campaigns.api() as api,
        campaigns.started("run", "--until-done") as scheduler,
    ):
        (home / ".openclaw").mkdir()
        (home / ".openclaw/openclaw.json").write_text(json.dumps(configuration(home, model_url, port)))
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"}
        env |= {"POWERCONTEXT_E2E_PATROL_URL": str(api.base_url), "POWERCONTEXT_E2E_PATROL_TOKEN": TOKEN}

        def command(*words):
            finished = subprocess.run(words, env=env, cwd=home, capture_output=True, text=True, timeout=600)
            assert finished.returncode == 0, finished.stdout + finished.stderr + gateway.log.read_text()
            return json.loads(finished.stdout)

        with Supervisor(Config.from_environment()) as supervisor:
            gateway = supervisor.start("OpenClaw", ["openclaw", "gateway", "run"], env=env, cwd=home)
            gateway.wait_until(lambda: is_ready(port), seconds=300)
            for _ in range(2):
                command("sh", home / "workspace/skills/powercontext-patrol/cron.sh", "--json", "--timeout", "120000")
            jobs = command("openclaw", "cron", "list", "--json")["jobs"]
            (job,) = [each for each in jobs if each["name"] == "powercontext-patrol"]
            command("openclaw", "cron", "run", job["id"], "--wait", "--timeout", "120000")
            assert len(campaigns.statuses("claw")) == 12
            until(lambda: campaigns.statuses("claw")[0] == "completed")
            command("openclaw", "cron", "run", job["id"], "--wait", "--timeout", "120000")

        (session,) = campaigns.peek("claw")["sessions"]
        assert (session["status"], session["experience"]["outcome"], session["manual"]) == ("closed", "achieved", False)
        assert "Redis" in session["turns"][1]["reply"]

        # OpenClaw is gone, and the plan carries on.
        with campaigns.store.transaction() as connection:
            connection.exec_driver_sql("update campaigns set started_at = started_at - 7200")
        until(lambda: campaigns.statuses("claw")[1] == "completed")
        campaigns.run("cancel", "claw").expect(0)
        finishes(scheduler)
    assert "| 1 | " in campaigns.report("claw").partition("## Exploration findings")[2]
