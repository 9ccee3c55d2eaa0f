"""A real model provider, as the relay reaches it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Provider:
    """Where model calls go, and what the relay adds to each."""

    address: str
    proxy: str | None = None
    key: str | None = None
    """Takes the place of the caller's key. None keeps the caller's, and "" sends none."""
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Added to the JSON body."""
