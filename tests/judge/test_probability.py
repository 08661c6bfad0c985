"""Verdicts on integrals, means, divergences and laws: the claims of probability.txt, and generated ones."""

from pathlib import Path

import pytest

import derive
from derive.judge import prover
from derive.judge.verdict import FAULT
from scripts.soundness_probability import outcome


def claims():
    for line in Path(__file__).with_name("probability.txt").read_text(encoding="utf-8").splitlines():
        word, _, rest = line.partition(" ")
        if word == "given":
            given = rest.split(" ; ")
        elif word != "#":
            yield pytest.param(given, rest, word, id=rest)


@pytest.mark.parametrize(("given", "claim", "status"), list(claims()))
def test_the_verdict_on_a_claim(given, claim, status):
    verdict = derive.check(claim, given)
    assert verdict.status in (("refuted", "unknown") if status == "not" else (status,)), str(verdict)
    assert FAULT not in verdict.reason.lower() and "is not declared; add" not in verdict.reason


@pytest.mark.parametrize(("given", "claim", "status"), [c for c in claims() if c.values[2] == "refuted"])
def test_the_kernel_alone_proves_no_false_claim(given, claim, status, monkeypatch):
    monkeypatch.setattr("derive.judge.refuter.truth_values.failure", lambda *_: None)
    assert derive.check(claim, given).status != "proved"


@pytest.mark.parametrize(
    "claim",
    [
        r"\int_0^\infty x^{a - 1} e^{-x} dx = \Gamma(a)",
        r"\int N(x | 1000, 10^{-6}) (1 + |x - 1000|) dx \ge 1",
        r"\int (N(x | 1000, 10^{-6}) + N(x | 0, 1)) \sin(x)^2 dx \ge 1",
        r"\int_0^1 x^{-0.99} dx = 100",
        r"\int_1^\infty x^{-1.01} dx = 100",
        r"\int_1^0 e^x dx = 1 - e",
        r"\int_\infty^0 e^{-x} dx = -1",
        r"\int_0^\infty \frac{\sin x}{x} dx = \pi / 2",
    ],
)
def test_quadrature_refutes_no_true_claim(claim, monkeypatch):
    monkeypatch.setattr(prover, "prove", lambda *_: None)
    verdict = derive.check(claim, ["x: scalar", "a > 0"])
    assert verdict.status in ("tested", "unknown") and FAULT not in verdict.reason.lower()


def test_the_domain_of_a_named_law_is_assumed():
    verdict = derive.check(r"\mathbb{E}_{z \sim N(m, S)}[z] = m", ["m: n", "S: n x n"])
    assert verdict.status == "proved" and verdict.assumes == ("$S$ is positive definite",)


@pytest.mark.parametrize(
    "text",
    [
        r"\int_0^\infty x e^{-a x} dx",
        r"\int_a^{a + 1} \int_0^x (x + t) dt \, dx",
        r"a \int \exp(-v^T S v) dv + 1",
        r"(\int e^{-x^2} dx)^2",
        r"\mathbb{E}_{v \sim N(m, S)}[v v^T]",
        r"\mathbb{E}_{q}[\log q(v)]",
        r"\mathbb{E}_{x \sim \chi^2_a}[x]",
        r"KL(N(m, S) \| N(0, I)) + entropy(Gamma(a, 1))",
        r"E[y | z] + Var(y | z) + Cov(y, z^2 | z)",
    ],
)
def test_what_is_printed_reads_back(text):
    given = ["x, t: scalar", "a > 0", "v, m: n", "S: n x n", "q(v): density", "z ~ N(0, 1)", "y ~ N(z, 1)"]
    assert derive.parse(derive.latex(text, given), given) == derive.parse(text, given)


def test_generated_cases_agree_with_scipy():
    found = [outcome(seed) for seed in range(60)]
    assert [(fault, case) for _, fault, case in found if fault] == []
    assert sum(status == "proved" for status, *_ in found) > 15
