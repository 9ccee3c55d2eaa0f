"""The Harbor task that a manifest pins: where its files are, and whether they are the pinned ones."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.catalog.documents.validation import find_above, refusal
from harness.catalog.documents.yaml_text import Document
from harness.catalog.manifest import Dataset
from harness.catalog.strays import is_stray
from harness.catalog.tasks import registry
from harness.catalog.tasks.harbor_task import task_checksum
from harness.catalog.tasks.text import read_config
from harness.config import Config
from harness.errors import InputError, describe
from harness.plumbing.cache import mark_ready
from harness.plumbing.digests import Entries, contents_digest, walk
from harness.plumbing.locks import exclusive


@dataclass(frozen=True)
class PinnedTask:
    dataset: Dataset
    document: Document
    config: Config
    """Says where a registry's task comes from, and where it is kept."""

    @cached_property
    def folder(self) -> Path:
        """A registry task is there only once it has been checked."""
        if self.dataset.name:
            return registry.cached_task_folder(self.dataset, self.config)
        relative = f"{self.dataset.path}/{self.dataset.task_id}/task.toml"
        return find_above(self.document, relative, ("dataset", "path")).parent

    @cached_property
    def entries(self) -> Entries:
        """Its files and folders, without an editor's leftovers."""
        return list(walk(self.folder, is_stray))

    @cached_property
    def digest(self) -> str:
        """Far cheaper than Harbor's checksum, which only a workload that is about to execute pays for."""
        if self.dataset.name:
            self.check_checksum()
        try:
            return contents_digest(self.entries)
        except OSError as error:
            raise refusal(self.document, ("dataset", "path"), f"the task cannot be read: {describe(error)}.") from None

    def recall_step_problem(self, name: str) -> str | None:
        if not self.folder.exists():
            return None  # a registry task is there only when it is about to execute
        try:
            steps = read_config(self.folder).get("steps", [])
            names = [step["name"] for step in steps]
        except (LookupError, TypeError):
            return f"the steps in {self.folder / 'task.toml'} each need a name."
        if name not in names[1:]:
            return f"'{name}' must be a step after the first. The task has: {', '.join(map(str, names[1:])) or 'none'}."
        for step in steps[: names.index(name)]:
            if "min_reward" in step:
                return f"`min_reward` on step '{step['name']}' could skip '{name}'. Remove it."
        return None

    def check_checksum(self) -> None:
        if (actual := self.harbor_checksum()) != self.dataset.checksum:
            problem = f"the task in {self.folder} has the checksum {actual}. If you changed it, pin that value."
            if self.dataset.name:
                problem = f"the registry's {registry.label(self.dataset)} has the checksum {actual}, so it was not run."
            raise refusal(self.document, ("dataset", "checksum"), problem)

    def harbor_checksum(self) -> str:
        """Downloads a registry task, unless the cached copy is the pinned one."""
        if not self.dataset.name:
            return self._checksum_on_disk()
        with exclusive(self.folder.parent, on_wait=lambda: None):
            checksum = self._checksum_of_download()
            with suppress(OSError):  # a cache may be read-only
                mark_ready(self.folder.parent, f"the task {registry.label(self.dataset)}")
            return checksum

    def _checksum_of_download(self) -> str:
        with suppress(InputError):  # missing or damaged
            if self._checksum_on_disk() == self.dataset.checksum:
                return self.dataset.checksum
        try:
            registry.download(self.dataset, self.folder, self.config)
        except registry.NotInRegistry as error:
            problem = f"the registry has no {registry.label(self.dataset)}: {error}."
            raise refusal(self.document, ("dataset",), problem) from None
        return self._checksum_on_disk()

    def _checksum_on_disk(self) -> str:
        folder = self.folder
        try:
            return task_checksum(folder, self.dataset.checksum)
        except (InputError, OSError, ValueError) as error:
            raise refusal(self.document, ("dataset", "task_id"), f"the task cannot be run: {describe(error)}") from None
