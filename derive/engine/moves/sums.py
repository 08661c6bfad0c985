"""Sums over an index: linearity, and sums over the rows of a matrix written as matrix products."""

from derive.engine.rewriting import Match, Rule
from derive.operations import ENTRYWISE
from derive.terms.binders import contains, depends_on, subterms
from derive.terms.build import add, mul, sub, transpose
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.products import monomial, product
from derive.terms.rows import Rows
from derive.terms.shapes import MINUS_ONE, ONE, ZERO, Term, shape


def varies(term: Term, variable: Term, context: Context) -> bool:
    """Whether the term depends on the variable, also by way of a definition."""
    return depends_on(context.unfold(term), variable)


def count(start: Term, end: Term) -> Term:
    return end if start is ONE else add(sub(end, start), ONE)


def _split(found: Match) -> Term | None:
    body, *binding = args(found.term)
    return add(*(make("sum", part, *binding) for part in args(body))) if head(body) == "add" else None


def _constants_out(found: Match) -> Term:
    body, index, *limits = args(found.term)
    if not varies(body, index, found.context):
        return product(count(*limits), body)
    parts = monomial(body)
    scalars = parts.scalars()
    fixed = [scalar for scalar in scalars if not varies(scalar, index, found.context)]
    moving = [scalar for scalar in scalars if scalar not in fixed]
    places = [at for at, matrix in enumerate(parts.chain) if varies(matrix, index, found.context)]
    first, end = (places[0], places[-1] + 1) if places else (0, 0)
    if parts.number is ONE and not fixed and end - first == len(parts.chain):
        return found.term
    inner = make("sum", product(*moving, *parts.chain[first:end]), index, *limits)
    return product(parts.number, *fixed, *parts.chain[:first], inner, *parts.chain[end:])


SPLIT_SUM = Rule("split the sum", "sum term by term", "sum(...)", _split)
CONSTANTS_OUT = Rule(
    "take constants out of the sum",
    "take out what does not depend on $<i>$",
    "sum(A, i, s, n)",
    _constants_out,
)
SUM_LAWS = [SPLIT_SUM, CONSTANTS_OUT]
OUT_OF_INNER_PRODUCT = Rule(
    "take constants out of the sum",
    "take out what does not depend on $<i>$",
    "sum(U.T * V, i, s, n)",
    "sum(U, i, s, n).T * V",
    lambda m: not varies(m.V, m.i, m.context),
)


def entry_of(vector: Term, index: Term) -> Term:
    """Entry i of a column, taken inwards: `exp(X w)ᵢ` is `exp(xᵢᵀ w)`."""
    name, operands = head(vector), args(vector)
    if name in ("ones", "zero"):
        return ONE if name == "ones" else ZERO
    if name in ("add", "hadamard"):
        return (add if name == "add" else mul)(*(entry_of(operand, index) for operand in operands))
    if name in ENTRYWISE or name == "entrywise_pow":
        return make(name if name in ENTRYWISE else "pow", entry_of(operands[0], index), *operands[1:])
    if name != "mul":
        return make("entry", vector, index)
    parts = monomial(vector)
    first, *rest = parts.chain
    picked = transpose(make("row", first, index)) if shape(first)[1] is not ONE else entry_of(first, index)
    return product(parts.scalar(), picked, *rest)


ENTRIES = [
    Rule(
        "take the entry",
        "take entry $<i>$",
        "entry(V, i)",
        lambda m: entry_of(m.V, m.i),
        lambda m: shape(m.V)[1] is ONE,
    )
]


def as_matrices(term: Term, context: Context) -> Term | None:
    """An indexed sum as a formula in whole matrices, if it runs over their rows."""
    body, index, start, size = args(term)
    if any(part in context.definitions and varies(part, index, context) for part in subterms(body)):
        body = context.unfold(body)
    return Rows.fold(body, index, start, size)


def _without_ones(found: Match) -> Term | None:
    # A text writes Σ xᵢ rather than Xᵀ1, and Σ (yᵢ - μ)² rather than ‖y - μ1‖², but it writes Xᵀ(1 - p).
    folded = as_matrices(found.term, found.context)
    if folded is None or contains(found.term, "unit"):
        return folded
    holders = [part for part in subterms(folded) if "ones" in map(head, args(part))]
    is_plain = all(head(part) == "add" or args(part)[:-1] == (MINUS_ONE,) for part in holders)
    return folded if not holders or (is_plain and folded.is_Matrix) else None


_FOLD = ("write the sum with matrices", "write the sum over $<i>$ with matrices", "sum(A, i, s, n)")
_TRACE = Rule(
    _FOLD[0],
    "the sum of the diagonal is the trace",
    "sum(entry(A, i, i), i, 1, n)",
    "trace(A)",
    lambda m: shape(m.A) == (m.n, m.n) and not varies(m.A, m.i, m.context),
)
ROWS_TO_MATRICES = [_TRACE, Rule(*_FOLD, _without_ones)]
ALL_ROWS_TO_MATRICES = [Rule(*_FOLD, lambda m: as_matrices(m.term, m.context))]
