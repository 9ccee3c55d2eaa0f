"""The rules of the scripted models, as docs/models.md states them."""

import math

import pytest

from harness.config import Config
from harness.hosts.registry import DEFAULT_HOST
from harness.models.embeddings import embedding_model
from harness.models.scripted import agent, memory, topics
from harness.models.scripted.statements import includes, kind_of, still_standing, supersedes

HEADER = "channel=$acp|chat_id=7\n---Date: 2027-01-04T10:00:00Z---\n"
embed = embedding_model("scripted", DEFAULT_HOST.style, Config({}), print).embed


def cosine(one, other):
    return math.sumprod(embed(one), embed(other))


def filler(count):
    return " ".join(f"w{n}" for n in range(count))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("automobiles", "fact\nThe car."),
        ("Anna's cats", "agent-note\nanna kitten"),
        ("running stories", "run story"),
        ("moved boxes", "move box"),
        ("planned classes", "plan class"),
        ("movies", "film"),
        ("猫", "猫"),
        (HEADER + "Where is the kiln?", "kiln"),
        ("the", "the"),
    ],
)
def test_forms_and_synonyms_mean_the_same(query, text):
    assert cosine(query, text) == pytest.approx(1)


@pytest.mark.parametrize("meanings", [3, 4, 5, 11, 12, 44, 45])
def test_a_word_of_the_table_gives_an_exact_cosine(meanings):
    assert cosine("automobile", f"fact\ncar {filler(meanings - 1)}") == pytest.approx(meanings**-0.5)


def test_unrelated_words_stay_far_below_the_floor_for_recall():
    vectors = [embed(f"w{n}") for n in range(120)]
    assert max(math.sumprod(one, other) for n, one in enumerate(vectors) for other in vectors[:n]) < 0.2
    assert cosine("fact", "fact\ncar") == 0


@pytest.mark.parametrize(
    ("old", "new", "is_superseded"),
    [
        ("Lunch is served on Monday each week.", "Lunch is served on Thursday each week.", True),
        ("The door is red.", "The door is now blue.", True),
        ("The office moved to Porto.", "The office moved to New York.", True),
        ("The limit is 10 MB.", "The limit is 2.5 GB.", True),
        ("The ticket is HERON-52.", "The ticket is HERON-53.", True),
        ("我的猫叫小白。", "我的猫叫小黑。", True),
        ("The door is red.", "The door is red.", False),
        ("Lunch is served on Monday.", "Lunch is paid from the budget.", False),
        ("Desk 1 is free.", "Desk 2 is free.", False),
        ("The office in Porto closes early.", "The office in Ghent closes early.", False),
        ("The port for staging is 5432.", "The port for production is 6432.", False),
        ("Lunch is free.", "Lunch is free today.", False),
        ("Yes.", "No.", False),
    ],
)
def test_only_another_value_supersedes(old, new, is_superseded):
    assert supersedes(new, old) == is_superseded


def test_a_statement_includes_only_whole_clauses():
    assert includes("Anna likes tea and the kiln is hot.", "The kiln is hot.")
    assert not includes("Nobody says that the kiln is hot.", "The kiln is hot.")
    assert not includes("The kiln is hot.", "The kiln is hot.")


def test_a_change_can_be_undone():
    red, blue = "The door is red.", "The door is blue."
    assert still_standing([red, blue, red]) == [red]
    source = {"evidence_id": "source:1", "content": {"content": f"{red} {blue} {red} Is it?"}}
    assert [each["text"] for each in memory.extract({"evidence": [source]})["candidates"]] == [blue, red]


def test_each_kind_has_its_wording():
    said = ["It rains.", "I prefer tea.", "We decided to go.", "Tests must pass.", "TODO: sweep."]
    assert [kind_of(each) for each in said] == ["fact", "preference", "decision", "constraint", "working_note"]


def item(name, text, is_stored=True):
    refs = [{"ref": {"artifact_id": name}}] if is_stored else []
    return {"item_id": name, "kind": "fact", "text": text, "original_refs": refs, "evidence_ids": [name]}


@pytest.mark.parametrize(
    ("proposal", "related", "action", "targets", "cited"),
    [
        (item("p", "Ann is 5.", False), [item("a", "Ann is 4."), item("b", "Bo is 4.")], "revise", "a", "p"),
        (item("p", "Ann is 5.", False), [item("a", "Ann is 4.", False)], "merge", "a", "p"),
        (item("p", "Ann is 5.", False), [item("a", "Ann is 4."), item("b", "Ann is 5.")], "merge", "ab", "pb"),
        (item("p", "Al ran and Bo sat.", False), [item("a", "Al ran."), item("b", "Bo sat.")], "merge", "ab", "pab"),
        (item("p", "Ann is 5.", False), [item("a", "Ann is 5.")], "noop", "a", ""),
        (item("p", "Ann is 5."), [item("a", "Ann is 5.")], "create", "", "p"),
    ],
)
def test_reconciling_names_its_targets_and_evidence(proposal, related, action, targets, cited):
    decision = memory.reconcile({"proposal": proposal, "related": related})
    assert (decision["action"], decision["target_ids"]) == (action, list(targets))
    assert decision.get("evidence_ids", []) == list(cited)


def test_too_many_topics_are_refused_rather_than_dropped():
    text = " ".join(f"About Room {n}: It is free." for n in range(21))
    with pytest.raises(ValueError, match="21 topics"):
        topics.probe({"evidence": [{"evidence_id": "e", "content": f'{{"content":"{text}"}}', "metadata": {}}]})


@pytest.mark.parametrize(
    ("injected", "question", "answer"),
    [
        ("", "Where is the kiln?", None),
        ("", "Without looking it up, where is the kiln?", "I do not know."),
        ("BEGIN_POWERCONTEXT_PREPARED_TEXT_V1\n## Memory\n>     In the yard.", "Where is the kiln?", "In the yard."),
    ],
)
def test_the_agent_asks_only_when_it_knows_nothing_and_may(injected, question, answer):
    messages = [{"role": "system", "content": injected}, {"role": "user", "content": HEADER + question}]
    tools = [{"function": {"name": DEFAULT_HOST.style.context_tool}}]
    reply = agent.reply({"messages": messages, "tools": tools}, DEFAULT_HOST.style)
    assert (reply.get("content"), "tool_calls" in reply) == (answer, answer is None)
