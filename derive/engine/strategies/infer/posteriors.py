"""Conjugate posteriors: likelihood times prior is matched against the kernel of a distribution."""

from collections.abc import Callable, Iterable

from derive.engine.moves.like_terms import like_terms
from derive.engine.moves.sums import ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import new_symbol
from derive.engine.strategies.infer.densities import (
    ONE_HOT,
    coefficients,
    exponential,
    logarithm,
    varying_part,
    with_norms,
)
from derive.engine.strategies.infer.likelihood import Inference
from derive.engine.strategies.simplify import expanded, factored, folded, tidy
from derive.judge.kernel.derivatives import differentiate
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import latex, plain
from derive.steps import Working
from derive.terms.build import add, div, inverse, mul, neg, power, sub, summands, symbol, transpose, zero
from derive.terms.declarations import Context
from derive.terms.nodes import head, make
from derive.terms.products import product
from derive.terms.shapes import HALF, ONE, ZERO, Term, shape


def posterior(x: Term, context: Context) -> Working:
    inference = Inference(x, context)
    chain, context = inference.chain, inference.context
    names, formulas = zip(inference.likelihood(), inference.prior())
    name, evidence = symbol(rf"p({latex(x)} \mid {inference.observed})"), symbol(f"p({inference.observed})")
    context.declare(evidence, "positive")
    context.define(name, div(mul(*names), evidence))
    chain.start(context.definitions[name].body, "Bayes' rule", left=name)
    logs = rewritten(add(*(logarithm(written, context) for written in formulas)), ONE_HOT, context)
    logs = varying_part(logs, inference.unknown)
    chain.proportional(exponential(logs, context), f"keep the factors that hold ${latex(x)}$", x)
    prior = head(inference.priors[0].distribution)
    if x.is_Matrix and (prior != "normal" or shape(x)[1] is not ONE):
        raise chain.stuck("a posterior is found for a scalar, or for a column vector with a Gaussian prior")
    result = _FAMILIES[prior](inference, logs, name) if prior in _FAMILIES else None
    if result is None:
        raise chain.stuck(
            f"no closed form was found for the posterior of {plain(x)}: the {DISTRIBUTIONS[prior].title} "
            "prior is not conjugate to the likelihood as written; the MAP estimate gives its mode"
        )
    chain.box()
    context.unknowns = [x]  # what the sign ∝ is about
    return chain.finish(result, name, name)


def _weights(inference: Inference, logs: Term, statistics: list[Term]) -> list[Term] | None:
    """The coefficients that make the log-kernel a combination of these functions of the unknown."""
    found = coefficients(logs, inference.unknown)
    if not set(found) <= set(statistics):
        return None
    return [add(ZERO, *reversed(found.get(statistic, []))) for statistic in statistics]  # the prior's first


def _recognise(inference: Inference, kernel: Term, law: str, *parameters: Term) -> Term:
    chain, x = inference.chain, inference.x
    distribution = make(law, *(tidy(parameter, inference.context) for parameter in parameters))
    chain.equal(kernel, "collect the exponents")
    reason = f"this is the kernel of a {DISTRIBUTIONS[law].title} density"
    chain.proportional(make("density", distribution, x), reason, x)
    return distribution


def _beta(inference: Inference, logs: Term, name: Term) -> Term | None:
    x = inference.x
    weights = _weights(inference, logs, [make("log", x), make("log", sub(ONE, x))])
    if weights is None:
        return None
    a, b = (tidy(add(weight, ONE), inference.context) for weight in weights)
    kernel = mul(power(x, sub(a, ONE)), power(sub(ONE, x), sub(b, ONE)))
    return _recognise(inference, kernel, "beta_distribution", a, b)


def _gamma(inference: Inference, logs: Term, name: Term) -> Term | None:
    x = inference.x
    weights = _weights(inference, logs, [make("log", x), x])
    if weights is None:
        return None
    a = tidy(add(weights[0], ONE), inference.context)
    b = add(*map(neg, summands(weights[1])))
    kernel = mul(power(x, sub(a, ONE)), make("exp", neg(mul(b, x))))
    return _recognise(inference, kernel, "gamma_distribution", a, b)


def _written(parts: Iterable[Term], like: Term, context: Context) -> Term:
    return folded(add(zero(shape(like)), *map(product, parts)), context)


def _gaussian(inference: Inference, logs: Term, name: Term) -> Term | None:
    """Complete the square: -½ xᵀA x + bᵀx is the exponent of N(A⁻¹b, A⁻¹)."""
    chain, x, context = inference.chain, inference.x, inference.context
    logs = with_norms(logs, inference.unknown)
    slope = differentiate(make("gradient", logs, x), context)
    slope = expanded(rewritten(tidy(slope, context), ROWS_TO_MATRICES, context), context)
    slope = expanded(rewritten(slope, SUM_LAWS, context), context)
    if not inference.unknown.is_affine(slope):
        return None
    curvature = differentiate(make("jacobian" if x.is_Matrix else "gradient", neg(slope), x), context)
    precision = _written(summands(expanded(curvature, context)), curvature, context)
    fixed = [part for part in summands(slope) if not inference.unknown.moves(part)]
    alike = like_terms(
        add(zero(shape(x)), *fixed), lambda parts: parts.chain[:1]
    )  # AᵀL y - AᵀL b is AᵀL (y - b)
    pull = _written(
        (factored(add(*group), context) if x.is_Matrix else add(*group) for group in alike), x, context
    )

    def quadratic(gap: Term, weight: Term) -> Term:
        return (
            mul(-HALF, transpose(gap), weight, gap)
            if x.is_Matrix
            else mul(product(-HALF, weight), power(gap, 2))
        )

    chain.equal(make("exp", logs), "write the sum with matrices")
    collected = make("exp", add(quadratic(x, precision), mul(transpose(pull), x)))
    chain.proportional(collected, f"multiply out, and collect the powers of ${latex(x)}$", x)
    covariance = new_symbol(chain, ["Sigma_post" if x.is_Matrix else "v_post"], precision)
    mean = new_symbol(chain, ["mu_post"], x)
    spread = tidy(inverse(precision), context) if x.is_Matrix else product(inverse(precision))
    for part, value, reason in [
        (covariance, spread, "the quadratic term gives the " + ("covariance" if x.is_Matrix else "variance")),
        (mean, product(covariance, pull), "the linear term gives the mean"),
    ]:
        context.define(part, value)
        chain.start(value, reason, left=part)
        chain.box()
    square = make("exp", quadratic(sub(x, mean), inverse(covariance)))
    chain.record(
        square, "complete the square", "proportional", make("proportional", collected, square, x), name
    )
    chain.proportional(
        make("density", make("normal", mean, covariance), x), "this is the kernel of a Gaussian density", x
    )
    return make("normal", product(spread, pull) if x.is_Matrix else div(pull, precision), spread)


# By the prior's distribution, the family that the posterior can belong to: it has the same support.
_FAMILIES: dict[str, Callable[[Inference, Term, Term], Term | None]] = {
    "normal": _gaussian,
    "beta_distribution": _beta,
    "gamma_distribution": _gamma,
    "exponential": _gamma,
}
