"""Where each stage's code begins. The rest follows from imports, so only this file changes when a module moves."""

from functools import cache

from harness.graph.code.digest import Code

# Code that counts only for the targets that use it, by the name of its sandbox or database.
OPTIONAL = {
    "docker": (
        "sandboxes/docker/container.py",
        "sandboxes/docker/environment.py",
        "sandboxes/docker/mounts.py",
        "sandboxes/docker/opening.py",
        "sandboxes/guest/container.py",
        "sandboxes/guest/pack_python.py",
        "sandboxes/guest/tunnel.py",
    ),
    "seekdb": ("system/databases/seekdb.py",),
    "oceanbase": ("system/databases/oceanbase.py",),
    # No target names this. A cluster only carries a run, and each worker checks that it has the same inputs.
    "dask": ("execution/executors/cluster.py", "execution/executors/worker.py"),
}

_RENDERING = ("report/rendering.py", "report/templates")
_PAGES = (*_RENDERING, "report/html.py", "report/overview.py")
_SUMMING_UP = ("graph/summary.py", "commands/compare.py", "graph/scoring.py")
# Comparing reads stored targets through these, which would bring in all that executes them.
_RUNNING = ("graph/chain.py", "graph/stages.py", "graph/targets.py", "graph/update.py", "graph/withdrawal.py")


@cache
def execute(*used: str) -> Code:
    """Runs a workload and stores its replay, with the sandboxes and databases that are `used`."""
    return Code(
        ("catalog/loading.py", "hosts/dialects.py", "execution/executors/executor.py", "evidence/store.py"),
        # Only `until` matches fragments in a run, and the evaluator matches its last answer again.
        without=(*_unused(used), "catalog/matching.py"),
    )


EVALUATE = Code(("evidence/reading.py", "graph/scoring.py"), without=_RENDERING)
JUDGE = Code(("execution/judge.py",))
RENDER = Code((*_RENDERING, "evaluation/result.py"))
SUM_UP = Code(_SUMMING_UP, without=(*_PAGES, *_RUNNING))
RENDER_SUMMARY = Code((*_SUMMING_UP, *_PAGES), without=_RUNNING)


@cache
def record_dream(*used: str) -> Code:
    """Records a Dream bundle. No agent takes part, and each fixture is an input of its own target only."""
    no_part = (
        "execution/collector.py",
        "sandboxes",
        "hosts/bub/guest",
        "dream/fixtures",
        "dream/reporting.py",
    )
    return Code(("dream/running.py", "dream/shadow.py"), without=(*no_part, "graph", *_unused(used)))


RENDER_DREAM = Code(("dream/reporting.py", *_RENDERING))


def _unused(used: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(path for name, paths in OPTIONAL.items() if name not in used for path in paths)
