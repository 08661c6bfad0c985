"""Measure `derive check` on a folder of lecture notes: what it decides, and which mistakes it catches.

    python scripts/measure_documents.py FOLDER [--part built|aside] [--no-planting] [--misses]

A .tex file with no document in it is taken as a preamble for the others in its folder. Every third document,
in the order of their paths, is in the part that was set aside while the checker was built.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.documents import Report, check_documents

SUFFIXES = (".tex", ".md", ".rmd", ".qmd", ".ipynb", ".txt")
# A row that starts with its sign, after any quote of a notebook, dollars or alignment marks.
CONTINUES = re.compile(r'[\s"$&]*(?:=|\\+propto|\\+(?:overset|stackrel)\{.*?\}\{=\})')
MISTAKES = {
    "sign": (r"(?<!\^\{)(?<![\^_])[+-](?![^{}]*\}\{=)", lambda match: "+" if match[0] == "-" else "-"),
    "transpose": (
        r"\^(?:T|\\+top|\\+(?:mathrm|text|mathsf)\{T\}|\{(?:T|\\+top|\\+(?:mathrm|text|mathsf)\{T\})\})",
        lambda _: " ",
    ),
    "inverse": (r"\^\{-1\}", lambda _: " "),
}


def documents_in(folder: Path) -> dict[Path, list[str]]:
    """Each document with its preambles."""
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES and p.stem != "LICENSE")
    macros = [p for p in paths if p.suffix == ".tex" and r"\begin{document}" not in p.read_text("utf-8")]
    return {p: [str(m) for m in macros if m.parent == p.parent] for p in paths if p not in macros}


def plantings(path: Path, report: Report) -> Iterator[tuple[str, int, str]]:
    """For each line that continues a chain, one mistake of each kind: the kind, the line and the new text."""
    lines, chance = path.read_text("utf-8").split("\n"), random.Random(path.name)
    for number in sorted({finding.line for finding in report.findings if finding.status != "refuted"}):
        line = lines[number - 1]
        start = CONTINUES.match(line)
        for kind, (pattern, change) in MISTAKES.items() if start else ():
            if places := list(re.compile(pattern).finditer(line.partition("%")[0], start.end())):
                place = chance.choice(places)
                wrong = line[: place.start()] + change(place) + line[place.end() :]
                yield kind, number, "\n".join([*lines[: number - 1], wrong, *lines[number:]])


def measure(documents: dict[Path, list[str]], plants: bool, lists_misses: bool) -> None:
    whole, planted, caught, elsewhere = Report(), Counter(), Counter(), 0
    for path, preambles in documents.items():
        report = check_documents([str(path)], preambles=preambles)
        whole.findings += report.findings
        before = {finding.line for finding in report.findings if finding.status == "refuted"}
        for kind, line, text in plantings(path, report) if plants else ():
            with TemporaryDirectory() as folder:
                copy = Path(folder, path.name)
                copy.write_text(text, "utf-8")
                findings = check_documents([str(copy)], preambles=preambles).findings
            refuted = {finding.line for finding in findings if finding.status == "refuted"}
            planted[kind] += 1
            caught[kind] += line in refuted
            elsewhere += bool(refuted - before - {line})
            if lists_misses and (line not in refuted or refuted - before - {line}):
                there = "; ".join(f"{f.status}: {f.reason[:70]}" for f in findings if f.line == line)
                print(f"  {path.name}:{line}: {kind}: {there} (refuted: {sorted(refuted)})")
                print("     ", text.split("\n")[line - 1])
    totals, count = whole.totals, len(whole.findings)
    claims = count - totals["assumed"]
    print(f"{len(documents)} documents, {whole.summary()}")
    decided = 1 - totals["unknown"] / max(claims, 1)
    print(f"assumed {totals['assumed'] / max(count, 1):.1%}; of the rest, decided {decided:.1%}")
    for finding in whole.findings:
        if finding.status == "refuted":
            print(f"refuted {finding.file}:{finding.line}: {finding.claim} [{finding.mend}]")
    if planted:
        kinds = ", ".join(f"{kind} {caught[kind]}/{planted[kind]}" for kind in MISTAKES)
        share = caught.total() / planted.total()
        print(f"mistakes caught at their line {caught.total()}/{planted.total()} = {share:.1%} ({kinds})")
        print(f"plantings that also raised a refutation on another line: {elsewhere}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["built", "aside"], help="only this part")
    parser.add_argument("--no-planting", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list the planted mistakes that were missed")
    options = parser.parse_args()
    documents = documents_in(options.folder)
    aside = list(documents)[2::3]
    for part in [options.part] if options.part else ["built", "aside"]:
        print(f"== {part}")
        chosen = {path: documents[path] for path in documents if (path in aside) == (part == "aside")}
        measure(chosen, not options.no_planting, options.misses)


if __name__ == "__main__":
    main()
