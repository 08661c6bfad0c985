"""Where an objective is defined and smooth, and whether a stationary point lies in the unknown's range."""

from derive.engine.chain import Chain
from derive.engine.curvature import is_positive
from derive.engine.monomials import monomial, product
from derive.engine.variable import Variable
from derive.errors import DeriveError
from derive.judge import conditions, judge
from derive.terms import (
    MINUS_ONE,
    ONE,
    TWO,
    Context,
    Term,
    args,
    div,
    eq,
    free_symbols,
    has,
    head,
    inverse,
    is_zero,
    power,
    substitute,
    subterms,
    transpose,
)
from derive.terms.printer import latex, plain

_KINKED = frozenset({"abs", "relu", "sign", "step", "pinv"})
# What some data give a solution, so that it can be assumed, and what its negative then must not be.
_ASSUMABLE = {
    **dict.fromkeys(["positive", "nonnegative"], "positive"),
    **dict.fromkeys(["positive definite", "positive semidefinite"], "positive definite"),
    **dict.fromkeys(["invertible", "full column rank", "full row rank"], ""),
}


def kink(f: Term, x: Variable) -> Term | None:
    """A part of f that may have no derivative at some point."""
    name, operands = head(f), args(f)
    if name == "pow" and head(operands[0]) == "norm" and operands[0].args[1] == TWO and operands[1].is_even:
        operands = operands[0].args
    elif (name in _KINKED or name == "norm") and x.moves(f):
        return f
    return next(filter(None, (kink(part, x) for part in operands)), None)


def gap(f: Term, x: Variable) -> Term | None:
    """A part of f that may be undefined between two points where it is defined, as 1/x is."""
    for part in filter(x.moves, subterms(f)):
        name, operands = head(part), args(part)
        is_power = name in ("pow", "entrywise_pow") and x.moves(operands[0])
        if is_power and has("integer", operands[1], x.context) and has("positive", operands[1], x.context):
            continue
        if name == "inverse" or (name == "pow" and part.is_Matrix):
            safe = has("positive definite", operands[0], x.context) or not x.moves(operands[0])
        elif name == "log" or is_power:
            # A logarithm or a root of something affine is defined on a half-space.
            on_a_side = (name == "log" or not operands[1].is_Integer) and x.is_affine(operands[0])
            counts = is_power and operands[1].is_Integer and operands[1].p >= 0
            safe = on_a_side or counts or _keeps_sign(operands[0], x.context)
        else:
            safe = name not in ("gamma", "factorial", "polygamma") or has("positive", operands[0], x.context)
        if not safe:
            return part
    return None


def _keeps_sign(term: Term, context: Context) -> bool:
    return has("positive", term, context) or (
        not term.is_Matrix and is_positive(term, context, strictly=True)
    )


def require_within_domain(chain: Chain, f: Term, x: Variable, point: Term) -> None:
    """Assume what the point needs to meet the unknown's declarations and for f to exist, or raise."""
    context, declared = chain.context, x.context.declared(x.symbol)

    def outside(wanted: str) -> DeriveError:
        return chain.stuck(
            f"the stationary point {plain(point)} is not known to meet the declaration {wanted}"
        )

    if "symmetric" in declared and not judge(eq(point, transpose(point)), context):
        raise outside(f"that {plain(x.symbol)} is symmetric")
    for name in sorted(x.context.strongest(x.symbol) - {"symmetric"}):
        if has(name, point, context):
            continue
        opposite = _ASSUMABLE.get(name)
        if (
            opposite is None
            or is_zero(point)
            or (opposite and has(opposite, product(MINUS_ONE, point), context))
        ):
            raise outside(f"that {plain(x.symbol)} is {name}")
        if not point.is_Matrix and has("nonnegative", point, context):  # so it need only not be zero
            chain.assume(*conditions(map(inverse, monomial(point).powers), context))
        else:
            chain.assume(f"${latex(point)}$ is {name}")
        context.declare(point, name)
    root = power(point, div(ONE, x.term.args[1])) if head(x.term) == "pow" else point
    for claim in filter(x.moves, list(context.hypotheses)):
        if judge(there := substitute(claim, {x.symbol: root}), context):
            continue
        if not free_symbols(there):
            raise outside(plain(claim))
        context.hypotheses.append(there)
        chain.assume(f"${latex(there)}$")
    value = substitute(context.unfold(f), {x.symbol: root})
    if not judge(eq(value, value), context):
        raise chain.stuck(f"the objective does not exist at its stationary point {plain(point)}")
