"""Means and covariances of affine and quadratic forms."""

from collections.abc import Callable

from derive.engine.moves.expand_and_factor import COLLECT, FACTOR, TIDYING
from derive.engine.moves.like_terms import common_factor, opened
from derive.engine.moves.sums import varies
from derive.engine.rewriting import Match, move, rewritten
from derive.judge.kernel.independence import dependent, drawn
from derive.operations import AVERAGES, BINDERS
from derive.operations.distributions import DISTRIBUTIONS
from derive.terms import ZERO, is_zero
from derive.terms.binders import free_symbols, substitute
from derive.terms.build import add, identity, mul, norm, number, power, summands, trace, zero
from derive.terms.declarations import Context, Moments
from derive.terms.nodes import args, head, make
from derive.terms.products import Monomial, product, transposed
from derive.terms.properties import has
from derive.terms.shapes import HALF, ONE, TWO, Term, shape


def _sources(term: Term, context: Context) -> set[Term]:
    """The random symbols that a term's value depends on, directly or through a model."""
    if head(term) in AVERAGES:
        return set()
    if head(term) in ("integral", "expectation_under"):
        return set().union(*(_sources(part, context) for part in free_symbols(term)))
    if head(term) != "symbol" or term in context.definitions:
        parts = args(term) or [context.unfold(term)] * (term in context.definitions)
        return set().union(*(_sources(part, context) for part in parts))
    for model in context.models:
        if drawn(model) == term:
            return {term} | _sources(model.distribution, context)
    return {term} & set(context.random)


def _distribution(variable: Term, context: Context) -> Term | None:
    for model in context.models:
        at = {model.index: variable.args[-1]} if model.index is not None and args(variable) else {}
        if substitute(model.variable, at) == variable:
            return substitute(model.distribution, at)
    return None


def _declared(variable: Term, context: Context) -> Moments:
    if (distribution := _distribution(variable, context)) is None:
        return context.random.get(variable, Moments())
    law = DISTRIBUTIONS[head(distribution)]
    mean, spread = law.mean(*distribution.args), law.covariance(*distribution.args)
    if head(distribution) != "normal":
        mean, spread = (rewritten(part, TIDYING, context) for part in (mean, spread))
    if _sources(distribution, context):  # the laws of total expectation and covariance
        return Moments(_mean(mean), add(_mean(spread), _covariance(mean, mean)))
    return Moments(mean, spread)


def _mean(term: Term) -> Term:
    return make("expectation", term)


def _covariance(left: Term, right: Term) -> Term:
    return make("covariance", left, right)


def peeled(term: Term, is_random: Callable[[Term], object]) -> tuple[Term, list[Term], Term, list[Term]]:
    """A product as a fixed scalar, fixed matrices, a random middle, and fixed matrices."""
    parts = opened(term)
    random = {base: times for base, times in parts.powers.items() if is_random(base)}
    scalar = Monomial(
        parts.number, {base: k for base, k in parts.powers.items() if base not in random}
    ).term()
    places = [at for at, matrix in enumerate(parts.chain) if is_random(matrix)]
    if not places:
        return scalar, list(parts.chain), Monomial(ONE, random).term(), []
    middle = Monomial(ONE, random, parts.chain[places[0] : places[-1] + 1]).term()
    return scalar, list(parts.chain[: places[0]]), middle, list(parts.chain[places[-1] + 1 :])


def _mean_of_product(m: Match) -> Term:
    scalar, left, middle, right = peeled(m.term.args[0], lambda part: _sources(part, m.context))
    return product(scalar, *left, _mean(middle), *right)


def _second_moment(m: Match) -> Term | None:
    """E[u^T A v], or E[u v^T], from the means and the covariance."""
    parts = opened(m.A)
    scalars = [base for base, k in parts.powers.items() for _ in range(k.p if k in (1, 2) else 3)]
    factors = list(parts.chain) or scalars
    if parts.number is not ONE or len(factors) < 2 or (scalars and (parts.chain or len(scalars) > 2)):
        return None
    (first, *between, last), middle = factors, mul(ONE, *factors[1:-1])
    if _sources(middle, m.context):
        return None
    if shape(first)[0] is ONE and shape(last)[1] is ONE:
        spread = mul(*between, _covariance(last, transposed(first)))
        return add(trace(spread), mul(_mean(first), middle, _mean(last)))
    if shape(first)[1] is ONE and not between:
        return add(_covariance(first, transposed(last)), mul(_mean(first), _mean(last)))
    return None


def _without_constants(m: Match) -> Term:
    sides = [[part for part in summands(side) if _sources(part, m.context)] for side in m.term.args]
    return _covariance(*(add(*side) for side in sides)) if all(sides) else zero(shape(m.term))


def _covariance_of_products(m: Match) -> Term | None:
    maps, middles = [], []
    for side in m.term.args:
        scalar, left, middle, right = peeled(side, lambda part: _sources(part, m.context))
        if right and not side.is_Matrix and not left:
            left, middle, right = [transposed(mul(*right))], transposed(middle), []
        if right or shape(middle)[1] is not ONE:
            return None
        maps.append(product(scalar, *left, identity(shape(middle)[0])))
        middles.append(middle)
    return product(maps[0], _covariance(*middles), transposed(maps[1]))


def _independent(m: Match) -> bool:
    modelled, tied = set(map(drawn, m.context.models)), dependent(m.context)

    def apart(u: Term, v: Term) -> bool:
        declared = [(a, b) for a, moments in m.context.random.items() for b in moments.independent_of]
        return (
            (u, v) in declared or (v, u) in declared or (u != v and {u, v} <= modelled and {u, v} not in tied)
        )

    return all(apart(u, v) for u in _sources(m.A, m.context) for v in _sources(m.B, m.context))


def _one_source(m: Match) -> Term | None:
    """`Cov(y - H y)` as `Cov((I - H) y)`."""
    if head(m.A) != "add" or len({opened(term).chain[-1:] for term in m.A.args}) > 1:
        return None
    factored = common_factor(list(m.A.args))
    return _covariance(factored, factored) if len(opened(factored).chain) > 1 else None


def _draw_index(term: Term, context: Context) -> Term | None:
    """The index i, if all that is random in the term is the i-th of some independent draws."""
    if head(term) in ("entry", "row") and (distribution := _distribution(term, context)) is not None:
        return None if _sources(distribution, context) else term.args[-1]
    if head(term) in BINDERS:
        return None
    indices = {_draw_index(part, context) for part in args(term) if _sources(part, context)}
    return indices.pop() if len(indices) == 1 else None


def _own_draw(m: Match) -> Term | None:
    """Of a sum over independent draws, only its own term varies with a draw."""
    index = _draw_index(m.B, m.context)
    if index is None or _draw_index(m.A, m.context) != m.i or m.context.indices.get(index) != m.n:
        return None
    own = substitute(m.A, {m.i: index} if m.i != index else {})
    return _covariance(m.B, own) if m.term.args[0] == m.B else _covariance(own, m.B)


def _same_draws(m: Match) -> bool:
    return bool(_draw_index(m.A, m.context) == _draw_index(m.B, m.context) == m.i)


def _gaussian_form(m: Match) -> Term | None:
    parts = opened(m.A)
    if m.A.is_Matrix or parts.scalar() is not ONE or len(parts.chain) < 2:
        return None
    first, *between, z = parts.chain
    matrix, law = mul(*between or [identity(shape(z)[0])]), _distribution(z, m.context)
    if (
        law is None
        or head(law) != "normal"
        or first != transposed(z)
        or _sources(mul(transposed(law.args[0]), law.args[1], matrix), m.context)
    ):
        return None
    if not has("symmetric", matrix, m.context):
        matrix = mul(HALF, add(matrix, transposed(matrix)))
    mean, turned = law.args[0], product(matrix, law.args[1])
    return add(
        product(TWO, make("trace", product(turned, turned))),
        product(number(4), transposed(mean), turned, matrix, mean),
    )


def _is_whole(m: Match) -> bool:
    return _distribution(m.A, m.context) is not None


def _is_of_a_formula(m: Match) -> bool:
    return all(shape(side)[1] is ONE for side in (m.A, m.B)) and bool(args(m.A) or args(m.B))


def _is_reversed(m: Match) -> bool:
    """A vector comes before a scalar, and else the order is alphabetical."""
    first, second = ((not side.is_Matrix, str(side)) for side in (m.A, m.B))
    return first > second and head(m.A) == head(m.B) == "symbol"


def _cell(matrix: Term, *at: Term) -> Term:
    """An entry, which is looked up if the matrix is written out."""
    if (
        head(matrix) == "block"
        and all(k.is_Integer for k in at)
        and not any(c.is_Matrix for c in matrix.args)
    ):
        return matrix.args[(at[0].p - 1) * matrix.args[0].p + (at[1].p if at[1:] else 1)]
    return ZERO if is_zero(matrix) else make("entry", matrix, *at)


def _has_parents(m: Match) -> bool:
    law = _distribution(m.A, m.context)
    return law is not None and bool(_sources(law, m.context))


def _through_mean(m: Match) -> Term | None:
    """A draw varies with what does not rest on it only through its mean."""
    law = _distribution(m.B, m.context)
    if law is None or (x := free_symbols(m.B)[0]) in _sources(m.A, m.context):
        return None
    if any(x in group for group in dependent(m.context)):
        return None
    mean = DISTRIBUTIONS[head(law)].mean(*law.args)
    return _covariance(*(mean if side == m.B else side for side in m.term.args))


def _squared_length(m: Match) -> Term | None:
    return add(trace(_covariance(m.A, m.A)), power(norm(_mean(m.A)), 2)) if shape(m.A)[1] is ONE else None


def _bilinear(m: Match) -> Term:
    return add(*(_covariance(left, right) for left in summands(m.A) for right in summands(m.B)))


_E, _COV = r"\mathbb{E}", r"\operatorname{Cov}"
_OUTER = rf"${_E}[u v^\top] = {_COV}[u, v] + {_E}[u] {_E}[v]^\top$"
_INNER = rf"${_E}[u^\top A v] = \operatorname{{tr}}(A {_COV}[v, u]) + {_E}[u]^\top A {_E}[v]$"
_THROUGH = "the noise in $<B>$ is independent of $<A>$"
MOMENTS = (
    *move(
        "expectation is linear",
        ("", "expectation(A)", "A", lambda m: not _sources(m.A, m.context)),
        ("", "expectation(A + B)", "expectation(A) + expectation(B)"),
        ("", "expectation(A.T)", "expectation(A).T"),
        ("", "expectation(trace(A))", "trace(expectation(A))"),
        ("", "expectation(sum(A, i, s, n))", "sum(expectation(A), i, s, n)"),
        ("", "expectation(mul(...))", _mean_of_product),
    ),
    *move(
        rf"${_E}[\lVert u \rVert^2] = \operatorname{{tr}} {_COV}[u] + \lVert {_E}[u] \rVert^2$",
        ("", "expectation(norm(A, 2) ** 2)", _squared_length),
    ),
    *move(
        "take the second moment",
        (_OUTER, "expectation(A)", _second_moment, lambda m: m.A.is_Matrix or not opened(m.A).chain),
        (_INNER, "expectation(A)", _second_moment),
    ),
    *move(
        "add up the equal terms", ("", "sum(A, i, 1, n)", "n * A", lambda m: not varies(m.A, m.i, m.context))
    ),
    *move(COLLECT, ("", "norm(A, 2) ** 2", "0", lambda m: is_zero(m.A))),
    *move("a constant has no covariance", ("", "covariance(A, B)", _without_constants)),
    *move(
        "take the entry of the whole",
        ("", "expectation(entry(A, i))", lambda m: _cell(_declared(m.A, m.context).mean, m.i), _is_whole),
        (
            "",
            "covariance(entry(A, i), entry(A, j))",
            lambda m: _cell(_declared(m.A, m.context).covariance, m.i, m.j),
            _is_whole,
        ),
    ),
    *move(
        "take the entry of the whole",
        ("", "covariance(entry(A, i), entry(B, j))", "entry(covariance(A, B), i, j)", _is_of_a_formula),
    ),
    *move("use independence", ("", "covariance(A, B)", lambda m: zero(shape(m.term)), _independent)),
    *move(rf"${_COV}[A u, B v] = A {_COV}[u, v] B^\top$", ("", "covariance(A, B)", _covariance_of_products)),
    *move(FACTOR, ("", "covariance(A, A)", _one_source)),
    *move(
        "the draws are independent",
        ("", "covariance(sum(A, i, 1, n), sum(B, i, 1, n))", "sum(covariance(A, B), i, 1, n)", _same_draws),
        ("", "covariance(sum(A, i, 1, n), B)", _own_draw),
        ("", "covariance(B, sum(A, i, 1, n))", _own_draw),
    ),
    *move(
        "covariance is bilinear",
        ("", "covariance(A, B)", _bilinear),
        (
            "",
            "covariance(sum(A, i, s, n), B)",
            "sum(covariance(A, B), i, s, n)",
            lambda m: not varies(m.B, m.i, m.context),
        ),
    ),
    *move(
        rf"${_COV}[v, u] = {_COV}[u, v]^\top$",
        ("", "covariance(A, B)", "covariance(B, A).T", _is_reversed),
    ),
    *move("the variance of a Gaussian quadratic form", ("", "covariance(A, A)", _gaussian_form)),
    *move(
        "average over the parameters",
        (
            "the law of total expectation",
            "expectation(A)",
            lambda m: _declared(m.A, m.context).mean,
            _has_parents,
        ),
        (
            "the law of total covariance",
            "covariance(A, A)",
            lambda m: _declared(m.A, m.context).covariance,
            _has_parents,
        ),
        (_THROUGH, "covariance(A, B)", _through_mean),
        (_THROUGH, "covariance(B, A)", _through_mean),
    ),
    *move(
        "use the model",
        ("the mean of $<A>$", "expectation(A)", lambda m: _declared(m.A, m.context).mean),
        ("the covariance of $<A>$", "covariance(A, A)", lambda m: _declared(m.A, m.context).covariance),
    ),
)
