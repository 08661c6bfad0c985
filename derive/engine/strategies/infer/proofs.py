"""Steps for claims about integrals, divergences and distributions."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby

from derive.engine.chain import Chain
from derive.engine.rewriting import Match, Rule, rewritten
from derive.engine.strategies.infer.distributions import derive_law
from derive.engine.strategies.infer.forms import flattened
from derive.engine.strategies.infer.integrals import is_pending, split_logarithms
from derive.engine.strategies.infer.moments import evaluate
from derive.engine.strategies.prove.equalities import backwards, meeting
from derive.errors import DeriveError
from derive.judge import is_proved
from derive.judge.kernel.independence import random_symbols
from derive.judge.kernel.integrals import jensen
from derive.judge.kernel.joint_density import limits_of
from derive.operations import CONDITIONALS
from derive.operations.integrals import as_expectation, density_at, mean_under
from derive.printing.latex import latex
from derive.terms import (
    ONE,
    ZERO,
    Term,
    args,
    contains,
    div,
    eq,
    head,
    is_zero,
    make,
    neg,
    power,
    substitute,
    summands,
)
from derive.terms.products import Monomial, monomial, product


def _join(chain: Chain, first: Term, second: Term) -> None:
    """Steps from one worked-out value to another."""
    if first == second:
        return
    if chain.line != first:
        chain.start(first, "what was found")
    there, back = meeting(first, second, chain.context) or ([(first, "")], [(second, "")])
    lines = [*there, (back[-1][0], "simplify"), *backwards(back)]
    chain.follow([next(run) for _, run in groupby(lines, key=lambda line: latex(line[0]))][1:], most=4)


def _split(chain: Chain, side: Term) -> None:
    chain.start(side)
    split_logarithms(chain)


def by_working_out(chain: Chain, claim: Term) -> str:
    """Work out each side that has an integral or a conditional moment."""
    context = chain.context
    sides = [s for s in claim.args if is_pending(s, context) or contains(context.unfold(s), *CONDITIONALS)]
    if not sides:
        raise chain.stuck("there is nothing to work out")
    if context.densities:
        with suppress(DeriveError), chain.attempt():
            return _both_sides(chain, claim, [s for s in sides if contains(s, "expectation_under")], _split)
    return _both_sides(chain, claim, sides, evaluate)


def _both_sides(chain: Chain, claim: Term, sides: list[Term], work: Callable[[Chain, Term], None]) -> str:
    values = []
    for side in sides:
        work(chain, side)
        values.append(chain.line)
    values = [*(side for side in claim.args if side not in sides), *values]
    if work is _split and not (sides and meeting(values[0], values[-1], chain.context)):
        raise chain.stuck("the densities have to be written out")
    _join(chain, values[-1], values[0])
    return "both sides come to the same" if sides[1:] else "as claimed"


def by_deriving_the_law(chain: Chain, claim: Term) -> str:
    x, law, *given = args(claim)
    given += sorted(random_symbols(chain.context.without(given), law) - set(given), key=str)
    found = derive_law(chain, x, given)
    reason = chain.steps[-1].reason
    if found == law or head(found) != head(law):
        chain.take_back()
    for pair in zip(args(found), args(law)) if head(found) == head(law) else ():
        _join(chain, *pair)
    return reason if found == law or head(found) != head(law) else "as claimed"


def by_jensen(chain: Chain, claim: Term) -> str:
    """A mean of a logarithm is at most the logarithm of the mean."""
    context, (high, low) = chain.context, claim.args
    if head(high) == "divergence" and is_zero(low):
        x = as_expectation(high).args[1]
        law, ratio = high.args[0], div(*(density_at(each, x) for each in reversed(high.args)))
        chain.start(
            neg(mean_under(make("log", ratio), x, law)), "the definition of the divergence", left=high
        )
        bound = neg(make("log", mean_under(ratio, x, law)))
        return r"by Jensen's inequality this is at least $" + latex(bound) + r"$, and that mean is at most 1"
    for bound in jensen(make("ge", *map(context.unfold, claim.args)), context)[:1]:
        body, draw, law = bound.args[1].args
        x = context.functions[law][0]
        ratio = rewritten(make("exp", substitute(body, {draw: x})), _OUT_OF_LOGS, context)
        whole = make("integral", product(density_at(law, x), ratio), x, *limits_of(x, context))
        mean = make("log", mean_under(ratio, x, law))
        chain.start(mean, "the logarithm of the mean")
        chain.equal(
            make("log", whole), f"write the mean as an integral: ${latex(density_at(law, x))}$ cancels"
        )
        if is_proved(eq(chain.line, ZERO), context):
            chain.equal(ZERO, "a density integrates to 1")
        chain.state(
            make("ge", mean, mean_under(make("log", ratio), x, law)),
            "Jensen's inequality: the logarithm is concave",
        )
        return "split the logarithm"
    raise chain.stuck("this is no bound on a mean under a density")


def _exponential_of_logs(m: Match) -> Term:
    parts = [monomial(part) for part in summands(flattened(m.a))]
    bases = [(Monomial(ONE, part.powers).term(), part.number) for part in parts]
    return product(
        *(power(base.args[0] if head(base) == "log" else make("exp", base), k) for base, k in bases)
    )


_OUT_OF_LOGS = [Rule("", "", "exp(a)", _exponential_of_logs, lambda m: contains(m.a, "log"))]
