"""Runs one workload and collects its replay. Whatever goes wrong, the evidence so far is kept."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness.catalog.tasks.harbor_task import task_instructions
from harness.config import SCRIPTED
from harness.evidence.replay import Environment, HarborTrial, Memory, ModelCall, Models, Replay
from harness.execution.blame import Faults
from harness.execution.executors.local import LocalExecutor
from harness.execution.gateway import Gateway
from harness.execution.harbor.internals import limit_variables
from harness.execution.harbor.job import run_job
from harness.execution.harbor.task_copy import copy_task
from harness.execution.harbor.trial import read_trial
from harness.execution.model_access import agent_model
from harness.execution.request import CollectedRun, RunRequest
from harness.execution.scope import Scope
from harness.execution.spans import Spans
from harness.execution.steps import StepProgress, StepRecorder
from harness.hosts.bub.logs import redact_job
from harness.hosts.bub.settings import agent_settings
from harness.models.routing import without_credentials
from harness.plumbing.local_http import Handler, serving
from harness.sandboxes.bubblewrap.sandbox import Sandbox
from harness.sandboxes.docker.container import Container
from harness.sandboxes.needs import TaskNeeds, task_needs
from harness.system.server import Server

SERVER_LOG = "server.log"
HARBOR_VERSION = version("harbor")
_RUNTIME_PACKAGES = ("powercontext", "powercontext-bub", "bub", "bub-acp-server", "agent-client-protocol")


@contextmanager
def collect(request: RunRequest, executor: LocalExecutor) -> Iterator[CollectedRun]:
    run = _Run(request, executor)
    try:
        with run.faults.noting():
            run.execute()
        yield CollectedRun(run.replay(), run.redacted_job, run.redactor)
    finally:
        shutil.rmtree(run.folder, ignore_errors=True)


class _Run:
    def __init__(self, request: RunRequest, executor: LocalExecutor) -> None:
        self.request, self.executor = request, executor
        self.workload, self.database = request.workload, request.database
        self.agent_model = executor.conditions.agent_model(self.workload)
        self.embedding_model = executor.conditions.embedding_model
        self.redactor = executor.conditions.redactor
        self.started_at = datetime.now(UTC)
        self.run_id = f"{self.started_at:%Y%m%dT%H%M%S%f}"[:-3] + f"-{secrets.token_hex(3)}"
        self.folder = executor.supervisor.folder("run")
        self.job = self.folder / "jobs" / self.run_id
        self.redacted_job: Path | None = None
        self.faults = Faults()
        # The replay's fields and its environment's, each filled in as soon as it is known.
        self.evidence: dict[str, Any] = {"harbor": HarborTrial(), "memory_before": Memory(), "memory_after": Memory()}
        self.environment: dict[str, Any] = dict.fromkeys(
            ("commit", "adapter_version", "adapter_protocol_version"), "unknown"
        )

    def execute(self) -> None:
        task = copy_task(self.workload, self.folder / "task")
        needs = task_needs(task)
        if not self.workload.task:
            needs.outlasts_a_step = "nothing"
        elif self.workload.is_paired:
            needs.outlasts_a_step = "the working folder"
        opening = self.executor.sandbox(needs, plugin=self.request.arm != "off")
        self._note_build()
        with self.executor.server_for(self.request) as provided:
            server, model = provided.server, agent_model(self.executor.conditions, self.workload)
            self.embedding_model = provided.embedding_model
            self.environment |= {
                "server_version": server.version,
                "database_identity": server.database_identity,
                "shared_server": provided.is_shared,
                "harness_settings": dict(provided.chosen_settings),
            }
            self.started_at = datetime.now(UTC)  # waiting for a server is not this run's time
            log_start, earlier_calls = (server.log_size(), len(provided.model_calls)) if provided.is_shared else (0, 0)
            with self.faults.noting():
                self._run_task(task, needs, opening, server, model.handler)
            self._note_model_calls([*model.calls, *provided.model_calls[earlier_calls:]])
            is_real = self.executor.conditions.generation_model != SCRIPTED or self.embedding_model not in (
                None,
                SCRIPTED,
            )
            self.faults.settle(server, log_start, has_real_model=is_real)
            if server.is_private:
                self.job.mkdir(parents=True, exist_ok=True)
                (self.job / SERVER_LOG).write_text(self.redactor.text(server.log(log_start)), encoding="utf-8")
                self.redacted_job = self.job

    def _run_task(
        self,
        task: Path,
        needs: TaskNeeds,
        opening: AbstractContextManager[Sandbox | Container],
        server: Server,
        model: Handler | None,
    ) -> None:
        conditions, spans = self.executor.conditions, Spans(self.workload.id)
        gateway = Gateway(server.client, spans, self.faults, model, closed=self.request.arm == "off")
        self.redactor = self.redactor.including(gateway.token)
        self.evidence["gateway"] = gateway.exchanges
        by_meaning = bool(self.embedding_model) and server.searches_by_meaning
        scope = Scope(gateway.client, self.workload.id, self.request.scope_id, by_meaning=by_meaning)
        self.evidence["scope_id"] = gateway.scope_id = scope.id
        self.evidence["memory_before"] = scope.memory()
        recorder = StepRecorder(self._plan(task), scope, gateway, spans, self.faults)
        limit_variables(task, conditions.task_env, conditions.config)
        trial = None
        with self.faults.noting(), opening as sandbox:
            self.environment["sandbox"] = sandbox.description
            with serving(gateway, sandbox.listener) as served_at:
                url = sandbox.gateway_url if isinstance(sandbox, Container) else served_at
                agent_env = agent_settings(self.request, conditions, url, gateway.token, scope.id)
                self._note_chosen(agent_env, not_settings=(url, gateway.token, scope.id))
                trial = run_job(
                    task,
                    self.job,
                    sandbox=sandbox,
                    needs=needs,
                    agent_env=agent_env,
                    bub_version=self.environment["adapter_version"],
                    verify=bool(self.workload.task),
                    before_step=recorder.before_step,
                    after_step=recorder.after_step,
                )
        redact_job(self.job, self.redactor)  # first, so that the replay's digests are those of the published files
        self.redacted_job = self.job if self.job.exists() else None
        if trial:
            self.evidence |= read_trial(trial, self.job, recorder, self.faults)
            if self.workload.task:  # the copy that ran was made from the pinned task
                pinned = {"source_task_checksum": self.workload.task.dataset.checksum}
                self.evidence["harbor"] = self.evidence["harbor"].model_copy(update=pinned)
        with self.faults.noting():
            self._observe_memory(scope)
        self.evidence["spans"] = spans.finish()

    def _note_chosen(self, agent_env: dict[str, str], not_settings: tuple[str, ...]) -> None:
        users = self.executor.conditions.agent_settings(self.workload)
        self.environment["harness_settings"] |= {
            name: value
            for name, value in agent_env.items()
            if name not in users and not any(each in value for each in not_settings)
        }

    def _note_model_calls(self, calls: list[ModelCall]) -> None:
        self.evidence["model_calls"] = calls
        for call in calls:
            if call.problem:
                self.faults.add("provider", call.problem)

    def _note_build(self) -> None:
        runtime = self.executor.runtime()
        self.environment |= {
            "commit": runtime.build.identity,
            "build": runtime.build.label,
            "adapter_version": runtime.versions["bub"],
            "adapter_protocol_version": runtime.versions["bub-acp-server"],
            "versions": {"harbor": HARBOR_VERSION, **{name: runtime.versions[name] for name in _RUNTIME_PACKAGES}},
        }

    def _plan(self, folder: Path) -> list[StepProgress]:
        if not self.workload.task:
            return [StepProgress(session.id, session.input, session) for session in self.workload.steps]
        return [StepProgress(name, text) for name, text in task_instructions(folder).items()]

    def _observe_memory(self, scope: Scope) -> None:
        self.evidence["memory_after"] = scope.memory()
        for probe in self.workload.wants.probes:
            self.evidence.setdefault("probes", []).append(scope.recall(probe.id, probe.query))

    def replay(self) -> Replay:
        conditions = self.executor.conditions
        models = Models(
            agent=self.agent_model,
            generation=conditions.generation_model,
            embedding=self.embedding_model,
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
            stock=conditions.stock,
            evidence_mode="live" if is_live else None if is_unknown else "deterministic",
            started_at=self.started_at,
            finished_at=datetime.now(UTC),
            **self.environment,
        )
        faults = self.faults.listed()
        return Replay(
            run_id=self.run_id,
            environment=environment,
            task=self.workload.spec,
            arm=self.request.arm,
            status="failed" if faults else "completed",
            failure=faults[0].blame if faults else None,
            errors=tuple(fault.message for fault in faults),
            faults=faults,
            **self.evidence,
        )
