"""A Dask worker's side of a run. It keeps its own runtime, server and sandbox, and its own credentials."""

import io
import json
import os
import shutil
import tarfile
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, Self

from harness.catalog.workload import Spec, Workload
from harness.catalog.yaml_text import Document
from harness.errors import HarnessError, SetupError
from harness.execution.conditions import Conditions
from harness.execution.executor import Order
from harness.execution.rig import Rig
from harness.settings import NO_CALLS_HOME, external_server_url
from harness.system.builds import Build, Checkout, GitCommit
from harness.system.runtime import snapshot_checkout

_rigs: dict[tuple[object, ...], Rig] = {}
_rigs_lock = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """One order, complete in itself."""

    spec: Spec
    task: bytes | None
    database: str
    arm: Literal["on", "off"] | None
    build: Build | None
    checkout: bytes | None
    scripted_agent: bool
    sandbox: Literal["auto", "bubblewrap", "docker"]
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
            build=build,
            checkout=_packed_checkout(build) if isinstance(build, Checkout) else None,
            scripted_agent=conditions.scripted_agent,
            sandbox=conditions.sandbox,
            inputs=conditions.inputs(workload, order.database),
        )


@dataclass(frozen=True)
class Result:
    """Redacted before it leaves the worker."""

    replay: str
    job: bytes | None


def execute_parcel(parcel: Parcel, claim: Callable[[], bool] | None) -> Result:
    os.environ.update(NO_CALLS_HOME)
    rig = _rig_for(parcel)
    folder = rig.supervisor.folder("parcel")
    try:
        workload = Workload(parcel.spec, Document(Path(f"{parcel.spec.id}.yaml")))
        vars(workload)["task_folder"] = parcel.task and unpack(parcel.task, folder / workload.id)
        # Were these to differ, the replay's stamp would describe a run that never happened.
        ours = rig.conditions.inputs(workload, parcel.database) | {"database": parcel.inputs["database"]}
        if differing := [name for name, digest in ours.items() if parcel.inputs[name] != digest]:
            raise SetupError(f"A worker differs from this machine in: {', '.join(differing)}. Give both the same.")
        if claim and not claim():
            raise SetupError(
                "This run was started once and its worker was lost. It may have cost money, so it is not repeated."
            )
        with rig.collect(Order(workload, parcel.database, parcel.arm)) as collected:
            replay = collected.redactor.json(collected.replay.model_dump(mode="json"))
            return Result(json.dumps(replay), pack(collected.job) if collected.job else None)
    except HarnessError as error:
        raise SetupError(rig.conditions.redactor.text(str(error))) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _rig_for(parcel: Parcel) -> Rig:
    """Rigs live as long as the worker's process, and their processes end with it."""
    key = (parcel.build and parcel.build.identity, parcel.scripted_agent, parcel.sandbox)
    with _rigs_lock:
        if key not in _rigs:
            conditions = Conditions(parcel.build, external_server_url(), parcel.scripted_agent, sandbox=parcel.sandbox)
            _rigs[key] = rig = Rig(conditions, print)
            if isinstance(parcel.build, Checkout) and parcel.checkout:
                folder = unpack(parcel.checkout, rig.supervisor.folder("checkout") / parcel.build.folder.name)
                rig.conditions = replace(conditions, build=replace(parcel.build, folder=folder))
        return _rigs[key]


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
