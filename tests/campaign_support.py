"""Plans, schedulers and stores for the campaign tests."""

import json
import signal
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import yaml
from support import Project, ask, remember

from harness.campaign.store.campaign import read_campaign
from harness.campaign.store.database import open_store, store_url
from harness.campaign.store.records import status_of
from harness.system.databases.seekdb import install_seekdb, running_seekdb

TOKEN = "a-patrol-token-for-tests"
SEEDS = {
    "personas": [{"id": "maintainer", "description": "Maintains a billing service."}],
    "goals": [{"id": "recall", "description": "State a decision, then ask for it."}],
}


@contextmanager
def seekdb_store(executor):
    install_seekdb(executor.runtime(), executor.supervisor, print)
    with (
        TemporaryDirectory(prefix="store-") as folder,
        running_seekdb(Path(folder), executor.runtime(), executor.supervisor),
    ):
        yield f"mysql+pymysql://root@localhost/test?unix_socket={folder}/run/sql.sock"


@dataclass
class Campaigns:
    """The `campaign` command on one project and store."""

    project: Project
    url: str | None = None

    def __post_init__(self):
        self.url = self.url or f"sqlite:///{self.project.output}/campaigns/store.db"
        self._store = None

    @property
    def store(self):
        self._store = self._store or open_store(store_url(self.url))
        return self._store

    def workload(self, name, expected="Redis"):
        question = {"input": ask("Where is the queue?"), "expected_context": [expected]}
        self.project.scenario(name, remember("The queue is in Redis."), question, categories=["recall"])

    def run(self, *arguments, **options):
        return self.project.run("campaign", *arguments, "--store", self.url, **options)

    def try_to_create(self, name, *arguments, **fields):
        plan = {"schema": "powercontext.campaign/v1", "id": name, "window": "24h", **fields}
        (path := self.project.folder / f"{name}.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
        manifest = ["--manifest", self.project.catalog] if self.project.catalog.exists() else []
        return self.run("create", path, *manifest, *arguments)

    def create(self, name, *arguments, **fields):
        self.try_to_create(name, *arguments, **fields).expect(0)
        return read_campaign(self.store, name)

    @contextmanager
    def started(self, *arguments, **options):
        """A command in the background. Its `lines` fill as it prints."""
        process = self.project.start("campaign", *arguments, "--store", self.url, **options)
        process.lines = []

        def listen():
            for line in process.stdout:
                process.lines.append(line)

        threading.Thread(target=listen, daemon=True).start()
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    @contextmanager
    def api(self):
        with self.started("serve", "--port", 0, env={"POWERCONTEXT_E2E_PATROL_TOKEN": TOKEN}) as process:
            url = until(lambda: process.lines)[0].split()[-1]
            headers = {"authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=600) as client:
                yield client

    def pause(self, process):
        with self.store.transaction() as connection:  # so that it is not paused with the store locked
            connection.exec_driver_sql("begin exclusive")
            process.send_signal(signal.SIGSTOP)

    def status(self, name):
        return json.loads(self.run("status", name, "--json").expect(0).text)

    def peek(self, name):
        """What `status` would say, without the cost of a process."""
        return status_of(self.store, read_campaign(self.store, name))

    def statuses(self, name):
        return [run["status"] for run in self.peek(name)["runs"]]

    def folder(self, name):
        return self.project.output / "campaigns" / name

    def report(self, name):
        return (self.folder(name) / "report.md").read_text(encoding="utf-8")


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


def finishes(process, code=0):
    assert process.wait(600) == code, "".join(process.lines)
    assert "Traceback" not in "".join(process.lines)


def new_scope_of(request):
    """Every execution begins by creating one Scope, titled with its workload. Retries share the key."""
    if (request.method, request.path) == ("POST", "/v1/scopes"):
        scope = json.loads(request.body)
        return scope["title"].removeprefix("Test run: "), scope["idempotency_key"]
    return None
