"""What a document has defined so far, and how to write a formula without those names."""

from dataclasses import dataclass, field

from derive.documents.notation import INTEGRAL, SHOWN
from derive.documents.passages import Passage, Section
from derive.documents.trees import (
    CONSTANTS,
    MOMENTS,
    TWO,
    group,
    has,
    is_calculus,
    is_square_of_name,
    mapped,
    name,
    renamed,
    spelled,
    symbols,
    variable,
)
from derive.errors import LimitError
from derive.reader import Node, nodes
from derive.reader.tree import unbracketed

MAX_NODES = 3000
_DENSITIES = ("p()", "q()", "P()", "Pr()", "p")
_OBJECTIVES = frozenset({"f", "J", "L", "E", "ell", "L_cal"})
_NOISE = frozenset({"epsilon", "varepsilon", "E", "e", "u"})


@dataclass(frozen=True)
class Definition:
    subject: Node
    body: Node
    passage: Passage
    line: int


def _parameters(subject: Node) -> tuple[Node, ...]:
    """A density's arguments also say which density it is, so they are not parameters."""
    if subject.kind == "index":
        return subject.args[1:]
    if subject.kind != "call" or len(subject.args) < 2 or subject.args[0].text in _DENSITIES:
        return ()
    return () if "|" in subject.args[1].text else subject.args[1].args


def key(subject: Node) -> str:
    """What a definition is filed under. A bold small letter is not the plain one."""
    if is_square_of_name(subject):
        return subject.args[0].text
    if parameters := _parameters(subject):
        return f"{key(subject.args[0])}/{subject.kind}/{len(parameters)}"
    return spelled(subject) + "/bold" * (subject.font == "bold" and subject.text[:1].islower())


def subject_of(side: Node) -> Node | None:
    """The thing that an equation with this side could define."""
    side = unbracketed(side)
    if side.kind == "name" and side.text not in CONSTANTS and side.text[0] != "[" or is_square_of_name(side):
        return side
    if (
        side.kind in ("call", "index")
        and side.args[0].kind == "name"
        and not side.args[0].text.startswith(INTEGRAL)
    ):
        return side
    if side.kind == "differential" or (side.kind == "apply" and side.text in MOMENTS):
        is_plain = all(part.kind in ("name", "index", "group") for part in nodes(side.args[0]))
        return side if is_plain else None
    if side.kind == "derivative":
        return side if unbracketed(side.args[0]).kind in ("name", "call") else None
    inner = side.args[0] if side.kind == "neg" else side
    if inner.kind == "apply" and inner.text == "log" and unbracketed(inner.args[0]).kind == "call":
        return side
    return None


def _is_general(subject: Node) -> bool:
    """Whether its arguments are variables, as in `f(x, y)` but not `f(0)`."""
    return all(part.kind == "name" or is_square_of_name(part) for part in _parameters(subject))


@dataclass
class Definitions:
    known: dict[str, Definition] = field(default_factory=dict)
    shown: list[Node] = field(default_factory=list)  # the displayed functions

    def define(self, subject: Node, body: Node, passage: Passage, line: int) -> None:
        if _is_general(subject) and not any(
            key(node) == key(subject) for node in nodes(body) if node.kind == subject.kind
        ):
            self.known[key(subject)] = Definition(subject, body, passage, line)
            if subject.kind in ("neg", "apply") and has(subject, "log"):
                value = Node("neg", (group(body),)) if subject.kind == "neg" else body
                function = next(node for node in nodes(subject) if node.kind == "call")
                self.define(function, Node("apply", (Node("group", (value,), "("),), "exp"), passage, line)
            if subject.kind == "call" and _parameters(subject):
                self.known[subject.args[0].text] = self.known[key(subject)]

    def of(self, subject: Node) -> Definition | None:
        return self.known.get(key(subject))

    def incidental(self, claim: Node, passage: Passage) -> frozenset[str]:
        """The defined names that a claim more likely uses as plain data, such as y after `y = X w + e`."""
        found, trees = set(), [claim]
        for tree in trees:
            present = set(symbols(tree))
            for node in nodes(tree):
                if node.kind == "index" and self.of(node.args[0]) and node.args[0].kind == "name":
                    found.add(key(node.args[0]))
                if node.kind in ("name", "call") and (definition := self.of(node)):
                    parts = set(symbols(definition.body))
                    is_beside_parts = len(parts) > 1 and parts <= present and is_calculus(claim)
                    is_model = (
                        any(part.text in _NOISE for part in definition.body.args[-1:]) or is_beside_parts
                    )
                    is_aside = definition.passage.section is not passage.section and node.text.islower()
                    if (
                        node.kind == "name"
                        and "_" not in node.text
                        and (is_model or is_aside or node.text == "y")
                    ):
                        found.add(key(node))
                    elif definition.body not in trees:
                        trees.append(definition.body)
        return frozenset(found)


@dataclass
class Unfolding:
    definitions: Definitions
    section: Section
    used: list[Definition] = field(default_factory=list)
    work: int = 0

    def whole(self, tree: Node, kept: frozenset[str]) -> Node:
        self.work = 0
        return self.of(tree, kept)

    def of(self, node: Node, kept: frozenset[str] = frozenset()) -> Node:
        self.work += 1
        if self.work > MAX_NODES:
            raise LimitError(f"with its definitions written out, this has more than {MAX_NODES:,} parts")
        if (body := self._defined(node, kept)) is not None:
            return group(body)
        if node.kind == "derivative":
            return self._derivative(node, kept)
        if node.kind in ("optimum", "big", "at"):
            kept |= {key(part) for part in nodes(node.args[1])}
        if node.kind == "call":
            return node._replace(args=(node.args[0], *(self.of(part, kept) for part in node.args[1:])))
        return mapped(node, lambda part: self.of(part, kept))

    def _defined(self, node: Node, kept: frozenset[str]) -> Node | None:
        if subject_of(node) is None:
            return None
        known, filed = self.definitions.known, key(node)
        if node.kind == "name" and filed not in known and filed not in kept:
            filed = node.text + "()"  # the f of `\partial f / \partial x`
        if node.kind == "call" and filed not in known and "'" in filed and len(node.args[1].args) == 1:
            plain = node._replace(args=(name(node.args[0].text.replace("'", "", 1)), node.args[1]))
            point = node.args[1].args[0]
            if self.definitions.of(plain) and point.kind == "name":
                return self.of(Node("derivative", (plain, point), "partial"), kept)
        definition = known.get(filed)
        if (
            definition is None
            or filed in kept
            or (node.kind == "power" and definition.subject.kind != "power")
        ):
            return None
        if (
            node.kind == "name"
            and definition.subject.kind == "call"
            and definition.passage.section is not self.section
            and node.text not in _OBJECTIVES
        ):
            return None
        self.used.append(definition)
        parameters = _parameters(definition.subject) if node.kind != "name" else ()
        body = self.of(definition.body, kept | {filed, *map(key, parameters)})
        if node.kind == "name" and definition.subject.kind == "power":
            return Node("root", (body, TWO))
        return renamed(body, dict(_bindings(parameters, [self.of(part, kept) for part in _parameters(node)])))

    def _derivative(self, node: Node, kept: frozenset[str]) -> Node:
        """Differentiate with the variable free, and only then put in its value."""
        body, *variables = node.args
        if body.text == SHOWN:
            body = next(
                (tree for tree in self.definitions.shown[:-4:-1] if variable(variables[0]) in symbols(tree)),
                body,
            )
        inner, points = unbracketed(body), []
        definition = self.definitions.of(inner) if inner.kind == "call" else None
        parameters = _parameters(definition.subject if definition else inner) if inner.kind == "call" else ()
        if (
            not variables
            and len(parameters) > 1
            and definition
            and node.text == "nabla"
            and _is_general(inner)
        ):
            return Node(
                "group",
                tuple(self.of(Node("derivative", (body, part), "partial"), kept) for part in parameters),
                "[" + "," * (len(parameters) - 1),
            )
        variables = variables or list(parameters[: len(parameters) == 1])
        names = [variable(part) for part in variables]
        if definition and parameters:
            values = list(_parameters(inner))
            for at, parameter in enumerate(parameters):
                if variable(parameter) in names and (
                    variable(parameter) not in symbols(values[at]) or len(node.args) == 1
                ):
                    points += [
                        (text, value)
                        for text, value in _bindings([parameter], [values[at]])
                        if value.text != text
                    ]
                    values[at] = parameter
            body = inner._replace(args=(inner.args[0], inner.args[1]._replace(args=tuple(values))))
        free = {key(part) for written in variables for part in nodes(written) if part.kind == "name"}
        result = node._replace(args=(self.of(body, kept | free), *variables))
        for written in variables:
            part = next((part for part in nodes(written) if part.kind == "name"), written)
            points += [(part.text, part)] * (part.text not in dict(points) and self.of(part, kept) != part)
        for text, value in points:
            result = Node("at", (result, name(text), self.of(value, kept)))
        return result


def _bindings(parameters: "list[Node] | tuple[Node, ...]", values: list[Node]) -> list[tuple[str, Node]]:
    pairs = []
    for parameter, value in zip(parameters, values):
        if parameter.kind == "power":
            value = value.args[0] if is_square_of_name(value) else Node("root", (value, TWO))
        pairs.append((variable(parameter) or parameter.text, group(value)))
    return pairs
