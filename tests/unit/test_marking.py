import pytest

from harness.report.highlight import split_at_matches


@pytest.mark.parametrize(
    ("text", "fragment", "marked"),
    [
        ("Good, Go and GO", "go", ["Go", "GO"]),
        ("Die Straße in Zu\u0308rich", "STRASSE in zürich", ["Straße in Zu\u0308rich"]),
        ("  two\n words", "two words", ["two\n words"]),
        ("我的猫叫小白", "猫", ["猫"]),
        ("3.14", "3", []),
    ],
)
def test_a_page_marks_just_what_the_checks_match(text, fragment, marked):
    parts = split_at_matches(text, [fragment])
    assert "".join(part for part, _ in parts) == text
    assert [part for part, is_match in parts if is_match] == marked
