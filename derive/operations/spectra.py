"""Eigenvalues, and the bounds that they give. The largest singular value is the spectral norm."""

import sympy

from derive.operations.convexity import curved
from derive.terms import ONE, shapes
from derive.terms.laws import in_size, theorems
from derive.terms.nodes import define

define(
    "eigenvalues",  # of a matrix whose eigenvalues are real: each as often as it occurs, the largest first
    lambda a: (shapes.square(a)[0], ONE),
    spellings="eigenvalues",
    singularity="corner",
    numpy="np.sort(np.linalg.eigvals({}).real)[::-1, None]",
    tuned="eigenvalues({})",
    explicit=lambda a: sympy.Matrix(sorted(a.eigenvals(multiple=True), key=lambda x: -sympy.re(x.n()))),
)

_largest, _smallest = "entry(eigenvalues({}), 1)".format, "entry(eigenvalues({0}), rows({0}))".format
_any = "entry(eigenvalues({}), j)".format
_MAX, _MIN, _ANY, _I = _largest("A"), _smallest("A"), _any("A"), "identity(rows(A))"
_SYMMETRIC, _BOTH = {"A": "symmetric"}, {"A": "symmetric", "B": "symmetric"}
_SEMIDEFINITE, _DEFINITE = {"A": "positive semidefinite"}, {"A": "positive definite"}
_EIGENVECTOR = ("eq(A * V, c * V)", "gt(norm(V, 2), 0)")

curved(r"$\lambda_{\max}$", _largest("{}"), "convex", "A", _SYMMETRIC)
curved(r"$\lambda_{\min}$", _smallest("{0}"), "concave", "A", _SYMMETRIC)
theorems(
    "the spectral theorem",
    (f"succeq({_MAX} * {_I}, A)", _SYMMETRIC),
    (f"succeq(A, {_MIN} * {_I})", _SYMMETRIC),
    (f"succeq(spectral_norm(A) * {_I}, A)", _SYMMETRIC),
    (f"succeq(trace(A) * {_I}, A)", _SEMIDEFINITE),
    ("eq(sum(entry(eigenvalues(A), i) ** 2, i, 1, rows(A)), trace(A ** 2))", _SYMMETRIC),
    ("eq(sum(entry(eigenvalues(A), i) ** p, i, 1, rows(A)), trace(A ** p))", _DEFINITE, {"p": "a number"}),
    ("eq(sum(log(entry(eigenvalues(A), i)), i, 1, rows(A)), log(det(A)))", _DEFINITE),
    (f"ge({_ANY}, 0)", _SEMIDEFINITE),
)
theorems(
    "the bounds of the Rayleigh quotient",
    (f"ge({_MAX} * dot(V, V), dot(V, A * V))", _SYMMETRIC),
    (f"ge(dot(V, A * V), {_MIN} * dot(V, V))", _SYMMETRIC),
    (f"ge({_MAX}, entry(A, j, j))", _SYMMETRIC),
    (f"ge(entry(A, j, j), {_MIN})", _SYMMETRIC),
    (f"ge(norm(A * V, 2), {_smallest('A.T * A')} ** (1 / 2) * norm(V, 2))", {"A": "a matrix"}),
    (f"ge(norm(A * V, 2), {_MIN} * norm(V, 2))", _SYMMETRIC),
    *(
        (claim.format(product), _SYMMETRIC, {"B": "positive semidefinite"})
        for claim in (f"ge({_MAX} * trace(B), trace({{}}))", f"ge(trace({{}}), {_MIN} * trace(B))")
        for product in ("A * B", "B * A")
    ),
)
theorems(
    "the eigenvalues lie between the extreme ones",
    f"ge({_MAX}, {_ANY})",
    f"ge({_ANY}, {_MIN})",
    (f"ge({_MAX}, c)", *_EIGENVECTOR),
    (f"ge(c, {_MIN})", *_EIGENVECTOR),
    f"ge(rows(A) * {_MAX}, trace(A))",
    f"ge(trace(A), rows(A) * {_MIN})",
    (f"ge({_MAX} ** rows(A), det(A))", _SEMIDEFINITE),
    (f"ge(det(A), {_MIN} ** rows(A))", _SEMIDEFINITE),
)
theorems(
    "the trace is the sum of the eigenvalues",
    "eq(sum(entry(eigenvalues(A), i), i, 1, rows(A)), trace(A))",
    (f"ge(trace(A), {_ANY})", _SEMIDEFINITE),
)
theorems(
    "the determinant is the product of the eigenvalues",
    "eq(product(entry(eigenvalues(A), i), i, 1, rows(A)), det(A))",
)
theorems(
    "Weyl's inequality",
    (f"ge({_ANY}, {_any('B')})", "succeq(A, B)", _BOTH),
    (f"ge({_ANY} + {_largest('B')}, {_any('A + B')})", _BOTH),
    (f"ge({_any('A + B')}, {_ANY} + {_smallest('B')})", _BOTH),
    (f"ge(spectral_norm(A - B), abs({_ANY} - {_any('B')}))", _BOTH),
)
theorems(
    "a function of a matrix acts on each eigenvalue",
    (f"eq({_any('A + a * identity(n)')}, {_ANY} + a)",),
    (f"eq({_any('c * A')}, c * {_ANY})", "ge(c, 0)"),
    (f"eq({_largest('c * A')}, c * {_MIN})", "ge(0, c)"),
    (f"eq({_smallest('c * A')}, c * {_MAX})", "ge(0, c)"),
    (f"eq({_ANY}, 1)", {"A": "identity"}),
    (f"eq({_any('A ** p')}, {_ANY} ** p)", "gt(p, 0)", _SEMIDEFINITE),
    (f"eq({_largest('A.I')}, 1 / {_MIN})", _DEFINITE),
    (f"eq({_smallest('A.I')}, 1 / {_MAX})", _DEFINITE),
)
theorems(
    "similar matrices have the same eigenvalues",
    f"eq({_any('A.T')}, {_ANY})",
    (f"eq({_any('B * A * C')}, {_ANY})", "eq(B * C, identity(rows(B)))", "eq(rows(B), columns(B))"),
)
_AT_MIN, _AT_MAX = f"abs(a + c * {_MIN})", f"abs(a + c * {_MAX})"
theorems(
    "the singular values of a symmetric matrix are the sizes of its eigenvalues",
    (f"eq(spectral_norm(A), {_MAX})", _SEMIDEFINITE),
    (f"eq(spectral_norm(A), abs({_MAX}) + relu(abs({_MIN}) - abs({_MAX})))", _SYMMETRIC),
    (f"eq(spectral_norm(a * identity(n) + c * A), {_AT_MAX} + relu({_AT_MIN} - {_AT_MAX}))", _SYMMETRIC),
)
theorems(
    r"the squared singular values are the eigenvalues of the Gram matrix",
    f"eq({_largest('A.T * A')}, spectral_norm(A) ** 2)",
    f"eq({_largest('A * A.T')}, spectral_norm(A) ** 2)",
    f"eq(spectral_norm(A.I), {_smallest('A.T * A')} ** (-1 / 2))",
)
theorems(
    "no eigenvalue exceeds the spectral norm",
    *in_size("spectral_norm(A)", _ANY),
    *in_size("spectral_norm(A)", "c", *_EIGENVECTOR),
)
theorems(
    "eigenvectors of a symmetric matrix for different eigenvalues are orthogonal",
    ("eq(dot(U, V), 0)", "eq(A * U, a * U)", "eq(A * V, c * V)", "gt((a - c) ** 2, 0)", _SYMMETRIC),
)
