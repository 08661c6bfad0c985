"""A verdict as a mark and in words for a student. The judge's own reason may show the reference."""

from itertools import groupby
from typing import NamedTuple

from derive.grading.final_answers import FAULTS, STOPS, is_a_step
from derive.grading.marking import Marked
from derive.grading.parsed_answer import Link
from derive.judge import verdict_of
from derive.reader import UndeclaredError

MOST_PARTIAL_CREDIT = 0.75
FEWEST_STEPS = 4  # a shorter answer earns the share that it would in this many


class Feedback(NamedTuple):
    outcome: str  # right, wrong, incomplete, review or blank
    mark: float | None = None
    line: int | None = None
    mistake: str = ""
    feedback: str = ""

    def __str__(self) -> str:
        name = f" ({self.mistake})" if self.mistake else ""
        place = f" at line {self.line}{name}" if self.line else ""
        return f"{self.outcome.capitalize()}{place}. {self.feedback}".strip()


def by_line(links: list[Link]) -> list[Link]:
    """The worst link of each line."""
    order = ("wrong", "unknown", "follows", "right", "noted")
    lines = groupby(links, lambda link: link.line)
    return [min(found, key=lambda link: order.index(link.word)) for _, found in lines]


def remark(link: Link) -> str:
    if isinstance(link.error, UndeclaredError):
        return f"{link.error.cause.partition(' is not')[0]} is not one of the question's symbols."
    if link.error:
        return verdict_of(link.error).reason
    return {
        "right": "",
        "wrong": "This does not hold.",
        "follows": "This follows from the slip above.",
        "unknown": "This could not be judged.",
    }[link.status]


def feedback(marked: Marked) -> Feedback:
    link = marked.first_fault
    if marked:
        return Feedback("right", 1)
    if marked.status == "unknown":
        line, reason = (link.line, remark(link)) if link else (None, marked.reason)
        return Feedback("review", line=line, feedback=reason)
    if link is None:
        credit = _credit(marked) if marked.reason == STOPS.reason else 0
        return Feedback("incomplete", credit, None, FAULTS[marked.reason], marked.reason)
    name, hint = (marked.mistake.name, marked.mistake.hint) if marked.mistake else ("", "")
    return Feedback("wrong", _credit(marked), link.line, name, f"{remark(link)} {hint}".strip())


def _credit(marked: Marked) -> float:
    """The share of the steps that hold or follow, where steps were asked for."""
    if marked.reading is None or not marked.reading.task.needs_steps:
        return 0
    sound = {link.term for link in marked.links if link.status in ("right", "follows") and is_a_step(link)}
    return round(min(len(sound) / max(len(marked.links), FEWEST_STEPS), MOST_PARTIAL_CREDIT), 2)
