"""Makes the runtime of an edited checkout from an earlier one, where the two differ only inside Python modules."""

import compileall
import json
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.plumbing.cache import READY
from harness.plumbing.digests import file_sha256

ORIGIN = "origin.json"
_MODULE = re.compile(r"(?:integrations/[^/]+/)?src/(.+\.py)")


@dataclass(frozen=True)
class Origin:
    """What a runtime was built from."""

    recipe: str
    files: dict[str, str]
    """The digest of each file in the checkout's snapshot."""

    def write(self, runtime: Path) -> None:
        (runtime / ORIGIN).write_text(json.dumps(asdict(self)))

    @classmethod
    def read(cls, runtime: Path) -> "Origin":
        return cls(**json.loads((runtime / ORIGIN).read_text()))


def file_digests(snapshot: Path) -> dict[str, str]:
    return {str(path.relative_to(snapshot)): file_sha256(path) for path in snapshot.rglob("*") if path.is_file()}


def edited_modules(old: Origin, new: Origin, packages: Path) -> dict[str, str] | None:
    """Each edited file, with its place under the old runtime's `packages`. None if anything else could differ."""
    if old.recipe != new.recipe or old.files.keys() != new.files.keys():
        return None
    places = {}
    for name in (name for name, digest in new.files.items() if digest != old.files[name]):
        module = _MODULE.fullmatch(name)
        if not (module and (packages / module[1]).is_file() and file_sha256(packages / module[1]) == old.files[name]):
            return None  # the build does something else with this file than copy it
        places[name] = module[1]
    return places


def copy_runtime(old: Path, new: Path) -> None:
    shutil.copytree(old, new, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns(READY))


def install_module(source: Path, installed: Path) -> None:
    shutil.copyfile(source, installed)
    compileall.compile_file(installed, force=True, quiet=2)


def set_version(packages: Path, version: str) -> None:
    (info,) = packages.glob("powercontext-*.dist-info")
    metadata = info.rename(packages / f"powercontext-{version}.dist-info") / "METADATA"
    text = metadata.read_text(encoding="utf-8")
    metadata.write_text(re.sub(r"(?m)^Version: .*", f"Version: {version}", text, count=1), encoding="utf-8")
