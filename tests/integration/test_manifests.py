"""A bad option or catalog is refused before anything runs."""

import pytest

SCENARIO = """\
schema: powercontext.session-replay/v1
id: talk
sessions:
  - id: one
    input: ",true"
"""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--id", "tlak"], "Did you mean 'talk'?"),
        (["--id", "talk,other"], "Repeat --id"),
        (["--category", "acceptence"], "Did you mean 'acceptance'?"),
        (["--database", "seek"], "Did you mean 'seekdb'?"),
        (["--powercontext", "1.2.0"], "Use 1.3.0 or later"),
        (["--powercontext", "catalog"], "not a PowerContext checkout"),
        (["--manifest", "nowhere"], "no such file"),
        (["-n", "0"], "from 1 up"),
    ],
)
def test_a_bad_option_exits_2_and_runs_nothing(project, options, message):
    project.write("talk.yaml", SCENARIO)
    assert message in project.acceptance(*options).expect(2).text
    assert not project.output.exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.yaml": SCENARIO, "b.yaml": SCENARIO}, "b.yaml:2: id: 'talk' is taken by"),
        ({"a.yaml": f"{SCENARIO}categories: [other]"}, "Nothing is selected"),
        ({"a.yaml": f"{SCENARIO}    expected_context: [red fox]\n    forbidden_context: [Fox]"}, "a.yaml:7: sessions"),
        (
            {
                "a.yaml": f"{SCENARIO}provenance: {{source: data.txt, revision: abc, selection: v1, case_ids: [1]}}",
                "data.txt": "",
            },
            "its SHA-256 is e3b0c442",
        ),
    ],
)
def test_a_bad_catalog_exits_2(project, files, message):
    for name, content in files.items():
        project.write(name, content)
    assert message in project.acceptance().expect(2).text
