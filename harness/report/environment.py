"""The Jinja settings that every format shares."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.details import run_details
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
        self.globals["run_details"] = run_details

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Looks up a dict's key first. Jinja tries an attribute first, which slows a large page of plain data."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)
