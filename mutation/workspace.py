"""The folder outside the repository that holds PowerContext's copies, and the harness's command that runs on them."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.request import urlretrieve
from xml.etree import ElementTree

from uv import find_uv_bin

type Verdict = Literal["accepted", "rejected", "error", "skipped"]

_VERDICTS: dict[str, Verdict] = {"failure": "rejected", "error": "error", "skipped": "skipped"}
_BUILT_FOLDERS = ("src", "LICENSES", "integrations/bub")
_USERS_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()


class Failure(Exception):
    """Something that the user can put right."""


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    headline: str


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Workspace:
    folder: Path
    options: Sequence[str]
    """What every `acceptance` command is given."""

    def fetch(self, release: str) -> Path:
        """The release's source package, from the user's index."""
        source = self.folder / f"powercontext-{release}"
        if source.is_dir():
            return source
        index = os.environ.get("POWERCONTEXT_E2E_PIP_INDEX_URL") or os.environ.get("PIP_INDEX_URL")
        lock = subprocess.run(
            [
                find_uv_bin(),
                "pip",
                "compile",
                "-q",
                "--no-deps",
                "--format=pylock.toml",
                "--python",
                sys.executable,
                "-",
            ],
            input=f"powercontext=={release}",
            env={**({"UV_DEFAULT_INDEX": index} if index else {}), **os.environ},
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        if lock.returncode or not (package := tomllib.loads(lock.stdout)["packages"][0].get("sdist")):
            raise Failure(f"Found no source package of PowerContext {release}. Pass --source. {lock.stderr}")
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            url = package.get("url") or (self.folder / package["path"]).as_uri()
            with tarfile.open(urlretrieve(url, Path(scratch, "source.tar.gz"))[0]) as archive:
                archive.extractall(scratch, filter="data")
            return Path(scratch, source.name).rename(source)

    def copy(self, source: Path, name: str, release: str) -> Path:
        """A new copy of what a build reads."""
        copy = self.folder / name
        shutil.rmtree(copy, ignore_errors=True)
        for folder in _BUILT_FOLDERS:
            if (source / folder).is_dir():
                shutil.copytree(source / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", ".venv"))
        (copy / "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: powercontext\nVersion: {release}\n")
        for file in filter(Path.is_file, source.glob("[!.]*")):
            shutil.copy(file, copy)
        return copy

    def accept(self, checkout: Path, output: Path, options: Sequence[str], seconds: float | None) -> dict[str, Result]:
        """Runs `acceptance`, and returns each workload's result. Raises Failure if it gave none in time."""
        output.mkdir(parents=True, exist_ok=True)
        log, junit = output.with_suffix(".log"), output / "junit.xml"
        junit.unlink(missing_ok=True)
        for templates in (self.folder / "cache").glob("*-templates"):  # each build makes its own schema, in our sight
            shutil.rmtree(templates)
        command: list[str | Path] = [Path(sys.executable).with_name("powercontext-e2e"), "acceptance"]
        command += ["--powercontext", checkout, "--output", output, "--database", "sqlite", *self.options, *options]
        env = {name: value for name, value in os.environ.items() if name.upper() != "POWERCONTEXT_CLIENT_SERVER_URL"}
        env["POWERCONTEXT_E2E_CACHE"] = str(self.folder / "cache")
        with log.open("w") as file, subprocess.Popen(command, env=env, stdout=file, stderr=file) as harness:
            try:
                harness.wait(seconds)
            except subprocess.TimeoutExpired:
                raise Failure(f"No verdict within the time limit. See {log}") from None
            finally:
                _stop(harness)
        if not junit.exists():
            raise Failure(f"{' '.join(log.read_text().splitlines()[-3:]).removeprefix('error: ')} See {log}")
        return read_junit(junit.read_text(encoding="utf-8"))

    @contextmanager
    def discarding_builds(self) -> Iterator[None]:
        """Removes the runtimes that are built meanwhile."""
        earlier = set(self.folder.glob("cache/runtimes/*"))
        try:
            yield
        finally:
            for runtime in set(self.folder.glob("cache/runtimes/*")) - earlier:
                shutil.rmtree(runtime)


@contextmanager
def open_workspace(output: Path, options: Sequence[str]) -> Iterator[Workspace]:
    """Each output folder has its own, with a harness cache that shares all but builds with the user's."""
    folder = _USERS_CACHES / "powercontext-mutation" / digest(str(output.resolve()))
    users = Path(os.environ.get("POWERCONTEXT_E2E_CACHE") or _USERS_CACHES / "powercontext-harness").expanduser()
    for each in (folder / "cache", users / "dependencies"):
        each.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"Another run is using {output}. Pass another --output.") from None
        for kind in filter(Path.is_dir, users.resolve().iterdir()):
            link = folder / "cache" / kind.name
            if not kind.name.endswith(("runtimes", "-templates")) and not link.exists(follow_symlinks=False):
                link.symlink_to(kind)
        yield Workspace(folder, options)


def read_junit(text: str) -> dict[str, Result]:
    results = {}
    for case in ElementTree.fromstring(text).iter("testcase"):
        ending = next((each for each in case if each.tag in _VERDICTS), None)
        results[case.attrib["name"]] = (
            Result("accepted", "") if ending is None else Result(_VERDICTS[ending.tag], ending.get("message", ""))
        )
    return results


def _stop(harness: subprocess.Popen[bytes]) -> None:
    harness.terminate()
    try:
        harness.wait(15)
    except subprocess.TimeoutExpired:
        harness.kill()  # its children end with it
