"""One instance under test, and the words for its values."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from flint import arb, fmpq

from derive.judge.refuter import numbers
from derive.judge.refuter.feasibility import missed
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import Number, Value
from derive.judge.refuter.requirements import Unmet
from derive.judge.refuter.sampling import Plan, Sampler
from derive.judge.refuter.setting import root_of
from derive.printing.latex import plain
from derive.terms import Term

_MOST_SHOWN = 16  # entries


class Trial(NamedTuple):
    at: Instance
    sampler: Sampler
    plan: Plan

    def others(self, variables: Sequence[Term], count: int) -> list[Instance]:
        """Instances that differ from this one only in the variables."""
        chance, roots = Random(f"others {self.at.seed}"), list(dict.fromkeys(map(root_of, variables)))
        found = []
        for _ in range(count):
            drawn, other = self.sampler.redraw(self.at, roots, self.plan, chance), self.at
            for variable in variables:
                other = other.assign(variable, drawn.value(variable))
            if roots != list(variables) and (broken := missed(self.sampler.inventory, other)):
                raise Unmet(broken)
            found.append(other)
        return found


def show_number(number: Number) -> str:
    if type(number) is fmpq and number.height_bits() < 24:
        return str(number)
    ball = arb(number)
    if abs(ball) < 2**24 and ball.rad() < numbers.NARROW and (whole := ball.unique_fmpz()) is not None:
        return str(whole)
    return str(ball.mid().str(6, radius=False))


def show(value: Value) -> str:
    if value.nrows() * value.ncols() > _MOST_SHOWN:
        return f"a {value.nrows()} x {value.ncols()} matrix"
    rows = [", ".join(map(show_number, row)) for row in value.tolist()]
    if value.ncols() > 1:
        return f"[[{'], ['.join(rows)}]]"
    return f"[{', '.join(rows)}]" if len(rows) > 1 else rows[0]


def setting_of(at: Instance, variables: Sequence[Term]) -> str:
    return " and ".join(f"{plain(variable)} = {show(at.value(variable))}" for variable in variables)


def difference(
    left: Value, right: Value, one: str = "the left side", other: str = "the right side"
) -> str | None:
    """A clause that gives two values, or None if they are equal."""
    if numbers.is_zero(gap := left - right):
        return None
    clause = f"{one} is {show(left)} and {other} is {show(right)}"
    if show(left) != show(right):
        return clause
    largest = max(map(abs, gap.entries()), key=lambda entry: arb(entry).abs_lower())
    return f"{clause}, which differ by {show_number(largest)}"
