"""Each kind of claim, as polynomials that must vanish or be semidefinite."""

from collections.abc import Callable, Iterable

from derive.judge.kernel.hypotheses import Setting, connected
from derive.judge.kernel.independence import is_cut
from derive.judge.kernel.inequalities import Bound
from derive.judge.kernel.moments import Averages
from derive.judge.kernel.polynomials import UNIT, Atom, Monomial, Poly, merged, ratio, split
from derive.judge.kernel.scalar_functions import exp, factored
from derive.judge.kernel.signs import nonzero, sign
from derive.operations.distributions import DISTRIBUTIONS
from derive.terms.binders import free_symbols
from derive.terms.build import eq, is_zero, sub
from derive.terms.declarations import Model
from derive.terms.nodes import args, head, make
from derive.terms.properties import has
from derive.terms.shapes import ONE, SCALAR, Shape, Term, shape


def equal(setting: Setting, left: Term, right: Term) -> bool:
    if head(left) == head(right) and head(left) in DISTRIBUTIONS:
        return all(equal(setting, a, b) for a, b in zip(args(left), args(right)))
    if left == right or setting.kernel.vanishes(setting.difference(eq(left, right)), shape(left)):
        return True
    if left.is_Matrix or not setting.kernel.thorough:
        return False
    # Numbers are equal if their exponentials are, and numbers of one sign if their squares are.
    first, second, times = setting.expand(left), setting.expand(right), setting.ring.times
    if any(atom.kind == "log" for atom in (first - second).atoms()):
        return setting.kernel.vanishes(exp(setting.ring, first - second) - UNIT, SCALAR)
    alike = sign(first) == sign(second) != 0
    return alike and setting.kernel.vanishes(times(first, first) - times(second, second), SCALAR)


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


def constant_ratio(
    setting: Setting, left: Poly, right: Poly, size: Shape, variables: set[Atom]
) -> Poly | None:
    """The scalar c, free of the variables, for which left = c right."""
    ring, vanishes = setting.ring, setting.kernel.vanishes

    def constants(poly: Poly) -> dict[Monomial, Poly]:
        found: dict[Monomial, Poly] = {}
        for (scalars, word), coefficient in poly.items():
            fixed, varying = split(scalars, variables)
            found.setdefault((varying, word), Poly())[fixed, ()] = coefficient
        return found

    tops, bottoms = constants(left), constants(right)
    pairs = [(tops[term], bottoms[term]) for term in sorted(tops.keys() & bottoms.keys())[-1:]]
    for top, bottom in pairs + [(left, right)] * (size == SCALAR and bool(left and right)):
        (a, above), (b, below) = factored(ring, top), factored(ring, bottom)
        scalars, _ = split(merged(above, below, -1), variables)
        if all(k > 0 or atom.kind == "exp" or nonzero(ring, atom) for atom, k in scalars):
            factor = ring.normal(scalars).scaled(ratio(a, b))
            if vanishes(left - ring.times(factor, right), size):
                return factor
    return None


def proportional(setting: Setting, left: Term, right: Term, *variables: Term) -> bool:
    first, second = (setting.kernel.simplified(setting.expand(side), shape(side)) for side in (left, right))
    names = moving(setting, variables, first, second)
    return constant_ratio(setting, first, second, shape(left), names) is not None


def distributed(setting: Setting, x: Term, law: Term) -> bool:
    whole = (model for model in setting.context.models if not is_cut(model, setting.context))
    if any(_is_shifted(setting, x, law, model) for model in whole):
        return True
    if head(law) != "normal" or not Averages(setting.expand).is_gaussian(setting.expand.reduced(x)):
        return False
    return equal(setting, law, make("normal", make("expectation", x), make("covariance", x, x)))


def _is_shifted(setting: Setting, x: Term, law: Term, model: Model) -> bool:
    """Whether x is the model's variable, plus a constant if its first parameter is a location."""
    variable, known = setting.prepared(model.variable), setting.prepared(model.distribution)
    if head(known) != head(law) or shape(variable) != shape(x):
        return False
    if x == variable or head(law) not in ("normal", "laplace"):
        return x == variable and equal(setting, known, law)
    shift = sub(law.args[0], known.args[0])
    fixed = not Averages(setting.expand).is_random(setting.expand(shift))
    return fixed and equal(setting, sub(x, variable), shift) and equal(setting, law.args[1], known.args[1])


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
