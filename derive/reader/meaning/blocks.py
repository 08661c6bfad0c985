"""The meaning of brackets, and of matrices that are written cell by cell."""

from collections.abc import Sequence

import sympy

from derive import terms
from derive.errors import ReadError
from derive.reader.meaning.arithmetic import is_square_matrix
from derive.reader.meaning.scope import Hint, Rule, Scope, UnsizedError
from derive.reader.syntax.tree import Node
from derive.terms import ONE, TWO, ZERO, Term, args, shape


def _group(scope: Scope, node: Node, hint: Hint) -> Term:
    """Brackets, or a matrix as it is typed: `[A, B; C, D]`, `[[a, b], [c, d]]`."""
    opener, separators = node.text[0], node.text[1:]
    if not separators:
        # Spaces do not count, so `[X \; y]` is a product if it can be one.
        is_spaced = opener == "[" and node.args[0].kind == "product"
        if is_spaced and scope.other_way("blocks side by side", plausible=False):
            return _blocks(scope, [node.args[0].args], hint)
        return scope.term(node.args[0], hint)
    if opener == "{" or "|" in separators:
        raise ReadError("a set, or a condition outside a density, has no value")
    if all(item.kind == "group" and item.text[0] == "[" for item in node.args):
        return _blocks(scope, [item.args for item in node.args], hint)
    rows: list[list[Node]] = []
    for separator, item in zip(";" + separators, node.args):
        rows += [[]] if separator == ";" else []
        rows[-1].append(item)
    term = _blocks(scope, rows, hint)
    is_pair = node.text == "[," and not node.font and all(map(is_square_matrix, args(term)[1:]))
    if is_pair and scope.departs_from("$[A, B]$ is a block matrix, and no commutator"):
        return terms.sub(terms.mul(*args(term)[1:]), terms.mul(*args(term)[:0:-1]))
    if len(rows) == 1 and not any(cell.is_Matrix for cell in args(term)):
        return terms.transpose(term) if scope.other_way("a list as a column", plausible=False) else term
    if node.text == "(," and shape(term)[1] == TWO:
        raise ReadError("`(a, b)` may be an inner product or a matrix; write `<a, b>` or `[a, b]`")
    return term


def _blocks(scope: Scope, rows: Sequence[Sequence[Node]], hint: Hint) -> Term:
    width, written = len(rows[0]), [scope.as_ones(cell) for row in rows for cell in row]
    if any(len(row) != width for row in rows):
        raise ReadError("the rows of a matrix differ in length")
    if [cell.text for cell in written] == ["0" if at % (width + 1) else "I" for at in range(width**2)]:
        return scope.term(written[0], hint)  # an identity, however it is parted

    def side_of(place: int, side: int, known: Sequence[Term | None]) -> Term | None:
        """A cell's height or width: that of its row or column, or else what the others leave of the hint."""
        lines: dict[int, Term | None] = {}
        for at, cell in enumerate(known):
            line = divmod(at, width)[side]
            lines[line] = lines.get(line) or (None if cell is None or cell is ZERO else shape(cell)[side])
        own = lines.pop(divmod(place, width)[side])
        if own is None and hint[side] is not None and None not in lines.values():
            left = sympy.Add(hint[side], -sympy.Add(*lines.values()))
            return left if all(part.as_coeff_Mul()[0] > 0 for part in terms.summands(left)) else None
        return own

    cells = scope.sized(written, lambda place, known: (side_of(place, 0, known), side_of(place, 1, known)))
    for place, cell in enumerate(cells):
        if cell is ZERO or (cell is ONE and len(rows) == 1):
            sides = [side_of(place, side, [None if c is cell else c for c in cells]) for side in (0, 1)]
            is_open = cell is ZERO and None in sides and any(other.is_Matrix for other in cells)
            if is_open and (written[place].font or scope.other_way("a block of zeros", plausible=False)):
                raise UnsizedError("0")
            size = (sides[0] or ONE, sides[1] or ONE)
            cells[place] = terms.zero(size) if cell is ZERO else terms.ones((size[0], ONE))
    return terms.block(width, cells)


RULES: dict[str, Rule] = {
    "group": _group,
    "matrix": lambda scope, node, hint: _blocks(scope, [row.args for row in node.args], hint),
}
