"""Bundle files. No reader sees a payload past its retention, and every writing command erases such payloads."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.errors import InputError
from harness.evidence.files import HISTORY, Stamp, Unusable, take_stamp, write_json
from harness.evolution.bundle import BUNDLE_SCHEMA, Bundle

BUNDLE = "bundle.json"
MAX_BUNDLE_BYTES = 16 * 1024 * 1024


def read_bundle(path: Path) -> Bundle:
    """Reads a bundle that this harness, or PowerContext's own tool, wrote."""
    bundle, _ = _read(path)
    return bundle.without_payloads() if _has_expired(bundle) else bundle


def store_bundle(folder: Path, bundle: Bundle, inputs: dict[str, str]) -> None:
    """The earlier bundle moves to the history, without its payloads."""
    with suppress(InputError):
        earlier = read_bundle(folder / BUNDLE)
        _write(folder / HISTORY / f"{earlier.created_at:%Y%m%dT%H%M%S%f}.json", earlier.without_payloads(), {})
    _write(folder / BUNDLE, bundle, inputs)


def erase_expired_payloads(output: Path) -> tuple[list[Path], list[str]]:
    """The bundles that lost their payloads, and why any could not be checked. The caller holds the folder's lock."""
    erased, problems = [], []
    for path in sorted(output.rglob(BUNDLE)):
        try:
            bundle, stamp = _read(path)
        except InputError as error:
            problems.append(str(error))
            continue
        if bundle.has_payloads and _has_expired(bundle):
            _write(path, bundle.without_payloads(), stamp.inputs if stamp else {})
            erased.append(path)
    return erased, problems


def _has_expired(bundle: Bundle) -> bool:
    expiry = bundle.capture_policy.expires_at
    return expiry is not None and expiry <= datetime.now(UTC)


def _write(path: Path, bundle: Bundle, inputs: dict[str, str]) -> None:
    write_json(path, bundle.model_dump(mode="json", exclude_none=True), inputs, {})


def _read(path: Path) -> tuple[Bundle, Stamp | None]:
    document = _document(path)
    stamp = take_stamp(document)
    try:
        bundle = Bundle.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]  # never its input, which may be a payload
        parts = (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        raise InputError(f"{path}: not a valid bundle: {': '.join(filter(None, parts))}.") from None
    if stamp is Unusable.DAMAGED:
        raise InputError(f"{path}: changed after it was written. Record it again.")
    return bundle, stamp if isinstance(stamp, Stamp) else None


def _document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BUNDLE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BUNDLE_BYTES // 2**20} MB for a bundle.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not complete JSON ({error}).") from None
    if (schema := document.get("schema") if isinstance(document, dict) else None) != BUNDLE_SCHEMA:
        raise InputError(f"{path}: has the schema {schema!r}, and only '{BUNDLE_SCHEMA}' can be read.")
    return dict(document)
