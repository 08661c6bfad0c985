"""Proofs that a person can follow, of any claim that the judge accepts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from derive.engine.algebra import Path, simplest_path, tidy
from derive.engine.chain import Chain
from derive.engine.equations import solve_line
from derive.engine.laws import COLLECT, EXPANDING, FACTOR, MULTIPLY_OUT
from derive.engine.meeting import meeting, path
from derive.engine.monomials import monomial, size
from derive.engine.squares import show_inequality
from derive.errors import DeriveError
from derive.judge import judge
from derive.steps import Step, Working
from derive.terms import CLAIMS, ONE, Context, Term, add, eq, head, make, mul, summands
from derive.terms.printer import latex, plain

LONGEST_WAY_BACK = 2  # steps of the second side that are read backwards, rather than as a chain of their own
_BACKWARDS = {
    MULTIPLY_OUT: FACTOR,
    COLLECT: "split the terms",
    "write the squared norm as an inner product": "write the inner product as a squared norm",
    "write out the power": "write it as a power",
    "differentiate": "recognise the derivative",
}


def _backwards(lines: Path) -> Path:
    return [(line, _BACKWARDS.get(reason, reason)) for (line, _), (_, reason) in zip(lines, lines[1:])][::-1]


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
    chain.follow(first[1:] + _backwards(second))
    return "as claimed"


def _cleared(claim: Term, context: Context) -> tuple[Term, Term, str] | None:
    """Both sides multiplied by the matrices whose inverses stand at the ends of a side, and the way back."""
    sides = [context.unfold(side) for side in claim.args]
    chains = [monomial(side).chain for side in sides if side.is_Matrix]
    left = next((c[0] for c in chains if _is_hard_inverse(c[0])), None)
    right = next((c[-1] for c in chains if _is_hard_inverse(c[-1]) and (c[1:] or c[0] != left)), None)
    if left is None and right is None:
        return None
    before, after = (ONE if end is None else end.args[0] for end in (left, right))

    def multiplied(side: Term) -> Term:
        whole, apart = mul(before, side, after), add(*(mul(before, term, after) for term in summands(side)))
        return apart if size(tidy(apart, context)) < size(whole) and head(side) == "add" else whole

    ways = [
        f"on the {side} by ${latex(end)}$"
        for side, end in (("left", left), ("right", right))
        if end is not None
    ]
    first, second = (
        tidy(multiplied(side), context) if head(side) != "add" else multiplied(side) for side in sides
    )
    return first, second, "multiply " + " and ".join(ways)


def _is_hard_inverse(term: Term) -> bool:
    return head(term) == "inverse" and head(term.args[0]) in ("add", "mul", "block")


def _equation(chain: Chain, claim: Term) -> str:
    context, (left, right) = chain.context, claim.args
    names_an_inverse = sum(map(_is_hard_inverse, claim.args)) == 1
    paths = None if names_an_inverse else meeting(left, right, context, absorb=False)
    if not paths and (cleared := _cleared(claim, context)) and (paths := meeting(*cleared[:2], context)):
        _walk(chain, *paths)
        return cleared[2]
    if paths := paths or meeting(left, right, context):
        return _walk(chain, *paths)
    # The rules leave a gap: shorten each side, and let the judge's proof bridge them.
    first, second = ([(side, ""), *simplest_path(side, context)] for side in claim.args)
    bridge = judge(eq(first[-1][0], second[-1][0]), context).reason
    return _walk(chain, [*first, (second[-1][0], bridge)], second) if first[1:] or second[1:] else ""


def _up_to(chain: Chain, claim: Term) -> str:
    """Equal up to a constant, or proportional: multiply out both sides, and drop what is constant."""
    left, right, *variables = claim.args
    chain.start(left)
    chain.apply(EXPANDING)
    step = chain.constant if head(claim) == "up_to_constant" else chain.proportional
    what = "terms" if head(claim) == "up_to_constant" else "factors"
    lines = path(right, list(EXPANDING), chain.context)
    step(lines[-1][0], f"the two differ only in constant {what}", *variables)
    chain.follow(_backwards(lines))
    return "as claimed"


def _by_solving(chain: Chain, claim: Term) -> str:
    """Both equations have the same solution."""
    context = chain.context
    premise, conclusion = claim.args
    bare = [side for equation in claim.args for side in equation.args if head(side) == "symbol"]
    unknown = next(iter(context.unknowns or bare), None)
    if unknown is None or {head(premise), head(conclusion)} != {"eq"}:
        raise chain.stuck("these are not equations in one unknown")
    if head(claim) == "iff" and premise.args[0] == unknown:
        premise, conclusion = conclusion, premise
    if conclusion.args[0] != unknown:
        raise chain.stuck("the conclusion is not a solution")
    chain.start(premise)
    solve_line(chain, unknown)
    chain.equal(conclusion, "rearrange")
    return "each step can be undone" if head(claim) == "iff" else "as claimed"


def _by_supposing(chain: Chain, claim: Term) -> str:
    context, given = chain.context, chain.context.hypotheses
    for premise, conclusion in [claim.args, claim.args[::-1]][: 1 + (head(claim) == "iff")]:
        chain.start(premise, "suppose")
        context.hypotheses = [*given, premise]
        chain.state(conclusion, _show(chain, conclusion) or judge(conclusion, context).reason)
    context.hypotheses = given
    return "each implies the other" if head(claim) == "iff" else "as claimed"


def _each(chain: Chain, claim: Term) -> str:
    for link in claim.args:
        reason = _show(chain, link)
        if reason != "as claimed":
            chain.state(link, reason or judge(link, chain.context).reason)
    return "as claimed"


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
    "eq": (_equation,),
    **dict.fromkeys(("ge", "gt", "succeq", "succ"), (show_inequality,)),
    **dict.fromkeys(("up_to_constant", "proportional"), (_up_to,)),
    **dict.fromkeys(("iff", "implies"), (_by_solving, _by_supposing)),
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
