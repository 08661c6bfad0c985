"""Remake docs/ridge-slide.png from docs/examples/ridge.md. Needs pdflatex and pdftoppm."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.worksheets.build import build

DOCS = Path(__file__).parents[1] / "docs"

with TemporaryDirectory() as folder:
    build([DOCS / "examples" / "ridge.md"], ["pdf"], Path(folder))
    deck = Path(folder) / "ridge-slides.pdf"
    pages = subprocess.check_output(["pdftotext", deck, "-"], encoding="utf-8").split("\f")
    first_slide_whole = max(number for number, text in enumerate(pages, 1) if "Given" in text)
    options = ["-png", "-singlefile", "-scale-to", "960", "-f", str(first_slide_whole)]
    subprocess.run(["pdftoppm", *options, deck, DOCS / "ridge-slide"], check=True)
