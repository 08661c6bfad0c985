"""What a student typed, as numbered statements with the words set aside."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

from derive.errors import ReadError
from derive.reader import Token, define_macros, split, tokenize
from derive.reader.limits import LENGTH, Limit
from derive.reader.syntax.tokens import joined
from derive.reader.syntax.vocabulary import CONNECTIVES, RELATIONS, WORDS
from derive.terms import Context

STEPS = Limit(100, "steps in an answer")
_MATHS = re.compile(r"\$\$?|\\[][()]")
_FRAME = re.compile(r"\\(?:begin|end)\{(?:align|equation|gather|split|eqnarray)\w*\*?\}")
_OPENING = re.compile(r"^\s*(?:(?:step|line)\s*\d+[.:)]|(?:\d+[.)]|\(?([a-e]|[iv]+)\)|[•*])\s)", re.I)
_BULLETS = re.compile(r"(?: *- [^=\n]*=.*(?:\n+|$)){2,}")
_RESPELLED = {
    r"^`(.*)`$": r"\1",
    r"_(MAP|MLE?|O?LS|ridge|opt|min|star|new)\b": r"_{\1}",
    r"(=[^=]{1,500}?)(?:-+>|→|\\to\b|\\(?:long)?rightarrow)(?=[^=]{1,500}=)": r"\1 \\implies ",
    r"<(?=\w)([^<>,=]{1,200},[^<>,=]{1,200})>": r"\\langle \1\\rangle ",
    r"<- ": r"\\gets ",
    r"(?:\||\\mid)[^|=~]{1,40}(?=~|\\sim)": "",  # what a distribution is conditional on
    r"\((where [^()]*(?:\([^()]*\)[^()]*)*)\)": r" \1",
}
_TEXT = re.compile(r"\\text\w*\{([^{}]* [^{}]*)\}")
_LEAD = re.compile(
    r"\s*(?:[a-z]{2}[a-z' ,-]*:(?!=)|(?:[a-z]{2,},? +)*(?:so|then|hence|thus|therefore|and|let|gives|get|have"
    r"|is|that|set|setting)\b,?|(?:[a-z]{2,} +)+[a-z]{2,},)",
    re.IGNORECASE,
)
_THEREFORE = re.compile(r",? (?:and )?(?:so|then|hence|thus|therefore|gives|i\.e\.),? ")
_REASON = re.compile(
    r"(?:[,;\s]|\\q?quad)[(\[]?(?:since|because|using|which is (?:pos|sym|inv)"
    r"|(?:by|as|if) [A-Za-z]|for (?:any|all|some|every)).*"
    rf"|\s[(\[](?!(?:{'|'.join(filter(str.isalpha, WORDS))})\b)[a-z]{{4,}}(?: [A-Za-z]{{2,}})+[)\]]\W*$"
    r"|\s#.*|,[^,=]*\\in\b.*|&&.*|\\in *\\mathbb\W*R[^=]*$|(?:\bQED|[✓✔∎□])\W*$"
)
_GOES_ON = re.compile(r"(?:\s|&|\\q?quad)*(?:\+|- )[^=]*")
OPERATION = re.compile(r"\b(?:not|or|minus|negative|plus|times|twice|half|over|transpose|inverse)\b", re.I)

# The sides between relation signs, and the signs. An empty first side goes on from the statement before.
Statement: TypeAlias = tuple[list[list[Token]], list[Token]]


def numbered(answer: str) -> list[tuple[int, str]]:
    """The lines that are not blank. A formula that runs over several counts as its first."""
    LENGTH.check(len(answer))
    if define_macros(answer, {}) != answer:
        raise ReadError("an answer may not define macros; write the formula out")
    found: list[tuple[int, str]] = []
    if _BULLETS.fullmatch(answer):  # no one opens every equation with a minus and a space
        answer = re.sub(r"(?m)^ *- ", "", answer)
    for number, line in enumerate(_FRAME.sub("", answer).splitlines(), 1):
        first, before = found[-1] if found else (0, "")
        is_open = before.count(r"\begin") > before.count(r"\end") or re.search(r"(?<!\^)[-+=(]$", before)
        if found and (is_open or _GOES_ON.fullmatch(line)):
            found[-1] = (first, f"{before} {line.strip()}")
        else:
            rows = [line] if r"\begin" in line else line.split(r"\\")
            found += [(number, " ".join(row.split())) for row in rows if _MATHS.sub("", row).strip()]
    return found


def statements(line: str, context: Context) -> Iterator[Statement]:
    """A line that is only words has none."""
    for written, meant in _RESPELLED.items():
        line = re.sub(written, meant, line)
    line = _OPENING.sub(lambda opening: opening[0] if opening[1] in context.symbols else "", line)
    for formula in _formulas(_TEXT.sub(r" \1 ", line), context):
        clauses = re.split(r"\bw(?:here|ith)\b", _THEREFORE.sub(r" \\implies ", formula))
        for clause in reversed(clauses):  # a name is defined before its use
            for part in split(tokenize(clause, context.macros), CONNECTIVES)[0]:
                listed = [split(item, RELATIONS) for item in split(part, (",", ";", "and"))[0] if item]
                if _is_list(listed):
                    raise ReadError("this is a list; give one answer, or one step on each line")
                yield from listed


def _is_list(listed: list[Statement]) -> bool:
    """Whether a value stands beside anything but the definition of a name in it."""
    if len(listed) < 2 or not all(signs for _, signs in listed[1:]):
        return len(listed) > 1
    (value, *others), _ = listed[0]
    return not others and not any(left and left[0].text in joined(value) for (left, *_), _ in listed[1:])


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
    if "=" not in formula and (word := OPERATION.search(lead)):
        raise ReadError(f"the word `{word[0]}` may change what this says; write it as a formula")
    return formula


def _is_words(text: str, context: Context) -> bool:
    words = set(re.findall(r"(?<![\\A-Za-z])[A-Za-z][a-z]{2,}", text)).difference(WORDS, context.symbols)
    return not text.strip(" .,") or (len(words) > 1 and "=" not in text)
