"""The source that `sympy.lambdify` gets for a term. It holds no name of a user's but a Python identifier."""

import keyword
import pickle
from typing import Any

import sympy

from derive.errors import DeriveError, ReadError
from derive.symbolic.nodes import as_term, bare, whole
from derive.terms import Term, operation
from derive.terms.nodes import NewNode


def for_numpy(node: Term, printer: Any) -> str:
    """A call of `arrays`, as only the arrays give the sizes. It reads them from a closure."""
    from derive.symbolic.arrays import formulas

    try:
        term, context = as_term(node, node.definitions)
    except ReadError:  # it holds a function that only SymPy knows
        return of_scalars(node, printer)
    formulas(term, context)  # an error comes now, not at the first call
    names = sorted(set(map(str, whole(node).atoms(sympy.Symbol, sympy.MatrixSymbol))))
    names = [name for name in names if name.isidentifier() and not keyword.iskeyword(name)]
    function = printer._module_format("derive.symbolic.arrays._derive_value")
    stored, is_inside = pickle.dumps((term, context)), printer._print_level > 1
    return f"{function}({stored!r}, lambda: [{', '.join(names)}], {is_inside}, {node.is_Matrix})"


def of_scalars(node: Term, printer: Any) -> str:
    """SymPy's own source, which is right for scalars alone."""
    record = operation(node)
    if node.has(sympy.MatrixExpr) or (
        isinstance(node, NewNode) and not (record.entrywise and record.explicit)
    ):
        raise DeriveError(
            "matrices and sums need lambdify's module `numpy`, and operations that derive knows"
        )
    plain = (
        record.explicit(*node.args)
        if record.explicit and isinstance(node, NewNode)
        else bare(node, deep=False)
    )
    return f"({printer._print(plain)})"
