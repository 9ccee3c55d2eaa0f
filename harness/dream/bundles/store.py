"""Bundle files. No reader sees a payload past its retention, and every writing command erases such payloads."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from harness.dream.bundles.bundle import BUNDLE_SCHEMA, Bundle
from harness.errors import InputError
from harness.evidence.documents import Format
from harness.evidence.files import BUNDLE as BUNDLE
from harness.evidence.files import HISTORY, Stamp, write_json
from harness.evidence.ownership import ANY_NEW_FILE

_FORMAT = Format("bundle", BUNDLE_SCHEMA, Bundle, 16 * 2**20, "Record it again")


def read_bundle(path: Path) -> Bundle:
    """Reads a bundle that this harness, or PowerContext's own tool, wrote."""
    bundle, _ = _FORMAT.read(path)
    return bundle.without_payloads() if _has_expired(bundle) else bundle


def bundle_files(folder: Path) -> list[Path]:
    """The files that `store_bundle` writes."""
    return [folder / BUNDLE, folder / HISTORY / ANY_NEW_FILE]


def store_bundle(folder: Path, bundle: Bundle, inputs: dict[str, str]) -> Stamp:
    """Writes the bundle, after moving any earlier one to the history without its payloads."""
    with suppress(InputError):
        earlier = read_bundle(folder / BUNDLE)
        _write(folder / HISTORY / f"{earlier.created_at:%Y%m%dT%H%M%S%f}.json", earlier.without_payloads(), {})
    return _write(folder / BUNDLE, bundle, inputs)


def erase_expired_payloads(output: Path) -> tuple[list[Path], list[str]]:
    """Returns the bundles that it rewrote, and why any could not be checked. The caller holds the folder's lock."""
    erased, problems = [], []
    for path in sorted(output.rglob(BUNDLE)):
        try:
            bundle, stamp = _FORMAT.read(path)
            if bundle.has_payloads and _has_expired(bundle):
                _write(path, bundle.without_payloads(), stamp.inputs if stamp else {})  # refuses another tool's
                erased.append(path)
        except InputError as error:
            problems.append(str(error))
    return erased, problems


def _has_expired(bundle: Bundle) -> bool:
    expiry = bundle.capture_policy.expires_at
    return expiry is not None and expiry <= datetime.now(UTC)


def _write(path: Path, bundle: Bundle, inputs: dict[str, str]) -> Stamp:
    return write_json(path, bundle.model_dump(mode="json", exclude_none=True), inputs, {})
