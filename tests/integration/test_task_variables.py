"""Which of the user's variables a task asks for, and that it is given only those that the command line names."""

from contextvars import copy_context

from harness.catalog.tasks.harbor_task import write_files
from harness.catalog.tasks.variables import COMPOSE_FILE, missing_variables, variables_read
from harness.config import Config

CONFIG = """
[metadata.env]
NOTE = "${ONLY_METADATA}"
[solution.env]
KEY = "${ONLY_ORACLE}"
[environment.env]
CITY = "${BACKUP_CITY}"
LITERAL = "in ${PART_OF_A_VALUE}"
[[environment.mcp_servers]]
headers = { Authorization = "Bearer ${MCP_TOKEN}", X-Region = "in-${REGION:-eu}" }
[verifier.env]
STRICT = "${STRICT:-yes}"
CITY = "${BACKUP_CITY:-Oslo}"
[verifier.environment.env]
A = "${SEPARATE}"
[[steps]]
name = "one"
verifier.env.B = "${OF_A_STEP}"
"""
COMPOSE = """
# ${IN_A_COMMENT}
services:
  main:
    image: ${MAIN_IMAGE_NAME}
    command: echo $$ESCAPED $BARE-x ${CITY} ${OUTER:-${INNER}} ${NEEDED:?say} ${DASH-d} ${IN_DOTENV}
    environment: [LISTED, SET=1]
    build: {args: {NO_VALUE: , EMPTY: ""}}
secrets:
  key: {environment: AS_A_SECRET}
"""


def test_every_place_that_resolves_a_variable_is_found(tmp_path):
    write_files(tmp_path, {"task.toml": CONFIG, COMPOSE_FILE: COMPOSE, "environment/.env": "IN_DOTENV=5\n"})
    read = variables_read(tmp_path)
    needed = {"BACKUP_CITY", "MCP_TOKEN", "SEPARATE", "OF_A_STEP", "BARE", "INNER", "NEEDED"}
    optional = {"REGION", "STRICT", "OUTER", "DASH", "IN_DOTENV", "LISTED", "NO_VALUE", "AS_A_SECRET"}
    assert {name for name, default in read.items() if default is None} == needed
    assert read.keys() - needed == optional
    assert (read["REGION"], read["DASH"], read["IN_DOTENV"]) == ("eu", "d", "5")


def test_a_needed_variable_must_be_both_named_and_set(tmp_path, monkeypatch):
    write_files(tmp_path, {"task.toml": '[environment.env]\nA = "${CITY}"\nB = "${OTHER:-x}"\n'})
    monkeypatch.delenv("CITY", raising=False)
    (unset,) = missing_variables(tmp_path, ["CITY"], Config.from_environment())
    assert "task.toml: reads ${CITY}, which `--task-env CITY` names, but it is not set" in unset
    monkeypatch.setenv("CITY", "Oslo")
    (unnamed,) = missing_variables(tmp_path, [], Config.from_environment())
    assert "task.toml: reads your variable ${CITY}. To allow that, pass `--task-env CITY`" in unnamed
    assert missing_variables(tmp_path, ["CITY"], Config.from_environment()) == []


def test_harbor_and_compose_see_only_the_named_variables(tmp_path, monkeypatch):
    from harbor.utils.env import resolve_env_vars

    import harness.execution.harbor.internals  # noqa: F401 - it makes Harbor use them
    from harness.sandboxes.variables import compose_variables, limit_variables

    write_files(tmp_path, {"task.toml": "", COMPOSE_FILE: "services: {main: {environment: [HTTP_PROXY]}}"})
    for name in ("NAMED", "UNNAMED", "HTTP_PROXY", "DOCKER_CONTEXT"):
        monkeypatch.setenv(name, "the user's")
    context = copy_context()
    context.run(limit_variables, tmp_path, ["NAMED"], Config.from_environment())
    resolved = context.run(resolve_env_vars, {"a": "${NAMED:-default}", "b": "${UNNAMED:-default}"})
    assert resolved == {"a": "the user's", "b": "default"}
    assert context.run(compose_variables.get).keys() & {"NAMED", "UNNAMED", "HTTP_PROXY", "DOCKER_CONTEXT"} == {
        "NAMED",
        "DOCKER_CONTEXT",
    }
