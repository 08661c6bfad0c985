"""Sums over rows as whole-array operations: the sum of x_i x_i^T is X^T X."""

from derive.operations import ENTRYWISE
from derive.solvers.structure import flatten_all, mirrored
from derive.terms.binders import depends_on
from derive.terms.build import (
    add,
    entrywise_power,
    factors,
    hadamard,
    identity,
    mul,
    ones,
    symbol,
    total,
    transpose,
)
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.shapes import ONE, Term, shape


class _Irregular(Exception):
    """A summand that whole-array operations cannot express."""


class _Rows:
    """Turns the values of a term at i = 1..count into the rows of one vector or matrix."""

    def __init__(self, index: Term, count: Term, context: Context) -> None:
        self.index, self.count, self.context = index, count, context
        self.ones = ones((count, ONE))

    def varies(self, term: Term) -> bool:
        return depends_on(term, self.index)

    def stacked(self, term: Term) -> Term:
        """Of a scalar or a column."""
        name, operands = head(term), args(term)
        if shape(term)[1] is not ONE:
            raise _Irregular
        if not self.varies(term):
            return mul(self.ones, transpose(term))
        if name in ("entry", "row", "column") and not self.varies(operands[0]):
            whole = operands[0]
            if name == "column" or (name == "entry" and shape(whole)[0] is ONE):
                whole = transpose(whole)
            if shape(whole)[0] == self.count and set(operands[1:]) == {self.index}:
                return make("diagonal", whole) if len(operands) == 3 else whole
        if name in ("add", "hadamard"):
            return make(name, *map(self.stacked, operands))
        if name in ENTRYWISE and not any(map(self.varies, operands[1:])):
            return make(name, self.stacked(operands[0]), *operands[1:])
        if name in ("pow", "entrywise_pow") and not self.varies(operands[1]):
            return entrywise_power(self.stacked(operands[0]), operands[1])
        if name == "norm" and operands[1] == 2:
            return entrywise_power(self.stacked(mul(transpose(operands[0]), operands[0])), ONE / 2)
        if name in ("softmax", "logsumexp") and operands[0].is_Matrix:
            return make(
                "call", symbol(f"{name} of rows", (self.count, shape(term)[0])), self.stacked(operands[0])
            )
        if name == "mul":
            return self._stacked_product(term)
        raise _Irregular

    def _parts(self, term: Term) -> tuple[list[Term], list[Term], list[Term], list[int]]:
        """Fixed scalars, the other scalars as at most one vector, matrices, and which of those vary."""
        scalars, chain = flatten_all(factors(term), self.context)
        weights = [self.stacked(scalar) for scalar in scalars if self.varies(scalar)]
        fixed = [scalar for scalar in scalars if not self.varies(scalar)]
        moving = [at for at, factor in enumerate(chain) if self.varies(factor)]
        return fixed, weights and [hadamard(*weights)], chain, moving

    def _stacked_product(self, term: Term) -> Term:
        fixed, weights, chain, moving = self._parts(term)
        last = len(chain) - 1
        if not chain:
            return mul(*fixed, *weights)
        if not moving:
            rows = mul(self.ones, *mirrored(chain, self.context))
        elif moving == [last]:
            rows = mul(self.stacked(chain[last]), *mirrored(chain[:last], self.context))
        elif moving == [0] and not term.is_Matrix:
            rows = mul(self.stacked(transpose(chain[0])), *chain[1:])
        elif moving == [0, last] and not term.is_Matrix:
            left, right = self.stacked(transpose(chain[0])), transpose(self.stacked(chain[last]))
            rows = make("diagonal", mul(left, *chain[1:last], right))
        else:
            raise _Irregular
        return mul(*fixed, *(make("diag", vector) for vector in weights), rows)

    def summed(self, term: Term) -> Term:
        if not self.varies(term):
            return mul(self.count, term)
        if head(term) == "call" and term.args[0].name in ("positive", "nonnegative", "integer", "equal"):
            return make("call", term.args[0], *map(self.stacked, term.args[1:]))  # a test of each entry
        if head(term) == "add" and ONE not in shape(term):
            return add(*map(self.summed, args(term)))
        fixed, weights, chain, moving = self._parts(term)
        if not term.is_Matrix:
            return total(self.stacked(term))
        if not moving:
            return mul(*fixed, total(weights[0]), *chain or [identity(shape(term)[0])])
        first, last = moving[0], moving[-1]
        if shape(chain[first])[1] is not ONE:
            raise _Irregular
        middle = [transpose(self.stacked(chain[first]))]
        if moving == [first]:
            middle += weights or [self.ones]
        elif moving == [first, first + 1]:
            middle += [*(make("diag", vector) for vector in weights), self.stacked(transpose(chain[last]))]
        else:
            raise _Irregular
        return mul(*fixed, *chain[:first], *middle, *chain[last + 1 :])


def fold_sum(term: Term, context: Context) -> Term:
    """A sum as a matrix product, or else as it stands."""
    body, index, start, stop = args(term)
    try:
        return _Rows(index, stop, context).summed(body) if start is ONE and stop is not ONE else term
    except _Irregular:
        return term
