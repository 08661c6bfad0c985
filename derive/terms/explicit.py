"""What SymPy's `doit` and `latex` make of the operations that SymPy lacks."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import ImmutableMatrix as Matrix

from derive.terms.nodes import ENTRYWISE, head
from derive.terms.printer import latex
from derive.terms.shapes import Term
from derive.terms.walk import BINDERS, DERIVATIVES

_OF_EACH_ENTRY: dict[str, Callable[..., Term]] = {
    **{name: function for name, function in ENTRYWISE.items() if function},
    "sigmoid": lambda x: 1 / (1 + sympy.exp(-x)),
    "relu": lambda x: sympy.Max(x, 0),
    "step": lambda x: sympy.Heaviside(x, 0),
    "polygamma": lambda x, order: sympy.polygamma(order, x),
}
# The first operand is an explicit matrix.
_OF_MATRIX: dict[str, Callable[..., Term]] = {
    "pinv": lambda a: a.pinv(),
    "rank": lambda a: sympy.Integer(a.rank()),
    "norm": lambda a, order: a.vec().norm(order),
    "spectral_norm": lambda a: a.norm(2),
    "diag": lambda v: Matrix.diag(*v),
    "diagonal": lambda a: a.diagonal().T,
    "entry": lambda a, i, j=None: a[i - 1] if j is None else a[i - 1, j - 1],
    "row": lambda a, i: a.row(i - 1).T,
    "column": lambda a, j: a.col(j - 1),
    "softmax": lambda v: v.applyfunc(sympy.exp) / sum(map(sympy.exp, v)),
    "logsumexp": lambda v: sympy.log(sum(map(sympy.exp, v))),
}


def _written_out(value: Term) -> Term:
    """SymPy leaves a sum of explicit matrices and of I or ones unevaluated."""
    is_known = isinstance(value, sympy.MatrixExpr) and value.has(Matrix) and not value.has(sympy.MatrixSymbol)
    return (
        value.as_explicit() if is_known and all(sympy.S(size).is_Integer for size in value.shape) else value
    )


def evaluated(node: Term, **hints: Any) -> Term:
    """A node's value once its operands are explicit, and until then the node."""
    name = head(node)
    if name in ("sum", "product") and all(limit.is_Integer for limit in node.args[2:]):
        body, index, start, end = node.args
        first, *rest = (body.subs(index, place).doit(**hints) for place in range(start, end + 1))
        return sum(rest, first) if name == "sum" else sympy.Mul(first, *rest)
    if name in BINDERS or name in DERIVATIVES:
        return node
    first, *rest = operands = [_written_out(operand.doit(**hints)) for operand in node.args]
    is_explicit = isinstance(first, sympy.MatrixBase) or first.is_number
    if name in _OF_EACH_ENTRY and is_explicit:
        function = _OF_EACH_ENTRY[name]
        return first.applyfunc(lambda x: function(x, *rest)) if first.is_Matrix else function(first, *rest)
    if name in _OF_MATRIX and is_explicit and all(operand.is_number for operand in rest):
        value = _OF_MATRIX[name](first if first.is_Matrix else Matrix([first]), *rest)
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
    return rf"\left({text}\right)" if head(node) in BINDERS | DERIVATIVES else text
