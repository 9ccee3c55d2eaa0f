"""Drives the real commands, and writes the files that users would."""

import base64
import json
import os
import subprocess
import sys
import warnings
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote

import httpx
import yaml

from harness.hosts.registry import DEFAULT_HOST
from harness.models.scripted import api
from harness.plumbing.local_http import Response, error_response, json_response, serving

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
scripted_model = partial(api.scripted_model, DEFAULT_HOST.style)


@dataclass
class Finished:
    code: int
    text: str

    def expect(self, code):
        assert self.code == code, self.text
        assert "Traceback" not in self.text, self.text
        return self

    def work(self, verb):
        """The targets that the command said it was `executing`, `evaluating` or `rendering`."""
        return {line.split()[1].rstrip(":") for line in self.text.splitlines() if line.startswith(f"{verb} ")}


@dataclass
class Project:
    """A user's folder, with workloads in `catalog/` and output in `artifacts/`."""

    folder: Path
    env: dict = field(default_factory=dict)

    @property
    def catalog(self):
        return self.folder / "catalog"

    @property
    def output(self):
        return self.folder / "artifacts"

    def start(self, *arguments, env=None, program=(BIN / "powercontext-e2e",)):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("POWERCONTEXT_", "BUB_")) or name == "POWERCONTEXT_E2E_CACHE"
        }
        return subprocess.Popen(
            [*map(str, program), *map(str, arguments)],
            cwd=self.folder,
            env={**inherited, **self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        try:
            text = process.communicate(timeout=900)[0]
        finally:
            process.kill()
        return Finished(process.returncode, text)

    def acceptance(self, *arguments, **options):
        return self.run("acceptance", "--manifest", self.catalog, *arguments, **options)

    def status(self, *arguments, **options):
        """What each target needs: `execute`, `evaluate`, `render` or `nothing`."""
        lines = self.run("status", "--manifest", self.catalog, *arguments, **options).expect(0).text.splitlines()
        return dict(line.split()[:2] for line in lines[1:-2])

    def write(self, name, content):
        path = self.catalog / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
        path.write_text(text, encoding="utf-8")
        return path

    def scenario(self, name, *sessions, **fields):
        """Each session is a mapping, or just its input."""
        sessions = [{"id": f"s{n}", **({"input": s} if isinstance(s, str) else s)} for n, s in enumerate(sessions, 1)]
        scenario = {"schema": "powercontext.session-replay/v1", "id": name, "sessions": sessions, **fields}
        return self.write(f"{name}.yaml", scenario)

    def task(self, name, *instructions, evaluation, files=None, config="", verifier="echo 1", **fields):
        """A Harbor task with steps s1, s2, ..., and its manifest. `verifier` prints the reward."""
        steps = {f"s{number}": text for number, text in enumerate(instructions, 1)}
        contents = {
            "task.toml": config + "".join(f'\n[[steps]]\nname = "{step}"\n' for step in steps),
            "environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /workspace\n",
            "tests/test.sh": f"#!/bin/sh\n({verifier}) > /logs/verifier/reward.txt\n",
            **{f"steps/{step}/instruction.md": text for step, text in steps.items()},
            **(files or {}),
        }
        for path, content in contents.items():
            self.write(f"tasks/{name}/{path}", content)
        manifest = {
            "schema": "powercontext.e2e-task/v1",
            "id": name,
            "categories": ["acceptance"],
            "dataset": {"path": "tasks", "task_id": name, "checksum": checksum(self.catalog / "tasks" / name)},
            "execution": {"type": "bub", "model": False},
            "evaluation": evaluation,
        }
        return self.write(f"{name}.yaml", manifest | fields)

    def target(self, name, database="sqlite"):
        return self.output / database / name

    def replay(self, name, database="sqlite"):
        return json.loads((self.target(name, database) / "replay.json").read_bytes())

    def evaluation(self, name, database="sqlite"):
        return json.loads((self.target(name, database) / "eval-report.json").read_bytes())

    def verdict(self, name, database="sqlite"):
        return self.evaluation(name, database)["verdict"]

    def report(self, name, database="sqlite"):
        return (self.target(name, database) / "report.md").read_text(encoding="utf-8")


def checksum(task):
    from harbor.models.task.task import Task

    with warnings.catch_warnings(action="ignore"):
        return Task(task).checksum


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def remember(text):
    return f",powercontext.remember kind=fact text='{text}'"


def ask(query):
    return f",powercontext.context query='{query}'"


@contextmanager
def fault_proxy(server, fault):
    """A stand-in for a faulty PowerContext: a proxy in front of a real one.

    `fault(request, forward)` returns the response; `forward(request)` gets the real server's. Yields the environment
    that points the harness at the proxy.
    """
    with httpx.Client(base_url=server.client.url, trust_env=False, timeout=120) as upstream:

        def forward(request):
            headers = {name: value for name, value in request.headers.items() if name not in ("host", "content-length")}
            try:
                answer = upstream.request(request.method, request.path, content=request.body, headers=headers)
            except (httpx.TransportError, RuntimeError) as error:  # as when a held request outlasts its test
                return error_response(502, "bad_gateway", str(error))
            kept = {name: answer.headers[name] for name in ("content-type", "etag") if name in answer.headers}
            return Response(answer.status_code, answer.content, kept)

        with serving(lambda request: fault(request, forward)) as url:
            yield {"POWERCONTEXT_CLIENT_SERVER_URL": url, "POWERCONTEXT_CLIENT_API_TOKEN": server.client.token}


def judge_response(chat, passed, reason):
    """A scripted judge's answer to one chat request."""
    grade = json.dumps({"reason": reason, "pass": passed, "score": int(passed)})
    function = {"name": chat["tools"][0]["function"]["name"], "arguments": grade}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
    return json_response({"id": "1", "object": "chat.completion", "created": 1, "model": "judge", "choices": [choice]})


def spellings(secret):
    """A secret as it is, and as JSON, a URL and base64 write it."""
    return [secret, json.dumps(secret)[1:-1], quote(secret, safe=""), base64.b64encode(secret.encode()).decode()]


def path_where_these_fail(project, *programs):
    for name in programs:
        project.write(f"../bin/{name}", f"#!/bin/sh\necho '{name}: Permission denied' >&2; exit 1\n").chmod(0o755)
    return f"{project.folder}/bin:{os.environ['PATH']}"
