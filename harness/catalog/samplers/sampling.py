"""Turns one LoCoMo conversation into a workload. The task holds the turns; only the manifest holds the gold."""

import shlex
from pathlib import Path

import yaml
from pydantic import Field

from harness.catalog.authoring.pinning import UNPINNED
from harness.catalog.authoring.scaffold import harbor_workload
from harness.catalog.fields import MAX_MEMORY_BYTES
from harness.catalog.samplers.locomo import CATEGORIES, Conversation, read_locomo
from harness.catalog.samplers.sampler import Sample, Sampler
from harness.catalog.wording import counted
from harness.config import Config
from harness.errors import InputError, suggest
from harness.plumbing.digests import file_sha256

# Raise the version whenever the same source would give other steps or probes.
SELECTION = "locomo-whole-conversation/v1"
RECALL_FLOOR = 0.25

_HEADER = """\
# Sampled from LoCoMo (Maharana et al., "Evaluating Very Long-Term Conversational Memory of LLM Agents", 2024).
# This file and its task hold LoCoMo's text, under LoCoMo's licence. It is a sample, not a benchmark score.
"""


class LocomoSampler(Sampler):
    """Turns one conversation of your copy of LoCoMo into a workload."""

    source: Path = Field(description="your copy, such as locomo10.json")
    conversation: str = Field(description="its ID, such as conv-30")

    def samples(self, output: Path, config: Config) -> list[Sample]:
        return [_sample(self.source, self.conversation, output)]


def _sample(source: Path, conversation_id: str, output: Path) -> Sample:
    conversations = read_locomo(source)
    if conversation_id.lower() not in conversations:
        advice = suggest(conversation_id, list(conversations))
        raise InputError(f"{source} has no conversation '{conversation_id}'. {advice}")
    conversation = conversations[conversation_id.lower()]
    for turn in conversation.turns:
        if len(turn.line.encode()) > MAX_MEMORY_BYTES:
            raise InputError(
                f"{source}: turn {turn.dia_id} is longer than the {MAX_MEMORY_BYTES:,} bytes of one Memory."
            )
    if not (probes := _probes(conversation)):
        raise InputError(f"{source}: no question of '{conversation_id}' names one of its turns as evidence.")
    name = f"locomo-{conversation.id}"
    manifest = {
        "schema": "powercontext.e2e-task/v1",
        "id": name,
        "categories": ["acceptance", "sample"],
        "dataset": {"path": "tasks", "task_id": name, "checksum": "unpinned"},
        "execution": {"type": "bub", "model": False},
        "evaluation": {"thresholds": {"probe_coverage": RECALL_FLOOR}, "probes": list(probes.values())},
        "provenance": {
            "source": _as_seen_from(output, source),
            "revision": file_sha256(source),
            "selection": SELECTION,
            "case_ids": [conversation.id, *probes],
        },
    }
    text = yaml.safe_dump(manifest, allow_unicode=True, sort_keys=False, width=120)
    instructions = {
        f"turn-{number:04d}": f",powercontext.remember kind=fact text={shlex.quote(turn.line)}"
        for number, turn in enumerate(conversation.turns, 1)
    }
    files = harbor_workload(
        name, _HEADER + text.replace("checksum: unpinned", f"checksum: {UNPINNED}", 1), instructions
    )
    notes = ["It holds LoCoMo's text, so check that licence before you share it."]
    if left_out := [case_id for case_id in conversation.cases if case_id not in probes]:
        notes.insert(0, f"Left out, as they name no gold turn: {', '.join(left_out)}.")
    return Sample(
        name, files, f"{counted(len(instructions), 'turn')} and {counted(len(probes), 'question')}", tuple(notes)
    )


def _probes(conversation: Conversation) -> dict[str, dict[str, object]]:
    return {
        case_id: {
            "id": case_id.rpartition(":")[2],
            "category": f"{question.category} {CATEGORIES.get(question.category, '')}".strip(),
            "query": question.question,
            "expected_any": gold,
        }
        for case_id, question in conversation.cases.items()
        if (gold := [turn.line for turn in conversation.gold_turns(question)])
    }


def _as_seen_from(output: Path, source: Path) -> str:
    """Relative when both lie in the working folder, so that they can be moved or committed together."""
    source, here = source.resolve(), Path.cwd()
    together = source.is_relative_to(here) and output.resolve().is_relative_to(here)
    return str(source.relative_to(here) if together else source)
