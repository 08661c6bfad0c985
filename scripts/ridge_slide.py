"""Remake docs/ridge-slide.png from docs/examples/ridge.md. Needs pdflatex and pdftoppm."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.worksheets.build import build

DOCS = Path(__file__).parents[1] / "docs"

with TemporaryDirectory() as folder:
    build([DOCS / "examples" / "ridge.md"], ["pdf"], Path(folder))
    deck = Path(folder) / "ridge-slides.pdf"
    pages = subprocess.check_output(["pdftotext", deck, "-"], encoding="utf-8").count("\f")
    options = ["-png", "-singlefile", "-scale-to", "960", "-f", str(pages)]
    subprocess.run(["pdftoppm", *options, deck, DOCS / "ridge-slide"], check=True)
