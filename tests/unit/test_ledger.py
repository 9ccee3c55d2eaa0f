"""The checks that need no expectation. Each case is one real replay, changed as a server or its model might."""

from hashlib import sha256

import pytest
from recorded import failed_checks, scored
from support import ask

# Its scenario remembers, revises and forgets notes on a meeting, pads a long one past the cut, and asks for them.
REPLAY, LONG = "ledger", "The meeting notes are long."


def entry(replay, word):
    return next(each for each in replay["memory_after"]["entries"] if word in each["text"])


def captures(replay):
    source = {"operation": "capture", "source_id": "s", "text": "News.", "artifacts": [], "position": 9}
    replay["gateway"].append(replay["gateway"][0] | source | {"actor": "agent"})


def revised(replay):
    entry(replay, "nine")["artifact"]["revision"] += 1
    entry(replay, "nine")["text"] = "The café opens at ten."


def added(replay):
    room = entry(replay, "Oak")
    replay["memory_after"]["entries"].append(room | {"artifact": room["artifact"] | {"artifact_id": "art_new"}})


def ends_with(word, **changes):
    return lambda replay: entry(replay, word).update(changes)


def delivered(old, new):
    """Changes the context that the agent was given. `#word` stands for the ID of the entry with that word."""

    def edit(replay):
        texts = [entry(replay, each[1:])["artifact"]["artifact_id"] if each[0] == "#" else each for each in (old, new)]
        context = next(each["delivered"] for each in replay["gateway"] if each["delivered"])
        assert texts[0] in context["content"]
        context["content"] = context["content"].replace(*texts, 1)

    return edit


def found_by_search(word):
    return lambda replay: replay["steps"][0]["recall"]["ranking"].append(entry(replay, word)["artifact"]["artifact_id"])


def secret_across_the_cut(replay):
    """Redaction finds a secret in the whole text, and not the part of it that ends the cut item."""
    for each in (*replay["gateway"], *replay["memory_after"]["entries"], *replay["steps"][0]["memory_changes_before"]):
        if LONG in (each["text"] or ""):
            each["text"] = f"{each['text'][:1990]}[REDACTED]{each['text'][2010:]}"


def prints(output, *, forbidding, command=",cat notes"):
    """`CONTEXT` in the output stands for the context that the session really printed."""

    def edit(replay):
        step, session = replay["steps"][0], replay["task"]["sessions"][0]
        step["output"] = output.replace("CONTEXT", step["output"])
        step["input"] = session["input"] = command
        replay["resolved_instructions"][0] |= {"content": command, "sha256": sha256(command.encode()).hexdigest()}
        session["forbidden_output"] = [forbidding]

    return edit


KEPT, ACCOUNTED, DELIVERED = "acknowledged_writes_kept", "memory_accounted_for", "delivered_context_cites_memory"
CASES = {
    "unchanged": ([], None),
    "secret-across-the-cut": ([secret_across_the_cut], None),
    "revised-by-extraction": ([captures, revised], None),
    "merged-by-extraction": ([captures, ends_with("nine", state="merged")], None),
    "added-by-extraction": ([captures, added], None),
    "revised-by-nobody": ([revised], KEPT),
    "merged-by-nobody": ([ends_with("nine", state="merged")], KEPT),
    "added-by-nobody": ([added], ACCOUNTED),
    "rewritten-in-place-beside-extraction": ([captures, ends_with("nine", text="It opens at ten.")], KEPT),
    "revived-beside-extraction": ([captures, ends_with("secret", state="active")], KEPT),
    "given-other-words": ([delivered("Oak", "Ash")], DELIVERED),
    "given-a-changed-middle": ([delivered("happened. Nothing of note happened.", "happened. All is well.")], DELIVERED),
    "given-an-old-revision": ([delivered('"revision":2', '"revision":1'), delivered("Oak", "Elm")], DELIVERED),
    "given-forgotten-memory": ([delivered("#Oak", "#secret")], DELIVERED),
    "given-a-strangers-memory": ([captures, delivered("#Oak", "art_other")], DELIVERED),
    "forbidden-beside-a-quoted-context": ([prints("CONTEXT\nIt is Ash.", forbidding="Ash")], "output_as_expected"),
    "forbidden-only-in-the-envelope": ([prints("CONTEXT", forbidding="citation", command=ask("meeting"))], None),
    "blank-output": ([prints(" ", forbidding="Ash")], "output_as_expected"),
    "search-finds-forgotten-memory": ([found_by_search("secret")], "search_finds_current_memory"),
    "search-finds-one-twice": ([found_by_search("Oak")], "search_finds_current_memory"),
}


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_right_check_fails(name):
    edits, check = CASES[name]
    assert failed_checks(scored(REPLAY, *edits)) == ([check] if check else [])


def test_a_flush_in_a_later_session_does_not_put_the_blame_on_extraction():
    def flushes_late(replay):
        replay["task"]["sessions"][0]["expected_memory"] = ["News"]
        replay["steps"].append(replay["steps"][0] | {"id": "later"})
        replay["gateway"].append(replay["gateway"][-1] | {"operation": "flush", "step": "later"})

    (fact,) = scored(REPLAY, captures, flushes_late).facts
    assert fact.explanation == "Its Source was captured and never flushed."
