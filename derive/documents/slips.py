"""Each formula that is one slip of the pen away from a given one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from derive.documents.trees import MINUS_ONE, TWO, group, spelled
from derive.reader import Node, nodes
from derive.reader.tree import product
from derive.terms import Context, has, shape

# How unlikely a slip is, the words for its mend, and the mended tree.
Slip: TypeAlias = tuple[int, str, Node]
# How many of a node's first operands are values. A derivative's variable or a sum's range is not.
_VALUES = dict.fromkeys(["index", "sized", "call"], 0)
_VALUES |= dict.fromkeys(["derivative", "big", "optimum", "apply", "norm", "either", "root"], 1)


@dataclass
class Slips:
    other: Node  # the other side of the step: what was copied from there has no slip inside it
    context: Context
    is_misfit: bool  # only a transpose or a change of order can mend shapes
    has_fixed_scale: bool

    def of(self, tree: Node) -> Iterator[tuple[str, Node]]:
        """The likeliest first."""
        self._copied = set(nodes(self.other))
        found = self._within(tree, tree.kind != "distribution", self.has_fixed_scale)
        for rank, mend, mended in sorted(found, key=lambda slip: slip[0]):
            if rank in (1, 3) or not self.is_misfit:
                yield mend, mended

    def _within(self, node: Node, is_term: bool, may_scale: bool = True) -> Iterator[Slip]:
        text = spelled(node)
        yield from (
            (rank, mend.format(text), new)
            for rank, mend, new in self._at(node, is_term)
            if may_scale or rank < 4
        )
        for at, part in enumerate(() if node in self._copied else node.args[: _VALUES.get(node.kind)]):
            is_exponent = node.kind == "power" and at == 1
            if is_exponent and part == MINUS_ONE:
                continue
            if part.kind == "group" and node.kind in ("apply", "distribution"):
                inner = (slip for slip in self._within(part, False) if slip[2].kind == "group")
            else:
                is_whole = is_exponent or (node.kind == "group" and part.kind != "name")
                inner = self._within(
                    part, node.kind == "sum" or is_whole, node.kind == "sum" or self.has_fixed_scale
                )
            for rank, mend, new in inner:
                yield rank, mend, node._replace(args=(*node.args[:at], new, *node.args[at + 1 :]))

    def _at(self, node: Node, is_term: bool) -> Iterator[Slip]:
        kind, parts = node.kind, node.args
        term = self.context.symbols.get(node.text) if kind == "name" else None
        if kind == "neg" or is_term:
            yield 0, "change the sign of `{}`", parts[0] if kind == "neg" else Node("neg", (node,))
        if kind == "transpose":
            yield 1, "drop the transpose of `{}`", parts[0]
        if kind == "power" and parts[1] == MINUS_ONE:
            yield 2, "drop the inverse of `{}`", parts[0]
        if kind in ("name", "index") or (kind == "group" and len(parts) == 1):
            if term is None or (term.is_Matrix and not has("symmetric", term, self.context)):
                yield 1, "transpose `{}`", Node("transpose", (node,), "T")
            is_label = (parts[0] if kind == "index" else node).text[
                :1
            ] in "yts"  # may be ±1, and so its own inverse
            if not is_label and (term is None or len(set(shape(term))) == 1):
                yield 2, "invert `{}`", Node("power", (node, MINUS_ONE))
        if kind == "product":
            for at in range(len(parts) - 1):
                swapped = product([*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]])
                yield 3, "change the order of the factors of `{}`", swapped
            if len(parts) > 2:
                yield 3, "reverse the factors of `{}`", product(parts[::-1])
        if is_term:
            yield 4, "double `{}`", product([TWO, group(node)])
            yield 4, "halve `{}`", Node("fraction", (node, TWO))
