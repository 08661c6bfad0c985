"""Terms: unevaluated SymPy expressions, their shapes, and what is declared and inferred about them."""

from derive.terms.build import (
    add,
    block,
    column,
    conjunction,
    div,
    dot,
    entrywise_power,
    eq,
    factors,
    grouped,
    hadamard,
    identity,
    inner,
    inverse,
    is_quotient,
    is_reciprocal,
    is_zero,
    links,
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
    trace,
    transpose,
    zero,
)
from derive.terms.context import PROPERTIES, Context, Definition, Model, Moments
from derive.terms.distributions import DISTRIBUTIONS, density
from derive.terms.nodes import CLAIMS, ENTRYWISE, LEAVES, OPERATIONS, args, head, make
from derive.terms.properties import ask, has
from derive.terms.shapes import (
    HALF,
    MINUS_ONE,
    ONE,
    SCALAR,
    TWO,
    ZERO,
    Shape,
    Term,
    describe,
    grid,
    is_square,
    length,
    shape,
)
from derive.terms.walk import (
    AVERAGES,
    BINDERS,
    DERIVATIVES,
    contains,
    depends_on,
    free_symbols,
    fresh,
    map_args,
    substitute,
    subterms,
)

__all__ = [
    "AVERAGES",
    "BINDERS", "CLAIMS", "Context", "DERIVATIVES", "DISTRIBUTIONS", "Definition", "ENTRYWISE", "HALF",
    "LEAVES", "MINUS_ONE", "Model", "Moments", "ONE", "OPERATIONS", "PROPERTIES", "SCALAR", "Shape", "TWO",
    "Term", "ZERO", "add", "args", "ask", "block", "column", "conjunction", "contains", "density",
    "depends_on", "describe", "div", "dot", "entrywise_power", "eq", "factors", "free_symbols", "fresh",
    "grid", "grouped", "hadamard", "has", "head", "identity", "inner", "inverse", "is_quotient",
    "is_reciprocal", "is_square", "is_zero", "length", "links", "make", "map_args", "mul", "neg", "norm",
    "number", "ones", "power", "shape", "sqrt", "sub", "substitute", "subterms", "summands", "symbol",
    "total", "trace", "transpose", "zero",
]  # fmt: skip
