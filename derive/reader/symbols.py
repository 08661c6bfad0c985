"""Bringing new symbols into a context: names, sizes, indices and families."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from sympy import Basic

from derive import terms
from derive.errors import ReadError
from derive.reader.arithmetic import as_size
from derive.reader.cursor import Cursor
from derive.reader.macros import Token
from derive.reader.meaning import interpret
from derive.reader.names import as_latex, capitalised, lookup, spell
from derive.reader.parser import parse
from derive.reader.tokens import joined, split
from derive.terms import ONE, SCALAR, Context, Shape, Term, describe, head, shape
from derive.terms.names import ACCENTS, PLAIN_NAME


def plain_name(tokens: list[Token]) -> str | None:
    """The name that tokens spell, if they are one word with its scripts."""
    if len(tokens) == 1:
        return tokens[0].text if tokens[0].text[0].isalpha() or tokens[0].text == "1" else None
    cursor = Cursor(list(tokens))
    cursor.drop_braces()
    if not cursor.next[:1].isalpha() and cursor.next != "1":
        return None
    base = cursor.take().text
    while cursor.next == "_" and cursor.peek(1) in ACCENTS:
        base += cursor.take().text + cursor.take().text
    name = spell(base, *cursor.scripts())
    return name if not cursor.next and PLAIN_NAME.fullmatch(name) else None


def name_of(tokens: list[Token]) -> tuple[str, str]:
    """The name that a declaration gives, and its font."""
    if not any(token.text[0].isalpha() or token.text == "1" for token in tokens):
        raise ReadError("a declaration starts with a name, as in `X: m x n`")
    name = plain_name(tokens)
    font = next(token.font for token in tokens if token.text != "{")
    return (name, font if font in ACCENTS else "") if name else (as_latex(tokens), "")


def introduce(context: Context, name: str, font: str, size: Shape) -> Term:
    """The symbol of this name and font, new unless it is declared already with this shape."""
    old = context.spellings.get((name, font))
    if old is None and name in context.symbols:
        taken = context.symbols[name]
        other = next((f for f in ("", *ACCENTS) if context.spellings.get((name, f)) == taken), None)
        if other is None:
            old = taken
        elif not font:  # the plain name goes to the plain letter
            _rename(context, taken, terms.symbol(_in_font(name, other), shape(taken)))
    if old is None:
        old = terms.symbol(_in_font(name, font) if name in context.symbols else name, size)
    if shape(old) != size:
        raise ReadError(f"`{name}` is already {describe(shape(old))}, so it cannot be {describe(size)}")
    context.declare(old)
    context.spellings[name, font] = old
    return old


def _in_font(name: str, font: str) -> str:
    parts = PLAIN_NAME.fullmatch(name)
    end = parts.end("accents") if parts else len(name)
    return f"{name[:end]}_{font}{name[end:]}"


def _rename(context: Context, old: Term, new: Term) -> None:
    def renamed(value: Any) -> Any:
        if isinstance(value, Basic):
            return _replaced(value, old, new)
        if isinstance(value, dict):
            return {renamed(key): renamed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(renamed, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: renamed(getattr(value, f.name)) for f in fields(value)})
        return value

    vars(context).update(vars(renamed(context)))
    context.symbols[new.name] = context.symbols.pop(old.name)


def _replaced(term: Term, old: Term, new: Term) -> Term:
    return new if term == old else terms.map_args(term, lambda operand: _replaced(operand, old, new))


def read_size(tokens: list[Token], context: Context) -> Term:
    """A size. Its names are declared by their first use."""
    if len(tokens) == 1 and tokens[0].text[0].isalpha():
        return _whole_number(context, tokens[0].text)
    for part in split([t for t in tokens if t.text not in "()"], ("+", "-", "*", r"\cdot"))[0]:
        if name := plain_name(part[part[0].text.isdigit() :] if part else part):
            _whole_number(context, name)
    size = as_size(interpret(parse(tokens, context), context))
    if size.is_Integer and size < 1:
        raise ReadError("a size is at least 1")
    return size


def _whole_number(context: Context, name: str) -> Term:
    size = lookup(context, name)
    if size is None:
        size = introduce(context, name, "", SCALAR)
    elif size.is_Matrix:
        if (name, "") in context.spellings:
            raise ReadError(f"`{name}` is {describe(shape(size))}, so it cannot be a size")
        size = introduce(context, name, "", SCALAR)
    if size in context.definitions:
        return as_size(context.unfold(size))
    if "integer" not in context.declared(size):
        context.declare(size, "positive", "integer")
    return size


def read_shape(tokens: list[Token], context: Context) -> Shape:
    """`m x n`, `n`, or `\\mathbb{R}^{m \\times n}`."""
    if len(tokens) > 2 and tokens[0].text == "R" and tokens[1].text == "^":
        cursor = Cursor(tokens[2:])
        tokens = cursor.script() if cursor.next in "{(" else cursor.tokens
    if tokens and tokens[0].text == "(" and Cursor(tokens).partner() == len(tokens) - 1:
        tokens = tokens[1:-1]
    if (
        len(tokens) <= 2
        and re.fullmatch(r"([A-Za-z]|\d+)x([A-Za-z]|\d*)", "".join(t.text for t in tokens[:2]))
        or re.fullmatch(r"\d+x\d+", joined(tokens))
    ):
        tokens = [Token(text) for text in re.split("(?<=.)(x)", joined(tokens), maxsplit=1) if text]
    marked = [
        Token(r"\times")
        if token.text in ("x", "X", "by", ",", "*")
        and place
        and tokens[place - 1].text not in ("_", r"\times")
        else token
        for place, token in enumerate(tokens)
    ]
    sides = split(marked, (r"\times",))[0]
    if len(sides) > 2 or not all(sides):
        raise ReadError("a shape is `scalar`, `n` or `m x n`")
    return read_size(sides[0], context), read_size(sides[1], context) if sides[1:] else ONE


def read_range(tokens: list[Token], context: Context) -> Term:
    """The end of `1..m`, `1, \\dots, m`, `\\{1, 2, \\dots, m\\}` or `1:m`."""
    tokens = [token for token in tokens if token.text not in (r"\{", r"\}", "[", "]")]
    sides, signs = split(tokens, (r"\dots", ":", "to", ","))
    if not sides[-1] or (signs and joined(sides[0]) != "1"):
        raise ReadError("a range starts at 1, as in `1..m`")
    return read_size(sides[-1], context)


def introduce_index(context: Context, name: str, count: Term) -> Term:
    index = introduce(context, name, "", SCALAR)
    context.declare(index, "positive", "integer")
    context.indices[index] = count
    return index


def without_index(tokens: list[Token], index: str) -> list[Token] | None:
    """`x_i` or `x^{(i)}` as `x`."""
    cursor = Cursor(list(tokens))
    while cursor.next:
        start = cursor.place
        if cursor.take().text in ("_", "^") and joined(cursor.script()) in (index, f"({index})"):
            return tokens[:start] + tokens[cursor.place :]
    return None


def introduce_family(context: Context, name: str, font: str, size: Shape, count: Term) -> Term:
    """The symbol that holds all members: a vector of scalars, or a matrix with a row for each vector."""
    stacks = size[1] is ONE
    whole = (count, size[0]) if stacks else size
    if name in context.families and shape(context.families[name]) != whole:
        raise ReadError(f"the family `{name}` is already declared with another shape")
    first = capitalised(name) if stacks and size[0] is not ONE else name
    for candidate in (first, capitalised(name), name, name + "'"):
        old = lookup(context, candidate)
        if old is None or (shape(old) == whole and head(old) == "symbol"):
            context.families[name] = old if old is not None else introduce(context, candidate, font, whole)
            if not stacks:
                context.spellings[name, "member"] = count
            return context.families[name]
    raise ReadError(f"the name `{name}` is taken")
