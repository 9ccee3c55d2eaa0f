"""Runs one workload and collects its replay. Whatever goes wrong, the evidence so far is kept."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness.catalog.harbor_task import task_instructions
from harness.catalog.scenario import Scenario
from harness.catalog.workload import probes_of
from harness.errors import describe
from harness.evidence.replay import Environment, HarborTrial, Memory, Models, Replay
from harness.execution.agent_settings import agent_settings
from harness.execution.bubblewrap import Sandbox
from harness.execution.conditions import without_credentials
from harness.execution.docker import Container
from harness.execution.executor import Collected, Order
from harness.execution.gateway import Gateway
from harness.execution.job import run_job
from harness.execution.native import redact_job
from harness.execution.rig import Rig
from harness.execution.scope import Scope
from harness.execution.spans import Spans
from harness.execution.steps import PlannedStep, StepFollower
from harness.execution.task_copy import copy_task
from harness.execution.task_needs import TaskNeeds, task_needs
from harness.execution.trial import Failures, read_trial
from harness.system.configuration import SCRIPTED
from harness.system.local_http import serving
from harness.system.scripted.api import scripted_model
from harness.system.server import Server

HARBOR_VERSION = version("harbor")
_RUNTIME_PACKAGES = ("powercontext", "powercontext-bub", "bub", "bub-acp-server", "agent-client-protocol")


@contextmanager
def collect(order: Order, rig: Rig) -> Iterator[Collected]:
    run = _Run(order, rig)
    try:
        with run.noting_errors():
            run.execute()
        yield Collected(run.replay(), run.redacted_job, run.redactor)
    finally:
        shutil.rmtree(run.folder, ignore_errors=True)


class _Run:
    def __init__(self, order: Order, rig: Rig) -> None:
        self.order, self.rig = order, rig
        self.workload, self.database = order.workload, order.database
        self.agent_model = rig.conditions.agent_model(self.workload)
        self.redactor = rig.conditions.redactor
        self.started_at = datetime.now(UTC)
        self.run_id = f"{self.started_at:%Y%m%dT%H%M%S%f}"[:-3] + f"-{secrets.token_hex(3)}"
        self.folder = rig.supervisor.folder("run")
        self.job = self.folder / "jobs" / self.run_id
        self.redacted_job: Path | None = None
        self.failures = Failures()
        self.errors = self.failures.infrastructure
        # The replay's fields and its environment's, each filled in as soon as it is known.
        self.evidence: dict[str, Any] = {"harbor": HarborTrial(), "memory_before": Memory(), "memory_after": Memory()}
        self.environment: dict[str, Any] = dict.fromkeys(
            ("commit", "adapter_version", "adapter_protocol_version"), "unknown"
        )

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors.append(describe(error))

    def execute(self) -> None:
        task = copy_task(self.workload, self.folder / "task")
        needs = task_needs(task)
        if isinstance(self.workload.spec, Scenario):
            needs.outlasts_a_step = "nothing"
        elif self.workload.spec.is_paired:
            needs.outlasts_a_step = "the working folder"
        opening = self.rig.sandbox(needs, plugin=self.order.arm != "off")
        with self.rig.least_busy_server(self.database) as server:
            self._run_on(server, task, needs, opening)

    def _run_on(
        self, server: Server, task: Path, needs: TaskNeeds, opening: AbstractContextManager[Sandbox | Container]
    ) -> None:
        self._note_build()
        self.environment |= {"server_version": server.version, "database_identity": server.database}
        self.started_at = datetime.now(UTC)  # waiting for a shared server is not this run's time
        log_position = server.log_position()
        with self.noting_errors():
            self._run_task(task, needs, opening, server)
        if self.errors and server.process and server.process.popen.poll() is not None:
            self.errors.append(str(server.process.failure(f"exited with status {server.process.popen.returncode}")))
        elif any(" answered 5" in error for error in self.errors) and (cause := server.last_failure(log_position)):
            self.errors.append(f"The server's last logged failure during this run: {cause}")

    def _run_task(
        self, task: Path, needs: TaskNeeds, opening: AbstractContextManager[Sandbox | Container], server: Server
    ) -> None:
        spans = Spans(self.workload.id)
        scope = Scope(server.client, self.workload.id, self.order.scope_id)
        self.evidence["scope_id"] = scope.id
        self.evidence["memory_before"] = scope.memory()
        model = scripted_model if self.agent_model == SCRIPTED else None
        gateway = Gateway(server.client, scope.id, spans, model, closed=self.order.arm == "off")
        self.redactor = self.redactor.including(gateway.token)
        follower = StepFollower(self._plan(task), scope, gateway, spans)
        trial = None
        with self.noting_errors(), opening as sandbox:
            self.environment["sandbox"] = sandbox.description
            with serving(gateway, sandbox.listener) as served_at:
                url = sandbox.gateway_url if isinstance(sandbox, Container) else served_at
                trial = run_job(
                    task,
                    self.job,
                    sandbox=sandbox,
                    needs=needs,
                    agent_env=agent_settings(self.order, self.rig.conditions, url, gateway.token, scope.id),
                    bub_version=self.environment["adapter_version"],
                    verify=not isinstance(self.workload.spec, Scenario),
                    before_step=follower.before_step,
                    after_step=follower.after_step,
                )
        self.errors += [*follower.errors, *gateway.faults]
        self.evidence["gateway"] = gateway.exchanges
        redact_job(self.job, self.redactor)  # first, so that the replay's digests are those of the published files
        self.redacted_job = self.job if self.job.exists() else None
        if trial:
            self.evidence |= read_trial(trial, self.job, follower, self.failures)
        with self.noting_errors():
            self._observe_memory(scope)
        self.evidence["spans"] = spans.finish()

    def _note_build(self) -> None:
        runtime = self.rig.runtime()
        self.environment |= {
            "commit": runtime.build.identity,
            "build": runtime.build.label,
            "adapter_version": runtime.versions["bub"],
            "adapter_protocol_version": runtime.versions["bub-acp-server"],
            "versions": {"harbor": HARBOR_VERSION, **{name: runtime.versions[name] for name in _RUNTIME_PACKAGES}},
        }

    def _plan(self, folder: Path) -> list[PlannedStep]:
        if isinstance(self.workload.spec, Scenario):
            return [PlannedStep(session.id, session.input, session) for session in self.workload.spec.sessions]
        return [PlannedStep(name, text) for name, text in task_instructions(folder).items()]

    def _observe_memory(self, scope: Scope) -> None:
        self.evidence["memory_after"] = scope.memory()
        for probe in probes_of(self.workload.spec):
            self.evidence.setdefault("probes", []).append(scope.recall(probe.id, probe.query))

    def replay(self) -> Replay:
        conditions = self.rig.conditions
        models = Models(
            agent=self.agent_model,
            generation=conditions.generation_model,
            embedding=conditions.embedding_model,
        )
        flushed = any(exchange.operation == "flush" for exchange in self.evidence.get("gateway", ()))
        took_part = {models.agent, models.embedding, models.generation if flushed else None} - {None, "unknown"}
        is_live = bool(took_part) and SCRIPTED not in took_part
        is_unknown = flushed and models.generation == "unknown"  # the user's server may have asked a real model
        settings = conditions.agent_settings(self.workload)
        environment = Environment(
            database=self.database,
            server="external" if conditions.external_url else "private",
            agent_model=self.agent_model,
            agent_settings={name: without_credentials(name, value) for name, value in settings.items()},
            models=models,
            evidence_mode="live" if is_live else None if is_unknown else "deterministic",
            started_at=self.started_at,
            finished_at=datetime.now(UTC),
            **self.environment,
        )
        return Replay(
            run_id=self.run_id,
            environment=environment,
            task=self.workload.spec,
            arm=self.order.arm,
            status="failed" if self.failures else "completed",
            failure="infrastructure" if self.errors else "step" if self.failures.steps else None,
            errors=tuple(dict.fromkeys([*self.errors, *self.failures.steps])),
            **self.evidence,
        )
