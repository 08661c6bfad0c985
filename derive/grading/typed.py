"""What a student typed, as numbered statements with the words set aside."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from derive.errors import ReadError
from derive.reader import Token, define_macros, split, tokenize
from derive.reader.limits import LENGTH, Limit
from derive.reader.vocabulary import CONNECTIVES, RELATIONS, WORDS
from derive.terms import Context
from derive.terms.names import GREEK

LINES = Limit(100, "lines in an answer")
_MATHS = re.compile(r"\$\$?|\\[][()](?!\d+pt)")
_FRAME = re.compile(r"\\(?:begin|end)\{(?:align|equation|gather|split|eqnarray)\w*\*?\}|\\\\\s*$")
_NUMBERING = re.compile(r"^\s*(?:(?:step|line)\s*\d+[.:)]|\d+[.)]\s|\(\d+\)\s\s|[•*]\s)", re.IGNORECASE)
_TEXT = re.compile(r"\\text\w*\{([^{}]* [^{}]*|\([a-z]+\))\}")
_LEAD = re.compile(
    r"^\s*(?:[A-Za-z]{2}[A-Za-z' ,-]*:(?!=)|(?:[A-Za-z]{2,},? +)*(?:so|then|hence|thus|therefore|and|let|gives"
    r"|get|have|is|that)\b,?)",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"(?:[,;\s]|\\q?quad)[(\[]?(?:since|because|by|as|using|if|for (?:any|all|some|every)|QED)\b.*"
    r"|\s[(\[][a-z]{4,}(?: [A-Za-z]{2,})+[)\]]\W*$|\s#.*|,[^,=]*\\in\b.*"
)
_GOES_ON = re.compile(r"(?:\s|&|\\q?quad)*(?:\+|- )[^=]*")
_OPERATION = re.compile(r"\b(?:not|or|minus|negative|plus|times|twice|half|over|transpose|inverse)\b", re.I)


class Statement(NamedTuple):
    sides: list[list[Token]]  # the first is empty if it goes on from the statement before
    signs: list[Token]


def numbered(answer: str) -> list[tuple[int, str]]:
    """The lines that are not blank. A formula that runs over several counts as its first."""
    LENGTH.check(len(answer))
    if define_macros(answer, {}) != answer:
        raise ReadError("an answer may not define macros; write the formula out")
    found: list[tuple[int, str]] = []
    for number, line in enumerate(answer.splitlines(), 1):
        before = found[-1][1] if found else ""
        line = _FRAME.sub("", line).strip()
        is_open = before.count(r"\begin") > before.count(r"\end") or re.search(r"(?<!\^)[-+=(]$", before)
        if found and (is_open or _GOES_ON.fullmatch(line)):
            found[-1] = (
                found[-1][0],
                f"{before} {line}" + r"\\" * answer.splitlines()[number - 1].endswith("\\"),
            )
        else:
            rows = [line] if r"\begin" in line else line.split(r"\\")
            found += [(number, row) for row in rows if _MATHS.sub("", row).strip()]
    LINES.check(len(found))
    return found


def statements(line: str, context: Context) -> Iterator[Statement]:
    """None if the line is only words."""
    for formula in _formulas(_TEXT.sub(r" \1 ", _NUMBERING.sub("", line)), context):
        for clause in reversed(re.split(r"\b(?:where|with)\b", formula)):  # a name is defined before its use
            for part in filter(None, split(tokenize(clause, context.macros), CONNECTIVES)[0]):
                listed = [
                    Statement(*split(item, RELATIONS)) for item in split(part, (",", ";", "and"))[0] if item
                ]
                if len(listed) > 1 and not all(statement.signs for statement in listed):
                    raise ReadError("this is a list; give one answer, or one step on each line")
                yield from listed


def _formulas(line: str, context: Context) -> Iterator[str]:
    pieces = _MATHS.split(line)
    if len(pieces) < 3 or not all(re.fullmatch(r"[A-Za-z\s,.:;'()]*", gap) for gap in pieces[::2]):
        line = " ".join(pieces)
        lead = _LEAD.match(line)
        formula = _REASON.sub("", line[lead.end() :] if lead else line)
        if not _is_words(formula, context):
            yield _checked(formula, lead[0] if lead else "")
        return
    for (before, after), formula in zip(pairwise(pieces[::2]), pieces[1::2]):
        is_mention = "=" not in formula and re.match(r"\s*(?!or\b|and\b)[a-z]", after)
        is_aside = "=" not in formula and re.search(r"\b(?:for|any|all|to|by|of|in)\s*$", before)
        if not (is_mention or is_aside):
            yield _checked(_REASON.sub("", formula), before)


def _checked(formula: str, lead: str) -> str:
    if "=" not in formula and (word := _OPERATION.search(lead)):
        raise ReadError(f"the word `{word[0]}` may change what this says; write it as a formula")
    return formula


def _is_words(text: str, context: Context) -> bool:
    words = set(re.findall(r"(?<![\\A-Za-z])[A-Za-z][a-z]{2,}", text)).difference(
        WORDS, GREEK, context.symbols
    )
    return not text.strip(" .,") or (len(words) > 1 and "=" not in text)
