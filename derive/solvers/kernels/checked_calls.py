"""A call of generated source: its data are checked, and its result is checked against round-off."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np

from derive.errors import DeriveError
from derive.solvers.kernels.accuracy import FAILURES, confirmed, is_plainly_accurate
from derive.solvers.kernels.arguments import Argument, Size, read_arguments, require, taken
from derive.solvers.kernels.operators import Array, is_finite
from derive.solvers.kernels.precise import PATIENT, Formula, precise_values
from derive.solvers.kernels.round_off import estimated, watch

NO_VALUE = "it overflows, divides by zero, or takes the root or logarithm of a negative number"


class DataCheck(NamedTuple):
    """What the data must meet. `body` and `formula` count the failures."""

    text: str
    blame: str
    needs: tuple[str, ...]
    body: Callable[..., Array]
    formula: Formula

    def check(self, values: dict[str, Array]) -> None:
        with suppress(*FAILURES):
            if not self.body(*(values[name] for name in self.needs)):
                return
        with suppress(*FAILURES):  # the failure may be the test's own round-off
            if (found := precise_values(self.formula, values, PATIENT)) and not found[0].item():
                return
        raise DeriveError(f"the data contradict {self.text}", self.blame)


def _result(value: Array, axes: int, inputs: list[Array]) -> Array:
    A = np.asarray(value, dtype=float)
    if not is_finite(A):
        raise FloatingPointError
    if axes == 0:
        return A.item()
    if A.size < 1000 or not A.flags.writeable or any(np.may_share_memory(A, given) for given in inputs):
        A = A.copy()
    return A.ravel() if axes == 1 else A


def checked(
    axes: Any, formula: Formula, sums: list[Size], conditions: list[DataCheck], /, **arguments: Argument
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Make generated source a function of users' data. `axes` counts the axes of each result.

    With no formula the source is a textbook recipe, whose round-off is left as it is.
    """
    parameters = [name for name, argument in arguments.items() if argument.absent != "ignored"]
    names = taken(arguments)

    def decorate(body: Callable[..., Array]) -> Callable[..., Array]:
        run = watch(body, estimated)

        def evaluate(values: dict[str, Array], inputs: list[Array]) -> list[Array]:
            try:
                results = run(inputs)
            except FAILURES:
                for name in parameters:
                    require(values[name], arguments[name].implied, name)
                with suppress(*FAILURES):
                    if (found := precise_values(formula, values, PATIENT)) and all(map(is_finite, found)):
                        return found
                raise
            found = [part.value for part in results]
            for part in results if formula else ():
                if not is_plainly_accurate(part, inputs):
                    return confirmed(body, formula, inputs, found, partial(precise_values, formula, values))
            return found

        @wraps(body)
        def solver(*ordered: Any, **data: Any) -> Array:
            if ordered and (len(ordered) > len(parameters) or data.keys() & parameters[: len(ordered)]):
                raise DeriveError(f"too many arguments. The solver takes {names}")
            with np.errstate(all="ignore"):
                values = read_arguments(
                    arguments, sums, dict(zip(parameters, ordered), **data) if ordered else data
                )
                for condition in conditions:
                    if values.keys() >= set(condition.needs):
                        condition.check(values)
                inputs = [values[name] for name in parameters]
                try:
                    found = evaluate(values, inputs)
                    if isinstance(axes, tuple):
                        return tuple(_result(part, count, inputs) for part, count in zip(found, axes))
                    return _result(found[0], axes, inputs)
                except DeriveError as error:
                    raise DeriveError(error.cause, error.place or names) from None
                except FAILURES as error:
                    cause = NO_VALUE if isinstance(error, ArithmeticError) else error
                    raise DeriveError(f"the formula has no finite value here: {cause}", names) from None

        return solver

    return decorate


def also(keyword: str, other: Callable[..., Array]) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Let a solver hand over to another when it is given a defined symbol in place of its parts."""
    return lambda usual: wraps(usual)(
        lambda *ordered, **data: (other if keyword in data else usual)(*ordered, **data)
    )
