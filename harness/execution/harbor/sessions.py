"""A run's agent sessions: one Harbor job in one sandbox, and another for those that come before an upgrade."""

import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.catalog.tasks.harbor_task import task_instructions
from harness.config import NO_CALLS_HOME
from harness.evidence.redaction import Redactor
from harness.evidence.replay import HarborTrial
from harness.execution.blame import Faults
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH, Gateway
from harness.execution.harbor.job import redact_job, run_job
from harness.execution.harbor.task_copy import copy_task, write_task
from harness.execution.harbor.trial import read_trial
from harness.execution.request import RunRequest
from harness.execution.server_source import ServerSource
from harness.execution.steps import StepProgress, StepRecorder
from harness.hosts.host import AgentRun
from harness.hosts.registry import host_of
from harness.plumbing.local_http import Request, Response, serving
from harness.sandboxes.needs import task_needs
from harness.sandboxes.sandbox import Sandbox
from harness.sandboxes.source import SandboxSource
from harness.sandboxes.variables import agent_variables, limit_variables
from harness.system.runtime import Runtime

_BEFORE_UPGRADE = "before-upgrade"
_SPEED_UPS = "forked; lazy imports; fewer garbage collections; memoised start-up"


@dataclass(frozen=True)
class _Job:
    task: Path
    steps: Sequence[StepProgress]
    runtime: Runtime
    """Supplies the plugin."""
    opening: AbstractContextManager[Sandbox]
    subfolder: str


class AgentSessions:
    def __init__(self, request: RunRequest, conditions: Conditions, folder: Path, sandboxes: SandboxSource) -> None:
        self._conditions, self._folder, self._sandboxes = conditions, folder, sandboxes
        self._workload, self._host = request.workload, host_of(request.workload)
        self._has_plugin = request.arm != "off"
        self._jobs: list[_Job] = []
        self._next_turn_path = f"/turns/{secrets.token_hex(16)}"
        self.chosen_settings = NO_CALLS_HOME | ({} if conditions.stock else {"agent start": _SPEED_UPS})
        self.sandbox_description: str | None = None
        self.trial = HarborTrial()

    def prepare(self, plan: list[StepProgress], servers: ServerSource) -> None:
        """Writes the tasks and finds their sandboxes. A Harbor task's steps are added to `plan`."""
        workload = self._workload
        if workload.task:
            task = copy_task(workload.task, self._folder / "task")
            plan += [StepProgress(name, text) for name, text in task_instructions(task).items()]
            self._add_job(task, plan, servers.runtime(), "")
            return
        early, late = plan[: workload.steps_before_upgrade], plan[workload.steps_before_upgrade :]
        for steps, release, subfolder in ((early, workload.server.starts_on, _BEFORE_UPGRADE), (late, None, "")):
            if inputs := {step.id: step.input for step in steps if step.input and not step.turn}:
                task = write_task(workload, inputs, self._folder / "task" / subfolder)
                self._add_job(task, [step for step in steps if step.input], servers.runtime_of(release), subfolder)

    def _add_job(self, task: Path, steps: Sequence[StepProgress], runtime: Runtime, subfolder: str) -> None:
        needs, sandboxes = task_needs(task, self._workload.dialect), self._sandboxes
        if not self._workload.task:
            needs.outlasts_a_step = "nothing"
        elif self._workload.is_paired:
            needs.outlasts_a_step = "the working folder"
        kit = self._host.kit(runtime, sandboxes.supervisor, sandboxes.announce, plugin=self._has_plugin)
        if subfolder:  # sandboxes are shared by their kit's name
            kit = replace(kit, name=f"{kit.name} with the plugin of {runtime.build.label}")
        opening = sandboxes.for_task(needs, kit, self._conditions.sandbox)
        self._jobs.append(_Job(task, steps, runtime, opening, subfolder))

    def run(self, into: Path, recorder: StepRecorder, gateway: Gateway, faults: Faults, redactor: Redactor) -> None:
        """Runs every session, and the steps without an agent that come first. Leaves Harbor's files `into` there."""
        for job in self._jobs:
            recorder.run_steps_without_agent()
            if faults:
                return
            folder, trial = into / job.subfolder, None
            limit_variables(job.task, self._conditions.task_env, self._conditions.config)
            with faults.noting(), job.opening as sandbox:
                self.sandbox_description = sandbox.description
                agent_variables.set(self._agent_variables(sandbox.gateway_url, gateway.token, recorder.scope.id))
                with serving(lambda request: self._answer(request, recorder, gateway), sandbox.listener):
                    agent = self._host.harbor_agent(job.runtime)
                    trial = run_job(job.task, folder, agent, sandbox, recorder, verify=bool(self._workload.task))
            redact_job(folder, redactor)  # first, so that the replay's digests are those of the published files
            if trial:
                self.trial = read_trial(trial, folder, self._host, job.steps, faults)
                if task := self._workload.task:  # the copy that ran was made from the pinned task
                    self.trial = self.trial.model_copy(update={"source_task_checksum": task.dataset.checksum})

    def _answer(self, request: Request, recorder: StepRecorder, gateway: Gateway) -> Response:
        if request.path == self._next_turn_path:
            return Response(200, recorder.next_turn().encode(), {"content-type": "text/plain; charset=utf-8"})
        return gateway.answer_agent(recorder.scope.id, request)

    def _agent_variables(self, url: str, token: str, scope_id: str) -> dict[str, str]:
        """The agent's environment. Notes each setting in it that the harness or the workload chose."""
        workload, conditions = self._workload, self._conditions
        next_turn_url = url + self._next_turn_path if any(step.turn for step in workload.steps) else None
        model = conditions.agent_model(workload)
        run = AgentRun(workload, url, url + MODEL_PATH, token, scope_id, model, self._has_plugin, next_turn_url)
        settings, users = conditions.host_settings(workload), conditions.agent_settings(workload)
        variables = settings.for_run(run)
        self.chosen_settings |= {
            name: value
            for name, value in variables.items()
            if name not in users or settings.plugin_variables.get(name, value) != value
            if not any(each in value for each in (url, token, scope_id))
        }
        return variables
