"""The hosts that there are."""

from harness.catalog.workload import Workload
from harness.hosts.bub.host import Bub
from harness.hosts.host import Host

DEFAULT_HOST: Host = Bub()
HOSTS = {host.name: host for host in (DEFAULT_HOST,)}


def host_of(workload: Workload) -> Host:
    return HOSTS[workload.execution.type]
