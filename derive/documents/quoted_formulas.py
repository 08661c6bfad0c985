"""A density or an entropy that is quoted with a slip. Only its likeness to the usual formula shows that."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import islice, permutations

from derive.documents.arithmetic import number, value
from derive.documents.findings import Slip
from derive.documents.passages import Passage
from derive.judge.refuter.constants import constant
from derive.operations.distributions import DISTRIBUTIONS
from derive.reader import Node, interpret, nodes
from derive.reader.syntax.tree import ONE, TWO, bracketed, unbracketed
from derive.terms import Context
from derive.working import edits
from derive.working.tree_tools import (
    group,
    has,
    is_exponential,
    mapped,
    name,
    of_kind,
    renamed,
    size,
    spelled,
    symbols,
)

_MOST_NODES, _MOST_CANDIDATES = 70, 300
_HEAD = re.compile(r"-?(?:log\()?(?:[pPfqLl]|Pr|ell|L_cal|LL|NLL)(?:_\w+)?(?:\([^-+/]*\))?\)?")
_EDITS = (
    edits.in_terms(edits.negated),
    edits.squared,
    edits.rooted,
    edits.scaled([TWO]),
    edits.inverted,
    edits.flipped,
)
_COUNTS = frozenset("nNmdDkKpTM")
_GAP, _SPREAD = 0.7, 1.9
_NOUN = r"\W+(?:distribut|law|densit|random|p[dm]f|probabilit)"
# The word for each law, with a point and parameters at which to try it.
_LAWS = {
    "exponential": ("exponential", "0.7 1.9"),
    "poisson": ("poisson", "3 1.9"),
    "binomial": ("binomial", "2 7 0.3"),
    "gamma": ("gamma_distribution", "0.7 3.5 1.9"),
    "beta": ("beta_distribution", "0.3 3.5 1.9"),
}


def misquoted(head: Node, formula: Node, passage: Passage) -> Iterator[Slip]:
    """`head` is the first side of the chain."""
    if size(formula) > _MOST_NODES or has(formula, "derivative", "optimum", "matrix", "dots", "const"):
        return
    if re.match(r"H\(", spelled(head)) and passage.section.says("entropy"):
        yield from _entropy(formula, passage)
    if not _HEAD.fullmatch(spelled(head)) or has(formula, "integral", "cases"):
        return
    for law, is_usual in _tests(head, formula, passage):
        if not is_usual(formula) and (mended := next(filter(is_usual, _candidates(formula)), None)):
            old, new = map(spelled, edits.difference(bracketed(formula), mended))
            reason = f"It is not the {law} density, and one small change would make it so."
            yield reason, f"write `{new}` for `{old}`"


def _candidates(formula: Node) -> Iterator[Node]:
    """A whole formula may rightly be doubled or turned over, so it is not changed as one."""
    whole = bracketed(formula)
    kept = {new for edit in _EDITS for part in (whole, formula) for new in edit(part)}
    trees = (tree for edit in _EDITS for tree in edits.edited(whole, edit))
    return islice((x for x in trees if x not in kept and unbracketed(x) not in kept), _MOST_CANDIDATES)


def _tests(head: Node, formula: Node, passage: Passage) -> Iterator[tuple[str, Callable[[Node], bool]]]:
    if name("pi") in of_kind("name", formula) and not passage.section.says(
        r"half.normal|folded|truncated|chi"
    ):
        if (test := _normal(formula)) and passage.section.says("normal|gauss", anywhere=True):
            yield "normal", test
    elif head.kind == "call" and not has(formula, "call", "big", "log"):
        yield from ((word, _law(word, formula)) for word in _LAWS if passage.is_told(rf"\b{word}{_NOUN}"))


def _is_close(found: float | None, wanted: float) -> bool:
    return found is not None and math.isclose(found, wanted, rel_tol=1e-9)


def _law(word: str, formula: Node) -> Callable[[Node], bool]:
    law, texts = _LAWS[word]
    names, points = sorted(set(symbols(formula))), [number(text) for text in texts.split()]
    if len(names) != len(points):
        return lambda _: True
    wanted = float(constant(DISTRIBUTIONS[law].density(*(interpret(x, Context()) for x in points)))[0, 0])
    orders = [dict(zip(order, points)) for order in permutations(names)]
    return lambda tree: any(_is_close(value(renamed(tree, at)), wanted) for at in orders)


def _normal(formula: Node) -> Callable[[Node], bool] | None:
    """Whether a formula is a normal density or its logarithm, in one dimension and with one observation."""
    squared = (x.args[0] for x in nodes(formula) if x.kind in ("power", "transpose", "norm"))
    gaps = {unbracketed(x) for x in squared if unbracketed(x).kind == "sum" and not has(x, "norm")}
    if len(gaps) != 1 or not (is_log := has(formula, "log")) and not any(map(is_exponential, nodes(formula))):
        return None
    gap = gaps.pop()

    def plain(node: Node) -> Node:
        if node == gap:
            return number(_GAP)
        if node.kind in ("big", "transpose", "norm") or (
            node.text in ("det", "trace") and node.kind == "apply"
        ):
            return group(plain(node.args[0]))
        if node.kind == "index" and len(node.args) == 2:
            return node.args[0]
        return ONE if node.kind == "name" and node.text in _COUNTS else mapped(node, plain)

    has_other_count = any(set(symbols(x)) <= _COUNTS for x in of_kind("sum", formula))
    if len(names := set(symbols(plain(formula)))) > 1 or has_other_count:
        return None
    variances = [_SPREAD**power for power in (2, 1, -1, -2)] if names else [1.0]
    # A vector may have two or three entries, with no letter for their number.
    is_vector = has(formula, "norm", "transpose", "big")
    logs = [
        -(count * math.log(2 * math.pi) + power * math.log(v) + _GAP**2 / v) / 2
        for v in variances
        for count in ((1, 2, 3) if is_vector else (1,))
        for power in {1, count}
    ]
    wanted = [x * factor for x in logs for factor in (1, -1, 2, -2)] if is_log else list(map(math.exp, logs))

    def at_spread(tree: Node) -> float | None:
        return value(renamed(plain(tree), dict.fromkeys(names, number(_SPREAD))))

    def is_usual(tree: Node) -> bool:
        found = at_spread(tree)
        return any(_is_close(found, x) for x in wanted)

    return None if at_spread(formula) is None else is_usual


def _entropy(formula: Node, passage: Passage) -> Iterator[Slip]:
    """Of a sum of probabilities times logarithms, which is never negative."""
    total = unbracketed(formula.args[0] if formula.kind == "neg" else formula)
    if total.text != "sum" or total.kind not in ("big", "integral") or passage.is_told(r"negative|minus"):
        return

    def plain(node: Node) -> Node:
        if node.kind in ("big", "integral"):
            return group(plain(node.args[0]))
        is_chance = node.kind in ("call", "index") and re.match(r"[pqP]r?\b", node.args[0].text)
        return number(0.3) if is_chance else mapped(node, plain)

    found = value(plain(formula))
    if any(_is_close(found, 0.3 * log(0.3)) for log in (math.log, math.log2)):
        yield "An entropy is never negative, and this sum is.", "change the sign of the sum"
