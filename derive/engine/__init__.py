"""The engine: rule tables, and the strategies that turn a goal into checked steps."""

from derive.engine.algebra import expand, simplify
from derive.engine.derivatives import gradient, hessian, jacobian
from derive.engine.equations import solve
from derive.engine.optimise import maximize, minimize
from derive.engine.proofs import prove

__all__ = ["expand", "gradient", "hessian", "jacobian", "maximize", "minimize", "prove", "simplify", "solve"]
