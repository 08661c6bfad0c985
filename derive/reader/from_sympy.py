"""Users' own SymPy expressions as terms, in their own symbols."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeAlias

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import terms
from derive.errors import DeriveError, ReadError
from derive.operations import CLAIMS, ENTRYWISE
from derive.reader import limits
from derive.reader.declarations.symbols import plain_name
from derive.reader.meaning.arithmetic import as_size, raised
from derive.reader.meaning.derivatives import as_variable
from derive.reader.syntax.tokens import tokenize
from derive.terms import ONE, SCALAR, Context, Shape, Term, args, head, make, shape
from derive.terms.nodes import is_known

Visit: TypeAlias = Callable[[Any], Term]
_FILLED: dict[str, Callable[[Shape], Term]] = {
    "identity": lambda size: terms.identity(size[0]),
    "zero": terms.zero,
    "ones": terms.ones,
}
_ASSUMPTIONS = {
    "positive": "positive",
    "nonnegative": "nonnegative",
    "integer": "integer",
    "nonzero": "invertible",
}


def declare_symbols(expression: Any, context: Context) -> None:
    """Declare the free symbols of an expression, with their assumptions."""
    try:
        term = adopt(expression, context)
    except DeriveError:  # whoever reads the expression meets this again, and knows what it means there
        return
    sides = {side for part in terms.subterms(term) for side in shape(part)}
    sizes = [symbol for side in sorted(sides, key=str) for symbol in terms.free_symbols(side)]
    for symbol in (*terms.free_symbols(term), *sizes):
        _declare(symbol, context)
    for symbol in sizes:
        context.declare(symbol, "positive", "integer")


def _declare(symbol: Term, context: Context) -> None:
    if context.symbols.setdefault(symbol.name, symbol) != symbol:
        raise ReadError(f"two different symbols are named `{symbol.name}`")
    if not symbol.is_Matrix:
        assumed = symbol.assumptions0
        context.declare(symbol, *(name for key, name in _ASSUMPTIONS.items() if assumed.get(key)))
        if assumed.get("nonpositive"):
            context.hypotheses.append(make("gt" if symbol.is_negative else "ge", terms.ZERO, symbol))
    with suppress(DeriveError):  # `\Sigma` is also what the text `Sigma` names
        name = plain_name(tokenize(symbol.name, {}))
        if name and name != symbol.name:
            context.spellings.setdefault((name, ""), symbol)


def adopt(expression: Any, context: Context) -> Term:
    """The term with the value of a SymPy expression or a Python number."""
    done: dict[int, tuple[Any, Term]] = {}  # the node is kept, so that no other takes its id

    def visit(node: Any, depth: int) -> Term:
        if id(node) not in done:
            limits.TREE_DEPTH.check(depth)
            limits.WORK.check(len(done))
            done[id(node)] = node, _convert(node, lambda operand: visit(operand, depth + 1), context)
        return done[id(node)][1]

    return visit(expression, 0)


def _convert(node: Any, visit: Visit, context: Context) -> Term:
    if not is_known(node):
        convert = next((_CONVERSIONS[kind] for kind in type(node).__mro__ if kind in _CONVERSIONS), None)
        if convert is None:
            raise ReadError(f"`{type(node).__name__}` is not text or a supported SymPy operation")
        return convert(node, visit)
    name = head(node)
    if name in terms.LEAVES:
        size = (as_size(visit(node.shape[0])), as_size(visit(node.shape[1]))) if node.is_Matrix else SCALAR
        if name == "symbol":
            return _symbol(node, size, context)
        return _FILLED[name](size) if node.is_Matrix else node
    operands = [visit(operand) for operand in args(node)]
    if name in CLAIMS and any(map(terms.is_zero, operands[:2])):
        size = shape(min(operands[:2], key=terms.is_zero))
        operands[:2] = [terms.zero(size) if terms.is_zero(side) else side for side in operands[:2]]
    if name in ("trace", "det") and not operands[0].is_Matrix:
        return operands[0]
    # A term of derive's own keeps its form.
    is_kept = name in ("add", "mul") and all(new == old for new, old in zip(operands, node.args))
    return make(name, *operands) if is_kept or name not in _BUILDERS else _BUILDERS[name](*operands)


def _symbol(node: Term, size: Shape, context: Context) -> Term:
    """The declared symbol of this name if it has this shape, and else the user's own. None is 1 x 1."""
    if not (node.is_Matrix or node.is_commutative):
        raise ReadError(f"`{node.name}` does not commute, so it is no scalar; make it a `MatrixSymbol`")
    known = context.symbols.get(node.name)
    if known is not None and shape(known) == size and not node.is_Dummy:
        return known
    return terms.symbol(node.name, size) if node.is_Matrix else node


def _number(node: Any, visit: Visit) -> Term:
    """A float stands for its shortest decimal, so 0.1 is a tenth."""
    if isinstance(node, int | Fraction):
        return terms.number(node)
    if not math.isfinite(node):
        raise ReadError(f"{node} is not a finite number")
    return terms.number(Fraction(repr(float(node))))


def _evaluated(node: Any, visit: Visit) -> Term:
    raise ReadError(f"SymPy has already evaluated this to {node}; write `Eq(left, right, evaluate=False)`")


def _predicate(node: Any, visit: Visit) -> Term:
    raise ReadError(f"state `{node}` as a line of text, such as `A: symmetric`")


def _entry(node: MatrixElement, visit: Visit) -> Term:
    """SymPy counts from 0."""
    matrix = visit(node.parent)
    places = [visit(index + 1) for index, size in zip(node.args[1:], shape(matrix)) if size is not ONE]
    return make("entry", matrix, *places) if places else matrix


def _big(name: str) -> Callable[[Any, Visit], Term]:
    def convert(node: Any, visit: Visit) -> Term:
        def wrap(body: Any, limit: Any) -> Term:
            return make(name, body, limit[0], visit(limit[1] + 1), visit(limit[2] + 1))

        # Each index moves up by one, so that `X[i, j]` is entry (i, j) of a sum from 1.
        shifts = {index: index - 1 for index, *_ in node.limits}
        bounds = [(index, low.xreplace(shifts), high.xreplace(shifts)) for index, low, high in node.limits]
        return reduce(wrap, bounds, visit(node.function.xreplace(shifts)))

    return convert


def _derivative(node: Any, visit: Visit) -> Term:
    body = visit(node.expr)
    for written, count in node.variable_count:
        limits.NESTING.check(count if count.is_Integer else float("inf"))
        for _ in range(count):
            variable = as_variable(visit(written))
            body = make("jacobian" if body.is_Matrix and variable.is_Matrix else "gradient", body, variable)
    return body


def _applied(node: Any, visit: Visit) -> Term:
    value = node.function(sympy.Symbol("x"))
    if not is_known(value) or head(value) not in ENTRYWISE or not value.args[0].is_Symbol:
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
_CONVERSIONS: dict[type, Callable[[Any, Visit], Term]] = {
    **dict.fromkeys([int, Fraction, float, sympy.Float], _number),
    **dict.fromkeys([bool, sympy.logic.boolalg.BooleanAtom], _evaluated),
    sympy.AppliedPredicate: _predicate,
    sympy.MatrixBase: lambda node, visit: terms.block(
        node.cols, [visit(cell) for cell in node] or [visit(None)]
    ),
    MatrixElement: _entry,
    type(sympy.E): lambda node, visit: make("exp", ONE),
    sympy.Adjoint: lambda node, visit: terms.transpose(visit(node.arg)),
    sympy.BlockMatrix: lambda node, visit: terms.block(
        node.blocks.cols, [visit(cell) for cell in node.blocks]
    ),
    sympy.DiagMatrix: lambda node, visit: make("diag", visit(node.args[0])),
    sympy.DiagonalOf: lambda node, visit: make("diagonal", visit(node.arg)),
    sympy.DotProduct: lambda node, visit: terms.total(terms.hadamard(*map(visit, node.args))),
    ElementwiseApplyFunction: _applied,
    sympy.KroneckerProduct: lambda node, visit: reduce(partial(make, "kron"), map(visit, node.args)),
    sympy.Sum: _big("sum"),
    sympy.Product: _big("product"),
    sympy.Derivative: _derivative,
    sympy.LessThan: lambda node, visit: make("ge", visit(node.rhs), visit(node.lhs)),
    sympy.StrictLessThan: lambda node, visit: make("gt", visit(node.rhs), visit(node.lhs)),
    sympy.And: lambda node, visit: make("all", *map(visit, node.args)),
    sympy.Implies: lambda node, visit: make("implies", *map(visit, node.args)),
    sympy.Equivalent: lambda node, visit: reduce(
        partial(make, "all"), [make("iff", *pair) for pair in pairwise(map(visit, node.args))]
    ),
}
