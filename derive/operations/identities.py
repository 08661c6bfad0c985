"""Theorems on rank and determinants, and identities that polynomials do not show."""

from derive.terms.laws import theorems

_I, _POWERS = "identity(rows(A))", "sum(A ** i, i, 0, m)"
_SEMIDEFINITE = {"A": "positive semidefinite"}

theorems("a rank is at most each size", "ge(rows(A), rank(A))", "ge(columns(A), rank(A))")
theorems(
    "a product's rank is at most each factor's",
    "ge(rank(A), rank(A * B))",
    "ge(rank(B), rank(A * B))",
    "ge(rank(A), rank(c * A))",
    ("ge(rank(A), rank(A ** k))", "gt(k, 0)", {"k": "integer"}),
    ("ge(1, rank(A * B))", {"A": "a column"}),
    ("eq(det(A * B), 0)", "gt(rows(A), columns(A))"),
)
theorems(
    "rank is subadditive",
    "ge(rank(A) + rank(B), rank(A + B))",
    "ge(rank(A) + rank(B), rank(A - B))",
    "ge(rank(A - B), abs(rank(A) - rank(B)))",
    "ge(sum(rank(A), i, 1, n), rank(sum(A, i, 1, n)))",
    *(f"ge(rank(A) + rank(B), rank(block({width}, A, B)))" for width in (1, 2)),
    *(f"ge(rank(block({width}, A, B)), rank(A + B))" for width in (1, 2)),
)
theorems(
    "a block's rank is at most the whole's",
    *(f"ge(rank(block({width}, A, B)), rank({cell}))" for width in (1, 2) for cell in "AB"),
    *(f"ge(rank(block(2, A, B, C, D)), rank({cell}))" for cell in "ABCD"),
)
theorems(
    "the ranks of diagonal blocks add",
    ("eq(rank(block(2, A, B, C, D)), rank(A) + rank(D))", "eq(B, 0 * B)", "eq(C, 0 * C)"),
)
theorems(
    "Sylvester's rank inequality",
    ("ge(rank(A * B), rank(A) + rank(B) - columns(A))"),
    ("ge(columns(A) - rank(B), rank(A))", "eq(A * B, 0 * A * B)"),
)

theorems("Frobenius's rank inequality", "ge(rank(A * B * C), rank(A * B) + rank(B * C) - rank(B))")
theorems("the new columns are combinations of the old", "eq(rank(block(2, A, A * B)), rank(A))")
theorems("Hadamard's inequality", ("ge(product(entry(A, i, i), i, 1, rows(A)), det(A))", _SEMIDEFINITE))
theorems(
    "the determinant is superadditive",
    ("ge(det(A + B), det(A) + det(B))", _SEMIDEFINITE, {"B": "positive semidefinite"}),
)
theorems("row and column operations on the blocks", "eq(det(block(2, A, B, B, A)), det(A + B) * det(A - B))")
theorems(
    "the inner factors of the power cancel",
    ("eq((V * A * V.I) ** k, V * A ** k * V.I)", {"k": "integer"}),
    ("eq((V.I * A * V) ** k, V.I * A ** k * V)", {"k": "integer"}),
)
theorems(
    "the geometric sum telescopes",
    (f"eq(({_I} - A) * {_POWERS}, {_I} - A ** (m + 1))", "gt(m + 1, 0)"),
    (f"eq({_POWERS} * ({_I} - A), {_I} - A ** (m + 1))", "gt(m + 1, 0)"),
    (f"eq({_POWERS}, ({_I} - A).I * ({_I} - A ** (m + 1)))", "gt(m + 1, 0)"),
)
theorems(
    "the addition formulas",
    "eq(cos(a + b), cos(a) * cos(b) - sin(a) * sin(b))",
    "eq(sin(a + b), sin(a) * cos(b) + cos(a) * sin(b))",
    "eq(cos(2 * a), cos(a) ** 2 - sin(a) ** 2)",
    "eq(sin(2 * a), 2 * sin(a) * cos(a))",
)
