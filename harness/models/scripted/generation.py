"""The script for PowerContext's generation model. The title of the schema in a request says what is asked."""

import json
import re
from collections.abc import Callable
from typing import Any

from harness.models.scripted import artifacts, memory, topics
from harness.models.scripted.agent import Message, text_of

_SCHEMA_TITLE = re.compile(r'"title": "(\w+)"')


def reply(messages: list[Message]) -> str:
    instructions = "\n".join(text_of(message) for message in messages if message["role"] == "system")
    if not (titles := _SCHEMA_TITLE.findall(instructions)):
        return "Ready."  # the server's health prompt
    request = next(message for message in messages if message["role"] == "user")
    return json.dumps(SCRIPTS[titles[-1]](json.loads(text_of(request))))


SCRIPTS: dict[str, Callable[[Any], Any]] = {
    "AtomicMemoryExtractionOutput": memory.extract,
    "AtomicMemoryReconciliationOutput": memory.reconcile,
    "MemoryRerankOutput": memory.rerank,
    "DecisionOutput": memory.gate,
    "DreamPlan": artifacts.dream,
    "ExperienceIncubationOutput": artifacts.incubate,
    "ExperienceGenerationOutput": artifacts.experience,
    "SkillGenerationOutput": artifacts.skill,
    "ProfileGenerationOutput": artifacts.profile,
    "HandoffGenerationOutput": artifacts.handoff,
    "TopicMemoryProbeOutput": topics.probe,
    "TopicMemoryGlobalOutput": topics.evolve_window,
    "TopicMemoryPlannerOutput": topics.plan,
    "TopicMemoryEvolveOutput": topics.evolve_item,
    "TopicMemoryTemporaryOutput": topics.summarize_part,
    "TopicMemoryReductionOutput": topics.reduce,
    "TopicMemoryReconcileOutput": topics.reconcile,
}
