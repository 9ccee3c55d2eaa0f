"""What counts as a credential, and that removing one in any spelling changes no verdict."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import spellings

from harness.catalog.matching import contains
from harness.config import Config
from harness.evaluation.old_redaction import hidden_by_redaction
from harness.evidence.redaction import MARKER, Redactor

seeded = settings(derandomize=True, deadline=None, database=None)
secrets = st.text("abcXYZ019+/=&%\"\\'é-", min_size=8, max_size=30)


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
