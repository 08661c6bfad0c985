"""Dividing a document's blocks among slides, so that nothing runs off one."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from markdown_it.tree import SyntaxTreeNode

from derive.printing.line_breaks import height, width
from derive.render.document import Algorithm, Block, Document, Figure, Worked
from derive.render.lines import StepLine, aligned, chains, line_height, resumed
from derive.render.prose import DISPLAYS, Prose, halves, leaves, prose, typed, words

# A slide's body, in ems. Each deck sets its type so that the body has this size.
WIDTH, HEIGHT = 41.0, 21.0
PICTURE_HEIGHT = 14.0
_TEXT_LINE, _GAP = 1.22, 0.55


@dataclass
class Slide:
    heading: SyntaxTreeNode | None
    continued: bool = False
    blocks: list[Block] = field(default_factory=list)
    used: float = 0.0

    @property
    def room(self) -> float:
        return HEIGHT - self.used


def introduction(document: Document) -> Prose | None:
    """A short paragraph before the first heading, which belongs on the title slide."""
    opening = [block for block in document.blocks[:2] if isinstance(block, Prose)]
    is_before_heading = [block.node.type for block in opening] == ["paragraph", "heading"]
    return opening[0] if is_before_heading and _height(opening[0], False) < 7 else None


def slides(document: Document, powerpoint: bool = False) -> list[Slide]:
    """The slides after the title. A heading or a rule starts one."""
    deck = [Slide(None)]
    waiting = document.blocks[bool(introduction(document)) and not powerpoint :][::-1]
    while waiting:
        block, slide = waiting.pop(), deck[-1]
        kind = block.node.type if isinstance(block, Prose) else ""
        need = _height(block, powerpoint)
        if isinstance(block, Prose) and kind == "heading":
            deck.append(Slide(block.node))
        elif kind == "hr":
            deck.append(Slide(slide.heading, continued=True))
        elif isinstance(block, Prose) and need > HEIGHT and len(shorter := halves(block)) > 1:
            waiting += reversed(shorter)
        elif need > slide.room and ((parts := _split(block, slide, powerpoint)) or slide.used):
            waiting.append(parts[1] if parts else block)
            if parts:
                slide.blocks.append(parts[0])
                slide.used = HEIGHT
            elif _introduces_next(last := slide.blocks[-1]) and _height(last, False) < slide.used - 0.1:
                waiting.append(slide.blocks.pop())
            deck.append(Slide(slide.heading, continued=True))
        else:
            slide.blocks.append(block)
            slide.used += need
    return [slide for slide in deck if slide.used or (slide.heading and not slide.continued)]


def _introduces_next(block: Block) -> bool:
    return isinstance(block, Prose) and (
        block.source.endswith(":") or block.source.startswith(("**", "Given "))
    )


def _split(block: Block, slide: Slide, powerpoint: bool) -> list[Block]:
    """Some lines that fit and the rest, or nothing if the block had better start a slide."""
    if not isinstance(block, Worked | Algorithm) or (slide.used and isinstance(block, Algorithm)):
        return []
    if slide.room < HEIGHT / 3:
        return []
    resumes = isinstance(block, Worked) and block.resumes
    options = []
    for count in range(2 if slide.used or resumes else 1, len(block.lines)):
        first, rest, awkwardness = _cut(block, count)
        if (spare := slide.room - _height(first, powerpoint)) < 0:
            break
        # Where the rest ends on the next slide, the two share the empty room.
        if len(block.lines) - count < HEIGHT and (after := HEIGHT - _height(rest, powerpoint)) > 0:
            spare = max(spare, after)
        options.append((spare + awkwardness, count, first, rest))
    return list(min(options)[2:]) if options else []


def _cut(block: Worked | Algorithm, count: int) -> tuple[Block, Block, float]:
    """The two parts, and how many ems of empty slide it is worth to avoid this cut."""
    if isinstance(block, Algorithm):
        return replace(block, lines=block.lines[:count]), replace(block, lines=block.lines[count:]), 0
    first, rest = replace(block, lines=block.lines[:count], remarks=""), block.lines[count:]
    chain, later = chains(first.lines)[-1], replace(block, lines=rest, declarations=(), resumes=False)
    if rest[0].opens:
        return first, later, 13 * (len(rest) == 1)
    again = replace(resumed(chain), reason="so far")
    if sum(_chain_heights([again], False)) < HEIGHT / 3:
        later = replace(later, lines=(again, *rest), resumes=True)
    return first, later, 6 + 6 * (len(chain) == 1 or len(rest) == 1)


def _height(block: Block, powerpoint: bool) -> float:
    if isinstance(block, Worked):
        remarks = sum(_height(part, False) for part in prose(block.remarks))
        return remarks + sum(sum(_chain_heights(chain, powerpoint)) for chain in chains(block.lines))
    if isinstance(block, Algorithm):
        return 2.6 + sum(max(height(formula) - 0.3, _TEXT_LINE) for _, formula in block.lines)
    if isinstance(block, Figure):
        return 18.5 + sum(_height(part, False) for part in prose(block.caption))
    # Pandoc squeezes whatever shares a slide with a table or a picture into a narrow column.
    alone = powerpoint and any(node.type in ("table", "image") for node in block.node.walk())
    return max(_prose_height(block.node, WIDTH), alone * (HEIGHT - 2))


def _chain_heights(chain: list[StepLine], powerpoint: bool) -> Iterator[float]:
    """PowerPoint has each reason above its line, and the others beside it."""
    yield _GAP
    for line, rows in zip(chain, aligned(chain)):
        yield line_height(replace(line, reason=""), rows) + 1.8 if powerpoint else line_height(line, rows)


def _prose_height(node: SyntaxTreeNode, room: float) -> float:
    if node.type in DISPLAYS:
        return 1.2 + sum(map(height, node.content.split(r"\\")))
    if node.type in ("fence", "code_block"):
        return _GAP + _TEXT_LINE * sum(1 + len(line) // 80 for line in node.content.splitlines())
    if node.type == "html_block":
        return _GAP + _TEXT_LINE * math.ceil(len(text) / 80) if (text := typed(node).strip()) else 0.0
    if node.type == "tr":
        shares = [len(words(cell)) + 10 for cell in node.children]
        rooms = (room * share / sum(shares) * 0.85 for share in shares)
        return max(map(_prose_height, node.children, rooms)) + 0.1
    if node.type != "inline":
        indent = 2.0 * (node.type in ("list_item", "blockquote"))
        gap = _GAP * (node.type in ("paragraph", "table")) * (0.6 if node.hidden else 1)
        return gap + sum(_prose_height(child, room - indent) for child in node.children)
    length = extra = 0.0
    for leaf in leaves(node):
        if leaf.type in DISPLAYS:
            extra += _prose_height(leaf, room) + _TEXT_LINE
        elif leaf.type == "math_inline":
            length += width(leaf.content)
        else:
            length += sum(
                1.0 if unicodedata.east_asian_width(c) == "W" else 0.47 for c in leaf.content or " "
            )
            extra += _TEXT_LINE * (leaf.type == "hardbreak")
    pictures = sum(part.type == "image" for part in node.walk())
    return _TEXT_LINE * max(math.ceil(length / room), 1) + extra + PICTURE_HEIGHT * pictures
