"""Every bundled lesson is proved throughout, is short, and ends where a textbook does."""

from functools import cache

import pytest

from derive.printing.latex import plain
from derive.worksheets import read_worksheet
from derive.worksheets.reading import lessons

LESSONS = {path.stem[3:]: path for path in lessons()}
MOST_STEPS = 18

# The results of each lesson's goals, in order. A proof's result is its claim, and is left out.
RESULTS = {
    "gaussian-noise": [
        "-(n/2) log(2 π σ^2) - (1/(2 σ^2)) Σ_{i=1}^n (y_i - x_i^T β)^2",
        "(1/σ^2) X^T (y - X β)",
        "(X^T X)^-1 X^T y",
        "-(m/2) log(2 π σ^2) - (1/(2 σ^2)) ‖y - X w‖^2",
        "(X^T X)^-1 X^T y",
        "(Φ^T Φ)^-1 Φ^T y",
    ],
    "normal-equations": [
        "(1/2) y^T y - y^T X w + (1/2) w^T X^T X w",
        "X^T (X w - y)",
        "X^T (X w - y)",
        "X^T X",
        "(X^T X)^-1 X^T y",
        "X^+ y",
    ],
    "projection": ["(X^T X)^-1 X^T y"],
    "factorisations": ["(X^T X)^-1 X^T y", "R^-1 R^-T X^T y", "R^-1 Q^T y", "V Σ^+ U^T y"],
    "ridge": ["(X^T X + λ I)^-1 X^T y"],
    "self-test": ["(X^T X)^-1 X^T y", "X^+ y", "(X^T X + λ I)^-1 X^T y"],
    "weighted-least-squares": [
        "(X^T diag(s) X)^-1 X^T diag(s) y",
        "(X^T Σ^-1 X)^-1 X^T Σ^-1 y",
        "((1/σ_1^2) X_1^T X_1 + (1/σ_2^2) X_2^T X_2)^-1 ((1/σ_1^2) X_1^T y_1 + (1/σ_2^2) X_2^T y_2)",
    ],
    "noise-variance": ["(1/m) ‖y - X w‖^2", "σ^2 (m - n)"],
    "bias-and-covariance": ["w", "σ^2 (X^T X)^-1", "σ^2 ((X^T X)^-1 + B B^T)", "(X^T X + λ I)^-1 X^T X w"],
    "multi-output": ["(X^T X)^-1 X^T Y", "(X^T X + λ I)^-1 X^T Y"],
    "constrained-least-squares": [
        "C^T (C C^T)^-1 d",
        "(X^T X)^-1 (X^T y - C^T (C (X^T X)^-1 C^T)^-1 (C (X^T X)^-1 X^T y - d))",
    ],
    "bayesian-regression": [
        "N(((1/σ^2) X^T X + S_0^-1)^-1 ((1/σ^2) X^T y + S_0^-1 μ_0), ((1/σ^2) X^T X + S_0^-1)^-1)",
        "(X^T X + σ^2 S_0^-1)^-1 (X^T y + σ^2 S_0^-1 μ_0)",
        "Gamma(a + m/2, b + (1/2) ‖y - X w‖^2)",
    ],
    "gaussian-mean-and-covariance": [
        "-((n k)/2) log(2 π) - (n/2) log det(Σ) - (1/2) Σ_{i=1}^n (x_i - μ)^T Σ^-1 (x_i - μ)",
        "(1/n) Σ_{i=1}^n x_i",
        "(1/n) Σ_{i=1}^n (x_i - μ) (x_i - μ)^T",
    ],
    "counts-and-waiting-times": [
        "(1/n) Σ_{i=1}^n y_i",
        "Beta(a + Σ_{i=1}^n y_i, b + n - Σ_{i=1}^n y_i)",
        "(1/n) Σ_{i=1}^n y_i",
        "Gamma(a + Σ_{i=1}^n y_i, b + n)",
        "Gamma(a + n, b + Σ_{i=1}^n t_i)",
    ],
    "logistic-regression": [
        "Σ_{i=1}^m (y_i log(sigmoid(x_i^T w)) + (1 - y_i) log(1 - sigmoid(x_i^T w)))",
        "w - (X^T diag(sigmoid(X w) ⊙ (1_m - sigmoid(X w))) X)^-1 X^T (sigmoid(X w) - y)",
        "w - ((1/τ^2) I + X^T diag(sigmoid(X w) ⊙ (1_m - sigmoid(X w))) X)^-1 "
        "((1/τ^2) w - X^T (y - sigmoid(X w)))",
    ],
    "softmax-and-poisson": [
        "Σ_{i=1}^m (y_i^T W^T x_i - logsumexp(W^T x_i))",
        "Σ_{i=1}^m x_i (y_i - softmax(W^T x_i))^T",
        "w - (X^T diag(exp(X w)) X)^-1 X^T (exp(X w) - y)",
    ],
    "laplace-noise": ["argmin_w ‖y - X w‖_1", "(1/m) ‖y - X w‖_1", "argmin_w (‖y - X w‖^2 + λ ‖w‖_1)"],
    "kalman-update": [
        "N((H^T R^-1 H + P^-1)^-1 (H^T R^-1 z + P^-1 m), (H^T R^-1 H + P^-1)^-1)",
        "P H^T (H P H^T + R)^-1",
    ],
    "simple-regression": ["(ȳ - (x̄ S_xy)/S_xx, S_xy/S_xx)"],
    "mean-and-variance": ["(x̄, (1/n) Σ_{i=1}^n (x_i - x̄)^2)"],
    "soft-thresholding": ["sign(z) relu(|z| - λ)", "sign(X^T y) ⊙ relu(abs(X^T y) - λ 1_p)"],
    "support-vector-machines": [
        "w = X^T (α ⊙ y), α^T y = 0, y_i (w^T x_i + b) ≥ 1, α_i ≥ 0, α_i (y_i (w^T x_i + b) - 1) = 0",
        "Σ_{i=1}^n α_i - (1/2) ‖X^T (α ⊙ y)‖^2",
        "Σ_{i=1}^n α_i - (1/2) ‖X^T (α ⊙ y)‖^2",
    ],
    "principal-components": ["S v = λ v"],
    "norms-and-eigenvalues": [],
    "jensen-and-gibbs": [],
    "backpropagation": ["(ŷ - y) h^T", "(W_2^T (ŷ - y)) ⊙ (1_m - h^{⊙ 2})", "δ x^T", "δ"],
    "conditioning-a-gaussian": [
        "N(a + B D^-1 (v - b), A - B D^-1 B^T)",
        "0",
        "N(k^T (σ^2 I + K)^-1 y, c - k^T (σ^2 I + K)^-1 k)",
    ],
    "evidence-and-prediction": [
        "N(0, σ^2 I + τ^2 X X^T)",
        "N((1/σ^2) u^T S X^T y, σ^2 + u^T S u)",
        "StudentT(2 a, μ, b/a)",
    ],
    "divergence-and-the-elbo": [
        "(1/2) (log(det(S_1)/det(S_0)) + tr(S_1^-1 S_0) + (m_0 - m_1)^T S_1^-1 (m_0 - m_1) - k)",
        "(1/2) Σ_{j=1}^k (s_j^2 + μ_j^2 - log(s_j^2) - 1)",
    ],
    "sampling-distributions": ["N(μ, σ^2/n)", "χ^2_{n - 1}", "n/σ^2", "Exponential(λ)"],
}


@cache
def worksheet(name):
    return read_worksheet(LESSONS[name])


@pytest.mark.parametrize("name", LESSONS)
def test_every_step_is_proved_and_no_derivation_is_long(name):
    for goal in worksheet(name).goals:
        steps = goal.derivation.steps
        assert [plain(step.expr) for step in steps if step.verdict.status != "proved"] == []
        assert goal.derivation.verdict.status == "proved", goal.text
        assert (goal.verb != "prove") < len(steps) <= MOST_STEPS, goal.text


@pytest.mark.parametrize("name", LESSONS)
def test_results_are_in_the_form_that_a_textbook_prints(name):
    goals = [goal for goal in worksheet(name).goals if goal.verb != "prove"]
    assert [plain(goal.derivation.result) for goal in goals] == RESULTS[name]


def test_the_self_test_has_four_questions_with_prompts():
    questions = worksheet("self-test").questions
    assert list(questions) == ["a", "b", "c", "d"]
    assert all(goal.question.prompt for goal in questions.values())
