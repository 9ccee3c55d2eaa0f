"""A Dask worker's side of a run. It keeps its own runtime, server and sandbox, and its own credentials."""

import atexit
import io
import json
import shutil
import tarfile
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from harness.catalog.workload import Spec
from harness.config import Config
from harness.errors import HarnessError, SetupError
from harness.execution.conditions import Conditions, InputsOf
from harness.execution.executors.local import LocalExecutor
from harness.execution.request import RunRequest
from harness.hosts.dialects import lowered
from harness.system.builds import Build, Checkout, GitCommit
from harness.system.runtime import snapshot_checkout

_CHOICES = ("scripted_agent", "sandbox", "stock", "embeddings", "task_env")
"""The fields of `Conditions` that travel. A worker has its own settings and secrets."""

_executors: dict[tuple[object, ...], LocalExecutor] = {}
_in_use = Counter[tuple[object, ...]]()
_executors_lock = threading.Lock()


@dataclass(frozen=True)
class PackedRequest:
    """One request, complete in itself."""

    spec: Spec
    task: bytes | None
    database: str
    arm: Literal["on", "off"] | None
    scope_id: str | None
    shares_server: bool
    build: Build | None
    checkout: bytes | None
    choices: dict[str, Any]
    inputs: dict[str, str]
    inputs_of: InputsOf

    @classmethod
    def of(cls, request: RunRequest, conditions: Conditions, inputs_of: InputsOf) -> Self:
        workload, build = request.workload, conditions.build
        if isinstance(build, GitCommit) and conditions.redactor.text(build.url) != build.url:
            raise SetupError(
                "The --powercontext URL holds a credential, which must not travel. Give it to git on the workers."
            )
        return cls(
            spec=workload.spec,
            task=pack(workload.task_folder) if workload.task_folder else None,
            database=request.database,
            arm=request.arm,
            scope_id=request.scope_id,
            shares_server=request.shares_server,
            build=build,
            checkout=_packed_checkout(build) if isinstance(build, Checkout) else None,
            choices={name: getattr(conditions, name) for name in _CHOICES},
            inputs=inputs_of(conditions, workload, request.database),
            inputs_of=inputs_of,
        )


@dataclass(frozen=True)
class PackedRun:
    """Redacted before it leaves the worker."""

    replay: str
    job: bytes | None


def execute_packed(packed: PackedRequest, claim: Callable[[], bool] | None) -> PackedRun:
    with _executor_for(packed) as executor:
        return _execute(packed, claim, executor)


def _execute(packed: PackedRequest, claim: Callable[[], bool] | None, executor: LocalExecutor) -> PackedRun:
    folder = executor.supervisor.folder("packed")
    try:
        workload = lowered(packed.spec, executor.conditions.config)
        if packed.task:
            vars(workload.task)["folder"] = unpack(packed.task, folder / workload.id)
        # Were these to differ, the replay's stamp would describe a run that never happened.
        ours = packed.inputs_of(executor.conditions, workload, packed.database)
        if packed.database != "oceanbase" or "unknown" in packed.inputs["database"]:
            del ours["database"]  # SQLite comes with each machine's Python, and a client need not reach the cluster
        if differing := [name for name, digest in ours.items() if packed.inputs[name] != digest]:
            raise SetupError(f"A worker differs from this machine in: {', '.join(differing)}. Give both the same.")
        executor.warm_up(agent=workload.has_agent)
        if claim and not claim():
            raise SetupError(
                "This run was started once and its worker was lost. It may have cost money, so it is not repeated."
            )
        request = RunRequest(
            workload, packed.database, packed.arm, scope_id=packed.scope_id, shares_server=packed.shares_server
        )
        with executor.collect(request) as collected:
            replay = collected.redactor.json(collected.replay.model_dump(mode="json"))
            return PackedRun(json.dumps(replay), pack(collected.job) if collected.job else None)
    except HarnessError as error:
        raise SetupError(executor.conditions.redactor.text(str(error))) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _executor_for(packed: PackedRequest) -> Iterator[LocalExecutor]:
    """An executor stays warm until the worker ends, or another build takes its place while it is idle."""
    key = (packed.build and packed.build.identity, *packed.choices.values())
    with _executors_lock:
        if key not in _executors:
            for idle in [other for other in _executors if not _in_use[other]]:
                _executors.pop(idle).__exit__()
            _executors[key] = _new_executor(packed)
        _in_use[key] += 1
    try:
        yield _executors[key]
    finally:
        with _executors_lock:
            _in_use[key] -= 1


def _new_executor(packed: PackedRequest) -> LocalExecutor:
    conditions = Conditions.for_build(packed.build, Config.from_environment(), **packed.choices)
    executor = LocalExecutor(conditions, print)
    if isinstance(packed.build, Checkout) and packed.checkout:
        folder = unpack(packed.checkout, executor.supervisor.folder("checkout") / packed.build.folder.name)
        executor.conditions = replace(conditions, build=replace(packed.build, folder=folder))
    return executor


@atexit.register
def _close_executors() -> None:
    """Their processes would end by themselves, but a database on a cluster has to be dropped."""
    while _executors:
        _executors.popitem()[1].__exit__()


@cache
def _packed_checkout(checkout: Checkout) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return pack(snapshot_checkout(checkout.folder, Path(folder, "source")))


def pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", dereference=True, compresslevel=1) as archive:
        archive.add(folder, ".")
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> Path:
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
    return folder
