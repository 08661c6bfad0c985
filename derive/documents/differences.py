"""Where the two sides of a step differ, as they are written."""

from collections.abc import Callable, Iterator

from derive.reader import Node, nodes
from derive.reader.syntax.tree import product, unbracketed
from derive.working.tree_tools import ZERO, group, has, mapped, name, spelled

# Two of these are equal only if their operands are, as a rule. Two traces or two norms may well be.
_ONE_TO_ONE = ("sum", "product", "times", "neg", "fraction", "big", "group", "transpose", "exp", "log")
_MARK = name("")


def form(node: Node) -> str:
    return spelled(unbracketed(node))


def _terms(node: Node) -> list[Node]:
    node = unbracketed(node)
    return [term for part in node.args for term in _terms(part)] if node.kind == "sum" else [node]


def _total(terms: list[Node]) -> Node:
    return Node("sum", tuple(terms)) if terms[1:] else terms[0] if terms else ZERO


def _cancelled(left: Node, right: Node) -> tuple[Node, Node] | None:
    """The sides without the terms that they share, or without the factors that both start or end with."""
    if "sum" in (left.kind, right.kind):
        old, new = [], _terms(right)
        for term in _terms(left):
            twin = next((other for other in new if form(other) == form(term)), None)
            new.remove(twin) if twin else old.append(term)
        return (_total(old), _total(new)) if len(old) < len(_terms(left)) else None
    if left.kind == right.kind == "product":
        old, new = list(left.args), list(right.args)
        for end in (0, -1):
            while old[1:] and new[1:] and form(old[end]) == form(new[end]):
                del old[end], new[end]
        return (product(old), product(new)) if len(old) < len(left.args) else None
    return None


def _operands(left: Node, right: Node) -> list[tuple[Node, Node]]:
    """The operands that differ, if the sides are built alike."""
    is_alike = (left.kind, left.text, len(left.args)) == (right.kind, right.text, len(right.args))
    return [(a, b) for a, b in zip(left.args, right.args) if is_alike and form(a) != form(b)]


def narrowed(left: Node, right: Node) -> Iterator[tuple[Node, Node, bool]]:
    """Ever smaller parts whose equality is enough for the sides', and whether it is also needed."""
    is_needed = True
    while True:
        left, right = unbracketed(left), unbracketed(right)
        pairs = [rest] if (rest := _cancelled(left, right)) else _operands(left, right)
        if len(pairs) != 1 or (not rest and left.kind in ("derivative", "at", "chain", "either", "index")):
            return
        is_needed &= bool(rest) or (left.text if left.kind == "apply" else left.kind) in _ONE_TO_ONE
        left, right = pairs[0]
        yield left, right, is_needed


def in_arguments(left: Node, right: Node) -> list[tuple[Node, Node]]:
    """The parts that differ, where the sides are built alike down to the arguments of their functions."""
    left, right = unbracketed(left), unbracketed(right)
    is_outside = has(left, "call") and left.kind in (*_ONE_TO_ONE, "call", "power")
    is_list = left.kind == "group"
    pairs = _operands(left, right) if is_outside or is_list else []
    if not pairs or (left.kind in ("call", "big") and any(a.kind == "name" for a, _ in pairs)):
        return [(left, right)]
    return [pair for each in pairs for pair in in_arguments(*each)]


def matches(
    left: Node, right: Node, may_stand: Callable[[Node, Node], bool]
) -> list[tuple[Node, Node]] | None:
    """Each symbol with the part that it must stand for, if the sides differ in nothing else."""
    left, right = unbracketed(left), unbracketed(right)
    for pair in (left, right), (right, left):
        if may_stand(*pair):
            return [pair]
    pairs = [rest] if (rest := _cancelled(left, right)) else _operands(left, right)
    found = [matches(*pair, may_stand) for pair in pairs]
    return [pair for each in found for pair in each or ()] if found and all(found) else None


def rewritten(tree: Node, old: Node, new: Node) -> Node:
    """The tree with `new` wherever `old` stands, also as a run of factors."""
    old = unbracketed(old)
    if spelled(tree) == spelled(old):
        return group(new)
    if form(old) not in spelled(tree) or (tree.kind in ("index", "derivative") and old.kind == "name"):
        return tree
    tree = mapped(tree, lambda part: rewritten(part, old, new))
    if tree.kind == old.kind == "product":
        factors, count = list(tree.args), len(old.args)
        for at in reversed(range(len(factors))):
            if list(map(form, factors[at : at + count])) == list(map(form, old.args)):
                factors[at : at + count] = [group(new)]
        return product(factors)
    return tree


def count(part: Node, tree: Node) -> int:
    return list(nodes(rewritten(tree, part, _MARK))).count(_MARK)
