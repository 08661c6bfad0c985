"""Terms in plain floating point, and finite differences: an oracle that shares no rule with derive."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy import special

from derive.terms import Term, args, head, shape

Values = dict[Term, np.ndarray]


def _product(*factors: np.ndarray) -> np.ndarray:
    scalars = math.prod(factor.item() for factor in factors if factor.size == 1)
    return scalars * reduce(np.matmul, [f for f in factors if f.size > 1] or [np.eye(1)])


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    return base**exponent if base.size == 1 else np.linalg.matrix_power(base, round(exponent.item()))


def _inverse(matrix: np.ndarray) -> np.ndarray:
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise np.linalg.LinAlgError
    return np.linalg.inv(matrix)


def _at(index: np.ndarray) -> int:
    return round(index.item()) - 1


def _block(width: np.ndarray, *cells: np.ndarray) -> np.ndarray:
    step = round(width.item())
    return np.block([list(cells[at : at + step]) for at in range(0, len(cells), step)])


_OPERATIONS: dict[str, Callable[..., object]] = {
    "add": lambda *parts: sum(parts),
    "mul": _product,
    "pow": _power,
    "transpose": np.transpose,
    "inverse": _inverse,
    "pinv": np.linalg.pinv,
    "trace": np.trace,
    "det": lambda a: np.linalg.det(a) * (np.linalg.matrix_rank(a) == len(a)),
    "norm": lambda a, p: np.linalg.norm(a.ravel(), p.item()),
    "hadamard": lambda *parts: math.prod(parts),
    "entrywise_pow": np.power,
    "diag": np.diagflat,
    "diagonal": np.diag,
    "entry": lambda a, *at: a.ravel()[_at(at[0])] if len(at) == 1 else a[_at(at[0]), _at(at[1])],
    "row": lambda a, i: a[_at(i)],
    "column": lambda a, j: a[:, _at(j)],
    "unit": lambda i, size: np.eye(round(size.item()))[_at(i)],
    "block": _block,
    "softmax": special.softmax,
    "logsumexp": special.logsumexp,
    "sigmoid": special.expit,
    "gamma": special.gamma,
    "factorial": lambda a: special.gamma(a + 1),
    "polygamma": lambda a, order: special.polygamma(round(order.item()), a),
    "relu": lambda a: np.maximum(a, 0),
    "step": lambda a: 1.0 * (a > 0),
    **{name: getattr(np, name) for name in ("exp", "log", "tanh", "sin", "cos", "abs", "sign")},
}


def value(term: Term, values: Values) -> np.ndarray:
    """A term's value as a 2-D array. The values give its symbols and its sizes."""
    name, operands = head(term), args(term)
    if term in values:
        return np.atleast_2d(values[term]).astype(float)
    if name in ("number", "pi"):
        return np.full((1, 1), float(term))
    rows, columns = (round(value(size, values).item()) for size in shape(term))
    if name in ("identity", "zero", "ones"):
        return np.eye(rows) if name == "identity" else np.full((rows, columns), float(name == "ones"))
    if name in ("sum", "product"):
        first, last = (round(value(limit, values).item()) for limit in operands[2:])
        parts = [value(operands[0], {**values, operands[1]: np.array(i)}) for i in range(first, last + 1)]
        return np.sum(parts, axis=0) if name == "sum" else np.prod(parts, axis=0)
    return np.reshape(_OPERATIONS[name](*(value(part, values) for part in operands)), (rows, columns))


def slopes(f: Term, x: Term, values: Values, step: float = 1e-4) -> np.ndarray:
    """Fourth-order central differences: a row for each entry of f, and a column for each entry of x."""
    point = value(x, values)

    def along(direction: np.ndarray) -> np.ndarray:
        near = [value(f, {**values, x: point + k * step * direction}).ravel() for k in (-2, -1, 1, 2)]
        return (near[0] - 8 * near[1] + 8 * near[2] - near[3]) / (12 * step)

    return np.column_stack([along(single.reshape(point.shape)) for single in np.eye(point.size)])
