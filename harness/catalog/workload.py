"""A workload: one validated file, the files that it names, and the digests that say when it changed."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.catalog.documents.validation import problem_at
from harness.catalog.documents.yaml_text import Document
from harness.catalog.fields import MemoryEvaluation, Probe
from harness.catalog.manifest import ContinuationEvaluation, Dataset, Manifest
from harness.catalog.provenance import check_case_ids
from harness.catalog.scenario import Scenario, Session
from harness.catalog.strays import is_stray
from harness.catalog.tasks import registry
from harness.catalog.tasks.harbor_task import task_checksum
from harness.catalog.tasks.text import read_config
from harness.config import Config
from harness.errors import InputError, describe
from harness.plumbing.cache import mark_ready
from harness.plumbing.digests import digest_of, file_sha256, tree_digest
from harness.plumbing.locks import exclusive

type Spec = Manifest | Scenario

_CAPTURE_SETTINGS = {"capture_events", "checkpoint_every_events", "max_event_bytes"}


def memory_evaluation(spec: Spec) -> MemoryEvaluation | None:
    return spec.evaluation if isinstance(spec.evaluation, MemoryEvaluation) else None


def probes_of(spec: Spec) -> tuple[Probe, ...]:
    return spec.evaluation.probes if isinstance(spec.evaluation, MemoryEvaluation) else ()


def sessions_of(spec: Spec) -> tuple[Session, ...]:
    return spec.sessions if isinstance(spec, Scenario) else ()


@dataclass(frozen=True)
class Workload:
    spec: Spec
    document: Document
    config: Config = field(default_factory=Config.from_environment)
    """Says where a registry's task comes from, and where it is kept."""

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def registry_dataset(self) -> Dataset | None:
        return self.spec.dataset if isinstance(self.spec, Manifest) and self.spec.dataset.name else None

    @cached_property
    def task_folder(self) -> Path | None:
        """The Harbor task on disk. A scenario has none, and a registry task is there only once it has been checked."""
        if isinstance(self.spec, Scenario):
            return None
        dataset = self.spec.dataset
        if dataset.path is None:
            return registry.cached_task_folder(dataset, self.config)
        return self._find(f"{dataset.path}/{dataset.task_id}/task.toml", ("dataset", "path")).parent

    @cached_property
    def task_digest(self) -> str | None:
        """Far cheaper than Harbor's checksum, which only a workload that is about to execute pays for."""
        if self.registry_dataset:
            self.check_checksum()
        try:
            return tree_digest(self.task_folder, is_stray) if self.task_folder else None
        except OSError as error:
            raise self.refuse(("dataset", "path"), f"the task cannot be read: {describe(error)}.") from None

    @cached_property
    def execution_inputs(self) -> dict[str, str]:
        """Everything in this workload that shapes its evidence. Evidence fits as long as these are the same."""
        spec, memory = self.spec, memory_evaluation(self.spec)
        if isinstance(spec, Scenario):
            sessions = [session.model_dump(include={"id", "before", "input"}) for session in spec.sessions]
            task = digest_of([spec.id, sessions, spec.session_timeout_seconds])
        else:
            # A registry task is whatever its checksum says, so freshness needs no download.
            contents = None if self.registry_dataset else self.task_digest
            task = digest_of([spec.id, spec.dataset.task_id, spec.dataset.checksum, contents])
        return {
            "task": task,
            "execution": digest_of(spec.execution.model_dump()),
            "capture": digest_of(memory and memory.model_dump(include=_CAPTURE_SETTINGS)),
            "probes": digest_of(memory and {probe.id: probe.query for probe in memory.probes}),
        }

    @cached_property
    def expectations_digest(self) -> str:
        return expectations_digest(self.spec)

    def check_provenance(self) -> None:
        if (provenance := self.spec.provenance) is None:
            return
        source = self._find(provenance.source, ("provenance", "source"))
        if (actual := file_sha256(source)) != provenance.revision:
            problem = f"{source} is not the file that was sampled: its SHA-256 is {actual}."
            raise self.refuse(("provenance", "revision"), problem)
        check_case_ids(provenance, source, self.document)

    def check_recall_step(self) -> None:
        evaluation = self.spec.evaluation
        if not (isinstance(evaluation, ContinuationEvaluation) and self.task_folder and self.task_folder.exists()):
            return  # a registry task is there only when it is about to execute
        name, location, config = evaluation.recall_step, ("evaluation", "recall_step"), self.task_folder / "task.toml"
        try:
            steps = read_config(self.task_folder).get("steps", [])
            names = [step["name"] for step in steps]
        except (LookupError, TypeError):
            raise self.refuse(location, f"the steps in {config} each need a name.") from None
        if name not in names[1:]:
            later = ", ".join(map(str, names[1:])) or "none"
            raise self.refuse(location, f"'{name}' must be a step after the first. The task has: {later}.")
        for step in steps[: names.index(name)]:
            if "min_reward" in step:
                raise self.refuse(location, f"`min_reward` on step '{step['name']}' could skip '{name}'. Remove it.")

    def check_checksum(self) -> None:
        if isinstance(self.spec, Manifest) and (actual := self.harbor_checksum()) != self.spec.dataset.checksum:
            problem = f"the task in {self.task_folder} has the checksum {actual}. If you changed it, pin that value."
            if dataset := self.registry_dataset:
                problem = f"the registry's {registry.label(dataset)} has the checksum {actual}, so it was not run."
            raise self.refuse(("dataset", "checksum"), problem)

    def harbor_checksum(self) -> str:
        """Downloads a registry task, unless the cached copy is the pinned one."""
        if not ((dataset := self.registry_dataset) and (folder := self.task_folder)):
            return self._checksum_on_disk()
        with exclusive(folder.parent, on_wait=lambda: None):
            checksum = self._checksum_of_download(dataset, folder)
            with suppress(OSError):  # a cache may be read-only
                mark_ready(folder.parent, f"the task {registry.label(dataset)}")
            return checksum

    def _checksum_of_download(self, dataset: Dataset, folder: Path) -> str:
        with suppress(InputError):  # missing or damaged
            if self._checksum_on_disk() == dataset.checksum:
                return dataset.checksum
        try:
            registry.download(dataset, folder, self.config)
        except registry.NotInRegistry as error:
            raise self.refuse(("dataset",), f"the registry has no {registry.label(dataset)}: {error}.") from None
        return self._checksum_on_disk()

    def _checksum_on_disk(self) -> str:
        assert self.task_folder
        assert isinstance(self.spec, Manifest)
        try:
            return task_checksum(self.task_folder, self.spec.dataset.checksum)
        except (InputError, OSError, ValueError) as error:
            raise self.refuse(("dataset", "task_id"), f"the task cannot be run: {describe(error)}") from None

    def refuse(self, location: tuple[str | int, ...], problem: str) -> InputError:
        return InputError(problem_at(self.document, location, problem))

    def _find(self, relative: str, location: tuple[str, ...]) -> Path:
        for folder in self.path.resolve().parents:
            if (candidate := folder / relative).is_file():
                return candidate
        raise self.refuse(location, f"there is no {relative} in this file's folder or in any folder above it.")


def expectations_digest(spec: Spec) -> str:
    return digest_of(spec.model_dump_json(exclude={"categories": True, "provenance": {"source"}, "dataset": {"path"}}))
