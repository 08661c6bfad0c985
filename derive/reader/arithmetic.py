"""The meaning of names, numbers, sums, products, powers and blocks."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import sympy

from derive import terms
from derive.errors import ReadError, ShapeError
from derive.reader import limits
from derive.reader.names import UndeclaredError
from derive.reader.scope import NO_HINT, Hint, Rule, Scope
from derive.reader.tree import Node, factors_of, nodes
from derive.terms import ENTRYWISE, MINUS_ONE, ONE, SCALAR, ZERO, Term, args, head, make, mul, shape


def is_vector(term: Term) -> bool:
    return bool(term.is_Matrix) and ONE in shape(term)


def is_square(term: Term) -> bool:
    return bool(term.is_Matrix and shape(term)[0] == shape(term)[1])


def as_size(term: Term) -> Term:
    """A size in SymPy's normal form, so that `n + 1` and `1 + n` are the same."""
    if head(term) in ("add", "mul") and not term.is_Matrix:
        term = (sympy.Add if head(term) == "add" else sympy.Mul)(*map(as_size, args(term)))
    if (
        term.is_Matrix
        or head(term) not in ("add", "mul", "symbol", "number")
        or term.is_Rational > term.is_Integer
    ):
        raise ReadError("a size is a name, a whole number, or a sum or product of them")
    limits.SIZE.check(abs(int(term)) if term.is_Integer else 0)
    return term


def _number(scope: Scope, node: Node, hint: Hint) -> Term:
    limits.DIGITS.check(len(node.text))
    if node.text.isdigit():
        return terms.number(int(node.text))
    limits.EXPONENT.check(abs(int(node.text.partition("e")[2] or 0)))
    return terms.number(Fraction(node.text))


def vector_term(scope: Scope, node: Node, hint: Hint = NO_HINT, is_vector: bool = False) -> Term:
    """A term in a place where a bold or declared 1 is the vector of ones."""
    return scope.term(_as_ones(scope, node, is_vector), hint)


def _as_ones(scope: Scope, node: Node, is_vector: bool = False) -> Node:
    if (
        node.kind == "number"
        and node.text == "1"
        and (is_vector or node.font or scope.find(node) is not None)
    ):
        return node._replace(kind="ones")
    return node


def _ones(scope: Scope, node: Node, hint: Hint) -> Term:
    declared = scope.find(node)
    return declared if declared is not None else terms.ones((scope.size(r"\mathbf{1}", hint[0]), ONE))


def _name(scope: Scope, node: Node, hint: Hint) -> Term:
    term = scope.find(node)
    if term is not None:
        if (
            head(term) == "symbol"
            and scope.context.families.get(node.text) == term
            and (node.text, "member") in scope.context.spellings
        ):
            raise ReadError(f"`{node.text}` is a family of matrices; give it an index")
        return term
    if node.text in ("I", "Id"):
        return terms.identity(scope.size("I", *hint))
    if node.text in ("pi", "e") and not node.font.startswith("b"):
        return sympy.pi if node.text == "pi" else make("exp", ONE)
    raise UndeclaredError(node.text)


def _sized(scope: Scope, node: Node, hint: Hint) -> Term:
    text, sizes = node.args[0].text, [as_size(scope.term(size)) for size in node.args[1:]]
    if (
        len(sizes) > 2
        or any(size.is_Integer and size < 1 for size in sizes)
        or (text == "I" and sizes[0] != sizes[-1])
    ):
        raise ReadError(f"the subscript of `{text}` is not a size that it can have")
    size = (*sizes, ONE)[:2]
    return terms.identity(sizes[0]) if text == "I" else terms.zero(size) if text == "0" else terms.ones(size)


def _sum(scope: Scope, node: Node, hint: Hint) -> Term:
    parts = scope.alike(node.args, hint)
    model = next((part for part in parts if part.is_Matrix), None)
    if model is not None and not all(part.is_Matrix for part in parts):
        # A scalar spreads over a vector. Beside a square matrix it is more likely a forgotten I.
        is_entrywise = not is_square(model) or any(
            head(part) in ENTRYWISE for part in terms.subterms(scope.context.unfold(model)) if part.is_Matrix
        )
        parts = [
            mul(part, terms.ones(shape(model)))
            if not part.is_Matrix and (is_vector(model) or (is_entrywise and head(part) == "number"))
            else part
            for part in parts
        ]
    return terms.add(*parts)


def _factors(scope: Scope, written: Sequence[Node], hint: Hint) -> list[Term]:
    def hint_at(place: int, known: list[Term | None]) -> Hint:
        def edge(neighbours: list[Term | None], side: int) -> Term | None:
            for term in neighbours:
                if term is None or term.is_Matrix:
                    return None if term is None else shape(term)[1 - side]
            return hint[side]

        return edge(known[:place][::-1], 0), edge(known[place + 1 :], 1)

    return scope.sized([_as_ones(scope, node) for node in written], hint_at)


def _product(scope: Scope, node: Node, hint: Hint) -> Term:
    return mul(*_factors(scope, node.args, hint))


def quotient(top: Term, bottom: Term) -> Term:
    """A fraction. A vector divides entry by entry."""
    if is_vector(bottom) and shape(top) in (SCALAR, shape(bottom)):
        reciprocals = terms.entrywise_power(bottom, MINUS_ONE)
        return terms.hadamard(top, reciprocals) if top.is_Matrix else mul(top, reciprocals)
    return terms.div(top, bottom)


def _times(scope: Scope, node: Node, hint: Hint) -> Term:
    signs = node.text.split()
    if r"\otimes" in signs:
        raise ReadError("Kronecker products (`\\otimes`) are not supported")
    runs = [factors_of(operand) for operand in node.args]
    flat = [factor for run in runs for factor in run]
    if {r"\odot", r"\circ"} & set(signs) and len(flat) == len(runs):
        values = iter(scope.alike([_as_ones(scope, factor) for factor in flat], hint))
    else:
        is_divided = "/" in signs  # the 1 of `1/m` is a number, whatever is declared
        values = iter(_factors(scope, [_number_one(f) if is_divided else f for f in flat], hint))
    chain, *rest = [[next(values) for _ in run] for run in runs]
    for sign, run, written in zip(signs, rest, runs[1:]):
        if sign == "/":
            chain = _divided(scope, chain, run, written)
        elif sign == r"\oslash":
            chain = [terms.hadamard(mul(*chain), terms.entrywise_power(mul(*run), MINUS_ONE))]
        elif sign in (r"\odot", r"\circ"):
            chain = _entrywise(scope, chain, run)
        else:
            chain = _multiplied(".*" if sign == "*" and _is_numpy(scope) else sign, chain, run)
    return mul(*chain)


def _is_numpy(scope: Scope) -> bool:
    return any(node.kind == "times" and "@" in node.text for node in nodes(scope.tree))


def _number_one(node: Node) -> Node:
    return Node("group", (node,), "(") if node.kind == "number" and not node.font else node


def _multiplied(sign: str, chain: list[Term], run: list[Term]) -> list[Term]:
    """Between two columns a dot is the inner product, and a star is entrywise, as it always is beside `@`."""
    matrices = [factor for factor in chain if factor.is_Matrix]
    if matrices and (sign == ".*" or shape(matrices[-1])[1] is ONE) and sign in (r"\cdot", "*", ".*"):
        left, right = mul(*chain), mul(*run)
        if left.is_Matrix and right.is_Matrix and (sign == ".*" or shape(left) == shape(right)):
            return [terms.transpose(left), right] if sign == r"\cdot" else [terms.hadamard(left, right)]
    return chain + run


def _entrywise(scope: Scope, chain: list[Term], run: list[Term]) -> list[Term]:
    if max(sum(factor.is_Matrix for factor in side) for side in (chain, run)) > 1 and scope.other_way(
        "the reach of ⊙"
    ):
        last = max(place for place, factor in enumerate(chain) if factor.is_Matrix or not place)
        first = next((place + 1 for place, factor in enumerate(run) if factor.is_Matrix), len(run))
        return [*chain[:last], terms.hadamard(mul(*chain[last:]), mul(*run[:first])), *run[first:]]
    left, right = mul(*chain), mul(*run)
    return [terms.hadamard(left, right)] if left.is_Matrix and right.is_Matrix else [left, right]


def _divided(scope: Scope, chain: list[Term], run: list[Term], written: tuple[Node, ...]) -> list[Term]:
    """After a slash, the denominator is the first scalar. More small factors may belong to it: `1/2m`."""
    end = 1
    if run[0].is_Matrix and shape(run[0])[0] is ONE:
        end = next(
            (at + 1 for at, factor in enumerate(run) if factor.is_Matrix and shape(factor)[1] is ONE), 1
        )
    wide = end
    while wide < len(run) and _may_be_below(run[wide], written[wide]):
        wide += 1
    if wide > end and scope.other_way("the reach of /"):
        end = wide
    return [quotient(mul(*chain), mul(*run[:end])), *run[end:]]


def _may_be_below(term: Term, node: Node) -> bool:
    is_small = (node.args[0] if node.kind == "power" else node).kind in ("name", "number", "root", "group")
    return is_small and not any(part.is_Matrix for part in terms.subterms(term))


def _fraction(scope: Scope, node: Node, hint: Hint) -> Term:
    top = node.args[0]
    return quotient(
        vector_term(scope, top, hint) if top.font else scope.term(top, hint), scope.term(node.args[1])
    )


def _estimate(term: Term) -> float:
    """The rough value of a term made of numbers, or else 1."""
    name, values = head(term), [_estimate(operand) for operand in args(term)]
    try:
        if name == "pow":
            return float(abs(values[0]) ** values[1])
        return term.p / term.q if name == "number" else sum(values) if name == "add" else prod(values)
    except OverflowError:
        return float("inf")
    except ZeroDivisionError:
        return 1


def raised(base: Term, exponent: Term) -> Term:
    """A power: of a square matrix a matrix power, and of a vector one of each entry."""
    if exponent is not MINUS_ONE:
        whole, inner = abs(_estimate(exponent)), base
        while head(inner) == "pow":
            whole, inner = whole * abs(_estimate(inner.args[1])), inner.args[0]
        limits.EXPONENT.check(whole)
        if is_vector(base) or (base.is_Matrix and not is_square(base) and head(base) in ENTRYWISE):
            return terms.entrywise_power(base, exponent)
    return terms.power(base, exponent)


def entrywise(name: str, operand: Term) -> Term:
    if is_square(operand) and name in ("exp", "log"):
        raise ReadError(f"`{name}` of a square matrix may act on each entry or be the matrix function")
    if name in ("exp", "gamma", "factorial"):
        limits.EXPONENT.check(min(abs(_estimate(operand)), 1e300) if name != "exp" else 0)
    return make(name, operand)


def _power(scope: Scope, node: Node, hint: Hint) -> Term:
    below, above = node.args
    if below.text == "e" and below.kind == "name" and not below.font.startswith("b"):
        declared = scope.find(below)
        if declared is None or (is_vector(declared) and above.kind != "number"):
            return entrywise("exp", scope.term(above))
    if (
        below.kind == "index"
        and len(below.args) == 3
        and below.args[0].kind == "name"
        and above.kind == "neg"
        and scope.other_way("an entry of an inverse")
    ):
        return scope.term(below._replace(args=(node._replace(args=(below.args[0], above)), *below.args[1:])))
    base = scope.term(below, hint)
    if (
        base.is_Matrix
        and above.kind == "name"
        and above.text == "t"
        and (not is_square(base) or scope.find(above) is None)
    ):
        return terms.transpose(base)
    return raised(base, scope.term(above))


def _transpose(scope: Scope, node: Node, hint: Hint) -> Term:
    (inner,) = node.args
    if (
        inner.kind == "index"
        and len(inner.args) == 3
        and "slice" not in (inner.args[1].kind, inner.args[2].kind)
    ):
        return scope.term(inner._replace(args=(node._replace(args=inner.args[:1]), *inner.args[1:])))
    if node.text == "T" and inner.kind == "name" and inner.text == "e" and scope.find(inner) is None:
        return make("exp", scope.symbol(Node("name", (), "T")))
    term = vector_term(scope, inner, hint[::-1], is_vector=True)
    exponent = scope.context.symbols.get("T") if node.text == "T" else None
    if (
        exponent is not None
        and not exponent.is_Matrix
        and not term.is_Matrix
        and (not any(part.is_Matrix for part in terms.subterms(term)) or scope.other_way("the meaning of ^T"))
    ):
        return raised(term, exponent)
    return terms.transpose(term)


def _root(scope: Scope, node: Node, hint: Hint) -> Term:
    return raised(scope.term(node.args[0], hint), terms.div(ONE, scope.term(node.args[1])))


def _pinv(scope: Scope, node: Node, hint: Hint) -> Term:
    term = scope.term(node.args[0], hint[::-1])
    if not term.is_Matrix and not any(part.is_Matrix for part in terms.subterms(term)):
        raise ReadError(
            "`^+` on a scalar may be its positive part or a pseudoinverse; write `\\max(0, x)` or `1/x`"
        )
    return make("pinv", term)


def _group(scope: Scope, node: Node, hint: Hint) -> Term:
    opener, separators = node.text[0], node.text[1:]
    if not separators:
        return scope.term(node.args[0], hint)
    if opener == "{" or "|" in separators:
        raise ReadError("a set, or a condition outside a density, has no value")
    if all(
        item.kind == "group" and item.text[0] == "[" for item in node.args
    ):  # a list of rows, as in Python
        return blocks(scope, [item.args for item in node.args], hint)
    rows = [[node.args[0]]]
    for separator, item in zip(separators, node.args[1:]):
        rows += [[]] if separator == ";" else []
        rows[-1].append(item)
    term = blocks(scope, rows, hint)
    if is_vector(term) and not any(cell.is_Matrix for cell in args(term)):
        return (
            terms.transpose(term)
            if ";" not in separators and scope.other_way("a list as a column", False)
            else term
        )
    if opener == "(" and separators == "," and shape(term)[1] == 2:
        raise ReadError(
            "`(a, b)` may be an inner product or a matrix; write `\\langle a, b \\rangle` or `[a, b]`"
        )
    return term


def blocks(scope: Scope, rows: Sequence[Sequence[Node]], hint: Hint) -> Term:
    width = len(rows[0])
    if any(len(row) != width for row in rows):
        raise ReadError("the rows of a matrix differ in length")

    def hint_at(place: int, known: list[Term | None]) -> Hint:
        def along(line: list[Term | None], side: int, whole: bool) -> Term | None:
            sizes = (shape(cell)[side] for cell in line if cell is not None and cell is not ZERO)
            return next(sizes, hint[side] if whole else None)

        start = place - place % width
        return along(known[start : start + width], 0, len(rows) == 1), along(
            known[place % width :: width], 1, width == 1
        )

    cells = scope.sized([_as_ones(scope, cell) for row in rows for cell in row], hint_at)
    for place, cell in enumerate(cells):
        if cell is ZERO:
            height, across = hint_at(place, cells)
            cells[place] = terms.zero((height or ONE, across or ONE))
    return make("block", terms.number(width), *cells) if len(cells) > 1 else cells[0]


def _either(scope: Scope, node: Node, hint: Hint) -> Term:
    if node.text:
        return scope.term(node.args[scope.other_way(node.text)], hint)
    try:
        return scope.term(node.args[0], hint)
    except ShapeError:
        return scope.term(node.args[1], hint)


def _refusal(cause: str) -> Rule:
    def rule(scope: Scope, node: Node, hint: Hint) -> Term:
        raise ReadError(cause)

    return rule


RULES: dict[str, Rule] = {
    "number": _number,
    "ones": _ones,
    "name": _name,
    "sized": _sized,
    "infinity": lambda scope, node, hint: sympy.oo,
    "sum": _sum,
    "neg": lambda scope, node, hint: terms.neg(scope.term(node.args[0], hint)),
    "product": _product,
    "times": _times,
    "fraction": _fraction,
    "power": _power,
    "entrywise_power": lambda scope, node, hint: terms.entrywise_power(*map(scope.term, node.args)),
    "root": _root,
    "transpose": _transpose,
    "pinv": _pinv,
    "group": _group,
    "matrix": lambda scope, node, hint: blocks(scope, [row.args for row in node.args], hint),
    "either": _either,
    "const": _refusal("`const` stands only as a last term: `a = b + const`"),
    "slice": _refusal("a variable or an index is missing"),
    **dict.fromkeys(["chain", "logic", "all"], _refusal("a relation stands where a value is needed")),
}
