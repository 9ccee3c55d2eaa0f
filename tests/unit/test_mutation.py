"""The pure parts of `make mutation`, on a small module of our own."""

import ast
from pathlib import Path

import pytest

from mutation import report
from mutation.coverage import Coverage, Reach
from mutation.mutants import Mutator
from mutation.subject import find_subject
from mutation.trial import Outcome, next_batch, still_valid
from mutation.workspace import Result, read_junit

FILE = "src/powercontext/shelf.py"
SOURCE = '''\
PAGE = 20


class Shelf:
    def find(self, word: Annotated[str, Length(77)], hidden) -> list:
        """Finds at most 77 books."""
        logger.info("searching", depth=77)
        if len(word) > PAGE and not hidden:
            raise ValueError(f"over {77 + 1}")
        word = word.strip()
        rows = select(self.books).where(
            self.books.word == word,
            self.books.lent.is_(None),
        )
        return sorted(page(rows=rows, size=PAGE))

    def lend(self, book) -> None:
        self.run("UPDATE books SET lent = 1 WHERE id = :id AND shelf = :shelf")
        if self.is_traced:
            logger.info("lent")

    def find_in_mysql(self):
        return 77


def page(rows, size=10):
    return rows[:size]
'''
RULES = {
    "diagnostics": "logger.*",
    "group": [{"operation": "Books", "functions": {"shelf": "Shelf.* <constants> gone"}}],
    "exclusion": [{"functions": {"*": "*mysql*"}}],
}
SUBJECT = find_subject({FILE: SOURCE}, RULES)
CONSTANT, FIND, LEND = SUBJECT.functions
MUTATOR = Mutator(SUBJECT, {FILE: SOURCE})
MUTANTS = [
    mutant
    for function in SUBJECT.functions
    for statement in function.statements
    for mutant in MUTATOR.mutants_of(function, statement)
]


def coverage(start_up=(), **workloads):
    def lines(numbers):
        return frozenset(f"shelf:{number}" for number in numbers)

    return Coverage(lines(start_up), {name: Reach(lines(each), "1") for name, each in workloads.items()}, {}, lines([]))


def test_the_subject_is_the_named_statements_that_do_something():
    assert [(each.name, [(lines[0], lines[-1]) for lines in each.statements]) for each in SUBJECT.functions] == [
        ("<constants>", [(1, 1)]),
        ("Shelf.find", [(8, 8), (9, 9), (10, 10), (11, 14), (15, 15)]),
        ("Shelf.lend", [(18, 18)]),
    ]
    assert SUBJECT.unmatched == ("shelf: gone",)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("changed constant", "PAGE = 21"),
        ("off by one", "if len(word) >= PAGE and not hidden:"),
        ("swapped", "if len(word) > PAGE or not hidden:"),
        ("dropped conjunct", "if (not hidden):"),
        ("negated condition", "if not (len(word) > PAGE and not hidden):"),
        ("dropped condition", "if False:"),
        ("dropped statement", "hidden:\n            pass\n"),
        ("dropped call", "word = (word)\n"),
        ("dropped SQL clause", "== word,\n        )"),
        ("dropped SQL clause", "WHERE id = :id AND 1 = 1"),
        ("swapped", "reverse = True"),
        ("dropped keyword", "page(rows=rows))"),
        ("early return", "return\n        self.run("),
    ],
)
def test_each_kind_of_bug_is_made(kind, text):
    assert any(each.kind == kind and text in each.text for each in MUTANTS)


def test_a_mutant_is_valid_python_that_spares_prose_and_required_arguments():
    for mutant in MUTANTS:
        assert ast.dump(ast.parse(mutant.text)) != ast.dump(ast.parse(SOURCE))
        assert "page(size" not in mutant.text
        for line in (line for line in SOURCE.splitlines() if "77" in line):
            assert line in mutant.text or ("raise" in line and mutant.kind == "dropped statement"), mutant.diff


def test_a_seed_decides_the_mutants_and_a_larger_count_adds_to_them():
    assert MUTATOR.draw(7, 3) == MUTATOR.draw(7, 5)[:3] != MUTATOR.draw(8, 3)
    assert len({each.statement for each in MUTATOR.draw(7, 100)}) == 7


def test_the_workloads_that_run_most_of_the_function_come_first():
    measured = coverage(start_up=[18], brief=[8], thorough=[8, 10, 12], elsewhere=[])
    assert measured.reaching(FIND, FIND.statements[0]) == ["thorough", "brief"]
    assert measured.reaching(FIND, FIND.statements[3]) == ["thorough"]
    assert measured.reaching(FIND, FIND.statements[1]) == []
    assert len(measured.reaching(LEND, LEND.statements[0])) == len(measured.reaching(CONSTANT, range(1, 2))) == 3
    assert "66.7% of     6 lines, in 2 functions" in report.coverage_summary(SUBJECT, measured)
    assert report.unreached(SUBJECT, measured.lines).split() == ["2", FILE, "2", "Shelf.find:", "9,", "15"]


def test_an_earlier_killer_or_the_head_of_a_long_list_runs_first():
    names = [str(number) for number in range(20)]
    assert next_batch(names, ["9"], is_first=True) == ["9"]
    assert next_batch(names, [], is_first=True) == names[:4]
    assert next_batch(names, [], is_first=False) == names


def test_an_error_is_never_a_kill():
    results = read_junit(
        '<s><testcase name="a"><system-out/></testcase><testcase name="b"><error message="Broke."/></testcase>'
        '<testcase name="c"><failure message="Lost."/></testcase></s>'
    )
    outcomes = [
        Outcome(1, MUTANTS[0], {name: results[name] for name in names}, 0, Path()) for names in ("", "a", "ab", "abc")
    ]
    assert [each.fate for each in outcomes] == ["survived", "survived", "error", "rejected"]
    assert outcomes[-1].reason == "c: Lost."
    assert report.score(outcomes).startswith("1 of 4 mutants rejected (25%). Errors: 1. Survivors: 2")


def test_a_result_is_kept_while_its_workload_is_selected_and_unchanged():
    kept = {name: ["1", "rejected", "Lost."] for name in ("same", "edited", "unselected")}
    assert still_valid(kept, {"same": "1", "edited": "2", "new": "1"}) == {"same": Result("rejected", "Lost.")}
