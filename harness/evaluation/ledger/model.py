"""What each Memory should be after the calls so far, by PowerContext's contract.

In an open Scope, one with Sources to extract from, a model may add Memory, and revise or merge what is active.
There the ledger catches up with whatever shows that this happened. Only that much is excused.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from harness.catalog.fields import composed
from harness.catalog.wording import difference, quoted
from harness.evidence.replay import AnyMemoryEntry, Exchange, MemoryEntry, Target

WRITES = ("remember", "revise", "forget", "merge", "restore", "undo_merge", "tag")


class Breach(Exception):
    """No sound server could have answered so. The message says why."""


def stored_form(text: str) -> str:
    """All that PowerContext may do to a text that it is given."""
    return composed(text).strip()


@dataclass(frozen=True)
class Content:
    text: str
    kind: str | None


@dataclass(frozen=True)
class Memory:
    """None stands for what the run has not seen."""

    scope: str
    history: tuple[Content | None, ...]
    state: str = "active"
    state_version: int | None = 0
    merged_into: str | None = None
    tags: frozenset[str] | None = frozenset()
    inputs: tuple[str, ...] = ()
    """The Memories that were merged to make it."""

    @property
    def revision(self) -> int:
        return len(self.history)

    @property
    def content(self) -> Content | None:
        return self.history[-1] if self.history else None

    @property
    def label(self) -> str:
        return quoted(self.content.text) if self.content else "a Memory that extraction wrote"

    def at(self, revision: int) -> Self:
        """After revisions that the run did not see."""
        return replace(self, history=self.history + (None,) * (revision - self.revision))

    def revised(self, content: Content | None) -> Self:
        return replace(self, history=(*self.history, content))

    def moved(self, state: str, into: str | None = None) -> Self:
        if (state, into) == (self.state, self.merged_into):
            return self
        version = None if self.state_version is None else self.state_version + 1
        return replace(self, state=state, state_version=version, merged_into=into)


@dataclass
class Ledger:
    memories: dict[str, Memory] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)
    """The Scopes in which nothing changes but by a recorded call."""

    def part(self, ids: Iterable[str]) -> "Ledger":
        return Ledger({each: self.memories[each] for each in ids if each in self.memories}, self.closed)

    def apply(self, call: Exchange, scope: str) -> None:
        """Takes in a write as done. Raises a `Breach`, and changes nothing, if it should have been refused."""
        self.memories |= self._changes(call, scope)

    def _changes(self, call: Exchange, scope: str) -> Mapping[str, Memory]:
        content = Content(stored_form(call.text or ""), call.kind)
        match call.operation:
            case "remember":
                return self._remember(call, scope, content)
            case "revise":
                return self._revise(call, scope, content)
            case "forget":
                (target,) = targets_of(call)
                memory = self._current(target, scope, "forgot", ("active", "forgotten"))
                return {target.artifact_id: memory.moved("forgotten")}
            case "merge":
                return self._merge(call, scope, content)
            case "restore" | "undo_merge":
                return self._restore(call, scope) if scope in self.closed else self._restore_as_told(call, scope)
            case "tag":
                memory_id = call.targets[0].artifact_id
                return {memory_id: replace(self._find(memory_id, scope, "tagged"), tags=frozenset(call.tags))}
        return {}

    def _find(self, memory_id: str, scope: str, verb: str) -> Memory:
        memory = self.memories.get(memory_id)
        if memory is None and scope not in self.closed:
            return Memory(scope, (), state_version=None, tags=None)
        if memory is None or memory.scope != scope:
            raise Breach(f"PowerContext {verb} {memory.label if memory else memory_id} in a Scope that lacks it.")
        return memory

    def _current(self, target: Target, scope: str, verb: str, states: tuple[str, ...]) -> Memory:
        """The Memory that a write names, if it is as the write requires."""
        memory = self._find(target.artifact_id, scope, verb)
        if target.revision and self._may_change_unseen(memory):
            memory = memory.at(target.revision)
        if memory.state_version is None:
            memory = replace(memory, state_version=target.state_version)
        done = f"PowerContext {verb} {memory.label}"
        if memory.state not in states:
            raise Breach(f"{done}, which was {memory.state}.")
        if target.revision not in (None, memory.revision):
            raise Breach(f"{done} at revision {memory.revision}, on a request that named revision {target.revision}.")
        if target.state_version not in (None, memory.state_version):
            raise Breach(f"{done} at state version {memory.state_version}, on a request for {target.state_version}.")
        return memory

    def _may_change_unseen(self, memory: Memory) -> bool:
        return memory.state == "active" and memory.scope not in self.closed

    def _remember(self, call: Exchange, scope: str, content: Content) -> Mapping[str, Memory]:
        """A build may answer with a Memory that says the same already."""

        def is_copy(memory: Memory) -> bool:
            return (memory.scope, memory.state, memory.content and memory.content.text) == (
                scope,
                "active",
                content.text,
            )

        if not call.artifacts and not any(map(is_copy, self.memories.values())):
            raise Breach(f"PowerContext acknowledged {quoted(content.text)} and named no Memory for it.")
        made = {}
        for artifact in call.artifacts:
            if (earlier := self.memories.get(artifact.artifact_id)) is None:
                made[artifact.artifact_id] = Memory(scope, ()).at(artifact.revision - 1).revised(content)
            elif not is_copy(earlier):
                raise Breach(f"{quoted(content.text)} was given the Memory of {earlier.label}.")
        return made

    def _revise(self, call: Exchange, scope: str, content: Content) -> Mapping[str, Memory]:
        (target,) = targets_of(call)
        memory = self._current(target, scope, "revised", ("active", "forgotten"))
        revision = call.artifacts[0].revision if call.artifacts else memory.revision + 1
        if self._may_change_unseen(memory) and not target.revision:
            memory = memory.at(revision - 1)
        if (revision, content) == (memory.revision, memory.content):
            return {}
        if revision <= memory.revision:
            raise Breach(f"Revising {memory.label} made no new revision.")
        if revision > memory.revision + 1:
            raise Breach(f"Revising {memory.label} went from revision {memory.revision} to {revision}.")
        return {target.artifact_id: memory.revised(content)}

    def _merge(self, call: Exchange, scope: str, content: Content) -> Mapping[str, Memory]:
        inputs = {each.artifact_id: self._current(each, scope, "merged", ("active",)) for each in call.targets}
        if len(inputs) < max(2, len(call.targets)):
            raise Breach(f"PowerContext made {quoted(content.text)} by merging a Memory with itself, or with nothing.")
        if len(call.artifacts) != 1 or (result := call.artifacts[0].artifact_id) in self.memories:
            raise Breach(f"The merge into {quoted(content.text)} did not name one new Memory as its result.")
        tags = [each.tags for each in inputs.values()]
        union = frozenset(tag for each in tags for tag in each or ())
        is_known = None not in tags and len({composed(tag).casefold() for tag in union}) == len(union)
        merged = {memory_id: memory.moved("merged", result) for memory_id, memory in inputs.items()}
        return merged | {result: Memory(scope, (content,), tags=union if is_known else None, inputs=tuple(inputs))}

    def _restore(self, call: Exchange, scope: str) -> Mapping[str, Memory]:
        (target,) = call.targets
        memory = self._find(target.artifact_id, scope, "restored")
        if memory.state == "retired":
            raise Breach(f"PowerContext restored {memory.label}, which was retired.")
        if call.operation == "undo_merge" and (target.revision or not memory.inputs):
            raise Breach(f"PowerContext undid a merge of {memory.label} that never was.")
        if (target.revision or 0) > memory.revision:
            raise Breach(f"PowerContext restored {memory.label} to revision {target.revision}, which it never had.")
        undone = [*self._merged_into(memory), *([target.artifact_id] if call.operation == "undo_merge" else [])]
        freed = [target.artifact_id, *(each for result in undone for each in self.memories[result].inputs)]
        changes = {}
        for memory_id, state in (dict.fromkeys(freed, "active") | dict.fromkeys(undone, "retired")).items():
            earlier = self.memories[memory_id]
            revision = target.revision if memory_id == target.artifact_id else None
            if revision or earlier.state != state:
                changes[memory_id] = earlier.moved(state).revised(earlier.history[(revision or 0) - 1])
        for artifact in (*call.artifacts, *call.retired):
            after = changes.get(artifact.artifact_id) or self._find(artifact.artifact_id, scope, "restored")
            if after.revision != artifact.revision:
                should = f"should leave {after.label} at revision {after.revision}"
                raise Breach(f"Restoring {memory.label} {should}, and reported revision {artifact.revision}.")
        return changes

    def _merged_into(self, memory: Memory) -> Iterator[str]:
        while memory.merged_into:
            yield memory.merged_into
            memory = self.memories[memory.merged_into]

    def _restore_as_told(self, call: Exchange, scope: str) -> Mapping[str, Memory]:
        """Extraction may have made merges that the run never saw, so the answer says which Memories changed."""
        changes, (target,) = {}, call.targets
        for state, artifacts in (("active", call.artifacts), ("retired", call.retired)):
            for artifact in artifacts:
                memory = self._find(artifact.artifact_id, scope, "restored")
                source = target.revision if artifact.artifact_id == target.artifact_id else None
                if artifact.revision > memory.revision:
                    content = None if self._may_change_unseen(memory) else memory.content
                    memory = memory.at(artifact.revision - 1)
                    memory = memory.revised(dict(enumerate(memory.history, 1)).get(source) if source else content)
                changes[artifact.artifact_id] = replace(memory, state=state, state_version=None, merged_into=None)
        return changes

    def see(self, entry: AnyMemoryEntry, scope: str) -> None:
        """Takes in a Memory as the server listed it. Raises a `Breach` if the calls so far cannot have left it so."""
        memory = self.memories.get(entry.id)
        if memory and entry.state == "missing":
            raise Breach(f"Memory does not list {memory.label}, though PowerContext acknowledged it.")
        if (memory is None and scope in self.closed) or (memory and memory.scope != scope):
            raise Breach(f"a Scope lists {quoted(entry.text)}, which was never written to it.")
        is_extraction = memory is None or (
            self._may_change_unseen(memory) and (entry.revision > memory.revision or entry.state == "merged")
        )
        memory = memory or Memory(scope, (), state_version=None, tags=None)
        if is_extraction:
            memory = replace(memory.at(entry.revision), state_version=None)
            if entry.id not in self.memories or entry.state == "merged":
                memory = replace(memory, state=entry.state, merged_into=_successor(entry))
        if problem := _departure(memory, entry):
            raise Breach(problem)
        if entry.state != "missing" and (memory.content is None or memory.state_version is None):
            history = (*memory.history[:-1], Content(stored_form(entry.text), entry.kind))
            version = entry.state_version if isinstance(entry, MemoryEntry) else None
            self.memories[entry.id] = replace(memory, history=history, state_version=version)


def targets_of(call: Exchange) -> tuple[Target, ...]:
    """Earlier releases recorded only which Memory was changed."""
    if call.targets or call.operation not in ("revise", "forget"):
        return call.targets
    (artifact,) = call.artifacts
    return (
        Target(artifact_id=artifact.artifact_id, revision=artifact.revision if call.operation == "forget" else None),
    )


def _successor(entry: AnyMemoryEntry) -> str | None:
    return entry.merged_into_id if isinstance(entry, MemoryEntry) else None


def misstatement(written: Content | None, text: str, kind: str) -> str | None:
    if written and stored_form(text) != written.text:
        return f"{quoted(written.text)} is not stored as it was written: {difference(written.text, stored_form(text))}."
    if written and written.kind and stored_form(kind) != stored_form(written.kind):
        return f"{quoted(written.text)} was written as a '{written.kind}', and is stored as a '{kind}'."
    return None


def _departure(memory: Memory, entry: AnyMemoryEntry) -> str | None:
    what = memory.label
    if entry.state != memory.state:
        return f"{what} is {entry.state}, and should be {memory.state}."
    if problem := misstatement(memory.content, entry.text, entry.kind):
        return problem
    if entry.revision != memory.revision:
        return f"{what} was acknowledged as revision {memory.revision}, and is listed as revision {entry.revision}."
    if isinstance(entry, MemoryEntry) and memory.state_version not in (None, entry.state_version):
        return f"{what} has state version {entry.state_version}, and should have {memory.state_version}."
    if _successor(entry) != memory.merged_into:
        return f"{what} is listed as merged into {_successor(entry)}, and should be into {memory.merged_into}."
    return None
