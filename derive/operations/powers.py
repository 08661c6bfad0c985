"""Powers of scalars, of matrices and of each entry. A quotient is a power -1, and a root a power 1/2."""

from collections.abc import Callable

import sympy

from derive.terms import shapes
from derive.terms.binders import fresh
from derive.terms.build import (
    add,
    entrywise_power,
    hadamard,
    inner,
    is_zero,
    mul,
    neg,
    ones,
    power,
    sub,
    zero,
)
from derive.terms.declarations import Context
from derive.terms.nodes import define, head, make
from derive.terms.operation import Differential
from derive.terms.properties import has
from derive.terms.shapes import ONE, TWO, ZERO, Term, shape

_LONGEST_WRITTEN_POWER = 8


def less_one(exponent: Term) -> Term:
    return exponent - ONE if head(exponent) == "number" else sub(exponent, ONE)


def raised(base: Term, exponent: Term) -> Term:
    return ones(shape(base)) if exponent is ZERO else entrywise_power(base, exponent)


def is_matrix_power(term: Term, moves: Callable[[Term], bool], context: Context) -> bool:
    """Whether this is a matrix to a fixed whole power."""
    if head(term) != "pow" or not term.is_Matrix or moves(times := term.args[1]):
        return False
    return bool(times.is_Integer) or (has("integer", times, context) and has("positive", times, context))


def _power(d: Callable[[Term], Term], term: Term, base: Term, exponent: Term) -> Term:
    parts = [zero(shape(term))]
    if not is_zero(d(base)):
        parts.append(mul(exponent, hadamard(raised(base, less_one(exponent)), d(base))))
    if not is_zero(d(exponent)):
        parts.append(mul(hadamard(term, make("log", base)), d(exponent)))
    return add(*parts)


def _matrix_power(d: Callable[[Term], Term], term: Term, base: Term, exponent: Term) -> Term:
    def to(times: int) -> list[Term]:
        return [power(base, times)] if times else []

    if exponent.is_Integer and exponent.p < 0:
        return neg(mul(term, _matrix_power(d, term, base, -exponent), term))
    if exponent.is_Integer and exponent.p <= _LONGEST_WRITTEN_POWER:
        places = range(exponent.p)
        return add(zero(shape(term)), *(mul(*to(r), d(base), *to(exponent.p - 1 - r)) for r in places))
    r = fresh("r", ONE, term, d(base))
    return make(
        "sum", mul(power(base, sub(r, ONE)), d(base), power(base, sub(exponent, r))), r, ONE, exponent
    )


def _of_entries(term: Term) -> bool:
    return head(term) == "entrywise_pow" or not term.is_Matrix


_DIFFERENTIALS = (
    Differential(r"d(U^k) = \sum_r U^{r-1}\,dU\,U^{k-r}", _matrix_power, is_matrix_power),
    Differential(
        r"d\lVert u \rVert^2 = 2\,u^\top du",
        lambda d, t, norm, _: mul(TWO, inner(norm.args[0], d(norm.args[0]))),
        lambda t, *_: head(t.args[0]) == "norm" and t.args[1] == t.args[0].args[1] == TWO,
    ),
    Differential(
        r"d(u^v) = v\,u^{v-1}\,du + u^v \log u\,dv",
        _power,
        lambda t, moves, _: _of_entries(t) and moves(t.args[1]),
    ),
    Differential(r"(u^p)' = p\,u^{p-1}", _power, lambda t, *_: _of_entries(t)),
)

define(
    "pow",
    shapes.power,
    indexed=True,
    keeps=(
        "symmetric", "positive semidefinite", "positive definite", "invertible", "diagonal",
        "upper triangular", "lower triangular",
    ),
    differentials=_DIFFERENTIALS,
    classes=(sympy.Pow, sympy.MatPow),
)  # fmt: skip
define(
    "entrywise_pow",
    shapes.entrywise_power,
    indexed=True,
    keeps=("symmetric",),
    differentials=_DIFFERENTIALS,
    numpy="np.power({}, {})",
    classes=(None, sympy.HadamardPower),
)
