"""Read one side of a relation with nothing declared: find its functions, and wrap what has no meaning."""

import re
from dataclasses import dataclass, field

from derive import terms
from derive.errors import ReadError
from derive.reader import Node, Token, parse
from derive.reader.cursor import Cursor
from derive.reader.names import gather_names, is_declared
from derive.reader.tokens import joined, top_level
from derive.reader.vocabulary import CLOSERS, DISTRIBUTION_NAMES, FUNCTIONS, KEYWORDS
from derive.terms import Context
from derive.terms.names import GREEK

INTEGRAL = "∫"
SHOWN = "the function just shown"  # what a bare `\\nabla_w` applies to
_ACRONYM = re.compile(r"R?MSE|[RTE]SS|SS[ERT]|N?LL|KL|ELBO|MLE|MAP|[OGW]LS")
_USUAL_FUNCTIONS = frozenset({"f", "g", "p", "q", "J", "ell", "Pr"})


@dataclass
class Notation:
    """Remembers which names a document uses as functions."""

    functions: set[str] = field(default_factory=lambda: set(_USUAL_FUNCTIONS))

    def read(self, tokens: list[Token], declared: Context) -> Node:
        tokens = gather_names([_whole(token, declared) for token in tokens], declared)
        tokens = self._with_calls(_with_known_operators(tokens), declared)
        context = declared.copy()
        for letter in "pP" * (
            not declared.models
        ):  # or the parser would take each `P (y - X w)` for a density
            context.symbols.setdefault(letter, terms.symbol(letter))
        for token in tokens:
            if token.font == "name" and token.text.endswith("()"):
                function = context.spellings[token.text, "name"] = terms.symbol(token.text)
                context.functions[function] = (function,)
        try:
            return parse(tokens, context)
        except ReadError:
            if tokens and tokens[0].text == r"\nabla" and len(list(top_level(tokens))) <= 3:
                return parse([*tokens, Token(SHOWN, font="name")], context)
            return parse(_with_opaque_groups(tokens, context), context)

    def _with_calls(self, tokens: list[Token], declared: Context) -> list[Token]:
        """Make one token of each function's name, so that a size p and a density p(x) can stand together."""
        tokens, place = list(tokens), 0
        while place < len(tokens):
            token, before = tokens[place], tokens[place - 1].text if place else ""
            word = token.text
            is_known = (
                word in FUNCTIONS or word in KEYWORDS or word in ("d", "I") or word in DISTRIBUTION_NAMES
            )
            is_known = is_known or (word == "p" and bool(declared.models))
            if word == "E" and not token.font:  # an error function, not an expectation
                is_known = not re.match(r"(_\w+?)?\((w|W|theta)[,)]", joined(tokens[place + 1 : place + 9]))
            if (
                word[0].isalpha()
                and before not in ("_", "^")
                and not is_known
                and not is_declared(declared, word)
            ):
                cursor = Cursor(tokens)
                cursor.move(place + 1)
                marks = cursor.scripts()[1]
                start, is_word = cursor.place, len(word) > 1 and word.partition("_")[0] not in GREEK
                is_word = is_word and (token.font == "rm" or "_" not in word or word.endswith("_cal"))
                allowed = "(*'" if word in self.functions and word.islower() else "(*"
                if cursor.next in ("(", "[") and all(joined(mark)[0] in allowed for mark in marks):
                    text, end = joined(tokens[place:start]), cursor.partner()
                    is_plain = cursor.next == "(" and _is_arguments(tokens, start, end)
                    if (
                        is_word
                        or is_plain
                        or (text.rstrip("'") in self.functions and _is_function_here(word, tokens, start))
                    ):
                        if not is_declared(declared, text):
                            self.functions.add(text)
                            tokens[place:start] = [Token(text + "()", token.at, "name")]
            place += 1
        return tokens


def _whole(token: Token, declared: Context) -> Token:
    """Acronyms are words, and a calligraphic letter is not the plain one."""
    if token.font == "cal" and token.text.isalpha() and token.text not in DISTRIBUTION_NAMES:
        return token if is_declared(declared, token.text, "cal") else Token(token.text + "_cal", token.at)
    return token._replace(loose=False) if token.loose and _ACRONYM.fullmatch(token.text) else token


def _is_arguments(tokens: list[Token], start: int, end: int) -> bool:
    """Whether brackets hold a list or one symbol, which nobody would bracket in a product."""
    outer = [tokens[place].text for place in top_level(tokens, start + 1)]
    if {",", ";", r"\mid"}.intersection(outer) or outer.count("|") % 2:
        return True
    values = [
        text for before, text in zip(["", *outer], outer) if text[0].isalnum() and before not in ("^", "_")
    ]
    is_raised = re.search(r"\^(-|T|\\top)", joined(tokens[start:end])) or (
        "^" in outer and joined(tokens[end + 1 : end + 2]) == "^"
    )
    return len(values) == 1 and set(outer) <= {*values, "^", "_", "*", "2", "0", "1", "i"} and not is_raised


def _is_function_here(word: str, tokens: list[Token], start: int) -> bool:
    """In `p (1 - p)` and `P (y - X w)` the letter is a value, even where it is also a density's."""
    outer = {tokens[place].text for place in top_level(tokens, start + 1)}
    return word not in ("p", "q", "P") or "=" in outer


def _with_known_operators(tokens: list[Token]) -> list[Token]:
    """Spell a mean in angle brackets, a sum over a set and an integral in ways that the parser knows."""
    tokens = list(tokens)
    for place in reversed(range(len(tokens))):
        text = tokens[place].text
        if text not in (r"\langle", r"\sum", r"\prod", r"\int"):
            continue
        cursor = Cursor(tokens)
        cursor.move(place + (text != r"\langle"))
        if text == r"\langle":
            end = cursor.partner()
            if not {",", "|", r"\mid"} & {tokens[at].text for at in top_level(tokens, place + 1)}:
                cursor.move(end + 1)
                stop = cursor.script() and cursor.place if cursor.accept("_") else end + 1
                tokens[place : stop or end + 1] = [
                    Token("E", font="bb"),
                    Token("["),
                    *tokens[place + 1 : end],
                    Token("]"),
                ]
            continue
        below, above = cursor.scripts()
        if text == r"\int":
            _read_integral(
                tokens, place, cursor.place, f"_{joined(below)}^{joined(above[0])}" if above else ""
            )
        elif len(below) > 2 and below[1].text == r"\in":
            count = Token(f"|{joined(below[2:])}|", font="name")
            tokens[place + 1 : cursor.place] = [Token("_"), below[0], Token("^"), count]
    return tokens


def _read_integral(tokens: list[Token], place: int, start: int, bounds: str) -> None:
    end = next((at for at in top_level(tokens, start) if tokens[at].text == "d" and at > start), len(tokens))
    if end + 1 < len(tokens):
        cursor = Cursor(tokens)
        cursor.move(end + 2)
        cursor.scripts()
        arguments = [*tokens[start:end], Token(","), *tokens[end + 1 : cursor.place]]
        tokens[place : cursor.place] = [
            Token(f"{INTEGRAL}{bounds}()", font="name"),
            Token("("),
            *arguments,
            Token(")"),
        ]


def _with_opaque_groups(tokens: list[Token], context: Context) -> list[Token]:
    """Put one name in place of what stands in each innermost pair of brackets that cannot be read."""
    kept: list[Token] = []
    opened = []
    for token in tokens:
        if token.text in ("(", "[", r"\lVert", r"\begin"):
            opened.append(len(kept))
        elif opened and token.text == CLOSERS[kept[opened[-1]].text]:
            start = opened.pop()
            try:
                parse([*kept[start:], token], context)
            except ReadError:
                inside = Token(f"[{' '.join(part.text for part in kept[start + 1 :])}]", font="name")
                if token.text == r"\end":
                    kept[start:], token = [Token("(")], Token(")")
                kept[start + 1 :] = [inside]
        kept.append(token)
    return kept
