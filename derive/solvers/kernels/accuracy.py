"""Whether round-off has left a result as accurate as its data allow."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.solvers.kernels.operators import Array
from derive.solvers.kernels.precise import PATIENT, QUICK, Formula
from derive.solvers.kernels.round_off import UNDERFLOW, Shaker, Watched, estimated, watch
from derive.solvers.kernels.scaling import BALANCED, spread

FAILURES = (DeriveError, ArithmeticError, ValueError)
_RATIONAL = {"symbol", "number", "add", "mul", "hadamard", "transpose", "inverse", "entrywise_pow", "trace",
             "diag", "diagonal", "identity", "ones", "results"}  # fmt: skip


def is_plainly_accurate(result: Watched, inputs: list[Array]) -> bool:
    """Estimates of norms grow pessimistic with the size of the matrices."""
    if result.loss < 1e5 or result.loss < 1e5 * max((min(A.shape) for A in inputs if np.ndim(A)), default=1):
        return True
    return result.fit is not None and result.loss < 1e3 * result.fit.growth and result.fit.is_stable()


def _flat(results: list[Array]) -> Array:
    return np.concatenate(list(map(np.ravel, results)))


def _off_diagonal(A: Array) -> Array:
    """The size beside which an entry of a square matrix may be round-off, as a correlation of 1e-16 is."""
    if np.ndim(A) < 2 or A.shape[0] != A.shape[1]:
        return 0 * A
    return np.outer(*[np.sqrt(np.abs(A.diagonal()))] * 2)


def _nearby(A: Array, shaker: Shaker, keep_rank: bool) -> Array:
    """Data that differ by about 1e-10. A whole number stays, as it may be an index or an exponent."""
    if not np.ndim(A) or not keep_rank or min(A.shape) == 1 or A.ndim == 3:
        return shaker.shaken(A, 2.0**-33) if np.ndim(A) or A % 1 else A
    if len(A) <= A.shape[1]:
        return A if len(A) == A.shape[1] else _nearby(A.T, shaker, keep_rank).T
    norms = np.abs(A).max(axis=0) + UNDERFLOW
    return A + A / norms @ shaker.noise(np.outer(norms, norms)) * norms * 2.0**-33


def _generic(A: Array, random: np.random.Generator) -> Array:
    """Other data, near 1 in size. A square matrix keeps its symmetry, its definiteness and its zeros."""
    if np.ndim(A) == 2 and A.shape[0] == A.shape[1]:
        scales = random.uniform(1, 2, len(A)) / np.sqrt(np.abs(A.diagonal()))
        A = A * np.outer(scales, scales)
        return A if spread(A) < BALANCED else A * np.nan
    return random.normal(size=A.shape) if np.ndim(A) else random.uniform(1, 2)


def confirmed(
    body: Any, formula: Formula, inputs: list[Array], found: list[Array], precise: Callable[[float], Any]
) -> list[Array]:
    """The results if a run with other round-off agrees, or if their conditioning explains the difference.

    Otherwise they are computed again in decimal arithmetic.
    """
    value, operations = _flat(found), {step[0] for step in formula}
    has_rank, first = bool(operations & {"pinv", "rank"}), Shaker(0)

    def rerun(step: Any, data: list[Array]) -> Array:
        with suppress(*FAILURES):
            return _flat([part.value for part in watch(body, step)(data)])
        return value * np.nan

    allowed = np.abs(value) * min(1e-11 * value.size, 1e-6) + UNDERFLOW
    error = abs(rerun(first, inputs) - value)
    if operations & {"sign", "step"}:  # a wrong sign shows only if it is shaken the other way
        error = np.maximum(error, abs(rerun(Shaker(1), inputs) - value))
    if (error <= allowed).all() and not (first.is_blind or has_rank):
        return found
    if results := precise(PATIENT if sum(map(np.size, inputs)) < 200 else QUICK):
        return list(results)
    allowed += 1e-9 * abs(value) + 1e-12 * _flat(list(map(_off_diagonal, found)))
    for shaker in map(Shaker, (2, 4, 6)):
        error = np.maximum(error, abs(rerun(shaker, inputs) - value))
        if not (error <= allowed).all():  # the conditioning: what 1,000 units in the data's last place do
            data = [_nearby(x, shaker, has_rank) for x in inputs]
            allowed = np.fmax(allowed, abs(rerun(estimated, data) - value) / 500)
        if (error <= allowed).all():
            return found
    if operations <= _RATIONAL and len(found) == 1:  # X^T (I - P) y is round-off on any data, as it is zero
        data = list(map(_generic, inputs, [np.random.default_rng(0)] * len(inputs)))
        other = rerun(estimated, data)
        noise = np.max([abs(rerun(Shaker(seed), data) - other) for seed in (0, 2, 4)], axis=0)
        vanishes = (abs(other) <= 1000 * noise) & (noise < 1e-7) & (abs(value) <= 1000 * error)
        if (vanishes | (error <= allowed)).all():
            return [np.where(vanishes, 0, value).reshape(np.shape(found[0]))]
    if results := precise(PATIENT):
        return list(results)
    cause = "round-off swamps the result, and the data are too large to redo it with more digits"
    raise DeriveError(f"{cause}. Centre and rescale them, or rewrite what cancels")
