"""Every action, and how a file's entry is told to be one of them."""

from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import Discriminator, Tag

from harness.catalog.actions.action import Action
from harness.catalog.actions.call import Call
from harness.catalog.actions.memory import Capture, Forget, Neighbour, Remember, Revise, StaleWrite
from harness.catalog.actions.scopes import NewScope, Share
from harness.catalog.actions.server import Restart

ACTIONS: tuple[type[Action], ...] = (
    Remember,
    Capture,
    Revise,
    StaleWrite,
    Forget,
    Neighbour,
    Restart,
    NewScope,
    Share,
    Call,
)

_KEYS = [action.key() for action in ACTIONS]


def _tag(entry: Any) -> str | None:
    if isinstance(entry, Action):
        return f"<{entry.key()}>"
    keys = [key for key in _KEYS if entry.get(key) is not None] if isinstance(entry, dict) else []
    return f"<{keys[0]}>" if len(keys) == 1 else None


if TYPE_CHECKING:
    AnyAction = Action
else:
    AnyAction = Annotated[
        Union[*(Annotated[action, Tag(f"<{action.key()}>")] for action in ACTIONS)],
        Discriminator(
            _tag,
            custom_error_type="one_action",
            custom_error_message=f"needs exactly one of {', '.join(_KEYS)}; start each with its own dash",
        ),
    ]
