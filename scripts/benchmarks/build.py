"""Building worksheets, from the command line and in a running process."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import DERIVE, Row, command, import_sympy, timed

from derive.worksheets.build import build

RIDGE = Path(__file__).parents[2] / "docs" / "examples" / "ridge.md"
FOUR = "tex,beamer,md,html"


def run(data: Path | None) -> Iterator[Row]:
    floor = import_sympy()
    with TemporaryDirectory() as name:
        out = Path(name) / "outputs"
        for job, words, remark in [
            ("derive build: all lessons, to tex and py", [], ""),
            (f"derive build: all lessons, to {FOUR}", ["--to", FOUR], "the target is 20 times the import"),
            (f"derive build: the ridge worksheet, to {FOUR}", [RIDGE, "--to", FOUR], ""),
        ]:
            yield Row(
                job, command(DERIVE, "build", *words, "--out", out, repeats=1), "import sympy", floor, remark
            )
        steps = command(DERIVE, "steps", "gradient w^T A w wrt w", "-g", "A: n x n", "-g", "w: n")
        yield Row("derive steps: one gradient", steps, "import sympy", floor)
        for copies in (1, 10):
            long = Path(name) / "long.md"
            long.write_text(
                RIDGE.read_text(encoding="utf-8").replace("map w", "map w\nreset") * copies, encoding="utf-8"
            )
            seconds = timed(partial(build, [long], FOUR.split(","), out), 3)
            yield Row(f"rebuild as --watch does: {copies} x the ridge derivation", seconds)
