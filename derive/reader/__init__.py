"""Text and SymPy expressions to terms.

The stages are public: `tokenize` (macros and spellings), `split` (at relation signs), `parse` (a tree of
`Node` with no shapes) and `interpret` (a term).
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from derive.errors import located
from derive.reader import limits
from derive.reader.adoption import adopt, declare_symbols
from derive.reader.claims import links
from derive.reader.declarations import Line, add_line, declare, lines_of
from derive.reader.derivatives import as_variable
from derive.reader.macros import Token, define_macros
from derive.reader.meaning import AmbiguousError, interpret
from derive.reader.names import UndeclaredError
from derive.reader.parser import parse
from derive.reader.statements import assume
from derive.reader.tokens import split, tokenize
from derive.reader.tree import Node, names_in, nodes
from derive.terms import CLAIMS, Context, Shape, Term, head, is_zero, zero

__all__ = [
    "AmbiguousError", "Formula", "Given", "Node", "Token", "UndeclaredError", "declare", "define_macros",
    "interpret", "links", "names_in", "nodes", "parse", "read", "read_given", "read_variable", "split", "tokenize",
]  # fmt: skip

Formula: TypeAlias = str | Term
Given: TypeAlias = str | Iterable[Formula] | Context | None


def read_given(given: Given, *inputs: Formula) -> Context:
    """A new context with these declarations, and the symbols of any inputs that are SymPy expressions."""
    context = given.copy() if isinstance(given, Context) else Context()
    items = [] if given is None or isinstance(given, Context) else list(given) if _is_list(given) else [given]
    lines = [line for item in items for line in (item.splitlines() if isinstance(item, str) else [item])]
    limits.DECLARATIONS.check(len(lines))
    for expression in (*lines, *inputs):
        if not isinstance(expression, str):
            declare_symbols(expression, context)
    waiting: list[tuple[int, Line]] = []
    for number, line in enumerate(lines, 1):
        with located(f"declaration {number}"):
            if isinstance(line, str):
                waiting += [(number, part) for part in lines_of(line, context)]
            elif head(term := adopt(line, context)) in CLAIMS:
                for link in links(term):
                    assume(link, context)
    waiting.sort(key=lambda entry: entry[1].rank())
    # A line may use a name that a later one declares.
    while waiting:
        failures = [(entry, error) for entry in waiting if (error := _attempt(*entry, context))]
        if len(failures) == len(waiting):
            raise min(failures, key=lambda failure: failure[0][0])[1]
        waiting = [entry for entry, _ in failures]
    return context


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Term)


def _attempt(number: int, line: Line, context: Context) -> UndeclaredError | None:
    try:
        with located(f"declaration {number}"):
            add_line(line, context)
    except UndeclaredError as error:
        return error
    return None


def read(formula: Formula, context: Context, like: Shape | None = None, free_indices: bool = False) -> Term:
    """An expression or a claim.

    `like` is the shape that an expression should have: it sizes a bare I or 0, and chooses among readings.
    With `free_indices`, an undeclared index such as the i of `y_i` is added to the context.
    """
    if isinstance(formula, str):
        return interpret(parse(tokenize(formula, context.macros), context), context, like, free_indices)
    term = adopt(formula, context)
    return zero(like) if like and is_zero(term) else term


def read_variable(text: Formula, context: Context) -> Term:
    """What to differentiate in or solve for: a symbol, an entry, or a square such as `\\sigma^2`."""
    return as_variable(read(text, context, free_indices=True))
