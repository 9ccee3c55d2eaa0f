"""The ledger's model, and its search for an order of simultaneous calls, without a server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.evaluation.ledger import races
from harness.evaluation.ledger.journal import Journal
from harness.evaluation.ledger.model import Breach, Ledger
from harness.evidence.replay import Exchange, MemoryEntry, Timing

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
KINDS = ["remember", "revise", "forget", "merge", "restore"]
plans = st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 9), st.integers(0, 9)), max_size=7)


def ref(name, revision=1):
    return {"family": "atomic-memory", "artifact_id": name, "revision": revision}


def target(name, revision=None, state_version=None):
    return {"artifact_id": name, "revision": revision, "state_version": state_version}


def call(operation, *targets, **facts):
    usual = {"step": "s", "actor": "harness", "method": "POST", "path": "/", "outcome": "passed", "scope_id": "S"}
    return Exchange.model_validate(usual | {"operation": operation, "targets": targets, "kind": "fact"} | facts)


def ledger_after(*calls):
    ledger = Ledger(closed={"S", "T"})
    for each in (*(call("remember", text=name, artifacts=[ref(name)]) for name in "abc"), *calls):
        ledger.apply(each, each.scope_id)
    return ledger


def listing(ledger):
    return [
        MemoryEntry(
            artifact=ref(name, memory.revision),
            kind="fact",
            text=memory.content.text,
            state=memory.state,
            state_version=memory.state_version,
            merged_into_id=memory.merged_into,
        )
        for name, memory in ledger.memories.items()
    ]


def merge(first, second, into):
    return call("merge", target(first, 1, 0), target(second, 1, 0), text=into, artifacts=[ref(into)])


def revise(name, revision, text, **facts):
    return call("revise", target(name, revision), **({"text": text, "artifacts": [ref(name, revision + 1)]} | facts))


def played(plan):
    """The calls of a plan that the model allows, and the ledger after them."""
    ledger, calls = ledger_after(), []
    for number, (kind, *picks) in enumerate(plan):
        names, new = list(ledger.memories), f"new{number}"
        picked = [(name, ledger.memories[name]) for name in (names[pick % len(names)] for pick in picks)]
        one, other = (target(name, memory.revision, memory.state_version) for name, memory in picked)
        made = {
            "remember": call("remember", text=new, artifacts=[ref(new)]),
            "revise": revise(one["artifact_id"], one["revision"], new),
            "forget": call("forget", one),
            "merge": call("merge", one, other, text=new, artifacts=[ref(new)]),
            "restore": call("restore", target(one["artifact_id"])),
        }[kind]
        before = dict(ledger.memories)
        try:
            ledger.apply(made, "S")
            calls.append(made)
        except Breach:
            assert ledger.memories == before
    return calls, ledger


def at(made, sent, answered):
    lost = {} if answered else {"outcome": "unanswered", "artifacts": ()}
    return made.model_copy(update={"race": Timing(place=0, sent=sent, answered=answered), **lost})


def unexplained(calls, entries):
    ledger, after = ledger_after(), [("S", entry) for entry in entries]
    return list(races.settle(list(races.writes_among(calls, ledger, after)), ledger, after))


def test_restoring_an_input_undoes_each_merge_above_it():
    calls = merge("a", "b", "m"), merge("m", "c", "n"), call("forget", target("n", 1, 0)), call("restore", target("a"))
    states = {each.id: (each.state, each.revision, each.state_version) for each in listing(ledger_after(*calls))}
    assert states == dict.fromkeys("abc", ("active", 2, 2)) | dict.fromkeys("mn", ("retired", 2, 2))


def test_restoring_a_revision_copies_it():
    ledger = ledger_after(revise("a", 1, "two"), revise("a", 2, "three"), call("restore", target("a", 2)))
    assert [each.text for each in ledger.memories["a"].history] == ["a", "two", "three", "two"]


@pytest.mark.parametrize(
    "calls",
    [
        [revise("a", 1, "x"), revise("a", 1, "y", artifacts=[ref("a", 3)])],
        [revise("a", 1, "x", artifacts=[ref("a", 3)])],
        [call("forget", target("a", 1, 0))] * 2,
        [call("forget", target("a", 1, 0), scope_id="T")],
        [merge("a", "b", "m"), revise("a", 1, "x")],
        [merge("a", "a", "m")],
        [call("undo_merge", target("a"))],
        [merge("a", "b", "m"), call("undo_merge", target("m")), call("restore", target("m"))],
    ],
)
def test_a_write_that_should_have_been_refused_is_a_breach(calls):
    ledger = ledger_after(*calls[:-1])
    with pytest.raises(Breach):
        ledger.apply(calls[-1], calls[-1].scope_id)


@seeded
@given(plans)
def test_a_memory_is_merged_just_while_its_result_stands(plan):
    memories = played(plan)[1].memories
    merged = {(name, memory.merged_into) for name, memory in memories.items() if memory.state == "merged"}
    assert merged == {
        (each, name) for name, memory in memories.items() if memory.state != "retired" for each in memory.inputs
    }


@seeded
@given(plans, st.randoms(use_true_random=False))
def test_calls_that_really_had_an_order_are_explained(plan, random):
    calls, ledger = played(plan)
    named, timed = {each.artifact_id for made in calls for each in made.targets}, []
    for number, made in enumerate(calls):
        gave_an_id = made.operation in ("remember", "merge") and made.artifacts[0].artifact_id in named
        answered = 100 + 10 * number + random.randint(1, 60) if gave_an_id or random.random() < 0.7 else None
        timed.append(at(made, 100 + 10 * number - random.randint(1, 60), answered))
    random.shuffle(timed)
    assert unexplained(timed, listing(ledger)) == []


@seeded
@given(plans)
def test_a_lost_write_is_explained_only_if_it_was_not_answered(plan):
    calls, ledger = played(plan)
    lost = call("remember", text="z", artifacts=[ref("z")]), revise("z", 1, "lost")
    ledger.apply(lost[0], "S")
    timed = [at(each, 1, 9) for each in (*calls, lost[0])]
    assert unexplained([*timed, at(lost[1], 1, 9)], listing(ledger))
    assert not unexplained([*timed, at(lost[1], 1, None)], listing(ledger))


def test_two_revisions_of_one_revision_cannot_both_win():
    calls = [at(revise("a", 1, text), 1, 9) for text in "xy"]
    assert unexplained(calls, listing(ledger_after(calls[1])))


def test_an_order_respects_real_time():
    forget, restore = call("forget", target("a", 1, 0)), call("restore", target("a"))
    forgotten = listing(ledger_after(forget))
    assert not unexplained([at(forget, 1, 3), at(restore, 2, 4)], forgotten)
    assert unexplained([at(forget, 1, 2), at(restore, 3, 4)], forgotten)


@pytest.mark.parametrize(
    ("positions", "windows", "problems"),
    [
        ([1, 2, 3], [(0, 2), (2, 3), (3, 3)], 0),
        ([1, 3], [], 1),
        ([1, 1], [], 1),
        ([1, 2, 3], [(0, 1), (2, 3)], 1),
        ([1, 2, 3], [(0, 2), (1, 3)], 1),
        ([1, 2, 3], [(0, 0)], 1),
    ],
)
def test_the_journal_has_no_gap_skip_or_repeat(positions, windows, problems):
    journal, found = Journal(is_flushed_only_by_calls=True), []
    for number, position in enumerate(positions):
        found += journal.capture(call("capture", source_id=str(number), position=position))
    for start, end in windows:
        found += journal.flush(call("flush", position=end, window={"previous_cursor": start, "high_watermark": 3}))
    assert len(found) == problems
