"""Users' own SymPy expressions as terms, in their own symbols."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import terms
from derive.errors import ReadError
from derive.reader import limits
from derive.reader.arithmetic import raised
from derive.reader.derivatives import as_variable
from derive.reader.symbols import plain_name
from derive.reader.tokens import tokenize
from derive.terms import ONE, Context, Term, args, head, make, shape
from derive.terms.nodes import is_known

_ASSUMPTIONS = {
    "positive": "positive",
    "nonnegative": "nonnegative",
    "integer": "integer",
    "nonzero": "invertible",
}


def declare_symbols(expression: Any, context: Context) -> None:
    """Declare the free symbols of an expression, with their assumptions."""
    term = adopt(expression, context)
    for symbol in terms.free_symbols(term):
        _declare(symbol, context)
    for size in {side for part in terms.subterms(term) for side in shape(part)}:
        for symbol in terms.free_symbols(size):
            _declare(symbol, context)
            context.declare(symbol, "positive", "integer")


def _declare(symbol: Term, context: Context) -> None:
    if context.symbols.setdefault(symbol.name, symbol) != symbol:
        raise ReadError(f"two different symbols are named `{symbol.name}`")
    if type(symbol) is not sympy.MatrixSymbol and len(symbol.assumptions0) > 1:
        context.declare(symbol, *(name for key, name in _ASSUMPTIONS.items() if symbol.assumptions0.get(key)))
        if symbol.is_nonpositive:
            context.hypotheses.append(make("gt" if symbol.is_negative else "ge", terms.ZERO, symbol))
    if not symbol.name.isalpha() and len(symbol.name) < 100:
        try:  # `\Sigma` is also what the text `Sigma` names
            if (name := plain_name(tokenize(symbol.name, {}))) and name != symbol.name:
                context.spellings.setdefault((name, ""), symbol)
        except ReadError:
            pass


def adopt(expression: Any, context: Context) -> Term:
    """The term with the value of a SymPy expression or a Python number."""
    done: dict[int, tuple[Any, Term]] = {}

    def visit(node: Any, depth: int) -> Term:
        if id(node) not in done:
            limits.TREE_DEPTH.check(depth)
            limits.WORK.check(len(done))
            done[id(node)] = node, _convert(node, lambda operand: visit(operand, depth + 1), context)
        return done[id(node)][1]

    return visit(expression, 0)


def _convert(node: Any, visit: Callable[[Any], Term], context: Context) -> Term:
    if isinstance(node, bool | sympy.logic.boolalg.BooleanAtom):
        raise ReadError(
            f"SymPy has already evaluated this to {node}; write `Eq(left, right, evaluate=False)`"
        )
    if isinstance(node, int | Fraction):
        return terms.number(node)
    if isinstance(node, float | sympy.Float) and abs(node) < float("inf"):
        return terms.number(Fraction(repr(float(node))))
    if isinstance(node, sympy.MatrixBase) and len(node):
        return _block(node.cols, [visit(cell) for cell in node])
    for kind, convert in _CONVERSIONS.items():
        if isinstance(node, kind):
            return convert(node, visit)
    if not isinstance(node, sympy.Basic) or not is_known(node):
        raise ReadError(
            f"`{type(node).__name__}` is not supported; pass text, or a SymPy expression of matrix symbols"
        )
    name = head(node)
    if name == "symbol":
        size = tuple(map(visit, node.shape)) if node.is_Matrix else terms.SCALAR
        known = context.symbols.get(node.name)
        if (
            known is not None
            and shape(known) == size
            and (known == node or not isinstance(node, sympy.Dummy))
        ):
            return known
        return (
            node
            if size == shape(node) != terms.SCALAR or not node.is_Matrix
            else terms.symbol(node.name, size)
        )
    if name in ("identity", "zero", "ones"):
        size = tuple(map(visit, node.shape))
        return (
            terms.identity(size[0])
            if name == "identity"
            else terms.zero(size)
            if name == "zero"
            else terms.ones(size)
        )
    operands = [visit(operand) for operand in args(node)]
    if name in terms.CLAIMS and len(operands) == 2 and terms.is_zero(operands[1]):
        operands[1] = terms.zero(shape(operands[0]))
    if not operands or (
        all(new is old for new, old in zip(operands, node.args)) and _is_sound(node, name, operands)
    ):
        return node
    if name in ("trace", "det") and not operands[0].is_Matrix:
        return operands[0]
    return _BUILDERS[name](*operands) if name in _BUILDERS else make(name, *operands)


def _is_sound(node: Term, name: str, operands: list[Term]) -> bool:
    """Whether a node over unchanged operands is a term as it stands."""
    if name == "pow":
        raised(*operands)
    return type(make(name, *operands)) is type(node) and shape(node) == terms.OPERATIONS[name].shape(
        *operands
    )


def _block(width: int, cells: list[Term]) -> Term:
    return make("block", terms.number(width), *cells) if len(cells) > 1 else cells[0]


def _entry(node: MatrixElement, visit: Callable[[Any], Term]) -> Term:
    """SymPy counts from 0."""
    matrix = visit(node.parent)
    places = [visit(index + 1) for index, size in zip(node.args[1:], shape(matrix)) if size is not ONE]
    return make("entry", matrix, *places) if places else matrix


def _big(name: str) -> Callable[[Any, Callable[[Any], Term]], Term]:
    def convert(node: Any, visit: Callable[[Any], Term]) -> Term:
        def wrap(body: Any, limit: Any) -> Term:
            return make(name, body, limit[0], visit(limit[1] + 1), visit(limit[2] + 1))

        # Each index moves up by one, so that `X[i, j]` is entry (i, j) of a sum from 1.
        shifts = {index: index - 1 for index, *_ in node.limits}
        bounds = [(index, low.xreplace(shifts), high.xreplace(shifts)) for index, low, high in node.limits]
        return reduce(wrap, bounds, visit(node.function.xreplace(shifts)))

    return convert


def _derivative(node: Any, visit: Callable[[Any], Term]) -> Term:
    body = visit(node.expr)
    for written, count in node.variable_count:
        limits.NESTING.check(count if count.is_Integer else float("inf"))
        for _ in range(count):
            variable = as_variable(visit(written))
            body = make("jacobian" if body.is_Matrix and variable.is_Matrix else "gradient", body, variable)
    return body


def _applied(node: Any, visit: Callable[[Any], Term]) -> Term:
    value = node.function(sympy.Symbol("x"))
    if not is_known(value) or head(value) not in terms.ENTRYWISE or not value.args[0].is_Symbol:
        raise ReadError("`applyfunc` is supported with a single function, such as exp")
    return make(head(value), visit(node.expr))


_BUILDERS: dict[str, Callable[..., Term]] = {
    "add": terms.add,
    "mul": terms.mul,
    "pow": raised,
    "transpose": terms.transpose,
    "inverse": terms.inverse,
    "hadamard": terms.hadamard,
    "entrywise_pow": terms.entrywise_power,
}
_CONVERSIONS: dict[type, Callable[[Any, Callable[[Any], Term]], Term]] = {
    MatrixElement: _entry,
    type(sympy.E): lambda node, visit: make("exp", ONE),
    sympy.Adjoint: lambda node, visit: terms.transpose(visit(node.arg)),
    sympy.BlockMatrix: lambda node, visit: _block(node.blocks.cols, [visit(cell) for cell in node.blocks]),
    sympy.DiagMatrix: lambda node, visit: make("diag", visit(node.args[0])),
    sympy.DiagonalOf: lambda node, visit: make("diagonal", visit(node.arg)),
    sympy.DotProduct: lambda node, visit: terms.total(terms.hadamard(*map(visit, node.args))),
    ElementwiseApplyFunction: _applied,
    sympy.Sum: _big("sum"),
    sympy.Product: _big("product"),
    sympy.Derivative: _derivative,
    sympy.LessThan: lambda node, visit: make("ge", visit(node.rhs), visit(node.lhs)),
    sympy.StrictLessThan: lambda node, visit: make("gt", visit(node.rhs), visit(node.lhs)),
    sympy.And: lambda node, visit: make("all", *map(visit, node.args)),
    sympy.Implies: lambda node, visit: make("implies", *map(visit, node.args)),
    sympy.Equivalent: lambda node, visit: (
        make("iff", *map(visit, node.args[:2])) if len(node.args) == 2 else visit(None)
    ),
}
