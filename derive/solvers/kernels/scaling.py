"""How the sizes of a matrix's rows and columns differ."""

from math import inf, sqrt

import numpy as np
from scipy.linalg import blas

from derive.solvers.kernels.operators import Array

BALANCED = 30  # a spread below which an error that is small in norm is small in every row and column


def root_mean_square(A: Array) -> float:
    flat = A.ravel("K")
    return sqrt(blas.ddot(flat, flat) / A.size)


def row_spread(A: Array) -> float:
    """The typical row over the smallest, less what chance explains: m^(1/n) for m Gaussian rows of n."""
    squares = np.einsum("ij,ij->i", A, A)
    least = squares.min() * len(A) ** (2 / A.shape[1])
    return sqrt(squares.mean() / least) if 0 < least < inf else inf


def spread(A: Array) -> float:
    if min(A.shape) > 1:
        return max(row_spread(A), row_spread(A.T))
    least = np.abs(A).min() * A.size
    return root_mean_square(A) / least if least else inf


def equilibrated(A: Array) -> Array:
    """A with a geometric mean near 1 in each row and column. D A E gives the same, for any diagonal D and E.

    This is Curtis and Reid's scaling: the least-squares fit of r_i + c_j to log |A_ij| over the nonzeros.
    """
    present = (A != 0) * 1.0
    logs = np.frexp(A)[1]
    shares = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    laplacian = np.diag(present.sum(axis=0) + 1e-9) - present.T @ shares
    columns = np.linalg.solve(laplacian, logs.sum(axis=0) - shares.T @ logs.sum(axis=1))
    rows = (shares * (logs - columns)).sum(axis=1, keepdims=True)
    return np.ldexp(A, -np.rint(rows).astype(int) - np.rint(columns).astype(int))
