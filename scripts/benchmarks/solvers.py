"""Solvers against the NumPy that one would write by hand.

Run it alone, from scripts/, with `python -m benchmarks.solvers [THREADS]`.
"""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmarks.timing import Row, timed
from numpy.linalg import inv, lstsq
from scipy.special import expit
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

import derive

GIVEN = r"""X: m x n
y: m
w: n
\lambda > 0
S: m x m, positive definite
C: n x n, positive definite
P := X (X^T X)^{-1} X^T
K := C X^T (X C X^T + S)^{-1}"""
Job = Callable[[], object]


def race(job: str, ours: Job, peer: str, theirs: Job, repeats: int, remark: str = "") -> Row:
    ours()
    return Row(job, timed(ours, 3 if repeats == 1 else 3 * repeats), peer, timed(theirs, repeats), remark)


def bound(formula: str, **data: object) -> Job:
    solver = derive.solver(formula, GIVEN)
    return lambda: solver(**data)


def least_squares(m: int, n: int, repeats: int, hard: bool, random: np.random.Generator) -> Iterator[Row]:
    X = random.normal(size=(m, n))
    y = X @ random.normal(size=n) + random.normal(size=m)
    cases = {"": ("(X^T X)^{-1} X^T y", X)}
    if hard:
        mixing = np.logspace(0, -10, n)[:, None] * np.linalg.qr(random.normal(size=(n, n)))[0]
        cases[", condition 1e10"] = ("(X^T X)^{-1} X^T y", X @ mixing)
        cases[", a repeated column"] = ("X^+ y", np.c_[X[:, 1:], X[:, 1]])
    for kind, (formula, A) in cases.items():
        job = f"least squares, {m:,} x {n:,}{kind}"
        yield race(job, bound(formula, X=A, y=y), "numpy.linalg.lstsq", lambda A=A: lstsq(A, y), repeats)


def ridge(random: np.random.Generator) -> Iterator[Row]:
    X, y = random.normal(size=(200, 5000)), random.normal(size=200)
    job, ours = "ridge, 200 x 5,000", bound(r"(X^T X + \lambda I)^{-1} X^T y", X=X, y=y, lambda_=2.0)
    yield race(job, ours, "plain formula", lambda: inv(X.T @ X + 2 * np.eye(5000)) @ X.T @ y, 1)
    yield race(job, ours, "scikit-learn Ridge", lambda: Ridge(2.0, fit_intercept=False).fit(X, y), 9)


def projector(random: np.random.Generator) -> Iterator[Row]:
    X, y = random.normal(size=(8000, 50)), random.normal(size=8000)
    for name, ours, finish in [
        ("P y", bound("P y", X=X, y=y), lambda P: P @ y),
        ("tr P", bound(r"\operatorname{tr} P", X=X), np.trace),
        ("diag P", bound(r"\operatorname{diag}(P)", X=X), np.diag),
    ]:
        tracemalloc.start()
        ours()
        peak = f"peak {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"
        tracemalloc.stop()
        yield race(
            f"{name}, 8,000 x 50", ours, "plain formula", lambda f=finish: f(X @ inv(X.T @ X) @ X.T), 3, peak
        )


def covariances(random: np.random.Generator) -> Iterator[Row]:
    H, A, B = random.normal(size=(3, 1000, 1000))
    S, C, X = A @ A.T + np.eye(1000), B @ B.T + np.eye(1000), H[:, :50].copy()
    y, w = random.normal(size=(2, 1000))

    def generalised() -> object:
        W = inv(S)
        return inv(X.T @ W @ X) @ X.T @ W @ y

    def gain() -> np.ndarray:
        return C @ H.T @ inv(H @ C @ H.T + S)

    ours = bound("(X^T S^{-1} X)^{-1} X^T S^{-1} y", X=X, S=S, y=y)
    yield race("generalised least squares, 1,000 x 50", ours, "plain formula", generalised, 3)
    ours = bound("w + K (y - X w)", X=H, S=S, C=C, y=y, w=w)
    yield race("Kalman mean, 1,000", ours, "plain formula", lambda: w + gain() @ (y - H @ w), 3)
    ours = bound("(I - K X) C", X=H, S=S, C=C)
    yield race("Kalman covariance, 1,000", ours, "plain formula", lambda: (np.eye(1000) - gain() @ H) @ C, 3)


def doubtful(random: np.random.Generator) -> Iterator[Row]:
    """Results that are confirmed by a second run, or computed again in decimal arithmetic."""
    X, y, w = random.normal(size=(10_000, 50)), random.random(10_000), random.normal(size=50)
    ours = bound(r"X^T (\operatorname{sigmoid}(X w) - y)", X=X, y=y, w=w)
    job, remark = "logistic gradient, 10,000 x 50", "run twice"
    yield race(job, ours, "plain formula", lambda: X.T @ (expit(X @ w) - y), 15, remark)
    t = 1e9 + y
    ours = bound(r"y^T y / m - (\mathbf{1}^T y / m)^2", y=t)
    job, remark = "variance of 10,000 timestamps", "in decimals; the plain formula has no correct digit"
    yield race(job, ours, "plain formula", lambda: t @ t / len(t) - t.mean() ** 2, 15, remark)


def measure(threads: int) -> Iterator[Row]:
    random = np.random.default_rng(0)
    with threadpool_limits(threads):
        for m, n, repeats in [(100, 5, 501), (10_000, 50, 15), (200_000, 100, 1), (5000, 1000, 3)]:
            yield from least_squares(m, n, repeats, m > 100 and threads == 1, random)
        for part in (ridge, projector, covariances):
            yield from part(random)


def run(data: Path | None) -> Iterator[Row]:
    compiling = timed(lambda: derive.solver(r"(X^T X + \lambda I)^{-1} X^T y", GIVEN), 5)
    yield Row("read and compile a solver", compiling)
    yield from measure(1)
    with threadpool_limits(1):
        yield from doubtful(np.random.default_rng(0))
    for row in measure(2):
        yield replace(row, job=f"{row.job}, two threads")


if __name__ == "__main__":
    for row in measure(int(sys.argv[1])) if sys.argv[1:] else run(None):
        ratio = f"{row.peer_seconds / row.seconds:.2f} times as fast as {row.peer}" * bool(row.peer)
        print(f"{row.job}: {row.seconds * 1e3:.3f} ms. {ratio} {row.remark}", flush=True)
