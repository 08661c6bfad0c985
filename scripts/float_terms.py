"""Values and finite differences in floating point: an oracle that shares no rule with what it checks."""

import numpy as np
from scipy import special

from derive.symbolic.plain import VALUES
from derive.terms import Term, args, head, shape

Values = dict[Term, np.ndarray]


def _inverse(matrix: np.ndarray) -> np.ndarray:
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise np.linalg.LinAlgError
    return np.linalg.inv(matrix)


# Plain NumPy, but exact about singular matrices and safe from overflow, so that any random term will do.
_OPERATIONS = VALUES | {
    "inverse": _inverse,
    "det": lambda a: np.linalg.det(a) * (np.linalg.matrix_rank(a) == len(a)),
    "softmax": special.softmax,
    "logsumexp": special.logsumexp,
    "sigmoid": special.expit,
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
    found = _OPERATIONS[name](*(value(part, values) for part in operands))
    return np.reshape(found, (rows, columns)).astype(float)


def slopes(f: Term, x: Term, values: Values, step: float = 1e-4) -> np.ndarray:
    """Fourth-order central differences: a row for each entry of f, and a column for each entry of x."""
    point = value(x, values)

    def along(direction: np.ndarray) -> np.ndarray:
        near = [value(f, {**values, x: point + k * step * direction}).ravel() for k in (-2, -1, 1, 2)]
        return (near[0] - 8 * near[1] + 8 * near[2] - near[3]) / (12 * step)

    return np.column_stack([along(single.reshape(point.shape)) for single in np.eye(point.size)])
