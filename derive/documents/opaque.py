"""Put a symbol in place of each part with no known meaning, so that the algebra around it can be checked."""

import re
from dataclasses import dataclass, field

from derive.documents.operators import is_over_set
from derive.errors import DeriveError
from derive.reader import Node, interpret
from derive.reader.syntax.names import capitalised, is_declared
from derive.terms import Context
from derive.working import tree_tools
from derive.working.edits import swapped
from derive.working.tree_tools import group, has, mapped, name, of_kind, renamed, symbols

_STEP = name("t°")
_ARITHMETIC = frozenset({"sum", "neg", "group", "product", "fraction", "power", "times", "transpose"})
_MAY_BE_OPAQUE = ("call", "optimum", "integral", "derivative", *tree_tools.MOMENTS)
_LINEAR = ("all", "chain", "logic", "sum", "neg", "group", "transpose", "big", "either", "derivative")


def is_definite(integral: Node) -> bool:
    """Whether an integral has a value that can be worked out."""
    has_range = integral.text == "R" or (not integral.text and bool(integral.args[2:]))
    return has_range and not has(integral, "call")


@dataclass
class Opaque:
    declared: Context
    unknowns: tuple[str, ...] = ()  # what a constant is free of
    random: frozenset[str] = frozenset()  # with any, an expectation is read as an arbitrary linear map
    atoms: frozenset[str] = frozenset()  # the spellings of parts to leave unopened
    integrates: bool = False  # else an integral is read as an arbitrary linear map
    parts: dict[str, Node] = field(default_factory=dict)  # by the symbol's name

    def whole(self, tree: Node) -> Node:
        if not (self.atoms or has(tree, *_MAY_BE_OPAQUE)):
            return tree
        for call in (x for node in of_kind("derivative", tree) for x in node.args[1:] if x.kind == "call"):
            tree = swapped(tree, {call: name(tree_tools.spelled(call))})  # a variable, as in `dL / df(x)`
        self._derivatives = of_kind("derivative", tree)
        optima = [node.args[1] for node in of_kind("optimum", tree) if not is_over_set(node)]
        variables = [*optima, *(part for node in self._derivatives for part in node.args[1:])]
        self._points = (
            ("°", "°°") if (self.random or has(tree, "integral")) and self._degree(tree) > 1 else ("°",)
        )
        self._variables = set(symbols(*variables))
        self._moving = self._variables.union(self.unknowns)
        return self._of(tree, ())

    def _degree(self, node: Node) -> int:
        """How many integrals or means are multiplied together. Inside a function, one counts as two."""
        if node.kind == "integral" or (self.random and tree_tools.is_moment(node)):
            return 1
        degrees = list(map(self._degree, node.args))
        if node.kind in ("product", "times") and "/" not in node.text:
            return sum(degrees)
        if node.kind == "fraction":
            return degrees[0] + 2 * degrees[1]
        return max(degrees, default=0) * (1 if node.kind in _LINEAR else 2)

    def _of(self, node: Node, indices: tuple[str, ...]) -> Node:
        if not node.args or not (self.atoms or has(node, "either", *_MAY_BE_OPAQUE)):
            return node
        if node.kind in _ARITHMETIC and not self.atoms:
            return mapped(node, lambda part: self._of(part, indices))
        is_map = node.kind == "integral" and not (self.integrates and is_definite(node))
        # A linear map whose limits or law move with a variable is just some function of it.
        marks = node.args[2:] if is_map else node.args[1:] if tree_tools.is_moment(node) else ()
        if self._variables.intersection(symbols(*marks)) and not self.declared.models:
            return self._function(node, [*map(name, sorted(self._moving.intersection(symbols(node))))])
        if is_map:
            body, point, *ends = node.args
            operator = " ".join(["∫", node.text, *map(tree_tools.spelled, ends)])
            return self._linear(operator, self._of(body, indices), [tree_tools.variable(point) or point.text])
        if self.random and (node.kind, node.text) == ("apply", "expectation") and not node.args[0].args[1:]:
            return self._linear("E", self._of(node.args[0], indices), sorted(self.random))
        if not self._is_opaque(node):
            inner = (*indices, node.args[1].text) if node.kind == "big" else indices
            return mapped(node, lambda part: self._of(part, inner))
        if node.kind == "derivative" and not self.atoms and (along := self._along_changes(node)):
            return self._of(along, indices)
        symbol, present = name(tree_tools.spelled(node)), dict.fromkeys(symbols(node))
        self.parts[symbol.text] = node
        used = [name(index) for index in indices if index in present]
        if node.kind in ("call", "optimum") and (
            moving := [name(text) for text in present if text in self._moving]
        ):
            return self._function(node, moving + used)
        return Node("index", (symbol, *used[-2:])) if used else symbol

    def _function(self, node: Node, arguments: list[Node]) -> Node:
        """Some function of these arguments."""
        self.parts[text := tree_tools.spelled(node)] = node
        return Node("call", (name(text), Node("group", tuple(arguments), "(" + "," * (len(arguments) - 1))))

    def _is_opaque(self, node: Node) -> bool:
        if is_over_set(node) or (self.atoms and tree_tools.spelled(node) in self.atoms):
            return True
        if node.kind == "call":
            return not is_declared(self.declared, node.args[0].text) and not self._is_density(node)
        if tree_tools.is_moment(node):
            return bool(self.random) or ("|" in node.args[0].text and not self.declared.models)
        if node.kind != "derivative" or node.args[1:] == (_STEP,):
            return False
        shown = symbols(node.args[0])
        if shown and all(is_declared(self.declared, text) for text in shown):
            return False
        # A body that does not show its variable depends on it in an unknown way.
        wanted = {
            capitalised(tree_tools.variable(part)) for part in node.args[1:] if tree_tools.variable(part)
        }
        inner = of_kind("derivative", node.args[0])
        return not wanted or not wanted <= set(map(capitalised, shown)) or any(map(self._is_opaque, inner))

    def _is_density(self, node: Node) -> bool:
        if not self.declared.models:
            return False
        try:
            return interpret(node, self.declared.copy(), None, True) is not None
        except DeriveError:
            return False

    def _along_changes(self, node: Node) -> Node | None:
        """d f(K)/dt as the derivative of f(K + s dK/dt) at s = 0, where the formula writes `dK/dt`."""
        body, moves = node.args[0], {}
        for change in self._derivatives if body.args and not has(body, "call", "derivative") else ():
            matrix = change.args[0]
            if change.args[1:] == node.args[1:] and matrix.kind == "name" and matrix.text[0].isupper():
                step = Node("product", (_STEP, self._of(change, ())))
                moves[matrix.text] = group(Node("sum", (matrix, step)))
        if (moved := renamed(body, moves)) == body:
            return None
        return Node("at", (Node("derivative", (moved, _STEP), "partial"), _STEP, tree_tools.ZERO))

    def _linear(self, operator: str, body: Node, moving: list[str]) -> Node:
        """A linear map as a weight times the body at a point.

        A product of maps needs two points, since at one `E[x^2] E[y^2]` would be `E[x y]^2`.
        """
        inside = {text: part for text, part in self.parts.items() if set(symbols(part)) & set(moving)}
        members = [text for text in symbols(body) if set(moving) & set(re.findall(r"[^\W_]+", text)[1:])]
        varying = [text for text in (*moving, *inside, *members) if not text.endswith("°")]
        terms = []
        for point in self._points:
            weight = f"{operator} d{' '.join(moving)}{point}"
            self.parts |= {weight: name(weight)} | {x + point: inside[x] for x in varying if x in inside}
            value = renamed(body, {text: name(text + point) for text in varying})
            terms.append(Node("product", (name(weight), group(value))))
        return group(Node("sum", tuple(terms)) if terms[1:] else terms[0])
