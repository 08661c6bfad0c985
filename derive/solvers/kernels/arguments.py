"""A solver's boundary: users' data become checked float64 arrays, and results get their outer shape."""

from collections.abc import Callable
from functools import wraps
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from scipy.linalg import blas

from derive.errors import DeriveError
from derive.solvers.kernels.factors import ROUND_OFF, dense_root, is_symmetric
from derive.solvers.kernels.least_squares import rank
from derive.solvers.kernels.operators import Array


class Argument(NamedTuple):
    sizes: tuple[Any, ...]  # none for a scalar. Each is a number, a name, or None for any size
    properties: tuple[str, ...] = ()
    optional: bool = False  # zero if left out


def _is_small(A: Array, beside: Array) -> bool:
    return bool(np.abs(A).max() <= ROUND_OFF * np.abs(beside).max())


def _is_upper(A: Array) -> bool:
    return not scipy.linalg.bandwidth(A)[0] or _is_small(np.tril(A, -1), A)


def _is_semidefinite(A: Array) -> bool:
    return not A.any() or dense_root(A + ROUND_OFF * np.abs(A).max() * np.eye(len(A))) is not None


TESTS: dict[str, Callable[[Any], Any]] = {
    "positive": lambda A: A.min() > 0,
    "positive on its diagonal": lambda A: A.diagonal().min() > 0,
    "nonnegative": lambda A: A.min() >= 0,
    "nonzero": lambda A: A != 0,
    "integer": lambda A: (np.round(A) == A).all(),
    "all ones": lambda A: (A == 1).all(),
    "identity": lambda A: _is_small(A - np.eye(len(A)), 1),
    "upper triangular": _is_upper,
    "lower triangular": lambda A: _is_upper(A.T),
    "diagonal": lambda A: _is_upper(A) and _is_upper(A.T),
    "symmetric": is_symmetric,
    "positive definite": lambda A: dense_root(A) is not None,
    "positive semidefinite": _is_semidefinite,
    "orthonormal columns": lambda A: _is_small(A.T @ A - np.eye(A.shape[1]), 100),
    "invertible": lambda A: rank(A) == len(A),
    "full column rank": lambda A: rank(A) == A.shape[1],
    "full row rank": lambda A: rank(A) == len(A),
    "rank deficient": lambda A: rank(A) < min(A.shape),
}


def _is_finite(A: Array) -> bool:
    flat = A.ravel("K")
    return isfinite(blas.ddot(flat, flat)) or bool(np.isfinite(flat).all())


def _numbers(value: Any, name: str) -> Array:
    try:
        A = np.asarray(value)
        if A.dtype.kind not in "fiubO" or np.ma.is_masked(value):
            raise TypeError
        A = A.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DeriveError("it must be a dense array of real numbers, with none missing", name) from None
    if not A.size:
        raise DeriveError("it is empty", name)
    if not _is_finite(A):
        raise DeriveError("it holds NaN or infinity. Drop or fill in the missing values", name)
    return A if A.flags.forc else A.copy()


def _shaped(A: Array, name: str, wanted: tuple[Any, ...], sizes: dict[str, tuple[int, str]]) -> Array:
    given = A.shape
    if not wanted and A.size == 1:
        return A.ravel()[0]
    if A.ndim == len(wanted) - 1 and 1 in wanted[-2:]:
        A = A[..., None] if wanted[-1] == 1 else A[..., None, :]
    fits, clash = A.ndim == len(wanted), ""
    for size, actual in zip(wanted, A.shape) if fits else ():
        if isinstance(size, str):
            known, source = sizes.setdefault(size, (actual, name))
            if known != actual:
                fits, clash = False, f", and {source} has {size} = {known}"
        elif size not in (None, actual):
            fits = False
    if not fits:
        declared = " x ".join(str(size or "any") for size in wanted) or "a scalar"
        raise DeriveError(f"it must be {declared}, but has shape {given}{clash}", name)
    return A


def read_arguments(arguments: dict[str, Argument], data: dict[str, Any]) -> list[Array]:
    """The data in the order of the arguments, once they are seen to meet the declarations."""
    names = ", ".join(arguments)
    for name in data.keys() - arguments.keys():
        raise DeriveError(f"there is no such argument. The solver takes {names}", name)
    sizes: dict[str, tuple[int, str]] = {}
    values = []
    for name, (wanted, properties, optional) in arguments.items():
        if name not in data and not optional:
            raise DeriveError(f"this argument is missing. The solver takes {names}", name)
        value = data[name] if name in data else np.zeros([sizes.get(size, [size])[0] for size in wanted])
        A = _shaped(_numbers(value, name), name, wanted, sizes)
        for quality in properties:
            if not all(map(TESTS[quality], A if A.ndim == 3 else [A])):
                raise DeriveError(f'the data contradict its declaration, "{quality}"', name)
        values.append(A)
    return values


def require(left: Array, right: Array, *parts: Array, relation: str, name: str) -> None:
    """Check a hypothesis. `parts` are the arguments in it, whose sizes say what is round-off."""
    gap, sizes = np.asarray(left - right), [np.abs(part).max() for part in parts]
    slack = ROUND_OFF * max(np.abs(left).max(), np.abs(right).max(), np.prod(sizes))
    lowest = np.linalg.eigvalsh(np.atleast_2d(gap))[0] if relation.startswith("succ") else gap.min()
    holds = {"eq": np.abs(gap).max() <= slack, "ge": lowest >= -slack, "succeq": lowest >= -slack}
    if not holds.get(relation, lowest > 0):
        raise DeriveError("the data contradict a declared hypothesis", name)


def _result(value: Array, axes: int, inputs: list[Array], name: str) -> Array:
    A = np.asarray(value, dtype=float)
    if not _is_finite(A):
        cause = "it overflows, divides by zero, or takes the root or logarithm of a negative number"
        raise DeriveError(f"the formula has no finite value here: {cause}", name)
    if axes == 0:
        return A.item()
    if not A.flags.writeable or any(np.may_share_memory(A, given) for given in inputs):
        A = A.copy()
    return A.ravel() if axes == 1 else A


def checked(axes: Any, /, **arguments: Argument) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Make generated source a function of users' data. `axes` counts the axes of each result."""
    names = ", ".join(arguments)

    def decorate(body: Callable[..., Array]) -> Callable[..., Array]:
        @wraps(body)
        def solver(*ordered: Any, **data: Any) -> Array:
            if len(ordered) > len(arguments) or data.keys() & list(arguments)[: len(ordered)]:
                raise DeriveError(f"too many arguments. The solver takes {names}")
            with np.errstate(all="ignore"):
                inputs = read_arguments(arguments, dict(zip(arguments, ordered), **data))
                try:
                    value = body(*inputs)
                except (ArithmeticError, ValueError) as error:
                    if isinstance(error, DeriveError):
                        raise
                    raise DeriveError(f"the formula has no value here: {error}", names) from None
            if isinstance(axes, tuple):
                return tuple(_result(part, count, inputs, names) for part, count in zip(value, axes))
            return _result(value, axes, inputs, names)

        return solver

    return decorate


def also(keyword: str, other: Callable[..., Array]) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Let a solver hand over to another when it is given a defined symbol in place of its parts."""
    return lambda usual: wraps(usual)(
        lambda *ordered, **data: (other if keyword in data else usual)(*ordered, **data)
    )
