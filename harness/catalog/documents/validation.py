"""Validates a YAML document against a model, and words each problem for the person who wrote the file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.catalog.documents.yaml_text import Document, Location
from harness.errors import InputError, suggest

MAX_PROBLEMS_SHOWN = 100

_WORDING = {
    "missing": "is missing; add it",
    "tuple_type": "must be a list, such as [one, two]",
    "too_short": "needs at least one entry",
    "model_type": "must be a mapping of keys to values",
    "model_attributes_type": "must be a mapping of keys to values",
    "string_type": "must be text; quote it if it holds ': ' or brackets",
    "bool_parsing": "must be true or false",
    "int_parsing": "must be a whole number",
}
_PATTERNS = {
    "^[a-z0-9][a-z0-9_-]*$": "may hold only lower-case letters, digits, '-' and '_'",
    "^[0-9a-f]{64}$": "must be 64 lower-case hexadecimal digits; `powercontext-e2e pin` writes them",
}


def validated[Model: BaseModel](model: type[Model], document: Document) -> Model:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        problems = error.errors()
    # A list whose entries were all refused is not also "too short".
    holders = {problem["loc"][:end] for problem in problems for end in range(len(problem["loc"]))}
    problems = [problem for problem in problems if problem["loc"] not in holders]
    problems.sort(key=lambda problem: problem["type"] != "extra_forbidden")
    lines = [_sentence(model, document, problem) for problem in problems[:MAX_PROBLEMS_SHOWN]]
    if unshown := len(problems) - len(lines):
        lines.append(f"{document.path}: has {unshown} more problems.")
    raise InputError("\n".join(lines))


def _sentence(model: type[BaseModel], document: Document, problem: ErrorDetails) -> str:
    location = _as_written(problem, document.data)
    context = problem.get("ctx", {})
    match problem["type"]:
        case "extra_forbidden" if problem["input"] is None:
            text = f"is not a key here. If a comma cut it from a text, quote that text. {_advice(model, location)}"
        case "extra_forbidden":
            text = f"is not a key here. {_advice(model, location)}"
        case "string_type" if problem["input"] is None:
            text = "has no value. Write one; quote it if it starts with '#' or is the word null."
        case "value_error":
            text = f"{context['error']}."
        case "string_pattern_mismatch" if context["pattern"] in _PATTERNS:
            text = f"{_PATTERNS[context['pattern']]}."
        case "literal_error":
            text = f"must be {context['expected']}, not '{problem['input']}'."
        case kind:
            text = f"{_WORDING.get(kind, problem['msg'].replace('Input should', 'must'))}."
    return problem_at(document, location, text)


def problem_at(document: Document, location: Location, text: str) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")
    return f"{document.place(*location)}: {field}{': ' if field else ''}{text}"


def refusal(document: Document, location: Location, text: str) -> InputError:
    return InputError(problem_at(document, location, text))


def find_above(document: Document, relative: str, location: Location) -> Path:
    """The file that the document names at `location`, in the nearest folder that has it."""
    for folder in document.path.resolve().parents:
        if (candidate := folder / relative).is_file():
            return candidate
    raise refusal(document, location, f"there is no {relative} in this file's folder or in any folder above it.")


def _as_written(problem: ErrorDetails, data: Any) -> Location:
    """Pydantic's location without the tags of unions, which the file does not hold."""
    location = []
    for part in problem["loc"]:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            location.append(part)
            data = data[part]  # type: ignore[index]
    return (*location, problem["loc"][-1]) if problem["type"] == "missing" else tuple(location)


def _advice(model: type[BaseModel], location: Location) -> str:
    *parent, key = (part for part in location if isinstance(part, str))
    paths = dict(_key_paths(model))
    homes = [list(path[:-1]) for path in paths if path[-1] == key]
    if parent in homes:
        partner = paths[(*parent, key)]
        return f"It goes only with `{partner}`." if partner else "It does not go with the keys beside it."
    if homes:
        return f"It belongs {' or '.join(f'under {".".join(home)}' if home else 'at the top level' for home in homes)}."
    return suggest(key, [path[-1] for path in paths if list(path[:-1]) == parent])


def _key_paths(annotation: Any, inside: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[str, ...], str | None]]:
    """Each key's path, with the other key that its mapping has to start with, if there is one."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in inside:
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        first = next((key for key, field in fields.items() if field.is_required()), None)
        for key, field in fields.items():
            yield (key,), first if key != first else None
            yield from (
                ((key, *path), partner) for path, partner in _key_paths(field.annotation, (*inside, annotation))
            )
    for member in get_args(annotation):
        yield from _key_paths(member, inside)
