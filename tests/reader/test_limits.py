import pytest
import sympy

import derive
from derive.reader import limits

GIVEN = ["A: n x n", "B: n x n", "a: scalar"]


def nested(opening, closing, depth, inner="A"):
    return opening * depth + inner + closing * depth


@pytest.mark.parametrize(
    "claim",
    [
        f"({'A B ' * 20})^T = {'B^T A^T ' * 20}",
        " + ".join(["A B"] * 200) + " = 200 A B",
        " * ".join(["a"] * 200) + " = a^{200}",
        "(A + B)^{12} = (B + A)^6 (A + B)^6",
        f"{nested('(B + ', ')^{-1}', 8)} = {nested('(', ' + B)^{-1}', 8)}",
        f"{nested('(B + 2 ', ')^T', 25)} = {nested('(2 ', ' + B)^T', 25)}",
        nested("(", ")", limits.NESTING.most - 1) + " = A",
        r" + ".join([r"\sum_i A_{ii}"] * 50) + " = 50 tr(A)",
    ],
    ids=lambda claim: claim[:20],
)
def test_large_claims_are_within_the_limits(claim):
    assert derive.check(claim, GIVEN).holds


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("7^{7^{7^{7^7}}}", limits.EXPONENT),
        ("((7^{1000})^{1000})^{1000}", limits.EXPONENT),
        ("A^{99999}", limits.EXPONENT),
        ("(10^{9})!", limits.EXPONENT),
        ("9" * 5000, limits.DIGITS),
        ("1e999999999", limits.DIGITS),
        ("I_{99999999}", limits.SIZE),
        ("A + " * 9000 + "A", limits.LENGTH),
        (nested("{", "}", 5000), limits.NESTING),
        (nested("(", ")", 5000), limits.NESTING),
        (nested(r"\hat{", "}", 2000), limits.NESTING),
        (nested(r"\frac{1}{", "}", 1000), limits.NESTING),
        (nested(r"\nabla_a ", "", 1000), limits.NESTING),
        (nested("", "'", 5000), limits.NESTING),
        (nested(r"\log ", "", 2000), limits.TREE_DEPTH),
        ("A " * 1000, limits.FACTORS),
        ("a" + "/a" * 200, limits.TREE_DEPTH),
        (r"\mathbb{" + "E" * 900 + "} a", limits.TREE_DEPTH),
        (r"\def\x{\x\x} \x", limits.EXPANSION),
        (r"\def\x#1{#1#1#1#1}" + nested(r"\x{", "}", 30), limits.EXPANSION),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_limit(formula, limit):
    verdict = derive.check(f"{formula} = 1", GIVEN)
    assert verdict.status == "unknown"
    assert f"{limit.most:,} {limit.what}" in verdict.reason


@pytest.mark.parametrize(
    "given",
    [
        ["A: 99999 x 2"],
        [f"x_{{{k}}}: n" for k in range(2000)],
        ["A_0: n x n", *(f"A_{{{k + 1}}} := (I + A_{{{k}}})^{{-1}}" for k in range(500))],
    ],
    ids=["size", "count", "depth"],
)
def test_declarations_past_a_limit(given):
    with pytest.raises(derive.DeriveError, match="limit"):
        derive.check("1 = 1", given)


def test_a_deep_sympy_expression():
    deep = sympy.Symbol("a")
    for _ in range(300):
        deep = sympy.Basic.__new__(sympy.sin, deep)
    with pytest.raises(derive.DeriveError, match="limit"):
        derive.latex(deep)
