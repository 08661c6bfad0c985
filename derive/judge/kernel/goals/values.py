"""What it takes to answer a goal that asks for a value, a proof, or the solutions of an equation."""

from itertools import pairwise

from derive import terms
from derive.judge.kernel.goals.obligations import Obligations
from derive.judge.kernel.ranges import whole_range
from derive.operations import AVERAGES, CONDITIONALS, INTEGRALS, OPTIMISERS
from derive.printing.latex import latex
from derive.terms import Term, eq, make, shape, sub, substitute


def same_value(owed: Obligations, question: Term, idle: str) -> None:
    """`idle` is what to say if the result only repeats the question."""
    owed.work_in(owed.goal.context)
    owed.asked.append(eq(question, owed.result))
    owed.meaning = "equals what was asked for"
    if owed.result == question:
        owed.notes.append(idle)
    elif terms.contains(owed.context.unfold(owed.result), *AVERAGES, *CONDITIONALS, *INTEGRALS, *OPTIMISERS):
        owed.notes.append("No way was found to work this out further.")


def derivative(owed: Obligations, f: Term, x: Term) -> None:
    if not (forms := owed.justification.differentials):
        same_value(owed, make(owed.goal.verb, f, x), "No rule was found to work this out.")
        return
    # df = <G, dx> for every dx makes G the gradient.
    owed.work_in(owed.goal.context)
    is_plain = not terms.contains(owed.result, "differential") and not any(
        terms.contains(each.body, "differential") for each in owed.context.definitions.values()
    )
    owed.require(
        owed.goal.verb == "gradient" and is_plain and shape(owed.result) == shape(x), "has no gradient"
    )
    last = terms.inner(owed.result, make("differential", x, x))
    owed.claims += [eq(*pair) for pair in pairwise([make("differential", f, x), *forms, last])]
    owed.meaning = "equals what was asked for"


def claim(owed: Obligations, asked: Term) -> None:
    owed.require(owed.result == asked and not owed.answer.conditions, "ends in another claim")
    owed.asked.append(asked)


def solution(owed: Obligations, equation: Term, x: Term) -> None:
    """The result lies in the range and solves the equation, and nothing else does but its family."""
    symbol, result = terms.free_symbols(x)[0], owed.result
    owed.work_in(owed.goal.context.without([symbol]), x)
    equation = owed.context.unfold(equation)
    limits = whole_range(symbol, owed.context)
    owed.in_range(limits, x, result)
    if owed.justification.family is None:
        owed.claims.append(make("iff", equation, eq(x, result)))
        owed.meaning = "is the only solution"
        return
    owed.claims.append(substitute(equation, {x: owed.justification.family[0]}))
    least_of_family(owed, equation, x, *owed.justification.family)
    owed.meaning = "is the solution of least norm, and the family holds all others"
    owed.notes.append(f"The solution of least norm is ${latex(eq(x, result))}$.")
    if limits:
        owed.notes.append(f"Only the members in the declared range of ${latex(symbol)}$ are solutions.")


def least_of_family(owed: Obligations, equation: Term, x: Term, family: Term, free: Term) -> None:
    """Each solution is in the family. The result is its member at zero, and orthogonal to the rest."""
    owed.require(owed.is_new(free), "has a family with no free symbol")
    owed.claims += [
        make("implies", equation, eq(x, substitute(family, {free: x}))),
        eq(substitute(family, {free: terms.zero(shape(free))}), owed.result),
        eq(terms.inner(owed.result, sub(family, owed.result)), terms.ZERO),
    ]
