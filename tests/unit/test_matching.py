import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.catalog.matching import contains

seeded = settings(derandomize=True, deadline=None, database=None)
words = st.text("abcXYZéÅñжЖ0189", min_size=1, max_size=8)
phrases = st.lists(words, min_size=1, max_size=4)


@pytest.mark.parametrize(
    ("text", "fragment", "found"),
    [
        ("It restarts.", "tarts", False),
        ("It restarts with tarts.", "tarts", True),
        ("It is -5 outside.", "5", False),
        ("It is -5 outside.", "-5", True),
        ("Add .5 or -.5 of it.", "5", False),
        ("See build-5.", "5", True),
        ("On 2026-08-13.", "2026-08", True),
        ("At 12:30.", "12", False),
        ("At 12:30.", "30", False),
        ("At 12:30:00.", "12:30", True),
        ("Use 10.0.0.1:80.", "80", True),
        ("On 17 May.", "7 May", False),
        ("Version 3.14.", "3", False),
        ("Version 3.14.", "14", False),
        ("Version 3.14.", "3.14", True),
        ("It costs 1,500.", "500", False),
        ("Ports 1,2,3.", "2", True),
        ("Set max_steps.", "steps", False),
        ("It is _new_.", "new", True),
        ("We can't.", "we can", False),
        ("The team's plan.", "team", True),
        ("In C++.", "C++", True),
        ("A café.", "cafe", False),
        ("STRASSE", "straße", True),
        ("ＯｃｅａｎＢａｓｅ", "oceanbase", True),
        ("10²", "102", False),
        ("我的猫叫小白", "猫", True),
        ("数据库是OceanBase集群", "oceanbase", True),
        ("共有128个", "28", False),
        ("データベースです", "データ", True),
        ("किताब", "क", False),
        ("👩‍💻", "👩", False),
        ("Done ✅!", "✅", True),
        ("key [REDACTED]", "[REDACTED]", True),
    ],
)
def test_example(text, fragment, found):
    assert contains(text, fragment) is found


@seeded
@given(phrases, phrases, phrases, st.sampled_from([" ", "\n", "\t ", "\u00a0"]), st.sampled_from(["NFC", "NFD"]))
def test_form_case_and_white_space_never_matter(before, phrase, after, space, form):
    text = unicodedata.normalize(form, space.join([*before, *phrase, *after]).swapcase())
    assert contains(text, " ".join(phrase))


@seeded
@given(words, words)
def test_part_of_a_word_never_matches(word, extra):
    assert not contains(f"({word}{extra})", word)
    assert not contains(f"({extra}{word})", word)
