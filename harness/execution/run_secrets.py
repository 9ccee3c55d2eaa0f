"""The secrets that a workload's run is given, and the refusal of a workload whose own text holds one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from harness.catalog.workload import Workload
from harness.config import SCRIPTED
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.execution.conditions import Conditions

# A prepared context and a captured event cannot be read once one of these is redacted.
_ENVELOPE_WORDS = (
    "BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1 END items content truncated citation artifact_ref artifact_id family "
    "revision atomic-memory event payload_excerpt"
)


def learn_secrets(conditions: Conditions, workload: Workload) -> None:
    """Tells the redactor of the agent's credentials, if this workload uses them, and of those that a task may read."""
    has_real_model = conditions.agent_model(workload) not in (None, SCRIPTED)
    agents = conditions.host_settings(workload).model_variables if has_real_model else {}
    for name, value in (conditions.config.granted(conditions.task_env) | agents).items():
        conditions.redactor.learn(name, value)


def refuse_collisions(redactor: Redactor, workloads: Sequence[Workload]) -> None:
    """Redaction would change such a workload's evidence, and with it the verdict."""
    for secret, variable in redactor.secrets.items():
        if variable and (place := next(_places_of(secret, workloads), None)):
            raise InputError(
                f"The secret in {variable} collides with the text of {place}. Secrets are removed from all evidence, "
                "so the run could not be judged. Choose another secret."
            )


def _places_of(secret: str, workloads: Sequence[Workload]) -> Iterator[str]:
    if Redactor().including(secret).spans(_ENVELOPE_WORDS):
        yield "PowerContext's own answers"
    secret = _folded(secret)
    finder = Redactor().including(secret)
    for workload in workloads:
        written = workload.spec.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"schema_"})
        for location, text in _strings(written):
            # Part of a secret is removed with it, and would then seem absent.
            is_forbidden = any(str(key).startswith("forbidden_") for key in location)
            if finder.spans(_folded(text)) or (is_forbidden and _is_whole_words_of(secret, _folded(text))):
                yield workload.document.place(*location)
        yield from (place for place, text in _further_texts(workload) if finder.spans(_folded(text)))


def _is_whole_words_of(text: str, part: str) -> bool:
    inside_a_word = r"(?<=[^\W_])(?=[^\W_])"
    return bool(re.search(f"(?!{inside_a_word}){re.escape(part)}(?!{inside_a_word})", text))


def _folded(text: str) -> str:
    """Matching ignores these differences, so a fragment could stand for a secret that is written otherwise."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _further_texts(workload: Workload) -> Iterator[tuple[str, str]]:
    """What a scenario's actions write, with their repeats and padding, and a task's text files."""
    for number, session in enumerate(workload.steps):
        written = (text for action in session.before for text in action.statements())
        yield workload.document.place("sessions", number), "\n".join(written)
    for file in sorted(workload.task_folder.rglob("*")) if workload.task_folder else ():
        with suppress(OSError):  # a file that cannot be read is refused when the task's digest is taken
            if file.is_file() and b"\0" not in (content := file.read_bytes()):
                yield str(file), content.decode(errors="replace")


def _strings(value: Any, location: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*location, key))
