"""The Jinja settings that every format shares."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.text import figure, one_line


class Templates(Environment):
    def __init__(self, **escaping: Any) -> None:
        super().__init__(
            loader=PackageLoader("harness.report"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            **escaping,
        )
        self.filters |= {"shortened": one_line, "figure": figure}

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja reaches a key only after an AttributeError, which slows a large page of plain data."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)
