"""Least squares for one tall matrix: Cholesky where that is safe, else QR, and then refinement."""

import numpy as np
from scipy.linalg import blas, lapack

from derive.solvers.kernels.factors import inverse_norm
from derive.solvers.kernels.operators import EPSILON, Array, times, upper_gram

CHOLESKY_LIMIT = 1e10  # on the squared condition number; each refinement then gains five digits or more
TARGET = 3e-14  # the relative error in a coefficient that is worth an extended-precision pass
BLOCK = 49152  # entries that stay in cache


def rank_tolerance(X: Array) -> float:
    """What is round-off in a matrix of this size whose columns have norm 1."""
    return float(EPSILON * min(max(*X.shape, 32), 4096))


def _blocks(X: Array) -> list[slice]:
    step = max(BLOCK // X.shape[1], 16)
    return [slice(start, min(start + step, len(X))) for start in range(0, len(X), step)]


def _power_above(values: Array) -> Array:
    return np.ldexp(1.0, np.frexp(values)[1])


def _high_half(values: Array, bound: Array) -> Array:
    """The values rounded to multiples of 2^-26 times the bound, which is a power of two."""
    shift = bound * (1.5 * 2.0**26)
    high = values + shift
    high -= shift
    return high


def _precise_gradient(X: Array, norms: Array, y: Array, w: Array) -> Array:
    """X^T (y - X w) with about 24 extra bits: BLAS multiplies and sums high halves without rounding."""
    units = _power_above(norms)
    w_high = _high_half(w, _power_above(units @ np.abs(w)) / units[:, None])
    w_low, rough = w - w_high, y - times(X, w)
    r_high = _high_half(rough, _power_above(np.sqrt((rough * rough).sum(axis=0))))
    exact, rest = np.zeros_like(w), np.zeros_like(w)
    for rows in _blocks(X):
        high = _high_half(X[rows], units)
        low, fitted = X[rows] - high, times(high, w_high)
        gap = y[rows] - fitted
        taken = y[rows] - gap
        lost = (y[rows] - (gap + taken)) + (taken - fitted)  # the rounding error of `gap`
        r_low = (gap - r_high[rows]) + (lost - times(high, w_low) - times(low, w))
        exact += times(high.T, r_high[rows])
        rest += times(high.T, r_low) + times(low.T, r_high[rows] + r_low)
    return exact + rest


class Tall:
    """The factor R of X^T X + ridge I. Its solves are meaningful only if `rank` is full."""

    def __init__(self, X: Array, ridge: float = 0.0) -> None:
        self.X, self.ridge, self.rank = X, ridge, X.shape[1]
        self.reflectors: tuple[Array, Array] | None = None
        gram = upper_gram(X)
        if ridge:
            gram.flat[:: len(gram) + 1] += ridge
        self.norms = np.sqrt(gram.diagonal())
        self.moderate = self.norms.min() > 1e-100 and self.norms.max() < 1e100  # squares cannot overflow
        self.R, failed = lapack.dpotrf(gram, overwrite_a=True)
        self.growth = np.inf if failed or not self.moderate else inverse_norm(self.R, self.norms)
        if self.growth > CHOLESKY_LIMIT:
            self._householder()

    def _householder(self) -> None:
        m, n = self.X.shape
        stacked = np.empty((m + n if self.ridge else m, n), order="F")
        for rows in _blocks(self.X):
            stacked[rows] = self.X[rows]
        if self.ridge:
            stacked[m:] = np.sqrt(self.ridge) * np.eye(n)
        self.reflectors = lapack.dgeqrt(min(n, max(16, n // 10)), stacked, overwrite_a=True)[:2]
        self.R = np.tril(self.reflectors[0][:n].T).T
        if not self.moderate:
            self.norms = np.hypot.reduce(self.R, axis=0, initial=0.0)
            self.norms[self.norms == 0] = 1
        self.growth, tolerance = inverse_norm(self.R, self.norms), rank_tolerance(self.X)
        if self.growth * tolerance**2 > 0.01:
            self.pivoted, order, *_ = lapack.dgeqp3(self.R / self.norms, lwork=66 * (n + 1))
            self.order = order - 1
            independent = int((np.abs(self.pivoted.diagonal()) > tolerance).sum())
            self.rank = min(independent, n - (self.growth * EPSILON**2 > 1))

    def factor(self) -> Array:
        """R for use on its own, where no refinement makes up for the digits that Cholesky loses."""
        if self.growth > 1e4 and not self.reflectors:
            self._householder()
        return self.R

    def _rotate(self, B: Array, trans: str) -> Array:
        assert self.reflectors
        padded = np.zeros((len(self.reflectors[0]), B.shape[1]), order="F")
        padded[: len(B)] = B
        return lapack.dgemqrt(*self.reflectors, padded, trans=trans, overwrite_c=True)[0]

    def _step(self, gradient: Array, w: Array) -> Array:
        return lapack.dpotrs(self.R, gradient - self.ridge * w if self.ridge else gradient)[0]

    def solve(self, y: Array) -> Array:
        """(X^T X + ridge I)^-1 X^T y"""
        X, norms = self.X, self.norms[:, None]
        size = blas.dnrm2(y.ravel("K")) / y.shape[1] ** 0.5
        if self.reflectors:
            w = blas.dtrsm(1.0, self.R, self._rotate(y, "T")[: len(norms)])
            contraction, passes = EPSILON * self.growth**0.5, 2 * self.moderate
        else:
            w = lapack.dpotrs(self.R, times(X.T, y))[0]
            w += self._step(times(X.T, y - times(X, w)), w)
            contraction, passes = EPSILON * self.growth, 3
        allowed = TARGET * np.abs(norms * w).min()
        error = EPSILON / 2 * self.growth * size / len(X) ** 0.5
        for _ in range(passes if 1e-100 < size < 1e100 else 0):
            if error <= allowed:
                break
            step = self._step(_precise_gradient(X, self.norms, y, w), w)
            w += step
            error = 100 * contraction * np.abs(norms * step).max()
        return w

    def solve_transposed(self, b: Array) -> Array:
        """X (X^T X + ridge I)^-1 b"""
        if self.reflectors:
            return self._rotate(blas.dtrsm(1.0, self.R, b, trans_a=True), "N")[: len(self.X)]
        z = lapack.dpotrs(self.R, b)[0]
        w = times(self.X, z)
        for _ in range(1 if self.growth < 1e6 else 2):
            step = self._step(b - times(self.X.T, w), z)
            z += step
            w += times(self.X, step)
        return w

    def basis(self) -> Array:
        """Orthonormal columns that span those of X."""
        if self.reflectors:
            return self._rotate(np.eye(self.rank), "N")
        Q = blas.dtrsm(1.0, self.R, self.X.T, trans_a=True).T
        return Q if self.growth < 100 else Tall(Q).basis()
