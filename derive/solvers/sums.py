"""Sums over rows as operations on whole arrays, so that a solver needs no loop."""

from derive.terms.build import dot, entrywise_power, symbol, total
from derive.terms.nodes import args, head, make
from derive.terms.rows import Rows
from derive.terms.shapes import HALF, ONE, TWO, Term, length, shape


class ArrayRows(Rows):
    """Adds functions of each row, which no textbook writes, and keeps each summand whole."""

    def stack(self, term: Term) -> Term:
        name, operands = head(term), args(term)
        if name == "norm" and operands[1] == TWO and self.varies(term):
            return entrywise_power(self.stack(dot(operands[0], operands[0])), HALF)
        if name in ("softmax", "logsumexp") and operands[0].is_Matrix and self.varies(term):
            return make("call", symbol(f"{name} of rows", (self.size, length(term))), self.stack(operands[0]))
        return super().stack(term)

    def total(self, body: Term) -> Term:
        if head(body) == "call" and body.args[0].name in ("positive", "nonnegative", "integer", "equal"):
            return make("call", body.args[0], *map(self.stack, body.args[1:]))  # a test of each entry
        if not body.is_Matrix and self.varies(body):
            return total(self.stack(body))
        if head(body) == "add" and ONE in shape(body) and self.varies(body):  # Σ xᵢ - m w would cancel
            return self.of_matrices([], [body])
        return super().total(body)
