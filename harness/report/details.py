"""The table at the end of a run's report, in Markdown and HTML alike: what ran, and on what."""

from collections.abc import Iterable, Mapping
from typing import Any


def run_details(environment: Mapping[str, Any], case: Mapping[str, Any]) -> dict[str, str]:
    """Each row's text by its label. Takes plain data, in which an older evaluation lacks the newer fields."""
    server, models, run_id = environment["server"], environment["models"], case["attributes"]["run_id"]
    rows = {"PowerContext": (environment["build"] or environment["commit"]) + (f", {server} server" if server else "")}
    if started_on := environment.get("started_on"):
        rows["Upgraded from"] = started_on
    if (is_shared := environment.get("shared_server")) is not None:
        rows["Server"] = "shared with other runs" if is_shared else "used by this run alone"
        if server == "private":
            rows["Server's log"] = f"harbor-jobs/{run_id}/server.log"
    if (is_stock := environment.get("stock")) is not None:
        rows["Start"] = "plain, with --stock" if is_stock else "forked"
    if settings := environment.get("harness_settings"):
        rows["Set by the harness"] = _listed(settings.items(), "=")
    sandbox = f" in {environment['sandbox']}" if environment["sandbox"] else ""
    has_agent = sandbox or is_shared is None  # another tool records neither
    labels = [(name, label["value"]) for name, label in case["labels"].items()]
    scores = [(name, round(score["value"], 3)) for name, score in case["scores"].items()]
    return rows | {
        "Database": environment["database_identity"] or f"{environment['database']}, not verified",
        "Agent": f"{environment['adapter']} {environment['adapter_version']}{sandbox}" if has_agent else "none",
        "Evidence": environment["evidence_mode"] or "mode not recorded",
        "Models": f"agent {environment['agent_model'] or 'none'}, generation {models['generation'] or 'not recorded'}, "
        f"embedding {models['embedding'] or 'none'}, judge {models['judge'] or 'none'}",
        "Scope": case["attributes"].get("scope_id", "not recorded"),
        "Run": run_id,
        "Diagnostics": _listed(labels + scores),
        "Metrics": _listed(case["metrics"].items()),
    }


def _listed(pairs: Iterable[tuple[str, object]], between: str = " ") -> str:
    return ", ".join(f"{name}{between}{value}" for name, value in pairs)
