"""Normalising constants: those of an exponential, as maximum entropy gives them, and lengths."""

from derive.engine.moves.expand_and_factor import EXPANDING
from derive.engine.rewriting import Match, last_line, move
from derive.terms import HALF, ONE, Term, add, has, head, make, norm, ones, power, shape, summands, total
from derive.terms.products import monomial, product, transposed


def _factors_out(m: Match) -> Term | None:
    """`exp(v + c 1)` as `exp(c) exp(v)`, and `exp(a + k log b)` as `b^k exp(a)`."""
    outside, inside = list[Term](), list[Term]()
    for part in summands(last_line(m.A, EXPANDING, m.context)):
        parts = monomial(part)
        is_log = [(head(base), k) for base, k in parts.powers.items()] == [("log", ONE)] and not parts.chain
        (outside if is_log or list(map(head, parts.chain)) == ["ones"] else inside).append(part)
    if not outside:
        return None
    rest = make("exp", add(*inside)) if inside else ones(shape(m.A))
    if m.A.is_Matrix:
        return product(make("exp", add(*(monomial(part).scalar() for part in outside))), rest)
    logs = map(monomial, outside)
    return product(*(power(base.args[0], log.number) for log in logs for base in log.powers), rest)


def _as_softmax(m: Match) -> Term | None:
    parts = monomial(m.term)
    if [head(matrix) for matrix in parts.chain] != ["exp"] or shape(m.term)[1] is not ONE:
        return None
    is_normalised = parts.powers.get(total(parts.chain[0])) == -ONE
    softmax = make("softmax", *parts.chain[0].args)
    return product(parts.scalar(), total(parts.chain[0]), softmax) if is_normalised else None


NORMALISING = move(
    "normalise",
    ("", "exp(A)", _factors_out),
    ("", "exp(0)", "1"),
    ("", "entrywise_pow(entrywise_pow(A, -1), -1)", "A"),
    ("", "mul(...)", _as_softmax),
)


def _root_of_factors(m: Match) -> Term | None:
    """`√(zᵀz / r²)` as `‖z‖ / r`."""
    parts, roots = monomial(m.a), []
    for base, times in parts.powers.items():
        is_length = head(base) == "mul" and len(base.args) == 2 and transposed(base.args[0]) == base.args[1]
        if not (is_length or has("nonnegative", base, m.context)):
            return None
        roots.append(power(norm(base.args[1]), times) if is_length else power(base, times / 2))
    scale = parts.number**HALF
    return product(scale, *roots) if scale.is_Rational else None


ROOTS = move("take the root of each factor", ("", "a ** p", _root_of_factors, lambda m: m.p is HALF))
