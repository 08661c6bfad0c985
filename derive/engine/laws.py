"""The tables that tidy, multiply out and factor."""

from collections.abc import Callable

from derive.engine.collecting import (
    LIKENESSES,
    Keys,
    entrywise,
    factorings,
    like_terms,
    merged,
    multiplied_out,
    opened,
)
from derive.engine.fractions import lowest_terms
from derive.engine.identities import ADDING_EXPONENTS, CANCELLING, EVALUATING, TRANSPOSING, each_transposed
from derive.engine.monomials import Monomial, monomial, product, size
from derive.engine.rules import Match, Rule, move, rewritten
from derive.terms import DERIVATIVES, ONE, Term, add, dot, head, make, mul, summands
from derive.terms.calculus import differentiate

MULTIPLY_OUT, COLLECT, FACTOR = "multiply out", "collect like terms", "factor"
HIGHEST_POWER = 8  # that is written out as a product


def _merge(*likenesses: str) -> Callable[[Match], Term]:
    return lambda m: add(*map(merged, like_terms(m.term, Keys(m.context, likenesses).of_monomial)))


def _termwise(m: Match) -> Term:
    parts = map(monomial, m.term.args[0].args)
    return add(*(product(part.scalar(), make(head(m.term), mul(*part.chain))) for part in parts))


def _written_out(m: Match) -> Term | None:
    if not (m.A.is_Matrix and m.k.is_Integer and 1 < abs(m.k.p) <= HIGHEST_POWER):
        return None
    return mul(*[m.A if m.k.p > 0 else make("inverse", m.A)] * abs(m.k.p))


def _multiply_matrices(m: Match) -> Term | None:
    """A scalar in front stays there, so that like terms can be collected inside its bracket."""
    parts = opened(m.term)
    if len(parts.chain) < 2 or "add" not in map(head, parts.chain):
        return None
    if abs(parts.number) is ONE and not parts.powers:
        return multiplied_out([parts.number, *parts.chain])
    return product(parts.scalar(), multiplied_out(parts.chain))


def _multiply_scalars(m: Match) -> Term | None:
    parts = monomial(m.term)
    whole = {base: k.p for base, k in parts.powers.items() if k.q == 1 and 0 < k.p <= HIGHEST_POWER}
    brackets = [base for base, k in whole.items() if head(base) == "add" for _ in range(k)]
    if not brackets and "add" not in map(head, parts.chain):
        return None
    rest = Monomial(parts.number, {base: k for base, k in parts.powers.items() if base not in brackets})
    return multiplied_out([rest.term(), *brackets, *parts.chain])


def _over_one_denominator(m: Match) -> Term:
    """The scalar multiples of each product of matrices as one fraction, where that is shorter."""
    terms: list[Term] = []
    for group in like_terms(m.term, lambda parts: parts.chain):
        parts = [monomial(term) for term in group]
        if group[1:] or "add" in map(head, parts[0].powers):
            scalar = lowest_terms(add(*(part.scalar() for part in parts)), m.context)
            group = list(summands(min(add(*group), product(scalar, *parts[0].chain), key=size)))
        terms += group
    return min(m.term, add(*terms), key=size)


TIDYING = (
    *CANCELLING,
    *move(COLLECT, ("", "add(...)", _merge())),
    *TRANSPOSING,
    *EVALUATING,
    *move(f"merge the cross terms: {LIKENESSES['mul']}", ("", "add(...)", _merge("mul"))),
    *move(f"merge the traces: {LIKENESSES['trace']}", ("", "add(...)", _merge(*LIKENESSES))),
)
LINEARITY = move(
    "use linearity",
    ("the trace is linear", "trace(add(...))", _termwise),
    ("", "diag(add(...))", _termwise),
)
EXPANDING = (
    *move("write the squared norm as an inner product", ("", "norm(A, 2) ** 2", lambda m: dot(m.A, m.A))),
    *move("write out the power", ("", "A ** k", _written_out)),
    *TIDYING,
    *move(
        "transpose",
        ("transpose each term", "add(...).T", each_transposed),
        ("transpose each factor", "hadamard(...).T", each_transposed),
    ),
    *move(
        MULTIPLY_OUT,
        ("", "mul(...)", _multiply_matrices),
        ("", "hadamard(...)", lambda m: multiplied_out(m.term.args, entrywise)),
    ),
    *LINEARITY,
    Rule("open the brackets", MULTIPLY_OUT, "mul(...)", _multiply_scalars, in_denominators=False),
    Rule("open the brackets", MULTIPLY_OUT, "a ** k", _multiply_scalars, in_denominators=False),
)
POWERS = (*move("write it as a power", ("", "A * A", "A ** 2", lambda m: m.A.is_Matrix)), *ADDING_EXPONENTS)
FRACTIONS = move(
    "combine the scalars and cancel",
    ("", "add(...)", _over_one_denominator),
    ("", "mul(...)", _over_one_denominator),
)
FACTORING = move(
    FACTOR,
    ("", "add(...)", lambda m: min(m.term, *factorings(m.term), key=size)),
    ("", "hadamard(A, B) + hadamard(A, C)", "hadamard(A, B + C)"),
    ("", "hadamard(A, B) - hadamard(A, C)", "hadamard(A, B - C)"),
)


def _derivative(m: Match) -> Term:
    return rewritten(differentiate(m.term, m.context), TIDYING, m.context)


DIFFERENTIATING = move(
    "differentiate", *(("", f"{name}(...)", _derivative) for name in (*sorted(DERIVATIVES), "subs"))
)
