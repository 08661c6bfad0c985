"""What the data must meet beyond each symbol's own properties, as formulas that count failures."""

from collections.abc import Iterator
from contextlib import suppress

from derive.errors import DeriveError
from derive.judge.kernel.ranges import PROPERTY_OF_SIGN
from derive.operations import BINDERS
from derive.operations.distributions import DISTRIBUTIONS, support
from derive.printing.latex import plain
from derive.solvers.kernels.properties import TESTS
from derive.solvers.prepare import explicit
from derive.solvers.structure import flatten, flatten_all, is_diagonal, joined, mirrored
from derive.terms.binders import depends_on, free_symbols, subterms
from derive.terms.build import mul, sub, symbol
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make, operation
from derive.terms.properties import has
from derive.terms.shapes import ONE, Term, is_square

_OF_ENTRIES = {
    "positive definite": "positive",
    "positive semidefinite": "nonnegative",
    "invertible": "nonzero",
}
_RANKS = ("invertible", "full column rank", "full row rank", "rank deficient")
_WITHOUT_TOLERANCE = ("positive", "nonzero", *_RANKS)
Test = tuple[str, tuple[Term, ...]]  # a key of TESTS, and its operands


def declared_tests(term: Term, context: Context) -> tuple[str, ...]:
    """The fewest tests that cover a term's declarations."""
    declared, tests = context.declared(term), set(context.strongest(term))
    if not term.is_Matrix:
        tests = {_OF_ENTRIES.get(name, name) for name in tests}
    if "orthogonal" in tests:
        tests.add("orthonormal columns")
    if "positive" in tests and declared & {"upper triangular", "lower triangular"}:
        tests = tests - {"positive"} | {"nonnegative", "positive on its diagonal"}
    if {"diagonal", "positive definite"} <= tests and is_square(term):
        tests = tests - {"positive definite"} | {"positive on its diagonal"}
    return tuple(name for name in TESTS if name in tests)


def _magnitude(term: Term, context: Context) -> Term:
    """The term with nothing cancelled: |A| |x| + |b|, of A x - b. A solution A^-1 b counts as one value."""
    name = head(term)
    if name in ("identity", "zero", "ones", "number"):
        return abs(term) if name == "number" else term
    if (record := operation(term)).linear and name not in ("mul", "member", "block"):
        parts = record.arguments(args(term))
        return make(name, *(_magnitude(part, context) for part in parts), *args(term)[len(parts) :])
    if name == "mul":
        scalars, chain = flatten_all(args(term), context)
        cut = next((at for at, part in enumerate(chain) if head(part) in ("inverse", "pinv")), len(chain))
        solved = [make("abs", joined(chain[cut:]))] if chain[cut:] else []
        if chain or not term.is_Matrix:
            return mul(*(_magnitude(part, context) for part in scalars + chain[:cut]), *solved)
    return make("abs", term)


def _property(name: str, term: Term, context: Context) -> Iterator[Test]:
    """The test of a property, unless it follows from those of the symbols."""
    if has(name, term, context):
        return
    scalars, chain = flatten(term, context)
    if name == "positive definite" and has("positive semidefinite", term, context):
        name = "invertible"
    if name in _OF_ENTRIES and is_diagonal(term, context):
        name, term = _OF_ENTRIES[name], make("diagonal", term) if term.is_Matrix else term
    elif name == "invertible" and not scalars and len(chain) == 2 and chain == mirrored(chain, context):
        name, term = "full column rank", chain[1]
    yield name, (term,) if name in _WITHOUT_TOLERANCE else (term, _magnitude(term, context))


def _claim(claim: Term, context: Context) -> Iterator[Test]:
    name, operands = head(claim), args(claim)
    if name == "all":
        for part in operands:
            yield from _claim(part, context)
    elif name == "eq":
        yield "equal", (*operands, _magnitude(sub(*operands), context))
    elif name in PROPERTY_OF_SIGN:
        yield from _property(PROPERTY_OF_SIGN[name], sub(*operands), context)


def _closed(claim: Term) -> Term:
    return make("ge", *args(claim)) if head(claim) == "gt" else claim


def _law(law: Term, draw: Term, context: Context, has_density: bool) -> Iterator[tuple[Test, str]]:
    """Bounds are closed: a waiting time may be recorded as 0, and a probability may be 1."""
    distribution = DISTRIBUTIONS[head(law)]
    of, domain = f"of the {distribution.title} distribution", distribution.domain(*args(law))
    for claim in map(_closed, domain) if distribution.discrete else domain:
        if has_density or head(claim) != "succ" or not has("positive semidefinite", claim.args[0], context):
            yield from ((test, f"the domain {of}, {plain(claim)}") for test in _claim(claim, context))
    for claim in map(_closed, support(law, draw)):
        yield from ((test, f"the support {of}, {plain(claim)}") for test in _claim(claim, context))
    for test in _property("integer", draw, context) if distribution.discrete else ():
        yield test, f"the support {of}, which is whole numbers"


def _densities(term: Term, loops: tuple[Term, ...] = ()) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """Each density, with the sums and products around it from the inside out."""
    if any(head(part) == "density" for part in subterms(term)):
        yield from [(term, loops)] if head(term) == "density" else []
        for part in dict.fromkeys(args(term)):
            yield from _densities(part, (term, *loops) if head(term) in BINDERS else loops)


def _stated(whole: Term, context: Context, known: Context) -> Iterator[tuple[Test, str, tuple[Term, ...]]]:
    """Each test, what it is a test of, and the loops that it stands in."""
    for model in context.models:
        yield from ((*pair, ()) for pair in _law(model.distribution, model.variable, known, False))
    for density, loops in _densities(whole):
        yield from ((*pair, loops) for pair in _law(density.args[0], density.args[1], known, True))
    for claim in context.hypotheses:
        yield from ((test, f"the hypothesis {plain(claim)}", ()) for test in _claim(claim, known))
    for term in (term for term in context.properties if term not in known.properties):
        for name in declared_tests(term, context):
            tests = _property("invertible" if name == "nonzero" else name, term, known)
            yield from ((test, f'the assumption that {plain(term)} is "{name}"', ()) for test in tests)


def of_symbols(context: Context) -> Context:
    """The context with only the properties of single symbols, which are checked first."""
    known = context.copy()
    known.properties = {term: names for term, names in context.properties.items() if head(term) == "symbol"}
    return known


def conditions(whole: Term, context: Context, inverts: bool) -> dict[Term, str]:
    """Each count of failures, and what has then failed. `inverts` is whether each inverse is really taken."""
    known, found = of_symbols(context), dict[Term, str]()
    inverted = [part.args[0] for part in subterms(whole) if inverts and head(part) == "inverse"]
    tested = [test for matrix in inverted for test in _property("invertible", matrix, known)]
    stated = list(_stated(whole, context, known))
    # A free index runs over its range, unless a condition such as i > j makes it a number to be passed.
    numeric = [
        free_symbols(sub(*operands[:2]) if name == "equal" else operands[0])
        for (name, operands), _, _ in stated
    ]
    passed = {symbol for symbols in numeric if not any(s.is_Matrix for s in symbols) for symbol in symbols}
    free = [(index, ONE, size) for index, size in context.indices.items() if index not in passed]
    for (name, operands), text, loops in stated:
        if (name, operands) in tested:
            continue
        with suppress(DeriveError):  # an expectation or an unknown function has no value to check
            count = make("call", symbol(name), *(explicit(operand, context) for operand in operands))
            for index, *ends in [*(args(loop)[1:] for loop in loops), *free]:
                count = make("sum", count, index, *ends) if depends_on(count, index) else count
            found.setdefault(count, text)
    return found
