"""Errors that end a command with a message and no traceback, split by whose fault they are."""


class HarnessError(Exception):
    """A command could not do its work. The message names the cause, for a user."""

    exit_code: int


class InputError(HarnessError):
    """The user's files, options or settings are wrong. Nothing ran."""

    exit_code = 2


class SetupError(HarnessError):
    """The machine, the runtime or the server failed us."""

    exit_code = 3


def describe(error: BaseException) -> str:
    """The cause of any exception, in words for a user."""
    import shlex
    from subprocess import CalledProcessError, TimeoutExpired

    from pydantic_core import ValidationError

    match error:
        case HarnessError():
            return str(error)
        case BaseExceptionGroup():
            return "; ".join(dict.fromkeys(map(describe, _leaves(error))))
        case ValidationError():  # never its input, which may be long or confidential
            problems = [(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()[:3]]
            return "; ".join(f"{key or error.title}: {text.removeprefix('Value error, ')}" for key, text in problems)
        case OSError(filename=file, strerror=cause) if file:
            return f"{file}: {cause}"
        case OSError(args=[[*failures]]):  # shutil's: a source, a destination and a cause for each file
            return "; ".join(str(failure[-1]) for failure in failures[:3])
        case CalledProcessError(cmd=command) | TimeoutExpired(cmd=command):
            line = command if isinstance(command, str) else shlex.join(map(str, command))
            said = error.stderr.decode(errors="replace") if isinstance(error.stderr, bytes) else error.stderr or ""
            ending = "timed out" if isinstance(error, TimeoutExpired) else f"exited with status {error.returncode}"
            return f"`{line}` {ending}. {said}".strip()
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]


def suggest(word: str, valid: list[str]) -> str:
    """A sentence that names the nearest valid word, or all of them when none is near."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in valid}
    if nearest := get_close_matches(word.lower(), spellings, n=1):
        return f"Did you mean '{spellings[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(valid)[:20])}{', ...' if len(valid) > 20 else ''}."
