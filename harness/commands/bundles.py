"""`dream replay` and `dream coverage`, which read recorded bundles and need no server."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.dream.bundles.replay import coverage, key_of, replay
from harness.dream.bundles.store import BUNDLE, read_bundle
from harness.errors import InputError


def replay_decisions(path: Path, asked: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Looks up one decision in a bundle or, when none is asked for, all that it requests."""
    if asked and not asked.keys() >= {"observations_digest", "action_signature"}:
        raise InputError("A look-up needs both --observations-digest and --action-signature.")
    bundle = read_bundle(path)
    in_order = sorted(bundle.requested_decisions, key=lambda each: (each.trajectory_id, each.ordering))
    return [
        {**replay(bundle, key).as_json(), "request": key} for key in ([dict(asked)] if asked else map(key_of, in_order))
    ]


def replay_coverage(source: Path) -> dict[str, Any]:
    """How much of what a bundle, or a folder of them, requests can be replayed."""
    if not (paths := sorted(source.rglob(BUNDLE)) if source.is_dir() else [source]):
        raise InputError(f"{source}: holds no {BUNDLE}.")
    bundles = [read_bundle(path) for path in paths]
    parts = [
        {
            "workload": each.workload.fixture_id or each.bundle_id,
            "policy": each.workload.treatment,
            "operation": each.workload.operation,
            "environment": each.execution.database,
            **coverage([each]).as_json(),
        }
        for each in bundles
    ]
    return parts[0] if len(parts) == 1 else {**coverage(bundles).as_json(), "workloads": parts}
