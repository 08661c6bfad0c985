"""Reading a derivative off a differential, which is a term that is linear in some `dx`."""

from collections.abc import Callable

from derive.terms import operation
from derive.terms.binders import depends_on, fresh, substitute
from derive.terms.build import (
    add,
    block,
    column,
    diag,
    factors,
    hadamard,
    identity,
    inner,
    is_zero,
    mul,
    transpose,
    unit,
    zero,
)
from derive.terms.nodes import args, head, make
from derive.terms.shapes import ONE, Term, length, shape


def _times(*parts: Term) -> Term:
    """A product without the identity matrices that it does not need."""
    product = mul(*parts)
    kept = [part for part in factors(product) if head(part) != "identity"]
    return mul(*kept) if any(part.is_Matrix for part in kept) else product


def _selector(sizes: list[Term], chosen: int) -> Term:
    """`[0 I 0]`, which picks one of several stacked blocks."""
    cells = [identity(size) if at == chosen else zero((sizes[chosen], size)) for at, size in enumerate(sizes)]
    return block(len(cells), cells)


def _under_sum(term: Term, outside: Term, change: Callable[[Term], Term]) -> Term:
    """An indexed sum with its body changed, and its index renamed if a term brought in uses it."""
    body, index, *limits = args(term)
    if depends_on(outside, index):
        renamed = fresh(index.name, index, term, outside)
        body, index = substitute(body, {index: renamed}), renamed
    return make("sum", change(body), index, *limits)


class Linear:
    """The terms that are linear in `dx`. Summands without it are ignored."""

    def __init__(self, dx: Term) -> None:
        self.dx = dx
        self._holds: dict[Term, bool] = {dx: True}

    def holds_dx(self, term: Term) -> bool:
        if term not in self._holds:
            self._holds[term] = any(map(self.holds_dx, args(term)))
        return self._holds[term]

    @staticmethod
    def inwards(term: Term) -> Term:
        """With a transpose at its top taken one level in, where it can be."""
        inside = term.args[0] if head(term) == "transpose" else ONE
        name, operands = head(inside), args(inside)
        if name in ("add", "mul"):
            return make(name, *map(transpose, reversed(operands)))
        if name == "sum":
            return make(name, transpose(operands[0]), *operands[1:])
        return inside if name == "diag" else term

    def _around(self, term: Term) -> tuple[tuple[Term, ...], Term, tuple[Term, ...]]:
        """A product's factors before the one with dx, that one, and those after it."""
        parts = args(term)
        at = next(at for at, part in enumerate(parts) if self.holds_dx(part))
        return parts[:at], parts[at], parts[at + 1 :]

    def sides(self, term: Term) -> tuple[list[Term], Term, Term, Term]:
        """A product as `scalars * left * u * right`, where u has dx. A scalar u stands last."""
        before, u, after = self._around(term)
        before, after = (before, after) if u.is_Matrix else (before + after, ())
        scalars = [part for part in before + after if not part.is_Matrix]
        left, right = (mul(*(part for part in side if part.is_Matrix)) for side in (before, after))
        return scalars, left, u, right

    def gradient(self, term: Term, g: Term = ONE) -> Term:
        """The G with `<g, term> = <G, dx>`."""
        name, operands = head(term), args(term)
        if term == self.dx:
            return g
        if is_zero(g) or not self.holds_dx(term):
            return zero(shape(self.dx))
        if name == "add":
            return add(*(self.gradient(part, g) for part in operands))
        if name == "mul":
            scalars, left, u, right = self.sides(term)
            passed = [transpose(left), g, transpose(right)] if u.is_Matrix else [inner(g, left)]
            return self.gradient(u, _times(*scalars, *passed))
        if name == "hadamard":
            before, u, after = self._around(term)
            return self.gradient(u, hadamard(g, *before, *after))
        if adjoint := operation(term).adjoint:
            return self.gradient(operands[0], adjoint(g, *operands))
        if name in ("sum", "expectation", "integral", "expectation_under") and not term.is_Matrix:
            return mul(g, make(name, self.gradient(operands[0]), *operands[1:]))
        if name == "sum":
            return _under_sum(term, g, lambda body: self.gradient(body, g))
        if name == "block":
            return self._gradient_of_block(int(operands[0]), operands[1:], g)
        return self._entry_by_entry(inner(g, term))

    def _gradient_of_block(self, width: int, cells: tuple[Term, ...], g: Term) -> Term:
        heights, widths = [shape(c)[0] for c in cells[::width]], [shape(c)[1] for c in cells[:width]]
        picked = (
            mul(_selector(heights, at // width), g, transpose(_selector(widths, at % width)))
            for at in range(len(cells))
        )
        return add(*map(self.gradient, cells, picked))

    def _entry_by_entry(self, term: Term) -> Term:
        """The gradient of a scalar, from its value at each matrix with a single 1."""
        rows, columns = shape(self.dx)
        j, k = fresh("j", ONE, term), fresh("k", ONE, term)
        single = mul(unit(j, rows), transpose(unit(k, columns)))
        result = mul(substitute(term, {self.dx: single}), single)
        for index, size in ((k, columns), (j, rows)):
            result = result if size is ONE else make("sum", result, index, ONE, size)
        return result

    def jacobian(self, term: Term) -> Term:
        """The J with `term = J dx`, where either counts as a column if it is a row."""
        name, operands = head(term), args(term)
        if not self.holds_dx(term):
            return zero((length(term), length(self.dx)))
        if not self.dx.is_Matrix:
            return column(substitute(term, {self.dx: ONE}))
        if not term.is_Matrix:
            return transpose(column(self.gradient(term)))
        if term == self.dx:
            return identity(length(term))
        if name in ("add", "transpose"):
            return add(*map(self.jacobian, operands))
        if name == "hadamard":
            before, u, after = self._around(term)
            return _times(diag(hadamard(*before, *after)), self.jacobian(u))
        if name in ("sum", "expectation", "integral", "expectation_under"):
            return make(name, self.jacobian(operands[0]), *operands[1:])
        if name == "mul":
            return self._jacobian_of_product(column(term), ONE)
        if name in ("row", "column"):
            matrix = transpose(operands[0]) if name == "row" else operands[0]
            return self._jacobian_of_product(matrix, unit(operands[1], shape(matrix)[1]))
        own = operation(term).jacobian
        return (own and own(self, *operands)) or self._row_by_row(column(term))

    def _jacobian_of_product(self, term: Term, v: Term) -> Term:
        """The Jacobian of `term v`, for a constant column v."""
        term = self.inwards(term)
        name, operands = head(term), args(term)
        if name == "mul":
            scalars, left, u, right = self.sides(term)
            if u.is_Matrix:
                return _times(*scalars, left, self._jacobian_of_product(u, mul(right, v)))
            return mul(*scalars, mul(left, v), self.jacobian(u))
        if ONE in shape(term):
            return _times(transpose(v), self.jacobian(term))
        if name == "add":
            return add(*(self._jacobian_of_product(part, v) for part in operands))
        if name == "diag":
            return _times(diag(v), self.jacobian(operands[0]))
        if name == "sum":
            return _under_sum(term, v, lambda body: self._jacobian_of_product(body, v))
        return self._row_by_row(mul(term, v))

    def _row_by_row(self, term: Term) -> Term:
        k = fresh("k", ONE, term)
        picked = unit(k, length(term))
        row = transpose(column(self.gradient(term, picked)))
        return make("sum", mul(picked, row), k, ONE, length(term))
