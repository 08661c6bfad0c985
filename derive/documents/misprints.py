"""A side with one symbol changed, where the text itself shows that it may be misprinted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from derive.documents.definitions import Definitions, parameters_of
from derive.documents.densities import is_density
from derive.documents.differences import form
from derive.documents.divergences import reference
from derive.documents.event_algebra import with_atoms, with_other_operation
from derive.documents.lexicon import Lexicon
from derive.reader import Node
from derive.reader.syntax.tree import MINUS_ONE, ONE, product, unbracketed, with_arg
from derive.terms.names import GREEK
from derive.working.edits import edited, flipped, reindexed
from derive.working.tree_tools import group, of_kind, relation, renamed, symbols

NEW_CONSTANT = re.compile(r"[cCKZ](?:_\w+)?")


def for_strays(side: Node, other: Node, lexicon: Lexicon) -> Iterator[Node]:
    """For a symbol that the document has nowhere else."""
    for text in dict.fromkeys(symbols(side)):
        is_word = len(word := re.split(r"[_(^]", text)[0]) > 2 and word not in GREEK
        if not (is_word or NEW_CONSTANT.fullmatch(text)) and lexicon.is_stray(text):
            leaves = (leaf for leaf in _choices(side, other) if leaf.text not in (text, "0"))
            yield from (renamed(side, {text: leaf}) for leaf in leaves)


def for_intruders(side: Node, other: Node, definitions: Definitions) -> Iterator[Node]:
    """For a symbol that comes in at one place, where the step keeps the right one at others."""
    texts, before = symbols(side), symbols(other)
    new = [leaf for leaf in of_kind("name", side) if leaf.text in texts and leaf.text not in before]
    if len(new) == 1 and not NEW_CONSTANT.fullmatch(text := new[0].text) and not definitions.of(new[0]):
        for leaf in dict.fromkeys(of_kind("name", side)):
            is_estimate = text.startswith(leaf.text + "_") or leaf.text.startswith(text + "_")
            if leaf.text in before and not is_estimate and leaf.text.endswith("()") == text.endswith("()"):
                yield renamed(side, {text: leaf})


def in_twins(side: Node, other: Node) -> Iterator[Node]:
    """In one of the twins of `f(a) - f(a)` or `f(a) / f(a)`."""

    def like(leaf: Node) -> list[Node]:
        return [each for each in _choices(side, other) if each.kind == leaf.kind and each != leaf]

    def edit(node: Node) -> Iterator[Node]:
        if node.kind in ("fraction", "sum") or node.text == "/":
            first, *rest = (unbracketed(x.args[0] if x.kind == "neg" else x) for x in node.args)
            for at in (1, 0) if first.args and [form(first)] == list(map(form, rest)) else ():
                yield from (with_arg(node, at, new) for new in _retyped(node.args[at], like))

    return edited(side, edit)


def for_arguments(side: Node, before: Node | None) -> Iterator[Node]:
    """In the formula of `g(y)` that has no y."""
    for argument in parameters_of(before) if before and before.kind == "call" else ():
        if argument.kind == "name" and argument.text not in symbols(side):
            yield from (renamed(side, {text: argument}) for text in dict.fromkeys(symbols(side)))


def in_densities(side: Node, other: Node) -> Iterator[Node]:
    """One argument of a density for another, or its two sides of the bar exchanged."""
    listed = [x for call in of_kind("call", side, other) for x in call.args[1].args]
    items = dict.fromkeys([*listed, *of_kind("name", *(x for x in listed if x.kind in ("sum", "times")))])
    whole = relation(other, "=", side)
    has_events, has_weight = with_atoms(whole) != whole, reference(whole) is not None

    def edit(node: Node) -> Iterator[Node]:
        for at, old in enumerate(node.args[1].args if is_density(node) else ()):
            others = (new for new in items if new.kind == old.kind and new not in node.args[1].args)
            yield from (with_arg(node, 1, with_arg(node.args[1], at, new)) for new in others)
        yield from flipped(node)
        for at, factor in enumerate(node.args if node.kind == "product" else ()):
            if at and is_density(factor):  # it multiplies where it should divide
                yield Node("fraction", (product([*node.args[:at], *node.args[at + 1 :]]), factor))
        if is_density(node) and has_events:
            yield from with_other_operation(node)
        if is_density(node) and has_weight:  # the weight of a mean
            yield from (new for new in dict.fromkeys(of_kind("call", other)) if new.args[0] != node.args[0])
        if is_density(node) and node.args[1].text[1:] == "|":
            yield with_arg(node, 1, node.args[1]._replace(args=node.args[1].args[::-1]))

    return edited(side, edit)


def with_other_count(side: Node) -> Iterator[Node]:
    """One more or one fewer than a size, also in an exponent or the end of a sum."""

    def counts(leaf: Node) -> list[Node]:
        return [
            group(Node("sum", (leaf, step))) for step in (ONE, MINUS_ONE) if leaf.text in ("n", "N", "m", "T")
        ]

    return _retyped(side, counts)


def with_other_index(side: Node, other: Node) -> Iterator[Node]:
    """One subscript for another index of the step."""
    places = (x for member in of_kind("index", side, other) for x in member.args[1:])
    return edited(side, reindexed({x for x in places if x.kind == "name"}))


def for_gains(side: Node, other: Node) -> Iterator[Node]:
    """A symbol that the step loses, for one that it gains."""
    gained, lost = _leaves(side) - _leaves(other), _leaves(other) - _leaves(side)
    return _retyped(side, lambda leaf: list(lost) if leaf in gained else [])


def are_kin(first: str, second: str) -> bool:
    """Whether two symbols differ only in their scripts, accents or arguments."""
    return first != second and len({re.split(r"[_^(]", text)[0] for text in (first, second)}) == 1


def for_kin(side: Node, other: Node) -> Iterator[Node]:
    """One use of a symbol for another of the step that differs in a script or an accent."""
    names, kept = dict.fromkeys(of_kind("name", side, other)), Counter(symbols(side))

    def kin(leaf: Node) -> list[Node]:
        return [x for x in names if are_kin(x.text, leaf.text)] if kept[leaf.text] > 1 else []

    return (tree for tree in _retyped(side, kin) if not any(map(has_twins, of_kind("sum", tree))))


def has_twins(total: Node) -> bool:
    """As in `a - a`, which would make a whole term vanish."""
    terms = [form(x.args[0] if x.kind == "neg" else x) for x in total.args]
    return len(set(terms)) < len(terms)


def with_lost_plus(side: Node) -> Iterator[Node]:
    """A plus between two factors."""

    def edit(node: Node) -> Iterator[Node]:
        for at in range(1, len(node.args) if node.kind == "product" else 0):
            yield Node("sum", (product(list(node.args[:at])), product(list(node.args[at:]))))

    return edited(side, edit)


def _choices(side: Node, other: Node) -> list[Node]:
    """The symbols and numbers of a step, and first those that it loses."""
    return list(dict.fromkeys([*(_leaves(other) - _leaves(side)), *_leaves(other), *_leaves(side)]))


def _leaves(tree: Node) -> Counter[Node]:
    return Counter([*of_kind("name", tree), *of_kind("number", tree)])


def _retyped(node: Node, choices: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """Also in subscripts and arguments. The name of a function gives way only to another such."""
    if node.kind in ("name", "number"):
        yield from (new for new in choices(node) if new.text.endswith("()") == node.text.endswith("()"))
    for at, part in enumerate(node.args):
        yield from (with_arg(node, at, new) for new in _retyped(part, choices))
