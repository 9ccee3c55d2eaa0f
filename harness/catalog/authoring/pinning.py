"""Brings a manifest's task checksum up to date, and changes no other byte of the file."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from harness.catalog.documents.yaml_text import Document
from harness.catalog.loading import spec_in
from harness.catalog.manifest import Manifest
from harness.catalog.tasks.pinned import PinnedTask
from harness.config import Config
from harness.errors import InputError

UNPINNED = "0" * 64


@dataclass(frozen=True)
class Pin:
    path: Path
    checksum: str
    content: bytes | None
    """The file as it should be. None when it already is."""


def pins_local_task(document: Document) -> bool:
    dataset = document.data.get("dataset") if isinstance(document.data, dict) else None
    return isinstance(dataset, dict) and "name" not in dataset


def pin(document: Document) -> Pin:
    """The old checksum may be anything, or absent."""
    dataset = document.data["dataset"]
    old = dataset["checksum"] if re.fullmatch("[0-9a-f]{64}", str(dataset.get("checksum"))) else UNPINNED
    loadable = replace(document, data={**document.data, "dataset": {**dataset, "checksum": old}})
    checksum = local_checksum(loadable)
    return Pin(document.path, checksum, None if checksum == dataset.get("checksum") else _edited(document, checksum))


def local_checksum(document: Document) -> str:
    """The checksum of the task that a manifest names by its path. Refuses a manifest that would not load."""
    manifest = spec_in(document)
    assert isinstance(manifest, Manifest)
    return PinnedTask(manifest.dataset, document, Config({})).harbor_checksum()


def _edited(document: Document, checksum: str) -> bytes:
    content = document.path.read_bytes()
    encoding = str(yaml.reader.Reader(content).encoding)
    text = content.decode(encoding)
    start, end, written = _edit(document, text, checksum)
    return (text[:start] + written + text[end:]).encode(encoding)


def _edit(document: Document, text: str, checksum: str) -> tuple[int, int, str]:
    # libyaml's positions skip a byte order mark.
    offset = int(text.startswith("\N{BYTE ORDER MARK}"))
    root = next(node for node in yaml.compose_all(text[offset:], Loader=yaml.CBaseLoader) if node.value)
    dataset = next((value for key, value in root.value if key.value == "dataset"), None)
    if dataset is None:
        raise InputError(f"{document.place()}: `dataset` comes from a merge. Write it out, or pin {checksum} by hand.")
    for key, value in dataset.value:
        if key.value == "checksum":
            if (
                not isinstance(value, yaml.ScalarNode)
                or value.style in ("|", ">")
                or ":"
                not in text[key.end_mark.index + offset : value.start_mark.index + offset]  # an alias, or no value
                or text.startswith("&", value.start_mark.index + offset)
            ):
                raise InputError(f"{document.place('dataset', 'checksum')}: dataset.checksum: must be one plain word.")
            start, end, quote = value.start_mark.index + offset, value.end_mark.index + offset, value.style or ""
            return start, end, f"{quote}{checksum}{quote}" if end > start else f" {checksum}"
    last = dataset.value[-1][0].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    separator = ", " if dataset.flow_style else newline + " " * last.column
    return last.index + offset, last.index + offset, f"checksum: {checksum}{separator}"
