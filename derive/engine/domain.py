"""Whether a stationary point lies where the unknown is declared to be."""

from derive.engine.chain import Chain
from derive.engine.monomials import product
from derive.engine.variable import Variable
from derive.judge import judge
from derive.terms import MINUS_ONE, ONE, PROPERTIES, Term, div, eq, has, head, power, substitute, transpose
from derive.terms.printer import latex, plain

# What some data give a solution, so that it can be assumed, and what its negative then must not be.
_ASSUMABLE = {
    **dict.fromkeys(["positive", "nonnegative"], "positive"),
    **dict.fromkeys(["positive definite", "positive semidefinite"], "positive definite"),
    **dict.fromkeys(["invertible", "full column rank", "full row rank"], ""),
}


def require_within_domain(chain: Chain, x: Variable, point: Term) -> None:
    """Assume what the point needs to meet the unknown's declarations, or raise if it cannot meet them."""
    context, declared = chain.context, x.context.declared(x.symbol)
    for name in sorted(
        declared, key=lambda name: (any(name in PROPERTIES[other] for other in declared), name)
    ):
        if has(name, point, context) or (name == "symmetric" and judge(eq(point, transpose(point)), context)):
            continue
        opposite = _ASSUMABLE.get(name)
        if opposite is None or (opposite and has(opposite, product(MINUS_ONE, point), context)):
            raise chain.stuck(
                f"the stationary point {plain(point)} is not known to be {name}, as {plain(x.symbol)} must be"
            )
        if name in ("positive definite", "positive semidefinite") and not judge(
            eq(point, transpose(point)), context
        ):
            raise chain.stuck(f"the stationary point {plain(point)} is not symmetric")
        context.declare(point, name)
        chain.assume(f"${latex(point)}$ is {name}")
    root = power(point, div(ONE, x.term.args[1])) if head(x.term) == "pow" else point
    for claim in filter(x.moves, list(context.hypotheses)):
        if not judge(there := substitute(claim, {x.symbol: root}), context):
            context.hypotheses.append(there)
            chain.assume(f"${latex(there)}$")
