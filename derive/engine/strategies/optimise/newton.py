"""How a derivation ends when its stationary condition has no closed form."""

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.derivatives import marked
from derive.engine.strategies.differentiate.final_form import simplest_slope, tidy_slope
from derive.engine.strategies.optimise.second_order import Curvature
from derive.engine.strategies.simplify import tidy
from derive.judge import judge
from derive.judge.kernel.derivatives import differentiate
from derive.printing.latex import latex
from derive.terms import MINUS_ONE, ONE, Term, eq, inverse, make, shape, sub, zero
from derive.terms.products import product


def newton_lines(curvature: Curvature, convex: bool) -> Term:
    """Follow the stationary condition with Newton's step, and return the step."""
    chain, sign = curvature.chain, curvature.sense.sign
    chain.box()
    slope, second = product(sign, curvature.slope), product(sign, curvature.value)
    chain.justify(form="newton", is_convex=convex, slope=slope, curvature=second)
    (_step if ONE in shape(curvature.x) else _system)(curvature)
    chain.box()
    return chain.line


def stationary_line(chain: Chain, slope: Term) -> Term:
    """End in the stationary condition, where Newton's step would not lead to a solution."""
    chain.start(eq(slope, zero(shape(slope))), "the stationary condition")
    chain.box()
    chain.justify(form="stationary")
    return chain.line


def _step(curvature: Curvature) -> None:
    chain, x, second = curvature.chain, curvature.x, curvature.value
    undone = inverse(second)
    if second.is_Matrix and not judge(eq(undone, undone), chain.context):
        undone = make("pinv", second)  # the Hessian is always singular
    parts = tidy(undone, chain.context), curvature.slope
    step = tidy_slope(sub(x, product(*(parts if shape(x)[1] is ONE else reversed(parts)))), chain.context)
    chain.context.define(new := marked(chain, x, "^new"), step)
    chain.start(step, "Newton's step: subtract the inverse Hessian times the gradient", left=new)


def _system(curvature: Curvature) -> None:
    """The Hessian in a matrix is no matrix, so the step is given by the linear equation that it solves."""
    chain, x = curvature.chain, curvature.x
    change = differentiate(make("differential", make("gradient", curvature.f, x), x), chain.context)
    system = eq(simplest_slope(change, chain.context), product(MINUS_ONE, curvature.slope))
    dx = latex(make("differential", x, x))
    chain.start(system, f"Newton's step adds the ${dx}$ that solves this linear system")
