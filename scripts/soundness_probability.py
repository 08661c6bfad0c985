"""Generated integrals, means, divergences and laws, held against SciPy's quadrature and its random draws.

python -m scripts.soundness_probability [COUNT [FIRST_SEED]]
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import integrate, stats

import derive
from derive.judge import prover
from derive.judge.verdict import FAULT
from derive.operations import AVERAGES, INTEGRALS
from derive.terms import contains, head

GIVEN = ["a > 0", "b > 0", "m: scalar", "0 < p < 1", "n: positive integer"]
Values = dict[str, float]
LAWS: dict[str, Callable[..., Any]] = {
    "N(m, a)": lambda a, m, **_: stats.norm(m, a**0.5),
    "N(0, b^2)": lambda b, **_: stats.norm(0, b),
    "Laplace(m, b)": lambda b, m, **_: stats.laplace(m, b),
    "Exp(a)": lambda a, **_: stats.expon(scale=1 / a),
    "Gamma(a, b)": lambda a, b, **_: stats.gamma(a, scale=1 / b),
    "Gamma(b + 2, a)": lambda a, b, **_: stats.gamma(b + 2, scale=1 / a),
    r"\chi^2_n": lambda n, **_: stats.chi2(n),
    "InverseGamma(a + 4, b)": lambda a, b, **_: stats.invgamma(a + 4, scale=b),
    "LogNormal(m, p)": lambda m, p, **_: stats.lognorm(p**0.5, scale=np.exp(m)),
    "StudentT(a + 4, m, b)": lambda a, b, m, **_: stats.t(a + 4, m, b**0.5),
    "Beta(a, b)": lambda a, b, **_: stats.beta(a, b),
    "Uniform(0, 1)": lambda **_: stats.uniform(),
    "Uniform(m, m + a)": lambda a, m, **_: stats.uniform(m, a),
    "Bernoulli(p)": lambda p, **_: stats.bernoulli(p),
    "Binomial(n, p)": lambda n, p, **_: stats.binom(n, p),
    "Poisson(a)": lambda a, **_: stats.poisson(a),
    "Geometric(p)": lambda p, **_: stats.geom(p),
    "NegativeBinomial(a, p)": lambda a, p, **_: stats.nbinom(a, p),
    "BetaBinomial(n, a, b)": lambda a, b, n, **_: stats.betabinom(n, a, b),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "x": lambda x, **_: x,
    "x^2": lambda x, **_: x**2,
    "(x - b)^3": lambda x, b, **_: (x - b) ** 3,
    "b x": lambda x, b, **_: b * x,
    "2 x + m": lambda x, m, **_: 2 * x + m,
    "e^{-p x}": lambda x, p, **_: np.exp(-p * x),
    "x e^{-x}": lambda x, **_: x * np.exp(-x),
    "e^{-x^2}": lambda x, **_: np.exp(-(x**2)),
    r"-\log x": lambda x, **_: -np.log(x),
    "1 / x": lambda x, **_: 1 / x,
    r"\sqrt{x}": lambda x, **_: np.sqrt(x),
    "1 - x": lambda x, **_: 1 - x,
    "|x - m|": lambda x, m, **_: abs(x - m),
}
WEIGHTS: dict[str, Callable[..., Any]] = {
    "e^{-a x}": lambda x, a, **_: np.exp(-a * x),
    "e^{m x - a x^2}": lambda x, a, m, **_: np.exp(m * x - a * x * x),
    "x^a": lambda x, a, **_: x**a,
    "x^a (1 - x)^b": lambda x, a, b, **_: x**a * (1 - x) ** b,
}
RANGES: dict[str, Callable[..., tuple[float, float]]] = {
    "": lambda **_: (-np.inf, np.inf),
    r"_0^\infty": lambda **_: (0, np.inf),
    r"_b^\infty": lambda b, **_: (b, np.inf),
    "_0^1": lambda **_: (0, 1),
    "_m^b": lambda b, m, **_: (m, b),
}


def _values(chance: Random) -> Values:
    a, b = chance.uniform(1.2, 3), chance.uniform(1.2, 3)
    return {
        "a": a,
        "b": b,
        "m": chance.uniform(-1, 1),
        "p": chance.uniform(0.2, 0.7),
        "n": chance.randint(3, 6),
    }


def _quadrature(function: Callable[[Any], Any], low: float, high: float) -> float:
    """Not a number, unless SciPy reaches its tolerance."""
    value, error, *rest = integrate.quad(
        lambda x: function(np.float64(x)), low, high, limit=200, full_output=True
    )
    return float(value if len(rest) == 1 and error < 1e-6 * (1 + abs(value)) else np.nan)


def _mean(law: Any, function: Callable[[Any], Any]) -> float:
    low, high = law.support()
    if hasattr(law, "pmf"):
        points = np.arange(low, min(high, 400) + 1.0)
        points = points[law.pmf(points) > 0]
        return float(np.sum(law.pmf(points) * function(points)))
    return _quadrature(lambda x: (weight := law.pdf(x)) and weight * function(x), low, high)


def _log_density(law: Any) -> Any:
    return law.logpmf if hasattr(law, "pmf") else law.logpdf


def quantity(chance: Random, at: Values) -> tuple[str, list[str], float]:
    """A formula, its declarations, and its value by SciPy."""
    (first, law), (second, other) = ((name, LAWS[name](**at)) for name in chance.choices(list(LAWS), k=2))
    name, kind = chance.choice(list(FUNCTIONS)), chance.randrange(7)

    def function(x: Any) -> Any:
        return FUNCTIONS[name](x, **at)

    if kind < 2:
        weight, limits = chance.choice(list(WEIGHTS)), chance.choice(list(RANGES))
        value = _quadrature(
            lambda x: (w := WEIGHTS[weight](x, **at)) and w * function(x), *RANGES[limits](**at)
        )
        return rf"\int{limits} ({name}) \cdot {weight} \, dx", GIVEN, value
    if kind == 2:
        return f"entropy({first})", GIVEN, float(law.entropy())
    if kind == 3:
        return (
            rf"KL({first} \| {second})",
            GIVEN,
            _mean(law, lambda x: _log_density(law)(x) - _log_density(other)(x)),
        )
    if kind == 4:
        spread = _mean(law, lambda x: function(x) ** 2) - _mean(law, function) ** 2
        return f"Var({name})", [*GIVEN, f"x ~ {first}"], spread
    if kind == 5:
        return f"E[{name}]", [*GIVEN, f"x ~ {first}"], _mean(law, function)
    return rf"\mathbb{{E}}_{{x \sim {first}}}[{name}]", GIVEN, _mean(law, function)


def _numbers(result: Any, at: Values) -> Any:
    """A result's value, or its parameters' values."""
    parts = result.args if head(result) in SCIPY else [result]
    return [float(part.doit().subs({x: at[x.name] for x in part.free_symbols}).doit()) for part in parts]


def _of_a_quantity(chance: Random) -> tuple[str, str, str]:
    at = _values(chance)
    text, given, value = quantity(chance, at)
    found = derive.simplify(text, given)
    if contains(found.result, *INTEGRALS, *AVERAGES):
        return "not worked out", "", text
    (own,), written = _numbers(found.result, at), derive.latex(found.result)
    with patch.object(prover, "prove", lambda *_: None):
        alone = derive.check(f"{text} = {written}", given)
    faults = {
        "SciPy has another value": not np.isclose(own, value, rtol=1e-5, atol=1e-7) and not np.isnan(value),
        "the refuter disagrees": alone.status == "refuted",
        "a near miss holds": derive.check(rf"{text} = {written} + \frac{{a}}{{100}}", given).holds,
        "the judge fails": FAULT in alone.reason.lower(),
    }
    status = found.verdict.status + (", with no value from SciPy" if np.isnan(value) else "")
    return status, "; ".join(name for name in faults if faults[name]), f"{text} = {written}, {given[5:]}"


SCIPY: dict[str, Callable[..., Any]] = {
    "normal": lambda mean, variance: stats.norm(mean, variance**0.5),
    "laplace": stats.laplace,
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "gamma_distribution": lambda a, rate: stats.gamma(a, scale=1 / rate),
    "chi_squared": stats.chi2,
    "inverse_gamma": lambda a, b: stats.invgamma(a, scale=b),
    "log_normal": lambda m, v: stats.lognorm(v**0.5, scale=np.exp(m)),
    "student": lambda nu, m, v: stats.t(nu, m, v**0.5),
    "beta_distribution": stats.beta,
    "uniform": lambda a, b: stats.uniform(a, b - a),
    "bernoulli": stats.bernoulli,
    "binomial": lambda n, p: stats.binom(round(n), p),
    "poisson": stats.poisson,
    "geometric": stats.geom,
    "negative_binomial": stats.nbinom,
    "beta_binomial": lambda n, a, b: stats.betabinom(round(n), a, b),
}
CHILDREN: dict[str, Callable[..., Any]] = {
    "N(2 x, b)": lambda x, b, **_: stats.norm(2 * x, b**0.5),
    "N(m, 1 / x)": lambda x, m, **_: stats.norm(m, x**-0.5),
    "N(0, x)": lambda x, **_: stats.norm(0, x**0.5),
    "Poisson(b x)": lambda x, b, **_: stats.poisson(b * x),
    "Binomial(n, x)": lambda x, n, **_: stats.binom(n, x),
    "Bernoulli(x)": lambda x, **_: stats.bernoulli(x),
}
DRAWS = 20_000


def _of_a_law(chance: Random) -> tuple[str, str, str]:
    at, random = _values(chance), np.random.default_rng(chance.randrange(2**32))
    first, kind = chance.choice(list(LAWS)), chance.randrange(4)
    given, x = [*GIVEN, f"x ~ {first}"], LAWS[first](**at).rvs(DRAWS, random_state=random)
    if kind < 2:
        draws = FUNCTIONS[text := chance.choice(list(FUNCTIONS))](x.astype(float), **at)
    elif kind == 2:
        second = chance.choice([first, chance.choice(list(LAWS))])
        text, draws = "x + y", x + LAWS[second](**at).rvs(DRAWS, random_state=random)
        given.append(f"y ~ {second}")
    else:
        text, child = "y", chance.choice(list(CHILDREN))
        given.append(f"y ~ {child}")
    found = derive.distribution(text, given)
    if kind == 3:
        try:
            draws = CHILDREN[child](x, **at).rvs(random_state=random)
        except ValueError:
            return "no model", "", text
    law, points = (
        SCIPY[head(found.result)](*_numbers(found.result, at)),
        np.quantile(draws, np.linspace(0.05, 0.95, 19)),
    )
    gap = np.abs(law.cdf(points) - (draws[:, None] <= points).mean(axis=0)).max()
    fault = "SciPy's draws have another law" if not gap < 3 / DRAWS**0.5 else ""
    return found.verdict.status, fault, f"{text} ~ {derive.latex(found.result)}, {given[5:]}"


def outcome(seed: int) -> tuple[str, str, str]:
    """A status, any fault, and the case."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return (_of_a_law if seed % 3 == 0 else _of_a_quantity)(Random(seed))
        except derive.DeriveError as error:
            is_fault = any(
                words in str(error).lower() for words in (FAULT, "does not answer", "counterexample")
            )
            return "refused", str(error) if is_fault else "", ""


def main(count: int = 1000, first: int = 0) -> int:
    statuses, faults = Counter[str](), 0
    for seed in range(first, first + count):
        status, fault, shown = outcome(seed)
        statuses[status] += 1
        faults += bool(fault)
        if fault:
            print(f"probability, seed {seed}, {status}: {fault}\n  {shown}", flush=True)
    print(
        f"{count} of probability: "
        + "; ".join(f"{number} {status}" for status, number in statuses.most_common())
    )
    return faults


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
