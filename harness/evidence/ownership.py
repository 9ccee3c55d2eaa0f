"""Tells the files that the harness may replace from the user's, which it did not make or which were edited since."""

import json
import os
from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path

from harness.errors import InputError
from harness.evidence.stamps import COMMENT_OPENING, JSON_OPENING, Stamp, read_artifact, read_stamp, stamp_of

RECORD = ".powercontext-harness"
"""Holds, as its stamp's inputs, the digest of each file below its folder that has no room for a stamp."""
ANY_NEW_FILE = ".powercontext-harness.new"
"""Stands for a file whose name is not known yet, so that its folder can be checked."""

HTML_OPENING = (
    b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    b"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
)
_XML_OPENING = b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="PowerContext'


class UsersFiles(InputError):
    """The command would have to change files that are the user's."""


def refuse_users_files(paths: Iterable[Path], *, known: Collection[str] = (), advice: str = "") -> None:
    """Names whatever is in the way of writing `paths`. `known` are the SHA-256 digests of other contents of ours."""
    if obstacles := dict.fromkeys(filter(None, (_obstacle(path, known) for path in paths))):
        move = f"Move or delete {'it' if len(obstacles) == 1 else 'them'}{advice}."
        raise UsersFiles("\n".join([*obstacles, f"The harness changes only its own files. {move}"]))


def is_ours(path: Path, known: Collection[str] = ()) -> bool:
    """Whether the file holds what the harness wrote, or the start of that, and nothing else."""
    if not (content := plain_content(path)):
        return False
    if isinstance(stamp_of(content), Stamp) or _is_cut_short(content):
        return True
    return sha256(content).hexdigest() in (*known, recorded_digests(path.parent).get(path.name))


def is_start_of(path: Path, whole: bytes) -> bool:
    """Whether writing `whole` over the file would lose nothing. A power cut can leave zeros at a file's end."""
    content = plain_content(path)
    return content is not None and whole.startswith(content.rstrip(b"\0"))


def plain_content(path: Path) -> bytes | None:
    """The content of an ordinary file. The harness makes no links."""
    content = None if path.is_symlink() else read_artifact(path)
    return content if isinstance(content, bytes) else None


def recorded_digests(folder: Path) -> dict[str, str]:
    stamp = read_stamp(folder / RECORD)
    return stamp.inputs if isinstance(stamp, Stamp) else {}


def _obstacle(path: Path, known: Collection[str]) -> str | None:
    if not os.path.lexists(path):
        above = next(folder for folder in path.parents if os.path.lexists(folder))
        return None if above.is_dir() else f"{above}: is in the place of a folder."
    if is_ours(path, known) or is_start_of(path, b""):
        return None
    if path.is_symlink() or path.is_dir():
        return f"{path}: is a {'link' if path.is_symlink() else 'folder'}, in the place of a file."
    return f"{path}: was edited, or was not made by the harness."


def _is_cut_short(content: bytes) -> bool:
    """An edit leaves a file's closing in place. Markdown has none, so only `is_start_of` can tell there."""
    if content.startswith(JSON_OPENING):
        return b"\n}" not in content and not _is_json(content)
    last_line = content.rpartition(b"\n")[2]
    if last_line and last_line[: len(COMMENT_OPENING)] == COMMENT_OPENING[: len(last_line)]:
        return b"-->" not in last_line
    frames = {HTML_OPENING: b"</html>", _XML_OPENING: b"</testsuites>"}
    return any(content.startswith(opening) and closing not in content for opening, closing in frames.items())


def _is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        return False
    return True
