"""Moving some symbols of an instance until equations hold: exactly if they are linear, else by iteration."""

from collections.abc import Callable, Set
from fractions import Fraction
from typing import TypeAlias

from flint import arb_mat, ctx, fmpq

from derive.judge.refutation import draws, numbers
from derive.judge.refutation.derivatives import axes
from derive.judge.refutation.evaluation import Instance
from derive.judge.refutation.numbers import Number, Undefined, Value, like, midpoint, stack
from derive.terms import Term

Move: TypeAlias = tuple[Term, Value]  # a symbol, and a direction for it
Residual: TypeAlias = Callable[[Instance], Value]  # a row that is zero where the equations hold

_MOST_STEPS = 40


def moves_of(at: Instance, symbol: Term, properties: Set[str]) -> list[Move]:
    """A basis of the changes that keep a symbol symmetric or triangular, if it is."""
    directions = (draws.patterned(axis, properties) for axis in axes(at.values[symbol]))
    return [(symbol, direction) for direction in directions if direction]


def _moved(at: Instance, moves: list[Move], weights: list[Number]) -> Instance:
    values = dict(at.values)
    for (symbol, direction), weight in zip(moves, weights):
        values[symbol] = values[symbol] + numbers.scale(direction, weight)
    return at.having(values)


def _changes(at: Instance, residual: Residual, moves: list[Move], step: fmpq) -> list[Value]:
    here = residual(at)
    at.setting.spend(len(moves) ** 2 * here.ncols() // 200)
    return [
        (residual(at.bind(symbol, at.values[symbol] + way * step)) - here) / step for symbol, way in moves
    ]


def solve_linear(at: Instance, residual: Residual, moves: list[Move]) -> tuple[Instance | None, bool]:
    """A solution that keeps the drawn values where it can, and whether there is no other."""
    changes = _changes(at, residual, moves, fmpq(1))
    weights = numbers.combination(changes, -residual(at))
    if weights is None:
        return None, True
    return _moved(at, moves, weights), numbers.rank(stack(changes)) == len(moves)


def solve_smooth(at: Instance, residual: Residual, moves: list[Move]) -> Instance | None:
    """A solution near the drawn values, by Levenberg and Marquardt's method, to nearly full precision."""
    symbols, enough = [symbol for symbol, _ in moves], fmpq(1, 2 ** (ctx.prec - 60))

    def changed(here: Instance, change: Callable[[Value], Value]) -> Instance:
        return here.having(here.values | {symbol: change(here.values[symbol]) for symbol in symbols})

    def error(here: Instance) -> Number:
        try:
            return sum(abs(x) for x in midpoint(residual(here)).entries())
        except Undefined:
            return None

    at = changed(at, midpoint)
    for _ in range(_MOST_STEPS):
        if (gap := error(at)) < enough:
            break
        slopes = arb_mat(stack(_changes(at, residual, moves, fmpq(1, 2 ** (ctx.prec // 3))))).mid()
        damping = numbers.eye(len(moves)) * max(min(gap * gap, gap) / 64, fmpq(1, 2 ** (ctx.prec // 3)))
        pull = -slopes * arb_mat(residual(at)).mid().transpose()
        step = (slopes * slopes.transpose() + damping).solve(pull, algorithm="approx")
        for halvings in range(8):
            trial = changed(_moved(at, moves, (step / 2**halvings).entries()), midpoint)
            if (after := error(trial)) is not None and after < gap:
                at = trial
                break
        else:
            break
    rounded = changed(at, lambda value: like(value, [_simple(x) for x in value.entries()]))
    if (gap := error(rounded)) is not None and gap < enough:
        return rounded
    return changed(at, lambda value: numbers.widen(value, enough * 2**20)) if error(at) < enough else None


def _simple(number: fmpq) -> fmpq:
    return fmpq(*Fraction(int(number.p), int(number.q)).limit_denominator(30).as_integer_ratio())
