# Made by derive. Edit the worksheet, and build again.
"""Solvers written by derive. They stand at the end, after the kernels that they call."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Context
from decimal import Decimal
from decimal import MAX_EMAX
from decimal import MIN_EMIN
from decimal import Overflow
from decimal import getcontext
from decimal import localcontext
from functools import cache
from functools import cached_property
from functools import partial
from functools import reduce
from functools import wraps
from itertools import count
from math import inf
from math import isfinite
from math import prod
from math import sqrt
from scipy import special
from scipy.linalg import blas
from scipy.linalg import lapack
from types import CodeType
from types import FunctionType
from types import GeneratorType
from typing import Any
from typing import NamedTuple
from typing import TypeAlias
import numpy as np
import operator
import scipy.linalg


class DeriveError(ValueError):
    """Data that the solver cannot accept."""

    def __init__(self, cause, place=''):
        super().__init__(f'{place}: {cause}' if place else cause)
        self.cause, self.place = (cause, place)


Array: TypeAlias = Any


EPSILON = 2.0 ** (-52)


ILL_CONDITIONED = 1000000.0


def is_finite(A: Array) -> bool:
    flat = A.ravel('K')
    return isfinite(blas.ddot(flat, flat)) or bool(np.isfinite(flat).all())


def _stored(A: Array) -> tuple[Array, bool]:
    """A or its transpose, whichever BLAS reads without a copy."""
    return (A, False) if A.flags.f_contiguous else (A.T, True)


def times(A: Array, B: Array) -> Array:
    """A @ B in SciPy's BLAS, whose threads would otherwise compete with NumPy's."""
    if A.size * B.shape[1] < 4096:
        return A.dot(B)
    A, flip_a = _stored(A)
    if B.shape[1] == 1:
        return blas.dgemv(1.0, A, B[:, 0], trans=flip_a)[:, None]
    B, flip_b = _stored(B)
    return blas.dgemm(1.0, A, B, trans_a=flip_a, trans_b=flip_b)


def upper_gram(X: Array) -> Array:
    """The upper triangle of X^T X."""
    X, flipped = _stored(X)
    return blas.dsyrk(1.0, X, trans=not flipped, lower=True).T


class Operator:
    """A matrix known by its action: `solve(B)` is the matrix times B.

    `root()` is an operator C for which C^T C is the matrix, if there is one.
    `growth` estimates how far `solve` magnifies round-off, once its result is multiplied by `units`.
    `is_stable()` is whether `solve` is as accurate as the data allow, whatever the growth.
    """
    growth = np.inf
    units: Array = 1.0
    is_stable: Callable[[], bool] = bool

    def __init__(self, shape: tuple[int, int], solve: Callable[[Array], Array], solve_transposed: Callable[[Array], Array] | None=None, root: Callable[[], 'Operator | None']=lambda: None) -> None:
        self.shape, self.root = (shape, root)
        self.solve, self.solve_transposed = (solve, solve_transposed or solve)

    @property
    def T(self) -> 'Operator':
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
    if isinstance(A, Operator) and (not isinstance(B, Diagonal)):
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
        return _multiply(multiply(parts[:cut], start), multiply(parts[cut:], start + cut)) if cut else parts[0]
    return _formed(multiply(factors, 0))


def diagonal(*factors: Array) -> Array:
    """The diagonal of a product, without its other entries."""
    if len(factors) == 1:
        return _formed(factors[0]).diagonal()[:, None]
    cut = min(range(1, len(factors)), key=lambda at: factors[at].shape[0])
    return np.einsum('ij,ji->i', product(*factors[:cut]), product(*factors[cut:]))[:, None]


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


BALANCED = 30


def root_mean_square(A: Array) -> float:
    flat = A.ravel('K')
    return sqrt(blas.ddot(flat, flat) / A.size)


def row_spread(A: Array) -> float:
    """The typical row over the smallest, less what chance explains: m^(1/n) for m Gaussian rows of n."""
    squares = np.einsum('ij,ij->i', A, A)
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
    laplacian = np.diag(present.sum(axis=0) + 1e-09) - present.T @ shares
    columns = np.linalg.solve(laplacian, logs.sum(axis=0) - shares.T @ logs.sum(axis=1))
    rows = (shares * (logs - columns)).sum(axis=1, keepdims=True)
    return np.ldexp(A, -np.rint(rows).astype(int) - np.rint(columns).astype(int))


SINGULAR = 'the matrix to invert is singular to working precision'


CONDITION_LIMIT = 100000000000000.0


ROUND_OFF = 1e-08


class Inverse(Operator):
    """The inverse of a matrix whose determinant is the product of `pivots`."""
    pivots: Array

    def log_det(self) -> Array:
        """Of the matrix that was factorised."""
        return np.log(np.abs(self.pivots)).sum() + np.log(np.sign(self.pivots).prod())


def is_symmetric(A: Array, size: Array=0) -> bool:
    if scipy.linalg.issymmetric(A):
        return True
    roots = np.sqrt(np.abs(A.diagonal()))
    beside = np.maximum(np.outer(roots, roots), np.maximum(np.abs(A), size))
    return bool((np.abs(A - A.T) <= ROUND_OFF * beside).all())


def inverse_norm(R: Array, norms: Array) -> float:
    """An estimate of the norm of (R^T R)^-1 after each column of R is divided by its norm."""
    reciprocal = lapack.dpocon(R / norms, 1.0)[0]
    return 1 / reciprocal if reciprocal > 0 else np.inf


def _upper_factor(A: Array, size: Array=0) -> Array:
    """The Cholesky factor, or None if the matrix is not symmetric and definite."""
    if not scipy.linalg.issymmetric(A):
        if not is_symmetric(A, size):
            return None
        A = A / 2 + A.T / 2
    R, failed = lapack.dpotrf(A if A.flags.f_contiguous else A.T)
    return None if failed else R


def _triangular(R: Array, routine: Array, lower: bool=False) -> Operator:

    def apply(B: Array, flip: bool) -> Array:
        if B.flags.f_contiguous:
            return routine(1.0, R, B, lower=lower, trans_a=flip)
        return routine(1.0, R, B.T, side=1, lower=lower, trans_a=not flip).T
    return Operator(R.shape, lambda B: apply(B, False), lambda B: apply(B, True))


def dense_root(A: Array, size: Array=0) -> Operator | None:
    R = _upper_factor(A, size)
    return None if R is None else _triangular(R, blas.dtrmm)


class GramInverse(Inverse):
    """(R^T R)^-1 for an upper triangular R. `half` is R, and `matrix` is R^T R itself."""

    def __init__(self, R: Array, norms: Array, growth: float=np.inf) -> None:
        super().__init__(R.shape, lambda B: lapack.dpotrs(R, B)[0], root=lambda: _triangular(R, blas.dtrsm).T)
        self.half = half = _triangular(R, blas.dtrmm)
        self.matrix = Operator(R.shape, lambda B: half.solve_transposed(half.solve(B)), root=lambda: half)
        self.R, self.pivots = (R, np.tile(R.diagonal(), 2))
        self.growth, self.units = (growth, norms[:, None])
        half.growth, self.matrix.growth = (1.0, growth)


def cholesky_solver(A: Array, name: str) -> GramInverse:
    R, norms = (_upper_factor(A), np.sqrt(A.diagonal()))
    if R is None and (not is_symmetric(A)):
        raise DeriveError('the matrix is not symmetric, so it is not positive definite', name)
    if R is None or (growth := inverse_norm(R, norms)) > CONDITION_LIMIT:
        raise DeriveError('the matrix to factorise is not positive definite to working precision', name)
    return GramInverse(R, norms, growth)


def cholesky(A: Array, name: str) -> Array:
    """The upper triangular R with R^T R = A."""
    return cholesky_solver(A, name).R


def lu_solver(A: Array, name: str) -> Inverse:
    """A^-1, by LU with rows and columns scaled by powers of two."""
    rows, columns, *_, failed = lapack.dgeequb(A)
    rows, columns = (rows[:, None], columns[:, None])
    scaled = rows * A * columns.T
    lu, swaps, singular = lapack.dgetrf(scaled)
    reciprocal = 0 if failed or singular else lapack.dgecon(lu, np.abs(scaled).sum(axis=0).max())[0]
    if not reciprocal > 1 / CONDITION_LIMIT:
        raise DeriveError(SINGULAR, name)

    def root() -> Operator | None:
        R = _upper_factor(A)
        return None if R is None else _triangular(R, blas.dtrsm).T
    inverse = Inverse(A.shape, lambda B: columns * lapack.dgetrs(lu, swaps, rows * B)[0], lambda B: rows * lapack.dgetrs(lu, swaps, columns * B, trans=1)[0], root)
    inverse.pivots = np.where(swaps == np.arange(len(A)), 1, -1) * lu.diagonal() / (rows * columns)[:, 0]
    inverse.growth, inverse.units = (1 / reciprocal, 1 / columns)
    return inverse


def triangular_solver(R: Array, name: str, lower: bool=False) -> Operator:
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


CHOLESKY_LIMIT = 10000000000.0


TARGET = 3e-14


BLOCK = 49152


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
    shift = bound * (1.5 * 2.0 ** 26)
    high = values + shift
    high -= shift
    return high


def _precise_gradient(X: Array, norms: Array, y: Array, w: Array) -> Array:
    """X^T (y - X w) with about 24 extra bits: BLAS multiplies and sums high halves without rounding."""
    units = _power_above(norms)
    w_high = _high_half(w, _power_above(units @ np.abs(w)) / units[:, None])
    w_low, rough = (w - w_high, y - times(X, w))
    r_high = _high_half(rough, _power_above(np.sqrt((rough * rough).sum(axis=0))))
    exact, rest = (np.zeros_like(w), np.zeros_like(w))
    for rows in _blocks(X):
        high = _high_half(X[rows], units)
        low, fitted = (X[rows] - high, times(high, w_high))
        gap = y[rows] - fitted
        taken = y[rows] - gap
        lost = y[rows] - (gap + taken) + (taken - fitted)
        r_low = gap - r_high[rows] + (lost - times(high, w_low) - times(low, w))
        exact += times(high.T, r_high[rows])
        rest += times(high.T, r_low) + times(low.T, r_high[rows] + r_low)
    return exact + rest


class Tall:
    """The factor R of X^T X + ridge I. Its solves are meaningful only if `rank` is full.

    `growth` estimates the squared condition number after each column is scaled to norm 1.
    """

    def __init__(self, X: Array, ridge: float=0.0, persist: bool=True) -> None:
        self.X, self.ridge, self.rank = (X, ridge, X.shape[1])
        self.reflectors: tuple[Array, Array] | None = None
        self.swaps: list[list[int]] = []
        self.preconditioned: tuple[Tall, Array] | None = None
        gram = upper_gram(X)
        if ridge:
            gram.flat[::len(gram) + 1] += ridge
        self.norms = np.sqrt(gram.diagonal())
        self.R, failed = lapack.dpotrf(gram)
        if failed and (not X[:, self.norms == 0].any()):
            self.norms[self.norms == 0] = 1
        norms = self.norms.tolist()
        self.moderate = min(norms) > 1e-100 and max(norms) < 1e+100
        self.growth = np.inf if failed or not self.moderate else inverse_norm(self.R, self.norms)
        if self.growth > CHOLESKY_LIMIT and persist:
            shortcuts = (self._is_plainly_deficient, self._precondition) if self.moderate and (not ridge) else ()
            if not any((shortcut(gram) for shortcut in shortcuts)):
                self._householder()

    @cached_property
    def independent(self) -> 'Tall':
        """The problem of the columns that span X, where it has lost rank."""
        return Tall(self.X.take(self.order[:self.rank], axis=1))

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
        if not 0 < rank < len(gram) or self.pivoted[rank - 1, rank - 1] < 0.001:
            return False
        self.order, self.rank = (order - 1, rank)
        others = self.order[rank:]
        blend = np.zeros((len(gram), 4))
        blend[others] = np.random.default_rng(0).normal(size=(len(others), 4)) / self.norms[others, None]
        target, R = (times(self.X, blend), self.pivoted[:rank, :rank])
        kept, scale = (self.order[:rank], self.norms[self.order[:rank], None])
        for _ in range(2):
            blend[kept] -= lapack.dpotrs(R, times(self.X.T, target)[kept] / scale)[0] / scale
            target = times(self.X, blend)
        return bool(blas.dnrm2(target.ravel('K')) <= rank_tolerance(self.X) * len(others) ** 0.5)

    def _precondition(self, gram: Array) -> bool:
        """Shifted Cholesky QR, which on a thin matrix is faster than Householder's."""
        if len(self.X) < 100 * len(gram):
            return False
        first, failed = lapack.dpotrf(gram + np.diag(gram.diagonal() * len(gram) * 4 * EPSILON))
        inner = None if failed else Tall(blas.dtrsm(1.0, first, self.X.T, trans_a=True).T, persist=False)
        if inner is None or inner.growth > CHOLESKY_LIMIT:
            return False
        self.preconditioned = (inner, first)
        self._adopt(times(inner.R, first))
        return True

    def _householder(self) -> None:
        m, n = self.X.shape
        stacked = np.empty((m + n if self.ridge else m, n), order='F')
        for rows in _blocks(self.X):
            stacked[rows] = self.X[rows]
        if self.ridge:
            stacked[m:] = np.sqrt(self.ridge) * np.eye(n)
        if self.ridge or not self.has_even_rows:
            for k, other in enumerate(lapack.dgetrf(stacked)[1]):
                self.swaps.append([k, other])
                stacked[[other, k]] = stacked[[k, other]]
        self.reflectors = lapack.dgeqrt(min(n, max(8, n // 4), 128), stacked, overwrite_a=True)[:2]
        self._adopt(np.tril(self.reflectors[0][:n].T).T)

    def _adopt(self, R: Array) -> None:
        """Take the factor of a QR decomposition, which is accurate enough to decide the rank."""
        self.R, self.rank, tolerance = (R, len(R), rank_tolerance(self.X))
        if not self.moderate:
            self.norms = np.hypot.reduce(R, axis=0, initial=0.0)
            self.norms[self.norms == 0] = 1
        self.growth = inverse_norm(R, self.norms)
        if self.growth * tolerance ** 2 > 0.01:
            self.pivoted, order, *_ = lapack.dgeqp3(R / self.norms, lwork=66 * (len(R) + 1))
            self.order = order - 1
            independent = int((np.abs(self.pivoted.diagonal()) > tolerance).sum())
            self.rank = min(independent, len(R) - (self.growth * EPSILON ** 2 > 1))

    def factor(self) -> Array:
        """R for use on its own, where no refinement makes up for the digits that Cholesky loses."""
        if self.growth > 10000.0 and (not self.reflectors):
            self._householder()
        return self.R

    def _rotate(self, B: Array, trans: str) -> Array:
        assert self.reflectors
        padded = np.zeros((len(self.reflectors[0]), B.shape[1]), order='F')
        padded[:len(B)] = B
        for pair in self.swaps if trans == 'T' else ():
            padded[pair] = padded[pair[::-1]]
        padded = lapack.dgemqrt(*self.reflectors, padded, trans=trans, overwrite_c=True)[0]
        for pair in reversed(self.swaps) if trans == 'N' else ():
            padded[pair] = padded[pair[::-1]]
        return padded

    def _step(self, gradient: Array, w: Array) -> Array:
        return lapack.dpotrs(self.R, gradient - self.ridge * w if self.ridge else gradient)[0]

    def _estimate(self, y: Array) -> Array:
        """A solution as good as that of QR."""
        if self.reflectors:
            return blas.dtrsm(1.0, self.R, self._rotate(y, 'T')[:len(self.R)])
        if self.preconditioned:
            inner, first = self.preconditioned
            return blas.dtrsm(1.0, first, inner._estimate(y))
        w = lapack.dpotrs(self.R, times(self.X.T, y))[0]
        for _ in range(1 if self.growth < 10000000.0 else 2):
            w += self._step(times(self.X.T, y - times(self.X, w)), w)
        return w

    def solve(self, y: Array) -> Array:
        """(X^T X + ridge I)^-1 X^T y"""
        w = self._estimate(y)
        if self.growth <= len(w) or not self.moderate:
            return w
        norms, size = (self.norms[:, None], blas.dnrm2(y.ravel('K')) / y.shape[1] ** 0.5)
        if not 1e-100 < size < 1e+100:
            return w
        allowed = TARGET * np.abs(norms * w).min()
        error = EPSILON / 2 * self.growth * size / len(y) ** 0.5
        for _ in range(1 if self.X.size > BLOCK else 3):
            if error > allowed:
                step = self._step(_precise_gradient(self.X, self.norms, y, w), w)
                w += step
                error = EPSILON * self.growth * np.abs(norms * step).max()
        return w

    def solve_transposed(self, b: Array) -> Array:
        """X (X^T X + ridge I)^-1 b"""
        if self.reflectors or self.growth > 10000000.0:
            z = blas.dtrsm(1.0, self.factor(), b, trans_a=True)
            return self._rotate(z, 'N')[:len(self.X)]
        z = lapack.dpotrs(self.R, b)[0]
        w = times(self.X, z)
        return w + times(self.X, self._step(b - times(self.X.T, w), z))

    def basis(self) -> Array:
        """Orthonormal columns that span those of X."""
        if self.reflectors:
            return self._rotate(np.eye(self.rank), 'N')
        if self.preconditioned:
            return self.preconditioned[0].basis()
        Q = blas.dtrsm(1.0, self.R, self.X, side=1)
        return Q if self.growth < 100 else Tall(Q).basis()


DEPENDENT = 'it has lost rank, so the inverse does not exist. Drop what is redundant, or use a pseudoinverse'


class Weighted(NamedTuple):
    """One term `scale X^T weight X` of a Gram matrix."""
    X: Array
    weight: Array = None
    scale: float = 1.0

    def weigh(self, B: Array) -> Array:
        return self.scale * (B if self.weight is None else product(self.weight, B))

    def root(self) -> Operator | None:
        """C with C^T C = scale weight."""
        size, factor = ((len(self.X), len(self.X)), np.sqrt(self.scale))
        if self.weight is None:
            root: Operator | None = Operator(size, lambda B: B)
        else:
            root = self.weight.root() if isinstance(self.weight, Operator) else dense_root(self.weight)
        if root is None or self.scale < 0:
            return None
        if factor == 1:
            return root
        return Operator(size, lambda B: factor * root.solve(B), lambda B: factor * root.solve_transposed(B))


class Fit(Operator):
    """G^-1 X^T W, for G = X^T W X + ridge I. `solve` takes one target for each term of G.

    `gram()` is G^-1 alone, and `basis()` has orthonormal columns that span those of X.
    """
    solve: Callable[..., Array]
    gram: Callable[[], Inverse]
    basis: Callable[[], Array]


def stack(*blocks: Array) -> Array:
    return np.vstack(blocks) if len(blocks) > 1 else blocks[0]


def full_rank(X: Array, name: str, ridge: float=0.0) -> Tall:
    tall = Tall(X, ridge) if ridge or len(X) >= X.shape[1] else None
    if tall is None or tall.rank < X.shape[1]:
        raise DeriveError(DEPENDENT, name)
    return tall


def _gram_inverse(tall: Tall) -> Inverse:
    return GramInverse(tall.factor(), tall.norms, tall.growth)


def _dual(X: Array, ridge: float, name: str) -> Fit:
    """(X^T X + ridge I)^-1 X^T = X^T (X X^T + ridge I)^-1"""
    (m, n), tall = (X.shape, full_rank(X.T, name, ridge))

    def woodbury(B: Array) -> Array:
        return (B - tall.solve_transposed(times(X, B))) / ridge

    def refined(B: Array) -> Array:
        Z = woodbury(B)
        for _ in range(2):
            Z += woodbury(B - times(X.T, times(X, Z)) - ridge * Z)
        return Z

    def gram_inverse() -> Inverse:
        cancellation = tall.norms.max() ** 2 / ridge
        if cancellation > 100000000000.0 and n <= 5000:
            return _gram_inverse(full_rank(X, name, ridge))
        inverse = Inverse((n, n), refined if cancellation > 10000.0 else woodbury)
        inverse.pivots = np.append(tall.factor().diagonal() ** 2, np.full(n - m, ridge))
        return inverse
    fit = Fit((n, m), tall.solve_transposed, tall.solve)
    fit.gram, fit.growth = (gram_inverse, tall.growth)
    return fit


def _ordinary(X: Array, ridge: float, name: str) -> Fit:
    if ridge and len(X) < X.shape[1]:
        return _dual(X, ridge, name)
    tall = full_rank(X, name, ridge)
    fit = Fit(X.shape[::-1], tall.solve, tall.solve_transposed)
    fit.gram, fit.basis = (lambda: _gram_inverse(tall), tall.basis)
    fit.growth, fit.units, fit.is_stable = (tall.growth, tall.norms[:, None], lambda: tall.has_even_rows)
    return fit


def _indefinite(shares: list[Weighted], ridge: float, name: str) -> Fit:
    """With a negative weight there is no sum of squares, and only the normal equations are left."""
    X = shares[0].X
    gram = lu_solver(sum((times(s.X.T, s.weigh(s.X)) for s in shares)) + ridge * np.eye(X.shape[1]), name)
    fit = Fit(X.shape[::-1], lambda *targets: gram.solve(sum((times(s.X.T, s.weigh(y)) for s, y in zip(shares, targets)))), lambda b: product(*[W.T for W in [shares[0].weight] if W is not None], X, gram.T, b))
    fit.gram, fit.growth = (lambda: gram, ILL_CONDITIONED ** 2)
    return fit


def least_squares(*designs: Array, ridge: float=0.0, name: str) -> Fit:
    if len(designs) == 1 and ridge >= 0 and (not isinstance(designs[0], Weighted)):
        return _ordinary(designs[0], ridge, name)
    shares = [design if isinstance(design, Weighted) else Weighted(design) for design in designs]
    roots = [root for share in shares if (root := share.root())]
    if ridge < 0 or len(roots) < len(shares):
        return _indefinite(shares, ridge, name)

    def whiten(*blocks: Array) -> Array:
        return stack(*(root.solve(block) for root, block in zip(roots, blocks)))
    white = _ordinary(whiten(*(share.X for share in shares)), ridge, name)
    fit = Fit(white.shape, lambda *targets: white.solve(whiten(*targets)), lambda b: roots[0].solve_transposed(white.solve_transposed(b)))
    fit.gram, fit.units = (white.gram, white.units)
    fit.growth = white.growth * max((1 if s.weight is None else getattr(s.weight, 'growth', ILL_CONDITIONED ** 2) for s in shares))
    return fit


def _dependence(tall: Tall) -> tuple[Tall, Array]:
    """X as C T: C holds independent columns of X, and T has full row rank."""
    kept, others = (tall.order[:tall.rank], tall.order[tall.rank:])
    columns, norms = (tall.independent, tall.norms)
    R = tall.pivoted[:tall.rank]
    mix = blas.dtrsm(1.0, R[:, :tall.rank], R[:, tall.rank:])
    if columns.growth > 100000.0 or not tall.has_even_columns:
        mix = columns.solve(tall.X[:, others]) * norms[kept, None] / norms[others]
        mix[np.abs(mix) < EPSILON * min(columns.growth, 1000.0)] = 0
    T = np.zeros((tall.rank, len(norms)))
    T[np.arange(tall.rank), kept] = 1
    T[:, others] = mix * norms[others] / norms[kept, None]
    return (columns, T)


def _scaled_rank(tall: Tall) -> int:
    """Scaling columns alone can make independent rows look like round-off."""
    if tall.rank == len(tall.norms) or (tall.has_even_columns and tall.has_even_rows):
        return int(tall.rank)
    return int(max(tall.rank, Tall(equilibrated(tall.X)).rank))


def pseudoinverse(X: Array, name: str) -> Fit:
    """X^+, with the rank decided after scaling. It has no `gram`."""
    m, n = X.shape
    tall = Tall(X.T if m < n else X)
    if _scaled_rank(tall) > tall.rank:
        raise DeriveError('its entries differ too much in size to find the pseudoinverse. Rescale it', name)
    if tall.rank == 0:
        fit = Fit((n, m), lambda y: np.zeros((n, y.shape[1])), lambda b: np.zeros((m, b.shape[1])))
        fit.basis = lambda: np.zeros((m, 1))
        return fit
    if tall.rank == min(m, n):
        actions = [tall.solve, tall.solve_transposed]
        bases = [tall.basis, lambda: np.eye(m)]
    else:
        columns, T = _dependence(tall)
        rows = Tall(T.T)
        actions = [lambda y: rows.solve_transposed(columns.solve(y)), lambda b: columns.solve_transposed(rows.solve(b))]
        bases = [columns.basis, rows.basis]
    fit = Fit((n, m), actions[m < n], actions[m >= n])
    fit.basis, fit.is_stable = (bases[m < n], lambda: tall.has_even_columns and tall.has_even_rows)
    fit.growth = tall.growth if tall.rank == min(m, n) else ILL_CONDITIONED ** 2
    return fit


def rank(X: Array) -> int:
    X = np.atleast_2d(X)
    return _scaled_rank(Tall(X.T if len(X) < X.shape[1] else X))


def qr(X: Array, name: str) -> tuple[Array, Array]:
    """The thin factors of a matrix with independent columns."""
    Q, R = scipy.linalg.qr(X, mode='economic')
    if len(X) < X.shape[1] or inverse_norm(R, np.hypot.reduce(R, axis=0)) * rank_tolerance(X) ** 2 > 1:
        raise DeriveError(DEPENDENT, name)
    return (Q, R)


def svd(X: Array, name: str, full_rank: bool=False) -> tuple[Array, Array, Array]:
    """U, s and V with X = U diag(s) V^T, cut to the singular values that are not zero."""
    U, s, Vt = scipy.linalg.svd(X, full_matrices=False)
    kept = int((s > rank_tolerance(X) * s[0]).sum())
    if kept < len(s) and kept < rank(X):
        raise DeriveError('its columns differ too much in scale for the SVD. Use method="auto"', name)
    if full_rank and kept < X.shape[1]:
        raise DeriveError(DEPENDENT, name)
    return (U[:, :kept], s[:kept, None], Vt[:kept].T)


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
    if not (s[small].any() and all((np.allclose(Q.T @ Q, np.eye(len(s))) for Q in (V, Ut.T)))):
        return s
    order = np.argsort(-np.abs(s), axis=0).argsort(axis=0)
    return np.where(small & (order >= rank(V @ (s * Ut))), 0, s)


def norm(A: Array, p: float=2) -> Array:
    """The p-norm of all entries, scaled so that no power overflows."""
    largest = np.abs(A).max()
    return largest and largest * np.linalg.norm(np.ravel(A) / largest, p)


def position(index: float, size: int) -> int:
    """Where the entry numbered from 1 stands."""
    if index != int(index) or not 1 <= index <= size:
        raise DeriveError(f'the index {index:g} is outside 1..{size}')
    return int(index) - 1


def row(A: Array, i: float) -> Array:
    return A[position(i, len(A))][:, None]


def _is_upper(A: Array, size: Array=0) -> bool:
    """Units can make any one entry tiny, so only among entries that are alike in size is it round-off."""
    if not scipy.linalg.bandwidth(A)[0]:
        return True
    least = np.abs(A.diagonal()).min()
    beside = np.maximum(least if np.abs(A).max() < 10000.0 * least else 0, size)
    return bool((np.abs(np.tril(A, -1)) <= ROUND_OFF * beside).all())


def _is_semidefinite(A: Array, size: Array=0) -> bool:
    slack = ROUND_OFF * np.maximum(np.abs(A), size).diagonal() + ~(A.any(axis=0) | A.any(axis=1))
    return dense_root(A + np.diag(slack), size) is not None


def _are_equal(A: Array, B: Array, size: Array) -> bool:
    """Computed factors are accurate beside their rows and columns, which matters where a zero is meant."""
    columns = size.max(axis=0)
    rows = (size / np.where(columns, columns, 1)).max(axis=1)
    for side in (A, B) if A.shape[1] > 1 else ():
        rows[~side.any(axis=1) & side.any() & (rows < 32 * EPSILON)] = 1
    beside = np.where((A == 0) | (B == 0) | (spread(size) < BALANCED), np.outer(rows, columns), size)
    return bool((np.abs(A - B) <= ROUND_OFF * beside).all())


TESTS: dict[str, Callable[..., Any]] = {'equal': _are_equal, 'positive': lambda A, size=0: A.min() > 0, 'nonnegative': lambda A, size=0: (A + 32 * EPSILON * size).min() >= 0, 'integer': lambda A, size=0: (np.abs(np.round(A) - A) <= 32 * EPSILON * size).all(), 'identity': lambda A, size=0: (np.abs(A - np.eye(len(A))) <= ROUND_OFF * np.maximum(size, 1)).all(), 'upper triangular': _is_upper, 'diagonal': lambda A, size=0: _is_upper(A, size) and _is_upper(A.T, np.transpose(size)), 'positive definite': lambda A, size=0: dense_root(A, size) is not None, 'positive semidefinite': _is_semidefinite, 'orthonormal columns': lambda A, size=0: np.abs(A.T @ A - np.eye(A.shape[1])).max() <= 100 * ROUND_OFF, 'invertible': lambda A, size=0: rank(A) == len(A), 'full column rank': lambda A, size=0: rank(A) == A.shape[1], 'full row rank': lambda A, size=0: rank(A) == len(A), 'rank deficient': lambda A, size=0: rank(A) < min(A.shape)}


def fails(test: str, *arrays: Array) -> float:
    """1 if a computed matrix lacks the property, and else 0."""
    arrays = tuple((np.atleast_2d(np.asarray(A, dtype=float)) for A in arrays))
    return float(not (all((np.isfinite(A).all() for A in arrays)) and TESTS[test](*arrays)))


class Size(NamedTuple):
    """How a size such as 2 n + 1 or m n follows from others."""
    text: str
    terms: dict[tuple[str, ...], int]


class Argument(NamedTuple):
    sizes: tuple[Any, ...]
    properties: tuple[str, ...] = ()
    implied: tuple[str, ...] = ()
    absent: str = 'error'


def _numbers(value: Any, name: str) -> Array:
    try:
        A = np.asarray(value)
        if A.dtype.kind not in 'fiubO' or (A is not value and np.ma.is_masked(value)):
            raise TypeError
        A = A.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DeriveError('it must be a dense array of real numbers, with none missing', name) from None
    if not A.size:
        raise DeriveError('it is empty', name)
    if not is_finite(A):
        raise DeriveError('it holds NaN or infinity. Drop or fill in the missing values', name)
    return A if A.flags.forc else A.copy()


def _shaped(A: Array, name: str, wanted: tuple[Any, ...], sizes: dict[str, tuple[Any, str]]) -> Array:
    given = A.shape
    if not wanted and A.size == 1:
        A = A.ravel()[0]
        known, source = sizes.setdefault(name, (A, name))
        if known != A:
            raise DeriveError(f'it is {A:g}, but {source} has {name} = {known}', name)
        return A
    if A.ndim == len(wanted) - 1 and 1 in wanted[-2:]:
        A = A[..., None] if wanted[-1] == 1 else A[..., None, :]
    fits, clash = (A.ndim == len(wanted), '')
    for size, actual in zip(wanted, A.shape) if fits else ():
        if isinstance(size, str):
            known, source = sizes.setdefault(size, (actual, name))
            if known != actual:
                fits, clash = (False, f', and {source} has {size} = {known:g}')
        elif size not in (None, actual):
            fits = False
    if not fits:
        declared = ' x '.join((str(size or 'any') for size in wanted)) or 'a scalar'
        raise DeriveError(f'it must be {declared}, but has shape {given}{clash}', name)
    return A


def _solve_sizes(sums: list[Size], sizes: dict[str, tuple[Any, str]]) -> None:
    """Find n from an axis of length n + 1, and see that all such axes agree."""
    for text, terms in sums * len(sums):
        names = dict.fromkeys((name for term in terms for name in term))
        unknown = [name for name in names if name not in sizes]
        if text not in sizes or len(unknown) > 1:
            continue
        length, source = sizes[text]
        gap = np.poly1d(-length)
        for term, times in terms.items():
            gap += times * prod((sizes[name][0] if name in sizes else np.poly1d([1, 0]) for name in term))
        candidates = np.rint(gap.roots.real) if unknown else [0]
        if not (found := [int(value) for value in candidates if value >= 0 and gap(value) == 0]):
            others = ''.join((f', and {sizes[n][1]} has {n} = {sizes[n][0]:g}' for n in names if n in sizes))
            raise DeriveError(f'{text} cannot be {length}{others}', source)
        sizes.update(dict.fromkeys(unknown, (found[0], source)))


def require(A: Array, properties: tuple[str, ...], name: str) -> None:
    for quality in properties:
        if not all(map(TESTS[quality], A if A.ndim == 3 else [np.atleast_2d(A)])):
            raise DeriveError(f'the data contradict its declaration, "{quality}"', name)


def taken(arguments: dict[str, Argument]) -> str:
    return ', '.join((name for name, argument in arguments.items() if argument.absent != 'ignored'))


def read_arguments(arguments: dict[str, Argument], sums: list[Size], data: dict[str, Any]) -> dict[str, Array]:
    """The value of each argument and each size, once the data are seen to meet the declarations."""
    if not data.keys() <= arguments.keys():
        unknown = min(data.keys() - arguments.keys())
        raise DeriveError(f'there is no such argument. The solver takes {taken(arguments)}', unknown)
    sizes: dict[str, tuple[Any, str]] = {}
    values = {}
    for name, (wanted, properties, _, _) in arguments.items():
        if name in data:
            values[name] = _shaped(_numbers(data[name], name), name, wanted, sizes)
            if properties:
                require(values[name], properties, name)
    if sums:
        _solve_sizes(sums, sizes)
    for name, (length, _) in sizes.items():
        values[name] = length
    for name, (wanted, _, _, absent) in arguments.items() if len(data) < len(arguments) else ():
        if name not in values and absent == 'zero':
            values[name] = np.zeros([values.get(size, size) for size in wanted])
        elif name not in values and absent != 'ignored':
            raise DeriveError(f'this argument is missing. The solver takes {taken(arguments)}', name)
    return values


EXACT = {'abs', 'atleast_2d', 'block', 'entry', 'eye', 'getitem', 'heaviside', 'int', 'maximum', 'member', 'neg', 'ones', 'range', 'row', 'sign', 'unit', 'zeros'}


ROUNDED = {'mul', 'truediv', 'pow', 'sqrt', 'norm', 'reciprocal', 'pseudo_reciprocal'}


SUMS = {'add', 'sub'}


PRODUCTS = {'matmul', 'product', 'trace', 'diagonal', 'gram', 'sandwich'}


UNESTIMATED = {'matrix_power', 'det', 'slogdet', 'log_det'}


UNDERFLOW = 1e-300


_RANDOM = np.random.default_rng(0).uniform(-1, 1, 4099)


_NOISE = _RANDOM + np.sign(_RANDOM)


def _matmul(A: Array, B: Array) -> Array:
    return times(A, B) if B.shape[1] == 1 else A @ B


def _overloaded(kind: type) -> type:

    def method(name: str, function: Any, order: int=1) -> Any:

        def apply(*parts: Any) -> Any:
            watched: list[Watched] = []
            return parts[0].step(name, function, _unwrapped(parts[::order], watched), watched)
        return apply
    for name in ['add', 'sub', 'mul', 'truediv', 'pow', 'matmul', 'neg', 'getitem']:
        function = _matmul if name == 'matmul' else getattr(operator, name)
        setattr(kind, f'__{name}__', method(name, function))
        setattr(kind, f'__r{name}__', method(name, function, -1))
    for name in ['sum', 'solve', 'gram', 'basis', 'log_det']:
        setattr(kind, name, method(name, lambda owner, *rest, name=name: getattr(owner, name)(*rest)))
    return kind


@_overloaded
class Watched:
    """A value, function or module in generated source. Each operation on it goes through `step`.

    `loss` is its relative error in units of round-off, which is 0 for data.
    """
    __slots__ = ('value', 'step', 'loss', 'fit')
    __array_ufunc__ = None

    def __init__(self, value: Any, step: Callable[..., 'Watched'], loss: float=0.0, fit: Any=None) -> None:
        self.value, self.step, self.loss, self.fit = (value, step, loss, fit)

    def __getattr__(self, name: str) -> 'Watched':
        return Watched(getattr(self.value, name), self.step, self.loss)

    def __call__(self, *operands: Any, **options: Any) -> 'Watched':
        watched: list[Watched] = []
        function, plain = (self.value, _unwrapped(operands, watched))
        for key, option in options.items():
            options[key] = _unwrapped([option], watched)[0] if type(option) is Watched else option
        name = 'getitem' if function is diagonal and len(plain) == 1 and _is_float(plain[0]) else function.__name__
        return self.step(name, partial(function, **options), plain, watched)

    def item(self) -> 'Watched':
        return Watched(self.value.ravel()[0], self.step, self.loss)

    def __index__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __iter__(self) -> Any:
        return (Watched(part, self.step, self.loss) for part in self.value)


def _unwrapped(operands: Any, watched: list[Watched]) -> list[Any]:
    plain = []
    for part in operands:
        if type(part) is Watched:
            watched.append(part)
            part = part.value
        elif type(part) in (list, tuple, GeneratorType):
            part = _unwrapped(part, watched)
        plain.append(part)
    return plain


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if type(inner) is CodeType))


def watch(body: Any, step: Callable[..., Watched]) -> Callable[..., list[Watched]]:
    """The same source on watched values. It gives a list of its results."""
    scope = {name: Watched(body.__globals__[name], step) for name in _names(body.__code__) & body.__globals__.keys()}
    function = FunctionType(body.__code__, scope)

    def run(inputs: list[Array]) -> list[Watched]:
        found = function(*[Watched(value, step) for value in inputs])
        return [p if type(p) is Watched else Watched(p, step) for p in (found if type(found) is tuple else [found])]
    return run


def _is_float(value: Any) -> bool:
    return isinstance(value, (np.ndarray, float))


def estimated(name: str, function: Any, operands: list[Any], watched: list[Watched]) -> Watched:
    """A step that refuses overflow and estimates the loss, which is infinite where there is no estimate."""
    value, loss = (function(*operands), 0.0)
    for part in watched:
        loss = loss if loss > part.loss else part.loss
    if not _is_float(value):
        return Watched(value, estimated, inf if name in ('rank', 'slogdet') else loss)
    result = value if type(value) is np.ndarray and value.ndim == 2 else np.atleast_2d(value)
    fit = operands[0] if name == 'solve' and (not loss) else None
    if name not in EXACT and loss < inf:
        loss = max(loss, 1) * _magnification(name, result, operands)
    if not loss < inf and (not is_finite(result)):
        raise FloatingPointError
    return Watched(value, estimated, loss, fit)


def _magnification(name: str, result: Array, operands: list[Any]) -> float:
    """How far a step magnifies relative errors: by conditioning, by cancellation, and in small entries."""
    if name == 'basis':
        return float(operands[0].growth)
    result = result * operands[0].units if name == 'solve' else result
    size, pair = (root_mean_square(result), operands * 2 if name == 'gram' else operands)
    if not 1e-100 < size < 1e+100:
        return inf
    if name in ('solve', 'sandwich'):
        growth = operands[name == 'sandwich'].growth
    elif name in SUMS:
        growth = sum((root_mean_square(np.atleast_2d(part)) for part in operands)) / size
    elif name in PRODUCTS and len(pair) == 2 and all(map(_is_float, pair)):
        inner = (pair[0].size * pair[1].size / result.size) ** 0.5
        growth = prod(map(root_mean_square, pair)) * inner ** 0.5 / size
    elif name in ROUNDED:
        growth = 1
    else:
        return inf
    if result.size < 100:
        unevenness = size / (min(map(abs, result.ravel().tolist())) * result.size or UNDERFLOW)
    else:
        unevenness = spread(result)
    return float(max(growth, 1) * max(unevenness / BALANCED, 1))


class Shaker:
    """A step that perturbs each rounded value by one or two units in the last place, and each underflow."""

    def __init__(self, seed: int) -> None:
        self.count, self.sign = (1000 * (seed // 2), (-1) ** seed)
        self.is_blind = False

    def noise(self, A: Array) -> Array:
        self.count += 1
        start, size = (self.count * 997 % 2048, np.size(A))
        noise = _NOISE[start:start + size] if size <= 2048 else np.resize(np.roll(_NOISE, start), size)
        return self.sign * noise.reshape(np.shape(A))

    def shaken(self, A: Array, by: float=EPSILON) -> Array:
        return A + A * (by * self.noise(A))

    def __call__(self, name: str, function: Any, operands: list[Any], watched: list[Watched]) -> Watched:
        loss = max([part.loss for part in watched], default=0.0)
        entrywise = name in SUMS | ROUNDED | EXACT or isinstance(getattr(function, 'func', None), np.ufunc)
        arrays = [part for part in operands if isinstance(part, np.ndarray)]
        if not entrywise:
            moved = [min(arrays, key=np.size)] if name == 'matmul' else arrays
            operands = [self.shaken(x) if any((x is A for A in moved)) else x for x in operands]
        value = function(*operands)
        self.is_blind |= name in UNESTIMATED and bool(arrays) or ILL_CONDITIONED < getattr(value, 'growth', 1) < inf
        if name in EXACT or not _is_float(value) or (not loss and _is_exact(name, value, operands)):
            return Watched(value, self, 1.0 if name == 'slogdet' else loss)
        if name in ('matmul', 'sum') and len(arrays) == len(operands) and (sum(map(np.size, arrays)) < 10000):
            value = value + EPSILON * self.noise(value) * function(*map(np.abs, arrays))
        if name in SUMS:
            terms = sum((np.abs(part.value) for part in watched if part.loss))
            value = value + EPSILON * self.noise(value) * terms
        elif np.any((lost := (np.abs(value) < UNDERFLOW))):
            if name in PRODUCTS:
                lost &= prod((np.abs(A).min(where=A != 0, initial=1) for A in arrays * 2)) < UNDERFLOW
            for part in filter(_is_float, operands) if entrywise else ():
                lost &= np.any(part) if name == 'norm' else part != 0
            value = value + lost * 1e-320
        return Watched(self.shaken(value), self, 1.0)


def _is_exact(name: str, value: Any, operands: list[Any]) -> bool:
    """Of arithmetic on small integers, such as an index, and of a scalar spread over a vector of ones."""
    if np.ndim(value):
        return name == 'mul' and any((np.all(part == 1) for part in operands))
    return name in SUMS | {'mul'} and all((abs(x) < 2 ** 52 and x % 1 == 0 for x in (value, *operands)))


ZERO: Array = Decimal(0)


class TooFewDigits(Exception):
    """The working precision is too low."""


def constant(A: Array, like: Array) -> Array:
    """Copies of a matrix of integers."""
    return np.atleast_2d(A).astype(int).astype(object) + np.full((len(like), 1, 1), Decimal(0))


def noise(A: Array, seed: int, exponent: int) -> Array:
    return (Shaker(2 * seed).noise(A) * 1000000.0).astype(int).astype(object) * Decimal(10) ** (exponent - 6)


def shaken(A: Array, seed: int) -> Array:
    A = A.copy()
    A[1] *= 1 + noise(A[1], seed, 20 - getcontext().prec)
    return A


def settled(A: Array) -> Array:
    """A, with zeros where it cancels to less than any float."""
    error = abs(A[1] - A[0])
    unsure = ~(error * 10 ** 6 <= abs(A[0])) & (abs(A[0]) < Decimal('inf'))
    if not (error[unsure] < Decimal('1e-330')).all():
        raise TooFewDigits
    return np.where(unsure, ZERO, A)


def _significant(A: Array) -> Array:
    """Where entries are more than round-off. If none is, more digits would not change that."""
    error, noise = (abs(A[1] - A[0]), abs(A[2:] - A[0]).max(axis=0, initial=0))
    found = error * 10 ** 6 + noise * 200 < abs(A[0])
    if not found.any():
        settled(np.where(noise > error * 10 ** 6, ZERO, A))
    return found


def row_reduced(A: Array, width: int, copies: int=4) -> tuple[Array, list[int], Array]:
    """Gauss-Jordan elimination in the first columns: the pivots' rows, their columns, and the determinant."""
    rows, columns, pivots, det = (list(range(A.shape[1])), list(range(width)), {}, constant(1, A))
    while (rest := A[:, rows][:, :, columns]).size and (usable := _significant(rest[:copies])).any():
        i, j = divmod(int(np.where(usable, abs(rest[0]), 0).argmax()), len(columns))
        pivot = rest[:, i:i + 1, j:j + 1]
        det, i, j = (det * pivot * (-1) ** (i + j), rows.pop(i), columns.pop(j))
        row = A[:, [i]] / pivot
        A = A - A[:, :, [j]] * row
        A[:, [i]], pivots[j] = (row, i)
        A = shaken(A, len(rows))
    return (A[:, [pivots[j] for j in sorted(pivots)]], sorted(pivots), det * int(not columns))


def inverted(A: Array, copies: int=4) -> Array:
    """With 2 copies consulted, the matrix is known to be invertible."""
    n = A.shape[1]
    reduced, columns, _ = row_reduced(np.concatenate([A, constant(np.eye(n), A)], axis=2), n, copies)
    if len(columns) < n:
        raise DeriveError('the matrix to invert is singular to working precision')
    return reduced[:, :, n:]


def pseudoinverted(A: Array) -> Array:
    """T^+ C^+, where A = C T and C holds independent columns of A."""
    C = A[:, :, row_reduced(A, A.shape[2])[1]]
    if not C.size:
        return A.mT * 0
    left = inverted(C.mT @ C, 2) @ C.mT
    T = left @ A
    return left if C.shape == A.shape else T.mT @ inverted(T @ T.mT, 2) @ left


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


Formula: TypeAlias = tuple[tuple[Any, ...], ...]


QUICK, PATIENT = (200000.0, 30000000.0)


class OverBudget(Exception):
    """The work is more than the budget, or an operation has no precise form."""


def _each(function: Callable[..., Any], A: Array) -> Array:
    return np.frompyfunc(function, 1, 1)(A)


def _log(A: Array) -> Array:
    return _each(Decimal.ln, settled(A))


def _whole(A: Array) -> int:
    return int(round(A[0].item()))


def _total(A: Array, axis: Any=(1, 2)) -> Array:
    return A.sum(axis, keepdims=True)


def _logsumexp(A: Array, axis: Any=(1, 2)) -> Array:
    top = A.max(axis, keepdims=True)
    return top + _log(_total(np.exp(A - top), axis))


def _softmax(A: Array, axis: Any=(1, 2)) -> Array:
    return (powers := np.exp(A - A.max(axis, keepdims=True))) / _total(powers, axis)


def _logaddexp(A: Array, B: Array) -> Array:
    small = np.exp(-abs(A - B))
    return np.maximum(A, B) + np.where(small * small + 1 == 1, small - small * small / 2, _log(1 + small))


def _sigmoid(A: Array) -> Array:
    return np.where(A < 0, (small := np.exp(-abs(A))), 1) / (1 + small)


def _entrywise_power(A: Array, p: Array) -> Array:
    if p[0].item() % 1:
        return np.sqrt(settled(A)) if p[0].item() == 0.5 else settled(A) ** p
    return (A if p[0].item() > 0 else settled(A)) ** p[0] if p[0].item() else constant(np.ones(A.shape[1:]), A)


def _p_norm(A: Array, p: Array) -> Array:
    if p[0].item().is_infinite():
        return abs(A).max((1, 2), keepdims=True)
    return _entrywise_power(_total(_entrywise_power(abs(A), p)), 1 / p)


def _in_floats(function: Callable[..., Array], *operands: Array) -> Array:
    value = function(*(settled(A)[0].astype(float) for A in operands))
    return constant(0, operands[0]) + _each(Decimal, np.atleast_2d(value))


OPERATIONS: dict[str, Callable[..., Array]] = {'add': lambda *parts: sum(parts), 'hadamard': lambda *parts: prod(parts), 'transpose': lambda A: A.mT, 'entrywise_pow': _entrywise_power, 'inverse': inverted, 'pinv': pseudoinverted, 'det': lambda A: row_reduced(A, A.shape[2])[2], 'norm': _p_norm, 'trace': lambda A: A.trace(0, 1, 2)[:, None, None], 'diagonal': lambda A: A.diagonal(0, 1, 2)[:, :, None], 'diag': lambda v: v * constant(np.eye(v[0].size), v), 'identity': lambda n, _: constant(np.eye(_whole(n)), n), 'zero': lambda m, n: constant(np.zeros((_whole(m), _whole(n))), n), 'ones': lambda m, n: constant(np.ones((_whole(m), _whole(n))), n), 'block': lambda n, *cells: np.block([[*cells[k:k + _whole(n)]] for k in range(0, len(cells), _whole(n))]), 'abs': abs, 'relu': lambda A: np.maximum(A, ZERO), 'sign': lambda A: constant(np.sign(settled(A)[0]), A), 'exp': np.exp, 'log': _log, 'sigmoid': _sigmoid, 'log sigmoid': lambda A: -_logaddexp(0 * A, -A), 'tanh': lambda A: _sigmoid(2 * A) - _sigmoid(-2 * A), 'softmax of rows': lambda A: _softmax(A, 2), 'logsumexp of rows': lambda A: _logsumexp(A, 2), 'sin': lambda A: _each(sine, A), 'singular values': lambda *parts: _in_floats(singular_values, *parts)}


_ELIMINATIONS = {'inverse': 4, 'det': 2, 'det sign': 2, 'rank': 2, 'pinv': 8, 'pow': 40, 'spectral_norm': 40, 'eigenvalues': 40}


_FUNCTIONS = ('exp', 'log', 'sigmoid', 'tanh', 'softmax', 'sin', 'cos', 'gamma', 'factorial')


_EXACT = {'transpose', 'rank', 'diagonal', 'diag', 'identity', 'zero', 'ones', 'unit', 'entry', 'row', 'column', 'member', 'block', 'abs', 'relu', 'sign', 'det sign', 'step', 'fails'}


class _Evaluation:

    def __init__(self, formula: Formula, data: dict[str, Array], budget: float) -> None:
        self.formula, self.data, self.budget, self.count = (formula, data, budget, count(100))
        self.like = range(4 if any((step[0] in _ELIMINATIONS for step in formula)) else 2)

    def spend(self, work: float) -> None:
        self.budget -= len(self.like) * work * (1 + (getcontext().prec / 130) ** 2)
        if self.budget < 0:
            raise OverBudget

    def read(self, name: str) -> Array:
        A = np.atleast_2d(self.data[name]).astype(float)
        self.spend(10 * A.size)
        alike = A.ndim == 2 and min(A.shape) > 1 and (spread(A) < BALANCED)
        exact, size = (_each(Decimal, A), _each(Decimal, np.maximum(abs(A), alike * root_mean_square(A) * (A != 0))))
        return np.stack([exact, exact, *(exact + size * noise(A, next(self.count), -16) for _ in self.like[2:])])

    def multiplied(self, parts: list[Array]) -> Array:
        """The cheapest pair first."""
        chain = [A for A in parts if A[0].size > 1]
        while len(chain) > 1:
            work, at = min(((A.shape[1] * B[0].size, at) for at, (A, B) in enumerate(zip(chain, chain[1:]))))
            self.spend(work)
            chain[at:at + 2] = [chain[at] @ chain[at + 1]]
        return prod([A for A in parts if A[0].size == 1] + chain)

    def looped(self, name: str, known: dict[int, Array], body: int, index: int, *ends: int) -> Array:
        varying = {index}
        for at, (_, *operands) in enumerate(self.formula):
            varying |= {at} if varying.intersection(operands) else set()
        start, stop, *size = (self.value(end, known) for end in ends)
        total = constant(np.full(list(map(_whole, size)), name == 'product'), start)
        for i in range(_whole(start), _whole(stop) + 1):
            known = {at: A for at, A in known.items() if at not in varying} | {index: constant(i, self.like)}
            total = (np.add if name == 'sum' else np.multiply)(total, self.value(body, known))
        return total

    def computed(self, name: str, operands: list[Any], known: dict[int, Array]) -> Array:
        if name == 'symbol':
            return self.read(*operands)
        if name in ('number', 'pi'):
            number = reduce(Decimal.__truediv__, map(Decimal, operands)) if operands else circle(getcontext().prec)
            return constant(0, self.like) + number
        if name in ('sum', 'product'):
            return self.looped(name, known, *operands)
        parts = [self.value(at, known) if isinstance(at, int) else at for at in operands]
        if name == 'mul':
            return self.multiplied(parts)
        if name == 'fails':
            return _in_floats(lambda *arrays: fails(parts[0], *arrays), *parts[1:])
        if name == 'linear':
            self.spend(50 + prod((A[0].size for A in parts[1:])))
            return np.stack([eval(parts[0], {'np': np, 'x': copies}) for copies in zip(*parts[1:])])
        if name not in OPERATIONS:
            raise OverBudget
        size = [_whole(n) for n in parts] if name in ('identity', 'zero', 'ones') else parts[0].shape[1:]
        each = _ELIMINATIONS.get(name, 0) * min(size) + (max(size) if name == 'diag' else 2)
        if name.startswith(_FUNCTIONS) or (name in ('entrywise_pow', 'norm') and parts[1][0].item() % 1):
            each = (30 if name.endswith(('gamma', 'factorial')) else 4) * getcontext().prec
        self.spend(50 + (0 if name in ('entry', 'row', 'member') else prod(size) * each))
        return OPERATIONS[name](*parts)

    def value(self, at: int, known: dict[int, Array]) -> Array:
        if at not in known:
            name, *operands = self.formula[at]
            A = self.computed(name, operands, known)
            known[at] = A if name in _EXACT else shaken(A, next(self.count))
        return known[at]


def precise_values(formula: Formula, data: dict[str, Array], budget: float) -> list[Array] | None:
    """The results rounded to floats, or None if they would take more multiplications than the budget."""
    evaluation = _Evaluation(formula, data, budget)
    sizes = [np.shape(data[step[1]]) or (1,) for step in formula if step[0] == 'symbol' and step[1] in data]
    copies = len(evaluation.like)
    if not formula or copies * sum((prod(size) * (10 + min(size) * (copies > 2)) for size in sizes)) > budget:
        return None
    for digits in (60, 150, 450, 1500):
        with localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Overflow])):
            known: dict[int, Array] = {}
            try:
                return [settled(evaluation.value(at, known))[0].astype(float) for at in formula[-1][1:]]
            except TooFewDigits:
                continue
            except OverBudget:
                break
    return None


FAILURES = (DeriveError, ArithmeticError, ValueError)


_RATIONAL = {'symbol', 'number', 'add', 'mul', 'hadamard', 'transpose', 'inverse', 'entrywise_pow', 'trace', 'diag', 'diagonal', 'identity', 'ones', 'results'}


def is_plainly_accurate(result: Watched, inputs: list[Array]) -> bool:
    """Estimates of norms grow pessimistic with the size of the matrices."""
    if result.loss < 100000.0 or result.loss < 100000.0 * max((min(A.shape) for A in inputs if np.ndim(A)), default=1):
        return True
    return result.fit is not None and result.loss < 1000.0 * result.fit.growth and result.fit.is_stable()


def _flat(results: list[Array]) -> Array:
    return np.concatenate(list(map(np.ravel, results)))


def _off_diagonal(A: Array) -> Array:
    """The size beside which an entry of a square matrix may be round-off, as a correlation of 1e-16 is."""
    if np.ndim(A) < 2 or A.shape[0] != A.shape[1]:
        return 0 * A
    return np.outer(*[np.sqrt(np.abs(A.diagonal()))] * 2)


def _nearby(A: Array, shaker: Shaker, keep_rank: bool) -> Array:
    """Data that differ by about 1e-10. A whole number stays, as it may be an index or an exponent."""
    if not np.ndim(A) or not keep_rank or min(A.shape) == 1 or (A.ndim == 3):
        return shaker.shaken(A, 2.0 ** (-33)) if np.ndim(A) or A % 1 else A
    if len(A) <= A.shape[1]:
        return A if len(A) == A.shape[1] else _nearby(A.T, shaker, keep_rank).T
    norms = np.abs(A).max(axis=0) + UNDERFLOW
    return A + A / norms @ shaker.noise(np.outer(norms, norms)) * norms * 2.0 ** (-33)


def _generic(A: Array, random: np.random.Generator) -> Array:
    """Other data, near 1 in size. A square matrix keeps its symmetry, its definiteness and its zeros."""
    if np.ndim(A) == 2 and A.shape[0] == A.shape[1]:
        scales = random.uniform(1, 2, len(A)) / np.sqrt(np.abs(A.diagonal()))
        A = A * np.outer(scales, scales)
        return A if spread(A) < BALANCED else A * np.nan
    return random.normal(size=A.shape) if np.ndim(A) else random.uniform(1, 2)


def confirmed(body: Any, formula: Formula, inputs: list[Array], found: list[Array], precise: Callable[[float], Any]) -> list[Array]:
    """The results if a run with other round-off agrees, or if their conditioning explains the difference.

    Otherwise they are computed again in decimal arithmetic.
    """
    value, operations = (_flat(found), {step[0] for step in formula})
    has_rank, first = (bool(operations & {'pinv', 'rank'}), Shaker(0))

    def rerun(step: Any, data: list[Array]) -> Array:
        with suppress(*FAILURES):
            return _flat([part.value for part in watch(body, step)(data)])
        return value * np.nan
    allowed = np.abs(value) * min(1e-11 * value.size, 1e-06) + UNDERFLOW
    error = abs(rerun(first, inputs) - value)
    if operations & {'sign', 'step'}:
        error = np.maximum(error, abs(rerun(Shaker(1), inputs) - value))
    if (error <= allowed).all() and (not (first.is_blind or has_rank)):
        return found
    if (results := precise(PATIENT if sum(map(np.size, inputs)) < 200 else QUICK)):
        return list(results)
    allowed += 1e-09 * abs(value) + 1e-12 * _flat(list(map(_off_diagonal, found)))
    for shaker in map(Shaker, (2, 4, 6)):
        error = np.maximum(error, abs(rerun(shaker, inputs) - value))
        if not (error <= allowed).all():
            data = [_nearby(x, shaker, has_rank) for x in inputs]
            allowed = np.fmax(allowed, abs(rerun(estimated, data) - value) / 500)
        if (error <= allowed).all():
            return found
    if operations <= _RATIONAL and len(found) == 1:
        data = list(map(_generic, inputs, [np.random.default_rng(0)] * len(inputs)))
        other = rerun(estimated, data)
        noise = np.max([abs(rerun(Shaker(seed), data) - other) for seed in (0, 2, 4)], axis=0)
        vanishes = (abs(other) <= 1000 * noise) & (noise < 1e-07) & (abs(value) <= 1000 * error)
        if (vanishes | (error <= allowed)).all():
            return [np.where(vanishes, 0, value).reshape(np.shape(found[0]))]
    if (results := precise(PATIENT)):
        return list(results)
    cause = 'round-off swamps the result, and the data are too large to redo it with more digits'
    raise DeriveError(f'{cause}. Centre and rescale them, or rewrite what cancels')


NO_VALUE = 'it overflows, divides by zero, or takes the root or logarithm of a negative number'


class DataCheck(NamedTuple):
    """What the data must meet. `body` and `formula` count the failures."""
    text: str
    blame: str
    needs: tuple[str, ...]
    body: Callable[..., Array]
    formula: Formula

    def check(self, values: dict[str, Array]) -> None:
        with suppress(*FAILURES):
            if not self.body(*(values[name] for name in self.needs)):
                return
        with suppress(*FAILURES):
            if (found := precise_values(self.formula, values, PATIENT)) and (not found[0].item()):
                return
        raise DeriveError(f'the data contradict {self.text}', self.blame)


def _result(value: Array, axes: int, inputs: list[Array]) -> Array:
    A = np.asarray(value, dtype=float)
    if not is_finite(A):
        raise FloatingPointError
    if axes == 0:
        return A.item()
    if A.size < 1000 or not A.flags.writeable or any((np.may_share_memory(A, given) for given in inputs)):
        A = A.copy()
    return A.ravel() if axes == 1 else A


def checked(axes: Any, formula: Formula, sums: list[Size], conditions: list[DataCheck], /, **arguments: Argument) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Make generated source a function of users' data. `axes` counts the axes of each result.

    With no formula the source is a textbook recipe, whose round-off is left as it is.
    """
    parameters = [name for name, argument in arguments.items() if argument.absent != 'ignored']
    names = taken(arguments)

    def decorate(body: Callable[..., Array]) -> Callable[..., Array]:
        run = watch(body, estimated)

        def evaluate(values: dict[str, Array], inputs: list[Array]) -> list[Array]:
            try:
                results = run(inputs)
            except FAILURES:
                for name in parameters:
                    require(values[name], arguments[name].implied, name)
                with suppress(*FAILURES):
                    if (found := precise_values(formula, values, PATIENT)) and all(map(is_finite, found)):
                        return found
                raise
            found = [part.value for part in results]
            for part in results if formula else ():
                if not is_plainly_accurate(part, inputs):
                    return confirmed(body, formula, inputs, found, partial(precise_values, formula, values))
            return found

        @wraps(body)
        def solver(*ordered: Any, **data: Any) -> Array:
            if ordered and (len(ordered) > len(parameters) or data.keys() & parameters[:len(ordered)]):
                raise DeriveError(f'too many arguments. The solver takes {names}')
            with np.errstate(all='ignore'):
                values = read_arguments(arguments, sums, dict(zip(parameters, ordered), **data) if ordered else data)
                for condition in conditions:
                    if values.keys() >= set(condition.needs):
                        condition.check(values)
                inputs = [values[name] for name in parameters]
                try:
                    found = evaluate(values, inputs)
                    if isinstance(axes, tuple):
                        return tuple((_result(part, count, inputs) for part, count in zip(found, axes)))
                    return _result(found[0], axes, inputs)
                except DeriveError as error:
                    raise DeriveError(error.cause, error.place or names) from None
                except FAILURES as error:
                    cause = NO_VALUE if isinstance(error, ArithmeticError) else error
                    raise DeriveError(f'the formula has no finite value here: {cause}', names) from None
        return solver
    return decorate


def also(keyword: str, other: Callable[..., Array]) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Let a solver hand over to another when it is given a defined symbol in place of its parts."""
    return lambda usual: wraps(usual)(lambda *ordered, **data: (other if keyword in data else usual)(*ordered, **data))


@checked(
    0,
    (('number', '-1', '1'), ('symbol', 'n'), ('number', '2', '1'), ('entrywise_pow', 2, 0), ('number', '1', '1'), ('mul', 1, 3, 4), ('log', 2), ('pi',), ('log', 7), ('symbol', 'sigma'), ('log', 9), ('mul', 2, 10, 4), ('add', 6, 8, 11), ('mul', 0, 5, 12, 4), ('entrywise_pow', 9, 2), ('mul', 2, 14, 4), ('entrywise_pow', 15, 0), ('ones', 1, 4), ('transpose', 17), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'beta'), ('mul', 0, 20, 21), ('add', 19, 22), ('entrywise_pow', 23, 2), ('mul', 18, 24), ('mul', 0, 16, 25, 4), ('add', 13, 26), ('results', 27)),
    [],
    [],
    X=Argument(('n', 'd'), ('full column rank',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    beta=Argument(('d', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def gaussian_noise_log_likelihood_beta(X, y, beta, sigma):
    n = y.shape[0]
    T = -n * (np.log(2) + np.log(np.pi) + 2 * np.log(sigma)) / 2
    return T - ((y - X @ beta) ** 2).sum() / (2 * sigma ** 2)


@checked(
    1,
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('number', '-1', '1'), ('entrywise_pow', 2, 3), ('symbol', 'X'), ('transpose', 5), ('symbol', 'y'), ('symbol', 'beta'), ('mul', 3, 5, 8), ('add', 7, 9), ('mul', 4, 6, 10), ('results', 11)),
    [],
    [],
    X=Argument(('n', 'd'), ('full column rank',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    beta=Argument(('d', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def gaussian_noise_gradient_beta(X, y, beta, sigma):
    return X.T @ (y - X @ beta) / sigma ** 2


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('n', 'd'), (), ('full column rank',), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('n', 'd'), ('full column rank',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('n', 'd'), (), ('full column rank',), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('n', 'd'), ('full column rank',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    0,
    (('number', '-1', '1'), ('symbol', 'm'), ('number', '2', '1'), ('entrywise_pow', 2, 0), ('number', '1', '1'), ('mul', 1, 3, 4), ('log', 2), ('pi',), ('log', 7), ('symbol', 'sigma'), ('log', 9), ('mul', 2, 10, 4), ('add', 6, 8, 11), ('mul', 0, 5, 12, 4), ('entrywise_pow', 9, 2), ('mul', 2, 14, 4), ('entrywise_pow', 15, 0), ('mul', 0, 16, 4), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 0, 19, 20), ('add', 18, 21), ('norm', 22, 2), ('entrywise_pow', 23, 2), ('mul', 17, 24, 4), ('add', 13, 25), ('results', 26)),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def gaussian_noise_log_likelihood_w(X, y, w, sigma):
    m = y.shape[0]
    T = -m * (np.log(2) + np.log(np.pi) + 2 * np.log(sigma)) / 2
    return T - norm(y - X @ w, 2) ** 2 / (2 * sigma ** 2)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def gaussian_noise_mle_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def gaussian_noise_mle_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def gaussian_noise_mle_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def gaussian_noise_mle_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('number', '3', '1'), ('symbol', 'n'), ('number', '1', '1'), ('ones', 1, 2), ('symbol', 't'), ('hadamard', 4, 4), ('number', '2', '1'), ('pi',), ('mul', 6, 7, 4), ('sin', 8), ('block', 0, 3, 5, 9), ('transpose', 10), ('mul', 11, 10), ('inverse', 12), ('symbol', 'y'), ('mul', 13, 11, 14), ('results', 15)),
    [],
    [],
    t=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_2(t, y):
    n = t.shape[0]
    T = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    F = least_squares(T, name='t')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    t=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_2_cholesky(t, y):
    n = t.shape[0]
    T = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    R = cholesky(T.T @ T, 't')
    return solve_upper(R, solve_lower(R.T, T.T @ y))


@checked(
    1,
    (),
    [],
    [],
    t=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_2_qr(t, y):
    n = t.shape[0]
    A = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    Q, R = qr(A, 't')
    return solve_upper(R, Q.T @ y)


def _gaussian_noise_mle_beta_2_svd_check_1(t, n):
    n = int(n)
    T = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    return fails('full column rank', T)


@checked(
    1,
    (),
    [],
    [
        DataCheck('the assumption that [1_n, t ⊙ t, sin(2 π t)] is "full column rank"', 't', ('t', 'n'), _gaussian_noise_mle_beta_2_svd_check_1, (('number', '3', '1'), ('symbol', 'n'), ('number', '1', '1'), ('ones', 1, 2), ('symbol', 't'), ('hadamard', 4, 4), ('number', '2', '1'), ('pi',), ('mul', 6, 7, 4), ('sin', 8), ('block', 0, 3, 5, 9), ('fails', 'full column rank', 10), ('results', 11))),],
    t=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def gaussian_noise_mle_beta_2_svd(t, y):
    n = t.shape[0]
    A = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    U, s, V = svd(A, 't')
    return V @ (U.T @ y / s)


@checked(
    0,
    (('number', '1', '2'), ('symbol', 'y'), ('transpose', 1), ('mul', 0, 2, 1), ('number', '-1', '1'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 4, 2, 5, 6), ('transpose', 6), ('transpose', 5), ('mul', 0, 8, 9, 5, 6), ('add', 3, 7, 10), ('results', 11)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def normal_equations_expand(X, y, w):
    T = X @ w
    return 1 / 2 * (y.T @ y).item() - (y.T @ T).item() + 1 / 2 * (w.T @ (X.T @ T)).item()


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 'w'), ('mul', 0, 2), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 4, 5), ('add', 3, 6), ('mul', 1, 7), ('results', 8)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def normal_equations_gradient_w(X, y, w):
    return X.T @ (X @ w - y)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 'w'), ('mul', 0, 2), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 4, 5), ('add', 3, 6), ('mul', 1, 7), ('results', 8)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def normal_equations_gradient_w_2(X, y, w):
    return X.T @ (X @ w - y)


@checked(
    2,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('results', 2)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
)
def normal_equations_hessian_w(X):
    return X.T @ X


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('symbol', 'X'), ('pinv', 0), ('symbol', 'y'), ('mul', 1, 2), ('results', 3)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_2(X, y):
    F = pseudoinverse(X, 'X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_2_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_2_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def normal_equations_minimize_w_2_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def projection_solve_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def projection_solve_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def projection_solve_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def projection_solve_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def factorisations_solve_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def factorisations_solve_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def factorisations_solve_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def factorisations_solve_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


def _factorisations_solve_w_2_check_1(X, R, n, m):
    T = np.abs(X)
    T_2 = np.abs(R)
    return fails('equal', X.T @ X, R.T @ R, T.T @ T + T_2.T @ T_2)


@checked(
    1,
    (('symbol', 'R'), ('inverse', 0), ('transpose', 1), ('symbol', 'X'), ('transpose', 3), ('symbol', 'y'), ('mul', 1, 2, 4, 5), ('results', 6)),
    [],
    [
        DataCheck('the hypothesis X^T X = R^T R', 'X, R', ('X', 'R', 'n', 'm'), _factorisations_solve_w_2_check_1, (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'R'), ('transpose', 3), ('mul', 4, 3), ('abs', 0), ('transpose', 6), ('mul', 7, 6), ('abs', 3), ('transpose', 9), ('mul', 10, 9), ('add', 8, 11), ('fails', 'equal', 2, 5, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular',), ('invertible',), 'error'),
)
def factorisations_solve_w_2(X, y, R):
    F = triangular_solver(R, 'R')
    return F.solve(F.T.solve(X.T @ y))


def _factorisations_solve_w_2_cholesky_check_1(X, R, n, m):
    T = np.abs(X)
    T_2 = np.abs(R)
    return fails('equal', X.T @ X, R.T @ R, T.T @ T + T_2.T @ T_2)


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X^T X = R^T R', 'X, R', ('X', 'R', 'n', 'm'), _factorisations_solve_w_2_cholesky_check_1, (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'R'), ('transpose', 3), ('mul', 4, 3), ('abs', 0), ('transpose', 6), ('mul', 7, 6), ('abs', 3), ('transpose', 9), ('mul', 10, 9), ('add', 8, 11), ('fails', 'equal', 2, 5, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular',), ('invertible',), 'error'),
)
def factorisations_solve_w_2_cholesky(X, y, R):
    F = triangular_solver(R, 'R')
    return F.solve(F.T.solve(X.T @ y))


def _factorisations_solve_w_2_qr_check_1(X, R, n, m):
    T = np.abs(X)
    T_2 = np.abs(R)
    return fails('equal', X.T @ X, R.T @ R, T.T @ T + T_2.T @ T_2)


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X^T X = R^T R', 'X, R', ('X', 'R', 'n', 'm'), _factorisations_solve_w_2_qr_check_1, (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'R'), ('transpose', 3), ('mul', 4, 3), ('abs', 0), ('transpose', 6), ('mul', 7, 6), ('abs', 3), ('transpose', 9), ('mul', 10, 9), ('add', 8, 11), ('fails', 'equal', 2, 5, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible'), (), 'error'),
)
def factorisations_solve_w_2_qr(X, y, R):
    Q, R_2 = qr(R, 'R')
    T = Q.T.T @ triangular_solver(R_2, 'R').T.solve(X.T @ y)
    return solve_upper(R_2, Q.T @ T)


def _factorisations_solve_w_2_svd_check_1(X, R, n, m):
    T = np.abs(X)
    T_2 = np.abs(R)
    return fails('equal', X.T @ X, R.T @ R, T.T @ T + T_2.T @ T_2)


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X^T X = R^T R', 'X, R', ('X', 'R', 'n', 'm'), _factorisations_solve_w_2_svd_check_1, (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'R'), ('transpose', 3), ('mul', 4, 3), ('abs', 0), ('transpose', 6), ('mul', 7, 6), ('abs', 3), ('transpose', 9), ('mul', 10, 9), ('add', 8, 11), ('fails', 'equal', 2, 5, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible'), (), 'error'),
)
def factorisations_solve_w_2_svd(X, y, R):
    U, s, V = svd(R, 'R', True)
    T = U.T.T @ Diagonal(1 / s).T.solve(V.T @ (X.T @ y))
    return V @ (U.T @ T / s)


def _factorisations_solve_w_3_check_1(X, Q, R, m, n):
    return fails('equal', X, Q @ R, np.abs(X) + np.abs(Q) @ np.abs(R))


@checked(
    1,
    (('symbol', 'R'), ('inverse', 0), ('symbol', 'Q'), ('transpose', 2), ('symbol', 'y'), ('mul', 1, 3, 4), ('results', 5)),
    [],
    [
        DataCheck('the hypothesis X = Q R', 'X, Q, R', ('X', 'Q', 'R', 'm', 'n'), _factorisations_solve_w_3_check_1, (('symbol', 'X'), ('symbol', 'Q'), ('symbol', 'R'), ('mul', 1, 2), ('abs', 0), ('abs', 1), ('abs', 2), ('mul', 5, 6), ('add', 4, 7), ('fails', 'equal', 0, 3, 8), ('results', 9))),],
    y=Argument(('m', 1), (), (), 'error'),
    Q=Argument(('m', 'n'), ('orthonormal columns',), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular',), ('invertible',), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'ignored'),
)
def factorisations_solve_w_3(y, Q, R):
    F = triangular_solver(R, 'R')
    return F.solve(Q.T @ y)


def _factorisations_solve_w_3_cholesky_check_1(X, Q, R, m, n):
    return fails('equal', X, Q @ R, np.abs(X) + np.abs(Q) @ np.abs(R))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X = Q R', 'X, Q, R', ('X', 'Q', 'R', 'm', 'n'), _factorisations_solve_w_3_cholesky_check_1, (('symbol', 'X'), ('symbol', 'Q'), ('symbol', 'R'), ('mul', 1, 2), ('abs', 0), ('abs', 1), ('abs', 2), ('mul', 5, 6), ('add', 4, 7), ('fails', 'equal', 0, 3, 8), ('results', 9))),],
    y=Argument(('m', 1), (), (), 'error'),
    Q=Argument(('m', 'n'), ('orthonormal columns',), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular',), ('invertible',), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'ignored'),
)
def factorisations_solve_w_3_cholesky(y, Q, R):
    F = triangular_solver(R, 'R')
    return F.solve(Q.T @ y)


def _factorisations_solve_w_3_qr_check_1(X, Q, R, m, n):
    return fails('equal', X, Q @ R, np.abs(X) + np.abs(Q) @ np.abs(R))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X = Q R', 'X, Q, R', ('X', 'Q', 'R', 'm', 'n'), _factorisations_solve_w_3_qr_check_1, (('symbol', 'X'), ('symbol', 'Q'), ('symbol', 'R'), ('mul', 1, 2), ('abs', 0), ('abs', 1), ('abs', 2), ('mul', 5, 6), ('add', 4, 7), ('fails', 'equal', 0, 3, 8), ('results', 9))),],
    y=Argument(('m', 1), (), (), 'error'),
    Q=Argument(('m', 'n'), ('orthonormal columns',), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible'), (), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'ignored'),
)
def factorisations_solve_w_3_qr(y, Q, R):
    Q_2, R_2 = qr(R, 'R')
    return solve_upper(R_2, Q_2.T @ (Q.T @ y))


def _factorisations_solve_w_3_svd_check_1(X, Q, R, m, n):
    return fails('equal', X, Q @ R, np.abs(X) + np.abs(Q) @ np.abs(R))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the hypothesis X = Q R', 'X, Q, R', ('X', 'Q', 'R', 'm', 'n'), _factorisations_solve_w_3_svd_check_1, (('symbol', 'X'), ('symbol', 'Q'), ('symbol', 'R'), ('mul', 1, 2), ('abs', 0), ('abs', 1), ('abs', 2), ('mul', 5, 6), ('add', 4, 7), ('fails', 'equal', 0, 3, 8), ('results', 9))),],
    y=Argument(('m', 1), (), (), 'error'),
    Q=Argument(('m', 'n'), ('orthonormal columns',), (), 'error'),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible'), (), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'ignored'),
)
def factorisations_solve_w_3_svd(y, Q, R):
    U, s, V = svd(R, 'R', True)
    return V @ (U.T @ (Q.T @ y) / s)


@checked(
    1,
    (('symbol', 'V'), ('symbol', 'Sigma'), ('diagonal', 1), ('symbol', 'U'), ('transpose', 3), ('singular values', 2, 0, 4), ('diag', 5), ('pinv', 6), ('symbol', 'y'), ('mul', 0, 7, 4, 8), ('results', 9)),
    [],
    [],
    U=Argument(('m', 'n'), ('orthonormal columns',), (), 'error'),
    Sigma=Argument(('n', 'n'), ('diagonal',), (), 'error'),
    V=Argument(('n', 'n'), ('orthonormal columns',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def factorisations_simplify(U, Sigma, V, y):
    T = pseudo_reciprocal(singular_values(diagonal(Sigma), V, U.T))
    return V @ (T * (U.T @ y))


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'lambda_'), ('symbol', 'n'), ('identity', 4, 4), ('mul', 3, 5), ('add', 2, 6), ('inverse', 7), ('symbol', 'y'), ('mul', 8, 1, 9), ('results', 10)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _ridge_map_w_from_lambda_(X, y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@also('lambda_', _ridge_map_w_from_lambda_)
@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 3, 4), ('symbol', 'tau'), ('entrywise_pow', 6, 4), ('number', '-1', '1'), ('entrywise_pow', 7, 8), ('number', '1', '1'), ('mul', 5, 9, 10), ('symbol', 'n'), ('identity', 12, 12), ('mul', 11, 13), ('add', 2, 14), ('inverse', 15), ('symbol', 'y'), ('mul', 16, 1, 17), ('results', 18)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def ridge_map_w(X, y, sigma, tau):
    lambda_ = sigma ** 2 / tau ** 2
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _ridge_map_w_cholesky_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@also('lambda_', _ridge_map_w_cholesky_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def ridge_map_w_cholesky(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, sigma, tau')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _ridge_map_w_qr_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    Q, R = qr(A, 'X')
    return solve_upper(R, Q.T @ b)


@also('lambda_', _ridge_map_w_qr_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def ridge_map_w_qr(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    Q, R = qr(A, 'X')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _ridge_map_w_svd_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    U, s, V = svd(A, 'X')
    return V @ (U.T @ b / s)


@also('lambda_', _ridge_map_w_svd_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def ridge_map_w_svd(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    U, s, V = svd(A, 'X')
    return V @ (U.T @ b / s)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_a(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_a_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_a_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_a_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('symbol', 'X'), ('pinv', 0), ('symbol', 'y'), ('mul', 1, 2), ('results', 3)),
    [],
    [],
    X=Argument(('m', 'n'), ('rank deficient',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_c(X, y):
    F = pseudoinverse(X, 'X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('rank deficient',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_c_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('rank deficient',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_c_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('rank deficient',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def self_test_question_c_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'lambda_'), ('symbol', 'n'), ('identity', 4, 4), ('mul', 3, 5), ('add', 2, 6), ('inverse', 7), ('symbol', 'y'), ('mul', 8, 1, 9), ('results', 10)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _self_test_question_d_from_lambda_(X, y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@also('lambda_', _self_test_question_d_from_lambda_)
@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 3, 4), ('symbol', 'tau'), ('entrywise_pow', 6, 4), ('number', '-1', '1'), ('entrywise_pow', 7, 8), ('number', '1', '1'), ('mul', 5, 9, 10), ('symbol', 'n'), ('identity', 12, 12), ('mul', 11, 13), ('add', 2, 14), ('inverse', 15), ('symbol', 'y'), ('mul', 16, 1, 17), ('results', 18)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def self_test_question_d(X, y, sigma, tau):
    lambda_ = sigma ** 2 / tau ** 2
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _self_test_question_d_cholesky_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@also('lambda_', _self_test_question_d_cholesky_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def self_test_question_d_cholesky(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, sigma, tau')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _self_test_question_d_qr_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    Q, R = qr(A, 'X')
    return solve_upper(R, Q.T @ b)


@also('lambda_', _self_test_question_d_qr_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def self_test_question_d_qr(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    Q, R = qr(A, 'X')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    lambda_=Argument((), ('nonnegative',), (), 'error'),
)
def _self_test_question_d_svd_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    U, s, V = svd(A, 'X')
    return V @ (U.T @ b / s)


@also('lambda_', _self_test_question_d_svd_from_lambda_)
@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def self_test_question_d_svd(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(y, np.zeros((n, 1)))
    U, s, V = svd(A, 'X')
    return V @ (U.T @ b / s)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 's'), ('number', '1', '1'), ('symbol', 'n'), ('ones', 3, 4), ('mul', 2, 5), ('hadamard', 6, 0), ('mul', 1, 7), ('inverse', 8), ('symbol', 'y'), ('hadamard', 2, 10), ('mul', 9, 1, 11), ('results', 12)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    s=Argument(('m', 1), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w(X, y, s):
    F = least_squares(Weighted(X, Diagonal(s)), name='X, s')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    s=Argument(('m', 1), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_cholesky(X, y, s):
    R = cholesky(product(X.T, Diagonal(s), X), 'X, s')
    return solve_upper(R, solve_lower(R.T, X.T @ (s * y)))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    s=Argument(('m', 1), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_qr(X, y, s):
    A = whiten(Weighted(X, Diagonal(s)), 'X, s')
    b = whiten(Weighted(y, Diagonal(s)), 'X, s')
    Q, R = qr(A, 'X, s')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    s=Argument(('m', 1), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_svd(X, y, s):
    A = whiten(Weighted(X, Diagonal(s)), 'X, s')
    b = whiten(Weighted(y, Diagonal(s)), 'X, s')
    U, s_2, V = svd(A, 'X, s')
    return V @ (U.T @ b / s_2)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 'Sigma'), ('inverse', 2), ('mul', 1, 3, 0), ('inverse', 4), ('symbol', 'y'), ('mul', 5, 1, 3, 6), ('results', 7)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    Sigma=Argument(('m', 'm'), (), ('positive definite',), 'error'),
)
def weighted_least_squares_mle_w_2(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    F = least_squares(Weighted(X, C), name='X, Sigma')
    return F.solve(y)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    Sigma=Argument(('m', 'm'), ('positive definite',), (), 'error'),
)
def weighted_least_squares_mle_w_2_cholesky(X, y, Sigma):
    R = cholesky(Sigma, 'Sigma')
    T = product(X.T, triangular_solver(R, 'Sigma'), triangular_solver(R, 'Sigma').T, X)
    R_2 = cholesky(T, 'X, Sigma')
    T_2 = solve_lower(R_2.T, X.T @ solve_upper(R, solve_lower(R.T, y)))
    return solve_upper(R_2, T_2)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    Sigma=Argument(('m', 'm'), (), ('positive definite',), 'error'),
)
def weighted_least_squares_mle_w_2_qr(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    A = whiten(Weighted(X, C), 'X, Sigma')
    b = whiten(Weighted(y, C), 'X, Sigma')
    Q, R = qr(A, 'X, Sigma')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    Sigma=Argument(('m', 'm'), (), ('positive definite',), 'error'),
)
def weighted_least_squares_mle_w_2_svd(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    A = whiten(Weighted(X, C), 'X, Sigma')
    b = whiten(Weighted(y, C), 'X, Sigma')
    U, s, V = svd(A, 'X, Sigma')
    return V @ (U.T @ b / s)


@checked(
    1,
    (('symbol', 'sigma_1'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('number', '-1', '1'), ('entrywise_pow', 2, 3), ('symbol', 'X_1'), ('transpose', 5), ('mul', 4, 6, 5), ('symbol', 'sigma_2'), ('entrywise_pow', 8, 1), ('entrywise_pow', 9, 3), ('symbol', 'X_2'), ('transpose', 11), ('mul', 10, 12, 11), ('add', 7, 13), ('inverse', 14), ('symbol', 'y_1'), ('mul', 4, 6, 16), ('symbol', 'y_2'), ('mul', 10, 12, 18), ('add', 17, 19), ('mul', 15, 20), ('results', 21)),
    [],
    [],
    X_1=Argument(('m_1', 'n'), ('full column rank',), (), 'error'),
    X_2=Argument(('m_2', 'n'), (), (), 'error'),
    y_1=Argument(('m_1', 1), (), (), 'error'),
    y_2=Argument(('m_2', 1), (), (), 'error'),
    sigma_1=Argument((), ('positive',), (), 'error'),
    sigma_2=Argument((), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_3(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    F = least_squares(X_1, Weighted(X_2, scale=sigma_1 ** 2 / sigma_2 ** 2), name='X_1, X_2')
    return F.solve(y_1, y_2)


@checked(
    1,
    (),
    [],
    [],
    X_1=Argument(('m_1', 'n'), ('full column rank',), (), 'error'),
    X_2=Argument(('m_2', 'n'), (), (), 'error'),
    y_1=Argument(('m_1', 1), (), (), 'error'),
    y_2=Argument(('m_2', 1), (), (), 'error'),
    sigma_1=Argument((), ('positive',), (), 'error'),
    sigma_2=Argument((), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_3_cholesky(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2
    T_2 = sigma_2 ** 2
    R = cholesky(X_1.T @ X_1 / T + X_2.T @ X_2 / T_2, 'sigma_1, X_1, sigma_2, X_2')
    T_3 = solve_lower(R.T, X_1.T @ y_1 / T + X_2.T @ y_2 / T_2)
    return solve_upper(R, T_3)


@checked(
    1,
    (),
    [],
    [],
    X_1=Argument(('m_1', 'n'), ('full column rank',), (), 'error'),
    X_2=Argument(('m_2', 'n'), (), (), 'error'),
    y_1=Argument(('m_1', 1), (), (), 'error'),
    y_2=Argument(('m_2', 1), (), (), 'error'),
    sigma_1=Argument((), ('positive',), (), 'error'),
    sigma_2=Argument((), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_3_qr(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2 / sigma_2 ** 2
    A = stack(X_1, whiten(Weighted(X_2, scale=T), 'X_1, X_2'))
    b = stack(y_1, whiten(Weighted(y_2, scale=T), 'X_1, X_2'))
    Q, R = qr(A, 'X_1, X_2')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X_1=Argument(('m_1', 'n'), ('full column rank',), (), 'error'),
    X_2=Argument(('m_2', 'n'), (), (), 'error'),
    y_1=Argument(('m_1', 1), (), (), 'error'),
    y_2=Argument(('m_2', 1), (), (), 'error'),
    sigma_1=Argument((), ('positive',), (), 'error'),
    sigma_2=Argument((), ('positive',), (), 'error'),
)
def weighted_least_squares_mle_w_3_svd(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2 / sigma_2 ** 2
    A = stack(X_1, whiten(Weighted(X_2, scale=T), 'X_1, X_2'))
    b = stack(y_1, whiten(Weighted(y_2, scale=T), 'X_1, X_2'))
    U, s, V = svd(A, 'X_1, X_2')
    return V @ (U.T @ b / s)


@checked(
    0,
    (('symbol', 'm'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 1, 4, 5), ('add', 3, 6), ('number', '2', '1'), ('norm', 7, 8), ('entrywise_pow', 9, 8), ('number', '1', '1'), ('mul', 2, 10, 11), ('results', 12)),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def noise_variance_mle_sigma_2(X, y, w):
    m = y.shape[0]
    return norm(y - X @ w, 2) ** 2 / m


@checked(
    0,
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('symbol', 'm'), ('number', '-1', '1'), ('symbol', 'n'), ('number', '1', '1'), ('mul', 4, 5, 6), ('add', 3, 7), ('mul', 2, 8, 6), ('results', 9)),
    [],
    [],
    m=Argument((), ('positive', 'integer'), (), 'error'),
    n=Argument((), ('positive', 'integer'), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def noise_variance_simplify(m, n, sigma):
    return sigma ** 2 * (m - n)


@checked(
    1,
    (('symbol', 'w'), ('results', 0)),
    [],
    [],
    w=Argument(('n', 1), (), (), 'error'),
)
def bias_and_covariance_simplify(w):
    return w


@checked(
    2,
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('symbol', 'X'), ('transpose', 3), ('mul', 4, 3), ('inverse', 5), ('mul', 2, 6), ('results', 7)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bias_and_covariance_simplify_2(X, sigma):
    n = X.shape[1]
    F = least_squares(X, name='X')
    G = F.gram()
    return sigma ** 2 * G.solve(np.eye(n))


def _bias_and_covariance_simplify_3_check_1(B, X, n, m):
    n = int(n)
    return fails('equal', B @ X, np.zeros((n, n)), np.abs(B) @ np.abs(X))


@checked(
    2,
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('symbol', 'X'), ('transpose', 3), ('mul', 4, 3), ('inverse', 5), ('symbol', 'B'), ('transpose', 7), ('mul', 7, 8), ('add', 6, 9), ('mul', 2, 10), ('results', 11)),
    [],
    [
        DataCheck('the hypothesis B X = 0', 'B, X', ('B', 'X', 'n', 'm'), _bias_and_covariance_simplify_3_check_1, (('symbol', 'B'), ('symbol', 'X'), ('mul', 0, 1), ('symbol', 'n'), ('zero', 3, 3), ('abs', 0), ('abs', 1), ('mul', 5, 6), ('fails', 'equal', 2, 4, 7), ('results', 8))),],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    B=Argument(('n', 'm'), (), (), 'error'),
)
def bias_and_covariance_simplify_3(X, sigma, B):
    n = X.shape[1]
    F = least_squares(X, name='X')
    G = F.gram()
    return sigma ** 2 * (G.solve(np.eye(n)) + B @ B.T)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'lambda_'), ('symbol', 'n'), ('identity', 4, 4), ('mul', 3, 5), ('add', 2, 6), ('inverse', 7), ('symbol', 'w'), ('mul', 8, 1, 0, 9), ('results', 10)),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def bias_and_covariance_simplify_4(X, w, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(X @ w)


@checked(
    2,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'Y'), ('mul', 3, 1, 4), ('results', 5)),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
)
def multi_output_mle_w(X, Y):
    F = least_squares(X, name='X')
    return F.solve(Y)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
)
def multi_output_mle_w_cholesky(X, Y):
    R = cholesky(X.T @ X, 'X')
    return product(triangular_solver(R, 'X'), triangular_solver(R, 'X').T, X.T, Y)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
)
def multi_output_mle_w_qr(X, Y):
    Q, R = qr(X, 'X')
    return product(triangular_solver(R, 'X'), Q.T, Y)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
)
def multi_output_mle_w_svd(X, Y):
    U, s, V = svd(X, 'X')
    return product(V, Diagonal(1 / s), U.T, Y)


@checked(
    2,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'lambda_'), ('symbol', 'n'), ('identity', 4, 4), ('mul', 3, 5), ('add', 2, 6), ('inverse', 7), ('symbol', 'Y'), ('mul', 8, 1, 9), ('results', 10)),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def multi_output_minimize_w(X, Y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(Y)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def multi_output_minimize_w_cholesky(X, Y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return product(triangular_solver(R, 'X, lambda_'), triangular_solver(R, 'X, lambda_').T, X.T, Y)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def multi_output_minimize_w_qr(X, Y, lambda_):
    n = X.shape[1]
    k = Y.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(Y, np.zeros((n, k)))
    Q, R = qr(A, 'X')
    return solve_upper(R, Q.T @ b)


@checked(
    2,
    (),
    [],
    [],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def multi_output_minimize_w_svd(X, Y, lambda_):
    n = X.shape[1]
    k = Y.shape[1]
    A = stack(X, np.sqrt(lambda_) * np.eye(n))
    b = stack(Y, np.zeros((n, k)))
    U, s, V = svd(A, 'X')
    return V @ (U.T @ b / s)


@checked(
    1,
    (('symbol', 'C'), ('transpose', 0), ('mul', 0, 1), ('inverse', 2), ('symbol', 'd'), ('mul', 1, 3, 4), ('results', 5)),
    [],
    [],
    C=Argument(('k', 'n'), (), ('full row rank',), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
)
def constrained_least_squares_minimize(C, d):
    F = least_squares(C.T, name='C')
    return F.T.solve(d)


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), ('full row rank',), (), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_cholesky(C, d):
    R = cholesky(C @ C.T, 'C')
    return C.T @ solve_upper(R, solve_lower(R.T, d))


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), (), ('full row rank',), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_qr(C, d):
    A = C.T
    Q, R = qr(A, 'C')
    return C.T @ solve_upper(R, solve_lower(R.T, d))


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), ('full row rank',), (), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_svd(C, d):
    A = C.T
    U, s, V = svd(A, 'C', True)
    return C.T @ (V @ (V.T @ d / s / s))


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('inverse', 2), ('symbol', 'y'), ('mul', 1, 4), ('number', '-1', '1'), ('symbol', 'C'), ('transpose', 7), ('mul', 7, 3, 8), ('inverse', 9), ('mul', 7, 3, 1, 4), ('symbol', 'd'), ('mul', 6, 12), ('add', 11, 13), ('mul', 6, 8, 10, 14), ('add', 5, 15), ('mul', 3, 16), ('results', 17)),
    [],
    [],
    C=Argument(('k', 'n'), (), ('full row rank',), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_2(C, d, X, y):
    F = least_squares(X, name='X')
    G = F.gram()
    F_2 = least_squares(Weighted(C.T, G), name='C, X')
    G_2 = F_2.gram()
    T = G.solve(C.T @ (F_2.solve(-(X.T @ y)) + G_2.solve(d)))
    return F.solve(y) + T


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), ('full row rank',), (), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_2_cholesky(C, d, X, y):
    R = cholesky(X.T @ X, 'X')
    T = X.T @ y
    T_2 = product(C, triangular_solver(R, 'X'), triangular_solver(R, 'X').T, C.T)
    R_2 = cholesky(T_2, 'C, X')
    T_3 = solve_lower(R_2.T, C @ solve_upper(R, solve_lower(R.T, T)) - d)
    T_4 = solve_lower(R.T, T - C.T @ solve_upper(R_2, T_3))
    return solve_upper(R, T_4)


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), (), ('full row rank',), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_2_qr(C, d, X, y):
    Q, R = qr(X, 'X')
    F = least_squares(X, name='X')
    G = F.gram()
    A = whiten(Weighted(C.T, G), 'C, X')
    b = whiten(Weighted(-(X.T @ y), G), 'C, X')
    Q_2, R_2 = qr(A, 'C, X')
    T = solve_upper(R_2, Q_2.T @ b) + solve_upper(R_2, solve_lower(R_2.T, d))
    return solve_upper(R, Q.T @ y) + solve_upper(R, solve_lower(R.T, C.T @ T))


@checked(
    1,
    (),
    [],
    [],
    C=Argument(('k', 'n'), ('full row rank',), (), 'error'),
    d=Argument(('k', 1), (), (), 'error'),
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
)
def constrained_least_squares_minimize_2_svd(C, d, X, y):
    U, s, V = svd(X, 'X')
    F = least_squares(X, name='X')
    G = F.gram()
    A = whiten(Weighted(C.T, G), 'C, X')
    b = whiten(Weighted(-(X.T @ y), G), 'C, X')
    U_2, s_2, V_2 = svd(A, 'C, X')
    T = V_2 @ (U_2.T @ b / s_2) + V_2 @ (V_2.T @ d / s_2 / s_2)
    return V @ (U.T @ y / s) + V @ (V.T @ (C.T @ T) / s / s)


@checked(
    (1, 2),
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('number', '-1', '1'), ('entrywise_pow', 2, 3), ('symbol', 'X'), ('transpose', 5), ('mul', 4, 6, 5), ('symbol', 'S_0'), ('inverse', 8), ('add', 7, 9), ('inverse', 10), ('symbol', 'y'), ('mul', 4, 6, 12), ('symbol', 'mu_0'), ('mul', 9, 14), ('add', 13, 15), ('mul', 11, 16), ('results', 17, 11)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_posterior_w(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    T = sigma ** 2
    F = least_squares(X, Weighted(np.eye(n), C, scale=T), name='X, S_0')
    G = F.gram()
    return (F.solve(y, mu_0), T * G.solve(np.eye(n)))


@checked(
    (1, 2),
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_posterior_w_cholesky(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    T = sigma ** 2
    R = cholesky(S_0, 'S_0')
    T_2 = np.eye(n)
    T_3 = product(triangular_solver(R, 'S_0'), triangular_solver(R, 'S_0').T, T_2)
    R_2 = cholesky(X.T @ X / T + T_3, 'sigma, X, S_0')
    T_4 = X.T @ y / T + solve_upper(R, solve_lower(R.T, mu_0))
    T_5 = product(triangular_solver(R_2, 'sigma, X, S_0'), triangular_solver(R_2, 'sigma, X, S_0').T, T_2)
    return (solve_upper(R_2, solve_lower(R_2.T, T_4)), T_5)


@checked(
    (1, 2),
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_posterior_w_qr(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    T = sigma ** 2
    A = stack(X, whiten(Weighted(np.eye(n), C, scale=T), 'X, S_0'))
    b = stack(y, whiten(Weighted(mu_0, C, scale=T), 'X, S_0'))
    Q, R = qr(A, 'X, S_0')
    A_2 = stack(whiten(Weighted(X, scale=1 / T), 'X, S_0'), whiten(Weighted(np.eye(n), C), 'X, S_0'))
    Q_2, R_2 = qr(A_2, 'X, S_0')
    T_2 = product(triangular_solver(R_2, 'X, S_0'), triangular_solver(R_2, 'X, S_0').T, np.eye(n))
    return (solve_upper(R, Q.T @ b), T_2)


@checked(
    (1, 2),
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_posterior_w_svd(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    T = sigma ** 2
    A = stack(X, whiten(Weighted(np.eye(n), C, scale=T), 'X, S_0'))
    b = stack(y, whiten(Weighted(mu_0, C, scale=T), 'X, S_0'))
    U, s, V = svd(A, 'X, S_0')
    A_2 = stack(whiten(Weighted(X, scale=1 / T), 'X, S_0'), whiten(Weighted(np.eye(n), C), 'X, S_0'))
    U_2, s_2, V_2 = svd(A_2, 'X, S_0', True)
    T_2 = product(V_2, Diagonal(1 / s_2), Diagonal(1 / s_2), V_2.T)
    return (V @ (U.T @ b / s), T_2)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('mul', 1, 0), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 3, 4), ('symbol', 'S_0'), ('inverse', 6), ('mul', 5, 7), ('add', 2, 8), ('inverse', 9), ('symbol', 'y'), ('mul', 1, 11), ('symbol', 'mu_0'), ('mul', 5, 7, 13), ('add', 12, 14), ('mul', 10, 15), ('results', 16)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_map_w(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    F = least_squares(X, Weighted(np.eye(n), C, scale=sigma ** 2), name='X, S_0')
    return F.solve(y, mu_0)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_map_w_cholesky(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    R = cholesky(S_0, 'S_0')
    T = sigma ** 2
    T_2 = T * product(triangular_solver(R, 'S_0'), triangular_solver(R, 'S_0').T, np.eye(n))
    R_2 = cholesky(X.T @ X + T_2, 'X, sigma, S_0')
    T_3 = X.T @ y + T * solve_upper(R, solve_lower(R.T, mu_0))
    return solve_upper(R_2, solve_lower(R_2.T, T_3))


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_map_w_qr(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    T = sigma ** 2
    A = stack(X, whiten(Weighted(np.eye(n), C, scale=T), 'X, S_0'))
    b = stack(y, whiten(Weighted(mu_0, C, scale=T), 'X, S_0'))
    Q, R = qr(A, 'X, S_0')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    (),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    mu_0=Argument(('n', 1), (), (), 'error'),
    S_0=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_map_w_svd(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    T = sigma ** 2
    A = stack(X, whiten(Weighted(np.eye(n), C, scale=T), 'X, S_0'))
    b = stack(y, whiten(Weighted(mu_0, C, scale=T), 'X, S_0'))
    U, s, V = svd(A, 'X, S_0')
    return V @ (U.T @ b / s)


@checked(
    (0, 0),
    (('symbol', 'a'), ('symbol', 'm'), ('number', '2', '1'), ('number', '-1', '1'), ('entrywise_pow', 2, 3), ('number', '1', '1'), ('mul', 1, 4, 5), ('add', 0, 6), ('symbol', 'b'), ('number', '1', '2'), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 3, 11, 12), ('add', 10, 13), ('norm', 14, 2), ('entrywise_pow', 15, 2), ('mul', 9, 16, 5), ('add', 8, 17), ('results', 7, 18)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    a=Argument((), ('positive',), (), 'error'),
    b=Argument((), ('positive',), (), 'error'),
)
def bayesian_regression_posterior_beta(X, y, w, a, b):
    m = y.shape[0]
    return (a + m / 2, b + 1 / 2 * norm(y - X @ w, 2) ** 2)


@checked(
    0,
    (('number', '-1', '1'), ('symbol', 'n'), ('symbol', 'k'), ('number', '1', '1'), ('mul', 1, 2, 3), ('number', '2', '1'), ('entrywise_pow', 5, 0), ('mul', 4, 6, 3), ('log', 5), ('pi',), ('log', 9), ('add', 8, 10), ('mul', 0, 7, 11, 3), ('mul', 1, 6, 3), ('symbol', 'Sigma'), ('det', 14), ('log', 15), ('mul', 0, 13, 16, 3), ('number', '-1', '2'), ('ones', 1, 3), ('transpose', 19), ('symbol', 'X'), ('symbol', 'mu'), ('transpose', 22), ('mul', 0, 19, 23), ('add', 21, 24), ('inverse', 14), ('transpose', 25), ('mul', 25, 26, 27), ('diagonal', 28), ('mul', 20, 29), ('mul', 18, 30, 3), ('add', 12, 17, 31), ('results', 32)),
    [],
    [],
    X=Argument(('n', 'k'), (), (), 'error'),
    mu=Argument(('k', 1), (), (), 'error'),
    Sigma=Argument(('k', 'k'), (), ('positive definite',), 'error'),
)
def gaussian_mean_and_covariance_log_likelihood_mu(X, mu, Sigma):
    k = Sigma.shape[0]
    n = X.shape[0]
    C = cholesky_solver(Sigma, 'Sigma')
    T = X - np.ones((n, 1)) @ mu.T
    return -(n * k) * (np.log(2) + np.log(np.pi)) / 2 - n * C.log_det() / 2 - 1 / 2 * diagonal(T, C, T.T).sum()


@checked(
    1,
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('symbol', 'X'), ('transpose', 3), ('number', '1', '1'), ('ones', 0, 5), ('mul', 2, 4, 6), ('results', 7)),
    [],
    [],
    X=Argument(('n', 'k'), (), (), 'error'),
)
def gaussian_mean_and_covariance_mle_mu(X):
    n = X.shape[0]
    return X.T @ np.ones((n, 1)) / n


def _gaussian_mean_and_covariance_mle_sigma_check_1(n, X, mu, k):
    n = int(n)
    T = X - np.ones((n, 1)) @ mu.T
    return fails('invertible', T.T @ T / n)


@checked(
    2,
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('symbol', 'X'), ('number', '1', '1'), ('ones', 0, 4), ('symbol', 'mu'), ('transpose', 6), ('mul', 1, 5, 7), ('add', 3, 8), ('transpose', 9), ('mul', 2, 10, 9), ('results', 11)),
    [],
    [
        DataCheck('the assumption that (1/n) Σ_{i=1}^n (x_i - μ) (x_i - μ)^T is "positive definite"', 'X, mu', ('n', 'X', 'mu', 'k'), _gaussian_mean_and_covariance_mle_sigma_check_1, (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('symbol', 'X'), ('number', '1', '1'), ('ones', 0, 4), ('symbol', 'mu'), ('transpose', 6), ('mul', 1, 5, 7), ('add', 3, 8), ('transpose', 9), ('mul', 2, 10, 9), ('fails', 'invertible', 11), ('results', 12))),],
    X=Argument(('n', 'k'), (), (), 'error'),
    mu=Argument(('k', 1), (), (), 'error'),
)
def gaussian_mean_and_covariance_mle_sigma(X, mu):
    n = X.shape[0]
    T = X - np.ones((n, 1)) @ mu.T
    return T.T @ T / n


def _counts_and_waiting_times_mle_theta_check_1(theta):
    return fails('nonnegative', 1 - theta, 1 + np.abs(theta))


def _counts_and_waiting_times_mle_theta_check_2(y, n):
    n = int(n)
    T = np.ones((n, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _counts_and_waiting_times_mle_theta_check_3(y, n):
    return fails('integer', y, np.abs(y))


def _counts_and_waiting_times_mle_theta_check_4(n, y):
    n = int(n)
    return fails('nonnegative', n - y.sum(), np.abs(n) + np.abs(y).sum())


def _counts_and_waiting_times_mle_theta_check_5(n, y):
    n = int(n)
    return fails('nonnegative', 1 - y.sum() / n, 1 + np.abs(1 / n) * np.abs(y).sum())


@checked(
    0,
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('results', 8)),
    [],
    [
        DataCheck('the domain of the Bernoulli distribution, 1 - θ ≥ 0', 'theta', ('theta',), _counts_and_waiting_times_mle_theta_check_1, (('number', '1', '1'), ('number', '-1', '1'), ('symbol', 'theta'), ('mul', 1, 2, 0), ('add', 0, 3), ('abs', 2), ('add', 0, 5), ('fails', 'nonnegative', 4, 6), ('results', 7))),
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'n'), _counts_and_waiting_times_mle_theta_check_2, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'n'), _counts_and_waiting_times_mle_theta_check_3, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that n - Σ_{i=1}^n y_i is "nonnegative"', 'y', ('n', 'y'), _counts_and_waiting_times_mle_theta_check_4, (('symbol', 'n'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),
        DataCheck('the assumption that 1 - (1/n) Σ_{i=1}^n y_i is "nonnegative"', 'y', ('n', 'y'), _counts_and_waiting_times_mle_theta_check_5, (('number', '1', '1'), ('number', '-1', '1'), ('symbol', 'n'), ('entrywise_pow', 2, 1), ('ones', 2, 0), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 3, 7, 0), ('mul', 1, 8, 0), ('add', 0, 9), ('abs', 3), ('abs', 6), ('mul', 5, 12), ('mul', 11, 13, 0), ('add', 0, 14), ('fails', 'nonnegative', 10, 15), ('results', 16))),],
    y=Argument(('n', 1), ('nonnegative',), (), 'error'),
    theta=Argument((), ('positive',), (), 'ignored'),
)
def counts_and_waiting_times_mle_theta(y):
    n = y.shape[0]
    return y.sum() / n


def _counts_and_waiting_times_posterior_theta_check_1(theta):
    return fails('nonnegative', 1 - theta, 1 + np.abs(theta))


def _counts_and_waiting_times_posterior_theta_check_2(y, n):
    n = int(n)
    T = np.ones((n, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _counts_and_waiting_times_posterior_theta_check_3(y, n):
    return fails('integer', y, np.abs(y))


def _counts_and_waiting_times_posterior_theta_check_4(theta):
    return fails('positive', 1 - theta)


def _counts_and_waiting_times_posterior_theta_check_5(n, y):
    n = int(n)
    return fails('nonnegative', n - y.sum(), np.abs(n) + np.abs(y).sum())


@checked(
    (0, 0),
    (('symbol', 'a'), ('symbol', 'n'), ('number', '1', '1'), ('ones', 1, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('add', 0, 6), ('symbol', 'b'), ('number', '-1', '1'), ('mul', 9, 6, 2), ('add', 8, 1, 10), ('results', 7, 11)),
    [],
    [
        DataCheck('the domain of the Bernoulli distribution, 1 - θ ≥ 0', 'theta', ('theta',), _counts_and_waiting_times_posterior_theta_check_1, (('number', '1', '1'), ('number', '-1', '1'), ('symbol', 'theta'), ('mul', 1, 2, 0), ('add', 0, 3), ('abs', 2), ('add', 0, 5), ('fails', 'nonnegative', 4, 6), ('results', 7))),
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'n'), _counts_and_waiting_times_posterior_theta_check_2, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'n'), _counts_and_waiting_times_posterior_theta_check_3, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that 1 - θ is "positive"', 'theta', ('theta',), _counts_and_waiting_times_posterior_theta_check_4, (('number', '1', '1'), ('number', '-1', '1'), ('symbol', 'theta'), ('mul', 1, 2, 0), ('add', 0, 3), ('fails', 'positive', 4), ('results', 5))),
        DataCheck('the assumption that n - Σ_{i=1}^n y_i is "nonnegative"', 'y', ('n', 'y'), _counts_and_waiting_times_posterior_theta_check_5, (('symbol', 'n'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    y=Argument(('n', 1), ('nonnegative',), (), 'error'),
    a=Argument((), ('positive',), (), 'error'),
    b=Argument((), ('positive',), (), 'error'),
    theta=Argument((), ('positive',), (), 'ignored'),
)
def counts_and_waiting_times_posterior_theta(y, a, b):
    n = y.shape[0]
    T = y.sum()
    return (a + T, b + n - T)


def _counts_and_waiting_times_mle_lambda_check_1(y, n):
    return fails('integer', y, np.abs(y))


@checked(
    0,
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('results', 8)),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'n'), _counts_and_waiting_times_mle_lambda_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    y=Argument(('n', 1), ('nonnegative',), (), 'error'),
)
def counts_and_waiting_times_mle_lambda(y):
    n = y.shape[0]
    return y.sum() / n


def _counts_and_waiting_times_posterior_lambda_check_1(y, n):
    return fails('integer', y, np.abs(y))


@checked(
    (0, 0),
    (('symbol', 'a'), ('symbol', 'n'), ('number', '1', '1'), ('ones', 1, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('add', 0, 6), ('symbol', 'b'), ('add', 8, 1), ('results', 7, 9)),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'n'), _counts_and_waiting_times_posterior_lambda_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    y=Argument(('n', 1), ('nonnegative',), (), 'error'),
    a=Argument((), ('positive',), (), 'error'),
    b=Argument((), ('positive',), (), 'error'),
)
def counts_and_waiting_times_posterior_lambda(y, a, b):
    n = y.shape[0]
    return (a + y.sum(), b + n)


@checked(
    (0, 0),
    (('symbol', 'a'), ('symbol', 'n'), ('add', 0, 1), ('symbol', 'b'), ('number', '1', '1'), ('ones', 1, 4), ('transpose', 5), ('symbol', 't'), ('mul', 6, 7), ('add', 3, 8), ('results', 2, 9)),
    [],
    [],
    t=Argument(('n', 1), ('positive',), (), 'error'),
    a=Argument((), ('positive',), (), 'error'),
    b=Argument((), ('positive',), (), 'error'),
)
def counts_and_waiting_times_posterior_lambda_2(t, a, b):
    n = t.shape[0]
    return (a + n, b + t.sum())


def _logistic_regression_log_likelihood_w_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_log_likelihood_w_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_log_likelihood_w_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    0,
    (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 5, 6), ('log sigmoid', 7), ('hadamard', 4, 8), ('number', '-1', '1'), ('mul', 10, 4), ('add', 2, 11), ('mul', 10, 5, 6), ('log sigmoid', 13), ('hadamard', 12, 14), ('add', 9, 15), ('mul', 3, 16), ('results', 17)),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_log_likelihood_w_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_log_likelihood_w_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_log_likelihood_w_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def logistic_regression_log_likelihood_w(X, y, w):
    m = y.shape[0]
    T = X @ w
    T_2 = y * special.log_expit(T) + (np.ones((m, 1)) - y) * special.log_expit(-T)
    return T_2.sum()


def _logistic_regression_mle_w_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_mle_w_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_mle_w_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (('symbol', 'w'), ('number', '-1', '1'), ('symbol', 'X'), ('transpose', 2), ('mul', 2, 0), ('sigmoid', 4), ('symbol', 'm'), ('number', '1', '1'), ('ones', 6, 7), ('mul', 1, 5), ('add', 8, 9), ('hadamard', 5, 10), ('symbol', 'n'), ('ones', 7, 12), ('mul', 11, 13), ('hadamard', 14, 2), ('mul', 3, 15), ('inverse', 16), ('symbol', 'y'), ('mul', 1, 18), ('add', 5, 19), ('mul', 1, 17, 3, 20), ('add', 0, 21), ('results', 22)),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_mle_w_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_mle_w_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_mle_w_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def logistic_regression_mle_w(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    F = least_squares(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), name='X, w')
    G = F.gram()
    return w - G.solve(X.T @ (T - y))


def _logistic_regression_mle_w_cholesky_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_mle_w_cholesky_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_mle_w_cholesky_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_mle_w_cholesky_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_mle_w_cholesky_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_mle_w_cholesky_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def logistic_regression_mle_w_cholesky(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    T_2 = product(X.T, Diagonal(T * (np.ones((m, 1)) - T)), X)
    R = cholesky(T_2, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


def _logistic_regression_mle_w_qr_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_mle_w_qr_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_mle_w_qr_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_mle_w_qr_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_mle_w_qr_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_mle_w_qr_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def logistic_regression_mle_w_qr(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    A = whiten(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), 'X, w')
    Q, R = qr(A, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


def _logistic_regression_mle_w_svd_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_mle_w_svd_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_mle_w_svd_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_mle_w_svd_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_mle_w_svd_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_mle_w_svd_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def logistic_regression_mle_w_svd(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    A = whiten(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), 'X, w')
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (X.T @ (T - y)) / s / s)


def _logistic_regression_map_w_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_map_w_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_map_w_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (('symbol', 'w'), ('number', '-1', '1'), ('symbol', 'tau'), ('number', '2', '1'), ('entrywise_pow', 2, 3), ('entrywise_pow', 4, 1), ('symbol', 'n'), ('identity', 6, 6), ('mul', 5, 7), ('symbol', 'X'), ('transpose', 9), ('mul', 9, 0), ('sigmoid', 11), ('symbol', 'm'), ('number', '1', '1'), ('ones', 13, 14), ('mul', 1, 12), ('add', 15, 16), ('hadamard', 12, 17), ('ones', 14, 6), ('mul', 18, 19), ('hadamard', 20, 9), ('mul', 10, 21), ('add', 8, 22), ('inverse', 23), ('mul', 5, 0), ('symbol', 'y'), ('add', 26, 16), ('mul', 1, 10, 27), ('add', 25, 28), ('mul', 1, 24, 29), ('add', 0, 30), ('results', 31)),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_map_w_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_map_w_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_map_w_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def logistic_regression_map_w(X, y, w, tau):
    m = X.shape[0]
    T = special.expit(X @ w)
    T_2 = tau ** 2
    F = least_squares(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), ridge=1 / T_2, name='X, w')
    G = F.gram()
    return w - G.solve(w / T_2 - X.T @ (y - T))


def _logistic_regression_map_w_cholesky_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_map_w_cholesky_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_map_w_cholesky_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_map_w_cholesky_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_map_w_cholesky_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_map_w_cholesky_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def logistic_regression_map_w_cholesky(X, y, w, tau):
    n = w.shape[0]
    m = X.shape[0]
    T = tau ** 2
    T_2 = special.expit(X @ w)
    T_3 = product(X.T, Diagonal(T_2 * (np.ones((m, 1)) - T_2)), X)
    R = cholesky(np.eye(n) / T + T_3, 'tau, X, w')
    T_4 = solve_upper(R, solve_lower(R.T, w / T - X.T @ (y - T_2)))
    return w - T_4


def _logistic_regression_map_w_qr_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_map_w_qr_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_map_w_qr_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_map_w_qr_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_map_w_qr_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_map_w_qr_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def logistic_regression_map_w_qr(X, y, w, tau):
    n = w.shape[0]
    m = X.shape[0]
    T = tau ** 2
    T_2 = special.expit(X @ w)
    A = stack(whiten(Weighted(X, Diagonal(T_2 * (np.ones((m, 1)) - T_2))), 'X, w'), np.sqrt(1 / T) * np.eye(n))
    Q, R = qr(A, 'X, w')
    T_3 = solve_upper(R, solve_lower(R.T, w / T - X.T @ (y - T_2)))
    return w - T_3


def _logistic_regression_map_w_svd_check_1(y, m):
    m = int(m)
    T = np.ones((m, 1))
    return fails('nonnegative', T - y, T + np.abs(y))


def _logistic_regression_map_w_svd_check_2(y, m):
    return fails('integer', y, np.abs(y))


def _logistic_regression_map_w_svd_check_3(m, y):
    m = int(m)
    return fails('nonnegative', m - y.sum(), np.abs(m) + np.abs(y).sum())


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Bernoulli distribution, 1 - y_i ≥ 0', 'y', ('y', 'm'), _logistic_regression_map_w_svd_check_1, (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 3, 4), ('add', 2, 5), ('abs', 4), ('add', 2, 7), ('fails', 'nonnegative', 6, 8), ('results', 9))),
        DataCheck('the support of the Bernoulli distribution, which is whole numbers', 'y', ('y', 'm'), _logistic_regression_map_w_svd_check_2, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),
        DataCheck('the assumption that m - Σ_{i=1}^m y_i is "nonnegative"', 'y', ('m', 'y'), _logistic_regression_map_w_svd_check_3, (('symbol', 'm'), ('number', '-1', '1'), ('number', '1', '1'), ('ones', 0, 2), ('transpose', 3), ('symbol', 'y'), ('mul', 4, 5), ('mul', 1, 6, 2), ('add', 0, 7), ('abs', 0), ('abs', 5), ('mul', 4, 10), ('add', 9, 11), ('fails', 'nonnegative', 8, 12), ('results', 13))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def logistic_regression_map_w_svd(X, y, w, tau):
    n = w.shape[0]
    m = X.shape[0]
    T = tau ** 2
    T_2 = special.expit(X @ w)
    A = stack(whiten(Weighted(X, Diagonal(T_2 * (np.ones((m, 1)) - T_2))), 'X, w'), np.sqrt(1 / T) * np.eye(n))
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (w / T - X.T @ (y - T_2)) / s / s)


def _softmax_and_poisson_log_likelihood_w_check_1(W, X, m, k, n):
    m = int(m)
    k = int(k)
    T = special.softmax(X @ W, axis=1)
    T_2 = np.ones((k, 1))
    T_3 = np.ones((m, 1))
    return fails('equal', T @ T_2, T_3, np.abs(T) @ T_2 + T_3)


def _softmax_and_poisson_log_likelihood_w_check_2(Y, m, k):
    m = int(m)
    k = int(k)
    T = np.ones((k, 1))
    T_2 = np.ones((m, 1))
    return fails('equal', Y @ T, T_2, np.abs(Y) @ T + T_2)


def _softmax_and_poisson_log_likelihood_w_check_3(Y, m, k):
    return fails('integer', Y, np.abs(Y))


@checked(
    0,
    (('symbol', 'm'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'Y'), ('symbol', 'W'), ('transpose', 5), ('symbol', 'X'), ('transpose', 7), ('mul', 4, 6, 8), ('diagonal', 9), ('number', '-1', '1'), ('mul', 7, 5), ('logsumexp of rows', 12), ('mul', 11, 13), ('add', 10, 14), ('mul', 3, 15), ('results', 16)),
    [],
    [
        DataCheck('the domain of the categorical distribution, 1_k^T softmax(W^T x_i) = 1', 'W, X', ('W', 'X', 'm', 'k', 'n'), _softmax_and_poisson_log_likelihood_w_check_1, (('symbol', 'X'), ('symbol', 'W'), ('mul', 0, 1), ('softmax of rows', 2), ('symbol', 'k'), ('number', '1', '1'), ('ones', 4, 5), ('mul', 3, 6), ('symbol', 'm'), ('ones', 8, 5), ('abs', 3), ('mul', 10, 6), ('add', 11, 9), ('fails', 'equal', 7, 9, 12), ('results', 13))),
        DataCheck('the support of the categorical distribution, 1_k^T y_i = 1', 'Y', ('Y', 'm', 'k'), _softmax_and_poisson_log_likelihood_w_check_2, (('symbol', 'Y'), ('symbol', 'k'), ('number', '1', '1'), ('ones', 1, 2), ('mul', 0, 3), ('symbol', 'm'), ('ones', 5, 2), ('abs', 0), ('mul', 7, 3), ('add', 8, 6), ('fails', 'equal', 4, 6, 9), ('results', 10))),
        DataCheck('the support of the categorical distribution, which is whole numbers', 'Y', ('Y', 'm', 'k'), _softmax_and_poisson_log_likelihood_w_check_3, (('symbol', 'Y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), (), (), 'error'),
    Y=Argument(('m', 'k'), ('nonnegative',), (), 'error'),
    W=Argument(('n', 'k'), (), (), 'error'),
)
def softmax_and_poisson_log_likelihood_w(X, Y, W):
    T = diagonal(Y, W.T, X.T) - special.logsumexp(X @ W, axis=1, keepdims=True)
    return T.sum()


def _softmax_and_poisson_gradient_w_check_1(W, X, m, k, n):
    m = int(m)
    k = int(k)
    T = special.softmax(X @ W, axis=1)
    T_2 = np.ones((k, 1))
    T_3 = np.ones((m, 1))
    return fails('equal', T @ T_2, T_3, np.abs(T) @ T_2 + T_3)


def _softmax_and_poisson_gradient_w_check_2(Y, m, k):
    return fails('nonnegative', Y, np.abs(Y))


def _softmax_and_poisson_gradient_w_check_3(Y, m, k):
    m = int(m)
    k = int(k)
    T = np.ones((k, 1))
    T_2 = np.ones((m, 1))
    return fails('equal', Y @ T, T_2, np.abs(Y) @ T + T_2)


def _softmax_and_poisson_gradient_w_check_4(Y, m, k):
    return fails('integer', Y, np.abs(Y))


@checked(
    2,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 'Y'), ('number', '-1', '1'), ('symbol', 'W'), ('mul', 0, 4), ('softmax of rows', 5), ('mul', 3, 6), ('add', 2, 7), ('mul', 1, 8), ('results', 9)),
    [],
    [
        DataCheck('the domain of the categorical distribution, 1_k^T softmax(W^T x_i) = 1', 'W, X', ('W', 'X', 'm', 'k', 'n'), _softmax_and_poisson_gradient_w_check_1, (('symbol', 'X'), ('symbol', 'W'), ('mul', 0, 1), ('softmax of rows', 2), ('symbol', 'k'), ('number', '1', '1'), ('ones', 4, 5), ('mul', 3, 6), ('symbol', 'm'), ('ones', 8, 5), ('abs', 3), ('mul', 10, 6), ('add', 11, 9), ('fails', 'equal', 7, 9, 12), ('results', 13))),
        DataCheck('the support of the categorical distribution, y_i ≥ 0', 'Y', ('Y', 'm', 'k'), _softmax_and_poisson_gradient_w_check_2, (('symbol', 'Y'), ('abs', 0), ('fails', 'nonnegative', 0, 1), ('results', 2))),
        DataCheck('the support of the categorical distribution, 1_k^T y_i = 1', 'Y', ('Y', 'm', 'k'), _softmax_and_poisson_gradient_w_check_3, (('symbol', 'Y'), ('symbol', 'k'), ('number', '1', '1'), ('ones', 1, 2), ('mul', 0, 3), ('symbol', 'm'), ('ones', 5, 2), ('abs', 0), ('mul', 7, 3), ('add', 8, 6), ('fails', 'equal', 4, 6, 9), ('results', 10))),
        DataCheck('the support of the categorical distribution, which is whole numbers', 'Y', ('Y', 'm', 'k'), _softmax_and_poisson_gradient_w_check_4, (('symbol', 'Y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), (), (), 'error'),
    Y=Argument(('m', 'k'), (), (), 'error'),
    W=Argument(('n', 'k'), (), (), 'error'),
)
def softmax_and_poisson_gradient_w(X, Y, W):
    return X.T @ (Y - special.softmax(X @ W, axis=1))


def _softmax_and_poisson_mle_w_check_1(y, m):
    return fails('integer', y, np.abs(y))


@checked(
    1,
    (('symbol', 'w'), ('number', '-1', '1'), ('symbol', 'X'), ('transpose', 2), ('mul', 2, 0), ('exp', 4), ('number', '1', '1'), ('symbol', 'n'), ('ones', 6, 7), ('mul', 5, 8), ('hadamard', 9, 2), ('mul', 3, 10), ('inverse', 11), ('symbol', 'y'), ('mul', 1, 13), ('add', 5, 14), ('mul', 1, 12, 3, 15), ('add', 0, 16), ('results', 17)),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'm'), _softmax_and_poisson_mle_w_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def softmax_and_poisson_mle_w(X, y, w):
    T = np.exp(X @ w)
    F = least_squares(Weighted(X, Diagonal(T)), name='X, w')
    G = F.gram()
    return w - G.solve(X.T @ (T - y))


def _softmax_and_poisson_mle_w_cholesky_check_1(y, m):
    return fails('integer', y, np.abs(y))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'm'), _softmax_and_poisson_mle_w_cholesky_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def softmax_and_poisson_mle_w_cholesky(X, y, w):
    T = np.exp(X @ w)
    R = cholesky(product(X.T, Diagonal(T), X), 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


def _softmax_and_poisson_mle_w_qr_check_1(y, m):
    return fails('integer', y, np.abs(y))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'm'), _softmax_and_poisson_mle_w_qr_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), (), ('full column rank',), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def softmax_and_poisson_mle_w_qr(X, y, w):
    T = np.exp(X @ w)
    A = whiten(Weighted(X, Diagonal(T)), 'X, w')
    Q, R = qr(A, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


def _softmax_and_poisson_mle_w_svd_check_1(y, m):
    return fails('integer', y, np.abs(y))


@checked(
    1,
    (),
    [],
    [
        DataCheck('the support of the Poisson distribution, which is whole numbers', 'y', ('y', 'm'), _softmax_and_poisson_mle_w_svd_check_1, (('symbol', 'y'), ('abs', 0), ('fails', 'integer', 0, 1), ('results', 2))),],
    X=Argument(('m', 'n'), ('full column rank',), (), 'error'),
    y=Argument(('m', 1), ('nonnegative',), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def softmax_and_poisson_mle_w_svd(X, y, w):
    T = np.exp(X @ w)
    A = whiten(Weighted(X, Diagonal(T)), 'X, w')
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (X.T @ (T - y)) / s / s)


@checked(
    0,
    (('symbol', 'm'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('symbol', 'y'), ('symbol', 'X'), ('symbol', 'w'), ('mul', 1, 4, 5), ('add', 3, 6), ('number', '1', '1'), ('norm', 7, 8), ('mul', 2, 9, 8), ('results', 10)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    w=Argument(('n', 1), (), (), 'error'),
)
def laplace_noise_mle_b(X, y, w):
    m = y.shape[0]
    return norm(y - X @ w, 1) / m


@checked(
    (1, 2),
    (('symbol', 'H'), ('transpose', 0), ('symbol', 'R'), ('inverse', 2), ('mul', 1, 3, 0), ('symbol', 'P'), ('inverse', 5), ('add', 4, 6), ('inverse', 7), ('symbol', 'z'), ('mul', 1, 3, 9), ('symbol', 'm'), ('mul', 6, 11), ('add', 10, 12), ('mul', 8, 13), ('results', 14, 8)),
    [],
    [],
    m=Argument(('n', 1), (), (), 'error'),
    P=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), (), ('positive definite',), 'error'),
    z=Argument(('k', 1), (), (), 'error'),
)
def kalman_update_posterior_x(m, P, H, R, z):
    n = H.shape[1]
    C = cholesky_solver(R, 'R')
    C_2 = cholesky_solver(P, 'P')
    F = least_squares(Weighted(H, C), Weighted(np.eye(n), C_2), name='H, R, P')
    G = F.gram()
    return (F.solve(z, m), G.solve(np.eye(n)))


@checked(
    (1, 2),
    (),
    [],
    [],
    m=Argument(('n', 1), (), (), 'error'),
    P=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), ('positive definite',), (), 'error'),
    z=Argument(('k', 1), (), (), 'error'),
)
def kalman_update_posterior_x_cholesky(m, P, H, R, z):
    n = H.shape[1]
    R_2 = cholesky(R, 'R')
    T = product(H.T, triangular_solver(R_2, 'R'), triangular_solver(R_2, 'R').T, H)
    R_3 = cholesky(P, 'P')
    T_2 = np.eye(n)
    T_3 = product(triangular_solver(R_3, 'P'), triangular_solver(R_3, 'P').T, T_2)
    R_4 = cholesky(T + T_3, 'H, R, P')
    T_4 = H.T @ solve_upper(R_2, solve_lower(R_2.T, z)) + solve_upper(R_3, solve_lower(R_3.T, m))
    T_5 = product(triangular_solver(R_4, 'H, R, P'), triangular_solver(R_4, 'H, R, P').T, T_2)
    return (solve_upper(R_4, solve_lower(R_4.T, T_4)), T_5)


@checked(
    (1, 2),
    (),
    [],
    [],
    m=Argument(('n', 1), (), (), 'error'),
    P=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), (), ('positive definite',), 'error'),
    z=Argument(('k', 1), (), (), 'error'),
)
def kalman_update_posterior_x_qr(m, P, H, R, z):
    n = H.shape[1]
    C = cholesky_solver(R, 'R')
    C_2 = cholesky_solver(P, 'P')
    A = stack(whiten(Weighted(H, C), 'H, R, P'), whiten(Weighted(np.eye(n), C_2), 'H, R, P'))
    b = stack(whiten(Weighted(z, C), 'H, R, P'), whiten(Weighted(m, C_2), 'H, R, P'))
    Q, R_2 = qr(A, 'H, R, P')
    T = product(triangular_solver(R_2, 'H, R, P'), triangular_solver(R_2, 'H, R, P').T, np.eye(n))
    return (solve_upper(R_2, Q.T @ b), T)


@checked(
    (1, 2),
    (),
    [],
    [],
    m=Argument(('n', 1), (), (), 'error'),
    P=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), (), ('positive definite',), 'error'),
    z=Argument(('k', 1), (), (), 'error'),
)
def kalman_update_posterior_x_svd(m, P, H, R, z):
    n = H.shape[1]
    C = cholesky_solver(R, 'R')
    C_2 = cholesky_solver(P, 'P')
    A = stack(whiten(Weighted(H, C), 'H, R, P'), whiten(Weighted(np.eye(n), C_2), 'H, R, P'))
    b = stack(whiten(Weighted(z, C), 'H, R, P'), whiten(Weighted(m, C_2), 'H, R, P'))
    U, s, V = svd(A, 'H, R, P')
    U_2, s_2, V_2 = svd(A, 'H, R, P', True)
    T = product(V_2, Diagonal(1 / s_2), Diagonal(1 / s_2), V_2.T)
    return (V @ (U.T @ b / s), T)


@checked(
    2,
    (('symbol', 'P'), ('symbol', 'H'), ('transpose', 1), ('mul', 1, 0, 2), ('symbol', 'R'), ('add', 3, 4), ('inverse', 5), ('mul', 0, 2, 6), ('results', 7)),
    [],
    [],
    P=Argument(('n', 'n'), (), ('positive definite',), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), ('positive definite',), (), 'error'),
)
def kalman_update_minimize_k(P, H, R):
    C = cholesky_solver(P, 'P')
    V = C.half.solve(H.T)
    C_2 = cholesky_solver(gram(V) + R, 'H, P, R')
    return product(P, H.T, C_2)


@checked(
    2,
    (),
    [],
    [],
    P=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), ('positive definite',), (), 'error'),
)
def kalman_update_minimize_k_cholesky(P, H, R):
    R_2 = cholesky(product(H, P, H.T) + R, 'H, P, R')
    return product(P, H.T, triangular_solver(R_2, 'H, P, R'), triangular_solver(R_2, 'H, P, R').T)


@checked(
    2,
    (),
    [],
    [],
    P=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), ('positive definite',), (), 'error'),
)
def kalman_update_minimize_k_qr(P, H, R):
    Q, R_2 = qr(product(H, P, H.T) + R, 'H, P, R')
    return product(P, H.T, triangular_solver(R_2, 'H, P, R'), Q.T)


@checked(
    2,
    (),
    [],
    [],
    P=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    H=Argument(('k', 'n'), (), (), 'error'),
    R=Argument(('k', 'k'), ('positive definite',), (), 'error'),
)
def kalman_update_minimize_k_svd(P, H, R):
    U, s, V = svd(product(H, P, H.T) + R, 'H, P, R', True)
    return product(P, H.T, V, Diagonal(1 / s), U.T)


@checked(
    2,
    (('symbol', 'W_2'), ('symbol', 'W_1'), ('symbol', 'x'), ('mul', 1, 2), ('symbol', 'b_1'), ('add', 3, 4), ('tanh', 5), ('mul', 0, 6), ('symbol', 'b_2'), ('add', 7, 8), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 10, 11), ('add', 9, 12), ('transpose', 6), ('mul', 13, 14), ('results', 15)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('k', 1), (), (), 'error'),
    W_1=Argument(('m', 'n'), (), (), 'error'),
    b_1=Argument(('m', 1), (), (), 'error'),
    W_2=Argument(('k', 'm'), (), (), 'error'),
    b_2=Argument(('k', 1), (), (), 'error'),
)
def backpropagation_gradient_w_2(x, y, W_1, b_1, W_2, b_2):
    T = np.tanh(W_1 @ x + b_1)
    return (W_2 @ T + b_2 - y) @ T.T


@checked(
    1,
    (('symbol', 'W_2'), ('transpose', 0), ('symbol', 'W_1'), ('symbol', 'x'), ('mul', 2, 3), ('symbol', 'b_1'), ('add', 4, 5), ('tanh', 6), ('mul', 0, 7), ('symbol', 'b_2'), ('add', 8, 9), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 11, 12), ('add', 10, 13), ('mul', 1, 14), ('symbol', 'm'), ('number', '1', '1'), ('ones', 16, 17), ('number', '2', '1'), ('entrywise_pow', 7, 19), ('mul', 11, 20), ('add', 18, 21), ('hadamard', 15, 22), ('results', 23)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('k', 1), (), (), 'error'),
    W_1=Argument(('m', 'n'), (), (), 'error'),
    b_1=Argument(('m', 1), (), (), 'error'),
    W_2=Argument(('k', 'm'), (), (), 'error'),
    b_2=Argument(('k', 1), (), (), 'error'),
)
def backpropagation_gradient_z(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    return W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)


@checked(
    2,
    (('symbol', 'W_2'), ('transpose', 0), ('symbol', 'W_1'), ('symbol', 'x'), ('mul', 2, 3), ('symbol', 'b_1'), ('add', 4, 5), ('tanh', 6), ('mul', 0, 7), ('symbol', 'b_2'), ('add', 8, 9), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 11, 12), ('add', 10, 13), ('mul', 1, 14), ('symbol', 'm'), ('number', '1', '1'), ('ones', 16, 17), ('number', '2', '1'), ('entrywise_pow', 7, 19), ('mul', 11, 20), ('add', 18, 21), ('hadamard', 15, 22), ('transpose', 3), ('mul', 23, 24), ('results', 25)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('k', 1), (), (), 'error'),
    W_1=Argument(('m', 'n'), (), (), 'error'),
    b_1=Argument(('m', 1), (), (), 'error'),
    W_2=Argument(('k', 'm'), (), (), 'error'),
    b_2=Argument(('k', 1), (), (), 'error'),
)
def backpropagation_gradient_w_1(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    T_2 = W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)
    return T_2 @ x.T


@checked(
    1,
    (('symbol', 'W_2'), ('transpose', 0), ('symbol', 'W_1'), ('symbol', 'x'), ('mul', 2, 3), ('symbol', 'b_1'), ('add', 4, 5), ('tanh', 6), ('mul', 0, 7), ('symbol', 'b_2'), ('add', 8, 9), ('number', '-1', '1'), ('symbol', 'y'), ('mul', 11, 12), ('add', 10, 13), ('mul', 1, 14), ('symbol', 'm'), ('number', '1', '1'), ('ones', 16, 17), ('number', '2', '1'), ('entrywise_pow', 7, 19), ('mul', 11, 20), ('add', 18, 21), ('hadamard', 15, 22), ('results', 23)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('k', 1), (), (), 'error'),
    W_1=Argument(('m', 'n'), (), (), 'error'),
    b_1=Argument(('m', 1), (), (), 'error'),
    W_2=Argument(('k', 'm'), (), (), 'error'),
    b_2=Argument(('k', 1), (), (), 'error'),
)
def backpropagation_gradient_b_1(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    return W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)


def __simple_regression_minimize_b_from_x_bar_check_1(x, x_bar, n):
    n = int(n)
    return fails('positive', ((x - x_bar * np.ones((n, 1))) ** 2).sum())


@checked(
    (0, 0),
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('symbol', 'x_bar'), ('symbol', 'x'), ('mul', 1, 9, 4), ('add', 10, 11), ('mul', 1, 2, 7, 4), ('add', 6, 13), ('hadamard', 12, 14), ('mul', 5, 15), ('mul', 9, 16, 3), ('number', '2', '1'), ('entrywise_pow', 12, 18), ('mul', 5, 19), ('entrywise_pow', 20, 1), ('mul', 17, 21, 3), ('mul', 1, 22, 3), ('add', 8, 23), ('mul', 16, 21, 3), ('results', 24, 25)),
    [],
    [
        DataCheck('the hypothesis Σ_{i=1}^n (x_i - x̄)^2 > 0', 'x, x_bar', ('x', 'x_bar', 'n'), __simple_regression_minimize_b_from_x_bar_check_1, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'x'), ('number', '-1', '1'), ('symbol', 'x_bar'), ('mul', 5, 6, 2), ('add', 4, 7), ('number', '2', '1'), ('entrywise_pow', 8, 9), ('mul', 3, 10), ('fails', 'positive', 11), ('results', 12))),],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    x_bar=Argument((), (), (), 'error'),
)
def _simple_regression_minimize_b_from_x_bar(x, y, x_bar):
    n = y.shape[0]
    T = y.sum()
    T_2 = np.ones((n, 1))
    T_3 = x - x_bar * T_2
    T_4 = (T_3 ** 2).sum()
    T_5 = (T_3 * (y - T * T_2 / n)).sum()
    return (T / n - x_bar * T_5 / T_4, T_5 / T_4)


def __simple_regression_minimize_b_from_y_bar_check_1(x, n):
    n = int(n)
    T = ((x - x.sum() * np.ones((n, 1)) / n) ** 2).sum()
    return fails('positive', T)


@checked(
    (0, 0),
    (('symbol', 'y_bar'), ('number', '-1', '1'), ('symbol', 'n'), ('entrywise_pow', 2, 1), ('number', '1', '1'), ('ones', 2, 4), ('transpose', 5), ('symbol', 'x'), ('mul', 6, 7), ('mul', 3, 8, 4), ('mul', 1, 3, 8, 5), ('add', 7, 10), ('symbol', 'y'), ('mul', 1, 0, 5), ('add', 12, 13), ('hadamard', 11, 14), ('mul', 6, 15), ('mul', 9, 16, 4), ('number', '2', '1'), ('entrywise_pow', 11, 18), ('mul', 6, 19), ('entrywise_pow', 20, 1), ('mul', 17, 21, 4), ('mul', 1, 22, 4), ('add', 0, 23), ('mul', 16, 21, 4), ('results', 24, 25)),
    [],
    [
        DataCheck('the hypothesis Σ_{i=1}^n (x_i - (1/n) Σ_{i=1}^n x_i)^2 > 0', 'x', ('x', 'n'), __simple_regression_minimize_b_from_y_bar_check_1, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'x'), ('number', '-1', '1'), ('entrywise_pow', 0, 5), ('mul', 3, 4), ('mul', 5, 6, 7, 2), ('add', 4, 8), ('number', '2', '1'), ('entrywise_pow', 9, 10), ('mul', 3, 11), ('fails', 'positive', 12), ('results', 13))),],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    y_bar=Argument((), (), (), 'error'),
)
def _simple_regression_minimize_b_from_y_bar(x, y, y_bar):
    n = x.shape[0]
    T = np.ones((n, 1))
    T_2 = x.sum()
    T_3 = x - T_2 * T / n
    T_4 = (T_3 ** 2).sum()
    T_5 = (T_3 * (y - y_bar * T)).sum()
    return (y_bar - T_2 / n * T_5 / T_4, T_5 / T_4)


@checked(
    (0, 0),
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('symbol', 'x'), ('mul', 5, 9), ('mul', 2, 10, 3), ('mul', 1, 2, 10, 4), ('add', 9, 12), ('mul', 1, 2, 7, 4), ('add', 6, 14), ('hadamard', 13, 15), ('mul', 5, 16), ('mul', 11, 17, 3), ('symbol', 'S_xx'), ('entrywise_pow', 19, 1), ('mul', 18, 20, 3), ('mul', 1, 21, 3), ('add', 8, 22), ('mul', 17, 20, 3), ('results', 23, 24)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    S_xx=Argument((), ('positive',), (), 'error'),
)
def _simple_regression_minimize_b_from_S_xx(x, y, S_xx):
    n = y.shape[0]
    T = y.sum()
    T_2 = x.sum()
    T_3 = np.ones((n, 1))
    T_4 = ((x - T_2 * T_3 / n) * (y - T * T_3 / n)).sum()
    return (T / n - T_2 / n * T_4 / S_xx, T_4 / S_xx)


def __simple_regression_minimize_b_from_S_xy_check_1(x, n):
    n = int(n)
    T = ((x - x.sum() * np.ones((n, 1)) / n) ** 2).sum()
    return fails('positive', T)


@checked(
    (0, 0),
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('symbol', 'x'), ('mul', 5, 9), ('mul', 2, 10, 3), ('symbol', 'S_xy'), ('mul', 11, 12, 3), ('mul', 1, 2, 10, 4), ('add', 9, 14), ('number', '2', '1'), ('entrywise_pow', 15, 16), ('mul', 5, 17), ('entrywise_pow', 18, 1), ('mul', 13, 19, 3), ('mul', 1, 20, 3), ('add', 8, 21), ('mul', 12, 19, 3), ('results', 22, 23)),
    [],
    [
        DataCheck('the hypothesis Σ_{i=1}^n (x_i - (1/n) Σ_{i=1}^n x_i)^2 > 0', 'x', ('x', 'n'), __simple_regression_minimize_b_from_S_xy_check_1, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'x'), ('number', '-1', '1'), ('entrywise_pow', 0, 5), ('mul', 3, 4), ('mul', 5, 6, 7, 2), ('add', 4, 8), ('number', '2', '1'), ('entrywise_pow', 9, 10), ('mul', 3, 11), ('fails', 'positive', 12), ('results', 13))),],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    S_xy=Argument((), (), (), 'error'),
)
def _simple_regression_minimize_b_from_S_xy(x, y, S_xy):
    n = y.shape[0]
    T = x.sum()
    T_2 = ((x - T * np.ones((n, 1)) / n) ** 2).sum()
    return (y.sum() / n - T / n * S_xy / T_2, S_xy / T_2)


@also('x_bar', _simple_regression_minimize_b_from_x_bar)
@also('y_bar', _simple_regression_minimize_b_from_y_bar)
@also('S_xx', _simple_regression_minimize_b_from_S_xx)
@also('S_xy', _simple_regression_minimize_b_from_S_xy)
def _simple_regression_minimize_b_check_1(x, n):
    n = int(n)
    T = ((x - x.sum() * np.ones((n, 1)) / n) ** 2).sum()
    return fails('positive', T)


@checked(
    (0, 0),
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'y'), ('mul', 5, 6), ('mul', 2, 7, 3), ('symbol', 'x'), ('mul', 5, 9), ('mul', 2, 10, 3), ('mul', 1, 2, 10, 4), ('add', 9, 12), ('mul', 1, 2, 7, 4), ('add', 6, 14), ('hadamard', 13, 15), ('mul', 5, 16), ('mul', 11, 17, 3), ('number', '2', '1'), ('entrywise_pow', 13, 19), ('mul', 5, 20), ('entrywise_pow', 21, 1), ('mul', 18, 22, 3), ('mul', 1, 23, 3), ('add', 8, 24), ('mul', 17, 22, 3), ('results', 25, 26)),
    [],
    [
        DataCheck('the hypothesis Σ_{i=1}^n (x_i - (1/n) Σ_{i=1}^n x_i)^2 > 0', 'x', ('x', 'n'), _simple_regression_minimize_b_check_1, (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'x'), ('number', '-1', '1'), ('entrywise_pow', 0, 5), ('mul', 3, 4), ('mul', 5, 6, 7, 2), ('add', 4, 8), ('number', '2', '1'), ('entrywise_pow', 9, 10), ('mul', 3, 11), ('fails', 'positive', 12), ('results', 13))),],
    x=Argument(('n', 1), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
)
def simple_regression_minimize_b(x, y):
    n = y.shape[0]
    T = y.sum()
    T_2 = np.ones((n, 1))
    T_3 = x.sum()
    T_4 = x - T_3 * T_2 / n
    T_5 = (T_4 ** 2).sum()
    T_6 = (T_4 * (y - T * T_2 / n)).sum()
    return (T / n - T_3 / n * T_6 / T_5, T_6 / T_5)


@checked(
    (0, 0),
    (('symbol', 'x_bar'), ('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 1, 2), ('number', '1', '1'), ('ones', 1, 4), ('transpose', 5), ('symbol', 'x'), ('mul', 2, 0, 5), ('add', 7, 8), ('number', '2', '1'), ('entrywise_pow', 9, 10), ('mul', 6, 11), ('mul', 3, 12, 4), ('results', 0, 13)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
    x_bar=Argument((), (), (), 'error'),
)
def _mean_and_variance_mle_sigma_2_from_x_bar(x, x_bar):
    n = x.shape[0]
    return (x_bar, ((x - x_bar * np.ones((n, 1))) ** 2).sum() / n)


@also('x_bar', _mean_and_variance_mle_sigma_2_from_x_bar)
@checked(
    (0, 0),
    (('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('number', '1', '1'), ('ones', 0, 3), ('transpose', 4), ('symbol', 'x'), ('mul', 5, 6), ('mul', 2, 7, 3), ('mul', 1, 2, 7, 4), ('add', 6, 9), ('number', '2', '1'), ('entrywise_pow', 10, 11), ('mul', 5, 12), ('mul', 2, 13, 3), ('results', 8, 14)),
    [],
    [],
    x=Argument(('n', 1), (), (), 'error'),
)
def mean_and_variance_mle_sigma_2(x):
    n = x.shape[0]
    T = x.sum()
    return (T / n, ((x - T * np.ones((n, 1)) / n) ** 2).sum() / n)


@checked(
    0,
    (('symbol', 'z'), ('sign', 0), ('abs', 0), ('number', '-1', '1'), ('symbol', 'lambda_'), ('number', '1', '1'), ('mul', 3, 4, 5), ('add', 2, 6), ('relu', 7), ('mul', 1, 8, 5), ('results', 9)),
    [],
    [],
    z=Argument((), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def soft_thresholding_minimize_w(z, lambda_):
    return np.sign(z) * np.maximum(np.abs(z) - lambda_, 0)


@checked(
    1,
    (('symbol', 'X'), ('transpose', 0), ('symbol', 'y'), ('mul', 1, 2), ('sign', 3), ('abs', 3), ('number', '-1', '1'), ('symbol', 'lambda_'), ('symbol', 'p'), ('number', '1', '1'), ('ones', 8, 9), ('mul', 6, 7, 10), ('add', 5, 11), ('relu', 12), ('hadamard', 4, 13), ('results', 14)),
    [],
    [],
    X=Argument(('n', 'p'), ('orthonormal columns',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    lambda_=Argument((), ('positive',), (), 'error'),
)
def soft_thresholding_minimize_w_2(X, y, lambda_):
    p = X.shape[1]
    T = X.T @ y
    T_2 = np.maximum(np.abs(T) - lambda_ * np.ones((p, 1)), 0)
    return np.sign(T) * T_2


@checked(
    0,
    (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'alpha'), ('mul', 3, 4), ('number', '-1', '2'), ('symbol', 'X'), ('transpose', 7), ('symbol', 'y'), ('hadamard', 4, 9), ('mul', 8, 10), ('number', '2', '1'), ('norm', 11, 12), ('entrywise_pow', 13, 12), ('mul', 6, 14, 1), ('add', 5, 15), ('results', 16)),
    [],
    [],
    X=Argument(('n', 'd'), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    alpha=Argument(('n', 1), ('nonnegative',), (), 'error'),
)
def support_vector_machines_dual(X, y, alpha):
    return alpha.sum() - 1 / 2 * norm(X.T @ (alpha * y), 2) ** 2


@checked(
    0,
    (('symbol', 'n'), ('number', '1', '1'), ('ones', 0, 1), ('transpose', 2), ('symbol', 'alpha'), ('mul', 3, 4), ('number', '-1', '2'), ('symbol', 'X'), ('transpose', 7), ('symbol', 'y'), ('hadamard', 4, 9), ('mul', 8, 10), ('number', '2', '1'), ('norm', 11, 12), ('entrywise_pow', 13, 12), ('mul', 6, 14, 1), ('add', 5, 15), ('results', 16)),
    [],
    [],
    X=Argument(('n', 'd'), (), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    alpha=Argument(('n', 1), ('nonnegative',), (), 'error'),
)
def support_vector_machines_dual_2(X, y, alpha):
    return alpha.sum() - 1 / 2 * norm(X.T @ (alpha * y), 2) ** 2


def _conditioning_a_gaussian_distribution_check_1(A, B, D, p, q):
    C = cholesky_solver(D, 'D')
    return fails('positive semidefinite', A - sandwich(B.T, C), np.abs(A) + np.abs(B) @ np.abs(C.solve(B.T)))


@checked(
    (1, 2),
    (('symbol', 'a'), ('symbol', 'B'), ('symbol', 'D'), ('inverse', 2), ('symbol', 'v'), ('number', '-1', '1'), ('symbol', 'b'), ('mul', 5, 6), ('add', 4, 7), ('mul', 1, 3, 8), ('add', 0, 9), ('symbol', 'A'), ('transpose', 1), ('mul', 5, 1, 3, 12), ('add', 11, 13), ('results', 10, 14)),
    [],
    [
        DataCheck('the assumption that A - B D^-1 B^T is "positive semidefinite"', 'A, B, D', ('A', 'B', 'D', 'p', 'q'), _conditioning_a_gaussian_distribution_check_1, (('symbol', 'A'), ('number', '-1', '1'), ('symbol', 'B'), ('symbol', 'D'), ('inverse', 3), ('transpose', 2), ('mul', 1, 2, 4, 5), ('add', 0, 6), ('abs', 0), ('abs', 2), ('mul', 4, 5), ('abs', 10), ('mul', 9, 11), ('add', 8, 12), ('fails', 'positive semidefinite', 7, 13), ('results', 14))),],
    a=Argument(('p', 1), (), (), 'error'),
    v=Argument(('q', 1), (), (), 'error'),
    b=Argument(('q', 1), (), (), 'error'),
    A=Argument(('p', 'p'), ('positive definite',), (), 'error'),
    B=Argument(('p', 'q'), (), (), 'error'),
    D=Argument(('q', 'q'), (), ('positive definite',), 'error'),
)
def conditioning_a_gaussian_distribution(a, v, b, A, B, D):
    C = cholesky_solver(D, 'D')
    return (a + B @ C.solve(v - b), A - sandwich(B.T, C))


def _conditioning_a_gaussian_simplify_check_1(A, B, D, p, q):
    C = cholesky_solver(D, 'D')
    return fails('positive semidefinite', A - sandwich(B.T, C), np.abs(A) + np.abs(B) @ np.abs(C.solve(B.T)))


@checked(
    2,
    (('symbol', 'p'), ('symbol', 'q'), ('zero', 0, 1), ('results', 2)),
    [],
    [
        DataCheck('the assumption that A - B D^-1 B^T is "positive semidefinite"', 'A, B, D', ('A', 'B', 'D', 'p', 'q'), _conditioning_a_gaussian_simplify_check_1, (('symbol', 'A'), ('number', '-1', '1'), ('symbol', 'B'), ('symbol', 'D'), ('inverse', 3), ('transpose', 2), ('mul', 1, 2, 4, 5), ('add', 0, 6), ('abs', 0), ('abs', 2), ('mul', 4, 5), ('abs', 10), ('mul', 9, 11), ('add', 8, 12), ('fails', 'positive semidefinite', 7, 13), ('results', 14))),],
    p=Argument((), ('positive', 'integer'), (), 'error'),
    q=Argument((), ('positive', 'integer'), (), 'error'),
    A=Argument(('p', 'p'), ('positive definite',), (), 'ignored'),
    B=Argument(('p', 'q'), (), (), 'ignored'),
    D=Argument(('q', 'q'), ('positive definite',), (), 'ignored'),
)
def conditioning_a_gaussian_simplify(p, q):
    p = int(p)
    q = int(q)
    return np.zeros((p, q))


def _conditioning_a_gaussian_distribution_2_check_1(A, B, D, p, q):
    C = cholesky_solver(D, 'D')
    return fails('positive semidefinite', A - sandwich(B.T, C), np.abs(A) + np.abs(B) @ np.abs(C.solve(B.T)))


def _conditioning_a_gaussian_distribution_2_check_2(K, k, c, n):
    T = np.abs(k)
    return fails('positive semidefinite', K - k @ k.T / c, np.abs(K) + np.abs(1 / c) * (T @ T.T))


@checked(
    (0, 0),
    (('symbol', 'k'), ('transpose', 0), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 2, 3), ('symbol', 'n'), ('identity', 5, 5), ('mul', 4, 6), ('symbol', 'K'), ('add', 7, 8), ('inverse', 9), ('symbol', 'y'), ('mul', 1, 10, 11), ('symbol', 'c'), ('number', '-1', '1'), ('mul', 14, 1, 10, 0), ('add', 13, 15), ('results', 12, 16)),
    [],
    [
        DataCheck('the assumption that A - B D^-1 B^T is "positive semidefinite"', 'A, B, D', ('A', 'B', 'D', 'p', 'q'), _conditioning_a_gaussian_distribution_2_check_1, (('symbol', 'A'), ('number', '-1', '1'), ('symbol', 'B'), ('symbol', 'D'), ('inverse', 3), ('transpose', 2), ('mul', 1, 2, 4, 5), ('add', 0, 6), ('abs', 0), ('abs', 2), ('mul', 4, 5), ('abs', 10), ('mul', 9, 11), ('add', 8, 12), ('fails', 'positive semidefinite', 7, 13), ('results', 14))),
        DataCheck('the assumption that K - k (1/c) k^T is "positive semidefinite"', 'K, k, c', ('K', 'k', 'c', 'n'), _conditioning_a_gaussian_distribution_2_check_2, (('symbol', 'K'), ('number', '-1', '1'), ('symbol', 'c'), ('entrywise_pow', 2, 1), ('symbol', 'k'), ('transpose', 4), ('mul', 1, 3, 4, 5), ('add', 0, 6), ('abs', 0), ('abs', 3), ('abs', 4), ('transpose', 10), ('mul', 9, 10, 11), ('add', 8, 12), ('fails', 'positive semidefinite', 7, 13), ('results', 14))),],
    K=Argument(('n', 'n'), ('positive definite',), (), 'error'),
    k=Argument(('n', 1), (), (), 'error'),
    c=Argument((), ('positive',), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    y=Argument(('n', 1), (), (), 'error'),
    p=Argument((), ('positive', 'integer'), (), 'ignored'),
    q=Argument((), ('positive', 'integer'), (), 'ignored'),
    A=Argument(('p', 'p'), ('positive definite',), (), 'ignored'),
    B=Argument(('p', 'q'), (), (), 'ignored'),
    D=Argument(('q', 'q'), ('positive definite',), (), 'ignored'),
)
def conditioning_a_gaussian_distribution_2(K, k, c, sigma, y):
    n = k.shape[0]
    C = cholesky_solver(sigma ** 2 * np.eye(n) + K, 'sigma, K')
    return ((k.T @ C.solve(y)).item(), c - (k.T @ C.solve(k)).item())


@checked(
    (1, 2),
    (('symbol', 'm'), ('number', '1', '1'), ('zero', 0, 1), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 3, 4), ('identity', 0, 0), ('mul', 5, 6), ('symbol', 'tau'), ('entrywise_pow', 8, 4), ('symbol', 'X'), ('transpose', 10), ('mul', 9, 10, 11), ('add', 7, 12), ('results', 2, 13)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
)
def evidence_and_prediction_distribution(X, sigma, tau):
    m = X.shape[0]
    return (np.zeros((m, 1)), sigma ** 2 * np.eye(m) + tau ** 2 * (X @ X.T))


@checked(
    (0, 0),
    (('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 0, 1), ('number', '-1', '1'), ('entrywise_pow', 2, 3), ('symbol', 'u'), ('transpose', 5), ('number', '-2', '1'), ('entrywise_pow', 0, 7), ('symbol', 'X'), ('transpose', 9), ('mul', 8, 10, 9), ('symbol', 'tau'), ('entrywise_pow', 12, 7), ('symbol', 'n'), ('identity', 14, 14), ('mul', 13, 15), ('add', 11, 16), ('inverse', 17), ('symbol', 'y'), ('mul', 4, 6, 18, 10, 19), ('mul', 6, 18, 5), ('add', 2, 21), ('results', 20, 22)),
    [],
    [],
    X=Argument(('m', 'n'), (), (), 'error'),
    y=Argument(('m', 1), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    tau=Argument((), ('positive',), (), 'error'),
    u=Argument(('n', 1), (), (), 'error'),
)
def evidence_and_prediction_distribution_2(X, y, sigma, tau, u):
    T = sigma ** 2
    F = least_squares(X, ridge=T / tau ** 2, name='X')
    G = F.gram()
    return ((T * (u.T @ F.solve(y))).item() / T, T + (T * (u.T @ G.solve(u))).item())


def _evidence_and_prediction_distribution_3_check_1(lambda_):
    return fails('nonnegative', lambda_, np.abs(lambda_))


def _evidence_and_prediction_distribution_3_check_2(lambda_):
    return fails('positive', 1 / lambda_)


@checked(
    (0, 0, 0),
    (('number', '2', '1'), ('symbol', 'a'), ('number', '1', '1'), ('mul', 0, 1, 2), ('symbol', 'mu'), ('symbol', 'b'), ('number', '-1', '1'), ('entrywise_pow', 1, 6), ('mul', 5, 7, 2), ('results', 3, 4, 8)),
    [],
    [
        DataCheck('the support of the Gamma distribution, λ ≥ 0', 'lambda_', ('lambda_',), _evidence_and_prediction_distribution_3_check_1, (('symbol', 'lambda_'), ('abs', 0), ('fails', 'nonnegative', 0, 1), ('results', 2))),
        DataCheck('the domain of the Gaussian distribution, 1/λ > 0', 'lambda_', ('lambda_',), _evidence_and_prediction_distribution_3_check_2, (('symbol', 'lambda_'), ('number', '-1', '1'), ('entrywise_pow', 0, 1), ('fails', 'positive', 2), ('results', 3))),],
    a=Argument((), ('positive',), (), 'error'),
    b=Argument((), ('positive',), (), 'error'),
    mu=Argument((), (), (), 'error'),
    lambda_=Argument((), (), (), 'ignored'),
)
def evidence_and_prediction_distribution_3(a, b, mu):
    return (2 * a, mu, b / a)


@checked(
    0,
    (('number', '1', '2'), ('symbol', 'S_1'), ('det', 1), ('log', 2), ('number', '-1', '1'), ('symbol', 'S_0'), ('det', 5), ('log', 6), ('number', '1', '1'), ('mul', 4, 7, 8), ('add', 3, 9), ('inverse', 1), ('mul', 11, 5), ('trace', 12), ('symbol', 'm_0'), ('symbol', 'm_1'), ('mul', 4, 15), ('add', 14, 16), ('transpose', 17), ('mul', 18, 11, 17), ('symbol', 'k'), ('mul', 4, 20, 8), ('add', 10, 13, 19, 21), ('mul', 0, 22, 8), ('results', 23)),
    [],
    [],
    m_0=Argument(('k', 1), (), (), 'error'),
    m_1=Argument(('k', 1), (), (), 'error'),
    S_0=Argument(('k', 'k'), (), ('positive definite',), 'error'),
    S_1=Argument(('k', 'k'), (), ('positive definite',), 'error'),
)
def divergence_and_the_elbo_simplify(m_0, m_1, S_0, S_1):
    k = S_1.shape[0]
    C = cholesky_solver(S_1, 'S_1')
    C_2 = cholesky_solver(S_0, 'S_0')
    T = m_0 - m_1
    T_2 = C.log_det() - C_2.log_det() + trace(C, S_0) + (T.T @ C.solve(T)).item() - k
    return 1 / 2 * T_2


@checked(
    0,
    (('number', '1', '2'), ('symbol', 'k'), ('number', '1', '1'), ('ones', 1, 2), ('transpose', 3), ('symbol', 's'), ('number', '2', '1'), ('entrywise_pow', 5, 6), ('symbol', 'mu'), ('entrywise_pow', 8, 6), ('number', '-2', '1'), ('log', 5), ('mul', 10, 11), ('number', '-1', '1'), ('mul', 13, 3), ('add', 7, 9, 12, 14), ('mul', 4, 15), ('mul', 0, 16, 2), ('results', 17)),
    [],
    [],
    mu=Argument(('k', 1), (), (), 'error'),
    s=Argument(('k', 1), ('positive',), (), 'error'),
)
def divergence_and_the_elbo_simplify_2(mu, s):
    k = s.shape[0]
    T = s ** 2 + mu ** 2 - 2 * np.log(s) - np.ones((k, 1))
    return 1 / 2 * T.sum()


def _sampling_distributions_distribution_check_1(n):
    return fails('positive', n - 1)


@checked(
    (0, 0),
    (('symbol', 'mu'), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 1, 2), ('symbol', 'n'), ('number', '-1', '1'), ('entrywise_pow', 4, 5), ('number', '1', '1'), ('mul', 3, 6, 7), ('results', 0, 8)),
    [],
    [
        DataCheck('the hypothesis n > 1', 'n', ('n',), _sampling_distributions_distribution_check_1, (('symbol', 'n'), ('number', '-1', '1'), ('add', 0, 1), ('fails', 'positive', 2), ('results', 3))),],
    mu=Argument((), (), (), 'error'),
    sigma=Argument((), ('positive',), (), 'error'),
    n=Argument((), ('positive', 'integer'), (), 'error'),
)
def sampling_distributions_distribution(mu, sigma, n):
    return (mu, sigma ** 2 / n)


def _sampling_distributions_distribution_2_check_1(n):
    return fails('positive', n - 1)


@checked(
    (0,),
    (('symbol', 'n'), ('number', '-1', '1'), ('add', 0, 1), ('results', 2)),
    [],
    [
        DataCheck('the hypothesis n > 1', 'n', ('n',), _sampling_distributions_distribution_2_check_1, (('symbol', 'n'), ('number', '-1', '1'), ('add', 0, 1), ('fails', 'positive', 2), ('results', 3))),],
    n=Argument((), ('positive', 'integer'), (), 'error'),
)
def sampling_distributions_distribution_2(n):
    return n - 1


def _sampling_distributions_simplify_check_1(n):
    return fails('positive', n - 1)


@checked(
    0,
    (('symbol', 'n'), ('symbol', 'sigma'), ('number', '2', '1'), ('entrywise_pow', 1, 2), ('number', '-1', '1'), ('entrywise_pow', 3, 4), ('number', '1', '1'), ('mul', 0, 5, 6), ('results', 7)),
    [],
    [
        DataCheck('the hypothesis n > 1', 'n', ('n',), _sampling_distributions_simplify_check_1, (('symbol', 'n'), ('number', '-1', '1'), ('add', 0, 1), ('fails', 'positive', 2), ('results', 3))),],
    sigma=Argument((), ('positive',), (), 'error'),
    n=Argument((), ('positive', 'integer'), (), 'error'),
)
def sampling_distributions_simplify(sigma, n):
    return n / sigma ** 2


def _sampling_distributions_distribution_3_check_1(u):
    return fails('nonnegative', u, np.abs(u))


def _sampling_distributions_distribution_3_check_2(u):
    return fails('nonnegative', 1 - u, 1 + np.abs(u))


def _sampling_distributions_distribution_3_check_3(n):
    return fails('positive', n - 1)


@checked(
    (0,),
    (('symbol', 'lambda_'), ('results', 0)),
    [],
    [
        DataCheck('the support of the uniform distribution, u ≥ 0', 'u', ('u',), _sampling_distributions_distribution_3_check_1, (('symbol', 'u'), ('abs', 0), ('fails', 'nonnegative', 0, 1), ('results', 2))),
        DataCheck('the support of the uniform distribution, 1 - u ≥ 0', 'u', ('u',), _sampling_distributions_distribution_3_check_2, (('number', '1', '1'), ('number', '-1', '1'), ('symbol', 'u'), ('mul', 1, 2, 0), ('add', 0, 3), ('abs', 2), ('add', 0, 5), ('fails', 'nonnegative', 4, 6), ('results', 7))),
        DataCheck('the hypothesis n > 1', 'n', ('n',), _sampling_distributions_distribution_3_check_3, (('symbol', 'n'), ('number', '-1', '1'), ('add', 0, 1), ('fails', 'positive', 2), ('results', 3))),],
    lambda_=Argument((), ('positive',), (), 'error'),
    n=Argument((), ('positive', 'integer'), (), 'ignored'),
    u=Argument((), (), (), 'ignored'),
)
def sampling_distributions_distribution_3(lambda_):
    return lambda_
