"""Which targets a command is about, and what it takes out of view when they cannot be made."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.catalog.loading import load_catalog
from harness.catalog.selection import select
from harness.catalog.workload import Workload
from harness.config import DATABASES, Config, Embeddings, SandboxChoice, default_catalog
from harness.errors import InputError
from harness.evidence.redaction import Redactor
from harness.execution.conditions import Conditions
from harness.graph.progress import Progress
from harness.graph.targets import BASELINE, PAIRED, Target, checked, make_targets
from harness.graph.withdrawal import withdraw_selection, withdrawing_on_failure
from harness.hosts.dialects import DIALECTS
from harness.system.builds import Build


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The workloads, databases and build to test. Each field is the command-line option of the same name."""

    ids: Sequence[str] = ()
    categories: Sequence[str] = ()
    databases: Sequence[str] = ()
    manifest: Path = field(default_factory=default_catalog)
    output: Path | None = None
    powercontext: str | Build | None = None
    baseline: str | None = None
    trials: int = 1
    scripted_model: bool = False
    sandbox: SandboxChoice = "auto"
    scheduler: str | None = None
    stock: bool = False
    embeddings: Embeddings | None = None
    task_env: Sequence[str] = ()
    config: Config = field(default_factory=Config.from_environment)
    redactor: Redactor | None = None
    """Learns the secrets that the run meets. Pass the one that guards whatever you print."""

    def __post_init__(self) -> None:
        for name in ("ids", "categories", "databases", "task_env"):
            if isinstance(value := getattr(self, name), str):
                raise InputError(f"{name} takes a list, such as [{value!r}].")
        vars(self).update(manifest=Path(self.manifest), output=self.output and Path(self.output))  # either may be text

    @property
    def folder(self) -> Path:
        return self.output or self.config.default_output

    @property
    def chosen_databases(self) -> Sequence[str]:
        return self.databases or [self.config.default_database]

    @cached_property
    def catalog(self) -> list[Workload]:
        return load_catalog(self.manifest, DIALECTS, self.config)

    @cached_property
    def conditions(self) -> Conditions:
        conditions = Conditions.for_build(
            self.powercontext,
            self.config,
            self.redactor,
            scripted_agent=self.scripted_model,
            sandbox=self.sandbox,
            scheduler=self.scheduler,
            stock=self.stock,
            embeddings=self.embeddings,
            task_env=tuple(self.task_env),
        )
        conditions.redactor.learn("--baseline", self.baseline or "")
        return conditions

    def targets(self, *, paired: bool = False) -> list[Target]:
        """Refuses whatever can be known to be wrong without starting anything."""
        workloads = select(self.catalog, self.ids, self.categories, default="paired" if paired else "acceptance")
        return checked(self.targets_of(workloads, self.chosen_databases, paired=paired))

    def targets_of(self, workloads: Sequence[Workload], databases: Sequence[str], *, paired: bool) -> list[Target]:
        return make_targets(
            workloads, databases, self.conditions, self.manifest, self.folder, trials=self.trials, paired=paired
        )

    def withdrawn_on_failure(self, *, paired: bool = False) -> AbstractContextManager[None]:
        """Only `ids` narrow the workloads, as the catalog that knows their categories may be what failed to load."""
        databases = self.chosen_databases if set(self.chosen_databases) <= set(DATABASES) else DATABASES
        workloads = [] if self.categories else self.ids

        def withdraw_from(output: Path) -> None:
            withdraw_selection(output, databases, workloads)
            if self.baseline is not None and (output / BASELINE).is_dir():
                withdraw_selection(output / BASELINE, databases, workloads)

        return withdrawing_on_failure(self.folder / PAIRED if paired else self.folder, withdraw_from)

    def announce_server(self, progress: Progress) -> None:
        if url := self.config.external_url:
            progress.announce(
                f"Using the server at {url}. Each run adds a Scope titled as a test, which cannot be deleted."
            )
