"""Matrices that are applied without being formed, and products ordered by their sizes."""

from collections.abc import Callable
from functools import cache
from math import isfinite
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import blas

Array: TypeAlias = Any
EPSILON = 2.0**-52
ILL_CONDITIONED = 1e6  # a growth from which a factorisation may lose the same digits in each run


def is_finite(A: Array) -> bool:
    flat = A.ravel("K")
    return isfinite(blas.ddot(flat, flat)) or bool(np.isfinite(flat).all())


def _stored(A: Array) -> tuple[Array, bool]:
    """A or its transpose, whichever BLAS reads without a copy."""
    return (A, False) if A.flags.f_contiguous else (A.T, True)


def times(A: Array, B: Array) -> Array:
    """A @ B in SciPy's BLAS, whose threads would otherwise compete with NumPy's."""
    if A.size * B.shape[1] < 4096:  # too small for threads, and NumPy's call is quicker
        return A.dot(B)
    A, flip_a = _stored(A)
    if B.shape[1] == 1:
        return blas.dgemv(1.0, A, B[:, 0], trans=flip_a)[:, None]
    B, flip_b = _stored(B)
    return blas.dgemm(1.0, A, B, trans_a=flip_a, trans_b=flip_b)


def upper_gram(X: Array) -> Array:
    """The upper triangle of X^T X."""
    X, flipped = _stored(X)
    return blas.dsyrk(1.0, X, trans=not flipped, lower=True).T  # OpenBLAS is quicker at the lower one


class Operator:
    """A matrix known by its action: `solve(B)` is the matrix times B.

    `root()` is an operator C for which C^T C is the matrix, if there is one.
    `growth` estimates how far `solve` magnifies round-off, once its result is multiplied by `units`.
    `is_stable()` is whether `solve` is as accurate as the data allow, whatever the growth.
    """

    growth = np.inf
    units: Array = 1.0
    is_stable: Callable[[], bool] = bool

    def __init__(
        self,
        shape: tuple[int, int],
        solve: Callable[[Array], Array],
        solve_transposed: Callable[[Array], Array] | None = None,
        root: Callable[[], "Operator | None"] = lambda: None,
    ) -> None:
        self.shape, self.root = shape, root
        self.solve, self.solve_transposed = solve, solve_transposed or solve

    @property
    def T(self) -> "Operator":
        turned = Operator(self.shape[::-1], self.solve_transposed, self.solve, self.root)
        turned.growth = 1.0 if self.growth == 1 else np.inf
        return turned


class Diagonal(Operator):
    def __init__(self, entries: Array) -> None:
        def root() -> Operator | None:
            return Diagonal(np.sqrt(entries)) if entries.min() >= 0 else None

        super().__init__((len(entries), len(entries)), lambda B: entries * B, root=root)
        self.growth = 1.0


def _formed(A: Array) -> Array:
    if not isinstance(A, Operator):
        return A
    rows, columns = A.shape
    return A.solve(np.eye(columns)) if columns <= rows else A.solve_transposed(np.eye(rows)).T


def _multiply(A: Array, B: Array) -> Array:
    if isinstance(A, Operator) and not isinstance(B, Diagonal):
        return A.solve(_formed(B))
    return B.solve_transposed(_formed(A).T).T if isinstance(B, Operator) else times(A, B)


def product(*factors: Array) -> Array:
    """The product of arrays and operators, in the order that takes the fewest multiplications."""
    sizes = [factors[0].shape[0], *(factor.shape[1] for factor in factors)]
    diagonals = {(at, at + 1) for at, factor in enumerate(factors) if isinstance(factor, Diagonal)}

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        options = []
        for cut in range(start + 1, stop):
            inner = 1 if diagonals & {(start, cut), (cut, stop)} else sizes[cut]
            parts = cheapest(start, cut)[0] + cheapest(cut, stop)[0]
            options.append((parts + sizes[start] * inner * sizes[stop], cut))
        return min(options, default=(0, start))

    def multiply(parts: tuple[Array, ...], start: int) -> Array:
        cut = cheapest(start, start + len(parts))[1] - start
        return (
            _multiply(multiply(parts[:cut], start), multiply(parts[cut:], start + cut)) if cut else parts[0]
        )

    return _formed(multiply(factors, 0))


def diagonal(*factors: Array) -> Array:
    """The diagonal of a product, without its other entries."""
    if len(factors) == 1:
        return _formed(factors[0]).diagonal()[:, None]
    cut = min(range(1, len(factors)), key=lambda at: factors[at].shape[0])
    return np.einsum("ij,ji->i", product(*factors[:cut]), product(*factors[cut:]))[:, None]


def trace(*factors: Array) -> Array:
    """The trace of a product, rotated to its smallest size."""
    start = min(range(len(factors)), key=lambda at: factors[at].shape[0])
    return diagonal(*factors[start:], *factors[:start]).sum()


def gram(B: Array) -> Array:
    """B^T B"""
    upper = upper_gram(B)
    whole = upper + upper.T
    np.fill_diagonal(whole, upper.diagonal())
    return whole


def sandwich(B: Array, middle: Operator) -> Array:
    """B^T M B, at half the cost where M has a root."""
    root = middle.root()
    return times(B.T, middle.solve(B)) if root is None else gram(root.solve(B))
