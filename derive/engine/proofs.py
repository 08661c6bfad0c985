"""Proofs that a person can follow, of any claim that the judge accepts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from derive.engine.algebra import Path, path, simplest_path
from derive.engine.chain import Chain
from derive.engine.derivatives import gradient_lines
from derive.engine.givens import defined_in, unfolding
from derive.engine.implications import by_multiplying, by_solving
from derive.engine.inequalities import show_inequality
from derive.engine.laws import EXPANDING
from derive.engine.meeting import ABSORBING, REARRANGE, backwards, meeting
from derive.engine.monomials import monomial, product
from derive.engine.rules import last_line
from derive.errors import DeriveError
from derive.judge import judge
from derive.steps import Step, Working
from derive.terms import (
    CLAIMS,
    DERIVATIVES,
    ONE,
    Context,
    Term,
    add,
    eq,
    head,
    identity,
    make,
    mul,
    shape,
    subterms,
    summands,
)
from derive.terms.printer import latex, plain

AS_CLAIMED = "as claimed"
LONGEST_WAY_BACK = 2  # steps of the second side that are read backwards, rather than as a chain of their own


def _walk(chain: Chain, first: Path, second: Path) -> str:
    """Show two paths that end in the same line."""
    if len(second) > len(first) or len(second) == len(first) == 1:
        first, second = second, first
    chain.start(first[0][0])
    if len(second) - 1 > LONGEST_WAY_BACK:
        chain.follow(first[1:])
        chain.start(second[0][0], "the other side")
        chain.follow(second[1:])
        return "both sides come to the same"
    chain.follow(first[1:])
    chain.follow(backwards(second))
    return AS_CLAIMED


def _is_hard_inverse(term: Term) -> bool:
    return head(term) == "inverse" and head(term.args[0]) in ("add", "mul", "block")


def _multiplied(side: Term, undone: Term | None, end: int) -> Term:
    """A side times the matrix that `undone` inverts, at its left end (0) or its right end (-1)."""
    if undone is None:
        return side

    def times(term: Term) -> Term:
        parts = monomial(term)
        if parts.chain[end] != undone:
            return mul(undone.args[0], term) if end == 0 else mul(term, undone.args[0])
        rest = parts.chain[1:] if end == 0 else parts.chain[:-1]
        return product(parts.scalar(), *(rest or [identity(shape(undone)[0])]))

    cancels = any(monomial(term).chain[end] == undone for term in summands(side))
    return add(*map(times, summands(side))) if cancels else times(side)


def _cleared(claim: Term, context: Context) -> Iterator[tuple[Term, Term, str]]:
    """Both sides multiplied by the matrices whose inverses stand at the ends of a side, and the way back."""
    definitions = unfolding(defined_in(claim, context), context)
    whole = [monomial(last_line(side, definitions, context)) for side in claim.args]
    options = [(whole, ONE)]
    if all(parts.chain[1:] for parts in whole) and whole[0].chain[-1] == whole[1].chain[-1]:
        options.insert(0, ([replace(parts, chain=parts.chain[:-1]) for parts in whole], whole[0].chain[-1]))
    for sides, tail in options:
        chains = [parts.chain for parts in sides if parts.chain]
        left = next((c[0] for c in chains if _is_hard_inverse(c[0])), None)
        right = next((c[-1] for c in chains if _is_hard_inverse(c[-1]) and (c[1:] or c[0] != left)), None)
        if left is not None or right is not None:
            first, second = (_multiplied(_multiplied(parts.term(), left, 0), right, -1) for parts in sides)
            ends = {
                "left": ONE if left is None else left,
                "right": tail if right is None else mul(right, tail),
            }
            ways = [f"on the {side} by ${latex(end)}$" for side, end in ends.items() if end is not ONE]
            yield first, second, "multiply " + " and ".join(ways)


def _by_rewriting(chain: Chain, claim: Term) -> str:
    context = chain.context
    direct = [(*claim.args, AS_CLAIMED)]
    cleared = list(_cleared(claim, context))
    # To show that a matrix is the inverse of another, a text multiplies the two.
    names_an_inverse = sum(map(_is_hard_inverse, claim.args)) == 1
    plans = [(goal, ()) for goal in (cleared + direct if names_an_inverse else direct + cleared)]
    plans += [(goal, rules) for goal in cleared + direct for rules in ABSORBING]
    for (left, right, reason), extra in plans:
        if paths := meeting(left, right, context, extra):
            closing = _walk(chain, *paths)
            return closing if reason == AS_CLAIMED else reason
    raise chain.stuck("the two sides do not meet")


def _by_differentiating(chain: Chain, claim: Term) -> str:
    derivative, other = claim.args if head(claim.args[0]) == "gradient" else claim.args[::-1]
    if head(derivative) != "gradient" or any(head(part) in DERIVATIVES for part in subterms(other)):
        raise chain.stuck("neither side is the gradient of the other")
    gradient_lines(chain, *derivative.args)
    paths = meeting(chain.line, other, chain.context)
    chain.follow([*paths[0][1:], *backwards(paths[1])] if paths else [(other, REARRANGE)])
    return AS_CLAIMED


def _by_shortening(chain: Chain, claim: Term) -> str:
    """Where the rules leave a gap: shorten each side, and let the judge's own proof bridge them."""
    first, second = ([(side, ""), *simplest_path(side, chain.context)] for side in claim.args)
    bridge = judge(eq(first[-1][0], second[-1][0]), chain.context).reason
    return _walk(chain, [*first, (second[-1][0], bridge)], second) if first[1:] or second[1:] else ""


def _up_to(chain: Chain, claim: Term) -> str:
    """Equal up to a constant, or proportional: multiply out both sides, and drop what is constant."""
    left, right, *variables = claim.args
    chain.start(left)
    chain.apply(EXPANDING)
    step = chain.constant if head(claim) == "up_to_constant" else chain.proportional
    what = "terms" if head(claim) == "up_to_constant" else "factors"
    lines = path(right, EXPANDING, chain.context)
    step(lines[-1][0], f"the two differ only in constant {what}", *variables)
    chain.follow(backwards(lines))
    return AS_CLAIMED


def _by_supposing(chain: Chain, claim: Term) -> str:
    given = chain.context.hypotheses
    for premise, conclusion in [claim.args, claim.args[::-1]][: 1 + (head(claim) == "iff")]:
        chain.start(premise, "suppose")
        chain.context.hypotheses = [*given, premise]
        chain.state(conclusion, _show(chain, conclusion) or judge(conclusion, chain.context).reason)
    chain.context.hypotheses = given
    return "each implies the other" if head(claim) == "iff" else AS_CLAIMED


def _each(chain: Chain, claim: Term) -> str:
    for link in claim.args:
        reason = _show(chain, link)
        if reason != AS_CLAIMED:
            chain.state(link, reason or judge(link, chain.context).reason)
    return AS_CLAIMED


def _distribution(chain: Chain, claim: Term) -> str:
    variable = claim.args[0]
    for moment, name in (
        (make("expectation", variable), "mean"),
        (make("covariance", variable, variable), "covariance"),
    ):
        chain.start(moment, f"the {name}")
        chain.follow(simplest_path(moment, chain.context))
    return "an affine map of a Gaussian is Gaussian" if head(claim.args[1]) == "normal" else ""


Strategy = Callable[[Chain, Term], str]
_STRATEGIES: dict[str, tuple[Strategy, ...]] = {
    "eq": (_by_differentiating, _by_rewriting, _by_shortening),
    **dict.fromkeys(("ge", "gt", "succeq", "succ"), (show_inequality,)),
    **dict.fromkeys(("up_to_constant", "proportional"), (_up_to,)),
    **dict.fromkeys(("iff", "implies"), (by_solving, by_multiplying, _by_supposing)),
    "all": (_each,),
    "distributed": (_distribution,),
}


def _show(chain: Chain, claim: Term) -> str:
    """Steps towards a true claim, and the reason that then gives it; no reason leaves it to the judge's."""
    for strategy in _STRATEGIES.get(head(claim), ()):
        with suppress(DeriveError), chain.attempt():
            return strategy(chain, claim)
    return ""


def prove(claim: Term, context: Context) -> Working:
    if head(claim) not in CLAIMS:
        raise DeriveError(f"prove needs a claim, such as an equation, not the expression {plain(claim)}")
    verdict = judge(claim, context)
    if not verdict:
        raise DeriveError(f"cannot prove {plain(claim)}, which is {verdict}")
    chain = Chain(context)
    reason = _show(chain, claim)
    chain.steps = [replace(step, boxed=False) for step in chain.steps]
    chain.keep(Step(claim, reason or verdict.reason, verdict, "statement"))
    return chain.finish(claim)
