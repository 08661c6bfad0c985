import random

import numpy as np
import pytest

from derive import terms
from derive.engine import expand, prove, simplify
from derive.engine.strategies.simplify import expanded, factored, folded, simplest, tidy
from derive.errors import LimitError
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.terms import ONE, SCALAR, make, mul, shape
from derive.terms.products import size
from tests.engine.instances import Instance, close, keeps_values, lines, problem

SQUARE = "A: n x n; B: n x n; S: n x n, symmetric; Q: n x n, orthogonal; u: n; v: n; a: scalar; b: scalar"
DATA = "X: m x n; y: m; w: n"
FULL = "X: m x n, full column rank; y: m; w: n"
QR = "Q: m x n, orthonormal columns; R: n x n, upper triangular, invertible; X := Q R; y: m"
SVD = r"U: m x n, orthonormal columns; V: n x n, orthogonal; \Sigma: n x n, diagonal, positive entries"
FULL_SVD = r"U: m x m, orthogonal; V: n x n, orthogonal; \Sigma: m x n, diagonal"
OLS = "(X^T X)^{-1} X^T y"


def check(goal, start, given, result):
    working = goal(*problem(start, given))
    assert plain(working.result) == result
    assert len(working.steps) <= 15 and working.steps[-1].boxed
    assert all(step.reason and step.verdict.status == "proved" for step in working.steps)
    return working


def test_least_squares_is_expanded_as_a_textbook_does():
    steps = expand(*problem(r"\frac12 \|y - X w\|^2", DATA)).steps
    assert [plain(step.expr) for step in steps[1:]] == [
        "(1/2) (y - X w)^T (y - X w)",
        "(1/2) (y^T - w^T X^T) (y - X w)",
        "(1/2) (y^T y - y^T X w - w^T X^T y + w^T X^T X w)",
        "(1/2) (y^T y - 2 y^T X w + w^T X^T X w)",
        "(1/2) y^T y - y^T X w + (1/2) w^T X^T X w",
    ]
    assert "a scalar is its own transpose" in steps[4].reason


@pytest.mark.parametrize(
    ("start", "given", "result"),
    [
        ("(A + B)^2", SQUARE, "A^2 + A B + B A + B^2"),
        ("(a + b)^3", SQUARE, "a^3 + 3 a^2 b + 3 a b^2 + b^3"),
        ("(u - v)^T S (u - v)", SQUARE, "u^T S u - 2 u^T S v + v^T S v"),
        ("(u - v)^T A (u - v)", SQUARE, "u^T A u - u^T A v - v^T A u + v^T A v"),
        (r"\|A - B\|_F^2", SQUARE, "tr(A^T A) - 2 tr(A^T B) + tr(B^T B)"),
        (r"\frac{b (1 + b)}{a (1 - a)}", SQUARE, "b/(a (1 - a)) + b^2/(a (1 - a))"),
        ("r^T r", DATA + "; r := y - X w", "y^T y - 2 y^T X w + w^T X^T X w"),
        (r"\log(a b^2)", "a > 0; b > 0", "log a + 2 log b"),
        ("L(2 w)", DATA + "; L(w) := w^T w", "4 w^T w"),
    ],
)
def test_expand(start, given, result):
    assert keeps_values(check(expand, start, given, result))


@pytest.mark.parametrize(
    ("start", "given", "result"),
    [
        ("A (u + v) - A v", SQUARE, "A u"),
        (r"X^T \sigma(X w) - X^T y", DATA, "X^T (sigmoid(X w) - y)"),
        (r"-X^T y + X^T \sigma(X w)", DATA, "X^T (sigmoid(X w) - y)"),
        ("y^T y - 2 y^T X w + w^T X^T X w", DATA, "‖y - X w‖^2"),
        ("(A + B)^{-1} A + (A + B)^{-1} B", SQUARE, "I"),
        ("(A B)^{-1} A", SQUARE, "B^-1"),
        ("A^T A^{-T} u", SQUARE, "u"),
        ("A^3 A^{-1}", SQUARE, "A^2"),
        (r"\|Q u\|^2 - u^T Q^{-1} Q S^T v", SQUARE, "u^T (u - S v)"),
        ("tr(A B) - tr(B^T A^T) + tr(Q S Q^T)", SQUARE, "tr(S)"),
        ("det(A B A^{-1})", SQUARE, "det(B)"),
        (r"u \odot v + v \odot (2 u)", SQUARE, "3 (u ⊙ v)"),
        (r"\frac{a^2 - b^2}{a - b}", SQUARE, "a + b"),
        (r"\frac{a}{b} - \frac{1 - a}{1 - b}", SQUARE, "(a - b)/(b (1 - b))"),
        ("X^T X X^+ y", "X: m x n, rank deficient; y: m", "X^T y"),
        ("P P", FULL + "; P := X (X^T X)^{-1} X^T", "P"),
        ("tr(P)", FULL + "; P := X (X^T X)^{-1} X^T", "n"),
        (OLS, QR, "R^-1 Q^T y"),
        (OLS, SVD + r"; X := U \Sigma V^T; y: m", "V Σ^-1 U^T y"),
        ("X^+ y", FULL_SVD + r"; X := U \Sigma V^T; y: m", "V Σ^+ U^T y"),
    ],
)
def test_simplify(start, given, result):
    assert keeps_values(check(simplify, start, given, result))


@pytest.mark.parametrize(
    "start", [r"\|y - X w\|^2", "X^T (y - X w)", OLS, "P y", r"\|y\|^2", "(X^T X + I)^{-1}"]
)
def test_what_is_simple_stays(start):
    term, context = problem(start, FULL + "; P := X (X^T X)^{-1} X^T")
    assert simplify(term, context).result == term


def test_hypotheses_are_used_with_their_transposes():
    check(simplify, "(X + B^T)^T (X + B^T)", "X: m x n; B: n x m; B X = 0", "X^T X + B B^T")


def test_a_cancelled_inverse_is_stated_as_an_assumption():
    assert simplify(*problem("A^{-1} A u", SQUARE)).assumes == ["$A$ is invertible"]


MODEL = FULL + r"; \sigma > 0; y ~ N(X w, \sigma^2 I); \hat w := " + OLS
DRAWS = r"\mu: n; S: n x n, positive definite; X: m x n; x_i ~ N(\mu, S); a := \frac1m \sum_i x_i"
RANDOM = r"\mu: n; S: n x n, positive definite; z: n, random, mean \mu, covariance S; A: n x n; b: n"


@pytest.mark.parametrize(
    ("start", "given", "result"),
    [
        (r"E[\hat w] - w", MODEL, "0"),
        (r"Cov(\hat w)", MODEL, "σ^2 (X^T X)^-1"),
        (r"E[\|y - X \hat w\|^2]", MODEL, "σ^2 (m - n)"),
        ("E[a]", DRAWS, "μ"),
        ("Cov(a)", DRAWS, "(1/m) S"),
        (r"E[\sum_i (x_i - a) (x_i - a)^T]", DRAWS, "m S - S"),
        ("Var(z^T z)", "t > 0; z: n; z ~ N(0, t I)", "2 t^2 n"),
        ("E[A z + b]", RANDOM, "A μ + b"),
        ("Cov(A z + b)", RANDOM, "A S A^T"),
        ("Var(z^T b)", RANDOM, "b^T S b"),
        ("E[z^T A z]", RANDOM, "tr(A S) + μ^T A μ"),
        (r"E[(z - \mu) (z - \mu)^T]", RANDOM, "S"),
        ("Cov(A z + e)", RANDOM + "; e: n, random, covariance I, independent of z", "A S A^T + I"),
    ],
)
def test_moments(start, given, result):
    check(simplify, start, given, result)


def test_a_second_moment_agrees_with_a_distribution_on_few_points():
    term, context = problem("E[(A z - b)^T (A z - b)]", RANDOM)
    at, points = Instance(context), np.random.default_rng(1).normal(size=(3, 7))
    at["mu"], at["S"] = points.mean(axis=1, keepdims=True), np.cov(points, bias=True)
    assert close(at(simplify(term, context).result), ((at("A") @ points - at("b")) ** 2).sum(axis=0).mean())


def test_the_silent_forms():
    context = read_given(lines(DATA + r"; s > 0; t > 0; \lambda := s^2 / t^2"))
    assert plain(tidy(read("(X^T)^T I w (y - X w)^T 2", context), context)) == "2 X w (y - X w)^T"
    assert plain(expanded(read("X^T (y - X w)", context), context)) == "X^T y - X^T X w"
    assert plain(factored(read("2 X^T X w - 2 X^T y", context), context)) == "2 X^T (X w - y)"
    assert plain(folded(read(r"X^T X + \frac{s^2}{t^2} I", context), context)) == "X^T X + λ I"


def test_a_huge_expansion_is_refused():
    with pytest.raises(LimitError, match="more than 300 terms"):
        expand(*problem("(A + B + S)^8", SQUARE))


POOL = read_given(
    lines(
        "A: n x n; S: n x n, symmetric; Q: n x n, orthogonal; K: m x m, positive definite;"
        "X: m x n, rank deficient; U: m x n, orthonormal columns; u: n; v: n; y: m; a: scalar; s > 0;"
        "G := X^T K X + I"
    )
)


def random_term(pick, wanted, depth):
    sizes = [POOL.symbols["m"], POOL.symbols["n"]]
    symbols = [
        symbol for symbol in POOL.symbols.values() if symbol not in sizes and symbol not in POOL.indices
    ]
    if depth == 0:
        leaves = [form for one in symbols for form in (one, terms.transpose(one)) if shape(form) == wanted]
        if pick(range(4)) == 0:
            leaves += [make("pinv", leaf) for leaf in map(terms.transpose, leaves) if leaf.is_Matrix]
            leaves += [terms.inverse(leaf) for leaf in leaves if wanted[0] == wanted[1] and leaf in symbols]
        return pick([leaf for leaf in leaves if shape(leaf) == wanted])

    def part(size=wanted):
        return random_term(pick, size, pick([depth - 1, pick(range(depth))]))

    (rows, columns), k = wanted, pick(sizes)
    ways = [
        lambda: pick([terms.add, terms.sub])(part(), part()),
        lambda: terms.sub(terms.add(shared := part(), part()), shared),
        lambda: mul(part((rows, k)), part((k, columns))),
        lambda: mul(part((rows, k)), part((k, columns))),
        lambda: mul(part((rows, ONE)), part((ONE, columns))),
        lambda: mul(pick([terms.number(-2), terms.HALF, part(SCALAR)]), part()),
        lambda: terms.div(part(), terms.add(POOL.symbols["s"], ONE)),
        lambda: terms.transpose(part((columns, rows))),
        lambda: terms.hadamard(part(), part()),
    ]
    if rows == columns:
        ways += [lambda: terms.power(part(), 2)]
    if wanted == SCALAR:
        ways += [
            lambda: make(pick(["trace", "det"]), part((k, k))),
            lambda: terms.power(terms.norm(part((k, ONE))), 2),
        ]
    return pick(ways)()


def random_terms(seed, count, depth):
    pick, (m, n) = random.Random(seed).choice, (POOL.symbols["m"], POOL.symbols["n"])
    return [random_term(pick, pick([SCALAR, (n, ONE), (n, n), (m, n)]), depth) for _ in range(count)]


def test_random_terms_keep_their_value_and_never_grow_by_simplifying():
    at = Instance(POOL)
    for term in random_terms(0, 80, 3):
        shortest = simplest(term, POOL)
        assert size(POOL.unfold(shortest)) <= size(POOL.unfold(term)), plain(term)
        for result in (shortest, expanded(term, POOL), factored(term, POOL)):
            assert close(at(result), at(term)), plain(term)


def test_every_line_for_a_random_term_keeps_the_value():
    for term in random_terms(1, 40, 2):
        opened = expand(term, POOL)
        assert expand(opened.result, POOL).result == opened.result, plain(term)
        for working in (opened, simplify(term, POOL), prove(terms.eq(opened.result, term), POOL)):
            assert keeps_values(working) and len(working.steps) <= 15, plain(term)
