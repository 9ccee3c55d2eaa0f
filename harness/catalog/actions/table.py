"""Every action, and how a file's entry is told to be one of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import Discriminator, Field, Tag, model_validator

from harness.catalog.actions import memory
from harness.catalog.actions.action import Action, Place
from harness.catalog.actions.call import Call
from harness.catalog.actions.scopes import NewScope, Share
from harness.catalog.actions.search import Search
from harness.catalog.actions.server import Restart, is_upgrade

MAX_CLIENTS = 16
MAX_CALLS = 1000
_NEVER_TOGETHER = ("together", "scope", "neighbour")


class Together(Action):
    together: "tuple[AnyAction, ...]" = Field(description="Runs these at the same time, each on its own connection.")

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if not 2 <= len(self.together) <= MAX_CLIENTS:
            raise ValueError(f"`together` needs from 2 to {MAX_CLIENTS} actions")
        if self.size > MAX_CALLS:
            raise ValueError(f"`together` has {self.size:,} actions, with repeats, and the limit is {MAX_CALLS:,}")
        for action in self.together:
            if action.key() in _NEVER_TOGETHER or is_upgrade(action):
                raise ValueError(f"this `{action.key()}` cannot be inside `together`; put it before or after")
        if sum(isinstance(action, Restart) for action in self.together) > 1:
            raise ValueError("`together` may have one `restart`")
        calls = [action for _, action in self.parts() if isinstance(action, Call)]
        for call in calls:
            others = (other for other in calls if other is not call)
            if shared := call.names_given & {
                name for each in others for name in each.names_given | each.all_names_used
            }:
                raise ValueError(f"'{min(shared)}' is kept by one action of `together`, and used or kept by another")
        return self

    @property
    def size(self) -> int:
        return sum(action.size for action in self.together)

    def parts(self) -> Iterator[tuple[Place, Action]]:
        for number, action in enumerate(self.together):
            yield from (((number, *place), part) for place, part in action.parts())

    def remembered(self) -> Iterator[str]:
        return (text for action in self.together for text in action.remembered())

    def statements(self) -> Iterator[str]:
        return (text for action in self.together for text in action.statements())


ACTIONS: tuple[type[Action], ...] = (
    *(memory.Remember, memory.Capture, memory.Revise, memory.StaleWrite, memory.Forget, memory.Neighbour),
    *(memory.Flush, memory.Merge, memory.Restore, memory.UndoMerge, memory.Tag),
    *(Search, NewScope, Share, Call, Restart, Together),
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
