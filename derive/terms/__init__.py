"""Terms: unevaluated SymPy expressions, their shapes, and what is declared and inferred about them."""

from derive.terms.build import (
    add,
    div,
    entrywise_power,
    eq,
    factors,
    grouped,
    hadamard,
    identity,
    inverse,
    is_quotient,
    is_reciprocal,
    is_zero,
    mul,
    neg,
    norm,
    number,
    ones,
    power,
    sqrt,
    sub,
    summands,
    symbol,
    total,
    transpose,
    zero,
)
from derive.terms.context import PROPERTIES, Context, Definition, Model, Moments
from derive.terms.distributions import DISTRIBUTIONS, density
from derive.terms.nodes import CLAIMS, ENTRYWISE, LEAVES, OPERATIONS, args, head, make
from derive.terms.properties import ask, has
from derive.terms.shapes import HALF, MINUS_ONE, ONE, SCALAR, TWO, ZERO, Shape, Term, describe, length, shape
from derive.terms.walk import (
    BINDERS,
    DERIVATIVES,
    depends_on,
    free_symbols,
    fresh,
    map_args,
    substitute,
    subterms,
)

__all__ = [
    "add", "div", "entrywise_power", "eq", "factors", "grouped", "hadamard", "identity", "inverse",
    "is_quotient", "is_reciprocal", "is_zero", "mul", "neg", "norm", "number", "ones", "power", "sqrt",
    "sub", "summands", "symbol", "total", "transpose", "zero", "PROPERTIES", "Context", "Definition",
    "Model", "Moments", "DISTRIBUTIONS", "density", "CLAIMS", "ENTRYWISE", "LEAVES", "OPERATIONS", "args",
    "head", "make", "ask", "has", "HALF", "MINUS_ONE", "ONE", "SCALAR", "TWO", "ZERO", "Shape", "Term",
    "describe", "length", "shape", "BINDERS", "DERIVATIVES", "depends_on", "free_symbols", "fresh",
    "map_args", "substitute", "subterms",
]  # fmt: skip
