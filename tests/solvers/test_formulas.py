"""Values, overflow and memory of compiled formulas."""

import tracemalloc

import numpy as np
import pytest
import sympy
from scipy import special, stats

import derive
from derive.operations import ENTRYWISE
from derive.operations.distributions import DISTRIBUTIONS
from derive.operations.piecewise import INDICATORS
from derive.reader import read_given
from derive.solvers import compare, compile_solver
from derive.solvers.kernels.precise import precise_values
from derive.solvers.prepare import NO_VALUE
from derive.symbolic.plain import plain_value
from derive.terms import ONE, OPERATIONS, make, mul, number, symbol

GIVEN = r"""X: m x n
y: m
w: n
u: n
d: m
A: n x n
C: n x n, positive definite
S: m x m, positive definite
t > 0
P := X (X^T X)^{-1} X^T
K := C X^T (X C X^T + S)^{-1}"""
CONTEXT = read_given(GIVEN)
X, y, w, A, C, t, m, n = (CONTEXT.symbols[name] for name in "XywACtmn")
i, two = symbol("i"), number(2)
OPERANDS = {
    **dict.fromkeys([*ENTRYWISE, "softmax", "logsumexp", "diag"], (make("sigmoid", w),)),
    **dict.fromkeys(
        ["transpose", "inverse", "pinv", "trace", "det", "rank", "spectral_norm", "diagonal"], (A,)
    ),
    **dict.fromkeys(["add", "mul", "hadamard"], (A, C)),
    **dict.fromkeys(["norm", "row", "column"], (X, two)),
    **dict.fromkeys(["pow", "entrywise_pow"], (C, number(3))),
    **dict.fromkeys(["sum", "product"], (mul(i, make("entry", y, i)), i, two, m)),
    "eigenvalues": (C,),
    "polygamma": (t, ONE),
    **dict.fromkeys(INDICATORS, (make("entry", w, two), make("entry", w, ONE))),
    "cases": (A, make("is_lt", make("entry", w, ONE), two), C),
    "only_if": (A, make("is_gt", make("trace", C), ONE)),
    "kron": (X, A),
    "vec": (X,),
    "unvec": (make("kron", y, w), n, m),
    "entry": (X, two, ONE),
    "unit": (two, n),
    "block": (two, A, w, X, y),
    "member": (A, two),
    "subs": (mul(A, w), w, mul(C, w)),
    "density": (make("normal", w, C), mul(A, w)),
}


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - NO_VALUE.keys() - {*DISTRIBUTIONS, "tuple"}))
def test_each_operation_agrees_with_plain_numpy(name):
    rows = compare(make(name, *OPERANDS[name]), CONTEXT)
    assert rows and all(row.agrees for row in rows)


@pytest.mark.parametrize(
    "name", sorted(OPERANDS.keys() - {"polygamma", "member", "arctan", "arcsin", "arccos", "erf"})
)
def test_each_operation_agrees_with_plain_numpy_in_decimal_arithmetic(name):
    random, solver = np.random.default_rng(0), compile_solver(make(name, *OPERANDS[name]), CONTEXT)
    B = random.normal(size=(3, 3))
    data = {"X": random.normal(size=(4, 3)), "y": random.normal(size=(4, 1)), "w": B[:, :1], "m": 4, "n": 3}
    data |= {"A": B, "C": B @ B.T + np.eye(3)}
    plain = plain_value(solver.results[0], {CONTEXT.symbols[key]: value for key, value in data.items()})
    np.testing.assert_allclose(precise_values(solver.formula, data, 1e7)[0], plain, rtol=1e-12)


@pytest.mark.parametrize(
    "formula",
    [
        "w + K (y - X w)",
        "(I - K X) C",
        "(I - K X) C (I - K X)^T + K S K^T",
        "(X^T X / t + C^{-1})^{-1} (X^T y / t + C^{-1} w)",
        r"\log\det(t X^T X + C^{-1}) - \log\det(2 \pi S^{-1})",
        r"\nabla_w^2 \sum_i \log(1 + \exp(-y_i x_i^T w))",
        r"\sum_i \sum_j X_{ij}^2 w_j",
        r"\sum_i \|x_i - w\|",
        r"\sum_i (x_i - w) (x_i - w)^T",
        "C^{1/2} C^{-3/2} w",
        r"\sum_i (y_i \operatorname{logsumexp}(A x_i) + w^T \log \operatorname{softmax}(C x_i))",
        r"\sum_i x_i (u - \operatorname{softmax}(A x_i))^T",
        "y^T (I - P) y / (m - n)",
    ],
)
def test_formulas_agree_with_plain_numpy_in_each_method(formula):
    rows = compare(derive.parse(formula, GIVEN), CONTEXT)
    assert rows[0].method == "auto" and all(row.agrees for row in rows)


def test_the_comparison_lists_what_applies():
    def listed(formula, data):
        return [row.method for row in compare(derive.parse(formula, GIVEN), CONTEXT) if row.data == data]

    assert listed("(X^T X)^{-1} X^T y", "nearly collinear") == ["auto", "cholesky", "qr", "svd"]
    assert listed("(X^T X)^{-1} X^T y", "rank-deficient") == ["svd"]
    assert listed("X^+ y", "rank-deficient") == ["auto", "svd"]
    assert listed("A w", "nearly collinear") == []


BIG = np.array([-2000.0, 0.5, 2000.0])


@pytest.mark.parametrize(
    ("formula", "right"),
    [
        (r"\operatorname{sigmoid}(w)", special.expit(BIG)),
        (r"\log(1 + \exp(w))", np.logaddexp(0, BIG)),
        (r"\log \operatorname{sigmoid}(w)", special.log_expit(BIG)),
        (r"\log(1 - \operatorname{sigmoid}(w))", special.log_expit(-BIG)),
        (r"\operatorname{softmax}(w)", [0, 0, 1]),
        (r"\log \operatorname{softmax}(w)", BIG - 2000),
        (r"\exp(w) / \sum_j \exp(w_j)", [0, 0, 1]),
        (r"\log \sum_j \exp(w_j)", 2000),
        (r"\sum_j \frac{\exp(w_j)}{1 + \exp(w_j)}", special.expit(BIG).sum()),
        (r"\sum_j \log \frac{1}{1 + \exp(-w_j)}", special.log_expit(BIG).sum()),
        (r"\sum_j \log(1 - \frac{1}{1 + \exp(-w_j)})", special.log_expit(-BIG).sum()),
        (r"\log \prod_j \exp(-w_j^2)", -(BIG**2).sum()),
    ],
)
def test_nothing_overflows(formula, right):
    np.testing.assert_allclose(derive.solver(formula, GIVEN)(w=BIG), right)


def test_log_det_and_densities_come_from_a_factor():
    S, y = 1e-3 * np.eye(400), np.full(400, 0.01)
    assert derive.solver(r"\log\det S", GIVEN)(S=S) == pytest.approx(400 * np.log(1e-3))
    assert derive.solver(r"\log\det A", GIVEN)(A=-S) == pytest.approx(400 * np.log(1e-3))
    found = derive.solver(r"\log \mathcal{N}(y \mid d, S)", GIVEN)(y=y, d=2 * y, S=S)
    assert found == pytest.approx(stats.multivariate_normal(2 * y, S).logpdf(y))


@pytest.mark.parametrize(
    ("formula", "size"),
    [
        *(
            (formula, (3000, 4))
            for formula in ["P y", r"\operatorname{tr}(I - P)", r"\operatorname{diag}(P)"]
        ),
        ("y^T (I - P) (I - P) y", (3000, 4)),
        ("X^T (I - P) X", (3000, 4)),
        ("X X^T X", (3000, 4)),
        ("X X^T X", (4, 3000)),
        (r"X^T \operatorname{diag}(d) X", (3000, 4)),
        (r"X^T (I - \frac{1}{m} \mathbf{1} \mathbf{1}^T) X", (3000, 4)),
        (r"(\operatorname{diag}(d) + t I)^{-1} y", (3000, 4)),
        (r"\sum_i d_i x_i^T (X^T X)^{-1} x_i", (3000, 4)),
        ("(X^T X + t I)^{-1} X^T y", (4, 3000)),
        ("(X^T X + t I)^{-1} (X^T y + t w)", (4, 3000)),
        (r"\operatorname{tr}(X (X^T X + t I)^{-1} X^T)", (4, 3000)),
        ("(I - X^+ X) w", (4, 3000)),
    ],
)
def test_no_large_square_matrix_is_formed(formula, size):
    random, solver = np.random.default_rng(0), derive.solver(formula, GIVEN)
    data = {
        "X": random.normal(size=size),
        "y": np.ones(size[0]),
        "d": np.ones(size[0]),
        "w": np.ones(size[1]),
    }
    tracemalloc.start()
    solver(**data, t=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6


def test_each_matrix_is_factorised_once_by_its_properties():
    given = [GIVEN, "U: n x n, upper triangular", "Q: n x n, orthogonal"]
    source = derive.solver(
        r"w^T C^{-1} A^{-1} U^{-1} Q^{-1} A^{-T} C^{-1} w + \log\det C", "\n".join(given)
    ).source
    assert [source.count(f"{kind}_solver(") for kind in ("cholesky", "lu", "triangular")] == [1, 1, 1]


def test_a_posterior_shares_one_factorisation():
    given = [
        "X: m x n",
        "y: m",
        "w: n",
        "t > 0",
        "C: n x n, positive definite",
        "y ~ N(X w, t I)",
        "w ~ N(0, C)",
    ]
    assert derive.posterior("w", given).solver().source.count("least_squares(") == 1


def test_computed_factors_of_a_rank_deficient_matrix():
    X, y = np.array([[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]]), np.ones(3)
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    solver = derive.solver("V D^+ U^T y", ["U: m x n", "D: n x n, diagonal", "V: n x n", "y: m"])
    np.testing.assert_allclose(solver(U=U, D=np.diag(s), V=Vt.T, y=y), np.linalg.lstsq(X, y)[0])


def test_vectors_given_flat_make_an_outer_product():
    np.testing.assert_array_equal(derive.solver("u u^T", GIVEN)(u=[1, 2]), [[1, 2], [2, 4]])


def test_a_distribution_gives_its_parameters():
    mean, covariance = compile_solver(make("normal", mul(C, w), C), CONTEXT)(C=2 * np.eye(2), w=[1, 2])
    assert mean.tolist() == [2, 4] and covariance.tolist() == [[2, 0], [0, 2]]


def test_plain_sympy_input():
    B, v = sympy.MatrixSymbol("B", 2, 2), sympy.MatrixSymbol("v", 2, 1)
    np.testing.assert_allclose(
        derive.solver(B.I * v + sympy.Trace(B) * v)(B=[[1, 1], [0, 2]], v=[3, 4]), [10, 14]
    )


@pytest.mark.parametrize("formula", [r"\arg\min_w \|y - X w\|^2", "w = u"])
def test_a_formula_with_no_value_is_refused(formula):
    with pytest.raises(derive.DeriveError):
        derive.solver(formula, GIVEN)


def test_the_comparison_asks_lambdify(monkeypatch):
    monkeypatch.setattr("sympy.lambdify", lambda *_, **__: lambda *_: 0.0)
    rows = compare(derive.parse("y^T P y", GIVEN), CONTEXT)
    assert rows and all(row.agrees == (row.data != "well-conditioned") for row in rows)
