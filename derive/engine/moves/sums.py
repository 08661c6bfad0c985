"""Sums over an index: linearity, and sums over the rows of a matrix written as matrix products."""

from derive.engine.rewriting import Match, Rule
from derive.operations import ENTRYWISE
from derive.terms.binders import contains, depends_on, subterms
from derive.terms.build import (
    add,
    entrywise_power,
    hadamard,
    identity,
    mul,
    norm,
    ones,
    power,
    sub,
    trace,
    transpose,
)
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.products import monomial, product, transposed
from derive.terms.shapes import MINUS_ONE, ONE, TWO, ZERO, Term, is_square, shape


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
    scalars = [power(base, times) for base, times in parts.powers.items()]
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


class _NotRows(Exception):
    """A term is not made of the rows and entries at one index."""


def _flipped(term: Term) -> Term:
    return (
        mul(*map(_flipped, reversed(args(term))))
        if head(term) == "mul" and term.is_Matrix
        else transposed(term)
    )


class _Rows:
    """Stacks the values of a term at i = 1..n: scalars into a vector, and vectors into a matrix's rows."""

    def __init__(self, index: Term, size: Term) -> None:
        self.index, self.size = index, size

    def moves(self, term: Term) -> bool:
        return depends_on(term, self.index)

    def stack(self, term: Term) -> Term:
        name, operands = head(term), args(term)
        if ONE not in shape(term):
            raise _NotRows
        if not self.moves(term):
            return product(ones((self.size, ONE)), _flipped(term) if shape(term)[1] is ONE else term)
        if name in ("entry", "row", "column", "unit"):
            return self._picked_from(name, operands)
        if name == "transpose":
            return self.stack(operands[0])
        if name in ("add", "hadamard"):
            return (add if name == "add" else hadamard)(*map(self.stack, operands))
        if name in ENTRYWISE:
            return make(name, self.stack(operands[0]), *operands[1:])
        if name in ("pow", "entrywise_pow") and not self.moves(operands[1]):
            return entrywise_power(self.stack(operands[0]), operands[1])
        if name == "mul":
            return self._stack_product(term)
        raise _NotRows

    def _picked_from(self, name: str, operands: tuple[Term, ...]) -> Term:
        """The matrix whose row i is this entry, row, column or basis vector."""
        source, *places = (identity(operands[1]), operands[0]) if name == "unit" else operands
        if places == [self.index, self.index]:
            source = make("diagonal", source) if is_square(source) else None
        elif places[1:]:
            source = (
                make("column", source, places[1])
                if places[0] == self.index
                else make("row", source, places[0])
            )
        elif name == "column" or (name == "entry" and shape(source)[0] is ONE):
            source = transpose(source)
        if source is None or self.index not in places or self.moves(source) or shape(source)[0] != self.size:
            raise _NotRows
        return source

    def _parts(self, term: Term) -> tuple[Term, list[Term], list[Term]]:
        """A product's fixed scalar, its moving scalars and its matrices."""
        parts = monomial(term)
        scalars = [power(base, times) for base, times in parts.powers.items()]
        moving = list(filter(self.moves, scalars))
        fixed = product(parts.number, *(scalar for scalar in scalars if scalar not in moving))
        if (
            shape(term)[1] is ONE and parts.chain[1:] and shape(parts.chain[0])[1] is ONE
        ):  # u vᵀ w is (vᵀ w) u
            return fixed, [*moving, mul(*parts.chain[1:])], list(parts.chain[:1])
        return fixed, moving, list(parts.chain)

    def _stack_product(self, term: Term) -> Term:
        fixed, scalars, chain = self._parts(term)
        if not chain:
            return product(fixed, hadamard(*map(self._stack_scalar, scalars)))
        if shape(term)[1] is ONE:
            chain = [transpose(matrix) for matrix in reversed(chain)]
        if any(map(self.moves, chain[1:])):
            raise _NotRows
        return product(fixed, *self._weights(scalars), self.stack(chain[0]), *chain[1:])

    def _stack_scalar(self, scalar: Term) -> Term:
        if head(scalar) != "mul":
            return self.stack(scalar)
        left, right = scalar.args[0], mul(*scalar.args[1:])
        if not self.moves(right):
            return mul(self.stack(left), right)
        if not self.moves(before := mul(*scalar.args[:-1])):
            return mul(self.stack(scalar.args[-1]), _flipped(before))
        return make("diagonal", mul(self.stack(before), _flipped(self.stack(scalar.args[-1]))))

    def total(self, body: Term) -> Term:
        """The sum of the body over the index, with no index left."""
        if head(body) == "add":
            return add(*map(self.total, args(body)))
        if not self.moves(body):
            return product(self.size, body)
        fixed, scalars, chain = self._parts(body)
        return product(fixed, self._of_matrices(scalars, chain) if chain else self._of_scalars(scalars))

    def _weights(self, scalars: list[Term]) -> list[Term]:
        return [make("diag", self.stack(mul(*scalars)))] if scalars else []

    def _of_scalars(self, scalars: list[Term]) -> Term:
        first, last = scalars[0], scalars[-1]
        if square := next((s for s in reversed(scalars) if head(s) == "pow" and s.args[1] is TWO), None):
            base, weights = square.args[0], self._weights([s for s in scalars if s != square])
            of_vector = head(base) == "norm" and base.args[1] is TWO
            rows = self.stack(base.args[0] if of_vector else base)
            if not weights:
                return power(norm(rows), 2)
            return trace(mul(transpose(rows), *weights, rows))
        if scalars[1:]:
            return mul(_flipped(self.stack(first)), self.stack(mul(*scalars[1:])))
        if head(last) == "abs":
            return make("norm", self.stack(last.args[0]), ONE)
        if head(last) == "mul" and self.moves(last.args[0]) and self.moves(last.args[-1]):
            return make("trace", self._of_matrices([], [*last.args[1:], last.args[0]]))
        return mul(transpose(ones((self.size, ONE))), self.stack(last))

    def _of_matrices(self, scalars: list[Term], chain: list[Term]) -> Term:
        """Σ sᵢ A uᵢ vᵢᵀ B = A Uᵀ diag(s) V B, where either vector may be missing."""
        places = [at for at, matrix in enumerate(chain) if self.moves(matrix)]
        if not places:
            return mul(self._of_scalars(scalars), *chain)
        before, moving, after = chain[: places[0]], chain[places[0] : places[-1] + 1], chain[places[-1] + 1 :]
        if [shape(vector)[1] is ONE for vector in moving] == [True, False]:
            middle = [_flipped(self.stack(moving[0])), *self._weights(scalars), self.stack(moving[1])]
        elif moving[1:]:
            raise _NotRows
        elif shape(moving[0])[1] is ONE:
            middle = [_flipped(self.stack(moving[0])), self.stack(mul(*scalars))]
        else:
            middle = [_flipped(self.stack(mul(*scalars))), self.stack(moving[0])]
        return mul(*before, *middle, *after)


def as_matrices(term: Term, context: Context) -> Term | None:
    """An indexed sum as a formula in whole matrices, if it runs over their rows."""
    body, index, start, size = args(term)
    if any(part in context.definitions and varies(part, index, context) for part in subterms(body)):
        body = context.unfold(body)
    try:
        return _Rows(index, size).total(body) if start is ONE and size is not ONE else None
    except _NotRows:
        return None


def _without_ones(found: Match) -> Term | None:
    # A text writes Σ xᵢ rather than Xᵀ1, and Σ (yᵢ - μ)² rather than ‖y - μ1‖², but it writes Xᵀ(1 - p).
    folded = as_matrices(found.term, found.context)
    if folded is None or contains(found.term, "unit"):
        return folded
    holders = [part for part in subterms(folded) if "ones" in map(head, args(part))]
    is_plain = all(head(part) == "add" or args(part)[:-1] == (MINUS_ONE,) for part in holders)
    return folded if not holders or (is_plain and folded.is_Matrix) else None


_FOLD = ("write the sum with matrices", "write the sum over $<i>$ with matrices", "sum(A, i, s, n)")
ROWS_TO_MATRICES = [Rule(*_FOLD, _without_ones)]
ALL_ROWS_TO_MATRICES = [Rule(*_FOLD, lambda m: as_matrices(m.term, m.context))]
