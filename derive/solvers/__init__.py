"""Formulas compiled to stable, fast NumPy and SciPy code."""

from derive.solvers.comparison import Comparison, compare
from derive.solvers.solver import METHODS, Solver, compile_solver, methods_for, module_text

__all__ = ["METHODS", "Comparison", "Solver", "compare", "compile_solver", "methods_for", "module_text"]
