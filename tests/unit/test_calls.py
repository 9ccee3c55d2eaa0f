"""What a `call` sends and expects, as a scenario writes it."""

import pytest

from harness.catalog.actions.action import AS_SCRIPT
from harness.catalog.actions.call import Call
from harness.catalog.actions.patterns import mismatch
from harness.catalog.actions.values import Kept, Unresolved, resolved
from harness.catalog.documents.yaml_text import read_yaml

NAMES = {"scope": Kept("S"), "m1": Kept({"records": [{"id": "a/b", "revision": 2}]}, '"revision:2"')}


def test_only_unquoted_scalars_are_typed_and_stay_so_in_a_replay(tmp_path):
    (file := tmp_path / "call.yaml").write_text('{call: POST /x, body: [3, "3", true, null, "null", 010, no, 0.5]}')
    call = Call.model_validate(read_yaml(file).data)
    assert call.body == [3, "3", True, None, "null", "010", "no", 0.5]
    assert Call.model_validate_json(call.model_dump_json()).body == call.body


def test_references_keep_their_type_and_are_escaped_in_a_path():
    body = ["$m{n}.records.-1.revision", "$$5 in $scope."]
    call = Call(call="PUT /x/$m1.records.0.id", headers={"If-Match": "$m1.etag"}, body=body)
    assert call.request(NAMES, 1) == ("PUT", "/x/a%2Fb", [2, "$5 in S."], {"if-match": '"revision:2"'})
    with pytest.raises(Unresolved, match="has no `1`"):
        resolved("$m1.records.1", NAMES, 1)


@pytest.mark.parametrize(("text", "size"), [("{é*4096}", 8192), ("é {fill 2001} end", 2001), ("{fill 26}", 26)])
def test_a_long_text_has_its_exact_size(text, size):
    assert len(resolved(text, {}, 1).strip().encode()) == size


@pytest.mark.parametrize(
    ("pattern", "fits", "misfits"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, {"a": True}),
        ({"a": None}, {"a": None}, {}),
        ([1, 2], [1, 2], [1, 2, 3]),
        ({"$any_order": [{}, {"a": 1}]}, [{"a": 1}, {"a": 2}], [{"a": 2}, {"a": 2}]),
        ({"$includes": [1, 1]}, [1, 2, 1], [1, 2]),
        ({"$first": 1}, [1, 2], []),
        ({"$between": [1, 2]}, 1.5, "1.5"),
        ({"$not": None}, 0, None),
        ({"$holds": ["Porto"]}, {"content": 'BEGIN\n{"content":"in\\nPorto"}'}, {"Porto": "Portobello"}),
        ({"$lacks": ["Porto"]}, ["Ghent"], ["porto"]),
        ({"$items": []}, None, "no context"),
    ],
)
def test_patterns(pattern, fits, misfits):
    assert mismatch(pattern, fits) is None
    assert mismatch(pattern, misfits)


def test_only_an_expected_failure_shapes_the_evidence():
    def script(**expectations):
        return Call(call="GET /x", **expectations).model_dump(context=AS_SCRIPT)

    assert script() == script(status=404, expect={"a": 1}, holds=["a"], lacks=["b"]) != script(status=503)


@pytest.mark.parametrize(
    ("call", "body", "is_confined"),
    [
        ("POST /v1/memory/remember", {"scope_id": "$team"}, True),
        ("GET /v1/scopes/$scope/artifacts/atomic-memory/$m1.id", None, True),
        ("POST /v1/memory/remember", {"scope_id": "scp_real"}, False),
        ("POST /v1/memory/remember", {"scope_id": "$m1"}, False),
        ("GET /v1/scopes/$scope/sources/../../other", None, False),
        ("PUT /v1/scopes/$scope", {"context_references": ["scp_real"]}, False),
        ("PUT /v1/scopes/default", {"scope_id": "$scope"}, False),
        ("POST /v1/scopes/$scope/subject-sources", {}, False),
    ],
)
def test_which_calls_keep_to_the_runs_scopes(call, body, is_confined):
    assert Call(call=call, body=body).keeps_to({"team"}) == is_confined
