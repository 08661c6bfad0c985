"""The exact optimum of a quadratic under linear equations."""

from typing import TYPE_CHECKING

from derive.judge.refutation import numbers
from derive.judge.refutation.derivatives import axes, slopes
from derive.judge.refutation.numbers import OutOfReach, Undefined, Value, stack
from derive.judge.refutation.setting import root_of
from derive.terms import Term, head, make, neg, sub

if TYPE_CHECKING:
    from derive.judge.refutation.evaluation import Instance


def problem_of(term: Term) -> tuple[Term, ...]:
    """What an argmin or an argmax minimises, its variable, and its constraints."""
    objective, *rest = term.args
    return objective if head(term) == "argmin" else neg(objective), *rest


def is_quadratic(at: "Instance", objective: Term, variable: Term, *constraints: Term) -> bool:
    setting = at.setting
    return (
        head(variable) == "symbol"
        and setting.degree_in(objective, variable) <= 2
        and all(head(c) == "eq" and setting.degree_in(sub(*c.args), variable) <= 1 for c in constraints)
    )


def minimum(at: "Instance", objective: Term, variable: Term, *constraints: Term) -> tuple[Value, bool] | None:
    """A point where a quadratic is least and whether it is the only one, or None if it has no lower bound."""
    point = at.value(variable)
    moves = axes(point)
    for constraint in constraints:
        gap, here = sub(*constraint.args), at.bind(variable, point)
        changes = slopes(here, gap, variable, moves) if moves else []
        point = _stepped(point, moves, numbers.combination(changes, -here.value(gap)))
        if point is None:
            raise Undefined
        pivots = numbers.echelon(stack(changes).transpose())[1] if moves else []
        free = [k for k in range(len(moves)) if k not in pivots]
        moves = [_stepped(moves[k], moves, numbers.combination(changes, -changes[k])) for k in free]
    if not moves:
        return point, True
    here, slope, basis = at.bind(variable, point), make("gradient", objective, variable), stack(moves)
    curvature = stack(slopes(here, slope, variable, moves)) * basis.transpose()
    columns = [numbers.matrix(len(moves), 1, row) for row in curvature.tolist()]
    point = _stepped(
        point, moves, numbers.combination(columns, -basis * stack([here.value(slope)]).transpose())
    )
    terms = numbers.squares(curvature)
    return None if point is None or terms is None else (point, len(terms) == len(moves))


def _stepped(point: Value, moves: list[Value], weights: list[Value] | None) -> Value | None:
    return None if weights is None else sum(map(numbers.scale, moves, weights), point)


def optimiser(at: "Instance", term: Term) -> Value:
    objective, variable, *constraints = problem_of(term)
    if not is_quadratic(at, objective, variable, *constraints) or at.setting.context.declared(
        root_of(variable)
    ):
        raise OutOfReach("only the optimiser of a quadratic can be worked out")
    found = minimum(at, objective, variable, *constraints)
    if found is None or not found[1]:
        raise Undefined
    return found[0]
