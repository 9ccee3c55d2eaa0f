"""Starts Bub or Harbor's runner in a new interpreter, with nothing loaded ahead, remembered or tuned.

`plain.py PACKAGES PROGRAM ARGUMENTS...`: PACKAGES is folders joined by colons, and PROGRAM is `bub` or a script.
"""

import os
import runpy
import site
import sys


def main() -> None:
    _, packages, *sys.argv = sys.argv
    for folder in packages.split(os.pathsep):
        site.addsitedir(folder)
    if sys.argv[0] == "bub":
        sys.path.append(os.path.join(os.path.dirname(__file__), "plugins"))
        runpy.run_module("bub", run_name="__main__")
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
