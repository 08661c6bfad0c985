"""Brackets after a name that is no function: a product, an entry as in `A[1, 2]`, or a call after all."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from derive import terms
from derive.errors import ReadError, ShapeError
from derive.reader import limits
from derive.reader.meaning.scope import Hint, Scope
from derive.reader.syntax.macros import Token
from derive.reader.syntax.names import is_declared, lookup
from derive.reader.syntax.tokens import joined, split
from derive.reader.syntax.tree import Node
from derive.terms import ONE, Context, Term, free_symbols, head, shape

if TYPE_CHECKING:
    from derive.reader.syntax.parser import Parser

_FUNCTION_NAME = re.compile(r"([fghFGJL]|ell|(var)?phi|psi)(_.*)?")
_USUAL_VARIABLES = ("x", "t", "w", "theta", "beta")


def formula_of(term: Term, context: Context) -> Term | None:
    """What a definition or a declared equation says that a symbol is."""
    if term in context.definitions:
        return context.definitions[term].body
    stated = (claim.args[1] for claim in context.hypotheses if head(claim) == "eq" and claim.args[0] == term)
    return next((value for value in stated if not terms.depends_on(value, term)), None)


def variables_of(term: Term, context: Context) -> list[Term]:
    """The symbols that a term is a formula in, by way of definitions and declared equations."""
    found, waiting, seen = [], free_symbols(term), {*context.sizes, *context.indices}
    for symbol in waiting:
        if symbol not in seen:
            seen.add(symbol)
            formula = formula_of(symbol, context)
            if formula is not None or symbol in context.functions:
                waiting += context.functions[symbol] if formula is None else free_symbols(formula)
            else:
                found.append(symbol)
    return found


def main_variable(candidates: list[Term], context: Context) -> Term | None:
    """The only candidate, the only one declared `unknown`, or the only one with a variable's usual name."""
    unknowns = [symbol for symbol in candidates if symbol in context.unknowns]
    usual = [symbol for symbol in candidates if symbol.name in _USUAL_VARIABLES]
    return next((found[0] for found in (candidates, unknowns, usual) if len(found) == 1), None)


def _arguments(parser: Parser) -> list[list[Token]]:
    return split(parser.tokens[parser.place + 1 : parser.partner()], (",", ";"))[0]


def typed_index(parser: Parser, name: str, font: str) -> list[Token]:
    """Take the index of `x[1]`, `A[i, j]` or `A(:, 2)`, if one follows."""
    context, term = parser.context, lookup(parser.context, name, font)
    if parser.next not in ("(", "[") or term is None or not term.is_Matrix or term in context.functions:
        return []
    if term in context.definitions and context.definitions[term].parameters:
        return []
    inside = parser.tokens[parser.place + 1 : (end := parser.partner())]
    places, indices = list(map(joined, split(inside, (",",))[0])), {index.name for index in context.indices}

    def is_index(text: str) -> bool:
        is_new = text in ("i", "j", "k") and not is_declared(context, text)
        return text.isdigit() or text == ":" or text in parser.bound or text in indices or is_new

    if len(places) != 2 - (ONE in shape(term)) or not all(map(is_index, places)):
        return []
    if any(token.text == "@" for token in parser.tokens) and any(map(str.isdigit, places)):
        raise ReadError(f"`{name}[…]` may count from 0, as NumPy does, or from 1; write a subscript")
    parser.move(end + 1)
    return inside


def is_call(parser: Parser, name: Node, term: Term) -> bool:
    """Whether to read `L(w)` as the value of L at w, though L is declared with no parameters."""
    context, arguments = parser.context, _arguments(parser)
    is_number = all(re.fullmatch(r"-?[\d.]+", joined(part)) for part in arguments)
    named = [lookup(context, joined(part)) for part in arguments]
    is_short, looks_called = is_number or None not in named, bool(_FUNCTION_NAME.fullmatch(name.text))
    if formula_of(term, context) is None:
        if not term.is_Matrix and is_short and looks_called:
            raise ReadError(
                f"`{name.text}(…)` may be a product or a function's value; write `{name.text} \\cdot …`, "
                f"or declare `{name.text}(x): scalar`"
            )
        return False
    variables, used = variables_of(term, context), {token.text for part in arguments for token in part}
    is_product = term.is_Matrix and not all(symbol is not None and not symbol.is_Matrix for symbol in named)
    if set(named) <= {*variables, *free_symbols(formula_of(term, context))}:
        return not is_product or parser.may_call(name.text)
    if name.text in used or not variables or (ONE not in shape(term) and not is_number):
        return False
    if is_short and looks_called and not term.is_Matrix:
        return True
    is_own = looks_called or not used.isdisjoint(symbol.name for symbol in variables)
    return (is_short or (is_own and not parser.tokens[parser.place].gap)) and parser.may_call(name.text)


def value_at(scope: Scope, node: Node, hint: Hint) -> Term:
    """A symbol's formula at other values of its variables."""
    context, symbol, values = scope.context, scope.term(node.args[0]), [*map(scope.term, node.args[1].args)]
    formula, variables = formula_of(symbol, context), variables_of(symbol, context)
    if set(values) <= {*variables, *free_symbols(formula)}:
        return symbol
    (value, *others), name = values, node.args[0].text
    fitting = [x for x in variables if shape(x) == shape(value) or terms.is_zero(value)]
    variable = main_variable([x for x in fitting if terms.depends_on(value, x)] or fitting, context)
    if variable is None or others:
        cause = f"`{name}` has no parameters; define it as `{name}(x) := …`, or write `{name} \\cdot …`"
        raise ReadError(cause) if fitting else ShapeError(cause)
    while hidden := {s: f for s in free_symbols(formula) if (f := formula_of(s, context)) is not None}:
        formula = terms.substitute(context.unfold(formula), hidden)
        limits.check_depth(formula, terms.args)
    return terms.substitute(
        formula, {variable: terms.zero(shape(variable)) if terms.is_zero(value) else value}
    )
