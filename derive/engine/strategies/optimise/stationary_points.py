"""The goals `minimize` and `maximize`: the stationary point, and why it is the optimum."""

from collections.abc import Callable, Sequence

from derive.engine.chain import Chain
from derive.engine.moves.logarithms import LOG_LAWS
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import gradient_lines, marked, named, new_symbol
from derive.engine.strategies.differentiate.final_form import replaced, simplest_slope, tidy_slope
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import edges, gap, kink, require_within_domain
from derive.engine.strategies.optimise.lagrange import Lagrangian, solve_briefly
from derive.engine.strategies.optimise.newton import newton_lines, stationary_line
from derive.engine.strategies.optimise.rayleigh_quotients import is_scale_free, ratio_lines
from derive.engine.strategies.optimise.second_order import (
    GREATEST,
    LEAST,
    Curvature,
    Sense,
    has_edge,
    is_positive,
)
from derive.engine.strategies.solve.equations import solve_line
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.engine.strategies.solve.singular_systems import Solution
from derive.errors import DeriveError
from derive.judge import conditions, is_proved
from derive.judge.kernel.ranges import Condition
from derive.printing.latex import latex, plain
from derive.steps import Working
from derive.terms.binders import free_symbols, substitute, subterms
from derive.terms.build import add, eq, factors, mul, power, total, zero
from derive.terms.declarations import Context
from derive.terms.names import PLAIN_NAME
from derive.terms.nodes import head, make
from derive.terms.products import product
from derive.terms.properties import has
from derive.terms.shapes import HALF, ONE, TWO, ZERO, Term, shape


def minimize(f: Term, x: Term, context: Context, subject_to: Sequence[Term] = ()) -> Working:
    """The minimiser, of least norm if there are many. With no closed form, the Newton step."""
    return _optimise(f, x, context, subject_to, LEAST)


def maximize(f: Term, x: Term, context: Context, subject_to: Sequence[Term] = ()) -> Working:
    return _optimise(f, x, context, subject_to, GREATEST)


def _optimise(f: Term, x: Term, context: Context, subject_to: Sequence[Term], sense: Sense) -> Working:
    question = make(sense.operator, f, x, *subject_to)
    chain = Chain(Variable(x, context).context)
    for change, reason in _RESTATINGS:
        if (simpler := change(f, Variable(x, chain.context))) != f:
            if not chain.steps:
                chain.start(question)
            chain.equal(make(sense.operator, f := simpler, x, *subject_to), reason)
    is_power = head(x) == "pow" and PLAIN_NAME.fullmatch(hat := f"{free_symbols(x)[0].name}_hat")
    name = power(new_symbol(chain, [hat], x), x.args[1]) if is_power else marked(chain, x, "^*")
    result = optimum_lines(chain, f, x, name, sense is GREATEST, subject_to, in_detail=True)
    return chain.finish(result, [step.left for step in chain.steps if step.boxed][-1], question)


def _without_known_signs(f: Term, x: Variable) -> Term:
    """`|w|` is w on a range where w is not negative, so it has no kink there."""
    body, context = x.written_out(f), x.context
    bars = (part for part in subterms(body) if head(part) in ("abs", "relu", "norm") and x.moves(part))
    known = [
        part for part in bars if has("nonnegative", part.args[0], context) and part.args[1:] in ((), (ONE,))
    ]
    values = {part: total(part.args[0]) if head(part) == "norm" else part.args[0] for part in known}
    return replaced(body, values) if values else f


def _without_increasing_maps(f: Term, x: Variable) -> Term:
    """An objective with the same optimisers that is easier to differentiate."""
    body = x.meaning(f) or f
    if head(body) == "norm" and body.args[1] == TWO:
        return power(body, 2)
    if head(body) == "pow" and body.args[1] is HALF and is_positive(body.args[0], x.context):
        return _without_increasing_maps(body.args[0], x)
    powers = [part for part in factors(body) if head(part) in ("exp", "product", "pow") and x.moves(part)]
    is_exponential = any(head(part) != "pow" or head(part.args[1]) != "number" for part in powers)
    for base in (part.args[0] for part in powers if is_exponential and head(part) == "pow"):
        if is_positive(base, x.context, strictly=True):
            x.context.declare(base, "positive")  # the laws of logarithms look only at declarations
    if is_exponential and all(has("positive", part, x.context) for part in factors(body)):
        logarithm = rewritten(make("log", body), LOG_LAWS, x.context)
        return f if x.is_affine(logarithm) else logarithm
    return f


_RESTATINGS = (
    (_without_known_signs, "the sign is known on the declared range"),
    (_without_increasing_maps, "an increasing function keeps the optimum"),
)


def optimum_lines(
    chain: Chain,
    f: Term,
    x: Term,
    name: Term,
    maximum: bool = False,
    subject_to: Sequence[Term] = (),
    in_detail: bool = False,
    modelled: Sequence[Condition] = (),
) -> Term:
    """Write the steps to the optimiser, which is called `name`, and return it or else the Newton step.

    `modelled` is the part of the unknown's range that only its models set.
    """
    sense, variable = GREATEST if maximum else LEAST, Variable(x, chain.context)
    _require_a_problem(f, variable)
    chain.justify(loss=mul(sense.sign, f))
    if subject_to:
        return Lagrangian(chain, f, variable, sense, subject_to, modelled).lines(name)
    if (point := _on_an_edge(chain, f, variable, sense, name)) is not None:
        return point
    if is_scale_free(f, variable):
        return ratio_lines(chain, f, variable, sense, name)
    formula, f = variable.formula(f), named(chain, f, 1)
    slope = gradient_lines(chain, f, x, multiply_out=in_detail)
    if kink(formula, variable):
        return stationary_line(chain, slope)
    curvature, hole = Curvature(chain, f, x, slope, sense), gap(formula, variable)
    convex = not hole and curvature.state_if_convex()
    if not convex or not variable.moves(slope):
        curvature.refuse_the_opposite()
    try:
        solution = _stationary_points(curvature, variable, solve_line if in_detail else solve_briefly)
    except NoClosedForm:
        return newton_lines(curvature, convex)
    if hole:
        raise chain.stuck(
            f"the stationary point may not be the global {sense.optimum}: {plain(hole)} may not exist "
            "everywhere; declare a range, such as `x > 0` or `A: n x n, positive definite`"
        )
    point = tidy_slope(solution.value, chain.context)
    require_within_domain(chain, f, variable, point, modelled)
    _conclude(curvature, solution._replace(value=point), name, convex)
    chain.box()
    return point


def _on_an_edge(chain: Chain, f: Term, x: Variable, sense: Sense, name: Term) -> Term | None:
    """The optimiser of a scalar, if it is an end of the range and no stationary point."""
    for point in edges(f, x):
        claim, slope = make("minimises", point, mul(sense.sign, f), x.term), make("gradient", f, x.term)
        if is_proved(claim, chain.context) and not is_proved(
            eq(make("subs", slope, x.term, point), ZERO), chain.context
        ):
            f = named(chain, f, 1)
            if not (kink(x.formula(f), x) or conditions([f], x.context)):
                slope = gradient_lines(chain, f, x.term)
                for bound, way in ((make("ge", slope, ZERO), "falls"), (make("ge", ZERO, slope), "rises")):
                    if is_proved(bound, chain.context):
                        chain.state(bound, f"so ${latex(f)}$ never {way} on the range")
                        break
            chain.record(point, f"the {sense.optimum} is at this end of the range", "equal", claim, name)
            chain.box()
            return point
    return None


def _stationary_points(
    curvature: Curvature, x: Variable, solve: Callable[[Chain, Term], Solution]
) -> Solution:
    chain, slope, sense = curvature.chain, curvature.slope, curvature.sense
    if not slope.is_Matrix and any(has("positive", product(sign, slope), x.context) for sign in (ONE, -ONE)):
        if has_edge(x.term, x.context):
            raise curvature.doubt(curvature.value)
        raise DeriveError(f"there is no {sense.optimum}: the derivative {plain(slope)} is never zero")
    stationary = eq(slope, zero(shape(slope)))
    chain.start(stationary, f"set the {'gradient' if slope.is_Matrix else 'derivative'} to zero")
    try:
        solution = solve(chain, x.term)
    except NoClosedForm:
        if not x.is_affine(slope) or shape(x.term)[1] is not ONE:
            raise
        at_zero = simplest_slope(substitute(x.context.unfold(slope), {x.term: zero(shape(slope))}), x.context)
        linear = add(product(curvature.value, x.term), at_zero)
        chain.equal(eq(linear, stationary.args[1]), "the gradient is linear, with the Hessian as its matrix")
        solution = solve(chain, x.term)
    return solution


def _conclude(curvature: Curvature, solution: Solution, name: Term, convex: bool) -> None:
    """Write the line that calls the stationary point the optimum."""
    chain, sense, point = curvature.chain, curvature.sense, solution.value
    claim = make("minimises", point, mul(sense.sign, curvature.f), curvature.x)
    if solution.family is not None and not convex:
        raise curvature.doubt(curvature.value)
    if solution.family is not None:
        for needed in (condition.term for condition in chain.now.conditions if condition.name == "solves"):
            raise DeriveError(
                f"there is no {sense.optimum} unless {plain(needed)}; declare a definite matrix"
            )
        chain.record(point, f"the {sense.optimum} of least norm", "equal", claim, name)
    elif not convex:
        curvature.state_at(point)
        chain.record(point, f"so the only stationary point is the {sense.optimum}", "equal", claim, name)
    else:
        # The last line of the solution already shows the point, so it takes the name.
        [solved] = chain.take_back()
        with chain.group(solved.reason):
            chain.keep(solved)
            chain.record(point, f"this is the {sense.optimum}", "equal", claim, name)
        chain.amend(kind="equal", left=name)


def _require_a_problem(f: Term, x: Variable) -> None:
    is_power = head(x.term) == "pow" and not x.term.is_Matrix and has("positive", x.symbol, x.context)
    if x.term != x.symbol and not is_power:
        raise DeriveError(f"the unknown must be a symbol or a power of a positive one, not {plain(x.term)}")
    if not x.moves(f):
        raise DeriveError(f"{plain(f)} does not depend on {plain(x.term)}")
    for claim in x.context.hypotheses:
        if head(claim) == "eq" and x.moves(claim):
            raise DeriveError(f"{plain(claim)} constrains {plain(x.term)}; give it after `subject to`")
