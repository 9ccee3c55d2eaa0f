"""`dream`: records Dream fixtures, replays their bundles, and runs the shadow experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.outcome import Outcome
from harness.catalog.selection import select
from harness.config import Config
from harness.dream.experiments.decision import ExperimentResult
from harness.dream.experiments.registration import Experiment
from harness.dream.experiments.review import items_of, store_scores, stored_scores
from harness.dream.experiments.sheet import read_sheets, review_sheet
from harness.dream.fixture import BUILT_IN_FIXTURES, load_fixtures
from harness.dream.reporting import EXPERIMENT_REPORTS, write_experiment_reports
from harness.dream.running import run_fixtures
from harness.dream.shadow import recorded_bundles, run_experiment, withdraw_decision
from harness.dream.targets import DREAM_DATABASES, DreamTarget, lock_and_purge
from harness.errors import InputError, suggest
from harness.evidence.files import REPORT, withdraw
from harness.evidence.ownership import refuse_users_files
from harness.evidence.redaction import Redactor
from harness.execution.conditions import Conditions
from harness.graph.progress import Progress
from harness.graph.withdrawal import withdrawing_on_failure


@dataclass(frozen=True)
class Dreams:
    """The bundles and experiments in one output folder."""

    output: Path
    config: Config
    redactor: Redactor
    progress: Progress
    powercontext: str | None = None

    def record(
        self,
        fixtures: Path | None,
        ids: Sequence[str],
        categories: Sequence[str],
        databases: Sequence[str],
        *,
        force: bool = False,
    ) -> list[Outcome]:
        """Records each selected fixture's Dream, redoing only what is stale."""
        with withdrawing_on_failure(self.output, lambda output: withdraw(output / REPORT)):
            chosen = select(load_fixtures(fixtures or BUILT_IN_FIXTURES), ids, categories, default="dream")
            databases = list(dict.fromkeys(databases or [self.config.default_database]))
            for database in set(databases).difference(DREAM_DATABASES):
                raise InputError(f"Dream fixtures do not run on '{database}'. {suggest(database, DREAM_DATABASES)}")
            conditions = self._conditions()
            if url := conditions.external_url:
                if len(databases) > 1:
                    raise InputError("POWERCONTEXT_CLIENT_SERVER_URL names one server. Pass one --database.")
                self.progress.announce(
                    f"Using the server at {url}. Each fixture adds a test Scope, which cannot be deleted."
                )
            targets = [
                DreamTarget(each, database, conditions, self.output) for database in databases for each in chosen
            ]
            return run_fixtures(targets, self.output, self.progress, force=force)

    def run_experiment(self, experiment: Experiment) -> ExperimentResult:
        """Registers and runs a shadow experiment, and writes the report of its exit gate."""
        folder = experiment.folder(self.output)
        with withdrawing_on_failure(self.output, lambda _: withdraw_decision(folder)):
            if (conditions := self._conditions()).external_url:
                raise InputError(
                    "A shadow attempt needs a copy of the server's data. Unset POWERCONTEXT_CLIENT_SERVER_URL."
                )
            with lock_and_purge(self.output, self.progress):
                executed = run_experiment(experiment, conditions, folder, self.progress.announce)
                self.progress.announce(f"{executed} of {len(experiment.fixtures)} workloads executed.")
                return self._decide(experiment)

    def export_sheet(self, experiment: Experiment, sheet: Path) -> int:
        """Writes an experiment's blinded review sheet, and returns how many proposals it has."""
        if sheet.exists(follow_symlinks=False):
            raise InputError(f"{sheet}: exists, and may hold scores. Name a new file.")
        with lock_and_purge(self.output, self.progress):
            bundles = recorded_bundles(experiment, experiment.folder(self.output))
        content = review_sheet(experiment, bundles, self.redactor)
        with sheet.open("xb") as file:
            file.write(content)
        return len(items_of(bundles))

    def import_sheets(self, experiment: Experiment, sheets: Sequence[Path], reviewer: str | None) -> ExperimentResult:
        """Stores the scores in filled-in review sheets, and writes the report of the exit gate."""
        folder = experiment.folder(self.output)
        with lock_and_purge(self.output, self.progress):
            items = list(items_of(recorded_bundles(experiment, folder)))
            scores = read_sheets(sheets, items, experiment.spec.review, reviewer)
            refuse_users_files(folder / name for name in EXPERIMENT_REPORTS)
            changed = store_scores(folder, scores, self.redactor)
            replacing = f", {changed} in place of earlier ones" if changed else ""
            self.progress.announce(f"Imported {len(scores)} scores{replacing}.")
            return self._decide(experiment)

    def purge(self) -> bool:
        """Erases the kept proposals that are past their retention. Returns whether every bundle could be checked."""
        if not self.output.exists():
            raise InputError(f"--output {self.output}: no such folder.")
        with lock_and_purge(self.output, self.progress) as all_checked:
            return all_checked

    def _decide(self, experiment: Experiment) -> ExperimentResult:
        folder = experiment.folder(self.output)
        comparison = ExperimentResult(experiment.spec, recorded_bundles(experiment, folder), stored_scores(folder))
        write_experiment_reports(folder, comparison)
        return comparison

    def _conditions(self) -> Conditions:
        # No agent takes part, so against the user's own server nothing is built.
        return Conditions.for_build(None if self.config.external_url else self.powercontext, self.config, self.redactor)
