"""The targets for `doit list`, `info` and `clean`. The commands are plugins, named in pyproject.toml."""

from harness.cli.doit_plugin import task_chains

__all__ = ["task_chains"]
