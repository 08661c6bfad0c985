"""What a function from `sympy.lambdify` runs: it checks the arrays against the shapes, and evaluates."""

import pickle
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np

from derive.errors import DeriveError, ShapeError
from derive.operations import DERIVATIVES
from derive.symbolic.calculus import refusal, without_derivatives
from derive.symbolic.plain import EVALUATED, plain_value
from derive.terms import ONE, Context, Term, args, describe, free_symbols, head, operation, shape, subterms

_ON_ARRAYS = ("symbol", "number", "pi", "add", "mul", "pow", "eq", "ge", "gt")  # besides the entrywise ones


def _name(symbol: Term) -> str:
    return normalize("NFKC", str(symbol))  # as Python reads it


def formulas(term: Term, context: Context, given: Collection[str] = ()) -> tuple[Term, ...]:
    """The term written out, or a distribution's parameters. A defined symbol that is given stays."""
    moving = [
        s for p in subterms(context.unfold(term)) if head(p) in DERIVATIVES for s in free_symbols(p.args[1])
    ]
    held = [s for s in context.definitions if _name(s) in given and not context.unfold(s).has(*moving)]
    whole = without_derivatives(term, context.without(held))
    results = args(whole) if operation(whole).role == "distribution" else (whole,)
    parts = [part for result in results for part in subterms(result)]
    laws = {part.args[0] for part in parts if head(part) == "density"}
    for part in parts:
        if head(part) not in EVALUATED and part not in laws:
            raise refusal(part, "numeric value")
    return results


@lru_cache(maxsize=256)
def _plan(stored: bytes, given: tuple[str, ...]) -> tuple[Any, ...]:
    term, context, is_inside, is_matrix = pickle.loads(stored)
    results = formulas(term, context, given)
    parts = [part for result in results for part in subterms(result)]
    symbols = [symbol for result in results for symbol in free_symbols(result)]
    symbols += [symbol for part in parts for size in shape(part) for symbol in free_symbols(size)]
    families = {part.args[0] for part in parts if head(part) == "member"}
    is_entrywise = not any(
        p.is_Matrix or not (head(p) in _ON_ARRAYS or operation(p).entrywise) for p in parts
    )
    names = {symbol: _name(symbol) for symbol in symbols if _name(symbol) in given}
    return results, names, families, is_entrywise, is_inside, is_matrix, operation(context.unfold(term)).role


def _fitted(arrays: dict[Term, Any], families: set[Term], is_inside: bool) -> dict[Term, Any]:
    """The values of the symbols and of the sizes. Inside SymPy's own source a 1-D array would broadcast."""
    values, lengths = {}, []
    for symbol, array in arrays.items():
        is_family = symbol in families
        if symbol.is_Matrix and ONE in shape(symbol) and array.ndim == 1 + is_family and not is_inside:
            array = np.expand_dims(array, -1 if shape(symbol)[1] is ONE else -2)
        if array.ndim != 2 + is_family if symbol.is_Matrix else array.size != 1 and not is_family:
            raise ShapeError(
                f"`{symbol}` is {describe(shape(symbol))}, but its array has the shape {array.shape}"
            )
        values[symbol] = array
        lengths += [(symbol, *pair) for pair in zip(shape(symbol), array.shape[-2:]) if symbol.is_Matrix]
    for _, size, length in lengths:
        if not size.is_number and (
            size.is_Symbol or not size.free_symbols <= {*values, *(n for _, n, _ in lengths)}
        ):
            values.setdefault(size, length)
    for symbol, size, length in lengths:
        if (wanted := plain_value(size, values).item()) != length:
            raise ShapeError(
                f"`{symbol}` is {describe(shape(symbol))} with {size} = {wanted:g}, "
                f"but its array has the shape {arrays[symbol].shape}"
            )
    return values


def _derive_value(stored: bytes, scope: Callable[[], object]) -> Any:
    given = dict(zip(scope.__code__.co_freevars, scope.__closure__ or ()))
    results, names, families, is_entrywise, is_inside, is_matrix, role = _plan(stored, tuple(given))
    if any(np.iscomplexobj(given[name].cell_contents) for name in names.values()):
        raise DeriveError("the data must be real")
    arrays = {symbol: np.asarray(given[name].cell_contents, dtype=float) for symbol, name in names.items()}
    size = np.broadcast_shapes(*(array.shape for array in arrays.values())) if is_entrywise else ()
    values = arrays if is_entrywise else _fitted(arrays, families, is_inside)
    is_flat = any(symbol.is_Matrix and array.ndim == 1 for symbol, array in arrays.items())
    found = []
    for result in results:
        value = plain_value(result, values).astype(bool if role == "claim" else float)
        if is_entrywise:
            value = np.broadcast_to(value, np.broadcast_shapes(value.shape, size)).reshape(size).copy()[()]
        elif not (sides := result.args[0] if role == "claim" else result).is_Matrix:
            value = value if is_matrix and is_inside else value[0, 0]
        elif is_flat and ONE in shape(sides):
            value = value.ravel()
        found.append(value)
    return tuple(found) if role == "distribution" else found[0]
