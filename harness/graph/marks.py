"""What `doit forget` and `doit ignore` said of an artifact. It is kept beside it, and so moves with the folder."""

from pathlib import Path
from typing import Literal

from harness.evidence.files import Stamp, read_stamp, write_json
from harness.evidence.ownership import is_ours

MARKS = ".doit-marks.json"


def read_marks(folder: Path) -> dict[str, str]:
    """By the name of each marked artifact."""
    stamp = read_stamp(folder / MARKS)
    return stamp.inputs if isinstance(stamp, Stamp) else {}


def set_mark(artifact: Path, mark: Literal["forgotten", "ignored"] | None) -> None:
    marks = {name: each for name, each in (read_marks(artifact.parent) | {artifact.name: mark}).items() if each}
    if marks:
        write_json(artifact.with_name(MARKS), {"made_by": "powercontext-harness"}, marks, {})
    elif is_ours(artifact.with_name(MARKS)):
        artifact.with_name(MARKS).unlink()
