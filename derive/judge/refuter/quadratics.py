"""The exact minimum of a quadratic under linear equations."""

from derive.judge.kernel.ranges import whole_range
from derive.judge.refuter import numbers
from derive.judge.refuter.finite_differences import slopes
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import Number, OutOfReach, Undefined, Value, combination, stack
from derive.terms import Term, head, make, neg, sub


def problem_of(term: Term) -> tuple[Term, ...]:
    """What an argmin or an argmax minimises, its variable, and its constraints."""
    objective, *rest = term.args
    return objective if head(term) == "argmin" else neg(objective), *rest


def is_quadratic(at: Instance, objective: Term, variable: Term, *constraints: Term) -> bool:
    degree = at.setting.degree_in
    linear = all(head(claim) == "eq" and degree(sub(*claim.args), variable) <= 1 for claim in constraints)
    return head(variable) == "symbol" and linear and degree(objective, variable) <= 2


def is_in_reach(at: Instance, objective: Term, variable: Term, *constraints: Term) -> bool:
    """Whether `minimum` solves the problem, with no declaration or model to limit the variable."""
    is_free = not whole_range(variable, at.setting.context)
    return is_free and is_quadratic(at, objective, variable, *constraints)


def minimum(at: Instance, objective: Term, variable: Term, *constraints: Term) -> tuple[Value, bool] | None:
    """A point where a quadratic is least and whether it is the only one, or None if it has no lower bound."""
    point = at.value(variable)
    moves = numbers.axes(point)  # a basis of the changes that keep the constraints met so far
    for constraint in constraints:
        gap, here = sub(*constraint.args), at.bind(variable, point)
        changes = slopes(here, gap, variable, moves)
        if (point := _stepped(point, moves, combination(changes, -here.value(gap)))) is None:
            raise Undefined
        kept = (_stepped(move, moves, combination(changes, -change)) for move, change in zip(moves, changes))
        if not (moves := [move for move in kept if not numbers.is_zero(move)]):
            return point, True
    here, slope, basis = at.bind(variable, point), make("gradient", objective, variable), stack(moves)
    rows = [stack([change]) * basis.transpose() for change in slopes(here, slope, variable, moves)]
    point = _stepped(point, moves, combination(rows, -stack([here.value(slope)]) * basis.transpose()))
    squares = numbers.squares(stack(rows))
    return None if point is None or squares is None else (point, len(squares) == len(moves))


def _stepped(point: Value, moves: list[Value], weights: list[Number] | None) -> Value:
    return None if weights is None else sum(map(numbers.scale, moves, weights), point)


def optimiser(at: Instance, term: Term) -> Value:
    problem = problem_of(term)
    if not is_in_reach(at, *problem):
        raise OutOfReach("only the optimiser of a quadratic in a free variable can be worked out")
    found = minimum(at, *problem)
    if found is None or not found[1]:
        raise Undefined
    return found[0]
