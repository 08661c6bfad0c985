"""The table of distributions. Each is an operation whose shape is that of a draw."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy

from derive.terms import shapes
from derive.terms.build import (
    add,
    div,
    eq,
    identity,
    inverse,
    mul,
    neg,
    power,
    sqrt,
    sub,
    total,
    transpose,
    zero,
)
from derive.terms.nodes import args, define, head, make
from derive.terms.shapes import HALF, ONE, TWO, Shape, Term, shape


@dataclass(frozen=True)
class Distribution:
    title: str  # in a sentence
    names: tuple[str, ...]  # as written; the first is printed
    parameters: tuple[str, ...]
    shape: Callable[..., Shape]
    density: Callable[..., Term]  # of the draw and the parameters
    mean: Callable[..., Term]
    covariance: Callable[..., Term]
    domain: Callable[..., list[Term]]  # the claims that the parameters meet; `ge` and `gt` act on each entry
    support: Callable[[Term], list[Term]] = lambda x: []  # the claims that a draw meets
    discrete: bool = False  # whether a draw's entries are integers
    degenerates: bool = False  # whether it is still a distribution on the edge of its domain


def _positive(*terms: Term) -> list[Term]:
    return [make("gt", term, zero(shape(term))) for term in terms]


def _nonnegative(x: Term) -> list[Term]:
    return [make("ge", x, zero(shape(x)))]


def _between_0_and_1(x: Term) -> list[Term]:
    return _positive(x, sub(ONE, x))


def _exp(term: Term) -> Term:
    return make("exp", term)


def _gamma(term: Term) -> Term:
    return make("gamma", term)


def _normal_shape(mean: Term, covariance: Term) -> Shape:
    size = shapes.length(mean)
    shapes.same(covariance, identity(size))
    return shape(mean)


def _normal_density(x: Term, mean: Term, covariance: Term) -> Term:
    gap, two_pi = sub(x, mean), mul(TWO, sympy.pi)
    if not x.is_Matrix:
        exponent = mul(div(ONE, mul(TWO, covariance)), power(gap, 2))
        return mul(div(ONE, sqrt(mul(two_pi, covariance))), _exp(neg(exponent)))
    volume = mul(power(two_pi, div(shapes.length(x), TWO)), sqrt(make("det", covariance)))
    return mul(div(ONE, volume), _exp(mul(-HALF, transpose(gap), inverse(covariance), gap)))


def _scalars(*parameters: Term) -> Shape:
    return shapes.same(ONE, *parameters)


DISTRIBUTIONS = {
    "normal": Distribution(
        "Gaussian",
        ("N", "Normal", "Gaussian"),
        ("mean", "covariance"),
        _normal_shape,
        _normal_density,
        lambda mean, covariance: mean,
        lambda mean, covariance: covariance,
        lambda mean, c: [make("succ", c, zero(shape(c)))] if c.is_Matrix else _positive(c),
        degenerates=True,
    ),
    "bernoulli": Distribution(
        "Bernoulli",
        ("Bernoulli", "Bern", "Ber"),
        ("probability",),
        _scalars,
        lambda x, p: mul(power(p, x), power(sub(ONE, p), sub(ONE, x))),
        lambda p: p,
        lambda p: mul(p, sub(ONE, p)),
        _between_0_and_1,
        lambda x: _nonnegative(x) + _nonnegative(sub(ONE, x)),
        discrete=True,
        degenerates=True,
    ),
    # A draw is a one-hot vector.
    "categorical": Distribution(
        "categorical",
        ("Categorical", "Cat"),
        ("probabilities",),
        shapes.vector,
        lambda x, p: _exp(mul(transpose(x), make("log", p))),
        lambda p: p,
        lambda p: sub(make("diag", p), mul(p, transpose(p))),
        lambda p: [*_positive(p), eq(total(p), ONE)],
        lambda x: [*_nonnegative(x), eq(total(x), ONE)],
        discrete=True,
        degenerates=True,
    ),
    "poisson": Distribution(
        "Poisson",
        ("Poisson", "Poiss", "Pois"),
        ("rate",),
        _scalars,
        lambda x, rate: div(mul(power(rate, x), _exp(neg(rate))), make("factorial", x)),
        lambda rate: rate,
        lambda rate: rate,
        _positive,
        _nonnegative,
        discrete=True,
        degenerates=True,
    ),
    "exponential": Distribution(
        "exponential",
        ("Exponential", "Exp"),
        ("rate",),
        _scalars,
        lambda x, rate: mul(rate, _exp(neg(mul(rate, x)))),
        inverse,
        lambda rate: inverse(power(rate, 2)),
        _positive,
        _positive,
    ),
    "laplace": Distribution(
        "Laplace",
        ("Laplace", "Lap"),
        ("location", "scale"),
        _scalars,
        lambda x, mean, b: mul(div(ONE, mul(TWO, b)), _exp(neg(div(make("abs", sub(x, mean)), b)))),
        lambda mean, b: mean,
        lambda mean, b: mul(TWO, power(b, 2)),
        lambda mean, b: _positive(b),
    ),
    "beta_distribution": Distribution(
        "Beta",
        ("Beta", "Bet"),
        ("a", "b"),
        _scalars,
        lambda x, a, b: mul(
            div(_gamma(add(a, b)), mul(_gamma(a), _gamma(b))),
            power(x, sub(a, ONE)),
            power(sub(ONE, x), sub(b, ONE)),
        ),
        lambda a, b: div(a, add(a, b)),
        lambda a, b: div(mul(a, b), mul(power(add(a, b), 2), add(a, b, ONE))),
        _positive,
        _between_0_and_1,
    ),
    "gamma_distribution": Distribution(
        "Gamma",
        ("Gamma", "Gam"),
        ("shape", "rate"),
        _scalars,
        lambda x, a, b: mul(div(power(b, a), _gamma(a)), power(x, sub(a, ONE)), _exp(neg(mul(b, x)))),
        div,
        lambda a, b: div(a, power(b, 2)),
        _positive,
        _positive,
    ),
}
for _name, _distribution in DISTRIBUTIONS.items():
    define(_name, _distribution.shape, role="distribution")


def density(distribution: Term, x: Term) -> Term:
    """The formula for the density, or the mass, at x."""
    return DISTRIBUTIONS[head(distribution)].density(x, *args(distribution))
