"""The secrets that a workload's run is given, and the refusal of a workload whose own text holds one."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from harness.catalog.task_variables import granted
from harness.catalog.workload import Workload, sessions_of
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.execution.conditions import Conditions
from harness.system.configuration import SCRIPTED, bub_settings


def learn_secrets(conditions: Conditions, workload: Workload) -> None:
    """Tells the redactor of the agent's credentials, if this workload uses them, and of those that a task may read."""
    has_real_model = conditions.agent_model(workload) not in (None, SCRIPTED)
    for name, value in (granted(conditions.task_env) | (bub_settings() if has_real_model else {})).items():
        conditions.redactor.learn(name, value)


def refuse_collisions(redactor: Redactor, workloads: Sequence[Workload]) -> None:
    """Redaction would change such a workload's evidence, and with it the verdict."""
    finders = [(name, Redactor().including(_folded(secret))) for secret, name in redactor.secrets.items() if name]
    for workload in workloads if finders else ():
        for place, text in _texts(workload):
            folded = _folded(text)
            if names := sorted({name for name, finder in finders if finder.spans(folded)}):
                raise InputError(
                    f"{place}: this text holds the secret in {' and '.join(names)}, which is removed from all "
                    "evidence, so the workload could not be judged. Change the secret, or the text."
                )


def _folded(text: str) -> str:
    """Matching ignores these differences, so a fragment could stand for a secret that is written otherwise."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _texts(workload: Workload) -> Iterator[tuple[str, str]]:
    document = workload.document
    for location, text in _strings({**document.data, "schema": None}):
        yield document.place(*location), text
    for number, session in enumerate(sessions_of(workload.spec)):
        written = (text for action in session.before for text in action.statements())  # with repeats and padding
        yield document.place("sessions", number), "\n".join(written)
    for file in sorted(workload.task_folder.rglob("*")) if workload.task_folder else ():
        if file.is_file() and b"\0" not in (content := file.read_bytes()):
            yield str(file), content.decode(errors="replace")


def _strings(value: Any, location: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*location, key))
