"""Checks a sampled workload's case IDs against its source."""

from functools import lru_cache
from pathlib import Path

from harness.catalog.documents.yaml_text import Document
from harness.catalog.fields import Provenance
from harness.errors import InputError


def check_case_ids(provenance: Provenance, source: Path, document: Document) -> None:
    """Call it once the source is known to have the pinned fingerprint."""
    if (parts := _parts_by_conversation(source, provenance.revision)) is None:
        return
    named = {case_id.partition(":")[0] for case_id in provenance.case_ids} & parts.keys()
    known = named.union(*(parts[conversation] for conversation in named))
    problems = [
        f"{document.place('provenance', 'case_ids', number)}: provenance.case_ids: {source} has no case '{case_id}'."
        for number, case_id in enumerate(provenance.case_ids)
        if case_id not in known
    ]
    if problems:
        raise InputError("\n".join(problems))


@lru_cache(maxsize=16)
def _parts_by_conversation(source: Path, _revision: str) -> dict[str, set[str]] | None:
    """None for a source of another kind than LoCoMo, whose cases we cannot name."""
    from harness.catalog.samplers.locomo import read_locomo

    try:
        conversations = read_locomo(source)
    except InputError:
        return None
    return {name: conversation.part_ids for name, conversation in conversations.items()}
