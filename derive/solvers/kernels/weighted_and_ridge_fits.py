"""Weighted, generalised, stacked, ridge and minimum-norm least squares, reduced to a tall problem."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from derive.errors import DeriveError
from derive.solvers.kernels.factorisations import GramInverse, Inverse, dense_root, lu_solver
from derive.solvers.kernels.operators import EPSILON, ILL_CONDITIONED, Array, Operator, product, times
from derive.solvers.kernels.scaling import equilibrated
from derive.solvers.kernels.tall_least_squares import Tall

DEPENDENT = "it has lost rank, so the inverse does not exist. Drop what is redundant, or use a pseudoinverse"


class Weighted(NamedTuple):
    """One term `scale X^T weight X` of a Gram matrix."""

    X: Array
    weight: Array = None
    scale: float = 1.0

    def weigh(self, B: Array) -> Array:
        return self.scale * (B if self.weight is None else product(self.weight, B))

    def root(self) -> Operator | None:
        """C with C^T C = scale weight."""
        size, factor = (len(self.X), len(self.X)), np.sqrt(self.scale)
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


def full_rank(X: Array, name: str, ridge: float = 0.0) -> Tall:
    tall = Tall(X, ridge) if ridge or len(X) >= X.shape[1] else None
    if tall is None or tall.rank < X.shape[1]:
        raise DeriveError(DEPENDENT, name)
    return tall


def _gram_inverse(tall: Tall) -> Inverse:
    return GramInverse(tall.factor(), tall.norms, tall.growth)


def _dual(X: Array, ridge: float, name: str) -> Fit:
    """(X^T X + ridge I)^-1 X^T = X^T (X X^T + ridge I)^-1"""
    (m, n), tall = X.shape, full_rank(X.T, name, ridge)

    def woodbury(B: Array) -> Array:
        return (B - tall.solve_transposed(times(X, B))) / ridge

    def refined(B: Array) -> Array:
        Z = woodbury(B)
        for _ in range(2):
            Z += woodbury(B - times(X.T, times(X, Z)) - ridge * Z)
        return Z

    def gram_inverse() -> Inverse:
        cancellation = tall.norms.max() ** 2 / ridge  # in Woodbury's identity
        if cancellation > 1e11 and n <= 5000:
            return _gram_inverse(full_rank(X, name, ridge))
        inverse = Inverse((n, n), refined if cancellation > 1e4 else woodbury)
        inverse.pivots = np.append(tall.factor().diagonal() ** 2, np.full(n - m, ridge))
        return inverse

    fit = Fit((n, m), tall.solve_transposed, tall.solve)
    fit.gram, fit.growth = gram_inverse, tall.growth
    return fit


def _ordinary(X: Array, ridge: float, name: str) -> Fit:
    if ridge and len(X) < X.shape[1]:
        return _dual(X, ridge, name)
    tall = full_rank(X, name, ridge)
    fit = Fit(X.shape[::-1], tall.solve, tall.solve_transposed)
    fit.gram, fit.basis = lambda: _gram_inverse(tall), tall.basis
    fit.growth, fit.units, fit.is_stable = tall.growth, tall.norms[:, None], lambda: tall.has_even_rows
    return fit


def _indefinite(shares: list[Weighted], ridge: float, name: str) -> Fit:
    """With a negative weight there is no sum of squares, and only the normal equations are left."""
    X = shares[0].X
    gram = lu_solver(sum(times(s.X.T, s.weigh(s.X)) for s in shares) + ridge * np.eye(X.shape[1]), name)
    fit = Fit(
        X.shape[::-1],
        lambda *targets: gram.solve(sum(times(s.X.T, s.weigh(y)) for s, y in zip(shares, targets))),
        lambda b: product(*[W.T for W in [shares[0].weight] if W is not None], X, gram.T, b),
    )
    fit.gram, fit.growth = lambda: gram, ILL_CONDITIONED**2
    return fit


def least_squares(*designs: Array, ridge: float = 0.0, name: str) -> Fit:
    if len(designs) == 1 and ridge >= 0 and not isinstance(designs[0], Weighted):
        return _ordinary(designs[0], ridge, name)
    shares = [design if isinstance(design, Weighted) else Weighted(design) for design in designs]
    roots = [root for share in shares if (root := share.root())]
    if ridge < 0 or len(roots) < len(shares):
        return _indefinite(shares, ridge, name)

    def whiten(*blocks: Array) -> Array:
        return stack(*(root.solve(block) for root, block in zip(roots, blocks)))

    white = _ordinary(whiten(*(share.X for share in shares)), ridge, name)
    fit = Fit(
        white.shape,
        lambda *targets: white.solve(whiten(*targets)),
        lambda b: roots[0].solve_transposed(white.solve_transposed(b)),
    )
    fit.gram, fit.units = white.gram, white.units
    fit.growth = white.growth * max(
        1 if s.weight is None else getattr(s.weight, "growth", ILL_CONDITIONED**2) for s in shares
    )
    return fit


def _dependence(tall: Tall) -> tuple[Tall, Array]:
    """X as C T: C holds independent columns of X, and T has full row rank."""
    kept, others = tall.order[: tall.rank], tall.order[tall.rank :]
    columns, norms = tall.independent, tall.norms
    R = tall.pivoted[: tall.rank]
    mix = blas.dtrsm(1.0, R[:, : tall.rank], R[:, tall.rank :])
    if columns.growth > 1e5 or not tall.has_even_columns:  # round-off in `mix` would then show
        mix = columns.solve(tall.X[:, others]) * norms[kept, None] / norms[others]
        mix[np.abs(mix) < EPSILON * min(columns.growth, 1e3)] = 0
    T = np.zeros((tall.rank, len(norms)))
    T[np.arange(tall.rank), kept] = 1
    T[:, others] = mix * norms[others] / norms[kept, None]
    return columns, T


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
        raise DeriveError("its entries differ too much in size to find the pseudoinverse. Rescale it", name)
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
        actions = [
            lambda y: rows.solve_transposed(columns.solve(y)),
            lambda b: columns.solve_transposed(rows.solve(b)),
        ]
        bases = [columns.basis, rows.basis]
    fit = Fit((n, m), actions[m < n], actions[m >= n])
    fit.basis, fit.is_stable = bases[m < n], lambda: tall.has_even_columns and tall.has_even_rows
    fit.growth = tall.growth if tall.rank == min(m, n) else ILL_CONDITIONED**2
    return fit


def rank(X: Array) -> int:
    X = np.atleast_2d(X)
    return _scaled_rank(Tall(X.T if len(X) < X.shape[1] else X))
