"""The laws of matrix algebra, as tables of rules. Earlier rules are tried first."""

from collections.abc import Callable

from derive.engine.collecting import LIKENESSES, Keys, factorings, like_terms, merged, multiplied_out, opened
from derive.engine.fractions import lowest_terms
from derive.engine.monomials import Monomial, monomial, product, size, transposed
from derive.engine.rules import Match, Rule, rewritten
from derive.terms import (
    ONE,
    Term,
    add,
    hadamard,
    has,
    head,
    identity,
    is_zero,
    make,
    mul,
    ones,
    power,
    shape,
    summands,
    transpose,
    zero,
)
from derive.terms.calculus import differentiate

MULTIPLY_OUT, COLLECT, FACTOR = "multiply out", "collect like terms", "factor"
Result = Callable[[Match], Term | None]


def _identity(m: Match) -> Term:
    return identity(shape(m.A)[1])


def _square(m: Match) -> bool:
    return bool(m.A.is_Matrix and m.B.is_Matrix and shape(m.A)[0] == shape(m.A)[1])


def _is(*names: str) -> Callable[[Match], bool]:
    return lambda m: head(m.A) in names


def _each(name: str) -> Result:
    """The operation taken inside a sum."""
    return lambda m: add(
        *(
            product(part.scalar(), make(name, mul(*part.chain)))
            for part in map(monomial, summands(m.term.args[0]))
        )
    )


def _flipped(m: Match) -> Term:
    parts = monomial(m.term.args[0])
    return Monomial(parts.number, parts.powers, tuple(map(transposed, reversed(parts.chain)))).term()


def _merge(*likenesses: str) -> Result:
    def result(m: Match) -> Term:
        groups = like_terms(m.term, Keys(m.context, likenesses).of_monomial)
        return add(*map(merged, groups))

    return result


def _undoes(m: Match) -> bool:
    return bool(m.A == m.B or (head(m.A) == head(m.B) == "add" and (key := Keys(m.context))(m.A) == key(m.B)))


def _scaled(m: Match) -> bool:
    return bool(m.A.is_Matrix)


def _cycled(m: Match) -> bool:
    """Whether factors cancel once the first of them have moved to the back."""
    if not (m.A.is_Matrix and m.B.is_Matrix):
        return False
    turned, straight = (rewritten(mul(*pair), CANCELLING, m.context) for pair in ((m.B, m.A), (m.A, m.B)))
    return size(turned) < size(straight)


def _matrix_powers(m: Match) -> Term | None:
    (base, p), (other, q) = (_as_power(factor) for factor in (m.A, m.B))
    if base != other or not base.is_Matrix or "pow" not in (head(m.A), head(m.B)):
        return None
    return _identity(m) if is_zero(p + q) else power(base, p + q)


def _as_power(term: Term) -> tuple[Term, Term]:
    return term.args if head(term) in ("pow", "inverse") and head(term.args[1]) == "number" else (term, ONE)


def _entrywise(*factors: Term) -> Term:
    """A flat entrywise product, with the scalars in front."""
    parts = [monomial(factor) for factor in factors]
    matrices = [mul(*part.chain) for part in parts]
    flat = [inner for one in matrices for inner in (one.args if head(one) == "hadamard" else [one])]
    return product(*(part.scalar() for part in parts), hadamard(*flat))


def _at_zero(m: Match) -> Term | None:
    return zero(shape(m.term)) if is_zero(m.A) else None


def _gathered(m: Match) -> Term | None:
    return tidied if size(tidied := product(m.term)) < size(m.term) else None


TRANSPOSING = (
    Rule("transpose", r"$(A^\top)^\top = A$", "A.T.T", "A"),
    Rule(
        "transpose", "transpose each term", "add(...).T", lambda m: add(*map(transposed, m.term.args[0].args))
    ),
    Rule("transpose", r"$(A B)^\top = B^\top A^\top$", "mul(...).T", _flipped),
    Rule("transpose", r"$(A^{-1})^\top = (A^\top)^{-1}$", "A.I.T", "A.T.I"),
    Rule("transpose", r"$(A^k)^\top = (A^\top)^k$", "(A ** k).T", "A.T ** k"),
    Rule("transpose", r"$(A^\top)^+ = (A^+)^\top$", "pinv(A.T)", "pinv(A).T"),
    Rule("transpose", "transpose each factor", "hadamard(A, B).T", "hadamard(A.T, B.T)"),
    Rule("transpose", r"$\operatorname{tr} A^\top = \operatorname{tr} A$", "trace(A.T)", "trace(A)"),
    Rule("transpose", r"$\det A^\top = \det A$", "det(A.T)", "det(A)"),
    Rule("use symmetry", "$<A>$ is symmetric", "A.T", "A", {"A": "symmetric"}),
)

_ORTHONORMAL, _ORTHOGONAL = {"A": "orthonormal columns"}, {"A": "orthogonal"}
CANCELLING = (
    Rule("cancel", "$A^{-1} A = I$", "A.I * B", _identity, _undoes),
    Rule("cancel", "$A A^{-1} = I$", "B * A.I", _identity, _undoes),
    Rule("cancel", "$(A^{-1})^{-1} = A$", "A.I.I", "A"),
    Rule("cancel", "$I^{-1} = I$", "A.I", "A", _is("identity")),
    Rule("cancel", "$(c A)^{-1} = A^{-1} / c$", "(c * A).I", "A.I / c"),
    Rule("use orthogonality", r"$<A>^\top <A> = I$", "A.T * A", _identity, _ORTHONORMAL),
    Rule("use orthogonality", r"$<A> <A>^\top = I$", "A * A.T", _identity, _ORTHOGONAL),
    Rule("use orthogonality", "$<A>$ is orthogonal", "A * A", _identity, lambda m: _reflects(m)),
    Rule(
        "use orthogonality", "the inverse of an orthogonal matrix is its transpose", "A.I", "A.T", _ORTHOGONAL
    ),
    Rule("use orthogonality", "$<A>$ keeps lengths", "norm(A * B, 2)", "norm(B, 2)", _ORTHONORMAL),
    Rule("use the Penrose equations", "$A A^+ A = A$", "A * pinv(A) * A", "A"),
    Rule("use the Penrose equations", "$A^+ A A^+ = A^+$", "pinv(A) * A * pinv(A)", "pinv(A)"),
    Rule("use the Penrose equations", "$(A^+)^+ = A$", "pinv(pinv(A))", "A"),
    Rule("use the Penrose equations", "$A A^+$ is symmetric", "pinv(A).T * A.T", "A * pinv(A)"),
    Rule("use the Penrose equations", "$A^+ A$ is symmetric", "A.T * pinv(A).T", "pinv(A) * A"),
    Rule(
        "use the Penrose equations", r"$A^\top A A^+ = (A A^+ A)^\top = A^\top$", "A.T * A * pinv(A)", "A.T"
    ),
    Rule(
        "use the Penrose equations", r"$A^+ A A^\top = (A A^+ A)^\top = A^\top$", "pinv(A) * A * A.T", "A.T"
    ),
    Rule(
        "use the Penrose equations",
        r"$A A^+ (A^+)^\top = (A^+)^\top$",
        "A * pinv(A) * pinv(A).T",
        "pinv(A).T",
    ),
    Rule(
        "use the Penrose equations",
        r"$(A^+)^\top A^+ A = (A^+)^\top$",
        "pinv(A).T * pinv(A) * A",
        "pinv(A).T",
    ),
    Rule("use the Penrose equations", r"$(A^\top A)^+ A^\top = A^+$", "pinv(A.T * A) * A.T", "pinv(A)"),
    Rule("use the Penrose equations", r"$A^\top (A A^\top)^+ = A^+$", "A.T * pinv(A * A.T)", "pinv(A)"),
    Rule("use the rank", "$<A>$ is invertible", "pinv(A)", "A.I", {"A": "invertible"}),
    Rule("use the rank", "$<A>$ has full column rank", "pinv(A) * A", _identity, {"A": "full column rank"}),
    Rule(
        "use the rank",
        "$<A>$ has full row rank",
        "A * pinv(A)",
        lambda m: identity(shape(m.A)[0]),
        {"A": "full row rank"},
    ),
    Rule("add the exponents", "$A^p A^q = A^{p + q}$", "mul(...)", lambda m: _adjacent_powers(m)),
)


def _reflects(m: Match) -> bool:
    return m.A.is_Matrix and has("orthogonal", m.A, m.context) and has("symmetric", m.A, m.context)


def _adjacent_powers(m: Match) -> Term | None:
    for at in range(len(m.term.args) - 1):
        pair = Match(A=m.term.args[at], B=m.term.args[at + 1])
        if (joined := _matrix_powers(pair)) is not None:
            return product(*m.term.args[:at], joined, *m.term.args[at + 2 :])
    return None


EVALUATING = (
    Rule(
        "evaluate",
        "$<term>$ is the identity",
        "symbol(...)",
        lambda m: identity(shape(m.term)[0]),
        lambda m: "identity" in m.context.declared(m.term),
    ),
    Rule(
        "evaluate",
        "$<term>$ is all ones",
        "symbol(...)",
        lambda m: ones(shape(m.term)),
        lambda m: "all ones" in m.context.declared(m.term),
    ),
    *(
        Rule("evaluate", "$<term> = 0$", text, _at_zero)
        for text in ("trace(A)", "norm(A, p)", "diag(A)", "pinv(A)")
    ),
    Rule("evaluate", r"$\operatorname{tr} I_n = n$", "trace(A)", lambda m: shape(m.A)[0], _is("identity")),
    Rule("evaluate", r"$\det I = 1$", "det(A)", "1", _is("identity")),
    Rule("evaluate", "$I^k = I$", "A ** k", "A", _is("identity")),
    Rule("evaluate", "$A^0 = I$", "A ** 0", _identity),
    Rule(
        "evaluate",
        r"$\mathbf{1}^\top \mathbf{1} = n$",
        "A.T * A",
        lambda m: shape(m.A)[0],
        lambda m: head(m.A) == "ones" and shape(m.A)[1] is ONE,
    ),
    Rule(
        "evaluate",
        r"$\operatorname{diag}(\mathbf{1}) = I$",
        "diag(A)",
        lambda m: identity(shape(m.term)[0]),
        _is("ones"),
    ),
    Rule(
        "evaluate",
        r"$\operatorname{diag}(v) \mathbf{1} = v$",
        "diag(B) * A",
        "B",
        lambda m: head(m.A) == "ones" and shape(m.A) == shape(m.B),
    ),
    Rule("evaluate", "a $1 \\times 1$ matrix is its own trace", "trace(a)", "a"),
    Rule("evaluate", "$<a>$ is not negative", "abs(a)", "a", {"a": "nonnegative"}),
    Rule("evaluate", "$(a^p)^q = a^{p q}$", "(a ** p) ** q", "a ** (p * q)", {"a": "positive"}),
    Rule("take out the scalars", "take out the scalar", "trace(c * A)", "c * trace(A)", _scaled),
    Rule("take out the scalars", "take out the scalar", "diag(c * A)", "c * diag(A)", _scaled),
    Rule("take out the scalars", "take out the scalar", "hadamard(...)", lambda m: _entrywise(*m.term.args)),
    *(Rule("gather the scalars", "gather the scalars", text, _gathered) for text in ("mul(...)", "a ** p")),
)

COLLECTING = (
    Rule(COLLECT, COLLECT, "add(...)", _merge()),
    Rule("merge the cross terms", f"merge the cross terms: {LIKENESSES['mul']}", "add(...)", _merge("mul")),
    Rule("merge the traces", f"merge the traces: {LIKENESSES['trace']}", "add(...)", _merge(*LIKENESSES)),
)
TIDYING = (*CANCELLING, *TRANSPOSING, *EVALUATING, *COLLECTING)


def _inner_product(m: Match) -> Term:
    rows, columns = shape(m.A)
    if columns is ONE or rows is ONE:
        return mul(transpose(m.A), m.A) if columns is ONE else mul(m.A, transpose(m.A))
    return make("trace", mul(transpose(m.A), m.A))


def _multiply_matrices(m: Match) -> Term | None:
    parts = opened(m.term)
    if len(parts.chain) < 2 or "add" not in map(head, parts.chain):
        return None
    return product(parts.scalar(), multiplied_out(parts.chain))


def _multiply_scalars(m: Match) -> Term | None:
    parts = monomial(m.term)
    brackets = {
        base: k for base, k in parts.powers.items() if head(base) == "add" and k.q == 1 and 0 < k.p < 9
    }
    rest = Monomial(parts.number, {base: k for base, k in parts.powers.items() if base not in brackets})
    if not brackets and "add" not in map(head, parts.chain):
        return None
    repeated = [base for base, k in brackets.items() for _ in range(k.p)]
    return multiplied_out([rest.term(), *repeated, *parts.chain])


def _written_out(m: Match) -> Term | None:
    if not (m.A.is_Matrix and m.k.is_Integer and 1 < abs(m.k.p) < 9):
        return None
    return mul(*[m.A if m.k.p > 0 else make("inverse", m.A)] * abs(m.k.p))


EXPANDING = (
    Rule(
        "write the norm as an inner product",
        "write the squared norm as an inner product",
        "norm(A, 2) ** 2",
        _inner_product,
    ),
    Rule("write out the power", "write out the power", "A ** k", _written_out),
    *TIDYING,
    Rule(MULTIPLY_OUT, MULTIPLY_OUT, "mul(...)", _multiply_matrices),
    Rule(MULTIPLY_OUT, MULTIPLY_OUT, "hadamard(...)", lambda m: multiplied_out(m.term.args, _entrywise)),
    Rule("use linearity", "the trace is linear", "trace(add(...))", _each("trace")),
    Rule("use linearity", r"$\operatorname{diag}$ is linear", "diag(add(...))", _each("diag")),
    *(
        Rule("open the brackets", MULTIPLY_OUT, text, _multiply_scalars, in_denominators=False)
        for text in ("mul(...)", "a ** k")
    ),
)


def _projects(m: Match) -> Term:
    return make("rank", m.A)


# Laws that often lengthen a term, on the way to a shorter one.
OPENING = (
    Rule("invert the product", "$(A B)^{-1} = B^{-1} A^{-1}$", "(A * B).I", "B.I * A.I", _square),
    Rule("invert the product", "$(A^k)^{-1} = A^{-k}$", "(A ** k).I", "A ** -k"),
    Rule(
        "invert the product",
        r"$(U A)^+ = A^+ U^\top$ for orthonormal columns",
        "pinv(A * B)",
        "pinv(B) * A.T",
        _ORTHONORMAL,
    ),
    Rule(
        "invert the product",
        r"$(A V^\top)^+ = V A^+$ for orthonormal columns",
        "pinv(B * A.T)",
        "A * pinv(B)",
        _ORTHONORMAL,
    ),
    Rule("invert the product", r"$U^+ = U^\top$ for orthonormal columns", "pinv(A)", "A.T", _ORTHONORMAL),
    Rule("cycle the trace", "the trace is cyclic", "trace(A * B)", "trace(B * A)", _cycled),
    Rule(
        "cycle the trace",
        "the trace is cyclic, and a scalar is its own trace",
        "trace(A * B)",
        "B * A",
        lambda m: m.A.is_Matrix and shape(m.A)[1] is ONE,
    ),
    *(
        Rule("use the rank", "a projector's trace is its rank", text, _projects)
        for text in ("trace(A * pinv(A))", "trace(pinv(A) * A)")
    ),
    Rule(
        "count the rank",
        "$<A>$ has full column rank",
        "rank(A)",
        lambda m: shape(m.A)[1],
        {"A": "full column rank"},
    ),
    Rule(
        "count the rank",
        "$<A>$ has full row rank",
        "rank(A)",
        lambda m: shape(m.A)[0],
        {"A": "full row rank"},
    ),
    Rule("count the rank", r"$A^\top A$ has the null space of $A$", "rank(A.T * A)", "rank(A)"),
    Rule("count the rank", "row rank equals column rank", "rank(A.T)", "rank(A)"),
    Rule(
        "split the determinant",
        r"$\det c A = c^n \det A$",
        "det(c * A)",
        lambda m: mul(power(m.c, shape(m.A)[0]), make("det", m.A)),
    ),
    Rule("split the determinant", r"$\det A B = \det A \det B$", "det(A * B)", "det(A) * det(B)", _square),
    Rule("split the determinant", r"$\det A^{-1} = 1 / \det A$", "det(A.I)", "1 / det(A)"),
    Rule("split the determinant", r"$\det A^k = (\det A)^k$", "det(A ** k)", "det(A) ** k"),
    Rule(
        "split the determinant",
        r"an orthogonal matrix has determinant $\pm 1$",
        "det(A) ** 2",
        "1",
        _ORTHOGONAL,
    ),
    Rule(
        "write it entrywise",
        r"$\operatorname{diag}(u) v = u \odot v$",
        "diag(A) * B",
        "hadamard(A, B)",
        lambda m: shape(m.A) == shape(m.B),
    ),
)


def _shortest(options: Callable[[Match], list[Term]]) -> Result:
    return lambda m: min(m.term, *options(m), key=size)


def _over_one_denominator(m: Match) -> list[Term]:
    """The scalar multiples of each product of matrices, as one fraction."""
    terms = []
    for group in like_terms(m.term, lambda parts: parts.chain):
        scalar = add(*(parts.scalar() for parts in map(monomial, group)))
        reduced = product(lowest_terms(scalar, m.context), *monomial(group[0]).chain)
        terms += summands(min(add(*group), reduced, key=size))
    return [add(*terms)]


POWERS = (Rule("write it as a power", "write it as a power", "A * A", "A ** 2", _scaled), CANCELLING[-1])
FRACTIONS = tuple(
    Rule("reduce the scalars", "combine the scalars and cancel", text, _shortest(_over_one_denominator))
    for text in ("add(...)", "mul(...)")
)
FACTORING = (
    Rule(FACTOR, FACTOR, "add(...)", _shortest(lambda m: list(factorings(m.term)))),
    Rule(FACTOR, FACTOR, "hadamard(A, B) + hadamard(A, C)", "hadamard(A, B + C)"),
    Rule(FACTOR, FACTOR, "hadamard(A, B) - hadamard(A, C)", "hadamard(A, B - C)"),
)
DIFFERENTIATING = tuple(
    Rule(
        "differentiate",
        "differentiate",
        f"{name}(...)",
        lambda m: rewritten(differentiate(m.term, m.context), TIDYING, m.context),
    )
    for name in ("gradient", "jacobian", "hessian", "differential", "subs")
)
