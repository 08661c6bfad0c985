"""`doit`: SymPy's order for its own operations, and values for the others at explicit operands."""

from contextlib import suppress
from typing import Any

import sympy
from sympy import ImmutableMatrix as Matrix
from sympy.core.evalf import prec_to_dps

from derive.errors import DeriveError
from derive.operations import DERIVATIVES
from derive.operations.distributions import density
from derive.symbolic.calculus import without_derivatives
from derive.symbolic.nodes import as_term, bare, is_root_of_power, owned, restored
from derive.terms import ONE, Term, contains, head, operation, zero
from derive.terms.binders import has_variable
from derive.terms.nodes import Dot, MatrixNode, NewNode, Node


def doit(node: Term, **hints: Any) -> Term:
    return owned(_evaluated(node, hints), node.definitions)


def evalf(node: Term, bits: int) -> Term:
    value = bare(node.doit())
    if isinstance(value, Node):
        return None
    return value._evalf(bits) if value.free_symbols else value.evalf(prec_to_dps(bits) + 2)


def _is_explicit(value: Term) -> bool:
    return isinstance(value, sympy.MatrixBase) or bool(value.is_number)


def _written_out(value: Term) -> Term:
    """SymPy leaves I, ones, and their sums with explicit matrices unevaluated."""
    is_known = isinstance(value, sympy.MatrixExpr) and not value.has(sympy.MatrixSymbol, MatrixNode)
    return (
        Matrix(value.as_explicit()) if is_known and all(sympy.S(n).is_Integer for n in value.shape) else value
    )


def _evaluated(node: Term, hints: dict[str, Any]) -> Term:
    if not isinstance(node, Node):
        return node.doit(**hints)
    name, record, term = head(node), operation(node), bare(node, deep=False)
    if name in ("sum", "product") and all(limit.is_Integer for limit in term.args[2:]):
        body, index, start, end = term.args
        parts = [_evaluated(body.xreplace({index: at}), hints) for at in map(sympy.S, range(start, end + 1))]
        empty = zero(term.shape) if term.is_Matrix else sympy.S.Zero
        return sympy.Mul(*parts) if name == "product" else sum(parts[1:], parts[0]) if parts else empty
    if record.role == "derivative" or name == "subs":
        with suppress(DeriveError):
            if not contains(found := without_derivatives(*as_term(node, node.definitions)), *DERIVATIVES):
                return _evaluated(found, hints)
    if name == "density" and not term.free_symbols:
        return _evaluated(density(*as_term(node, {})[0].args), hints)
    if has_variable(node) or name == "identity":
        return term
    operands = [_evaluated(part, hints) if hints.get("deep", True) else part for part in term.args]
    if sympy.Basic(*operands).has(Matrix) or isinstance(node, NewNode):
        written = list(map(_written_out, operands))
        if all(map(_is_explicit, written)) and (value := _value(node, *written)) is not None:
            return sympy.sympify(value)
        operands = operands if isinstance(node, NewNode) else written
    kept = restored(term.func, operands)
    is_matrix_claim = record.role == "claim" and operands[0].is_Matrix
    if isinstance(node, NewNode) or is_matrix_claim or any(map(is_root_of_power, kept.atoms(sympy.MatPow))):
        return owned(kept, {})
    return term.func(*operands).doit(**hints)


def _value(node: Term, first: Term, *rest: Term) -> Term | None:
    """Of explicit operands."""
    name, record = head(node), operation(node)
    if isinstance(node, Dot):
        return sympy.MatMul(first, *rest).doit()[0, 0]
    if record.role == "claim" and first.is_Matrix and not isinstance(node, NewNode):
        return sympy.And(*map(node.func, first, rest[0]))
    if name == "unit":
        return Matrix.eye(rest[0]).col(first - 1) if first >= 1 else None
    if name == "block":
        cells = [cell if cell.is_Matrix else Matrix([cell]) for cell in rest]
        return Matrix.vstack(*(Matrix.hstack(*cells[at : at + first]) for at in range(0, len(cells), first)))
    if not (function := record.explicit) or (record.selects and any(index < ONE for index in rest)):
        return None
    if record.entrywise:
        return first.applyfunc(lambda x: function(x, *rest)) if first.is_Matrix else function(first, *rest)
    value = function(first if first.is_Matrix else Matrix([first]), *rest)
    return value[0] if value.is_Matrix and not node.is_Matrix else value
