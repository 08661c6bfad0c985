"""Formulas that cannot be what their names say: a density that grows, or a variance that is always zero."""

import re
from collections.abc import Iterator

from derive.documents.bound_variables import free_letters
from derive.documents.definitions import subject_of
from derive.documents.densities import is_density, parted
from derive.documents.differences import form
from derive.documents.findings import Slip
from derive.documents.passages import Passage
from derive.reader import Node
from derive.reader.syntax.tree import TWO, factors_of, unbracketed
from derive.working.tree_tools import MOMENTS, has, is_exponential, letters, of_kind, spelled, symbols

_DENSITY = re.compile(r"(?:[pfq]|P|Pr|phi|varphi)(?:_.*)?\(\)")
_VARIANCE = re.compile(
    r"(?:[sS]|sigma(?:_hat)?)\S*\^2|V(?:_hat)?|covariance\([^,]*\)|R?MSE\S*|[RTE]SS|SS[ERT]"
)
_INFORMATION = re.compile(r"(?:I|I_cal|F|J)(?:_\w+)?(?:\(.*\))?")
_VARIABLES = frozenset("xyzt")


def degenerate(head: Node, formula: Node, passage: Passage) -> Iterator[Slip]:
    """`head` is the first side of the chain."""
    yield from _growing_density(head, formula)
    yield from _signs(head, formula, passage)
    yield from _deviations(head, formula)
    if formula is passage.trees[-1] and subject_of(head):
        yield from _twins(formula)
        yield from _ratios(formula, passage)
    if formula is passage.trees[1]:
        yield from _other_variable(head, formula, passage)


def _arguments(head: Node) -> list[Node]:
    """What a function or a density is of. Its parameters stand behind a bar."""
    if head.kind == "distribution":
        return parted(head.args[0])[0] if parted(head.args[0])[1] else []
    return parted(head.args[1])[0] if head.kind == "call" and head.args[1:] else []


def _exponents(node: Node) -> Iterator[Node]:
    """Of the exponentials that are factors."""
    if is_exponential(node):
        yield node.args[-1]
    elif node.kind in ("product", "group", "times", "fraction") or (node.kind, node.text) == (
        "big",
        "product",
    ):
        is_first = node.kind in ("fraction", "big") or "/" in node.text
        yield from (found for part in node.args[: 1 if is_first else None] for found in _exponents(part))


def _squared(node: Node) -> Node | None:
    """What is squared in a positive multiple of a square, or of a quadratic form."""
    node = unbracketed(node)
    if node.kind == "power" and node.args[1] == TWO:
        return node.args[0]
    if node.kind in ("big", "fraction") or node.text == "/":
        return None if any(has(x, "neg") for x in node.args[1:]) else _squared(node.args[0])
    if node.kind not in ("product", "times"):
        return None
    *others, last = node.args
    for at, factor in enumerate(others):
        if factor.kind == "transpose" and factor.args[0] == last:
            return last if all(x.kind == "number" or spelled(x) == "1/2" for x in others[:at]) else None
    is_scale = all(not has(x, "neg") and all(re.match("sigma|tau|n", s) for s in symbols(x)) for x in others)
    return _squared(last) if is_scale else None


def _growing_density(head: Node, formula: Node) -> Iterator[Slip]:
    """`exp((x - m)^2 / 2)` has no finite integral."""
    if head.kind != "distribution" and not (head.kind == "call" and _DENSITY.fullmatch(head.args[0].text)):
        return
    is_normal = "pi" in letters(formula) or is_density(head) or head.kind == "distribution"
    own = {text.partition("_")[0].lower() for text in symbols(*_arguments(head))}
    moving = [x for x in _exponents(formula) if own & set(map(str.lower, free_letters(x)))]
    squares = list(map(_squared, moving))
    if is_normal and squares and all(x and own & set(map(str.lower, free_letters(x))) for x in squares):
        yield "It grows without bound, so it is no density.", "change the sign of the exponent"


def _signs(head: Node, formula: Node, passage: Passage) -> Iterator[Slip]:
    is_mean = (formula.kind, formula.text) == ("apply", "expectation")
    if is_mean and _INFORMATION.fullmatch(spelled(head)) and passage.section.says("fisher"):
        inner = unbracketed(formula.args[0])
        is_second = inner.kind == "derivative" and (len(inner.args) == 3 or inner.text == "hessian")
        is_likelihood = is_second and re.match(r"log|ell\b|l\(", form(inner.args[0]))
        if is_likelihood and not passage.section.says(r"negative log|\bloss"):
            yield "An information is never negative, and this mean curvature is.", "change its sign"
    if spelled(head).startswith("MSE") and re.fullmatch(
        r"covariance\S+ - \(*[Bb]ias\S+\^2\)?", spelled(formula)
    ):
        yield "A squared bias adds to the variance.", "change the sign of the squared bias"


def _deviations(head: Node, formula: Node) -> Iterator[Slip]:
    """The deviations from a mean add up to zero."""
    is_variance = _VARIANCE.fullmatch(spelled(head)) and not has(formula, "power", "covariance")
    for total in of_kind("big", formula) if is_variance else ():
        if re.fullmatch(r"(\w)(\^\*)?_\w(\^\*)? - (?:of)?\1\S*?_bar\S*", gap := form(total.args[0])):
            yield "Deviations from their own mean add up to zero.", f"square `{gap}`"
    for square in (
        x for total in of_kind("big", formula) for x in of_kind("power", total) if subject_of(head)
    ):
        found = re.fullmatch(r"([xy])_\w - ([xy])_bar", form(square.args[0]), re.IGNORECASE)
        if (
            found
            and found[1].lower() != found[2].lower()
            and found[2] + "_" not in spelled(formula).replace(found[2] + "_bar", "")
        ):
            yield f"It takes the mean of {found[2]} from each {found[1]}.", f"write the mean of `{found[1]}`"


def _twins(formula: Node) -> Iterator[Slip]:
    """Nobody ends with `a + a`, or with `g a + (1 - g) a`."""
    for first, second in (x.args for x in of_kind("sum", formula) if len(x.args) == 2):
        (weight, *rest), (other, *more) = (list(map(form, factors_of(x))) for x in (first, second))
        is_mixture = rest and rest == more and f"1 - {weight}" == other and symbols(*factors_of(first)[1:])
        if is_mixture or (
            form(first) == form(second) and has(first, "call") and has(first, "product", "times")
        ):
            yield f"Both terms have `{' '.join(rest) if is_mixture else form(first)}`.", "change one of them"


def _ratios(formula: Node, passage: Passage) -> Iterator[Slip]:
    """A ratio of a sum to itself, and shares that cannot add up to one."""
    for top, bottom in (x.args for x in of_kind("fraction", formula)):
        is_defined = formula.kind == "fraction" and len(passage.trees) == 2
        if is_defined and has(top, "big") and form(top) == form(bottom):
            yield "The numerator is the denominator.", "change one of them"
        if bottom.kind == "big" and bottom.text == "sum" and passage.section.says("softmax"):
            term = bottom.args[0]
            above, below = ([*_exponents(x)] or [x] for x in (top, term))
            is_alike = _unindexed(above[0]) == _unindexed(below[0]) and not (above[1:] or below[1:])
            if is_alike and (above[0] is top) != (below[0] is term):
                where = "numerator" if above[0] is top else "denominator"
                yield "The shares do not add up to one.", f"put `exp` in the {where}"


def _unindexed(node: Node) -> list[str]:
    """The first letters of the names, without their subscripts."""
    parts = node.args[:1] if node.kind == "index" else node.args
    return [node.text[0]] if node.kind == "name" else [text for part in parts for text in _unindexed(part)]


def _other_variable(head: Node, formula: Node, passage: Passage) -> Iterator[Slip]:
    """The formula of `f(z)` has no z, but an x that nothing explains."""
    own = [x.text for x in _arguments(head)]
    used = {text.lower() for text in free_letters(formula)}
    members = {x.args[0].text for x in of_kind("index", formula)}
    others = _VARIABLES.intersection(symbols(formula)) - members - set(map(str.lower, free_letters(head)))
    is_plain = formula.args and not has(formula, "call", "derivative", "optimum", "integral", *MOMENTS)
    is_unexplained = len(others) == 1 and others.isdisjoint(passage.section.related)
    if is_plain and is_unexplained and len(own) == 1 and own[0] in _VARIABLES - used:
        yield f"Only the left side has `{own[0]}`.", f"write `{own[0]}` for `{min(others)}`"
