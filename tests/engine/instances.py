"""NumPy values that meet a context's declarations, for checking a derivation without the judge."""

import inspect

import numpy as np

from derive.operations import CLAIMS
from derive.reader import read, read_given
from derive.terms import head, shape
from scripts.float_terms import value

SIZES = {"m": 5, "n": 3, "k": 2, "p": 4}


def lines(given):
    return [line.strip() for line in given.split(";")]


def draw(size, properties, rng):
    matrix = rng.normal(size=size)
    if "positive definite" in properties and size != (1, 1) and "diagonal" not in properties:
        return matrix @ matrix.T + np.eye(size[0])
    if "orthonormal columns" in properties:
        return np.linalg.qr(matrix)[0]
    if "symmetric" in properties:
        matrix = matrix + matrix.T
    if "positive" in properties:
        matrix = abs(matrix) + 0.5
    if "upper triangular" in properties:
        matrix = np.triu(matrix)
    if "lower triangular" in properties:
        matrix = np.tril(matrix)
    if "rank deficient" in properties:
        matrix[:, -1] = matrix[:, 0] - 2 * matrix[:, 1]
    return matrix


class Instance:
    def __init__(self, context, seed=0, **fixed):
        self.context, rng = context, np.random.default_rng(seed)
        self.values = {context.symbols[name]: size for name, size in SIZES.items() if name in context.symbols}
        for name, symbol in context.symbols.items():
            if symbol not in self.values and symbol not in context.definitions:
                size = tuple(int(self(length).item()) for length in shape(symbol))
                self.values[symbol] = fixed.get(name, draw(size, context.declared(symbol), rng))

    def __call__(self, term):
        term = read(term, self.context) if isinstance(term, str) else term
        return value(self.context.unfold(term), self.values)

    def __setitem__(self, name, array):
        self.values[self.context.symbols[name]] = array


def close(left, right):
    return np.allclose(left, right, rtol=1e-7, atol=1e-8)


def keeps_values(working, instance=None):
    """Whether each `=` joins lines of the same value."""
    at = instance or Instance(working.context)
    pairs = [
        (before.expr, step) for before, step in zip(working.steps, working.steps[1:]) if step.kind == "equal"
    ]
    return all(
        close(at(line if step.left is None else step.left), at(step.expr))
        for line, step in pairs
        if head(line) not in CLAIMS or step.left is not None
    )


def problem(text, given):
    context = read_given(lines(given))
    return read(text, context), context


def solved(derivation, data):
    """The result's value, from as much of the data as its solver takes."""
    solver = derivation.solver()
    return solver(**{name: data[name] for name in inspect.signature(solver).parameters if name in data})
