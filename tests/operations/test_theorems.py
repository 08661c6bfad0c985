"""Every theorem against the refuter, at each kind of shape that fits, and the kernel's check of its uses."""

import random
from contextlib import suppress
from itertools import cycle, islice, product

import pytest

from derive.errors import DeriveError
from derive.judge.kernel.arguments import Argument, Checker
from derive.judge.kernel.certificates import Rejected
from derive.judge.kernel.connectives import Proof
from derive.judge.kernel.laws import side_conditions
from derive.judge.prover.chains import ALGEBRA, chained
from derive.judge.prover.matching import variables
from derive.judge.refuter.random_search import SMALLER, Question, Search
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.terms import (
    HALF,
    ONE,
    TWO,
    Context,
    add,
    column,
    free_symbols,
    length,
    make,
    mul,
    number,
    sub,
    symbol,
    transpose,
)
from derive.terms.build import construct
from derive.terms.laws import THEOREMS, Theorem
from derive.terms.patterns import fill, parse

m, n, THREE = symbol("m"), symbol("n"), number(3)
SHAPES = list(product([ONE, m, n], repeat=2))
POWERS = [ONE, TWO, THREE, HALF, number(3, 2), -TWO, -HALF]
NUMBERS = {"p": POWERS, "q": POWERS, "j": [ONE, TWO], "k": [ONE, TWO], "m": [TWO], "n": [THREE], "i": [ONE]}
CHANCES = [number(1, 6), number(1, 3), HALF]


def at_draw(values, k):
    """What stands under a sum or a mean is another symbol in each term."""
    fresh = {
        x: symbol(f"{x}_{k}", getattr(v, "shape", (ONE, ONE)))
        for x, v in values.items()
        if x in values["varying"]
    }
    return {**values, **fresh, "i": number(k)}


def outer(u, v):
    length(u)
    return mul(column(u), transpose(column(v)))


def written_out(pattern, values):
    """A pattern's term, where a sum has three terms and a mean three outcomes."""
    name, parts = pattern.head, pattern.parts
    if name in ("sum", "product"):
        first, last = (fill(part, values) for part in parts[2:])
        return (add if name == "sum" else mul)(
            *(written_out(parts[0], at_draw(values, k)) for k in range(first, last + 1))
        )
    if name in ("expectation", "covariance"):
        draws = [[written_out(part, at_draw(values, k)) for k in (1, 2, 3)] for part in parts]
        means = [add(*map(mul, CHANCES, each)) for each in draws]
        return (
            means[0]
            if name == "expectation"
            else sub(add(*map(mul, CHANCES, map(outer, *draws))), outer(*means))
        )
    return construct(name, [written_out(part, values) for part in parts]) if parts else fill(pattern, values)


def unbound(pattern):
    binds = pattern.head in ("sum", "product", "expectation", "covariance")
    return (
        set() if binds else set().union(*map(unbound, pattern.parts)) if pattern.parts else variables(pattern)
    )


def question(theorem, values):
    if not theorem.fits(values):
        raise Rejected
    patterns = [parse(text) for text in (theorem.claim, *theorem.premises)]
    values = {**values, "varying": values.keys() - unbound(patterns[0]) - NUMBERS.keys()}
    is_bound = unbound(patterns[0]) != variables(patterns[0])
    draws = [at_draw(values, k) for k in (1, 2, 3)] if is_bound else [values]
    context, claim = Context(), written_out(patterns[0], values)
    for size in m, n:
        context.declare(size, "positive", "integer")
    premises = {written_out(pattern, each): None for pattern in patterns[1:] for each in draws}
    for each in draws:
        for term, name in side_conditions(theorem.where, {x: each[x] for x in each if x != "varying"}):
            if term.is_Rational or (
                name not in ("nonnegative", "all ones")
                and name != "orthonormal columns"
                and len(set(getattr(term, "shape", [1]))) > 1
            ):
                if not (term.is_Integer and name == "integer"):
                    raise Rejected
            elif term.is_Matrix:
                context.declare(term, name)
            elif name in ("identity", "all ones", "orthonormal columns"):
                premises[make("eq", mul(term, term) if name == "orthonormal columns" else term, ONE)] = None
            elif name != "symmetric":
                context.declare(term, {"positive definite": "positive"}.get(name, "nonnegative"))
    for premise in [premise for premise in premises if not free_symbols(premise)]:
        del premises[premise]
        if not premise.doit():
            raise Rejected
    return Question(context, claim, tuple(premises))


def questions(theorem):
    names = sorted(set().union(*(variables(parse(text)) for text in (theorem.claim, *theorem.premises))))
    is_indexed = "i, 1, rows" in theorem.claim
    shapes = [(THREE, THREE), (THREE, ONE)] if is_indexed else SHAPES
    sizes = {"n": [m, n]} if "identity(n)" in theorem.claim else {}
    options = [
        [symbol(x, size) for size in shapes] if x.isupper() else (NUMBERS | sizes).get(x, [symbol(x)])
        for x in names
    ]
    choices = list(product(*options))
    random.Random(0).shuffle(choices)
    for values in choices:
        with suppress(DeriveError, Rejected):
            yield question(theorem, dict(zip(names, values)))


def refutation(theorem, most=9):
    """How the theorem fails, or "" if it held at enough shapes."""
    held = 0
    for seed, each in enumerate(islice(cycle(questions(theorem)), 10 * most)):
        with suppress(DeriveError):
            if found := (search := Search(each, seed)).run(SMALLER[seed % 3 :: 3]):
                return f"{plain(each.claim)} is refuted: {found.clause}"
            if (held := held + bool(search.held)) == most:
                break
    return "" if held else "no instance was tried"


@pytest.mark.parametrize("theorem", [t for t in THEOREMS if t.claim != "P"], ids=lambda t: t.claim)
def test_a_theorem_holds(theorem):
    assert not refutation(theorem)


@pytest.mark.parametrize(
    "theorem",
    [
        Theorem("", "ge(norm(A, 2) * norm(B, infinity()), dot(A, B))"),
        Theorem("", "ge(a * c, b * c)", ("ge(a, b)",)),
        Theorem("", "ge(expectation(a ** 3), expectation(a) ** 3)"),
        Theorem("", "ge(sum(w * exp(a), i, 1, n), exp(sum(w * a, i, 1, n)))", ("ge(w, 0)",)),
        Theorem("", "ge(det(A), det(B))", ("succeq(A, B)",)),
    ],
    ids=lambda theorem: theorem.claim,
)
def test_a_false_theorem_is_caught(theorem):
    assert "refuted" in refutation(theorem, 30)


def stated(claim):
    return next(theorem for theorem in THEOREMS if theorem.claim == claim)


def is_accepted(given, claim, *steps):
    """Each step is a claim, a theorem and its values. The theorem's premises are left to algebra."""
    context = read_given(given)
    links = []
    for text, theorem, values in steps:
        values = {x: read(value, context) for x, value in values.items()}
        premises = tuple(Argument(fill(parse(p), values)) for p in (theorem.premises if theorem else ()))
        links.append(Argument(read(text, context), theorem, values, premises))
    whole = read(claim, context)
    return Checker(Proof(ALGEBRA).holds, whole, context).accepts(chained(links), whole)


@pytest.mark.parametrize(("given", "accepted"), [("x > 0", True), ("x: scalar", False)])
def test_a_new_logarithm_must_exist(given, accepted):
    above, below = stated("ge(a - 1, log(a))"), stated("ge(log(a), 1 - 1 / a)")
    steps = (r"x - 1 >= \log x", above, {"a": "x"}), (r"\log x >= 1 - 1/x", below, {"a": "x"})
    assert is_accepted([given], "x - 1 >= 1 - 1/x", *steps) == accepted


@pytest.mark.parametrize(("factor", "accepted"), [("c", True), ("y_i", False)])
def test_what_is_given_of_one_index_is_not_used_under_a_sum(factor, accepted):
    claim = rf"\sum_i {factor} x_i^2 >= \sum_i x_i^2"
    values = {"a": f"{factor} x_i^2", "b": "x_i^2", "i": "i", "n": "n"}
    step = claim, stated("ge(sum(a, i, 1, n), sum(b, i, 1, n))"), values
    assert (
        is_accepted(["x, y: n", "c: scalar", "i: index in 1..n", f"{factor} >= 1"], claim, step) == accepted
    )


@pytest.mark.parametrize(
    ("given", "accepted"), [("z: scalar, random, positive", True), ("z: scalar, random", False)]
)
def test_what_is_given_of_one_draw_is_not_used_under_a_mean(given, accepted):
    step = "E[z^3] >= E[z^3 - z]", stated("ge(expectation(a), expectation(b))"), {"a": "z^3", "b": "z^3 - z"}
    assert is_accepted([given, *([] if accepted else ["z >= 1"])], step[0], step) == accepted


def test_the_kernel_refuses_a_wrong_use_of_a_theorem():
    given, rayleigh = (
        ["A: n x n", "S: n x n, symmetric", "x: n"],
        stated("ge(entry(eigenvalues(A), 1) * dot(V, V), dot(V, A * V))"),
    )
    true, false = (rf"\lambda_{{\max}}({name}) x^T x >= x^T {name} x" for name in "SA")
    assert is_accepted(given, true, (true, rayleigh, {"A": "S", "V": "x"}))
    assert not is_accepted(given, false, (false, rayleigh, {"A": "A", "V": "x"}))
    assert not is_accepted(given, false, (false, rayleigh, {"A": "S", "V": "x"}))
    assert not is_accepted(given, false, (false, Theorem("", rayleigh.claim), {"A": "A", "V": "x"}))
