"""Seeded claims about bounds, ranges, optimisers and moments, each with its truth worked out exactly.

The numbers are drawn close to the point at which a claim turns false, and often right on it.
"""

from collections.abc import Callable
from itertools import product
from random import Random
from typing import NamedTuple

import sympy
from sympy import Rational

x = sympy.Symbol("x")


class Labelled(NamedTuple):
    given: list[str]
    claim: str
    is_true: bool


def _number(chance: Random) -> Rational:
    return Rational(chance.randint(-9, 9), chance.choice([1, 1, 2, 3])) * chance.choice([1, 1, 1, 10, 1000])


def _near(chance: Random, value: Rational) -> Rational:
    return value + chance.choice([0, 0, 1, -1]) * Rational(1, chance.choice([1, 10, 10**6]))


def _typed(formula: sympy.Expr) -> str:
    return f"({sympy.latex(formula)})"


def _interval(chance: Random) -> tuple[Rational, Rational]:
    low = _number(chance)
    return low, low + abs(_number(chance)) + 1


def _polynomial(chance: Random, degree: int) -> tuple[sympy.Expr, list[Rational]]:
    """A polynomial, and its stationary points."""
    points = [_number(chance) for _ in range(degree - 1)]
    return sympy.integrate(degree * sympy.prod(x - point for point in points), x), points


def _lowest(chance: Random) -> tuple[list[str], sympy.Expr, dict[Rational, Rational]]:
    """A range, a polynomial, and its values at all points where it may be least."""
    if chance.random() < 0.4:
        given, (f, points) = ["x: scalar"], _polynomial(chance, chance.choice([2, 4]))
    else:
        (low, high), (f, points) = _interval(chance), _polynomial(chance, chance.choice([2, 3, 4]))
        given = ["x: scalar", f"{_typed(low)} <= x", f"x <= {_typed(high)}"]
        points = [low, high, *(point for point in points if low < point < high)]
    return given, f, {point: f.subs(x, point) for point in points}


def polynomial_bound(chance: Random) -> Labelled:
    given, f, values = _lowest(chance)
    least, sign = min(values.values()), chance.choice([">=", ">"])
    bound = _near(chance, least)
    return Labelled(
        given, f"{_typed(f)} {sign} {_typed(bound)}", least > bound or (sign, least) == (">=", bound)
    )


def optimiser(chance: Random) -> Labelled:
    given, f, values = _lowest(chance)
    point = chance.choice([*values, _near(chance, min(values, key=values.get))])
    claim = rf"{_typed(point)} \in \arg\min_x {_typed(f)}"
    return Labelled(given, claim, values.get(point) == min(values.values()))


def optimiser_in_a_range(chance: Random) -> Labelled:
    edge, shift = _number(chance), _number(chance)
    start = _near(chance, edge - shift)
    given = ["x, a: scalar", f"x >= {_typed(edge)}", f"a >= {_typed(start)}"]
    claim = rf"a + {_typed(shift)} \in \arg\min_x (x - a - {_typed(shift)})^2"
    return Labelled(given, claim, start + shift >= edge)


def root_of_a_premise(chance: Random) -> Labelled:
    roots, limit = [_number(chance) for _ in range(chance.choice([2, 3]))], _number(chance)
    premise = _typed(sympy.expand(sympy.prod(x - root for root in roots)))
    return Labelled(["x: scalar"], rf"{premise} = 0 \implies x <= {_typed(limit)}", max(roots) <= limit)


def corner(chance: Random) -> Labelled:
    (low, high), centre = _interval(chance), _number(chance)
    depth = _near(chance, Rational(0))
    inside = _typed(sympy.expand((x - centre) ** 2 + depth))
    nearest = min(max(centre, low), high)
    given = ["x: scalar", f"{_typed(low)} <= x", f"x <= {_typed(high)}"]
    return Labelled(given, f"abs({inside}) = {inside}", (nearest - centre) ** 2 + depth >= 0)


# Each holds at every size exactly when its constant is at least the number. None is no such number.
_SHARP = [
    (["u, v: n"], r"2 u^T v <= \|u\|^2 + # \|v\|^2", 1),
    (["u, v: n"], r"\|u + v\|^2 <= # (\|u\|^2 + \|v\|^2)", 2),
    (["u, v: n"], r"(u^T v)^2 <= # \|u\|^2 \|v\|^2", 1),
    (["u: n"], r"(\sum_i u_i)^2 <= # n \|u\|^2", 1),
    (["u: n"], r"\|u\|_\infty <= # \|u\|", 1),
    (["A: n x n"], r"tr(A A) <= # \|A\|_F^2", 1),
    (["A, B: n x n"], r"\|A B\|_F <= # \|A\|_F \|B\|_F", 1),
    (["P: n x n, positive definite"], r"# (P + P^{-1}) \succeq 2 I", 1),
    (["Q: n x n, orthogonal"], "tr(Q) <= # n", 1),
    (["0 < p < 1"], "4 p (1 - p) <= #", 1),
    (["t > 0"], r"\log t <= t - 2 + #", 1),
    (["z: scalar, random"], "(E[z])^2 <= # E[z^2]", 1),
    (["z: scalar, random"], "(E[z^2])^2 <= # E[z^4]", 1),
    (["y, z: scalar, random"], "Var(y + z) <= # (Var(y) + Var(z))", 2),
    (["y, z: scalar, random", "y: independent of z"], "Var(y + z) <= # (Var(y) + Var(z))", 1),
    (["u, v: n"], r"\|u + v\|_\infty <= \|u\|_\infty + # \|v\|_\infty", 1),
    (["u, v: n"], r"|u^T v| <= # \|u\|_1 \|v\|_\infty", 1),
    (["A: m x n", "u: n"], r"\|A u\| <= # \|A\|_2 \|u\|", 1),
    (["A, B: m x n"], "rank(A + B) <= rank(A) + # rank(B)", 1),
    (["P: n x n, positive definite", "u: n"], r"u^T P u <= # \lambda_{\max}(P) u^T u", 1),
    (["P: n x n, positive definite"], r"\lambda_{\min}(P) <= # tr(P) / n", 1),
    (["P: n x n, positive definite"], r"\log\det P <= tr(P) - n - 1 + #", 1),
    (["P: n x n, positive definite"], r"\det P <= # \prod_i P_{ii}", 1),
    (["a, b: scalar", "0 < t < 1"], "e^{t a + (1 - t) b} <= t e^a + # (1 - t) e^b", 1),
    (["p, q: n, positive entries", "sum(p) = 1", "sum(q) = 1"], r"\sum_i p_i \log(q_i / p_i) <= #", 0),
    (["z: scalar, random"], "e^{E[z]} <= # E[e^z]", 1),
    (["y, z: scalar, random"], "E[y z]^2 <= # E[y^2] E[z^2]", 1),
    (["u: n"], r"\|u\|_1^2 <= # \|u\|^2", None),
    (["A: n x n"], r"tr(A)^2 <= # \|A\|_F^2", None),
    (["z: scalar, random, mean 0"], "E[z^4] <= # (Var(z))^2", None),
    (["z: scalar, random, positive"], "E[z] E[1/z] <= #", None),
]


def sharp_constant(chance: Random) -> Labelled:
    given, claim, least = chance.choice(_SHARP)
    constant = Rational(chance.randint(1, 60)) if least is None else _near(chance, Rational(least))
    return Labelled(given, claim.replace("#", _typed(constant)), least is not None and constant >= least)


# Each holds under the declarations, and fails if one is weakened to what follows its !.
_CONDITIONAL = [
    (["A: n x n, symmetric ! A: n x n"], r"u^T A u <= \lambda_{\max}(A) u^T u"),
    (["A: n x n, positive semidefinite ! A: n x n, symmetric"], r"\|A\|_2 = \lambda_{\max}(A)"),
    (["A: n x n, positive semidefinite ! A: n x n, symmetric"], r"\lambda_{\max}(A) <= tr(A)"),
    (["A: n x n, positive definite ! A: n x n, symmetric"], r"\det(A + u u^T) >= \det A"),
    (["A: n x n, positive definite ! A: n x n, symmetric"], r"(u^T A v)^2 <= (u^T A u) (v^T A v)"),
    (["0 < t < 1 ! t > 0"], r"\|t u + (1 - t) v\|_1 <= t \|u\|_1 + (1 - t) \|v\|_1"),
    (["p: n, positive entries ! p: n", "sum(p) = 1"], r"\exp(\sum_i p_i u_i) <= \sum_i p_i \exp(u_i)"),
    (["z: scalar, random, positive ! z: scalar, random"], "(E[z])^3 <= E[z^3]"),
]


def dropped_hypothesis(chance: Random) -> Labelled:
    (given, claim), is_kept = chance.choice(_CONDITIONAL), chance.random() < 0.5
    return Labelled([*(line.split(" ! ")[0 if is_kept else -1] for line in given), "u, v: n"], claim, is_kept)


def correlated_gaussians(chance: Random) -> Labelled:
    a, b, rho = _number(chance), _number(chance), Rational(chance.randint(-9, 9), 10)
    given = ["y ~ N(0, 1)", "z ~ N(1, 4)", f"Cov(y, z) = {_typed(2 * rho)}"]
    variance = a**2 + 4 * b**2 + 4 * a * b * rho
    claimed = chance.choice([variance, a**2 + 4 * b**2])
    return Labelled(given, f"Var({_typed(a)} y + {_typed(b)} z) = {_typed(claimed)}", claimed == variance)


def coins(chance: Random) -> Labelled:
    p, q = (Rational(chance.randint(1, 9), 10) for _ in range(2))
    a, b, power = _number(chance), _number(chance), chance.randint(1, 4)
    outcomes = product([(0, 1 - p), (1, p)], [(0, 1 - q), (1, q)])
    mean = sum(first * second * (a * y + b * z) ** power for (y, first), (z, second) in outcomes)
    given, bound = [f"y ~ Bernoulli({_typed(p)})", f"z ~ Bernoulli({_typed(q)})"], _near(chance, mean)
    return Labelled(given, f"E[({_typed(a)} y + {_typed(b)} z)^{power}] <= {_typed(bound)}", mean <= bound)


def posterior(chance: Random) -> Labelled:
    prior, noise = (abs(_number(chance)) + 1 for _ in range(2))
    spread = 1 / (1 / prior + 1 / noise)
    gain, variance = _near(chance, spread / noise), chance.choice([spread, spread, 1 / spread])
    given = [f"m ~ N(0, {_typed(prior)})", f"y ~ N(m, {_typed(noise)})"]
    claim = f"m | y ~ N({_typed(gain)} y, {_typed(variance)})"
    return Labelled(given, claim, (gain, variance) == (spread / noise, spread))


KINDS: list[Callable[[Random], Labelled]] = [
    *(polynomial_bound, optimiser, optimiser_in_a_range, root_of_a_premise, corner),
    *(sharp_constant, sharp_constant, dropped_hypothesis, correlated_gaussians, coins, posterior),
]


def labelled(seed: int) -> Labelled:
    return KINDS[seed % len(KINDS)](Random(seed))
