"""The tables that tidy, multiply out and factor."""

from collections.abc import Callable, Iterator

from derive.engine.moves.fractions import lowest_terms
from derive.engine.moves.like_terms import (
    LIKENESSES,
    Keys,
    entrywise,
    factorings,
    like_terms,
    merged,
    multiplied_out,
    opened,
)
from derive.engine.moves.matrix_identities import (
    ADDING_EXPONENTS,
    CANCELLING,
    EVALUATING,
    TRANSPOSING,
    each_transposed,
)
from derive.engine.rewriting import Match, Rule, law_moves, move, rewritten
from derive.judge.kernel.derivatives import differentiate
from derive.judge.prover.laws import beyond_polynomials
from derive.operations import DERIVATIVES
from derive.terms.build import add, dot, is_zero, mul, summands, zero
from derive.terms.nodes import OPERATIONS, args, head, make, operation
from derive.terms.products import Monomial, monomial, product, size
from derive.terms.shapes import ONE, Term, shape

MULTIPLY_OUT, COLLECT, FACTOR = "multiply out", "collect like terms", "factor"
HIGHEST_POWER = 8  # that is written out as a product


def _merge(*likenesses: str) -> Callable[[Match], Term]:
    return lambda m: add(*map(merged, like_terms(m.term, Keys(m.context, likenesses).of_monomial)))


def _termwise(m: Match) -> Term:
    parts = map(monomial, m.term.args[0].args)
    return add(*(product(part.scalar(), make(head(m.term), mul(*part.chain))) for part in parts))


def _linear_operands(term: Term) -> Iterator[tuple[Term, Callable[[Term], Term]]]:
    """Each operand that a term is linear in, with the term as a function of it."""
    parts = args(term)
    for at, part in enumerate(operation(term).arguments(parts)):
        yield part, lambda new: make(head(term), *parts[:at], new, *parts[at + 1 :])  # noqa: B023


def _scalars_out(m: Match) -> Term | None:
    for part, at in _linear_operands(m.term):
        if is_zero(part):
            return zero(shape(m.term))
        if part.is_Matrix and (scalar := (parts := monomial(part)).scalar()) is not ONE:
            return product(scalar, at(mul(*parts.chain)))
    return None


def _sums_out(m: Match) -> Term | None:
    return next(
        (add(*map(at, part.args)) for part, at in _linear_operands(m.term) if head(part) == "add"), None
    )


def _for_linear_operations(name: str, result: Callable[[Match], Term | None]) -> tuple[Rule, ...]:
    linear = sorted(name for name in beyond_polynomials("tidy", "simplify") if OPERATIONS[name].linear)
    return move(name, *(("", f"{each}(...)", result) for each in linear))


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
    *law_moves(use="tidy"),
    *EVALUATING,
    *_for_linear_operations("take out the scalars", _scalars_out),
    *move(f"merge the cross terms: {LIKENESSES['mul']}", ("", "add(...)", _merge("mul"))),
    *move(f"merge the traces: {LIKENESSES['trace']}", ("", "add(...)", _merge(*LIKENESSES))),
)
LINEARITY = move(
    "use linearity",
    ("the trace is linear", "trace(add(...))", _termwise),
    ("", "diag(add(...))", _termwise),
) + _for_linear_operations("use linearity", _sums_out)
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
