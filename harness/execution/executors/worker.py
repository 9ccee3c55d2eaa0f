"""A Dask worker's side of a run. It keeps its own runtime, server and sandbox, and its own credentials."""

import atexit
import io
import json
import os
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
from typing import Literal, Self

from harness.catalog.documents.yaml_text import Document
from harness.catalog.workload import Spec, Workload
from harness.config import NO_CALLS_HOME, SandboxChoice, external_server_url
from harness.errors import HarnessError, SetupError
from harness.execution.conditions import Conditions
from harness.execution.executors.executor import Order
from harness.execution.executors.local import Rig
from harness.system.builds import Build, Checkout, GitCommit
from harness.system.runtime import snapshot_checkout

_rigs: dict[tuple[object, ...], Rig] = {}
_in_use = Counter[tuple[object, ...]]()
_rigs_lock = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """One order, complete in itself."""

    spec: Spec
    task: bytes | None
    database: str
    arm: Literal["on", "off"] | None
    scope_id: str | None
    shares_server: bool
    build: Build | None
    checkout: bytes | None
    scripted_agent: bool
    sandbox: SandboxChoice
    stock: bool
    task_env: tuple[str, ...]
    inputs: dict[str, str]

    @classmethod
    def of(cls, order: Order, conditions: Conditions) -> Self:
        workload, build = order.workload, conditions.build
        if isinstance(build, GitCommit) and conditions.redactor.text(build.url) != build.url:
            raise SetupError(
                "The --powercontext URL holds a credential, which must not travel. Give it to git on the workers."
            )
        return cls(
            spec=workload.spec,
            task=pack(workload.task_folder) if workload.task_folder else None,
            database=order.database,
            arm=order.arm,
            scope_id=order.scope_id,
            shares_server=order.shares_server,
            build=build,
            checkout=_packed_checkout(build) if isinstance(build, Checkout) else None,
            scripted_agent=conditions.scripted_agent,
            sandbox=conditions.sandbox,
            stock=conditions.stock,
            task_env=conditions.task_env,
            inputs=conditions.inputs(workload, order.database),
        )


@dataclass(frozen=True)
class Result:
    """Redacted before it leaves the worker."""

    replay: str
    job: bytes | None


def execute_parcel(parcel: Parcel, claim: Callable[[], bool] | None) -> Result:
    os.environ.update(NO_CALLS_HOME)
    with _rig_for(parcel) as rig:
        return _execute(parcel, claim, rig)


def _execute(parcel: Parcel, claim: Callable[[], bool] | None, rig: Rig) -> Result:
    folder = rig.supervisor.folder("parcel")
    try:
        workload = Workload(parcel.spec, Document(Path(f"{parcel.spec.id}.yaml")))
        vars(workload)["task_folder"] = parcel.task and unpack(parcel.task, folder / workload.id)
        # Were these to differ, the replay's stamp would describe a run that never happened.
        ours = rig.conditions.inputs(workload, parcel.database)
        if parcel.database != "oceanbase" or "unknown" in parcel.inputs["database"]:
            del ours["database"]  # SQLite comes with each machine's Python, and a client need not reach the cluster
        if differing := [name for name, digest in ours.items() if parcel.inputs[name] != digest]:
            raise SetupError(f"A worker differs from this machine in: {', '.join(differing)}. Give both the same.")
        rig.warm_up([parcel.database])
        if claim and not claim():
            raise SetupError(
                "This run was started once and its worker was lost. It may have cost money, so it is not repeated."
            )
        order = Order(
            workload, parcel.database, parcel.arm, scope_id=parcel.scope_id, shares_server=parcel.shares_server
        )
        with rig.collect(order) as collected:
            replay = collected.redactor.json(collected.replay.model_dump(mode="json"))
            return Result(json.dumps(replay), pack(collected.job) if collected.job else None)
    except HarnessError as error:
        raise SetupError(rig.conditions.redactor.text(str(error))) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _rig_for(parcel: Parcel) -> Iterator[Rig]:
    """A rig stays warm until the worker ends, or another build takes its place while it is idle."""
    key = (parcel.build and parcel.build.identity, parcel.scripted_agent, parcel.sandbox, parcel.stock, parcel.task_env)
    with _rigs_lock:
        if key not in _rigs:
            for idle in [other for other in _rigs if not _in_use[other]]:
                _rigs.pop(idle).__exit__()
            _rigs[key] = _new_rig(parcel)
        _in_use[key] += 1
    try:
        yield _rigs[key]
    finally:
        with _rigs_lock:
            _in_use[key] -= 1


def _new_rig(parcel: Parcel) -> Rig:
    conditions = Conditions(
        parcel.build,
        external_server_url(),
        parcel.scripted_agent,
        sandbox=parcel.sandbox,
        stock=parcel.stock,
        task_env=parcel.task_env,
    )
    rig = Rig(conditions, print)
    if isinstance(parcel.build, Checkout) and parcel.checkout:
        folder = unpack(parcel.checkout, rig.supervisor.folder("checkout") / parcel.build.folder.name)
        rig.conditions = replace(conditions, build=replace(parcel.build, folder=folder))
    return rig


@atexit.register
def _close_rigs() -> None:
    """Their processes would end by themselves, but a database on a cluster has to be dropped."""
    while _rigs:
        _rigs.popitem()[1].__exit__()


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
