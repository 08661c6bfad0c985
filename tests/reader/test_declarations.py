from random import Random

import pytest

import derive
from derive.reader import declare, read, read_given
from derive.terms import Moments, describe, identity, make, mul, shape, zero

SHAPES = {
    "m x n": [
        "X: m x n", "X: mxn", "X : m × n", "X: m by n", "X: (m, n)", "X: m*n", "X: m X n", "X in R^(m x n)",
        r"X \in \mathbb{R}^{m \times n}", r"$\mathbf{X} \in \R^{m\times n}$.", "X ∈ ℝ^{m×n}",
        "X: m x n  # data", "W, X: m x n", "y: m, X: m x n",
        "y: m; X: m x n", "x_i: n, for i = 1..m", "x^{(i)}: n for i in 1..m",
        r"x_i \in \mathbb{R}^n, \quad i = 1, \ldots, m", "i: index in 1..m\nx_i: n", "X := Y^T\nY: n x m",
    ],
    "batch x features": ["X: batch x features"],
    "3 x 2": ["X: 3x2", "X: 3 x 2"],
    "n_x x n + 1": ["X: n_x x (1 + n)"],
    "2*n x 1": ["X: 2n", r"X \in \mathbb{R}^{2n}"],
    "n x n": [r"X \in \mathbb{S}_{++}^n", "X: n x n symmetric", "Y: n x n\nX = Y Y"],
    "a scalar": [
        "X: scalar", "X: 1 x 1", "X > 0", "0 < X < 1", r"X \in (0, 1]", r"X \in \mathbb{R}", "X: positive",
        r"X \neq 0", "X^2 > 0", r"X \in \mathbb{N}", "X: real, 0 < X", "a, X >= 0", "X ~ N(0, 1)",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("size", "given"), [(size, given) for size in SHAPES for given in SHAPES[size]])
def test_shape(size, given):
    assert describe(shape(read_given(given).symbols["X"])) == size


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A: Symmetric Positive-Definite", "positive definite"),
        ("A: PSD", "positive semidefinite"),
        ("A is nonsingular", "invertible"),
        ("A: full rank", "invertible"),
        ("A: diagonal with positive entries", "positive"),
        (r"A \succ 0", "positive definite"),
        ("A^T = A", "symmetric"),
        (r"\det A \neq 0", "invertible"),
        (r"\operatorname{rank}(A) = n", "full column rank"),
    ],
)
def test_property(line, expected):
    context = read_given(["A: n x n", line])
    assert expected in context.declared(context.symbols["A"])


def test_three_spellings_of_a_letter_are_one_symbol():
    assert read_given(["sigma > 0"]) == read_given([r"\sigma^2 > 0"]) == read_given(["σ: scalar, positive"])


def test_fonts_differ_only_when_both_are_declared():
    context = read_given([r"\mathbf{x}: n", r"L := x^T \vec x"])
    declare("x: scalar", context)
    bold, plain = read(r"\bm x", context), read("x", context)
    assert (bold.name, bold.is_Matrix, plain.name, plain.is_Matrix) == ("x_bold", True, "x", False)
    assert context.unfold(read("L", context)) == read(r"\mathbf{x}^T \mathbf{x}", context)


def test_moments():
    lines = [
        r"z: n, random, covariance S, mean \mu, independent of e",
        "e: n, random with mean 0 and covariance 2 I",
    ]
    context = read_given(lines)
    z, e, S, mu, n = (context.symbols[name] for name in ["z", "e", "S", "mu", "n"])
    assert context.random == {
        z: Moments(mu, S, (e,)),
        e: Moments(zero(shape(e)), mul(read("2", context), identity(n))),
    }
    assert "positive semidefinite" in context.declared(S)


@pytest.mark.parametrize(
    "model",
    [
        r"y_i \sim \mathrm{Bernoulli}(\sigma(x_i^T w))",
        r"y_i \mid x_i, w \overset{\text{iid}}{\sim} \operatorname{Ber}(\operatorname{sigmoid}(x_i^T w))",
        "y_i ~ Bernoulli(sigmoid(x_i'w)) independently, for i = 1..m",
    ],
)
@pytest.mark.parametrize("data", [["X: m x n", "y: m"], ["x_i: n, for i = 1..m"]])
def test_a_model_of_each_entry(data, model):
    context = read_given([*data, "w: n", model])
    (found,) = context.models
    X, y, w = (context.symbols[name] for name in "Xyw")
    score = mul(make("transpose", make("row", X, found.index)), w)
    assert found.variable == make("entry", y, found.index)
    assert found.distribution == make("bernoulli", make("sigmoid", score))


def test_the_order_of_lines_changes_no_meaning():
    lines = [
        "X: m x n",
        "w: n",
        r"y := X w + e",
        r"e ~ N(0, \sigma^2 I)",
        "e: m",
        "sigma > 0",
        "g(w) := w^T w",
    ]
    expected, chance = read_given(lines), Random(0)
    for _ in range(20):
        assert read_given(chance.sample(lines, len(lines))) == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("A: n x n, symetric", "did you mean `symmetric`?"),
        ("A: n x n, postive definite", "did you mean `positive definite`?"),
        ("c: scaler", "did you mean `scalar`?"),
        ("A: n x n, purple", "some are full column rank"),
        ("A: m x n, orthogonal", "`orthogonal` needs a square matrix"),
        ("A: m x n, full column rank, full row rank", "needs a square matrix"),
        ("A: m x n, full rank", "write `full column rank` or"),
        ("A: n x n, invertible, rank deficient", "contradicts `invertible`"),
        ("A: 2 x 3, full column rank", "cannot have full column rank"),
        ("A: symmetric", "`A` is not declared"),
        ("X: n x m", "already m x n"),
        ("m: n", "already a scalar"),
        ("A: X x n", "cannot be a size"),
        ("A: 0 x n", "at least 1"),
        ("A: m x n x k", "a shape is"),
        ("A m x n", "nothing is declared"),
        ("A:", "needs something on each side"),
        ("z := N(y, I)", "a distribution stands where a value is needed"),
        ("P := X X", "do not fit"),
        ("P := X Z", "`Z` is not declared"),
        ("X := 2 X", "defined by itself"),
        ("L(v) := X v + y^T X", "`v` is not declared"),
        ("y ~ Normall(0, I)", "N(mean, covariance)"),
        ("y ~ N(X^T y, I)", "do not fit"),
        ("y ~ N(y, I)", "depends on itself"),
        ("z_i ~ N(0, 1)", "how far the index runs"),
        ("z: n, random, covariance X", "must be n x n"),
        ("j: index in 0..n", "starts at 1"),
        ("layout: numerater", "`numerator` or `denominator`"),
    ],
)
def test_a_fault_names_the_line_and_the_cause(line, words):
    with pytest.raises(derive.DeriveError) as error:
        derive.check("y = y", ["X: m x n", "y: m", line])
    assert str(error.value).startswith(f"declaration 3: in `{line}`")
    assert words in str(error.value)


def test_a_second_meaning_for_a_name_is_an_error():
    for second in ["B := A^T", "u ~ N(0, A)"]:
        with pytest.raises(derive.DeriveError, match="already"):
            read_given(["A: n x n", "B := A", "u ~ N(0, I_n)", second])


def test_a_faulty_line_leaves_the_context_alone():
    context = read_given(["X: m x n"])
    with pytest.raises(derive.DeriveError):
        declare("A: p x q, symmetric", context)
    assert context == read_given(["X: m x n"])
