"""Says in words which inputs of an artifact changed."""

from collections.abc import Collection, Mapping

WHAT_CHANGED = {
    "task": "the task",
    "modes": "the list or modes of the task's files",
    "variables": "a variable that the task reads",
    "execution": "the execution settings",
    "capture": "the capture settings",
    "probes": "a probe's query",
    "arm": "the arm",
    "server": "the kind of server",
    "build": "the PowerContext build",
    "settings": "PowerContext's settings",
    "plugin": "the plugin's settings",
    "start": "--stock",
    "database": "the database",
    "adapter": "the adapter",
    "sandbox": "the sandbox",
    "model": "the model",
    "collector": "the collector's code",
    "replay": "the replay",
    "expectations": "the expectations",
    "judge": "the judge",
    "judge settings": "the judge's address or settings",
    "evaluator": "the evaluator's code",
    "checks": "the checks that packages add",
    "evaluation": "the evaluation",
    "templates": "the report templates",
    "answers": "an expected answer",
    "judging": "the code that asks the judge",
    "judgements": "the judgements",
}


def what_changed(
    recorded: Mapping[str, str], current: Mapping[str, str], apart_from: Collection[str] = ()
) -> str | None:
    """None if nothing did. An input that only one of the two has is not compared."""
    names = [
        name for name, digest in current.items() if recorded.get(name, digest) != digest and name not in apart_from
    ]
    if not names:
        return None
    *first, last = (WHAT_CHANGED.get(name, name) for name in names)
    return f"{', '.join(first)} and {last} changed" if first else f"{last} changed"
