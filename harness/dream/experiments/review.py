"""Blinded review: the items that reviewers are shown, and the scores that they gave."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from harness.catalog.fields import Strict
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import DreamAttempt
from harness.errors import InputError
from harness.evidence.files import Unusable, read_stamp, write_json
from harness.evidence.redaction import Redactor
from harness.plumbing.digests import digest_of

SCORES = "scores.json"


class Score(Strict):
    item: str
    reviewer: str
    score: float
    disposition: Literal["approve", "revise", "reject"] | None = None
    reason: str | None = None
    minutes: float | None = None

    @property
    def is_synthetic(self) -> bool:
        return self.reviewer.startswith("synthetic")


def item_of(bundle: Bundle, attempt: DreamAttempt) -> str:
    """A proposal's name on the review sheet. It comes from the text alone, so it does not give the arm away."""
    workload = bundle.workload
    return f"item-{digest_of([workload.experiment_id, workload.fixture_id, attempt.result.proposal_digest])[:10]}"


def items_of(bundles: Mapping[str, Bundle]) -> dict[str, tuple[str, DreamAttempt]]:
    """Each eligible proposal and its workload. Sorting by a digest shuffles them, the same way every time."""
    eligible = ((name, each) for name, bundle in bundles.items() for each in bundle.attempts if each.is_eligible)
    items = {item_of(bundles[name], attempt): (name, attempt) for name, attempt in eligible}
    return {item: items[item] for item in sorted(items)}


def stored_scores(folder: Path) -> list[Score]:
    path = folder / SCORES
    if (stamp := read_stamp(path)) is Unusable.DAMAGED:
        raise InputError(f"{path}: changed after it was written. Remove it, and import the sheets again.")
    return [] if stamp is Unusable.MISSING else [Score(**each) for each in json.loads(path.read_bytes())["scores"]]


def store_scores(folder: Path, scores: Sequence[Score], redactor: Redactor) -> int:
    """Adds to the stored scores, and returns how many of those it changed."""
    stored = {(each.item, each.reviewer): each for each in stored_scores(folder)}
    new = {
        (each.item, each.reviewer): each.model_copy(update={"reason": each.reason and redactor.text(each.reason)})
        for each in scores
    }
    merged = stored | new
    write_json(folder / SCORES, {"scores": [merged[key].model_dump() for key in sorted(merged)]}, {}, {})
    return sum(stored.get(key, each) != each for key, each in new.items())
