"""From a plan to a stored campaign. Whatever can be known to be wrong is refused now, not hours into the window."""

import os
from collections.abc import Iterable
from pathlib import Path

from harness.campaign.plan import CampaignPlan, checked_plan
from harness.campaign.store import lifecycle
from harness.campaign.store.campaign import Campaign, Setup
from harness.campaign.store.database import Store
from harness.catalog.documents.validation import problem_at
from harness.catalog.documents.yaml_text import Document
from harness.catalog.loading import load_catalog
from harness.catalog.scenario import Scenario
from harness.catalog.workload import Workload
from harness.config import Config
from harness.errors import InputError, suggest
from harness.evidence.redaction import Redactor
from harness.execution.admission import why_skipped
from harness.execution.conditions import Conditions
from harness.graph import update
from harness.graph.chain import Chain
from harness.graph.targets import checked, make_targets
from harness.hosts.dialects import DIALECTS, lowered
from harness.system.builds import Checkout, GitCommit, resolve_build

_MAX_SOCKET_PATH = 107


def pinned_build(written: str | None, config: Config, redactor: Redactor) -> str | None:
    """`--powercontext` in a form that means the same from any folder and on any later day."""
    if written is None:
        return None
    redactor.learn("--powercontext", written)
    if redactor.text(written) != written:
        raise InputError("The --powercontext URL holds a credential, which must not be stored. Give it to git instead.")
    build = resolve_build(written, config)
    if isinstance(build, GitCommit):
        return f"{build.url}@{build.identity}"
    return str(build.folder) if isinstance(build, Checkout) else build.identity


def conditions_of(setup: Setup, config: Config, redactor: Redactor, cluster: str | None = None) -> Conditions:
    options = {"scripted_agent": setup.scripted_agent, "sandbox": setup.sandbox, "scheduler": cluster}
    return Conditions.for_build(
        setup.powercontext, config, redactor, stock=setup.stock, in_campaign=True, task_env=setup.task_env, **options
    )


def server_name(conditions: Conditions) -> str | None:
    return conditions.external_url and conditions.redactor.text(conditions.external_url).rstrip("/")


def turn_workload(name: str, message: str) -> Workload:
    """One turn of an exploration session, as a scenario."""
    scenario = {
        "schema": "powercontext.session-replay/v1",
        "id": name,
        "categories": ["exploration"],
        "sessions": [{"id": "turn", "input": message}],
        "evaluation": {"capture_events": True},
    }
    return lowered(Scenario.model_validate(scenario))


def planned_workloads(
    plan: CampaignPlan, document: Document, setup: Setup, conditions: Conditions
) -> dict[str, Workload]:
    catalog = {workload.id: workload for workload in load_catalog(setup.manifest, DIALECTS, conditions.config)}
    for number, entry in enumerate(plan.plan):
        if entry.workload not in catalog:
            problem = f"'{entry.workload}' is not in {setup.manifest}. {suggest(entry.workload, list(catalog))}"
            raise InputError(problem_at(document, ("plan", number, "workload"), problem))
    workloads = {entry.workload: catalog[entry.workload] for entry in plan.plan}
    check_runnable(workloads.values(), plan, document, setup, conditions)
    if workloads and not plan.seeds and all(reasons := [why_skipped(each, conditions) for each in workloads.values()]):
        raise InputError(problem_at(document, ("plan",), f"every workload would be skipped. {reasons[0]}"))
    if setup.database == "oceanbase" and not conditions.external_url:
        raise InputError("A private OceanBase database ends with its scheduler. Set POWERCONTEXT_CLIENT_SERVER_URL.")
    if setup.database == "seekdb" and not conditions.external_url:
        socket = setup.data / "seekdb/run/sql.sock"
        if len(os.fsencode(socket)) > _MAX_SOCKET_PATH:
            raise InputError(f"seekdb's socket {socket} would pass {_MAX_SOCKET_PATH} bytes. Use a shorter --output.")
    return workloads


def check_runnable(
    workloads: Iterable[Workload], plan: CampaignPlan, document: Document, setup: Setup, conditions: Conditions
) -> None:
    targets = make_targets(list(workloads), [setup.database], conditions, setup.manifest, setup.output)
    if targets:  # a campaign may only explore
        update.check_runnable([Chain(target, force=True) for target in checked(targets)])
    if plan.seeds:
        try:
            conditions.agent_model(turn_workload("exploration", "Hello."))
        except InputError:
            problem = (
                "exploring needs the agent's model. Configure one (see `doctor`), or create with --scripted-model."
            )
            raise InputError(problem_at(document, ("seeds",), problem)) from None


def adopt(store: Store, campaign: Campaign, entries: object, config: Config, redactor: Redactor) -> bool:
    """Takes the entries that a planner wrote, under the checks that a plan file passes."""
    rest = {"planner"} if campaign.plan.seeds else {"planner", "guardrails", "judge_sample"}
    document = Document(Path("request"), campaign.plan.model_dump(mode="json", exclude=rest) | {"plan": entries})
    plan = checked_plan(document)
    workloads = planned_workloads(plan, document, campaign.setup, conditions_of(campaign.setup, config, redactor))
    return lifecycle.adopt_plan(store, plan, workloads)
