"""The PowerPoint writer. Pandoc makes the slides and their native equations."""

import re
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from derive.errors import DeriveError
from derive.render.changes import END, START
from derive.render.document import Algorithm, Block, Document, Figure, sentence
from derive.render.drawing import svg
from derive.render.html import data_address, heading_html, phrase_html, prose_html
from derive.render.markdown import stacked
from derive.render.programs import png, run
from derive.render.prose import Prose, prose, words
from derive.render.slides import slides
from derive.render.steps_markdown import displays
from derive.terms.spelling import spelt_phrase

# Pandoc drops colour from equations, so marks pass through it as these letters, and become colour after.
_OPEN, _CLOSE = "\ue000", "\ue001"
_COLOUR = '<a:rPr><a:solidFill><a:srgbClr val="C8410B"/></a:solidFill>{}</a:rPr>'.format(
    '<a:latin typeface="Cambria Math"/>'
)
_SIZES = {b"3300": b"2400", **dict.fromkeys([b"2400", b"2100", b"1800", b"1500"], b"1300")}  # 1/100 point
_RUN = re.compile(r"<m:r>(<m:rPr>(?:(?!</m:rPr>).)*</m:rPr>)?(<m:t>([^<]*)</m:t>)</m:r>")


def powerpoint(document: Document) -> Iterator[tuple[str, bytes]]:
    parts = []
    for slide in slides(document, powerpoint=True):
        parts.append(f"<h2>{heading_html(slide, document, _maths)}{' (continued)' * slide.continued}</h2>")
        parts += [_block(block, document) for block in slide.blocks]
    title = "".join(words(block.node) for block in prose(document.title, inline=True))
    options = ["--slide-level=2", f"--metadata=title:{title}", f"--metadata=author:{document.author}"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "deck.html").write_text("\n".join(parts), encoding="utf-8")
        result = run("pandoc", "deck.html", "-o", "deck.pptx", *options, folder=folder)
        if result.returncode or "Could not convert" in result.stderr:
            raise DeriveError(f"pandoc could not make the slides: {' '.join(result.stderr.split())[:300]}")
        yield f"{document.name}.pptx", _restyled(folder / "deck.pptx")


def _maths(formula: str, display: bool) -> str:
    formula = (
        formula.replace("</", "< /")
        .replace(START, rf"{{\text{{{_OPEN}}}")
        .replace(END, rf"\text{{{_CLOSE}}}}}")
    )
    return f'<script type="math/tex{"; mode=display" * display}">{formula}</script>'


def _block(block: Block, document: Document) -> str:
    def paragraph(text: str) -> str:
        return f"<p>{phrase_html(text, _maths)}</p>" if text else ""

    if isinstance(block, Prose):
        return prose_html(block.node, document, _maths)
    if isinstance(block, Figure):
        # Alone on its slide, a picture fills it, and pandoc sets its description as the caption.
        address = data_address("figure.png", png(svg(block.drawing)))
        return f'<p><img src="{address}" title="fig:" alt="{escape(spelt_phrase(block.caption))}"></p>'
    if isinstance(block, Algorithm):
        return f"<p><b>{block.title}</b></p><p>{_maths(stacked(block), True)}</p>"
    steps = (
        paragraph(line.reason and sentence(line.reason, ":")) + f"<p>{_maths(formula, True)}</p>"
        for line, formula in displays(block)
    )
    return "".join(steps) + paragraph(block.remarks)


def _restyled(path: Path) -> bytes:
    """The deck in type small enough for a derivation, with its changed parts in colour."""
    out = BytesIO()
    with ZipFile(path) as old, ZipFile(out, "w", ZIP_DEFLATED) as new:
        for entry in old.infolist():
            content = old.read(entry)
            if re.fullmatch(r"ppt/slide(Master|Layout)s/\w+\.xml", entry.filename):
                content = re.sub(rb'(?<= sz=")\d+', lambda size: _SIZES.get(size[0], size[0]), content)
            elif re.fullmatch(r"ppt/slides/\w+\.xml", entry.filename):
                content = _highlighted(content.decode()).encode()
            new.writestr(entry, content)
    return out.getvalue()


def _highlighted(slide: str) -> str:
    inside = False

    def recoloured(run: re.Match[str]) -> str:
        nonlocal inside
        if run[3] in (_OPEN, _CLOSE):
            inside = run[3] == _OPEN
            return ""
        return f"<m:r>{run[1] or ''}{_COLOUR * inside}{run[2]}</m:r>"

    return _RUN.sub(recoloured, slide)
