"""The blinded sheet that reviewers fill in, as spreadsheets open and save it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from harness.catalog.matching import normalise
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import canonical
from harness.dream.experiments.registration import Experiment, ReviewRules
from harness.dream.experiments.review import Score, items_of
from harness.dream.fixture import EXPERIENCE_FIELDS
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.plumbing.limits import read_within
from harness.report.text import printable

MAX_SHEET_BYTES = 32 * 1024 * 1024
ANSWERS = ("reviewer", "score", "disposition", "reason", "minutes")

# A spreadsheet that expects semicolons also starts a cell after each of those, and after a line break.
_FORMULA_START = re.compile(r'(^|[;\t\n][\s"]*)(?=[=+\-@\uff1d\uff0b\uff0d\uff20\ufe62\ufe63\ufe66\ufe6b])')
_NUMBER = re.compile(r"[-+]?\d{1,6}(?:[.,]\d{1,2})?")  # not 1,000 or 1.000, which are ambiguous
_DISPOSITIONS: dict[str, Literal["approve", "revise", "reject"]] = {
    **dict.fromkeys(("approve", "approved"), "approve"),
    **dict.fromkeys(("revise", "revised"), "revise"),
    **dict.fromkeys(("reject", "rejected"), "reject"),
}


def review_sheet(experiment: Experiment, bundles: Mapping[str, Bundle], redactor: Redactor) -> bytes:
    from harness.dream.recording.recorder import redacted_text

    fixtures = {each.id: each.spec for each in experiment.fixtures}
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(["item", "evidence", *EXPERIENCE_FIELDS, "failure", *ANSWERS])
    for item, (name, attempt) in items_of(bundles).items():
        if (proposal := attempt.result.output_payload) is None:
            raise InputError(f"The proposals for '{name}' are past their retention, and can no longer be reviewed.")
        evidence = redacted_text("\n\n".join(text.strip() for text in fixtures[name].evidence), redactor)
        failure = canonical(proposal["failure"]) if "failure" in proposal else ""
        cells = [evidence, *(str(proposal[field]) for field in EXPERIENCE_FIELDS), failure]
        writer.writerow([item, *map(_as_text, cells), *[""] * len(ANSWERS)])
    return sheet.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for the local code page


def _as_text(cell: str) -> str:
    return _FORMULA_START.sub(r"\1'", printable(cell).strip())


def read_sheets(paths: Sequence[Path], items: Sequence[str], scale: ReviewRules, reviewer: str | None) -> list[Score]:
    """The rows that have a score. `reviewer` stands in for empty cells of that column."""
    scores: dict[tuple[str, str], Score] = {}
    known = set(items)
    for path in paths:
        scored = [(line, row) for line, row in _rows(path) if row.get("score")]
        if not scored:
            raise InputError(f"{path}: no row has a score.")
        for line, row in scored:
            try:
                score = _score({**row, "reviewer": row.get("reviewer") or reviewer or ""}, known, scale)
                if scores.setdefault((score.item, score.reviewer), score) != score:
                    raise ValueError(f"'{score.reviewer}' scores {score.item} twice, differently. Remove one")
            except ValueError as error:
                raise InputError(f"{path}:{line}: {error}. Nothing was imported.") from None
    return list(scores.values())


def _score(row: dict[str, str], items: set[str], scale: ReviewRules) -> Score:
    item, reviewer = normalise(row.get("item", "")), normalise(row["reviewer"])
    if item not in items:
        raise ValueError(f"item: '{item}' is not on this experiment's sheet. Export the sheet again")
    if not reviewer:
        raise ValueError("reviewer: is empty. Fill it in, or pass --reviewer")
    if "\N{REPLACEMENT CHARACTER}" in reviewer + row.get("reason", ""):
        raise ValueError("the reviewer or the reason is not UTF-8 text. Save the sheet as CSV UTF-8")
    if (disposition := normalise(row.get("disposition", ""))) and disposition not in _DISPOSITIONS:
        raise ValueError(f"disposition: '{disposition}' must be approve, revise or reject")
    return Score(
        item=item,
        reviewer=reviewer,
        score=_number(row, "score", scale.lowest_score, scale.highest_score),
        disposition=_DISPOSITIONS.get(disposition),
        reason=row.get("reason") or None,
        minutes=_number(row, "minutes", 0, 24 * 60) if row.get("minutes") else None,
    )


def _number(row: dict[str, str], column: str, lowest: int, highest: int) -> float:
    text = normalise(row[column]).removeprefix("'")
    if not (_NUMBER.fullmatch(text) and lowest <= (number := float(text.replace(",", "."))) <= highest):
        raise ValueError(f"{column}: '{row[column]}' must be a number from {lowest} to {highest}, to two decimals")
    return number


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, each with the line that it starts on. The header shows which separator is used."""
    content = read_within(path, MAX_SHEET_BYTES, "a sheet")
    lines = io.StringIO(content.decode(json.detect_encoding(content), "replace"), newline="").readlines()
    start, separator, header = _header(path, lines)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start + 1
    try:
        for cells in ([cell.strip() for cell in row] for row in reader):
            if any(cells[len(header) :]):
                raise csv.Error("the row has more cells than the header. Quote any cell that holds the separator")
            if [normalise(cell[:100]) for cell in cells[: len(header)]] != header:  # pasted sheets repeat it
                yield line, dict(zip(header, cells, strict=False))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}.") from None


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:50], 1):
        for separator in ",;\t|":
            names = [normalise(name).strip('" ') for name in line.split(separator)]
            if {"item", "score"}.issubset(names):
                for name in (name for name in ("item", *ANSWERS) if names.count(name) > 1):
                    raise InputError(f"{path}:{number}: has two columns named '{name}'. Use a sheet for each reviewer.")
                return number, separator, names
    raise InputError(f"{path}: has no header with the columns 'item' and 'score'. Save the exported sheet as CSV.")
