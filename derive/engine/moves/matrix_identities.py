"""Identities of transposes, inverses, traces and determinants. Earlier rules are tried first."""

from collections.abc import Callable

from derive.engine.moves.like_terms import Keys, entrywise
from derive.engine.rewriting import Match, law_moves, move, rewritten
from derive.terms import ONE, Term, add, has, head, identity, is_zero, mul, ones, power, shape, zero
from derive.terms.products import Monomial, monomial, product, size, transposed

_CANCELS = "a matrix cancels its inverse"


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
    *law_moves("transpose")[:1],
    *move(
        "transpose",
        ("transpose each term", "add(...).T", each_transposed, lambda m: not _keeps_bracket(m)),
        ("transpose each factor", "hadamard(...).T", each_transposed, lambda m: not _keeps_bracket(m)),
        (r"$(A B)^\top = B^\top A^\top$", "mul(...).T", _reversed),
        (r"$(A^{-1})^\top = (A^\top)^{-1}$", "A.I.T", "A.T.I", _is("add", "mul")),
    ),
    *law_moves("transpose", "use symmetry")[1:],
)

ADDING_EXPONENTS = move(
    "add the exponents",
    *(("$A^p A^q = A^{p + q}$", pattern, _joined_powers) for pattern in ("A ** k * B", "B * A ** k")),
)
CANCELLING = (
    *move("cancel", (_CANCELS, "A.I * B", _identity, _undoes), (_CANCELS, "B * A.I", _identity, _undoes)),
    *law_moves("cancel", "use orthogonality", "use the Penrose equations", "use the rank"),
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
    *law_moves("invert the product"),
    *move("use orthogonality again", ("$<A>$ is orthogonal and symmetric", "A * A", _identity, _reflects)),
    *move(
        "cycle the trace",
        ("the trace is cyclic", "trace(A * B)", "trace(B * A)", _cancels_when_cycled),
        ("the trace is cyclic, and a scalar is its own trace", "trace(A * B)", "B * A", _column),
    ),
    *law_moves("count the rank", "split the determinant", use="simplify"),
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
