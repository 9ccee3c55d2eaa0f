"""The Docker sandbox. Harbor starts each container; this gives it the agent and the gateway, and sees that it goes."""

import json
import secrets
import shutil
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from harness.errors import SetupError
from harness.plumbing.processes import Supervisor
from harness.sandboxes.bubblewrap.mounts import KIT
from harness.sandboxes.guest.forkserver import SOCKETS
from harness.sandboxes.guest.tunnel import READY, Tunnel
from harness.sandboxes.needs import Network, TaskNeeds
from harness.system.servers.private import free_ports

CONTAINER_HOME = f"{SOCKETS}/home"
START_AGENT = f"{KIT}/start-agent"
END_AGENT_PROCESSES = f"{KIT}/python3 -I -S {KIT}/guest/container.py sweep"

_AGENT_MB = 512  # a container's limit on memory covers Bub and Harbor's runner too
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
_USAGE = """
container=$(docker compose --project-name "$1" ps --all --quiet main)
docker inspect --size --format '{{.State.OOMKilled}} {{json .SizeRw}}' "$container"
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


@dataclass(frozen=True)
class Container:
    """What one run's container will be given. Harbor starts it."""

    network: Network
    needs: TaskNeeds
    prefix: str
    """Begins the name of every Compose project of this run."""
    overlay: Path
    port: int
    """The gateway's, on the container's own loopback."""
    listener: socket.socket
    supervisor: Supervisor
    until_the_end: ExitStack

    @property
    def description(self) -> str:
        return f"docker, {_NETWORKS[self.network]}"

    @property
    def gateway_url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect_gateway(self, project: str) -> None:
        """Opens a tunnel from the started container's loopback to our listener."""
        script = f"mkdir -p -m 1777 {SOCKETS} && exec {KIT}/python3 -I -S {KIT}/guest/tunnel.py {self.port}"
        command = ["docker", "compose", "--project-name", project, "exec", "-T", "-u", "root", "-w", "/", "main"]
        log = self.overlay.with_name("tunnel.log")
        with log.open("wb") as errors:  # it needs no tether: it ends when its input does
            inner = subprocess.Popen(
                [*command, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
            )
        assert inner.stdin and inner.stdout
        self.until_the_end.callback(inner.wait)
        self.until_the_end.callback(inner.stdin.close)
        if (said := inner.stdout.readline()) != READY:
            cause = (said + log.read_bytes()).decode(errors="replace").strip()
            raise SetupError(f"The agent's Python did not start in the container: {cause}")
        threading.Thread(target=Tunnel(inner.stdout, inner.stdin).deliver, args=(self._connect,), daemon=True).start()

    def usage(self, project: str) -> tuple[bool, int]:
        """Whether the container has run out of memory, and how many bytes it has stored."""
        found = self.supervisor.run("`docker inspect`", ["sh", "-c", _USAGE, "sh", project])
        ran_out_of_memory, stored = found.split()[-2:]
        return ran_out_of_memory == "true", int(stored)

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect_ex(str(self.overlay.with_name("gateway")))  # fails only once the run is over
        return connection


# Harbor builds environments from a configuration that it also writes to disk, so live objects travel beside it.
open_container: ContextVar[Container] = ContextVar("open_container")


class Containers:
    """Prepares containers, and sees that none outlives the harness, even when it is killed."""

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
    def open(self, mounts: Mapping[str, Path], needs: TaskNeeds) -> Iterator[Container]:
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
            (port,) = free_ports(1)
            yield Container(network, needs, self.prefix, overlay, port, listener, self._supervisor, stack)

    def close(self) -> None:
        self._janitor.communicate(b"" if self._in_use else b"calm\n")
