"""`campaign`: watches one deployment over a time window."""

import secrets
import socket
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.campaign.exploration.sessions import Opening, open_session
from harness.campaign.folder import check_report_files
from harness.campaign.plan import CampaignPlan, checked_plan
from harness.campaign.store import lifecycle
from harness.campaign.store.campaign import Setup, campaign_folder, read_campaign
from harness.campaign.store.database import STORE_VARIABLE, Store, StoredRow, open_store, store_url
from harness.campaign.store.records import status_of
from harness.campaign.store.tables import campaigns
from harness.catalog.documents.yaml_text import read_yaml
from harness.config import Config, default_catalog
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.plumbing.cache import Announce

if TYPE_CHECKING:
    from harness.campaign.results.comparison import CampaignComparison

_TOKEN_VARIABLE = "POWERCONTEXT_E2E_PATROL_TOKEN"
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Campaigns:
    """The campaigns in one store. A method imports what only it needs, as the scheduler and the plots load slowly."""

    config: Config
    redactor: Redactor
    url: str | None = None
    """Of the store. By default it is SQLite, in the output folder."""
    output: Path | None = None
    manifest: Path | None = None

    def create(self, plan_file: Path, powercontext: str | None = None, **options: Any) -> CampaignPlan:
        """Checks a plan and stores it as a campaign. The options are further fields of its `Setup`."""
        from harness.campaign import creation

        plan = checked_plan(document := read_yaml(plan_file))
        output = (self.output or self.config.default_output).resolve()
        setup = Setup(
            manifest=(self.manifest or default_catalog()).resolve(),
            output=output,
            # Unique, so that a campaign of the same name in another store never inherits this one's data.
            data=campaign_folder(output, plan.id) / f"data-{secrets.token_hex(3)}",
            powercontext=creation.pinned_build(powercontext, self.config, self.redactor),
            **options,
        )
        check_report_files(campaign_folder(output, plan.id), and_runs=True)
        conditions = creation.conditions_of(setup, self.config, self.redactor)
        workloads = creation.planned_workloads(plan, document, setup, conditions)
        lifecycle.create(self._open(create=True), plan, setup, creation.server_name(conditions), workloads)
        return plan

    def run(self, announce: Announce, *, jobs: int = 2, until_done: bool = True, cluster: str | None = None) -> int:
        """Runs the scheduler for every campaign in the store. Returns the worst of their exit codes."""
        store = self._open(create=not until_done)
        from harness.campaign.scheduling.scheduler import Options, Scheduler

        options = Options(jobs, until_done, cluster, self.manifest, self.output)
        return Scheduler(store, options, self.config, self.redactor, announce).run()

    def status(self, name: str) -> dict[str, Any]:
        return status_of(self._store, read_campaign(self._store, name))

    def all(self) -> list[StoredRow]:
        return list(self._store.rows(campaigns.select().order_by("id")))

    def cancel(self, name: str) -> None:
        lifecycle.cancel(self._store, name)

    def report(self, name: str) -> Path:
        """Writes a campaign's report as it stands, and returns its Markdown file."""
        from harness.campaign.results.reporting import analyse, write_report

        campaign = read_campaign(self._store, name)
        return write_report(analyse(self._store, campaign), campaign.folder(self.output))

    def analyse_again(self, name: str) -> None:
        """Queues an ended campaign's analysis for the next scheduler."""
        check_report_files(read_campaign(self._store, name).folder(self.output))
        lifecycle.analyse_again(self._store, name)

    def compare(self, baseline: str, candidate: str) -> "CampaignComparison":
        from harness.campaign.results.comparison import compare_campaigns
        from harness.campaign.results.reporting import analyse

        return compare_campaigns(
            *(analyse(self._store, read_campaign(self._store, name)) for name in (baseline, candidate))
        )

    def explore(self, name: str, persona: str, goal: str) -> int:
        """Opens an exploration session by hand, and returns its number."""
        opening = Opening.model_construct(persona=persona, goal=goal)  # both are checked against the seeds
        return open_session(self._store, read_campaign(self._store, name), opening, manual=True)

    def serve(self, host: str, port: int, announce: Announce) -> None:
        """Serves the patrol API until it is interrupted."""
        token = (self.config.setting(_TOKEN_VARIABLE) or "").strip()
        if len(token) < _SHORTEST_TOKEN or not token.isascii():
            advice = f"of {_SHORTEST_TOKEN} or more ASCII characters, such as `openssl rand -hex 24` prints"
            raise InputError(f"Set {_TOKEN_VARIABLE} to a secret {advice}, and give OpenClaw the same.")
        if not 0 <= port < 2**16:
            raise InputError(f"--port {port}: must be from 0 to 65535.")
        import uvicorn

        from harness.campaign.exploration.api import patrol_api

        api = patrol_api(self._open(create=True), token, self.config, self.redactor)
        with socket.create_server((host, port)) as listener:
            announce(f"The patrol API is at http://{host}:{listener.getsockname()[1]}")
            uvicorn.Server(uvicorn.Config(api, log_level="warning", timeout_graceful_shutdown=2)).run([listener])

    @cached_property
    def _store(self) -> Store:
        return self._open(create=False)

    def _open(self, *, create: bool) -> Store:
        default = f"sqlite:///{(self.output or self.config.default_output) / 'campaigns/store.db'}"
        written = self.url or self.config.setting(STORE_VARIABLE) or default
        self.redactor.learn("--store", written)
        return open_store(store_url(written), create=create)
