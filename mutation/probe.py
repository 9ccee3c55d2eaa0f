"""Notes each line that PowerContext runs, once. An instrumented copy begins with this file.

A line is written at once, because servers end by SIGKILL. All processes on one server's data, its workers and restarts
among them, share one file, and name it in their log. The plugin writes to the folder that its sandbox keeps.
"""

import hashlib
import inspect
import os
import re
import sys
from pathlib import Path
from types import CodeType

ANNOUNCEMENT = "Reached lines are noted in "
AGENT_FILE = Path("/logs/agent/reached.lines")
_MODULE = re.compile(r"/site-packages/(?:powercontext/|(?=powercontext_bub/))(.+)\.py$")


def watch(folder: str) -> None:
    monitoring, tool = sys.monitoring, sys.monitoring.COVERAGE_ID
    modules: dict[str, str] = {}
    announced: set[str] = set()

    def destination() -> Path:
        if not (home := os.environ.get("POWERCONTEXT_HOME")):
            return AGENT_FILE if AGENT_FILE.parent.is_dir() else Path(folder, f"{os.getpid()}.lines")
        name = f"{hashlib.sha256(home.encode()).hexdigest()[:12]}.lines"
        if name not in announced:
            announced.add(name)
            os.write(2, f"{ANNOUNCEMENT}{name}\n".encode())
        return Path(folder, name)

    def on_start(code: CodeType, _: int) -> object:
        if code.co_flags & inspect.CO_OPTIMIZED and (found := _MODULE.search(code.co_filename)):
            modules[code.co_filename] = found[1].replace("/", ".")
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> object:
        with destination().open("ab", buffering=0) as file:
            file.write(f"{modules[code.co_filename]}:{line}\n".encode())
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "mutation")
    monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_events(tool, monitoring.events.PY_START)
