"""A solver's source typeset as an algorithm box."""

import ast
from importlib.util import find_spec


def algorithm_box(source: str) -> str:
    if find_spec("latexify") is None:
        return f"\\begin{{verbatim}}\n{source}\\end{{verbatim}}"
    from derive.solvers.typesetting import Algorithm

    return str(Algorithm().visit(ast.parse(source)))
