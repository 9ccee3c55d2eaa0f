"""What `acceptance` and `paired` take out of view when they fail before their targets are known."""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from harness.config import DATABASES
from harness.graph.targets import BASELINE, PAIRED
from harness.graph.withdrawal import withdraw_selection, withdrawing_on_failure


def withdrawing_selection(options: argparse.Namespace) -> AbstractContextManager[None]:
    """Only `--id` narrows the workloads, as the catalog that knows their categories may be what failed to load."""
    databases = options.database or [options.config.default_database]
    databases = databases if set(databases) <= set(DATABASES) else list(DATABASES)
    workloads = [] if options.category else options.id

    def withdraw_from(output: Path) -> None:
        withdraw_selection(output, databases, workloads)
        if getattr(options, "baseline", None) is not None and (output / BASELINE).is_dir():
            withdraw_selection(output / BASELINE, databases, workloads)

    return withdrawing_on_failure(options.output / PAIRED if options.paired else options.output, withdraw_from)
