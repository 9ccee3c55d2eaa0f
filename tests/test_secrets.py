"""No credential reaches a file or the terminal, and recorded text stays text."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import ask, fault_proxy, remember

from harness.evaluation.matching import contains
from harness.evaluation.old_redaction import hidden_by_redaction
from harness.evidence.redaction import MARKER, Redactor
from harness.system.local_http import error_response

seeded = settings(derandomize=True, deadline=None, database=None)
secrets = st.text("abcXYZ019+/=&%\"\\'é-", min_size=8, max_size=30)


def spellings(secret):
    return [secret, json.dumps(secret)[1:-1], quote(secret, safe=""), base64.b64encode(secret.encode()).decode()]


def test_no_output_holds_a_credential_and_markup_stays_text(project, server):
    key, password = 'sk-"quoted"+key/0123456789', "pa55/w0rd&more"
    markup = "Note <script>alert(1)</script> **bold** [link](x) | cell\n# Heading \x1b[2J"
    project.scenario(
        "leaky",
        remember(f"The vault key is {key}"),
        f",echo {' '.join(f"'{each}'" for each in (*spellings(key), *spellings(password)))} 4096",
        ",echo $POWERCONTEXT_BUB_API_TOKEN | tee /logs/agent/token.txt",
        {"input": ask("What is the vault key?"), "forbidden_context": [key]},
    )
    project.scenario("markup", ",true", {"input": remember(markup), "expected_memory": ["absent"]})
    project.scenario("echoed", remember("Echo my token."))

    def echo_the_token(request, forward):
        echoes = "remember" in request.path and b"Echo my" in request.body
        return error_response(500, "oops", request.headers["authorization"]) if echoes else forward(request)

    with fault_proxy(server, echo_the_token) as env:
        env |= {
            "SOME_API_KEY": key,
            "DATABASE_URL": f"mysql://root:{quote(password, safe='')}@db/x",
            "X_TOKEN_LIMIT": "4096",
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
    assert project.verdict("leaky") == "rejected"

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


def test_an_ordinary_word_as_a_password_breaks_no_replay(project):
    project.scenario("plain", {"input": remember("Deploys go to Lisbon."), "expected_memory": ["Lisbon"]})
    passwords = ["powercontext", "active", "completed", "bub", "sqlite", "agent", "model", "plain", "s1", "step"]
    project.acceptance(env={f"DB{number}_PASSWORD": word for number, word in enumerate(passwords)}).expect(0)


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
