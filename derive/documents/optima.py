"""Steps from one optimiser to another, which may take a logarithm, drop a constant or change the sign."""

import re
from collections.abc import Iterator
from dataclasses import replace

from derive.documents.densities import is_density, is_rule
from derive.documents.failing_steps import FailingStep, Outcome, unknown
from derive.documents.written_steps import WrittenStep
from derive.judge import Verdict
from derive.reader import Node, nodes
from derive.reader.syntax.tree import factors_of, product, unbracketed
from derive.working.tree_tools import applied, group, has, relation, symbols

_POSITIVE = re.compile(r"[nNmT]|pi|(?:sigma|tau)(?:_\w)?")


def of_optimisers(step: WrittenStep) -> Outcome | None:
    left, right = map(unbracketed, step.claim.args)
    if step.claim.text != "=" or not all(x.kind == "optimum" and x.text[:3] == "arg" for x in (left, right)):
        return None
    if left.args[1:] != right.args[1:] or not (unknowns := tuple(symbols(left.args[1]))):
        return None
    whole, is_flipped = step, left.text != right.text
    step = replace(step, unknowns=unknowns, may_name=False)
    for claim in _objectives(left.args[0], right.args[0], unknowns, is_flipped):
        exact = replace(step, unknowns=()).about(claim._replace(text="="))
        if verdict := exact.support() or step.about(claim).support(is_plain=not is_rule(claim)):
            return Outcome(
                replace(verdict, reason=f"The objectives rise and fall together. {verdict.reason}")
            )
    if verdict := whole.support():
        return Outcome(verdict)
    for claim in _objectives(left.args[0], right.args[0], unknowns, not is_flipped):
        exact = replace(step, unknowns=()).about(claim._replace(text="="))
        if exact.support(is_plain=True) or step.about(claim).support(is_plain=True):
            reason = "One side seeks the greatest value of what the other makes least."
            return Outcome(Verdict("refuted", reason), "change the sign of the objective")
    plain = step.about(next(_objectives(left.args[0], right.args[0], unknowns, is_flipped)))
    outcome = FailingStep(plain, needs_mend=True, may_rescale=True).outcome()
    is_monotone = re.search(
        r"log|sqrt|\^2", outcome.remark
    )  # such a mend may leave the optimiser where it is
    return (
        outcome
        if outcome.is_refuted and not is_monotone
        else unknown("The objectives differ by more than a constant.")
    )


def _objectives(old: Node, new: Node, unknowns: tuple[str, ...], is_flipped: bool) -> Iterator[Node]:
    """Equations between two objectives, each of which gives them the same optimiser."""
    bare = _bare(old, unknowns), _bare(new, unknowns)
    for (a, is_minus), (b, is_also_minus) in dict.fromkeys([((old, False), (new, False)), bare]):
        is_opposite = is_flipped ^ is_minus ^ is_also_minus
        pairs = [(a, b), *([(applied("log", a), b)] if not has(a, "log") else [])]
        pairs += [(a, applied("log", b))] if has(a, "log") and not has(b, "log") else []
        if is_rule(relation(a, "=", b)) and not any(has(x, "log", "sum", "neg") for x in (a, b)):
            pairs.append((applied("log", a), applied("log", b)))
        for first, second in pairs:
            yield relation(first, r"\consteq", Node("neg", (group(second),)) if is_opposite else second)


def _bare(body: Node, unknowns: tuple[str, ...]) -> tuple[Node, bool]:
    """Without its positive constant factors and its sign, and whether that was a minus."""
    body = unbracketed(body)
    if body.kind == "neg":
        inner, is_minus = _bare(body.args[0], unknowns)
        return inner, not is_minus
    if body.kind == "fraction" and _is_positive(body.args[1], unknowns):
        return _bare(body.args[0], unknowns)
    kept = [x for x in factors_of(body) if not _is_positive(x, unknowns)]
    return _bare(product(kept), unknowns) if 0 < len(kept) < len(factors_of(body)) else (body, False)


def _is_positive(factor: Node, unknowns: tuple[str, ...]) -> bool:
    if set(unknowns) & set(symbols(factor)):
        return False
    is_plain = all(
        x.kind in ("name", "number", "fraction", "product", "power", "root", "group") for x in nodes(factor)
    )
    return (is_plain and all(map(_POSITIVE.fullmatch, symbols(factor)))) or (
        is_density(factor) and "_" not in factor.args[0].text
    )
