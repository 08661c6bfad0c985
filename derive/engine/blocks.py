"""The laws of block matrices."""

from collections.abc import Sequence

from derive.engine.monomials import product, transposed
from derive.engine.rules import Match, Rule
from derive.terms import (
    Term,
    add,
    head,
    identity,
    inverse,
    is_zero,
    make,
    mul,
    number,
    shape,
    sub,
    subterms,
    zero,
)

Grid = Sequence[Sequence[Term]]


def _grid(block: Term) -> Grid:
    width, *cells = block.args
    return [cells[at : at + int(width)] for at in range(0, len(cells), int(width))]


def _block(grid: Grid) -> Term:
    cells = [cell for row in grid for cell in row]
    return make("block", number(len(grid[0])), *cells) if cells[1:] else cells[0]


def _product(m: Match) -> Term | None:
    rows, columns = _grid(m.A), list(zip(*_grid(m.B)))
    if [shape(cell)[1] for cell in rows[0]] != [shape(cell)[0] for cell in columns[0]]:
        return None
    return _block([[add(*map(product, row, column)) for column in columns] for row in rows])


def _is_identity(m: Match) -> bool:
    return all(
        cell == identity(shape(cell)[0]) if i == j else is_zero(cell)
        for i, row in enumerate(_grid(m.term))
        for j, cell in enumerate(row)
    )


BLOCKS = (
    Rule(
        "transpose",
        "transpose each block",
        "block(...).T",
        lambda m: _block([list(map(transposed, column)) for column in zip(*_grid(m.term.args[0]))]),
    ),
    Rule(
        "multiply by blocks",
        "multiply block by block",
        "A * B",
        _product,
        lambda m: head(m.A) == head(m.B) == "block",
    ),
    Rule(
        "evaluate",
        "these blocks make the identity",
        "block(...)",
        lambda m: identity(shape(m.term)[0]),
        lambda m: shape(m.term)[0] == shape(m.term)[1] and _is_identity(m),
    ),
    Rule(
        "split the determinant",
        "the matrix is block triangular",
        "det(block(2, A, B, C, D))",
        "det(A) * det(D)",
        lambda m: _square_corner(m) and (is_zero(m.B) or is_zero(m.C)),
    ),
)


def _square_corner(m: Match) -> bool:
    return bool(shape(m.A)[0] == shape(m.A)[1])


def block_determinants(claim: Term) -> list[Rule]:
    """Block elimination under a determinant, on whichever corner the claim inverts."""
    written = set(subterms(claim))

    def eliminated(m: Match) -> Term | None:
        if inverse(m.D) in written:
            return make(
                "det", _block([[sub(m.A, mul(m.B, inverse(m.D), m.C)), zero(shape(m.B))], [m.C, m.D]])
            )
        if inverse(m.A) in written:
            return make(
                "det", _block([[m.A, m.B], [zero(shape(m.C)), sub(m.D, mul(m.C, inverse(m.A), m.B))]])
            )
        return None

    reason = "subtracting a multiple of one block row from the other keeps the determinant"
    return [
        Rule(
            reason,
            reason,
            "det(block(2, A, B, C, D))",
            eliminated,
            lambda m: _square_corner(m) and not is_zero(m.B) and not is_zero(m.C),
        )
    ]
