"""Eigenvalues, and the bounds that they give. The largest singular value is the spectral norm."""

import sympy

from derive.terms import ONE, shapes
from derive.terms.nodes import define

define(
    "eigenvalues",  # of a matrix whose eigenvalues are real: each as often as it occurs, the largest first
    lambda a: (shapes.square(a)[0], ONE),
    spellings="eigenvalues",
    singularity="corner",
    numpy="np.sort(np.linalg.eigvals({}).real)[::-1, None]",
    tuned="eigenvalues({})",
    explicit=lambda a: sympy.Matrix(sorted(a.eigenvals(multiple=True), key=lambda x: -sympy.re(x.n()))),
)
