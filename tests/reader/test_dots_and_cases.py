"""Dots, indicators, cases and the inverse functions, from text to verdicts and values."""

import numpy as np
import pytest

import derive
from derive.printing.latex import plain

GIVEN = [
    "x, y: n",
    "w: n, positive entries",
    "Z: m x n",
    "z_j: n, for j = 1..m",
    "a, r: scalar",
    "c > 0",
    "k: positive integer",
]
HUBER = r"\begin{cases} \frac12 r^2 & |r| \le c \\ c |r| - \frac12 c^2 & \text{otherwise} \end{cases}"
CLAIMS = r"""
proved   x_1 + \dots + x_n = \sum_i x_i
proved   x_1^2 + x_2^2 + ... + x_n^2 = \|x\|^2
proved   a + x_1 y_1 + \cdots + x_n y_n - r = a + x^T y - r
refuted  x_1 y_1 + \cdots + x_n y_n = x^T x
proved   \frac{x_1}{n} + \dots + \frac{x_n}{n} = mean(x)
proved   x_1 + \dots + x_{n-1} + x_n = sum(x)
refuted  x_1 + \dots + x_{n-1} = sum(x)
proved   x_2 + \dots + x_n = sum(x) - x_1
holds    1 + 2 + \dots + n = n (n + 1) / 2
holds    1 + 3 + \dots + (2 n - 1) = n^2
holds    2 + 4 + \dots + 2 n = n (n + 1)
holds    (1 - a) (1 + a + a^2 + \dots + a^k) = 1 - a^{k + 1}
holds    n (n - 1) \cdots 1 = n!
proved   \log(w_1 \cdots w_n) = \log w_1 + \dots + \log w_n
proved   w_1 \times \dots \times w_n = \prod_i w_i
proved   x = (x_1, \dots, x_n)^T
proved   x^T y = [x_1, \ldots, x_n] y
proved   \begin{bmatrix} x_1^2 \\ \vdots \\ x_n^2 \end{bmatrix} = x \odot x
proved   \det diag(w_1, \dots, w_n) = w_1 \cdots w_n
proved   Z^T = [z_1, \dots, z_m]
unknown  1 + \dots + n^2 = n (n + 1) (2 n + 1) / 6
unknown  x_1 + x_3 + \dots + x_n = sum(x)
unknown  x_1 - x_2 + \dots + x_n = sum(x)
unknown  x_1 - x_2 + x_3 + \dots + x_n = sum(x)
unknown  1 + 2 + 4 + \dots + n = 0
unknown  1 + \frac12 + \frac14 + \dots + \frac1n = 0
unknown  1 + 2 + \dots + 64 = 127
proved   1 + 2 + \dots + 100 = 5050
holds    1 \cdot 2 \cdots n = n!
proved   a - x_1 - \dots - x_n = a - sum(x)
unknown  x_1 - \dots - x_n = 0
refuted  \frac{d}{da} \begin{cases} 0 & a = 0 \\ a & \text{otherwise} \end{cases} = 1[a \ne 0]
unknown  1 + a + \dots = 1 / (1 - a)
proved   \mathbb{1}[a > 0] + \mathbb{1}[a \le 0] = 1
refuted  \mathbb{1}[a > 0] + \mathbb{1}[a < 0] = 1
proved   \mathbf{1}_{\{a = r\}} (a - r) = 0
proved   I(a \ne r) = 1 - 1\{r = a\}
proved   \sum_i 1[x_i > 0] + \sum_i 1[x_i \le 0] = n
proved   \sum_i 1[x_i = k]^2 = \sum_i 1[x_i = k]
proved   |a| = \begin{cases} a & \text{if } a \ge 0, \\ -a & \text{if } a < 0. \end{cases}
proved   \max(a, r) = \left\{ \begin{array}{ll} a, & a > r \\ r, & \text{else} \end{array} \right.
refuted  \max(a, r) = \begin{cases} r & a > r \\ a & \text{otherwise} \end{cases}
proved   sign(a) = \begin{cases} 1 & a > 0 \\ 0 & a = 0 \\ -1 & a < 0 \end{cases}
refuted  \begin{cases} \log a & a > 0 \\ 5 & else \end{cases} = \log |a|
proved   \frac{d}{da} \arctan a = \frac{1}{1 + a^2}
refuted  \frac{d}{da} \arcsin a = \frac{1}{1 - a^2}
proved   \arcsin a + \arccos a = \pi / 2
proved   \tan(\arctan a) = a
proved   \frac{d}{da} erf(a) = \frac{2}{\sqrt{\pi}} e^{-a^2}
"""


@pytest.mark.parametrize(("status", "claim"), [line.split(None, 1) for line in CLAIMS.strip().splitlines()])
def test_verdict(status, claim):
    verdict = derive.check(claim, GIVEN)
    assert verdict.holds if status == "holds" else verdict.status == status, verdict


def test_the_slope_of_the_huber_loss():
    found = derive.gradient(HUBER, "r", GIVEN)
    assert {step.verdict.status for step in found.steps} == {found.verdict.status} == {"proved"}
    assert derive.parse(derive.latex(found.result), GIVEN) == found.result
    assert [found.solver()(r=r, c=2) for r in (-3, -1, 0.5, 7)] == [-2, -1, 0.5, 2]
    assert plain(found.result) == "cases(r, |r| ≤ c; c sign(r), otherwise)"


def test_a_solver_counts_with_an_indicator():
    x = np.array([3, 1, 3, 2, 3])
    assert derive.solver(r"\sum_i 1[x_i = k]", GIVEN)(x=x, k=3) == (x == 3).sum()


def test_a_solver_takes_only_the_case_that_applies():
    solver = derive.solver(r"\begin{cases} a \log a & a > 0 \\ 0 & a = 0 \end{cases}", GIVEN)
    assert (solver(a=0), solver(a=np.e)) == (0, np.e)
    with pytest.raises(derive.DeriveError):
        solver(a=-1)
