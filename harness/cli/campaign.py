"""`campaign`: watches one deployment over a time window."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.options import add_agent_options, add_build_option, add_command, positive
from harness.config import default_catalog
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.campaign.store.database import Store
    from harness.cli.terminal import Terminal

_TOKEN_VARIABLE = "POWERCONTEXT_E2E_PATROL_TOKEN"
_SHORTEST_TOKEN = 16
_RUNS_SHOWN = 50


def add_options(parser: argparse.ArgumentParser) -> None:
    config = parser.get_default("config")
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, work: object, purpose: str, *operands: str) -> argparse.ArgumentParser:
        added = add_command(actions.add_parser, name, purpose)
        added.set_defaults(action=work)
        for operand in operands:
            added.add_argument(operand, metavar=operand.upper())
        added.add_argument("--store", metavar="URL", help="default: SQLite, in the output folder")
        added.add_argument("--manifest", type=Path, metavar="FILE|DIR", help="default: the catalog given to `create`")
        added.add_argument("--output", type=Path, metavar="DIR", help=f"default: {config.default_output}")
        return added

    create = action("create", _create, "check a plan and store it as a campaign", "plan")
    add = create.add_argument
    add("--database", type=str.lower, default=config.default_database, help="the target's (default: %(default)s)")
    add_build_option(create)
    add_agent_options(create)
    add("--stock", action="store_true", help="start the server and each agent plainly, which is much slower")
    add("--task-env", action="append", default=[], metavar="NAME", help="let tasks read this variable; repeatable")

    add = action("run", _schedule, "run the scheduler for every campaign in the store").add_argument
    add("--until-done", action="store_true", help="exit once every campaign is analysed: 1 on rejections, 3 on errors")
    add("--scheduler", metavar="ADDRESS", help="execute on this Dask cluster")
    add("-n", "--jobs", type=positive, default=2, help="runs at once in one campaign (default: %(default)s)")

    add = action("status", _status, "show a campaign and its runs", "id").add_argument
    add("--json", action="store_true", help="print everything, as JSON")
    action("list", _list, "list the campaigns in the store")
    action("cancel", _cancel, "end a campaign; runs under way may finish", "id")
    action("report", _report, "write a campaign's report, at any time", "id")
    action("analyse", _analyse, "queue an ended campaign's analysis and judge's review again", "id")
    action("compare", _compare, "compare two campaigns, and exit 1 on a regression", "baseline", "candidate")

    add = action("serve", _serve, "serve the patrol API").add_argument
    add("--host", default="127.0.0.1", help="default: %(default)s")
    add("--port", type=int, default=8765, help="0 takes a free one (default: %(default)s)")
    action("explore", _explore, "open an exploration session by hand", "id", "persona", "goal")
    action("openclaw", _openclaw, "copy the patrol skill into OpenClaw's workspace", "workspace")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    return int(options.action(options, terminal) or 0)


def _store(options: argparse.Namespace, terminal: "Terminal", *, create: bool = False) -> "Store":
    from harness.campaign.store.database import STORE_VARIABLE, open_store, store_url

    default = f"sqlite:///{(options.output or options.config.default_output) / 'campaigns/store.db'}"
    written = options.store or options.config.setting(STORE_VARIABLE) or default
    terminal.redactor.learn("--store", written)
    return open_store(store_url(written), create=create)


def _create(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign import creation
    from harness.campaign.folder import check_report_files
    from harness.campaign.plan import checked_plan, written_duration
    from harness.campaign.store import lifecycle
    from harness.campaign.store.campaign import Setup, campaign_folder
    from harness.catalog.documents.yaml_text import read_yaml

    plan = checked_plan(document := read_yaml(Path(options.plan)))
    output = (options.output or options.config.default_output).resolve()
    setup = Setup(
        manifest=(options.manifest or default_catalog()).resolve(),
        output=output,
        # Unique, so that a campaign of the same name in another store never inherits this one's data.
        data=campaign_folder(output, plan.id) / f"data-{os.urandom(3).hex()}",
        database=options.database,
        powercontext=creation.pinned_build(options.powercontext, options.config, terminal.redactor),
        scripted_agent=options.scripted_model,
        sandbox=options.sandbox,
        stock=options.stock,
        task_env=options.task_env,
    )
    check_report_files(campaign_folder(output, plan.id), and_runs=True)
    conditions = creation.conditions_of(setup, options.config, terminal.redactor)
    workloads = creation.planned_workloads(plan, document, setup, conditions)
    lifecycle.create(_store(options, terminal, create=True), plan, setup, creation.server_name(conditions), workloads)
    count = sum(entry.occurrences(plan.window) for entry in plan.plan)
    terminal.announce(
        f"Created {plan.id}: {count} planned runs in a window of {written_duration(plan.window)}, which lasts "
        f"{written_duration(plan.window / plan.time_scale)} on the clock. Start it with `campaign run`."
    )


def _schedule(options: argparse.Namespace, terminal: "Terminal") -> int:
    store = _store(options, terminal, create=not options.until_done)
    from harness.campaign.scheduling.scheduler import Options, Scheduler

    chosen = Options(options.jobs, options.until_done, options.scheduler, options.manifest, options.output)
    return Scheduler(store, chosen, options.config, terminal.redactor, terminal.announce).run()


def _status(options: argparse.Namespace, terminal: "Terminal") -> None:
    import json

    from harness.campaign.plan import written_duration
    from harness.campaign.store.campaign import read_campaign
    from harness.campaign.store.records import status_of

    store = _store(options, terminal)
    status = status_of(store, read_campaign(store, options.id))
    if options.json:
        return terminal.announce(json.dumps(status))
    runs = status["runs"]
    reached = sum(run["status"] not in ("pending", "cancelled") for run in runs)
    shown = runs[max(0, min(reached + 5, len(runs)) - _RUNS_SHOWN) :][:_RUNS_SHOWN]
    rows = [("AT", "RUN", "WORKLOAD", "STATUS", "VERDICT", "LATE", "")]
    for each in shown:
        late = f"{each['late_seconds']} s" if each["late_seconds"] else ""
        place = written_duration(each["planned"]), f"{each['entry']}-{each['occurrence']}", each["workload"]
        rows.append((*place, each["status"], each["verdict"] or "", late, each["headline"] or ""))
    if shown:
        terminal.table(rows)
    if len(shown) < len(runs):
        terminal.announce(f"These are {len(shown)} of {len(runs)} runs. --json has them all.")
    counts = [f"{count} {name}" for name, count in status["counts"].items()]
    counts += [f"exploration sessions: {len(status['sessions'])}"] * bool(status["sessions"])
    terminal.announce(f"{status['id']} is {status['status']}{': ' * bool(counts)}{', '.join(counts)}.")
    if analysis := status["analysis"]:
        terminal.announce(f"Analysis: {analysis['status']}. {analysis['error'] or ''}".strip())
    return None


def _list(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign.store.campaign import timestamp
    from harness.campaign.store.tables import campaigns

    rows = _store(options, terminal).rows(campaigns.select().order_by("id"))
    listed = [(row.id, row.status, timestamp(row.started_at) or "", row.server or "") for row in rows]
    terminal.table([("CAMPAIGN", "STATUS", "STARTED", "SERVER"), *listed])


def _cancel(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign.store.lifecycle import cancel

    cancel(_store(options, terminal), options.id)
    terminal.announce(f"Cancelled {options.id}. Runs under way may finish.")


def _report(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign.results.reporting import analyse, write_report
    from harness.campaign.store.campaign import read_campaign

    campaign = read_campaign(store := _store(options, terminal), options.id)
    report = write_report(analyse(store, campaign), campaign.folder(options.output))
    terminal.announce(f"Report: {report} and {report.with_suffix('.html')}")


def _analyse(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign.folder import check_report_files
    from harness.campaign.store.campaign import read_campaign
    from harness.campaign.store.lifecycle import analyse_again

    campaign = read_campaign(store := _store(options, terminal), options.id)
    check_report_files(campaign.folder(options.output))
    analyse_again(store, campaign.id)
    terminal.announce(f"Queued the analysis of {options.id}. `campaign run` carries it out.")


def _compare(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.campaign.results.comparison import compare_campaigns
    from harness.campaign.results.reporting import analyse
    from harness.campaign.store.campaign import read_campaign

    store = _store(options, terminal)
    both = [analyse(store, read_campaign(store, name)) for name in (options.baseline, options.candidate)]
    comparison = compare_campaigns(*both)
    terminal.table(comparison.table)
    for note in comparison.notes:
        terminal.announce(note)
    return comparison.exit_code


def _serve(options: argparse.Namespace, terminal: "Terminal") -> None:
    import socket

    token = (options.config.setting(_TOKEN_VARIABLE) or "").strip()
    if len(token) < _SHORTEST_TOKEN or not token.isascii():
        advice = f"of {_SHORTEST_TOKEN} or more ASCII characters, such as `openssl rand -hex 24` prints"
        raise InputError(f"Set {_TOKEN_VARIABLE} to a secret {advice}, and give OpenClaw the same.")
    if not 0 <= options.port < 2**16:
        raise InputError(f"--port {options.port}: must be from 0 to 65535.")
    import uvicorn

    from harness.campaign.exploration.api import patrol_api

    api = patrol_api(_store(options, terminal, create=True), token, options.config, terminal.redactor)
    with socket.create_server((options.host, options.port)) as listener:
        terminal.announce(f"The patrol API is at http://{options.host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(api, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


def _explore(options: argparse.Namespace, terminal: "Terminal") -> None:
    from harness.campaign.exploration.sessions import Opening, open_session
    from harness.campaign.store.campaign import read_campaign

    campaign = read_campaign(store := _store(options, terminal), options.id)
    opening = Opening.model_construct(persona=options.persona, goal=options.goal)  # both are checked against the seeds
    number = open_session(store, campaign, opening, manual=True)
    terminal.announce(f"Opened session {number}. The next patrol takes it up, or any client of the patrol API can.")


def _openclaw(options: argparse.Namespace, terminal: "Terminal") -> None:
    import shlex

    from harness.campaign.exploration.skill import install_skill

    skill = install_skill(Path(options.workspace))
    terminal.announce(f"Copied the skill. Add its cron job, once, with:\n  sh {shlex.quote(str(skill / 'cron.sh'))}")
