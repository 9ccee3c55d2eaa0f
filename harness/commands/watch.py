"""`acceptance --watch`: keeps the server and fork servers warm, and redoes what each edit makes stale."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import watchfiles

from harness.cli.failure import withdrawing_selection
from harness.cli.selection import selected_targets
from harness.cli.terminal import Terminal
from harness.errors import HarnessError
from harness.execution.executors.executor import Executor, open_executor
from harness.graph.targets import Target
from harness.system.builds import PLUGIN_FOLDER, Build, Checkout

type RunOnce = Callable[[argparse.Namespace, Terminal, Executor], int]

_QUIET_MILLISECONDS = 30  # an editor's save is several events


def watch(options: argparse.Namespace, terminal: Terminal, run_once: RunOnce) -> int:
    """Ends only when it is interrupted."""
    with withdrawing_selection(options):
        targets = selected_targets(options, terminal.redactor)
    with ExitStack() as stack:
        executors: dict[Build | None, Executor] = {}
        for _ in _now_and_after_each_edit(options, targets):
            try:
                with withdrawing_selection(options):
                    targets[:] = selected_targets(options, terminal.redactor)
                    conditions = targets[0].conditions
                    if conditions.build not in executors:
                        stack.close()  # the checkout changed, and its server with it
                        opened = open_executor(conditions, terminal.announce, hidden=[options.manifest, options.output])
                        executors = {conditions.build: stack.enter_context(opened)}
                        executors[conditions.build].warm_up()
                # The build is passed on as resolved here, so that a newer edit cannot be taken for what is running.
                run_once(
                    argparse.Namespace(**vars(options) | {"powercontext": conditions.build}),
                    terminal,
                    executors[conditions.build],
                )
                options.force = False
            except HarnessError as error:
                terminal.error(str(error))
            terminal.announce("\nWatching for edits. Ctrl-C ends this.")
    return 0


def _now_and_after_each_edit(options: argparse.Namespace, targets: list[Target]) -> Iterator[None]:
    output, is_source = options.output.resolve(), watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, path: str) -> bool:
        return is_source(change, path) and not Path(path).is_relative_to(output)

    while True:
        folders = _folders(options.manifest, targets)
        batches = watchfiles.watch(
            *folders, watch_filter=matters, step=_QUIET_MILLISECONDS, rust_timeout=200, yield_on_timeout=True
        )
        next(batches)  # the watcher now exists, so an edit made during the first run is not missed
        yield
        for changes in batches:
            if changes:
                yield
                if _folders(options.manifest, targets) != folders:
                    break


def _folders(manifest: Path, targets: list[Target]) -> set[Path]:
    # Editors replace a file rather than write to it, so a single manifest is watched through its folder.
    folders = {(manifest if manifest.is_dir() else manifest.parent).resolve()}
    folders |= {task.resolve() for target in targets if (task := target.workload.task_folder) and task.exists()}
    if isinstance(build := targets[0].conditions.build, Checkout):
        folders |= {build.folder / "src", build.folder / PLUGIN_FOLDER}
    return {folder for folder in folders if folders.isdisjoint(folder.parents)}
