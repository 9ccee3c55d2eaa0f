"""The runtime: a virtual environment with one PowerContext build, an agent, and the build's plugin for it.

Third-party packages lie in a layer of their own that builds share, and an edited checkout starts from a copy of
its last runtime.
"""

import re
import shutil
import sys
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.errors import SetupError
from harness.plumbing.cache import READY, Announce, cached, is_ready
from harness.plumbing.digests import digest_of, file_sha256
from harness.plumbing.processes import Supervisor
from harness.system import runtime_reuse
from harness.system.builds import PLUGIN_FOLDER, Build, Checkout, GitCommit, Release, git_environment, source_digest
from harness.system.runtime_reuse import Origin

PINS = Path(__file__).with_name("pins.txt")
BASE_PYTHON = Path(sys.executable).resolve()
SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
_LAYER_LINK = f"{SITE_PACKAGES}/dependencies.pth"
_PLACE = [str(BASE_PYTHON), sys.version]  # a virtual environment works only with the interpreter that made it


@dataclass(frozen=True)
class AgentPackages:
    """What a host needs in the runtime."""

    plugin: str
    """The package that is installed from the build's own source."""
    pinned: Path
    """A requirements file. Its versions win over those that the plugin declares."""
    apart: dict[str, str]
    """Requirements that conflict with the rest, each by the folder of the runtime that it gets to itself."""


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

    def has_its_layer(self) -> bool:
        return is_ready(self.dependencies.parents[2])

    @cached_property
    def versions(self) -> dict[str, str]:
        installed = (*self.dependencies.glob("*.dist-info"), *(self.folder / SITE_PACKAGES).glob("*.dist-info"))
        return {name.replace("_", "-"): version for name, version in (info.stem.split("-", 1) for info in installed)}


def ensure_runtime(build: Build, agent: AgentPackages, supervisor: Supervisor, announce: Announce) -> Runtime:
    inputs = (PINS, agent.pinned, Path(__file__), Path(runtime_reuse.__file__))
    recipe = digest_of(
        [_PLACE, str(supervisor.config.cache_folder), agent.plugin, agent.apart, *map(file_sha256, inputs)]
    )
    key = f"{build.identity[:12]}-{digest_of([build.identity, recipe])[:10]}"
    fill = _Builder(build, agent, recipe, supervisor, announce).fill
    while True:
        runtime = Runtime(
            build,
            cached(supervisor.config, "runtimes", key, f"the runtime for PowerContext {build.label}", fill, announce),
        )
        if runtime.has_its_layer():
            return runtime
        (runtime.folder / READY).unlink(missing_ok=True)  # its shared layer was removed, so build both again


@dataclass(frozen=True)
class _Builder:
    build: Build
    agent: AgentPackages
    recipe: str
    supervisor: Supervisor
    announce: Announce

    def fill(self, folder: Path) -> None:
        work = self.supervisor.folder("build")
        if isinstance(self.build, Release):
            return self._install_all(folder, work, *self._release_requirements(self.build.version, work))
        checkout = self.build.folder if isinstance(self.build, Checkout) else self._clone(self.build, work)
        source = snapshot_checkout(checkout, work / "source")
        if isinstance(self.build, Checkout) and source_digest(source) != self.build.identity:
            raise SetupError(f"{checkout} changed while it was being built. Run the command again.")
        origin = Origin(self.recipe, runtime_reuse.file_digests(source))
        # The build takes its version from git or from PKG-INFO, and a snapshot has no git.
        version = None if (source / "PKG-INFO").exists() else self._version(checkout)
        if version:
            (source / "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: powercontext\nVersion: {version}\n")
        if not self._update_a_copy(folder, source, origin):
            plugin = f"{self.agent.plugin} @ {(source / PLUGIN_FOLDER).as_uri()}"
            self._install_all(folder, work, f"powercontext[server,cli] @ {source.as_uri()}", plugin)
        elif version:
            runtime_reuse.set_version(folder / SITE_PACKAGES, version)
        return origin.write(folder)

    def _install_all(self, folder: Path, work: Path, core: str, plugin: str) -> None:
        layer = self._dependency_layer(work, core, plugin)
        self._uv("venv", "--python", BASE_PYTHON, "--no-project", "--relocatable", folder)
        self._install("--python", folder, core.replace("[server,cli]", ""), plugin)
        for name, requirement in self.agent.apart.items():
            self._install("--python", folder, "--target", folder / name, requirement)
        (folder / _LAYER_LINK).write_text(str(layer / SITE_PACKAGES))

    def _update_a_copy(self, folder: Path, source: Path, origin: Origin) -> bool:
        """Copies an earlier runtime, and installs the edited modules in it. False if none is alike enough."""
        for earlier in (marker.parent for marker in folder.parent.glob(f"*/{READY}")):
            with suppress(FileNotFoundError):  # it is a release's, or was pruned just now
                edited = runtime_reuse.edited_modules(Origin.read(earlier), origin, earlier / SITE_PACKAGES)
                if edited is None or not (is_ready(earlier) and Runtime(self.build, earlier).has_its_layer()):
                    continue
                runtime_reuse.copy_runtime(earlier, folder)
                for name, place in edited.items():
                    runtime_reuse.install_module(source / name, folder / SITE_PACKAGES / place)
                return True
        return False

    def _release_requirements(self, version: str, work: Path) -> tuple[str, str]:
        """For the server and for the plugin, which is published only inside the source package."""
        (work / "release.in").write_text(f"powercontext=={version}")
        self._compile(work / "release.in", "--no-deps", "--output-file", work / "pylock.toml")
        (package,) = tomllib.loads((work / "pylock.toml").read_text())["packages"]
        if "sdist" not in package:
            raise SetupError(f"The package index has no source package of PowerContext {version}.")
        archive = package["sdist"].get("url") or (work / package["sdist"]["path"]).as_uri()
        plugin = f"{self.agent.plugin} @ {archive}#subdirectory={PLUGIN_FOLDER}"
        return f"powercontext[server,cli]=={version}", plugin

    def _clone(self, commit: GitCommit, work: Path) -> Path:
        clone = work / "clone"
        self._git(work, "clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", commit.url, clone)
        self._git(clone, "fetch", "--quiet", "origin", commit.identity)
        self._git(clone, "checkout", "--quiet", commit.identity)
        return clone

    def _version(self, checkout: Path) -> str:
        has_git = (checkout / ".git").exists()
        tags = self._git(checkout, "tag", "--merged", "HEAD", "--sort=-v:refname") if has_git else ""
        nearest = re.search(r"^(?:powercontext-)?v?(\d+\.\d+\.\d+)$", tags, re.MULTILINE)
        return f"{nearest[1] if nearest else '0.0.0'}+{self.build.identity[:8]}"

    def _dependency_layer(self, work: Path, core: str, plugin: str) -> Path:
        (work / "wanted.in").write_text(f"{core}\n{plugin}\n")
        # uv prefers the versions already in its output file, so the pins hold wherever this build allows them.
        resolved = Path(shutil.copy(PINS, work / "resolved.txt"))
        self._compile(
            *(work / "wanted.in", self.agent.pinned, "--output-file", resolved, "--no-header", "--no-annotate"),
            *("--overrides", self.agent.pinned),
            *("--no-emit-package", "powercontext", "--no-emit-package", self.agent.plugin),
        )

        def fill_layer(folder: Path) -> None:
            self._uv("venv", "--python", BASE_PYTHON, "--no-project", folder)
            self._install("--python", folder, "--requirements", resolved)

        key = digest_of([_PLACE, resolved.read_text()])
        return cached(
            self.supervisor.config,
            "dependencies",
            key,
            "PowerContext's and the agent's dependencies",
            fill_layer,
            self.announce,
        )

    def _compile(self, *arguments: str | Path) -> None:
        self._uv("pip", "compile", "--python", BASE_PYTHON, "--no-sources", *arguments)

    def _install(self, *arguments: str | Path) -> None:
        self._uv("pip", "install", "--no-deps", "--no-sources", "--compile-bytecode", *arguments)

    def _uv(self, *arguments: str | Path) -> None:
        run_uv(self.supervisor, f"Building PowerContext {self.build.label}", *arguments)

    def _git(self, folder: Path, *arguments: str | Path) -> str:
        return self.supervisor.run(
            f"git {arguments[0]}", ["git", *arguments], env=git_environment(self.supervisor.config), cwd=folder
        )


def run_uv(supervisor: Supervisor, purpose: str, *arguments: str | Path) -> None:
    from uv import find_uv_bin

    config = supervisor.config
    index = config.setting("POWERCONTEXT_E2E_PIP_INDEX_URL") or config.setting("PIP_INDEX_URL")
    env = {**({"UV_DEFAULT_INDEX": index} if index else {}), **config.variables}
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
