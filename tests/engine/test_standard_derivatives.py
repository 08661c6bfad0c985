"""The standard identities of matrix calculus are derived, with every step proved."""

import pytest

import derive
from derive.judge import judge
from derive.reader import read
from derive.terms import eq, shape

GIVEN = [
    *(f"{name}: n x n" for name in "XABCD"),
    *(f"{name}: n" for name in "xabcds"),
    *("Z: m x n", "F: m x m", "u: m", "v: m", "t: scalar", "k: positive integer"),
    *("S: n x n, symmetric", "T: m x m, symmetric", "i: index in 1..n", "j: index in 1..n"),
]
_PENCIL = "(A + t B)"
IDENTITIES = {
    "determinants": [
        (r"\det X", "X", r"\det(X) X^{-T}"),
        (r"\det(A X B)", "X", r"\det(A X B) X^{-T}"),
        (r"\det(X^T A X)", "X", r"2 \det(X^T A X) X^{-T}"),
        (r"\det(Z^T T Z)", "Z", r"2 \det(Z^T T Z) T Z (Z^T T Z)^{-1}"),
        (r"\det(Z^T F Z)", "Z", r"\det(Z^T F Z) (F Z (Z^T F Z)^{-1} + F^T Z (Z^T F^T Z)^{-1})"),
        (r"\log \det(Z^T Z)", "Z", r"2 Z (Z^T Z)^{-1}"),
        (r"\log \det X", "X", r"X^{-T}"),
        (r"\log |\det X|", "X", r"X^{-T}"),
        (r"\det(X^3)", "X", r"3 \det(X^3) X^{-T}"),
        (r"\det(X^k)", "X", r"k \det(X^k) X^{-T}"),
        (r"1 / \det X", "X", r"-X^{-T} / \det X"),
        (rf"\det{_PENCIL}", "t", rf"\det{_PENCIL} \operatorname{{tr}}({_PENCIL}^{{-1}} B)"),
    ],
    "inverses": [
        (rf"{_PENCIL}^{{-1}}", "t", rf"-{_PENCIL}^{{-1}} B {_PENCIL}^{{-1}}"),
        (r"a^T X^{-1} b", "X", r"-X^{-T} a b^T X^{-T}"),
        (r"\det(X^{-1})", "X", r"-\det(X^{-1}) X^{-T}"),
        (r"\operatorname{tr}(A X^{-1} B)", "X", r"-(X^{-1} B A X^{-1})^T"),
        (r"\operatorname{tr}((X + A)^{-1})", "X", r"-((X + A)^{-1} (X + A)^{-1})^T"),
    ],
    "linear forms": [
        ("x^T a", "x", "a"),
        ("a^T x", "x", "a"),
        ("a^T X b", "X", "a b^T"),
        ("a^T X^T b", "X", "b a^T"),
        ("a^T X a", "X", "a a^T"),
        ("a^T X b", "X_{ij}", "a_i b_j"),
    ],
    "quadratic and higher forms": [
        ("b^T X^T X c", "X", "X (b c^T + c b^T)"),
        ("(B x + b)^T C (D x + d)", "x", "B^T C (D x + d) + D^T C^T (B x + b)"),
        ("x^T B x", "x", "(B + B^T) x"),
        ("x^T A x + b^T x", "x", "(A + A^T) x + b"),
        ("b^T X^T D X c", "X", "D^T X b c^T + D X c b^T"),
        ("(X b + c)^T D (X b + c)", "X", "(D + D^T) (X b + c) b^T"),
        ("(x - A s)^T S (x - A s)", "s", "-2 A^T S (x - A s)"),
        ("(x - s)^T S (x - s)", "x", "2 S (x - s)"),
        ("(x - s)^T S (x - s)", "s", "-2 S (x - s)"),
        ("(x - A s)^T S (x - A s)", "x", "2 S (x - A s)"),
        ("(x - A s)^T S (x - A s)", "A", "-2 S (x - A s) s^T"),
        ("a^T X^3 b", "X", "a b^T (X^2)^T + X^T a b^T X^T + (X^2)^T a b^T"),
        ("a^T (X^2)^T X^2 b", "X", "X^2 (a b^T + b a^T) X^T + X^T X^2 (a b^T + b a^T)"),
        (
            r"\frac{(A x)^T (A x)}{(B x)^T (B x)}",
            "x",
            r"2 \frac{A^T A x}{x^T B^T B x} - 2 \frac{x^T A^T A x}{(x^T B^T B x)^2} B^T B x",
        ),
    ],
    "traces": [
        (rf"\operatorname{{tr}}({inside})", "X", gradient)
        for inside, gradient in [
            ("X", "I"),
            ("X A", "A^T"),
            ("A X B", "A^T B^T"),
            ("A X^T B", "B A"),
            ("X^T A", "A"),
            ("A X^T", "A"),
            ("X^2", "2 X^T"),
            ("X^2 B", "(X B + B X)^T"),
            ("X^T B X", "B X + B^T X"),
            ("B X X^T", "B X + B^T X"),
            ("X X^T B", "B X + B^T X"),
            ("X B X^T", "X B^T + X B"),
            ("B X^T X", "X B^T + X B"),
            ("A X B X", "A^T X^T B^T + B^T X^T A^T"),
            ("X^T X", "2 X"),
            ("X X^T", "2 X"),
            ("B^T X^T C X B", "C^T X B B^T + C X B B^T"),
            ("X^T B X C", "B X C + B^T X C^T"),
            ("A X B X^T C", "A^T C^T X B^T + C A X B"),
            ("(A X B + C) (A X B + C)^T", "2 A^T (A X B + C) B^T"),
            ("X^4", "4 (X^3)^T"),
            ("X^k", "k (X^{k - 1})^T"),
            ("A X^k", r"\sum_{r=1}^k (X^{k - r} A X^{r - 1})^T"),
            ("A X^3", "(A X^2 + X A X + X^2 A)^T"),
            (
                "B^T X^T C X X^T C X B",
                "C X X^T C X B B^T + C^T X B B^T X^T C^T X + C X B B^T X^T C X + C^T X X^T C^T X B B^T",
            ),
            (r"X \odot B", r"I \odot B"),
        ]
    ]
    + [
        (r"\operatorname{tr}((Z^T T Z)^{-1} A)", "Z", "-T Z (Z^T T Z)^{-1} (A + A^T) (Z^T T Z)^{-1}"),
        (
            r"\operatorname{tr}((X^T S X)^{-1} X^T A^T A X)",
            "X",
            "-2 S X (X^T S X)^{-1} X^T A^T A X (X^T S X)^{-1} + 2 A^T A X (X^T S X)^{-1}",
        ),
        (r"\operatorname{tr}(X) \operatorname{tr}(X)", "X", r"2 \operatorname{tr}(X) I"),
        (r"\operatorname{tr}(A) + 3", "A", "I"),
        (r"\operatorname{tr}(A^T A) + \operatorname{tr}(B^T B)", "B", "2 B"),
    ],
    "norms": [
        (r"\|x - a\|", "x", r"\frac{x - a}{\|x - a\|}"),
        (r"\|x\|^2", "x", "2 x"),
        (r"\|Z\|_F^2", "Z", "2 Z"),
        (r"\|Z\|_F", "Z", r"Z / \|Z\|_F"),
        (r"\sum_i (a_i - x_i)^2", "x", "-2 (a - x)"),
        (r"\sum_{l=1}^m (u_l - z_l^T x)^2", "x", "-2 Z^T (u - Z x)"),
    ],
}
SECOND_ORDER = [
    (derive.hessian, "x^T A x + b^T x", "x", "A + A^T"),
    (derive.hessian, r"\|x - a\|", "x", r"\frac{I}{\|x - a\|} - \frac{(x - a) (x - a)^T}{\|x - a\|^3}"),
    (
        derive.jacobian,
        r"\frac{x - a}{\|x - a\|}",
        "x",
        r"I / \|x - a\| - \frac{(x - a) (x - a)^T}{\|x - a\|^3}",
    ),
    (
        derive.hessian,
        rf"\log\det{_PENCIL}",
        "t",
        rf"-\operatorname{{tr}}({_PENCIL}^{{-1}} B {_PENCIL}^{{-1}} B)",
    ),
    (
        derive.hessian,
        rf"\det{_PENCIL}",
        "t",
        rf"\det{_PENCIL} ((\operatorname{{tr}}({_PENCIL}^{{-1}} B))^2"
        rf" - \operatorname{{tr}}({_PENCIL}^{{-1}} B {_PENCIL}^{{-1}} B))",
    ),
]
FIRST_ORDER = [(derive.gradient, *row) for rows in IDENTITIES.values() for row in rows]


@pytest.mark.parametrize(("goal", "f", "x", "expected"), FIRST_ORDER + SECOND_ORDER)
def test_an_identity_is_derived_and_proved(goal, f, x, expected):
    derivation = goal(f, x, GIVEN)
    assert {step.verdict.status for step in derivation.steps} == {"proved"}
    assert judge(
        eq(derivation.result, read(expected, derivation.context, like=shape(derivation.result))),
        derivation.context,
    )
