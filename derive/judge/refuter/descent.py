"""Descent on the gap between the sides of an inequality, through instances that meet the declarations.

It only proposes an instance. The search then judges that one exactly, as it does any other.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random

from flint import acb_mat, arb, fmpq

from derive.errors import LimitError
from derive.judge.refuter import numbers, random_matrices
from derive.judge.refuter.feasibility import Solver, missed
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.inventory import Inventory
from derive.judge.refuter.numbers import OutOfReach, Undefined, Value, like, tabulate
from derive.terms import Term, head

_FARTHEST = 40  # doublings of one step
_SMALLEST, _LARGEST = fmpq(1, 10**13), 10**13  # beyond these, a ball cannot tell a small value from zero
_DENOMINATORS = (1, 2, 4, 10, 100, 10**4, 10**8)
Move = Callable[[Value, fmpq], Value]  # a value, moved by a step


def gap(at: Instance, bound: Term, relative: bool) -> arb:
    """The least entry or eigenvalue of left - right, which is negative where the bound fails."""
    left, right = map(at.value, bound.args)
    entries = list(map(arb, (left - right).entries()))
    if head(bound) in ("succeq", "succ"):
        at.setting.spend(left.nrows() ** 2)
        with numbers.precision(53):
            entries = [root.real for root in acb_mat(left - right).eig(algorithm="approx")]
    size = sum(abs(arb(x)) for x in (*left.entries(), *right.entries())) if relative else arb(1)
    return (min(x.mid() for x in entries) / size if size > 0 else arb(0)).mid()


class Descent:
    """A random search with a line search along each move, and a step length for each symbol."""

    def __init__(self, inventory: Inventory, bound: Term, relative: bool, chance: Random) -> None:
        self.inventory, self.bound, self.relative, self.chance = inventory, bound, relative, chance
        context = inventory.setting.context
        fixed = {*inventory.sizes, *inventory.counters, *inventory.families, *context.indices}
        self.symbols = [
            s for s in inventory.setting.symbols(bound) if s in inventory.symbols and s not in fixed
        ]
        self.symbols.sort(key=lambda symbol: symbol.name)
        self.equations = [requirement for requirement in inventory.requirements if requirement.is_equation]

    def lowest(self, at: Instance, work: int) -> tuple[Instance, arb]:
        """The instance of least gap that this much work finds, or the first where the gap is negative."""
        setting, best = at.setting, gap(at, self.bound, self.relative)
        steps, end = dict.fromkeys(self.symbols, fmpq(1, 2)), setting.work + work
        while setting.work < end and best >= 0 and steps:
            symbol = self.chance.choice(list(steps))
            move, start = self._move(at.values[symbol], self.inventory.properties_of(symbol)), at
            for step in (steps[symbol], -steps[symbol]):
                for _ in range(_FARTHEST):
                    if not (found := self._tried(at, symbol, move, step)) or not found[1] < best:
                        break
                    (at, best), steps[symbol], step = found, abs(step), 2 * step
                    if best < 0:
                        return at, best
                if at is not start:
                    break
            else:
                steps[symbol] /= 2 if symbol.is_Matrix else 4
                if steps[symbol] < fmpq(1, 2**44):
                    del steps[symbol]
        return at, best

    def _move(self, value: Value, properties: frozenset[str]) -> Move:
        """A change that tends to keep the properties."""
        (rows, columns), chance = numbers.size_of(value), self.chance
        i, j = (
            chance.randrange(rows),
            chance.randrange(rows if "symmetric" in properties else max(rows, columns)),
        )
        if "orthonormal columns" in properties:
            j = (i + 1 + chance.randrange(max(rows - 1, 1))) % rows
            skew = tabulate(rows, rows, lambda a, b: ((a, b) == (i, j)) - ((b, a) == (i, j)))
            unit = numbers.eye(rows)
            return lambda x, t: (unit - skew * t) * (unit + skew * t).inv() * x
        if "positive semidefinite" in properties and rows > 1 and chance.random() < 0.6:
            unit, shear = numbers.eye(rows), tabulate(rows, rows, lambda a, b: int((a, b) == (i, j)))
            return lambda x, t: (unit + shear * t) * x * (unit + shear * t).transpose()
        if chance.random() < (0.25 if rows * columns > 1 else 0) and "integer" not in properties:
            return lambda x, t: x * (1 + t if t > 0 else 1 / (1 - t))
        is_axis, place = chance.random() < 0.6, chance.randrange(rows * columns)
        entries = [int(at == place) if is_axis else chance.choice((-1, 1)) for at in range(rows * columns)]
        way = like(value, entries)
        way = random_matrices.patterned(
            way + way.transpose() if "symmetric" in properties else way, properties
        )
        if "integer" in properties:
            return lambda x, t: x + way * (t.ceil() if t > 0 else t.floor())
        return lambda x, t: x + way * t

    def _tried(self, at: Instance, symbol: Term, move: Move, step: fmpq) -> tuple[Instance, arb] | None:
        value = move(numbers.midpoint(at.values[symbol]), step)
        at.setting.spend(4 + len(value.entries()) // 2)
        if not all(_SMALLEST < abs(x) < _LARGEST for x in value.entries() if x):
            return None
        is_rigid = "orthonormal columns" in (names := self.inventory.properties_of(symbol))
        if not is_rigid and "rank deficient" not in names:
            value = like(value, [x if x.height_bits() < 120 else _shortened(x) for x in value.entries()])
        with suppress(OutOfReach, Undefined):
            moved = at.having(at.values | {symbol: value})
            if self.equations:
                others = [other for other in self.symbols if other != symbol] or [symbol]
                moved = Solver(self.inventory, others, self.chance, False).meet(moved, self.equations, ())
            if not missed(self.inventory, moved):
                return moved, gap(moved, self.bound, self.relative)
        return None

    def roundings(self, at: Instance) -> Iterator[Instance]:
        """The instance in ever longer numbers, as far as those meet the declarations, and then as it is."""
        for most in _DENOMINATORS:
            values = {symbol: numbers.rounded(at.values[symbol], most) for symbol in self.symbols}
            with suppress(OutOfReach, Undefined, LimitError):
                if not missed(self.inventory, near := at.having(at.values | values)):
                    yield near
        yield at


def _shortened(number: fmpq) -> fmpq:
    with numbers.precision(53):
        return (+arb(number)).mid().fmpq()
