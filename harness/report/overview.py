"""The targets of one command, arranged for the pages that cover them all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from harness.analysis.outcome import Outcome
from harness.analysis.tally import Tally

_QUALITY_SCORES = {
    "capture_coverage": "Events captured",
    "groundedness": "Memory that cites a captured Source",
    "answer_quality": "Answers that the judge passed",
    "harbor_reward_reward": "The task's own reward",
}


class Listing(NamedTuple):
    """One target, as the pages list it."""

    number: int
    name: str
    outcome: Outcome
    result: dict[str, Any] | None
    """Its evaluation, as plain data."""

    @property
    def is_failure(self) -> bool:
        """A rejection. In a paired run that is a measurement, unless the on arm failed with no chance involved."""
        arm, mode = self.outcome.attempt.arm, self.result and self.result["environment"]["evidence_mode"]
        return self.outcome.verdict == "rejected" and (arm is None or (arm == "on" and mode == "deterministic"))


class MeanScore(NamedTuple):
    name: str
    mean: float
    runs: int


class Overview:
    def __init__(self, targets: Sequence[tuple[Outcome, dict[str, Any] | None]]) -> None:
        self.entries = [Listing(number, _name(each), each, result) for number, (each, result) in enumerate(targets, 1)]
        self.counts = Tally(outcome.verdict for outcome, _ in targets)
        self.work = Counter(outcome.work for outcome, _ in targets)
        self.rescored = sum(outcome.rescored for outcome, _ in targets)
        self.troubled = {outcome.workload for outcome, _ in targets if outcome.verdict != "accepted"}
        self.databases = list(dict.fromkeys(outcome.database for outcome, _ in targets))
        self.matrix: dict[str, dict[str, list[Listing]]] = {}
        for entry in self.entries:
            self.matrix.setdefault(entry.outcome.workload, {}).setdefault(entry.outcome.database, []).append(entry)
        for row in self.matrix.values():
            for cell in row.values():
                cell.sort(key=lambda entry: (entry.outcome.attempt.arm or "", entry.outcome.attempt.trial))
        self._results = [result for _, result in targets if result]

    def having(self, verdict: str) -> list[Listing]:
        return [entry for entry in self.entries if entry.outcome.verdict == verdict]

    @property
    def builds(self) -> list[str]:
        return sorted({each["environment"]["build"] or each["environment"]["commit"] for each in self._results})

    @property
    def evidence_modes(self) -> list[str]:
        return sorted({each["environment"]["evidence_mode"] for each in self._results} - {None})

    @property
    def notes(self) -> list[tuple[Listing, str]]:
        return [(entry, note) for entry in self.entries if entry.result for note in entry.result["notes"]]

    @property
    def scores(self) -> list[MeanScore]:
        """Means over the runs that have the score, and that ran to their end."""
        values = defaultdict(list)
        for result in (each for each in self._results if each["verdict"] != "error"):
            if questions := result["questions"]:
                values["Questions that passed"].append(sum(not each["problems"] for each in questions) / len(questions))
            scores = result["cases"][0]["scores"]
            for key in _QUALITY_SCORES.keys() & scores.keys():
                if key != "groundedness" or "capture_coverage" in scores:  # without Sources there is nothing to cite
                    values[_QUALITY_SCORES[key]].append(scores[key]["value"])
        return [MeanScore(name, sum(each) / len(each), len(each)) for name, each in sorted(values.items())]


def _name(outcome: Outcome) -> str:
    trial, arm = outcome.attempt
    return outcome.workload + (f", trial {trial}" if trial > 1 else "") + (f", PowerContext {arm}" if arm else "")
