"""The names that generated source may use, and standalone modules that carry them along."""

import ast
import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from derive.solvers.kernels import arguments, factors, functions, least_squares, operators, tall

if TYPE_CHECKING:
    from derive.solvers.solver import Solver

_KERNELS = (operators, factors, tall, least_squares, functions, arguments)  # each uses only those before it
NAMESPACE: dict[str, Any] = {
    **{name: value for kernels in _KERNELS for name, value in vars(kernels).items() if name[0] != "_"},
    "np": np,
    "special": special,
    "sum": sum,
    "range": range,
    "int": int,
    "float": float,
}
_PREAMBLE = '''from scipy import special


class DeriveError(ValueError):
    """Data that the solver cannot accept."""

    def __init__(self, cause, place=""):
        super().__init__(f"{place}: {cause}" if place else cause)
'''


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        own = getattr(statement, "module", "").startswith("derive.")
        return [] if own else [(alias.asname or alias.name).split(".")[0] for alias in statement.names]
    target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
    return [target.id] if isinstance(target, ast.Name) else []


def _used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _decorated(solver: "Solver") -> str:
    lines = [f"    {solver.axes},"]
    for keyword, (sizes, properties, optional) in solver.arguments.items():
        rest = f", {properties}" * bool(properties) + ", optional=True" * optional
        lines.append(f"    {keyword}=Argument({sizes}{rest}),")
    return "\n".join(["@checked(", *lines, ")", solver.source])


def module_text(solvers: Iterable["Solver"]) -> str:
    """One module with these solvers and only the kernels that they reach. It needs NumPy and SciPy alone."""
    solvers = list(solvers)
    tests = {
        name for solver in solvers for argument in solver.arguments.values() for name in argument.properties
    }
    statements: list[ast.stmt] = []
    for text in [_PREAMBLE, *map(inspect.getsource, _KERNELS)]:
        statements += ast.parse(text).body
    for statement in statements:
        if _defined(statement) == ["TESTS"]:
            table = statement.value  # type: ignore[attr-defined]
            kept = [pair for pair in zip(table.keys, table.values) if pair[0].value in tests]
            table.keys, table.values = [key for key, _ in kept], [test for _, test in kept]
    functions = "\n\n".join(map(_decorated, solvers))
    needed, size = _used(ast.parse(functions)), 0
    while size < len(needed):
        size = len(needed)
        reached = [statement for statement in statements if needed.intersection(_defined(statement))]
        needed = needed.union(*map(_used, reached))
    imports = {ast.unparse(s) for s in reached if isinstance(s, ast.Import | ast.ImportFrom)}
    kernels = [ast.unparse(s) for s in reached if not isinstance(s, ast.Import | ast.ImportFrom)]
    title = '"""Solvers written by derive. They stand at the end, after the kernels that they call."""'
    return "\n\n\n".join([title + "\n\n" + "\n".join(sorted(imports)), *kernels, functions])
