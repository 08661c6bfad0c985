"""Whether a claim holds at one instance, and if not, a clause that says how it fails."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from flint import arb, fmpq

from derive.judge.refutation import draws, moments, numbers, optima
from derive.judge.refutation.evaluation import Instance
from derive.judge.refutation.numbers import Number, OutOfReach, Undefined, Value, sign, stack
from derive.judge.refutation.requirements import RELATIONS, Unmet, closure, required_by
from derive.judge.refutation.sampling import Plan, Sampler
from derive.judge.refutation.setting import root_of
from derive.terms import DISTRIBUTIONS, Model, Term, args, free_symbols, head, mul, power, shape, symbol
from derive.terms.printer import plain

_OPTIMISERS = ("argmin", "argmax")
_MOST_SHOWN = 16  # entries


@dataclass
class Trial:
    at: Instance
    sampler: Sampler
    plan: Plan

    def failure(self, claim: Term) -> str | None:
        return _CHECKS[head(claim)](self, claim)

    def others(self, variables: tuple[Term, ...], count: int) -> list[Instance]:
        """Instances that differ from this one only in the variables."""
        chance, roots = Random(-self.at.seed - 1), list(dict.fromkeys(map(root_of, variables)))
        found = []
        for _ in range(count):
            other, moved = self.sampler.redraw(self.at, roots, self.plan, chance), self.at
            if not all(head(variable) == "symbol" for variable in variables):
                for variable in variables:
                    moved = moved.assign(variable, other.value(variable))
                if missed := self.sampler.missed(other := moved):
                    raise Unmet(missed)
            found.append(other)
        return found


def show(value: Value) -> str:
    rows = [[_show_number(entry) for entry in row] for row in value.tolist()]
    if value.nrows() * value.ncols() > _MOST_SHOWN:
        return f"a {value.nrows()} x {value.ncols()} matrix"
    if value.ncols() == 1:
        return rows[0][0] if len(rows) == 1 else f"[{', '.join(row[0] for row in rows)}]"
    return "[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]"


def _show_number(number: Number) -> str:
    if type(number) is fmpq and number.height_bits() < 24:
        return str(number)
    ball = arb(number)
    if abs(ball) < 2**24 and (ball - ball.mid().floor()).contains(0) and ball.rad() < numbers.NARROW:
        return str(ball.mid().floor().unique_fmpz())
    return "0" if ball.contains(0) else str(ball.mid().str(6, radius=False))


def _differ(
    left: Value, right: Value, names: tuple[str, str] = ("the left side", "the right side")
) -> str | None:
    if numbers.is_zero(gap := left - right):
        return None
    shown = show(left), show(right)
    clause = f"{names[0]} is {shown[0]} and {names[1]} is {shown[1]}"
    largest = max(gap.entries(), key=lambda entry: arb(entry).abs_lower())
    return clause if shown[0] != shown[1] else f"{clause}, and they differ by {_show_number(abs(largest))}"


def _equation(trial: Trial, claim: Term) -> str | None:
    left, right = claim.args
    if left == right:
        trial.at.value(left)
        return None
    if head(left) in _OPTIMISERS or head(right) in _OPTIMISERS:
        return _optimisers(trial, *((left, right) if head(left) in _OPTIMISERS else (right, left)))
    return _differ(trial.at.value(left), trial.at.value(right))


def _inequality(trial: Trial, claim: Term) -> str | None:
    left, right = map(trial.at.value, claim.args)
    wanted = RELATIONS[head(claim)]
    if draws.meets(left - right, closure(wanted)):
        return None
    return f"the sides are {show(left)} and {show(right)}, and their difference is not {wanted}"


def _variables(trial: Trial, claim: Term) -> tuple[Term, ...]:
    fixed = {*trial.sampler.sizes, *trial.at.setting.context.indices}
    return claim.args[2:] or tuple(s for s in free_symbols(claim) if s not in fixed)


def _elsewhere(other: Instance, variables: tuple[Term, ...]) -> str:
    return " and ".join(f"{plain(variable)} = {show(other.value(variable))}" for variable in variables)


def _up_to_constant(trial: Trial, claim: Term) -> str | None:
    (left, right), variables = claim.args[:2], _variables(trial, claim)
    (other,) = trial.others(variables, 1)
    names = "left minus right", f"with {_elsewhere(other, variables)} it"
    return _differ(*(at.value(left) - at.value(right) for at in (trial.at, other)), names)


def _proportional(trial: Trial, claim: Term) -> str | None:
    variables = _variables(trial, claim)
    both = trial.at, *trial.others(variables, 1)
    lefts, rights = (stack([at.value(side) for at in both]) for side in claim.args[:2])
    top, bottom = max(zip(lefts.entries(), rights.entries()), key=lambda pair: arb(pair[1]).abs_lower())
    if numbers.is_zero(lefts):
        raise OutOfReach("the left side is zero")
    if sign(bottom) and numbers.is_zero(lefts - numbers.scale(rights, top / bottom)):
        return None
    here, there = (" and ".join(show(at.value(side)) for side in claim.args[:2]) for at in both)
    return f"the sides are {here}, but with {_elsewhere(both[1], variables)} they are {there}"


def _minimises(trial: Trial, claim: Term) -> str | None:
    return _least(trial, trial.at.value(claim.args[0]), *claim.args[1:])


def _least(trial: Trial, point: Value, objective: Term, variable: Term, *constraints: Term) -> str | None:
    """Whether a point is allowed, and no rival, far or very near, does better."""
    at, root, chance = trial.at.assign(variable, point), root_of(variable), Random(trial.at.seed)
    if not draws.meets(at.values[root], trial.sampler.properties.get(root, frozenset())):
        raise Undefined(term=variable)
    if not all(requirement.is_met(at) for claim in constraints for requirement in required_by(claim)):
        return f"{plain(variable)} = {show(point)} does not meet the constraints"
    lowest = at.number(objective)
    if optima.is_quadratic(at, objective, variable, *constraints) and root not in trial.sampler.properties:
        if (best := optima.minimum(at, objective, variable, *constraints)) is None:
            return "the objective has no optimum"
        rivals = [at.bind(variable, best[0])]
    else:
        rivals = _rivals(
            Trial(at, Sampler(at.setting, [objective], constraints), trial.plan), variable, objective, chance
        )
    for rival in rivals:
        if sign(gain := lowest - rival.number(objective)) > 0:
            better = f"{_elsewhere(rival, (variable,))} does better by {_show_number(gain)}"
            return f"the claimed optimum is {show(point)}, but {better}"
    return None


def _rivals(trial: Trial, variable: Term, objective: Term, chance: Random) -> list[Instance]:
    at, sampler, found = trial.at, trial.sampler, []
    point = at.value(variable)
    for style in (draws.SMALL, draws.GENERIC, draws.TINY, draws.FRACTIONS):
        for step in (1, fmpq(1, 8), fmpq(-1, 8), fmpq(1, 2**20), fmpq(1, 2**140), fmpq(-1, 2**140)):
            try:
                far = sampler.redraw(at, [root_of(variable)], Plan((style,)), chance).value(variable)
                near = at.assign(variable, point + (far - point) * step if step != 1 else far)
                if not sampler.missed(near):
                    near.value(objective)
                    found.append(near)
            except (Undefined, Unmet):
                continue
    if len(found) < 4:
        raise OutOfReach("too few other points were found to compare with")
    return found


def _optimisers(trial: Trial, optimiser: Term, other: Term) -> str | None:
    """`argmin f = v` says that v is the one point where f is least."""
    at, problem = trial.at, optima.problem_of(optimiser)
    if head(other) in _OPTIMISERS:
        second = optima.problem_of(other)
        if problem[1:] == second[1:] and _same_order(trial, problem[0], second[0], problem[1]):
            return None
        if not optima.is_quadratic(at, *second):
            problem, optimiser, other = second, other, optimiser
    failure = _least(trial, at.value(other), *problem)
    if failure is None and optima.is_quadratic(at, *problem) and problem[1] not in trial.sampler.properties:
        at.value(optimiser)  # undefined where there are many
    return failure


def _same_order(trial: Trial, first: Term, second: Term, variable: Term) -> bool:
    """Whether one objective rises with the other along a line, perhaps after taking logarithms."""
    places = [trial.at, *trial.others((variable,), 4)]
    scales = []
    for objective in (first, second):
        values = [place.number(objective) for place in places]
        side = sign(values[0])
        logs = (
            [[side * abs(arb(v)).log() for v in values]] if side and all(v * side > 0 for v in values) else []
        )
        scales.append([numbers.matrix(1, 4, [x - row[0] for x in row[1:]]) for row in (values, *logs)])
    if any(numbers.rank(numbers.tabulate(1, 4, lambda _, j, row=row: row[0, j])) == 0 for row, *_ in scales):
        raise OutOfReach("an objective is constant")
    slopes = (numbers.combination([xs], ys) for xs in scales[0] for ys in scales[1])
    return any(slope is not None and sign(slope[0]) > 0 for slope in slopes)


def _distributed(trial: Trial, claim: Term) -> str | None:
    """Compare moments, given the random symbols that the parameters mention."""
    at, (value, distribution) = trial.at, claim.args
    setting, row = at.setting, DISTRIBUTIONS[head(distribution)]
    held = setting.symbols(distribution).intersection(setting.laws)
    sources = setting.sources(setting.symbols(value), held)
    if not set(sources).isdisjoint(setting.sources(held)):
        raise OutOfReach("a distribution given later observations cannot be worked out")
    mean, covariance = (at.value(moment(*args(distribution))) for moment in (row.mean, row.covariance))
    failure = _differ(moments.mean(at, value, held), mean, ("its mean", "the claimed mean")) or _differ(
        moments.covariance(at, value, value, held), covariance, ("its covariance", "the claimed covariance")
    )
    if failure or (head(distribution) == "normal" and moments.is_normal(at, value, sources)):
        return failure
    probe, weights = symbol("a probe", shape(value)[::-1]), Random(at.seed)
    at = at.bind(probe, draws.draw(at.size(probe), frozenset(), draws.SMALL, weights))
    twin = symbol("a twin", shape(value))
    for order in (3, 4):
        actual = moments.mean(at, power(mul(probe, value), order), held)
        claimed = moments.mean_under(at, power(mul(probe, twin), order), Model(twin, distribution), order)
        if _differ(actual, claimed):
            return f"its moments of order {order} are not those of {plain(distribution)}"
    return None


def _every(trial: Trial, claim: Term) -> str | None:
    failures, obstacle = [], None
    for position, part in enumerate(claim.args):
        try:
            if failure := trial.failure(part):
                failures.append(f"in part {position + 1}, {failure}")
        except numbers.Imprecise:
            raise
        except OutOfReach as error:
            obstacle = error
    if obstacle and not failures:
        raise obstacle
    return failures[0] if failures else None


def _implication(trial: Trial, claim: Term) -> str | None:
    raise OutOfReach("an implication inside another cannot be tested")


_CHECKS: dict[str, Callable[[Trial, Term], str | None]] = {
    **dict.fromkeys(RELATIONS, _inequality),
    "eq": _equation,
    "up_to_constant": _up_to_constant,
    "proportional": _proportional,
    "minimises": _minimises,
    "distributed": _distributed,
    "all": _every,
    "implies": _implication,
    "iff": _implication,
}
