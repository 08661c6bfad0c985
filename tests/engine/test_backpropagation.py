"""Gradients through many layers, against finite differences of the same network in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax

import derive
from derive import engine
from derive.judge.kernel.certificates import Rejected
from derive.judge.kernel.definitions import generalised
from derive.printing.latex import plain
from derive.reader import read, read_given
from derive.terms import neg

# Each layer as lines of `given`, in which # is its number and @ its input, and as a function.
LAYERS = {
    "residual": ([r"h_{#} := @ + \tanh(W_{#} @)"], lambda h, W, U: h + np.tanh(W @ h)),
    "plain": (["z_{#} := W_{#} @", r"h_{#} := \sigma(z_{#})"], lambda h, W, U: expit(W @ h)),
    "two matrices": (
        ["z_{#} := W_{#} @", "h_{#} := @ + U relu(z_{#})"],
        lambda h, W, U: h + U @ np.maximum(W @ h, 0),
    ),
    "gated": (
        [r"g_{#} := \sigma(U @)", r"h_{#} := g_{#} \odot @ + \tanh(W_{#} @)"],
        lambda h, W, U: expit(U @ h) * h + np.tanh(W @ h),
    ),
    "normalised": (
        ["z_{#} := W_{#} @", r"h_{#} := z_{#} / \|z_{#}\|"],
        lambda h, W, U: W @ h / np.linalg.norm(W @ h),
    ),
}
LOSSES = {
    r"\frac12 \|y - @\|^2": lambda h, y: np.sum((y - h) ** 2) / 2,
    r"-y^T \log(softmax(@))": lambda h, y: -y @ np.log(softmax(h)),
}


def network(kind, depth, loss):
    given = ["x: n", "y: n", "U: n x n", *(f"W_{{{k}}}: n x n" for k in range(1, depth + 1))]
    for k in range(1, depth + 1):
        before = f"h_{{{k - 1}}}" if k > 1 else "x"
        given += [line.replace("#", str(k)).replace("@", before) for line in LAYERS[kind][0]]
    return [*given, "L := " + loss.replace("@", f"h_{{{depth}}}")]


@pytest.mark.parametrize(
    ("kind", "depth", "wrt"),
    [
        *((kind, 5, wrt) for kind in LAYERS for wrt in ("W_1", "x")),
        ("gated", 4, "U"),
        ("residual", 30, "W_1"),
        ("two matrices", 30, "x"),
    ],
)
@pytest.mark.parametrize("loss", LOSSES)
def test_each_layer_has_a_proved_delta(kind, depth, wrt, loss):
    found = derive.gradient("L", wrt, network(kind, depth, loss))
    assert {step.verdict.status for step in found.steps} == {found.verdict.status} == {"proved"}
    assert {f"δ_{k}" for k in range(1, depth + 1)} <= {plain(step.left) for step in found.steps}
    assert max(len(plain(step.expr)) for step in found.steps[:-1]) < 160

    random = np.random.default_rng(0)
    data = {name: random.normal(size=3) for name in "xy"}
    data |= {name: random.normal(size=(3, 3)) / 3 for name in ["U", *(f"W_{k + 1}" for k in range(depth))]}

    def value(data):
        h = data["x"]
        for k in range(depth):
            h = LAYERS[kind][1](h, data[f"W_{k + 1}"], data["U"])
        return LOSSES[loss](h, data["y"])

    step = 1e-6 * random.normal(size=data[wrt].shape)
    change = (value(data | {wrt: data[wrt] + step}) - value(data | {wrt: data[wrt] - step})) / 2
    assert np.sum(found.solver()(**data) * step) == pytest.approx(change, rel=1e-4)


def test_a_wrong_result_after_right_deltas_is_stopped(monkeypatch):
    def gradient(*operands, real=engine.gradient):
        return replace(found := real(*operands), result=neg(found.result))

    monkeypatch.setattr(engine, "gradient", gradient)
    with pytest.raises(derive.DeriveError, match="does not answer the goal"):
        derive.gradient("L", "W_1", network("plain", 3, next(iter(LOSSES))))


DEEP = ["x: n", "A: n x n", r"a := \tanh(x)", "b := A a", r"c := \tanh(b)", "e := A c", r"f := \tanh(e)"]


@pytest.mark.parametrize(
    ("claim", "more", "status"),
    [
        (r"f = \tanh(A \tanh(b))", [], "proved"),
        (r"f = \tanh(A b)", [], "refuted"),
        (r"\nabla_x (f^T f) = 0", [], "refuted"),  # f is no constant
        (r"\nabla_x (x^T f) = f", [], "refuted"),
        ("2 g = g + g", [r"g := \log(-f^T f - 1)"], "refuted"),  # g never exists
    ],
)
def test_folded_names_keep_their_meaning(claim, more, status):
    assert derive.check(claim, DEEP + more).status == status


def test_a_name_that_holds_a_bound_index_is_not_left_folded():
    context = read_given(["x_i: scalar, for i = 1..n", "t: scalar", "a := t^2"])
    with pytest.raises(Rejected):
        generalised(read(r"\min_t a = a", context), context, [context.symbols["a"]])
