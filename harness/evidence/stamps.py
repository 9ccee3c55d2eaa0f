"""Stamps: what an artifact was made from, and a seal over its content.

The stamp is the first line of a JSON file and the last line of any other, so checking it needs no parsing of the rest.
"""

import hashlib
import json
import stat
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

MAX_ARTIFACT_BYTES = 512 * 1024 * 1024
JSON_OPENING = b'{"stamp": '
COMMENT_OPENING = b"<!-- stamp "
_SCHEMA_OPENING = b'{"$comment": "seal '


@dataclass(frozen=True)
class Stamp:
    inputs: dict[str, str]
    notes: dict[str, Any]
    """The few facts that a run with nothing to do needs from the file."""
    seal: str


class Unusable(Enum):
    MISSING = "missing"
    DAMAGED = "damaged"


def stamped_json(document: dict[str, Any], inputs: dict[str, str], notes: dict[str, Any]) -> tuple[bytes, Stamp]:
    body = _json_body(document)
    stamp = _stamp(inputs, notes, body)
    return b"%s%s,\n%s" % (JSON_OPENING, _encode(stamp), body), stamp


def stamped_page(page: str, inputs: dict[str, str]) -> tuple[bytes, Stamp]:
    body = page.encode(errors="replace")
    stamp = _stamp(inputs, {}, body)
    return b"%s\n%s%s -->\n" % (body, COMMENT_OPENING, _encode(stamp)), stamp


def sealed_schema(schema: str) -> bytes:
    """An indented JSON Schema with its seal in a comment, as strict validators refuse a key that they do not know."""
    body = schema.encode().removeprefix(b"{\n")
    return b'%s%s",\n%s' % (_SCHEMA_OPENING, _stamp({}, {}, body).seal.encode(), body)


def read_artifact(path: Path) -> bytes | Unusable:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_ARTIFACT_BYTES:
            return Unusable.DAMAGED
        with path.open("rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return Unusable.MISSING


def read_stamp(path: Path) -> Stamp | Unusable:
    content = read_artifact(path)
    return stamp_of(content) if isinstance(content, bytes) else content


def stamp_of(content: bytes) -> Stamp | Unusable:
    if content.startswith(_SCHEMA_OPENING):
        seal, _, body = content.removeprefix(_SCHEMA_OPENING).partition(b'",\n')
        return _verified({"inputs": {}, "notes": {}, "seal": seal.decode(errors="replace")}, body)
    if content.startswith(JSON_OPENING):
        line, _, body = content.removeprefix(JSON_OPENING).partition(b",\n")
    else:
        body, _, line = content.removesuffix(b" -->\n").rpartition(b"\n" + COMMENT_OPENING)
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
