"""Text and SymPy expressions to terms.

The stages are public: `tokenize` (macros and spellings), `split` (at relation signs), `parse` (a tree of
`Node` with no shapes) and `interpret` (a term).
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from derive.errors import located
from derive.reader import limits
from derive.reader.adoption import adopt, declare_symbols
from derive.reader.declarations import add_line, assume, declare
from derive.reader.derivatives import as_variable
from derive.reader.functions import fitted
from derive.reader.macros import Token, define_macros
from derive.reader.meaning import AmbiguousError, interpret
from derive.reader.names import UndeclaredError
from derive.reader.parser import parse
from derive.reader.tokens import split, tokenize
from derive.reader.tree import Node, names_in, nodes
from derive.terms import CLAIMS, Context, Shape, Term, head

__all__ = [
    "AmbiguousError", "Formula", "Given", "Node", "Token", "UndeclaredError", "declare", "define_macros",
    "interpret", "names_in", "nodes", "parse", "read", "read_given", "read_variable", "split", "tokenize",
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
    # A line may use a name that a later one declares.
    waiting = list(enumerate(lines, 1))
    while waiting:
        failures: dict[int, UndeclaredError] = {}
        for number, line in waiting:
            try:
                with located(f"declaration {number}"):
                    _add(line, context)
            except UndeclaredError as error:
                failures[number] = error
        if len(failures) == len(waiting):
            raise next(iter(failures.values()))
        waiting = [(number, line) for number, line in waiting if number in failures]
    return context


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Term)


def _add(line: Formula, context: Context) -> None:
    if isinstance(line, str):
        # Only these lines can fail after they have declared something.
        (declare if ":=" in line or "~" in line else add_line)(line, context)
    elif head(term := adopt(line, context)) in CLAIMS:
        assume(term, context)


def read(formula: Formula, context: Context, like: Shape | None = None, free_indices: bool = False) -> Term:
    """An expression or a claim.

    `like` is the shape that an expression should have: it sizes a bare I or 0, and chooses among readings.
    With `free_indices`, an undeclared index such as the i of `y_i` is added to the context.
    """
    if isinstance(formula, str):
        return interpret(parse(tokenize(formula, context.macros), context), context, like, free_indices)
    term = adopt(formula, context)
    return fitted(term, like) if like else term


def read_variable(text: Formula, context: Context) -> Term:
    """What to differentiate in or solve for: a symbol, an entry, or a square such as `\\sigma^2`."""
    return as_variable(read(text, context, free_indices=True))
