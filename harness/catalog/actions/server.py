"""What an operator does to the workload's private server."""

from typing import Literal

from pydantic import Field

from harness.catalog.actions.action import Action

type RestartKind = Literal["clean", "kill", "upgrade"]


class Restart(Action):
    restart: RestartKind = Field(
        description="Stops or kills the server, and starts it on the same data. `upgrade` starts the build under test."
    )

    needs_private_server = True


def is_upgrade(action: Action) -> bool:
    return isinstance(action, Restart) and action.restart == "upgrade"
