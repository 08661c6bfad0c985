"""Accuracy on hard data, against exact rational arithmetic."""

import flint
import numpy as np
import pytest

import derive

GIVEN = ["X: m x n", "y: m", "w: n", r"\lambda > 0", "W: m x m, diagonal", "S: m x m, positive definite"]
OLS = "(X^T X)^{-1} X^T y"
RIDGE = r"(X^T X + \lambda I)^{-1} X^T y"


def exact(A):
    A = np.reshape(A, (len(A), -1))
    return flint.fmpq_mat(*A.shape, [flint.fmpq(*float(a).as_integer_ratio()) for a in A.flat])


def floats(A):
    return np.array([float(entry) for entry in A.entries()])


def exact_fit(X, y, ridge=0.0):
    A = exact(X)
    return floats((A.transpose() * A + exact(ridge * np.eye(X.shape[1]))).solve(A.transpose() * exact(y)))


def conditioned(m, n, digits):
    random = np.random.default_rng(m + digits)
    U, V = (np.linalg.qr(random.normal(size=(size, n)))[0] for size in (m, n))
    X = U * np.logspace(0, -digits, n) @ V
    return X, X @ random.normal(size=n) + 0.01 * random.normal(size=m)


def error(found, right):
    return np.abs(found - right).max() / np.abs(right).max()


@pytest.mark.parametrize("rows", [40, 900])
@pytest.mark.parametrize(("digits", "allowed"), [(0, 1e-15), (2, 1e-14), (4, 1e-14), (7, 1e-13), (11, 1e-9)])
def test_the_default_keeps_more_digits_than_the_condition_number_suggests(rows, digits, allowed):
    X, y = conditioned(rows, 6, digits)
    assert error(derive.solver(OLS, GIVEN)(X=X, y=y), exact_fit(X, y)) < allowed


@pytest.mark.parametrize("digits", [4, 9])
def test_data_of_several_blocks(digits):
    X, y = conditioned(7000, 8, digits)
    assert error(derive.solver(OLS, GIVEN)(X=X, y=y), exact_fit(X, y)) < 1e-11


def test_a_polynomial_with_large_residuals_is_right_in_each_coefficient_and_any_row_order():
    random = np.random.default_rng(0)
    X = np.vander(np.arange(25.0), 7)
    y = X.sum(axis=1) + random.integers(-(10**7), 10**7, 25)
    fit, right = derive.solver(OLS, GIVEN), exact_fit(X, y)
    for order in (random.permutation(25) for _ in range(20)):
        np.testing.assert_allclose(fit(X=X[order], y=y[order]), right, rtol=1e-13)


@pytest.mark.parametrize(
    "formula",
    [
        "X^+ y",
        "(y^T X (X^T X)^{-1})^T",
        "(X^T X)^{-1} (X^T y)",
        "(X^T X)^+ X^T y",
        r"(\frac{1}{m} X^T X)^{-1} \frac{X^T y}{m}",
        r"(\sum_i x_i x_i^T)^{-1} \sum_i y_i x_i",
        "(X^T W X)^{-1} X^T W y",
        "(X^T S^{-1} X)^{-1} X^T S^{-1} y",
        "w - (X^T X)^{-1} (X^T X w - X^T y)",
    ],
)
def test_least_squares_is_recognised_however_it_is_written(formula):
    X, y = conditioned(30, 5, 9)
    found = derive.solver(formula, GIVEN)(X=X, y=y, w=np.ones(5), W=4 * np.eye(30), S=4 * np.eye(30))
    assert error(found, exact_fit(X, y)) < 1e-7


@pytest.mark.parametrize("formula", [RIDGE, r"X^T (X X^T + \lambda I)^{-1} y"])
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("ridge", [1.0, 1e-8, 1e-14])
def test_ridge_in_both_forms_and_shapes(formula, wide, ridge):
    X, y = conditioned(20, 5, 8)
    X, y = (X.T, y[:5]) if wide else (X, y)
    assert error(derive.solver(formula, GIVEN)(X=X, y=y, lambda_=ridge), exact_fit(X, y, ridge)) < 1e-8


@pytest.mark.parametrize("scale", [1e-200, 1e-120, 1e120, 1e200])
def test_extreme_units(scale):
    X, y = conditioned(20, 4, 1)
    assert error(derive.solver(OLS, GIVEN)(X=X * scale, y=y) * scale, exact_fit(X, y)) < 1e-13


@pytest.mark.parametrize(
    "size", [(12, 5, 3), (5, 12, 3), (700, 6, 5), (6, 6, 1), (4, 9, 4), (5, 3, 0), (1, 1, 1)]
)
def test_the_pseudoinverse_at_each_rank(size):
    m, n, rank = size
    random = np.random.default_rng(1)
    X = random.normal(size=(m, rank)) @ random.normal(size=(rank, n))
    plus = np.linalg.pinv(X, rtol=1e-12)
    for formula, right in {
        "X^+": plus,
        "X X^+": X @ plus,
        "X^+ X": plus @ X,
        r"\operatorname{rank} X": rank,
    }.items():
        np.testing.assert_allclose(derive.solver(formula, GIVEN)(X=X), right, atol=1e-12)


def test_a_repeated_column_of_a_badly_scaled_design_shares_its_coefficient():
    x = np.linspace(-9, -3, 60)
    X, y = np.vander(x, 10), np.sin(x)
    right = exact_fit(X, y)
    for column in (0, 4, 9):
        shared = np.append(right, right[column] / 2)
        shared[column] /= 2
        found = derive.solver("X^+ y", GIVEN)(X=np.c_[X, X[:, column]], y=y)
        np.testing.assert_allclose(found, shared, rtol=1e-6)


def test_a_nearly_repeated_column_is_not_dropped():
    X, y = conditioned(50, 4, 0)
    X[:, 3] = X[:, 0] + 1e-10 * X[:, 3]
    assert error(derive.solver("X^+ y", GIVEN)(X=X, y=y), exact_fit(X, y)) < 1e-9


@pytest.mark.parametrize("rows", [30, 600])
def test_the_covariance_and_the_projector_on_ill_conditioned_data(rows):
    X, _ = conditioned(rows, 5, 7)
    A = exact(X)
    inverse = (A.transpose() * A).inv()
    assert error(derive.solver("(X^T X)^{-1}", GIVEN)(X=X).ravel(), floats(inverse)) < 1e-7
    assert derive.solver(r"\operatorname{tr}(X (X^T X)^{-1} X^T)", GIVEN)(X=X) == pytest.approx(5, abs=1e-12)


def test_the_three_recipes():
    X, y = conditioned(30, 5, 2)
    for method in ("cholesky", "qr", "svd"):
        fit = derive.solver(OLS, GIVEN, method=method)
        assert f"= {method}(X" in fit.source and len(fit.source.splitlines()) == 3
        assert error(fit(X=X, y=y), exact_fit(X, y)) < 1e-10


def test_only_the_svd_recipe_answers_where_rank_is_lost():
    X, y = conditioned(30, 4, 0)
    X[:, 3] = X[:, 0] - X[:, 1]
    np.testing.assert_allclose(derive.solver(OLS, GIVEN, method="svd")(X=X, y=y), np.linalg.lstsq(X, y)[0])
    for method in ("auto", "cholesky", "qr"):
        for data in ({"X": X, "y": y}, {"X": X.T, "y": y[:4]}):
            with pytest.raises(derive.DeriveError, match="^X: "):
                derive.solver(OLS, GIVEN, method=method)(**data)
    with pytest.raises(derive.DeriveError, match="^X: .*full column rank"):
        derive.solver(OLS, ["X: m x n, full column rank", "y: m"], method="svd")(X=X, y=y)
