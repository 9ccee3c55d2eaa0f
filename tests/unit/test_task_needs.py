"""Which tasks need a container, and the limits that a task sets."""

import platform
import sys

import pytest
from support import remember

from harness.hosts.registry import DEFAULT_HOST
from harness.sandboxes.limits import Limits
from harness.sandboxes.needs import task_needs


def needs_of(folder, files):
    for name, text in {"task.toml": "", "tests/test.sh": "#!/bin/sh\n", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return task_needs(folder, DEFAULT_HOST.dialect)


@pytest.mark.parametrize(
    ("name", "text", "need"),
    [
        ("environment/Dockerfile", "FROM python:3.99-slim", "the image python:3.99-slim"),
        ("environment/Dockerfile", "FROM python:3", "the image python:3"),
        ("environment/Dockerfile", "FROM python:3.12-alpine", "the image python:3.12-alpine"),
        ("task.toml", '[environment]\ndocker_image = "python:3.99"', "the image python:3.99"),
        ("environment/Dockerfile", "FROM debian\nWORKDIR /usr/share/app", "the working folder /usr/share/app"),
        ("task.toml", '[environment]\nnetwork_mode = "public"', "a public network"),
        ("task.toml", "[environment]\nallow_internet = true", "a public network"),
        ("task.toml", "[environment]\ncpus = 0.5", "a part of a core (cpus = 0.5)"),
        ("tests/test.sh", "cp a /usr/bin/ 2>/dev/null", "/usr/bin/ in tests/test.sh"),
        ("tests/check.py", "open('/lib/made', 'w')", "/lib/made in tests/check.py"),
        ("tests/test.sh", "true && apt-get -qq install curl", "`apt-get -qq install` in tests/test.sh"),
        ("steps/a/workdir/setup.sh", "python3 -m pip install six", "`pip install` in steps/a/workdir/setup.sh"),
        ("instruction.md", ",echo a 2>/dev/null > /usr/bin/env", "its write to /usr/bin/env in instruction.md"),
        ("instruction.md", ",mkdir -p /lib/a; true", "its write to /lib/a in instruction.md"),
        ("instruction.md", ",cp /tmp/a /usr/bin/ 2>/dev/null", "its write to /usr/bin/ in instruction.md"),
        ("instruction.md", ",D=/usr/share; (echo a > $D/b) 2>/dev/null", "/usr/share in instruction.md"),
        ("instruction.md", ',touch "/usr/share/b" &>/dev/null', "/usr/share/b in instruction.md"),
        ("tests/test.sh", "grep -q 20.04 /etc/os-release", "the image's release, which tests/test.sh reads"),
        ("instruction.md", ",pip install six", "`pip install` in instruction.md"),
    ],
)
def test_what_needs_a_container(tmp_path, name, text, need):
    assert need in needs_of(tmp_path, {name: text}).container_for


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("environment/Dockerfile", f"FROM python:{platform.python_version()}-slim-bookworm\nWORKDIR /usr/src/app"),
        ("environment/Dockerfile", f"FROM python:3.{sys.version_info.minor}"),
        ("tests/test.sh", "PATH=/usr/bin:/bin /usr/bin/env sh ./bin/x $HOME/lib/y /usr/local/z >/dev/null # /usr/lib"),
        ("instruction.md", "Remember: pip install six puts it in /usr/lib/six."),
        ("instruction.md", remember("Run make; pip install six.")),
        ("instruction.md", ",cp /usr/bin/env /tmp/a; ls /usr/lib > /dev/null"),
        ("instruction.md", ",echo 'first; pip install six'"),
    ],
)
def test_what_needs_none(tmp_path, name, text):
    assert not needs_of(tmp_path, {name: text}).container_for


def test_a_system_path_may_be_the_fact_to_remember(tmp_path):
    files = {"instruction.md": "The fonts are in /usr/share/fonts.", "tests/test.sh": "grep /usr/share/fonts answer"}
    assert not needs_of(tmp_path, files).container_for


def test_limits_in_each_spelling():
    assert Limits.of({"memory": "1.5g", "storage": "512M"}) == Limits.of({"memory_mb": 1536, "storage_mb": 512})
    assert Limits.of({"memory_mb": 256}).in_bytes == {"memory": 256 << 20, "storage": 2 << 30, "output": 128 << 20}
