"""The files that editors and file managers leave beside a user's own."""

import re
from functools import lru_cache

_STRAY = re.compile(
    r"""
      \.DS_Store | \._.+ | __MACOSX
    | (?i: Thumbs\.db | desktop\.ini ) | .+:Zone\.Identifier | ~\$.+
    | \.\#.+ | \#.+\# | .+~ | \..+\.sw[a-p] | \..+\.kate-swp | \.~lock\..+\#
    | \.idea | \.vscode | \.ipynb_checkpoints | __pycache__ | \.(pytest|mypy|ruff)_cache
    # Any other file of this name may be a task's data.
    | (task\.toml | instruction\.md | test\.sh | Dockerfile) \. (bak | orig)
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1024)  # every task has files of the same few names
def is_stray(name: str) -> bool:
    return bool(_STRAY.fullmatch(name))
