"""The answers in the export of a form or a learning platform, with a row for each student or each answer."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from derive.errors import DeriveError
from derive.files import file_errors

_ROWS_ABOVE_HEADER, _LONGEST_TITLE = 20, 5_000
_ANSWER = "(student |submitted )?(answer|response|submission)( text)?"
_QUESTION = "question|question (id|number|name)|q|item|problem|part"
# The likeliest first.
_STUDENT = (
    "(student|user|sis) ?(id|number|no)|id number",
    "student",
    "user ?name|.*e ?mail.*",
    ".*name",
    "id",
)
_is_response = re.compile(r"\s*(response|answer)", re.IGNORECASE).match


class Submission(NamedTuple):
    student: str
    question: str
    text: str
    problem: str = ""  # why it cannot be marked


def _words(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell[:_LONGEST_TITLE].casefold()))


def _question_in(cell: str, prompts: Mapping[str, str]) -> str | None:
    """The question that a cell names: `a`, `Question a`, `(a) Find ...`, its prompt, or `Response 1`."""
    for name, prompt in prompts.items():
        label = rf"((question|answer|response|part|q)[\s_]*)?\(?{re.escape(name)}(\)|[:.](?!\S)|\s+-\s|$)"
        is_prompt = _words(prompt) == _words(re.sub(r"^\d+:", "", cell)) != ""
        if is_prompt or re.match(label, cell.strip(), re.IGNORECASE):
            return name
    numbered = re.fullmatch(r"(?:question|answer|response|q) ?(\d{1,3})", _words(cell))
    is_by_place = numbered and 0 < int(numbered[1]) <= len(prompts) and not any(map(str.isdigit, prompts))
    return list(prompts)[int(numbered[1]) - 1] if numbered and is_by_place else None


class _Header:
    def __init__(self, cells: list[str], prompts: Mapping[str, str]) -> None:
        self.cells, self.prompts = cells, prompts
        self.question, self.answer = self.column(_QUESTION), self.column(_ANSWER)
        self.is_long = self.question is not None and self.answer is not None
        named = {at: name for at, cell in enumerate(cells) if (name := _question_in(cell, prompts))}
        # Beside each `Response 1`, a platform may put the question's own text as `Question 1`.
        answered = {name for at, name in named.items() if _is_response(cells[at])}
        self.columns = {
            at: name for at, name in named.items() if name not in answered or _is_response(cells[at])
        }
        others = [at for at in range(len(cells)) if at not in (*named, self.question, self.answer)]
        found = (at for at in (*map(self.column, _STUDENT), *others) if at in others and cells[at].strip())
        first, names = next(found, None), [at for at in others if _words(cells[at]).endswith("name")]
        is_part = first in names and "user" not in _words(cells[first])  # a first name, or a surname
        self.student = names if is_part else [first]

    def column(self, pattern: str) -> int | None:
        return next((at for at, cell in enumerate(self.cells) if re.fullmatch(pattern, _words(cell))), None)

    def answers(self, row: list[str], line: int) -> Iterator[Submission]:
        # A spreadsheet puts an apostrophe before text that looks like a formula.
        cells: dict[int | None, str] = {at: cell.strip().removeprefix("'") for at, cell in enumerate(row)}
        student = " ".join(cells.get(at, "") for at in self.student).strip() or f"line {line}"
        is_split, columns = any(map(str.strip, row[len(self.cells) :])), self.columns
        if self.answer is not None and self.is_long:
            written = cells.get(self.question, "")
            columns = {self.answer: _question_in(written, self.prompts) or written}
        for at, question in columns.items():
            problem = "" if question in self.prompts else "The worksheet has no such question."
            if re.fullmatch(r"#[A-Z]+[?!]", cells.get(at, "")):
                problem = "A spreadsheet ran this answer as a formula; mark the original export."
            if is_split or at not in cells:
                problem = "This row's cells do not match the header: an answer may lack its quotes."
            yield Submission(student, question, cells.get(at, ""), problem)


def _rows(path: Path, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**31 - 1)  # an enormous answer is refused later, at the cost of its own mark
    with file_errors(path), path.open(encoding="utf-8-sig", newline="") as file:
        reader, line = csv.reader(file, delimiter=separator, strict=strict), 1
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise DeriveError(f"a quotation mark is out of place ({error})", f"{path}:{line}") from error


def read_answers(path: Path, prompts: Mapping[str, str]) -> Iterator[Submission]:
    """`prompts` holds each question's wording by its id."""
    headers = [
        (_Header(row, prompts), separator, line)
        for separator in ",;\t"
        for line, row in islice(_rows(path, separator, False), _ROWS_ABOVE_HEADER)
        if len(row) > 1
    ]
    headers.sort(key=lambda h: (not h[0].is_long, h[0].question is None, -len(h[0].columns), h[2]))
    if not headers or not (headers[0][0].is_long or headers[0][0].columns):
        wanted = f"name columns after the questions ({', '.join(prompts)}), or `question` and `answer`"
        raise DeriveError(f"no header was found; {wanted}", str(path))
    header, separator, start = headers[0]
    if not header.is_long and len(set(header.columns.values())) < len(header.columns):
        raise DeriveError("two columns are for the same question; rename or remove one", f"{path}:{start}")
    for line, row in _rows(path, separator, True):
        if line > start and row != header.cells:
            yield from header.answers(row, line)
