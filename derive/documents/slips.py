"""Each formula that is one slip of the pen away from a given one."""

from collections.abc import Iterator

from derive.documents.trees import MINUS_ONE, TWO, group, spelled
from derive.reader import Node
from derive.reader.tree import product

_NOT_VALUES = ("index", "sized", "call")


def _changes(node: Node, is_term: bool) -> Iterator[tuple[int, str, Node]]:
    kind, parts = node.kind, node.args
    if kind == "neg" or is_term:
        yield 0, "change the sign of `{}`", parts[0] if kind == "neg" else Node("neg", (node,))
    if kind == "transpose":
        yield 1, "drop the transpose of `{}`", parts[0]
    elif kind == "power" and parts[1] == MINUS_ONE:
        yield 2, "drop the inverse of `{}`", parts[0]
    if kind in ("name", "index") or (kind == "group" and node.text == "("):
        yield 1, "transpose `{}`", Node("transpose", (node,), "T")
        yield 2, "invert `{}`", Node("power", (node, MINUS_ONE))
    if kind == "product":
        for at in range(len(parts) - 1):
            yield (
                3,
                "change the order of the factors of `{}`",
                product([*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]]),
            )
        if len(parts) == 3:
            yield 3, "reverse the factors of `{}`", product(parts[::-1])
    if is_term:
        yield 4, "double `{}`", product([TWO, group(node)])
        yield 4, "halve `{}`", Node("fraction", (node, TWO))


def _everywhere(node: Node, is_term: bool) -> Iterator[tuple[int, str, Node, Node]]:
    for rank, mend, changed in _changes(node, is_term):
        yield rank, mend, node, changed
    # A derivative's variable and a sum's range are not part of the value.
    count = (
        0
        if node.kind in _NOT_VALUES
        else 1
        if node.kind in ("derivative", "big", "optimum", "apply", "norm", "either")
        else None
    )
    for at, part in enumerate(node.args[:count]):
        if node.kind == "power" and at and part.kind != "sum" and node.args[0].text != "e":
            continue
        starts_term = node.kind == "sum" or (part.kind != "sum" and (node.kind, at) == ("power", 1))
        starts_term = starts_term or (node.kind == "group" and part.kind in ("product", "fraction", "times"))
        for rank, mend, place, changed in _everywhere(part, starts_term):
            if part.kind != "group" or node.kind not in ("apply", "distribution") or changed.kind == "group":
                yield rank, mend, place, node._replace(args=(*node.args[:at], changed, *node.args[at + 1 :]))


def slips(tree: Node) -> list[tuple[str, Node]]:
    """The likeliest first, each with the words for its mend."""
    found = sorted(_everywhere(tree, tree.kind != "distribution"), key=lambda slip: slip[0])
    return [(mend.format(spelled(place)), changed) for _, mend, place, changed in found]
