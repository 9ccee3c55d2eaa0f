"""Changes to Memory, made through PowerContext's API as another client of the Scope would."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from harness.catalog.actions.action import Action, InScope
from harness.catalog.actions.values import FILLER, OWN_SCOPE, numbered
from harness.catalog.fields import MAX_MEMORY_BYTES, MAX_WRITES, Label, Strict, Text, composed


def _require_fit(text: str) -> None:
    if len(text.strip().encode()) > MAX_MEMORY_BYTES:
        raise ValueError(f"is longer than the {MAX_MEMORY_BYTES:,} bytes that one Memory can hold")


def _require_numbering(text: str, repeat: int) -> None:
    if repeat > 1 and "{n}" not in text:
        raise ValueError("`repeat` needs {n} in the text, so that each copy differs")


def _repeated(text: str, repeat: int) -> Iterator[str]:
    return (numbered(text, number) if repeat > 1 else text for number in range(1, repeat + 1))


def _can_be_set(tags: tuple[str, ...]) -> tuple[str, ...]:
    if not all(tag.isprintable() and tag == tag.strip() for tag in tags):
        raise ValueError("a tag must be one line, with no space around it")
    if len({composed(tag).casefold() for tag in tags}) < len(tags):
        raise ValueError("has one tag twice; letter case makes no difference")
    return tags


Tags = Annotated[tuple[Annotated[Text, Field(max_length=64)], ...], Field(max_length=32), AfterValidator(_can_be_set)]


class Remember(InScope):
    remember: Text = Field(description="Stores this text.")
    repeat: int = Field(
        default=1, ge=1, le=MAX_WRITES, description="Remembers so many texts, with {n} counting from 1."
    )
    padded_to: int = Field(default=0, ge=0, le=MAX_MEMORY_BYTES, description="Puts filler first, up to so many bytes.")
    kind: Label = Field(default="fact", max_length=128)
    tags: Tags = ()

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        _require_numbering(self.remember, self.repeat)
        _require_fit(self.remember.replace("{n}", str(self.repeat)))
        return self

    @property
    def size(self) -> int:
        return self.repeat

    def remembered(self) -> Iterator[str]:
        return self.texts() if self.in_ == OWN_SCOPE else iter(())

    def texts(self) -> Iterator[str]:
        for text in _repeated(self.remember, self.repeat):
            yield FILLER * ((self.padded_to - len(text.encode())) // len(FILLER)) + text


class Capture(InScope):
    capture: Text = Field(description="Adds this Source and flushes. Needs a generation model.")
    repeat: int = Field(default=1, ge=1, le=MAX_WRITES, description="Adds so many, with {n} counting from 1.")
    then_flush: bool = True

    needs_generation = True

    @model_validator(mode="after")
    def _copies_differ(self) -> Self:
        _require_numbering(self.capture, self.repeat)
        return self

    @property
    def size(self) -> int:
        return self.repeat

    def statements(self) -> Iterator[str]:
        return _repeated(self.capture, self.repeat)


class Flush(InScope):
    flush: Literal["once", "all"] = Field(description="Extracts from one window of Sources, or from all that wait.")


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
    forget: Text = Field(description="Forgets each active Memory that holds this.")


class Merge(InScope):
    merge: tuple[Text, ...] = Field(description="Merges the Memories that hold these.")
    into: Text = Field(description="The result's text. It gets the kind of the first.")

    @model_validator(mode="after")
    def _can_be_merged(self) -> Self:
        if len(set(self.merge)) < max(2, len(self.merge)):
            raise ValueError("`merge` needs two or more different texts, one from each Memory")
        _require_fit(self.into)
        return self

    def statements(self) -> Iterator[str]:
        yield self.into


class Restore(InScope):
    restore: Text = Field(description="Makes the Memory that holds this active. An inactive one is looked for first.")
    revision: int | None = Field(default=None, ge=1, description="Also brings back what this revision said.")


class UndoMerge(InScope):
    undo_merge: Text = Field(description="Retires the result of a merge that holds this, and frees its inputs.")


class Tag(InScope):
    tag: Text = Field(description="Replaces the tags of the Memory that holds this.")
    tags: Tags


class Neighbour(Action):
    neighbour: Text = Field(description="Stores this text in another Scope.")

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        _require_fit(self.neighbour)
        return self
