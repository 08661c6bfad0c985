"""The laws of logarithms, of exponentials, and of products over an index."""

from derive.engine.moves.sums import count, varies
from derive.engine.rewriting import Match, Rule
from derive.terms import ONE, Term, add, args, factors, has, head, make, mul, power


def positive_factors(term: Term, found: Match) -> bool:
    return all(not f.is_Matrix and has("positive", f, found.context) for f in factors(term))


def log_of_factors(term: Term) -> Term:
    return add(*(make("log", factor) for factor in factors(term)))


LOG_LAWS = [
    Rule(
        "take the logarithm of each factor",
        "the logarithm of a product is a sum",
        "log(product(a, i, s, n))",
        "sum(log(a), i, s, n)",
        {"a": "positive"},
    ),
    Rule(
        "take the logarithm of each factor",
        "the logarithm of a product is a sum",
        "log(a)",
        lambda m: log_of_factors(m.a),
        lambda m: head(m.a) == "mul" and positive_factors(m.a, m),
    ),
    Rule("simplify the logarithms", r"$\log a^p = p \log a$", "log(a ** p)", "p * log(a)", {"a": "positive"}),
    Rule("simplify the logarithms", r"$\log e^a = a$", "log(exp(A))", "A"),
    Rule("simplify the logarithms", r"$\log e^a = a$", "log(entry(exp(A), i))", "entry(A, i)"),
    Rule("simplify the logarithms", r"$\log 1 = 0$", "log(1)", "0"),
]

EXP_LAWS = [
    Rule("simplify the exponentials", r"$e^{\log a} = a$", "exp(log(A))", "A"),
    Rule("simplify the exponentials", "$e^0 = 1$", "exp(0)", "1"),
    Rule("simplify the exponentials", "$(e^a)^p = e^{p a}$", "exp(a) ** p", "exp(p * a)"),
    Rule("simplify the exponentials", "$e^a e^b = e^{a + b}$", "exp(a) * exp(b)", "exp(a + b)"),
]


def _product_of_each(found: Match) -> Term | None:
    """The factors that are free of the index, to the power n, times a product for each other factor."""
    body, index, *limits = args(found.term)
    parts = factors(body)
    if any(part.is_Matrix for part in parts):
        parts = (body,)
    fixed = [part for part in parts if not varies(part, index, found.context)]
    moving = [make("product", part, index, *limits) for part in parts if part not in fixed]
    return mul(power(mul(*fixed), count(*limits)) if fixed else ONE, *moving)


PRODUCT_LAWS = [
    Rule(
        "multiply out the product",
        "a product of reciprocals",
        "product(a ** -1, i, s, n)",
        "product(a, i, s, n) ** -1",
    ),
    Rule("multiply out the product", "take the product factor by factor", "product(...)", _product_of_each),
    Rule(
        "multiply out the product",
        "a product of exponentials is the exponential of a sum",
        "product(exp(a), i, s, n)",
        "exp(sum(a, i, s, n))",
    ),
    Rule(
        "multiply out the product",
        "the powers of one base add",
        "product(b ** a, i, s, n)",
        lambda m: None if varies(m.b, m.i, m.context) else power(m.b, make("sum", m.a, m.i, m.s, m.n)),
        {"b": "positive"},
    ),
]
