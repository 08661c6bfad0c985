import random

import pytest
import sympy

from derive.judge import judge
from derive.operations import CLAIMS, CONDITIONALS
from derive.printing.latex import Notation, Printer, latex, plain
from derive.printing.text import spelt_phrase
from derive.reader import read, read_given
from derive.terms import (
    HALF,
    ONE,
    OPERATIONS,
    TWO,
    add,
    div,
    eq,
    hadamard,
    head,
    identity,
    inverse,
    make,
    mul,
    neg,
    norm,
    number,
    power,
    sub,
    subterms,
    symbol,
    transpose,
)

GIVEN = ["X: m x n", "y: m", "w: n", "v: n", "A: n x n", "B: n x n", "a > 0", "b > 0", "lambda > 0"]
GIVEN += ["i: index in 1..m", "j: index in 1..n", "f(w): scalar", "z: n, random", "C_k: n x n, for k = 1..p"]
CONTEXT = read_given(GIVEN)
X, y, w, v, A, B, a, b, lam, i, j, f, z = (
    CONTEXT.symbols[name] for name in ["X", "y", "w", "v", "A", "B", "a", "b", "lambda", "i", "j", "f", "z"]
)
m, n = X.shape
residual = sub(y, mul(X, w))
loss = power(norm(residual), 2)
ridge = mul(inverse(add(mul(transpose(X), X), mul(lam, identity(n)))), transpose(X), y)

FORMS = [
    (ridge, r"(X^\top X + \lambda I)^{-1} X^\top y"),
    (add(neg(mul(X, w)), y), "-X w + y"),
    (
        make("cases", w, make("is_lt", a, b), make("only_if", v, make("is_ne", a, ONE))),
        r"\begin{cases} w & a < b \\ v & a \ne 1 \end{cases}",
    ),
    (mul(make("is_ge", a, b), w), r"\mathbb{1}[a \ge b] w"),
    (sub(w, sub(v, w)), "w - (v - w)"),
    (make("mul", ONE, A), "A"),
    (make("mul", TWO, number(3), A), r"2 \cdot 3 A"),
    (make("mul", TWO, HALF, A), r"2 \cdot \frac{1}{2} A"),
    (make("mul", a, number(-2)), "a (-2)"),
    (mul(HALF, loss), r"\frac{1}{2} \lVert y - X w \rVert^2"),
    (mul(HALF, inverse(a)), r"\frac{1}{2 a}"),
    (add(a, div(neg(a), b)), r"a - \frac{a}{b}"),
    (div(sub(neg(a), b), b), r"\frac{-a - b}{b}"),
    (power(div(a, b), 2), r"\left( \frac{a}{b} \right)^2"),
    (power(power(a, 2), b), "(a^2)^b"),
    (power(a, div(b, TWO)), "a^{b/2}"),
    (mul(transpose(w), v, w), r"(w^\top v) w"),
    (mul(TWO, mul(transpose(w), v)), r"2 w^\top v"),
    (transpose(inverse(A)), r"A^{-\top}"),
    (inverse(transpose(A)), r"(A^\top)^{-1}"),
    (make("pinv", X), "X^+"),
    (make("trace", identity(n)), r"\operatorname{tr}(I_n)"),
    (make("log", make("det", A)), r"\log \det(A)"),
    (mul(make("log", a), b), r"(\log a) b"),
    (make("rank", X), r"\operatorname{rank}(X)"),
    (norm(A), r"\lVert A \rVert_F"),
    (make("norm", w, ONE), r"\lVert w \rVert_1"),
    (make("spectral_norm", A), r"\lVert A \rVert_2"),
    (mul(hadamard(A, mul(A, B)), w), r"(A \odot (A B)) w"),
    (make("entrywise_pow", w, TWO), r"w^{\odot 2}"),
    (make("diag", make("diagonal", A)), r"\operatorname{diag}(\operatorname{diag}(A))"),
    (make("entry", X, i, j), "X_{ij}"),
    (make("entry", mul(X, w), i), "(X w)_i"),
    (make("column", X, j), "X_{:,j}"),
    (make("row", mul(X, A), i), r"(X A)_{i,:}^\top"),
    (make("unit", j, n), "e_j"),
    (make("member", CONTEXT.families["C"], CONTEXT.symbols["k"]), "C_k"),
    (make("block", TWO, A, B, B, A), r"\begin{bmatrix} A & B \\ B & A \end{bmatrix}"),
    (make("sum", mul(make("entry", y, i), make("row", X, i)), i, ONE, m), r"\sum_{i=1}^m y_i x_i"),
    (mul(make("product", make("entry", y, i), i, ONE, m), a), r"\left( \prod_{i=1}^m y_i \right) a"),
    (make("gradient", make("call", f, w), w), r"\nabla_w f(w)"),
    (make("gradient", mul(a, b), a), r"\frac{\partial}{\partial a} (a b)"),
    (make("jacobian", residual, w), r"\frac{\partial}{\partial w} (y - X w)"),
    (make("hessian", loss, w), r"\nabla_w^2 \lVert y - X w \rVert^2"),
    (make("hessian", mul(a, a), a), r"\frac{\partial^2}{\partial a^2} (a a)"),
    (add(make("differential", A, A), make("differential", B, B)), r"\mathrm{d}A + \mathrm{d}B"),
    (
        make("subs", make("gradient", loss, w), w, v),
        r"\left. \nabla_w \lVert y - X w \rVert^2 \right|_{w = v}",
    ),
    (make("expectation", z), r"\mathbb{E}[z]"),
    (make("covariance", z, z), r"\operatorname{Cov}(z)"),
    (make("argmin", add(loss, a), w), r"\arg\min_w\, (\lVert y - X w \rVert^2 + a)"),
    (make("argmax", loss, w, eq(w, v)), r"\arg\max_{w : w = v}\, \lVert y - X w \rVert^2"),
    (make("density", make("normal", v, A), w), r"\mathcal{N}(w \mid v, A)"),
    (make("factorial", add(a, b)), "(a + b)!"),
    (make("sigmoid", w), r"\operatorname{sigmoid}(w)"),
    (make("abs", a), r"\lvert a \rvert"),
    (make("polygamma", a, ONE), r"\psi^{(1)}(a)"),
    (
        make("up_to_constant", loss, mul(transpose(w), w), w),
        r"\lVert y - X w \rVert^2 = w^\top w + \text{const}",
    ),
    (make("iff", eq(w, v), eq(v, w)), r"w = v \iff v = w"),
    (make("succeq", A, B), r"A \succeq B"),
]


@pytest.mark.parametrize(("term", "text"), FORMS, ids=[text for _, text in FORMS])
def test_form(term, text):
    assert latex(term) == text


def assert_reads_back(term, text):
    again = read(text, CONTEXT, like=None if head(term) in CLAIMS else getattr(term, "shape", None))
    if again != term and latex(again) != latex(term):
        assert judge(eq(again, term), CONTEXT).holds, text


@pytest.mark.parametrize("term", [term for term, _ in FORMS], ids=[text for _, text in FORMS])
@pytest.mark.parametrize("printer", [latex, plain])
def test_each_form_reads_back(term, printer):
    assert_reads_back(term, printer(term))


def test_every_operation_that_is_not_a_plain_function_has_a_form():
    covered = {head(part) for term, _ in FORMS for part in subterms(term)}
    assert {name for name in OPERATIONS if hasattr(Printer, "_" + name)} - covered == {
        *("integral", "expectation_under", "divergence", "chi_squared", *CONDITIONALS),  # read back elsewhere
        "minimises",
        "distributed",
        "tuple",
    }


def random_term(draw, kind, depth):
    """A scalar (s), vector (v) or square matrix (m), built with no tidying."""
    if not depth:
        return draw.choice({"s": [a, b, TWO, number(-3), HALF, -HALF], "v": [w, v], "m": [A, B]}[kind])
    shared = [("add", kind * 2), ("add", kind * 3), ("mul", "s" + kind), ("mul", kind + "s"), (neg, kind)]
    own = {
        "s": [
            ("trace", "m"),
            (norm, "v"),
            ("exp", "s"),
            (lambda s: power(s, 2), "s"),
            (lambda u, t: make("mul", transpose(u), t), "vv"),
        ],
        "v": [("mul", "mv"), ("hadamard", "vv"), ("tanh", "v")],
        "m": [
            ("mul", "mm"),
            ("transpose", "m"),
            ("hadamard", "mm"),
            (lambda u, t: make("mul", u, transpose(t)), "vv"),
        ],
    }
    build, kinds = draw.choice([*shared, (lambda top: div(top, add(a, b)), kind), *own[kind]])
    operands = [random_term(draw, each, draw.randrange(depth)) for each in kinds]
    return make(build, *operands) if isinstance(build, str) else build(*operands)


@pytest.mark.parametrize("seed", range(6))
def test_random_terms_read_back_with_nothing_stray(seed):
    draw = random.Random(seed)
    for _ in range(40):
        term = random_term(draw, draw.choice("svm"), 3)
        notation = Notation(draw.choice([r"\top", "T", "'"]), draw.choice(["none", "vectors", "all"]))
        for text in (latex(term, notation), plain(term)):
            assert not any(stray in text for stray in ("+ -", "- -", "--", r" \left( \frac{1}{2} \right) "))
            assert_reads_back(term, text)


def test_notation():
    term = make("log", mul(transpose(w), inverse(A), w))
    assert latex(term, Notation("'", "vectors", "ln")) == r"\ln(\mathbf{w}' A^{-1} \mathbf{w})"
    assert latex(term, Notation("T", "all")) == r"\log(\mathbf{w}^T \mathbf{A}^{-1} \mathbf{w})"


def test_layouts():
    row, column = (make(kind, make("call", f, w), w) for kind in ("jacobian", "gradient"))
    fraction = r"\frac{\partial f(w)}{\partial w}"
    assert (
        latex(row, Notation(layout="numerator")) == latex(column, Notation(layout="denominator")) == fraction
    )
    assert latex(row) == r"(\nabla_w f(w))^\top"


def test_a_row_is_not_mistaken_for_an_entry_of_another_symbol():
    x = symbol("x", (n, ONE))
    assert latex(add(make("row", X, i), x)) == r"X_{i,:}^\top + x"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("beta_hat_MLE", r"\hat{\beta}_{\mathrm{MLE}}"),
        ("SSR", r"\mathrm{SSR}"),
        ("w^+", "w^+"),
        (r"p(y \mid X)", r"p(y \mid X)"),
        ("2*21", r"\text{2*21}"),
        ("50%", r"\text{50}\%"),
        (r"\input{secret}", r"\text{input}\{\text{secret}\}"),
    ],
)
def test_names(name, text):
    assert latex(sympy.Symbol(name)) == text


def test_plain():
    assert plain(ridge) == "(X^T X + λ I)^-1 X^T y"
    assert plain(mul(div(ONE, mul(TWO, a)), loss)) == "(1/(2 a)) ‖y - X w‖^2"
    assert spelt_phrase(r"as $A^\top = A$") == "as A^T = A"
