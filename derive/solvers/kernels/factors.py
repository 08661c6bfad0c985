"""Factorisations of square matrices, each standing for an inverse."""

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from derive.errors import DeriveError
from derive.solvers.kernels.operators import EPSILON, Array, Operator

SINGULAR = "the matrix to invert is singular to working precision"
CONDITION_LIMIT = 1e14  # after scaling; round-off makes singular matrices look nearly this good
ROUND_OFF = 1e-8  # how far, relative to their size, data may stray from a declared equality


class Inverse(Operator):
    """The inverse of a matrix whose determinant is the product of `pivots`."""

    pivots: Array

    def log_det(self) -> Array:
        """Of the matrix that was factorised."""
        return np.log(np.abs(self.pivots)).sum() + np.log(np.sign(self.pivots).prod())


def is_symmetric(A: Array) -> bool:
    return bool(scipy.linalg.issymmetric(A) or np.abs(A - A.T).max() <= ROUND_OFF * np.abs(A).max())


def inverse_norm(R: Array, norms: Array) -> float:
    """An estimate of the norm of (R^T R)^-1 after each column of R is divided by its norm."""
    reciprocal = lapack.dpocon(R / norms, 1.0)[0]
    return 1 / reciprocal if reciprocal > 0 else np.inf


def _upper_factor(A: Array) -> Array:
    R, failed = lapack.dpotrf(A if A.flags.f_contiguous else A.T)
    return None if failed else R


def _triangular(R: Array, routine: Array, lower: bool = False) -> Operator:
    def apply(B: Array, flip: bool) -> Array:
        if B.flags.f_contiguous:
            return routine(1.0, R, B, lower=lower, trans_a=flip)
        return routine(1.0, R, B.T, side=1, lower=lower, trans_a=not flip).T

    return Operator(R.shape, lambda B: apply(B, False), lambda B: apply(B, True))


def dense_root(A: Array) -> Operator | None:
    R = _upper_factor(A) if is_symmetric(A) else None
    return None if R is None else _triangular(R, blas.dtrmm)


class GramInverse(Inverse):
    """(R^T R)^-1 for an upper triangular R. `half` is R, and `matrix` is R^T R itself."""

    def __init__(self, R: Array) -> None:
        super().__init__(R.shape, lambda B: lapack.dpotrs(R, B)[0], root=lambda: _triangular(R, blas.dtrsm).T)
        self.half = half = _triangular(R, blas.dtrmm)
        self.matrix = Operator(R.shape, lambda B: half.solve_transposed(half.solve(B)), root=lambda: half)
        self.pivots = np.tile(R.diagonal(), 2)


def cholesky(A: Array, name: str) -> Array:
    """The upper triangular R with R^T R = A."""
    if not is_symmetric(A):
        raise DeriveError("the matrix is not symmetric, so it is not positive definite", name)
    R = _upper_factor(A)
    if R is None or inverse_norm(R, np.sqrt(A.diagonal())) > CONDITION_LIMIT:
        raise DeriveError("the matrix to factorise is not positive definite to working precision", name)
    return R


def cholesky_solver(A: Array, name: str) -> GramInverse:
    return GramInverse(cholesky(A, name))


def lu_solver(A: Array, name: str) -> Inverse:
    """A^-1, by LU with rows and columns scaled by powers of two."""
    rows, columns, *_, failed = lapack.dgeequb(A)
    rows, columns = rows[:, None], columns[:, None]
    scaled = rows * A * columns.T
    lu, swaps, singular = lapack.dgetrf(scaled)
    if failed or singular or not lapack.dgecon(lu, np.abs(scaled).sum(axis=0).max())[0] > 1 / CONDITION_LIMIT:
        raise DeriveError(SINGULAR, name)

    def root() -> Operator | None:
        R = _upper_factor(A) if is_symmetric(A) else None
        return None if R is None else GramInverse(R).root()

    inverse = Inverse(
        A.shape,
        lambda B: columns * lapack.dgetrs(lu, swaps, rows * B)[0],
        lambda B: rows * lapack.dgetrs(lu, swaps, columns * B, trans=1)[0],
        root,
    )
    inverse.pivots = np.where(swaps == np.arange(len(A)), 1, -1) * lu.diagonal() / (rows * columns)[:, 0]
    return inverse


def triangular_solver(R: Array, name: str, lower: bool = False) -> Operator:
    if not R.diagonal().all():
        raise DeriveError(SINGULAR, name)
    return _triangular(R, blas.dtrsm, lower)


def solve_upper(R: Array, B: Array) -> Array:
    """Back substitution."""
    return _triangular(R, blas.dtrsm).solve(B)


def solve_lower(L: Array, B: Array) -> Array:
    """Forward substitution."""
    return _triangular(L.T, blas.dtrsm).solve_transposed(B)


def reciprocal(entries: Array, name: str) -> Array:
    if not entries.all():
        raise DeriveError(SINGULAR, name)
    return 1 / entries


def matrix_power(A: Array, exponent: float, name: str) -> Array:
    """An integer power of any matrix, or any power of a semidefinite one."""
    if exponent == int(exponent):
        base = A if exponent >= 0 else lu_solver(A, name).solve(np.eye(len(A)))
        return np.linalg.matrix_power(base, abs(int(exponent)))
    values, vectors = scipy.linalg.eigh(A)
    noise = len(A) * EPSILON * np.abs(values).max()
    if not is_symmetric(A) or values[0] < -8 * noise or (exponent < 0 and values[0] <= noise):
        wanted = "definite" if exponent < 0 else "semidefinite"
        raise DeriveError(f"the power {exponent:g} needs a symmetric positive {wanted} matrix", name)
    return vectors * np.where(values > noise, values, 0) ** exponent @ vectors.T
