"""An equation in `x_t` or `x_i` holds for the other members of the family too."""

import re
from collections.abc import Iterator

from derive.documents.arithmetic import number
from derive.reader import Node, nodes
from derive.reader.syntax.tree import core
from derive.working.tree_tools import bound, is_moment, mapped, name, spelled

_MEMBER = re.compile(r"(.+_)([ijknt]) ?([-+] ?\w+)?")


def _scripted(tree: Node) -> dict[str, tuple[str, str, str]]:
    """Each member, with its family, its index and what is added to that."""
    texts = (
        spelled(x) for x in nodes(tree) if x.kind == "name" or (x.kind == "index" and core(x) is x.args[0])
    )
    found = (match for text in texts if (match := _MEMBER.fullmatch(text)))
    return {x[0]: (x[1], x[2], (x[3] or "").replace(" ", "")) for x in found}


def instances(equation: Node, claim: Node) -> Iterator[Node]:
    """The equation for each other member of its left side's family that a claim has."""
    members, wanted = _scripted(equation.args[0]), _scripted(claim)
    if (
        len(members) != 1
        or bound(equation)
        or not (_scripted(equation.args[1]) or is_moment(equation.args[0]))
    ):
        return  # `x_t = y` may be about one t
    ((family, index, shift),) = members.values()
    for other, letter, new in wanted.values():
        steps = [shift, new, *(each[2] for each in _scripted(equation).values())]
        if (
            other == family
            and letter == index
            and new != shift
            and all(re.fullmatch(r"(?:[-+]\d+)?", x) for x in steps)
        ):
            yield _moved(equation, index, int(new or 0) - int(shift or 0))


def _moved(node: Node, index: str, step: int) -> Node:
    if node.kind == "name" and (found := _MEMBER.fullmatch(node.text)) and found[2] == index:
        count = int(found[3] or 0) + step
        return node._replace(text=f"{found[1]}{index}" + (f"{count:+}" if count else ""))
    if (
        node.kind == "index"
        and len(node.args) == 2
        and (found := re.fullmatch(rf"{index}( [-+] \d+)?", spelled(node.args[1])))
    ):
        return node._replace(
            args=(node.args[0], _plus(index, int((found[1] or "0").replace(" ", "")) + step))
        )
    if node.kind == "name" and node.text == index:
        return Node("group", (_plus(index, step),), "(")
    return mapped(node, lambda part: _moved(part, index, step))


def _plus(index: str, count: int) -> Node:
    letter, step = name(index), number(abs(count))
    return Node("sum", (letter, step if count > 0 else Node("neg", (step,)))) if count else letter
