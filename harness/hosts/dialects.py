"""Each host's dialect. Loading and scoring need these, and nothing else of a host."""

from harness.catalog.dialect import Dialects
from harness.catalog.lowering import lower
from harness.catalog.workload import Spec, Workload
from harness.config import Config
from harness.hosts.bub.dialect import BubDialect

DIALECTS: Dialects = {"bub": BubDialect()}


def lowered(spec: Spec, config: Config | None = None) -> Workload:
    """A workload that no file holds, such as a replay's `task`."""
    return lower(spec, DIALECTS[spec.execution.type], config=config)
