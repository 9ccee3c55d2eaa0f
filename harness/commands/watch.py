"""Keeps the server and fork servers warm, and redoes what each edit makes stale."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import watchfiles

from harness.commands.acceptance import AcceptanceResult, run_acceptance
from harness.commands.selection import Selection
from harness.errors import HarnessError
from harness.execution.executors.executor import Executor, open_executor
from harness.graph.inputs import inputs_and_code
from harness.graph.progress import Progress
from harness.graph.targets import Target
from harness.graph.update import Policy
from harness.system.builds import PLUGIN_FOLDER, Build, Checkout

_QUIET_MILLISECONDS = 30  # an editor's save is several events


def watch(
    selection: Selection, policy: Policy, progress: Progress, on_edit: Callable[[], None]
) -> Generator[AcceptanceResult | HarnessError]:
    """Runs acceptance now and after each edit, and yields each result or refusal. It never ends by itself."""
    with selection.withdrawn_on_failure():
        targets = selection.targets()
    with ExitStack() as stack:
        executors: dict[Build | None, Executor] = {}
        for _ in _now_and_after_each_edit(selection, targets):
            on_edit()
            try:
                with selection.withdrawn_on_failure():
                    targets[:] = replace(selection).targets()  # a copy reads the catalog and a checkout again
                    conditions = targets[0].conditions
                    if conditions.build not in executors:
                        stack.close()  # the checkout changed, and its server with it
                        opened = open_executor(
                            conditions,
                            progress.announce,
                            inputs_and_code,
                            hidden=[selection.manifest, selection.folder],
                        )
                        executors = {conditions.build: stack.enter_context(opened)}
                        executors[conditions.build].warm_up()
                # The build is passed on as resolved here, so that a newer edit cannot be taken for what is running.
                pinned = replace(selection, powercontext=conditions.build)
                yield run_acceptance(pinned, policy, progress, executors[conditions.build])
                policy = replace(policy, force=False)
            except HarnessError as error:
                yield error


def _now_and_after_each_edit(selection: Selection, targets: list[Target]) -> Iterator[None]:
    output, is_source = selection.folder.resolve(), watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, path: str) -> bool:
        return is_source(change, path) and not Path(path).is_relative_to(output)

    while True:
        folders = _folders(selection.manifest, targets)
        batches = watchfiles.watch(
            *folders, watch_filter=matters, step=_QUIET_MILLISECONDS, rust_timeout=200, yield_on_timeout=True
        )
        next(batches)  # the watcher now exists, so an edit made during the first run is not missed
        yield
        for changes in batches:
            if changes:
                yield
                if _folders(selection.manifest, targets) != folders:
                    break


def _folders(manifest: Path, targets: list[Target]) -> set[Path]:
    # Editors replace a file rather than write to it, so a single manifest is watched through its folder.
    folders = {(manifest if manifest.is_dir() else manifest.parent).resolve()}
    folders |= {task.resolve() for target in targets if (task := target.workload.task_folder) and task.exists()}
    if isinstance(build := targets[0].conditions.build, Checkout):
        folders |= {build.folder / "src", build.folder / PLUGIN_FOLDER}
    return {folder for folder in folders if folders.isdisjoint(folder.parents)}
