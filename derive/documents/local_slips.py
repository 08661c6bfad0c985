"""Mends at one place, of a symbol that the side has at others.

A condition that nobody stated, such as `c = 1` or `a = b`, would have changed every place alike.
"""

from collections.abc import Iterator

from derive.reader import Node
from derive.reader.syntax.tree import core, factors_of, product, with_arg
from derive.working.edits import edited
from derive.working.tree_tools import bound, letters, of_kind, size, symbols

_LARGEST_FACTOR = 5  # nodes


def with_missing_factor(side: Node, other: Node, is_scalar: bool) -> Iterator[Node]:
    """One term with a factor that other terms of the step have."""
    own, found = set(symbols(side)), (x for whole in of_kind("product", other, side) for x in whole.args)
    small = (x for x in found if size(x) <= _LARGEST_FACTOR and core(x).kind != "group")
    factors = dict.fromkeys(x for x in small if set() < set(symbols(x)) <= own)

    def edit(total: Node) -> Iterator[Node]:
        for at, term in enumerate(total.args if total.kind == "sum" else ()):
            parts = factors_of(term.args[0] if term.kind == "neg" else term)
            # `P P` may be `P`, and `y y` may be `y` or 1.
            for factor in (x for x in factors if core(x) not in map(core, parts)):
                for gap in range(1 if is_scalar else len(parts) + 1):
                    longer = product([*parts[:gap], factor, *parts[gap:]])
                    yield with_arg(total, at, with_arg(term, 0, longer) if term.kind == "neg" else longer)

    return edited(side, edit)


def with_other_symbol(side: Node, other: Node) -> Iterator[Node]:
    """One use of a symbol for another, where the side keeps both elsewhere."""
    ends = (end for total in of_kind("big", side, other) for end in total.args[2:])
    places = bound(side, other).union(
        *map(letters, ends), *(letters(x) for member in of_kind("index", side) for x in member.args[1:])
    )
    texts, before = symbols(side), symbols(other)
    names = dict.fromkeys(x for x in of_kind("name", side) if x.text in before and x.text not in places)
    values = [x for x in names if not x.text.endswith("()")]

    def edit(node: Node) -> Iterator[Node]:
        whole = node.args[0] if node.kind == "index" else node
        for new in values if whole in values and texts.count(whole.text) > 1 else ():
            if new != whole and (node is whole or any(x.args[:1] == (new,) for x in of_kind("index", side))):
                yield new if node is whole else with_arg(node, 0, new)

    return edited(side, edit)
