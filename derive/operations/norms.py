"""Norms of vectors and matrices."""

from collections.abc import Callable

from derive.operations.convexity import curved
from derive.operations.powers import less_one, raised
from derive.terms import ONE, TWO, Term, div, hadamard, head, inner, make, shapes
from derive.terms.laws import in_size, theorems
from derive.terms.nodes import define
from derive.terms.operation import Differential


def _p_norm(d: Callable[[Term], Term], term: Term, u: Term, p: Term) -> Term:
    slope = hadamard(make("sign", u), raised(make("abs", u), less_one(p)))
    return div(inner(slope, d(u)), raised(term, less_one(p)))


define(
    "norm",  # (x, p): the p-norm of all entries, so p = 2 of a matrix is Frobenius's
    shapes.scalar,
    spellings="norm",
    indexed=True,
    singularity="corner",
    sign="nonnegative",
    differentials=(
        Differential(
            r"d\lVert u \rVert = u^\top du / \lVert u \rVert",
            lambda d, t, u, _: div(inner(u, d(u)), t),
            lambda t, *_: t.args[1] == TWO,
        ),
        Differential(
            r"d\lVert u \rVert_1 = \operatorname{sign}(u)^\top du", _p_norm, lambda t, *_: t.args[1] is ONE
        ),
        Differential(
            r"d\lVert u \rVert_p^p = p\,(\operatorname{sign}(u) \odot \lvert u \rvert^{p-1})^\top du",
            _p_norm,
            lambda t, *_: head(t.args[1]) != "infinity",
        ),
    ),
    numpy="np.linalg.norm({}.ravel(), {}.item())",
    tuned="norm({}, {})",
    explicit=lambda a, order: a.vec().norm(order),
)
define(
    "spectral_norm",
    shapes.scalar,
    singularity="corner",
    sign="nonnegative",
    curvature="convex",
    numpy="np.linalg.norm(np.atleast_2d({}), 2)",
    explicit=lambda a: a.norm(2),
)

_LARGEST, _ENTRIES = "norm(A, infinity())", "rows(A) * columns(A)"
_ROOT = "({}) ** (1 / 2)".format
_NORMS = (("norm({}, p)", "ge(p, 1)"), ("norm({}, infinity())",), ("spectral_norm({})",))

theorems("the absolute value is multiplicative", "eq(abs(a * b), abs(a) * abs(b))")
theorems(
    "the Cauchy–Schwarz inequality",
    *in_size("norm(A, 2) * norm(B, 2)", "dot(A, B)"),
    *in_size(f"{_ROOT('sum(a ** 2, i, 1, n)')} * {_ROOT('sum(b ** 2, i, 1, n)')}", "sum(a * b, i, 1, n)"),
    *in_size(f"{_ROOT('expectation(a ** 2)')} * {_ROOT('expectation(b ** 2)')}", "expectation(a * b)"),
    *in_size(f"{_ROOT('covariance(a, a)')} * {_ROOT('covariance(b, b)')}", "covariance(a, b)"),
    f"ge({_ROOT(_ENTRIES)} * norm(A, 2), norm(A, 1))",
    "ge(norm(A, 2) * norm(B, 2), norm(hadamard(A, B), 1))",
    "ge(sum(a ** 2, i, 1, n), sum(a, i, 1, n) ** 2 / n)",
    "ge(2 * covariance(a, a) + 2 * covariance(b, b), covariance(a + b, a + b))",
    ("ge(trace(A.I), rows(A) ** 2 / trace(A))", {"A": "positive definite"}),
    ("ge(sum(a, i, 1, n), n ** 2 / sum(1 / a, i, 1, n))", "gt(a, 0)"),
)
theorems(
    "the Cauchy–Schwarz inequality in the inner product of $<M>$",
    *in_size(
        f"{_ROOT('entry(M, j, j)')} * {_ROOT('entry(M, k, k)')}",
        "entry(M, j, k)",
        {"M": "positive semidefinite"},
    ),
    *in_size(
        f"{_ROOT('dot(A, M * A)')} * {_ROOT('dot(B, M * B)')}",
        "dot(A, M * B)",
        {"M": "positive semidefinite"},
    ),
    *in_size(
        f"{_ROOT('dot(A, M * A)')} * {_ROOT('dot(B, M.I * B)')}", "dot(A, B)", {"M": "positive definite"}
    ),
)
for _norm, *_order in _NORMS[:2]:
    curved("a norm", _norm, "convex", "A", *_order, *[{"p": "a number"} for _ in _order])
for _norm, *_order in (*_NORMS, ("abs({})",)):
    _f, (_A, _B) = _norm.format, "ab" if _norm == "abs({})" else "AB"
    theorems(
        "the triangle inequality",
        (f"ge({_f(_A)} + {_f(_B)}, {_f(f'{_A} + {_B}')})", *_order),
        (f"ge({_f(_A)} + {_f(_B)}, {_f(f'{_A} - {_B}')})", *_order),
        (
            f"ge(sum({_f(_A)}, i, 1, n), {_f(f'sum({_A}, i, 1, n)')})",
            *(o for o in _order),
            *[{"p": "a number"} for _ in _order],
        ),
    )
    theorems(
        "the reverse triangle inequality",
        (f"ge({_f(f'{_A} - {_B}')}, abs({_f(_A)} - {_f(_B)}))", *_order),
        (f"ge({_f(f'{_A} - {_B}')} ** 2, ({_f(_A)} - {_f(_B)}) ** 2)", *_order),
    )
for _norm, *_order in _NORMS:
    theorems("a norm is homogeneous", (f"eq({_norm.format('c * A')}, abs(c) * {_norm.format('A')})", *_order))

for _square in "expectation(({}) ** 2)", "covariance({0}, {0})", "sum(({}) ** 2, i, 1, n)":
    _a, _b, _sum = (_ROOT(_square.format(each)) for each in ("a", "b", "a + b"))
    theorems("Minkowski's inequality", f"ge({_a} + {_b}, {_sum})")
for _name in "relu", "tanh", "abs", "sin", "cos":
    theorems(
        f"no slope of {_name} is steeper than 1",
        f"ge(norm(A - B, 2), norm({_name}(A) - {_name}(B), 2))",
        f"ge(abs(a - b), abs({_name}(a) - {_name}(b)))",
    )
theorems("relu makes no entry larger in size", ("ge(norm(A, p), norm(relu(A), p))", "ge(p, 1)"))
theorems(
    "Hölder's inequality",
    *in_size(f"norm(B, 1) * {_LARGEST}", "dot(A, B)"),
    *in_size(f"norm(B, 1) * {_LARGEST}", "dot(B, A)"),
    *in_size("norm(A, p) * norm(B, q)", "dot(A, B)", "gt(p, 1)", "eq(p + q, p * q)"),
    f"ge({_ROOT(f'norm(A, 1) * {_LARGEST}')}, norm(A, 2))",
)
theorems(
    "the $p$-norm falls as $p$ grows",
    "ge(norm(A, 1), norm(A, 2))",
    f"ge(norm(A, 2), {_LARGEST})",
    (f"ge(norm(A, p), {_LARGEST})", "ge(p, 1)"),
    ("ge(norm(A, p), norm(A, q))", "ge(q, p)", "ge(p, 1)"),
)
theorems(
    "no entry exceeds the largest",
    f"ge({_ROOT(_ENTRIES)} * {_LARGEST}, norm(A, 2))",
    f"ge({_ENTRIES} * {_LARGEST}, norm(A, 1))",
    *in_size(_LARGEST, "entry(A, j)"),
    *((f"ge({_LARGEST} * norm(B, p), norm(hadamard({pair}), p))", "ge(p, 1)") for pair in ("A, B", "B, A")),
    ("eq(norm(A, infinity()), 1)", {"A": "all ones"}),
)
theorems(
    "the norm is submultiplicative",
    "ge(norm(A, 2) * norm(B, 2), norm(A * B, 2))",
    "ge(spectral_norm(A) * spectral_norm(B), spectral_norm(A * B))",
    ("ge(spectral_norm(A) ** k, spectral_norm(A ** k))", "gt(k, 0)", {"k": "integer"}),
    "ge(norm(A, 2) * norm(B, 2), norm(hadamard(A, B), 2))",
)
theorems(
    "the spectral norm is the greatest stretch",
    "ge(spectral_norm(A) * norm(B, 2), norm(A * B, 2))",
    "ge(norm(A, 2) * spectral_norm(B), norm(A * B, 2))",
    ("ge(spectral_norm(A) ** k * norm(B, 2), norm(A ** k * B, 2))", "gt(k, 0)", {"k": "integer"}),
    "ge(norm(A * B, 2), norm(B, 2) / spectral_norm(A.I))",
    *in_size("spectral_norm(A)", "entry(A, j, k)"),
    "ge(spectral_norm(A) * spectral_norm(A.I), 1)",
)
theorems(
    "orthonormal vectors keep lengths",
    ("eq(spectral_norm(A), 1)", {"A": "orthonormal columns"}),
    ("eq(spectral_norm(A * B), spectral_norm(A))", "eq(B * B.T, identity(rows(B)))"),
)
theorems("a projector lengthens no vector", ("ge(1, spectral_norm(A))", "eq(A.T * A, A)"))
theorems(
    "a matrix of rank one has a single singular value",
    ("eq(spectral_norm(A * B), norm(A, 2) * norm(B, 2))", {"A": "a column", "B": "a row"}),
    ("eq(spectral_norm(A), norm(A, 2))", {"A": "a column"}),
)
theorems(
    r"$\lVert \cdot \rVert_F^2$ is the sum of the squared singular values",
    "ge(norm(A, 2), spectral_norm(A))",
    ("ge(trace(A), norm(A, 2))", {"A": "positive semidefinite"}),
    (f"ge({_ROOT('rank(A)')} * spectral_norm(A), norm(A, 2))", {"A": "a matrix"}),
)
theorems(
    "a matrix and its transpose have the same singular values", "eq(spectral_norm(A.T), spectral_norm(A))"
)
theorems(
    r"$\lvert \det \rvert$ is the product of the singular values",
    *in_size("spectral_norm(A) ** rows(A)", "det(A)"),
)
