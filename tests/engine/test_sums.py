"""Sums over rows, products and logarithms: each rewriting keeps the value that a NumPy loop gives."""

import numpy as np
import pytest
from scipy.special import expit

from derive.engine.moves.logarithms import EXP_LAWS, LOG_LAWS, PRODUCT_LAWS
from derive.engine.moves.sums import ALL_ROWS_TO_MATRICES, ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import rewritten
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.solvers import compile_solver
from derive.terms import free_symbols, head, subterms

CONTEXT = read_given(
    [
        "X: m x n",
        "Z: m x k",
        "A: n x n",
        "W: n x k",
        "y: m",
        "s: m, positive entries",
        "w: n",
        "c > 0",
        "t: scalar",
    ]
)
RANDOM = np.random.default_rng(0)
X, Z, A, W, y, w = (RANDOM.normal(size=size) for size in [(5, 3), (5, 2), (3, 3), (3, 2), 5, 3])
s, c = RANDOM.uniform(1, 2, 5), 1.7
DATA = {"X": X, "Z": Z, "A": A, "W": W, "y": y, "s": s, "w": w, "c": c, "m": 5}

BODIES = {
    "x_i x_i^T": lambda i: np.outer(X[i], X[i]),
    "s_i x_i z_i^T": lambda i: s[i] * np.outer(X[i], Z[i]),
    "c A x_i x_i^T w": lambda i: c * A @ X[i] * (X[i] @ w),
    "(y_i - x_i^T w)^2": lambda i: (y[i] - X[i] @ w) ** 2,
    "(y_i - w^T x_i - c)^2 / s_i": lambda i: (y[i] - X[i] @ w - c) ** 2 / s[i],
    "(sigmoid(x_i^T w) - y_i) x_i": lambda i: (expit(X[i] @ w) - y[i]) * X[i],
    "y_i s_i exp(x_i^T w)": lambda i: y[i] * s[i] * np.exp(X[i] @ w),
    "|y_i - x_i^T w|": lambda i: abs(y[i] - X[i] @ w),
    "(x_i - w)^T A (x_i - w)": lambda i: (X[i] - w) @ A @ (X[i] - w),
    "(x_i^T A x_i) x_i": lambda i: (X[i] @ A @ X[i]) * X[i],
    r"s_i \lVert z_i - W^T x_i \rVert^2": lambda i: s[i] * np.sum((Z[i] - X[i] @ W) ** 2),
    "x_i (z_i - W^T x_i)^T": lambda i: np.outer(X[i], Z[i] - X[i] @ W),
    "x_i + c w": lambda i: X[i] + c * w,
    "y_i A": lambda i: y[i] * A,
    "(x_i z_i^T)^T": lambda i: np.outer(Z[i], X[i]),
    "(y_i x_i) (s_i z_i)^T": lambda i: y[i] * s[i] * np.outer(X[i], Z[i]),
    "y_i (x_i - w)^T": lambda i: y[i] * (X[i] - w),
    "(s_i / s_i) A": lambda i: A,
}


def value(term):
    solver = compile_solver(term, CONTEXT)
    sized = head(term) != "symbol" and not any(
        part.is_Matrix and "m" in str(part.shape) for part in subterms(term)
    )
    return solver(**{part.name: DATA[part.name] for part in free_symbols(term) if part.name != "m" or sized})


def changed(text, rules):
    return rewritten(read(text, CONTEXT), rules, CONTEXT)


@pytest.mark.parametrize("body", BODIES)
def test_a_sum_over_rows_becomes_matrices_of_the_same_value(body):
    folded = changed(rf"\sum_{{i=1}}^m ({body})", ALL_ROWS_TO_MATRICES)
    assert "sum" not in map(head, subterms(folded))
    assert np.allclose(value(folded), sum(map(BODIES[body], range(5))))


@pytest.mark.parametrize("body", BODIES)
def test_a_solver_sums_over_rows_with_no_loop(body):
    term = read(rf"\sum_{{i=1}}^m ({body})", CONTEXT)
    assert " for " not in compile_solver(term, CONTEXT).source
    assert np.allclose(value(term), sum(map(BODIES[body], range(5))))


@pytest.mark.parametrize("body", BODIES)
def test_linearity_keeps_the_value(body):
    assert np.allclose(
        value(changed(rf"\sum_{{i=1}}^m ({body})", SUM_LAWS)), sum(map(BODIES[body], range(5)))
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\sum_{i=1}^m x_i x_i^T", "X^T X"),
        (r"\sum_{i=1}^m (y_i - x_i^T w)^2", "‖y - X w‖^2"),
        (r"\sum_{i=1}^m s_i x_i x_i^T", "X^T diag(s) X"),
        (r"\sum_{i=1}^m \tanh(x_i^T w) x_i", "X^T tanh(X w)"),
    ],
)
def test_the_folded_form_is_the_one_in_the_books(text, expected):
    assert plain(changed(text, ROWS_TO_MATRICES)) == expected


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (r"\sum_{i=1}^m x_i", ROWS_TO_MATRICES),
        (r"\sum_{i=2}^m x_i x_i^T", ALL_ROWS_TO_MATRICES),
        (r"\sum_{i=1}^m i y_i", ALL_ROWS_TO_MATRICES),
        (r"\sum_{i=1}^m softmax(W^T x_i)", ALL_ROWS_TO_MATRICES),
        (r"\log(t c)", LOG_LAWS),
        (r"\log(t^2)", LOG_LAWS),
        (r"\prod_{i=1}^m s_i^{y_i}", PRODUCT_LAWS),
    ],
)
def test_what_no_law_covers_is_left_alone(text, rules):
    assert changed(text, rules) == read(text, CONTEXT)


def test_products_and_their_logarithms():
    text = r"\prod_{i=1}^m (2 c^{y_i} \exp(-c y_i) / s_i)"
    expected = np.prod(2 * c**y * np.exp(-c * y) / s)
    assert np.isclose(value(changed(text, [*PRODUCT_LAWS, *EXP_LAWS])), expected)
    logs = changed(rf"\log({text})", LOG_LAWS)
    assert not {"product", "exp"} & set(map(head, subterms(logs)))
    assert np.isclose(value(logs), np.log(expected))
