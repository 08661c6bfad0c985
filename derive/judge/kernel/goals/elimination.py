"""Several unknowns, one at a time: min f(a, b) = min f(g(b), b), if g(b) is the best a for each b."""

from collections.abc import Callable, Sequence

from derive.judge.kernel.goals.obligations import Justification, Obligations
from derive.judge.kernel.ranges import assignment, at_value, declared_range, parts_of, symbols_of
from derive.terms import Context, Term, eq, head, make, substitute

# What one stage owes: of its own obligations, the objective, its unknown, and the constraints on that.
Best = Callable[[Obligations, Term, Term, Sequence[Term]], None]


def with_range_passed_on(context: Context, x: Term, value: Term) -> Context:
    """Where an equation makes x a function of other unknowns, the range of x confines those."""
    context = context.copy()
    for limit in at_value(declared_range(symbols_of(x)[0], context), x, value):
        if limit.claim is not None and head(limit.claim) in ("ge", "gt") and not limit.is_known(context):
            limit.assume(context)
    return context


def eliminate(
    owed: Obligations, f: Term, x: Term, constraints: Sequence[Term], best: Best | None = None
) -> tuple[Term, Term]:
    """The values of all unknowns, and f there. No point that meets the constraints does better.

    With no `best`, each stage is by an equation, so that no other point meets them.
    """
    context, values, waiting = owed.context, dict[Term, Term](), list(parts_of(x))
    whole = f = context.unfold(f)
    constraints = list(map(context.unfold, constraints))
    granted = make("tuple", whole, *constraints)
    for unknown, value, how in owed.justification.stages:
        owed.require(unknown in waiting, "takes an unknown twice")
        owed.require(not owed.varies(value, make("tuple", unknown, *values)), "goes round in a circle")
        waiting = [other for other in waiting if other != unknown]
        if isinstance(how, int):
            part = owed.part(value, Justification(), context, unknown)
            part.claims.append(make("implies", constraints.pop(how), eq(unknown, value)))
            context = with_range_passed_on(context, unknown, value) if waiting else context
        elif best is not None:
            own = [claim for claim in constraints if owed.varies(claim, unknown)]
            best(owed.part(value, how, context, unknown), f, unknown, own)
            constraints = [claim for claim in constraints if claim not in own]
        else:
            owed.require(False, "has no equation for an unknown")
        put = assignment(unknown, value := context.unfold(value))
        f, constraints = substitute(f, put), [substitute(claim, put) for claim in constraints]
        values = {other: substitute(known, put) for other, known in values.items()} | {unknown: value}
        owed.exist.append((value if isinstance(how, int) else make("tuple", value, f), granted, x))
    owed.require(not waiting, "passes over an unknown")
    return make("tuple", *(values.get(unknown, unknown) for unknown in parts_of(x))), f


def same_values(first: Term, second: Term) -> list[Term]:
    return [eq(a, b) for a, b in zip(parts_of(first), parts_of(second), strict=True) if a != b]
