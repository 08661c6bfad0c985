"""A sum over the rows of matrices, written with whole matrices: the sum of x_i x_i^T is X^T X."""

from derive.terms import build
from derive.terms.binders import depends_on
from derive.terms.build import add, hadamard, mul, ones, power, transpose
from derive.terms.gram import split_product
from derive.terms.nodes import args, head, make, operation
from derive.terms.products import monomial, product, transposed
from derive.terms.shapes import ONE, TWO, Term, is_square, shape


class NotRows(Exception):
    """A term is not made of the rows and entries at one index."""


def _flipped(term: Term) -> Term:
    """(A B)^T as B^T A^T."""
    is_product = head(term) == "mul" and term.is_Matrix
    return mul(*map(_flipped, reversed(args(term)))) if is_product else transposed(term)


class Rows:
    """Stacks the values of a term at i = 1..n: scalars into a vector, and vectors into a matrix's rows."""

    def __init__(self, index: Term, size: Term) -> None:
        self.index, self.size = index, size

    @classmethod
    def fold(cls, body: Term, index: Term, start: Term, size: Term) -> Term | None:
        """The sum with these operands as a formula in whole matrices, if it runs over their rows."""
        try:
            return cls(index, size).total(body) if start is ONE and size is not ONE else None
        except NotRows:
            return None

    def varies(self, term: Term) -> bool:
        return depends_on(term, self.index)

    def stack(self, term: Term) -> Term:
        name, operands = head(term), args(term)
        if ONE not in shape(term):
            raise NotRows
        if not self.varies(term):
            return product(ones((self.size, ONE)), _flipped(term) if shape(term)[1] is ONE else term)
        if name in ("entry", "row", "column", "unit"):
            return self._picked_from(name, operands)
        if name == "transpose":
            return self.stack(operands[0])
        if name in ("add", "hadamard"):
            return (add if name == "add" else hadamard)(*map(self.stack, operands))
        is_power = name in ("pow", "entrywise_pow")
        if (is_power or operation(term).entrywise) and not any(map(self.varies, operands[1:])):
            return make("entrywise_pow" if is_power else name, self.stack(operands[0]), *operands[1:])
        if name == "mul":
            return self._stack_product(term)
        raise NotRows

    def _picked_from(self, name: str, operands: tuple[Term, ...]) -> Term:
        """The matrix whose row i is this entry, row, column or basis vector."""
        source, *places = (build.identity(operands[1]), operands[0]) if name == "unit" else operands
        if places == [self.index, self.index]:
            source = make("diagonal", source) if is_square(source) else None
        elif places[1:]:
            row, column = places
            source = make("column", source, column) if row == self.index else make("row", source, row)
        elif name == "column" or (name == "entry" and shape(source)[0] is ONE):
            source = transpose(source)
        if source is None or self.index not in places or self.varies(source) or shape(source)[0] != self.size:
            raise NotRows
        return source

    def _parts(self, term: Term) -> tuple[Term, list[Term], list[Term]]:
        """A product's constant factor, its scalars that depend on the index, and its matrices."""
        scalars, chain = split_product(term) if term.is_Matrix else ([term], [])
        parts = monomial(*scalars, *chain)
        moving = list(filter(self.varies, parts.scalars()))
        fixed = product(parts.number, *(scalar for scalar in parts.scalars() if scalar not in moving))
        if parts.chain[1:] and shape(term)[1] is shape(parts.chain[0])[1] is ONE:  # u vᵀ w is (vᵀ w) u
            return fixed, [*moving, mul(*parts.chain[1:])], list(parts.chain[:1])
        return fixed, moving, list(parts.chain)

    def _stack_product(self, term: Term) -> Term:
        fixed, scalars, chain = self._parts(term)
        if not chain:
            return product(fixed, hadamard(ones((self.size, ONE)), *map(self._stack_scalar, scalars)))
        if shape(term)[1] is ONE:
            chain = [transpose(matrix) for matrix in reversed(chain)]
        if any(map(self.varies, chain[1:])):
            raise NotRows
        return product(fixed, *self._weights(scalars), self.stack(chain[0]), *chain[1:])

    def _stack_scalar(self, scalar: Term) -> Term:
        if head(scalar) != "mul":
            return self.stack(scalar)
        left, right = scalar.args[0], mul(*scalar.args[1:])
        if not self.varies(right):
            return mul(self.stack(left), right)
        if not self.varies(before := mul(*scalar.args[:-1])):
            return mul(self.stack(scalar.args[-1]), _flipped(before))
        return make("diagonal", mul(self.stack(before), _flipped(self.stack(scalar.args[-1]))))

    def total(self, body: Term) -> Term:
        """The sum of the body over the index, with no index left."""
        if head(body) == "add":
            return add(*map(self.total, args(body)))
        if not self.varies(body):
            return product(self.size, body)
        fixed, scalars, chain = self._parts(body)
        return product(fixed, self.of_matrices(scalars, chain) if chain else self._of_scalars(scalars))

    def _weights(self, scalars: list[Term]) -> list[Term]:
        return [make("diag", self.stack(mul(*scalars)))] if scalars else []

    def _of_scalars(self, scalars: list[Term]) -> Term:
        if not scalars:  # they have cancelled
            return self.size
        first, last = scalars[0], scalars[-1]
        if square := next((s for s in reversed(scalars) if head(s) == "pow" and s.args[1] is TWO), None):
            base, weights = square.args[0], self._weights([s for s in scalars if s != square])
            of_vector = head(base) == "norm" and base.args[1] is TWO
            rows = self.stack(base.args[0] if of_vector else base)
            if not weights:
                return power(build.norm(rows), 2)
            return build.trace(mul(transpose(rows), *weights, rows))
        if scalars[1:]:
            return mul(_flipped(self.stack(first)), self.stack(mul(*scalars[1:])))
        if head(last) == "abs":
            return make("norm", self.stack(last.args[0]), ONE)
        if head(last) == "mul" and self.varies(last.args[0]) and self.varies(last.args[-1]):
            return make("trace", self.of_matrices([], [*last.args[1:], last.args[0]]))
        return mul(transpose(ones((self.size, ONE))), self.stack(last))

    def of_matrices(self, scalars: list[Term], chain: list[Term]) -> Term:
        """Σ sᵢ A uᵢ vᵢᵀ B = A Uᵀ diag(s) V B, where either vector may be missing."""
        places = [at for at, matrix in enumerate(chain) if self.varies(matrix)]
        if not places:
            return mul(self._of_scalars(scalars), *chain)
        before, moving, after = chain[: places[0]], chain[places[0] : places[-1] + 1], chain[places[-1] + 1 :]
        if [shape(vector)[1] is ONE for vector in moving] == [True, False]:
            middle = [_flipped(self.stack(moving[0])), *self._weights(scalars), self.stack(moving[1])]
        elif moving[1:]:
            raise NotRows
        elif shape(moving[0])[1] is ONE:
            middle = [_flipped(self.stack(moving[0])), self.stack(mul(*scalars))]
        else:
            middle = [_flipped(self.stack(mul(*scalars))), self.stack(moving[0])]
        return mul(*before, *middle, *after)
