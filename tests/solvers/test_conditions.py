"""Data that break a declaration, a hypothesis, a model or a size are refused, whatever their units."""

import inspect

import numpy as np
import pytest
from scipy import stats

import derive
from derive import DeriveError

X, y = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([1.0, 3, 5])
DESIGN = ["X: m x n", "y: m"]
COIN = ["y_i: scalar, for i = 1..m", "p: scalar", "a > 0", "b > 0", "y_i ~ Bernoulli(p)", "p ~ Beta(a, b)"]
UNITS = [np.array(units) for units in [(1.0, 1.0), (1e12, 1e-12), (1e-12, 1e12), (1e-12, 1e-12)]]


@pytest.mark.parametrize("units", UNITS)
def test_a_property_of_a_formula(compiled, units):
    fit = compiled("(X^T X)^{-1} X^T y", [*DESIGN, "X^T X: diagonal"])
    with pytest.raises(DeriveError, match='^X: .*X.T X is "diagonal"'):
        fit(X=X * units, y=y)
    np.testing.assert_allclose(fit(X=(X - [0, 1]) * 0.1 * units, y=y) * units, [30, 20])


@pytest.mark.parametrize(
    ("condition", "good", "bad"),
    [
        ("A B: symmetric", [[2, 1], [1, 2]], [[1, 2], [3, 4]]),
        ("A + B: positive definite", [[0, 0], [0, 0]], [[-3, 0], [0, 0]]),
        ("A - B: positive semidefinite", [[1, 0], [0, 1]], [[1, 0], [0, 0.99]]),
        ("A + B: invertible", [[1, 1], [1, 1]], [[0, 1], [1, 0]]),
        ("A B: orthogonal", [[0, 1], [1, 0]], [[0, 2], [1, 0]]),
        ("A B: upper triangular", [[1, 1], [0, 1]], [[1, 1], [1, 1]]),
        ("A^T A: positive definite", [[1, 1], [0, 1e-9]], [[1, 2], [2, 4]]),
        ("A: idempotent", [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1e-10]]),
        (r"A \succ B", [[2, 0], [0, 2]], [[2, 1], [0, 2]]),
        (r"\operatorname{tr} A \ge \operatorname{tr} B", [[1, 0], [0, 1]], [[1, 0], [0, 1 - 1e-10]]),
        (r"\operatorname{tr} A \ne 0", [[1, 0], [0, 1]], [[1, 0], [0, -1]]),
        (r"\det A > 0", [[1, 0], [0, 1]], [[0, 1], [1, 0]]),
    ],
)
def test_each_kind_of_condition(compiled, condition, good, bad):
    solver = compiled("A + 2 B", ["A: n x n", "B: n x n", condition])
    np.testing.assert_array_equal(solver(A=good, B=np.eye(2)), good + 2 * np.eye(2))
    with pytest.raises(DeriveError, match="^A.*contradict"):
        solver(A=bad, B=np.eye(2))


def test_the_mode_of_a_posterior_that_has_none(compiled):
    mode = compiled(derive.map_estimate("p", [*COIN, r"\sum_i y_i + a > 1"]))
    assert mode(y=[1, 1, 0], a=2, b=2) == pytest.approx(0.6)
    with pytest.raises(DeriveError, match="^y, a: .*hypothesis"):
        mode(y=[0, 0, 0], a=0.5, b=0.5)


@pytest.mark.parametrize("draws", [[2, 2, 2], [0, -1, 1], [0, 0.5, 1]])
def test_draws_outside_the_support(compiled, draws):
    posterior = compiled(derive.posterior("p", COIN))
    assert posterior(y=[1, 1, 0], a=1, b=1) == (3, 2)
    with pytest.raises(DeriveError, match="^y: .*(support of the Bernoulli|nonnegative)"):
        posterior(y=draws, a=1, b=1)


def test_the_domain_of_a_model_and_the_end_of_a_support(compiled):
    rate = compiled(r"r \sum_i y_i", ["y: m", "r: scalar", "t: m", "y_i ~ Exponential(r t_i)"])
    assert rate(y=[0, 1], r=2, t=[1, 1]) == rate(y=[0, 1], r=2) == 2
    with pytest.raises(DeriveError, match="domain of the exponential"):
        rate(y=[0, 1], r=2, t=[1, -1])


def test_rows_of_one_hot_draws(compiled):
    counts = compiled(r"\sum_i y_i", ["y_i: k, for i = 1..m", "p: k", "y_i ~ Categorical(p)"])
    assert counts(Y=[[0, 1], [0, 1]]).tolist() == [0, 2]
    with pytest.raises(DeriveError, match="support"):
        counts(Y=[[0, 1], [1, 1]])


def test_a_saturated_probability_and_a_semidefinite_covariance_are_in_their_domains(compiled):
    given = [*DESIGN, "w: n", r"y_i ~ Bernoulli(\sigma(x_i^T w))", "C: n x n, positive semidefinite"]
    solver = compiled("y^T X C w", [*given, "w ~ N(0, C)"])
    assert solver(X=X, y=[0, 1, 1], w=[1000, 0], C=np.eye(2)) == 2000


@pytest.mark.parametrize("units", UNITS)
def test_a_system_with_no_solution(compiled, units):
    solve = compiled("A^+ b", ["A: m x n", "b: m", "A A^+ b = b"])
    assert solve(A=units[:, None], b=2 * units) == pytest.approx(2)
    with pytest.raises(DeriveError, match="^A, b: .*hypothesis"):
        solve(A=units[:, None], b=[1, 2] * units)


def test_the_parameters_and_the_draw_of_a_density(compiled):
    normal = compiled(r"N(x \mid m, S)", ["x: n", "m: n", "S: n x n"])
    assert normal(x=[1, 0], m=[0, 0], S=np.eye(2)) == pytest.approx(stats.norm.pdf([1, 0]).prod())
    with pytest.raises(DeriveError, match="^S: .*domain of the Gaussian"):
        normal(x=[1, 0], m=[0, 0], S=-np.eye(2))
    assert compiled(r"Bernoulli(k \mid p)", ["k: scalar", "p: scalar"])(k=1, p=1) == 1
    later = compiled(r"\prod_{i=2}^m Poisson(y_i \mid r)", ["y: m", "r: scalar"])
    assert later(y=[0.5, 1, 2], r=3) == pytest.approx(stats.poisson.pmf([1, 2], 3).prod())
    for data in ({"y": [0, 1, 2.5], "r": 3}, {"y": [0, 2, 2], "r": -3}):
        with pytest.raises(DeriveError, match="Poisson"):
            later(**data)


def test_a_hypothesis_holds_for_each_member(compiled):
    total = compiled(r"\sum_i A_i", ["A_i: d x d, for i = 1..m", r"A_i \succeq I"])
    assert total(A=[np.eye(2), 2 * np.eye(2)])[0, 0] == 3
    with pytest.raises(DeriveError, match="^A: .*hypothesis"):
        total(A=[np.eye(2), 0.5 * np.eye(2)])


def test_a_condition_on_indices_is_about_those_passed(compiled):
    entry = compiled("A_{ij}", ["A: n x n", "i: index in 1..n", "j: index in 1..n", r"i \ne j"])
    assert entry(A=[[1, 2], [3, 4]], i=1, j=2) == 2
    with pytest.raises(DeriveError, match="^i, j: "):
        entry(A=[[1, 2], [3, 4]], i=2, j=2)


def test_a_symbol_that_only_a_condition_needs(compiled):
    given = [*DESIGN, "Q: m x n, orthonormal columns", "R: n x n, upper triangular", "X = Q R", "m > n"]
    fit, design = compiled("R^{-1} Q^T y", given), np.array([[0, 0], [0, 3e9], [1, 1e9]])
    Q, R = np.linalg.qr(design)
    np.testing.assert_allclose(fit(Q=Q, R=R, y=y, X=design), [4, 1e-9])
    np.testing.assert_allclose(fit(Q=Q, R=R, y=y), [4, 1e-9])
    with pytest.raises(DeriveError, match="X = Q R"):
        fit(Q=Q, R=R, y=y, X=design * [2, 1])
    with pytest.raises(DeriveError, match="m > n"):
        fit(Q=np.eye(2), R=R, y=y[:2])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("formula", "declared", "A"),
    [
        ("A^{-1} b", "positive definite", [[1e10, 0, 0], [0, 2, 1], [0, 0, 2]]),
        ("A^{-1} b", "positive definite", [[1e10, 0, 0], [0, 1, 2], [0, 2, 1]]),
        ("b^T A b", "positive semidefinite", np.diag([1e10, -50, 1])),
        ("b^T A b", "positive semidefinite", [[1e10, 0, 0], [0, 0, 1e-9], [0, 1e-9, 1]]),
        ("A b", "diagonal", [[1e20, 1, 0], [0, 1, 0], [0, 0, 1]]),
        ("A b", "upper triangular", [[1e20, 1, 0], [1e-12, 1, 0], [0, 0, 1]]),
    ],
)
def test_a_large_entry_hides_no_broken_declaration(compiled, formula, declared, A, order):
    with pytest.raises(DeriveError, match="^A: "):
        compiled(formula, [f"A: n x n, {declared}", "b: n"])(A=np.array(A, order=order), b=np.ones(3))


@pytest.mark.parametrize("declared", ["positive definite", "positive semidefinite", "diagonal"])
def test_round_off_breaks_no_declaration(compiled, declared):
    A = np.diag([1.0, 2]) + [[0, 1e-12], [-1e-12, 0]]
    solver = compiled("A b", [f"A: n x n, {declared}", "b: n"])
    np.testing.assert_allclose(solver(A=A, b=[1, 1]), [1, 2])


def test_sizes_that_are_sums(compiled):
    total = compiled("u + v", ["u: n + 1", "v: n + 1"])
    assert total(u=[1, 2], v=[1, 1]).tolist() == total(u=[1, 2], v=[1, 1], n=1).tolist() == [2, 3]
    with pytest.raises(DeriveError, match=r"^v: it must be n \+ 1 x 1"):
        total(u=[1, 2, 3], v=[1])
    with pytest.raises(DeriveError, match=r"^u: n \+ 1 cannot be 2"):
        total(u=[1, 2], v=[1, 1], n=2)
    mean = compiled("(u^T u + v^T v) / k", ["u: m + k", "v: 2 m"])
    assert mean(u=[1, 1, 1], v=[1, 2]) == 4
    with pytest.raises(DeriveError, match="^v: 2.m cannot be 3"):
        mean(u=[1, 1, 1], v=[1, 2, 3])
    with pytest.raises(DeriveError, match="^k: this argument is missing"):
        compiled("u / k", "u: m + k")(u=[1, 2])


def test_a_size_comes_from_a_longer_axis(compiled):
    given = ["X: m x (n + 1)", "y: m"]
    assert list(inspect.signature(derive.solver("(X^T X)^{-1} X^T y", given)).parameters) == ["X", "y"]
    np.testing.assert_allclose(compiled("(X^T X)^{-1} X^T y", given)(X=X, y=y), [1, 2])
    np.testing.assert_allclose(compiled("(X^T X + I)^{-1} X^T y / n", given)(X=X, y=y), [1, 5 / 3])
