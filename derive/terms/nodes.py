"""The one way to build and take apart a term.

A term is an unevaluated SymPy expression. Each operation has a scalar class and a matrix class: SymPy's
own where it has one, else a plain node made here. No matrix is 1 x 1: such a term is a scalar.
"""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Basic
from sympy.logic.boolalg import Boolean

from derive.terms import shapes
from derive.terms.operation import Operation
from derive.terms.shapes import MINUS_ONE, ONE, SCALAR, Shape, Term, shape


class Node:
    """Lets SymPy evaluate and print an operation that it lacks, or knows by that name as another."""

    args: tuple[Term, ...]

    def doit(self, **hints: Any) -> Term:
        from derive.terms.explicit import evaluated

        return evaluated(self, **hints)

    def _latex(self, printer: Any, exp: str = "") -> str:
        from derive.terms.explicit import typeset

        return f"{{{typeset(self, printer)}}}^{{{exp}}}" if exp else typeset(self, printer)

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(str(self))


class ScalarNode(Node, sympy.Expr):
    is_commutative = True
    is_number = False


class MatrixNode(Node, sympy.MatrixExpr):
    @property
    def shape(self) -> Shape:
        # A user may have put in explicit matrices, whose sizes are Python's integers.
        operands = (sympy.ZeroMatrix(*a.shape) if a.is_Matrix else a for a in self.args)
        return OPERATIONS[head(self)].shape(*operands)


class Dot(ScalarNode):
    """A product of matrices that comes to 1 x 1, such as `x^T A y`."""

    precedence = 50  # that of a product, so that SymPy brackets it under a power

    def doit(self, **hints: Any) -> Term:
        value = sympy.MatMul(*self.args).doit(**hints)
        return value[0, 0] if isinstance(value, sympy.MatrixBase) else self

    def _sympystr(self, printer: Any) -> str:
        return "*".join(printer.parenthesize(factor, 50) for factor in self.args)


OPERATIONS: dict[str, Operation] = {}  # `derive.operations` fills this
_CLASSES: dict[str, tuple[type, type]] = {}
_LEAF = Operation("leaf", shape)
_HEADS: dict[type, str] = {
    **dict.fromkeys([sympy.Integer, sympy.Rational], "number"),
    **dict.fromkeys(map(type, [shapes.ZERO, ONE, MINUS_ONE, shapes.HALF]), "number"),
    **dict.fromkeys([sympy.Symbol, sympy.Dummy, sympy.MatrixSymbol], "symbol"),
    type(sympy.pi): "pi",
    type(sympy.oo): "infinity",
    sympy.Identity: "identity",
    sympy.ZeroMatrix: "zero",
    sympy.OneMatrix: "ones",
}
LEAVES = frozenset(_HEADS.values())
_HEADS[Dot] = "mul"


def _node_class(name: str, *bases: type) -> type:
    # A module attribute, so that terms can be pickled.
    globals()[name] = made = type(name, bases, {"__module__": __name__})
    return made


def define(name: str, rule: Callable[..., Shape], **traits: Any) -> None:
    """Add an operation, with the fields of its record."""
    OPERATIONS[name] = record = Operation(name, rule, **traits)
    title, (scalar, matrix) = name.title().replace("_", ""), record.classes
    scalar = scalar or _node_class(title, *((Node, Boolean) if record.role == "claim" else (ScalarNode,)))
    _CLASSES[name] = scalar, matrix or _node_class("Matrix" + title, MatrixNode)
    _HEADS.update(dict.fromkeys(_CLASSES[name], name))


def operation(term: Term) -> Operation:
    """The record of a term's outermost operation. A leaf's is blank."""
    return OPERATIONS.get(_HEADS[type(term)], _LEAF)


def head(term: Term) -> str:
    """The name of a term's operation, or the kind of a leaf."""
    return _HEADS[type(term)]


def is_known(term: Term) -> bool:
    """Whether the top node of a SymPy expression is one that terms use."""
    return type(term) in _HEADS


def args(term: Term) -> tuple[Term, ...]:
    """A term's operands. Use this, not `.args`, which also holds names and sizes."""
    name = _HEADS[type(term)]
    operands: tuple[Term, ...] = () if name in LEAVES else term.args[:1] if name == "inverse" else term.args
    return operands


def make(name: str, *operands: Term) -> Term:
    """Exactly this node, with its shapes checked and nothing evaluated, sorted or flattened."""
    size, (scalar_class, matrix_class) = OPERATIONS[name].shape(*operands), _CLASSES[name]
    if size != SCALAR:
        stored = (*operands, MINUS_ONE) if name == "inverse" else operands
        node = Basic.__new__(matrix_class, *stored)
        node.known_shape = size
    elif name == "inverse":
        node = make("pow", operands[0], MINUS_ONE)
    elif name == "mul" and any(factor.is_Matrix for factor in operands):
        node = Basic.__new__(Dot, *operands)
    else:
        node = Basic.__new__(scalar_class, *operands)
        if name in ("add", "mul", "pow"):
            node.is_commutative = True
    return node
