"""Moving some symbols of an instance until it meets its requirements.

Each becomes an equation: a term that must have a property is set equal to a random value that has it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from random import Random
from typing import NamedTuple, TypeAlias

from flint import arb_mat, ctx, fmpq

from derive.judge.refuter import numbers, random_matrices
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.inventory import Inventory
from derive.judge.refuter.numbers import Number, OutOfReach, Undefined, Value, axes, midpoint, stack
from derive.judge.refuter.requirements import Requirement, Unmet
from derive.terms import Term

Move: TypeAlias = tuple[Term, Value]  # a symbol, and a direction for it

_MOST_STEPS = 40
_RIGID = {
    "orthonormal columns",
    "rank deficient",
    "binary",
    "plus or minus one",
    "one-hot",
    "all ones",
}  # no step along a line keeps these


class Goal(NamedTuple):
    requirement: Requirement
    target: Value = None  # none for an equation

    def gaps(self, at: Instance) -> list[Value]:
        names, values = self.requirement.properties, self.requirement.values(at)
        if self.target is not None:
            return [value - self.target for value in values]
        return (
            values
            if "zero" in names
            else [value - random_matrices.patterned(value, names) for value in values]
        )


def missed(inventory: Inventory, at: Instance, closed: bool = False) -> Requirement | None:
    """A requirement or a declared property that an instance lacks. With `closed`, one on an edge is met."""
    exempt = {*inventory.families, *at.setting.context.functions}
    own = [Requirement(s, names) for s, names in inventory.properties.items() if s not in exempt]
    wanted = (r for r in (*own, *inventory.requirements) if at.setting.symbols(r.term) <= at.values.keys())
    return next((r for r in wanted if not (r.closed if closed else r).is_met(at)), None)


@dataclass
class Solver:
    inventory: Inventory
    movable: Sequence[Term]
    chance: Random
    iterates: bool

    def meet(
        self, at: Instance, requirements: list[Requirement], styles: Sequence[random_matrices.Style]
    ) -> Instance:
        drawn, kept = at, list[Goal]()
        for requirement in requirements:
            goal = Goal(requirement)
            if not requirement.is_met(at):
                if not requirement.is_equation:
                    style, size = (
                        self.chance.choice([*styles, random_matrices.TINY]),
                        at.size(requirement.term),
                    )
                    goal = Goal(
                        requirement, random_matrices.draw(size, requirement.properties, style, self.chance)
                    )
                at = self._solve(at, [*kept, goal])
            kept += [goal] * requirement.is_equation
        if at is not drawn and (broken := missed(self.inventory, at)):
            raise Unmet(broken)
        return at

    def _solve(self, at: Instance, goals: list[Goal]) -> Instance:
        """Meet the last goal and keep the others, by moving one symbol or else all."""
        setting, last, properties_of = at.setting, goals[-1].requirement, self.inventory.properties_of
        involved = setting.symbols(*(goal.requirement.term for goal in goals))
        free = [s for s in self.movable if s in involved and s not in setting.context.indices]
        free = [s for s in free if properties_of(s).isdisjoint(_RIGID) and s not in self.inventory.families]
        singles = [[s] for s in self.chance.sample(free, len(free)) if s in setting.symbols(last.term)]
        if self.chance.random() < 0.7:
            singles.sort(key=lambda group: group[0] not in setting.context.unknowns)

        def residual(here: Instance) -> Value:
            entries = [entry for goal in goals for gap in goal.gaps(here) for entry in gap.entries()]
            return numbers.matrix(1, len(entries), entries)

        def is_proper(solved: Instance | None) -> bool:
            return solved is not None and all(
                random_matrices.meets(solved.values[s], properties_of(s)) for s in free
            )

        curved, forced = [], False
        for group in singles + [free] * (len(free) > 1 and bool(singles)):
            if any(setting.degree(goal.requirement.term, dict.fromkeys(group, 1)) > 1 for goal in goals):
                curved.append([symbol for symbol in group if "integer" not in properties_of(symbol)])
            elif (solved := _solve_linear(at, residual, self._moves(at, group))) and is_proper(solved):
                return solved
            elif last.is_equation and involved <= set(group):
                forced = solved is None or all(numbers.is_zero(solved.values[symbol]) for symbol in group)
        if (curved := [group for group in curved if group]) and last.is_equation:
            if not self.iterates:
                return self._guess(at, goals, free)
            moves = self._moves(at, curved[-1 if self.chance.random() < 0.3 else 0])
            if (solved := _solve_curved(at, residual, moves)) and is_proper(solved):
                return solved
        raise Unmet(last, forced)

    def _guess(self, at: Instance, goals: list[Goal], symbols: list[Term]) -> Instance:
        """A solution in small integers, which polynomial equations such as P^2 = P often have."""
        is_polynomial = at.setting.degree(goals[-1].requirement.term, dict.fromkeys(symbols, 1)) < inf
        for _ in range(_MOST_STEPS * is_polynomial):
            names = {symbol: self.inventory.properties_of(symbol) for symbol in symbols}
            values = {
                s: random_matrices.draw(at.size(s), names[s], random_matrices.SPARSE, self.chance)
                for s in symbols
            }
            guess = at.having(at.values | values)
            if all(goal.requirement.is_met(guess) for goal in goals):
                return guess
        raise OutOfReach("an equation could not be solved")

    def _moves(self, at: Instance, symbols: list[Term]) -> list[Move]:
        """The changes that keep each symbol symmetric or triangular if it is, in the order to use them."""
        moves, scalings = [], []
        for symbol in symbols:
            names, value = self.inventory.properties_of(symbol), at.values[symbol]
            at.setting.spend(len(value.entries()) ** 2 // 16)
            moves += [
                (symbol, way) for axis in axes(value) if (way := random_matrices.patterned(axis, names))
            ]
            if names & {"nonnegative", "positive semidefinite"} and self.chance.random() < 0.5:
                scalings.append((symbol, value))  # the likeliest change to keep a sign
        self.chance.shuffle(moves)
        return scalings + moves


def _moved(at: Instance, moves: list[Move], weights: list[Number]) -> Instance:
    values = dict(at.values)
    for (symbol, direction), weight in zip(moves, weights):
        values[symbol] = values[symbol] + numbers.scale(direction, weight)
    return at.having(values)


def _changes(
    at: Instance, residual: Callable[[Instance], Value], moves: list[Move], step: fmpq
) -> list[Value]:
    here = residual(at)
    at.setting.spend(len(moves) ** 2 * here.ncols() // 100)
    return [
        (residual(at.bind(symbol, at.values[symbol] + way * step)) - here) / step for symbol, way in moves
    ]


def _solve_linear(at: Instance, residual: Callable[[Instance], Value], moves: list[Move]) -> Instance | None:
    """A solution that keeps the drawn values wherever the equations leave a choice."""
    weights = numbers.combination(_changes(at, residual, moves, fmpq(1)), -residual(at))
    return None if weights is None else _moved(at, moves, weights)


def _solve_curved(at: Instance, residual: Callable[[Instance], Value], moves: list[Move]) -> Instance | None:
    """A solution near the drawn values, by Levenberg and Marquardt's method, to nearly full precision."""
    enough, width = fmpq(1, 2 ** (ctx.prec - 60)), fmpq(1, 2 ** (ctx.prec // 3))

    def changed(here: Instance, change: Callable[[Value], Value]) -> Instance:
        return here.having(here.values | {symbol: change(here.values[symbol]) for symbol, _ in moves})

    def error(here: Instance) -> Number:
        try:
            return sum(map(abs, midpoint(residual(here)).entries()))
        except Undefined:
            return fmpq(2**ctx.prec)

    at = changed(at, _centre)
    for _ in range(_MOST_STEPS):
        if (gap := error(at)) < enough:
            break
        at.setting.spend(20 + 5 * len(moves))
        slopes = arb_mat(stack(_changes(at, residual, moves, width))).mid()
        damping = numbers.eye(len(moves)) * max(min(gap * gap, gap) / 64, width)
        pull = -slopes * arb_mat(residual(at)).mid().transpose()
        step = (slopes * slopes.transpose() + damping).solve(pull, algorithm="approx")
        trials = (changed(_moved(at, moves, (step / 2**k).entries()), _centre) for k in range(8))
        if (better := next((trial for trial in trials if error(trial) < gap), None)) is None:
            break
        at = better
    rounded = changed(at, lambda value: numbers.rounded(value, 30))
    if error(rounded) < enough:
        return rounded
    return changed(at, lambda value: numbers.widen(value, enough * 2**20)) if error(at) < enough else None


def _centre(value: Value) -> Value:
    return arb_mat(value).mid()
