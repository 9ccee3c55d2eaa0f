"""`cache list` and `cache prune`."""

import argparse

from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "prune"), default="list")
    parser.add_argument(
        "--days", type=float, default=14, help="prune what has not been used for this long (default: %(default)s)"
    )


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.cache import list_cache, prune_cache

    pruning = options.action == "prune"
    chosen = prune_cache(options.days, options.config, terminal.announce) if pruning else list_cache(options.config)
    if chosen:
        rows = [
            (
                f"{entry.folder.parent.name}/{entry.folder.name}",
                f"{size / 1e6:.0f}",
                f"{entry.days_unused:.0f}",
                entry.what,
            )
            for entry, size in chosen.items()
        ]
        terminal.table([("ENTRY", "MB", "DAYS UNUSED", ""), *rows])
    verb = "Removed" if pruning else "Found"
    terminal.announce(
        f"{verb} {len(chosen)} entries of {sum(chosen.values()) / 1e6:.0f} MB in {options.config.cache_folder}"
    )
    return 0
