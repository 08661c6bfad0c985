"""Plain SymPy input, and results as SymPy's users handle them."""

import numpy as np
import pytest
import sympy as sp
from sympy import Determinant, Identity, Matrix, MatrixSymbol, Sum, Trace

import derive

m, n, i, j = sp.symbols("m n i j", integer=True)
t, ridge = sp.Symbol("t"), sp.Symbol("lambda", positive=True)
X, y, w = MatrixSymbol("X", m, n), MatrixSymbol("y", m, 1), MatrixSymbol("w", n, 1)
A, B, S = (MatrixSymbol(name, n, n) for name in ["A", "B", r"\Sigma"])
r = y - X * w


def equation(left, right):
    return sp.Eq(left, right, evaluate=False)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Trace(A * B), Trace(B * A)),
        (r.T * r, y.T * y - 2 * y.T * X * w + w.T * X.T * X * w),
        ((r.T * r)[0, 0], Trace(r * r.T)),
        (Sum(X[i, j] ** 2, (i, 0, m - 1), (j, 0, n - 1)), Trace(X.T * X)),
        (sp.Product(sp.exp(y[i, 0]), (i, 0, m - 1)), sp.exp(Trace(sp.OneMatrix(1, m) * y))),
        (Determinant(sp.BlockMatrix([[A, B], [sp.ZeroMatrix(n, n), A]])), Determinant(A) ** 2),
        (sp.Abs(ridge, evaluate=False) * 0.1 * A, ridge / 10 * A),
        (sp.Derivative(Trace(A * B), A), B.T),
        (sp.Derivative(w.T * A * w, w), (A + A.T) * w),
        (sp.HadamardProduct(w, A * w), sp.DiagMatrix(w) * A * w),
        (w.applyfunc(sp.exp).applyfunc(sp.log), w),
        (w * (y.T * y), Trace(y * y.T) * w),
        (sp.MatMul(Matrix([[t, 1]]), Matrix([t, 1])), t**2 + 1),
    ],
    ids=str,
)
def test_a_true_claim_holds_and_its_double_does_not(left, right):
    assert derive.check(equation(left, right)).holds
    assert derive.check(equation(left, 2 * right)).status == "refuted"


def test_assumptions_count():
    assert derive.check(equation(sp.Abs(t, evaluate=False), t)).status == "refuted"
    assert derive.check(r"|\lambda| = \lambda", [ridge]).holds
    assert derive.check("|s| = -s", [sp.Symbol("s", negative=True)]).holds


@pytest.mark.parametrize("line", [r"\Sigma: n x n, symmetric", "Sigma: symmetric", sp.Eq(S, S.T)])
def test_declarations_speak_of_the_users_symbols(line):
    assert derive.check(sp.Eq(S.T * w, S * w), [line]).status == "proved"


def test_a_name_is_never_run():
    odd = sp.Symbol("2*21")
    assert derive.check(equation(odd, 42)).status == "refuted"
    assert derive.gradient(odd**2, odd).result.doit() == 2 * odd


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (sp.Eq(A, A), "evaluate=False"),
        (equation(sp.FunctionMatrix(n, n, sp.Lambda((m, n), m)), A), "FunctionMatrix"),
        (None, "None"),
    ],
)
def test_what_cannot_be_adopted_is_unknown(claim, words):
    verdict = derive.check(claim)
    assert verdict.status == "unknown" and words in verdict.reason


def test_two_symbols_with_one_name():
    with pytest.raises(derive.DeriveError, match="two different symbols"):
        derive.check(equation(Trace(A), sp.Symbol("A")))


def test_a_result_is_in_the_users_symbols():
    result = derive.minimize(r.T * r + ridge * w.T * w, w).result
    assert result.doit() == (X.T * X + ridge * Identity(n)).inv() * X.T * y


DATA = {"X": [[1, 2], [3, 5], [0, 1]], "y": [[1], [0], [2]], "w": [[2], [-1]]}
x, target, weights = (np.array(rows, float) for rows in DATA.values())


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("X^+ y", np.linalg.pinv(x) @ target),
        (r"\|y - X w\|^2 + \|w\|_1 + \|X\|_F", ((target - x @ weights) ** 2).sum() + 3 + np.linalg.norm(x)),
        (r"w^T w \, w", 5 * weights),
        (r"\operatorname{rank}(X) + X_{21} + y_3", 7),
        (r"\sum_i y_i x_i + X_{:,2}^T y", x.T @ target + 4),
        (r"X^T \operatorname{diag}(y) \sigma(X w)", x.T @ (target / (1 + np.exp(-x @ weights)))),
        (r"X^T \operatorname{diag}(X w \odot (1 - y)) X", x.T @ (x @ weights * (1 - target) * x)),
        (r"\operatorname{softmax}(w)", np.exp(weights) / np.exp(weights).sum()),
        (r"[X, y; w^T, 1]", np.block([[x, target], [weights.T, 1]])),
    ],
)
def test_sympy_evaluates_and_prints_a_term(formula, expected):
    values = {MatrixSymbol(name, *np.shape(rows)): Matrix(rows) for name, rows in DATA.items()}
    term = derive.parse(formula, list(values))
    explicit = term.subs(values)
    np.testing.assert_allclose(np.array(explicit.doit(), float), expected)
    for printer in (str, sp.latex, sp.pretty):
        assert any(name in printer(term) for name in DATA) and "2" in printer(explicit)
