#!/bin/sh
# Creates .venv/ with Python 3.12+, the pinned dependencies and bubblewrap. Needs no root where uv or micromamba exists.
set -eu
cd "$(dirname "$0")/.."
tools="$PWD/.tools"

has() { command -v "$1" >/dev/null 2>&1; }

from_conda_forge() {
    has micromamba && { [ -x "$tools/$1/bin/$2" ] || micromamba create -q -y -p "$tools/$1" -c conda-forge "$3" >&2; }
}

# Prints the first Python 3.12+ among the arguments for which the condition holds.
first_python() {
    condition=$1
    shift
    for candidate in "$@"; do
        "$candidate" -c "import sqlite3, sys; assert sys.version_info >= (3, 12) and $condition; print(sys.executable)" \
            2>/dev/null && return
    done
    return 1
}

find_python() {
    # PowerContext loads a SQLite extension once embeddings are on, which some builds of Python cannot do.
    extensions='hasattr(sqlite3.Connection, "enable_load_extension")'
    first_python "$extensions" ${PYTHON:+"$PYTHON"} python3.12 python3.13 python3 && return
    from_conda_forge python python3 python=3.12 && echo "$tools/python/bin/python3" && return
    has uv && uv python install -q --no-bin 3.12 >&2 && uv python find --system 3.12 && return
    first_python True python3.12 python3.13 python3 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[23]*/bin/python3
}

if [ ! -x .venv/bin/uv ]; then
    echo "Setting up Python in .venv/"
    python=$(find_python) || {
        echo "No Python 3.12 or later was found. Install it, or uv or micromamba, which can supply it." >&2
        exit 3
    }
    if has uv; then
        uv venv -q --clear --python "$python" .venv
        uv pip install -q --python .venv -c constraints.txt uv
    else
        "$python" -m venv --clear .venv
        .venv/bin/pip install -q -c constraints.txt uv
    fi
fi

echo "Installing the pinned dependencies"
if [ -n "${PIP_INDEX_URL:-}" ]; then export UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}"; fi
.venv/bin/uv pip install -q --python .venv --compile-bytecode -c constraints.txt -e '.[dask]' --group dev
.venv/bin/python -m compileall -q harness # an editable install is not compiled, and Python may be told not to

if [ "$(uname)" = Linux ] && ! has bwrap && [ ! -x .venv/bin/bwrap ]; then
    echo "Installing bubblewrap"
    if from_conda_forge bubblewrap bwrap bubblewrap; then
        ln -sf "$tools/bubblewrap/bin/bwrap" .venv/bin/bwrap
    elif [ "$(id -u)" = 0 ] && has apt-get; then
        apt-get update -qq && apt-get install -qq -y bubblewrap
    else
        echo "Could not install bubblewrap. Workloads need it: install your system's bubblewrap package." >&2
    fi
fi
