"""Checks whether a PowerContext build remembers what an agent told it, and where a fact was lost.

The names in `__all__` are the public API. Each is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.catalog.samplers.sampler import Sample, Sampler
    from harness.commands.acceptance import AcceptanceResult, run_acceptance
    from harness.commands.selection import Selection
    from harness.commands.server import PrivateServer, private_server
    from harness.config import Config
    from harness.errors import HarnessError, InputError
    from harness.evaluation.observed import Observed
    from harness.graph.update import Policy

_MODULES = {
    "AcceptanceResult": "commands.acceptance",
    "Config": "config",
    "HarnessError": "errors",
    "InputError": "errors",
    "Observed": "evaluation.observed",
    "Policy": "graph.update",
    "PrivateServer": "commands.server",
    "Sample": "catalog.samplers.sampler",
    "Sampler": "catalog.samplers.sampler",
    "Selection": "commands.selection",
    "private_server": "commands.server",
    "run_acceptance": "commands.acceptance",
}
__all__ = [
    "AcceptanceResult",
    "Config",
    "HarnessError",
    "InputError",
    "Observed",
    "Policy",
    "PrivateServer",
    "Sample",
    "Sampler",
    "Selection",
    "private_server",
    "run_acceptance",
]

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'harness' has no attribute '{name}'")
        return getattr(import_module(f"harness.{_MODULES[name]}"), name)
