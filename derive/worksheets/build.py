"""Building worksheets into a folder: everything is made first, and only then is any file replaced."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from derive.errors import DeriveError, located
from derive.files import file_errors, replacing
from derive.render.document import MADE_BY
from derive.render.formats import WRITERS, files
from derive.worksheets.compose import compose
from derive.worksheets.numerics import TOO_LARGE, Numerics
from derive.worksheets.reading import Worksheet, read_worksheet

FORMATS = (*WRITERS, "py")


@dataclass(frozen=True)
class Built:
    worksheets: list[Worksheet]
    files: dict[str, bytes]  # by path from the output folder
    sources: list[Path]  # the worksheets and their pictures

    def summary(self) -> str:
        goals = [goal for worksheet in self.worksheets for goal in worksheet.goals]
        statuses = Counter(step.verdict.status for goal in goals for step in goal.derivation.steps)
        checked = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
        counts = {"worksheet": len(self.worksheets), "derivation": len(goals), "step": statuses.total()}
        lines = [
            ", ".join(_count(number, noun) for noun, number in counts.items()) + f": {checked}" * bool(goals)
        ]
        for name, table in self.files.items():
            if name.endswith("-cross-check.md"):
                verb = "do not all agree" if TOO_LARGE.encode() in table else "agree"
                lines.append(f"The solvers {verb} with NumPy: see {name}")
        return "\n".join([*lines, f"Wrote {_count(len(self.files), 'file')}"])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def build(
    paths: Sequence[Path],
    formats: Sequence[str],
    out: Path,
    settings: Mapping[str, str] | None = None,
    student: bool = False,
) -> Built:
    for kind in formats:
        if kind not in FORMATS:
            raise DeriveError(f"there is no format `{kind}`; choose from {', '.join(FORMATS)}")
    built = _make([read_worksheet(path, settings) for path in dict.fromkeys(paths)], formats, student)
    for target in ((out / name).resolve() for name in built.files):
        with file_errors(target):
            if target.exists() and _is_authors(target, built.sources):
                raise DeriveError("the build would overwrite this; choose another --out", str(target))
    with ExitStack() as drafts:
        for name, content in built.files.items():
            drafts.enter_context(replacing(out / name)).write_bytes(content)
    return built


def _make(worksheets: list[Worksheet], formats: Sequence[str], student: bool) -> Built:
    built, numerics = Built(worksheets, {}, []), Numerics()
    makers: dict[str, Path] = {}
    for worksheet in worksheets:
        document = compose(worksheet, numerics, student)
        built.sources.extend([worksheet.path, *(picture.source for picture in document.pictures.values())])
        for kind in filter(WRITERS.__contains__, formats):
            with located(str(worksheet.path)):
                built.files.update(made := files(document, kind))
            for name in made:
                if (other := makers.setdefault(name.lower(), worksheet.path)) != worksheet.path:
                    raise DeriveError(f"{other} and {worksheet.path} would both write {name}; rename one")
    if "py" in formats and not student:  # a solver would give the answers away
        built.files.update(numerics.files(worksheets))
    return built


def _is_authors(target: Path, sources: list[Path]) -> bool:
    """Whether a file is a source of the build, or notes that are kept beside one and share its name."""
    if target.is_dir() or any(map(target.samefile, sources)):
        return True
    beside = any(target.parent.samefile(source.parent) for source in sources)
    return (
        beside
        and target.suffix in (".tex", ".md", ".py", ".html")
        and MADE_BY.encode() not in target.read_bytes()
    )
