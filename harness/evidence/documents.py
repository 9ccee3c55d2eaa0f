"""Reads a stored JSON document, such as a replay or a bundle, that this harness or another tool wrote."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from harness.errors import InputError
from harness.evidence.files import Stamp, Unusable, take_stamp
from harness.plumbing.limits import read_within


@dataclass(frozen=True)
class Format[Model: BaseModel]:
    noun: str
    schema: str
    model: type[Model]
    max_bytes: int
    how_to_remake: str
    or_if_edited: str = ""

    def read(self, path: Path) -> tuple[Model, Stamp | None]:
        """Another tool writes no stamp."""
        try:
            document = json.loads(read_within(path, self.max_bytes, f"a {self.noun}"))
            schema = document.get("schema") if isinstance(document, dict) else None
            if schema != self.schema:
                raise InputError(f"{path}: has the schema {schema!r}, and only '{self.schema}' can be read.")
            stamp = take_stamp(document)
            content = self.model.model_validate(document, extra="ignore")  # a later version may write more
        except ValidationError as error:
            problem = error.errors()[0]  # never its input, which may be confidential
            parts = (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
            raise InputError(f"{path}: not a valid {self.noun}: {': '.join(filter(None, parts))}.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not complete JSON ({error}). {self.how_to_remake}.") from None
        if stamp is Unusable.DAMAGED:
            raise InputError(f"{path}: changed after it was written. {self.how_to_remake}{self.or_if_edited}.")
        return content, stamp if isinstance(stamp, Stamp) else None
