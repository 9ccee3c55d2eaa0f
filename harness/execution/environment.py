"""Harbor's view of a bubblewrap sandbox.

No host folder is writable from inside. Files cross as tar streams, packed and unpacked in the sandbox, so a link that
an agent makes can lead nowhere else.
"""

import asyncio
import io
import shlex
import tarfile
from contextvars import ContextVar
from pathlib import Path, PurePosixPath

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

from harness.errors import SetupError
from harness.execution.bubblewrap import Sandbox
from harness.execution.task_needs import TaskNeeds

# Harbor builds environments from a configuration that it also writes to disk, so live objects travel beside it.
open_sandbox: ContextVar[tuple[Sandbox, TaskNeeds]] = ContextVar("open_sandbox")


class BubblewrapEnvironment(BaseEnvironment):
    @staticmethod
    def type() -> str:
        return "bubblewrap"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    def _validate_definition(self) -> None:
        self._sandbox, self._needs = open_sandbox.get()

    async def start(self, force_build: bool) -> None:
        await self._checked(f"mkdir -p {shlex.quote(self._needs.workdir)}")
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        """The collector, which opened the sandbox, closes it."""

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
        return ExecResult(stdout=stdout, stderr=stderr, return_code=done.status)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        target = PurePosixPath(target_path)
        await self._upload(Path(source_path), target.name, str(target.parent))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await self._upload(Path(source_dir), ".", target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        content = await self._checked(f"test -f {shlex.quote(source_path)} && cat -- {shlex.quote(source_path)}")
        Path(target_path).parent.mkdir(parents=True, exist_ok=True)
        Path(target_path).write_bytes(content)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        packed = await self._checked(f"tar -cf - -C {shlex.quote(source_dir)} .")
        Path(target_dir).mkdir(parents=True, exist_ok=True)
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
            archive.extractall(target_dir, [each for each in archive if each.isfile()], filter="data")

    async def _upload(self, source: Path, name: str, folder: str) -> None:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(source.resolve(), name)
        quoted = shlex.quote(folder)
        await self._checked(
            f"test -d {quoted} || mkdir -p {quoted}; tar --no-same-owner -xf - -C {quoted}", packed.getvalue()
        )

    async def _checked(self, command: str, stdin: bytes = b"") -> bytes:
        done = await self._sandbox.run(command, cwd="/", env={}, stdin=stdin)
        if done.status:
            raise SetupError(f"`{command}` failed in the sandbox: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout
