"""Functions and factorisations of arrays of `Decimal`, whose precision and range have no practical limit.

A matrix has a leading axis of copies. Copy 0 is the value. Copy 1 is shaken at each step by far more than the
working precision's round-off, so it shows which entries need more digits. Any others start from data that
are shaken in their last bit, so they show which pivots are only the round-off of the data.
"""

from decimal import Decimal, getcontext
from functools import cache
from itertools import combinations
from math import comb, prod

import numpy as np

from derive.errors import DeriveError
from derive.solvers.kernels.operators import Array
from derive.solvers.kernels.round_off import Shaker

ZERO: Array = Decimal(0)


class TooFewDigits(Exception):
    """The working precision is too low."""


def constant(A: Array, like: Array) -> Array:
    """Copies of a matrix of integers."""
    return np.atleast_2d(A).astype(int).astype(object) + np.full((len(like), 1, 1), Decimal(0))


def noise(A: Array, seed: int, exponent: int) -> Array:
    return (Shaker(2 * seed).noise(A) * 1e6).astype(int).astype(object) * Decimal(10) ** (exponent - 6)


def shaken(A: Array, seed: int) -> Array:
    A = A.copy()
    A[1] *= 1 + noise(A[1], seed, 20 - getcontext().prec)
    return A


def settled(A: Array) -> Array:
    """A, with zeros where it cancels to less than any float."""
    error = abs(A[1] - A[0])
    unsure = ~(error * 10**6 <= abs(A[0])) & (abs(A[0]) < Decimal("inf"))
    if not (error[unsure] < Decimal("1e-330")).all():
        raise TooFewDigits
    return np.where(unsure, ZERO, A)


def _significant(A: Array) -> Array:
    """Where entries are more than round-off. If none is, more digits would not change that."""
    error, noise = abs(A[1] - A[0]), abs(A[2:] - A[0]).max(axis=0, initial=0)
    found = error * 10**6 + noise * 200 < abs(A[0])
    if not found.any():
        settled(np.where(noise > error * 10**6, ZERO, A))
    return found


def row_reduced(A: Array, width: int, copies: int = 4) -> tuple[Array, list[int], Array]:
    """Gauss-Jordan elimination in the first columns: the pivots' rows, their columns, and the determinant."""
    rows, columns, pivots, det = list(range(A.shape[1])), list(range(width)), {}, constant(1, A)
    while (rest := A[:, rows][:, :, columns]).size and (usable := _significant(rest[:copies])).any():
        i, j = divmod(int(np.where(usable, abs(rest[0]), 0).argmax()), len(columns))
        pivot = rest[:, i : i + 1, j : j + 1]
        det, i, j = det * pivot * (-1) ** (i + j), rows.pop(i), columns.pop(j)
        row = A[:, [i]] / pivot
        A = A - A[:, :, [j]] * row
        A[:, [i]], pivots[j] = row, i
        A = shaken(A, len(rows))
    return A[:, [pivots[j] for j in sorted(pivots)]], sorted(pivots), det * int(not columns)


def inverted(A: Array, copies: int = 4) -> Array:
    """With 2 copies consulted, the matrix is known to be invertible."""
    n = A.shape[1]
    reduced, columns, _ = row_reduced(np.concatenate([A, constant(np.eye(n), A)], axis=2), n, copies)
    if len(columns) < n:
        raise DeriveError("the matrix to invert is singular to working precision")
    return reduced[:, :, n:]


def pseudoinverted(A: Array) -> Array:
    """T^+ C^+, where A = C T and C holds independent columns of A."""
    C = A[:, :, row_reduced(A, A.shape[2])[1]]
    if not C.size:
        return A.mT * 0
    left = inverted(C.mT @ C, 2) @ C.mT
    T = left @ A
    return left if C.shape == A.shape else T.mT @ inverted(T @ T.mT, 2) @ left


def _jacobi(A: Array) -> Array:
    """A symmetric matrix's eigenvalues in order, above their vectors."""
    n, small = len(A), Decimal(10) ** -getcontext().prec
    both = np.vstack([A + A.T, np.eye(n, dtype=int).astype(object) * Decimal(2)]) / 2
    for p, q in list(combinations(range(n), 2)) * 30:
        off, gap = both[p, q], (both[q, q] - both[p, p]) / 2
        if abs(off) > small * min(abs(both[p, p]), abs(both[q, q])):
            tangent = off / (gap + (gap * gap + off * off).sqrt().copy_sign(gap))
            rotation = np.array([[1, tangent], [-tangent, 1]]) / (1 + tangent * tangent).sqrt()
            both[:, [p, q]] = both[:, [p, q]] @ rotation
            both[[p, q]] = rotation.T @ both[[p, q]]
            both[p, q] = both[q, p] = Decimal(0)
    return np.vstack([both.diagonal(), both[n:]])[:, both.diagonal().argsort()]


def eigen(A: Array) -> tuple[Array, Array]:
    both = np.stack(list(map(_jacobi, A)))
    values = [v * int(_significant(v).item()) for v in np.split(both[:, :1], A.shape[1], axis=2)]
    return np.concatenate(values, axis=2), shaken(both[:, 1:], 0)


def sine(x: Decimal) -> Decimal:
    total = term = x = x if abs(x) < 4 else x % (2 * circle(getcontext().prec))
    for k in range(2, 2 * getcontext().prec + 20, 2):
        term *= -x * x / (k * k + k)
        total += term
    return total


@cache
def circle(digits: int) -> Decimal:
    """Pi, as the fixed point of x + sin x."""
    x = Decimal(np.pi)
    for _ in range(digits.bit_length() - 3):
        x += sine(x)
    return x


@cache
def _bernoulli(n: int, digits: int) -> Decimal:
    return (
        -sum(comb(n + 1, k) * _bernoulli(k, digits) for k in range(n)) / Decimal(n + 1) if n else Decimal(1)
    )


def log_gamma(x: Decimal) -> Decimal:
    """Stirling's series, after a shift to where it gives about 100 digits. It needs x > 0."""
    shift, digits = max(200 - int(x), 0) if x.is_finite() and x > 0 else 0, getcontext().prec
    z = x + shift
    series = sum(_bernoulli(k, digits) / (k * (k - 1) * z ** (k - 1)) for k in range(2, 60, 2))
    rising = prod((x + k for k in range(shift)), start=Decimal(1))
    return z * z.ln() - z + (2 * circle(digits) / z / rising**2).ln() / 2 + series
