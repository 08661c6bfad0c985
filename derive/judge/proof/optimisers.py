"""A monotone map keeps the optimisers."""

from collections.abc import Iterator

from derive.judge.proof.claims import moving, multiple_of, varying_part
from derive.judge.proof.givens import Setting
from derive.judge.proof.order import Bound
from derive.judge.proof.polynomials import Atom, Poly, monomial, split
from derive.judge.proof.scalars import exp, factored, log_magnitude
from derive.judge.proof.signs import atom_sign, positive
from derive.terms import ONE, SCALAR, Term, head, neg

OPTIMISERS = ("argmin", "argmax")


def objective(optimiser: Term) -> Term:
    return optimiser.args[0] if head(optimiser) == "argmin" else neg(optimiser.args[0])


def _rankings(setting: Setting, poly: Poly, variables: set[Atom]) -> Iterator[Poly]:
    """Increasing functions of an objective."""
    ring, poly = setting.ring, varying_part(poly, variables)
    if not poly:
        return
    yield poly
    coefficient, scalars = factored(ring, poly)
    fixed, varying = split(scalars, variables)
    for side in 1, -1:
        if positive(ring, monomial(fixed, (), side * coefficient)) and all(
            atom_sign(a) == 1 for a, _ in varying
        ):
            yield varying_part(log_magnitude(ring, monomial(varying)), variables).scaled(side)
        elif len(varying) == 1 and varying[0][1] == 1 and varying[0][0].kind == "log":
            if positive(ring, monomial(fixed, (), side * coefficient)):
                yield varying_part(exp(ring, monomial(varying)), variables).scaled(side)


def same_optimisers(setting: Setting, left: Term, right: Term) -> bool:
    if left.args[1:] != right.args[1:]:
        return False
    polys = [setting.kernel.simplified(setting.expand(objective(side)), SCALAR) for side in (left, right)]
    variables = moving(setting, left.args[1:2], *polys)
    for first in _rankings(setting, polys[0], variables):
        for second in _rankings(setting, polys[1], variables):
            found = multiple_of(setting, first, second, SCALAR, variables)
            if found and setting.order.holds(Bound(setting.ring.times(*found), ONE, strict=True)):
                return True
    return False
