"""What all actions have in common."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from harness.catalog.fields import Strict

# The format writes these keys with every action, and the digests in stamps and campaigns cover them.
BLANK = {"remember": None, "repeat": 1, "padded_to": 0} | dict.fromkeys(
    ("capture", "revise", "stale_write", "forget", "neighbour")
)
_BLANK_ITEMS = (*BLANK.items(), ("repeat", "1"), ("padded_to", "0"))  # YAML is read as text


class Action(Strict):
    """One thing that the harness does before a session. Its first field is the key that names it."""

    needs_generation: ClassVar[bool] = False
    """Whether it has the server extract Memory with a model."""
    needs_private_server: ClassVar[bool] = False

    @classmethod
    def key(cls) -> str:
        return next(iter(cls.model_fields))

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

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_keys(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if (key, value) not in _BLANK_ITEMS}

    @model_serializer(mode="wrap")
    def _add_blank_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return BLANK | {key: value for key, value in dump(self).items() if key in self.model_fields_set}
