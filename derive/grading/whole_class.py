"""Marking a class: on all cores, a few answers at a time, into a file of marks and a list to review."""

import csv
import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from derive.grading.feedback import Feedback, feedback
from derive.grading.marking import mark
from derive.grading.spreadsheets import Submission, read_answers
from derive.grading.task import Task, read_self_test, task_of
from derive.outputs import writing

_BATCH = 25
_BATCHES_ALONE = 8  # a small class is done before more processes could start
_LONGEST_CELL = 5_000
_marker: "_ClassMarker"  # of a worker process


class _ClassMarker:
    def __init__(self, worksheet: Path) -> None:
        self.goals = read_self_test(worksheet).questions
        self.tasks: dict[str, Task] = {name: task_of(goal) for name, goal in self.goals.items()}
        self.remembered = lru_cache(512)(self.one)  # many students give the same answer

    def one(self, question: str, text: str) -> Feedback:
        try:
            return feedback(mark(text, self.tasks[question])) if text.strip("-") else Feedback("blank", 0)
        except Exception as error:  # whatever one answer does, the rest of the class is marked
            return Feedback("review", feedback=f"derive failed on this answer ({type(error).__name__}).")

    def batch(self, answers: list[Submission]) -> list[tuple[Submission, Feedback]]:
        return [
            (a, Feedback("review", feedback=a.problem) if a.problem else self.remembered(a.question, a.text))
            for a in answers
        ]

    def all(self, answers: Iterator[Submission], worksheet: Path) -> Iterator[tuple[Submission, Feedback]]:
        """In the order given, with only a few batches in memory."""
        batches = iter(lambda: list(islice(answers, _BATCH)), [])
        for batch in islice(batches, _BATCHES_ALONE):
            yield from self.batch(batch)
        ahead = 4 * (os.cpu_count() or 1)
        while lost := (yield from _in_workers(batches, worksheet, ahead)):
            # The system killed a worker. Only one at a time can show which answer, if any, was the cause.
            singles = ([answer] for answer in lost)
            while fatal := (yield from _in_workers(singles, worksheet, 0)):
                yield fatal[0], Feedback("review", feedback="The system stopped derive on this answer.")


def _in_workers(
    batches: Iterator[list[Submission]], worksheet: Path, ahead: int
) -> Generator[tuple[Submission, Feedback], None, list[Submission]]:
    """Mark until the end, or until a worker dies. Return the answers that were taken and not marked."""
    taken: deque[Submission] = deque()
    waiting: deque[Future[list[tuple[Submission, Feedback]]]] = deque()
    pool = ProcessPoolExecutor(None if ahead else 1, initializer=_start, initargs=(worksheet,))
    with suppress(BrokenExecutor), pool:
        while (batch := next(batches, [])) or waiting:
            if batch:
                taken += batch
                waiting.append(pool.submit(_work, batch))
            if not batch or len(waiting) > ahead:
                yield from ((taken.popleft(), result) for _, result in waiting.popleft().result())
    return list(taken)


def _start(worksheet: Path) -> None:
    global _marker
    _marker = _ClassMarker(worksheet)


def _work(answers: list[Submission]) -> list[tuple[Submission, Feedback]]:
    return _marker.batch(answers)


def _cell(value: object) -> str:
    """Text that no spreadsheet takes for a formula."""
    text = "" if value is None else str(value)[:_LONGEST_CELL]
    return "'" + text if text.lstrip()[:1] in tuple("=+-@＝＋－＠") else text


def mark_class(
    worksheet: Path, sheet: Path, marks: Path, review: Path, progress: Callable[[int, int], object]
) -> dict[str, Counter[tuple[str, str]]]:
    """Write both files to one folder, and count the outcomes and mistakes. `progress` gets done and total."""
    marker = _ClassMarker(worksheet)
    prompts = {name: goal.question.prompt for name, goal in marker.goals.items() if goal.question}
    counts: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in prompts}
    total = sum(1 for _ in read_answers(sheet, prompts))  # also finds a broken row before any work is done
    with (
        writing(marks.parent, [sheet, worksheet]) as outputs,
        outputs.draft(marks.name, marks.name).open("w", encoding="utf-8-sig", newline="") as marks_file,
        outputs.draft(marks.name, review.name).open("w", encoding="utf-8-sig", newline="") as review_file,
    ):
        writers = [csv.writer(file, quoting=csv.QUOTE_ALL) for file in (marks_file, review_file)]
        for writer in writers:
            writer.writerow(["student", "question", *Feedback._fields, "answer"])
        for done, (answer, result) in enumerate(marker.all(read_answers(sheet, prompts), worksheet), 1):
            for writer in writers[: 1 + (result.outcome == "review")]:
                writer.writerow(map(_cell, [answer.student, answer.question, *result, answer.text]))
            question = answer.question if answer.question in prompts else "other"
            counts.setdefault(question, Counter())[result.outcome, result.mistake] += 1
            progress(done, total)
    return counts


def summary(counts: dict[str, Counter[tuple[str, str]]]) -> Iterator[str]:
    for question, found in counts.items():
        outcomes = Counter(outcome for outcome, _ in found.elements())
        listed = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        yield f"Question {question}: {listed or 'no answers found'}"
        yield from islice((f"  {count} × {name}" for (_, name), count in found.most_common() if name), 3)
