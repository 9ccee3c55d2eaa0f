"""The interface of a sampler, ours or a user's."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from harness.config import Config


@dataclass(frozen=True)
class Sample:
    """One workload that a sampler made."""

    id: str
    files: dict[str, str]
    """The text of each file, by its path in the catalog: `ID.yaml`, and any task under `tasks/ID/`."""
    summary: str = "a sample"
    """What it holds, such as "369 turns and 105 questions"."""
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as what was left out and whose licence applies."""


class Sampler(BaseModel):
    """Turns a data set into workloads. Each field is an option of `sample NAME`, and `source` is its operand."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @abstractmethod
    def samples(self, output: Path, config: Config) -> Iterable[Sample]:
        """Makes the workloads for the catalog `output`, and writes nothing. Bad input raises `InputError`."""
