"""An answer as chains of links, with the student's labels and names resolved. Nothing is judged here."""

import re
from dataclasses import dataclass, field

from derive import terms
from derive.errors import DeriveError, ReadError, ShapeError
from derive.grading.task import EVIDENCE, POSTERIOR, Task
from derive.grading.typed import numbered, statements
from derive.reader import Node, Token, interpret, nodes, parse
from derive.reader.names import is_declared
from derive.reader.tree import POSTFIX, core, mentions
from derive.terms import Context, Term, head, shape

_DEFINING = ("=", ":=", r"\gets")
_HEADED = ("name", "call", "derivative", "apply", "optimum")


@dataclass
class Link:
    """`left = right`, or the value that opens a chain."""

    line: int
    tree: Node | None = None
    written: Term | None = None
    term: Term | None = None  # without the names that the student made up
    error: DeriveError | None = None
    is_equation: bool = False  # about the unknown, and not an identity

    @property
    def sides(self) -> tuple[Term, ...]:
        return terms.args(self.term)[:2] if head(self.term) in terms.CLAIMS else (self.term,)


@dataclass
class Chain:
    first: Node | None = None
    last: Node | None = None
    links: list[Link] = field(default_factory=list)


def is_label(tree: Node, context: Context) -> bool:
    """Whether a side only names what follows: `\\hat w`, `J(w)`, `\\nabla f`, but not `2 \\hat w`."""
    if tree.kind == "product" and len(tree.args) == 2 and tree.args[1].kind == "group":
        return tree.args[0].kind == "name" and not is_declared(context, tree.args[0].text)
    if core(tree).kind not in _HEADED or (tree.kind in POSTFIX and any(n.kind == "neg" for n in nodes(tree))):
        return False
    try:
        interpret(tree, context)
    except DeriveError as error:
        return isinstance(error, ReadError) and (core(tree).kind != "apply" or tree.kind == "apply")
    return False


def swapped(tree: Node, swaps: dict[Node, Node]) -> Node:
    return swaps.get(tree) or tree._replace(args=tuple(swapped(part, swaps) for part in tree.args))


def without_constant(tree: Node) -> Node:
    if tree.kind != "sum" or tree.args[-1].kind != "const":
        return tree
    return tree._replace(args=tree.args[:-1]) if len(tree.args) > 2 else tree.args[0]


class Reading:
    def __init__(self, answer: str, task: Task) -> None:
        self.task, self.scope = task, task.context.copy()
        self.chains: list[Chain] = []
        self.words: list[int] = []  # the lines with no formula
        self.own = Context()  # the student's definitions
        self.labels: dict[Node, Node] = {}
        for self.line, text in numbered(answer):
            try:
                found = list(statements(text, self.scope))
                self.words += [self.line] * (not found)
                for parts, signs in found:
                    self.add(parts, [sign.text for sign in signs])
            except DeriveError as error:
                self.chains.append(Chain(links=[Link(self.line, error=error)]))

    def add(self, parts: list[list[Token]], signs: list[str]) -> None:
        sides = self.resolved([parse(part, self.scope) for part in parts if part])
        before = self.chains[-1] if self.chains else Chain()
        if len(sides) < len(parts) - 1 or not parts[-1]:
            raise ReadError("a sign has nothing after it")
        if not parts[0] or (not signs and self.goes_on(before, sides[0])):
            sign, *signs = signs or ["="]
            if before.last is None:
                self.open(None, sides[0])
            else:
                self.extend(sign, sides[0])
        elif signs and self.is_name(sides[0], signs[0]):
            label, sign = sides.pop(0), signs.pop(0)
            self.name(label, sign, sides[0])
        elif signs:
            self.chains.append(Chain(sides[0], sides[0]))
        else:
            self.open(None, sides[0])
        for sign, side in zip(signs, sides[1:]):
            self.extend(sign, side)

    def resolved(self, sides: list[Node]) -> list[Node]:
        """The sides, with the usual ways to write the unknown, a free vector or a density made readable."""
        task, swaps = self.task, {}
        found = [node for side in sides for node in nodes(side)]
        for node in found:
            is_new = node.kind == "name" and not is_declared(task.context, node.text)
            if is_new and task.is_alias(node.text):
                # Beside the unknown itself, as in `L(w) >= L(w^*)`, it is the solution.
                name = task.context.unknowns[0].name
                if node in sides or not any(mentions(side, name) for side in sides):
                    swaps[node] = Node("name", (), name)
                else:
                    self.define(node.text, task.reference)
            elif is_new and task.is_family and node not in sides and re.fullmatch("[ukvz]", node.text):
                if not is_declared(self.scope, node.text):
                    self.scope.declare(terms.symbol(node.text, shape(task.like)))
            elif (
                node.kind == "call"
                and task.verb == "map"
                and node.args[0].text == "p"
                and is_label(node, self.scope)
            ):
                name = task.context.unknowns[0].name
                if not mentions(node, name) or node.args[1].args[0].text == name:
                    swaps[node] = Node("name", (), (POSTERIOR if mentions(node, name) else EVIDENCE).name)
            elif node.kind == "distribution" and head(task.reference) == "density" and node in sides:
                group, at = node.args[0], Node("name", (), task.reference.args[1].name)
                if "|" not in group.text and ";" not in group.text:
                    swaps[node] = node._replace(
                        args=(Node("group", (at, *group.args), "(|" + group.text[1:]),)
                    )
        return [swapped(side, swaps) for side in sides] if swaps else sides

    def link(self, tree: Node) -> Link:
        try:
            value = without_constant(tree)
            written = interpret(value, self.scope, shape(self.task.like), free_indices=True)
        except ShapeError as error:
            return Link(self.line, tree, error=error)
        return Link(self.line, tree, written, self.own.unfold(written))

    def open(self, label: Node | None, value: Node) -> Link:
        link = self.link(value)
        self.chains.append(Chain(label, None if link.error else value, [link]))
        return link

    def extend(self, sign: str, side: Node) -> None:
        chain = self.chains[-1]
        if chain.last is not None:
            chain.links.append(link := self.link(Node("chain", (chain.last, side), sign)))
            chain.last = chain.last if link.error else side

    def goes_on(self, chain: Chain, side: Node) -> bool:
        """Whether a line with no sign is the next form of the value before it."""
        before, value = chain.links[-1].term if chain.last else None, self.link(side).term
        if before is None or value is None or value in self.task.openings:
            return False
        left, *_, right = chain.links[-1].sides * 2
        is_equation = self.task.condition is not None and head(before) in terms.CLAIMS
        return shape(right) == shape(value) and not is_equation

    def is_name(self, side: Node, sign: str) -> bool:
        """A declared scalar or vector may name the answer too, unless the answer is in terms of it."""
        if sign == r"\gets" or (sign == r"\sim" and head(self.task.reference) == "density"):
            return True
        symbol = self.scope.symbols.get(core(side).text) if side.kind in ("name", "power") else None
        return symbol in self.task.spare if symbol is not None else is_label(side, self.scope)

    def name(self, label: Node, sign: str, value: Node) -> None:
        if label in self.labels:
            self.chains.append(Chain(label, self.labels[label]))
            return self.extend(sign, value)
        if sign not in (*_DEFINING, r"\sim", r"\propto", r"\consteq"):
            raise ReadError("the left side has a name that is not declared")
        term = self.open(label, value).term
        if term is None or sign not in _DEFINING or value != without_constant(value):
            return None
        self.labels[label] = value
        name, *group = label.args if label.kind == "product" else (label,)
        if name.kind == "name" and not is_declared(self.scope, name.text):
            parameters = tuple(interpret(part, self.scope) for g in group for part in g.args)
            if all(head(parameter) == "symbol" for parameter in parameters):
                self.define(name.text, term, parameters)
        return None

    def define(self, name: str, body: Term, parameters: tuple[Term, ...] = ()) -> None:
        for context in (self.scope, self.own):
            context.define(terms.symbol(name, shape(body)), body, parameters)
