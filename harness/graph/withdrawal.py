"""Takes earlier results out of view when they may no longer hold, and checks that no user's file is in the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from harness.analysis.outcome import Attempt
from harness.evidence.files import EVALUATION, HARBOR_JOBS, HISTORY, JUDGEMENTS, REPLAY, REPORT, restore, withdraw
from harness.evidence.ownership import ANY_NEW_FILE, UsersFiles, is_ours, is_start_of, refuse_users_files
from harness.evidence.stamps import Stamp, read_stamp, stamped_page
from harness.graph.chain import Chain
from harness.graph.stages import EVALUATE, EXECUTE, JUDGE
from harness.graph.summary import withdraw_summary
from harness.graph.targets import Target
from harness.plumbing.locks import exclusive

OTHER_OUTPUT = ", or pass another --output"


def refuse_users_files_of(stale: Sequence[Chain[Target]], summary: Iterable[Path] = ()) -> None:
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


def withdraw_outdated(stale: Sequence[Chain[Target]], output: Path) -> None:
    """After a refusal, withdraws the verdicts that no longer hold. A file that the user edited outdates none."""
    for target in (chain.target for chain in stale):
        if all(is_ours(target.folder / name) for name in (REPLAY, EVALUATION)) and EVALUATE in Chain(target).due:
            withdraw_summary(output)
            withdraw_reports(target.folder)


def with_reports_restored(chain: Chain[Target]) -> Chain[Target]:
    """Brings back the reports that a failed command withdrew, as far as they are still fresh."""
    is_wanted = chain.to_run and EXECUTE not in chain.due
    if is_wanted and any([restore(chain.target.folder / name) for name in (EVALUATION, REPORT)]):  # noqa: C419 - both
        chain = Chain(chain.target, goal=chain.goal)
        chain.withdraw_stale_reports()
    return chain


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


def _files_of(chain: Chain[Target]) -> list[Path]:
    folder = chain.target.folder
    of_a_run = [folder / REPLAY, folder / HISTORY / ANY_NEW_FILE, folder / HARBOR_JOBS / ANY_NEW_FILE]
    return [*of_a_run * (EXECUTE in chain.due), *[folder / JUDGEMENTS] * (JUDGE in chain.due), *report_files(folder)]
