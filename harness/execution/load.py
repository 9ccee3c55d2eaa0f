"""How many private servers a set of runs is worth. One server answers on one core, however many the machine has.

Work is counted in requests, which cost the server much the same whatever they ask.
"""

import math
from collections.abc import Sequence

from harness.catalog.workload import Spec, probes_of, sessions_of
from harness.settings import usable_cores

_AGENT_SESSION = 7  # what Harbor and Bub spend on one session
_REPAYS_A_SERVER = 100  # its start costs about 50
_MOST_SERVERS = 4  # more would wait for the harness, which also has one core


def servers_worth_starting(specs: Sequence[Spec], jobs: int) -> int:
    """Runs with a model wait for it, and not for the server."""
    specs = [spec for spec in specs if not spec.needs_model]
    if not (requests := sum(map(_requests, specs))):
        return 1
    share = requests / (requests + _AGENT_SESSION * sum(map(_sessions, specs)))
    cores = min(usable_cores(), jobs, len(specs))
    return max(1, min(math.ceil(cores * share), requests // _REPAYS_A_SERVER, _MOST_SERVERS))


def _requests(spec: Spec) -> int:
    # In a scenario, Memory is also read and asked around each session.
    around_sessions = sum(4 + sum(action.repeat for action in session.before) for session in sessions_of(spec))
    return 3 + 2 * _sessions(spec) + 2 * len(probes_of(spec)) + around_sessions


def _sessions(spec: Spec) -> int:
    """A Harbor task is taken to tell once and ask once."""
    return len(sessions_of(spec)) or 2
