"""The scripts for each stage of Topic Memory. A statement that starts `About TITLE:` belongs to that topic."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from harness.models.scripted.statements import content_of, statements, still_standing
from harness.models.scripted.words import meanings, words

_ABOUT = re.compile(r"About ([^:]{1,80}): (.+)")
_FRAGMENT_FRAME = re.compile(r'\A\{"content":"|","metadata":.*')
_MOST_IN_A_REPLY = 20
_NOTHING = "(nothing)"


@dataclass(frozen=True)
class _Topic:
    title: str
    said: tuple[str, ...]
    evidence_ids: tuple[str, ...] = ()
    candidate_id: str | None = None
    """Names the stored topic that this one revises."""
    proposal_id: str | None = None

    @classmethod
    def stored(cls, slot: Any) -> Self:
        return cls(slot["title"], tuple(slot["detail"].splitlines()), candidate_id=slot["candidate_id"])

    @classmethod
    def proposed(cls, proposal: Any) -> Self:
        content, names = proposal["content"], (proposal.get("candidate_id"), proposal.get("proposal_id"))
        said = () if content["detail"] == _NOTHING else tuple(content["detail"].splitlines())
        return cls(content["title"], said, tuple(proposal["evidence_ids"]), *names)

    def as_proposal(self) -> Any:
        said = self.said or (_NOTHING,)
        content = {"title": self.title, "summary": said[-1], "detail": "\n".join(said)}
        names = {"candidate_id": self.candidate_id, "proposal_id": self.proposal_id}
        return {**names, "content": content, "evidence_ids": self.evidence_ids}


def probe(request: Any) -> Any:
    topics = _by_title(request["evidence"])
    return {"probes": [{"query": topic.title, "evidence_ids": topic.evidence_ids} for topic in topics]}


def evolve_window(request: Any) -> Any:
    """One proposal for each title with news. The word `ambiguous` sends the window to the planner instead."""
    if any("ambiguous" in words(text) for each in request["evidence"] for text in statements(_content(each))):
        return {"ambiguous": True}
    stored = {slot["title"]: _Topic.stored(slot) for slot in request["historical"]}
    revised = (_revised(stored.get(topic.title), topic) for topic in _by_title(request["evidence"]))
    return {"proposals": [topic.as_proposal() for topic in revised if topic]}


def plan(request: Any) -> Any:
    """One work item for probes that share a Source or a stored topic, since the next stage cannot tell them apart."""
    groups: list[list[Any]] = []
    for each in request["probes"]:
        linked = [group for group in groups if _links([each]) & _links(group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(member for group in linked for member in group), each])
    return {"items": [_work_item(group, request["historical"]) for group in groups]}


def evolve_item(request: Any) -> Any:
    """Puts all that a work item says into one topic."""
    parts = [*_parts(request["evidence"]), *map(_Topic.proposed, request["temporary"])]
    if not (parts := [part for part in parts if part.said]):
        return {"proposal": None}
    slot = request.get("historical")
    topic = _revised(slot and _Topic.stored(slot), replace(_joined(parts), proposal_id=None))
    return {"proposal": topic and topic.as_proposal()}


def summarize_part(request: Any) -> Any:
    """The topics in one part of a large work item. There must be one, so a part with none gets an empty one."""
    empty = _Topic(_NOTHING, (), (request["evidence"][0]["evidence_id"],))
    return {"proposals": [topic.as_proposal() for topic in _by_title(request["evidence"]) or [empty]]}


def reduce(request: Any) -> Any:
    """Joins probes, or the topics of a work item's parts, into one."""
    probes, parts = request["probes"], [_Topic.proposed(each) for each in request["temporary"]]
    covered = {"covered_indices": list(range(len(probes or parts)))}
    if parts:
        joined = _joined(sorted(parts, key=lambda part: not part.said))  # an empty one must not give the title
        return {**covered, "temporary": replace(joined, proposal_id=None).as_proposal()}
    query = " ".join(_once(each["query"] for each in probes))
    cited = _once(name for each in probes for name in each["evidence_ids"])
    return {**covered, "probe": {"query": query, "evidence_ids": cited}}


def reconcile(request: Any) -> Any:
    """Joins each new topic to the proposed or stored one whose title means the same."""
    proposed = [_Topic.proposed(each) for each in request["proposals"]]
    topics = [topic for topic in proposed if topic.candidate_id]
    topics += map(_Topic.stored, request["historical"])
    for new in (topic for topic in proposed if not topic.candidate_id):
        same = next((n for n, topic in enumerate(topics) if meanings(topic.title) == meanings(new.title)), None)
        if same is None:
            topics.append(new)
        else:
            topics[same] = replace(
                _joined([topics[same], new]), proposal_id=topics[same].proposal_id or new.proposal_id
            )
    return {"proposals": [topic.as_proposal() for topic in topics if topic.proposal_id]}


def _content(evidence: Any) -> Any:
    """A Source comes as JSON, and a large one in fragments of that, which are cut anywhere."""
    if "fragment_start" not in evidence["metadata"]:
        return content_of(evidence["content"])
    return _FRAGMENT_FRAME.sub("", evidence["content"]).replace("\\n", "\n").replace('\\"', '"')


def _parts(evidence: list[Any]) -> Iterator[_Topic]:
    for each in evidence:
        for about in filter(None, map(_ABOUT.fullmatch, statements(_content(each)))):
            yield _Topic(about[1], (about[2],), (each["evidence_id"],))


def _by_title(evidence: list[Any]) -> list[_Topic]:
    parts: dict[str, list[_Topic]] = {}
    for part in _parts(evidence):
        parts.setdefault(part.title, []).append(part)
    if len(parts) > _MOST_IN_A_REPLY:
        raise ValueError(f"{len(parts)} topics in one request, where a reply may hold {_MOST_IN_A_REPLY}")
    return [_joined(each) for each in parts.values()]


def _joined(topics: list[_Topic]) -> _Topic:
    """The first topic, with what the others add to it or change in it."""
    said = still_standing(text for topic in topics for text in topic.said)
    return replace(topics[0], said=tuple(said), evidence_ids=_once(n for topic in topics for n in topic.evidence_ids))


def _revised(stored: _Topic | None, news: _Topic) -> _Topic | None:
    """None if the stored topic says it all already."""
    if not stored:
        return news
    joined = _joined([stored, news])
    return None if joined.said == stored.said else joined


def _links(probes: list[Any]) -> set[str]:
    return {name for each in probes for name in (*each["evidence_ids"], *each["candidate_ids"])}


def _work_item(probes: list[Any], stored: list[Any]) -> Any:
    named = (slot["candidate_id"] for slot in stored if slot["title"] == probes[0]["query"])
    target = next((name for name in named if all(name in each["candidate_ids"] for each in probes)), None)
    return {"probe_ids": [each["probe_id"] for each in probes], "candidate_id": target}


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
