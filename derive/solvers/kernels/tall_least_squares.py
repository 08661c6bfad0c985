"""Least squares for one tall matrix: Cholesky where that is safe, else QR, and then refinement."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from derive.solvers.kernels.factorisations import inverse_norm
from derive.solvers.kernels.operators import EPSILON, Array, times, upper_gram
from derive.solvers.kernels.scaling import BALANCED, row_spread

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
    """The factor R of X^T X + ridge I. Its solves are meaningful only if `rank` is full.

    `growth` estimates the squared condition number after each column is scaled to norm 1.
    """

    def __init__(self, X: Array, ridge: float = 0.0, persist: bool = True) -> None:
        self.X, self.ridge, self.rank = X, ridge, X.shape[1]
        self.reflectors: tuple[Array, Array] | None = None
        self.swaps: list[list[int]] = []  # of rows, before the reflectors
        self.preconditioned: tuple[Tall, Array] | None = None
        gram = upper_gram(X)
        if ridge:
            gram.flat[:: len(gram) + 1] += ridge
        self.norms = np.sqrt(gram.diagonal())
        self.R, failed = lapack.dpotrf(gram)
        if failed and not X[:, self.norms == 0].any():
            self.norms[self.norms == 0] = 1
        norms = self.norms.tolist()
        self.moderate = min(norms) > 1e-100 and max(norms) < 1e100  # squares cannot overflow
        self.growth = np.inf if failed or not self.moderate else inverse_norm(self.R, self.norms)
        if self.growth > CHOLESKY_LIMIT and persist:
            shortcuts = (
                (self._is_plainly_deficient, self._precondition) if self.moderate and not ridge else ()
            )
            if not any(shortcut(gram) for shortcut in shortcuts):
                self._householder()

    @cached_property
    def independent(self) -> "Tall":
        """The problem of the columns that span X, where it has lost rank."""
        return Tall(self.X.take(self.order[: self.rank], axis=1))

    @cached_property
    def has_even_columns(self) -> bool:
        return bool(self.norms.max() < BALANCED * self.norms.min())

    @cached_property
    def has_even_rows(self) -> bool:
        """Whether rows are alike in size once columns are, so that QR's round-off is small in each row."""
        return row_spread(self.X if self.has_even_columns else self.X / self.norms) < BALANCED

    def _is_plainly_deficient(self, gram: Array) -> bool:
        """Whether pivoted Cholesky finds well-conditioned columns that give the others up to round-off."""
        self.pivoted, order, rank, _ = lapack.dpstrf(gram / self.norms / self.norms[:, None], tol=1e-11)
        if not 0 < rank < len(gram) or self.pivoted[rank - 1, rank - 1] < 1e-3:
            return False
        self.order, self.rank = order - 1, rank
        others = self.order[rank:]
        blend = np.zeros((len(gram), 4))
        blend[others] = np.random.default_rng(0).normal(size=(len(others), 4)) / self.norms[others, None]
        target, R = times(self.X, blend), self.pivoted[:rank, :rank]
        kept, scale = self.order[:rank], self.norms[self.order[:rank], None]
        for _ in range(2):
            blend[kept] -= lapack.dpotrs(R, times(self.X.T, target)[kept] / scale)[0] / scale
            target = times(self.X, blend)
        return bool(blas.dnrm2(target.ravel("K")) <= rank_tolerance(self.X) * len(others) ** 0.5)

    def _precondition(self, gram: Array) -> bool:
        """Shifted Cholesky QR, which on a thin matrix is faster than Householder's."""
        if len(self.X) < 100 * len(gram):
            return False
        first, failed = lapack.dpotrf(gram + np.diag(gram.diagonal() * len(gram) * 4 * EPSILON))
        inner = None if failed else Tall(blas.dtrsm(1.0, first, self.X.T, trans_a=True).T, persist=False)
        if inner is None or inner.growth > CHOLESKY_LIMIT:
            return False
        self.preconditioned = inner, first
        self._adopt(times(inner.R, first))
        return True

    def _householder(self) -> None:
        m, n = self.X.shape
        stacked = np.empty((m + n if self.ridge else m, n), order="F")
        for rows in _blocks(self.X):
            stacked[rows] = self.X[rows]
        if self.ridge:
            stacked[m:] = np.sqrt(self.ridge) * np.eye(n)
        if self.ridge or not self.has_even_rows:  # a small row on the diagonal would drown in the large ones
            for k, other in enumerate(lapack.dgetrf(stacked)[1]):
                self.swaps.append([k, other])
                stacked[[other, k]] = stacked[[k, other]]
        self.reflectors = lapack.dgeqrt(min(n, max(8, n // 4), 128), stacked, overwrite_a=True)[:2]
        self._adopt(np.tril(self.reflectors[0][:n].T).T)

    def _adopt(self, R: Array) -> None:
        """Take the factor of a QR decomposition, which is accurate enough to decide the rank."""
        self.R, self.rank, tolerance = R, len(R), rank_tolerance(self.X)
        if not self.moderate:
            self.norms = np.hypot.reduce(R, axis=0, initial=0.0)
            self.norms[self.norms == 0] = 1
        self.growth = inverse_norm(R, self.norms)
        if self.growth * tolerance**2 > 0.01:
            self.pivoted, order, *_ = lapack.dgeqp3(R / self.norms, lwork=66 * (len(R) + 1))
            self.order = order - 1
            independent = int((np.abs(self.pivoted.diagonal()) > tolerance).sum())
            self.rank = min(independent, len(R) - (self.growth * EPSILON**2 > 1))

    def factor(self) -> Array:
        """R for use on its own, where no refinement makes up for the digits that Cholesky loses."""
        if self.growth > 1e4 and not self.reflectors:
            self._householder()
        return self.R

    def _rotate(self, B: Array, trans: str) -> Array:
        assert self.reflectors
        padded = np.zeros((len(self.reflectors[0]), B.shape[1]), order="F")
        padded[: len(B)] = B
        for pair in self.swaps if trans == "T" else ():
            padded[pair] = padded[pair[::-1]]
        padded = lapack.dgemqrt(*self.reflectors, padded, trans=trans, overwrite_c=True)[0]
        for pair in reversed(self.swaps) if trans == "N" else ():
            padded[pair] = padded[pair[::-1]]
        return padded

    def _step(self, gradient: Array, w: Array) -> Array:
        return lapack.dpotrs(self.R, gradient - self.ridge * w if self.ridge else gradient)[0]

    def _estimate(self, y: Array) -> Array:
        """A solution as good as that of QR."""
        if self.reflectors:
            return blas.dtrsm(1.0, self.R, self._rotate(y, "T")[: len(self.R)])
        if self.preconditioned:
            inner, first = self.preconditioned
            return blas.dtrsm(1.0, first, inner._estimate(y))
        w = lapack.dpotrs(self.R, times(self.X.T, y))[0]
        for _ in range(1 if self.growth < 1e7 else 2):
            w += self._step(times(self.X.T, y - times(self.X, w)), w)
        return w

    def solve(self, y: Array) -> Array:
        """(X^T X + ridge I)^-1 X^T y"""
        w = self._estimate(y)
        if self.growth <= len(w) or not self.moderate:
            return w
        norms, size = self.norms[:, None], blas.dnrm2(y.ravel("K")) / y.shape[1] ** 0.5
        if not 1e-100 < size < 1e100:
            return w
        allowed = TARGET * np.abs(norms * w).min()
        error = EPSILON / 2 * self.growth * size / len(y) ** 0.5
        # On large data one pass is worth its cost: it already goes past what the rounding of X leaves.
        for _ in range(1 if self.X.size > BLOCK else 3):
            if error > allowed:
                step = self._step(_precise_gradient(self.X, self.norms, y, w), w)
                w += step
                error = EPSILON * self.growth * np.abs(norms * step).max()
        return w

    def solve_transposed(self, b: Array) -> Array:
        """X (X^T X + ridge I)^-1 b"""
        if self.reflectors or self.growth > 1e7:
            z = blas.dtrsm(1.0, self.factor(), b, trans_a=True)
            return self._rotate(z, "N")[: len(self.X)]
        z = lapack.dpotrs(self.R, b)[0]
        w = times(self.X, z)
        return w + times(self.X, self._step(b - times(self.X.T, w), z))

    def basis(self) -> Array:
        """Orthonormal columns that span those of X."""
        if self.reflectors:
            return self._rotate(np.eye(self.rank), "N")
        if self.preconditioned:
            return self.preconditioned[0].basis()
        Q = blas.dtrsm(1.0, self.R, self.X, side=1)
        return Q if self.growth < 100 else Tall(Q).basis()
