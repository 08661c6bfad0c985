"""The meaning of indicators and of cases."""

from itertools import pairwise

from derive.errors import ReadError
from derive.operations.piecewise import INDICATORS
from derive.reader.meaning.scope import Hint, Rule, Scope
from derive.reader.syntax.tree import Node
from derive.terms import Term, make, mul

_NAMES = {comparison.latex: name for name, comparison in INDICATORS.items()}


def _condition(scope: Scope, node: Node, hint: Hint) -> Term:
    found = []
    for chain in node.args:
        signs = chain.text.split()
        if chain.kind != "chain" or not _NAMES.keys() >= set(signs):
            raise ReadError("a condition compares scalars by `=`, `\\ne`, `<` or `\\le`")
        sides = list(map(scope.term, chain.args))
        if any(side.is_Matrix for side in sides):
            raise ReadError("a condition on a whole vector or matrix is not supported")
        found += [make(_NAMES[sign], *pair) for sign, pair in zip(signs, pairwise(sides))]
    return mul(*dict.fromkeys(found))


def _cases(scope: Scope, node: Node, hint: Hint) -> Term:
    if not node.args or any(len(row.args) == 1 for row in node.args[:-1]):
        raise ReadError("`otherwise` is the last of the cases")
    *values, term = scope.alike([row.args[0] for row in node.args], hint)
    conditions = [scope.term(condition) for row in node.args for condition in row.args[1:]]
    if len(conditions) > len(values):
        term = make("only_if", term, conditions.pop())
    for value, condition in reversed(list(zip(values, conditions))):
        term = make("cases", value, condition, term)
    return term


RULES: dict[str, Rule] = {"condition": _condition, "cases": _cases}
