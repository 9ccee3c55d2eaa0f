"""What a replay is made from, and when one cannot be reused even so."""

import hashlib
import secrets
import sqlite3
import sys
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from harness.catalog.workload import Workload
from harness.config import SCRIPTED, server_model_names
from harness.errors import SetupError
from harness.evidence.files import Stamp
from harness.execution.conditions import Conditions
from harness.graph.code import roots
from harness.graph.code.digest import installed_versions
from harness.models.routing import routing_variables, settings_digest
from harness.plumbing.digests import digest_of, layout_digest, tree_digest
from harness.sandboxes.inputs import image_id, images_of, runs_in_container, sandbox_input

if TYPE_CHECKING:
    from harness.evidence.replay import Replay


def replay_inputs(conditions: Conditions, workload: Workload, database: str) -> dict[str, str]:
    """Everything that a replay is made from, but for the code. Names are the keys of `reasons.WHAT_CHANGED`."""
    model, settings = conditions.agent_model(workload), conditions.host_settings(workload)
    proxy = _if_set(conditions, "POWERCONTEXT_E2E_AGENT_PROXY_URL")
    return {
        **workload.execution_inputs,
        **server_inputs(conditions, database),
        "modes": _modes_input(workload),
        "variables": _variables_input(conditions, workload),
        "plugin": settings_digest(settings.plugin_variables),
        "model": (model or "none") if model in (None, SCRIPTED) else settings_digest(settings.model_variables | proxy),
        "adapter": f"harbor {installed_versions()['harbor']}, python {sys.version_info[0]}.{sys.version_info[1]}",
        "sandbox": sandbox_input(conditions.sandbox, conditions.config, on_cluster=bool(conditions.scheduler))
        if workload.has_agent
        else "none",
    }


def inputs_and_code(conditions: Conditions, workload: Workload, database: str) -> dict[str, str]:
    """What a cluster's worker must have in common with this machine."""
    return replay_inputs(conditions, workload, database) | {"collector": roots.execute(database).digest}


def server_inputs(conditions: Conditions, database: str) -> dict[str, str]:
    """The part of the inputs that holds for any use of a server, with or without an agent."""
    return {
        "server": "external" if conditions.external_url else "private",
        "build": conditions.build.identity if conditions.build else "the server's",
        "settings": _server_digest(conditions),
        "database": _database_input(conditions, database),
        "start": "stock" if conditions.stock else "fast",
    }


def _variables_input(conditions: Conditions, workload: Workload) -> str:
    if not (conditions.task_env and workload.task_folder):
        return "none"
    from harness.catalog.tasks.variables import variables_read

    values = conditions.config.granted(conditions.task_env)
    read = values if workload.registry_dataset else variables_read(workload.task_folder)
    return _slow_digest(*sorted(f"{name}={values[name]}" for name in values if name in read))


def _database_input(conditions: Conditions, database: str) -> str:
    if database == "oceanbase" and not conditions.external_url:
        return f"oceanbase {_oceanbase_version(conditions)}"
    return f"sqlite {sqlite3.sqlite_version}" if database == "sqlite" else database


@lru_cache(maxsize=4)
def _oceanbase_version(conditions: Conditions) -> str:
    """A cluster is upgraded behind our back, so we ask. Where we cannot, no earlier verdict is trusted."""
    from harness.system.databases import oceanbase

    if not conditions.scheduler or conditions.config.setting(oceanbase.URL_SETTING):
        with suppress(SetupError):
            return oceanbase.cluster_version(oceanbase.cluster_url(conditions.config))
    return f"unknown {secrets.token_hex(4)}"


@lru_cache(maxsize=4)
def _server_digest(conditions: Conditions) -> str:
    """Covers every model role of the server: generation, embedding, reranking and decisions."""
    settings = conditions.config.server_settings
    models = server_model_names(settings).values()
    chosen = _if_set(conditions, "POWERCONTEXT_CLIENT_TIMEOUT")
    chosen |= {"--embeddings": conditions.embeddings} if conditions.embeddings else {}
    return settings_digest(settings | routing_variables(models, conditions.config) | chosen)


def _if_set(conditions: Conditions, name: str) -> dict[str, str]:
    return {name: value} if (value := conditions.config.setting(name)) else {}


def _modes_input(workload: Workload) -> str:
    if workload.registry_dataset or not workload.task:
        return "none"
    return layout_digest(workload.task.entries)


@cache
def _slow_digest(*values: str) -> str:
    """For what may be a password, and still changes a result. Each guess at it costs a key derivation."""
    if not values:
        return "none"
    return hashlib.scrypt(digest_of(values).encode(), salt=b"task variables", n=2**13, r=8, p=1, dklen=10).hex()


def why_forced(conditions: Conditions, *, force: bool) -> str | None:
    """Why a run is made whatever is in the output folder."""
    if force:
        return "--force was given"
    return "an external server's build cannot be verified" if conditions.external_url else None


def replay_notes(
    replay: "Replay", workload: Workload, conditions: Conditions, inputs: dict[str, str]
) -> dict[str, Any]:
    """What only the run could find out, for `why_not_reusable`."""
    from harness.evaluation.arms import timed_out
    from harness.execution.harbor.task_copy import keeps_strays

    notes: dict[str, Any] = {"timed_out": timed_out(replay)} if replay.arm else {}
    if workload.task and keeps_strays(workload.task):
        notes["strays"] = _digest_with_strays(workload)
    if replay.environment.sandbox and runs_in_container(workload, inputs["sandbox"]):
        notes["container code"] = roots.execute("docker").digest
        notes["images"] = {} if conditions.scheduler else images_of(workload)
    return notes


def _digest_with_strays(workload: Workload) -> str | None:
    """For a task whose checksum covers files that look like an editor's leftovers. Only its run finds that out."""
    return tree_digest(workload.task_folder) if workload.task_folder and not workload.registry_dataset else None


def why_not_reusable(replay: Stamp, workload: Workload) -> str | None:
    """Why a replay whose inputs are unchanged must be made again."""
    # An arm that ran out of time has its result. Trying it again until it finishes would flatter that arm.
    expects_failure = workload.expected_execution and workload.expected_execution.collect_all == "failed"
    step_is_a_result = expects_failure or replay.notes.get("timed_out")
    if replay.notes["failure"] not in (None, "build", "step" if step_is_a_result else None):
        return "the last run ended in an error"
    if (strays := replay.notes.get("strays")) and strays != _digest_with_strays(workload):
        return "the task changed"
    # A container's inputs are noted after the run: only then is a registry task here, and its image pulled.
    if (code := replay.notes.get("container code")) and code != roots.execute("docker").digest:
        return "the Docker sandbox's code changed"
    for image, used in replay.notes.get("images", {}).items():
        if image_id(image) not in (used, None):
            return f"the image {image} changed"
    return None
