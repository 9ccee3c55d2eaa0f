"""What all actions have in common."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from harness.catalog.actions.values import NAME, OWN_SCOPE
from harness.catalog.fields import Strict

# The format writes these keys with every action, and the digests in stamps and campaigns cover them.
BLANK = {"remember": None, "repeat": 1, "padded_to": 0} | dict.fromkeys(
    ("capture", "revise", "stale_write", "forget", "neighbour")
)
_BLANK_ITEMS = (*BLANK.items(), ("repeat", "1"), ("padded_to", "0"))  # YAML is read as text

AS_SCRIPT = "script"
"""The context of a dump that leaves out what only the evaluator reads."""

type Place = tuple[int, ...]
"""Where an action stands in its session, and in its `together`."""

ScopeName = Annotated[str, Field(pattern=rf"^\$?{NAME}$"), AfterValidator(lambda name: name.removeprefix("$"))]


class Action(Strict):
    """One thing that the harness does before a session. Its first required field is the key that names it."""

    needs_generation: ClassVar[bool] = False
    """Whether it has the server extract Memory with a model."""
    needs_private_server: ClassVar[bool] = False

    @classmethod
    @cache
    def key(cls) -> str:
        return next(name for name, field in cls.model_fields.items() if field.is_required())

    @property
    def size(self) -> int:
        """How many actions it counts as."""
        return 1

    def remembered(self) -> Iterator[str]:
        """The texts that it stores as new Memory of the run's own Scope."""
        return iter(())

    def statements(self) -> Iterator[str]:
        """All that it tells the run's own Scope."""
        return self.remembered()

    def parts(self) -> Iterator[tuple[Place, "Action"]]:
        """The plain actions that it comes down to."""
        yield (), self

    def scopes_used(self) -> Iterator[str]:
        """The names of the Scopes that must exist before it."""
        return iter(())

    def script(self, written: dict[str, Any]) -> dict[str, Any]:
        """The part of it that shapes the evidence. An edit to the rest only rescores."""
        return written

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_keys(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if (key, value) not in _BLANK_ITEMS}

    @model_serializer(mode="wrap")
    def _add_blank_keys(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> dict[str, Any]:
        given = {type(self).model_fields[name].alias or name for name in self.model_fields_set}
        written = BLANK | {key: value for key, value in dump(self).items() if key in given}
        return self.script(written) if info.context == AS_SCRIPT else written


class InScope(Action):
    """An action on one Scope."""

    in_: ScopeName = Field(default=OWN_SCOPE, alias="in", description="A Scope's name. By default the run's own.")

    def scopes_used(self) -> Iterator[str]:
        yield self.in_
