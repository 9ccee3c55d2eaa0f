"""Harbor's own Docker environment, with the agent started inside. It overrides some of Harbor's private names."""

import asyncio
import shlex
from pathlib import Path
from typing import Any, cast

from harbor.environments.base import ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.docker.docker import DockerEnvironment, _sanitize_docker_compose_project_name
from harbor.environments.docker.docker_unix import UnixOps

from harness.config import NO_CALLS_HOME
from harness.errors import SetupError
from harness.sandboxes.docker.container import Container
from harness.sandboxes.docker.mounts import START_AGENT
from harness.sandboxes.sandbox import open_sandbox
from harness.sandboxes.variables import agent_variables, compose_variables

_SECONDS_BETWEEN_CHECKS = 2


class ContainerEnvironment(DockerEnvironment):
    def __init__(self, *, session_id: str, **options: Any) -> None:
        self._container = cast(Container, open_sandbox.get())
        self._hidden_settings: dict[str, str] = {}
        super().__init__(session_id=self._container.prefix + session_id, **options)
        self._project = _sanitize_docker_compose_project_name(self.session_id)
        self._image_build_locks = {}  # Harbor's are shared by all jobs, and ours each run on an event loop of their own
        self._platform = _RegularFilesOnly(self)  # type: ignore[assignment]

    def _requires_egress_control(self, **policies: Any) -> bool:  # type: ignore[override]
        # Docker cuts a lone container off by itself, with no need for Harbor's firewall and its images.
        return self._container.needs.network == "managed" and super()._requires_egress_control(**policies)

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        stock = super().capabilities
        return (
            stock.model_copy(update={"disable_internet": True})
            if self._container.needs.network == "no-network"
            else stock
        )

    async def start(self, force_build: bool) -> None:
        await super().start(force_build)
        if not self.extra_docker_compose_paths:  # a verifier's own container, where no agent runs
            return
        await self._start_agent()

    async def reset_between_steps(self) -> None:
        """Replaces the container with a new one from the same image."""
        if (lasting := self._container.needs.outlasts_a_step) == "every file":
            return
        workdir = shlex.quote(((await self.exec("pwd")).stdout or "/").strip())
        if keeps_workdir := lasting == "the working folder":
            if workdir == "/":
                raise SetupError("In a container, a paired task needs a WORKDIR other than /.")
            # It stays an archive on this machine, where a link in it must lead nowhere.
            self._container.shell(self._project, f'docker cp "$container":{workdir}/. - > workdir.tar')
        await self._run_docker_compose_command(["down", "--volumes", "--remove-orphans"])
        await self._run_docker_compose_command(["up", *self.runtime().up_args])
        await self._as_root("mkdir -p -m 777 /logs/{agent,verifier,artifacts}")
        if keeps_workdir:
            await self._as_root(f"mkdir -p {workdir} && rm -rf {workdir}/*")
            self._container.shell(self._project, f'docker cp - "$container":{workdir} < workdir.tar')
        await self._start_agent()

    async def _as_root(self, command: str) -> None:
        if (done := await self.exec(f"shopt -s dotglob && {command}", cwd="/", user="root")).return_code:
            raise SetupError(f"The container could not be reset between steps: {_tail(done)}")

    async def _start_agent(self) -> None:
        self._container.connect_gateway(self._project)
        for user in self._container.needs.agent_users:
            started = await self.exec(START_AGENT, cwd="/", env=NO_CALLS_HOME, user=user)
            if started.return_code:
                raise SetupError(f"The agent did not start in the container: {_tail(started)}")

    async def _compose_exec(self, command: str, *, env: dict[str, str] | None, **options: Any) -> ExecResult:
        self._hidden_settings = {name: value for name, value in (env or {}).items() if name in agent_variables.get()}
        running = asyncio.ensure_future(super()._compose_exec(command, env=env, **options))
        try:
            while True:
                finished, _ = await asyncio.wait([running], timeout=_SECONDS_BETWEEN_CHECKS)
                await self._enforce_limits()
                if finished:
                    return running.result()
        finally:
            running.cancel()
            self._hidden_settings = {}

    async def _enforce_limits(self) -> None:
        """Docker holds the limit on memory, but can limit storage only on XFS."""
        ran_out_of_memory, stored, logged = await asyncio.to_thread(self._container.usage, self._project)
        limits = self._container.needs.limits
        if ran_out_of_memory:
            raise limits.passed("memory")
        if stored > limits.in_bytes["storage"]:
            raise limits.passed("storage")
        if logged > limits.in_bytes["output"]:
            raise limits.passed("output")

    async def _collect_buffered_output(  # type: ignore[override]
        self, process: asyncio.subprocess.Process, **options: Any
    ) -> ExecResult:
        """Harbor's own would keep all that a command prints."""
        limits, printed = self._container.needs.limits, bytearray()
        assert process.stdout
        if process.stdin:
            process.stdin.write(options["stdin_data"])
            process.stdin.close()
        try:
            async with asyncio.timeout(options["timeout_sec"] or None):
                while chunk := await process.stdout.read(2**16):
                    printed += chunk
                    if len(printed) > limits.in_bytes["output"]:
                        raise limits.passed("output")
                return ExecResult(stdout=printed.decode(errors="replace") or None, return_code=await process.wait())
        finally:
            if process.returncode is None:
                process.kill()

    def _compose_env_vars(self, include_os_env: bool = True) -> dict[str, str]:
        users = compose_variables.get() if include_os_env else {}
        return users | super()._compose_env_vars(include_os_env=False) | self._hidden_settings

    async def _run_docker_compose_command(  # type: ignore[override]
        self, command: list[str], check: bool = True, **options: Any
    ) -> ExecResult:
        if self._container.supervisor.closed:
            raise RuntimeError("The run is ending.")
        # Every user of the machine can read a command line, so keys and tokens are passed by name.
        names = {f"{name}={value}": name for name, value in self._hidden_settings.items()}
        result = await super()._run_docker_compose_command(
            [names.get(part, part) for part in command], False, **options
        )
        if check and result.return_code:
            raise RuntimeError(f"`docker compose {command[0]}` failed: {_tail(result)}")
        return result


class _RegularFilesOnly(UnixOps):
    """Docker copies a link out as a link, which would then lead to the host's own files."""

    async def download_file(self, source_path: str, target_path: Path | str, service: str | None = None) -> None:
        await super().download_file(source_path, target_path, service)
        _keep_regular_files(Path(target_path))

    async def download_dir(self, source_dir: str, target_dir: Path | str, service: str | None = None) -> None:
        try:
            await super().download_dir(source_dir, target_dir, service)
        finally:
            _keep_regular_files(Path(target_dir))


def _keep_regular_files(path: Path) -> None:
    if path.is_symlink() or not (path.is_file() or path.is_dir()):
        path.unlink(missing_ok=True)
    elif path.is_dir():
        for entry in path.iterdir():
            _keep_regular_files(entry)


def _tail(result: ExecResult) -> str:
    return "\n".join((result.stdout or "").strip().splitlines()[-12:])
