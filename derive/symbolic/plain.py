"""A formula evaluated as it stands, with explicit inverses and none of the code that it checks."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from derive.errors import DeriveError
from derive.operations import where
from derive.operations.distributions import density
from derive.terms import OPERATIONS, Term, args, head, shape, zero


def _times(A: Any, B: Any) -> Any:
    return A * B if 1 in (A.size, B.size) else A @ B


def _power(A: Any, exponent: Any) -> Any:
    p = exponent.item()
    if A.size == 1:
        return A**p
    if p == int(p):
        return np.linalg.matrix_power(A, int(p))
    if not np.allclose(A, A.T, rtol=0, atol=1e-9 * np.abs(A).max()):
        raise DeriveError("only a symmetric matrix has a fractional power")
    values, vectors = np.linalg.eigh(A)
    values[(values < 0) & (values > -1e-9 * values.max())] = 0  # round-off
    return vectors @ np.diag(values**p) @ vectors.T


def _whole(number: Any) -> int:
    if number.item() != int(number.item()):
        raise DeriveError(f"an index or a size must be a whole number, not {number.item()}")
    return int(number.item())


def _at(index: Any) -> int:
    if _whole(index) < 1:
        raise DeriveError("indices count from 1")
    return _whole(index) - 1


def _block(width: Any, *cells: Any) -> Any:
    step = int(width.item())
    return np.block([list(cells[at : at + step]) for at in range(0, len(cells), step)])


def _compiled(source: str) -> Callable[..., Any]:
    """A record's own source as a function."""
    operands = (f"x[{at}]" for at in range(9))
    function: Callable[..., Any] = eval(
        "lambda *x: " + source.format(*operands), {"np": np, "special": special}
    )
    return function


VALUES: dict[str, Callable[..., Any]] = {
    **{name: _compiled(OPERATIONS[name].numpy) for name in where(lambda record: record.numpy)},
    "pi": lambda: np.pi,
    "infinity": lambda: np.inf,
    "add": lambda *parts: sum(parts),
    "mul": lambda *parts: reduce(_times, parts),
    "hadamard": lambda *parts: reduce(np.multiply, parts),
    "pow": _power,
    "entry": lambda A, i, j=None: A.ravel()[_at(i)] if j is None else A[_at(i), _at(j)],
    "row": lambda A, i: A[_at(i), :, None],
    "column": lambda A, j: A[:, _at(j), None],
    "member": lambda A, i: A[_at(i)],
    "unit": lambda i, size: np.eye(int(size.item()))[:, _at(i), None],
    "block": _block,
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
}
_CONSTANTS: dict[str, Callable[..., Any]] = {
    "identity": lambda size: np.eye(*size),
    "zero": np.zeros,
    "ones": np.ones,
}


EVALUATED = {"symbol", "number", "density", "sum", "product", *_CONSTANTS, *VALUES}
_OF_SCALARS = {"mul": "hadamard", "pow": "entrywise_pow"}  # so that an array may stand for many scalars


def _evaluate(term: Term, values: dict[Term, Any]) -> Any:
    if term not in values:
        name, operands = head(term), args(term)
        if name == "number":
            values[term] = float(term)
        elif name == "symbol":
            raise DeriveError(f"`{term}` must be among the arguments")
        elif name in _CONSTANTS:
            values[term] = _CONSTANTS[name]([_whole(_evaluate(size, values)) for size in shape(term)])
        elif name == "density":
            values[term] = _evaluate(density(*operands), values)
        elif name in ("sum", "product"):
            given = {key: value for key, value in values.items() if head(key) == "symbol"}
            first, last = (_whole(_evaluate(limit, values)) for limit in operands[2:])
            parts = [_evaluate(operands[0], {**given, operands[1]: i}) for i in range(first, last + 1)]
            empty = _evaluate(zero(shape(term)), values)
            values[term] = sum(parts, empty) if name == "sum" else np.prod(parts, axis=0)
        else:
            name = name if any(part.is_Matrix for part in operands) else _OF_SCALARS.get(name, name)
            values[term] = VALUES[name](*(_evaluate(operand, values) for operand in operands))
    return np.atleast_2d(np.asarray(values[term], dtype=float))


def plain_value(term: Term, values: dict[Term, Any]) -> Any:
    try:
        with np.errstate(all="ignore"):
            return _evaluate(term, dict(values))
    except (np.linalg.LinAlgError, IndexError) as error:
        raise DeriveError(f"plain NumPy cannot evaluate the formula on these data: {error}") from None


def relative_difference(ours: Any, plain: Any, floor: float = 0.0) -> float:
    """The largest difference, relative to the largest entry or to `floor` if that is larger."""
    gap, size = np.abs(np.ravel(ours) - np.ravel(plain)).max(), max(np.abs(ours).max(), floor)
    return float(gap / (size or 1)) if np.isfinite(gap) else np.inf
