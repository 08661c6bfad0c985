"""Overflow, underflow, cancellation and units give the right number, or else an error."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

import derive
from derive import DeriveError

GIVEN = [
    "X: m x n",
    "y: m",
    "b: n",
    "z: n",
    "A: n x n",
    "B: n x n",
    "D: n x n, diagonal",
    "t > 0",
    "c: scalar",
]
GIVEN += ["P := X (X^T X)^{-1} X^T"]
LEVERAGE = "b^T (X^T X + t I)^{-1} b"
VARIANCE = r"y^T y / m - (\mathbf{1}^T y / m)^2"
HOUSES = [[250000, 3, 1200], [400000, 4, 2000]]
ONES = [1, 1]


@pytest.mark.parametrize(
    ("formula", "data", "right"),
    [
        (LEVERAGE, {"X": [[1.7e9, 1]], "b": [1.7e9, 1], "t": 1}, 1),
        (LEVERAGE, {"X": HOUSES, "b": HOUSES[0], "t": 1e-6}, 1),
        ("A^{1/2} b", {"A": np.diag([1e12, 1e-4]), "b": ONES}, [1e6, 0.01]),
        ("A^{-1/2} b", {"A": np.diag([1e12, 1e-8]), "b": ONES}, [1e-6, 1e4]),
        ("D^+ b", {"D": np.diag([1e8, 1e-8]), "b": ONES}, [1e-8, 1e8]),
        ("A^+ b", {"A": [[1e12, 1e12], [1e-12, 2e-12]], "b": [1e12, 2e-12]}, [0, 1]),
        (r"\operatorname{rank} A", {"A": [[1e12, 1e12], [1e-12, 2e-12]]}, 2),
        (r"\operatorname{rank}(A^T B A)", {"A": [[1, 1], [1, 1 + 1e-9]], "B": np.eye(2)}, 2),
        (r"\exp(z_1) / \sum_i \exp(z_i)", {"z": [709, 709.5]}, 1 / (1 + np.exp(0.5))),
        (r"\exp(z_1) / (\exp(z_1) + \exp(z_2))", {"z": [-800, -799.5]}, 1 / (1 + np.exp(0.5))),
        (r"\det(A) / \det(B)", {"A": 3e7 * np.eye(40), "B": 6e7 * np.eye(40)}, 2.0**-40),
        (r"\det(A) / \det(B)", {"A": -3e-7 * np.eye(301), "B": 6e-7 * np.eye(301)}, -(2.0**-301)),
        (r"\det(A)^{1/n}", {"A": 3e-7 * np.eye(300)}, 3e-7),
        (r"(\prod_i z_i)^{1/n}", {"z": np.full(100, 1e-9)}, 1e-9),
        (r"\Gamma(t + 1) / \Gamma(t)", {"t": 1e9}, 1e9),
        (r"\Gamma(c)", {"c": -0.5}, -2 * np.pi**0.5),
        (r"\sqrt{c^2 + t^2}", {"c": 3e200, "t": 4e200}, 5e200),
        (r"\sqrt{c^2 + t^2}", {"c": 3e-200, "t": 4e-200}, 5e-200),
        (r"c / (z^T z)", {"c": 1e300, "z": [1e200, 0]}, 1e-100),
        (r"t (z^T z)", {"t": 1e300, "z": [1e-200, 0]}, 1e-100),
        (r"\exp(c) - 1", {"c": 1e-20}, 1e-20),
        (r"\log(1 + c)", {"c": 1e-200}, 1e-200),
        (r"1 - \cos(c)", {"c": 1e-9}, 5e-19),
        (r"1 - \tanh(c)", {"c": 30}, 2 * np.exp(-60)),
        (r"\exp(t) + c - \exp(t)", {"t": 1000, "c": 2}, 2),
        (r"\operatorname{sign}(t + c - t)", {"t": 1, "c": -1e-30}, -1),
        (r"\det(A B)", {"A": [[0, 0.1, 0.7], [-0.1, 0, 0.3], [-0.7, -0.3, 0]], "B": 1e30 * np.tri(3)}, 0),
        ("z^T b", {"z": [1e16, 1, -1e16], "b": [1, 1, 1]}, 1),
        (VARIANCE, {"y": 1e9 + np.array([-1, 1])}, 1),
    ],
)
def test_the_right_number(compiled, formula, data, right):
    np.testing.assert_allclose(compiled(formula, GIVEN)(**data), right, rtol=1e-9)


def test_a_posterior_variance_beside_a_timestamp(compiled):
    model = ["X: m x n", "y: m", "w: n", "y ~ N(X w, I)", "w ~ N(0, I)"]
    _, covariance = compiled(derive.posterior("w", model))(X=[[1.7e9, 1]], y=[1])
    np.testing.assert_allclose(covariance, np.array([[2, -1.7e9], [-1.7e9, 1.7e9**2]]) / 1.7e9**2)


@pytest.mark.parametrize("columns", [300, 6000])
def test_the_leverage_of_a_row_of_wide_data(columns):
    X = np.random.default_rng(0).normal(size=(5, columns))
    X[:, 0] = (1.7e9 if columns == 300 else 1e4) + np.arange(5)
    with mpmath.workdps(50):
        K = mpmath.matrix(X.tolist()) * mpmath.matrix(X.T.tolist())
        right = float(1 - ((K + mpmath.eye(5)) ** -1)[0, 0])
    assert derive.solver(LEVERAGE, GIVEN)(X=X, b=X[0], t=1) == pytest.approx(right, rel=1e-8)


@pytest.mark.parametrize("formula", ["(X^T X)^{-1} X^T y", "X^+ y"])
def test_a_few_rows_of_great_weight_among_many(formula):
    random = np.random.default_rng(0)
    X = random.integers(-9, 10, (100_000, 4)) * 1.0
    X[[500, 70_000]] *= 2.0**36
    np.testing.assert_allclose(
        derive.solver(formula, GIVEN)(X=X, y=X @ [1, 2, 3, 4]), [1, 2, 3, 4], rtol=1e-9
    )


def test_a_root_of_a_large_covariance_in_mixed_units():
    random = np.random.default_rng(0)
    B = random.normal(size=(60, 200)) * np.logspace(-6, 6, 60)[random.permutation(60), None]
    root = derive.solver("A^{1/2}", GIVEN)(A=B @ B.T)
    np.testing.assert_allclose((root @ root).diagonal(), (B * B).sum(axis=1), rtol=1e-9)


def test_results_that_are_zero_or_round_off_on_large_data():
    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 3)) * [1, 1e6, 1e-6]
    w, noise = np.array([1, 1e-6, 1e6]), random.normal(size=len(X))
    assert not derive.solver("X^T (y - P y)", GIVEN)(X=X, y=noise).any()
    assert abs(derive.solver("y^T (I - P) y", GIVEN)(X=X, y=X @ w)) < 1e-20
    fit = derive.solver("X^+ y", GIVEN)(X=X, y=noise)
    assert np.abs(derive.solver("X^T (y - X b)", GIVEN)(X=X, y=noise, b=fit) * w).max() < 1e-9


def test_cancellation_on_data_too_large_for_decimals_is_an_error():
    variance, y = derive.solver(VARIANCE, GIVEN), 1e9 + np.random.default_rng(0).normal(size=3_000_000)
    part = list(map(Fraction, y[:5000]))
    assert variance(y=y[:5000]) == pytest.approx(sum(x * x for x in part) / 5000 - (sum(part) / 5000) ** 2)
    with pytest.raises(DeriveError, match="^y: round-off swamps"):
        variance(y=y)


def test_a_textbook_method_refuses_overflow():
    with pytest.raises(DeriveError, match="overflows"):
        derive.solver("A^{-1} z / (z^T z)", GIVEN, method="qr")(A=np.eye(2), z=[1e200, 1])
