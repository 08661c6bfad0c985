"""Figures of regression, each computed by the solver of the goal above it on seeded data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.printing.latex import Notation, latex
from derive.render.document import Figure
from derive.render.drawing import Drawing
from derive.solvers import compile_solver
from derive.steps import Working
from derive.terms import ONE, Term, free_symbols, shape
from derive.terms.names import identifier

Array = Any
_SERIES = ["blue", "orange", "green", "pink", "gold"]


@dataclass
class _Estimator:
    """A result that takes a design matrix, its targets, and perhaps a scalar such as a penalty."""

    working: Working
    notation: Notation
    design: Term
    targets: Term
    scalars: list[Term]

    def solver(self, method: str = "auto") -> Callable[..., Array]:
        solve = compile_solver(self.working.result, self.working.context, method)

        def fit(design: Array, targets: Array, scalar: float = 1.0) -> Array:
            data = {self.design: design, self.targets: targets, **dict.fromkeys(self.scalars, scalar)}
            return solve(**{identifier(term.name): value for term, value in data.items()})

        return fit

    def name(self, term: Term) -> str:
        return latex(term, self.notation)


def figure(kind: str, working: Working, notation: Notation) -> Figure:
    kind = " ".join(kind.lower().split())
    if kind not in _FIGURES:
        raise DeriveError(f"there is no figure `{kind}`; choose from {', '.join(_FIGURES)}")
    symbols = free_symbols(working.result)
    matrices = [term for term in symbols if ONE not in shape(term)]
    vectors = [term for term in symbols if term.is_Matrix and term not in matrices]
    shapes = [shape(term) for term in (*vectors, working.result)]
    if len(matrices) != 1 or shapes != [(size, ONE) for size in shape(matrices[0])]:
        raise DeriveError("a figure needs the goal above to give coefficients from one matrix and one vector")
    scalars = [term for term in symbols if not term.is_Matrix and term not in shape(matrices[0])]
    drawing = Drawing()
    caption = _FIGURES[kind](_Estimator(working, notation, matrices[0], vectors[0], scalars), drawing)
    return Figure(kind.replace(" ", "-"), drawing, caption)


def _ticks(values: Array) -> dict[float, str]:
    step = max(1, round(np.ptp(values) / 5))
    first, last = int(np.floor(min(values) / step)), int(np.ceil(max(values) / step))
    return {at * step: f"${at * step}$" for at in range(first, last + 1)}


def _powers(exponents: range) -> dict[float, str]:
    return {power: f"$10^{{{power}}}$" if power else "$1$" for power in exponents}


def _fit(estimator: _Estimator, drawing: Drawing) -> str:
    inputs = np.linspace(0.3, 4.7, 14)
    targets = 1 + 0.8 * inputs + 0.6 * np.random.RandomState(3).randn(14)
    design = np.column_stack([np.ones(14), inputs])
    fitted = design @ estimator.solver()(design, targets)
    place = drawing.axes(_ticks(inputs), _ticks([*targets, *fitted]), ("input", "target"))
    for ends in zip(place(inputs, targets), line := place(inputs, fitted)):
        drawing.add("line", "orange", ends)
    drawing.add("line", "blue", [line[0], line[-1]])
    drawing.add("dots", "ink", place(inputs, targets))
    drawing.add("start", "blue", [(line[-1][0] + 6, line[-1][1] - 2)], "fit")
    return "A straight line fitted by the derived solver. The vertical bars are the residuals."


def _projection(estimator: _Estimator, drawing: Drawing) -> str:
    design, targets = np.array([[1.3, 0.0], [-0.5, 2.2], [0.0, 0.0]]), np.array([2.3, 1.3, 2.3])
    fitted = design @ estimator.solver()(design, targets)

    def seen(point: Array) -> tuple[float, float]:
        return 70 + 38 * (point[0] + 0.6 * point[1]), 32 + 38 * (point[2] + 0.36 * point[1])

    y, origin = estimator.name(estimator.targets), seen(np.zeros(3))
    drawing.add(
        "area", "pale", [seen((x, depth, 0)) for x, depth in [(-1, -1.6), (4, -1.6), (4, 2.9), (-1, 2.9)]]
    )
    for column in design.T:
        drawing.arrow("grey", origin, seen(column))
    drawing.add("dashed", "orange", [seen(fitted), seen(targets)])
    up, back = (0.2 * side / np.linalg.norm(side) for side in (targets - fitted, -fitted))
    if abs(up @ back) < 1e-9:
        drawing.add("thin", "orange", [seen(fitted + corner) for corner in (up, up + back, back)])
    drawing.arrow("ink", origin, seen(targets))
    drawing.arrow("blue", origin, seen(fitted))
    labels = [("ink", targets, f"${y}$"), ("blue", fitted, rf"fit $\hat{{{y}}}$")]
    labels += [("orange", (targets + fitted) / 2, rf"residual ${y} - \hat{{{y}}}$")]
    labels += [("ink", (1.6, -1.1, 0), f"column space of ${estimator.name(estimator.design)}$")]
    for colour, point, text in labels:
        drawing.add("start", colour, [(seen(point)[0] + 5, seen(point)[1] - 2)], text)
    return "The fit lies in the plane that the columns (grey) span. The residual joins it to the targets."


def _ridge_path(estimator: _Estimator, drawing: Drawing) -> str:
    if len(estimator.scalars) != 1:
        raise DeriveError(
            "a ridge path needs a result with one scalar, the penalty; define it, as in `\\lambda := ...`"
        )
    random, exponents, fit = np.random.RandomState(1), np.linspace(-2, 4, 37), estimator.solver()
    design = random.randn(30, 5) + random.randn(30, 1)
    targets = design @ [2.8, 1.6, 0.6, -0.8, -1.9] + 0.5 * random.randn(30)
    paths = np.array([fit(design, targets, 10**power) for power in exponents])
    penalty = estimator.name(estimator.scalars[0])
    place = drawing.axes(_powers(range(-2, 5)), _ticks(paths.ravel()), (f"${penalty}$", "coefficient"))
    drawing.add("dashed", "grey", place([-2, 4], [0, 0]))
    for colour, path in zip(_SERIES, paths.T):
        drawing.add("line", colour, place(exponents, path))
    return f"The ridge path: five coefficients as ${penalty}$ grows, computed by the derived solver."


def _conditioning(estimator: _Estimator, drawing: Drawing) -> str:
    random, exponents = np.random.RandomState(0), np.arange(8)
    left, right = (np.linalg.qr(random.randn(rows, 6))[0] for rows in (40, 6))
    truths = random.randn(5, 6)
    titles = (f"condition number of ${estimator.name(estimator.design)}$", "relative error")
    place = drawing.axes(_powers(range(8)), _powers(range(-16, 1, 4)), titles)
    for at, (method, line) in enumerate({"Cholesky": "line", "QR": "line", "SVD": "dashed"}.items()):
        fit, errors = estimator.solver(method.lower()), []
        for design in (left * np.logspace(0, -power, 6) @ right.T for power in exponents):
            misses = [fit(design, design @ truth, 1e-30) - truth for truth in truths]
            errors.append(np.linalg.norm(misses) / np.linalg.norm(truths))
        # Each error is round-off, which changes with the machine. The power at which they grow does not.
        growth = round(np.polyfit(exponents, np.log10(np.clip(errors, 1e-16, 1)), 1)[0])
        drawing.add(line, _SERIES[at], place([0, 7], [-16, -16 + 7 * growth]))
        drawing.add(line, _SERIES[at], [(48, 123 - 11 * at), (62, 123 - 11 * at)])
        drawing.add("start", _SERIES[at], [(66, 120 - 11 * at)], f"{method}: slope {growth}")
    return (
        "How each derived solver's error grows as the columns near dependence: its measured slope, rounded."
    )


_FIGURES = {"fit": _fit, "projection": _projection, "ridge path": _ridge_path, "conditioning": _conditioning}
