"""Showing an inequality: by a sum of squares, or by a chain of known inequalities."""

from contextlib import suppress

from derive.engine.chain import Chain
from derive.engine.moves.expand_and_factor import EXPANDING
from derive.engine.strategies.prove.citations import Conclude, is_quotation, show_argument, why_larger
from derive.engine.strategies.prove.squares import by_discriminant
from derive.engine.strategies.simplify import path, simplest_path
from derive.errors import DeriveError
from derive.judge.prover.chains import argument_for, theorems_in
from derive.terms import HALF, Term, contains, factors, has, head, is_zero, make, mul, power, sub
from derive.terms.laws import THEOREMS, Theorem


def _squared(side: Term) -> Term:
    def square(factor: Term) -> Term:
        if head(factor) == "pow" and factor.args[1] == HALF:
            return factor.args[0]
        return power(factor.args[0] if head(factor) == "abs" else factor, 2)

    return mul(*map(square, factors(side))) if not any(f.is_Matrix for f in factors(side)) else square(side)


def _from_first_principles(chain: Chain, claim: Term, barred: frozenset[Theorem], conclude: Conclude) -> str:
    """The argument for a theorem itself, which may rest on those that come before it."""
    with suppress(DeriveError), chain.attempt():
        return by_discriminant(chain, claim)
    context = chain.context
    if head(claim) == "ge" and has("nonnegative", claim.args[0], context) and contains(claim, "norm", "pow"):
        squares = make("ge", *map(_squared, claim.args))
        with suppress(DeriveError), chain.attempt():
            chain.state(squares, by_discriminant(chain, squares))
            return "take square roots"
        lines = path(squares.args[1], EXPANDING, context := chain.context)
        if lines[2:] and (
            argument := argument_for(expanded := make("ge", squares.args[0], lines[-1][0]), context, barred)
        ):
            chain.start(squares.args[1])
            chain.follow(lines[1:])
            show_argument(chain, argument, expanded, conclude)
            return "take square roots"
    if argument := argument_for(context.unfold(claim), context, barred):
        return show_argument(chain, argument, claim, conclude)
    raise chain.stuck("the theorem can only be quoted")


def by_theorems(chain: Chain, claim: Term, conclude: Conclude) -> str:
    if (argument := argument_for(chain.context.unfold(claim), chain.context)) is None:
        raise chain.stuck("no chain of known inequalities was found")
    if head(claim) != "eq" and is_quotation(argument):
        name = next(theorem.name for theorem in theorems_in(argument) if theorem.name)
        first = next(at for at, theorem in enumerate(THEOREMS) if theorem.name == name)
        with suppress(DeriveError), chain.attempt():
            return _from_first_principles(
                chain, claim, frozenset(t for t in THEOREMS[first:] if t.name), conclude
            )
    return show_argument(chain, argument, claim, conclude)


def by_difference(chain: Chain, claim: Term) -> str:
    """Where algebra alone gives the sign."""
    gap = claim.args[0] if is_zero(claim.args[1]) else sub(*claim.args)
    if lines := simplest_path(gap, chain.context):
        chain.start(gap, "" if is_zero(claim.args[1]) else "the difference of the two sides")
        chain.follow(lines)
    return why_larger(claim, chain.context)
