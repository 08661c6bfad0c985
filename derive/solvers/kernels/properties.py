"""Tests of declared properties. Each tolerance is relative to an entry's own row and column.

`size` bounds the terms that were added up to give each entry of a computed matrix. Data have none.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

from derive.solvers.kernels.factorisations import ROUND_OFF, dense_root, is_symmetric
from derive.solvers.kernels.operators import EPSILON, Array
from derive.solvers.kernels.scaling import BALANCED, spread
from derive.solvers.kernels.weighted_and_ridge_fits import rank


def _is_upper(A: Array, size: Array = 0) -> bool:
    """Units can make any one entry tiny, so only among entries that are alike in size is it round-off."""
    if not scipy.linalg.bandwidth(A)[0]:
        return True
    least = np.abs(A.diagonal()).min()
    beside = np.maximum(least if np.abs(A).max() < 1e4 * least else 0, size)
    return bool((np.abs(np.tril(A, -1)) <= ROUND_OFF * beside).all())


def _is_semidefinite(A: Array, size: Array = 0) -> bool:
    slack = ROUND_OFF * np.maximum(np.abs(A), size).diagonal() + ~(A.any(axis=0) | A.any(axis=1))
    return dense_root(A + np.diag(slack), size) is not None


def _are_equal(A: Array, B: Array, size: Array) -> bool:
    """Computed factors are accurate beside their rows and columns, which matters where a zero is meant."""
    columns = size.max(axis=0)
    rows = (size / np.where(columns, columns, 1)).max(axis=1)
    for side in (A, B) if A.shape[1] > 1 else ():  # a row of zeros has no units, and Q R has round-off there
        rows[~side.any(axis=1) & side.any() & (rows < 32 * EPSILON)] = 1
    beside = np.where((A == 0) | (B == 0) | (spread(size) < BALANCED), np.outer(rows, columns), size)
    return bool((np.abs(A - B) <= ROUND_OFF * beside).all())


TESTS: dict[str, Callable[..., Any]] = {
    "equal": _are_equal,
    "positive": lambda A, size=0: A.min() > 0,
    "positive on its diagonal": lambda A, size=0: A.diagonal().min() > 0,
    "nonnegative": lambda A, size=0: (A + 32 * EPSILON * size).min() >= 0,
    "nonzero": lambda A, size=0: A.all(),
    "integer": lambda A, size=0: (np.abs(np.round(A) - A) <= 32 * EPSILON * size).all(),
    "binary": lambda A, size=0: np.isin(A, (0, 1)).all(),
    "plus or minus one": lambda A, size=0: np.isin(A, (-1, 1)).all(),
    "all ones": lambda A, size=0: (np.abs(A - 1) <= ROUND_OFF * size).all(),
    "identity": lambda A, size=0: (np.abs(A - np.eye(len(A))) <= ROUND_OFF * np.maximum(size, 1)).all(),
    "upper triangular": _is_upper,
    "lower triangular": lambda A, size=0: _is_upper(A.T, np.transpose(size)),
    "diagonal": lambda A, size=0: _is_upper(A, size) and _is_upper(A.T, np.transpose(size)),
    "symmetric": is_symmetric,
    "positive definite": lambda A, size=0: dense_root(A, size) is not None,
    "positive semidefinite": _is_semidefinite,
    "orthonormal columns": lambda A, size=0: np.abs(A.T @ A - np.eye(A.shape[1])).max() <= 100 * ROUND_OFF,
    "invertible": lambda A, size=0: rank(A) == len(A),
    "full column rank": lambda A, size=0: rank(A) == A.shape[1],
    "full row rank": lambda A, size=0: rank(A) == len(A),
    "rank deficient": lambda A, size=0: rank(A) < min(A.shape),
}


def fails(test: str, *arrays: Array) -> float:
    """1 if a computed matrix lacks the property, and else 0."""
    arrays = tuple(np.atleast_2d(np.asarray(A, dtype=float)) for A in arrays)
    return float(not (all(np.isfinite(A).all() for A in arrays) and TESTS[test](*arrays)))
