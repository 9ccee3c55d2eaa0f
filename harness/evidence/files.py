"""Artifact files. Each is written whole or not at all, and carries a stamp: what it was made from, and a seal.

The stamp is the first line of a JSON file and the last line of any other, so checking it needs no parsing of the rest.
"""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

REPLAY = "replay.json"
EVALUATION = "eval-report.json"
REPORT = "report.md"
HARBOR_JOBS = "harbor-jobs"
HISTORY = "history"

MAX_ARTIFACT_BYTES = 512 * 1024 * 1024
_JSON_OPENING = b'{"stamp": '
_COMMENT_OPENING = b"<!-- stamp "


@dataclass(frozen=True)
class Stamp:
    inputs: dict[str, str]
    notes: dict[str, Any]
    """The few facts that a run with nothing to do needs from the file."""
    seal: str


class Unusable(Enum):
    MISSING = "missing"
    DAMAGED = "damaged"


def write_json(path: Path, document: dict[str, Any], inputs: dict[str, str], notes: dict[str, Any]) -> Stamp:
    body = _json_body(document)
    stamp = _stamp(inputs, notes, body)
    write_atomically(path, b"%s%s,\n%s" % (_JSON_OPENING, _encode(stamp), body))
    return stamp


def write_page(path: Path, page: str, inputs: dict[str, str]) -> Stamp:
    """Writes Markdown, HTML or XML."""
    body = page.encode(errors="replace")
    stamp = _stamp(inputs, {}, body)
    write_atomically(path, b"%s\n%s%s -->\n" % (body, _COMMENT_OPENING, _encode(stamp)))
    return stamp


def read_stamp(path: Path) -> Stamp | Unusable:
    try:
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_ARTIFACT_BYTES:
                return Unusable.DAMAGED
            content = file.read()
    except FileNotFoundError:
        return Unusable.MISSING
    if content.startswith(_JSON_OPENING):
        line, _, body = content.removeprefix(_JSON_OPENING).partition(b",\n")
    else:
        body, _, line = content.removesuffix(b" -->\n").rpartition(b"\n" + _COMMENT_OPENING)
    try:
        return _verified(json.loads(line), body)
    except (ValueError, RecursionError):
        return Unusable.DAMAGED


def fresh_stamp(path: Path, inputs: dict[str, str]) -> Stamp | None:
    stamp = read_stamp(path)
    return stamp if isinstance(stamp, Stamp) and stamp.inputs == inputs else None


def take_stamp(document: dict[str, Any]) -> Stamp | Unusable:
    """Removes and checks the stamp of decoded JSON, whose white space may have changed."""
    return _verified(document.pop("stamp"), _json_body(document)) if "stamp" in document else Unusable.MISSING


def write_atomically(path: Path, content: bytes) -> None:
    """Writers hold the output folder's lock, so a fixed name is safe, and the next write clears a killed one's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if path.name == REPLAY:  # the one file that cannot be made again for free
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    _withdrawn(path).unlink(missing_ok=True)


def withdraw(path: Path) -> None:
    """Takes a stale file out of sight until its successor is written. Renaming works even on a full disk."""
    with suppress(FileNotFoundError):
        path.replace(_withdrawn(path))


def _withdrawn(path: Path) -> Path:
    return path.with_name(f".{path.name}.withdrawn")


def _json_body(document: dict[str, Any]) -> bytes:
    from pydantic_core import to_json

    return to_json(document, indent=1).removeprefix(b"{\n") + b"\n"


def _stamp(inputs: dict[str, str], notes: dict[str, Any], body: bytes) -> Stamp:
    seal = hashlib.sha256(json.dumps([inputs, notes]).encode())
    seal.update(body)
    return Stamp(inputs, notes, seal.hexdigest())


def _encode(stamp: Stamp) -> bytes:
    return json.dumps(vars(stamp)).encode()


def _verified(claimed: Any, body: bytes) -> Stamp | Unusable:
    if not isinstance(claimed, dict):
        return Unusable.DAMAGED
    stamp = _stamp(claimed.get("inputs", {}), claimed.get("notes", {}), body)
    return stamp if vars(stamp) == claimed else Unusable.DAMAGED
