"""The files of a new workload. Each function returns them by their path inside a catalog."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from harness.catalog.authoring.pinning import UNPINNED, local_checksum
from harness.catalog.documents.yaml_text import read_yaml
from harness.catalog.loading import spec_in, workload_files
from harness.catalog.tasks.harbor_task import Files, task_files, write_files
from harness.errors import InputError

_TELL = ",powercontext.remember kind=fact text='The nightly backup is stored in Reykjavik.'"
_ASK = ",powercontext.context query='Where is the nightly backup stored?'"

_SCENARIO = """\
# Say here, in a line, which behaviour this protects.
schema: powercontext.session-replay/v1
{id}
categories: [acceptance]
sessions:
  # Each session is a new agent that knows only what PowerContext gives it.
  - id: tell
    tell: The nightly backup is stored in Reykjavik.
    expected_memory: [Reykjavik]
  - id: ask
    # Changes by other clients: remember, revise, forget, neighbour and more.
    before:
      - remember: The office printer is on the second floor.
    ask: Where is the nightly backup stored?
    expected_context: [Reykjavik]
    forbidden_context: [printer]
"""
_MANIFEST = f"""\
# Say here, in a line, which behaviour this protects.
schema: powercontext.e2e-task/v1
{{id}}
categories: [acceptance]
dataset:
  path: tasks
  task_{{id}}
  checksum: {UNPINNED} # `pin` updates this after you edit the task
execution:
  type: bub
  model: false
evaluation:
  expected_memory: [Reykjavik]
  probes:
    - id: place
      query: Where is the nightly backup stored?
      expected_context: [Reykjavik]
"""
_VERIFIER = """\
#!/bin/sh
# The reward says only whether the step ran. Memory is judged by the manifest.
test -e /logs/agent/powercontext-step-failed && reward=0 || reward=1
echo "$reward" > /logs/verifier/reward.txt
"""


def new_scenario(name: str) -> Files:
    return {f"{name}.yaml": _SCENARIO.format(id=_id_line(name))}


def new_task(name: str) -> Files:
    return harbor_workload(name, _MANIFEST.format(id=_id_line(name)), {"capture": _TELL, "recall": _ASK})


def harbor_workload(name: str, manifest: str, instructions: Mapping[str, str]) -> Files:
    """A task with one step for each instruction, and `manifest` with its checksum in place of `UNPINNED`."""
    task = task_files({step: f"{text}\n" for step, text in instructions.items()}, 120) | {"tests/test.sh": _VERIFIER}
    files = {f"tasks/{name}/{path}": text for path, text in task.items()}
    with tempfile.TemporaryDirectory() as draft:
        write_files(Path(draft), {**files, f"{name}.yaml": manifest})
        checksum = local_checksum(read_yaml(Path(draft, f"{name}.yaml")))
    return {**files, f"{name}.yaml": manifest.replace(f"checksum: {UNPINNED}", f"checksum: {checksum}", 1)}


def add_to_catalog(folder: Path, workloads: Mapping[str, Files]) -> list[Path]:
    """Writes the files of each workload, by its ID, unless any would replace something. Returns their manifests."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Name a folder.")
    for path in {folder / Path(*Path(each).parts[:2]) for files in workloads.values() for each in files}:
        if path.exists():
            raise InputError(f"{path}: already exists. Remove it, or choose another ID or folder.")
    for name, place in _ids_in(folder):
        if name in workloads:
            raise InputError(f"The ID '{name}' is taken by {place}. Choose another.")
    for files in workloads.values():
        write_files(folder, files)
    return [folder / f"{name}.yaml" for name in workloads]


def _ids_in(folder: Path) -> Iterator[tuple[str, str]]:
    """The ID of each workload that loads, and where it is written."""
    with suppress(InputError):  # the folder is new, or holds no workload yet
        for file in workload_files(folder):
            with suppress(InputError):
                yield spec_in(document := read_yaml(file)).id, document.place("id")


def _id_line(name: str) -> str:
    """Quoted where YAML would take the ID for something else, such as null."""
    return yaml.safe_dump({"id": name}).strip()
