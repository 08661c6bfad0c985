"""Digits kept on the NIST StRD linear least-squares sets, in the worst of many row orders.

Usage: python scripts/measure_nist.py FOLDER

Each JSON file in the folder has `name`, `x` (rows of decimal strings), `y`, the certified `beta`,
`degree` (the columns are x, x^2, ..., x^degree) and `intercept` (a leading column of ones).
"""

import json
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

import derive

ORDERS = 200
Fit = Callable[[np.ndarray, np.ndarray], np.ndarray]


def problems(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each set's name, X, y and certified coefficients. Powers are exact before they are rounded."""
    for path in sorted(folder.glob("*.json")):
        data = json.loads(path.read_text())
        powers = range(1, (data.get("degree") or 1) + 1)
        X = [[1] * data["intercept"] + [Fraction(x) ** p for p in powers for x in row] for row in data["x"]]
        yield data["name"], *(np.array(values, dtype=float) for values in (X, data["y"], data["beta"]))


def digits(fit: Fit, X: np.ndarray, y: np.ndarray, certified: np.ndarray) -> float:
    """The correct significant digits of the worst coefficient, out of the 15 that are certified."""
    random = np.random.default_rng(0)
    orders = [np.arange(len(y)), *(random.permutation(len(y)) for _ in range(ORDERS - 1))]
    worst = max(np.abs(fit(X[order], y[order]) / certified - 1).max() for order in orders)
    return float(np.clip(-np.log10(max(worst, 1e-15)), 0, 15))


def main(folder: Path) -> None:
    fits: dict[str, Fit] = {
        "derive": derive.solver("(X^T X)^{-1} X^T y", ["X: m x n", "y: m"]),
        "lstsq": lambda X, y: np.linalg.lstsq(X, y)[0],
        "plain formula": lambda X, y: np.linalg.inv(X.T @ X) @ X.T @ y,
    }
    print(f"| Set | {' | '.join(fits)} |\n|---{'|---' * len(fits)}|")
    for name, *problem in problems(folder):
        print(f"| {name} | {' | '.join(f'{digits(fit, *problem):.1f}' for fit in fits.values())} |")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
