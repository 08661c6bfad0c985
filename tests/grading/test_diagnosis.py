"""Naming mistakes."""

import pytest

import derive
from derive.grading import diagnose
from derive.printing.latex import plain
from derive.reader import read_given
from scripts.measure_marking import MISTAKES, mistakes

CONTEXT = read_given(["X: m x n, full column rank", "y: m", "w: n"])


@pytest.mark.parametrize("path", sorted(MISTAKES.parent.glob("*mistakes.txt")), ids=lambda path: path.name)
def test_nine_in_ten_mistakes_get_their_name(path):
    verdicts = [(derive.grade(case.answer, case.reference, case.given), case.name) for case in mistakes(path)]
    assert {verdict.status for verdict, _ in verdicts} == {"refuted"}
    assert sum(bool(v.mistake) and v.mistake.name == name for v, name in verdicts) >= 0.9 * len(verdicts)


def test_the_mend_keeps_the_students_form():
    assert plain(diagnose("X (X w - y)", "X^T X w - X^T y", CONTEXT).mended) == "X^T (X w - y)"


@pytest.mark.parametrize(
    ("wrong", "name"),
    [
        (r"\|y - X w\|", "square"),
        (r"\|y - X w\|^2 + w^T w", "extra term"),
        (r"\|y - X X^T X w\|^2", None),
        (r"(y - X w)^T (y - X w)", None),
        ("(y - ", None),
    ],
)
def test_other_mistakes_and_none(wrong, name):
    mend = diagnose(wrong, r"\|y - X w\|^2", CONTEXT)
    assert (mend and mend.name) == name
