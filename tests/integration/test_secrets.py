"""No credential reaches a file or the terminal, and recorded text stays text."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import ask, fault_proxy, remember

from harness.catalog.matching import contains
from harness.config import Config
from harness.evaluation.old_redaction import hidden_by_redaction
from harness.evidence.redaction import MARKER, Redactor
from harness.plumbing.local_http import error_response

seeded = settings(derandomize=True, deadline=None, database=None)
secrets = st.text("abcXYZ019+/=&%\"\\'é-", min_size=8, max_size=30)


def spellings(secret):
    return [secret, json.dumps(secret)[1:-1], quote(secret, safe=""), base64.b64encode(secret.encode()).decode()]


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


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("bub_api_key", "sk-abcdef123", "sk-abcdef123"),
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("AWS_BEARER_TOKEN_BEDROCK", "abcdef123456", "abcdef123456"),
        ("X_AUTHORIZATION", "Bearer abcdef123456", "abcdef123456"),
        ("HTTPS_PROXY", "http://me:p@ss-w0rd@proxy:8080", "p@ss-w0rd"),
        ("http_proxy", "me:s3cr3t-pw@proxy:8080", "s3cr3t-pw"),
        ("DB_URL", "mysql://root@tenant:s3cr3t-pw@db/x", "s3cr3t-pw"),
        ("--powercontext", "https://me:s3cr3t-pw@host/repo.git@main", "s3cr3t-pw"),
        ("--powercontext", "https://ghp_0123456789abcdefghij:x-oauth-basic@host/repo", "ghp_0123456789abcdefghij"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "team=a,Authorization=Bearer abcdef123456", "abcdef123456"),
        ("X_GENERATION_HEADERS", '{"X-Auth": "abcdef123456"}', "abcdef123456"),
        ("BUB_API_BASE", "https://models/v1?api-key=abcdef123456", "abcdef123456"),
        ("BUB_CLIENT_ARGS", '{"default_headers": {"X-Api-Key": "abcdef123456"}}', "abcdef123456"),
    ],
)
def test_a_credential_is_found_wherever_it_is_configured(name, value, secret):
    assert Redactor.from_environment({name: value}).text(f"<{secret}>") == f"<{MARKER}>"


@pytest.mark.parametrize(
    "name", ["X_TOKEN_LIMIT", "BUB_MAX_TOKENS", "SSH_KEY_FILE", "PWD", "TOKENIZERS_PARALLELISM", "MONKEY"]
)
def test_a_setting_is_left_alone(name):
    assert Redactor.from_environment({name: "4096"}).text("It is 4096.") == "It is 4096."


def test_an_ordinary_word_as_a_password_changes_no_verdict(project):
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


def test_a_providers_variables_are_secret_only_while_it_is_in_use(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "first-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "second-secret")
    monkeypatch.setenv("POWERCONTEXT_E2E_JUDGE_MODEL", "openai-chat:judge")
    assert (
        Redactor.from_environment(Config.from_environment().given_variables).text("first-secret second-secret")
        == f"first-secret {MARKER}"
    )
    assert not {"first-secret", "second-secret"} & set(Config.from_environment().machine_environment.values())


@seeded
@given(secrets, st.binary(max_size=5), st.binary(max_size=5))
def test_every_spelling_is_removed_and_json_stays_json(secret, before, after):
    redactor = Redactor.from_environment({"X_API_KEY": secret})
    embedded = base64.b64encode(before + secret.encode() + after).decode()
    assert MARKER in redactor.text(embedded)
    document = json.dumps({"texts": spellings(secret), "nested": json.dumps({"key": secret}), "count": 3})
    redacted = redactor.file("any.json", document.encode()).decode()
    assert not [each for each in spellings(secret) if each in redacted]
    assert json.loads(redacted)["count"] == 3


@seeded
@given(
    st.lists(st.sampled_from(["red", "fox", " ", " ", ".", "3", "14", "secret-99"]), max_size=8).map("".join), st.data()
)
def test_redaction_never_turns_a_failure_into_a_pass(text, data):
    fragment = data.draw(st.sampled_from(["red", "fox", "red fox", "3", "secret", "99", "secret-99", "redacted"]))
    redactor = Redactor.from_environment({"X_TOKEN": data.draw(st.sampled_from(["secret-99", "14secret-99", "fox"]))})
    seen, wanted = redactor.text(text), redactor.text(fragment)
    assert contains(text, fragment) or not contains(seen, wanted) or hidden_by_redaction([seen], [wanted], [])
    assert contains(seen, wanted) or hidden_by_redaction([seen], [], [wanted]) or not contains(text, fragment)
