"""What can be wrong with a workload that loads. `validate` reports it all, and a run refuses all but the leaks."""

from collections.abc import Callable, Iterable, Iterator

from harness.catalog.documents.validation import problem_at
from harness.catalog.documents.yaml_text import Location
from harness.catalog.intent import NOTHING_CHECKED, cannot_check_anything
from harness.catalog.lint.fragments import Fragments
from harness.catalog.lint.unsaid import Finding, never_said
from harness.catalog.manifest import OutcomeEvaluation
from harness.catalog.scenario import PLUGIN_COMMAND, Scenario, command_arguments
from harness.catalog.tasks.harbor_task import task_instructions
from harness.catalog.tasks.variables import variables_read
from harness.catalog.wording import quoted
from harness.catalog.workload import Spec, Workload, memory_evaluation, probes_of, sessions_of
from harness.errors import InputError
from harness.hosts.bub.commands import command_problems

# A session's ID names a folder, and Harbor refuses the names of Windows's devices on every system.
_RESERVED_IDS = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))}


def review(workload: Workload) -> list[str]:
    """Every problem, with nothing started or downloaded."""
    problems = [*_refusals(workload.check_provenance), *problems_as_written(workload)]
    leaks = list(_leaks_in_file(workload.spec))
    if not workload.registry_dataset:
        problems += problems_of_task(workload)
        leaks += _leaks_into_instructions(workload)
    return list(dict.fromkeys(problems + _placed(workload, leaks)))


def problems_as_written(workload: Workload) -> list[str]:
    """Those that show without loading Harbor."""
    findings = [*_session_problems(workload.spec), *_contradictions(workload.spec)]
    if isinstance(workload.spec, Scenario):
        findings += never_said(workload.spec)
    if not findings and cannot_check_anything(workload.spec):
        findings.append((("sessions",), f"this scenario {NOTHING_CHECKED}"))
    return _placed(workload, findings) + _refusals(workload.check_recall_step)


def problems_of_task(workload: Workload) -> list[str]:
    """Those of a manifest's Harbor task. Downloads one from a registry."""
    if isinstance(workload.spec, Scenario):
        return []
    problems = _refusals(workload.check_checksum) or _refusals(lambda: _read_variables(workload))
    if isinstance(workload.spec.evaluation, OutcomeEvaluation):  # which may expect a step to fail
        return problems
    return problems + [
        problem_at(workload.document, ("dataset", "task_id"), f"in step '{name}', the instruction is wrong: {problem}")
        for name, instruction in _instructions(workload).items()
        for problem in command_problems(instruction)
    ]


def contradictions(workload: Workload) -> list[str]:
    return _placed(workload, _contradictions(workload.spec))


def _placed(workload: Workload, findings: Iterable[Finding]) -> list[str]:
    return [problem_at(workload.document, *finding) for finding in findings]


def _refusals(check: Callable[[], None]) -> list[str]:
    try:
        check()
    except InputError as error:
        return [str(error)]
    return []


def _read_variables(workload: Workload) -> None:
    assert workload.task_folder
    variables_read(workload.task_folder)


def _instructions(workload: Workload) -> dict[str, str]:
    """By step. Empty for a task that cannot be read, which its checksum reports."""
    try:
        folder = workload.task_folder
        return {name or "task": text for name, text in task_instructions(folder).items()} if folder else {}
    except (InputError, LookupError, TypeError):
        return {}


def _session_problems(spec: Spec) -> Iterator[Finding]:
    for number, session in enumerate(sessions_of(spec)):
        if session.id in _RESERVED_IDS:
            yield ("sessions", number, "id"), f"Harbor refuses '{session.id}', a name that Windows reserves. Rename it."
        yield from ((("sessions", number, "input"), problem) for problem in command_problems(session.input))


def _contradictions(spec: Spec) -> Iterator[Finding]:
    lists: list[tuple[Location, tuple[str, ...], tuple[str, ...]]] = [
        (("evaluation", "probes", number, "forbidden_context"), probe.fragments, probe.forbidden_context)
        for number, probe in enumerate(probes_of(spec))
    ]
    for number, session in enumerate(sessions_of(spec)):
        lists.append((("sessions", number, "forbidden_context"), session.expected_context, session.forbidden_context))
        lists.append((("sessions", number, "forbidden_memory"), session.expected_memory, session.forbidden_memory))
        lists.append((("sessions", number, "forbidden_output"), session.expected_output, session.forbidden_output))
    for location, expected, forbidden in lists:
        banned = Fragments(forbidden)
        for wanted in dict.fromkeys(expected):
            if parts := banned.matching(wanted):
                yield location, f"'{parts[0]}' is part of the expected '{wanted}'. Change one of them."


def _leaks(answers: Fragments, text: str, where: str) -> Iterator[str]:
    for fragment in answers.matching(text):
        yield f"the expected {quoted(fragment)} leaks into {where}. Ask without giving the answer."


def _question_in(step_input: str) -> str | None:
    """The query, if the input is one of the plugin's commands that ask."""
    return command_arguments(step_input).get("query") if step_input.lstrip().startswith(PLUGIN_COMMAND) else None


def _leaks_in_file(spec: Spec) -> Iterator[Finding]:
    for number, probe in enumerate(probes_of(spec)):
        for leak in _leaks(Fragments(probe.fragments), probe.query, "the probe's query"):
            yield ("evaluation", "probes", number, "query"), leak
    for number, session in enumerate(sessions_of(spec)):
        question = _question_in(session.input)
        # A command that stores or prints a text may well be expected to repeat it.
        outputs = session.expected_output if question or not session.is_command else ()
        answers = Fragments(filter(None, (*session.expected_context, *outputs, session.expected_answer)))
        for leak in _leaks(answers, question or session.input, "the session's own input"):
            yield ("sessions", number, "input"), leak


def _leaks_into_instructions(workload: Workload) -> Iterator[Finding]:
    if not (memory := memory_evaluation(workload.spec)):
        return
    answers = Fragments((*memory.expected_memory, *(each for probe in memory.probes for each in probe.fragments)))
    instructions = _instructions(workload)
    for number, (name, instruction) in enumerate(instructions.items(), 1):
        is_closing_question = number == len(instructions) and instruction.strip().endswith("?")
        is_recall = number > 1 and (is_closing_question or name.startswith("recall"))
        if (question := _question_in(instruction)) or is_recall:
            for leak in _leaks(answers, question or instruction, f"the instruction of step '{name}'"):
                yield ("evaluation",), leak
