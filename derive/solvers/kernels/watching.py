"""Generated source run one operation at a time, to estimate its round-off or to see how round-off moves it."""

import operator
from collections.abc import Callable
from functools import partial
from math import inf, prod
from types import CodeType, FunctionType, GeneratorType
from typing import Any

import numpy as np

from derive.solvers.kernels.operators import EPSILON, Array, Operator, is_finite
from derive.solvers.kernels.scaling import BALANCED, root_mean_square, spread

# Operations by name. The exact ones round nothing, and the rounded ones keep each entry's relative error.
EXACT = {"abs", "atleast_2d", "block", "entry", "eye", "getitem", "heaviside", "int", "maximum", "member",
         "neg", "ones", "range", "row", "sign", "unit", "zeros"}  # fmt: skip
ROUNDED = {"mul", "truediv", "pow", "sqrt", "norm", "reciprocal", "pseudo_reciprocal"}
SUMS = {"add", "sub"}
PRODUCTS = {"matmul", "product", "trace", "diagonal", "gram", "sandwich"}
UNDERFLOW = 1e-300
_RANDOM = np.random.default_rng(0).uniform(-1, 1, 4099)
_NOISE = _RANDOM + np.sign(_RANDOM)


def _overloaded(kind: type) -> type:
    for name in ["add", "sub", "mul", "truediv", "pow", "matmul", "neg", "getitem"]:
        function = getattr(operator, name)
        setattr(kind, f"__{name}__", lambda *parts, n=name, f=function: parts[0]._apply(n, f, *parts))
        setattr(kind, f"__r{name}__", lambda *parts, n=name, f=function: parts[0]._apply(n, f, *parts[::-1]))
    return kind


@_overloaded
class Watched:
    """A value, function or module in generated source. Each operation on it goes through `step`.

    `loss` is its relative error in units of round-off, which is 0 for data.
    """

    __slots__ = ("value", "step", "loss", "fit")
    __array_ufunc__ = None

    def __init__(
        self, value: Any, step: Callable[..., "Watched"], loss: float = 0.0, fit: Any = None
    ) -> None:
        self.value, self.step, self.loss, self.fit = value, step, loss, fit

    def __getattr__(self, name: str) -> Any:
        if name == "item":
            return lambda: Watched(self.value.ravel()[0], self.step, self.loss)
        if name in ("sum", "solve", "gram", "basis", "log_det"):
            return partial(self._apply, name, lambda owner, *rest: getattr(owner, name)(*rest), self)
        return Watched(getattr(self.value, name), self.step, self.loss)

    def __call__(self, *operands: Any, **options: Any) -> "Watched":
        return self._apply(self.value.__name__, self.value, *operands, **options)

    def _apply(self, name: str, function: Any, /, *operands: Any, **options: Any) -> "Watched":
        watched: list[Watched] = []
        plain = [_unwrapped(operand, watched) for operand in operands]
        if options:
            function = partial(function, **{key: _unwrapped(v, watched) for key, v in options.items()})
        return self.step(name, function, plain, watched)

    def __index__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __iter__(self) -> Any:
        return (Watched(part, self.step, self.loss) for part in self.value)


def _unwrapped(operand: Any, watched: list[Watched]) -> Any:
    if type(operand) is Watched:
        watched.append(operand)
        return operand.value
    if type(operand) in (list, tuple, GeneratorType):
        return (tuple if type(operand) is tuple else list)(_unwrapped(part, watched) for part in operand)
    return operand


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if type(inner) is CodeType))


def watch(body: Any, step: Callable[..., Watched]) -> Callable[..., list[Watched]]:
    """The same source on watched values. It gives a list of its results."""
    scope = {
        name: Watched(body.__globals__[name], step)
        for name in _names(body.__code__) & body.__globals__.keys()
    }
    function = FunctionType(body.__code__, scope)

    def run(inputs: list[Array]) -> list[Watched]:
        found = function(*[Watched(value, step) for value in inputs])
        return [
            p if type(p) is Watched else Watched(p, step)
            for p in (found if type(found) is tuple else [found])
        ]

    return run


def _is_float(value: Any) -> bool:
    return isinstance(value, (np.ndarray, float))


def estimated(name: str, function: Any, operands: list[Any], watched: list[Watched]) -> Watched:
    """A step that refuses overflow, and estimates the loss. Where it has no estimate, the loss is infinite."""
    value, loss = function(*operands), max([part.loss for part in watched], default=0.0)
    if isinstance(value, Operator) or not _is_float(value):
        return Watched(value, estimated, loss)
    result = value if np.ndim(value) == 2 else np.atleast_2d(value)
    if not is_finite(result):
        raise FloatingPointError
    if name in EXACT or loss == inf:
        return Watched(value, estimated, loss)
    fit = operands[0] if name == "solve" and not loss else None
    return Watched(value, estimated, max(loss, 1) * _magnification(name, result, operands), fit)


def _magnification(name: str, result: Array, operands: list[Any]) -> float:
    """How far a step magnifies relative errors: by cancellation, by conditioning, and in its small entries."""
    if name == "basis":
        return float(operands[0].growth)
    result = result * operands[0].units if name == "solve" else result
    size = root_mean_square(result)
    if not 1e-100 < size < 1e100:
        return inf
    if name == "solve":
        growth = operands[0].growth
    elif name in SUMS:
        growth = sum(root_mean_square(np.atleast_2d(part)) for part in operands) / size
    elif (
        name in PRODUCTS and len(pair := operands * (1 + (name == "gram"))) == 2 and all(map(_is_float, pair))
    ):
        growth = (
            prod(map(root_mean_square, pair)) * (pair[0].size * pair[1].size / result.size) ** 0.25 / size
        )
    elif name == "sandwich":
        growth = operands[1].growth
    else:
        growth = 1 if name in ROUNDED else inf
    return float(max(growth, 1) * max(spread(result) / BALANCED, 1))


class Shaker:
    """A step that moves what it rounds by a unit or two in the last place, and what underflows off zero."""

    def __init__(self, seed: int) -> None:
        self.count, self.sign = 1000 * (seed // 2), (-1) ** seed

    def noise(self, A: Array) -> Array:
        self.count += 1
        start, size = self.count * 997 % 2048, np.size(A)
        noise = _NOISE[start : start + size] if size <= 2048 else np.resize(np.roll(_NOISE, start), size)
        return self.sign * noise.reshape(np.shape(A))

    def shaken(self, A: Array, by: float = EPSILON) -> Array:
        return A + A * (by * self.noise(A))

    def __call__(self, name: str, function: Any, operands: list[Any], watched: list[Watched]) -> Watched:
        loss = max([part.loss for part in watched], default=0.0)
        entrywise = name in SUMS | ROUNDED | EXACT or isinstance(function, np.ufunc)
        arrays = [part for part in operands if isinstance(part, np.ndarray)]
        if not entrywise:  # so that the round-off inside a kernel changes too
            moved = [min(arrays, key=np.size)] if name == "matmul" else arrays
            operands = [self.shaken(x) if any(x is A for A in moved) else x for x in operands]
        value = function(*operands)
        if name in EXACT or not _is_float(value) or (not loss and _is_exact(name, value, operands)):
            return Watched(value, self, loss)
        if name in SUMS:
            value = value + EPSILON * self.noise(value) * sum(
                np.abs(part.value) for part in watched if part.loss
            )
        elif np.any(lost := np.abs(value) < UNDERFLOW):
            if name in PRODUCTS:
                lost &= prod(np.abs(A).min(where=A != 0, initial=1) for A in arrays * 2) < UNDERFLOW
            for part in filter(_is_float, operands) if entrywise else ():
                lost &= np.any(part) if name == "norm" else part != 0
            value = value + lost * 1e-320
        return Watched(self.shaken(value), self, 1.0)


def _is_exact(name: str, value: Any, operands: list[Any]) -> bool:
    """Of arithmetic on small integers, such as an index, and of a scalar spread over a vector of ones."""
    if np.ndim(value):
        return name == "mul" and any(np.all(part == 1) for part in operands)
    return name in SUMS | {"mul"} and all(abs(x) < 2**52 and x % 1 == 0 for x in (value, *operands))
