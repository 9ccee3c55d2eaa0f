"""The files in a campaign's folder, and the check that none of the user's is in their way."""

from hashlib import sha256
from pathlib import Path

from harness.evidence.files import EVALUATION, REPLAY, REPORT, write_artifacts
from harness.evidence.ownership import ANY_NEW_FILE, HTML_OPENING, plain_content, refuse_users_files
from harness.evidence.stamps import COMMENT_OPENING, stamped_page
from harness.evidence.store import keep_unverified
from harness.plumbing.locks import exclusive

HTML_REPORT = "report.html"
_OPENINGS = {
    REPORT: b"# Campaign ",
    HTML_REPORT: HTML_OPENING,
    **{f"{plot}.svg": b'<svg class="plot" role="img"' for plot in ("trend", "latency", "capabilities")},
}


def check_report_files(folder: Path, *, and_runs: bool = False) -> None:
    """Refuses if the user's files lie where the report, or the runs of a new campaign, would be written."""
    paths = [folder / name for name in _OPENINGS]
    if and_runs:
        paths += (folder / name / ANY_NEW_FILE for name in ("runs", "sessions"))
        paths += (path for name in (REPLAY, EVALUATION, REPORT) for path in folder.glob(f"runs/*-*/*/*/{name}"))
        paths += folder.glob(f"sessions/*/turn-*/{REPLAY}")
    refuse_users_files(paths, known=_unstamped_report(folder).values())


def write_report_files(folder: Path, pages: dict[str, str]) -> None:
    refuse_users_files([folder / ANY_NEW_FILE])
    with exclusive(folder, lambda: None):
        unstamped = _unstamped_report(folder)
        if unstamped:
            check_report_files(folder)
        for name in unstamped:  # no seal tells whether it was edited
            keep_unverified(folder / name)
            (folder / name).unlink()
        write_artifacts(folder, {name: stamped_page(page, {})[0] for name, page in pages.items()})


def _unstamped_report(folder: Path) -> dict[str, str]:
    """The digests, by name, of a report from release 0.1.0, which stamped none of its files."""
    contents = {name: plain_content(folder / name) or b"" for name in _OPENINGS}
    if any(COMMENT_OPENING in content for content in contents.values()):
        return {}
    ours = {
        name: sha256(content).hexdigest() for name, content in contents.items() if content.startswith(_OPENINGS[name])
    }
    return ours if ours.keys() & {HTML_REPORT, "trend.svg"} else {}
