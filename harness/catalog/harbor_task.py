"""A Harbor task on disk: the files of a simple one, and what Harbor makes of any. Harbor loads on first use."""

import warnings
from collections.abc import Mapping
from pathlib import Path

type Files = dict[str, str]
"""Each text by its relative path."""


def task_files(instructions: Mapping[str, str], timeout_seconds: float) -> Files:
    """One step for each instruction, and no verifier."""
    steps = "".join(f'\n[[steps]]\nname = "{step}"\n' for step in instructions)
    return {
        "task.toml": f"[agent]\ntimeout_sec = {timeout_seconds}\n{steps}",
        "environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /workspace\n",
        **{f"steps/{step}/instruction.md": text for step, text in instructions.items()},
    }


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if name.endswith(".sh"):
            path.chmod(0o755)


def task_checksum(folder: Path) -> str:
    from harbor.models.task.task import Task

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return Task(folder).checksum


def task_instructions(folder: Path) -> dict[str | None, str]:
    """By the name of each step. A task without steps has one instruction, which has no name."""
    from harbor.models.task.task import Task

    task = Task(folder)
    steps: dict[str | None, str] = {step.name: task.step_instruction(step.name) for step in task.config.steps or ()}
    return steps or {None: task.instruction}
