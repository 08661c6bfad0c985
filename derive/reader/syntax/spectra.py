"""Parsing `\\lambda_{\\max}(A)`, `\\lambda_i(A)` and `\\sigma_{\\max}(A)`, unless such a name is declared."""

from derive.reader.syntax.macros import Token
from derive.reader.syntax.names import capitalised, is_declared, lookup, spell
from derive.reader.syntax.scripts import marked, postfix
from derive.reader.syntax.state import Parser
from derive.reader.syntax.tokens import joined
from derive.reader.syntax.tree import Node


def _has_entries(parser: Parser, name: str) -> bool:
    context = parser.context
    owners = (lookup(context, spelling) for spelling in (name, capitalised(name)))
    return name in {*context.families, *context.indexed} or any(o is not None and o.is_Matrix for o in owners)


def spectral_value(parser: Parser, token: Token) -> Node | None:
    if token.text not in ("lambda", "sigma") or parser.next != "_":
        return None
    start, tokens = parser.place, list(parser.tokens)
    subscript, marks = parser.scripts()
    name, is_extreme = spell(token.text, subscript, []), joined(subscript) in ("max", "min")
    is_numbered = token.text == "lambda" and len(subscript) == 1 and not _has_entries(parser, "lambda")
    if parser.next != "(" or is_declared(parser.context, name, token.font) or not (is_extreme or is_numbered):
        parser.tokens[:] = tokens
        parser.move(start)
        return None
    place = () if is_extreme else (parser.part(subscript),)
    value = Node("apply", (parser.group(parser.take().text), *place), name if is_extreme else "lambda")
    return postfix(parser, marked(parser, value, marks))
