"""Executes on an existing Dask cluster. A workload travels out and its evidence back; no file system is shared."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from harness.config import SCRIPTED
from harness.errors import SetupError
from harness.evidence.replay import Replay
from harness.execution.conditions import Conditions, InputsOf
from harness.execution.executors.worker import PackedRequest, PackedRun, execute_packed, unpack
from harness.execution.request import CollectedRun, RunRequest

_WAIT_FOR_WORKERS_SECONDS = 60


class ClusterExecutor:
    def __init__(self, conditions: Conditions, inputs_of: InputsOf) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SetupError("--scheduler needs Dask. Install this package with its `dask` extra.") from None
        self._conditions, self._inputs_of = conditions, inputs_of
        self.closed = False
        try:
            self._client: Any = Client(conditions.scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise SetupError(f"--scheduler {conditions.scheduler}: no Dask scheduler answers there: {error}") from None

    def warm_up(self, *, agent: bool = True) -> None:
        """Each worker starts its own servers, when its first run arrives."""

    @contextmanager
    def collect(self, request: RunRequest) -> Iterator[CollectedRun]:
        conditions = self._conditions
        models = {conditions.agent_model(request.workload), conditions.generation_model, conditions.embedding_model}
        packed = PackedRequest.of(request, conditions, self._inputs_of)
        # Dask reruns a task whose worker is lost, whatever `retries` says. So a paid run claims its start.
        claim = request.claim or (
            _ClaimOnScheduler(secrets.token_hex(12)) if models - {None, SCRIPTED, "local"} else None
        )
        result = self._wait(self._client.submit(execute_packed, packed, claim, pure=False))
        with tempfile.TemporaryDirectory() as folder:
            replay = Replay.model_validate_json(result.replay)
            job = unpack(result.job, Path(folder, replay.run_id)) if result.job else None
            yield CollectedRun(replay, job, conditions.redactor)

    def _wait(self, future: Any) -> PackedRun:
        """Dask would wait for ever on a cluster that has lost every worker."""
        last_had_workers = time.monotonic()
        while time.monotonic() - last_had_workers < _WAIT_FOR_WORKERS_SECONDS:
            try:
                result: PackedRun = future.result(timeout=2)
            except TimeoutError:
                if self._client.nthreads():
                    last_had_workers = time.monotonic()
            else:
                return result
        future.cancel()
        raise SetupError(f"The cluster at {self._conditions.scheduler} has had no worker for a minute.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        self._client.close()


class _ClaimOnScheduler:
    def __init__(self, key: str) -> None:
        self._key = key

    def __call__(self) -> bool:
        from distributed import get_client

        client: Any = get_client()
        return bool(client.run_on_scheduler(_claim, self._key))


def _claim(key: str, dask_scheduler: Any) -> bool:
    """Runs on the scheduler's one thread, so only the first caller finds the key free."""
    claims = dask_scheduler.task_metadata.setdefault("powercontext-harness-claims", {})
    is_first = key not in claims
    claims[key] = True
    return is_first
