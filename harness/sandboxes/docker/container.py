"""The Docker sandbox. Harbor starts the container, and this connects it to the gateway."""

import re
import socket
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harbor.models.trial.config import EnvironmentConfig

from harness.errors import SetupError
from harness.plumbing.processes import Supervisor
from harness.sandboxes.guest.forkserver import SOCKETS
from harness.sandboxes.guest.tunnel import READY, Tunnel
from harness.sandboxes.kit import KIT
from harness.sandboxes.needs import TaskNeeds
from harness.system.servers.private import free_ports

_FIND = 'container=$(docker ps -aq -f "label=com.docker.compose.project=$1" -f label=com.docker.compose.service=main)'
# Docker 20.10 says OOMKilled only of a container that has stopped, so the kernel's own count is read too.
_USAGE = """
docker inspect --size --format 'killed {{.State.OOMKilled}} stored {{json .SizeRw}}' "$container" || exit
docker exec -u 0 -w /sys/fs/cgroup "$container" sh -c 'echo logs $(du -sb /logs); cat memory.events memory/*oom_control'
true
"""


@dataclass
class Container:
    description: str
    listener: socket.socket
    harbor_environment: EnvironmentConfig
    needs: TaskNeeds
    prefix: str
    """Begins the name of every Compose project of this run."""
    folder: Path
    supervisor: Supervisor
    until_the_end: ExitStack
    home = f"{SOCKETS}/home"
    # Only the agent's own: a container may run services, or share the host's processes.
    end_processes = f"{KIT}/python3 -I -S {KIT}/guest/container.py sweep || exit\n"

    def __post_init__(self) -> None:
        (self.port,) = free_ports(1)
        self.gateway_url = f"http://127.0.0.1:{self.port}"

    def connect_gateway(self, project: str) -> None:
        """Opens a tunnel from the started container's loopback to our listener."""
        script = f"mkdir -p -m 1777 {SOCKETS} && exec {KIT}/python3 -I -S {KIT}/guest/tunnel.py {self.port}"
        command = ["docker", "compose", "--project-name", project, "exec", "-T", "-u", "root", "-w", "/", "main"]
        log = self.folder / "tunnel.log"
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

    def usage(self, project: str) -> tuple[bool, int, int]:
        """Whether the container has run out of memory, and how many bytes it holds outside /logs and inside."""
        found = dict(re.findall(r"\b(killed|stored|logs|oom_kill) (\w+)", self.shell(project, _USAGE)))
        logs = int(found.get("logs", 0))
        return found["killed"] == "true" or found.get("oom_kill", "0") != "0", int(found["stored"]) - logs, logs

    def shell(self, project: str, script: str) -> str:
        """Runs a script on this machine, with the ID of the project's main container in `$container`."""
        return self.supervisor.run("Docker", ["sh", "-c", f"{_FIND}\n{script}", "sh", project], cwd=self.folder)

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect_ex(str(self.folder / "gateway"))  # fails only once the run is over
        return connection
