"""Moments given other random quantities: the tower rule, and means under a posterior."""

from derive.errors import ReadError
from derive.judge.kernel.conditioning import Prove, Recognise, holding, is_jointly_gaussian, posterior_of
from derive.judge.kernel.independence import is_plain, random_symbols, restricts_draws, with_ancestors
from derive.operations import CONDITIONALS
from derive.operations.integrals import mean_under
from derive.terms.binders import contains, fresh, substitute
from derive.terms.build import add, column, factors, inverse, mul, sub, summands, transpose, zero
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.shapes import Term, shape


def _mean(term: Term, *given: Term) -> Term:
    return make("conditional_mean", term, *given) if given else make("expectation", term)


def _covariance(left: Term, right: Term) -> Term:
    return make("covariance", left, right)


def by_means(left: Term, right: Term, *given: Term) -> Term:
    left, right = column(left), column(right)
    return sub(
        _mean(mul(left, transpose(right)), *given), mul(_mean(left, *given), transpose(_mean(right, *given)))
    )


def is_known(term: Term, given: tuple[Term, ...], context: Context) -> bool:
    """Whether a term is a function of what is given."""
    if head(term) in CONDITIONALS:
        return all(
            is_known(each, given, context) for each in args(term)[1 + (head(term) != "conditional_mean") :]
        )
    if term in given or head(term) in ("expectation", "covariance") or not random_symbols(context, term):
        return True
    return bool(args(term)) and all(is_known(part, given, context) for part in args(term))


def unconditioned(term: Term, context: Context, holds: Prove, recognise: Recognise) -> Term | None:
    """An equal term that is a step nearer to having no bar in it, if there is one."""
    name, parts = head(term), args(term)
    if not contains(term, *CONDITIONALS) or restricts_draws(context):
        return None
    if name == "expectation":
        return by_tower(parts[0], context)
    if name == "covariance":
        return by_means(*parts)
    if name not in CONDITIONALS:
        return None
    values, given = (parts[:1], parts[1:]) if name == "conditional_mean" else (parts[:2], parts[2:])
    if can_hold(values, given, context):
        return None
    if (found := _by_regression(values, given, context, holds)) is not None:
        return found[len(values) - 1]
    if name == "conditional_covariance":
        return by_means(*parts)
    return by_linearity(values[0], given, context) or _by_last_draw(term, context, holds, recognise)


def can_hold(values: tuple[Term, ...], given: tuple[Term, ...], context: Context) -> bool:
    try:
        return set(given) == random_symbols(context, *given) and bool(holding(set(given), values, context))
    except ReadError:
        return False


def by_tower(body: Term, context: Context) -> Term | None:
    """E[h(x) E[y | x]] = E[h(x) y]"""
    if head(body) == "add":
        return add(*map(_mean, args(body)))
    if head(body) == "conditional_covariance":
        return _mean(by_means(*args(body)))
    if head(body) == "mul" and head(body.args[0]) == "number":
        return mul(body.args[0], _mean(mul(*body.args[1:])))
    if head(body) == "transpose":
        return transpose(_mean(body.args[0]))
    parts = factors(body)
    inner = [at for at, part in enumerate(parts) if contains(part, *CONDITIONALS)]
    if len(inner) == 1 and head(parts[at := inner[0]]) == "add":
        return add(*(_mean(mul(*parts[:at], part, *parts[at + 1 :])) for part in args(parts[at])))
    if len(inner) != 1 or head(parts[at := inner[0]]) != "conditional_mean":
        return None
    value, *given = args(parts[at])
    if all(is_known(part, tuple(given), context) for part in parts):
        return _mean(mul(*parts[:at], value, *parts[at + 1 :]))
    return None


def by_linearity(body: Term, given: tuple[Term, ...], context: Context) -> Term | None:
    """What is known comes out, and E[E[y | x, z] | x] = E[y | x]."""
    if is_known(body, given, context):
        return body
    if head(body) == "conditional_mean" and set(given) <= set(body.args[1:]):
        return _mean(body.args[0], *given)
    if head(body) == "add":
        return add(*(_mean(part, *given) for part in summands(body)))
    parts = factors(body)
    unknown = [at for at, part in enumerate(parts) if not is_known(part, given, context)]
    first, end = unknown[0], unknown[-1] + 1
    if end - first == len(parts):
        return None
    return mul(*parts[:first], _mean(mul(*parts[first:end]), *given), *parts[end:])


def _by_regression(
    values: tuple[Term, ...], given: tuple[Term, ...], context: Context, holds: Prove
) -> tuple[Term, Term] | None:
    """Of joint Gaussians, the conditional mean of the first value and its covariance with the last."""
    if not is_jointly_gaussian([*values, *given], context, holds) or shape(values[0]) != shape(
        column(values[0])
    ):
        return None
    rests = [column(term) for term in (values[0], values[-1], *reversed(given))]
    while rests[2:]:  # each in turn loses its regression on the last
        spread = _covariance(last := rests.pop(), last)
        if not holds(make("succ", spread, zero(shape(spread))), context):
            return None
        rests = [sub(r, mul(_covariance(r, last), inverse(spread), sub(last, _mean(last)))) for r in rests]
    return add(_mean(values[0]), sub(values[0], rests[0])), _covariance(*rests)


def _by_last_draw(term: Term, context: Context, holds: Prove, recognise: Recognise) -> Term | None:
    """Average first over a symbol on which nothing else here depends, and at last over a posterior."""
    body, *given = args(term)
    hidden, behind = (
        random_symbols(context, body) - set(given),
        with_ancestors(random_symbols(context, *given), context),
    )
    if contains(body, "expectation", "covariance", *CONDITIONALS):
        return None
    for model in (model for model in context.models if model.variable in hidden - behind):
        is_last = model.variable not in with_ancestors(hidden - {model.variable}, context)
        if is_last and is_plain(hidden | behind, context):
            return _mean(mean_under(body, model.variable, context.unfold(model.distribution)), *given)
    if len(hidden) != 1:
        return None
    (x,) = hidden
    if not is_known(substitute(body, {x: fresh("x", x, body)}), tuple(given), context):
        return None
    if (moments := _by_regression((x,), tuple(given), context, holds)) is not None:
        law = make("normal", *moments)
        return (
            mean_under(body, x, law)
            if holds(make("succ", moments[1], zero(shape(moments[1]))), context)
            else None
        )
    found = posterior_of(x, set(given), context, holds, recognise)
    return None if found is None else mean_under(body, x, found)
