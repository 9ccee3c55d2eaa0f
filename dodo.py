"""The tasks are the stages in harness/graph/stages.py, and doit gets them from the plugins in pyproject.toml.

doit reads those only in this folder. From another, `doit -f` leads here.
"""

from pathlib import Path

from harness.cli.doit_plugin import restart_with_plugins

restart_with_plugins(Path(__file__).with_name("pyproject.toml"))
