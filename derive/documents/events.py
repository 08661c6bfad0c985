"""Probabilities of comparisons, such as `P(a < X \\le b)`."""

import re

from derive.documents.definitions import parameters_of
from derive.documents.densities import is_density, listed, parted
from derive.documents.differences import narrowed
from derive.reader import Node
from derive.reader.syntax.tree import ONE, unbracketed
from derive.working.tree_tools import group, mapped, name, of_kind, relation, symbols

_REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}


def _event(node: Node) -> Node | None:
    """The one comparison or equation whose probability this is."""
    own = parted(node.args[1])[0] if is_density(node) else []
    return own[0] if len(own) == 1 and own[0].kind == "chain" else None


def equivalence(claim: Node) -> Node | None:
    """That two events are the same, if the sides differ only in them."""
    if claim.text != "=" or not any(map(_event, of_kind("call", claim))):
        return None
    for left, right in (map(unbracketed, pair) for *pair, _ in narrowed(*claim.args)):
        if left.kind == right.kind == "chain":
            return Node("logic", (left, right), r"\iff")
    return None


def by_distribution_functions(claim: Node) -> tuple[Node, tuple[str, ...]]:
    """With `P(X \\le a)` for `F_X(a)`, for `1 - P(X > a)` and for the ends of an interval."""
    signs = dict[tuple[Node, Node], set[bool]]()
    assumes = []

    def below(variable: Node, end: Node, is_strict: bool, given: list[Node]) -> Node:
        signs.setdefault((variable, unbracketed(end)), set()).add(is_strict)
        event = relation(variable, r"\le", unbracketed(end))
        return Node("call", (name("P()"), listed([event], given)))

    def visit(node: Node) -> Node:
        points = parameters_of(node) if node.kind == "call" else ()
        if len(points) == 1 and (law := re.fullmatch(r"F_(\w)\(\)", node.args[0].text)):
            assumes.append(f"`F_{law[1]}` is the distribution function of `{law[1]}`")
            return below(name(law[1]), points[0], False, [])
        if not (event := _event(node)) or not set(order := event.text.split()) <= _REVERSED.keys():
            return mapped(node, visit)
        sides, given = event.args, parted(node.args[1])[1]
        if order[0] in (">", r"\ge"):
            sides, order = sides[::-1], [_REVERSED[sign] for sign in reversed(order)]
        if len(sides) > 3 or not set(order) <= {"<", r"\le"}:
            return node
        if len(sides) == 2 and _is_variable(sides[0], sides[1]):
            return below(sides[0], sides[1], order[0] == "<", given)
        whole = below(sides[1], sides[2], order[1] == "<", given) if sides[2:] else ONE
        return group(Node("sum", (whole, Node("neg", (below(sides[1], sides[0], order[0] != "<", given),)))))

    whole = visit(claim)
    assumes += ["no single value has a probability"] if any(len(each) > 1 for each in signs.values()) else []
    return whole, tuple(dict.fromkeys(assumes))


def _is_variable(side: Node, other: Node) -> bool:
    """Whether one side of a comparison is likelier to be the random one."""
    first, second = ((any(x[0].isupper() for x in symbols(tree)), symbols(tree)) for tree in (side, other))
    return first >= second
