"""What a function from `sympy.lambdify` runs: it checks the arrays against the shapes, and evaluates."""

import pickle
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import sympy

from derive.errors import DeriveError, ShapeError
from derive.operations import DERIVATIVES
from derive.symbolic.calculus import parts, refusal, without_derivatives
from derive.symbolic.plain import EVALUATED, plain_value
from derive.terms import (
    ONE,
    SCALAR,
    Context,
    Term,
    args,
    describe,
    free_symbols,
    head,
    operation,
    shape,
    subterms,
)

_ON_ARRAYS = ("symbol", "number", "pi", "add", "mul", "pow", "eq", "ge", "gt")  # besides the entrywise ones


def _name(symbol: Term) -> str:
    return normalize("NFKC", str(symbol))  # as Python reads it


def _has_parts(term: Term) -> bool:
    return operation(term).role == "distribution" or isinstance(term, sympy.Tuple)


def formulas(term: Term, context: Context, given: Collection[str] = ()) -> tuple[Term, ...]:
    """The term written out, or its several parts. A defined symbol that is given stays."""
    moving = [
        s for p in subterms(context.unfold(term)) if head(p) in DERIVATIVES for s in free_symbols(p.args[1])
    ]
    held = [s for s in context.definitions if _name(s) in given and not context.unfold(s).has(*moving)]
    whole = without_derivatives(term, context.without(held))
    results = args(whole) if _has_parts(whole) else (whole,)
    for part in (part for result in results for part in parts(result)):
        if head(part) not in EVALUATED:
            raise refusal(part, "numeric value")
    return results


class _Plan(NamedTuple):
    results: tuple[Term, ...]
    names: dict[Term, str]  # of the arguments that are used
    families: set[Term]  # whose arrays have an axis more
    is_entrywise: bool  # whether an array may stand for many scalars
    has_parts: bool


@lru_cache(maxsize=256)
def _plan(stored: bytes, given: tuple[str, ...]) -> _Plan:
    term, context = pickle.loads(stored)
    results = formulas(term, context, given)
    inside = [part for result in results for part in subterms(result)]
    symbols = [symbol for result in results for symbol in free_symbols(result)]
    symbols += [symbol for part in inside for size in shape(part) for symbol in free_symbols(size)]
    return _Plan(
        results,
        {symbol: _name(symbol) for symbol in symbols if _name(symbol) in given},
        {part.args[0] for part in inside if head(part) == "member"},
        not any(p.is_Matrix or not (head(p) in _ON_ARRAYS or operation(p).entrywise) for p in inside),
        _has_parts(context.unfold(term)),
    )


def _misfit(symbol: Term, array: Any, known: str = "") -> ShapeError:
    return ShapeError(
        f"`{symbol}` is {describe(shape(symbol))}{known}, but its array has the shape {array.shape}"
    )


def _fitted(arrays: dict[Term, Any], families: set[Term], is_inside: bool) -> dict[Term, Any]:
    """The values of the symbols and of the sizes. Inside SymPy's own source a 1-D array would broadcast."""
    values, lengths = {}, []
    for symbol, array in arrays.items():
        is_family = symbol in families
        if symbol.is_Matrix and ONE in shape(symbol) and array.ndim == 1 + is_family and not is_inside:
            array = np.expand_dims(array, -1 if shape(symbol)[1] is ONE else -2)
        if array.ndim != 2 + is_family if symbol.is_Matrix else array.size != 1 and not is_family:
            raise _misfit(symbol, array)
        values[symbol] = array
        lengths += [(symbol, *pair) for pair in zip(shape(symbol), array.shape[-2:]) if symbol.is_Matrix]
    for _, size, length in lengths:
        if not size.is_number and (
            size.is_Symbol or not size.free_symbols <= {*values, *(n for _, n, _ in lengths)}
        ):
            values.setdefault(size, length)
    for symbol, size, length in lengths:
        if (wanted := plain_value(size, values).item()) != length:
            raise _misfit(symbol, arrays[symbol], "" if size.is_number else f" with {size} = {wanted:g}")
    return values


def _derive_value(stored: bytes, scope: Callable[[], object], is_inside: bool, is_matrix: bool) -> Any:
    given = {
        name: cell.cell_contents for name, cell in zip(scope.__code__.co_freevars, scope.__closure__ or ())
    }
    plan = _plan(stored, tuple(given))
    if any(np.iscomplexobj(given[name]) for name in plan.names.values()):
        raise DeriveError("the data must be real")
    arrays = {symbol: np.asarray(given[name], dtype=float) for symbol, name in plan.names.items()}
    values = arrays if plan.is_entrywise else _fitted(arrays, plan.families, is_inside)
    is_flat = any(symbol.is_Matrix and array.ndim == 1 for symbol, array in arrays.items())

    def value(result: Term) -> Any:
        is_claim = operation(result).role == "claim"
        found = plain_value(result, values).astype(bool if is_claim else float)
        if plan.is_entrywise:
            return found.reshape(np.broadcast_shapes(*(a.shape for s, a in arrays.items() if result.has(s))))[
                ()
            ]
        if (size := shape(result.args[0] if is_claim else result)) == SCALAR:
            return found if is_matrix and is_inside else found[0, 0]
        return found.ravel() if is_flat and ONE in size else found

    return tuple(map(value, plan.results)) if plan.has_parts else value(plan.results[0])
