"""Changes to Memory, made through PowerContext's API as another client of the Scope would."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from harness.catalog.actions.action import Action, InScope
from harness.catalog.actions.values import FILLER, OWN_SCOPE
from harness.catalog.fields import MAX_MEMORY_BYTES, MAX_WRITES, Strict, Text


def _require_fit(text: str) -> None:
    if len(text.strip().encode()) > MAX_MEMORY_BYTES:
        raise ValueError(f"is longer than the {MAX_MEMORY_BYTES:,} bytes that one Memory can hold")


class Remember(InScope):
    remember: Text = Field(description="Stores this text.")
    repeat: int = Field(
        default=1, ge=1, le=MAX_WRITES, description="Remembers so many texts, with {n} counting from 1."
    )
    padded_to: int = Field(default=0, ge=0, le=MAX_MEMORY_BYTES, description="Puts filler first, up to so many bytes.")

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        if self.repeat > 1 and "{n}" not in self.remember:
            raise ValueError("`repeat` needs {n} in the text, so that each copy differs")
        _require_fit(self.remember.replace("{n}", str(self.repeat)))
        return self

    @property
    def size(self) -> int:
        return self.repeat

    def remembered(self) -> Iterator[str]:
        return self.texts() if self.in_ == OWN_SCOPE else iter(())

    def texts(self) -> Iterator[str]:
        for number in range(1, self.repeat + 1):
            text = self.remember.replace("{n}", str(number)) if self.repeat > 1 else self.remember
            yield FILLER * ((self.padded_to - len(text.encode())) // len(FILLER)) + text


class Capture(InScope):
    capture: Text = Field(description="Adds this Source and flushes. Needs a generation model.")

    needs_generation = True

    def statements(self) -> Iterator[str]:
        yield self.capture


class Replacement(Strict):
    old: Text
    new: Text


class Revise(InScope):
    revise: Replacement = Field(description="Replaces `old` in the one Memory that holds it.")

    def statements(self) -> Iterator[str]:
        yield self.revise.new


class StaleWrite(InScope):
    stale_write: Text = Field(
        description="Tries to undo the last `revise` of the Memory that holds this, with the old ETag."
    )


class Forget(InScope):
    forget: Text = Field(description="Forgets the one Memory that holds this.")


class Neighbour(Action):
    neighbour: Text = Field(description="Stores this text in another Scope.")

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        _require_fit(self.neighbour)
        return self
