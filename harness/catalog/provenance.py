"""Checks that a sampled workload's source is the pinned file, and has its cases."""

from functools import lru_cache
from pathlib import Path

from harness.catalog.documents.validation import find_above
from harness.catalog.workload import Workload
from harness.errors import InputError
from harness.plumbing.digests import file_sha256


def check_provenance(workload: Workload) -> None:
    if (provenance := workload.spec.provenance) is None:
        return
    document = workload.document
    source = find_above(document, provenance.source, ("provenance", "source"))
    if (actual := file_sha256(source)) != provenance.revision:
        problem = f"{source} is not the file that was sampled: its SHA-256 is {actual}."
        raise workload.refuse(("provenance", "revision"), problem)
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
