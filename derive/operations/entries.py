"""Entries, rows, columns, diagonals and blocks, and sums and products over an index. Indices count from 1."""

from collections.abc import Callable
from typing import Any

from sympy import Matrix

from derive.terms import ONE, Shape, Term, div, length, make, mul, shape, shapes, transpose
from derive.terms.build import diag, unit
from derive.terms.nodes import define
from derive.terms.operation import Differential

_SIGNS = ("positive", "nonnegative")


def _linear(name: str, rule: Callable[..., Shape], identity: str, **traits: Any) -> None:
    define(name, rule, linear="first", indexed=True, differentials=(Differential(identity),), **traits)


def _diagonal_like(g: Term, vector: Term) -> Term:
    entries = make("diagonal", g) if g.is_Matrix else g
    return entries if shape(entries) == shape(vector) else transpose(entries)


_linear(
    "entry",  # (v, i) or (A, i, j)
    shapes.entry,
    "d(u_i) = (du)_i",
    selects=True,
    keeps=(*_SIGNS, "binary", "plus or minus one"),
    adjoint=lambda g, u, *at: mul(g, unit(at[0], shape(u)[0]), transpose(unit(at[-1], shape(u)[1]))),
    explicit=lambda a, i, j=None: a[i - 1] if j is None else a[i - 1, j - 1],
)
_linear(
    "row",  # as a column
    lambda a, i: (shape(a)[1], ONE),
    "d(u_i) = (dU)_i",
    selects=True,
    keeps=_SIGNS,
    adjoint=lambda g, u, i: mul(unit(i, shape(u)[0]), transpose(g)),
    tuned="row({}, {})",
    explicit=lambda a, i: a.row(i - 1).T,
)
_linear(
    "column",
    lambda a, j: (shape(a)[0], ONE),
    "d(U e_j) = dU e_j",
    selects=True,
    keeps=_SIGNS,
    adjoint=lambda g, u, j: mul(g, transpose(unit(j, shape(u)[1]))),
    tuned="row({}.T, {})",
    explicit=lambda a, j: a.col(j - 1),
)
_linear("member", shapes.first, "d(U_i) = dU_i", selects=True, tuned="member({}, {})")  # A_i of a family
_linear(
    "diag",  # the diagonal matrix of a vector
    lambda v: (length(v), length(v)),
    r"d \operatorname{diag}(u) = \operatorname{diag}(du)",
    spellings="diag Diag",
    keeps=("nonnegative",),
    adjoint=_diagonal_like,
    numpy="np.diagflat({})",
    explicit=lambda v: Matrix.diag(*v),
)
_linear(
    "diagonal",  # the vector on a matrix's diagonal
    lambda a: (shapes.square(a)[0], ONE),
    r"d \operatorname{diag}(U) = \operatorname{diag}(dU)",
    spellings="diagonal",
    latex=r"\operatorname{diag}",
    selects=True,
    keeps=("nonnegative",),
    adjoint=lambda g, u: diag(g),
    numpy="np.diag({})[:, None]",
    explicit=lambda a: a.diagonal().T,
)
define("unit", lambda i, size: (size, ONE), sign="nonnegative", tuned="unit({}, {})")  # the basis vector e_i
define(
    "block",  # (cells in a row, cells row by row)
    shapes.block,
    linear="jointly",
    differentials=(
        Differential("d[U, V] = [dU, dV]", lambda d, t, width, *cells: make("block", width, *map(d, cells))),
    ),
)

# Each is (body, index, from, to).
_linear(
    "sum",
    shapes.first,
    r"d \sum_i u_i = \sum_i du_i",
    binds="first",
    keeps=("symmetric", "positive semidefinite", "nonnegative"),
)
define(
    "product",
    shapes.indexed_product,
    indexed=True,
    binds="first",
    keeps=_SIGNS,
    differentials=(
        Differential(
            r"d \prod_i u_i = \prod_i u_i \sum_i du_i / u_i",  # where no factor is zero
            lambda d, t, u, *limits: mul(t, make("sum", div(d(u), u), *limits)),
        ),
    ),
)
