"""Reads text that was printed in escapes: JSON's, Python's or the shell's, one inside another, or cut short."""

import re

_DEEPEST = 8
_ESCAPE = re.compile(
    r"""
      (?P<utf16>(?:\\u[0-9a-fA-F]{4})+)
    | (?P<bytes>(?:\\x[0-9a-fA-F]{2})+)
    | \\U(?P<code_point>00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})
    | \\(?P<letter>["'\\/bfnrt])
    | '"'"'
    """,
    re.VERBOSE,
)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def with_escapes_read(text: str) -> list[str]:
    """The text as it is, and then as it reads with each further layer of escapes undone."""
    layers = [text]
    while len(layers) <= _DEEPEST and (inner := _ESCAPE.sub(_meaning, layers[-1])) != layers[-1]:
        layers.append(inner)
    return layers


def _meaning(escape: re.Match[str]) -> str:
    match escape.lastgroup:
        case "utf16":
            return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
        case "bytes":  # UTF-8 in the repr of bytes, and single characters in that of a string
            raw = bytes.fromhex(escape[0].replace("\\x", ""))
            return raw.decode(errors="surrogateescape").translate({0xDC00 + byte: byte for byte in raw})
        case "code_point":
            return chr(int(escape["code_point"], 16)).encode(errors="replace").decode()
        case "letter":
            return _CONTROLS.get(escape["letter"], escape["letter"])
    return "'"
