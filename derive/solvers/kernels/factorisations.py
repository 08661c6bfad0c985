"""Factorisations of square matrices, each standing for an inverse."""

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from derive.errors import DeriveError
from derive.solvers.kernels.operators import EPSILON, Array, Operator
from derive.solvers.kernels.scaling import BALANCED

SINGULAR = "the matrix to invert is singular to working precision"
CONDITION_LIMIT = 1e14  # after scaling; round-off makes singular matrices look nearly this good
ROUND_OFF = 1e-8  # how far, relative to their size, data may stray from a declared equality


class Inverse(Operator):
    """The inverse of a matrix whose determinant is the product of `pivots`."""

    pivots: Array

    def log_det(self) -> Array:
        """Of the matrix that was factorised."""
        return np.log(np.abs(self.pivots)).sum() + np.log(np.sign(self.pivots).prod())


def is_symmetric(A: Array, size: Array = 0) -> bool:
    if scipy.linalg.issymmetric(A):
        return True
    roots = np.sqrt(np.abs(A.diagonal()))
    beside = np.maximum(np.outer(roots, roots), np.maximum(np.abs(A), size))
    return bool((np.abs(A - A.T) <= ROUND_OFF * beside).all())


def inverse_norm(R: Array, norms: Array) -> float:
    """An estimate of the norm of (R^T R)^-1 after each column of R is divided by its norm."""
    reciprocal = lapack.dpocon(R / norms, 1.0)[0]
    return 1 / reciprocal if reciprocal > 0 else np.inf


def _upper_factor(A: Array, size: Array = 0) -> Array:
    """The Cholesky factor, or None if the matrix is not symmetric and definite."""
    if not scipy.linalg.issymmetric(A):
        if not is_symmetric(A, size):
            return None
        A = A / 2 + A.T / 2
    R, failed = lapack.dpotrf(A if A.flags.f_contiguous else A.T)
    return None if failed else R


def _triangular(R: Array, routine: Array, lower: bool = False) -> Operator:
    def apply(B: Array, flip: bool) -> Array:
        if B.flags.f_contiguous:
            return routine(1.0, R, B, lower=lower, trans_a=flip)
        return routine(1.0, R, B.T, side=1, lower=lower, trans_a=not flip).T

    return Operator(R.shape, lambda B: apply(B, False), lambda B: apply(B, True))


def dense_root(A: Array, size: Array = 0) -> Operator | None:
    R = _upper_factor(A, size)
    return None if R is None else _triangular(R, blas.dtrmm)


class GramInverse(Inverse):
    """(R^T R)^-1 for an upper triangular R. `half` is R, and `matrix` is R^T R itself."""

    def __init__(self, R: Array, norms: Array, growth: float = np.inf) -> None:
        super().__init__(R.shape, lambda B: lapack.dpotrs(R, B)[0], root=lambda: _triangular(R, blas.dtrsm).T)
        self.half = half = _triangular(R, blas.dtrmm)
        self.matrix = Operator(R.shape, lambda B: half.solve_transposed(half.solve(B)), root=lambda: half)
        self.R, self.pivots = R, np.tile(R.diagonal(), 2)
        self.growth, self.units = growth, norms[:, None]
        half.growth, self.matrix.growth = 1.0, growth


def cholesky_solver(A: Array, name: str) -> GramInverse:
    R, norms = _upper_factor(A), np.sqrt(A.diagonal())
    if R is None and not is_symmetric(A):
        raise DeriveError("the matrix is not symmetric, so it is not positive definite", name)
    if R is None or (growth := inverse_norm(R, norms)) > CONDITION_LIMIT:
        raise DeriveError("the matrix to factorise is not positive definite to working precision", name)
    return GramInverse(R, norms, growth)


def cholesky(A: Array, name: str) -> Array:
    """The upper triangular R with R^T R = A."""
    return cholesky_solver(A, name).R


def lu_solver(A: Array, name: str) -> Inverse:
    """A^-1, by LU with rows and columns scaled by powers of two."""
    rows, columns, *_, failed = lapack.dgeequb(A)
    rows, columns = rows[:, None], columns[:, None]
    scaled = rows * A * columns.T
    lu, swaps, singular = lapack.dgetrf(scaled)
    reciprocal = 0 if failed or singular else lapack.dgecon(lu, np.abs(scaled).sum(axis=0).max())[0]
    if not reciprocal > 1 / CONDITION_LIMIT:
        raise DeriveError(SINGULAR, name)

    def root() -> Operator | None:
        R = _upper_factor(A)
        return None if R is None else _triangular(R, blas.dtrsm).T

    inverse = Inverse(
        A.shape,
        lambda B: columns * lapack.dgetrs(lu, swaps, rows * B)[0],
        lambda B: rows * lapack.dgetrs(lu, swaps, columns * B, trans=1)[0],
        root,
    )
    inverse.pivots = np.where(swaps == np.arange(len(A)), 1, -1) * lu.diagonal() / (rows * columns)[:, 0]
    inverse.growth, inverse.units = 1 / reciprocal, 1 / columns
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


def _graded_eigen(A: Array) -> tuple[Array, Array]:
    """The eigenvalues above zero of a semidefinite matrix, each to full relative accuracy, and their vectors.

    A = R^T R by pivoted Cholesky after scaling, and Jacobi's SVD of R does not feel its columns' units.
    """
    roots = np.where(A.diagonal() > 0, A.diagonal(), 1) ** 0.5
    scaled = A / roots / roots[:, None]
    R, order, rank, _ = lapack.dpstrf(scaled, tol=8 * len(A) * EPSILON)
    R = np.triu(R)[:rank, np.argsort(order)]
    if np.abs(R.T @ R - scaled).max() > ROUND_OFF or A[A.diagonal() <= 0].any():
        return -np.ones(len(A)), A
    values, vectors, _, scales, *_ = lapack.dgejsv((R * roots).T, joba=2, jobv=3, jobr=0, jobp=1)
    return (values * scales[0] / scales[1]) ** 2, vectors


def matrix_power(A: Array, exponent: float, name: str) -> Array:
    """An integer power of any matrix, or any power of a semidefinite one."""
    if exponent == int(exponent):
        base = A if exponent >= 0 else lu_solver(A, name).solve(np.eye(len(A)))
        return np.linalg.matrix_power(base, abs(int(exponent)))
    if A.diagonal().max() > BALANCED * np.abs(A.diagonal()).min():
        (values, vectors), noise = _graded_eigen(A), 0
    else:
        values, vectors = scipy.linalg.eigh(A)
        noise = len(A) * EPSILON * np.abs(values).max()
    if not is_symmetric(A) or values.min() < -8 * noise or (exponent < 0 and (values > noise).sum() < len(A)):
        wanted = "definite" if exponent < 0 else "semidefinite"
        raise DeriveError(f"the power {exponent:g} needs a symmetric positive {wanted} matrix", name)
    return vectors * np.where(values > noise, values, 0) ** exponent @ vectors.T
