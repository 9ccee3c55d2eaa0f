"""When an edited checkout may start from a copy of an earlier runtime."""

import shutil

import pytest

from harness.system.runtime_reuse import Origin, edited_modules, file_digests

FILES = {
    "src/core/a.py": "core/a.py",
    "integrations/bub/src/plugin/b.py": "plugin/b.py",
    "src/core/data.json": "core/data.json",
    "src/unpackaged/c.py": None,
    "pyproject.toml": None,
}


@pytest.fixture
def after(tmp_path):
    """What `edited_modules` says after some files of a built checkout were written."""
    source, packages = tmp_path / "source", tmp_path / "packages"
    for name, place in FILES.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(name)
        if place:
            (packages / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, packages / place)
    built = Origin("recipe", file_digests(source))

    def edit(*names, recipe="recipe"):
        for name in names:
            (source / name).write_text("edited")
        return edited_modules(built, Origin(recipe, file_digests(source)), packages)

    return edit


def test_edited_modules_of_the_server_and_the_plugin_are_replaced(after):
    modules = ["src/core/a.py", "integrations/bub/src/plugin/b.py"]
    assert after(*modules) == {name: FILES[name] for name in modules}


@pytest.mark.parametrize("name", ["pyproject.toml", "src/core/new.py", "src/core/data.json", "src/unpackaged/c.py"])
def test_any_other_change_needs_a_whole_build(after, name):
    assert after("src/core/a.py", name) is None


def test_other_pins_or_another_python_need_a_whole_build(after):
    assert after("src/core/a.py", recipe="other") is None
