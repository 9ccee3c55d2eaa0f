"""Errors that end a command with a message and no traceback, split by whose fault they are."""


class HarnessError(Exception):
    exit_code: int


class InputError(HarnessError):
    """The user's files, options or settings are wrong. Nothing ran."""

    exit_code = 2


class SetupError(HarnessError):
    """The machine, the runtime or the server failed us."""

    exit_code = 3


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, HarnessError) else f"{type(error).__name__}: {error}"


def suggest(word: str, valid: list[str]) -> str:
    """A sentence that names the nearest valid word, or all of them when none is near."""
    from difflib import get_close_matches

    if nearest := get_close_matches(word.lower(), valid, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(sorted(valid)[:20])}{', ...' if len(valid) > 20 else ''}."
