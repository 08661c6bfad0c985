"""Each kind of claim, as polynomials that must vanish or be semidefinite."""

from collections.abc import Callable, Iterable

from derive.judge.proof.givens import Setting, connected
from derive.judge.proof.moments import Averages
from derive.judge.proof.order import Bound
from derive.judge.proof.polynomials import Atom, Monomial, Poly, split
from derive.judge.proof.scalars import factored
from derive.judge.proof.signs import nonzero
from derive.terms import (
    DISTRIBUTIONS,
    ONE,
    Shape,
    Term,
    args,
    eq,
    free_symbols,
    has,
    head,
    is_zero,
    make,
    shape,
)


def equal(setting: Setting, left: Term, right: Term) -> bool:
    if head(left) == head(right) and head(left) in DISTRIBUTIONS:
        return all(equal(setting, a, b) for a, b in zip(args(left), args(right)))
    return left == right or setting.kernel.vanishes(setting.difference(eq(left, right)), shape(left))


def semidefinite(setting: Setting, left: Term, right: Term, strict: bool = False) -> bool:
    if is_zero(right) and has(
        "positive definite" if strict else "positive semidefinite", left, setting.context
    ):
        return True
    return setting.order.holds(Bound(setting.difference(eq(left, right)), shape(left)[0], strict))


def above(setting: Setting, left: Term, right: Term, strict: bool = False) -> bool:
    """In each entry."""
    if not left.is_Matrix:
        return semidefinite(setting, left, right, strict)
    poly = setting.difference(eq(left, right))
    entry = setting.ring.entry(poly, *setting.ring.fresh_pair(shape(left), poly.free))
    return setting.order.holds(Bound(entry, ONE, strict))


def moving(setting: Setting, variables: Iterable[Term], *polys: Poly) -> set[Atom]:
    """The symbols of the polynomials that may change with the variables. With none named, all may."""
    context = setting.context
    symbols = [
        s for variable in variables for s in free_symbols(context.unfold(variable))
    ] or context.unknowns
    tied = connected(symbols, [context.unfold(claim) for claim in context.hypotheses if head(claim) == "eq"])
    return {leaf for poly in polys for leaf in poly.free if not tied or leaf.label in tied}


def up_to_constant(setting: Setting, left: Term, right: Term, *variables: Term) -> bool:
    rest = setting.kernel.simplified(setting.difference(eq(left, right)), shape(left))
    return setting.kernel.vanishes(varying_part(rest, moving(setting, variables, rest)), shape(left))


def varying_part(poly: Poly, variables: set[Atom]) -> Poly:
    return Poly({term: value for term, value in poly.items() if Poly({term: 1}).free & variables})


def multiple_of(
    setting: Setting, left: Poly, right: Poly, size: Shape, variables: set[Atom]
) -> tuple[Poly, Poly] | None:
    """Constants a and b for which b left = a right."""

    def constants(poly: Poly) -> dict[Monomial, Poly]:
        found: dict[Monomial, Poly] = {}
        for (scalars, word), coefficient in poly.items():
            fixed, varying = split(scalars, variables)
            found.setdefault((varying, word), Poly())[fixed, ()] = coefficient
        return found

    tops, bottoms, times = constants(left), constants(right), setting.ring.times
    for term in sorted(tops.keys() & bottoms.keys())[-1:]:
        if setting.kernel.vanishes(times(bottoms[term], left) - times(tops[term], right), size):
            return tops[term], bottoms[term]
    return None


def proportional(setting: Setting, left: Term, right: Term, *variables: Term) -> bool:
    sides = [setting.kernel.simplified(setting.expand(side), shape(side)) for side in (left, right)]
    found = multiple_of(setting, sides[0], sides[1], shape(left), moving(setting, variables, *sides))
    ring = setting.ring
    return found is not None and all(
        a.kind == "exp" or nonzero(ring, a) for a, _ in factored(ring, found[1])[1]
    )


def distributed(setting: Setting, x: Term, law: Term) -> bool:
    for model in setting.context.models:
        if setting.prepared(model.variable) == x and equal(
            setting, setting.prepared(model.distribution), law
        ):
            return True
    if head(law) != "normal" or not Averages(setting.expand).is_gaussian(setting.expand.reduced(x)):
        return False
    return equal(setting, law, make("normal", make("expectation", x), make("covariance", x, x)))


CHECKS: dict[str, Callable[..., bool]] = {
    "eq": equal,
    "ge": above,
    "gt": lambda setting, left, right: above(setting, left, right, strict=True),
    "succeq": semidefinite,
    "succ": lambda setting, left, right: semidefinite(setting, left, right, strict=True),
    "up_to_constant": up_to_constant,
    "proportional": proportional,
    "distributed": distributed,
}
