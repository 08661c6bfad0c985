"""Norms of vectors and matrices."""

from collections.abc import Callable

from derive.operations.powers import less_one, raised
from derive.terms import ONE, TWO, Term, div, hadamard, head, inner, make, shapes
from derive.terms.nodes import define
from derive.terms.operation import Differential


def _p_norm(d: Callable[[Term], Term], term: Term, u: Term, p: Term) -> Term:
    slope = hadamard(make("sign", u), raised(make("abs", u), less_one(p)))
    return div(inner(slope, d(u)), raised(term, less_one(p)))


define(
    "norm",  # (x, p): the p-norm of all entries, so p = 2 of a matrix is Frobenius's
    shapes.scalar,
    spellings="norm",
    indexed=True,
    singularity="corner",
    sign="nonnegative",
    differentials=(
        Differential(
            r"d\lVert u \rVert = u^\top du / \lVert u \rVert",
            lambda d, t, u, _: div(inner(u, d(u)), t),
            lambda t, *_: t.args[1] == TWO,
        ),
        Differential(
            r"d\lVert u \rVert_1 = \operatorname{sign}(u)^\top du", _p_norm, lambda t, *_: t.args[1] is ONE
        ),
        Differential(
            r"d\lVert u \rVert_p^p = p\,(\operatorname{sign}(u) \odot \lvert u \rvert^{p-1})^\top du",
            _p_norm,
            lambda t, *_: head(t.args[1]) != "infinity",
        ),
    ),
    numpy="np.linalg.norm({}.ravel(), {}.item())",
    tuned="norm({}, {})",
    explicit=lambda a, order: a.vec().norm(order),
)
define(
    "spectral_norm",
    shapes.scalar,
    singularity="corner",
    sign="nonnegative",
    numpy="np.linalg.norm(np.atleast_2d({}), 2)",
    explicit=lambda a: a.norm(2),
)
