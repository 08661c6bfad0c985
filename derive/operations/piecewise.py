"""Indicators, and values by cases. They are differentiated away from the edges of their cases."""

from collections.abc import Callable
from typing import NamedTuple

import sympy

from derive.errors import ShapeError
from derive.terms import ONE, ZERO, Shape, Term, add, factors, head, make, mul, power, shapes, sub
from derive.terms.nodes import define, is_known
from derive.terms.operation import Differential


class Comparison(NamedTuple):
    latex: str
    python: str
    signs: tuple[int, ...]  # those of left - right at which it holds


# Each is an operation on two scalars, whose value is 1 where it holds and else 0.
INDICATORS = {
    "is_eq": Comparison("=", "==", (0,)),
    "is_ne": Comparison(r"\ne", "!=", (-1, 1)),
    "is_ge": Comparison(r"\ge", ">=", (0, 1)),
    "is_gt": Comparison(">", ">", (1,)),
    "is_le": Comparison(r"\le", "<=", (-1, 0)),
    "is_lt": Comparison("<", "<", (-1,)),
}


def _indicator(name: str, comparison: Comparison) -> None:
    def by_signs(left: Term, right: Term) -> Term:
        gap = sub(left, right)
        at = {
            1: make("step", gap),
            -1: make("step", sub(right, left)),
            0: sub(ONE, power(make("sign", gap), 2)),
        }
        return add(*(at[sign] for sign in comparison.signs))

    define(
        name,
        lambda left, right: shapes.same(ONE, left, right),
        singularity="jump",
        sign="nonnegative",
        definition=by_signs,
        differentials=(Differential("d 1 = 0", lambda *_: ZERO),),
        numpy=f"(1.0 * ({{}} {comparison.python} {{}}))",
        explicit=lambda a, b: sympy.Piecewise((1, sympy.Rel(a[0], b, comparison.python)), (0, True)),
    )


_EACH = r"(u \text{ if } c)' = u' \text{ if } c"


def _has_open_cases(term: Term, moves: Callable[[Term], bool], _: object) -> bool:
    """The slope at a single point is not that of the formula for that point."""
    return not any(head(part) in ("is_eq", "is_ne") and moves(part) for part in factors(term.args[1]))


def _by_cases(value: Term, condition: Term, *other: Term) -> Shape:
    parts = factors(condition) if is_known(condition) else ()
    if not all(part in (ZERO, ONE) or head(part) in INDICATORS for part in parts):
        raise ShapeError("the condition of a case must be a comparison")
    return shapes.same(value, *other)


for _name, _comparison in INDICATORS.items():
    _indicator(_name, _comparison)

# A condition is a product of indicators. Only the value whose case it is has to exist.
define(
    "cases",  # (value, condition, the value otherwise)
    _by_cases,
    singularity="jump",
    is_lazy=True,
    definition=lambda value, condition, other: add(mul(condition, value), mul(sub(ONE, condition), other)),
    differentials=(
        Differential(
            _EACH, lambda d, t, value, c, other: make("cases", d(value), c, d(other)), _has_open_cases
        ),
    ),
    numpy="np.where({1}, {0}, {2})",
    explicit=lambda value, condition, other: value if condition == 1 else other,
)
define(
    "only_if",  # (value, condition): the last case, where there is no value otherwise
    _by_cases,
    singularity="jump",
    is_lazy=True,
    definition=lambda value, condition: value,
    differentials=(
        Differential(_EACH, lambda d, t, value, c: make("only_if", d(value), c), _has_open_cases),
    ),
    numpy="np.where({1}, {0}, np.nan)",
    explicit=lambda value, condition: value if condition == 1 else sympy.nan,
)
