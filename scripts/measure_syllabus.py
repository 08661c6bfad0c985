"""Measure the engine on textbook derivations: python -m scripts.measure_syllabus CASES.jsonl [-v] [ID ...]

Each line of the file is an object with `id`, `given`, `goal`, the book's `answer` and a `wrong` one. A case
passes if each step and the result are proved, in at most 20 steps, none of which is a leap; if the result is
at most 1.5 times as long as `answer`; and if the marker takes `answer` and not `wrong`. A proof has neither.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

from derive import DeriveError
from derive.api import Derivation
from derive.grading import mark, task_of
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.terms import Term, head, links
from derive.terms.products import size
from derive.worksheets import Goal
from derive.worksheets.goals import first_word, run_goal

MOST_STEPS, MOST_LENGTH = 20, 1.5
LEAP = "expand to the same terms"


def import_sympy() -> float:
    """The CPU time of importing SymPy in a new process."""
    code = "import time; start = time.process_time(); import sympy; print(time.process_time() - start)"
    runs = (subprocess.run([sys.executable, "-c", code], capture_output=True, check=True) for _ in range(3))
    return median(float(run.stdout) for run in runs)


def length(answer: Term, result: Term) -> int:
    """The marks in an answer. Where the result is a tuple, `a = …, b = …` counts as its values."""
    if head(result) == "tuple" and all(head(link) == "eq" for link in links(answer)):
        return 1 + sum(size(link.args[1]) for link in links(answer))
    return size(answer)


def faults(case: dict[str, Any], derivation: Derivation) -> Iterator[str]:
    steps, result = derivation.steps, derivation.result
    if weak := [str(at) for at, step in enumerate(steps, 1) if step.verdict.status != "proved"]:
        yield f"not proved: step {', '.join(weak)}"
    if derivation.verdict.status != "proved":
        yield f"the result is {derivation.verdict.status}"
    if len(steps) > MOST_STEPS:
        yield f"{len(steps)} steps"
    if any(LEAP in step.reason for step in steps):
        yield "a step is a leap"
    if "answer" not in case:
        return
    verb = first_word(case["goal"])[0]
    task = task_of(Goal(case["goal"], 0, verb, case["id"], read_given(case["given"]), derivation))
    if not (marked := mark(case["answer"], task)):
        yield f"`answer` is marked {marked.status}: {marked.reason}"
    if mark(case["wrong"], task):
        yield "`wrong` is marked RIGHT"
    allowed = length(read(case["answer"], derivation.context.copy(), free_indices=True), result)
    if size(result) > MOST_LENGTH * allowed:
        yield f"the result has {size(result)} marks to the book's {allowed}: {plain(result)}"


def measure(case: dict[str, Any], shows_steps: bool) -> tuple[list[str], float]:
    """What is wrong with a case, and the CPU time of its derivation."""
    found: list[str] = []
    start, seconds = process_time(), 0.0
    try:
        derivation = run_goal(case["goal"], read_given(case["given"]))
        seconds = process_time() - start
        if shows_steps:
            print(f"\n{case['id']} ({seconds:.2f} s): {case['goal']}\n{derivation}")
        found.extend(faults(case, derivation))
    except DeriveError as error:
        found.append(str(error).splitlines()[0])
    return found, seconds or process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument(
        "ids", nargs="*", help="only these cases, or those whose goals start with these words"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="print each derivation")
    options = parser.parse_intermixed_args()
    cases = [json.loads(line) for line in options.cases.read_text(encoding="utf-8").splitlines()]
    cases = [c for c in cases if not options.ids or {c["id"], c["goal"].split()[0]} & set(options.ids)]
    if not cases:
        parser.error("no case has such an id")
    run_goal("minimize (x - 1)^2 wrt x", read_given(["x: scalar"]))  # imports are no part of a case's time
    passed, times = 0, {}
    for case in cases:
        found, times[case["id"]] = measure(case, options.verbose)
        passed += not found
        if found:
            print(f"{case['id']}: {'; '.join(found)}", flush=True)
    unit, slowest = import_sympy(), max(times, key=times.__getitem__)
    print(f"{passed} of {len(cases)} cases pass")
    print(
        f"CPU time, in units of `import sympy` ({unit:.2f} s): median {median(times.values()) / unit:.2f}, "
        f"slowest {times[slowest] / unit:.1f} ({slowest})"
    )
    return int(passed < len(cases))


if __name__ == "__main__":
    sys.exit(main())
