"""No credential reaches a file or the terminal, and recorded text stays text."""

import json
from urllib.parse import quote

from markdown_it import MarkdownIt
from support import ask, fault_proxy, remember, spellings

from harness.evidence.redaction import MARKER
from harness.plumbing.local_http import error_response


def test_no_output_holds_a_credential_and_markup_stays_text(project, server):
    key, password = 'sk-"quoted"+key/0123456789', "pa55/w0rd&more"
    markup = "Note <script>alert(1)</script> **bold** [link](x) | cell\n# Heading \x1b[2J"
    printed = " ".join((*spellings(key), *spellings(password), "4096"))
    project.scenario(
        "leaky",
        remember("The vault is in Porto."),
        f",echo '{printed[::-1]}' | rev",
        ",echo $POWERCONTEXT_BUB_API_TOKEN | tee /logs/agent/token.txt",
    )
    project.scenario("markup", ",true", {"input": remember(markup), "expected_memory": ["absent"]})
    project.scenario("echoed", remember("Echo my token."))

    def echo_the_token(request, forward):
        echoes = "remember" in request.path and b"Echo my" in request.body
        return error_response(500, "oops", request.headers["authorization"]) if echoes else forward(request)

    with fault_proxy(server, echo_the_token) as env:
        env |= {
            "POWERCONTEXT_E2E_PATROL_TOKEN": key,
            "POWERCONTEXT_E2E_STORE": f"mysql://root:{quote(password, safe='')}@db/x",
            "POWERCONTEXT_E2E_TOKEN_LIMIT": "4096",
        }
        terminal = project.acceptance(env=env).expect(3).text

    files = {path: path.read_text() for path in project.output.rglob("*") if path.is_file()}
    for secret in (key, password, server.client.token):
        assert not [
            (place, each)
            for each in spellings(secret)
            for place, text in {**files, "terminal": terminal}.items()
            if each in text
        ]
    assert all(json.loads(text) is not None for path, text in files.items() if path.suffix == ".json")
    outputs = [step["output"] for step in project.replay("leaky")["steps"]]
    assert (outputs[1].split()[-1], outputs[2]) == ("4096", MARKER)

    assert "\x1b" not in terminal + project.report("markup")
    page = MarkdownIt("js-default", {"html": True}).render(project.report("markup"))
    assert "&lt;script&gt;alert(1)&lt;/script&gt; **bold** [link](x) | cell # Heading" in page
    assert "<script" not in page


def test_an_ordinary_word_as_a_password_changes_no_verdict_and_a_word_of_the_workloads_is_refused(project):
    told = {"input": remember("Tests go to Lisbon."), "expected_memory": ["Lisbon"]}
    project.scenario("plain", told, {"input": ask("Lisbon"), "expected_context": ["Tests go to Lisbon"]})
    real = "active completed bub sqlite agent model step ready source user admin root".split()
    unrelated = ("DB_PASSWORD", "GITHUB_TOKEN", "OPENAI_API_KEY", "BUB_API_KEY", "POWERCONTEXT_SERVER_AUTH_TOKEN")
    env = {f"UV_INDEX_N{number}_PASSWORD": word for number, word in enumerate(real)}
    project.acceptance(env=env | dict.fromkeys(unrelated, "Lisbon")).expect(0)

    for variable, secret in (("POWERCONTEXT_E2E_PATROL_TOKEN", "lisbon"), ("PIP_INDEX_URL", "http://me:Tests@index")):
        refused = project.acceptance(env=env | {variable: secret}).expect(2).text
        assert variable in refused
        assert "plain.yaml:" in refused
    assert "own answers" in project.acceptance(env={"POWERCONTEXT_E2E_PATROL_TOKEN": "memory"}).expect(2).text


def test_a_secret_that_collides_with_a_task_or_a_forbidden_fragment_is_refused(project):
    probe = {"id": "p", "query": "Where?", "forbidden_context": ["hunter"]}
    project.task("job", ",true", evaluation={"probes": [probe]}, files={"environment/notes.txt": "Say swordfish."})
    for secret, place in (("swordfish", "notes.txt"), ("hunter-2-two", "job.yaml")):
        refused = project.acceptance("--task-env", "VAULT_TOKEN", env={"VAULT_TOKEN": secret}).expect(2).text
        assert "VAULT_TOKEN" in refused
        assert place in refused
        assert secret not in refused


def test_rescore_does_not_clear_a_newly_forbidden_fragment_that_may_have_been_a_tasks_secret(project):
    def write_task(*forbidden):
        probe = {"id": "p", "query": "vault", "expected_context": ["vault"], "forbidden_context": list(forbidden)}
        config = '[environment.env]\nWORD = "${VAULT_TOKEN}"\n'
        project.task(
            "job", remember("The vault is shut."), ",echo $WORD", evaluation={"probes": [probe]}, config=config
        )

    write_task("ajar")
    project.acceptance("--task-env", "VAULT_TOKEN", env={"VAULT_TOKEN": "swordfish"}).expect(0)
    project.run("rescore", project.output).expect(0)
    write_task("ajar", "swordfish")
    assert "--task-env" in project.run("rescore", project.output).expect(2).text
