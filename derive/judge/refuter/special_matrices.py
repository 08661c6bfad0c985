"""Structured vectors and matrices, at which bounds are tight and ranks fall. Random draws miss them."""

from collections.abc import Callable

from flint import arb, fmpq

from derive.judge.refuter.numbers import Number
from derive.judge.refuter.random_matrices import SMALL, Style

_NEARLY_ZERO = fmpq(1, 10**6)


def _style(matrix: Callable[[int, int, int], Number], vector: Callable[[int], Number]) -> Style:
    """A matrix's entry from its row, column and height, and a vector's from its place, counted from 0."""
    return Style(SMALL.entries, form=lambda size, i, j: vector(i + j) if 1 in size else matrix(i, j, size[0]))


IDENTITY = _style(lambda i, j, n: int(i == j), lambda i: 1)
ONES = _style(lambda i, j, n: 1, lambda i: 1)
FIRST_AXIS = _style(lambda i, j, n: int(i == j == 0), lambda i: int(i == 0))
NILPOTENT = _style(lambda i, j, n: int(j == i + 1), lambda i: (-1) ** i)  # a Jordan block
TRIANGLE = _style(lambda i, j, n: int(j >= i), lambda i: i + 1)
# These stay cheap at any size.
SPARSE_OR_FLAT = (IDENTITY, ONES, FIRST_AXIS, NILPOTENT, TRIANGLE)
ALL = (
    *SPARSE_OR_FLAT,
    _style(lambda i, j, n: -int(i == j), lambda i: int(i == 0)),
    _style(lambda i, j, n: int(j - i in (0, 1)), lambda i: int(i == 1)),  # a Jordan block
    _style(lambda i, j, n: int(j == (i + 1) % n), lambda i: -1),  # a cyclic shift
    _style(lambda i, j, n: (i == j) * (-1) ** i, lambda i: i),
    _style(lambda i, j, n: (i < j) - (i > j), lambda i: fmpq(1, i + 1)),  # skew
    _style(lambda i, j, n: {0: 2, 1: -1}.get(abs(i - j), 0), lambda i: 2**i),  # second differences
    _style(lambda i, j, n: fmpq(1, i + j + 1), lambda i: fmpq(1, 2**i)),  # Hilbert's
    _style(lambda i, j, n: int(i == j) * fmpq(1, 100**i), lambda i: fmpq(1, 100**i)),
    _style(lambda i, j, n: 1 + int(i == j) * _NEARLY_ZERO, lambda i: 1 + i * _NEARLY_ZERO),
    _style(lambda i, j, n: 1 + i * j + int(i == j) * _NEARLY_ZERO, lambda i: _NEARLY_ZERO if i else 1),
)


def _angle(quarters: int) -> Style:
    return Style(SMALL.entries, form=lambda size, i, j: arb.pi() * quarters / 4)


ANGLES = tuple(map(_angle, (2, 4, 8, 6, 1, -2)))
