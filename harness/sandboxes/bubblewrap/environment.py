"""Harbor's view of a bubblewrap sandbox.

No host folder is writable from inside. Files are read and written by the sandbox's own first process, so a link that an
agent makes can lead nowhere else.
"""

import asyncio
import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath
from typing import cast

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.trial.config import EnvironmentConfig, ResourceMode

from harness.errors import SetupError
from harness.sandboxes.bubblewrap.sandbox import Bubblewrap
from harness.sandboxes.needs import READ_ONLY_ERROR
from harness.sandboxes.sandbox import import_path, open_sandbox
from harness.sandboxes.task_scripts import SYSTEM_FOLDERS

_VERIFIER_LOG = "/logs/verifier/test-stdout.txt"
_READ_ONLY = (*SYSTEM_FOLDERS, "/etc", "/dev", sys.base_prefix)
_SYSTEM_PATH = rf"(?<![A-Za-z])((?:{'|'.join(map(re.escape, _READ_ONLY))})/[\w./+-]*)"
# The kernel tells only the program whose write it refuses, so what that program printed is all there is to go by.
_REFUSED_WRITE = re.compile(rf"{_SYSTEM_PATH}\S{{0,8}}: {READ_ONLY_ERROR}|{READ_ONLY_ERROR}\W+{_SYSTEM_PATH}")


class BubblewrapEnvironment(BaseEnvironment):
    @staticmethod
    def type() -> str:
        return "bubblewrap"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    def _validate_definition(self) -> None:
        self._sandbox = cast(Bubblewrap, open_sandbox.get())
        self._needs = self._sandbox.needs

    async def start(self, force_build: bool) -> None:
        await self._sandbox.begin()
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        """The collector, which opened the sandbox, closes it."""

    async def reset_between_steps(self) -> None:
        if (lasting := self._needs.outlasts_a_step) != "every file":
            await self._sandbox.operate("reset", self._needs.workdir if lasting == "the working folder" else None)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        merged = {**self._needs.env, **(self._merge_env(env) or {})}
        done = await asyncio.wait_for(
            self._sandbox.run(command, cwd=cwd or self._needs.workdir, env=merged), timeout_sec
        )
        stdout, stderr = (output.decode(errors="replace") for output in (done.stdout, done.stderr))
        if self._needs.watch_for_refused_writes:
            await self._fail_on_a_refused_write(stdout, stderr)
        return ExecResult(stdout=stdout, stderr=stderr, return_code=done.status)

    async def _fail_on_a_refused_write(self, *outputs: str) -> None:
        logs = [self._sandbox.shell_log, _VERIFIER_LOG]
        logged = await self._sandbox.operate("lines_with", logs, READ_ONLY_ERROR.encode())
        for text in (*outputs, *(line.decode(errors="replace") for line in logged)):
            if READ_ONLY_ERROR in text and (found := _REFUSED_WRITE.search(text)):
                path = found[1] or found[2]
                raise SetupError(f"This task needs a container, for its write to {path}. Pass --sandbox docker.")

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        source, target = Path(source_path), PurePosixPath(target_path)
        await self._sandbox.operate("write_files", str(target.parent), [_packed(source, target.name)])

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        files = [_packed(path, str(path.relative_to(source_dir))) for path in sorted(Path(source_dir).rglob("*"))]
        await self._sandbox.operate("write_files", target_dir, files)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        _save(Path(target_path), await self._sandbox.operate("read_file", source_path))

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        Path(target_dir).mkdir(parents=True, exist_ok=True)
        for name, _, content in await self._sandbox.operate("read_files", source_dir):
            _save(Path(target_dir, name), content)

    # Harbor would start a shell for each of these.

    async def empty_dirs(self, dirs: Sequence[str | PurePath], *, chmod: bool = True) -> None:
        await self._sandbox.operate("empty_folders", [str(folder) for folder in dirs])

    async def is_dir(self, path: str, user: str | int | None = None) -> bool:
        return bool(await self._sandbox.operate("is_folder", path))


CONFIG = EnvironmentConfig(
    import_path=import_path(BubblewrapEnvironment),
    cpu_enforcement_policy=ResourceMode.IGNORE,  # the sandbox holds its limits by itself
    memory_enforcement_policy=ResourceMode.IGNORE,
)


def _packed(path: Path, name: str) -> tuple[str, int, bytes | None]:
    return name, path.stat().st_mode & 0o777, None if path.is_dir() else path.read_bytes()


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
