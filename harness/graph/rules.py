"""A stage is a kind of artifact. A rule, as in Make, is one stage of one target, and knows when it is stale."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from harness.evidence.files import Stamp, Unusable, read_stamp, withdraw
from harness.graph.code.digest import Code
from harness.graph.marks import read_marks, set_mark
from harness.graph.reasons import what_changed
from harness.plumbing.digests import file_sha256

type Inputs = dict[str, str]


class Subject(Protocol):
    """What a stage is applied to, such as a target."""

    @property
    def name(self) -> str: ...

    @property
    def folder(self) -> Path: ...


@dataclass(frozen=True, eq=False)
class Stage[T]:
    name: str
    artifact: str
    inputs: Callable[[T], Inputs] = lambda _: {}
    code: Callable[[T], dict[str, Code]] = lambda _: {}
    """The harness's own code that makes the artifact, by the name of the input that holds its digest."""
    needs: "Mapping[str, Stage[Any]]" = field(default_factory=dict)
    """The earlier stages whose artifacts it reads, by the name of the input that holds each one's seal."""
    sources: Callable[[T], Mapping[Path, Collection[str]]] = lambda _: {}
    """The other files that it reads, each with the names of the inputs that come from it."""
    objection: Callable[[T, Stamp], str | None] = lambda _, __: None
    """Why an artifact must be made again although its inputs are unchanged."""
    by_products: Collection[str] = ()


@dataclass(eq=False)
class Rule[T: Subject]:
    stage: Stage[T]
    target: T
    needs: "Mapping[str, Rule[T]]" = field(default_factory=dict)
    forced: str | None = None
    """Why it runs even if it is fresh."""
    marks: Mapping[str, str] | None = None
    """Those of its folder, if they have been read already."""

    @property
    def name(self) -> str:
        return f"{self.stage.name}:{self.target.name}".removesuffix(":").replace("=", "-")  # doit allows no `=`

    @cached_property
    def path(self) -> Path:
        return self.target.folder / self.stage.artifact

    @property
    def products(self) -> list[Path]:
        return [self.path, *(self.target.folder / name for name in self.stage.by_products)]

    @cached_property
    def mark(self) -> str | None:
        return (read_marks(self.target.folder) if self.marks is None else self.marks).get(self.stage.artifact)

    @property
    def why_ignored(self) -> str | None:
        return f"{self.name} is ignored. `doit forget {self.name}` undoes that." if self.mark == "ignored" else None

    @cached_property
    def stamp(self) -> Stamp | Unusable:
        return read_stamp(self.path)

    @property
    def seal(self) -> str:
        """Stands for the artifact in the inputs of later stages. Another tool's replay has no stamp."""
        if isinstance(self.stamp, Stamp):
            return self.stamp.seal
        return file_sha256(self.path) if self.path.is_file() else "none"

    def inputs(self) -> Inputs:
        """The digests of all that the artifact would now be made from."""
        code = {name: each.digest for name, each in self.stage.code(self.target).items()}
        return self.stage.inputs(self.target) | {name: rule.seal for name, rule in self.needs.items()} | code

    def files(self) -> dict[str, Collection[str]]:
        """The files that it depends on, each with the names of the inputs that come from it."""
        sources = {str(path): names for path, names in self.stage.sources(self.target).items()}
        return sources | {str(rule.path): [name] for name, rule in self.needs.items()}

    def why_stale(self, apart_from: Collection[str] = ()) -> str | None:
        """None if the artifact is fresh. The inputs that are named in `apart_from` are not compared."""
        if self.forced or self.mark == "forgotten":
            return self.forced or "doit was told to forget it"
        if isinstance(stamp := self.stamp, Unusable):
            return f"{self.stage.artifact} is {stamp.value}"
        if not (inputs := self.inputs()).keys() <= stamp.inputs.keys():
            return "another version of the harness made it"
        return what_changed(stamp.inputs, inputs, apart_from) or self.stage.objection(self.target, stamp)

    def withdraw(self) -> None:
        withdraw(self.path)
        vars(self).pop("stamp", None)

    def record(self, stamp: Stamp) -> None:
        """Notes that the artifact has just been made."""
        if self.mark:
            set_mark(self.path, None)
        self.stamp, self.mark, self.forced = stamp, None, None
