"""`plain.py PACKAGES SCRIPT ARGV...` runs a script's `main()` in a new interpreter, with nothing loaded ahead."""

import runpy
import site
import sys
from collections.abc import Callable


def load(packages: str, script: str) -> dict[str, Callable[[], int | None]]:
    """The functions of a script that imports from `packages`, which is folders joined by colons."""
    for folder in packages.split(":"):
        site.addsitedir(folder)
    return runpy.run_path(script)


if __name__ == "__main__":
    _, packages, script, *sys.argv = sys.argv
    sys.exit(load(packages, script)["main"]())
