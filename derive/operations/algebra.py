"""Sums, products, transposes, inverses, traces, determinants and rank, with their laws."""

from collections.abc import Callable

import sympy

from derive.operations.powers import is_matrix_power, less_one
from derive.terms import Term, add, identity, inverse, mul, neg, power, shape, shapes, sub, trace, transpose
from derive.terms.laws import laws
from derive.terms.nodes import define
from derive.terms.operation import Differential

_SEMIDEFINITE = ("symmetric", "positive semidefinite")
_DEFINITE = (*_SEMIDEFINITE, "positive definite", "invertible", "diagonal")
_PATTERNS = ("diagonal", "upper triangular", "lower triangular")


def _pseudoinverse(d: Callable[[Term], Term], plus: Term, a: Term) -> Term:
    rows, columns = shape(a)
    left, right = sub(identity(rows), mul(a, plus)), sub(identity(columns), mul(plus, a))
    return add(
        neg(mul(plus, d(a), plus)),
        mul(plus, transpose(plus), transpose(d(a)), left),
        mul(right, transpose(d(a)), transpose(plus), plus),
    )


def _of_power(term: Term, *rest: Term) -> bool:
    return is_matrix_power(term.args[0], *rest)


define(
    "add",
    shapes.same,
    linear="jointly",
    keeps=(*_SEMIDEFINITE, *_PATTERNS, "nonnegative", "integer"),
    differentials=(Differential("d(U + V) = dU + dV", lambda d, t, *parts: add(*map(d, parts))),),
    classes=(sympy.Add, sympy.MatAdd),
)
define(
    "mul",  # matrices chain in order, and scalars stand anywhere
    shapes.product,
    linear="each",
    keeps=(*_PATTERNS, "full column rank", "full row rank", "invertible", "nonnegative", "integer"),
    differentials=(Differential(r"d(UV) = dU\,V + U\,dV"),),
    classes=(sympy.Mul, sympy.MatMul),
)
define(
    "hadamard",
    shapes.same,
    infix=r"\odot",
    linear="each",
    keeps=(*_SEMIDEFINITE, "nonnegative"),
    differentials=(Differential(r"d(U \odot V) = dU \odot V + U \odot dV"),),
    classes=(None, sympy.HadamardProduct),
)
define(
    "transpose",
    shapes.flipped,
    spellings="transpose",
    linear="first",
    selects=True,
    keeps=(*_DEFINITE, "rank deficient", "positive", "nonnegative", "integer"),
    differentials=(Differential(r"d(U^\top) = (dU)^\top"),),
    adjoint=lambda g, u: transpose(g),
    numpy="np.transpose({})",
    classes=(None, sympy.Transpose),
)
define(
    "inverse",  # of a matrix
    shapes.square,
    spellings="inverse inv",
    keeps=(*_DEFINITE, *_PATTERNS),
    differentials=(Differential(r"d(U^{-1}) = -U^{-1}\,dU\,U^{-1}", lambda d, t, u: neg(mul(t, d(u), t))),),
    numpy="np.linalg.inv({})",
    classes=(None, sympy.Inverse),
)
define(
    "pinv",
    shapes.flipped,
    spellings="pinv",
    singularity="jump",
    keeps=(*_DEFINITE, "rank deficient"),
    differentials=(Differential(r"d(U^+) = -U^+\,dU\,U^+ + \dots", _pseudoinverse),),  # at a constant rank
    numpy="np.linalg.pinv({0}, max({0}.shape) * np.finfo(float).eps)",
    explicit=lambda a: a.pinv(),
)
define(
    "trace",
    shapes.scalar_of_square,
    spellings="tr Tr trace Trace",
    linear="first",
    differentials=(
        Differential(
            r"d \operatorname{tr} U^k = k \operatorname{tr}(U^{k-1}\,dU)",
            lambda d, t, p: mul(p.args[1], trace(mul(power(p.args[0], less_one(p.args[1])), d(p.args[0])))),
            _of_power,
        ),
        Differential(r"d \operatorname{tr} U = \operatorname{tr} dU"),
    ),
    adjoint=lambda g, u: mul(g, identity(shape(u)[0])),
    numpy="np.trace({})",
    classes=(sympy.Trace, None),
)
define(
    "det",
    shapes.scalar_of_square,
    spellings="det Det",
    latex=r"\det",
    differentials=(  # where the determinant is not zero
        Differential(
            r"d \det U^k = k \det U^k \operatorname{tr}(U^{-1}\,dU)",
            lambda d, t, p: mul(p.args[1], t, trace(mul(inverse(p.args[0]), d(p.args[0])))),
            _of_power,
        ),
        Differential(
            r"d \det U = \det U \operatorname{tr}(U^{-1}\,dU)",
            lambda d, t, u: mul(t, trace(mul(inverse(u), d(u)))),
        ),
    ),
    numpy="np.linalg.det(np.atleast_2d({}))",
    classes=(sympy.Determinant, None),
)
define(
    "rank",
    shapes.scalar,
    spellings="rank Rank rk",
    singularity="jump",
    sign="nonnegative",
    numpy="np.linalg.matrix_rank({})",
    tuned="rank({})",
    explicit=lambda a: sympy.Integer(a.rank()),
)

_ORTHONORMAL, _ORTHOGONAL = {"A": "orthonormal columns"}, {"A": "orthogonal"}
_TALL, _WIDE = {"A": "full column rank"}, {"A": "full row rank"}
_IDENTITY = "identity(columns(A))"

laws(
    "transpose",
    (r"$(A^\top)^\top = A$", "A.T.T", "A"),
    (r"$(A^{-1})^\top = (A^\top)^{-1}$", "A.T.I", "A.T.I"),
    (r"$(A^k)^\top = (A^\top)^k$", "(A ** k).T", "A.T ** k"),
    (r"$(A^\top)^+ = (A^+)^\top$", "pinv(A.T)", "pinv(A).T"),
    (r"$\operatorname{tr} A^\top = \operatorname{tr} A$", "trace(A.T)", "trace(A)"),
    (r"$\det A^\top = \det A$", "det(A.T)", "det(A)"),
)
laws("use symmetry", ("$<A>$ is symmetric", "A.T", "A", {"A": "symmetric"}))
laws(
    "cancel",
    ("a matrix cancels its inverse", "A.I.T * A.T", _IDENTITY),
    ("a matrix cancels its inverse", "A.T * A.I.T", _IDENTITY),
    ("$(A^{-1})^{-1} = A$", "A.I.I", "A"),
    ("$I^{-1} = I$", "A.I", "A", {"A": "identity"}),
    ("$(c A)^{-1} = A^{-1} / c$", "(c * A).I", "A.I / c"),
)
laws(
    "use orthogonality",
    (r"$<A>^\top <A> = I$", "A.T * A", _IDENTITY, _ORTHONORMAL),
    (r"$<A> <A>^\top = I$", "A * A.T", _IDENTITY, _ORTHOGONAL),
    ("the inverse of an orthogonal matrix is its transpose", "A.I", "A.T", _ORTHOGONAL),
    ("$<A>$ keeps lengths", "norm(A * B, 2)", "norm(B, 2)", {**_ORTHONORMAL, "B": "a matrix"}),
)
laws(
    "use the Penrose equations",
    ("$A A^+ A = A$", "A * pinv(A) * A", "A"),
    ("$A^+ A A^+ = A^+$", "pinv(A) * A * pinv(A)", "pinv(A)"),
    ("$(A^+)^+ = A$", "pinv(pinv(A))", "A"),
    ("$A A^+$ is symmetric", "pinv(A).T * A.T", "A * pinv(A)"),
    ("$A^+ A$ is symmetric", "A.T * pinv(A).T", "pinv(A) * A"),
    (r"$A^\top A A^+ = (A A^+ A)^\top = A^\top$", "A.T * A * pinv(A)", "A.T"),
    (r"$A^+ A A^\top = (A A^+ A)^\top = A^\top$", "pinv(A) * A * A.T", "A.T"),
    (r"$A A^+ (A^+)^\top = (A^+)^\top$", "A * pinv(A) * pinv(A).T", "pinv(A).T"),
    (r"$(A^+)^\top A^+ A = (A^+)^\top$", "pinv(A).T * pinv(A) * A", "pinv(A).T"),
    (r"$(A^\top A)^+ A^\top = A^+$", "pinv(A.T * A) * A.T", "pinv(A)"),
    (r"$A^\top (A A^\top)^+ = A^+$", "A.T * pinv(A * A.T)", "pinv(A)"),
)
laws(
    "use the rank",
    ("$<A>$ is invertible", "pinv(A)", "A.I", {"A": "invertible"}),
    ("$<A>$ has full column rank", "pinv(A) * A", _IDENTITY, _TALL),
    ("$<A>$ has full row rank", "A * pinv(A)", "identity(rows(A))", _WIDE),
)
laws(
    "invert the product",
    ("$(A B)^{-1} = B^{-1} A^{-1}$", "(A * B).I", "B.I * A.I", {"A": "a matrix", "B": "a matrix"}),
    ("$(A^k)^{-1} = A^{-k}$", "(A ** k).I", "A ** -k"),
    ("$<A>$ has orthonormal columns", "pinv(A * B)", "pinv(B) * A.T", _ORTHONORMAL),
    ("$<A>$ has orthonormal columns", "pinv(B * A.T)", "A * pinv(B)", _ORTHONORMAL),
    ("$<A>$ has orthonormal columns", "pinv(A)", "A.T", _ORTHONORMAL),
)
laws(
    "count the rank",
    ("$<A> <A>^+$ projects onto the column space", "trace(A * pinv(A))", "rank(A)"),
    ("$<A>^+ <A>$ projects onto the row space", "trace(pinv(A) * A)", "rank(A)"),
    ("$<A>$ has full column rank", "rank(A)", "columns(A)", _TALL),
    ("$<A>$ has full row rank", "rank(A)", "rows(A)", _WIDE),
    (r"$A^\top A$ has the null space of $A$", "rank(A.T * A)", "rank(A)"),
    ("row rank equals column rank", "rank(A.T)", "rank(A)"),
)
laws(
    "split the determinant",
    (r"$\det c A = c^n \det A$", "det(c * A)", "c ** rows(A) * det(A)"),
    (r"$\det A B = \det A \det B$", "det(A * B)", "det(A) * det(B)", {"A": "a matrix", "B": "a matrix"}),
    (r"$\det A^{-1} = 1 / \det A$", "det(A.I)", "1 / det(A)"),
    (r"$\det A^k = (\det A)^k$", "det(A ** k)", "det(A) ** k"),
    (r"an orthogonal matrix has determinant $\pm 1$", "det(A) ** 2", "1", _ORTHOGONAL),
)
laws(
    "write out the definition",
    ("$<A>$ has full column rank", "pinv(A)", "(A.T * A).I * A.T", _TALL),
    ("$<A>$ has full row rank", "pinv(A)", "A.T * (A * A.T).I", _WIDE),
)
laws(
    "multiply out",
    ("", "A * (B + C)", "A * B + A * C"),
    ("", "(A + B) * C", "A * C + B * C"),
    ("", "(A + B).T", "A.T + B.T"),
    ("", "A.I.T", "A.T.I"),
    ("", "(A * B).T", "B.T * A.T"),
    ("", "trace(A + B)", "trace(A) + trace(B)"),
    ("", "trace(c * A)", "c * trace(A)"),
    ("", "norm(A, 2) ** 2", "A.T * A", {"A": "a column"}),
    ("", "A ** 2", "A * A", {"A": "a matrix"}),
)
