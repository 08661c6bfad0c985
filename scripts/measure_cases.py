"""Measure the judge on labelled claims: python scripts/measure_cases.py CASES.jsonl

Each line of the file is an object with `id`, `given`, `claim` and `true`.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import derive


def main(path: Path) -> int:
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    counts: Counter[str] = Counter()
    for case in cases:
        verdict = derive.check(case["claim"], case["given"])
        wrong = verdict.status != "unknown" and verdict.holds != case["true"]
        counts.update([verdict.status, *["wrong"] * wrong, *["true"] * case["true"]])
        if wrong or verdict.status in ("tested", "unknown"):
            print(f"{case['id']}: {'WRONG, ' * wrong}{verdict.status}: {verdict.reason}")
    decided = len(cases) - counts["unknown"]
    print(f"{len(cases)} claims: {decided} decided, {counts['wrong']} wrong")
    print(f"{counts['true']} true claims: {counts['proved']} proved, {counts['tested']} tested")
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
