"""What one scheduler keeps running for one campaign: its server, or its way to the user's, and the sandboxes."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness.campaign.creation import check_runnable, conditions_of, server_name
from harness.campaign.folder import check_report_files
from harness.campaign.store.campaign import Campaign
from harness.campaign.store.tables import PRIVATE
from harness.catalog.documents.yaml_text import Document
from harness.catalog.loading import load_catalog, load_workload
from harness.catalog.workload import Workload
from harness.config import Config
from harness.errors import InputError, SetupError
from harness.evidence.redaction import Redactor
from harness.execution.executors.executor import Executor, open_executor
from harness.execution.executors.local import LocalExecutor
from harness.graph.inputs import inputs_and_code
from harness.hosts.dialects import DIALECTS
from harness.plumbing.locks import exclusive
from harness.sandboxes.needs import TaskNeeds


class Deployment:
    def __init__(
        self,
        campaign: Campaign,
        config: Config,
        redactor: Redactor,
        cluster: str | None,
        announce: Callable[[str], None],
    ) -> None:
        self.campaign, self.setup = campaign, campaign.setup
        self.conditions = conditions_of(self.setup, config, redactor, cluster)
        self.server = server_name(self.conditions) or PRIVATE
        self.closed = False
        self._announce = announce
        self._files: dict[str, Path] = {}
        self._held, self._running = ExitStack(), ExitStack()
        self._executor: Executor | None = None
        self._starting, self._closing = threading.Lock(), threading.Lock()

    def prepare(self) -> None:
        """Checks that this scheduler can serve the campaign. With a private server, waits to be the only one."""
        campaign = self.campaign
        self.check_server(campaign)
        if campaign.status == "pending":  # once its window is open, a file in the way must not cost it runs
            check_report_files(campaign.folder(), and_runs=True)
        wanted = {entry.workload for entry in campaign.plan.plan}
        workloads = [
            workload
            for workload in load_catalog(self.setup.manifest, DIALECTS, self.conditions.config)
            if workload.id in wanted
        ]
        self._files = {workload.id: workload.path for workload in workloads}
        if missing := sorted(wanted - set(self._files)):
            raise InputError(f"'{missing[0]}' is not in {self.setup.manifest}. Pass --manifest.")
        check_runnable(workloads, campaign.plan, Document(Path(campaign.id)), self.setup, self.conditions)
        if self.server != PRIVATE:
            self._announce(f"{campaign.id}: using the server at {self.server}. Each run adds a Scope titled as a test.")
        elif self.conditions.scheduler:
            if campaign.plan.seeds:
                raise InputError("a session needs one server, and each worker has its own. Drop --scheduler.")
            self._announce(f"{campaign.id}: each worker has a server of its own, whose data ends with the worker.")
        elif not self.setup.data.is_dir():
            raise SetupError(f"its server's data folder, {self.setup.data}, is gone. Put it back, or cancel it.")
        else:
            standing_by = f"{campaign.id}: another scheduler runs its private server. Standing by."
            lock = exclusive(self.setup.data, lambda: self._announce(standing_by))
            self._keep(self._held, lambda stack: stack.enter_context(lock))

    def check_server(self, campaign: Campaign) -> None:
        if campaign.server not in (None, self.server):
            advice = "Unset {}." if campaign.server == PRIVATE else "Set {} to that."
            theirs = "a private server" if campaign.server == PRIVATE else campaign.server
            raise InputError(f"it watches {theirs}. {advice.format('POWERCONTEXT_CLIENT_SERVER_URL')}")

    def workload(self, name: str) -> Workload:
        """Read afresh for each run, as a window outlasts edits."""
        workload = load_workload(self._files[name], DIALECTS, self.conditions.config)
        if workload.id != name:
            raise workload.refuse(("id",), f"was '{name}' when the scheduler started.")
        return workload

    def executor(self) -> Executor:
        """An executor that is ready for a run. One that failed is dropped whole, as any part may go bad in time."""
        with self._starting:
            if self._executor is None:
                self._keep(self._running, self._open)
            assert self._executor
            try:
                if isinstance(executor := self._executor, LocalExecutor):
                    executor.warm_up()
                    executor.server(self.setup.database)
                    # This opens none, and fails if none can work.
                    executor.sandboxes.for_task(TaskNeeds(), executor.default_kit(), self.conditions.sandbox)
            except Exception:
                self._executor = None
                with self._closing:
                    self._running.close()
                raise
            return self._executor

    def close(self) -> None:
        with self._closing:
            self.closed = True
            self._running.close()
            self._held.close()

    def _open(self, stack: ExitStack) -> None:
        hidden = [self.setup.output, self.setup.manifest, self.setup.data]
        self._executor = stack.enter_context(
            open_executor(self.conditions, self._announce, inputs_and_code)
            if self.conditions.scheduler
            else LocalExecutor(self.conditions, self._announce, hidden=hidden, data=self.setup.data)
        )

    def _keep(self, owner: ExitStack, acquire: Callable[[ExitStack], object]) -> None:
        """Whatever is acquired after `close` is released at once."""
        with ExitStack() as stack:
            acquire(stack)
            with self._closing:
                if self.closed:
                    raise SetupError("The scheduler is stopping.")
                owner.enter_context(stack.pop_all())
