"""`campaign`: watches one deployment over a time window."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.options import add_command, add_condition_options, positive
from harness.cli.terminal import Terminal

if TYPE_CHECKING:
    from harness.commands.campaign import Campaigns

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
    add_condition_options(create)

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


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    return int(options.action(options, terminal) or 0)


def _campaigns(options: argparse.Namespace, terminal: Terminal) -> "Campaigns":
    from harness.commands.campaign import Campaigns

    return Campaigns(options.config, terminal.redactor, options.store, options.output, options.manifest)


def _create(options: argparse.Namespace, terminal: Terminal) -> None:
    from harness.campaign.plan import written_duration

    plan = _campaigns(options, terminal).create(
        Path(options.plan),
        options.powercontext,
        database=options.database,
        scripted_agent=options.scripted_model,
        sandbox=options.sandbox,
        stock=options.stock,
        task_env=options.task_env,
    )
    count = sum(entry.occurrences(plan.window) for entry in plan.plan)
    terminal.announce(
        f"Created {plan.id}: {count} planned runs in a window of {written_duration(plan.window)}, which lasts "
        f"{written_duration(plan.window / plan.time_scale)} on the clock. Start it with `campaign run`."
    )


def _schedule(options: argparse.Namespace, terminal: Terminal) -> int:
    return _campaigns(options, terminal).run(
        terminal.announce, jobs=options.jobs, until_done=options.until_done, cluster=options.scheduler
    )


def _status(options: argparse.Namespace, terminal: Terminal) -> None:
    import json

    from harness.campaign.plan import written_duration

    status = _campaigns(options, terminal).status(options.id)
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


def _list(options: argparse.Namespace, terminal: Terminal) -> None:
    from harness.campaign.store.campaign import timestamp

    rows = _campaigns(options, terminal).all()
    listed = [(row.id, row.status, timestamp(row.started_at) or "", row.server or "") for row in rows]
    terminal.table([("CAMPAIGN", "STATUS", "STARTED", "SERVER"), *listed])


def _cancel(options: argparse.Namespace, terminal: Terminal) -> None:
    _campaigns(options, terminal).cancel(options.id)
    terminal.announce(f"Cancelled {options.id}. Runs under way may finish.")


def _report(options: argparse.Namespace, terminal: Terminal) -> None:
    report = _campaigns(options, terminal).report(options.id)
    terminal.announce(f"Report: {report} and {report.with_suffix('.html')}")


def _analyse(options: argparse.Namespace, terminal: Terminal) -> None:
    _campaigns(options, terminal).analyse_again(options.id)
    terminal.announce(f"Queued the analysis of {options.id}. `campaign run` carries it out.")


def _compare(options: argparse.Namespace, terminal: Terminal) -> int:
    comparison = _campaigns(options, terminal).compare(options.baseline, options.candidate)
    terminal.table(comparison.table)
    for note in comparison.notes:
        terminal.announce(note)
    return comparison.exit_code


def _serve(options: argparse.Namespace, terminal: Terminal) -> None:
    _campaigns(options, terminal).serve(options.host, options.port, terminal.announce)


def _explore(options: argparse.Namespace, terminal: Terminal) -> None:
    number = _campaigns(options, terminal).explore(options.id, options.persona, options.goal)
    terminal.announce(f"Opened session {number}. The next patrol takes it up, or any client of the patrol API can.")


def _openclaw(options: argparse.Namespace, terminal: Terminal) -> None:
    import shlex

    from harness.campaign.exploration.skill import install_skill

    skill = install_skill(Path(options.workspace))
    terminal.announce(f"Copied the skill. Add its cron job, once, with:\n  sh {shlex.quote(str(skill / 'cron.sh'))}")
