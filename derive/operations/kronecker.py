"""The Kronecker product, and `vec`, which stacks a matrix's columns."""

from typing import Any

import sympy

from derive.terms import ONE, Shape, Term, add, head, identity, make, mul, shape, shapes, transpose
from derive.terms.laws import laws
from derive.terms.nodes import define
from derive.terms.operation import Differential


def _times(first: Term, second: Term) -> Term:
    return sympy.expand(first * second)


def _unstacked(vector: Term, rows: Term, columns: Term) -> Shape:
    shapes.fit(shape(vector), (_times(rows, columns), ONE))
    return rows, columns


def _jacobian_of_vec(linear: Any, u: Term) -> Term | None:
    """vec(A U B) = (Bᵀ ⊗ A) vec(U)"""
    if ONE in shape(u) or head(u) == "unvec":
        return linear.jacobian(u.args[0] if head(u) == "unvec" else u)
    if head(u := linear.inwards(u)) == "add":
        return add(*(linear.jacobian(make("vec", part)) for part in u.args))
    if head(u) != "mul":
        return None
    scalars, left, inside, right = linear.sides(u)
    if not inside.is_Matrix:
        return mul(*scalars, make("vec", left), linear.jacobian(inside))
    left, right = mul(left, identity(shape(inside)[0])), mul(identity(shape(inside)[1]), right)
    return mul(*scalars, make("kron", transpose(right), left), linear.jacobian(make("vec", inside)))


define(
    "kron",
    lambda a, b: tuple(map(_times, shape(a), shape(b))),
    spellings="kron",
    infix=r"\otimes",
    linear="each",
    commutes_with_transpose=True,
    keeps=(
        "symmetric", "positive semidefinite", "positive definite", "invertible", "full column rank",
        "full row rank", "orthonormal columns", "identity", "positive", "nonnegative",
    ),
    differentials=(Differential(r"d(U \otimes V) = dU \otimes V + U \otimes dV"),),
    numpy="np.kron({}, {})",
    explicit=lambda a, b: sympy.kronecker_product(a, b) if b.is_Matrix else a * b,
)  # fmt: skip
define(
    "vec",
    lambda a: (_times(*shape(a)), ONE),
    spellings="vec",
    linear="first",
    selects=True,
    keeps=("positive", "nonnegative"),
    differentials=(Differential(r"d \operatorname{vec}(U) = \operatorname{vec}(dU)"),),
    adjoint=lambda g, u: make("unvec", g, *shape(u)),
    jacobian=_jacobian_of_vec,
    numpy="np.reshape({}, (-1, 1), order='F')",
    explicit=lambda a: a.vec(),
)
define(
    "unvec",  # (v, rows, columns): the matrix whose vec is v
    _unstacked,
    spellings="unvec",
    indexed=True,
    linear="first",
    differentials=(Differential(r"d \operatorname{unvec}(u) = \operatorname{unvec}(du)"),),
    adjoint=lambda g, *_: make("vec", g),
    numpy="np.reshape({0}, (int(float(np.sum({1})) + 0.5), -1), order='F')",
    tuned="np.reshape({}, ({}, {}), order='F')",
    explicit=lambda v, rows, columns: v.reshape(columns, rows).T,
)

_VEC = r"\operatorname{vec}"
_ROTH = rf"$(B^\top \otimes A) {_VEC}(X) = {_VEC}(A X B)$"
_INNER = rf"${_VEC}(A)^\top {_VEC}(B) = \operatorname{{tr}}(A^\top B)$"

laws(
    "write it without the Kronecker product",
    ("a scalar factor", "kron(a, B)", "a * B"),
    ("a scalar factor", "kron(A, b)", "b * A"),
    (r"$u \otimes v^\top = u v^\top$", "kron(A, B)", "A * B", {"A": "a column", "B": "a row"}),
    (r"$u^\top \otimes v = v u^\top$", "kron(A, B)", "B * A", {"A": "a row", "B": "a column"}),
    (r"$I \otimes I = I$", "kron(A, B)", "identity(rows(kron(A, B)))", {"A": "identity", "B": "identity"}),
    use="tidy",
)
laws(
    "write it without vec",
    ("a column is its own vec", "vec(A)", "A", {"A": "a column"}),
    ("the vec of a row is its transpose", "vec(A)", "A.T", {"A": "a row"}),
    ("unvec undoes vec", "unvec(vec(A), m, n)", "A"),
    ("vec undoes unvec", "vec(unvec(A, m, n))", "A"),
    use="tidy",
)
laws(
    "transpose",
    (r"$(A \otimes B)^\top = A^\top \otimes B^\top$", "kron(A, B).T", "kron(A.T, B.T)"),
    use="tidy",
)
laws(
    "invert each factor",
    (r"$(A \otimes B)^{-1} = A^{-1} \otimes B^{-1}$", "kron(A, B).I", "kron(A.I, B.I)"),
    (r"$(A \otimes B)^+ = A^+ \otimes B^+$", "pinv(kron(A, B))", "kron(pinv(A), pinv(B))"),
    use="tidy",
)
laws(
    "use the mixed product",
    (r"$(A \otimes B)(C \otimes D) = A C \otimes B D$", "kron(A, B) * kron(C, D)", "kron(A * C, B * D)"),
    use="tidy",
)
laws(
    "take the factors apart",
    (
        r"$\operatorname{tr}(A \otimes B) = \operatorname{tr} A \operatorname{tr} B$",
        "trace(kron(A, B))",
        "trace(A) * trace(B)",
    ),
    (
        r"$\det(A \otimes B) = (\det A)^m (\det B)^n$ for $A$ of size $n$ and $B$ of size $m$",
        "det(kron(A, B))",
        "det(A) ** rows(B) * det(B) ** rows(A)",
    ),
    ("the ranks multiply", "rank(kron(A, B))", "rank(A) * rank(B)"),
    ("the norms multiply", "norm(kron(A, B), p)", "norm(A, p) * norm(B, p)"),
    ("the norms multiply", "spectral_norm(kron(A, B))", "spectral_norm(A) * spectral_norm(B)"),
    ("vec keeps each entry", "norm(vec(A), p)", "norm(A, p)"),
    use="simplify",
)
laws(
    "multiply inside vec",
    (_ROTH, "kron(B, A) * vec(X)", "vec(A * X * B.T)"),
    (_ROTH, "vec(X).T * kron(B, A)", "vec(A.T * X * B).T"),
    (_INNER, "vec(A).T * vec(B)", "trace(A.T * B)"),
    use="simplify",
)
laws(
    "rearrange the Kronecker product",
    ("the product is associative", "kron(A, kron(B, C))", "kron(kron(A, B), C)"),
    (rf"$u \otimes v = {_VEC}(v u^\top)$", "kron(A, B)", "vec(B * A.T)", {"A": "a column", "B": "a column"}),
    (rf"$u \otimes v = {_VEC}(v u^\top)$", "kron(A, B)", "vec(B.T * A).T", {"A": "a row", "B": "a row"}),
    ("vec keeps each entry", "hadamard(vec(A), vec(B))", "vec(hadamard(A, B))"),
    ("unvec is linear", "unvec(c * A, m, n)", "c * unvec(A, m, n)"),
    ("unvec is linear", "unvec(A + B, m, n)", "unvec(A, m, n) + unvec(B, m, n)"),
    (
        "roots and powers act on each factor",
        "kron(A, B) ** p",
        "kron(A ** p, B ** p)",
        {"A": "positive definite", "B": "positive definite"},
    ),
    use="prove",
)
# Each is a side of an equation, in which a vec is the whole or a term.
_STACKED = ("vec(A)", "c * vec(A)", "vec(A) + W", "c * vec(A) + W")
_LIKE_A = "unvec({}, rows(A), columns(A))".format
laws(
    "unstack both sides",
    *(("vec is one to one", f"eq({U}, V)", f"eq({_LIKE_A(U)}, {_LIKE_A('V')})") for U in _STACKED),
    *(("vec is one to one", f"eq(V, {U})", f"eq({_LIKE_A('V')}, {_LIKE_A(U)})") for U in _STACKED),
    use="solve",
)
laws(
    "apply the product without forming it",
    (_ROTH, "kron(B, A) * V", "vec(A * unvec(V, columns(A), columns(B)) * B.T)", {"V": "a column"}),
    (_ROTH, "V * kron(B, A)", "vec(A.T * unvec(V.T, rows(A), rows(B)) * B).T", {"V": "a row"}),
    (_INNER, "V * vec(A)", f"trace({_LIKE_A('V.T')}.T * A)", {"V": "a row"}),
    (_INNER, "vec(A).T * V", f"trace(A.T * {_LIKE_A('V')})", {"V": "a column"}),
    use="compute",
)
