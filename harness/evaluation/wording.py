"""How evidence is quoted inside a reason."""

from collections.abc import Iterable, Sequence


def quoted(text: str, limit: int = 120) -> str:
    text = " ".join(text.split())
    return f'"{text[:limit]}{"…" if len(text) > limit else ""}"'


def listed(texts: Sequence[str], most: int = 3) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def sentences(problems: Iterable[str], most: int = 5) -> str:
    problems = list(problems)
    return " ".join(problems[:most]) + (f" ({len(problems) - most} more like these.)" if len(problems) > most else "")
