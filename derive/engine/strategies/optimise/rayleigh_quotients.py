"""Objectives that do not change when the unknown is scaled, such as `(wᵀm)² / (wᵀS w)`.

Only a direction can be optimal, and Newton's step would just double the point.
"""

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.derivatives import gradient_lines, named
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import assume_if_possible, require_within_domain
from derive.engine.strategies.optimise.newton import stationary_line
from derive.engine.strategies.optimise.second_order import Sense, is_positive
from derive.engine.strategies.simplify import simplest
from derive.judge import is_proved, probes
from derive.judge.kernel.derivatives import differentiate
from derive.judge.kernel.ranges import Condition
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


def ratio_lines(chain: Chain, f: Term, x: Variable, sense: Sense, name: Term) -> Term:
    """The direction at which `(aᵀw)² / (wᵀS w)` is greatest, or else the stationary condition."""
    powers, f = monomial(x.written_out(f)).powers, named(chain, f, 1)
    slope = gradient_lines(chain, f, x.term)
    moving = sorted((base for base in powers if x.moves(base)), key=powers.__getitem__)
    if len(moving) == 2 and shape(x.term)[1] is ONE:
        below = moving[0] if head(moving[0]) != "norm" and powers[moving[0]] == -1 else power(moving[0], 2)
        curvature = simplest(mul(HALF, differentiate(make("hessian", below, x.term), x.context)), x.context)
        pull = simplest(differentiate(make("gradient", moving[1], x.term), x.context), x.context)
        if not (x.moves(curvature) or x.moves(pull)) and is_positive(curvature, x.context, strictly=True):
            point = simplest(product(inverse(curvature), pull), x.context)
            if is_proved(claim := make("minimises", point, mul(sense.sign, f), x.term), chain.context):
                assume_if_possible(chain, Condition(pull, "full column rank"))
                require_within_domain(chain, f, x, point)
                reason = f"by Cauchy–Schwarz this is a {sense.optimum}, and so is any positive multiple of it"
                chain.record(point, reason, "equal", claim, name)
                chain.box()
                return point
    return stationary_line(chain, slope)
