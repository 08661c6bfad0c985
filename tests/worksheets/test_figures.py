"""What each figure draws, measured in the drawing."""

import numpy as np
import pytest

from derive import DeriveError, gradient, minimize
from derive.printing.latex import Notation
from derive.solvers import compile_solver
from derive.worksheets.figures import figure

GIVEN = ["Phi: N x d, full column rank", "t: N", "beta: d", "alpha > 0"]
LOSS = r"\lVert t - \Phi \beta \rVert^2"


def drawn(kind, loss=LOSS):
    return figure(kind, minimize(loss, "beta", GIVEN), Notation()).drawing.shapes


def points(shapes, kind, colour=None):
    return [
        np.array(shape.points) for shape in shapes if shape.kind == kind and colour in (None, shape.colour)
    ]


def test_the_fit_is_the_least_squares_line_of_the_dots():
    shapes = drawn("fit")
    (dots,), (line,) = points(shapes, "dots"), points(shapes, "line", "blue")
    assert np.allclose(np.polyval(np.polyfit(*dots.T, 1), line[:, 0]), line[:, 1], atol=0.2)


def test_the_right_angle_is_drawn_only_if_there_is_one():
    assert points(drawn("projection"), "thin")
    assert not points(drawn("projection", LOSS + r" + \alpha \beta^T \beta"), "thin")


def test_the_ridge_path_shrinks_to_zero():
    shapes = drawn("Ridge  Path", LOSS + r" + \alpha \beta^T \beta")
    paths = np.array(points(shapes, "line"))[..., 1] - points(shapes, "dashed")[0][0, 1]
    lengths = np.linalg.norm(paths, axis=0)
    assert all(np.diff(lengths) < 0.2)
    assert lengths[-1] < 0.02 * lengths[0]
    assert any(shape.text == r"$\alpha$" for shape in shapes)


def test_cholesky_loses_about_twice_the_digits():
    shapes = drawn("conditioning")
    assert {"Cholesky: slope 2", "QR: slope 1", "SVD: slope 1"} <= {shape.text for shape in shapes}
    cholesky, qr = (np.ptp(points(shapes, "line", colour)[0][:, 1]) for colour in ("blue", "orange"))
    assert cholesky == pytest.approx(2 * qr, abs=0.2)


@pytest.mark.parametrize("kind", ["fit", "projection", "ridge path", "conditioning"])
def test_no_figure_depends_on_round_off(kind, monkeypatch):
    loss = LOSS + r" + \alpha \beta^T \beta" if kind == "ridge path" else LOSS
    expected, random = drawn(kind, loss), np.random.default_rng(0)

    def with_other_round_off(*formula):
        def nudged(value):
            return value * (1 + np.finfo(float).eps * random.integers(-1, 2, np.shape(value)))

        solve = compile_solver(*formula)
        return lambda **data: solve(**{name: nudged(value) for name, value in data.items()})

    monkeypatch.setattr("derive.worksheets.figures.compile_solver", with_other_round_off)
    assert all(drawn(kind, loss) == expected for _ in range(5))


def test_a_figure_needs_an_estimator():
    with pytest.raises(DeriveError, match="one matrix and one vector"):
        figure("fit", gradient(LOSS, "beta", GIVEN), Notation())
