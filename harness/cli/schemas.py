"""`validate --write-schemas`: writes the JSON Schemas of the workload formats, for editors."""

from pathlib import Path

from harness.catalog.authoring.schemas import schema_files
from harness.cli.terminal import Terminal
from harness.evidence.files import write_artifacts
from harness.evidence.stamps import sealed_schema

_RELEASE_0_1_0 = (  # it sealed no schema
    "70fc49b00036d7440b1011e8604e365b9d6d97ee80cfb2b2e0c024dc627289b3",
    "20a8c1d6ec874a730ef7f5487966365ff1092269d23dbefd86cf94d6bdbb0018",
)


def write_schemas(folder: Path, terminal: Terminal) -> int:
    schemas = schema_files()
    write_artifacts(folder, {name: sealed_schema(text) for name, text in schemas.items()}, known=_RELEASE_0_1_0)
    for name in schemas:
        terminal.announce(f"Wrote {folder / name}.")
    return 0
