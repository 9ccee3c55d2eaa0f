"""`acceptance`, with an OceanBase from compose.yaml for as long as it runs, if it needs one and was given none."""

import argparse
import os
import secrets
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from harness.config import Config
from harness.errors import SetupError
from harness.plumbing.processes import Supervisor
from harness.sandboxes.docker.opening import Containers
from harness.system.databases.oceanbase import URL_SETTING
from harness.system.servers.private import free_ports

ROOT = Path(__file__).resolve().parent.parent
ACCEPTANCE = [str(Path(sys.executable).with_name("powercontext-e2e")), "acceptance", *sys.argv[1:]]
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def needs_a_cluster() -> bool:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--database", action="append")
    databases = parser.parse_known_args()[0].database or [Config.from_environment().default_database]
    return "oceanbase" in databases and not (
        Config.from_environment().setting(URL_SETTING) or Config.from_environment().external_url
    )


def start_oceanbase(project: str, supervisor: Supervisor) -> str:
    """Returns its URL."""
    (port,), password = free_ports(1), secrets.token_hex(12)
    env = {**os.environ, "OCEANBASE_PORT": str(port), "OCEANBASE_PASSWORD": password}
    compose = ["docker", "compose", "--project-name", project]
    print("Starting OceanBase, which takes a few minutes", flush=True)
    try:
        supervisor.run("`docker compose up`", [*compose, "up", "--detach", "--wait"], env=env, cwd=ROOT)
    except SetupError as error:
        log = supervisor.run("`docker compose logs`", [*compose, "logs", "--tail", "40"], env=env, cwd=ROOT)
        raise SetupError(f"{error}\n{log}".replace(password, "[REDACTED]")) from None
    return f"mysql://root%40test:{password}@127.0.0.1:{port}"


def main() -> int:
    if not needs_a_cluster():
        os.execv(ACCEPTANCE[0], ACCEPTANCE)
    for number in SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with (
        Supervisor(Config.from_environment()) as checks,
        closing(Containers(checks)) as containers,
        Supervisor(Config.from_environment()) as supervisor,
    ):
        # The inner supervisor ends a `compose up` that is under way before its containers are removed.
        url = start_oceanbase(f"{containers.prefix}oceanbase", supervisor)
        acceptance = subprocess.Popen(ACCEPTANCE, env={**os.environ, URL_SETTING: url})
        for number in SIGNALS:
            signal.signal(number, lambda received, _: acceptance.send_signal(received))
        return acceptance.wait()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
