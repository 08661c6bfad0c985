"""The value of a tree that has no symbol."""

from derive.errors import DeriveError
from derive.judge.refuter.constants import constant
from derive.judge.refuter.numbers import OutOfReach, Undefined
from derive.reader import Node, interpret
from derive.terms import Context
from derive.working.tree_tools import ZERO, is_exponential, mapped, symbols

_NEGLIGIBLE = -40  # an exponent


def number(text: object) -> Node:
    return Node("number", (), str(text))


def value(tree: Node) -> float | None:
    try:
        return float(constant(interpret(_flushed(tree), Context()))[0, 0])
    except (DeriveError, OutOfReach, Undefined, OverflowError):
        return None


def _flushed(node: Node) -> Node:
    """With 0 for each exponential that is too small for the refuter's precision."""
    if is_exponential(node):
        exponent = node.args[-1]
        if not symbols(exponent) and (value(exponent) or 0) < _NEGLIGIBLE:
            return ZERO
    return mapped(node, _flushed)
