"""The runtime: a virtual environment with one PowerContext build, its Bub plugin, and Bub.

Third-party packages lie in a layer of their own that builds share, so an edit to a checkout costs seconds.
"""

import os
import re
import shutil
import sys
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.cache import READY, Announce, cached, is_ready
from harness.digests import digest_of, file_sha256
from harness.errors import SetupError
from harness.settings import cache_folder, setting
from harness.system.builds import PLUGIN_FOLDER, Build, Checkout, GitCommit, Release, git_environment, source_digest
from harness.system.processes import Supervisor

AGENT_REQUIREMENTS = Path(__file__).with_name("requirements.in")
PINS = Path(__file__).with_name("pins.txt")
# Harbor's ACP runner imports names that the 1.x SDK, which Bub needs, no longer has.
RUNNER_SDK = "agent-client-protocol==0.12.1"
BASE_PYTHON = Path(sys.executable).resolve()
SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
_LAYER_LINK = f"{SITE_PACKAGES}/dependencies.pth"
_PLACE = [str(BASE_PYTHON), sys.version]  # a virtual environment works only with the interpreter that made it


@dataclass(frozen=True)
class Runtime:
    build: Build
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / "bin/python"

    @cached_property
    def dependencies(self) -> Path:
        """The shared layer's site-packages."""
        return Path((self.folder / _LAYER_LINK).read_text())

    @property
    def dependencies_python(self) -> Path:
        """A Python that has Bub, and nothing of PowerContext."""
        return self.dependencies.parents[2] / "bin/python"

    @property
    def runner_sdk(self) -> Path:
        return self.folder / "runner-sdk"

    @cached_property
    def versions(self) -> dict[str, str]:
        installed = (*self.dependencies.glob("*.dist-info"), *(self.folder / SITE_PACKAGES).glob("*.dist-info"))
        return {name.replace("_", "-"): version for name, version in (info.stem.split("-", 1) for info in installed)}


def ensure_runtime(build: Build, supervisor: Supervisor, announce: Announce) -> Runtime:
    recipe = [_PLACE, str(cache_folder()), *map(file_sha256, (PINS, AGENT_REQUIREMENTS, Path(__file__)))]
    key = f"{build.identity[:12]}-{digest_of([build.identity, recipe])[:10]}"
    fill = _Builder(build, supervisor, announce).fill
    while True:
        runtime = Runtime(build, cached("runtimes", key, f"the runtime for PowerContext {build.label}", fill, announce))
        if is_ready(runtime.dependencies.parents[2]):
            return runtime
        (runtime.folder / READY).unlink(missing_ok=True)  # its shared layer was removed, so build both again


@dataclass(frozen=True)
class _Builder:
    build: Build
    supervisor: Supervisor
    announce: Announce

    def fill(self, folder: Path) -> None:
        work = self.supervisor.folder("build")
        core, plugin = self._sources(work)
        layer = self._dependency_layer(work, core, plugin)
        self._uv("venv", "--python", BASE_PYTHON, "--no-project", folder)
        self._install("--python", folder, core.replace("[server,cli,seekdb]", ""), plugin)
        self._install("--python", folder, "--target", folder / "runner-sdk", RUNNER_SDK)
        (folder / _LAYER_LINK).write_text(str(layer / SITE_PACKAGES))

    def _sources(self, work: Path) -> tuple[str, str]:
        """Requirements for the server and for the plugin, both from the same source."""
        match self.build:
            case Release(version):
                # The plugin is published only inside the source package. A lock file says where the index keeps that.
                (work / "release.in").write_text(f"powercontext=={version}")
                self._compile(work / "release.in", "--no-deps", "--output-file", work / "pylock.toml")
                (package,) = tomllib.loads((work / "pylock.toml").read_text())["packages"]
                if "sdist" not in package:
                    raise SetupError(f"The package index has no source package of PowerContext {version}.")
                archive = package["sdist"].get("url") or (work / package["sdist"]["path"]).as_uri()
                plugin = f"powercontext-bub @ {archive}#subdirectory={PLUGIN_FOLDER}"
                return f"powercontext[server,cli,seekdb]=={version}", plugin
            case Checkout(folder, identity):
                source = snapshot_checkout(folder, work / "source")
                if source_digest(source) != identity:
                    raise SetupError(f"{folder} changed while it was being built. Run the command again.")
                self._declare_version(source, folder)
            case GitCommit(url, commit):
                clone = work / "clone"
                self._git(work, "clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, clone)
                self._git(clone, "fetch", "--quiet", "origin", commit)
                self._git(clone, "checkout", "--quiet", commit)
                source = snapshot_checkout(clone, work / "source")
                self._declare_version(source, clone)
        plugin = f"powercontext-bub @ {(source / PLUGIN_FOLDER).as_uri()}"
        return f"powercontext[server,cli,seekdb] @ {source.as_uri()}", plugin

    def _declare_version(self, snapshot: Path, checkout: Path) -> None:
        """The build takes its version from git or from PKG-INFO, and a snapshot has no git."""
        if not (snapshot / "PKG-INFO").exists():
            tags = (
                self._git(checkout, "tag", "--merged", "HEAD", "--sort=-v:refname")
                if (checkout / ".git").exists()
                else ""
            )
            nearest = re.search(r"^(?:powercontext-)?v?(\d+\.\d+\.\d+)$", tags, re.MULTILINE)
            version = f"{nearest[1] if nearest else '0.0.0'}+{self.build.identity[:8]}"
            (snapshot / "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: powercontext\nVersion: {version}\n")

    def _dependency_layer(self, work: Path, core: str, plugin: str) -> Path:
        (work / "wanted.in").write_text(f"{core}\n{plugin}\n")
        # uv prefers the versions already in its output file, so the pins hold wherever this build allows them.
        resolved = Path(shutil.copy(PINS, work / "resolved.txt"))
        self._compile(
            *(work / "wanted.in", AGENT_REQUIREMENTS, "--output-file", resolved, "--no-header", "--no-annotate"),
            *("--overrides", AGENT_REQUIREMENTS),  # the 1.3 plugin declares an older Bub than it needs
            *("--no-emit-package", "powercontext", "--no-emit-package", "powercontext-bub"),
        )

        def fill_layer(folder: Path) -> None:
            self._uv("venv", "--python", BASE_PYTHON, "--no-project", folder)
            self._install("--python", folder, "--requirements", resolved)

        key = digest_of([_PLACE, resolved.read_text()])
        return cached("dependencies", key, "PowerContext's and Bub's dependencies", fill_layer, self.announce)

    def _compile(self, *arguments: str | Path) -> None:
        self._uv("pip", "compile", "--python", BASE_PYTHON, "--no-sources", *arguments)

    def _install(self, *arguments: str | Path) -> None:
        self._uv("pip", "install", "--no-deps", "--no-sources", "--compile-bytecode", *arguments)

    def _uv(self, *arguments: str | Path) -> None:
        run_uv(self.supervisor, f"Building PowerContext {self.build.label}", *arguments)

    def _git(self, folder: Path, *arguments: str | Path) -> str:
        return self.supervisor.run(f"git {arguments[0]}", ["git", *arguments], env=git_environment(), cwd=folder)


def run_uv(supervisor: Supervisor, purpose: str, *arguments: str | Path) -> None:
    from uv import find_uv_bin

    index = setting("POWERCONTEXT_E2E_PIP_INDEX_URL") or setting("PIP_INDEX_URL")
    env = {**({"UV_DEFAULT_INDEX": index} if index else {}), **os.environ}
    supervisor.run(f"{purpose}: uv", [find_uv_bin(), "--quiet", *arguments], env=env, cwd=supervisor.scratch)


def snapshot_checkout(checkout: Path, destination: Path) -> Path:
    """Copies what a build reads, so that later edits cannot reach it."""
    destination.mkdir()
    for entry in checkout.iterdir():
        if entry.is_file() and not entry.name.startswith("."):
            shutil.copy(entry, destination)
    for name in ("src", "LICENSES", PLUGIN_FOLDER):
        if (checkout / name).is_dir():
            shutil.copytree(checkout / name, destination / name, ignore=shutil.ignore_patterns("__pycache__", ".venv"))
    return destination
