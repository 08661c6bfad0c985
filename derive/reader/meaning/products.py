"""The meaning of products and quotients."""

from collections.abc import Sequence
from itertools import islice

from derive import terms
from derive.errors import ReadError
from derive.reader import limits
from derive.reader.meaning.arithmetic import has_matrices, is_square_matrix, is_vector
from derive.reader.meaning.scope import NO_HINT, Hint, Rule, Scope, UnsizedError, combined
from derive.reader.syntax import tree
from derive.reader.syntax.tree import Node, factors_of, nodes
from derive.reader.syntax.vocabulary import INFIXES
from derive.terms import MINUS_ONE, ONE, SCALAR, Term, make, mul, shape

_ENTRYWISE = (r"\odot", r"\circ")


def _factors(scope: Scope, written: Sequence[Node], hint: Hint) -> list[Term]:
    limits.FACTORS.check(len(written))

    def edge(neighbours: Sequence[Term | None], side: int) -> Term | None:
        for term in neighbours:
            if term is None or term.is_Matrix:
                return None if term is None else shape(term)[1 - side]
        return hint[side]

    return scope.sized(written, lambda at, known: (edge(known[:at][::-1], 0), edge(known[at + 1 :], 1)))


def _run(scope: Scope, node: Node) -> list[Node]:
    """Factors side by side. Nobody writes the number 1 after another, so there it is the vector of ones."""
    return [scope.as_ones(factor, surely=place > 0) for place, factor in enumerate(factors_of(node))]


def _product(scope: Scope, node: Node, hint: Hint) -> Term:
    return combined(mul, _factors(scope, _run(scope, node), hint))


def quotient(top: Term, bottom: Term) -> Term:
    """A fraction. A vector divides entry by entry."""
    if is_vector(bottom) and shape(top) in (SCALAR, shape(bottom)):
        reciprocals = terms.entrywise_power(bottom, MINUS_ONE)
        return terms.hadamard(top, reciprocals) if top.is_Matrix else mul(top, reciprocals)
    if is_square_matrix(bottom) and not top.is_Matrix:
        raise ReadError("a scalar over a matrix may mean its inverse or act on each entry; write `^{-1}`")
    return terms.div(top, bottom)


def _fraction(scope: Scope, node: Node, hint: Hint) -> Term:
    top, bottom = node.args
    return quotient(scope.term(scope.as_ones(top) if top.font else top, hint), scope.term(bottom))


def _times(scope: Scope, node: Node, hint: Hint) -> Term:
    signs = node.text.split()
    if cuts := [at for at, sign in enumerate(signs, 1) if sign in INFIXES and sign not in _ENTRYWISE]:
        return _infix(scope, node, cuts[-1], hint)
    if r"\circ" in signs and any(part.kind == "call" and not part.args[1:] for part in node.args):
        raise ReadError("a composition is written `f(g(x))`")
    # The 1 of `1/m` is a number, whatever is declared.
    runs = [[part] if part == tree.ONE and "/" in signs else _run(scope, part) for part in node.args]
    flat = [factor for run in runs for factor in run]
    is_entrywise = len(flat) == len(runs) and all(sign in _ENTRYWISE for sign in signs)
    values = iter(scope.alike(flat, hint) if is_entrywise else _factors(scope, flat, hint))
    chain = list(islice(values, len(runs[0])))
    for sign, written in zip(signs, runs[1:]):
        run = list(islice(values, len(written)))
        if sign == "/":
            chain = _divided(scope, chain, run, written)
        elif sign == r"\oslash":
            chain = [terms.hadamard(mul(*chain), terms.entrywise_power(mul(*run), MINUS_ONE))]
        else:
            chain = _entrywise(scope, chain, run) if sign in _ENTRYWISE else _joined(scope, sign, chain, run)
    term = combined(mul, chain)
    if len(signs) > 2:  # each sign may put the term one level deeper
        limits.check_depth(term, terms.args)
    return term


def _infix(scope: Scope, node: Node, cut: int, hint: Hint) -> Term:
    """A sign such as `⊗` takes the whole product on each side or, failing that, the nearest factor."""
    signs = node.text.split()
    sign, sides = (
        signs[cut - 1],
        [
            Node("times", parts, " ".join(between)) if between else parts[0]
            for parts, between in ((node.args[:cut], signs[: cut - 1]), (node.args[cut:], signs[cut:]))
        ],
    )
    (*before, last), (first, *after) = map(factors_of, sides)
    if (before or after) and scope.other_way(f"the reach of {sign}", plausible=False):
        near = tree.bracketed(Node("times", (last, first), sign))
        return scope.term(tree.product([*before, near, *after]), hint)

    def value(size: Term | None) -> Term:
        usual, scope.usual_size = scope.usual_size, size
        try:
            left, right = (scope.term(scope.as_ones(side)) for side in sides)
        finally:
            scope.usual_size = usual
        if is_vector(left) and is_vector(right) and scope.other_way(f"{sign} as an outer product", False):
            return mul(terms.column(left), terms.transpose(terms.column(right)))
        return make(INFIXES[sign], left, right)

    try:
        return value(None)
    except UnsizedError:  # a bare I takes the one size at which the whole fits its neighbours
        sizes = {side for term in scope.context.symbols.values() for side in shape(term)} - {ONE}
        options = map(value, sizes if hint != NO_HINT else ())
        fitting = [term for term in options if all(a in (None, b) for a, b in zip(hint, shape(term)))]
        if len(fitting) != 1:
            raise
        return fitting[0]


def _joined(scope: Scope, sign: str, chain: list[Term], run: list[Term]) -> list[Term]:
    """Between two columns a dot is the inner product and a star is entrywise, as it always is beside `@`."""
    last = next((factor for factor in reversed(chain) if factor.is_Matrix), None)
    if last is None or sign == "@" or not any(factor.is_Matrix for factor in run):
        return chain + run
    if sign == r"\times":
        return [_cross(mul(*chain), mul(*run))] if shape(last) == shape(run[-1]) == (3, ONE) else chain + run
    if sign == r"\bullet":
        left, right = mul(*chain), mul(*run)
        if shape(left) == shape(right) and not (
            is_square_matrix(left) and scope.other_way("the meaning of •")
        ):
            return [terms.dot(left, right)]
        return chain + run
    is_numpy = sign == "*" and any("@" in node.text for node in nodes(scope.tree))
    if is_numpy or shape(last)[1] is ONE:
        left, right = mul(*chain), mul(*run)
        if left.is_Matrix and shape(left) == shape(right):
            return [terms.transpose(left), right] if sign == r"\cdot" else [terms.hadamard(left, right)]
    return chain + run


def _cross(left: Term, right: Term) -> Term:
    def part(i: int, j: int) -> Term:
        return mul(make("entry", left, terms.number(i)), make("entry", right, terms.number(j)))

    return terms.block(1, [terms.sub(part(i, j), part(j, i)) for i, j in ((2, 3), (3, 1), (1, 2))])


def _entrywise(scope: Scope, chain: list[Term], run: list[Term]) -> list[Term]:
    """`A B ⊙ C` may take the whole product on each side, or only the nearest matrix."""
    before, after = ([at for at, factor in enumerate(side) if factor.is_Matrix] for side in (chain, run))
    if before and after and len(before + after) > 2 and scope.other_way("the reach of ⊙"):
        start, end = before[-1], after[0] + 1
        return [*chain[:start], terms.hadamard(mul(*chain[start:]), mul(*run[:end])), *run[end:]]
    left, right = mul(*chain), mul(*run)
    return [terms.hadamard(left, right)] if left.is_Matrix and right.is_Matrix else [left, right]


def _divided(scope: Scope, chain: list[Term], run: list[Term], written: Sequence[Node]) -> list[Term]:
    """After a slash, the denominator is the first scalar. More small factors may belong to it: `1/2m`."""
    end = 1
    if run[0].is_Matrix and shape(run[0])[0] is ONE:
        columns = (at for at, factor in enumerate(run, 1) if factor.is_Matrix and shape(factor)[1] is ONE)
        end = next(columns, 1)
    wide = end
    while wide < len(run) and _is_small(run[wide], written[wide]):
        wide += 1
    if wide > end and scope.other_way("the reach of /"):
        end = wide
    return [quotient(mul(*chain), mul(*run[:end])), *run[end:]]


def _is_small(term: Term, node: Node) -> bool:
    kind = node.args[0].kind if node.kind == "power" else node.kind
    if kind == "index":
        return not term.is_Matrix
    return kind in ("name", "number", "root", "group") and not has_matrices(term)


RULES: dict[str, Rule] = {"product": _product, "times": _times, "fraction": _fraction}
