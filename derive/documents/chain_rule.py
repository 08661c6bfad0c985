"""The chain rule for unknown functions, whose derivatives cancel like fractions."""

from derive.documents.differences import form
from derive.reader import Node
from derive.reader.syntax.tree import product, unbracketed
from derive.working.tree_tools import multiplicands, name, relation


def by_chain_rule(claim: Node) -> tuple[Node, tuple[str, ...]] | None:
    """The claim in differentials, if it sets a derivative to a product of others, and what that assumes."""
    left, right = map(unbracketed, claim.args)
    factors = list(map(unbracketed, multiplicands(right)))
    if claim.text != "=" or not factors[1:] or not all(map(_is_plain, (left, *factors))):
        return None
    between = ", ".join(form(x.args[1]) for x in factors if x.args[1] != left.args[1])
    whole = relation(_quotient(left), "=", product(list(map(_quotient, factors))))
    return whole, (f"`{form(left.args[1])}` acts only through `{between}`",)


def _is_plain(node: Node) -> bool:
    return node.kind == "derivative" and [x.kind in ("name", "index") for x in node.args] == [True, True]


def _quotient(derivative: Node) -> Node:
    return Node("fraction", tuple(name(f"change of {form(x)}") for x in derivative.args))
