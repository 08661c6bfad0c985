# Made by derive. Edit the worksheet, and build again.
"""Solvers written by derive. They stand at the end, after the kernels that they call."""

from collections.abc import Callable
from functools import cache
from functools import cached_property
from functools import wraps
from math import isfinite
from scipy import special
from scipy.linalg import blas
from scipy.linalg import lapack
from typing import Any
from typing import NamedTuple
from typing import TypeAlias
import numpy as np
import scipy.linalg


class DeriveError(ValueError):
    """Data that the solver cannot accept."""

    def __init__(self, cause, place=''):
        super().__init__(f'{place}: {cause}' if place else cause)


Array: TypeAlias = Any


EPSILON = 2.0 ** (-52)


def _stored(A: Array) -> tuple[Array, bool]:
    """A or its transpose, whichever BLAS reads without a copy."""
    return (A, False) if A.flags.f_contiguous else (A.T, True)


def times(A: Array, B: Array) -> Array:
    """A @ B in SciPy's BLAS, whose threads would otherwise compete with NumPy's."""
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
    """

    def __init__(self, shape: tuple[int, int], solve: Callable[[Array], Array], solve_transposed: Callable[[Array], Array] | None=None, root: Callable[[], 'Operator | None']=lambda: None) -> None:
        self.shape, self.root = (shape, root)
        self.solve, self.solve_transposed = (solve, solve_transposed or solve)

    @property
    def T(self) -> 'Operator':
        return Operator(self.shape[::-1], self.solve_transposed, self.solve, self.root)


class Diagonal(Operator):

    def __init__(self, entries: Array) -> None:

        def root() -> Operator | None:
            return Diagonal(np.sqrt(entries)) if entries.min() >= 0 else None
        super().__init__((len(entries), len(entries)), lambda B: entries * B, root=root)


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

    def is_diagonal(start: int, stop: int) -> bool:
        return stop - start == 1 and isinstance(factors[start], Diagonal)

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        options = []
        for cut in range(start + 1, stop):
            inner = 1 if is_diagonal(start, cut) or is_diagonal(cut, stop) else sizes[cut]
            parts = cheapest(start, cut)[0] + cheapest(cut, stop)[0]
            options.append((parts + sizes[start] * inner * sizes[stop], cut))
        return min(options, default=(0, start))

    def multiply(start: int, stop: int) -> Array:
        cut = cheapest(start, stop)[1]
        return factors[start] if cut == start else _multiply(multiply(start, cut), multiply(cut, stop))
    return _formed(multiply(0, len(factors)))


def diagonal(*factors: Array) -> Array:
    """The diagonal of a product, without its other entries."""
    if len(factors) == 1:
        return _formed(factors[0]).diagonal()[:, None]
    cut = min(range(1, len(factors)), key=lambda at: factors[at].shape[0])
    return np.einsum('ij,ji->i', product(*factors[:cut]), product(*factors[cut:]))[:, None]


def gram(B: Array) -> Array:
    """B^T B"""
    upper = upper_gram(B)
    whole = upper + upper.T
    np.fill_diagonal(whole, upper.diagonal())
    return whole


SINGULAR = 'the matrix to invert is singular to working precision'


CONDITION_LIMIT = 100000000000000.0


ROUND_OFF = 1e-08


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


def _triangular(R: Array, routine: Array, lower: bool=False) -> Operator:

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
        raise DeriveError('the matrix is not symmetric, so it is not positive definite', name)
    R = _upper_factor(A)
    if R is None or inverse_norm(R, np.sqrt(A.diagonal())) > CONDITION_LIMIT:
        raise DeriveError('the matrix to factorise is not positive definite to working precision', name)
    return R


def cholesky_solver(A: Array, name: str) -> GramInverse:
    return GramInverse(cholesky(A, name))


def lu_solver(A: Array, name: str) -> Inverse:
    """A^-1, by LU with rows and columns scaled by powers of two."""
    rows, columns, *_, failed = lapack.dgeequb(A)
    rows, columns = (rows[:, None], columns[:, None])
    scaled = rows * A * columns.T
    lu, swaps, singular = lapack.dgetrf(scaled)
    if failed or singular or (not lapack.dgecon(lu, np.abs(scaled).sum(axis=0).max())[0] > 1 / CONDITION_LIMIT):
        raise DeriveError(SINGULAR, name)

    def root() -> Operator | None:
        R = _upper_factor(A) if is_symmetric(A) else None
        return None if R is None else GramInverse(R).root()
    inverse = Inverse(A.shape, lambda B: columns * lapack.dgetrs(lu, swaps, rows * B)[0], lambda B: rows * lapack.dgetrs(lu, swaps, columns * B, trans=1)[0], root)
    inverse.pivots = np.where(swaps == np.arange(len(A)), 1, -1) * lu.diagonal() / (rows * columns)[:, 0]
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
        self.preconditioned: tuple[Tall, Array] | None = None
        gram = upper_gram(X)
        if ridge:
            gram.flat[::len(gram) + 1] += ridge
        self.norms = np.sqrt(gram.diagonal())
        self.R, failed = lapack.dpotrf(gram)
        if failed and (not X[:, self.norms == 0].any()):
            self.norms[self.norms == 0] = 1
        self.moderate = self.norms.min() > 1e-100 and self.norms.max() < 1e+100
        self.growth = np.inf if failed or not self.moderate else inverse_norm(self.R, self.norms)
        if self.growth > CHOLESKY_LIMIT and persist:
            shortcuts = (self._is_plainly_deficient, self._precondition) if self.moderate and (not ridge) else ()
            if not any((shortcut(gram) for shortcut in shortcuts)):
                self._householder()

    @cached_property
    def independent(self) -> 'Tall':
        """The problem of the columns that span X, where it has lost rank."""
        return Tall(self.X.take(self.order[:self.rank], axis=1))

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
        return lapack.dgemqrt(*self.reflectors, padded, trans=trans, overwrite_c=True)[0]

    def _step(self, gradient: Array, w: Array) -> Array:
        return lapack.dpotrs(self.R, gradient - self.ridge * w if self.ridge else gradient)[0]

    def _estimate(self, y: Array) -> Array:
        """A solution as good as that of QR."""
        if self.reflectors:
            return blas.dtrsm(1.0, self.R, self._rotate(y, 'T')[:len(self.R)])
        if self.preconditioned:
            inner, first = self.preconditioned
            return blas.dtrsm(1.0, first, inner._estimate(y))
        w = np.zeros((len(self.R), y.shape[1]))
        for step in range(2 if self.growth < 10000000.0 else 3):
            w += self._step(times(self.X.T, y - times(self.X, w) if step else y), w)
        return w

    def solve(self, y: Array) -> Array:
        """(X^T X + ridge I)^-1 X^T y"""
        w, norms = (self._estimate(y), self.norms[:, None])
        size = blas.dnrm2(y.ravel('K')) / y.shape[1] ** 0.5
        if self.growth <= len(norms) or not (self.moderate and 1e-100 < size < 1e+100):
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
    """The share `scale X^T weight X` of a Gram matrix."""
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
    """G^-1 X^T W, for G = X^T W X + ridge I. `solve` takes one target for each share of G.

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


def _dual(X: Array, ridge: float, name: str) -> Fit:
    """(X^T X + ridge I)^-1 X^T = X^T (X X^T + ridge I)^-1"""
    (m, n), tall = (X.shape, full_rank(X.T, name, ridge))

    def gram_inverse() -> Inverse:
        inverse = Inverse((n, n), lambda B: (B - tall.solve_transposed(times(X, B))) / ridge)
        inverse.pivots = np.append(tall.factor().diagonal() ** 2, np.full(n - m, ridge))
        return inverse
    fit = Fit((n, m), tall.solve_transposed, tall.solve)
    fit.gram = gram_inverse
    return fit


def _ordinary(X: Array, ridge: float, name: str) -> Fit:
    if ridge and len(X) < X.shape[1]:
        return _dual(X, ridge, name)
    tall = full_rank(X, name, ridge)
    fit = Fit(X.shape[::-1], tall.solve, tall.solve_transposed)
    fit.gram, fit.basis = (lambda: GramInverse(tall.factor()), tall.basis)
    return fit


def _indefinite(shares: list[Weighted], ridge: float, name: str) -> Fit:
    """With a negative weight there is no sum of squares, and only the normal equations are left."""
    X = shares[0].X
    gram = lu_solver(sum((times(s.X.T, s.weigh(s.X)) for s in shares)) + ridge * np.eye(X.shape[1]), name)
    fit = Fit(X.shape[::-1], lambda *targets: gram.solve(sum((times(s.X.T, s.weigh(y)) for s, y in zip(shares, targets)))), lambda b: product(*[W.T for W in [shares[0].weight] if W is not None], X, gram.T, b))
    fit.gram = lambda: gram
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
    fit.gram = white.gram
    return fit


def _dependence(tall: Tall) -> tuple[Tall, Array]:
    """X as C T: C holds independent columns of X, and T has full row rank."""
    kept, others = (tall.order[:tall.rank], tall.order[tall.rank:])
    columns, norms = (tall.independent, tall.norms)
    R = tall.pivoted[:tall.rank]
    mix = blas.dtrsm(1.0, R[:, :tall.rank], R[:, tall.rank:])
    if columns.growth > 100000.0 or norms.max() > 100 * norms.min():
        mix = columns.solve(tall.X[:, others]) * norms[kept, None] / norms[others]
        mix[np.abs(mix) < EPSILON * min(columns.growth, 1000.0)] = 0
    T = np.zeros((tall.rank, len(norms)))
    T[np.arange(tall.rank), kept] = 1
    T[:, others] = mix * norms[others] / norms[kept, None]
    return (columns, T)


def pseudoinverse(X: Array) -> Fit:
    """X^+, with the rank decided after scaling. It has no `gram`."""
    m, n = X.shape
    tall = Tall(X.T if m < n else X)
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
    fit.basis = bases[m < n]
    return fit


def rank(X: Array) -> int:
    X = np.atleast_2d(X)
    return int(Tall(X.T if len(X) < X.shape[1] else X).rank)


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
    """The pseudoinverse of a diagonal. Computed singular values are round-off where they should be zero."""
    return np.where(np.abs(entries) > rank_tolerance(entries) * np.abs(entries).max(), 1 / entries, 0)


def norm(A: Array, p: float=2) -> Array:
    """The p-norm of all entries, scaled so that no power overflows."""
    largest = np.abs(A).max()
    return largest and largest * np.linalg.norm(np.ravel(A) / largest, p)


class Argument(NamedTuple):
    sizes: tuple[Any, ...]
    properties: tuple[str, ...] = ()
    optional: bool = False


def _is_small(A: Array, beside: Array) -> bool:
    return bool(np.abs(A).max() <= ROUND_OFF * np.abs(beside).max())


def _is_upper(A: Array) -> bool:
    return not scipy.linalg.bandwidth(A)[0] or _is_small(np.tril(A, -1), A)


TESTS: dict[str, Callable[[Any], Any]] = {'positive': lambda A: A.min() > 0, 'nonnegative': lambda A: A.min() >= 0, 'integer': lambda A: (np.round(A) == A).all(), 'upper triangular': _is_upper, 'diagonal': lambda A: _is_upper(A) and _is_upper(A.T), 'positive definite': lambda A: dense_root(A) is not None, 'orthonormal columns': lambda A: _is_small(A.T @ A - np.eye(A.shape[1]), 100), 'invertible': lambda A: rank(A) == len(A), 'full column rank': lambda A: rank(A) == A.shape[1], 'full row rank': lambda A: rank(A) == len(A), 'rank deficient': lambda A: rank(A) < min(A.shape)}


def _is_finite(A: Array) -> bool:
    flat = A.ravel('K')
    return isfinite(blas.ddot(flat, flat)) or bool(np.isfinite(flat).all())


def _numbers(value: Any, name: str) -> Array:
    try:
        A = np.asarray(value)
        if A.dtype.kind not in 'fiubO' or np.ma.is_masked(value):
            raise TypeError
        A = A.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DeriveError('it must be a dense array of real numbers, with none missing', name) from None
    if not A.size:
        raise DeriveError('it is empty', name)
    if not _is_finite(A):
        raise DeriveError('it holds NaN or infinity. Drop or fill in the missing values', name)
    return A if A.flags.forc else A.copy()


def _shaped(A: Array, name: str, wanted: tuple[Any, ...], sizes: dict[str, tuple[int, str]]) -> Array:
    given = A.shape
    if not wanted and A.size == 1:
        return A.ravel()[0]
    if A.ndim == len(wanted) - 1 and 1 in wanted[-2:]:
        A = A[..., None] if wanted[-1] == 1 else A[..., None, :]
    fits, clash = (A.ndim == len(wanted), '')
    for size, actual in zip(wanted, A.shape) if fits else ():
        if isinstance(size, str):
            known, source = sizes.setdefault(size, (actual, name))
            if known != actual:
                fits, clash = (False, f', and {source} has {size} = {known}')
        elif size not in (None, actual):
            fits = False
    if not fits:
        declared = ' x '.join((str(size or 'any') for size in wanted)) or 'a scalar'
        raise DeriveError(f'it must be {declared}, but has shape {given}{clash}', name)
    return A


def read_arguments(arguments: dict[str, Argument], data: dict[str, Any]) -> list[Array]:
    """The data in the order of the arguments, once they are seen to meet the declarations."""
    names = ', '.join(arguments)
    for name in data.keys() - arguments.keys():
        raise DeriveError(f'there is no such argument. The solver takes {names}', name)
    sizes: dict[str, tuple[int, str]] = {}
    values = []
    for name, (wanted, properties, optional) in arguments.items():
        if name not in data and (not optional):
            raise DeriveError(f'this argument is missing. The solver takes {names}', name)
        value = data[name] if name in data else np.zeros([sizes.get(size, [size])[0] for size in wanted])
        A = _shaped(_numbers(value, name), name, wanted, sizes)
        for quality in properties:
            if not all(map(TESTS[quality], A if A.ndim == 3 else [A])):
                raise DeriveError(f'the data contradict its declaration, "{quality}"', name)
        values.append(A)
    return values


def require(left: Array, right: Array, *parts: Array, relation: str, name: str) -> None:
    """Check a hypothesis. `parts` are the arguments in it, whose sizes say what is round-off."""
    gap, sizes = (np.asarray(left - right), [np.abs(part).max() for part in parts])
    slack = ROUND_OFF * max(np.abs(left).max(), np.abs(right).max(), np.prod(sizes))
    lowest = np.linalg.eigvalsh(np.atleast_2d(gap))[0] if relation.startswith('succ') else gap.min()
    holds = {'eq': np.abs(gap).max() <= slack, 'ge': lowest >= -slack, 'succeq': lowest >= -slack}
    if not holds.get(relation, lowest > 0):
        raise DeriveError('the data contradict a declared hypothesis', name)


def _result(value: Array, axes: int, inputs: list[Array], name: str) -> Array:
    A = np.asarray(value, dtype=float)
    if not _is_finite(A):
        cause = 'it overflows, divides by zero, or takes the root or logarithm of a negative number'
        raise DeriveError(f'the formula has no finite value here: {cause}', name)
    if axes == 0:
        return A.item()
    if not A.flags.writeable or any((np.may_share_memory(A, given) for given in inputs)):
        A = A.copy()
    return A.ravel() if axes == 1 else A


def checked(axes: Any, /, **arguments: Argument) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Make generated source a function of users' data. `axes` counts the axes of each result."""
    names = ', '.join(arguments)

    def decorate(body: Callable[..., Array]) -> Callable[..., Array]:

        @wraps(body)
        def solver(*ordered: Any, **data: Any) -> Array:
            if len(ordered) > len(arguments) or data.keys() & list(arguments)[:len(ordered)]:
                raise DeriveError(f'too many arguments. The solver takes {names}')
            with np.errstate(all='ignore'):
                inputs = read_arguments(arguments, dict(zip(arguments, ordered), **data))
                try:
                    value = body(*inputs)
                except (ArithmeticError, ValueError) as error:
                    if isinstance(error, DeriveError):
                        raise
                    raise DeriveError(f'the formula has no value here: {error}', names) from None
            if isinstance(axes, tuple):
                return tuple((_result(part, count, inputs, names) for part, count in zip(value, axes)))
            return _result(value, axes, inputs, names)
        return solver
    return decorate


def also(keyword: str, other: Callable[..., Array]) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Let a solver hand over to another when it is given a defined symbol in place of its parts."""
    return lambda usual: wraps(usual)(lambda *ordered, **data: (other if keyword in data else usual)(*ordered, **data))


@checked(
    0,
    X=Argument(('n', 'd'), ('full column rank',)),
    y=Argument(('n', 1)),
    beta=Argument(('d', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def gaussian_noise_log_likelihood_beta(X, y, beta, sigma):
    n = y.shape[0]
    T = -n * (np.log(2) + np.log(np.pi) + 2 * np.log(sigma)) / 2
    return T - ((y - X @ beta) ** 2).sum() / (2 * sigma ** 2)


@checked(
    1,
    X=Argument(('n', 'd'), ('full column rank',)),
    y=Argument(('n', 1)),
    beta=Argument(('d', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def gaussian_noise_gradient_beta(X, y, beta, sigma):
    return X.T @ (y - X @ beta) / sigma ** 2


@checked(
    1,
    X=Argument(('n', 'd')),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('n', 'd'), ('full column rank',)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('n', 'd')),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('n', 'd'), ('full column rank',)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    0,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def gaussian_noise_log_likelihood_w(X, y, w, sigma):
    m = y.shape[0]
    T = -m * (np.log(2) + np.log(np.pi) + 2 * np.log(sigma)) / 2
    return T - norm(y - X @ w, 2) ** 2 / (2 * sigma ** 2)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def gaussian_noise_mle_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def gaussian_noise_mle_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def gaussian_noise_mle_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def gaussian_noise_mle_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    t=Argument(('n', 1)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_2(t, y):
    n = t.shape[0]
    T = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    F = least_squares(T, name='t')
    return F.solve(y)


@checked(
    1,
    t=Argument(('n', 1)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_2_cholesky(t, y):
    n = t.shape[0]
    T = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    R = cholesky(T.T @ T, 't')
    return solve_upper(R, solve_lower(R.T, T.T @ y))


@checked(
    1,
    t=Argument(('n', 1)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_2_qr(t, y):
    n = t.shape[0]
    A = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    Q, R = qr(A, 't')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    t=Argument(('n', 1)),
    y=Argument(('n', 1)),
)
def gaussian_noise_mle_beta_2_svd(t, y):
    n = t.shape[0]
    A = np.block([[np.ones((n, 1)), t * t, np.sin(2 * np.pi * t)]])
    U, s, V = svd(A, 't')
    return V @ (U.T @ y / s)


@checked(
    0,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
)
def normal_equations_expand(X, y, w):
    T = X @ w
    return 1 / 2 * (y.T @ y).item() - (y.T @ T).item() + 1 / 2 * (w.T @ (X.T @ T)).item()


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
)
def normal_equations_gradient_w(X, y, w):
    return X.T @ (X @ w - y)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
)
def normal_equations_gradient_w_2(X, y, w):
    return X.T @ (X @ w - y)


@checked(
    2,
    X=Argument(('m', 'n')),
)
def normal_equations_hessian_w(X):
    return X.T @ X


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_2(X, y):
    F = pseudoinverse(X)
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_2_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_2_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def normal_equations_minimize_w_2_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def projection_solve_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def projection_solve_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def projection_solve_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def projection_solve_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def factorisations_solve_w(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def factorisations_solve_w_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def factorisations_solve_w_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def factorisations_solve_w_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    R=Argument(('n', 'n'), ('upper triangular',)),
)
def factorisations_solve_w_2(X, y, R):
    require(X.T @ X, R.T @ R, X, R, relation='eq', name='X, R')
    F = triangular_solver(R, 'R')
    return F.solve(F.T.solve(X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    R=Argument(('n', 'n'), ('upper triangular',)),
)
def factorisations_solve_w_2_cholesky(X, y, R):
    require(X.T @ X, R.T @ R, X, R, relation='eq', name='X, R')
    F = triangular_solver(R, 'R')
    return F.solve(F.T.solve(X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible')),
)
def factorisations_solve_w_2_qr(X, y, R):
    require(X.T @ X, R.T @ R, X, R, relation='eq', name='X, R')
    Q, R_2 = qr(R, 'R')
    T = Q.T.T @ triangular_solver(R_2, 'R').T.solve(X.T @ y)
    return solve_upper(R_2, Q.T @ T)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible')),
)
def factorisations_solve_w_2_svd(X, y, R):
    require(X.T @ X, R.T @ R, X, R, relation='eq', name='X, R')
    U, s, V = svd(R, 'R', True)
    T = U.T.T @ Diagonal(1 / s).T.solve(V.T @ (X.T @ y))
    return V @ (U.T @ T / s)


@checked(
    1,
    y=Argument(('m', 1)),
    Q=Argument(('m', 'n'), ('orthonormal columns',)),
    R=Argument(('n', 'n'), ('upper triangular',)),
)
def factorisations_solve_w_3(y, Q, R):
    F = triangular_solver(R, 'R')
    return F.solve(Q.T @ y)


@checked(
    1,
    y=Argument(('m', 1)),
    Q=Argument(('m', 'n'), ('orthonormal columns',)),
    R=Argument(('n', 'n'), ('upper triangular',)),
)
def factorisations_solve_w_3_cholesky(y, Q, R):
    F = triangular_solver(R, 'R')
    return F.solve(Q.T @ y)


@checked(
    1,
    y=Argument(('m', 1)),
    Q=Argument(('m', 'n'), ('orthonormal columns',)),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible')),
)
def factorisations_solve_w_3_qr(y, Q, R):
    Q_2, R_2 = qr(R, 'R')
    return solve_upper(R_2, Q_2.T @ (Q.T @ y))


@checked(
    1,
    y=Argument(('m', 1)),
    Q=Argument(('m', 'n'), ('orthonormal columns',)),
    R=Argument(('n', 'n'), ('upper triangular', 'invertible')),
)
def factorisations_solve_w_3_svd(y, Q, R):
    U, s, V = svd(R, 'R', True)
    return V @ (U.T @ (Q.T @ y) / s)


@checked(
    1,
    U=Argument(('m', 'n'), ('orthonormal columns',)),
    Sigma=Argument(('n', 'n'), ('diagonal',)),
    V=Argument(('n', 'n'), ('orthonormal columns',)),
    y=Argument(('m', 1)),
)
def factorisations_simplify(U, Sigma, V, y):
    return V @ (pseudo_reciprocal(diagonal(Sigma)) * (U.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
)
def _ridge_map_w_from_lambda_(X, y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@also('lambda_', _ridge_map_w_from_lambda_)
@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
)
def ridge_map_w(X, y, sigma, tau):
    lambda_ = sigma ** 2 / tau ** 2
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
)
def _ridge_map_w_cholesky_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@also('lambda_', _ridge_map_w_cholesky_from_lambda_)
@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
)
def ridge_map_w_cholesky(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, sigma, tau')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def self_test_question_a(X, y):
    F = least_squares(X, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def self_test_question_a_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
)
def self_test_question_a_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
)
def self_test_question_a_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n'), ('rank deficient',)),
    y=Argument(('m', 1)),
)
def self_test_question_c(X, y):
    F = pseudoinverse(X)
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('rank deficient',)),
    y=Argument(('m', 1)),
)
def self_test_question_c_cholesky(X, y):
    R = cholesky(X.T @ X, 'X')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n'), ('rank deficient',)),
    y=Argument(('m', 1)),
)
def self_test_question_c_qr(X, y):
    Q, R = qr(X, 'X')
    return solve_upper(R, Q.T @ y)


@checked(
    1,
    X=Argument(('m', 'n'), ('rank deficient',)),
    y=Argument(('m', 1)),
)
def self_test_question_c_svd(X, y):
    U, s, V = svd(X, 'X')
    return V @ (U.T @ y / s)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
)
def _self_test_question_d_from_lambda_(X, y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@also('lambda_', _self_test_question_d_from_lambda_)
@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
)
def self_test_question_d(X, y, sigma, tau):
    lambda_ = sigma ** 2 / tau ** 2
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
)
def _self_test_question_d_cholesky_from_lambda_(X, y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@also('lambda_', _self_test_question_d_cholesky_from_lambda_)
@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
)
def self_test_question_d_cholesky(X, y, sigma, tau):
    n = X.shape[1]
    lambda_ = sigma ** 2 / tau ** 2
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, sigma, tau')
    return solve_upper(R, solve_lower(R.T, X.T @ y))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    lambda_=Argument((), ('nonnegative',)),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    sigma=Argument((), ('positive', 'nonnegative')),
    tau=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    s=Argument(('m', 1), ('positive',)),
)
def weighted_least_squares_mle_w(X, y, s):
    F = least_squares(Weighted(X, Diagonal(s)), name='X, s')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    s=Argument(('m', 1), ('positive',)),
)
def weighted_least_squares_mle_w_cholesky(X, y, s):
    R = cholesky(product(X.T, Diagonal(s), X), 'X, s')
    return solve_upper(R, solve_lower(R.T, X.T @ (s * y)))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    s=Argument(('m', 1), ('positive',)),
)
def weighted_least_squares_mle_w_qr(X, y, s):
    A = whiten(Weighted(X, Diagonal(s)), 'X, s')
    b = whiten(Weighted(y, Diagonal(s)), 'X, s')
    Q, R = qr(A, 'X, s')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    s=Argument(('m', 1), ('positive',)),
)
def weighted_least_squares_mle_w_svd(X, y, s):
    A = whiten(Weighted(X, Diagonal(s)), 'X, s')
    b = whiten(Weighted(y, Diagonal(s)), 'X, s')
    U, s_2, V = svd(A, 'X, s')
    return V @ (U.T @ b / s_2)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    Sigma=Argument(('m', 'm')),
)
def weighted_least_squares_mle_w_2(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    F = least_squares(Weighted(X, C), name='X, Sigma')
    return F.solve(y)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    Sigma=Argument(('m', 'm'), ('positive definite',)),
)
def weighted_least_squares_mle_w_2_cholesky(X, y, Sigma):
    R = cholesky(Sigma, 'Sigma')
    T = product(X.T, triangular_solver(R, 'Sigma'), triangular_solver(R, 'Sigma').T, X)
    R_2 = cholesky(T, 'X, Sigma')
    T_2 = solve_lower(R_2.T, X.T @ solve_upper(R, solve_lower(R.T, y)))
    return solve_upper(R_2, T_2)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    Sigma=Argument(('m', 'm')),
)
def weighted_least_squares_mle_w_2_qr(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    A = whiten(Weighted(X, C), 'X, Sigma')
    b = whiten(Weighted(y, C), 'X, Sigma')
    Q, R = qr(A, 'X, Sigma')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    Sigma=Argument(('m', 'm')),
)
def weighted_least_squares_mle_w_2_svd(X, y, Sigma):
    C = cholesky_solver(Sigma, 'Sigma')
    A = whiten(Weighted(X, C), 'X, Sigma')
    b = whiten(Weighted(y, C), 'X, Sigma')
    U, s, V = svd(A, 'X, Sigma')
    return V @ (U.T @ b / s)


@checked(
    1,
    X_1=Argument(('m_1', 'n'), ('full column rank',)),
    X_2=Argument(('m_2', 'n')),
    y_1=Argument(('m_1', 1)),
    y_2=Argument(('m_2', 1)),
    sigma_1=Argument((), ('positive', 'nonnegative')),
    sigma_2=Argument((), ('positive', 'nonnegative')),
)
def weighted_least_squares_mle_w_3(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    F = least_squares(X_1, Weighted(X_2, scale=sigma_1 ** 2 / sigma_2 ** 2), name='X_1, X_2')
    return F.solve(y_1, y_2)


@checked(
    1,
    X_1=Argument(('m_1', 'n'), ('full column rank',)),
    X_2=Argument(('m_2', 'n')),
    y_1=Argument(('m_1', 1)),
    y_2=Argument(('m_2', 1)),
    sigma_1=Argument((), ('positive', 'nonnegative')),
    sigma_2=Argument((), ('positive', 'nonnegative')),
)
def weighted_least_squares_mle_w_3_cholesky(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2
    T_2 = sigma_2 ** 2
    R = cholesky(X_1.T @ X_1 / T + X_2.T @ X_2 / T_2, 'sigma_1, X_1, sigma_2, X_2')
    T_3 = solve_lower(R.T, X_1.T @ y_1 / T + X_2.T @ y_2 / T_2)
    return solve_upper(R, T_3)


@checked(
    1,
    X_1=Argument(('m_1', 'n'), ('full column rank',)),
    X_2=Argument(('m_2', 'n')),
    y_1=Argument(('m_1', 1)),
    y_2=Argument(('m_2', 1)),
    sigma_1=Argument((), ('positive', 'nonnegative')),
    sigma_2=Argument((), ('positive', 'nonnegative')),
)
def weighted_least_squares_mle_w_3_qr(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2 / sigma_2 ** 2
    A = stack(X_1, whiten(Weighted(X_2, scale=T), 'X_1, X_2'))
    b = stack(y_1, whiten(Weighted(y_2, scale=T), 'X_1, X_2'))
    Q, R = qr(A, 'X_1, X_2')
    return solve_upper(R, Q.T @ b)


@checked(
    1,
    X_1=Argument(('m_1', 'n'), ('full column rank',)),
    X_2=Argument(('m_2', 'n')),
    y_1=Argument(('m_1', 1)),
    y_2=Argument(('m_2', 1)),
    sigma_1=Argument((), ('positive', 'nonnegative')),
    sigma_2=Argument((), ('positive', 'nonnegative')),
)
def weighted_least_squares_mle_w_3_svd(X_1, X_2, y_1, y_2, sigma_1, sigma_2):
    T = sigma_1 ** 2 / sigma_2 ** 2
    A = stack(X_1, whiten(Weighted(X_2, scale=T), 'X_1, X_2'))
    b = stack(y_1, whiten(Weighted(y_2, scale=T), 'X_1, X_2'))
    U, s, V = svd(A, 'X_1, X_2')
    return V @ (U.T @ b / s)


@checked(
    0,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
)
def noise_variance_mle_sigma_2(X, y, w):
    m = y.shape[0]
    return norm(y - X @ w, 2) ** 2 / m


@checked(
    0,
    m=Argument((), ('positive', 'nonnegative', 'integer')),
    n=Argument((), ('positive', 'nonnegative', 'integer')),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def noise_variance_simplify(m, n, sigma):
    return sigma ** 2 * (m - n)


@checked(
    1,
    w=Argument(('n', 1)),
)
def bias_and_covariance_simplify(w):
    return w


@checked(
    2,
    X=Argument(('m', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def bias_and_covariance_simplify_2(X, sigma):
    n = X.shape[1]
    F = least_squares(X, name='X')
    G = F.gram()
    return sigma ** 2 * G.solve(np.eye(n))


@checked(
    2,
    X=Argument(('m', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
    B=Argument(('n', 'm')),
)
def bias_and_covariance_simplify_3(X, sigma, B):
    n = X.shape[1]
    require(B @ X, np.zeros((n, n)), B, X, relation='eq', name='B, X')
    F = least_squares(X, name='X')
    G = F.gram()
    return sigma ** 2 * (G.solve(np.eye(n)) + B @ B.T)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    w=Argument(('n', 1)),
    lambda_=Argument((), ('positive', 'nonnegative')),
)
def bias_and_covariance_simplify_4(X, w, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(X @ w)


@checked(
    2,
    X=Argument(('m', 'n')),
    Y=Argument(('m', 'k')),
)
def multi_output_mle_w(X, Y):
    F = least_squares(X, name='X')
    return F.solve(Y)


@checked(
    2,
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
)
def multi_output_mle_w_cholesky(X, Y):
    R = cholesky(X.T @ X, 'X')
    return product(triangular_solver(R, 'X'), triangular_solver(R, 'X').T, X.T, Y)


@checked(
    2,
    X=Argument(('m', 'n')),
    Y=Argument(('m', 'k')),
)
def multi_output_mle_w_qr(X, Y):
    Q, R = qr(X, 'X')
    return product(triangular_solver(R, 'X'), Q.T, Y)


@checked(
    2,
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
)
def multi_output_mle_w_svd(X, Y):
    U, s, V = svd(X, 'X')
    return product(V, Diagonal(1 / s), U.T, Y)


@checked(
    2,
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
    lambda_=Argument((), ('positive', 'nonnegative')),
)
def multi_output_minimize_w(X, Y, lambda_):
    F = least_squares(X, ridge=lambda_, name='X')
    return F.solve(Y)


@checked(
    2,
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
    lambda_=Argument((), ('positive', 'nonnegative')),
)
def multi_output_minimize_w_cholesky(X, Y, lambda_):
    n = X.shape[1]
    R = cholesky(X.T @ X + lambda_ * np.eye(n), 'X, lambda_')
    return product(triangular_solver(R, 'X, lambda_'), triangular_solver(R, 'X, lambda_').T, X.T, Y)


@checked(
    2,
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
    lambda_=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n'), ('full column rank',)),
    Y=Argument(('m', 'k')),
    lambda_=Argument((), ('positive', 'nonnegative')),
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
    C=Argument(('k', 'n')),
    d=Argument(('k', 1)),
)
def constrained_least_squares_minimize(C, d):
    F = least_squares(C.T, name='C')
    return F.T.solve(d)


@checked(
    1,
    C=Argument(('k', 'n'), ('full row rank',)),
    d=Argument(('k', 1)),
)
def constrained_least_squares_minimize_cholesky(C, d):
    R = cholesky(C @ C.T, 'C')
    return C.T @ solve_upper(R, solve_lower(R.T, d))


@checked(
    1,
    C=Argument(('k', 'n')),
    d=Argument(('k', 1)),
)
def constrained_least_squares_minimize_qr(C, d):
    A = C.T
    Q, R = qr(A, 'C')
    return C.T @ solve_upper(R, solve_lower(R.T, d))


@checked(
    1,
    C=Argument(('k', 'n'), ('full row rank',)),
    d=Argument(('k', 1)),
)
def constrained_least_squares_minimize_svd(C, d):
    A = C.T
    U, s, V = svd(A, 'C', True)
    return C.T @ (V @ (V.T @ d / s / s))


@checked(
    1,
    C=Argument(('k', 'n')),
    d=Argument(('k', 1)),
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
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
    C=Argument(('k', 'n'), ('full row rank',)),
    d=Argument(('k', 1)),
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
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
    C=Argument(('k', 'n')),
    d=Argument(('k', 1)),
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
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
    C=Argument(('k', 'n'), ('full row rank',)),
    d=Argument(('k', 1)),
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1)),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n'), ('positive definite',)),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
)
def bayesian_regression_map_w(X, y, mu_0, S_0, sigma):
    n = X.shape[1]
    C = cholesky_solver(S_0, 'S_0')
    F = least_squares(X, Weighted(np.eye(n), C, scale=sigma ** 2), name='X, S_0')
    return F.solve(y, mu_0)


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n'), ('positive definite',)),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    mu_0=Argument(('n', 1)),
    S_0=Argument(('n', 'n')),
    sigma=Argument((), ('positive', 'nonnegative')),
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
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
    a=Argument((), ('positive', 'nonnegative')),
    b=Argument((), ('positive', 'nonnegative')),
)
def bayesian_regression_posterior_beta(X, y, w, a, b):
    m = y.shape[0]
    return (a + m / 2, b + 1 / 2 * norm(y - X @ w, 2) ** 2)


@checked(
    0,
    X=Argument(('n', 'k')),
    mu=Argument(('k', 1)),
    Sigma=Argument(('k', 'k')),
)
def gaussian_mean_and_covariance_log_likelihood_mu(X, mu, Sigma):
    k = Sigma.shape[0]
    n = X.shape[0]
    C = cholesky_solver(Sigma, 'Sigma')
    T = X - (np.ones((n, 1)) @ mu.T)
    return -(n * k) * (np.log(2) + np.log(np.pi)) / 2 - n * C.log_det() / 2 - 1 / 2 * diagonal(T, C, T.T).sum()


@checked(
    1,
    X=Argument(('n', 'k')),
)
def gaussian_mean_and_covariance_mle_mu(X):
    n = X.shape[0]
    return X.T @ np.ones((n, 1)) / n


@checked(
    2,
    X=Argument(('n', 'k')),
    mu=Argument(('k', 1)),
)
def gaussian_mean_and_covariance_mle_sigma(X, mu):
    n = X.shape[0]
    T = X - (np.ones((n, 1)) @ mu.T)
    return T.T @ T / n


@checked(
    0,
    y=Argument(('n', 1), ('nonnegative',)),
)
def counts_and_waiting_times_mle_theta(y):
    n = y.shape[0]
    T = y.sum() / n
    require(1 - T, 0, n, y, relation='gt', name='y')
    return T


@checked(
    (0, 0),
    y=Argument(('n', 1), ('nonnegative',)),
    a=Argument((), ('positive', 'nonnegative')),
    b=Argument((), ('positive', 'nonnegative')),
)
def counts_and_waiting_times_posterior_theta(y, a, b):
    n = y.shape[0]
    T = y.sum()
    return (a + T, b + n - T)


@checked(
    0,
    y=Argument(('n', 1), ('nonnegative',)),
)
def counts_and_waiting_times_mle_lambda(y):
    n = y.shape[0]
    return y.sum() / n


@checked(
    (0, 0),
    y=Argument(('n', 1), ('nonnegative',)),
    a=Argument((), ('positive', 'nonnegative')),
    b=Argument((), ('positive', 'nonnegative')),
)
def counts_and_waiting_times_posterior_lambda(y, a, b):
    n = y.shape[0]
    return (a + y.sum(), b + n)


@checked(
    (0, 0),
    t=Argument(('n', 1), ('positive',)),
    a=Argument((), ('positive', 'nonnegative')),
    b=Argument((), ('positive', 'nonnegative')),
)
def counts_and_waiting_times_posterior_lambda_2(t, a, b):
    n = t.shape[0]
    return (a + n, b + t.sum())


@checked(
    0,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def logistic_regression_log_likelihood_w(X, y, w):
    m = y.shape[0]
    T = X @ w
    T_2 = y * special.log_expit(T) + (np.ones((m, 1)) - y) * special.log_expit(-T)
    return T_2.sum()


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def logistic_regression_mle_w(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    F = least_squares(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), name='X, w')
    G = F.gram()
    return w - G.solve(X.T @ (T - y))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def logistic_regression_mle_w_cholesky(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    T_2 = product(X.T, Diagonal(T * (np.ones((m, 1)) - T)), X)
    R = cholesky(T_2, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def logistic_regression_mle_w_qr(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    A = whiten(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), 'X, w')
    Q, R = qr(A, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def logistic_regression_mle_w_svd(X, y, w):
    m = X.shape[0]
    T = special.expit(X @ w)
    A = whiten(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), 'X, w')
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (X.T @ (T - y)) / s / s)


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
    tau=Argument((), ('positive', 'nonnegative')),
)
def logistic_regression_map_w(X, y, w, tau):
    m = X.shape[0]
    T = special.expit(X @ w)
    T_2 = tau ** 2
    F = least_squares(Weighted(X, Diagonal(T * (np.ones((m, 1)) - T))), ridge=1 / T_2, name='X, w')
    G = F.gram()
    return w - G.solve(w / T_2 - X.T @ (y - T))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
    tau=Argument((), ('positive', 'nonnegative')),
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


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
    tau=Argument((), ('positive', 'nonnegative')),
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


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
    tau=Argument((), ('positive', 'nonnegative')),
)
def logistic_regression_map_w_svd(X, y, w, tau):
    n = w.shape[0]
    m = X.shape[0]
    T = tau ** 2
    T_2 = special.expit(X @ w)
    A = stack(whiten(Weighted(X, Diagonal(T_2 * (np.ones((m, 1)) - T_2))), 'X, w'), np.sqrt(1 / T) * np.eye(n))
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (w / T - X.T @ (y - T_2)) / s / s)


@checked(
    0,
    X=Argument(('m', 'n')),
    Y=Argument(('m', 'k'), ('nonnegative',)),
    W=Argument(('n', 'k')),
)
def softmax_and_poisson_log_likelihood_w(X, Y, W):
    T = diagonal(Y, W.T, X.T) - special.logsumexp(X @ W, axis=1, keepdims=True)
    return T.sum()


@checked(
    2,
    X=Argument(('m', 'n')),
    Y=Argument(('m', 'k')),
    W=Argument(('n', 'k')),
)
def softmax_and_poisson_gradient_w(X, Y, W):
    return X.T @ (Y - special.softmax(X @ W, axis=1))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def softmax_and_poisson_mle_w(X, y, w):
    T = np.exp(X @ w)
    F = least_squares(Weighted(X, Diagonal(T)), name='X, w')
    G = F.gram()
    return w - G.solve(X.T @ (T - y))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def softmax_and_poisson_mle_w_cholesky(X, y, w):
    T = np.exp(X @ w)
    R = cholesky(product(X.T, Diagonal(T), X), 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


@checked(
    1,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def softmax_and_poisson_mle_w_qr(X, y, w):
    T = np.exp(X @ w)
    A = whiten(Weighted(X, Diagonal(T)), 'X, w')
    Q, R = qr(A, 'X, w')
    return w - solve_upper(R, solve_lower(R.T, X.T @ (T - y)))


@checked(
    1,
    X=Argument(('m', 'n'), ('full column rank',)),
    y=Argument(('m', 1), ('nonnegative',)),
    w=Argument(('n', 1)),
)
def softmax_and_poisson_mle_w_svd(X, y, w):
    T = np.exp(X @ w)
    A = whiten(Weighted(X, Diagonal(T)), 'X, w')
    U, s, V = svd(A, 'X, w', True)
    return w - V @ (V.T @ (X.T @ (T - y)) / s / s)


@checked(
    0,
    X=Argument(('m', 'n')),
    y=Argument(('m', 1)),
    w=Argument(('n', 1)),
)
def laplace_noise_mle_b(X, y, w):
    m = y.shape[0]
    return norm(y - X @ w, 1) / m


@checked(
    (1, 2),
    m=Argument(('n', 1)),
    P=Argument(('n', 'n')),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k')),
    z=Argument(('k', 1)),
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
    m=Argument(('n', 1)),
    P=Argument(('n', 'n'), ('positive definite',)),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k'), ('positive definite',)),
    z=Argument(('k', 1)),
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
    m=Argument(('n', 1)),
    P=Argument(('n', 'n')),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k')),
    z=Argument(('k', 1)),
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
    m=Argument(('n', 1)),
    P=Argument(('n', 'n')),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k')),
    z=Argument(('k', 1)),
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
    P=Argument(('n', 'n')),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k'), ('positive definite',)),
)
def kalman_update_minimize_k(P, H, R):
    C = cholesky_solver(P, 'P')
    V = C.half.solve(H.T)
    C_2 = cholesky_solver(gram(V) + R, 'H, P, R')
    return product(P, H.T, C_2)


@checked(
    2,
    P=Argument(('n', 'n'), ('positive definite',)),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k'), ('positive definite',)),
)
def kalman_update_minimize_k_cholesky(P, H, R):
    R_2 = cholesky(product(H, P, H.T) + R, 'H, P, R')
    return product(P, H.T, triangular_solver(R_2, 'H, P, R'), triangular_solver(R_2, 'H, P, R').T)


@checked(
    2,
    P=Argument(('n', 'n'), ('positive definite',)),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k'), ('positive definite',)),
)
def kalman_update_minimize_k_qr(P, H, R):
    Q, R_2 = qr(product(H, P, H.T) + R, 'H, P, R')
    return product(P, H.T, triangular_solver(R_2, 'H, P, R'), Q.T)


@checked(
    2,
    P=Argument(('n', 'n'), ('positive definite',)),
    H=Argument(('k', 'n')),
    R=Argument(('k', 'k'), ('positive definite',)),
)
def kalman_update_minimize_k_svd(P, H, R):
    U, s, V = svd(product(H, P, H.T) + R, 'H, P, R', True)
    return product(P, H.T, V, Diagonal(1 / s), U.T)


@checked(
    2,
    x=Argument(('n', 1)),
    y=Argument(('k', 1)),
    W_1=Argument(('m', 'n')),
    b_1=Argument(('m', 1)),
    W_2=Argument(('k', 'm')),
    b_2=Argument(('k', 1)),
)
def backpropagation_gradient_w_2(x, y, W_1, b_1, W_2, b_2):
    T = np.tanh(W_1 @ x + b_1)
    return (W_2 @ T + b_2 - y) @ T.T


@checked(
    1,
    x=Argument(('n', 1)),
    y=Argument(('k', 1)),
    W_1=Argument(('m', 'n')),
    b_1=Argument(('m', 1)),
    W_2=Argument(('k', 'm')),
    b_2=Argument(('k', 1)),
)
def backpropagation_gradient_z(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    return W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)


@checked(
    2,
    x=Argument(('n', 1)),
    y=Argument(('k', 1)),
    W_1=Argument(('m', 'n')),
    b_1=Argument(('m', 1)),
    W_2=Argument(('k', 'm')),
    b_2=Argument(('k', 1)),
)
def backpropagation_gradient_w_1(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    T_2 = W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)
    return T_2 @ x.T


@checked(
    1,
    x=Argument(('n', 1)),
    y=Argument(('k', 1)),
    W_1=Argument(('m', 'n')),
    b_1=Argument(('m', 1)),
    W_2=Argument(('k', 'm')),
    b_2=Argument(('k', 1)),
)
def backpropagation_gradient_b_1(x, y, W_1, b_1, W_2, b_2):
    m = W_2.shape[1]
    T = np.tanh(W_1 @ x + b_1)
    return W_2.T @ (W_2 @ T + b_2 - y) * (np.ones((m, 1)) - T ** 2)
