"""Makes a command behave the same in any locale, and with any of its standard streams closed or full."""

import io
import locale
import os
import sys
from typing import Any


def restart_in_utf8_mode() -> None:
    """Harbor reads and writes files in the locale's encoding, which Python lets us change only as it starts."""
    if locale.getencoding() != "UTF-8":
        os.environ["LC_ALL"] = "C.UTF-8"  # noqa: TID251 (for the processes that we start, such as the server)
        if not sys.flags.utf8_mode:
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


class Output(io.FileIO):
    """A standard stream that drops what it cannot write, so that the work and its exit code survive."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # a reader such as `head` has seen enough
            pass
        except OSError as error:
            self.failure = error
        return len(data)


def replace_standard_streams() -> Output:
    """Returns what lies under the new `sys.stdout`."""
    # The next file to be opened would take a closed stream's number, and get all that is printed.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    outputs = [Output(number, "w", closefd=False) for number in (1, 2)]
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.BufferedWriter(output), "utf-8", "backslashreplace", line_buffering=True)
        for output in outputs
    )
    return outputs[0]
