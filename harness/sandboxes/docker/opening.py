"""Prepares containers, and sees that none outlives the harness, even when it is killed."""

import json
import secrets
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.errors import SetupError
from harness.plumbing.processes import Supervisor
from harness.sandboxes.needs import Network, TaskNeeds
from harness.sandboxes.sandbox import Sandbox, import_path

_AGENT_MB = 512  # a container's limit on memory covers the agent too
_NETWORKS: dict[Network, str] = {
    "no-network": "no network but the gateway",
    "public": "public network",
    "managed": "the task's own network policy",
}
# Waits for the harness to end. Unless told that all is calm, it looks twice: the engine may be creating a container.
_JANITOR = """
label='{{.Label "com.docker.compose.project"}}'
remove() {
    projects=$(docker ps --all --format "$label"; docker network ls --format "$label")
    for name in $(echo "$projects" | grep "^$1" | sort -u); do
        docker compose --project-name "$name" down --timeout 0 --volumes
    done
    for image in $(docker images --format '{{.Repository}}' "$1*"); do
        docker rmi "$image"
    done
}
read -r calm
remove "$1"
[ -n "$calm" ] || { sleep 2; remove "$1"; }
"""


def require_docker(supervisor: Supervisor) -> None:
    if not shutil.which("docker"):
        raise SetupError("Docker is not installed. Install it, with its Compose plugin.")
    try:
        supervisor.run("`docker compose version`", ["docker", "compose", "version"])
    except SetupError:
        raise SetupError("Docker has no Compose plugin. Install it (`apt install docker-compose-v2`).") from None
    try:
        supervisor.run("`docker ps`", ["docker", "ps", "--quiet", "--latest"])
    except SetupError as error:
        raise SetupError(f"No Docker engine answers. Start one, or set DOCKER_HOST.\n{error}") from None


class Containers:
    def __init__(self, supervisor: Supervisor) -> None:
        require_docker(supervisor)
        self._supervisor = supervisor
        self.prefix = f"pc-e2e-{secrets.token_hex(4)}-"
        """Every Compose project whose name begins with this is removed at the end."""
        self._in_use: set[Path] = set()
        self._janitor = subprocess.Popen(
            ["sh", "-c", _JANITOR, "sh", self.prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )

    @contextmanager
    def open(self, mounts: Mapping[str, Path], needs: TaskNeeds) -> Iterator[Sandbox]:
        from harbor.models.trial.config import EnvironmentConfig

        from harness.sandboxes.docker.container import Container
        from harness.sandboxes.docker.environment import ContainerEnvironment

        network = needs.network
        folder = self._supervisor.folder("c")  # a socket's path must be short
        main = {
            "volumes": [
                {"type": "bind", "source": str(source).replace("$", "$$"), "target": target, "read_only": True}
                for target, source in mounts.items()
            ],
            **dict.fromkeys(("mem_limit", "memswap_limit"), f"{needs.limits.memory_mb + _AGENT_MB}m"),
            "stop_grace_period": "0s",  # Harbor's first process ignores SIGTERM, which would cost ten seconds
            **({"network_mode": "none"} if network == "no-network" else {}),
        }
        (overlay := folder / "compose.json").write_text(json.dumps({"services": {"main": main}}))
        self._in_use.add(folder)
        with ExitStack() as stack:
            stack.callback(self._in_use.remove, folder)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            listener = stack.enter_context(socket.create_server(str(folder / "gateway"), family=socket.AF_UNIX))
            config = EnvironmentConfig(import_path=import_path(ContainerEnvironment), extra_docker_compose=[overlay])
            description = f"docker, {_NETWORKS[network]}"
            yield Container(description, listener, config, needs, self.prefix, folder, self._supervisor, stack)

    def close(self) -> None:
        self._janitor.communicate(b"" if self._in_use else b"calm\n")
