"""Whether an item of a context is what the ledger has for it."""

from harness.catalog.wording import difference
from harness.evaluation.ledger.model import Ledger, stored_form
from harness.evidence.context import ContextItem
from harness.evidence.redaction import MARKER

MEMORY = "atomic-memory"


def misquotation(item: ContextItem, text: str) -> str | None:
    if item.family != MEMORY:
        return f"a Memory as if it were of the family '{item.family}'."
    content, text = stored_form(item.content), stored_form(text)
    if item.truncated:
        # The cut may fall inside a secret, which redaction finds only in the whole text.
        content, (text, redacted, _) = content.removesuffix("…"), text.partition(MARKER)
        content, text = content[: len(text)] if redacted else content, text[: len(content)]
    return None if content == text else f"a Memory that says something else: {difference(text, content)}."


def miscitation(item: ContextItem, scope: str, ledger: Ledger) -> str | None:
    """What the item wrongly cites. `scope` is the one that its citation names."""
    memory, revision = ledger.memories.get(item.memory_id or ""), item.revision or 0
    if memory is None or memory.scope != scope:
        return "no Memory of this Scope." if memory or scope in ledger.closed else None
    if memory.state != "active":
        return f"a Memory that was {memory.state}."
    if revision < memory.revision:
        return "a revision that was replaced."
    if revision > memory.revision:
        return f"revision {revision} of a Memory that is at {memory.revision}." if scope in ledger.closed else None
    return misquotation(item, memory.content.text) if memory.content else None
