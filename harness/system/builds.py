"""What `--powercontext` names: a release, a checkout or a git commit, each with an identity that follows its code."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.config import Config
from harness.errors import InputError, SetupError
from harness.plumbing.digests import digest_of, file_sha256, is_bytecode, tree_digest

PINNED_RELEASE = "1.4.1"
OLDEST_RELEASE = (1, 3)
PLUGIN_FOLDER = "integrations/bub"

_VERSION = re.compile(r"v?(\d+)\.(\d+)(\.\d+)?((?:(?:a|b|rc|\.post|\.dev)\d+)*)")
_GIT_URL = re.compile(r"(?:git\+)?(?P<url>[a-z+]+://[^/]*/[^@#]+|[\w.-]+@[\w.-]+:[^@#]+)(?:[@#](?P<ref>.+))?")


@dataclass(frozen=True)
class Release:
    version: str

    @property
    def identity(self) -> str:
        return self.version

    @property
    def label(self) -> str:
        return self.version


@dataclass(frozen=True)
class Checkout:
    folder: Path
    identity: str

    @property
    def label(self) -> str:
        return f"checkout {self.folder.name} ({self.identity[:8]})"


@dataclass(frozen=True)
class GitCommit:
    url: str
    identity: str

    @property
    def label(self) -> str:
        return f"commit {self.identity[:12]}"


type Build = Release | Checkout | GitCommit


def resolve_build(text: str | Build | None, config: Config) -> Build:
    if not isinstance(text, str):
        return text or Release(PINNED_RELEASE)
    if version := _VERSION.fullmatch(text):
        if (int(version[1]), int(version[2])) < OLDEST_RELEASE:
            raise InputError(f"PowerContext {text} has another Memory API. Use 1.3.0 or later.")
        return Release(f"{version[1]}.{version[2]}{version[3] or '.0'}{version[4]}")
    if (folder := Path(text).expanduser()).is_dir():
        for needed in ("pyproject.toml", "src/powercontext", f"{PLUGIN_FOLDER}/pyproject.toml"):
            if not (folder / needed).exists():
                raise InputError(f"--powercontext {text}: not a PowerContext checkout, as it has no {needed}.")
        return Checkout(folder.resolve(), source_digest(folder))
    if git := _GIT_URL.fullmatch(text):
        return GitCommit(git["url"], _commit(git["url"], git["ref"] or "HEAD", config))
    raise InputError(f"--powercontext {text}: not a version (1.4.1), an existing folder, or a git URL (URL[@REF]).")


def source_digest(checkout: Path) -> str:
    """Covers what goes into the server and the plugin, committed or not."""
    return digest_of([_project_digest(project) for project in (checkout, checkout / PLUGIN_FOLDER)])


def _project_digest(project: Path) -> list[object]:
    """The sources, and the files beside them that a build reads. Prose and stray logs change no build."""
    settings = (project / "pyproject.toml").read_text(encoding="utf-8", errors="replace")
    read_by_a_build = [
        path
        for path in sorted(project.iterdir())
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".md"
        if path.suffix in (".py", ".toml", ".cfg", ".in") or path.name == "PKG-INFO" or f'"{path.name}"' in settings
    ]
    source = tree_digest(project / "src", is_bytecode)
    return [source, {path.name: file_sha256(path) for path in read_by_a_build}]


def git_environment(config: Config) -> dict[str, str]:
    return {**config.variables, "GIT_TERMINAL_PROMPT": "0"}


def _commit(url: str, ref: str, config: Config) -> str:
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        return ref
    from harness.plumbing.processes import Supervisor

    try:
        with Supervisor(config) as supervisor:
            listing = supervisor.run(
                "git", ["git", "ls-remote", "--", url, ref, f"{ref}^{{}}"], env=git_environment(config)
            )
    except SetupError as error:
        raise InputError(f"--powercontext {url}: {error}") from None
    commits = {name: commit for commit, name in re.findall(r"^([0-9a-f]{40})\t(.+)$", listing, re.MULTILINE)}
    for name in (ref, f"refs/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits:
            return str(commits[name])
    raise InputError(f"--powercontext {url}: has no branch or tag '{ref}'. Give a commit as all of its 40 digits.")
