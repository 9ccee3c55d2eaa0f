"""`doctor` on this machine, and on one that has no sandbox."""

import re

from support import path_where_these_fail


def states(finished):
    return {name: state for state, name in re.findall(r"^(ok|missing) +(\w+(?: model)?)", finished.text, re.MULTILINE)}


def test_a_working_machine_passes_and_is_told_how_to_get_the_rest(project):
    finished = project.run("doctor", env={"BUB_MODEL": "openai:any"}).expect(0)
    found = states(finished)
    assert [found[name] for name in ("runtime", "server", "bubblewrap")] == ["ok"] * 3
    assert [found[name] for name in ("oceanbase", "agent model")] == ["missing"] * 2
    assert "Set POWERCONTEXT_E2E_OCEANBASE_URL" in finished.text
    assert "Set BUB_API_KEY" in finished.text


def test_without_any_sandbox_it_fails_with_both_fixes(project, own_server):
    env = {"PATH": path_where_these_fail(project, "bwrap", "docker"), **own_server}
    finished = project.run("doctor", env=env).expect(3)
    assert [states(finished)[name] for name in ("server", "bubblewrap", "docker")] == ["ok", "missing", "missing"]
    assert "allow user namespaces" in finished.text
    assert "Compose plugin" in finished.text


def test_the_packages_that_every_user_gets_leave_out_seekdb(executor):
    assert not list(executor.runtime().dependencies.glob("*seekdb*"))
