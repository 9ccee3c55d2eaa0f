"""Copies the patrol skill into OpenClaw's workspace."""

from pathlib import Path

from harness.evidence.files import write_unstamped

_SOURCE = Path(__file__).with_name("openclaw")
_RELEASE_0_1_0 = (  # it recorded no digests beside its copies
    "0ef41504ff1e457d5953773a6d99070d11ce8060c9e8398c684a70b13c36a823",
    "9f21d07d124956292cf8557d934d48f126f5aa83e61262e967c8b794e229f980",
    "cdb9c6e13ebc101929047ba0fc5440bdf8a9f4df585ba2cb616cd725205b876d",
)


def install_skill(workspace: Path) -> Path:
    folder = workspace.resolve() / "skills/powercontext-patrol"
    files = {path.name: path.read_bytes() for path in sorted(_SOURCE.iterdir()) if path.is_file()}
    write_unstamped(folder, files, known=_RELEASE_0_1_0)
    return folder
