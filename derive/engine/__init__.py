"""The engine: rule tables, and the strategies that turn a goal into checked steps."""

from derive.engine.algebra import expand, simplify
from derive.engine.derivatives import gradient, hessian, jacobian
from derive.engine.equations import solve
from derive.engine.estimators import map_estimate, mle
from derive.engine.likelihood import log_likelihood
from derive.engine.optimise import maximize, minimize
from derive.engine.posteriors import posterior
from derive.engine.proofs import prove

__all__ = [
    "expand",
    "gradient",
    "hessian",
    "jacobian",
    "log_likelihood",
    "map_estimate",
    "maximize",
    "minimize",
    "mle",
    "posterior",
    "prove",
    "simplify",
    "solve",
]
