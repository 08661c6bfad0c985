"""The goals `minimize` and `maximize`: the stationary point, and why it is the optimum."""

from collections.abc import Sequence
from dataclasses import replace

from derive.engine.algebra import tidy
from derive.engine.chain import Chain
from derive.engine.constraints import Lagrangian
from derive.engine.curvature import GREATEST, LEAST, Curvature, Sense, gap, kink
from derive.engine.derivatives import gradient_lines, named, new_symbol
from derive.engine.domain import require_within_domain
from derive.engine.equations import NoClosedForm, solve_line
from derive.engine.monomials import product
from derive.engine.slopes import simplest_slope, tidy_slope
from derive.engine.variable import Variable
from derive.errors import DeriveError
from derive.judge import judge
from derive.steps import Working
from derive.terms import (
    HALF,
    ONE,
    TWO,
    Context,
    Term,
    eq,
    free_symbols,
    head,
    inverse,
    make,
    mul,
    neg,
    power,
    shape,
    sub,
    substitute,
    symbol,
    zero,
)
from derive.terms.calculus import differentiate
from derive.terms.differentials import column
from derive.terms.names import PLAIN_NAME
from derive.terms.printer import latex, plain


def minimize(f: Term, x: Term, context: Context, subject_to: Sequence[Term] = ()) -> Working:
    """The minimiser, of least norm if there are many. With no closed form, the Newton step."""
    return _optimise(f, x, context, subject_to, LEAST)


def maximize(f: Term, x: Term, context: Context, subject_to: Sequence[Term] = ()) -> Working:
    return _optimise(f, x, context, subject_to, GREATEST)


def _optimise(f: Term, x: Term, context: Context, subject_to: Sequence[Term], sense: Sense) -> Working:
    question = make(sense.operator, f, x, *subject_to)
    chain = Chain(Variable(x, context).context)
    if (simpler := _without_increasing_maps(f, Variable(x, context))) != f:
        chain.start(question)
        chain.equal(make(sense.operator, simpler, x, *subject_to), "an increasing function keeps the optimum")
    name = _marked(chain, x, "^*" if head(x) == "symbol" else "_hat")
    result = optimum_lines(chain, simpler, x, name, sense is GREATEST, subject_to, multiply_out=True)
    return chain.finish(result, result_name(chain), question)


def _marked(chain: Chain, x: Term, mark: str) -> Term:
    """x with a new symbol in it, such as `w^*`."""
    old = free_symbols(x)[0]
    name = old.name + mark if PLAIN_NAME.fullmatch(old.name + mark) else old.name + "'"
    return substitute(x, {old: new_symbol(chain, [name], old)})


def result_name(chain: Chain) -> Term | None:
    """What the last boxed line calls its value."""
    return [step.left for step in chain.steps if step.boxed][-1]


def _without_increasing_maps(f: Term, x: Variable) -> Term:
    body = x.meaning(f) or f
    if head(body) == "norm" and body.args[1] == TWO:
        return power(body, 2)
    if head(body) == "exp" or (head(body) == "pow" and body.args[1] is HALF):
        return _without_increasing_maps(body.args[0], x)
    return f


def optimum_lines(
    chain: Chain,
    f: Term,
    x: Term,
    name: Term,
    maximum: bool = False,
    subject_to: Sequence[Term] = (),
    multiply_out: bool = False,
) -> Term:
    """Write the steps to the optimiser, which is called `name`, and return it or else the Newton step."""
    sense, variable = GREATEST if maximum else LEAST, Variable(x, chain.context)
    _require_a_problem(f, variable)
    if subject_to:
        return Lagrangian(chain, f, variable, sense, subject_to).lines(name)
    formula, f = variable.context.unfold(f), named(chain, f, 1)
    slope = gradient_lines(chain, f, x, multiply_out)
    stationary = eq(slope, zero(shape(slope)))
    if corner := kink(formula, variable):
        chain.start(stationary, "the stationary condition")
        chain.box()
        chain.notes.append(
            f"No closed form was found, and there is no Newton step: ${latex(corner)}$ has a kink, where the "
            f"{sense.optimum} may lie. There the condition is that some subgradient is zero."
        )
        return stationary
    curvature, hole = Curvature(chain, f, x, slope, sense), gap(formula, variable)
    convex = not hole and curvature.state_if_convex()
    if not convex or not variable.moves(slope):
        curvature.refuse_the_opposite()
    chain.start(stationary, f"set the {'gradient' if x.is_Matrix else 'derivative'} to zero")
    try:
        solution = solve_line(chain, x)
    except NoClosedForm:
        return _newton_lines(chain, curvature, convex)
    if hole:
        raise chain.stuck(
            f"the stationary point may not be the global {sense.optimum}: {plain(hole)} may not exist "
            f"everywhere; declare a range, such as `x > 0`"
        )
    if solution.family is not None and not judge(
        there := substitute(stationary, {x: solution.value}), chain.context
    ):
        raise chain.stuck(
            f"there is no {sense.optimum} unless {plain(there)}; declare that, or a definite matrix"
        )
    require_within_domain(chain, variable, solution.value)
    if not convex:
        if solution.family is not None:
            raise curvature.doubt(curvature.value)
        curvature.state_at(solution.value)
    solution = solution._replace(value=tidy_slope(solution.value, chain.context))
    claim = make("minimises", solution.value, mul(sense.sign, f), x)
    if solution.family is not None or not convex:
        which = (
            f"the {sense.optimum} of least norm"
            if convex
            else f"so the only stationary point is the {sense.optimum}"
        )
        chain.record(solution.value, which, "equal", claim, name)
    else:
        solved = chain.steps.pop()
        with chain.group(solved.reason):
            chain.steps.append(solved)
            chain.record(solution.value, f"this is the {sense.optimum}", "equal", claim, name)
        chain.steps[-1] = replace(chain.steps[-1], kind="equal", left=name)
    chain.box()
    return solution.value


def _require_a_problem(f: Term, x: Variable) -> None:
    if head(x.term) not in ("symbol", "pow"):
        raise DeriveError(f"an optimum is sought in a symbol or a power of one, not in {plain(x.term)}")
    if not x.moves(f):
        raise DeriveError(f"{plain(f)} does not depend on {plain(x.term)}")
    for claim in x.context.hypotheses:
        if head(claim) == "eq" and x.moves(claim):
            raise DeriveError(f"{plain(claim)} constrains {plain(x.term)}; give it after `subject to`")


def _newton_lines(chain: Chain, curvature: Curvature, convex: bool) -> Term:
    x, slope, second, sense = curvature.x, curvature.slope, curvature.value, curvature.sense
    chain.box()
    meaning = (
        f"The objective is {sense.curved}, so any solution is a global {sense.optimum}."
        if convex
        else f"A solution need not be a {sense.optimum}, as the objective is not known to be {sense.curved}."
    )
    chain.notes.append(f"No closed form was found for the stationary condition. {meaning}")
    if ONE not in shape(x):
        return _newton_system(chain, curvature)
    undone = inverse(second)
    if second.is_Matrix and not judge(eq(undone, undone), chain.context):
        undone = make("pinv", second)  # the Hessian is always singular
    move = product(tidy(undone, chain.context), column(slope))
    step = tidy(sub(x, move if shape(move) == shape(x) else make("transpose", move)), chain.context)
    new = _marked(chain, x if head(x) == "symbol" else symbol("t"), "^new")
    chain.context.define(new, step)
    chain.start(step, "Newton's step: subtract the inverse Hessian times the gradient", left=new)
    chain.box()
    return step


def _newton_system(chain: Chain, curvature: Curvature) -> Term:
    """For a matrix unknown, the linear equation whose solution dX is Newton's step."""
    change = differentiate(
        make("differential", make("gradient", curvature.f, curvature.x), curvature.x), chain.context
    )
    system = eq(simplest_slope(change, chain.context), product(neg(curvature.slope)))
    dx = latex(make("differential", curvature.x, curvature.x))
    chain.start(system, f"Newton's step adds the ${dx}$ that solves this linear system")
    chain.box()
    return curvature.slope
