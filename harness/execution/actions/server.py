"""Restarts of the private server."""

from harness.catalog.actions.server import Restart
from harness.evidence.replay import RestartRecord
from harness.execution.actions.performer import Performer


def restart(action: Restart, by: Performer) -> None:
    """Reads Memory on both sides of the restart, so that no later action can cover a loss."""
    assert by.restarter
    before = by.scope.read()
    by.restarter.restart(action.restart)
    by.scope.forget_what_was_read()
    after = by.scope.read()
    kept = set(before) & set(after)
    before, after = (tuple(entry for entry in reading if entry not in kept) for reading in (before, after))
    by.restarts.append(RestartRecord(step=by.gateway.step, kind=action.restart, before=before, after=after))
