"""Draws mutants from a seed: a statement of the subject, then a kind of bug that fits it, each with equal chances."""

import ast
import difflib
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, PositionProvider

from mutation.changes import Change, changes_of, dropped_keywords, early_return
from mutation.subject import Function, Subject, matches

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Mutant:
    function: Function
    statement: range
    kind: str
    original: str
    text: str
    """The whole file, with the change."""

    @property
    def place(self) -> str:
        return f"{self.function.file}:{self.statement.start} {self.function.name}"

    @cached_property
    def diff(self) -> str:
        lines = difflib.unified_diff(self.original.splitlines(), self.text.splitlines(), n=2, lineterm="")
        return "\n".join(list(lines)[2:])


class Mutator:
    def __init__(self, subject: Subject, sources: Mapping[str, str]) -> None:
        self._subject, self._sources = subject, sources

    def draw(self, seed: int, count: int) -> list[Mutant]:
        """A larger count begins with the same mutants. No statement is drawn twice."""
        chance = random.Random(seed)
        places = [(function, each) for function in self._subject.functions for each in function.statements]
        chance.shuffle(places)
        drawn: list[Mutant] = []
        while places and len(drawn) < count:
            by_kind = defaultdict(list)
            for mutant in self.mutants_of(*places.pop()):
                by_kind[mutant.kind].append(mutant)
            if by_kind:
                drawn.append(chance.choice(by_kind[chance.choice(sorted(by_kind))]))
        return drawn

    def mutants_of(self, function: Function, statement: range) -> Iterator[Mutant]:
        original = self._sources[function.file]
        lines = original.split("\n")
        start, stop = function.lines.start - 1, function.lines.stop - 1
        # libcst needs seconds for a long module, so it reads one function, and a method under a line that indents it.
        opening = ["if True:"] if lines[start][0].isspace() else []
        tree = cst.parse_module("\n".join([*opening, *lines[start:stop], ""]))
        positions = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
        for node, may_return in self._changeable(tree, may_return=False):
            if positions[node].start.line - len(opening) + start not in statement:
                continue
            for kind, new in self._changes(node, may_return):
                if function.is_constant and not isinstance(node, cst.Integer | cst.Float | cst.SimpleString):
                    continue
                changed = tree.visit(_Replace(node, new)).code.split("\n")[len(opening) : -1]
                yield Mutant(function, statement, kind, original, "\n".join([*lines[:start], *changed, *lines[stop:]]))

    def _changes(self, node: cst.CSTNode, may_return: bool) -> Iterator[Change]:
        yield from changes_of(node)
        if isinstance(node, cst.Call):
            yield from dropped_keywords(node, self._is_required)
        if may_return and isinstance(node, cst.SimpleStatementLine | cst.For | cst.With):
            yield early_return(node)

    def _changeable(self, node: cst.CSTNode, *, may_return: bool) -> Iterator[tuple[cst.CSTNode, bool]]:
        """Each node outside annotations, diagnostics and error messages, and whether a bare `return` may precede it."""
        if isinstance(node, cst.Annotation | cst.Raise | cst.Assert | cst.Decorator) or self._only_reports(node):
            return
        is_return = isinstance(node, cst.SimpleStatementLine) and isinstance(node.body[0], cst.Return | cst.Raise)
        yield node, may_return and not is_return
        if isinstance(node, cst.FunctionDef):
            returns = node.returns and get_full_name_for_node(node.returns.annotation)
            may_return = returns == "None" and node.name.value != "__init__"
        for child in node.children:
            yield from self._changeable(child, may_return=may_return)

    def _only_reports(self, node: cst.CSTNode) -> bool:
        name = get_full_name_for_node(node.func) if isinstance(node, cst.Call) else None
        return matches(name or "", f"{self._subject.diagnostics} *Error")

    def _is_required(self, callee: str, keyword: str) -> bool:
        """Whether PowerContext defines something of that name which cannot be called without the keyword."""
        definitions = (
            node
            for file in self._files_defining[callee]
            for node in _definitions(self._sources[file])
            if node.name == callee
        )
        return any(keyword in _required(each) for each in definitions)

    @cached_property
    def _files_defining(self) -> dict[str, set[str]]:
        files = defaultdict(set)
        for file, text in self._sources.items():
            for name in re.findall(r"(?:def|class) (\w+)", text):
                files[name].add(file)
        return files


@cache
def _definitions(text: str) -> list[Definition]:
    outer = [node for node in ast.parse(text).body if isinstance(node, Definition)]
    return [*outer, *(member for node in outer for member in node.body if isinstance(member, Definition))]


def _required(definition: Definition) -> Iterator[str]:
    if not isinstance(definition, ast.ClassDef):
        taken = definition.args
        yield from (each.arg for each in taken.args[: max(len(taken.args) - len(taken.defaults), 0)])
        yield from (each.arg for each, default in zip(taken.kwonlyargs, taken.kw_defaults, strict=True) if not default)
        return
    for member in definition.body:
        match member:
            case ast.FunctionDef(name="__init__"):
                yield from _required(member)
            case ast.AnnAssign(target=ast.Name(name), value=None):
                yield name
            case ast.AnnAssign(target=ast.Name(name), value=ast.Call(ast.Name("Field"), [], options)):
                if not any(str(option.arg).startswith("default") for option in options):
                    yield name


class _Replace(cst.CSTTransformer):
    def __init__(self, old: cst.CSTNode, new: cst.CSTNode | cst.FlattenSentinel[cst.BaseStatement]) -> None:
        self._old, self._new = old, new

    def on_leave(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> Any:
        return self._new if original_node is self._old else updated_node
