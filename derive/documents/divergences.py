"""Divergences, integrals of densities and means, all as means under one density."""

from derive.documents.densities import is_density, parted
from derive.documents.differences import form
from derive.reader import Node
from derive.reader.syntax.tree import product, unbracketed
from derive.working.tree_tools import applied, group, has, mapped, of_kind, symbols


def _own(density: Node) -> list[str]:
    return [form(x) for x in parted(density.args[1])[0]]


def _compared(node: Node) -> list[Node]:
    """The two densities of a divergence."""
    is_divergence = (node.kind, node.text) == ("apply", "divergence")
    pair = [unbracketed(x) for x in node.args[0].args] if is_divergence else []
    return pair if len(pair) == 2 and is_density(pair[0]) and has(pair[1], "call") else []


def _is_over(node: Node, density: Node) -> bool:
    """Whether a sum or an integral runs over all values of a density's one variable."""
    if node.kind != "integral" or node.text.startswith(("lim", "|")) or _own(density) != [form(node.args[1])]:
        return False
    return node.text == "sum" or all(has(end, "infinity") for end in node.args[2:])


def reference(claim: Node) -> Node | None:
    """The density under which a claim with a divergence, or with both means and integrals, takes means."""
    if not has(claim, "call"):
        return None
    densities, means = list(filter(is_density, of_kind("call", claim))), of_kind("apply", claim)
    marks = {tuple(symbols(*x.args[1:])) for x in means if x.text == "expectation"}
    found = [pair[0] for x in means if (pair := _compared(x))]
    if (marks or claim.text in (r"\le", r"\ge")) and has(claim, "log"):
        found += [x for x in densities if any(_is_over(whole, x) for whole in of_kind("integral", claim))]
    letters = {text for mark in marks for text in mark}.intersection("pqPQ")
    found = [x for x in found if letters <= {x.args[0].text[0]}]
    return found[0] if found and len(marks - {()}) <= 1 else None


def under(node: Node, law: Node) -> Node:
    """`\\int h dz` as `E[h / q]`, and a divergence by its definition."""
    if (pair := _compared(node)) and _own(pair[0]) == _own(law):
        body = product([pair[0], applied("log", Node("fraction", tuple(pair)))])
    elif _is_over(node, law):
        body = under(node.args[0], law)
    elif (node.kind, node.text) == ("apply", "expectation"):
        return node._replace(args=(under(node.args[0], law),))
    else:
        return mapped(node, lambda part: under(part, law))
    factors = [*body.args] if body.kind == "product" else [body]
    if law in factors and factors[1:]:
        factors.remove(law)
        return applied("expectation", product(factors))
    return applied("expectation", Node("fraction", (group(body), law)))
