"""Feed mutated input to a reader, and report whatever comes out that is not a verdict or a DeriveError.

python -m scripts.fuzz formula|declaration|worksheet|document MINUTES [SEED]
"""

import argparse
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import derive
from derive.reader import read_given
from derive.reader.syntax import vocabulary

CLAIMS = Path(__file__).parent.parent / "tests" / "reader" / "claims.txt"
SLOW = 10  # seconds of CPU for one input
_PIECE = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z]+|\d+|\s+|.", re.DOTALL)
_STRAYS = [*"{}()[]|^_'=+-/*,;:.~&$#%!<>\\\n\t\0\ufeff\u0302012IedijTx"]
_MORE = r"""10 99999 1e9 0.5 \left \right \left. \right| \begin{bmatrix} \end{bmatrix} \begin{align}
    \end{align} \underbrace \overset \newcommand \def #1 ``` $$ \input{x} random unknown mean index"""
_WORDS = _MORE.split() + sorted(
    {*vocabulary.SYNONYMS, *vocabulary.COMMANDS, *vocabulary.WORDS, *vocabulary.FONTS}
)
_WORDS += vocabulary.ACCENTS


class Claim(NamedTuple):
    text: str
    given: list[str]
    expected: str  # "holds", "wrong" or "unclear"


def claims() -> Iterator[Claim]:
    """The claims that the reader's tests hold."""
    given: list[str] = []
    for line in CLAIMS.read_text(encoding="utf-8").splitlines():
        word, _, rest = line.partition(" ")
        if word == "given":
            given = rest.split(" ; ")
        elif word not in ("", "#"):
            yield Claim(rest, given, word) if word in ("wrong", "unclear") else Claim(line, given, "holds")


class Fuzzer:
    def __init__(self, seed: int, folder: Path) -> None:
        self.chance, self.folder, self.claims = Random(seed), folder, list(claims())

    def mutated(self, text: str, most: int = 3) -> str:
        chance, pieces = self.chance, _PIECE.findall(text)
        for _ in range(chance.randint(1, most)):
            other = chance.choice(self.claims)
            donor = _PIECE.findall(chance.choice([text, other.text, chance.choice(other.given)]))
            start, taken = chance.randint(0, len(pieces)), chance.randint(0, len(donor))
            span = slice(start, start + chance.choice([0, 0, 1, 1, 2, 5]))
            pieces[span] = chance.choice([
                [], [chance.choice(_STRAYS)], [f" {chance.choice(_WORDS)} "],
                donor[taken : taken + 1], donor[taken : taken + chance.randint(2, 9)],
                pieces[span] * chance.choice([2, 2, 3, 50, 500]),
            ])  # fmt: skip
        return "".join(pieces)

    # Each target makes an input, and the job to do with it.

    def formula(self) -> tuple[object, Callable[[], object]]:
        text, given, _ = self.chance.choice(self.claims)
        text = self.mutated(text)
        return (text, given), lambda: str(derive.check(text, given))

    def declaration(self) -> tuple[object, Callable[[], object]]:
        text, given, _ = self.chance.choice(self.claims)
        extra = self.chance.choice([text, self.chance.choice(self.chance.choice(self.claims).given)])
        lines = [*given, self.chance.choice(["", "", "Z := ", "Z_i := ", "g(z) := "]) + extra.split(" = ")[0]]
        lines[-1] = self.chance.choice([lines[-1], extra])
        place = self.chance.choice([-1, self.chance.randrange(len(lines))])
        lines[place] = self.mutated(lines[place], 2)
        return (text, lines), lambda: str(derive.check(text, read_given(lines)))

    def worksheet(self) -> tuple[object, Callable[[], object]]:
        from derive.worksheets import lessons, read_worksheet

        lesson = self.chance.choice(lessons()).read_text(encoding="utf-8")
        lines = lesson.splitlines()[: self.chance.choice([20, 40, 60])]
        for place in self.chance.sample(range(len(lines)), 2):
            lines[place] = self.mutated(lines[place], 2)
        path = self._saved("sheet.md", "\n".join(lines))
        return "\n".join(lines), lambda: read_worksheet(path)

    def document(self) -> tuple[object, Callable[[], object]]:
        from derive.documents import check_documents

        first = self.chance.randrange(len(self.claims))
        chosen = self.claims[first : first + 3]
        name, form = self.chance.choice([("notes.md", "$${}$$"), ("notes.tex", r"\[ {} \]")])
        opening = "Let " + ", ".join(f"${line}$" for line in chosen[0].given)
        text = self.mutated("\n\n".join([opening, *(form.format(claim.text) for claim in chosen)]))
        path = self._saved(name, text)
        return text, lambda: check_documents([str(path)])

    def _saved(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name


def faults(target: str, seed: int) -> Iterator[tuple[str, object] | None]:
    """For each input tried, None or the place of its fault, with the input."""
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Fuzzer(seed, Path(folder))
        while True:
            (text, job), start = getattr(fuzzer, target)(), time.process_time()
            try:
                with suppress(derive.DeriveError):
                    job()
            except Exception as error:
                frames = [
                    f for f in traceback.extract_tb(error.__traceback__) if "derive" in Path(f.filename).parts
                ]
                yield f"{type(error).__name__} in {Path(frames[-1].filename).name}, {frames[-1].line}", text
            else:
                yield (f"over {SLOW} s", text) if time.process_time() - start > SLOW else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["formula", "declaration", "worksheet", "document"])
    parser.add_argument("minutes", type=float)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    options = parser.parse_args()
    end, seen = time.monotonic() + 60 * options.minutes, set()
    for count, fault in enumerate(faults(options.target, options.seed), 1):
        if fault and fault[0] not in seen:
            seen.add(fault[0])
            print(f"{fault[0]}\n    {fault[1]!r:.1500}", flush=True)
        if time.monotonic() > end:
            print(f"{count:,} inputs, {len(seen)} kinds of fault")
            break
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main())
