"""Definitions left folded: what holds for every value of a name holds for the value that it stands for."""

from collections import Counter
from collections.abc import Collection

from derive.judge.kernel.certificates import Rejected
from derive.operations import DERIVATIVES
from derive.terms import (
    Context,
    Term,
    add,
    eq,
    free_symbols,
    head,
    make,
    map_args,
    shape,
    subterms,
    summands,
    zero,
)
from derive.terms.binders import has_variable


def cancelled(equation: Term) -> Term:
    """Without the summands that both sides have."""
    left, right = (Counter(summands(side)) for side in equation.args)
    nothing = zero(shape(equation.args[0]))
    return eq(add(nothing, *(left - right).elements()), add(nothing, *(right - left).elements()))


def generalised(equation: Term, context: Context, folded: Collection[Term]) -> tuple[Term, Context]:
    """An equation that implies this one, and its context, in which these defined symbols are free.

    By the chain rule, df is the sum of its changes with x and with each of them that moves with x.
    """
    free = context.without(folded)
    whole = free.unfold(equation)
    binders = [part for part in subterms(whole) if has_variable(part)]
    changes = {part.args[1] for part in binders if head(part) == "differential"}
    held = [name for name in free_symbols(whole) if name in folded]
    others = {free_symbols(part.args[1])[0] for part in binders if head(part) != "differential"}
    is_nested = any(head(inner) in DERIVATIVES for part in binders for inner in subterms(part.args[0]))
    if (
        head(equation) != "eq"
        or context.models
        or context.random
        or context.functions
        or len(changes) > 1
        or is_nested
    ):
        raise Rejected
    if not others.isdisjoint(context.behind(*held)):
        raise Rejected
    if changes and any(head(claim) not in ("ge", "gt") for claim in context.hypotheses):
        raise Rejected  # an equation may confine x to points at which a name has no derivative
    if any(head(x) != "symbol" or x in context.definitions or x in others for x in changes):
        raise Rejected
    moving = {name for x in changes for name in (x, *context.moving(x, *held))}

    def visit(term: Term) -> Term:
        if head(term) != "differential":
            return map_args(term, visit)
        f = term.args[0]
        variables = [name for name in free_symbols(f) if name in moving]
        return add(zero(shape(f)), *(make("differential", f, name) for name in variables))

    return visit(whole), free
