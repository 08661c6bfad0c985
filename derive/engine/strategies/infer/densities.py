"""A density's formula as a text writes it, its logarithm, and the part of that which holds the unknown."""

from dataclasses import replace

import sympy

from derive.engine.moves.expand_and_factor import TIDYING
from derive.engine.moves.logarithms import EXP_LAWS, LOG_LAWS, PRODUCT_LAWS
from derive.engine.moves.sums import CONSTANTS_OUT, OUT_OF_INNER_PRODUCT, ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import Match, Rule, rewritten
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.simplify import expanded, tidy
from derive.operations import ENTRYWISE
from derive.operations.distributions import density
from derive.terms import free_symbols, has, number, substitute
from derive.terms.binders import contains, depends_on, map_args, subterms
from derive.terms.build import add, div, factors, inverse, mul, norm, power, sqrt, sub, summands, transpose
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.products import Monomial, monomial, product
from derive.terms.shapes import HALF, ONE, TWO, ZERO, Term, length


def _whole_gamma(found: Match) -> Term | None:
    return sympy.factorial(found.a - ONE) if found.a.is_Integer and 0 < found.a.p < 20 else None


# For parameters that are numbers, as in Beta(2, 1).
ARITHMETIC = [
    *TIDYING,
    Rule("evaluate", "$a^0 = 1$", "a ** 0", "1"),
    Rule("evaluate", "work out the power", "a ** k", lambda m: product(m.term), lambda m: m.a.is_Integer),
    Rule("evaluate", r"$\Gamma(k) = (k - 1)!$", "gamma(a)", _whole_gamma),
    Rule("evaluate", r"$\Gamma(a + 1) = a \Gamma(a)$", "gamma(1 + a)", "a * gamma(a)"),
]


def scale_and_rest(covariance: Term) -> tuple[Term, Term]:
    """A covariance `c M` as c and M."""
    parts = monomial(covariance)
    return Monomial(parts.number, parts.powers).term(), mul(*parts.chain)


def formula(distribution: Term, x: Term, context: Context) -> Term:
    """The density at x. A Gaussian's scalar is taken out of its determinant and its inverse."""
    if head(distribution) != "normal":
        return rewritten(density(distribution, x), ARITHMETIC, context)
    scale, matrix = scale_and_rest(args(distribution)[1])
    gap, precision = sub(x, args(distribution)[0]), tidy(inverse(matrix), context)
    if not x.is_Matrix:
        distance = power(gap, 2)
    else:
        distance = power(norm(gap), 2) if head(matrix) == "identity" else mul(transpose(gap), precision, gap)
    spread, half = product(TWO, sympy.pi, scale), div(length(x), TWO)
    if any(times.p < 0 for times in monomial(scale).powers.values()):
        above, below = power(product(inverse(spread)), half), ONE
    else:
        above, below = ONE, power(spread, half)
    if head(matrix) == "inverse":
        above = mul(above, sqrt(make("det", precision)))
    elif x.is_Matrix and head(matrix) != "identity":
        below = mul(below, sqrt(make("det", matrix)))
    return mul(div(above, below), make("exp", mul(product(-HALF, inverse(scale)), distance)))


def _under_an_index(term: Term, unknown: Variable) -> bool:
    return any(head(part) in ("sum", "product") and unknown.moves(part) for part in subterms(term))


# The factors of a density are positive, which is all that these laws ask.
_PRODUCT_LAWS = [*(replace(rule, condition={}) for rule in PRODUCT_LAWS), CONSTANTS_OUT, *EXP_LAWS]


def multiplied(term: Term, unknown: Variable) -> Term:
    """Each product over samples taken factor by factor, where that brings something out in front."""
    if head(term) != "product":
        return mul(*(multiplied(part, unknown) for part in args(term))) if head(term) == "mul" else term
    result = rewritten(term, _PRODUCT_LAWS, unknown.context)
    if not _under_an_index(result, unknown):
        return rewritten(result, SUM_LAWS, unknown.context)
    body, index = args(term)[:2]
    return term if all(depends_on(part, index) for part in factors(body)) else result


def _is_plain(term: Term) -> bool:
    """Whether this is a product such as `2 π σ²`, whose logarithm a text leaves whole."""
    powers = monomial(term).powers.items()
    return all(times.q == 1 and head(base) in ("symbol", "pi", "entry") for base, times in powers)


def _spread_over_logs(found: Match) -> Term | None:
    for at, factor in enumerate(parts := args(found.term)):
        if head(factor) == "add" and any(head(f) == "log" for part in args(factor) for f in factors(part)):
            return add(*(product(*parts[:at], part, *parts[at + 1 :]) for part in args(factor)))
    return None


def _log_of_softmax(found: Match) -> Term | None:
    draws = [model.variable for model in found.context.models if head(model.distribution) == "categorical"]
    return sub(mul(transpose(found.Y), found.Z), make("logsumexp", found.Z)) if found.Y in draws else None


_DENSITY_CONDITIONS = {
    "log(a)": lambda m: head(m.a) == "mul" and not m.a.args[-1].is_Matrix and not _is_plain(m.a),
    "log(a ** p)": lambda m: not (m.p.is_Integer and m.p.is_even),
}
_LOGS = [
    *(replace(rule, condition=_DENSITY_CONDITIONS.get(str(rule.pattern), {})) for rule in LOG_LAWS),
    Rule("multiply out", "multiply out", "mul(...)", _spread_over_logs),
]
ONE_HOT = [
    Rule(
        "use that a draw is one-hot",
        "the logarithm of the softmax; the entries of $<Y>$ sum to 1",
        "Y.T * log(softmax(Z))",
        _log_of_softmax,
    )
]


def _counts(found: Match) -> Term | None:
    """Σ yᵢ (1 - xᵢ) as Σ yᵢ - Σ yᵢ xᵢ."""
    entries = [part for part in subterms(found.a) if head(part) == "entry"]
    is_count = {*map(head, subterms(found.a))} <= {"add", "mul", "entry", "symbol", "number"}
    if not (is_count and any(has("binary", entry, found.context) for entry in entries)):
        return None
    return make("sum", expanded(found.a, found.context), found.i, found.s, found.n)


OF_LABELS = [Rule("multiply out", "multiply out", "sum(a, i, s, n)", _counts)]


def logarithm(term: Term, context: Context) -> Term:
    """The logarithm of a density's formula, as a sum."""
    return rewritten(make("log", term), _LOGS, context)


def varying_part(logs: Term, unknown: Variable) -> Term:
    """A sum of logarithms without the terms that are free of the unknown."""
    name, operands = head(logs), args(logs)
    if not unknown.moves(logs):
        return ZERO
    if name == "add":
        return add(*(varying_part(part, unknown) for part in operands))
    if name == "sum":
        whole = make(name, varying_part(operands[0], unknown), *operands[1:])
        apart = rewritten(whole, [*SUM_LAWS, OUT_OF_INNER_PRODUCT, *OF_LABELS], unknown.context)
        return (
            rewritten(whole, [CONSTANTS_OUT], unknown.context) if _under_an_index(apart, unknown) else apart
        )
    if name == "log":
        kept = Monomial(ONE, {b: t for b, t in monomial(operands[0]).powers.items() if unknown.moves(b)})
        laws = [] if contains(unknown.term, "pow") else LOG_LAWS  # log σ² stays whole if σ² is the unknown
        return rewritten(logarithm(kept.term(), unknown.context), laws, unknown.context)
    moving = list(filter(unknown.moves, operands))
    if name == "mul" and len(moving) == 1 and head(moving[0]) in ("log", "sum") and not moving[0].is_Matrix:
        parts = summands(varying_part(moving[0], unknown))
        return add(*(product(*(part if f == moving[0] else f for f in operands)) for part in parts))
    return logs


def coefficients(logs: Term, unknown: Variable) -> dict[Term, list[Term]]:
    """Each function of the unknown in a sum of logarithms, with the coefficients that it has there."""
    found: dict[Term, list[Term]] = {}
    for part in summands(logs):
        moving = {base: times for base, times in monomial(part).powers.items() if unknown.moves(base)}
        statistic = Monomial(ONE, moving).term()
        coefficient = product(part, inverse(statistic))
        if head(statistic) == "log":  # log(1 - (1 - θ)) is log θ
            statistic = make("log", expanded(statistic.args[0], unknown.context))
        found.setdefault(statistic, []).append(coefficient)
    return found


def _written_out(found: Match) -> Term | None:
    """A short sum over data that are given as numbers."""
    body, index, low, high = args(found.context.unfold(found.term))
    if free_symbols(body) == [index] and low.is_Integer and high.is_Integer and high - low < 100:
        values = [substitute(body, {index: number(k)}) for k in range(low.p, high.p + 1)]
        return add(*values)
    return None


def _cell(found: Match) -> Term | None:
    cells = found.V.args[1:] if head(found.V) == "block" else ()
    is_listed = cells and found.i.is_Integer and not any(cell.is_Matrix for cell in cells)
    return cells[found.i.p - 1] if is_listed and 0 < found.i.p <= len(cells) else None


_NUMBERS = [
    Rule("add up", "add up the data", "sum(...)", _written_out),
    Rule("add up", "", "entry(V, i)", _cell),
]


def worked_sums(term: Term, context: Context) -> Term:
    """With each sum over data that are given as numbers added up."""
    worked = rewritten(term, _NUMBERS, context)
    return term if worked == term else rewritten(worked, ARITHMETIC, context)


def with_norms(term: Term, unknown: Variable) -> Term:
    """Sums of squares and of absolute values over the rows, written with matrices."""
    if head(term) != "sum":
        return map_args(term, lambda part: with_norms(part, unknown))
    folded = rewritten(term, ROWS_TO_MATRICES, unknown.context) if unknown.moves(term) else term
    return term if contains(folded, *ENTRYWISE) else folded


def exponential(logs: Term, context: Context) -> Term:
    """The product of powers, and of one exponential, that has this logarithm."""
    powers, rest = [], []
    for part in summands(logs):
        log = next(
            (factor for factor in factors(part) if head(factor) == "log" and not factor.is_Matrix), None
        )
        if log is None:
            rest.append(part)
        else:
            powers.append(power(log.args[0], product(part, inverse(log))))
    return mul(*powers, rewritten(make("exp", add(ZERO, *rest)), EXP_LAWS, context))
