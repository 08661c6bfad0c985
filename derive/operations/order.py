"""The rules of order: how inequalities chain, and where one may be used inside a larger term."""

from derive.terms.laws import theorems

# By the relations of the two premises, the larger terms first.
TRANSITIVITY = {
    (first, second): theorems("", (f"{whole}(A, C)", f"{first}(A, B)", f"{second}(B, C)"))[0]
    for weak, strict in (("eq", "eq"), ("ge", "gt"), ("succeq", "succ"))
    for first, second, whole in {(weak, weak, weak): 0, (strict, weak, strict): 0, (weak, strict, strict): 0}
}
EQUALS = {name: theorems("", (f"{name}(A, B)", "eq(A, B)"))[0] for name in ("ge", "succeq")}
SYMMETRY, ANTISYMMETRY, LEMMA, CASES = theorems(
    "",
    ("eq(A, B)", "eq(B, A)"),
    ("eq(a, b)", "ge(a, b)", "ge(b, a)"),
    ("P", "Q", "implies(Q, P)"),
    ("P", "implies(ge(a, 0), P)", "implies(gt(0, a), P)"),
)
EXPONENTIALS = {
    name: theorems("the exponential is increasing", (f"{name}(a, b)", f"{name}(exp(a), exp(b))"))[0]
    for name in ("ge", "gt")
}
# The gap is at least that between a function and its tangent, away from where they touch.
STRICT_TANGENTS = {
    "exp": theorems(
        r"$e^u > 1 + u$ unless $u = 0$", ("gt(a, b)", "ge(a - b, exp(c) - 1 - c)", "gt(c ** 2, 0)")
    )[0],
    "log": theorems(
        r"$\log u < u - 1$ unless $u = 1$", ("gt(a, b)", "ge(a - b, c - 1 - log(c))", "gt((c - 1) ** 2, 0)")
    )[0],
}
LOGIC = {
    *STRICT_TANGENTS.values(),
    *TRANSITIVITY.values(),
    *EQUALS.values(),
    *EXPONENTIALS.values(),
    SYMMETRY,
    ANTISYMMETRY,
    LEMMA,
    CASES,
}

# In each of these the first premise compares what differs between the two sides.
_SEMIDEFINITE = {"B": "positive semidefinite"}
theorems(
    "",
    ("ge(a + c, b + c)", "ge(a, b)"),
    ("ge(a * c, b * c)", "ge(a, b)", "ge(c, 0)"),
    ("ge(b * c, a * c)", "ge(a, b)", "ge(0, c)"),
    ("ge(a ** p, b ** p)", "ge(a, b)", "ge(b, 0)", "gt(p, 0)"),
    ("ge(b ** p, a ** p)", "ge(a, b)", "gt(b, 0)", "gt(0, p)"),
    ("ge(c ** a, c ** b)", "ge(a, b)", "ge(c, 1)"),
    ("ge(c ** b, c ** a)", "ge(a, b)", "ge(1, c)", "gt(c, 0)"),
    ("ge(abs(a), abs(b))", "ge(a, b)", "ge(b, 0)"),
    ("ge(sum(a, i, 1, n), sum(b, i, 1, n))", "ge(a, b)"),
    ("ge(product(a, i, 1, n), product(b, i, 1, n))", "ge(a, b)", "ge(b, 0)"),
    ("ge(expectation(a), expectation(b))", "ge(a, b)"),
    ("succeq(A + C, B + C)", "succeq(A, B)"),
    ("succeq(A * c, B * c)", "succeq(A, B)", "ge(c, 0)"),
    ("succeq(B * c, A * c)", "succeq(A, B)", "ge(0, c)"),
    ("succeq(a * C, b * C)", "ge(a, b)", {"C": "positive semidefinite"}),
    ("succeq(V.T * A * V, V.T * B * V)", "succeq(A, B)"),
    ("ge(dot(V, A * V), dot(V, B * V))", "succeq(A, B)"),
    ("ge(entry(A, j, j), entry(B, j, j))", "succeq(A, B)"),
    ("ge(trace(A), trace(B))", "succeq(A, B)"),
    ("ge(trace(A * C), trace(B * C))", "succeq(A, B)", {"C": "positive semidefinite"}),
    ("ge(trace(C * A), trace(C * B))", "succeq(A, B)", {"C": "positive semidefinite"}),
)
theorems("inversion reverses the order", ("succeq(B.I, A.I)", "succeq(A, B)", {"B": "positive definite"}))
theorems("the determinant is monotone", ("ge(det(A), det(B))", "succeq(A, B)", _SEMIDEFINITE))
theorems("the square root is monotone", ("succeq(A ** (1 / 2), B ** (1 / 2))", "succeq(A, B)", _SEMIDEFINITE))
theorems("a positive whole number is at least 1", ("ge(k, 1)", "gt(k, 0)", {"k": "integer"}))
