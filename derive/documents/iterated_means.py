"""Conditional moments are opaque to the judge, so their laws are applied to the tree."""

import re

from derive.documents.densities import listed, parted
from derive.reader import Node
from derive.reader.syntax.tree import TWO, factors_of, product, unbracketed
from derive.working.tree_tools import group, has, is_moment, mapped, of_kind, symbols


def moment(kind: str, values: list[Node], given: list[Node], *marks: Node) -> Node:
    return Node("apply", (listed(values, given), *marks), kind)


def conditional_moments(*trees: Node) -> list[Node]:
    return [node for node in of_kind("apply", *trees) if is_moment(node) and parted(node.args[0])[1]]


def with_laws_of_conditioning(tree: Node) -> Node:
    """With linearity, what is known taken out, and the tower rule."""
    if not (found := conditional_moments(tree)):
        return tree
    is_scalar = not has(tree, "transpose") and not any(x.font == "bold" for x in of_kind("name", tree))

    def visit(node: Node) -> Node:
        node = mapped(node, visit)
        if not is_moment(node) or not conditional_moments(node):
            return node
        (values, given), marks = parted(node.args[0]), node.args[1:]
        if node.text == "expectation":
            return _mean(values[0], given, marks) if not values[1:] else node
        if not is_scalar or all(x.text != "covariance" for x in found) or len(values) > 2:
            return node
        joint = Node("power", (values[0], TWO)) if not values[1:] else product([*map(group, values)])
        means = product([group(_mean(x, given, marks)) for x in (values[0], values[-1])])
        return group(Node("sum", (_mean(joint, given, marks), Node("neg", (means,)))))

    return visit(tree)


def _mean(value: Node, given: list[Node], marks: tuple[Node, ...]) -> Node:
    value = unbracketed(value)
    if value.kind in ("sum", "neg"):
        return group(mapped(value, lambda part: _mean(part, given, marks)))
    factors = [*factors_of(value)]
    if len(factors) == 2 and factors[0] == factors[1]:
        factors = [Node("power", (unbracketed(factors[0]), TWO))]
    for at, inner in enumerate(map(unbracketed, factors)):
        if (inner.kind, inner.text) == ("apply", "expectation") and inner.args[1:] in ((), marks):
            (body, *more), finer = parted(inner.args[0])
            others = [*factors[:at], *factors[at + 1 :]]
            is_finer = set(given) <= set(finer) and all(x in given or not has(x, "chain") for x in finer)
            if finer and is_finer and not more and all(_is_known(x, finer) for x in others):
                return _mean(
                    product(
                        [
                            *factors[:at],
                            *factors_of(group(body) if others and body.kind == "sum" else body),
                            *factors[at + 1 :],
                        ]
                    ),
                    given,
                    marks,
                )
    before, after = list[Node](), list[Node]()
    while given and factors and _is_known(factors[0], given):
        before.append(factors.pop(0))
    while given and factors and _is_known(factors[-1], given):
        after.insert(0, factors.pop())
    rest = [moment("expectation", [product(factors)], given, *marks)] if factors else []
    return product([*before, *rest, *after])


def _is_known(factor: Node, given: list[Node]) -> bool:
    """Whether what is given fixes a factor."""
    if (factor := unbracketed(factor)) in given or factor.kind == "number":
        return True
    if is_moment(factor):
        return set(parted(factor.args[0])[1]) <= set(given)
    if factor.kind == "call":  # an estimate `\hat f(X)` or a potential outcome `Y(D)` is random itself
        is_fixed = re.fullmatch(r"[a-z]+(?:_\w)?\(\)", factor.args[0].text) and symbols(*factor.args[1:])
        return bool(is_fixed) and _is_known(factor.args[1], given)
    return factor.kind != "index" and bool(factor.args) and all(_is_known(x, given) for x in factor.args)
