"""Building worksheets into a folder: everything is made first, and only then is any file replaced."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal

from derive.errors import DeriveError, located
from derive.files import file_errors, replacing
from derive.render.document import MADE_BY
from derive.render.formats import WRITERS, files
from derive.worksheets.compose import compose
from derive.worksheets.numerics import TOO_LARGE, Checked, checked_solvers, solver_files
from derive.worksheets.reading import read_worksheet

FORMATS = (*WRITERS, "py")
_FEWEST_FOR_PROCESSES = 4  # starting a process can cost as much as a worksheet


@dataclass
class Built:
    files: dict[str, bytes] = field(default_factory=dict)  # by path from the output folder
    sources: list[Path] = field(default_factory=list)  # the worksheets and their pictures
    counts: Counter[str] = field(default_factory=Counter)  # of worksheets, derivations and steps' statuses
    solvers: list[Checked] = field(default_factory=list)

    def summary(self) -> str:
        counted = [_count(self.counts[noun], noun) for noun in ("worksheet", "derivation", "step")]
        statuses = [
            f"{self.counts[status]} {status}" for status in ("proved", "tested") if self.counts[status]
        ]
        lines = [": ".join(filter(None, [", ".join(counted), ", ".join(statuses)]))]
        if tables := "".join(result.table for result in self.solvers):
            verb = "do not all agree" if TOO_LARGE in tables else "agree"
            lines.append(f"The solvers {verb} with NumPy: see the cross-check")
        return "\n".join([*lines, f"Wrote {_count(len(self.files), 'file')}"])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def build(
    paths: Sequence[Path],
    formats: Sequence[str],
    out: Path,
    settings: Mapping[str, str] | None = None,
    student: bool = False,
    in_parallel: bool = False,
) -> Built:
    for kind in formats:
        if kind not in FORMATS:
            raise DeriveError(f"there is no format `{kind}`; choose from {', '.join(FORMATS)}")
    paths = list(dict.fromkeys(paths))
    make = partial(_make, formats=formats, settings=settings, student=student, alone=len(paths) == 1)
    if in_parallel and len(paths) >= _FEWEST_FOR_PROCESSES:
        processes = min(os.cpu_count() or 1, len(paths) // 2)
        with ProcessPoolExecutor(processes, initializer=signal, initargs=(SIGINT, SIG_IGN)) as pool:
            built = _merged(pool.map(make, paths))
    else:
        built = _merged(map(make, paths))
    built.files |= solver_files(paths[0].stem if len(paths) == 1 else "solvers", built.solvers)
    for target in ((out / name).resolve() for name in built.files):
        with file_errors(target):
            if target.exists() and _is_authors(target, built.sources):
                raise DeriveError("the build would overwrite this; choose another --out", str(target))
    with ExitStack() as drafts:
        for name, content in built.files.items():
            drafts.enter_context(replacing(out / name)).write_bytes(content)
    return built


def _make(
    path: Path, formats: Sequence[str], settings: Mapping[str, str] | None, student: bool, alone: bool
) -> Built:
    worksheet = read_worksheet(path, settings)
    document = compose(worksheet, student)
    built = Built(sources=[path, *(picture.source for picture in document.pictures.values())])
    statuses = [step.verdict.status for goal in worksheet.goals for step in goal.derivation.steps]
    built.counts.update(statuses, worksheet=1, derivation=len(worksheet.goals), step=len(statuses))
    with located(str(path)):
        for kind in formats:
            built.files |= files(document, kind) if kind in WRITERS else {}
    if "py" in formats and not student:  # a solver would give the answers away
        built.solvers += checked_solvers(worksheet, alone)
    return built


def _merged(parts: Iterable[Built]) -> Built:
    whole, makers = Built(), dict[str, Path]()
    for part in parts:
        for name in part.files:
            if (other := makers.setdefault(name.lower(), part.sources[0])) != part.sources[0]:
                raise DeriveError(f"{other} and {part.sources[0]} would both write {name}; rename one")
        whole.files |= part.files
        whole.sources += part.sources
        whole.counts += part.counts
        whole.solvers += part.solvers
    return whole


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
