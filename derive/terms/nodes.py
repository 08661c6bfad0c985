"""The table of operations, and the one way to build and take apart a term.

A term is an unevaluated SymPy expression. Each operation has a scalar class and a matrix class: SymPy's
own where it has one, else a plain node made here. No matrix is 1 x 1: such a term is a scalar.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic
from sympy.logic.boolalg import Boolean

from derive.terms import shapes
from derive.terms.shapes import MINUS_ONE, ONE, SCALAR, Shape, Term, length, shape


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


@dataclass(frozen=True)
class Operation:
    shape: Callable[..., Shape]
    scalar_class: type
    matrix_class: type


OPERATIONS: dict[str, Operation] = {}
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


def define(
    name: str, rule: Callable[..., Shape], scalar: type | None = None, matrix: type | None = None
) -> None:
    """Add an operation."""
    title = name.title().replace("_", "")
    scalar = scalar or _node_class(title, ScalarNode)
    matrix = matrix or _node_class("Matrix" + title, MatrixNode)
    OPERATIONS[name] = Operation(rule, scalar, matrix)
    _HEADS[scalar] = _HEADS[matrix] = name


define("add", shapes.same, sympy.Add, sympy.MatAdd)
define("mul", shapes.product, sympy.Mul, sympy.MatMul)  # matrices chain in order; scalars stand anywhere
define("pow", shapes.power, sympy.Pow, sympy.MatPow)  # a quotient is a power -1, and a root a power 1/2
define("transpose", shapes.flipped, None, sympy.Transpose)
define("inverse", shapes.square, None, sympy.Inverse)  # matrices only
define("pinv", shapes.flipped)
define("trace", shapes.scalar_of_square, sympy.Trace)
define("det", shapes.scalar_of_square, sympy.Determinant)
define("rank", shapes.scalar)
define("norm", shapes.scalar)  # (x, p): the p-norm of all entries, so p = 2 of a matrix is Frobenius's
define("spectral_norm", shapes.scalar)
define("hadamard", shapes.same, None, sympy.HadamardProduct)
define("entrywise_pow", shapes.entrywise_power, None, sympy.HadamardPower)
define("diag", lambda v: (length(v), length(v)))  # the diagonal matrix of a vector
define("diagonal", lambda a: (shapes.square(a)[0], ONE))  # the vector on a matrix's diagonal
define("entry", shapes.entry)  # (v, i) or (A, i, j), counted from 1
define("row", lambda a, i: (shape(a)[1], ONE))  # row i, as a column
define("column", lambda a, j: (shape(a)[0], ONE))
define("unit", lambda i, size: (size, ONE))  # the basis vector e_i
define("block", shapes.block)  # (cells in a row, cells row by row)
define("sum", shapes.first)  # (body, index, from, to)
define("product", shapes.indexed_product)  # (body, index, from, to)
define("softmax", shapes.vector)
define("logsumexp", shapes.scalar_of_vector)
define("call", shapes.first)  # (f, arguments): the symbol f has the shape of the value
define("member", shapes.first)  # (A, i): the matrix A_i of a family
define("gradient", shapes.gradient)  # (f, x): one of the two is a scalar, and the other gives the shape
define("jacobian", lambda f, x: (length(f), length(x)))  # a row for each output, so a row for a scalar
define("hessian", shapes.hessian)
define("differential", shapes.first)  # (f, x): df as x moves by dx. (x, x) is dx itself, a free value
define("subs", shapes.substitution)  # (body, x, value): the body at x = value
define("expectation", shapes.first)
define("covariance", lambda x, y: (length(x), length(y)))  # a variance is (x, x)
define("argmin", shapes.optimiser)  # (f, x, constraints...)
define("argmax", shapes.optimiser)
define("density", shapes.scalar)  # (distribution, x)

# Functions that act on each entry. `step` is 1 above zero and else 0; `polygamma` is (x, order).
ENTRYWISE: dict[str, type | None] = {
    "exp": sympy.exp,
    "log": sympy.log,
    "tanh": sympy.tanh,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "abs": sympy.Abs,
    "sign": sympy.sign,
    "gamma": sympy.gamma,
    "factorial": sympy.factorial,
    "polygamma": None,
    "sigmoid": None,
    "relu": None,
    "step": None,
}
for _name, _scalar in ENTRYWISE.items():
    define(_name, shapes.first, _scalar)

# Claims are terms too.
CLAIMS: dict[str, tuple[Callable[..., Shape], type | None]] = {
    "eq": (shapes.sides, sympy.Equality),
    "ge": (shapes.sides, sympy.GreaterThan),
    "gt": (shapes.sides, sympy.StrictGreaterThan),
    "succeq": (shapes.square_sides, None),  # left - right is symmetric positive semidefinite
    "succ": (shapes.square_sides, None),
    "up_to_constant": (shapes.sides, None),  # (a, b, variables...): a - b does not depend on them
    "proportional": (shapes.sides, None),  # (a, b, variables...): a = c b, with a scalar c free of them
    "minimises": (shapes.scalar, None),  # (value, f, x, constraints...): a global minimum, maybe one of many
    "distributed": (shapes.sides, None),  # (x, distribution, what is given...)
    "implies": (shapes.scalar, None),
    "iff": (shapes.scalar, None),
    "all": (shapes.scalar, None),
}
for _name, (_rule, _scalar) in CLAIMS.items():
    _scalar = _scalar or _node_class(_name.title().replace("_", ""), Node, Boolean)
    define(_name, _rule, _scalar, _scalar)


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
    operation = OPERATIONS[name]
    size = operation.shape(*operands)
    if size != SCALAR:
        stored = (*operands, MINUS_ONE) if name == "inverse" else operands
        node = Basic.__new__(operation.matrix_class, *stored)
        node.known_shape = size
    elif name == "inverse":
        node = make("pow", operands[0], MINUS_ONE)
    elif name == "mul" and any(factor.is_Matrix for factor in operands):
        node = Basic.__new__(Dot, *operands)
    else:
        node = Basic.__new__(operation.scalar_class, *operands)
        if name in ("add", "mul", "pow"):
            node.is_commutative = True
    return node
