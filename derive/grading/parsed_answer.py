"""An answer as chains `a = b = c`, with the student's own names resolved. Nothing is judged here."""

from dataclasses import dataclass, field
from typing import Literal

from derive import terms
from derive.errors import DeriveError, ReadError, ShapeError
from derive.grading.answer_text import OPERATION, STEPS, Statement, numbered, statements
from derive.grading.edits import swapped
from derive.grading.task import EVIDENCE, POSTERIOR, SOLUTION, Task
from derive.judge import Verdict
from derive.operations import CLAIMS
from derive.reader import Node, UndeclaredError, interpret, nodes, parse
from derive.reader.syntax.names import is_declared
from derive.reader.syntax.tree import TWO, factors_of, mentions
from derive.terms import Context, Term, contains, head, links, shape
from derive.terms.declarations import Definition

_DEFINING = ("=", ":=", r"\gets")


@dataclass(eq=False)
class Link:
    """`left = right`, or the value that opens a chain."""

    line: int
    tree: Node = Node("unread")
    written: Term = None
    term: Term = None  # without the names that the student made up
    error: DeriveError | None = None
    is_equation: bool = False  # about the unknown, and not an identity
    status: Literal["right", "wrong", "follows", "unknown"] = "right"
    verdict: Verdict = Verdict("proved", "This only names a value.")

    @property
    def word(self) -> str:
        """The status as it is shown. A value on its own claims nothing."""
        return "noted" if self.status == "right" and self.tree.kind != "chain" else self.status

    @property
    def sides(self) -> tuple[Term, ...]:
        return terms.args(self.term)[:2] if head(self.term) in CLAIMS else (self.term,)


@dataclass
class LinkChain:
    first: Node | None = None
    last: Node | None = None  # the latest side that could be read
    links: list[Link] = field(default_factory=list)
    is_loose: bool = False  # a constant was left out on the way


def is_label(tree: Node, context: Context) -> bool:
    """Whether a side only names what follows: `\\hat w`, `J(w)`, `\\nabla f`, but not `2 \\hat w`."""
    if tree.kind == "product":
        name, parameters = _signature(tree)
        return all(part.kind == "name" for part in (*name, *parameters)) and not any(
            is_declared(context, part.text) or part.text in ("I", "pi") or OPERATION.match(part.text)
            for part in name
        )
    if tree.kind == "either" and tree.args[0].kind == "apply":  # `\log L(w)`
        return all(is_label(reading, context) for reading in tree.args[0].args[0].args)
    is_marked = tree.kind == "power" and (tree.args[1] == TWO or tree.args[1].kind in ("name", "product"))
    if is_marked or tree.kind in ("name", "index", "call", "derivative", "apply", "optimum"):
        try:
            term = interpret(tree, context.copy(), free_indices=tree.kind == "index")
        except DeriveError as error:
            return isinstance(error, ReadError)
        return contains(term, "integral") and all(
            node.kind != "integral" for node in nodes(tree)
        )  # `p(w | y)`
    return False


def _signature(label: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The letters of a name, and its parameters."""
    *letters, last = parts = factors_of(label)
    return (tuple(letters), last.args) if letters and last.kind == "group" else (parts, ())


def _name_of(label: Node | None) -> str:
    """What a label defines, if anything: `RSS`, the J of `J(w)`, the p of `p_i`."""
    letters = _signature(label.args[0] if label.kind == "index" else label)[0] if label else ()
    return "".join(part.text for part in letters if part.kind == "name")


def without_constant(tree: Node) -> Node:
    if tree.kind != "sum" or tree.args[-1].kind != "const":
        return tree
    return tree._replace(args=tree.args[:-1]) if len(tree.args) > 2 else tree.args[0]


class ParsedAnswer:
    def __init__(self, answer: str, task: Task) -> None:
        self.task, self.scope, self.own = task, task.context.copy(), Context()
        self.chains: list[LinkChain] = []
        self.labels: dict[Node, Node] = {}
        self.has_words = False
        for self.line, text in numbered(answer):
            try:
                found = list(statements(text, self.scope))
                self.has_words |= not found
                self.add_all(found)
            except DeriveError as error:
                self.chains.append(LinkChain(links=[Link(self.line, error=error)]))
        STEPS.check(len(self.links))

    @property
    def links(self) -> list[Link]:
        return sorted((link for chain in self.chains for link in chain.links), key=lambda link: link.line)

    def add_all(self, found: list[Statement]) -> None:
        """A name may be used on its line before it is defined: `H = X^T S X, S = ...`."""
        above = self.chains[-1:]
        for rounds_left in (2, 1, 0):
            waiting, found = found, []
            for statement in waiting:
                if not statement[0][0]:  # `= ...` goes on from the line above, past any definitions
                    self.chains.sort(key=lambda chain: any(chain is other for other in above))
                count = len(self.chains)
                try:
                    self.add(statement)
                except UndeclaredError:
                    if not rounds_left or len(waiting) == 1:
                        raise
                    del self.chains[count:]
                    found.append(statement)

    def add(self, statement: Statement) -> None:
        parts, signs = statement[0], [sign.text for sign in statement[1]]
        if not all(parts[1:]):
            raise ReadError("a sign has nothing after it")
        sides = [parse(part, self.scope) for part in parts if part]
        if swaps := {node: new for side in sides for node in nodes(side) if (new := self.meant(node, sides))}:
            sides = [swapped(side, swaps) for side in sides]
        before = self.chains[-1] if self.chains else LinkChain()
        if before.last and (not parts[0] or (not signs and self.goes_on(before, sides[0]))):
            self.extend(signs.pop(0) if signs else "=", sides[0])
        elif not parts[0] or not signs:
            self.open(None, signs.pop(0) if signs else "=", sides[0])
        elif self.is_name(sides[0], signs[0]):
            self.name(sides.pop(0), signs.pop(0), sides[0])
        else:
            self.chains.append(LinkChain(sides[0], sides[0]))
        for sign, side in zip(signs, sides[1:]):
            self.extend(sign, side)

    def meant(self, node: Node, sides: list[Node]) -> Node | None:
        """What students mean by `\\hat w`, `+ C`, a free vector, `p(w | y)` or a bare `N(m, S)`."""
        task = self.task
        unknown = task.context.unknowns[0].name if task.context.unknowns else ""
        is_function = (
            sides[0].kind == "product" and sides[0].args[0] is node and is_label(sides[0], self.scope)
        )
        if node.kind == "name" and (alias := task.alias_of(node.text)) and not is_function:
            is_beside = node not in sides and any(mentions(side, unknown) for side in sides)
            is_solution = is_beside and task.context.unknowns == [task.unknown]  # as in `L(w) >= L(w^*)`
            return Node("name", (), SOLUTION if is_solution else alias)
        if node.kind == "name" and not is_declared(self.scope, node.text):
            if node.text in "Cc" and any(side.kind == "sum" and side.args[-1] == node for side in sides):
                return Node("const")
            if node.text in "ukvz" and task.is_family and node != sides[0]:
                self.scope.declare(terms.symbol(node.text, shape(task.like)))
        elif node.kind == "call" and task.verb == "map" and is_label(node, self.scope):
            if node.args[1].args[0].text == unknown or not mentions(node, unknown):
                return Node("name", (), POSTERIOR if mentions(node, unknown) else EVIDENCE)
        elif node.kind == "distribution" and head(task.reference) == "density":
            group, point = node.args[0], Node("name", (), task.reference.args[1].name)
            if group.text[1:2] in ",":
                return node._replace(args=(Node("group", (point, *group.args), "(|" + group.text[1:]),))
        return None

    def link(self, tree: Node) -> Link:
        try:
            written = interpret(without_constant(tree), self.scope, shape(self.task.like), free_indices=True)
        except ShapeError as error:
            return Link(self.line, tree, error=error)
        if head(written) in CLAIMS and tree.kind != "chain":
            raise ReadError("a relation stands in brackets; leave them out")
        return Link(self.line, tree, written, self.own.unfold(written))

    def open(self, label: Node | None, sign: str, value: Node) -> LinkChain:
        if sign not in (*_DEFINING, r"\sim", r"\propto", r"\consteq"):
            raise ReadError(f"what stands before `{sign}` is not one of the question's terms")
        link, is_loose = self.link(value), sign not in _DEFINING or value != without_constant(value)
        self.chains.append(LinkChain(label, None if link.error else value, [link], is_loose))
        return self.chains[-1]

    def extend(self, sign: str, side: Node) -> None:
        chain = self.chains[-1]
        if chain.last is not None:
            chain.links.append(link := self.link(Node("chain", (chain.last, side), sign)))
            chain.is_loose |= not link.error and head(link.term) in ("up_to_constant", "proportional")
            chain.last = chain.last if link.error else side

    def goes_on(self, chain: LinkChain, side: Node) -> bool:
        """Whether a line with no sign is the next form of the value before it, and no use of its name."""
        if chain.first in self.labels and mentions(side, _name_of(chain.first)):
            return False
        before, value, task = chain.links[-1], self.link(side).term, self.task
        openings = [goal.args[0] for goal in links(task.reference) if task.verb == "prove"]
        if before.error or value is None or value in (task.question, *openings):
            return False
        is_equation = task.condition is not None and head(before.term) in CLAIMS
        return shape(before.sides[-1]) == shape(value) and not is_equation

    def is_name(self, side: Node, sign: str) -> bool:
        if sign == r"\gets" or (sign == r"\sim" and head(self.task.reference) == "density"):
            return True
        is_marked = side.kind == "pinv" or side.text == "'" or side.args[1:] == (TWO,)
        base = side.args[0] if is_marked and side.kind in ("pinv", "transpose", "power") else side
        is_spare = base.kind == "name" and self.scope.symbols.get(base.text) in self.task.spare
        return is_spare or is_label(side, self.scope)

    def name(self, label: Node, sign: str, value: Node) -> None:
        """A label may be used again, and a new name or function in later lines."""
        if label in self.labels:
            self.chains.append(LinkChain(label, self.labels[label]))
            self.extend(sign, value)
        elif (chain := self.open(label, sign, value)).last and not chain.is_loose:
            self.labels[label] = value
            self.define(label, chain.links[0].term)

    def define(self, label: Node, body: Term) -> None:
        name, symbols = _name_of(label), self.scope.symbols
        parameters = tuple(symbols.get(part.text) for part in _signature(label)[1])
        if not name or is_declared(self.scope, name) or None in parameters:
            return
        if label.kind != "index":
            for context in (self.scope, self.own):
                context.define(terms.symbol(name, shape(body)), body, parameters)
        elif len(label.args) == 2 and (index := symbols.get(label.args[1].text)) in self.scope.indices:
            self.scope.indexed[name] = Definition((index,), body), self.scope.indices[index]
