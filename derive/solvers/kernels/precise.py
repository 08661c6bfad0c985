"""A formula evaluated as it stands, with as many digits as it takes."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Overflow, getcontext, localcontext
from functools import reduce
from itertools import count
from math import prod
from typing import Any, TypeAlias

import numpy as np

from derive.solvers.kernels.decimals import (
    ZERO,
    TooFewDigits,
    circle,
    constant,
    eigen,
    inverted,
    log_gamma,
    noise,
    pseudoinverted,
    row_reduced,
    settled,
    shaken,
    sine,
)
from derive.solvers.kernels.factorisations import is_symmetric
from derive.solvers.kernels.functions import eigenvalues, position, singular_values
from derive.solvers.kernels.operators import Array
from derive.solvers.kernels.properties import fails
from derive.solvers.kernels.scaling import BALANCED, root_mean_square, spread

# Each step is an operation and the positions of its operands. The last holds the results.
Formula: TypeAlias = tuple[tuple[Any, ...], ...]
QUICK, PATIENT = 2e5, 3e7  # budgets in multiplications: about 30 ms and 5 s


class OverBudget(Exception):
    """The work is more than the budget, or an operation has no precise form."""


def _each(function: Callable[..., Any], A: Array) -> Array:
    return np.frompyfunc(function, 1, 1)(A)


def _log(A: Array) -> Array:
    return _each(Decimal.ln, settled(A))


def _whole(A: Array) -> int:
    return int(round(A[0].item()))


def _at(A: Array, *indices: Array) -> Array:
    places = (position(float(index[0].item()), size) for index, size in zip(indices, A.shape[1:]))
    return A[(slice(None), *places)]


def _total(A: Array, axis: Any = (1, 2)) -> Array:
    return A.sum(axis, keepdims=True)


def _logsumexp(A: Array, axis: Any = (1, 2)) -> Array:
    top = A.max(axis, keepdims=True)
    return top + _log(_total(np.exp(A - top), axis))


def _softmax(A: Array, axis: Any = (1, 2)) -> Array:
    return (powers := np.exp(A - A.max(axis, keepdims=True))) / _total(powers, axis)


def _logaddexp(A: Array, B: Array) -> Array:
    small = np.exp(-abs(A - B))
    return np.maximum(A, B) + np.where(small * small + 1 == 1, small - small * small / 2, _log(1 + small))


def _sigmoid(A: Array) -> Array:
    return np.where(A < 0, small := np.exp(-abs(A)), 1) / (1 + small)


def _entrywise_power(A: Array, p: Array) -> Array:
    if p[0].item() % 1:
        return np.sqrt(settled(A)) if p[0].item() == 0.5 else settled(A) ** p
    return (
        (A if p[0].item() > 0 else settled(A)) ** p[0] if p[0].item() else constant(np.ones(A.shape[1:]), A)
    )


def _matrix_power(A: Array, p: Array) -> Array:
    if not p[0].item() % 1:
        base = A if _whole(p) >= 0 else inverted(A)
        return constant(0, A) + np.stack([np.linalg.matrix_power(copy, abs(_whole(p))) for copy in base])
    if not is_symmetric(settled(A)[0].astype(float)):
        raise OverBudget
    values, vectors = eigen(A)
    return vectors * values**p @ vectors.mT


def _p_norm(A: Array, p: Array) -> Array:
    if p[0].item().is_infinite():
        return abs(A).max((1, 2), keepdims=True)
    return _entrywise_power(_total(_entrywise_power(abs(A), p)), 1 / p)


def _gamma(A: Array) -> Array:
    """With Euler's reflection below zero."""
    pi, mirrored = circle(getcontext().prec), np.exp(_each(log_gamma, np.where(A > 0, A, 1 - A)))
    return np.where(A > 0, mirrored, pi / settled(np.where(A > 0, A, _each(sine, pi * A))) / mirrored)


def _in_floats(function: Callable[..., Array], *operands: Array) -> Array:
    value = function(*(settled(A)[0].astype(float) for A in operands))
    return constant(0, operands[0]) + _each(Decimal, np.atleast_2d(value))


def _eigenvalues(A: Array) -> Array:
    return _in_floats(eigenvalues, A) if settled(A - A.mT)[0].any() else eigen(A)[0].mT[:, ::-1]


OPERATIONS: dict[str, Callable[..., Array]] = {
    "add": lambda *parts: sum(parts),
    "hadamard": lambda *parts: prod(parts),
    "transpose": lambda A: A.mT,
    "pow": _matrix_power,
    "entrywise_pow": _entrywise_power,
    "inverse": inverted,
    "pinv": pseudoinverted,
    "det": lambda A: row_reduced(A, A.shape[2])[2],
    "det sign": lambda A: constant(np.sign(row_reduced(A, A.shape[2])[2][0]), A),
    "rank": lambda A: constant(len(row_reduced(A, A.shape[2])[1]), A),
    "norm": _p_norm,
    "spectral_norm": lambda A: np.sqrt(eigen(A.mT @ A)[0][:, :, -1:]),
    "eigenvalues": _eigenvalues,
    "trace": lambda A: A.trace(0, 1, 2)[:, None, None],
    "diagonal": lambda A: A.diagonal(0, 1, 2)[:, :, None],
    "diag": lambda v: v * constant(np.eye(v[0].size), v),
    "identity": lambda n, _: constant(np.eye(_whole(n)), n),
    "zero": lambda m, n: constant(np.zeros((_whole(m), _whole(n))), n),
    "ones": lambda m, n: constant(np.ones((_whole(m), _whole(n))), n),
    "unit": lambda i, n: _at(constant(np.eye(_whole(n)), n), i)[:, :, None],
    "entry": lambda A, *at: _at(A if at[1:] else A.reshape(len(A), -1), *at)[:, None, None],
    "row": lambda A, i: _at(A, i)[:, :, None],
    "column": lambda A, j: _at(A.mT, j)[:, :, None],
    "member": _at,
    "block": lambda n, *cells: np.block(
        [[*cells[k : k + _whole(n)]] for k in range(0, len(cells), _whole(n))]
    ),
    "abs": abs,
    "relu": lambda A: np.maximum(A, ZERO),
    "sign": lambda A: constant(np.sign(settled(A)[0]), A),
    "step": lambda A: constant(settled(A)[0] > 0, A),
    "exp": np.exp,
    "log": _log,
    "sigmoid": _sigmoid,
    "logaddexp": _logaddexp,
    "log sigmoid": lambda A: -_logaddexp(0 * A, -A),
    "log softmax": lambda A: A - _logsumexp(A),
    "log gamma": lambda A: _each(log_gamma, A) if (A > 0).all() else _log(_gamma(A)),
    "tanh": lambda A: _sigmoid(2 * A) - _sigmoid(-2 * A),
    "softmax": _softmax,
    "logsumexp": _logsumexp,
    "softmax of rows": lambda A: _softmax(A, 2),
    "logsumexp of rows": lambda A: _logsumexp(A, 2),
    "sin": lambda A: _each(sine, A),
    "cos": lambda A: _each(sine, A + circle(getcontext().prec) / 2),
    "gamma": _gamma,
    "factorial": lambda A: _gamma(A + 1),
    "singular values": lambda *parts: _in_floats(singular_values, *parts),
}
# The work for each entry, in multiplications, where it is more than a few. Elimination's grows with the size.
_ELIMINATIONS = {
    "inverse": 4,
    "det": 2,
    "det sign": 2,
    "rank": 2,
    "pinv": 8,
    "pow": 40,
    "spectral_norm": 40,
    "eigenvalues": 40,
}
_FUNCTIONS = ("exp", "log", "sigmoid", "tanh", "softmax", "sin", "cos", "gamma", "factorial")
_EXACT = {"transpose", "rank", "diagonal", "diag", "identity", "zero", "ones", "unit", "entry", "row",
          "column", "member", "block", "abs", "relu", "sign", "det sign", "step", "fails"}  # fmt: skip


class _Evaluation:
    def __init__(self, formula: Formula, data: dict[str, Array], budget: float) -> None:
        self.formula, self.data, self.budget, self.count = formula, data, budget, count(100)
        self.like = range(4 if any(step[0] in _ELIMINATIONS for step in formula) else 2)

    def spend(self, work: float) -> None:
        self.budget -= len(self.like) * work * (1 + (getcontext().prec / 130) ** 2)
        if self.budget < 0:
            raise OverBudget

    def read(self, name: str) -> Array:
        A = np.atleast_2d(self.data[name]).astype(float)
        self.spend(10 * A.size)
        # Among rows and columns that are alike in size, an entry of 1e-17 is a zero with round-off.
        alike = A.ndim == 2 and min(A.shape) > 1 and spread(A) < BALANCED
        exact, size = (
            _each(Decimal, A),
            _each(Decimal, np.maximum(abs(A), alike * root_mean_square(A) * (A != 0))),
        )
        return np.stack(
            [exact, exact, *(exact + size * noise(A, next(self.count), -16) for _ in self.like[2:])]
        )

    def multiplied(self, parts: list[Array]) -> Array:
        """The cheapest pair first."""
        chain = [A for A in parts if A[0].size > 1]
        while len(chain) > 1:
            work, at = min((A.shape[1] * B[0].size, at) for at, (A, B) in enumerate(zip(chain, chain[1:])))
            self.spend(work)
            chain[at : at + 2] = [chain[at] @ chain[at + 1]]
        return prod([A for A in parts if A[0].size == 1] + chain)

    def looped(self, name: str, known: dict[int, Array], body: int, index: int, *ends: int) -> Array:
        varying = {index}
        for at, (_, *operands) in enumerate(self.formula):
            varying |= {at} if varying.intersection(operands) else set()
        start, stop, *size = (self.value(end, known) for end in ends)
        total = constant(np.full(list(map(_whole, size)), name == "product"), start)
        for i in range(_whole(start), _whole(stop) + 1):
            known = {at: A for at, A in known.items() if at not in varying} | {index: constant(i, self.like)}
            total = (np.add if name == "sum" else np.multiply)(total, self.value(body, known))
        return total

    def computed(self, name: str, operands: list[Any], known: dict[int, Array]) -> Array:
        if name == "symbol":
            return self.read(*operands)
        if name in ("number", "pi"):
            number = (
                reduce(Decimal.__truediv__, map(Decimal, operands)) if operands else circle(getcontext().prec)
            )
            return constant(0, self.like) + number
        if name in ("sum", "product"):
            return self.looped(name, known, *operands)
        parts = [self.value(at, known) if isinstance(at, int) else at for at in operands]
        if name == "mul":
            return self.multiplied(parts)
        if name == "fails":
            return _in_floats(lambda *arrays: fails(parts[0], *arrays), *parts[1:])
        if name == "linear":  # the source in an operation's record, which only adds, multiplies and moves
            self.spend(50 + prod(A[0].size for A in parts[1:]))
            return np.stack([eval(parts[0], {"np": np, "x": copies}) for copies in zip(*parts[1:])])
        if name not in OPERATIONS:
            raise OverBudget
        size = [_whole(n) for n in parts] if name in ("identity", "zero", "ones") else parts[0].shape[1:]
        each = _ELIMINATIONS.get(name, 0) * min(size) + (max(size) if name == "diag" else 2)
        if name.startswith(_FUNCTIONS) or (name in ("entrywise_pow", "norm") and parts[1][0].item() % 1):
            each = (30 if name.endswith(("gamma", "factorial")) else 4) * getcontext().prec
        self.spend(50 + (0 if name in ("entry", "row", "member") else prod(size) * each))
        return OPERATIONS[name](*parts)

    def value(self, at: int, known: dict[int, Array]) -> Array:
        if at not in known:
            name, *operands = self.formula[at]
            A = self.computed(name, operands, known)
            known[at] = A if name in _EXACT else shaken(A, next(self.count))
        return known[at]


def precise_values(formula: Formula, data: dict[str, Array], budget: float) -> list[Array] | None:
    """The results rounded to floats, or None if they would take more multiplications than the budget."""
    evaluation = _Evaluation(formula, data, budget)
    sizes = [np.shape(data[step[1]]) or (1,) for step in formula if step[0] == "symbol" and step[1] in data]
    copies = len(evaluation.like)
    if not formula or copies * sum(prod(size) * (10 + min(size) * (copies > 2)) for size in sizes) > budget:
        return None
    for digits in (60, 150, 450, 1500):
        with localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Overflow])):
            known: dict[int, Array] = {}
            try:
                return [settled(evaluation.value(at, known))[0].astype(float) for at in formula[-1][1:]]
            except TooFewDigits:
                continue
            except OverBudget:
                break
    return None
