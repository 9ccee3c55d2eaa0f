"""Takes earlier results out of view when they may no longer hold, and checks that no user's file is in the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from harness.analysis.outcome import Attempt
from harness.evidence.files import EVALUATION, HARBOR_JOBS, HISTORY, REPLAY, REPORT, restore, withdraw
from harness.evidence.ownership import ANY_NEW_FILE, UsersFiles, is_ours, is_start_of, refuse_users_files
from harness.evidence.stamps import Stamp, read_stamp, stamped_page
from harness.graph.freshness import Plan, Stage, plan
from harness.graph.summary import withdraw_summary
from harness.plumbing.locks import exclusive

OTHER_OUTPUT = ", or pass another --output"


def refuse_users_files_of(stale: Sequence[Plan], summary: Iterable[Path] = ()) -> None:
    """Refuses if a user's file lies where these targets, or their summary, would be written."""
    paths = [path for each in stale for path in _files_of(each)]
    refuse_users_files([*summary, *paths], advice=OTHER_OUTPUT)


def report_files(folder: Path) -> list[Path]:
    """The places of a target's reports. A `report.md` that was only cut short is removed, as nothing is lost."""
    report = folder / REPORT
    if report.is_file() and not is_ours(report) and isinstance(read_stamp(folder / EVALUATION), Stamp):
        from harness.graph.scoring import read_evaluation
        from harness.report.rendering import render_report

        if is_start_of(report, stamped_page(render_report(read_evaluation(folder)), {})[0]):
            report.unlink()
    return [folder / EVALUATION, report]


def withdraw_reports(folder: Path) -> None:
    withdraw(folder / REPORT)
    withdraw(folder / EVALUATION)


def withdraw_stale(stale: Plan) -> None:
    """Comes before any work, so that no earlier pass looks current if this command is killed."""
    if stale.first_stage < Stage.RENDER:
        withdraw_reports(stale.target.folder)
    elif stale.first_stage is Stage.RENDER:
        withdraw(stale.target.folder / REPORT)


def withdraw_outdated(stale: Sequence[Plan], output: Path) -> None:
    """After a refusal, withdraws the verdicts that no longer hold. A file that the user edited outdates none."""
    for each in stale:
        evidence = (each.target.folder / REPLAY, each.target.folder / EVALUATION)
        if all(map(is_ours, evidence)) and plan(each.target).first_stage < Stage.RENDER:
            withdraw_summary(output)
            withdraw_reports(each.target.folder)


def with_reports_restored(stale: Plan) -> Plan:
    """Brings back the reports that a failed command withdrew, as far as they are still fresh."""
    is_wanted = stale.first_stage in (Stage.EVALUATE, Stage.RENDER)
    if is_wanted and any([restore(stale.target.folder / name) for name in (EVALUATION, REPORT)]):  # noqa: C419 - both
        withdraw_stale(stale := plan(stale.target))
    return stale


def withdraw_selection(output: Path, databases: Sequence[str], workloads: Sequence[str]) -> None:
    """Withdraws the summary and these workloads' reports, or every workload's if none is named."""
    withdraw_summary(output)
    for folder in (each for database in output.iterdir() if database.name in databases for each in database.glob("*/")):
        if not workloads or folder.name.removesuffix(Attempt.of_folder(folder.name).suffix) in workloads:
            withdraw_reports(folder)


@contextmanager
def withdrawing_on_failure(output: Path, withdraw_from: Callable[[Path], None]) -> Iterator[None]:
    """Leaves no earlier pass in view if the block fails. A command that is using the folder will write a later one."""
    try:
        yield
    except UsersFiles:
        raise
    except Exception:
        if output.is_dir():
            with suppress(OSError), exclusive(output, on_wait=_give_up):
                withdraw_from(output)
        raise


def _give_up() -> NoReturn:
    raise BlockingIOError


def _files_of(stale: Plan) -> list[Path]:
    folder = stale.target.folder
    if stale.first_stage is not Stage.EXECUTE:
        return report_files(folder)
    new_files = (folder / name / ANY_NEW_FILE for name in (HISTORY, HARBOR_JOBS))
    return [folder / REPLAY, *report_files(folder), *new_files]
