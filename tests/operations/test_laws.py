"""Every law and every trait of every operation, against the refuter, at each kind of shape that fits."""

import random
from contextlib import suppress
from functools import partial
from inspect import Parameter, signature
from itertools import product

import pytest

from derive import terms
from derive.errors import DeriveError
from derive.judge import probes
from derive.judge.kernel.certificates import Rejected
from derive.judge.kernel.labels import LABELS
from derive.judge.kernel.laws import Rewrite, instance, rewritten
from derive.judge.refuter.random_matrices import meets
from derive.judge.refuter.random_search import SMALLER, Question, Search, cases
from derive.operations import CLAIMS
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.terms import ONE, OPERATIONS, TWO, Context, add, eq, head, make, mul, shape, symbol, transpose
from derive.terms.laws import LAWS, Law
from derive.terms.patterns import entrywise, parse

m, n = symbol("m"), symbol("n")
SHAPES = [*product([ONE, m, n], repeat=2), (m * n, ONE), (ONE, m * n), (n * n, ONE), (ONE, n * n)]
SQUARE = {"symmetric", "positive semidefinite", "positive definite", "invertible", "orthogonal", "identity"}
POWERS = [TWO, terms.number(3), terms.HALF, -TWO]
SCALARS = {"m": [m], "n": [n], "k": POWERS, "p": POWERS}


def failure(claim, context, *granted):
    """How the claim fails, or "" if it holds, or None if no instance was found."""
    searches = [Search(Question(context, *case, granted, must_exist=bool(granted))) for case in cases(claim)]
    found = next(filter(None, (search.run(SMALLER[:9]) for search in searches)), None)
    return f"{plain(claim)} is refuted: {found.clause}" if found else "" if searches[0].held else None


def first_failure(outcomes):
    tried = [outcome for outcome in outcomes if outcome is not None]
    return max(tried, default="no instance was tried")


def context_of(values, conditions=()):
    context = Context()
    for size in m, n:
        context.declare(size, "positive", "integer")
    for value in values:
        context.declare(value)
    for value, name in conditions:
        if name in SQUARE and not terms.is_square(value):
            raise Rejected
        if not value.is_Matrix and name not in ("positive definite", "positive", "nonnegative", *LABELS):
            raise Rejected
        context.declare(value, name if value.is_Matrix else name.removesuffix(" definite"))
    return context


def variables(pattern):
    return {pattern.value} if pattern.head == "variable" else set().union(*map(variables, pattern.parts))


def instances(law, most=12):
    """Claims that the kernel would take from the law, each with its left side and its context."""
    names = sorted(variables(parse(law.left)))
    assert variables(parse(law.right)) <= set(names)
    options = [
        [symbol(x, size) for size in SHAPES] if x.isupper() else SCALARS.get(x, [symbol(x)]) for x in names
    ]
    choices, found = list(product(*options)), []
    random.Random(0).shuffle(choices)
    for values in choices:
        with suppress(DeriveError, Rejected):
            left, right, conditions = instance(law, dict(zip(names, values)))
            claim = make("iff" if head(left) in CLAIMS else "eq", left, right)
            found.append((claim, left, context_of(values, conditions)))
        if len(found) == most:
            break
    return found


def refutation(law, most=12):
    return first_failure(failure(claim, context, left) for claim, left, context in instances(law, most))


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.left)
def test_a_law_holds(law):
    assert not refutation(law, 3 if law.use == "solve" else 12)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("kron(A, B).T", "kron(B.T, A.T)"),
        ("pinv(A * B)", "pinv(B) * pinv(A)"),
        ("pinv(A)", "A.I"),  # the right side may not exist
        ("det(A * B)", "det(A) * det(B)"),  # A may be a scalar
    ],
)
def test_a_false_law_is_caught(left, right, monkeypatch):
    monkeypatch.setattr("derive.judge.kernel.laws.LAWS", [law := Law("", "", left, right)])
    assert "refuted" in refutation(law)


def test_the_kernel_refuses_a_wrong_use_of_a_law():
    context = read_given(["A: n x n, symmetric", "B: n x n", "x: n"])
    A, B = context.symbols["A"], context.symbols["B"]
    symmetry = next(law for law in LAWS if law.move == "use symmetry")
    assert rewritten(mul(transpose(A), B), Rewrite(symmetry, {"A": A}, transpose(A)))[0] == mul(A, B)
    for term, step in [
        (transpose(B), Rewrite(symmetry, {"A": A}, transpose(B))),
        (mul(B, transpose(A)), Rewrite(symmetry, {"A": A}, mul(B, transpose(A)), after=(B,))),
        (transpose(A), Rewrite(Law("", "", "A.T", "A"), {"A": A}, transpose(A))),
        (read(r"\nabla_A tr(A^T B)", context), Rewrite(symmetry, {"A": A}, transpose(A))),
    ]:
        with pytest.raises(Rejected):
            rewritten(term, step)


def samples(record):
    """The operation on symbols of each kind of shape that fits: the operands, the function and its value."""
    count = sum(p.kind != Parameter.VAR_POSITIONAL for p in signature(record.shape).parameters.values())
    count, limits = 2 if record.infix else count or 1 + bool(record.linear), (symbol("i"), ONE, TWO)
    others = {"sum": limits, "product": limits, "unvec": (m, n)}.get(record.name, (TWO,) * (count - 1))
    others = (TWO,) if record.name in ("entry", "polygamma", "norm") else others if record.indexed else ()

    def at(*operands):
        return make(record.name, *operands, *others)

    for sizes in product(SHAPES[:10], repeat=1 if record.indexed else count):
        operands = [symbol(name, size) for name, size in zip("AB", sizes)]
        with suppress(DeriveError):
            yield operands, at, at(*operands)


TESTED = [
    r
    for r in OPERATIONS.values()
    if r.role == "value" and r.name not in ("block", "member", "unit") and not r.is_lazy
]


def with_trait(trait):
    return pytest.mark.parametrize("record", [r for r in TESTED if getattr(r, trait)], ids=lambda r: r.name)


def check_each(record, claim_of):
    found = list(samples(record))[-20:]
    assert not first_failure(failure(claim_of(*sample), context_of(sample[0])) for sample in found)


@with_trait("linear")
def test_linearity(record):
    def claim(operands, at, term):
        c, others = symbol("c"), [symbol(x.name + "'", shape(x)) for x in operands]
        mixed = [add(mul(c, x), y) for x, y in zip(operands, others)]
        if record.linear == "jointly":
            return eq(at(*mixed), add(mul(c, term), at(*others)))
        places = range(len(operands))
        swapped = [[at(*operands[:k], new[k], *operands[k + 1 :]) for new in (mixed, others)] for k in places]
        return terms.conjunction([eq(whole, add(mul(c, term), other)) for whole, other in swapped])

    check_each(record, claim)


@with_trait("adjoint")
def test_adjoints(record):
    def claim(operands, at, term):
        g = symbol("g", shape(term))
        return eq(terms.dot(g, term), terms.dot(record.adjoint(g, *term.args), operands[0]))

    check_each(record, claim)


@with_trait("commutes_with_transpose")
def test_transposes(record):
    check_each(record, lambda operands, at, term: eq(transpose(term), at(*map(transpose, operands))))


@with_trait("definition")
def test_definitions(record):
    meaning = record.definition if callable(record.definition) else partial(entrywise, record.definition)
    check_each(record, lambda operands, at, term: eq(term, meaning(*operands)))


@with_trait("slope")
def test_slopes(record):
    u = symbol("u")
    assert (
        failure(eq(make("gradient", make(record.name, u), u), entrywise(record.slope, u)), context_of([u]))
        == ""
    )


@pytest.mark.parametrize(
    ("record", "name"),
    [(r, name) for r in TESTED for name in (*r.keeps, *filter(None, [r.sign]))],
    ids=lambda value: getattr(value, "name", value),
)
def test_properties_are_kept(record, name):
    values = []
    for operands, _, term in samples(record):
        with suppress(Rejected, DeriveError):  # the ranks may contradict the shapes
            context = context_of(operands, [(x, name) for x in operands if name != record.sign])
            values += [(term, probe.value(term)) for probe in probes([term], context, count=3)]
    assert values and not [plain(term) for term, value in values if not meets(value, frozenset([name]))]
