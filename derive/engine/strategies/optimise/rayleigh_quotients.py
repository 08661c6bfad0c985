"""Objectives that do not change when the unknown is scaled, such as `(wᵀm)² / (wᵀS w)`.

Only a direction can be optimal, and Newton's step would just double the point.
"""

from derive.engine.chain import Chain
from derive.engine.moves.like_terms import common_factor
from derive.engine.strategies.differentiate.derivatives import gradient_lines, named, new_symbol
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import assume_if_possible, require_within_domain
from derive.engine.strategies.optimise.lagrange import prepared
from derive.engine.strategies.optimise.newton import stationary_line
from derive.engine.strategies.optimise.problem import Problem, proof_of
from derive.engine.strategies.optimise.second_order import is_positive
from derive.engine.strategies.simplify import simplest, tidy
from derive.engine.strategies.solve.equations import solve_briefly
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.engine.strategies.solve.systems import put_in
from derive.judge import is_proved, probes
from derive.judge.kernel.derivatives import differentiate
from derive.judge.kernel.ranges import Condition
from derive.printing.latex import latex
from derive.steps import Step
from derive.terms import ZERO, Context, eq, sub
from derive.terms.binders import substitute, subterms
from derive.terms.build import inverse, is_reciprocal, mul, power
from derive.terms.nodes import head, make
from derive.terms.products import monomial, product
from derive.terms.shapes import HALF, ONE, TWO, Term, shape


def is_scale_free(f: Term, x: Variable) -> bool:
    if not x.term.is_Matrix or not any(
        is_reciprocal(part) and x.moves(part) for part in subterms(x.formula(f))
    ):
        return False
    doubled = substitute(x.context.unfold(f), {x.term: mul(TWO, x.term)})
    return any(probe.equal(f, doubled) for probe in probes([f], x.context))


def ratio_lines(chain: Chain, problem: Problem) -> Term:
    """The direction at which `(aᵀw)² / (wᵀS w)` is greatest, or else the stationary condition."""
    x, given = Variable(problem.x, chain.context), chain.context.copy()
    powers, f = monomial(x.written_out(problem.f)).powers, named(chain, problem.f, 1)
    slope = gradient_lines(chain, f, x.term)
    moving = sorted((base for base in powers if x.moves(base)), key=powers.__getitem__)
    if len(moving) == 2 and shape(x.term)[1] is ONE:
        below = moving[0] if head(moving[0]) != "norm" and powers[moving[0]] >= -1 else power(moving[0], 2)
        curvature = simplest(mul(HALF, differentiate(make("hessian", below, x.term), x.context)), x.context)
        pull = simplest(differentiate(make("gradient", moving[1], x.term), x.context), x.context)
        if x.moves(pull):  # a form such as `wᵀ m mᵀ w` is the square of `mᵀ w`
            pull = (monomial(tidy(x.context.unfold(pull), x.context)).chain or [pull])[0]
        if (
            shape(pull) == shape(x.term)
            and not (x.moves(curvature) or x.moves(pull))
            and is_positive(curvature, x.context, strictly=True)
        ):
            point = simplest(product(inverse(curvature), pull), x.context)
            if is_proved(
                claim := make("minimises", point, mul(problem.sense.sign, f), x.term), chain.context
            ):
                assume_if_possible(chain, Condition(pull, "full column rank"))
                best = problem.sense.optimum
                reason = f"by Cauchy–Schwarz this is a {best}, and so is any positive multiple of it"
                if problem.constraints:
                    chain.record(point, reason, "equal", claim, x.term)
                    return _scaled(chain, problem, point, given)
                require_within_domain(chain, f, x, point)
                chain.record(point, reason, "equal", claim, problem.name)
                chain.box()
                return point
    if problem.constraints:
        raise NoClosedForm("no direction was found")
    stationary_line(chain, slope)
    if len(moving) == 2 and shape(x.term)[1] is ONE:
        _as_eigenproblem(chain, x, power(moving[1], powers[moving[1]]), below)
    return chain.line


def _scaled(chain: Chain, problem: Problem, direction: Term, given: Context) -> Term:
    """The multiple of the best direction that meets the constraint."""
    x, context = Variable(problem.x, chain.context), chain.context
    context.declare(scale := new_symbol(chain, ["c", "t", "s"], ONE), "positive")
    [constraint, *others] = (prepared(claim, x) for claim in problem.constraints)
    if others or constraint.args[0].is_Matrix:
        raise NoClosedForm("the constraints do more than fix the scale")
    line = simplest(put_in(constraint.args[0], {x.term: product(scale, direction)}, context), context)
    line = product(line) if head(line) != "add" else common_factor(list(line.args))
    chain.start(eq(line, constraint.args[1]), f"put ${latex(product(scale, direction))}$ into the constraint")
    point = product(solve_briefly(chain, scale).value, direction)
    chain.justify(penalties=[(ZERO, sub(*problem.constraints[0].args))])
    verdict = proof_of(chain, problem, point, given)
    chain.keep(Step(point, "this multiple meets the constraint", verdict, "equal", problem.name, boxed=True))
    return point


def _as_eigenproblem(chain: Chain, x: Variable, above: Term, below: Term) -> None:
    """The quotient `wᵀA w / wᵀB w` is stationary where `A w = f B w`."""
    context = chain.context
    left, right = (
        simplest(mul(HALF, differentiate(make("gradient", part, x.term), context)), context)
        for part in (above, below)
    )
    problem = eq(left, mul(product(above, inverse(below)), right))
    if x.is_affine(left) and x.is_affine(right) and is_proved(make("iff", chain.line, problem), context):
        chain.amend(boxed=False)
        chain.equivalent(problem, "an eigenproblem, whose eigenvalue is the quotient")
        chain.box()
