"""A Bub plugin that notes how a step failed, and then ends it with a failing exit status. It repairs nothing.

Left alone, Bub reports a shell command that it killed as done, hides an exception in another plugin's hook, and never
answers a turn whose error it cannot put into JSON.
"""

import errno
import json
import os
import traceback
from importlib import import_module, metadata
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import pluggy
from pydantic import ValidationError

LOG = Path("/logs/agent/bub-notes.jsonl")
hook = pluggy.HookimplMarker("bub")

_PLUGIN = "powercontext_bub"
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Failures:
    def __init__(self, framework: Any) -> None:
        self._framework = framework
        self._failed = False
        self._asked_model = False
        self._shell: str | None = None
        """How far the last shell command got: `running` or `awaited`."""
        # Bub logs each exception of a hook or a tool, also those that it then swallows.
        import_module("loguru").logger.configure(patcher=self._on_log_record)

    @hook(tryfirst=True)  # type: ignore[untyped-decorator, unused-ignore]
    def load_state(self) -> None:
        plugins = self._framework.plugin_manager.get_plugins()
        if any(_is_in(_PLUGIN, getattr(plugin, "__module__", "")) for plugin in plugins):
            _note("plugin_loaded")
        elif "POWERCONTEXT_BUB_BASE_URL" in os.environ:
            self._note_why_the_plugin_is_missing()
            _end_step()
        self._framework._channel_router._client._conn.add_observer(self._on_acp_message)

    @hook(tryfirst=True)  # type: ignore[untyped-decorator, unused-ignore]
    def before_llm_call(self) -> None:
        self._asked_model = True

    @hook(trylast=True)  # type: ignore[untyped-decorator, unused-ignore]
    def save_state(self) -> None:
        if self._shell == "running":
            self._fail("error", "Bub left the shell command running, so nothing shows that it succeeded.")
        if self._failed:
            _end_step()

    @hook(trylast=True)  # type: ignore[untyped-decorator, unused-ignore]
    def on_error(self, stage: str, error: Exception) -> None:
        self._fail("error", f"An error occurred at stage '{stage}': {error}")
        if stage == "turn":  # Bub has given the turn up
            _end_step()

    def _on_acp_message(self, event: Any) -> None:
        """Follows a command's shell. A model is told what became of its own shells, and may carry on."""
        if self._asked_model:
            return
        match event.message.get("method"):
            case "terminal/create":
                self._shell = "running"
            case "terminal/wait_for_exit":
                self._shell = "awaited"
            case "terminal/kill" if self._shell:
                self._fail("error", "Bub killed the shell command at its `timeout_seconds`, which is 30 by default.")
                _end_step()  # Bub would wait for each of the shell's children

    def _on_log_record(self, record: Any) -> None:
        error = record["exception"] and record["exception"].value
        if self._failed or not (error and _frames_in(_PLUGIN, error)):
            return
        client = import_module("powercontext.client")
        if isinstance(error, MemoryError) or getattr(error, "errno", None) in _OUT_OF_SPACE:
            self._fail("error", f"The sandbox ran out of room: {error!r}")
        elif isinstance(error, client.InvalidResponseError):
            self._fail("unreadable_answer", _traceback(error))
        elif isinstance(error, client.ServerResponseError | client.TransportError):
            pass  # the gateway knows whose fault a failed request was
        elif not _refuses_an_argument(error):
            self._fail("plugin_crash", _traceback(error))

    def _note_why_the_plugin_is_missing(self) -> None:
        """Loads it again, because Bub keeps no traceback."""
        try:
            for entry_point in metadata.entry_points(group="bub"):
                if _is_in(_PLUGIN, entry_point.module):
                    self._framework.plugin_manager.register(entry_point.load()(self._framework))
        except Exception as error:
            if isinstance(error, ValueError) and _frames_in("bub.configure", error):
                self._fail("error", f"The plugin refused a setting: {error}")
            else:
                self._fail("plugin_crash", _traceback(error))
        else:
            self._fail("plugin_crash", f"Bub found no entry point of {_PLUGIN} that it could load.")

    def _fail(self, kind: str, text: str) -> None:
        self._failed = True
        _note(kind, text)


def _is_in(package: str, module: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _frames_in(package: str, error: BaseException) -> list[FrameType]:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return [frame for frame in frames if _is_in(package, frame.f_globals.get("__name__", ""))]


def _refuses_an_argument(error: BaseException) -> bool:
    """Whether a tool found nothing invalid but what its caller gave it."""
    calls = [frame.f_locals for frame in _frames_in("bub.tools", error)]
    arguments = [value for call in calls for value in (*call.get("args", ()), *call.get("kwargs", {}).values())]
    return isinstance(error, ValidationError) and all(each["input"] in arguments for each in error.errors())


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))


def _note(kind: str, text: str = "") -> None:
    with LOG.open("a", encoding="utf-8", errors="replace") as log:
        log.write(json.dumps({"kind": kind, "text": text}, ensure_ascii=False) + "\n")


def _end_step() -> NoReturn:
    os._exit(1)
