"""The options that several commands have."""

import argparse
import re
from collections.abc import Callable
from typing import get_args

from harness.config import SandboxChoice

BUILD = "VERSION|CHECKOUT|GIT_URL"


def add_command(add_parser: Callable[..., argparse.ArgumentParser], name: str, purpose: str) -> argparse.ArgumentParser:
    return add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False)


def add_build_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--powercontext", metavar=BUILD, help="the build to test (default: the pinned release)")


def add_condition_options(parser: argparse.ArgumentParser) -> None:
    """Those that say what a run is made with, for one command or a whole campaign."""
    add_build_option(parser)
    add = parser.add_argument
    add(
        "--scripted-model",
        action="store_true",
        help="give the agent the scripted model, not the one that is configured",
    )
    add(
        "--sandbox",
        type=str.lower,
        choices=get_args(SandboxChoice),
        default="auto",
        help="default: bubblewrap wherever it will do",
    )
    add("--stock", action="store_true", help="start each server and agent plainly, which is much slower")
    add(
        "--task-env",
        action="append",
        type=_variable_name,
        default=[],
        metavar="NAME",
        help="let tasks read this variable; repeatable",
    )


def _variable_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):  # the text is not repeated, since it may hold a key
        raise argparse.ArgumentTypeError("takes the name of one variable, without '$' or a value. Repeat it for each")
    return text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)
