"""What it takes to answer `minimize`: the optimiser, or with no closed form the way towards it."""

from collections.abc import Sequence

from derive import terms
from derive.judge.kernel.goals.obligations import Obligations, vanishes
from derive.judge.kernel.goals.values import least_of_family
from derive.judge.kernel.ranges import Condition, declared_range
from derive.operations import KINKED
from derive.printing.latex import latex
from derive.terms import ONE, Term, eq, free_symbols, head, make, neg, shape, sub, substitute

_NONE_FOUND = "No closed form was found"


def optimum(owed: Obligations, f: Term, x: Term, word: str) -> None:
    owed.work_in(owed.goal.context.without(free_symbols(x)[:1]), x)
    minimiser(owed, f if word == "minimum" else neg(f), x, owed.goal.constraints, word)


def minimiser(owed: Obligations, f: Term, x: Term, constraints: Sequence[Term], word: str) -> None:
    """`word` is what the remarks call the optimum."""
    how, symbol = owed.justification, free_symbols(x)[0]
    problem, limits = make("argmin", f, x, *constraints), declared_range(symbol, owed.context)
    if how.form == "problem":
        owed.claims.append(eq(problem, owed.result))
        owed.meaning = "is a problem with the same optimisers"
        owed.notes.append("The loss has corners, and no closed form was found for its minimiser.")
        return
    loss = f if how.loss is None else how.loss
    if loss != f:
        owed.claims.append(eq(problem, make("argmin", loss, x, *constraints)))
    lagrangian = _lagrangian(owed, loss, x, constraints)
    if how.form != "value":
        (_newton if how.form == "newton" and not constraints else _stationary)(owed, lagrangian, x, word)
        if any(limit.closed for limit in limits):
            owed.notes.append(
                f"The {word} may also lie on the edge of the declared range of ${latex(symbol)}$."
            )
        return
    point = owed.result if how.point is None else how.point
    owed.in_range(limits, x, point)
    owed.claims.append(make("minimises", point, lagrangian, x))
    owed.claims += [substitute(owed.context.unfold(claim), {x: point}) for claim in constraints]
    owed.meaning = f"is a global {word}"
    if point != owed.result:
        owed.claims.append(eq(point, owed.result))
    if how.family is not None:
        least_of_family(owed, vanishes(make("gradient", loss, x)), x, *how.family)
        owed.meaning += ", and that of least norm"


def _lagrangian(owed: Obligations, loss: Term, x: Term, constraints: Sequence[Term]) -> Term:
    """A point that meets the constraints and minimises this, for any multipliers, is a minimum."""
    penalties = owed.justification.penalties
    owed.require(len(penalties) == len(constraints), "passes over a constraint")
    for (multiplier, h), constraint in zip(penalties, constraints):
        owed.require(not owed.varies(multiplier, x), "has a multiplier that moves")
        if h not in (sub(*constraint.args), sub(*constraint.args[::-1])):
            owed.claims.append(make("iff", constraint, vanishes(h)))
    return terms.add(loss, *(terms.inner(*penalty) for penalty in penalties))


def _stationary(owed: Obligations, f: Term, x: Term, word: str) -> None:
    how, parts = owed.justification, list(terms.subterms(owed.context.unfold(owed.result)))
    owed.claims.append(make("iff", vanishes(make("gradient", f, x)), owed.result))
    owed.meaning, objective = "is the stationary condition", owed.context.unfold(f)
    multipliers = {s for nu, _ in how.penalties for s in free_symbols(nu) if s in parts and owed.is_new(s)}
    owed.require(len(multipliers) == len(how.penalties), "lacks a multiplier")
    if how.is_extreme:
        _extreme_eigenvalue(owed, x, word)
    elif how.penalties:
        together = "This condition and the constraints are to be solved together"
        owed.notes.append(f"{_NONE_FOUND}. {together}, and a solution need not be a {word}.")
    elif any(head(part) in KINKED and owed.varies(part, x) for part in (*parts, *terms.subterms(objective))):
        owed.notes.append(
            f"{_NONE_FOUND}, and no Newton step is given: the objective may have a kink, where the {word} "
            "may lie. There the condition is that some subgradient is zero."
        )
    else:
        owed.notes.append(f"{_NONE_FOUND}. A solution of this condition need not be a {word}.")


def _extreme_eigenvalue(owed: Obligations, x: Term, word: str) -> None:
    """On an ellipsoid the optimum exists and is stationary. There the objective is a multiple of λ."""
    [(nu, h)], loss = owed.justification.penalties, owed.justification.loss
    [eigenvalue], radius = free_symbols(nu), neg(substitute(h, {x: terms.zero(shape(x))}))
    owed.require(not declared_range(x, owed.context), "passes over the declared range")
    owed.meet(Condition(make("hessian", h, x), "positive definite"))
    owed.meet(Condition(radius, "positive"))
    value = eq(loss if word == "minimum" else neg(loss), terms.mul(eigenvalue, radius))
    owed.claims.append(make("implies", make("all", owed.result, vanishes(h)), value))
    owed.notes.append(
        f"At an eigenvector the objective is ${latex(eigenvalue)}$ up to a positive factor, so the {word} is "
        f"at the eigenvector of the {'smallest' if word == 'minimum' else 'largest'} eigenvalue."
    )


def _newton(owed: Obligations, f: Term, x: Term, word: str) -> None:
    how, gradient = owed.justification, make("gradient", f, x)
    slope, curvature = how.slope, how.curvature
    owed.claims.append(eq(gradient, slope))
    if ONE in shape(x):
        is_singular = terms.contains(owed.result, "pinv") and not terms.contains(curvature, "pinv")
        undone = make("pinv", curvature) if is_singular else terms.inverse(curvature)
        step = terms.mul(undone, slope) if shape(x)[1] is ONE else terms.mul(slope, undone)
        owed.claims += [eq(make("hessian", f, x), curvature), eq(owed.result, sub(x, step))]
    else:  # the Hessian is no matrix, so the step is the dx that solves a linear equation
        change = make("differential", gradient, x)
        gap = sub(*owed.result.args)
        owed.claims.append(eq(gap if word == "minimum" else neg(gap), terms.add(change, slope)))
        curvature = terms.inner(make("differential", x, x), change)
    owed.meaning, curved = "is Newton's step", "convex" if word == "minimum" else "concave"
    if how.is_convex:
        owed.meet(Condition(curvature, "positive semidefinite"))
        remark = f"The objective is {curved}, so any solution is a global {word}."
    else:
        remark = f"A solution need not be a {word}, as the objective is not known to be {curved}."
    owed.notes.append(f"{_NONE_FOUND} for the stationary condition. {remark}")
