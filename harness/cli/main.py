"""`powercontext-e2e COMMAND`, which is also what `doit COMMAND` runs."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from harness.cli.options import add_command
from harness.cli.process import replace_standard_streams, restart_in_utf8_mode
from harness.config import Config
from harness.errors import HarnessError, InputError, SetupError, describe
from harness.plumbing.quick_imports import quicken_imports

# Each names a module of `subcommands` with `add_options(parser)` and `run(options, terminal)`.
COMMANDS = {
    "acceptance": "run the selected workloads, redoing only what is stale",
    "rescore": "score stored replays again, without a server, an agent or a model",
    "status": "say what is stale and why, and run nothing",
    "compare": "list what changed between two runs, and exit 1 on a regression",
    "paired": "run workloads with PowerContext on and off",
    "list": "show the catalog",
    "new": "write a working workload to start from",
    "pin": "update the task checksums in manifests",
    "validate": "report every problem in a catalog",
    "sample": "turn your copy of a public data set into a workload",
    "dream": "record, replay and experiment with Dream",
    "campaign": "watch one deployment over a time window",
    "doctor": "check this machine, and print the fix for whatever is missing",
    "cache": "list or prune the cached runtimes and database templates",
}

type Parse = Callable[[Sequence[str], str, Config], argparse.Namespace]

_signals_received: list[int] = []  # not on the exception, which some libraries replace with one of their own


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        from harness.system.builds import PINNED_RELEASE

        print(f"powercontext-harness {version('powercontext-harness')} (pinned to PowerContext {PINNED_RELEASE})")
        parser.exit()


def main(
    arguments: Sequence[str] | None = None, program: str = "powercontext-e2e", parser: Parse | None = None
) -> NoReturn:
    restart_in_utf8_mode()
    stdout = replace_standard_streams()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it
            signal.signal(number, _interrupt)
    gc.set_threshold(400_000, 50, 100)  # imports make 260,000 objects, and would spend a third of their time collecting
    # Only a judge needs the agent framework that these would bring.
    quicken_imports("pydantic_ai", "pydantic_evals", "pydantic_evals.evaluators")
    config = Config.from_environment()
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # noqa: TID251 (it would search every installed package)
    try:
        code = _run((parser or parse)(sys.argv[1:] if arguments is None else arguments, program, config), config)
    except KeyboardInterrupt:
        print("\nInterrupted. Finished targets are kept, and the next run does the rest.", file=sys.stderr)
        code = 128 + _signals_received[0]
    sys.stdout.flush()
    if stdout.failure:
        print(f"error: Standard output could not be written: {stdout.failure.strerror}.", file=sys.stderr)
        code = code or SetupError.exit_code
    os._exit(code)  # everything is stopped and written; unloading the libraries would take a tenth of a second


def parse(arguments: Sequence[str], program: str, config: Config) -> argparse.Namespace:
    description = "Checks whether a PowerContext build remembers what an agent told it, and where a fact was lost."
    parser = argparse.ArgumentParser(prog=program, description=description, allow_abbrev=False)
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = add_command(commands.add_parser, name, purpose)
        if name in arguments[:1]:
            module = import_module(f"harness.cli.subcommands.{name}")
            command.set_defaults(config=config)
            module.add_options(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def _run(options: argparse.Namespace, config: Config) -> int:
    from harness.cli.terminal import Terminal

    with Terminal(config) as terminal:
        try:
            if (output := getattr(options, "output", None)) and output.exists() and not output.is_dir():
                raise InputError(f"--output {output}: is a file. Name a folder.")
            return int(options.run(options, terminal))
        except HarnessError as error:
            terminal.error(str(error))
            return error.exit_code
        except OSError as error:
            terminal.error(f"{describe(error)}.")
            return SetupError.exit_code
        except Exception as error:
            import traceback

            terminal.error(f"{describe(error)}\nThis is a fault in the harness.\n{traceback.format_exc()}")
            return SetupError.exit_code  # Python's own 1 would read as a rejection


def _interrupt(number: int, _: object) -> NoReturn:
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)  # let the teardown finish
    _signals_received.append(number)
    raise KeyboardInterrupt
