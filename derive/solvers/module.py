"""The names that generated source may use, and standalone modules that carry them along."""

import ast
import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from derive.solvers.kernels import (
    accuracy,
    arguments,
    calls,
    decimals,
    factors,
    functions,
    least_squares,
    operators,
    precise,
    properties,
    round_off,
    scaling,
    tall,
)

if TYPE_CHECKING:
    from derive.solvers.solver import Solver

# Each uses only those before it.
_KERNELS = (operators, scaling, factors, tall, least_squares, functions, properties, arguments, round_off,
            decimals, precise, accuracy, calls)  # fmt: skip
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
        self.cause, self.place = cause, place
'''


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        own = getattr(statement, "module", "").startswith("derive.")
        return [] if own else [(alias.asname or alias.name).split(".")[0] for alias in statement.names]
    target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
    return list(_used(target)) if target else []


def _used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _decorated(solver: "Solver", name: str) -> str:
    checks, listed = [], []
    for at, ((text, blame, needs, _, formula), source) in enumerate(solver.conditions, 1):
        checks.append(source.replace("def check(", f"def _{name}_check_{at}("))
        listed.append(f"\n        Condition({text!r}, {blame!r}, {needs}, _{name}_check_{at}, {formula}),")
    lines = [solver.axes, solver.formula, solver.signature.sums(), f"[{''.join(listed)}]"]
    lines += [f"{keyword}=Argument{tuple(argument)}" for keyword, argument in solver.accepted.items()]
    decorator = "@checked(\n" + "".join(f"    {line},\n" for line in lines) + ")\n"
    return "\n\n".join([*checks, decorator + solver.source.replace(f"def {solver.name}(", f"def {name}(")])


def _with_alternatives(solver: "Solver") -> str:
    parts, decorators = [], ""
    for keyword, other in solver.alternatives().items():
        parts.append(_decorated(other, name := f"_{solver.name}_from_{keyword}"))
        decorators += f"@also({keyword!r}, {name})\n"
    return "\n\n".join([*parts, decorators + _decorated(solver, solver.name)])


def _imports(statements: list[ast.stmt], needed: set[str]) -> str:
    lines = {
        (f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else "")
        + f"import {ast.unparse(alias)}"
        for statement in statements
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for alias in statement.names
        if (alias.asname or alias.name).split(".")[0] in needed
    }
    return "\n".join(sorted(lines))


def module_text(solvers: Iterable["Solver"]) -> str:
    """One module with these solvers and only the kernels that they reach. It needs NumPy and SciPy alone."""
    functions = "\n\n".join(map(_with_alternatives, solvers))
    statements: list[ast.stmt] = []
    for text in [_PREAMBLE, *map(inspect.getsource, _KERNELS)]:
        statements += ast.parse(text).body
    for statement in statements:
        if _defined(statement) in (["TESTS"], ["OPERATIONS"]):
            table = statement.value  # type: ignore[attr-defined]
            kept = [pair for pair in zip(table.keys, table.values) if repr(pair[0].value) in functions]
            table.keys, table.values = [key for key, _ in kept], [test for _, test in kept]
    needed, size = _used(ast.parse(functions)), 0
    while size < len(needed):
        size = len(needed)
        reached = [statement for statement in statements if needed.intersection(_defined(statement))]
        needed = needed.union(*map(_used, reached))
    kernels = [ast.unparse(s) for s in reached if not isinstance(s, ast.Import | ast.ImportFrom)]
    title = '"""Solvers written by derive. They stand at the end, after the kernels that they call."""'
    return "\n\n\n".join([title + "\n\n" + _imports(reached, needed), *kernels, functions])
