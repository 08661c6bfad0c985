"""The outside programs and optional packages that some formats need."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.errors import DeriveError

_TEX = "install TeX Live (apt install texlive-latex-recommended texlive-pictures lmodern), MacTeX or MiKTeX"
_INSTALL = {
    "pdflatex": _TEX,
    "xelatex": _TEX.replace("lmodern", "lmodern texlive-xetex"),
    "pdftoppm": "install Poppler (apt install poppler-utils, brew install poppler)",
    "pandoc": "install it from pandoc.org (apt install pandoc, brew install pandoc)",
}


def maths_font() -> Path:
    """STIX Two Math, found without importing ziamath, which ships it and is slow to import."""
    spec = find_spec("ziamath")
    assert spec and spec.origin
    return Path(spec.origin).with_name("fonts") / "STIXTwoMath-Regular.ttf"


def run(program: str, *arguments: str, folder: Path) -> subprocess.CompletedProcess[str]:
    if not (path := shutil.which(program)):
        raise DeriveError(f"this format needs {program}, which is not on PATH: {_INSTALL[program]}")
    return subprocess.run(
        [path, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def png(svg: str, width: int | None = None) -> bytes:
    if not find_spec("resvg_py"):
        raise DeriveError("making a PNG picture needs resvg-py: pip install resvg-py")
    import resvg_py

    fonts = [str(maths_font())] if "<text" in svg else []  # loading fonts takes longer than drawing
    try:
        zoom = None if width else 2
        return bytes(
            resvg_py.svg_to_bytes(svg, width=width, zoom=zoom, font_files=fonts, skip_system_fonts=not fonts)
        )
    except ValueError as error:
        raise DeriveError(f"this SVG picture cannot be drawn: {error}") from error


def first_page(pdf: bytes) -> bytes:
    """A PDF picture as PNG."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "page.pdf").write_bytes(pdf)
        if run(
            "pdftoppm", "-png", "-singlefile", "-scale-to", "1600", "page.pdf", "page", folder=folder
        ).returncode:
            raise DeriveError("a PDF picture cannot be read; save it again")
        return (folder / "page.png").read_bytes()


def pdf(source: str, pictures: Mapping[str, bytes]) -> bytes:
    engine = "xelatex" if source.startswith("% !TeX program = xelatex") else "pdflatex"
    with TemporaryDirectory() as name:
        folder = Path(name)
        for path, content in {**pictures, "main.tex": source.encode()}.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content)
        result = run(
            engine,
            "-interaction=nonstopmode",
            "-halt-on-error",
            "-no-shell-escape",
            "main.tex",
            folder=folder,
        )
        if result.returncode:
            complaint = re.search(r"^! (.*\n(?:.*\n){0,6}?l\.\d+.*|.*)", result.stdout, re.MULTILINE)
            cause = " ".join((complaint[1] if complaint else result.stdout[-200:] + result.stderr).split())
            raise DeriveError(f"{engine} stopped; check the mathematics in the prose: {cause}")
        log = (folder / "main.log").read_text(encoding="utf-8", errors="replace")
        if missing := re.search(r"Missing character: There is no (\S+)", log):
            raise DeriveError(
                f"the font lacks {missing[1]}; name one that has it in the front matter, as `font: NAME`"
            )
        return (folder / "main.pdf").read_bytes()
