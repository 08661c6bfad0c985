"""Claims about optimisers: exact for quadratics, and else a test against rival points, far and very near."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from flint import arb, fmpq

from derive.judge.refuter import numbers, quadratics
from derive.judge.refuter.feasibility import Solver, missed
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.inventory import Inventory
from derive.judge.refuter.numbers import Number, OutOfReach, Undefined, Value, sign
from derive.judge.refuter.requirements import Unmet, required_by
from derive.judge.refuter.sampling import Sampler
from derive.judge.refuter.setting import root_of
from derive.judge.refuter.trial import Trial, setting_of, show, show_number
from derive.operations import OPTIMISERS
from derive.printing.latex import plain
from derive.terms import Term, head

# How far a rival lies towards a random point. The last two find any slope that is not zero.
_STEPS = (fmpq(1), fmpq(1, 8), fmpq(-1, 8), fmpq(1, 2**140), fmpq(-1, 2**140))


def failure(trial: Trial, point: Value, objective: Term, variable: Term, *constraints: Term) -> str | None:
    """Why a point is not a minimum over the values that the variable's declarations allow."""
    at, limits = trial.at.assign(variable, point), [r for claim in constraints for r in required_by(claim)]
    if not all(limit.is_met(at) for limit in limits):
        return f"{setting_of(at, [variable])} does not meet the constraints"
    domain = Inventory(at.setting, [objective, variable], limits)
    # An equation among the hypotheses may be about one value of the variable, not about all that it may take.
    doubtful = [r for r in domain.requirements if r.is_equation and r not in limits]
    domain.requirements = [r for r in domain.requirements if r not in doubtful]
    if missed(domain, at):
        if outside := missed(domain, at, closed=True):
            return f"{setting_of(at, [variable])} is outside the range in which {outside}"
        raise Undefined(term=variable)  # an estimate may lie on the edge for some data
    lowest, root = at.number(objective), root_of(variable)
    is_free = root not in domain.properties and all(
        r in limits or root not in at.setting.symbols(r.term) for r in domain.requirements
    )
    if is_free and quadratics.is_quadratic(at, objective, variable, *constraints):
        if (best := quadratics.minimum(at, objective, variable, *constraints)) is None:
            return "the objective has no optimum"
        rivals = iter([at.bind(variable, best[0])])
    else:
        rivals = _rivals(Trial(at, Sampler(domain), trial.plan), objective, variable)
    for rival in rivals:
        if sign(gain := lowest - rival.number(objective)) > 0:
            if not all(requirement.is_met(rival) for requirement in doubtful):
                raise OutOfReach(f"it is not clear whether the hypotheses constrain {plain(variable)}")
            better = f"{setting_of(rival, [variable])} does better by {show_number(gain)}"
            return f"the claimed optimum is {show(point)}, but {better}"
    return None


def _rivals(trial: Trial, objective: Term, variable: Term) -> Iterator[Instance]:
    (at, sampler, plan), root, chance = trial, root_of(variable), Random(f"rivals {trial.at.seed}")
    point, domain, nearest = at.value(variable), sampler.inventory, fmpq(1)
    for _ in range(2):
        far = sampler.redraw(at, [root], plan, chance).value(variable)
        for step in _STEPS:
            with suppress(Undefined, Unmet):
                moved = point + (far - point) * step
                if "orthonormal columns" in domain.properties_of(variable):
                    moved *= numbers.matrix_power(moved.transpose() * moved, fmpq(-1, 2))
                equations = [r for r in domain.requirements if r.is_equation]
                rival = Solver(domain, [root], chance, True).meet(at.assign(variable, moved), equations, ())
                if not missed(domain, rival) and rival.value(objective) is not None:
                    nearest = min(nearest, abs(step))
                    yield rival
    if nearest > abs(_STEPS[-1]):
        raise OutOfReach("no points were found near the claimed optimum")


def optimiser_failure(trial: Trial, optimiser: Term, other: Term) -> str | None:
    """Why `optimiser = other` fails, where the first is an argmin or an argmax."""
    at, problem = trial.at, quadratics.problem_of(optimiser)
    if head(other) in OPTIMISERS:
        second = quadratics.problem_of(other)
        if problem[1:] == second[1:] and _rise_together(trial, problem[0], second[0], problem[1]):
            return None
        if not quadratics.is_quadratic(at, *second):
            problem, optimiser, other = second, other, optimiser
    found = failure(trial, at.value(other), *problem)
    if not found and quadratics.is_in_reach(at, *problem):
        at.value(optimiser)  # undefined where the optimum is one of many
    return found


def _rise_together(trial: Trial, first: Term, second: Term, variable: Term) -> bool:
    """Whether one objective, or its logarithm, is a rising straight line in the other or its logarithm."""
    places = [trial.at, *trial.others([variable], 4)]
    xs, ys = (_scales([place.number(objective) for place in places]) for objective in (first, second))
    if numbers.is_zero(xs[0]) and numbers.is_zero(ys[0]):
        raise Undefined
    slopes = (numbers.combination([x], y) for x in xs for y in ys)
    return any(slope is not None and sign(slope[0]) > 0 for slope in slopes)


def _scales(values: list[Number]) -> list[Value]:
    """How far each value lies above the first: plainly, and by logarithms if all have one sign."""
    side, rows = sign(values[0]), [values]
    if all(value * side > 0 for value in values):
        rows.append([side * arb(value * side).log() for value in values])
    return [numbers.matrix(1, len(row), [x - row[0] for x in row]) for row in rows]
