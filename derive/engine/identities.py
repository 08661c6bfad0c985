"""Identities of transposes, inverses, traces and determinants. Earlier rules are tried first."""

from collections.abc import Callable

from derive.engine.collecting import Keys, entrywise
from derive.engine.monomials import Monomial, monomial, product, size, transposed
from derive.engine.rules import Match, move, rewritten
from derive.terms import ONE, Term, add, has, head, identity, is_zero, make, mul, ones, power, shape, zero

_CANCELS = "a matrix cancels its inverse"
_ORTHONORMAL, _ORTHOGONAL = {"A": "orthonormal columns"}, {"A": "orthogonal"}
_TALL, _WIDE = {"A": "full column rank"}, {"A": "full row rank"}


def _is(*names: str) -> Callable[[Match], bool]:
    return lambda m: head(m.A) in names


def _declared(name: str) -> Callable[[Match], bool]:
    return lambda m: name in m.context.declared(m.term)


def _rows(m: Match) -> Term:
    return shape(m.A)[0]


def _columns(m: Match) -> Term:
    return shape(m.A)[1]


def _identity(m: Match) -> Term:
    return identity(_columns(m))


def _matrix(m: Match) -> bool:
    return bool(m.A.is_Matrix)


def _column(m: Match) -> bool:
    return _matrix(m) and _columns(m) is ONE


def _squares(m: Match) -> bool:
    return bool(m.A.is_Matrix and m.B.is_Matrix and _rows(m) == _columns(m))


def _alike(m: Match) -> bool:
    return bool(shape(m.A) == shape(m.B))


def _undoes(m: Match) -> bool:
    return bool(m.A == m.B or (head(m.A) == head(m.B) == "add" and (key := Keys(m.context))(m.A) == key(m.B)))


def _reflects(m: Match) -> bool:
    return _matrix(m) and has("orthogonal", m.A, m.context) and has("symmetric", m.A, m.context)


def _cancels_when_cycled(m: Match) -> bool:
    if not (m.A.is_Matrix and m.B.is_Matrix):
        return False
    turned, straight = (rewritten(mul(*pair), CANCELLING, m.context) for pair in ((m.B, m.A), (m.A, m.B)))
    return size(turned) < size(straight)


def _reversed(m: Match) -> Term:
    parts = monomial(m.term.args[0])
    return Monomial(parts.number, parts.powers, tuple(map(transposed, reversed(parts.chain)))).term()


def each_transposed(m: Match) -> Term:
    inside = m.term.args[0]
    return (add if head(inside) == "add" else entrywise)(*map(transposed, inside.args))


def _keeps_bracket(m: Match) -> bool:
    # A text writes (y - X w)^T until it multiplies out.
    return shape(m.term)[0] is ONE


def _joined_powers(m: Match) -> Term | None:
    base, times = m.B.args if head(m.B) in ("pow", "inverse") else (m.B, ONE)
    if base != m.A or not base.is_Matrix or not head(m.k) == head(times) == "number":
        return None
    return _identity(m) if is_zero(m.k + times) else power(base, m.k + times)


def _exact_root(m: Match) -> Term | None:
    """The root of a number, also of one that is a factor."""
    parts = monomial(m.a)
    if m.a.is_Matrix or head(m.p) != "number" or parts.number.p < 0 or not 0 < m.p < 1:
        return None
    root, rest = parts.number**m.p, power(Monomial(ONE, parts.powers).term(), m.p) if parts.powers else ONE
    return product(root, rest) if root.is_Rational and (root is not ONE or rest is ONE) else None


def _root_of_power(m: Match) -> bool:
    return not m.q.is_Integer and has("nonnegative", m.a, m.context)


def _gathered(m: Match) -> Term:
    if head(m.term) == "mul" and all(
        f.is_Matrix and head(f) not in ("mul", "identity", "zero") for f in m.term.args
    ):
        return m.term
    return min(m.term, product(m.term), key=size)


TRANSPOSING = (
    *move(
        "transpose",
        (r"$(A^\top)^\top = A$", "A.T.T", "A"),
        ("transpose each term", "add(...).T", each_transposed, lambda m: not _keeps_bracket(m)),
        ("transpose each factor", "hadamard(...).T", each_transposed, lambda m: not _keeps_bracket(m)),
        (r"$(A B)^\top = B^\top A^\top$", "mul(...).T", _reversed),
        (r"$(A^{-1})^\top = (A^\top)^{-1}$", "A.I.T", "A.T.I", _is("add", "mul")),
        (r"$(A^{-1})^\top = (A^\top)^{-1}$", "A.T.I", "A.T.I"),
        (r"$(A^k)^\top = (A^\top)^k$", "(A ** k).T", "A.T ** k"),
        (r"$(A^\top)^+ = (A^+)^\top$", "pinv(A.T)", "pinv(A).T"),
        (r"$\operatorname{tr} A^\top = \operatorname{tr} A$", "trace(A.T)", "trace(A)"),
        (r"$\det A^\top = \det A$", "det(A.T)", "det(A)"),
    ),
    *move("use symmetry", ("$<A>$ is symmetric", "A.T", "A", {"A": "symmetric"})),
)

ADDING_EXPONENTS = move(
    "add the exponents",
    *(("$A^p A^q = A^{p + q}$", pattern, _joined_powers) for pattern in ("A ** k * B", "B * A ** k")),
)
CANCELLING = (
    *move(
        "cancel",
        (_CANCELS, "A.I * B", _identity, _undoes),
        (_CANCELS, "B * A.I", _identity, _undoes),
        (_CANCELS, "A.I.T * A.T", _identity),
        (_CANCELS, "A.T * A.I.T", _identity),
        ("$(A^{-1})^{-1} = A$", "A.I.I", "A"),
        ("$I^{-1} = I$", "A.I", "A", _is("identity")),
        ("$(c A)^{-1} = A^{-1} / c$", "(c * A).I", "A.I / c"),
    ),
    *move(
        "use orthogonality",
        (r"$<A>^\top <A> = I$", "A.T * A", _identity, _ORTHONORMAL),
        (r"$<A> <A>^\top = I$", "A * A.T", _identity, _ORTHOGONAL),
        ("the inverse of an orthogonal matrix is its transpose", "A.I", "A.T", _ORTHOGONAL),
        ("$<A>$ keeps lengths", "norm(A * B, 2)", "norm(B, 2)", _ORTHONORMAL),
    ),
    *move(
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
    ),
    *move(
        "use the rank",
        ("$<A>$ is invertible", "pinv(A)", "A.I", {"A": "invertible"}),
        ("$<A>$ has full column rank", "pinv(A) * A", _identity, _TALL),
        ("$<A>$ has full row rank", "A * pinv(A)", lambda m: identity(_rows(m)), _WIDE),
    ),
    *ADDING_EXPONENTS,
)

EVALUATING = (
    *move(
        "evaluate",
        (
            "$<term>$ is the identity",
            "symbol(...)",
            lambda m: identity(shape(m.term)[0]),
            _declared("identity"),
        ),
        ("$<term>$ is all ones", "symbol(...)", lambda m: ones(shape(m.term)), _declared("all ones")),
        *(
            ("$<term> = 0$", pattern, lambda m: zero(shape(m.term)), lambda m: is_zero(m.A))
            for pattern in ("trace(A)", "norm(A, p)", "diag(A)", "pinv(A)")
        ),
        (r"$\operatorname{tr} I_n = n$", "trace(A)", _rows, _is("identity")),
        (r"$\det I = 1$", "det(A)", "1", _is("identity")),
        ("$I^k = I$", "A ** k", "A", _is("identity")),
        ("$A^0 = I$", "A ** 0", _identity),
        ("$1^k = 1$", "entrywise_pow(A, k)", "A", _is("ones")),
        ("count the ones", "A.T * A", _rows, lambda m: head(m.A) == "ones" and _column(m)),
        ("$<term> = I$", "diag(A)", lambda m: identity(shape(m.term)[0]), _is("ones")),
        (r"$\operatorname{diag}(v) 1 = v$", "diag(B) * A", "B", lambda m: head(m.A) == "ones" and _alike(m)),
        (
            r"$1^\top \operatorname{diag}(v) = v^\top$",
            "A.T * diag(B)",
            "B.T",
            lambda m: head(m.A) == "ones" and _alike(m),
        ),
        ("the diagonal of a diagonal matrix", "diagonal(diag(A))", "A", _column),
        ("invert each entry of the diagonal", "diagonal(diag(A).I)", "entrywise_pow(A, -1)", _column),
        (
            "ones stay ones",
            "A.T",
            lambda m: ones(shape(m.term)),
            lambda m: head(m.A) == "ones" and not _column(m),
        ),
        ("a scalar is its own trace", "trace(a)", "a"),
        ("$<a>$ is not negative", "abs(a)", "a", {"a": "nonnegative"}),
        ("take the root", "a ** p", _exact_root),
        ("$(a^p)^q = a^{p q}$", "(a ** p) ** q", "a ** (p * q)", _root_of_power),
    ),
    *move(
        "take out the scalars",
        ("", "trace(c * A)", "c * trace(A)", _matrix),
        ("", "diag(c * A)", "c * diag(A)", _matrix),
        ("", "entrywise_pow(c * A, -1)", "entrywise_pow(A, -1) / c"),
        ("", "hadamard(...)", lambda m: entrywise(*m.term.args)),
    ),
    *move("gather the scalars", ("", "mul(...)", _gathered), ("", "a ** p", _gathered)),
)

# These often lengthen a term, on the way to a shorter one.
OPENING = (
    *move(
        "invert the product",
        ("$(A B)^{-1} = B^{-1} A^{-1}$", "(A * B).I", "B.I * A.I", _squares),
        ("$(A^k)^{-1} = A^{-k}$", "(A ** k).I", "A ** -k"),
        ("$<A>$ has orthonormal columns", "pinv(A * B)", "pinv(B) * A.T", _ORTHONORMAL),
        ("$<A>$ has orthonormal columns", "pinv(B * A.T)", "A * pinv(B)", _ORTHONORMAL),
        ("$<A>$ has orthonormal columns", "pinv(A)", "A.T", _ORTHONORMAL),
    ),
    *move("use orthogonality again", ("$<A>$ is orthogonal and symmetric", "A * A", _identity, _reflects)),
    *move(
        "cycle the trace",
        ("the trace is cyclic", "trace(A * B)", "trace(B * A)", _cancels_when_cycled),
        ("the trace is cyclic, and a scalar is its own trace", "trace(A * B)", "B * A", _column),
    ),
    *move(
        "count the rank",
        ("$<A> <A>^+$ projects onto the column space", "trace(A * pinv(A))", "rank(A)"),
        ("$<A>^+ <A>$ projects onto the row space", "trace(pinv(A) * A)", "rank(A)"),
        ("$<A>$ has full column rank", "rank(A)", _columns, _TALL),
        ("$<A>$ has full row rank", "rank(A)", _rows, _WIDE),
        (r"$A^\top A$ has the null space of $A$", "rank(A.T * A)", "rank(A)"),
        ("row rank equals column rank", "rank(A.T)", "rank(A)"),
    ),
    *move(
        "split the determinant",
        (r"$\det c A = c^n \det A$", "det(c * A)", lambda m: mul(power(m.c, _rows(m)), make("det", m.A))),
        (r"$\det A B = \det A \det B$", "det(A * B)", "det(A) * det(B)", _squares),
        (r"$\det A^{-1} = 1 / \det A$", "det(A.I)", "1 / det(A)"),
        (r"$\det A^k = (\det A)^k$", "det(A ** k)", "det(A) ** k"),
        (r"an orthogonal matrix has determinant $\pm 1$", "det(A) ** 2", "1", _ORTHOGONAL),
    ),
    *move(
        "write it entrywise",
        (r"$\operatorname{diag}(u) v = u \odot v$", "diag(A) * B", "hadamard(A, B)", _alike),
        (
            r"$1^\top (u \odot v) = u^\top v$",
            "A.T * hadamard(B, C)",
            "B.T * C",
            lambda m: head(m.A) == "ones" and _column(m) and _alike(m),
        ),
    ),
)
