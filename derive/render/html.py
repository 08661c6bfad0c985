"""The HTML writer: one file that needs no network, and is a deck on screen and a handout on paper."""

import mimetypes
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from html import escape

from markdown_it.tree import SyntaxTreeNode

from derive.printing.line_breaks import pieces
from derive.printing.text import rewritten
from derive.render.document import MADE_BY, Algorithm, Block, Document, Figure, template
from derive.render.drawing import svg
from derive.render.external_programs import maths_font
from derive.render.highlighting import coloured
from derive.render.lines import StepLine, aligned, chains
from derive.render.mathml import mathml
from derive.render.prose import DISPLAYS, Prose, inline, typed, words
from derive.render.slides import Slide, introduction, slides

Maths = Callable[[str, bool], str]  # of a formula, and whether it is displayed


def data_address(name: str, content: bytes) -> str:
    return f"data:{mimetypes.guess_type(name)[0] or 'font/ttf'};base64,{b64encode(content).decode()}"


def _mathml(formula: str, display: bool) -> str:
    if display:
        return mathml(formula, block=True)
    return "<wbr>".join(mathml(piece, False) for piece in pieces(formula))


def prose_html(node: SyntaxTreeNode, document: Document, maths: Maths = _mathml) -> str:
    inside = "".join(prose_html(child, document, maths) for child in node.children)
    if node.type in ("math_inline", *DISPLAYS):
        return maths(node.content, node.type in DISPLAYS)
    if node.type == "image":
        picture = document.pictures[str(node.attrs["src"])]
        viewer = "HTML" if maths is _mathml else "PowerPoint"
        address = data_address(picture.path_for(viewer), picture.content_for(viewer))
        caption = f"<small>{inside}</small>" if viewer == "HTML" else ""
        return f'<img src="{address}" alt="{escape(words(node))}">{caption}'
    if node.type in ("softbreak", "hardbreak", "hr"):
        return "\n" if node.type == "softbreak" else f"<{node.tag}>"
    if not node.children and node.token:
        text = escape(typed(node) if "html" in node.type else node.content)
        code = f"<pre><code>{text}</code></pre>" if node.block else f"<code>{text}</code>"
        return code if node.tag else text
    if not node.tag or node.hidden:
        return inside
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in node.attrs.items())
    return f"<{node.tag}{attributes}>{inside}</{node.tag}>"


def inline_html(markdown: str, document: Document, maths: Maths = _mathml) -> str:
    return prose_html(inline(markdown), document, maths)


def phrase_html(text: str, maths: Maths = _mathml) -> str:
    return rewritten(text, escape, lambda formula: maths(formula, False))


def heading_html(slide: Slide, document: Document, maths: Maths = _mathml) -> str:
    return prose_html(slide.heading.children[0] if slide.heading else inline(document.title), document, maths)


def deck(document: Document) -> Iterator[tuple[str, str]]:
    page = template("deck.html").substitute(
        made_by=MADE_BY,
        name=escape(words(inline(document.title))),
        title=inline_html(document.title, document),
        author=inline_html(document.author, document),
        opening=prose_html(first.node, document) if (first := introduction(document)) else "",
        checked=document.checked,
        font=data_address("font", maths_font().read_bytes()),
        slides="\n".join(_slide(slide, document) for slide in slides(document)),
    )
    yield f"{document.name}.html", page


def _slide(slide: Slide, document: Document) -> str:
    title = heading_html(slide, document) + (" <small>(continued)</small>" if slide.continued else "")
    body = "\n".join(_block(block, document) for block in slide.blocks)
    kind = ' class="continued"' if slide.continued else ""
    return f'<section{kind}><h2>{title}</h2><div class="body">\n{body}\n</div></section>'


def _block(block: Block, document: Document) -> str:
    if isinstance(block, Prose):
        return prose_html(block.node, document)
    if isinstance(block, Figure):
        caption = inline_html(block.caption, document)
        return f"<figure>{svg(block.drawing)}<figcaption>{caption}</figcaption></figure>"
    if isinstance(block, Algorithm):
        lines = (
            f'<div style="margin-left:{1.5 * depth}em">{mathml(text, False)}</div>'
            for depth, text in block.lines
        )
        return f'<div class="algorithm"><b>{block.title}</b>{"".join(lines)}</div>'
    remarks = f"<p>{phrase_html(block.remarks)}</p>" if block.remarks else ""
    return lines_html(block.lines, "step", block.resumes) + remarks


def lines_html(lines: Sequence[StepLine], kind: str = "step", resumes: bool = False) -> str:
    parts = []
    for chain in chains(lines):
        parts.append('<div class="chain">')
        for line, rows in zip(chain, aligned(chain)):
            cells = "".join(
                f'<div class="left">{_cell(left)}</div><div>{_cell(right)}</div>' for left, right in rows
            )
            reason = phrase_html(line.reason)
            if line.substeps:
                reason += ' <button aria-expanded="false" aria-label="smaller steps"></button>'
            inner = lines_html(line.substeps, "substep")
            inner = inner and f'<div class="substeps" hidden>{inner}</div>'
            classes = f"{kind} resumed" if resumes and line is lines[0] else kind
            aside = f'<div class="reason" style="grid-row:1/{len(rows) + 1}">{reason}</div>'
            parts.append(f'<div class="{classes}">{aside}{cells}{inner}</div>')
        parts.append("</div>")
    return "\n".join(parts)


def _cell(formula: str) -> str:
    # The empty group gives a leading sign its space on both sides.
    return mathml("{}" + coloured(formula, r"\class{changed}")) if formula else ""
