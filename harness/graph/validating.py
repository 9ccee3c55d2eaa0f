"""What `validate` looks for in a workload that loads. Nothing is started or downloaded."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness.catalog.harbor_task import task_instructions
from harness.catalog.manifest import Manifest
from harness.catalog.scenario import COMMAND_PREFIX, PLUGIN_COMMAND, Scenario, command_arguments, composed, statements
from harness.catalog.validation import problem_at
from harness.catalog.workload import Workload, memory_evaluation, probes_of
from harness.catalog.yaml_text import Location
from harness.errors import InputError, suggest
from harness.evaluation.matching import contains
from harness.evaluation.wording import quoted
from harness.graph.preflight import contradictions

# The plugin's commands: the argument that each needs, then those that it allows.
_COMMANDS = {
    "powercontext.remember": ("text", "kind", "reason"),
    "powercontext.context": ("query",),
    "powercontext.search": ("query", "limit"),
}

type Finding = tuple[Location, str]


def review(workload: Workload) -> list[str]:
    spec = workload.spec
    problems = [*contradictions(workload), *_refusals(workload.check_provenance)]
    findings = list(_leaks_into_probes(workload))
    if isinstance(spec, Scenario):
        findings += [*_session_findings(spec), *_never_said(spec)]
    elif spec.dataset.path:
        problems += dict.fromkeys([*_refusals(workload.check_checksum), *_refusals(workload.check_recall_step)])
        findings += _task_findings(spec, _instructions(workload))
    return problems + [problem_at(workload.document, *finding) for finding in findings]


def _refusals(check: Callable[[], None]) -> list[str]:
    try:
        check()
    except InputError as error:
        return [str(error)]
    return []


def _leaks(fragments: Iterable[str | None], text: str, where: str) -> Iterator[str]:
    for fragment in dict.fromkeys(filter(None, fragments)):
        if contains(text, fragment):
            yield f"the expected {quoted(fragment)} leaks into {where}. Ask without giving the answer."


def _leaks_into_probes(workload: Workload) -> Iterator[Finding]:
    for number, probe in enumerate(probes_of(workload.spec)):
        for leak in _leaks(probe.fragments, probe.query, "the probe's query"):
            yield ("evaluation", "probes", number, "query"), leak


def _question_in(step_input: str) -> str | None:
    """The query, if the input is one of the plugin's commands that ask."""
    return command_arguments(step_input).get("query") if step_input.lstrip().startswith(PLUGIN_COMMAND) else None


def _session_findings(scenario: Scenario) -> Iterator[Finding]:
    for number, session in enumerate(scenario.sessions):
        question = _question_in(session.input)
        # A command that stores or prints a text may well be expected to repeat it.
        outputs = session.expected_output if question or not session.is_command else ()
        answers = (*session.expected_context, *outputs, session.expected_answer)
        leaks = _leaks(answers, question or session.input, "the session's own input")
        yield from ((("sessions", number, "input"), problem) for problem in (*_command_problems(session.input), *leaks))


def _command_problems(step_input: str) -> Iterator[str]:
    line = step_input.strip()
    if line.startswith(PLUGIN_COMMAND.removeprefix(COMMAND_PREFIX)):
        yield "lacks the comma that starts a command, so a model would read it as speech."
    if not line.startswith(COMMAND_PREFIX):
        return
    try:
        name, *words = shlex.split(line.removeprefix(COMMAND_PREFIX)) or [""]
    except ValueError:
        yield "has a quote that is never closed. Put double quotes around text that holds an apostrophe."
        return
    if name not in _COMMANDS:
        if line.startswith(PLUGIN_COMMAND):
            yield f"'{name}' is not a command, so Bub would run it in a shell. {suggest(name, list(_COMMANDS))}"
        return
    needed = _COMMANDS[name][0]
    if loose := [word for word in words if "=" not in word]:
        yield f"'{loose[0]}' stands alone. Write {needed}='...', with straight quotes around the whole value."
    elif needed not in command_arguments(line):
        yield f"{name} needs {needed}='...'."
    for argument in sorted(command_arguments(line).keys() - _COMMANDS[name]):
        yield f"{name} has no argument '{argument}'. {suggest(argument, list(_COMMANDS[name]))}"


def _never_said(scenario: Scenario) -> Iterator[Finding]:
    """Stops at the first Source, speech or shell command, after which Memory may hold any words."""
    said: list[str] = []

    def unsaid(location: Location, fragments: Iterable[str]) -> Iterator[Finding]:
        for fragment in fragments:
            if not any(contains(text, fragment) for text in said):
                yield location, f"nothing before this stores {quoted(fragment)}, so no server could pass."

    for number, session in enumerate(scenario.sessions):
        for place, action in enumerate(session.before):
            if action.capture:
                return
            if target := action.forget or action.stale_write or (action.revise and action.revise.old):
                holders = [text for text in said if composed(target) in composed(text)]
                if not holders:
                    yield ("sessions", number, "before", place), f"nothing before this stores exactly {quoted(target)}."
                said += (text.replace(target, action.revise.new) for text in holders if action.revise)
            said += action.statements()
        yield from unsaid(("sessions", number, "expected_context"), session.expected_context)
        if not session.input.lstrip().startswith(PLUGIN_COMMAND) or any(_command_problems(session.input)):
            return
        said += statements(session.input)
        yield from unsaid(("sessions", number, "expected_memory"), session.expected_memory)
    yield from unsaid(("evaluation", "expected_memory"), scenario.evaluation.expected_memory)
    for number, probe in enumerate(scenario.evaluation.probes):
        yield from unsaid(("evaluation", "probes", number), probe.fragments)


def _instructions(workload: Workload) -> dict[str, str]:
    """By step. Empty for a task that cannot be read, which its checksum reports."""
    try:
        return {name or "task": text for name, text in task_instructions(Path(str(workload.task_folder))).items()}
    except (InputError, OSError, ValueError):
        return {}


def _task_findings(manifest: Manifest, instructions: dict[str, str]) -> Iterator[Finding]:
    later_steps, memory = list(instructions)[1:], memory_evaluation(manifest)
    answers = [
        *(memory.expected_memory if memory else ()),
        *(f for probe in probes_of(manifest) for f in probe.fragments),
    ]
    for name, instruction in instructions.items():
        for problem in _command_problems(instruction):
            yield ("dataset", "task_id"), f"in step '{name}', the instruction is wrong: {problem}"
        is_closing_question = name in later_steps[-1:] and instruction.strip().endswith("?")
        is_recall = is_closing_question or (name in later_steps and name.startswith("recall"))
        if (question := _question_in(instruction)) or is_recall:
            for leak in _leaks(answers, question or instruction, f"the instruction of step '{name}'"):
                yield ("evaluation",), leak
