"""Makes third-party libraries quicker to import, and leaves what they do as it is.

`quick_imports.py SCRIPT ARGUMENTS...` runs a script that way. So this module needs only the standard library.
"""

import ast
import inspect
import runpy
import sys
import typing
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType


def quicken_imports(*lazy_packages: str) -> None:
    """Packages that match one of these patterns will import each name that they re-export when it is first used."""
    sys.meta_path.insert(0, _LazyFinder(lazy_packages))
    vars(typing)["compile"] = cache(compile)  # the same few annotations are compiled thousands of times
    search_all_modules = inspect.getmodule

    def getmodule(subject: object, filename: str | None = None) -> ModuleType | None:
        """pydantic asks this of many frames, to read the docstrings of fields."""
        module = sys.modules.get(subject.f_globals.get("__name__", "")) if isinstance(subject, FrameType) else None
        return module or search_all_modules(subject, filename)

    vars(inspect)["getmodule"] = getmodule


class _LazyFinder:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if any(fnmatchcase(name, each) for each in self._patterns) else None
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _LazyLoader(name, spec.origin)
        return spec


class _LazyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        exports = {
            each.asname or each.name: ("." * line.level + line.module, each.name)
            for line in ast.parse(self.get_data(self.path)).body
            if isinstance(line, ast.ImportFrom) and line.module
            for each in line.names
        }

        def load(name: str) -> object:
            if name in exports:
                home, name_there = exports[name]
                return vars(module).setdefault(name, getattr(import_module(home, self.name), name_there))
            if PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                return import_module(f".{name}", self.name)
            vars(module).pop("__getattr__", None)  # only the package's own code can know this name
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = load


if __name__ == "__main__":
    # These hold some 1,800 modules, of which a server or an agent uses few.
    quicken_imports("anthropic", "anthropic.types*", "openai.types*", "mcp", "pyobvector")
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
