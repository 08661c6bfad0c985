"""What SymPy's `doit` and `latex` make of the operations that SymPy lacks."""

from typing import Any

import sympy
from sympy import ImmutableMatrix as Matrix

from derive.printing.latex import latex
from derive.terms.binders import has_variable
from derive.terms.nodes import head, operation
from derive.terms.shapes import Term


def _written_out(value: Term) -> Term:
    """SymPy leaves a sum of explicit matrices and of I or ones unevaluated."""
    is_known = isinstance(value, sympy.MatrixExpr) and value.has(Matrix) and not value.has(sympy.MatrixSymbol)
    return (
        value.as_explicit() if is_known and all(sympy.S(size).is_Integer for size in value.shape) else value
    )


def evaluated(node: Term, **hints: Any) -> Term:
    """A node's value once its operands are explicit, and until then the node."""
    name, function = head(node), operation(node).explicit
    if name in ("sum", "product") and all(limit.is_Integer for limit in node.args[2:]):
        body, index, start, end = node.args
        first, *rest = (body.subs(index, place).doit(**hints) for place in range(start, end + 1))
        return sum(rest, first) if name == "sum" else sympy.Mul(first, *rest)
    if has_variable(node):
        return node
    first, *rest = operands = [_written_out(operand.doit(**hints)) for operand in node.args]
    is_explicit = isinstance(first, sympy.MatrixBase) or first.is_number
    if function and operation(node).entrywise and is_explicit:
        return first.applyfunc(lambda x: function(x, *rest)) if first.is_Matrix else function(first, *rest)
    if function and is_explicit and all(operand.is_number for operand in rest):
        value = function(first if first.is_Matrix else Matrix([first]), *rest)
        return value[0] if value.is_Matrix and not node.is_Matrix else value
    if name == "unit" and first.is_Integer and rest[0].is_Integer:
        return Matrix.eye(rest[0]).col(first - 1)
    if name == "block":
        cells = [cell if cell.is_Matrix else Matrix([cell]) for cell in rest]
        if all(isinstance(size, int | sympy.Integer) for cell in cells for size in cell.shape):
            rows = (cells[at : at + first] for at in range(0, len(cells), first))
            return Matrix.vstack(*(Matrix.hstack(*map(Matrix, row)) for row in rows))
    return node.func(*operands)


def typeset(node: Term, printer: Any) -> str:
    """The LaTeX of a node inside a SymPy expression."""
    try:
        text = latex(node)
    except KeyError:  # something that is no term was put into it
        return rf"\operatorname{{{head(node)}}}\left({', '.join(map(printer._print, node.args))}\right)"
    return rf"\left({text}\right)" if has_variable(node) else text
