"""Derive the gradients of random objectives, and hold each solver against finite differences.

python -m scripts.random_gradients [COUNT [SEED]]
"""

import inspect
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

import derive
from derive import terms
from derive.printing.latex import latex
from derive.terms import HALF, ONE, SCALAR, TWO, Shape, Term, make, mul, shape, symbol, transpose
from scripts.float_terms import Values, slopes

DEPTH = 4
m, n = symbol("m"), symbol("n")
SIZES = {m: 4, n: 3, ONE: 1}
GIVEN = ["t: scalar", "c: scalar", "w: n", "b: n", "y: m", "Z: n x n", "A: n x n", "X: m x n", "D: m x m"]
_SHAPES = [SCALAR, SCALAR, (n, ONE), (n, ONE), (m, ONE), (n, n), (n, n), (m, n), (m, m)]
SYMBOLS = {line[0]: symbol(line[0], size) for line, size in zip(GIVEN, _SHAPES)}


class Case(NamedTuple):
    objective: Term
    variable: Term
    values: Values
    gradient: np.ndarray  # by finite differences


class Objectives:
    """Random terms of a wanted shape and depth."""

    def __init__(self, seed: int) -> None:
        self.pick = random.Random(seed).choice

    def term(self, size: Shape, depth: int, indices: tuple[tuple[Term, Term], ...] = ()) -> Term:
        if depth == 0:
            return self._leaf(size, indices)

        def deep(wanted: Shape = size) -> Term:
            return self.term(wanted, depth - 1, indices)

        def other(wanted: Shape = size) -> Term:
            return self.term(wanted, self.pick(range(depth)), indices)

        (rows, columns), k, l = size, self.pick([m, n]), self.pick([m, n])
        index = symbol("ijkl"[len(indices)])
        ways: list[Callable[[], Term]] = [
            lambda: self.pick([terms.add, terms.sub])(deep(), other()),
            lambda: mul(deep((rows, k)), other((k, columns))),
            lambda: mul(other((rows, k)), deep((k, columns))),
            lambda: terms.hadamard(deep(), other()),
            lambda: terms.div(other(), deep(SCALAR)),
            lambda: make("sum", self.term(size, depth - 1, (*indices, (index, k))), index, ONE, k),
        ]
        if ONE in size:
            ways += [lambda: make(self.pick(["exp", "log", "sigmoid", "tanh"]), deep())] * 2
            ways += [lambda: terms.entrywise_power(deep(), self.pick([TWO, HALF]))]
        if size == SCALAR:
            ways += [
                lambda: make(self.pick(["trace", "det"]), deep((k, k))),
                lambda: make("log", make("det", deep((k, k)))),
                lambda: make("norm", deep(self.pick([(k, ONE), (k, l)])), TWO),
                lambda: self.pick([terms.power(terms.norm(u := deep((k, ONE))), 2), make("norm", u, ONE)]),
                lambda: make("logsumexp", deep((k, ONE))),
            ]
        elif ONE in size:
            ways += [lambda: make("softmax", deep()), lambda: mul(deep(SCALAR), other())]
        else:
            ways += [
                lambda: transpose(deep((columns, rows))),
                lambda: mul(deep((rows, ONE)), other((ONE, columns))),
            ]
        if rows == columns != ONE:
            ways += [
                lambda: terms.power(deep(), self.pick([-1, -1, 2, 3])),
                lambda: make("diag", deep((rows, ONE))),
            ]
        if rows is ONE and columns is not ONE:
            return transpose(self.term((columns, ONE), depth, indices))
        return self.pick(ways)()

    def _leaf(self, size: Shape, indices: tuple[tuple[Term, Term], ...]) -> Term:
        leaves = [*SYMBOLS.values()]
        for index, count in indices:
            stacked = [s for s in SYMBOLS.values() if shape(s)[0] == count]
            leaves += [make("entry" if shape(s)[1] is ONE else "row", s, index) for s in stacked] * 2
        return self.pick([leaf for s in leaves for leaf in (s, transpose(s)) if shape(leaf) == size])


def cases(seed: int) -> Iterator[Case]:
    """Objectives that hold their variable, each with a point where finite differences can be trusted."""
    objectives, numbers = Objectives(seed), np.random.default_rng(seed)
    while True:
        f, x = objectives.term(SCALAR, DEPTH), SYMBOLS[objectives.pick("twwZX")]
        for low in (-1, -1, 0, 0) if terms.depends_on(f, x) else ():
            values = {s: numbers.uniform(low, 1, [SIZES[k] for k in shape(s)]) for s in SYMBOLS.values()}
            values |= {m: np.array(SIZES[m]), n: np.array(SIZES[n])}
            if (gradient := _settled_differences(f, x, values)) is not None:
                yield Case(f, x, values, gradient)
                break


def _settled_differences(f: Term, x: Term, values: Values) -> np.ndarray | None:
    try:
        with np.errstate(all="raise"):
            coarse, fine = slopes(f, x, values, 1e-4), slopes(f, x, values, 1e-5)
    except (FloatingPointError, np.linalg.LinAlgError):
        return None
    return fine if 1e-6 < np.abs(fine).max() < 1e8 and _close(coarse, fine, 1e-6) else None


def _close(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    return bool(np.abs(np.ravel(found) - np.ravel(expected)).max() <= tolerance * np.abs(expected).max())


def outcome(case: Case) -> tuple[str, str]:
    """`right`, `wrong` or `refused`, and the detail."""
    try:
        derivation = derive.gradient(latex(case.objective), case.variable.name, GIVEN)
        solver = derivation.solver()
        data = {s.name: np.squeeze(array) for s, array in case.values.items()}
        found = solver(**{name: data[name][()] for name in inspect.signature(solver).parameters})
    except derive.DeriveError as error:
        return "refused", str(error)
    is_right = np.size(found) == case.gradient.size and _close(found, case.gradient, 1e-4)
    proved = all(step.verdict.status == "proved" for step in derivation.steps)
    return ("right", "proved" if proved else "tested") if is_right else ("wrong", latex(derivation.result))


def main(count: int = 1000, seed: int = 0) -> None:
    tally: Counter[str] = Counter()
    for case in islice(cases(seed), count):
        verdict, detail = outcome(case)
        tally[f"right, every step {detail} or better" if verdict == "right" else verdict] += 1
        if verdict != "right":
            print(f"{verdict}: {latex(case.objective)} in {case.variable}\n  {detail}", flush=True)
    print(*(f"{number} {verdict}" for verdict, number in tally.most_common()), sep="\n")
    sys.exit(tally["wrong"] > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
