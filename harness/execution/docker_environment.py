"""Harbor's own Docker environment, with the agent started inside. It overrides some of Harbor's private names."""

from pathlib import Path
from typing import Any

from harbor.environments.base import ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.docker.docker import DockerEnvironment, _sanitize_docker_compose_project_name
from harbor.environments.docker.docker_unix import UnixOps

from harness.errors import SetupError
from harness.execution.docker import START_AGENT, open_container
from harness.settings import NO_CALLS_HOME

_AGENT_SETTINGS = ("BUB_", "POWERCONTEXT_")


class ContainerEnvironment(DockerEnvironment):
    def __init__(self, *, session_id: str, **options: Any) -> None:
        self._container = open_container.get()
        self._hidden_settings: dict[str, str] = {}
        super().__init__(session_id=self._container.prefix + session_id, **options)
        self._image_build_locks = {}  # Harbor's are shared by all jobs, and ours each run on an event loop of their own
        self._platform = _RegularFilesOnly(self)  # type: ignore[assignment]

    def _requires_egress_control(self, **policies: Any) -> bool:  # type: ignore[override]
        # Docker cuts a lone container off by itself, with no need for Harbor's firewall and its images.
        return self._container.network == "managed" and super()._requires_egress_control(**policies)

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        stock = super().capabilities
        return stock.model_copy(update={"disable_internet": True}) if self._container.network == "no-network" else stock

    async def start(self, force_build: bool) -> None:
        await super().start(force_build)
        if not self.extra_docker_compose_paths:  # a verifier's own container, where no agent runs
            return
        self._container.connect_gateway(_sanitize_docker_compose_project_name(self.session_id))
        for user in self._container.needs.agent_users:
            started = await self.exec(START_AGENT, cwd="/", env=NO_CALLS_HOME, user=user)
            if started.return_code:
                raise SetupError(f"The agent did not start in the container: {_tail(started)}")

    async def _compose_exec(self, command: str, *, env: dict[str, str] | None, **options: Any) -> ExecResult:
        self._hidden_settings = {name: value for name, value in (env or {}).items() if name.startswith(_AGENT_SETTINGS)}
        try:
            return await super()._compose_exec(command, env=env, **options)
        finally:
            self._hidden_settings = {}

    def _compose_env_vars(self, include_os_env: bool = True) -> dict[str, str]:
        return super()._compose_env_vars(include_os_env) | self._hidden_settings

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
