"""Users' data as float64 arrays that meet the declarations."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from derive.errors import DeriveError
from derive.solvers.kernels.operators import Array, is_finite
from derive.solvers.kernels.properties import TESTS


class Size(NamedTuple):
    """How a size such as 2 n + 1 or m n follows from others."""

    text: str
    terms: dict[tuple[str, ...], int]  # the coefficient of each product of sizes


class Argument(NamedTuple):
    sizes: tuple[Any, ...]  # each a number, a name such as "n + 1", or None for any. A scalar has none
    properties: tuple[str, ...] = ()
    implied: tuple[str, ...] = ()  # the properties that a factorisation tests anyway
    absent: str = "error"  # or "zero", or "measured" from an array, or "ignored" if only a check needs it


def _numbers(value: Any, name: str) -> Array:
    try:
        A = np.asarray(value)
        if A.dtype.kind not in "fiubO" or (A is not value and np.ma.is_masked(value)):
            raise TypeError
        A = A.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DeriveError("it must be a dense array of real numbers, with none missing", name) from None
    if not A.size:
        raise DeriveError("it is empty", name)
    if not is_finite(A):
        raise DeriveError("it holds NaN or infinity. Drop or fill in the missing values", name)
    return A if A.flags.forc else A.copy()


def _shaped(A: Array, name: str, wanted: tuple[Any, ...], sizes: dict[str, tuple[Any, str]]) -> Array:
    given = A.shape
    if not wanted and A.size == 1:
        A = A.ravel()[0]
        known, source = sizes.setdefault(name, (A, name))
        if known != A:
            raise DeriveError(f"it is {A:g}, but {source} has {name} = {known}", name)
        return A
    if A.ndim == len(wanted) - 1 and 1 in wanted[-2:]:
        A = A[..., None] if wanted[-1] == 1 else A[..., None, :]
    fits, clash = A.ndim == len(wanted), ""
    for size, actual in zip(wanted, A.shape) if fits else ():
        if isinstance(size, str):
            known, source = sizes.setdefault(size, (actual, name))
            if known != actual:
                fits, clash = False, f", and {source} has {size} = {known:g}"
        elif size not in (None, actual):
            fits = False
    if not fits:
        declared = " x ".join(str(size or "any") for size in wanted) or "a scalar"
        raise DeriveError(f"it must be {declared}, but has shape {given}{clash}", name)
    return A


def _solve_sizes(sums: list[Size], sizes: dict[str, tuple[Any, str]]) -> None:
    """Find n from an axis of length n + 1, and see that all such axes agree."""
    for text, terms in sums * len(sums):
        names = dict.fromkeys(name for term in terms for name in term)
        unknown = [name for name in names if name not in sizes]
        if text not in sizes or len(unknown) > 1:
            continue
        length, source = sizes[text]
        gap = np.poly1d(-length)  # in the unknown
        for term, times in terms.items():
            gap += times * prod(sizes[name][0] if name in sizes else np.poly1d([1, 0]) for name in term)
        candidates = np.rint(gap.roots.real) if unknown else [0]
        if not (found := [int(value) for value in candidates if value >= 0 and gap(value) == 0]):
            others = "".join(f", and {sizes[n][1]} has {n} = {sizes[n][0]:g}" for n in names if n in sizes)
            raise DeriveError(f"{text} cannot be {length}{others}", source)
        sizes.update(dict.fromkeys(unknown, (found[0], source)))


def require(A: Array, properties: tuple[str, ...], name: str) -> None:
    for quality in properties:
        if not all(map(TESTS[quality], A if A.ndim == 3 else [np.atleast_2d(A)])):
            raise DeriveError(f'the data contradict its declaration, "{quality}"', name)


def taken(arguments: dict[str, Argument]) -> str:
    return ", ".join(name for name, argument in arguments.items() if argument.absent != "ignored")


def read_arguments(
    arguments: dict[str, Argument], sums: list[Size], data: dict[str, Any]
) -> dict[str, Array]:
    """The value of each argument and each size, once the data are seen to meet the declarations."""
    if not data.keys() <= arguments.keys():
        unknown = min(data.keys() - arguments.keys())
        raise DeriveError(f"there is no such argument. The solver takes {taken(arguments)}", unknown)
    sizes: dict[str, tuple[Any, str]] = {}  # each with the argument that gave it
    values = {}
    for name, (wanted, properties, _, _) in arguments.items():
        if name in data:
            values[name] = _shaped(_numbers(data[name], name), name, wanted, sizes)
            if properties:
                require(values[name], properties, name)
    if sums:
        _solve_sizes(sums, sizes)
    for name, (length, _) in sizes.items():
        values[name] = length
    for name, (wanted, _, _, absent) in arguments.items() if len(data) < len(arguments) else ():
        if name not in values and absent == "zero":
            values[name] = np.zeros([values.get(size, size) for size in wanted])
        elif name not in values and absent != "ignored":
            raise DeriveError(f"this argument is missing. The solver takes {taken(arguments)}", name)
    return values
