"""Plays a scenario against a perfect Memory, to find what it asks of a server that no server could give."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from harness.catalog.actions.action import Action
from harness.catalog.actions.memory import Forget, Neighbour, Remember, Replacement, Revise, StaleWrite
from harness.catalog.actions.server import Restart
from harness.catalog.documents.yaml_text import Location
from harness.catalog.fields import MAX_MEMORY_BYTES, composed
from harness.catalog.lint.fragments import Fragments
from harness.catalog.matching import contains
from harness.catalog.wording import listed, quoted
from harness.catalog.workload import Workload

type Finding = tuple[Location, str]

_REHEARSED = (Restart, Remember, Revise, Forget, StaleWrite, Neighbour)


def never_said(workload: Workload) -> Iterator[Finding]:
    """Stops at speech, a shell command or an action that is not rehearsed, after which Memory may hold any words."""
    if workload.task or workload.wants.capture_events:
        return
    memory = _Memory(workload)
    for session in workload.steps:
        for place, action in enumerate(session.before):
            if problem := memory.problem_of(action):
                yield (*session.location, "before", place), problem
            if problem or not isinstance(action, _REHEARSED):
                return
            memory.apply(action)
        yield from memory.lacking((*session.location, "expected_context"), session.expected_context)
        if not session.meaning.is_predictable or session.meaning.problems:
            return
        for text in session.meaning.statements:
            memory.store(text)
        yield from memory.lacking((*session.location, "expected_memory"), session.expected_memory)
    yield from memory.lacking(("evaluation", "expected_memory"), workload.wants.expected_memory)
    for number, probe in enumerate(workload.wants.probes if workload.wants.thresholds.probe_coverage == 1 else ()):
        location = ("evaluation", "probes", number)
        yield from memory.lacking(location, (*probe.expected_context, *filter(None, [probe.expected_first])))
        if probe.expected_any and memory.unsaid.issuperset(probe.expected_any):
            yield location, f"nothing before this stores any of {listed(probe.expected_any)}, so no server could pass."


def _target(action: Action) -> str | None:
    """The text by which an action finds its Memory."""
    match action:
        case Revise(revise=Replacement(old=text)) | Forget(forget=text) | StaleWrite(stale_write=text):
            return text
    return None


class _Memory:
    """Knows which expected fragments it never held, and which of its active texts hold each action's target."""

    def __init__(self, workload: Workload) -> None:
        sessions, evaluation = workload.steps, workload.wants
        self.unsaid = {
            *(fragment for each in sessions for fragment in (*each.expected_context, *each.expected_memory)),
            *(fragment for probe in evaluation.probes for fragment in probe.fragments),
            *evaluation.expected_memory,
        }
        targets = {target for each in sessions for action in each.before if (target := _target(action))}
        self._longest = max((len(each.encode()) for each in self.unsaid | targets), default=0)
        self._expected, self._targets = Fragments(self.unsaid), Fragments(targets, composed)
        self._has_targets = bool(targets)
        self._holders: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def lacking(self, location: Location, fragments: Iterable[str]) -> Iterator[Finding]:
        for fragment in fragments:
            if fragment in self.unsaid:
                yield location, f"nothing before this stores {quoted(fragment)}, so no server could pass."

    def problem_of(self, action: Action) -> str | None:
        if (target := _target(action)) is None:
            return None
        if not (holders := self._holders[target]):
            return f"nothing before this stores exactly {quoted(target)}, or it has since been revised or forgotten."
        if (count := len(holders) if isinstance(action, Forget) else holders.total()) > 1:  # it forgets all copies
            return f"{count} Memories hold {quoted(target)}. Write a text that only one of them holds."
        if isinstance(action, Revise) and len(_revised(min(holders), action.revise).encode()) > MAX_MEMORY_BYTES:
            return f"makes the text longer than the {MAX_MEMORY_BYTES:,} bytes that one Memory can hold."
        return None

    def apply(self, action: Action) -> None:
        if isinstance(action, Remember) and (self.unsaid or self._has_targets):
            # Filler repeats itself, so as much as the longest fragment could cover stands for all of it.
            enough = len(action.remember.encode()) + self._longest + 100
            for text in action.model_copy(update={"padded_to": min(action.padded_to, enough)}).remembered():
                self.store(text)
        elif (target := _target(action)) and not isinstance(action, StaleWrite):
            (text,) = self._holders[target]
            for held in self._targets.inside(text):
                del self._holders[held][text]
            if isinstance(action, Revise):
                self.store(_revised(text, action.revise))

    def store(self, text: str) -> None:
        text = composed(text).strip()
        self.unsaid -= {each for each in self._expected.inside(text) if each in self.unsaid and contains(text, each)}
        for target in self._targets.inside(text):
            self._holders[target][text] += 1


def _revised(text: str, change: Replacement) -> str:
    return text.replace(composed(change.old), change.new).strip()
