"""Selection by ID and category. Selectors add up, and letter case does not count."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Protocol

from harness.errors import InputError, suggest


class _Categorised(Protocol):
    @property
    def categories(self) -> Sequence[str]: ...


class Selectable(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def spec(self) -> _Categorised: ...


def select[T: Selectable](
    catalog: Sequence[T], ids: Sequence[str], categories: Sequence[str], *, default: str = "acceptance"
) -> list[T]:
    known_categories = sorted({category for workload in catalog for category in workload.spec.categories})
    _require_known("--id", ids, [workload.id for workload in catalog])
    _require_known("--category", categories, known_categories)
    if not ids and not categories:
        if default not in _folded(known_categories):
            raise InputError(
                f"Nothing is selected: no workload has the default category '{default}'. "
                f"Pass --id, or --category with one of: {', '.join(known_categories)}."
            )
        categories = [default]
    wanted_ids, wanted_categories = _folded(ids), _folded(categories)
    return [each for each in catalog if each.id in wanted_ids or wanted_categories & _folded(each.spec.categories)]


def _folded(names: Iterable[str]) -> set[str]:
    return {unicodedata.normalize("NFC", name.strip().casefold()) for name in names}


def _require_known(option: str, values: Sequence[str], known: list[str]) -> None:
    folded = _folded(known)
    for value in values:
        if not _folded([value]) <= folded:
            advice = f"Repeat {option} for each value." if "," in value else suggest(value, known)
            raise InputError(f"{option} '{value}' matches no workload. {advice}")
