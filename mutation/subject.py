"""Finds the functions and statements that `subject.toml` names in a PowerContext checkout."""

import ast
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Any

SOURCE_FOLDERS = ("src", "integrations/bub/src")
CONSTANTS = "<constants>"


@dataclass(frozen=True)
class Function:
    """A function with those nested in it, or one assignment in a module or a class."""

    file: str
    module: str
    name: str
    operation: str
    lines: range
    statements: tuple[range, ...]
    """The lines of each statement, without the block under it. One statement counts as one line of the subject."""

    @property
    def is_constant(self) -> bool:
        return self.name == CONSTANTS


@dataclass(frozen=True)
class Subject:
    functions: tuple[Function, ...]
    diagnostics: str
    unmatched: tuple[str, ...]
    """Patterns that name nothing in this checkout."""


def read_rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("subject.toml").read_text(encoding="utf-8"))


def read_sources(checkout: Path) -> dict[str, str]:
    paths = sorted(path for folder in SOURCE_FOLDERS for path in (checkout / folder).rglob("*.py"))
    return {str(path.relative_to(checkout)): path.read_text(encoding="utf-8") for path in paths}


def module_of(file: str) -> str:
    return file.partition("src/")[2].removesuffix(".py").replace("/", ".").removeprefix("powercontext.")


def matches(name: str, patterns: str) -> bool:
    return bool(_compiled(patterns).match(name))


@cache
def _compiled(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())))


def find_subject(sources: Mapping[str, str], rules: Mapping[str, Any]) -> Subject:
    wanted = [(group["operation"], *entry) for group in rules["group"] for entry in _patterns(group)]
    unwanted = [entry for exclusion in rules["exclusion"] for entry in _patterns(exclusion)]
    functions, used = [], set()
    for file, text in sources.items():
        module = module_of(file)
        if not (here := [entry for entry in wanted if matches(module, entry[1])]):
            continue
        excluded = [names for modules, names in unwanted if matches(module, modules)]
        for name, node in _named(ast.parse(text).body):
            naming = [entry for entry in here if matches(name, entry[2])]
            used.update(naming)
            body = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else [node]
            statements = tuple(_statements(body, rules["diagnostics"]))
            if naming and statements and not any(matches(name, each) for each in excluded):
                lines = range(node.lineno, _end(node))
                functions.append(Function(file, module, name, naming[0][0], lines, statements))
    unmatched = tuple(f"{entry[1]}: {entry[2]}" for entry in wanted if entry not in used)
    return Subject(tuple(functions), rules["diagnostics"], unmatched)


def _patterns(table: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(modules, pattern) for modules, names in table["functions"].items() for pattern in names.split()]


def _named(body: Iterable[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _named(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            yield CONSTANTS, node


def _statements(nodes: Iterable[ast.AST], diagnostics: str) -> Iterator[range]:
    for node in nodes:
        if _does_nothing(node, diagnostics):
            continue
        inner = [each for each in ast.iter_child_nodes(node) if isinstance(each, _BLOCK_PARTS)]
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Try | ast.FunctionDef | ast.AsyncFunctionDef):
            header = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr | ast.withitem)]
            ends = [_end(each.context_expr if isinstance(each, ast.withitem) else each) for each in header]
            yield range(node.lineno, max(ends, default=node.lineno + 1) if inner else _end(node))
        yield from _statements(inner, diagnostics)


_BLOCK_PARTS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def _does_nothing(node: ast.AST, diagnostics: str) -> bool:
    match node:
        case ast.Expr(ast.Call(callee) | ast.Await(ast.Call(callee))):
            return matches(ast.unparse(callee), diagnostics)
        case ast.If(body=body, orelse=[]):
            return all(_does_nothing(each, diagnostics) for each in body)
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None) | ast.Pass() | ast.Global() | ast.Nonlocal():
            return True
    return False


def _end(node: ast.stmt | ast.expr) -> int:
    return (node.end_lineno or node.lineno) + 1
