"""How evidence is quoted inside a reason."""

from collections.abc import Iterable, Sequence


def shortened(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text[:limit] + ("…" if len(text) > limit else "")


def quoted(text: str, limit: int = 120) -> str:
    return f'"{shortened(text, limit)}"'


def listed(texts: Sequence[str], most: int = 3) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def sentences(problems: Iterable[str], most: int = 5) -> str:
    problems = list(problems)
    return " ".join(problems[:most]) + (f" ({len(problems) - most} more like these.)" if len(problems) > most else "")


def difference(wanted: str, found: str) -> str:
    """Where two texts part, with white space and invisible characters spelt out."""
    pairs = enumerate(zip(wanted, found, strict=False))
    at = next((at for at, (one, other) in pairs if one != other), min(len(wanted), len(found)))
    near = slice(max(0, at - 12), at + 24)
    return f"at character {at + 1}, {wanted[near]!r} became {found[near]!r}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
