"""Runs the catalog on one mutant, and keeps each workload's result for as long as that workload stays the same."""

import json
import shutil
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mutation.coverage import Coverage
from mutation.mutants import Mutant
from mutation.workspace import Failure, Result, Workspace, digest

type Fate = Literal["rejected", "error", "survived"]
type Record = dict[str, list[Any]]
"""For each workload that a mutant met: the workload's version, its verdict and its headline."""

# A command takes as long to start as a dozen workloads take to run, so only a long list is worth splitting.
_LONG_LIST, _FIRST_BATCH = 16, 4


@dataclass(frozen=True)
class Outcome:
    number: int
    mutant: Mutant
    results: Mapping[str, Result]
    seconds: float
    evidence: Path

    @property
    def fate(self) -> Fate:
        verdicts = {each.verdict for each in self.results.values()}
        return "rejected" if "rejected" in verdicts else "survived" if verdicts <= {"accepted"} else "error"

    @property
    def reason(self) -> str:
        if self.fate == "survived":
            return f"Accepted by {', '.join(self.results)}." if self.results else "No workload reaches it."
        return next(f"{name}: {each.headline}" for name, each in self.results.items() if each.verdict == self.fate)


def still_valid(kept: Record, versions: Mapping[str, str]) -> dict[str, Result]:
    return {name: Result(*result) for name, (version, *result) in kept.items() if version == versions.get(name)}


def next_batch(untried: Sequence[str], earlier_killers: Sequence[str], *, is_first: bool) -> list[str]:
    """The harness keeps its own order within a command, so the likeliest workloads get a command to themselves."""
    if is_first and (again := [name for name in untried if name in earlier_killers]):
        return again
    return list(untried[:_FIRST_BATCH] if is_first and len(untried) > _LONG_LIST else untried)


@dataclass(frozen=True)
class Trials:
    workspace: Workspace
    checkout: Path
    coverage: Coverage
    folder: Path
    seconds: float
    """The limit for one mutant."""

    def run(self, number: int, mutant: Mutant, repeat: Container[str]) -> Outcome:
        """Earlier results stand, except for the verdicts in `repeat`."""
        began = time.monotonic()
        folder = self.folder / digest(mutant.function.file + mutant.text)
        record = folder / "results.json"
        kept: Record = json.loads(record.read_text()) if record.exists() else {}
        killers = [name for name, (_, verdict, _) in kept.items() if verdict == "rejected"]
        reaching = self.coverage.reaching(mutant.function, mutant.statement)
        versions = {name: self.coverage.workloads[name].version for name in reaching}
        results = {name: each for name, each in still_valid(kept, versions).items() if each.verdict not in repeat}
        file, is_first = self.checkout / mutant.function.file, True
        file.write_text(mutant.text, encoding="utf-8")
        with self.workspace.discarding_builds():
            while (untried := [name for name in reaching if name not in results]) and not _has(results, "rejected"):
                batch = next_batch(untried, killers, is_first=is_first)
                results |= self._try(batch, untried, results, folder / "evidence", began + self.seconds)
                kept |= {name: [versions[name], each.verdict, each.headline] for name, each in results.items()}
                record.with_suffix(".new").write_text(json.dumps(kept, indent=1))
                record.with_suffix(".new").replace(record)
                is_first = False
        file.write_text(mutant.original, encoding="utf-8")
        outcome = Outcome(number, mutant, results, time.monotonic() - began, folder / "evidence")
        if outcome.fate == "survived":
            shutil.rmtree(outcome.evidence, ignore_errors=True)
        return outcome

    def _try(
        self, batch: Sequence[str], untried: Sequence[str], so_far: Mapping[str, Result], output: Path, deadline: float
    ) -> dict[str, Result]:
        # An error stops a fail-fast command too, and a later workload may still reject.
        policy = "collect-all" if _has(so_far, "error") else "fail-fast"
        options = ["--force", "--failure-policy", policy, *(f"--id={name}" for name in batch)]
        try:
            results = self.workspace.accept(self.checkout, output, options, max(deadline - time.monotonic(), 0))
        except Failure as failure:
            return dict.fromkeys(untried, Result("error", str(failure)))
        judged = {name: each for name, each in results.items() if each.verdict != "skipped"}
        if all(each.verdict == "accepted" for each in judged.values()):  # so nothing was skipped for a failure
            return {name: judged.get(name, Result("error", "It was skipped.")) for name in batch}
        return judged


def _has(results: Mapping[str, Result], verdict: str) -> bool:
    return any(each.verdict == verdict for each in results.values())
