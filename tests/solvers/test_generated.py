"""Solvers of generated formulas against the judge's exact evaluation."""

import random

import numpy as np
import pytest

from derive.errors import DeriveError
from derive.judge import probes
from derive.reader import read_given
from derive.solvers import METHODS, compile_solver
from derive.terms import ONE, add, args, div, identity, inverse, make, mul, number, ones, power, shape, sub
from derive.terms import transpose as T

CONTEXT = read_given(
    """X: m x n, full column rank
    Z: m x n
    A: n x n
    P: n x n, positive definite
    S: m x m, positive definite
    M: m x m, symmetric
    D: m x m, diagonal
    U: n x n, upper triangular, invertible
    Q: n x n, orthogonal
    y: m
    w: n
    c: scalar
    s > 0
    i: index in 1..m"""
)
X, Z, A, P, S, M, D, U, Q, y, w, c, s, i, m, n = (CONTEXT.symbols[name] for name in "XZAPSMDUQywcsimn")
LEAVES = [
    X,
    Z,
    A,
    P,
    S,
    M,
    D,
    U,
    Q,
    y,
    w,
    c,
    s,
    number(3, 2),
    identity(m),
    identity(n),
    T(X),
    T(Z),
    T(y),
    T(w),
]


class Formulas:
    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def term(self, rows, columns, depth):
        def part(a=rows, b=columns):
            return self.term(a, b, depth - 1)

        def scalar():
            return part(ONE, ONE)

        if depth <= 0:
            return self.pick(
                [leaf for leaf in LEAVES if shape(leaf) == (rows, columns)] * 3 + [ones((rows, columns))]
            )
        inner = self.pick([m, n])
        options = [
            lambda: self.pick([add, sub])(part(), part()),
            lambda: mul(part(rows, inner), part(inner, columns)),
            lambda: mul(part(rows, inner), inverse(part(inner, inner)), part(inner, columns)),
            lambda: mul(part(rows, n), self.fit(depth), part(m, columns)),
            lambda: mul(part(rows, m), T(self.fit(depth)), part(n, columns)),
            lambda: mul(scalar(), part()),
            lambda: div(part(), s),
            lambda: T(part(columns, rows)),
            lambda: make("pinv", part(columns, rows)),
            lambda: make(self.pick(["tanh", "sigmoid", "abs"]), part()),
            lambda: make("hadamard", part(), part()) if (rows, columns) != (ONE, ONE) else scalar(),
            lambda: make("sum", self.summand(rows, columns, depth), i, ONE, m),
        ]
        if rows == columns != ONE:
            options += [
                lambda: power(part(), self.pick([-2, 2, 5])),
                lambda: make("diag", part(rows, ONE)),
                lambda: (lambda B: mul(T(B), self.pick([inverse, T])(part(inner, inner)), B))(
                    part(inner, rows)
                ),
            ]
        if rows == columns == ONE:
            options += [
                lambda: make(self.pick(["trace", "det"]), part(inner, inner)),
                lambda: make("log", make("det", self.gram(depth)[0])),
                lambda: make("norm", part(inner, ONE), number(2)),
            ]
        elif columns == ONE:
            options += [lambda: make("diagonal", part(rows, rows)), lambda: make("softmax", part())]
        if columns == ONE and rows == n:
            options += [lambda: self.normal_equations(depth)] * 4
        return self.pick(options)()

    def gram(self, depth):
        """A Gram matrix, what stands before its target, and its prior's precision."""
        design = self.pick([X, X, Z, self.term(m, n, depth - 2)])
        weight = self.pick([identity(m), identity(m), inverse(S), S, D, M, inverse(M), mul(D, D)])
        opening = mul(self.pick([ONE, ONE, s, inverse(s), c]), T(design), weight)
        prior = self.pick([None, None, mul(s, identity(n)), mul(c, identity(n)), inverse(P), P, mul(T(Z), Z)])
        return (
            (add(mul(opening, design), prior) if prior is not None else mul(opening, design)),
            opening,
            prior,
        )

    def fit(self, depth):
        gram, opening, _ = self.gram(depth)
        return mul(inverse(gram), opening)

    def normal_equations(self, depth):
        gram, opening, prior = self.gram(depth)
        return mul(inverse(gram), add(mul(opening, y), w if prior is None else mul(prior, w)))

    def summand(self, rows, columns, depth):
        x, weight = (
            make("row", self.pick([X, Z]), i),
            self.pick([ONE, make("entry", y, i), make("entry", S, i, i)]),
        )
        left, right = self.term(rows, n, depth - 2), self.term(n, columns, depth - 2)
        fitted = make("tanh", mul(T(x), self.pick([w, x, mul(A, x)])))
        return mul(weight, self.pick([mul(left, x, T(x), right), mul(fitted, self.term(rows, columns, 0))]))


def outcome(seed):
    """Whether the formula could be tested. It fails where a solver differs from the exact value."""
    formulas = Formulas(seed)
    term = formulas.term(
        formulas.pick([m, n, ONE]), formulas.pick([m, n, ONE, ONE]), formulas.pick([1, 2, 2, 3])
    )
    solvers = [compile_solver(term, CONTEXT, method) for method in METHODS]
    found = probes([term, X, Z], CONTEXT)
    if not found or not args(term) or found[0].floats(term) is None:
        return False
    exact = np.array(found[0].floats(term))
    data = {keyword: found[0].floats(symbol) for symbol, keyword in solvers[0].signature.keywords.items()}
    tested = False
    for solver in solvers:
        try:
            value = solver(**data)
        except DeriveError:
            assert solver.method != "auto", solver.source  # a recipe refuses what it is not made for
            continue
        tested = True
        assert np.abs(np.reshape(value, exact.shape) - exact).max() <= 1e-6 * max(np.abs(exact).max(), 1), (
            solver.source
        )
    return tested


@pytest.mark.parametrize("start", range(0, 300, 60))
def test_solvers_give_the_exact_value(start):
    assert sum(map(outcome, range(start, start + 60))) > 30
