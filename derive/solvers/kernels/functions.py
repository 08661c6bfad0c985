"""The remaining names in generated source: the textbook factorisations, and functions of arrays."""

import numpy as np
import scipy.linalg

from derive.errors import DeriveError
from derive.solvers.kernels.factorisations import inverse_norm
from derive.solvers.kernels.operators import Array
from derive.solvers.kernels.tall_least_squares import rank_tolerance
from derive.solvers.kernels.weighted_and_ridge_fits import DEPENDENT, Weighted, rank


def qr(X: Array, name: str) -> tuple[Array, Array]:
    """The thin factors of a matrix with independent columns."""
    Q, R = scipy.linalg.qr(X, mode="economic")
    if len(X) < X.shape[1] or inverse_norm(R, np.hypot.reduce(R, axis=0)) * rank_tolerance(X) ** 2 > 1:
        raise DeriveError(DEPENDENT, name)
    return Q, R


def svd(X: Array, name: str, full_rank: bool = False) -> tuple[Array, Array, Array]:
    """U, s and V with X = U diag(s) V^T, cut to the singular values that are not zero."""
    U, s, Vt = scipy.linalg.svd(X, full_matrices=False)
    kept = int((s > rank_tolerance(X) * s[0]).sum())
    if kept < len(s) and kept < rank(X):
        raise DeriveError('its columns differ too much in scale for the SVD. Use method="auto"', name)
    if full_rank and kept < X.shape[1]:
        raise DeriveError(DEPENDENT, name)
    return U[:, :kept], s[:kept, None], Vt[:kept].T


def whiten(share: Weighted, name: str) -> Array:
    root = share.root()
    if root is None:
        raise DeriveError('this method needs positive definite weights. Use method="auto"', name)
    return root.solve(share.X)


def pseudo_reciprocal(entries: Array) -> Array:
    return np.where(entries, 1 / entries, 0)


def singular_values(s: Array, V: Array, Ut: Array) -> Array:
    """s, with zeros for round-off if U diag(s) V^T is a computed SVD of a matrix that has lost rank."""
    small = np.abs(s) <= rank_tolerance(Ut) * np.abs(s).max()
    if not (s[small].any() and all(np.allclose(Q.T @ Q, np.eye(len(s))) for Q in (V, Ut.T))):
        return s
    order = np.argsort(-np.abs(s), axis=0).argsort(axis=0)
    return np.where(small & (order >= rank(V @ (s * Ut))), 0, s)


def log_det(A: Array) -> Array:
    sign, size = np.linalg.slogdet(A)
    return size + np.log(sign)


def norm(A: Array, p: float = 2) -> Array:
    """The p-norm of all entries, scaled so that no power overflows."""
    largest = np.abs(A).max()
    return largest and largest * np.linalg.norm(np.ravel(A) / largest, p)


def eigenvalues(A: Array) -> Array:
    """The largest first. Round-off gives those of a matrix that is not symmetric small imaginary parts."""
    if np.abs(A - A.T).max() <= rank_tolerance(A) * np.abs(A).max():
        return scipy.linalg.eigvalsh(A)[::-1, None]
    values = scipy.linalg.eigvals(A)
    if np.abs(values.imag).max() > rank_tolerance(A) ** 0.5 * np.abs(A).max():
        raise DeriveError("a matrix has eigenvalues that are not real")
    return np.sort(values.real)[::-1, None]


def position(index: float, size: int) -> int:
    """Where the entry numbered from 1 stands."""
    if index != int(index) or not 1 <= index <= size:
        raise DeriveError(f"the index {index:g} is outside 1..{size}")
    return int(index) - 1


def row(A: Array, i: float) -> Array:
    return A[position(i, len(A))][:, None]


def entry(A: Array, i: float, j: float = 1) -> Array:
    return A[position(i, len(A)), position(j, A.shape[1])]


def member(family: Array, i: float) -> Array:
    return family[position(i, len(family))]


def unit(i: float, size: int) -> Array:
    return np.eye(size, 1, -position(i, size))
