"""Runs one workload and collects its replay. Whatever goes wrong, the evidence so far is kept."""

import secrets
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic_evals.otel.span_tree import SpanNode

from harness.config import SCRIPTED
from harness.evidence.replay import (
    Environment,
    Exchange,
    HarborTrial,
    Memory,
    ModelCall,
    Models,
    Recall,
    Replay,
    RestartRecord,
)
from harness.execution.actions.performer import Performer
from harness.execution.blame import Faults
from harness.execution.conditions import Conditions
from harness.execution.gateway import Gateway
from harness.execution.model_access import agent_model
from harness.execution.request import CollectedRun, RunRequest
from harness.execution.scope import Scope
from harness.execution.server_source import ServerForRun, ServerSource
from harness.execution.spans import Spans
from harness.execution.steps import StepProgress, StepRecorder
from harness.hosts.registry import host_of
from harness.models.routing import without_credentials
from harness.plumbing.local_http import Handler
from harness.sandboxes.source import SandboxSource
from harness.system.runtime import Runtime

if TYPE_CHECKING:
    from harness.execution.harbor.sessions import AgentSessions

_SCHEDULE = "RUNTIME_MEMORY_SCHEDULE_SECONDS"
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
        self.agents: AgentSessions | None = None
        self.plan = [StepProgress(step.id, step.input, step) for step in self.workload.steps]
        self.restarts: list[RestartRecord] = []
        self.scope_id: str | None = None
        self.exchanges: list[Exchange] | None = None
        self.model_calls: list[ModelCall] = []
        self.memory_before = self.memory_after = Memory()
        self.probes: list[Recall] = []
        self.spans: tuple[SpanNode, ...] = ()
        self.redacted_job: Path | None = None

    def collect(self, servers: ServerSource, sandboxes: SandboxSource) -> CollectedRun:
        self._announce = servers.announce
        with self.faults.noting():
            self._execute(servers, sandboxes)
        return CollectedRun(self._replay(), self.redacted_job, self.redactor)

    def _execute(self, servers: ServerSource, sandboxes: SandboxSource) -> None:
        self.runtime = servers.runtime()
        if self.workload.has_agent:
            from harness.execution.harbor.sessions import AgentSessions  # no other run pays for Harbor

            self.agents = AgentSessions(self.request, self.conditions, self.folder, sandboxes)
            self.agents.prepare(self.plan, servers)
        with servers.for_request(self.request) as provided:
            server, model = provided.server, agent_model(self.conditions, self.workload)
            self.provided, self.embedding_model = provided, provided.embedding_model
            self.started_at = datetime.now(UTC)  # waiting for a server is not this run's time
            record = provided.model_record
            log_start, earlier_calls = (server.log_size(), len(record.calls)) if provided.is_shared else (0, 0)
            with self.faults.noting():
                self._run_steps(provided, model.handler)
            # A call that a shared server still waits for is another run's.
            servers_calls = record.settled_since(earlier_calls) if provided.is_shared else record.calls
            self.model_calls = [*model.calls, *servers_calls]
            is_real = self.conditions.generation_model != SCRIPTED or self.embedding_model not in (None, SCRIPTED)
            self.faults.settle(server, log_start, self.model_calls, has_real_model=is_real)
            if provided.restarter and not provided.restarter.runs_build_under_test:
                self.faults.excuse_the_build(f"Before the upgrade, on PowerContext {self.workload.server.starts_on}")
            if self.request.arm == "off":
                self.faults.excuse_the_build("With PowerContext off for the agent")
            if server.is_private:
                self.job.mkdir(parents=True, exist_ok=True)
                (self.job / SERVER_LOG).write_text(self.redactor.text(server.log(log_start)), encoding="utf-8")
                self.redacted_job = self.job

    def _run_steps(self, provided: ServerForRun, model: Handler | None) -> None:
        server, spans = provided.server, Spans(self.workload.id)
        gateway = Gateway(self.host, server.client, spans, self.faults, model, closed=self.request.arm == "off")
        self.redactor = self.redactor.including(gateway.token)
        self.exchanges = gateway.exchanges
        by_meaning = bool(self.embedding_model) and server.searches_by_meaning
        scope = Scope(gateway.client, self.workload.id, self.request.scope_id, by_meaning=by_meaning)
        self.scope_id = scope.id
        self.memory_before = scope.memory()
        performer = Performer(scope, gateway, provided.restarter, self.restarts, self._announce_progress)
        recorder = StepRecorder(self.plan, performer, spans, self.faults)
        if self.agents:
            self.agents.run(self.job, recorder, gateway, self.faults, self.redactor)
            self.redacted_job = self.job if self.job.exists() else None
        recorder.run_steps_without_agent()
        recorder.finish()
        with self.faults.noting():
            self._observe_memory(scope)
        self.spans = spans.finish()

    def _observe_memory(self, scope: Scope) -> None:
        calls = [each for each in self.exchanges or () if each.operation in ("tag", "merge")]
        tagged = {named.artifact_id for each in calls for named in each.targets}
        tagged |= {result.artifact_id for each in calls for result in each.artifacts}
        self.memory_after = scope.final_memory(tagged) if self.workload.steps else scope.memory()
        for probe in self.workload.wants.probes:
            self.probes.append(scope.recall(probe.id, probe.query))

    def _announce_progress(self, progress: str) -> None:
        self._announce(f"{'writing':<10} {self.request.database}/{self.workload.id}: {progress}")

    def _extracts_unasked(self) -> bool:
        conditions = self.conditions
        is_set = _SCHEDULE in self.workload.server.settings or conditions.config.setting(
            f"POWERCONTEXT_SERVER_{_SCHEDULE}"
        )
        return bool(conditions.external_url or is_set)

    def _environment(self) -> Environment:
        conditions, runtime, provided, agents = self.conditions, self.runtime, self.provided, self.agents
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
            sandbox=agents.sandbox_description if agents else None,
            started_on=self.workload.server.starts_on,
            harness_settings={
                name: value for each in (provided, agents) if each for name, value in each.chosen_settings.items()
            },
            server="external" if conditions.external_url else "private",
            agent_model=self.agent_model,
            agent_settings={name: without_credentials(name, value) for name, value in settings.items()},
            models=models,
            extracts_unasked=self._extracts_unasked(),
            stock=conditions.stock,
            evidence_mode="live" if is_live else None if is_unknown else "deterministic",
            started_at=self.started_at,
            finished_at=datetime.now(UTC),
        )

    def _replay(self) -> Replay:
        faults = self.faults.listed()
        logs = [step.logs for step in self.plan if step.logs]
        has_begun = any(step.span or step.error or step.logs for step in self.plan)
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
            restarts=tuple(self.restarts),
            harbor=self.agents.trial if self.agents else HarborTrial(),
            steps=tuple(step.record() for step in self.plan if has_begun),
            capture_records=tuple(record for log in logs for record in log.capture_records),
            native_artifacts=tuple(artifact for log in logs for artifact in log.artifacts),
            resolved_instructions=tuple(log.instruction for log in logs if log.instruction),
        )
