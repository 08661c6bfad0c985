"""A monotone map keeps the optimisers."""

from collections.abc import Iterator

from derive.judge.kernel.claims import constant_ratio, moving, varying_part
from derive.judge.kernel.hypotheses import Setting
from derive.judge.kernel.inequalities import Bound
from derive.judge.kernel.polynomials import Atom, Poly, monomial, split
from derive.judge.kernel.ring import Ring
from derive.judge.kernel.scalar_functions import exp, factored, log_magnitude
from derive.judge.kernel.signs import all_nonzero, monomial_sign
from derive.operations import OPTIMISERS
from derive.terms import ONE, SCALAR, Term, args, head, make, mul, neg, shape, subterms, zero


def objective(optimiser: Term) -> Term:
    return optimiser.args[0] if head(optimiser) == "argmin" else neg(optimiser.args[0])


def claimed_optimum(claim: Term) -> tuple[Term, ...] | None:
    """The value, objective, variable and constraints, if a claim says that a value is an optimiser."""
    if head(claim) == "minimises":
        return args(claim)
    for side, value in (claim.args, claim.args[::-1]) if head(claim) == "eq" else ():
        if head(side) in OPTIMISERS and head(value) not in OPTIMISERS:
            return value, objective(side), *side.args[1:]
    return None


def at_newton_point(side: Term) -> tuple[Term, Term] | None:
    """For `min f`, the claim that Newton's step from zero minimises f, and the value of f there."""
    if head(side) != "subs" or head(side.args[2]) not in OPTIMISERS or side.args[2].args != side.args[:2]:
        return None
    f, x, optimiser = args(side)
    if shape(x)[1] is not ONE:
        return None
    slope, curvature = (make("subs", make(name, f, x), x, zero(shape(x))) for name in ("gradient", "hessian"))
    point = neg(mul(make("pinv", curvature), slope))
    return make("minimises", point, objective(optimiser), x), make("subs", f, x, point)


def _rankings(ring: Ring, poly: Poly, variables: set[Atom], depth: int = 3) -> Iterator[Poly]:
    """Increasing functions of an objective: without constants, and through logarithms and exponentials."""
    if not (depth and (poly := varying_part(poly, variables))):
        return
    yield poly
    coefficient, scalars = factored(ring, poly)
    fixed, varying = split(scalars, variables)
    side = monomial_sign(fixed, coefficient) * all_nonzero(ring, fixed)
    if side and [(atom.kind, exponent) for atom, exponent in varying] == [("log", 1)]:
        yield from _rankings(ring, exp(ring, monomial(varying)).scaled(side), variables, depth - 1)
    elif side := side * monomial_sign(varying, 1):
        yield from _rankings(ring, log_magnitude(ring, monomial(varying)).scaled(side), variables, depth - 1)


def _in_logs(optimiser: Term, other: Term) -> Term:
    """A product as the sum of logarithms, if the other objective writes those, so that they exist."""
    f = optimiser.args[0]
    logs = make("sum", make("log", f.args[0]), *f.args[1:]) if head(f) == "product" else None
    return make(head(optimiser), logs, *optimiser.args[1:]) if logs in subterms(other) else optimiser


def same_optimisers(setting: Setting, left: Term, right: Term) -> bool:
    if left.args[1:] != right.args[1:]:
        return False
    left, right = _in_logs(left, right), _in_logs(right, left)
    if left == right:
        return True
    polys = [setting.kernel.simplified(setting.expand(objective(side)), SCALAR) for side in (left, right)]
    variables = moving(setting, left.args[1:2], *polys)
    for first in _rankings(setting.ring, polys[0], variables):
        for second in _rankings(setting.ring, polys[1], variables):
            found = constant_ratio(setting, first, second, SCALAR, variables)
            if found and setting.order.holds(Bound(found, ONE, strict=True)):
                return True
    return False
