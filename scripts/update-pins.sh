#!/bin/sh
# Resolves the harness's and the runtime's dependencies again. Pass --upgrade to move the existing pins.
set -eu
cd "$(dirname "$0")/.."
compile() { "${UV:-.venv/bin/uv}" pip compile -q --universal --python-version 3.12 --no-header --no-annotate "$@" >/dev/null; }

compile pyproject.toml --group dev --all-extras -o constraints.txt "$@"
compile harness/hosts/bub/requirements.in -o harness/system/pins.txt "$@" - <<EOF
powercontext[server,cli,seekdb]==$(sed -n 's/^PINNED_RELEASE = "\(.*\)"/\1/p' harness/system/builds.py)
EOF
