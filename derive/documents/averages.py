"""The other ways in which authors write a mean or a variance."""

import re

from derive.documents.definitions import NOISE
from derive.documents.densities import parted
from derive.documents.iterated_means import moment
from derive.documents.passages import Passage
from derive.reader import Node
from derive.reader.syntax.tree import ONE, TWO, product, unbracketed, with_arg
from derive.working.cues import INDEPENDENT
from derive.working.tree_tools import (
    applied,
    group,
    has,
    is_moment,
    mapped,
    multiplicands,
    name,
    of_kind,
    renamed,
    spelled,
    symbols,
)

_DENSITY = re.compile(r"(?:[pP]r?|PP)(?:_.+)?\(\)")
_PARAMETERS = ("mu", "sigma", "Sigma")
_MAY_BE_DENSITY = re.compile(r"(?:[fgq]|pi|phi)(?:_.+)?\(\)")


def as_moments(claim: Node, passage: Passage) -> tuple[Node, tuple[str, ...]]:
    """With moments for `\\int g(x) p(x) dx`, `\\mu_X` and `\\sigma_X^2`, and what that assumes."""
    moments = [node for node in of_kind("apply", claim) if is_moment(node)]
    random = {x.text: x for node in moments for x in of_kind("name", *parted(node.args[0])[0])}
    values, assumes, laws = _usual_meanings(random, claim), [], dict[str, set[str]]()
    marks = moments[0].args[1:] if moments else ()

    def visit(node: Node) -> Node:
        if node.kind == "name" and node.text in values:
            assumes.append(f"`{node.text}` is {values[node.text][1]}")
            return group(values[node.text][0])
        if node.kind not in ("integral", "big") or not (found := _weighted(node, marks, passage)):
            return mapped(node, visit)
        density, points, rest = found
        assumes.append(f"`{spelled(density)}` is the density of `{', '.join(points)}`")
        given = parted(density.args[1])[1] if "|" in density.args[1].text else []
        for point in points:
            laws.setdefault(point, set()).add(
                density.args[0].text + "".join(re.findall(";.*", spelled(density)))
            )
        capitals = {text: random[text.upper()] for text in points if text.upper() in random}
        body = visit(renamed(product(rest), capitals)) if rest else None
        return moment("expectation", [body], given, *marks) if body else ONE

    whole = visit(claim)
    is_one_law = all(len(each) == 1 for each in laws.values()) or not has(whole, "expectation")
    return (whole, tuple(dict.fromkeys(assumes))) if is_one_law else (claim, ())


def as_sample(claim: Node, passage: Passage) -> tuple[Node, tuple[str, ...]]:
    """With μ and σ² for the moments of each member of a sample, and what that assumes."""
    present, assumes = set(symbols(claim)), []
    is_independent = passage.is_told(INDEPENDENT)

    def visit(node: Node) -> Node:
        if not is_moment(node) or len(node.args[0].args) > 1:
            return mapped(node, visit)
        inside, is_mean = unbracketed(node.args[0].args[0]), node.text == "expectation"
        if (
            (inside.kind, inside.text) == ("big", "sum")
            and _is_member(body := inside.args[0])
            and (is_mean or is_independent)
        ):
            assumes.extend([] if is_mean else [f"the `{spelled(body)}` are independent"])
            return group(with_arg(inside, 0, visit(applied(node.text, body))))
        letter = "mu" if is_mean else "sigma"
        if not _is_member(inside) or letter not in present or node in claim.args:
            return node
        assumes.append(
            f"each `{inside.args[0].text}_i` has the {'mean `mu`' if is_mean else 'variance `sigma^2`'}"
        )
        return name("mu") if is_mean else Node("power", (name("sigma"), TWO))

    families = {x.args[0] for x in of_kind("index", claim)}
    return (visit(claim), tuple(dict.fromkeys(assumes))) if len(families) == 1 else (claim, ())


def names_a_moment(claim: Node, new: list[str]) -> bool:
    """Whether a moment of some noise is set to a new symbol, as in `E[u u^T | X] = \\sigma^2 I`."""
    left, right = claim.args
    inside = set(symbols(*parted(left.args[0])[0])) if is_moment(left) else set()
    is_noise = len(inside) == 1 and inside <= NOISE and not has(right, "fraction", "sum", "times", "call")
    return claim.text == "=" and is_noise and len(symbols(right)) == 1 and symbols(right)[0] in new


def _is_member(node: Node) -> bool:
    return node.kind == "index" and len(node.args) == 2 and node.args[0].kind == "name"


def _usual_meanings(random: dict[str, Node], claim: Node) -> dict[str, tuple[Node, str]]:
    """Each name that may stand for a moment, with that moment as a tree and in words."""
    values = {}
    for text, symbol in sorted(random.items()):
        mean, spread = (applied(kind, symbol) for kind in ("expectation", "covariance"))
        values[f"{text}_bar"] = mean, f"the mean of `{text}`"
        for script in text, text.lower():
            values[f"mu_{script}"] = mean, f"the mean of `{text}`"
            values[f"Sigma_{script}"] = spread, f"the covariance of `{text}`"
            values[f"sigma_{script}"] = Node("root", (spread, TWO)), f"the deviation of `{text}`"
    everywhere, inside = symbols(claim), symbols(*filter(is_moment, of_kind("apply", claim)))
    only = [x for x in random if 0 < everywhere.count(x) == inside.count(x) and x not in _PARAMETERS]
    if len(only) == 1 and len(set(everywhere)) > 2:  # so the claim says more than what a letter means
        letters = (x for x in _PARAMETERS if x != "sigma" or not has(claim, "transpose"))
        values |= {x: values[f"{x}_{only[0]}"] for x in letters}
    return values


def _weighted(
    node: Node, marks: tuple[Node, ...], passage: Passage
) -> tuple[Node, list[str], list[Node]] | None:
    """The density in a sum or an integral over all values, its variables, and the other factors."""
    points: list[str] = []
    while node.kind in ("integral", "big"):
        body, point, *ends = node.args
        if node.text.startswith(("lim", "|", "product")) or (node.kind == "integral" and not _is_whole(node)):
            return None
        if ends[1:] and not (ends[1].text.startswith("n|\\in") or all(has(end, "infinity") for end in ends)):
            return None
        node, points = unbracketed(body), [point.text, *points]
    factors = multiplicands(node)
    named = {text.lower() for text in symbols(*marks)}
    found = []
    for at, factor in enumerate(factors):
        if factor.kind != "call" or not factor.args[1:]:
            continue
        own = (x.args[-1] if (x.kind, x.text) == ("chain", "=") else x for x in parted(factor.args[1])[0])
        if {spelled(x).lower() for x in own} != {point.lower() for point in points}:
            continue
        function = factor.args[0].text
        if function[:-2] in named or _DENSITY.fullmatch(function):
            found.append((function[:-2] in named, True, at))
        elif _MAY_BE_DENSITY.fullmatch(function) and (
            passage.section.says(r"densit|\bp[dm]f") or (factors[1:] and function[0] == "f")
        ):
            found.append((False, False, at))
    if not found:
        return None
    at = max(found)[2]
    return factors[at], points, factors[:at] + factors[at + 1 :]


def _is_whole(integral: Node) -> bool:
    """Whether the set below an integral is the whole space, and no event such as `A`."""
    return re.fullmatch(r"sum|(?:[RXYZxyz]|Omega|Theta|\w_cal)?(?:\^\w)?(?: .*)?", integral.text) is not None
