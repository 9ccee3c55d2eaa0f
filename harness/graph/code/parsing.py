"""Reads one file of the harness: what it means without its comments, and what it uses."""

import ast
import hashlib
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name

from harness.plumbing.digests import PACKAGE

_FILE_NAME = re.compile(r"[\w.-]+(/[\w.-]+)*")
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*(#.*)?\n")


def parse(path: str, content: bytes) -> tuple[str, list[str], list[str]]:
    """The digest of the file at `path` in the package, the dotted names that it imports, and the paths it may name."""
    if path.endswith((".txt", ".in")):  # requirements
        content = _COMMENT_LINE.sub(b"", content)
    if path.endswith(".py"):
        with suppress(SyntaxError, ValueError):  # a broken module counts byte for byte
            tree, folder = _OnlyWhatRuns().visit(ast.parse(content)), posixpath.dirname(path)
            nodes = list(ast.walk(tree))
            return _digest(ast.dump(tree).encode()), sorted({*_imports(nodes, folder)}), _places(nodes, folder)
    return _digest(content), [], []


class _OnlyWhatRuns(ast.NodeTransformer):
    """Drops docstrings, and what is there only for the type checker."""

    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING" else node


def _imports(nodes: list[ast.AST], folder: str) -> Iterator[str]:
    package = ".".join([PACKAGE.name, *filter(None, folder.split("/"))])
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _places(nodes: list[ast.AST], folder: str) -> list[str]:
    """A module finds its data by `__file__`, so in such a module any string may name a file or folder beside it."""
    if not any(isinstance(node, ast.Name) and node.id == "__file__" for node in nodes):
        return []
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(posixpath.join(folder, name) for name in strings if _FILE_NAME.fullmatch(name))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
