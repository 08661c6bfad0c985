"""A prepared term as a list of steps, which a standalone module can evaluate with more digits."""

from typing import Any

from derive.solvers.kernels.precise import OPERATIONS, Formula
from derive.solvers.kernels.properties import TESTS
from derive.solvers.prepare import exponents
from derive.solvers.structure import flatten_all, is_implicit_sum, joined, pushed_summands
from derive.terms.build import add, column, hadamard, identity, mul, ones
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make, operation
from derive.terms.shapes import ONE, Term, shape


def _cheaper(product: Term, context: Context) -> list[Term]:
    """The factors, with no large square matrix formed: diag(v) B as v B, and (I - P) B as B - P B."""
    scalars, chain = flatten_all(args(product), context)
    for at in reversed(range(len(chain) - 1)):
        factor, rest = chain[at], joined(chain[at + 1 :])
        if head(factor) == "diag":
            chain[at:] = [hadamard(mul(column(factor.args[0]), ones((ONE, shape(rest)[1]))), rest)]
        elif is_implicit_sum(factor, context):
            chain[at:] = [add(*(make("mul", part, rest) for part in pushed_summands(factor)))]
    return scalars + (chain or [identity(shape(product)[0])])


def formula(results: list[Term], keywords: dict[Term, str], context: Context) -> Formula:
    steps: dict[tuple[Any, ...], int] = {}
    places: dict[Term, int] = {}

    def step(term: Term) -> tuple[Any, ...]:
        name, operands = head(term), args(term)
        if name == "symbol":
            return name, keywords.get(term, f"index {len(places)}")
        if name in ("number", "infinity"):
            return ("number", str(term.p), str(term.q)) if name == "number" else ("number", "inf")
        if name == "call":
            function, parts = operands[0].name, map(place, operands[1:])
            return ("fails", function, *parts) if function in TESTS else (function, *parts)
        if name == "log" and (pair := exponents(operands[0])):
            return "logaddexp", *map(place, pair)
        if name == "log" and (function := f"log {head(operands[0])}") in OPERATIONS:
            return function, place(operands[0].args[0])
        if name == "mul":
            return name, *map(place, _cheaper(term, context))
        if name not in OPERATIONS and operation(term).linear and (source := operation(term).numpy):
            source = source.format(*(f"x[{at}]" for at in range(len(operands))))
            return "linear", source, *map(place, operands)
        name = "entrywise_pow" if name == "pow" and not term.is_Matrix else name
        needs_sizes = operation(term).binds or (term.is_Matrix and not operands)
        return name, *map(place, (*operands, *shape(term)) if needs_sizes else operands)

    def place(term: Term) -> int:
        if term not in places:
            made = step(term)
            places[term] = steps.setdefault(made, len(steps))
        return places[term]

    ends = list(map(place, results))
    return (*steps, ("results", *ends))
