"""Put a symbol in place of each part that has no known meaning, so that the algebra around it can be checked."""

from dataclasses import dataclass, field

from derive.documents.notation import INTEGRAL
from derive.documents.trees import (
    MOMENTS,
    ZERO,
    group,
    has,
    mapped,
    name,
    renamed,
    spelled,
    symbols,
    variable,
)
from derive.errors import DeriveError
from derive.reader import Node, interpret, nodes
from derive.reader.names import capitalised, is_declared
from derive.reader.tree import unbracketed
from derive.terms import Context


@dataclass
class Opaque:
    declared: Context
    whole: Node  # the formula that the parts stand in
    random: frozenset[str] = frozenset()  # if any, a moment is taken for any linear map of their functions
    parts: dict[str, Node] = field(default_factory=dict)  # by the symbol's name

    def of(self, node: Node, indices: tuple[str, ...] = ()) -> Node:
        if node.kind == "call" and node.args[0].text.startswith(INTEGRAL):
            body, moving = node.args[1].args[0], node.args[1].args[-1]
            return self._linear(node.args[0].text[:-2], self.of(body, indices), [variable(moving)])
        if (
            self.random
            and node.kind == "apply"
            and node.text == "expectation"
            and len(node.args[0].args) == 1
        ):
            return self._linear("E", self.of(node.args[0], indices), sorted(self.random))
        if self._is_opaque(node):
            if node.kind == "derivative" and (along := self._along_changes(node)):
                return self.of(along, indices)
            text = spelled(node)
            self.parts[text] = node
            used = [index for index in indices if any(part.text == index for part in nodes(node))]
            return Node("index", (name(text), *map(name, used[-2:]))) if used else name(text)
        inner = (*indices, node.args[1].text) if node.kind == "big" else indices
        return mapped(node, lambda part: self.of(part, inner))

    def _along_changes(self, node: Node) -> Node | None:
        """The chain rule for matrices that depend on the variable only by the formula's own `dK/dt`."""
        body, step = node.args[0], name("t°")
        if unbracketed(body).kind == "name" or has(body, "call", "derivative"):
            return None
        moves = {
            change.args[0].text: group(
                Node("sum", (change.args[0], Node("product", (step, self.of(change)))))
            )
            for change in nodes(self.whole)
            if change.kind == "derivative"
            and change.args[1:] == node.args[1:]
            and change.args[0].text[:1].isupper()
            and change.args[0].kind == "name"
        }
        if (moved := renamed(body, moves)) == body:
            return None
        return Node("at", (Node("derivative", (moved, step), "partial"), step, ZERO))

    def _linear(self, operator: str, body: Node, moving: list[str]) -> Node:
        """A linear map as a weight times the body at one point, which is all that linearity can tell apart."""
        weight = f"{operator} d{' '.join(moving)}"
        self.parts[weight] = name(weight)
        at_point = {text: name(text + "°") for text in moving}
        at_point |= {
            text: name(text + "°") for text, part in self.parts.items() if set(symbols(part)) & set(moving)
        }
        self.parts |= {new.text: self.parts[text] for text, new in at_point.items() if text in self.parts}
        return group(Node("product", (name(weight), group(renamed(body, at_point)))))

    def _is_opaque(self, node: Node) -> bool:
        if node.kind == "call":
            return not is_declared(self.declared, node.args[0].text) and not self._is_density(node)
        if node.kind == "apply" and node.text in MOMENTS:
            return bool(self.random) or ("|" in node.args[0].text and not self.declared.models)
        if (
            node.kind != "derivative"
            or node.args[1:] == (name("t°"),)
            or any(is_declared(self.declared, text) for text in symbols(node.args[0])[:1])
        ):
            return False
        # A body that does not show its variable, or hides it in a function, depends on it in an unknown way.
        shown = {capitalised(text) for text in symbols(node.args[0])}
        wanted = {capitalised(variable(part)) for part in node.args[1:] if variable(part)}
        hidden = [
            part
            for part in nodes(node.args[0])
            if part.kind in ("call", "derivative") and self._is_opaque(part)
        ]
        return (
            not wanted
            or not wanted <= shown
            or any(wanted & set(map(capitalised, symbols(part))) for part in hidden)
        )

    def _is_density(self, node: Node) -> bool:
        try:
            return (
                bool(self.declared.models) and interpret(node, self.declared.copy(), None, True) is not None
            )
        except DeriveError:
            return False
