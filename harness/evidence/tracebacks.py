"""Shortens a traceback that the build logged."""

import re

# The exception follows the last frame and its indented source lines. Its message may have several lines.
_FRAME = re.compile(r'^([ |]*) File ".*\n(?:\1  .*\n)*', re.MULTILINE)


def exception_in(traceback: str) -> str:
    """The exception that a traceback ends with, on one line. Of any other text, its last line."""
    frames = list(_FRAME.finditer(traceback))
    lines = traceback[frames[-1].end() :].splitlines() if frames else traceback.strip().splitlines()[-1:]
    return " ".join(filter(None, (line.strip(" |+-") for line in lines)))
