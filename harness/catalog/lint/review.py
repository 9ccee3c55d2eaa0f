"""What can be wrong with a workload that loads. `validate` reports it all, and a run refuses all but the leaks."""

from collections.abc import Callable, Iterable, Iterator

from harness.catalog.dialect import Meaning
from harness.catalog.documents.validation import problem_at
from harness.catalog.documents.yaml_text import Location
from harness.catalog.lint.fragments import Fragments
from harness.catalog.lint.names import misused_names
from harness.catalog.lint.unsaid import Finding, never_said
from harness.catalog.provenance import check_provenance
from harness.catalog.tasks.harbor_task import task_instructions
from harness.catalog.tasks.variables import variables_read
from harness.catalog.wording import quoted
from harness.catalog.workload import NOTHING_CHECKED, Workload
from harness.errors import InputError, suggest

# A session's ID names a folder, and Harbor refuses the names of Windows's devices on every system.
_RESERVED_IDS = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))}


def review(workload: Workload) -> list[str]:
    """Every problem, with nothing started or downloaded."""
    problems = [*_refusals(lambda: check_provenance(workload)), *problems_as_written(workload)]
    leaks = list(_leaks_in_file(workload))
    if not workload.registry_dataset:
        problems += problems_of_task(workload)
        leaks += _leaks_into_instructions(workload)
    return list(dict.fromkeys(problems + _placed(workload, leaks)))


def problems_as_written(workload: Workload) -> list[str]:
    """Those that show without loading Harbor."""
    findings = [
        *_session_problems(workload),
        *_contradictions(workload),
        *misused_names(workload),
        *never_said(workload),
    ]
    findings += _plugin_problems(workload)
    if not findings and cannot_check_anything(workload):
        findings.append((("sessions",), f"this scenario {NOTHING_CHECKED}"))
    return _placed(workload, findings) + _refusals(lambda: _check_recall_step(workload))


def cannot_check_anything(workload: Workload) -> bool:
    """Whether the workload only reads, and expects nothing. A shell or a model may write, which only a run shows."""
    only_reads = all(each.meaning.kind in ("none", "context", "search") and not each.before for each in workload.steps)
    return only_reads and not (workload.task or workload.has_expectations or workload.judge_blocks)


def problems_of_task(workload: Workload) -> list[str]:
    """Those of a manifest's Harbor task. Downloads one from a registry."""
    if not (task := workload.task):
        return []
    problems = _refusals(task.check_checksum) or _refusals(lambda: variables_read(task.folder))
    if workload.expected_execution:  # which may expect a step to fail
        return problems
    return problems + [
        problem_at(workload.document, ("dataset", "task_id"), f"in step '{name}', the instruction is wrong: {problem}")
        for name, instruction in _instructions(workload).items()
        for problem in workload.dialect.read(instruction).problems
    ]


def contradictions(workload: Workload) -> list[str]:
    return _placed(workload, _contradictions(workload))


def _placed(workload: Workload, findings: Iterable[Finding]) -> list[str]:
    return [problem_at(workload.document, *finding) for finding in findings]


def _refusals(check: Callable[[], object]) -> list[str]:
    try:
        check()
    except InputError as error:
        return [str(error)]
    return []


def _check_recall_step(workload: Workload) -> None:
    if workload.task and workload.recall_step and (problem := workload.task.recall_step_problem(workload.recall_step)):
        raise workload.refuse(("evaluation", "recall_step"), problem)


def _instructions(workload: Workload) -> dict[str, str]:
    """By step. Empty for a task that cannot be read, which its checksum reports."""
    try:
        folder = workload.task_folder
        return {name or "task": text for name, text in task_instructions(folder).items()} if folder else {}
    except (InputError, LookupError, TypeError):
        return {}


def _session_problems(workload: Workload) -> Iterator[Finding]:
    for session in workload.steps:
        if session.input and (name := session.id.partition(".")[0]) in _RESERVED_IDS:
            yield (*session.location[:2], "id"), f"Harbor refuses '{name}', a name that Windows reserves. Rename it."
        yield from ((session.input_location, problem) for problem in session.meaning.problems)


def _plugin_problems(workload: Workload) -> Iterator[Finding]:
    known = list(workload.dialect.plugin_settings)
    for name in workload.plugin_settings:
        if name not in known:
            yield ("plugin", "settings", name), f"is not a setting that a workload may choose. {suggest(name, known)}"


def _contradictions(workload: Workload) -> Iterator[Finding]:
    lists: list[tuple[Location, tuple[str, ...], tuple[str, ...]]] = [
        (("evaluation", "probes", number, "forbidden_context"), probe.fragments, probe.forbidden_context)
        for number, probe in enumerate(workload.wants.probes)
    ]
    for session in workload.steps:
        lists.append(((*session.location, "forbidden_context"), session.expected_context, session.forbidden_context))
        lists.append(((*session.location, "forbidden_memory"), session.expected_memory, session.forbidden_memory))
        lists.append(((*session.location, "forbidden_output"), session.expected_output, session.forbidden_output))
    for location, expected, forbidden in lists:
        banned = Fragments(forbidden)
        for wanted in dict.fromkeys(expected):
            if parts := banned.matching(wanted):
                yield location, f"'{parts[0]}' is part of the expected '{wanted}'. Change one of them."


def _leaks(answers: Fragments, text: str, where: str) -> Iterator[str]:
    for fragment in answers.matching(text):
        yield f"the expected {quoted(fragment)} leaks into {where}. Ask without giving the answer."


def _question_in(meaning: Meaning) -> str | None:
    return meaning.query if meaning.is_predictable else None


def _leaks_in_file(workload: Workload) -> Iterator[Finding]:
    for number, probe in enumerate(workload.wants.probes):
        for leak in _leaks(Fragments(probe.fragments), probe.query, "the probe's query"):
            yield ("evaluation", "probes", number, "query"), leak
    for session in workload.steps:
        question = _question_in(session.meaning)
        # A command that stores or prints a text may well be expected to repeat it.
        outputs = session.expected_output if question or session.meaning.needs_model else ()
        answers = Fragments(filter(None, (*session.expected_context, *outputs, session.expected_answer)))
        for leak in _leaks(answers, f"{question or session.input}\n{session.query}", "the session's own input"):
            yield session.input_location, leak


def _leaks_into_instructions(workload: Workload) -> Iterator[Finding]:
    memory = workload.wants
    answers = Fragments((*memory.expected_memory, *(each for probe in memory.probes for each in probe.fragments)))
    instructions = _instructions(workload)
    for number, (name, instruction) in enumerate(instructions.items(), 1):
        is_closing_question = number == len(instructions) and instruction.strip().endswith("?")
        is_recall = number > 1 and (is_closing_question or name.startswith("recall"))
        if (question := _question_in(workload.dialect.read(instruction))) or is_recall:
            for leak in _leaks(answers, question or instruction, f"the instruction of step '{name}'"):
                yield ("evaluation",), leak
