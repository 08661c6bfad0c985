"""Measure marking and diagnosis: python scripts/measure_marking.py [ANSWERS.jsonl]

Each line of the file is an object with `id`, `given`, `reference`, `answer` and `true`. The mistakes to name
are those of tests/grading/mistakes.txt, and of more-mistakes.txt beside it.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import derive

MISTAKES = Path(__file__).parents[1] / "tests" / "grading" / "mistakes.txt"


class Mistake(NamedTuple):
    given: list[str]
    reference: str
    name: str
    answer: str


def mistakes(path: Path = MISTAKES) -> Iterator[Mistake]:
    for block in path.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        given, reference, *lines = block.splitlines()
        yield from (Mistake(given.split("; "), reference, *line.split(" | ", 1)) for line in lines)


def measure_names(path: Path) -> None:
    cases, named, refuted = list(mistakes(path)), 0, 0
    for case in cases:
        verdict = derive.grade(case.answer, case.reference, case.given)
        name = verdict.mistake.name if verdict.mistake else "no name"
        named, refuted = named + (name == case.name), refuted + (verdict.status == "refuted")
        if name != case.name:
            print(f"  {case.answer}: {verdict.status}, {name}, not {case.name}")
    print(f"{path.name}: {refuted} of {len(cases)} refuted, {named} named as labelled")


def measure_marks(path: Path) -> bool:
    cases, right = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()], 0
    for case in cases:
        verdict = derive.grade(case["answer"], case["reference"], case["given"])
        if verdict.status != "unknown" and verdict.holds == case["true"]:
            right += 1
        else:
            print(f"  {case['id']}: {verdict.status}: {verdict.reason}")
    print(f"{path.name}: {right} of {len(cases)} marked correctly")
    return right == len(cases)


if __name__ == "__main__":
    for path in sorted(MISTAKES.parent.glob("*mistakes.txt")):
        measure_names(path)
    sys.exit(not all(measure_marks(Path(name)) for name in sys.argv[1:]))
