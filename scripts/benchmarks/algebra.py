"""The goals expand, simplify, solve and prove, from text to checked steps."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.timing import Row, timed

import derive

DATA = ["X: m x n", "y: m", "w: n", "s > 0", "t > 0", r"\lambda := s^2 / t^2"]
FULL = ["X: m x n, full column rank", "y: m", "w: n", "s > 0", "P := X (X^T X)^{-1} X^T", "y ~ N(X w, s^2 I)"]
QR = ["Q: m x n, orthonormal columns", "R: n x n, upper triangular, invertible", "X := Q R", "y: m"]
UPDATE = ["A: n x n", "C: k x k", "U: n x k", "V: k x n"]
WOODBURY = "(A + U C V)^{-1} = A^{-1} - A^{-1} U (C^{-1} + V A^{-1} U)^{-1} V A^{-1}"
JOBS = {
    "expand least squares": lambda: derive.expand(r"\frac12 \|y - X w\|^2", DATA),
    "expand into 81 terms": lambda: derive.expand("(A + B + C)^4", ["A: n x n", "B: n x n", "C: n x n"]),
    "simplify with a QR factorisation": lambda: derive.simplify("(X^T X)^{-1} X^T y", QR),
    "simplify the estimator's covariance": lambda: derive.simplify("Cov((X^T X)^{-1} X^T y)", FULL),
    "solve for the ridge estimate": lambda: derive.solve("X^T (y - X w) / s^2 = w / t^2", "w", DATA),
    "solve the normal equations at any rank": lambda: derive.solve("X^T X w = X^T y", "w", DATA),
    "prove that P is idempotent": lambda: derive.prove("P^2 = P", FULL),
    "prove Woodbury's identity": lambda: derive.prove(WOODBURY, UPDATE),
}


def run(data: Path | None) -> Iterator[Row]:
    for title, job in JOBS.items():
        yield Row(title, timed(job, 9))
    if data is not None:
        cases = map(json.loads, (data / "cases" / "published.jsonl").read_text(encoding="utf-8").splitlines())
        times = [timed(partial(derive.prove, case["claim"], case["given"])) for case in cases if case["true"]]
        remark = f"median of {len(times)}; the slowest takes {max(times) * 1000:.0f} ms"
        yield Row("prove a published claim", median(times), remark=remark)
