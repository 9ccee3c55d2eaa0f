"""Reads a replay that this harness, or PowerContext's own, wrote."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from harness.errors import InputError
from harness.evidence.files import MAX_ARTIFACT_BYTES, Stamp, Unusable, take_stamp
from harness.evidence.replay import REPLAY_SCHEMA, Replay


@dataclass(frozen=True)
class StoredReplay:
    replay: Replay
    stamp: Stamp | None
    """PowerContext's own harness writes none."""


def read_replay(path: Path) -> StoredReplay:
    try:
        if path.stat().st_size > MAX_ARTIFACT_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_ARTIFACT_BYTES // 2**20} MB for a replay.")
        document = json.loads(path.read_bytes())
        schema = document.get("schema") if isinstance(document, dict) else None
        if schema != REPLAY_SCHEMA:
            raise InputError(f"{path}: has the schema {schema!r}, and only '{REPLAY_SCHEMA}' can be read.")
        if (stamp := take_stamp(document)) is Unusable.DAMAGED:
            raise InputError(
                f"{path}: changed after it was written. Run acceptance to collect it again, "
                'or remove its "stamp" to score it as it now stands.'
            )
        return StoredReplay(Replay.model_validate(document), stamp if isinstance(stamp, Stamp) else None)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path}: not a valid replay: {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not complete JSON ({error}). Run acceptance to collect it again.") from None
