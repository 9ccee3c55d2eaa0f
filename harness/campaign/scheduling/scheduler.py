"""The scheduler. It keeps handles on its threads and nothing else: each tick decides from the store alone.

Every tick, and so the first after a restart, goes in one order: fail what dead schedulers left half done, then serve
the campaigns, then start the queued analyses.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sqlalchemy import select

from harness.campaign.scheduling.deployment import Deployment
from harness.campaign.scheduling.exit_code import ended_campaigns, judge_campaign
from harness.campaign.scheduling.heartbeat import Heartbeat
from harness.campaign.scheduling.jobs import has_open_analyses, ready_analyses, run_analysis
from harness.campaign.scheduling.occurrence import run_occurrence
from harness.campaign.scheduling.turns import next_turns, run_turn
from harness.campaign.store import lifecycle
from harness.campaign.store.campaign import Campaign, read_campaign
from harness.campaign.store.claims import due_runs, mark_missed
from harness.campaign.store.database import Store, StoreError, retry
from harness.campaign.store.tables import ENDED, campaigns
from harness.config import Config
from harness.errors import HarnessError, describe
from harness.evidence.redaction import Redactor
from harness.system.client import ServerError

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 60

type Task = tuple[object, ...]
"""The kind of work, its campaign, and which one."""


@dataclass(frozen=True)
class Options:
    jobs: int
    until_done: bool
    cluster: str | None
    manifest: Path | None
    output: Path | None


class Scheduler:
    def __init__(
        self, store: Store, options: Options, config: Config, redactor: Redactor, announce: Callable[[str], None]
    ) -> None:
        self._store, self._options, self._redactor, self._announce = store, options, redactor, announce
        self._config, self._heartbeat = config, Heartbeat(store, config)
        self._threads: dict[Task, threading.Thread] = {}
        self._deployments: dict[str, Deployment] = {}
        self._served: set[str] = set()
        self._ready: set[str] = set()
        self._set_aside: dict[str, tuple[float, Exception]] = {}
        self._wake = threading.Event()
        self._said: set[str] = set()

    def run(self) -> int:
        """Returns an exit code, the worst of the campaigns that ended or could not be served."""
        with self._heartbeat:
            try:
                while self._tick_or_wait() or not self._options.until_done:
                    self._wake.wait(_TICK_SECONDS)
                    self._wake.clear()
            finally:
                for deployment in list(self._deployments.values()):
                    deployment.close()
        codes = [error.exit_code if isinstance(error, HarnessError) else 3 for _, error in self._set_aside.values()]
        for campaign in ended_campaigns(self._store, self._served):
            code, line = judge_campaign(self._store, campaign)
            codes.append(code)
            self._announce(line)
        return max(codes, default=0)

    def _tick_or_wait(self) -> bool:
        try:
            return self._tick()
        except StoreError as error:
            self._heartbeat.forget()
            self._say_once(f"{error} Trying again.")
            return True

    def _tick(self) -> bool:
        """Returns whether anything is left to wait for."""
        self._threads = {task: thread for task, thread in self._threads.items() if thread.is_alive()}
        self._heartbeat.beat()
        if interrupted := self._heartbeat.recover():
            self._announce(f"A scheduler stopped. Marked as failed, and not repeated: {interrupted} under way.")

        rows = self._store.rows(select(campaigns).where(campaigns.c.status.not_in(ENDED)))
        live = {row.id: self._relocated(Campaign.of(row)) for row in rows}
        self._served |= set(live)
        for campaign in live.values():
            self._serve(campaign)
        for name in set(self._deployments) - set(live):
            if not any(kind in ("run", "turn") and of == name for kind, of, *_ in self._threads):
                self._deployments.pop(name).close()

        for job in ready_analyses(self._store):
            campaign = self._relocated(read_campaign(self._store, job.campaign_id))
            self._served.add(campaign.id)
            work = partial(run_analysis, self._store, self._heartbeat.id, campaign, job, self._config, self._redactor)
            self._begin([(("analysis", None, campaign.id, job.number), work)], 1)  # plots cannot be drawn at once
        is_working = any(kind != "attend" for kind, *_ in self._threads)
        return bool(set(live) - set(self._set_aside)) or is_working or has_open_analyses(self._store)

    def _serve(self, campaign: Campaign) -> None:
        store, owner, name = self._store, self._heartbeat.id, campaign.id
        if campaign.status == "planning":
            return self._say_once(f"{name}: waiting for its planner to write the plan.")
        if campaign.status == "running":
            if missed := mark_missed(store, campaign):
                self._announce(f"{name}: missed {missed}, which could not start within the plan's grace.")
            if lifecycle.complete(store, campaign):
                return self._announce(f"{name}: completed.")
        if name not in self._ready:
            retry_at = self._set_aside[name][0] if name in self._set_aside else 0
            if time.monotonic() >= retry_at:
                self._begin([(("attend", name), partial(self._attend, campaign))], None)
        elif campaign.status == "running":
            deployment, jobs = self._deployments[name], self._options.jobs
            # On a cluster a run stays pending until a worker claims it, so look past those already sent.
            due = due_runs(store, campaign, 2 * jobs)
            run, turn = partial(run_occurrence, store, owner, deployment), partial(run_turn, store, owner, deployment)
            self._begin([(("run", name, each.entry, each.occurrence), partial(run, each)) for each in due], jobs)
            if campaign.plan.seeds:
                waiting = next_turns(store, name)
                self._begin([(("turn", name, each.session), partial(turn, each)) for each in waiting], jobs)
        return None

    def _attend(self, campaign: Campaign) -> str | None:
        """Gets ready to serve a campaign. Its window opens only once its target is up."""
        name, deployment = campaign.id, None
        try:
            deployment = Deployment(campaign, self._config, self._redactor, self._options.cluster, self._announce)
            self._deployments[name] = deployment
            deployment.prepare()
            if retry(lambda: read_campaign(self._store, name)).status == "pending":
                deployment.executor()
                if retry(lambda: lifecycle.start(self._store, name, deployment.server)):
                    self._announce(f"{name}: started.")
            else:  # a scheduler that cannot execute must take no runs, but a target that is down is a result
                with suppress(ServerError):
                    deployment.executor()
            deployment.check_server(retry(lambda: read_campaign(self._store, name)))
        except Exception as error:
            if deployment and deployment.closed:
                return None
            if deployment:
                deployment.close()
            self._say_once(f"error: cannot serve {name}: {describe(error)}")
            self._set_aside[name] = time.monotonic() + _RETRY_SECONDS, error
        else:
            self._set_aside.pop(name, None)
            self._ready.add(name)
        return None

    def _begin(self, tasks: Sequence[tuple[Task, Callable[[], str | None]]], limit: int | None) -> None:
        """Starts those that are not under way, up to `limit` of one kind for one campaign."""
        for task, work in tasks:
            alike = sum(other[:2] == task[:2] for other in self._threads)
            if task not in self._threads and (limit is None or alike < limit):
                self._threads[task] = threading.Thread(target=self._work, args=(work,), daemon=True)
                self._threads[task].start()

    def _work(self, work: Callable[[], str | None]) -> None:
        if line := work():
            self._announce(line)
        self._wake.set()

    def _relocated(self, campaign: Campaign) -> Campaign:
        given = {"manifest": self._options.manifest, "output": self._options.output}
        moved = {name: path.resolve() for name, path in given.items() if path}
        return replace(campaign, setup=campaign.setup.model_copy(update=moved))

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._announce(message)
