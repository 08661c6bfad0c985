"""A picture of each PowerPoint shape that has an equation, for the programs that cannot read equations."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from ziamath.zmath import Math

from derive.printing.line_breaks import pieces
from derive.render.highlighting import coloured
from derive.render.pictures import typeset

_MARGIN = 7.2  # points, as in PowerPoint's text boxes
_OTHER_SCRIPT = r"[^\x20-\u045f\u2010-\u2026]"  # not in the font of the formulas
_WORD = re.compile(r"[\u2e80-\uffef] ?|[^\s\u2e80-\uffef]{1,40} ?| ")


class TextRun(NamedTuple):
    width: float
    above: float
    below: float
    content: Any  # a formula, or text for a system font


def picture(
    shape: Element, formulas: Iterator[str], width: float, size: float, centred: bool
) -> tuple[str, float]:
    """A text box or a table as SVG, and its height. `formulas` gives the LaTeX of each equation in turn."""
    root, y = Element("svg", xmlns="http://www.w3.org/2000/svg"), 0.0
    table = shape.findall(".//{*}tr")
    for cells in [row.findall("{*}tc") for row in table] or [[shape]]:
        room, top = width / len(cells), y
        for column, cell in enumerate(cells):
            y = max(y, _draw(root, cell, formulas, (column * room, top), room, size, centred))
        if table:
            SubElement(root, "rect", y=f"{y:.1f}", width="100%", height="0.5", fill="#888")
    root.attrib["viewBox"] = f"0 0 {width:.0f} {y + 1:.0f}"
    return tostring(root, encoding="unicode"), y + 1


def _draw(
    root: Element,
    cell: Element,
    formulas: Iterator[str],
    corner: tuple[float, float],
    width: float,
    size: float,
    centred: bool,
) -> float:
    """Draw a cell's paragraphs. Returns where they end."""
    (left, y), counts = corner, dict[int, int]()
    for paragraph in cell.findall(".//{*}p"):
        level = int(next((p.get("lvl", 0) for p in paragraph.findall("{*}pPr")), 0))
        counts = {depth: count for depth, count in counts.items() if depth <= level}
        is_item, number = paragraph.find(".//{*}buNone") is None, paragraph.find(".//{*}buAutoNum")
        counts[level] = 0 if number is None else (counts.get(level) or int(number.get("startAt", 1)) - 1) + 1
        indent = _MARGIN + 2 * size * (level + 1 if is_item else 0)
        room = width - indent - _MARGIN
        for at, (line, is_display) in enumerate(_lines(paragraph, formulas, room, size)):
            y += max(0.9 * size, *(box.above for box in line))
            length = sum(box.width for box in line)
            x = left + indent + (max(room - length, 0) / 2 if centred or is_display else 0)
            if is_item and not at:
                bullet = f"{counts[level]}." if counts[level] else "•"
                _word(bullet, size).content.drawon(root, x - 1.6 * size, y)
            scale = min(1.0, room / max(length, 1))
            group, x = SubElement(root, "g", transform=f"translate({x:.1f} {y:.1f}) scale({scale:.3f})"), 0.0
            for box in line:
                if isinstance(box.content, str) and box.content:
                    font = {"font-family": "STIX Two Math", "font-size": f"{size}"}
                    SubElement(group, "text", font, x=f"{x:.1f}").text = box.content
                elif box.content:
                    box.content.drawon(group, x, 0)
                x += box.width
            y += max(0.3 * size, *(box.below for box in line))
        y += 0.4 * size
    return y


def _lines(
    paragraph: Element, formulas: Iterator[str], room: float, size: float
) -> list[tuple[list[TextRun], bool]]:
    """Each line's boxes, and whether it is a display."""
    lines: list[tuple[list[TextRun], bool]] = [([], False)]
    for run in paragraph:
        if run.find("{*}oMathPara") is not None:
            lines += [([_formula(next(formulas), size, True)], True), ([], False)]
        elif run.tag.endswith("}br"):
            lines.append(([], False))
        else:
            for box in _boxes(run, formulas, size):
                if sum(other.width for other in lines[-1][0]) + box.width > room:
                    lines.append(([], False))
                lines[-1][0].append(box)
    return [line for line in lines if line[0]]


def _boxes(run: Element, formulas: Iterator[str], size: float) -> list[TextRun]:
    if run.find("{*}oMath") is not None:
        return [_formula(part, size, False) for part in pieces(next(formulas))]
    is_bold, is_italic = (run.find(f"{{*}}rPr[@{key}='1']") is not None for key in "bi")
    font = "bold" if is_bold else "italic" if is_italic else "normal"
    return [_word(word, size, font) for word in _WORD.findall(run.findtext("{*}t", ""))]


@lru_cache(1024)
def _formula(formula: str, size: float, display: bool) -> TextRun:
    try:
        drawn = typeset(formula, size, display)
    except Exception:  # pandoc knows LaTeX that ziamath does not, whose errors share no base class
        return TextRun(0.5 * size * len(formula), 0, 0, coloured(formula))
    above, below = drawn.node.bbox.ymax, -drawn.node.bbox.ymin
    if r"\boxed" in formula:  # ziamath gives a frame its right height, but not its place about the axis
        above, below = (above + below) / 2 + 0.3 * size, (above + below) / 2 - 0.2 * size
    return TextRun(drawn.node.bbox.xmax + 0.05 * size, above, below, drawn)


@lru_cache(4096)
def _word(word: str, size: float, font: str = "normal") -> TextRun:
    if word == " ":
        return TextRun(0.28 * size, 0, 0, "")
    if re.search(_OTHER_SCRIPT, word):
        return TextRun(size * sum(1 if letter >= "\u2e80" else 0.6 for letter in word), 0, 0, word)
    drawn = Math(f'<math><mtext mathvariant="{font}">{escape(word.strip())}</mtext></math>', size=size)
    return TextRun(drawn.node.bbox.xmax + (0.28 * size if word.endswith(" ") else 0), 0, 0, drawn)
