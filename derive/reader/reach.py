"""How far an operator with no brackets reaches: `\\log 2\\pi`, `\\det A \\det B`, `\\nabla f(x)^T d`."""

from derive.errors import ReadError
from derive.reader.tree import Node, bracketed, core, factors_of, mentions, product, with_core

_OPERATORS = ("apply", "either", "big", "derivative", "optimum")
_MINUS_ONE = Node("neg", (Node("number", (), "1"),))


def bind_functions(factors: list[Node]) -> Node:
    """The product of factors, among which each `function` node takes its argument from those that follow."""
    for place in reversed(range(len(factors))):
        function = core(factors[place])
        if function.kind == "primed":
            function = function.args[0]
        if function.kind == "function":
            if place + 1 == len(factors):
                raise ReadError(f"`{function.font}` lacks an argument")
            end = place + 2
            while end < len(factors) and core(factors[end]).kind not in _OPERATORS:
                end += 1
            factors[place:end] = _applied(factors[place], function, factors[place + 1 : end])
    return product(factors)


def _applied(written: Node, function: Node, following: list[Node]) -> list[Node]:
    def apply(argument: Node) -> Node:
        value = Node("apply", (bracketed(argument), *function.args), function.text)
        return with_core(written, Node("primed", (value,)) if core(written).kind == "primed" else value)

    name, (first, *rest) = function.text, following
    wide = apply(product(following))
    if core(first).kind != "group":
        if not rest or first.kind in ("number", "transpose"):
            return [wide]
        return [Node("either", (wide, product([apply(first), *rest])), f"the reach of {name}")]
    narrow = with_core(first, apply(core(first)))
    if core(first).text[0] != "(":
        return [narrow, *rest]
    if first.kind == "power" and (
        name == "log" or (name in ("trace", "diag") and first.args[1] == _MINUS_ONE)
    ):
        return [Node("either", (narrow, apply(Node("group", (first,), "("))), f"a power after {name}"), *rest]
    if (
        rest
        and name in ("trace", "det", "expectation")
        and "group" in (core(rest[0]).kind, first.kind == "transpose" and "group")
    ):
        doubt = "the reach of E" if name == "expectation" else ""
        return [Node("either", (product([narrow, *rest]), wide), doubt)]
    return [narrow, *rest]


def _parted(body: Node, count: int, operator: Node) -> Node:
    """The operator on the first factors of a body, times the others."""
    if body.kind == "times":
        return body._replace(args=(_parted(body.args[0], count, operator), *body.args[1:]))
    factors = factors_of(body)
    return product([operator._replace(args=(product(factors[:count]), *operator.args[1:])), *factors[count:]])


def bind_derivative(derivative: Node) -> Node:
    """A derivative whose body is all the rest of a product, or else only the start of it."""
    body = derivative.args[0]
    factors = factors_of(body.args[0] if body.kind == "times" else body)
    first = factors[0]
    if derivative.text != "partial" and core(first).kind == "call":
        is_outer = first.kind == "transpose" or first.args[1:] == (_MINUS_ONE,)
        if is_outer or core(first) is first:
            value = with_core(first, derivative._replace(args=(core(first), *derivative.args[1:])))
            whole = product([value, *factors[1:]])
            return body._replace(args=(whole, *body.args[1:])) if body.kind == "times" else whole
    if first is body:
        return derivative
    is_closed = first.kind in ("group", "call") and (body.kind == "product" or len(factors) == 1)
    doubt = "the reach of a derivative" if is_closed and not body.text.startswith("/") else ""
    return Node("either", (derivative, _parted(body, 1, derivative)), doubt) if is_closed else derivative


def bind_product(big: Node) -> Node:
    """In `\\prod_i p_i \\, c`, the last factor may stand inside the product or after it."""
    factors, index = factors_of(big.args[0]), big.args[1].text
    count = max((place + 1 for place, factor in enumerate(factors) if mentions(factor, index)), default=0)
    if 0 < count < len(factors):
        return Node("either", (big, _parted(big.args[0], count, big)), "the reach of a product")
    return big
