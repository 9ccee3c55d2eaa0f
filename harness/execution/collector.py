"""Runs one workload and collects its replay. Whatever goes wrong, the evidence so far is kept."""

import secrets
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from harbor.models.trial.config import AgentConfig
from pydantic_evals.otel.span_tree import SpanNode

from harness.catalog.tasks.harbor_task import task_instructions
from harness.config import SCRIPTED
from harness.evidence.replay import Environment, Exchange, Memory, ModelCall, Models, Recall, Replay
from harness.execution.blame import Faults
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH, Gateway
from harness.execution.harbor.job import redact_job, run_job
from harness.execution.harbor.task_copy import copy_task
from harness.execution.harbor.trial import TrialEvidence, read_trial
from harness.execution.model_access import agent_model
from harness.execution.request import CollectedRun, RunRequest
from harness.execution.scope import Scope
from harness.execution.server_source import ServerForRun, ServerSource
from harness.execution.spans import Spans
from harness.execution.steps import StepProgress, StepRecorder
from harness.hosts.host import AgentRun
from harness.hosts.registry import host_of
from harness.models.routing import without_credentials
from harness.plumbing.local_http import Handler, serving
from harness.sandboxes.needs import task_needs
from harness.sandboxes.sandbox import Sandbox
from harness.sandboxes.source import SandboxSource
from harness.sandboxes.variables import agent_variables, limit_variables
from harness.system.runtime import Runtime
from harness.system.server import Server

SERVER_LOG = "server.log"
HARBOR_VERSION = version("harbor")


class Collector:
    def __init__(self, request: RunRequest, conditions: Conditions, folder: Path) -> None:
        """Works in `folder`, which the caller removes."""
        self.request, self.conditions, self.folder = request, conditions, folder
        self.workload, self.host = request.workload, host_of(request.workload)
        self.agent_model = conditions.agent_model(self.workload)
        self.redactor = conditions.redactor
        self.started_at = datetime.now(UTC)
        self.run_id = f"{self.started_at:%Y%m%dT%H%M%S%f}"[:-3] + f"-{secrets.token_hex(3)}"
        self.job = folder / "jobs" / self.run_id
        self.faults = Faults()
        # The evidence, each part filled in as soon as it is known.
        self.runtime: Runtime | None = None
        self.provided: ServerForRun | None = None
        self.embedding_model = conditions.embedding_model
        self.chosen_settings: dict[str, str] = {}
        self.sandbox_description: str | None = None
        self.scope_id: str | None = None
        self.exchanges: list[Exchange] | None = None
        self.model_calls: list[ModelCall] = []
        self.memory_before = self.memory_after = Memory()
        self.probes: list[Recall] = []
        self.trial = TrialEvidence()
        self.spans: tuple[SpanNode, ...] = ()
        self.redacted_job: Path | None = None

    def collect(self, servers: ServerSource, sandboxes: SandboxSource) -> CollectedRun:
        with self.faults.noting():
            self._execute(servers, sandboxes)
        return CollectedRun(self._replay(), self.redacted_job, self.redactor)

    def _execute(self, servers: ServerSource, sandboxes: SandboxSource) -> None:
        task = copy_task(self.workload, self.folder / "task")
        needs = task_needs(task, self.workload.dialect)
        if not self.workload.task:
            needs.outlasts_a_step = "nothing"
        elif self.workload.is_paired:
            needs.outlasts_a_step = "the working folder"
        runtime = self.runtime = servers.runtime()
        kit = self.host.kit(runtime, sandboxes.supervisor, sandboxes.announce, plugin=self.request.arm != "off")
        opening = sandboxes.for_task(needs, kit, self.conditions.sandbox)
        with servers.for_request(self.request) as provided:
            server, model = provided.server, agent_model(self.conditions, self.workload)
            self.provided, self.embedding_model = provided, provided.embedding_model
            self.chosen_settings |= provided.chosen_settings
            self.started_at = datetime.now(UTC)  # waiting for a server is not this run's time
            log_start, earlier_calls = (server.log_size(), len(provided.model_calls)) if provided.is_shared else (0, 0)
            with self.faults.noting():
                self._run_task(task, self.host.harbor_agent(runtime), opening, server, model.handler)
            self.model_calls = [*model.calls, *provided.model_calls[earlier_calls:]]
            for problem in filter(None, (call.problem for call in self.model_calls)):
                self.faults.add("provider", problem)
            is_real = self.conditions.generation_model != SCRIPTED or self.embedding_model not in (None, SCRIPTED)
            self.faults.settle(server, log_start, has_real_model=is_real)
            if server.is_private:
                self.job.mkdir(parents=True, exist_ok=True)
                (self.job / SERVER_LOG).write_text(self.redactor.text(server.log(log_start)), encoding="utf-8")
                self.redacted_job = self.job

    def _run_task(
        self,
        task: Path,
        agent: AgentConfig,
        opening: AbstractContextManager[Sandbox],
        server: Server,
        model: Handler | None,
    ) -> None:
        conditions, spans = self.conditions, Spans(self.workload.id)
        gateway = Gateway(self.host, server.client, spans, self.faults, model, closed=self.request.arm == "off")
        self.redactor = self.redactor.including(gateway.token)
        self.exchanges = gateway.exchanges
        by_meaning = bool(self.embedding_model) and server.searches_by_meaning
        scope = Scope(gateway.client, self.workload.id, self.request.scope_id, by_meaning=by_meaning)
        self.scope_id = scope.id
        self.memory_before = scope.memory()
        recorder = StepRecorder(self._plan(task), scope, gateway, spans, self.faults)
        limit_variables(task, conditions.task_env, conditions.config)
        trial = None
        with self.faults.noting(), opening as sandbox:
            self.sandbox_description = sandbox.description
            agent_variables.set(self._agent_variables(sandbox.gateway_url, gateway.token, scope.id))
            with serving(partial(gateway.answer_agent, scope.id), sandbox.listener):
                trial = run_job(task, self.job, agent, sandbox, recorder, verify=bool(self.workload.task))
        redact_job(self.job, self.redactor)  # first, so that the replay's digests are those of the published files
        self.redacted_job = self.job if self.job.exists() else None
        if trial:
            self.trial = read_trial(trial, self.job, self.host, recorder, self.faults)
            if self.workload.task:  # the copy that ran was made from the pinned task
                pinned = self.trial.harbor.model_copy(
                    update={"source_task_checksum": self.workload.task.dataset.checksum}
                )
                self.trial = replace(self.trial, harbor=pinned)
        with self.faults.noting():
            self._observe_memory(scope)
        self.spans = spans.finish()

    def _agent_variables(self, url: str, token: str, scope_id: str) -> dict[str, str]:
        """The agent's environment. Notes each setting in it that the harness chose."""
        run = AgentRun(
            self.workload, url, url + MODEL_PATH, token, scope_id, self.agent_model, self.request.arm != "off"
        )
        variables = self.conditions.host_settings(self.workload).for_run(run)
        users = self.conditions.agent_settings(self.workload)
        self.chosen_settings |= {
            name: value
            for name, value in variables.items()
            if name not in users and not any(each in value for each in (url, token, scope_id))
        }
        return variables

    def _plan(self, folder: Path) -> list[StepProgress]:
        if not self.workload.task:
            return [StepProgress(session.id, session.input, session) for session in self.workload.steps]
        return [StepProgress(name, text) for name, text in task_instructions(folder).items()]

    def _observe_memory(self, scope: Scope) -> None:
        self.memory_after = scope.memory()
        for probe in self.workload.wants.probes:
            self.probes.append(scope.recall(probe.id, probe.query))

    def _environment(self) -> Environment:
        conditions, runtime, provided = self.conditions, self.runtime, self.provided
        models = Models(
            agent=self.agent_model,
            generation=conditions.generation_model,
            embedding=self.embedding_model,
        )
        flushed = any(exchange.operation == "flush" for exchange in self.exchanges or ())
        took_part = {models.agent, models.embedding, models.generation if flushed else None} - {None, "unknown"}
        is_live = bool(took_part) and SCRIPTED not in took_part
        is_unknown = flushed and models.generation == "unknown"  # the user's server may have asked a real model
        settings = conditions.agent_settings(self.workload)
        versions = self.host.versions(runtime) if runtime else None
        return Environment(
            commit=runtime.build.identity if runtime else "unknown",
            build=runtime.build.label if runtime else None,
            adapter=self.host.name,
            adapter_version=versions.agent if versions else "unknown",
            adapter_protocol_version=versions.protocol if versions else "unknown",
            versions={"harbor": HARBOR_VERSION, **versions.packages} if versions else {},
            database=self.request.database,
            database_identity=provided.server.database_identity if provided else None,
            server_version=provided.server.version if provided else None,
            shared_server=provided.is_shared if provided else None,
            sandbox=self.sandbox_description,
            harness_settings=self.chosen_settings,
            server="external" if conditions.external_url else "private",
            agent_model=self.agent_model,
            agent_settings={name: without_credentials(name, value) for name, value in settings.items()},
            models=models,
            stock=conditions.stock,
            evidence_mode="live" if is_live else None if is_unknown else "deterministic",
            started_at=self.started_at,
            finished_at=datetime.now(UTC),
        )

    def _replay(self) -> Replay:
        faults = self.faults.listed()
        return Replay(
            run_id=self.run_id,
            environment=self._environment(),
            task=self.workload.spec,
            arm=self.request.arm,
            status="failed" if faults else "completed",
            failure=faults[0].blame if faults else None,
            errors=tuple(fault.message for fault in faults),
            faults=faults,
            scope_id=self.scope_id,
            gateway=None if self.exchanges is None else tuple(self.exchanges),
            model_calls=tuple(self.model_calls),
            memory_before=self.memory_before,
            memory_after=self.memory_after,
            probes=tuple(self.probes),
            spans=self.spans,
            **vars(self.trial),
        )
