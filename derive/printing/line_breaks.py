"""Estimating the room that a formula takes, in ems, and breaking a long one at a sensible operator."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from derive.printing.layout import TOKEN, Box, layout

START, END = "\x02", "\x03"  # round the part of a formula that a step changed
INDENT = r"\qquad "
_ROW_COST = 4.0
_RELATIONS = {"=", ">", r"\ge", r"\succeq", r"\succ", r"\propto", r"\sim", r"\in", r"\iff", r"\implies"}
_OPERATORS = {"+", "-", r"\odot", r"\cdot"}
_WIDTHS = {
    **dict.fromkeys(
        ["{", " ", START, END, r"\hat", r"\bar", r"\tilde", r"\text", r"\mathrm", r"\mathcal"], 0.0
    ),
    **dict.fromkeys([r"\mathbf", r"\boldsymbol", r"\mathbb", r"\operatorname", r"\,"], 0.17),
    **dict.fromkeys(["(", ")", "[", "]", ",", "'", "i", "j", "l", "t", r"\left", r"\right"], 0.4),
    **dict.fromkeys([*_OPERATORS, r"\sqrt", r"\quad", r"\begin{bmatrix}", "&", "M", "W"], 1.15),
    **dict.fromkeys([*_RELATIONS, r"\log", r"\det", r"\sin", r"\cos"], 1.45),
    **dict.fromkeys([r"\sum", r"\prod", r"\exp", r"\arg", r"\min", r"\max", r"\tanh", r"\qquad"], 1.9),
    **dict.fromkeys([r"\iff", r"\implies"], 3.0),
    **dict.fromkeys(["m", "w", "X", r"\top", r"\nabla"], 0.88),
}
_HEIGHTS = {r"\sum": 3.3, r"\prod": 3.3, r"\left": 2.8, r"\bigg": 2.8, r"\frac": 2.4, r"\arg": 2.0}
_OPENS = re.compile(r"[(\[]|\\l[Vv]ert|\\left\.")
_CLOSES = re.compile(r"[)\]]|\\r[Vv]ert|\\right\|")
_CLOSING = re.compile(r"\\(right|rVert|rvert|mid)")
# A word that the next one belongs to: an opening bracket, an operator, or a prefix such as `\log`.
_LEADS_ON = re.compile(
    r"([(\[.]|\\l[Vv]ert|\\log|\\ln|\\mid|\\quad)$|(^|\W)\\(sum|prod|int|nabla|arg|partial)"
)


@lru_cache(4096)  # slides are filled by trying several cuts
def width(formula: str) -> float:
    return _width(layout(formula))


def _width(box: Box) -> float:
    token, parts = box.token, list(map(_width, box.parts))
    if token == r"\frac":
        return max(parts) + 0.25
    if token in ("^", "_"):
        return 0.7 * parts[0] + 0.05
    return _WIDTHS.get(token, 0.83 if token.lstrip("\\")[:1].isupper() else 0.57) + sum(parts)


def height(formula: str) -> float:
    frame = 0.55 * (r"\boxed" in formula)
    if len(rows := formula.replace(r"\boxed", "").split(r"\\")) > 1:
        return frame + sum(map(height, rows))
    tallest = next((ems for sign, ems in _HEIGHTS.items() if sign in formula), 1.6)
    nested = re.search(r"\\frac\{[^{}]*\\(frac|sum)|\}\{[^{}]*\\(frac|sum|sqrt)", formula)
    return frame + tallest + 0.5 * bool(nested)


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
        cost = 4.0 * (len(_OPENS.findall(done)) - len(_CLOSES.findall(done)))
        cost += done.count(START) - done.count(END)
        if after in _RELATIONS or after in _OPERATORS:
            yield _Gap(at, cost + (-1 if after in _RELATIONS else 2.5 if after == r"\cdot" else 0), "")
        elif before.endswith((",", r"\quad")):
            yield _Gap(at, cost + 1, "")
        elif not (before in _RELATIONS | _OPERATORS or _LEADS_ON.search(before) or _CLOSING.match(after)):
            yield _Gap(at, cost + (2.5 if _OPENS.search(after) or r"\frac" in after else 7), r"\cdot ")


def broken(formula: str, room: float) -> list[str]:
    """Rows no wider than `room` if that can be: few of them, of like length, and broken at cheap places."""
    if width(formula) <= room:
        return [formula]
    gaps = [_Gap(-1, 0, ""), *_gaps(formula), _Gap(len(formula), 0, "")]
    leads = ["", *(INDENT + gap.joint for gap in gaps[1:])]
    spans = [width(formula[start.at + 1 : end.at]) for start, end in pairwise(gaps)]
    best = [(0.0, 0)]  # for each gap: the least cost of the rows up to it, and where the last one starts
    for end in range(1, len(gaps)):
        options, across = [], 0.0
        for start in reversed(range(end)):
            across += spans[start]
            spare = 1 - (across + width(leads[start])) / room
            untidiness = 4 * spare**2 if spare >= 0 else 100 * (1 - spare)
            options.append((best[start][0] + _ROW_COST + gaps[end].cost + untidiness, start))
            if spare < 0:
                break
        best.append(min(options))
    rows, end = [], len(gaps) - 1
    while end:
        start = best[end][1]
        rows.append(_self_contained(leads[start] + formula[gaps[start].at + 1 : gaps[end].at]))
        end = start
    return rows[::-1]


def pieces(formula: str) -> list[str]:
    """A long formula in running text, cut before its outermost signs so that it can wrap."""
    gaps = _gaps(formula) if width(formula) > 10 else ()
    cuts = [gap.at for gap in gaps if gap.cost <= 0 and not gap.joint]
    first, *rest = (_self_contained(formula[start:end]) for start, end in pairwise([0, *cuts, len(formula)]))
    return [first, *("{}" + piece for piece in rest)]  # so that a leading sign keeps its space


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
