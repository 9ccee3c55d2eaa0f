"""YAML read as text: every scalar keeps its spelling (`no`, `2.10`, `010`), and every value knows its line."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from harness.catalog.documents.cut_text import Cuts, CutText
from harness.errors import InputError
from harness.plumbing.limits import encoding_of, read_within

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 200_000
MAX_EXPANDED_BYTES = 4 * MAX_BYTES
_NULLS = {"", "~", "null", "Null", "NULL"}
_HIDDEN_CAUSES = {
    r"^```": "is a Markdown fence; remove it",
    r"^ *\t": "is indented with a tab; use spaces",
    r"(^ *|:|-)\xa0": "has a no-break space; type a plain one",
    r"\[[^][#]* #[^][]*\]": "has ' #' inside a list, where it starts a comment; put quotes around that text",
}

type Location = tuple[str | int, ...]


@dataclass
class Document:
    path: Path
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def place(self, *location: str | int) -> str:
        """`file:line` of the value at `location`, or of the nearest value that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.path}:{self.lines.get(location, 1)}"


def read_yaml(path: Path) -> Document:
    content = read_within(path, MAX_BYTES, "one YAML file")
    try:
        return _Reader(path, content).read()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        advice = _advice(content, line, error.context_mark.line + 1 if error.context_mark else line)
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}{start}. {advice}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: {error.reason} at byte {error.position}. Save the file as UTF-8 text.") from None


def _advice(content: bytes, *numbers: int) -> str:
    """Names a cause that cannot be seen in an editor. The parser often notices it one line late."""
    lines = content.decode(encoding_of(content), "replace").split("\n")
    for number in (*numbers, min(numbers) - 1):
        for pattern, advice in _HIDDEN_CAUSES.items():
            if 0 < number <= len(lines) and re.search(pattern, lines[number - 1]):
                return f"Line {number} {advice}."
    return "Indent with spaces, and quote text that holds ': ' or starts with a comma."


def opening_comment(path: Path) -> str:
    """The first sentence of the comment that a file starts with, which says what it is about."""
    content = path.read_bytes()
    lines = content.decode(encoding_of(content), "replace").splitlines()
    comments = takewhile(lambda line: line.startswith("#"), lines)
    text = " ".join(line.strip("# ") for line in comments if "yaml-language-server" not in line)
    return re.split(r"(?<=[.!?])\s+(?=[A-Z])", text.strip(), maxsplit=1)[0]


class _Reader:
    """Builds values from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.document = Document(path)
        self.events = yaml.parse(content, Loader=yaml.CBaseLoader)
        self.cuts = Cuts(content.decode(encoding_of(content), "replace"))
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.text_size = 0

    def read(self) -> Document:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and not _is_null(event):
                if self.document.data is not None:
                    raise self.refuse(event, "a second YAML document starts here. Keep one in each file.")
                self.document.data = self.value(event, ())
        return self.document

    def value(self, event: Any, location: Location) -> Any:
        if len(location) > MAX_DEPTH:
            raise self.refuse(event, f"nested deeper than the limit of {MAX_DEPTH} levels.")
        self.document.lines.setdefault(location, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(event, f"*{event.anchor} names no earlier anchor. Quote text that starts with '*'.")
            value, values, text_size = self.anchors[event.anchor]
            self.count(event, values, text_size)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.refuse(event, f"YAML reads '{event.tag}' as a tag. Quote text that starts with '!'.")
        values, text_size = self.values, self.text_size
        self.count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, yaml.MappingStartEvent):
            value = self.mapping(location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.sequence(location)
        else:
            value = self.cuts.marked(event)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - values, self.text_size - text_size)
        return value

    def sequence(self, location: Location) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self.value(event, (*location, len(items))))
        return items

    def mapping(self, location: Location) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.refuse(key, "a key must be plain text. Quote text that holds brackets or braces.")
            here = (*location, key.value)
            if key.value in pairs:
                first = self.document.lines[here]
                raise self.refuse(key, f"'{key.value}' is given twice (first on line {first}). Remove one.")
            self.document.lines[here] = key.start_mark.line + 1 if key.start_mark else 1
            event = next(self.events)
            has_no_value = _is_null(event) and not self.is_cut_to_nothing(event)
            pairs[key.value] = None if has_no_value else self.value(event, here)
        merged = pairs.pop("<<", [])
        inherited: dict[str, Any] = {}
        for defaults in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self.document.place(*location, '<<')}: '<<' merges mappings only.")
            inherited |= defaults
        return inherited | pairs

    def is_cut_to_nothing(self, event: Any) -> bool:
        return not event.value and isinstance(self.cuts.marked(event), CutText)

    def count(self, event: Any, values: int, text_size: int) -> None:
        self.values += values
        self.text_size += text_size
        if self.values > MAX_VALUES or self.text_size > MAX_EXPANDED_BYTES:
            limit = f"{MAX_VALUES:,} values or {MAX_EXPANDED_BYTES // 2**20} MB of text"
            raise self.refuse(event, f"past the limit of {limit}, with aliases expanded.")

    def refuse(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self.document.path}:{event.start_mark.line + 1}: {problem}")


def _is_null(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and event.value in _NULLS and not event.style
