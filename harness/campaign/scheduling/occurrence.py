"""One occurrence: claimed, executed as an ordinary chain, and summed up in the store."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import median
from typing import Any

from harness.analysis.comparable import Run
from harness.analysis.comparison import failed_parts
from harness.campaign.scheduling.deployment import Deployment
from harness.campaign.store.campaign import run_folder
from harness.campaign.store.claims import ClaimOnWorker, claim, finish_run, key_of, without_password
from harness.campaign.store.database import Store, StoredRow, retry
from harness.campaign.store.lifecycle import version_of
from harness.campaign.store.tables import INTERRUPTED, runs
from harness.errors import describe
from harness.execution.request import RunRequest
from harness.graph.chain import Chain
from harness.graph.scoring import read_evaluation
from harness.graph.stages import EVALUATE
from harness.graph.targets import Target
from harness.graph.update import check_runnable
from harness.graph.withdrawal import refuse_users_files_of
from harness.report.text import one_line

_HEADLINE_CHARACTERS = 600


@dataclass(frozen=True)
class _Occurrence(Target):
    claim_on_worker: Callable[[], bool] | None = None

    @property
    def request(self) -> RunRequest:
        return replace(super().request, claim=self.claim_on_worker, shares_server=True)


def run_occurrence(store: Store, owner: str, deployment: Deployment, run: StoredRow) -> str | None:
    """Returns a line for the log, or None if the run was not this scheduler's."""
    key, setup, conditions = key_of(runs, run), deployment.setup, deployment.conditions

    def take(version: str) -> bool:
        return retry(lambda: claim(store, runs, key, owner, started_at=time.time(), version=version))

    result: dict[str, Any] = {"verdict": "error", "headline": INTERRUPTED}
    version, warning = run.version, None
    try:
        workload = deployment.workload(run.workload)
        version = version_of(workload)
        output = deployment.campaign.folder() / run_folder(run)
        on_worker = ClaimOnWorker(without_password(store.url), key, owner, version) if conditions.scheduler else None
        target = _Occurrence(workload, setup.database, conditions, setup.manifest, output, on_worker)
        chain = Chain[Target](target, force=True)
        if chain.why_skipped:
            take(version)
            result = {"verdict": "skipped", "headline": chain.why_skipped}
        else:
            refuse_users_files_of([chain])
            check_runnable([chain])
            executor = deployment.executor()
            if on_worker or take(version):
                stamps = {rule.stage: chain.make(rule, executor) for rule in chain.to_run}
                warning = chain.warning
                result = _summary(Run(read_evaluation(target.folder), workload, stamps[EVALUATE].inputs))
    except Exception as error:
        if not deployment.closed:
            take(version)  # a run that cannot even start is a failed run, unless another scheduler has it
            result["headline"] = describe(error)
    result["headline"] = one_line(conditions.redactor.text(result["headline"]), _HEADLINE_CHARACTERS)
    if not retry(lambda: finish_run(store, key, owner, **result)):
        return None
    line = f"{result['verdict']:<10} {run.campaign_id} {run_folder(run)} {run.workload}: {result['headline']}"
    return f"{line} {warning}" if warning else line


def _summary(scored: Run) -> dict[str, Any]:
    """What the store keeps of a run: all that reports and comparisons need, so that they never open its files."""
    evaluation = scored.evaluation
    asked = [fact for fact in evaluation.facts if fact.stages["retrieved"] is not None]
    prepared = [span for span in evaluation.timeline if span.name.endswith("/v1/context/prepare") and not span.failed]
    measures = {
        "facts_asked": len(asked),
        "facts_recalled": sum(bool(fact.stages["retrieved"]) for fact in asked),
        "lost_at": sorted({fact.lost_at for fact in evaluation.facts if fact.lost_at not in (None, "answered")}),
        "prepare_ms": round(median(span.seconds for span in prepared) * 1000, 1) if prepared else None,
        "seconds": evaluation.case.metrics["seconds"],
        "memory_created": evaluation.case.metrics["memory_entries_created"],
        "server_version": evaluation.environment.server_version,
        "evidence_mode": evaluation.environment.evidence_mode,
        "terms": asdict(scored.terms),
        "failed_parts": failed_parts(evaluation),
    }
    return {"verdict": evaluation.verdict, "headline": evaluation.headline, "measures": measures}
