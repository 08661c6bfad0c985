"""Generated source run one operation at a time, to estimate its round-off or to change it."""

import operator
from collections.abc import Callable
from functools import partial
from math import inf, prod
from types import CodeType, FunctionType, GeneratorType
from typing import Any

import numpy as np

from derive.solvers.kernels.operators import EPSILON, ILL_CONDITIONED, Array, diagonal, is_finite, times
from derive.solvers.kernels.scaling import BALANCED, root_mean_square, spread

# Operations by name. The exact ones round nothing, and the rounded ones keep each entry's relative error.
EXACT = {"abs", "atleast_2d", "block", "entry", "eye", "getitem", "heaviside", "int", "maximum", "member",
         "neg", "ones", "range", "row", "sign", "unit", "zeros"}  # fmt: skip
ROUNDED = {"mul", "truediv", "pow", "sqrt", "norm", "reciprocal", "pseudo_reciprocal"}
SUMS = {"add", "sub"}
PRODUCTS = {"matmul", "product", "trace", "diagonal", "gram", "sandwich"}
UNESTIMATED = {"matrix_power", "det", "slogdet", "log_det"}  # factorisations with no condition estimate
UNDERFLOW = 1e-300
_RANDOM = np.random.default_rng(0).uniform(-1, 1, 4099)
_NOISE = _RANDOM + np.sign(_RANDOM)


def _matmul(A: Array, B: Array) -> Array:
    return times(A, B) if B.shape[1] == 1 else A @ B


def _overloaded(kind: type) -> type:
    def method(name: str, function: Any, order: int = 1) -> Any:
        def apply(*parts: Any) -> Any:
            watched: list[Watched] = []
            return parts[0].step(name, function, _unwrapped(parts[::order], watched), watched)

        return apply

    for name in ["add", "sub", "mul", "truediv", "pow", "matmul", "neg", "getitem"]:
        function = _matmul if name == "matmul" else getattr(operator, name)
        setattr(kind, f"__{name}__", method(name, function))
        setattr(kind, f"__r{name}__", method(name, function, -1))
    for name in ["sum", "solve", "gram", "basis", "log_det"]:
        setattr(kind, name, method(name, lambda owner, *rest, name=name: getattr(owner, name)(*rest)))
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

    def __getattr__(self, name: str) -> "Watched":
        return Watched(getattr(self.value, name), self.step, self.loss)

    def __call__(self, *operands: Any, **options: Any) -> "Watched":
        watched: list[Watched] = []
        function, plain = self.value, _unwrapped(operands, watched)
        for key, option in options.items():
            options[key] = _unwrapped([option], watched)[0] if type(option) is Watched else option
        name = (
            "getitem"
            if function is diagonal and len(plain) == 1 and _is_float(plain[0])
            else function.__name__
        )
        return self.step(name, partial(function, **options), plain, watched)

    def item(self) -> "Watched":
        return Watched(self.value.ravel()[0], self.step, self.loss)

    def __index__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __iter__(self) -> Any:
        return (Watched(part, self.step, self.loss) for part in self.value)


def _unwrapped(operands: Any, watched: list[Watched]) -> list[Any]:
    plain = []
    for part in operands:
        if type(part) is Watched:
            watched.append(part)
            part = part.value
        elif type(part) in (list, tuple, GeneratorType):
            part = _unwrapped(part, watched)
        plain.append(part)
    return plain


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
    """A step that refuses overflow and estimates the loss, which is infinite where there is no estimate."""
    value, loss = function(*operands), 0.0
    for part in watched:
        loss = loss if loss > part.loss else part.loss
    if not _is_float(value):
        return Watched(value, estimated, inf if name in ("rank", "slogdet") else loss)
    result = value if type(value) is np.ndarray and value.ndim == 2 else np.atleast_2d(value)
    fit = operands[0] if name == "solve" and not loss else None
    if name not in EXACT and loss < inf:
        loss = max(loss, 1) * _magnification(name, result, operands)
    if not loss < inf and not is_finite(result):
        raise FloatingPointError
    return Watched(value, estimated, loss, fit)


def _magnification(name: str, result: Array, operands: list[Any]) -> float:
    """How far a step magnifies relative errors: by conditioning, by cancellation, and in small entries."""
    if name == "basis":
        return float(operands[0].growth)
    result = result * operands[0].units if name == "solve" else result
    size, pair = root_mean_square(result), operands * 2 if name == "gram" else operands
    if not 1e-100 < size < 1e100:
        return inf
    if name in ("solve", "sandwich"):
        growth = operands[name == "sandwich"].growth
    elif name in SUMS:
        growth = sum(root_mean_square(np.atleast_2d(part)) for part in operands) / size
    elif name in PRODUCTS and len(pair) == 2 and all(map(_is_float, pair)):
        inner = (pair[0].size * pair[1].size / result.size) ** 0.5
        growth = prod(map(root_mean_square, pair)) * inner**0.5 / size
    elif name in ROUNDED:
        growth = 1
    else:
        return inf
    if result.size < 100:
        unevenness = size / (min(map(abs, result.ravel().tolist())) * result.size or UNDERFLOW)
    else:
        unevenness = spread(result)
    return float(max(growth, 1) * max(unevenness / BALANCED, 1))


class Shaker:
    """A step that perturbs each rounded value by one or two units in the last place, and each underflow."""

    def __init__(self, seed: int) -> None:
        self.count, self.sign = 1000 * (seed // 2), (-1) ** seed
        self.is_blind = False  # whether a step could have lost digits that shaking does not show

    def noise(self, A: Array) -> Array:
        self.count += 1
        start, size = self.count * 997 % 2048, np.size(A)
        noise = _NOISE[start : start + size] if size <= 2048 else np.resize(np.roll(_NOISE, start), size)
        return self.sign * noise.reshape(np.shape(A))

    def shaken(self, A: Array, by: float = EPSILON) -> Array:
        return A + A * (by * self.noise(A))

    def __call__(self, name: str, function: Any, operands: list[Any], watched: list[Watched]) -> Watched:
        loss = max([part.loss for part in watched], default=0.0)
        entrywise = name in SUMS | ROUNDED | EXACT or isinstance(getattr(function, "func", None), np.ufunc)
        arrays = [part for part in operands if isinstance(part, np.ndarray)]
        if not entrywise:  # so that the round-off inside a kernel changes too
            moved = [min(arrays, key=np.size)] if name == "matmul" else arrays
            operands = [self.shaken(x) if any(x is A for A in moved) else x for x in operands]
        value = function(*operands)
        self.is_blind |= (name in UNESTIMATED and bool(arrays)) or ILL_CONDITIONED < getattr(
            value, "growth", 1
        ) < inf
        if name in EXACT or not _is_float(value) or (not loss and _is_exact(name, value, operands)):
            return Watched(value, self, 1.0 if name == "slogdet" else loss)
        # A few terms may round alike in both runs, so their sum gets noise of its own.
        if name in ("matmul", "sum") and len(arrays) == len(operands) and sum(map(np.size, arrays)) < 10_000:
            value = value + EPSILON * self.noise(value) * function(*map(np.abs, arrays))
        if name in SUMS:
            terms = sum(np.abs(part.value) for part in watched if part.loss)
            value = value + EPSILON * self.noise(value) * terms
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
