"""Matches an answer with what a scenario expects of it, and says where the two first part."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator

from harness.catalog.actions.values import Value, shown, texts_in
from harness.catalog.wording import difference, quoted
from harness.errors import suggest

# JSON escapes line feeds, so no stored text can fake a marker line.
CONTEXT_ENVELOPE = re.compile(
    r"^BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1\n(.*)\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1$", re.MULTILINE | re.DOTALL
)


def mismatch(wanted: Any, found: Any, place: str = "answer") -> str | None:
    """A mapping may have more keys than are wanted. A list has just the wanted items, in their order."""
    if isinstance(wanted, dict):
        return next(filter(None, (_key_mismatch(key, item, found, place) for key, item in wanted.items())), None)
    if isinstance(wanted, list):
        items = (mismatch(item, found[at], f"{place}.{at}") for at, item in enumerate(wanted))
        return _length(len(wanted), found, place, of=list) or next(filter(None, items), None)
    if wanted == found and isinstance(wanted, bool) == isinstance(found, bool):
        return None
    if isinstance(wanted, str) and isinstance(found, str) and len(wanted) > 100:
        return f"{place} is not the expected text: {difference(wanted, found)}"
    return f"{place} should be {shown(wanted)}, and is {shown(found)}"


def _key_mismatch(key: str, wanted: Any, found: Any, place: str) -> str | None:
    if key in _OPERATORS:
        return _OPERATORS[key][0](wanted, found, place)
    if not isinstance(found, dict) or key not in found:
        return f"{place} should have `{key}`, and is {shown(found)}"
    return mismatch(wanted, found[key], f"{place}.{key}")


def _length(wanted: int, found: Any, place: str, of: Any = list | str) -> str | None:
    if not isinstance(found, of):
        return f"{place} should be a list, and is {shown(found)}"
    return (
        None if len(found) == wanted else f"{place} should have length {wanted}, and has {len(found)}: {shown(found)}"
    )


def _includes(wanted: list[Any], found: Any, place: str) -> str | None:
    """Gives each wanted item a found one of its own, moving earlier ones aside where they have another."""
    if not isinstance(found, list):
        return f"{place} should be a list, and is {shown(found)}"
    fits = [[at for at, item in enumerate(found) if not mismatch(each, item)] for each in wanted]
    taken_by: dict[int, int] = {}

    def seat(number: int, tried: set[int]) -> bool:
        for at in sorted(fits[number], key=taken_by.__contains__):
            if at not in tried:
                tried.add(at)
                if at not in taken_by or seat(taken_by[at], tried):
                    taken_by[at] = number
                    return True
        return False

    unseated = (each for number, each in enumerate(wanted) if not seat(number, set()))
    return next((f"{place} should include {shown(each)}, and is {shown(found)}" for each in unseated), None)


def _any_order(wanted: list[Any], found: Any, place: str) -> str | None:
    return _length(len(wanted), found, place, of=list) or _includes(wanted, found, place)


def _first(wanted: Any, found: Any, place: str) -> str | None:
    if not (isinstance(found, list) and found):
        return f"{place} should begin with {shown(wanted)}, and is {shown(found)}"
    return mismatch(wanted, found[0], f"{place}.0")


def _between(wanted: list[float], found: Any, place: str) -> str | None:
    is_inside = type(found) in (int, float) and wanted[0] <= found <= wanted[1]
    return None if is_inside else f"{place} should be from {wanted[0]} to {wanted[1]}, and is {shown(found)}"


def _not(wanted: Any, found: Any, place: str) -> str | None:
    return None if mismatch(wanted, found) else f"{place} should not match {shown(wanted)}, and is {shown(found)}"


def _readings(value: Any) -> Iterator[str]:
    """Each text in a value. A prepared context has its items in a line of JSON, whose texts count instead."""
    for text in texts_in(value):
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if line.startswith("{"):
                with suppress(ValueError):
                    yield from _readings(json.loads(line))
                    lines[number] = ""
        yield "\n".join(lines)


def _items(wanted: Any, found: Any, place: str) -> str | None:
    if found is None:
        return mismatch(wanted, [], f"{place}.items")
    with suppress(ValueError, LookupError, TypeError):
        if envelope := CONTEXT_ENVELOPE.search(found):
            return mismatch(wanted, json.loads(envelope[1])["items"], f"{place}.items")
    return f"{place} should be a prepared context, and is {shown(found)}"


def _holder(fragment: Any, found: Any) -> str | None:
    from harness.catalog.matching import contains  # slow to load, and reading a workload matches nothing

    return next((text for text in _readings(found) if contains(text, str(fragment))), None)


def _holds(wanted: list[Any], found: Any, place: str) -> str | None:
    missing = (each for each in wanted if _holder(each, found) is None)
    return next((f"{place} should hold {shown(each)}, and is {shown(found, 400)}" for each in missing), None)


def _lacks(wanted: list[Any], found: Any, place: str) -> str | None:
    held = ((each, text) for each in wanted if (text := _holder(each, found)))
    return next((f"{place} should lack {shown(each)}, and holds {quoted(text)}" for each, text in held), None)


# Each with the type of what follows it.
_OPERATORS: dict[str, tuple[Callable[[Any, Any, str], str | None], type]] = {
    "$any_order": (_any_order, list),
    "$includes": (_includes, list),
    "$first": (_first, object),
    "$items": (_items, object),
    "$length": (_length, int),
    "$between": (_between, list),
    "$holds": (_holds, list),
    "$lacks": (_lacks, list),
    "$not": (_not, object),
}


def _well_formed(pattern: Any) -> Any:
    for key, item in pattern.items() if isinstance(pattern, dict) else ():
        if key.startswith("$") and key not in _OPERATORS:
            raise ValueError(f"'{key}' is no way to match. {suggest(key, list(_OPERATORS)).removesuffix('.')}")
        if key in _OPERATORS and not isinstance(item, kind := _OPERATORS[key][1]):
            raise ValueError(f"`{key}` needs a {'list' if kind is list else 'whole number'}")
        if key == "$between" and [type(each) in (int, float) for each in item] != [True, True]:
            raise ValueError("`$between` needs two numbers, such as [1, 5]")
        _well_formed(item)
    for item in pattern if isinstance(pattern, list) else ():
        _well_formed(item)
    return pattern


Pattern = Annotated[Value, AfterValidator(_well_formed)]
