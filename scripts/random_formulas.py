"""Seeded random formulas, rich in what the solvers' compiler rewrites."""

import random

from derive.reader import read_given
from derive.terms import (
    ONE,
    add,
    div,
    identity,
    inverse,
    make,
    mul,
    number,
    ones,
    power,
    shape,
    sqrt,
    sub,
    total,
)
from derive.terms import transpose as T

GIVEN = """X: m x n, full column rank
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
CONTEXT = read_given(GIVEN)
HARD = read_given(
    [
        *GIVEN.splitlines(),
        "E: m x n",
        "E^T E: diagonal",
        "H: n x n, positive semidefinite",
        "k: m",
        "k_i ~ Poisson(s)",
    ]
    + ["N: n x n", "N = -N^T", "r: scalar", "0 < r < s"]
)
E, H, N, k, r = (HARD.symbols[name] for name in "EHNkr")
CONDITIONED = [E, T(E), H, N, k, T(k), r]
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


class HardFormulas(Formulas):
    """Also what overflows or cancels, and symbols that have a hypothesis or a model."""

    def term(self, rows, columns, depth):
        if depth <= 0 or self.pick([0, 0, 1]) == 0:
            special = [leaf for leaf in CONDITIONED if shape(leaf) == (rows, columns) and depth <= 0]
            return (
                self.pick(special) if special and self.pick([0, 0, 1]) else super().term(rows, columns, depth)
            )

        def part(a=rows, b=columns):
            return self.term(a, b, depth - 1)

        def cancelling():
            shared = part()
            return sub(add(shared, part()), shared)

        def woodbury():
            B = self.pick([X, Z, E])
            return sub(P, mul(P, T(B), inverse(add(mul(B, P, T(B)), S)), B, P))

        definite = self.pick([P, mul(T(X), X), add(mul(T(Z), Z), mul(s, identity(n))), woodbury()])
        wide = add(mul(Z, T(Z)), mul(s, identity(m)))
        options = [
            cancelling,
            lambda: make("log", add(ones((rows, columns)), make("exp", part()))),
            lambda: mul(part(rows, n), inverse(self.pick([definite, mul(T(E), E)])), part(n, columns)),
            lambda: mul(part(rows, n), power(definite, number(self.pick([1, -1]), 2)), part(n, columns)),
            lambda: mul(part(rows, m), self.pick([inverse(wide), make("pinv", D)]), part(m, columns)),
            lambda: mul(part(rows, m), sub(identity(m), mul(X, self.fit(depth))), part(m, columns)),
        ]
        if rows == columns == ONE:
            z, mean = part(n, ONE), div(total(y), m)
            options += [
                lambda: div(make("det", part(n, n)), make("det", part(m, m))),
                lambda: div(make("exp", make("entry", z, ONE)), total(make("exp", z))),
                lambda: sub(div(mul(T(y), y), m), power(mean, 2)),
                lambda: make("log", make("density", make("normal", w, definite), z)),
                lambda: sub(sqrt(add(power(c, 2), s)), make("abs", c)),
                lambda: div(make("gamma", add(s, number(2))), make("gamma", s)),
                lambda: make("rank", part(m, n)),
            ] * 2
        return self.pick(options)()
