"""Reads a user's copy of LoCoMo (Maharana et al., 2024): conversations, their questions and the gold turns."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator

from harness.catalog.fields import Name, Text
from harness.errors import InputError
from harness.plumbing.limits import read_within

MAX_BYTES = 64 * 2**20
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}

_SESSION = re.compile(r"session_(\d{1,6})")
# The published file also writes "D8:6; D9:17", "D:11:26" and "D30:05".
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")


class LocomoTurn(BaseModel):
    dia_id: str
    speaker: Text
    text: str

    @property
    def line(self) -> str:
        return f"{self.speaker}: {self.text}".strip()


class LocomoQuestion(BaseModel):
    question: Text
    evidence: list[str] = []
    category: int


class Conversation(BaseModel):
    id: Name = Field(alias="sample_id")
    sessions: dict[str, list[LocomoTurn]] = Field(alias="conversation", min_length=1)
    questions: list[LocomoQuestion] = Field(alias="qa")

    @field_validator("sessions", mode="before")
    @classmethod
    def _only_sessions_in_time_order(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        numbered = sorted((int(found[1]), key) for key in value if (found := _SESSION.fullmatch(key)))
        return {key: value[key] for _, key in numbered}

    @cached_property
    def turns(self) -> list[LocomoTurn]:
        return [turn for session in self.sessions.values() for turn in session]

    @cached_property
    def cases(self) -> dict[str, LocomoQuestion]:
        """By the case IDs that PowerContext's own LoCoMo evaluation uses."""
        return {f"{self.id}:q{number:03d}": question for number, question in enumerate(self.questions, 1)}

    @property
    def part_ids(self) -> set[str]:
        """Its questions, sessions (D1) and turns (D1:2). The last two may also follow the conversation's ID."""
        places = {name for turn in self.turns for name in (turn.dia_id, turn.dia_id.partition(":")[0])}
        return {*self.cases, *places, *(f"{self.id}:{place}" for place in places)}

    def gold_turns(self, question: LocomoQuestion) -> Iterator[LocomoTurn]:
        for session, turn in dict.fromkeys(_TURN_ID.findall(" ".join(question.evidence))):
            if found := self._turns_by_id.get(f"D{session}:{turn}"):
                yield found

    @cached_property
    def _turns_by_id(self) -> dict[str, LocomoTurn]:
        return {turn.dia_id: turn for turn in self.turns}


def read_locomo(path: Path) -> dict[str, Conversation]:
    adapter: TypeAdapter[list[Conversation]] = TypeAdapter(Annotated[list[Conversation], Field(min_length=1)])
    try:
        conversations = adapter.validate_json(read_within(path, MAX_BYTES, "a LoCoMo file").decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {error.reason} at byte {error.start}. Save the file as UTF-8 text.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"{'.'.join(map(str, problem['loc']))}: " if problem["loc"] else ""
        raise InputError(f"{path}: not a LoCoMo file such as locomo10.json: {where}{problem['msg']}.") from None
    by_id: dict[str, Conversation] = {}
    for conversation in conversations:
        if by_id.setdefault(conversation.id, conversation) is not conversation:
            raise InputError(f"{path}: two conversations have the ID '{conversation.id}'.")
    return by_id
