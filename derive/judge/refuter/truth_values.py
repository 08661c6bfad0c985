"""Whether a claim holds at one instance, and if not, a clause that says how it fails."""

from collections.abc import Callable
from random import Random

from flint import arb, arb_mat, ctx

from derive.judge.refuter import expectations, numbers, optimality, random_matrices
from derive.judge.refuter.numbers import Imprecise, OutOfReach, Undefined, stack
from derive.judge.refuter.requirements import RELATIONS, closure
from derive.judge.refuter.trial import Trial, difference, setting_of, show
from derive.operations import DERIVATIVES, OPTIMISERS
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import plain
from derive.terms import Model, Term, args, free_symbols, head, mul, power, shape, symbol


def failure(trial: Trial, claim: Term) -> str | None:
    return _CHECKS[head(claim)](trial, claim)


def _equation(trial: Trial, claim: Term) -> str | None:
    left, right = claim.args
    if left == right and head(left) in DERIVATIVES:  # a derivation's first line needs no differences
        left = right = left.args[0]
    for optimiser, other in ((left, right), (right, left)):
        if head(optimiser) in OPTIMISERS:
            return optimality.optimiser_failure(trial, optimiser, other)
    return difference(trial.at.value(left), trial.at.value(right))


def _inequality(trial: Trial, claim: Term) -> str | None:
    (left, right), wanted = map(trial.at.value, claim.args), RELATIONS[head(claim)]
    if random_matrices.meets(left - right, closure(wanted)):
        return None
    is_close = type(left - right) is arb_mat and head(claim) in ("gt", "succ")
    if is_close and (ctx.prec < numbers.PRECISIONS[-1] or trial.at.is_extreme()):
        raise Imprecise  # what looks like a tie may be a very small gap
    if numbers.is_zero(left - right):
        return f"both sides are {show(left)}"
    return f"the sides are {show(left)} and {show(right)}, and their difference is not {wanted}"


def _variables(trial: Trial, claim: Term) -> tuple[Term, ...]:
    fixed = {*trial.sampler.inventory.sizes, *trial.at.setting.context.indices}
    return claim.args[2:] or tuple(s for s in free_symbols(claim) if s not in fixed)


def _up_to_constant(trial: Trial, claim: Term) -> str | None:
    (left, right), variables = claim.args[:2], _variables(trial, claim)
    (other,) = trial.others(variables, 1)
    here, there = (at.value(left) - at.value(right) for at in (trial.at, other))
    if numbers.is_zero(here - there):
        return None
    return difference(here, there, "left minus right", f"with {setting_of(other, variables)} it")


def _proportional(trial: Trial, claim: Term) -> str | None:
    variables = _variables(trial, claim)
    both = trial.at, *trial.others(variables, 1)
    lefts, rights = (stack([at.value(side) for at in both]) for side in claim.args[:2])
    if numbers.is_zero(lefts):
        raise OutOfReach("the left side is zero")
    top, bottom = max(zip(lefts.entries(), rights.entries()), key=lambda pair: arb(pair[1]).abs_lower())
    if numbers.sign(bottom) and numbers.is_zero(lefts - numbers.scale(rights, top / bottom)):
        return None
    here, there = (" and ".join(show(at.value(side)) for side in claim.args[:2]) for at in both)
    return f"the sides are {here}, but with {setting_of(both[1], variables)} they are {there}"


def _distributed(trial: Trial, claim: Term) -> str | None:
    """Compare moments, given the random symbols that the parameters mention."""
    at, (value, distribution) = trial.at, claim.args
    setting, row = at.setting, DISTRIBUTIONS[head(distribution)]
    held = setting.symbols(distribution).intersection(setting.laws)
    sources = setting.sources(setting.symbols(value), held)
    if not set(sources).isdisjoint(setting.sources(held)):
        raise OutOfReach("a distribution given later observations cannot be worked out")
    if row.tail and not at.number(row.tail(*args(distribution))) > 2:
        raise Undefined  # another instance may have a variance to compare
    mean, covariance = (at.value(moment(*args(distribution))) for moment in (row.mean, row.covariance))
    found = difference(
        expectations.mean(at, value, held), mean, "its mean", "the claimed mean"
    ) or difference(
        expectations.covariance(at, value, value, held),
        covariance,
        "its covariance",
        "the claimed covariance",
    )
    if found or (head(distribution) == "normal" and expectations.is_normal(at, value, sources)):
        return found
    weights, twin = symbol("some weights", shape(value)[::-1]), symbol("a twin", shape(value))
    at = at.bind(
        weights, random_matrices.draw(at.size(weights), frozenset(), random_matrices.SMALL, Random(at.seed))
    )
    for order in (3, 4):
        claimed = expectations.mean_under(
            at, power(mul(weights, twin), order), Model(twin, distribution), order
        )
        if difference(expectations.mean(at, power(mul(weights, value), order), held), claimed):
            return f"its moments of order {order} are not those of {plain(distribution)}"
    return None


def _every(trial: Trial, claim: Term) -> str | None:
    """The first part that fails. All are evaluated, since each part's terms are taken to exist."""
    failures, obstacle = [], None
    for position, part in enumerate(claim.args, 1):
        try:
            if found := failure(trial, part):
                failures.append(f"in part {position} {found}")
        except Imprecise:
            raise
        except OutOfReach as error:
            obstacle = error
    if obstacle and not failures:
        raise obstacle
    return failures[0] if failures else None


_CHECKS: dict[str, Callable[[Trial, Term], str | None]] = {
    **dict.fromkeys(RELATIONS, _inequality),
    "eq": _equation,
    "up_to_constant": _up_to_constant,
    "proportional": _proportional,
    "minimises": lambda trial, claim: optimality.failure(
        trial, trial.at.value(claim.args[0]), *claim.args[1:]
    ),
    "distributed": _distributed,
    "all": _every,
}
