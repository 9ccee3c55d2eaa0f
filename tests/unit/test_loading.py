"""Manifests as people write them."""

import pytest

from harness.catalog.loading import load_catalog
from harness.errors import InputError
from harness.hosts.dialects import DIALECTS

MANIFEST = f"""\
schema: powercontext.e2e-task/v1
id: sample
categories: [acceptance]
dataset:
  name: some-registry
  version: 2.0
  task_id: sample
  checksum: {"1234" * 16}
execution:
  type: bub
evaluation:
  expected_memory: [no, 2026-08-13, 2.10, 010, 12:30, null, 小白]
  probes:
    - id: first
      query: What?
"""
SCENARIO = """\
schema: powercontext.session-replay/v1
id: talk
sessions:
  - id: one
    input: ",true"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_values_keep_their_text_however_the_file_is_saved(project, encoding, newline):
    project.write("sub folder/sample.yml", "").write_text(MANIFEST, encoding, newline=newline)
    (workload,) = load_catalog(project.catalog, DIALECTS)
    assert workload.spec.evaluation.expected_memory == ("no", "2026-08-13", "2.10", "010", "12:30", "null", "小白")
    assert (workload.spec.dataset.version, workload.spec.dataset.checksum) == ("2.0", "1234" * 16)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id: sample\n", "id: sample\nid: again\n", ":3: 'id' is given twice (first on line 2)"),
        (
            "expected_memory",
            "expected_memroy",
            ":12: evaluation.expected_memroy: is not a key here. Did you mean 'expected_memory'?",
        ),
        ("  probes:", "probes:", ":13: probes: is not a key here. It belongs under evaluation."),
        ("2.10", "' '", ":12: evaluation.expected_memory[2]: is empty"),
        ("      query: What?\n", "", ":14: evaluation.probes[0].query: is missing"),
        ("What?\n", "What?\n    - {id: first, query: Why}\n", "two probes have the ID 'first'"),
        ("What?\n", "What?\n      expected_context:\n", ":16: evaluation.probes[0].expected_context: must be a list"),
        ("What?\n", "What?\n  thresholds: {groundedness: 90%}\n", "groundedness: must be a share from 0 to 1"),
        ("What?\n", "What?\n  thresholds: {groundedness: 1e-999999999}\n", "must be a share"),
        ("What?", "Note: what?", ":15: not valid YAML"),
        ("id: sample\n", "id:\xa0sample\n", "Line 2 has a no-break space"),
        ("  type: bub", "\ttype: bub", "Line 10 is indented with a tab"),
        ("schema", "```yaml\nschema", "Line 1 is a Markdown fence"),
        ("What?", "", ":15: evaluation.probes[0].query: has no value"),
        ("type: bub", "type: codex", ":10: execution.type: must be 'bub', not 'codex'"),
        ("task/v1", "task/v2", ":1: schema: 'powercontext.e2e-task/v2' is not known"),
        ("id: sample\n", "id: ../up\n", ":2: id: may hold only lower-case letters"),
        ("What?\n", "What?\n---\nid: more\n", "a second YAML document"),
        ("What?", "[" * 40, "limit of 32 levels"),
        ("What?", "x" * 5_000_000, "limit of 4 MB"),
        (
            "What?\n",
            "What?\nl0: &l0 [x, x]\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]\n" for n in range(60)),
            "aliases expanded",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_file_and_line(project, old, new, message):
    path = project.write("sample.yaml", MANIFEST.replace(old, new, 1))
    with pytest.raises(InputError) as refusal:
        load_catalog(project.catalog, DIALECTS)
    assert str(refusal.value).startswith(str(path))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("{remember: a, forget: b}", "needs exactly one of"),
        ("{remember: a, repeat: 2}", "needs {n}"),
        ("{forget: a, padded_to: 100}", "only with `remember`"),
        (f"{{remember: {'猫' * 2731}}}", "longer than the 8,192 bytes"),
        ("&many {remember: 'a {n}', repeat: 6000}, *many", "the limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_an_impossible_action_is_refused(project, action, message):
    project.write("talk.yaml", f"{SCENARIO}    before: [{action}]\n")
    with pytest.raises(InputError, match=r"talk\.yaml") as refusal:
        load_catalog(project.catalog, DIALECTS)
    assert message in str(refusal.value)
