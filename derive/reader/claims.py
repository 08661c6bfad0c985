"""The meaning of relations."""

from itertools import pairwise

from derive import terms
from derive.errors import ReadError
from derive.reader.functions import distribution, fitted, random_symbols
from derive.reader.scope import Scope
from derive.reader.tree import Node, unbracketed
from derive.terms import ONE, Context, Term, head, make, shape

CLAIM_KINDS = ("chain", "logic", "all")
# Each sign's claim, and whether it reads from right to left.
_SIGNS = {
    **dict.fromkeys(["=", ":=", "=:", r"\seteq"], ("eq", False)),
    r"\ge": ("ge", False), r"\le": ("ge", True), ">": ("gt", False), "<": ("gt", True),
    r"\succeq": ("succeq", False), r"\preceq": ("succeq", True),
    r"\succ": ("succ", False), r"\prec": ("succ", True),
    r"\propto": ("proportional", False), r"\consteq": ("up_to_constant", False),
    r"\iff": ("iff", False), r"\implies": ("implies", False), r"\impliedby": ("implies", True),
}


def all_of(claims: list[Term]) -> Term:
    return make("all", *claims) if len(claims) > 1 else claims[0]


def claim(scope: Scope, node: Node) -> Term:
    node = unbracketed(node)
    if node.kind == "chain":
        return _chain(scope, node)
    if node.kind not in CLAIM_KINDS:
        raise ReadError("a part of this states nothing: it needs a sign such as `=`")
    parts = [claim(scope, part) for part in node.args]
    if node.kind == "all":
        return all_of(parts)
    links = [(*_SIGNS[sign], pair) for sign, pair in zip(node.text.split(), pairwise(parts))]
    return all_of([make(name, *(pair[::-1] if is_reversed else pair)) for name, is_reversed, pair in links])


def _without_constant(node: Node) -> Node:
    if node.kind != "sum":
        return Node("number", (), "0") if node.kind == "const" else node
    kept = tuple(part for part in node.args if (part.args[0] if part.kind == "neg" else part).kind != "const")
    return node if len(kept) == len(node.args) or not kept else Node("sum", kept)


def _chain(scope: Scope, node: Node) -> Term:
    signs, links = node.text.split(), []
    if signs[-1] in (r"\sim", r"\in"):
        links.append(_membership(scope, signs.pop(), *node.args[-2:]))
    if unknown := set(signs) - set(_SIGNS):
        raise ReadError(f"a claim with `{min(unknown)}` is not supported")
    written = node.args[: len(signs) + 1] if signs else ()
    bare = [_without_constant(side) for side in written]
    sides = scope.alike(bare) if bare else []
    if any(side.is_Matrix for side in sides):
        size = next(shape(side) for side in sides if side.is_Matrix)
        is_ones = [
            n.kind == "number" and n.text == "1" and (n.font or scope.find(n) is not None) for n in bare
        ]
        sides = [terms.ones(size) if one else side for side, one in zip(sides, is_ones)]
    for place, sign in enumerate(signs):
        (name, is_reversed), pair = _SIGNS[sign], sides[place : place + 2]
        if any(bare[at] is not written[at] for at in (place, place + 1)):
            if name not in ("eq", "up_to_constant"):
                raise ReadError(f"`const` beside `{sign}` is not supported")
            name = "up_to_constant"
        if name in ("up_to_constant", "proportional"):
            terms.eq(*pair)
            pair += _variables(scope, sides[0], *pair)
        elif name in ("ge", "gt") and pair[0].is_Matrix and ONE not in shape(pair[0]):
            raise ReadError(
                f"`{sign}` between matrices may compare entries or mean definite; write `\\succeq` or `\\succ`"
            )
        links.insert(place, make(name, *(pair[::-1] if is_reversed else pair)))
    return all_of(links)


def _membership(scope: Scope, sign: str, left: Node, right: Node) -> Term:
    value = scope.term(left)
    if sign == r"\sim" and right.kind == "distribution":
        return make("distributed", value, law_of(scope, right, value))
    if sign == r"\in" and right.kind == "optimum" and right.text.startswith("arg"):
        optimum = scope.term(right)
        objective, variable, *constraints = optimum.args
        value = fitted(value, shape(variable))
        terms.eq(value, variable)
        return make(
            "minimises",
            value,
            objective if right.text == "argmin" else terms.neg(objective),
            variable,
            *constraints,
        )
    raise ReadError("`~` needs a known distribution after it, and `\\in` an argmin")


def law_of(scope: Scope, node: Node, value: Term | None) -> Term:
    """The distribution after `~`, which may repeat the variable: `y ~ N(y | m, S)`."""
    (group,) = node.args
    written = group.args[1:] if group.text[1:2] in ("|", ";") else group.args
    return distribution(scope, node.text, written, (None, None) if value is None else shape(value))


def _variables(scope: Scope, first: Term, left: Term, right: Term) -> list[Term]:
    """What a constant is free of: the unknowns, or else what the formula is plainly a function of."""
    context = scope.context
    present = terms.free_symbols(context.unfold(terms.eq(left, right)))
    parameters = set().union(*(random_symbols(context, model.distribution) for model in context.models))
    named = (part.args[1:] for part in terms.subterms(first) if head(part) == "call")
    for stated in (
        context.unknowns,
        [s for values in named for value in values for s in terms.free_symbols(value)],
        parameters,
    ):
        if found := [symbol for symbol in present if symbol in stated]:
            return found
    candidates = _in_every_term(context, right) or present
    vectors = [symbol for symbol in candidates if symbol.is_Matrix and ONE in shape(symbol)] or candidates
    for symbol in vectors[:-1]:
        if not scope.other_way(f"the variable, which may be declared `unknown`, and is not {symbol}"):
            return [symbol]
    return vectors[-1:]


def _in_every_term(context: Context, term: Term) -> list[Term]:
    """The symbols that each term of a sum has, looking through an exponential and a constant factor."""
    while True:
        inner = [part for part in terms.factors(term) if head(part) in ("exp", "add") and not part.is_Matrix]
        if head(term) == "add" or len(inner) != 1:
            break
        term = inner[0].args[0] if head(inner[0]) == "exp" else inner[0]
    each = [terms.free_symbols(context.unfold(part)) for part in terms.summands(term)]
    return [symbol for symbol in each[0] if all(symbol in others for others in each)]


def distribution_of(name: str, parameters: list[Term]) -> Term:
    if len(parameters) != len(terms.DISTRIBUTIONS[name].parameters):
        raise ReadError(f"this distribution takes its {' and '.join(terms.DISTRIBUTIONS[name].parameters)}")
    return make(name, *parameters)
