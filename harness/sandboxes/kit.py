"""The agent as a sandbox gets it: read-only folders and a few commands, so that no run installs anything."""

import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

GUEST = Path(__file__).resolve().parent / "guest"
KIT = "/opt/harness"


@dataclass(frozen=True)
class Program:
    """A Python program that a sandbox loads once, and forks each time that its command is run."""

    name: str
    script: Path
    """Defines `main()`. It may define `preload()`, which is called before the forks unless the run is `--stock`."""
    packages: tuple[str, ...]
    """The kit's folders that it imports from, by name."""
    command: str
    """The path under `KIT` that starts it."""
    arguments: tuple[str, ...] = ()
    """`sys.argv` is these, and then the command's own."""

    @property
    def script_inside(self) -> str:
        return f"{KIT}/{self.name}.py"


@dataclass(frozen=True)
class Kit:
    name: str
    folders: Mapping[str, Path]
    """Each is found under `KIT` by its name. What they hold must run on Linux."""
    programs: tuple[Program, ...]
    shell_log: str
    """The file in the sandbox where the agent logs what its shell commands print."""

    def write(self, folder: Path, launcher: Callable[[Program], str]) -> None:
        """Fills the folder that will be `KIT`. `launcher` gives the shell line that starts a program."""
        for program in self.programs:
            shutil.copy(program.script, folder / Path(program.script_inside).name)
            write_script(folder / program.command, f'{launcher(program)} {shlex.join(program.arguments)} "$@"')


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n", encoding="utf-8")
    path.chmod(0o755)
