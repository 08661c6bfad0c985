"""Estimating the room that a formula takes, in ems, and breaking a long one at a sensible operator."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.render.changes import END, START
from derive.terms.typeset import TOKEN

INDENT = r"\qquad "
_RELATIONS = {"=", ">", r"\ge", r"\succeq", r"\succ", r"\propto", r"\sim", r"\in", r"\iff", r"\implies"}
_OPERATORS = {"+", "-", r"\odot", r"\cdot"}
_WIDTHS = {
    **dict.fromkeys([" ", START, END, r"\hat", r"\bar", r"\tilde", r"\text", r"\mathrm", r"\mathcal"], 0.0),
    **dict.fromkeys([r"\mathbf", r"\boldsymbol", r"\mathbb", r"\operatorname", r"\,"], 0.17),
    **dict.fromkeys(["(", ")", "[", "]", ",", "'", "i", "j", "l", "t", r"\left", r"\right"], 0.4),
    **dict.fromkeys([*_OPERATORS, r"\sqrt", r"\quad", r"\begin{bmatrix}", "&", "M", "W"], 1.15),
    **dict.fromkeys([*_RELATIONS, r"\log", r"\det", r"\sin", r"\cos"], 1.45),
    **dict.fromkeys([r"\sum", r"\prod", r"\exp", r"\arg", r"\min", r"\max", r"\tanh", r"\qquad"], 1.9),
    **dict.fromkeys([r"\iff", r"\implies"], 3.0),
    **dict.fromkeys(["m", r"\top", r"\nabla"], 0.88),
}
_OPENS = re.compile(r"[(\[]|\\l[Vv]ert|\\left\.")
_CLOSES = re.compile(r"[)\]]|\\r[Vv]ert|\\right\|")
_CLOSING = re.compile(r"\\(right|rVert|rvert|mid)")
# A word that the next one belongs to: an opening bracket, an operator, or a prefix such as `\log`.
_LEADS_ON = re.compile(r"([(\[.]|\\l[Vv]ert|\\log|\\ln|\\mid|\\quad)$|(^|\W)\\(sum|prod|nabla|arg|partial)")


def width(formula: str) -> float:
    return _width(iter(TOKEN.findall(formula)))


def _width(tokens: Iterator[str], whole: bool = True) -> float:
    total = 0.0
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            total += _width(tokens)
        elif token == r"\frac":
            total += max(_width(tokens, False), _width(tokens, False)) + 0.25
        elif token in ("^", "_"):
            total += 0.7 * _width(tokens, False) + 0.05
        else:
            total += _WIDTHS.get(token, 0.83 if token.lstrip("\\")[:1].isupper() else 0.57)
        if not whole:
            break
    return total


def height(formula: str) -> float:
    if re.search(r"\\(sum|prod)", formula):
        tallest = 3.3
    else:
        tallest = 2.7 if r"\frac" in formula else 2.1 if r"\arg" in formula else 1.6
    rows = max((block.count(r"\\") + 1 for block in formula.split(r"\begin")), default=1)
    nested = len(re.findall(r"\\frac\{[^{}]*\\(?:frac|sum)|\}\{[^{}]*\\(?:frac|sum|sqrt)", formula))
    return max(tallest + 0.6 * min(nested, 2), rows * (tallest - 0.3)) + 0.6 * (r"\boxed" in formula)


class _Gap(NamedTuple):
    at: int  # the position of a space in the formula
    cost: float
    joint: str  # what a product needs at the start of its next row


def _gaps(formula: str) -> Iterator[_Gap]:
    """The places where a formula may break. Outer sums are cheapest, and products in brackets dearest."""
    depth, spaces = 0, [-1]
    for token in TOKEN.finditer(formula):
        depth += token[0].startswith(("{", r"\begin")) - token[0].startswith(("}", r"\end"))
        if token[0] == " " and not depth:
            spaces.append(token.start())
    words = [formula[start + 1 : end] for start, end in zip(spaces, [*spaces[1:], len(formula)])]
    for at, before, after in zip(spaces[1:], words, words[1:]):
        done, before = formula[:at], before.replace(START, "")
        cost = 3.0 * (len(_OPENS.findall(done)) - len(_CLOSES.findall(done)))
        cost += done.count(START) - done.count(END)
        if after in _RELATIONS or after in _OPERATORS:
            yield _Gap(at, cost + (-1 if after in _RELATIONS else 2.5 if after == r"\cdot" else 0), "")
        elif before.endswith((",", r"\quad")):
            yield _Gap(at, cost + 1, "")
        elif not (before in _RELATIONS | _OPERATORS or _LEADS_ON.search(before) or _CLOSING.match(after)):
            yield _Gap(at, cost + 2.5, r"\cdot ")


def broken(formula: str, room: float) -> list[str]:
    """Rows no wider than `room`, where the formula can be broken so."""
    rows, start, lead = [], 0, ""
    gaps = list(_gaps(formula)) if width(formula) > room else []
    while gaps and width(lead + formula[start:]) > room:
        fills = {}
        for gap in gaps:
            fills[gap] = width(lead + formula[start : gap.at]) / room
            if fills[gap] > 1:
                break
        best = min(fills, key=lambda gap: gap.cost + (5 * (1 - fills[gap]) if fills[gap] <= 1 else 99))
        rows.append(lead + formula[start : best.at])
        start, lead = best.at + 1, INDENT + best.joint
        gaps = [gap for gap in gaps if gap.at > best.at]
    return [_self_contained(row) for row in [*rows, lead + formula[start:]]] if rows else [formula]


def _self_contained(row: str) -> str:
    """Brackets that close on another row get a fixed size, and marks that do are dropped."""
    tokens = TOKEN.findall(row)
    for opening, closing, alone in [(r"\left", r"\right", (r"\biggl", r"\biggr")), (START, END, ("", ""))]:
        waiting = []
        for at, token in enumerate(tokens):
            if token == opening:
                waiting.append(at)
            elif token == closing and waiting:
                waiting.pop()
            elif token == closing:
                tokens[at] = alone[1]
        for at in waiting:
            tokens[at] = alone[0]
    return "".join(tokens)
