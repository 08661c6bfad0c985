"""Brackets after a name that is no function: a product, an entry as in `A[1, 2]`, or a call after all."""

import re

from derive import terms
from derive.errors import ReadError
from derive.reader.syntax.macros import Token
from derive.reader.syntax.names import is_declared, lookup
from derive.reader.syntax.state import Parser
from derive.reader.syntax.tokens import joined, split
from derive.reader.syntax.tree import Node
from derive.terms import ONE, Context, Term, free_symbols, head, shape

_FUNCTION_NAME = re.compile(r"([fghFGJL]|ell|(var)?phi|psi)(_.*)?")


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
