"""Derivatives from their definition, as difference quotients with every entry free."""

from collections.abc import Sequence

from flint import arb, ctx, fmpq, fmpq_mat

from derive.judge.refuter import numbers
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import Imprecise, OutOfReach, Undefined, Value, like, stack
from derive.judge.refuter.setting import root_of
from derive.operations import KINKED
from derive.terms import Term, contains, head, make, shape, subterms, symbol

_MARGIN = 2**32  # how much larger than its first-order estimate an error is allowed to be
_DRIFT = 64  # the same for an error that is estimated from two steps


def increment(variable: Term) -> Term:
    """The free symbol that holds dx. Its space keeps it apart from any declared name."""
    return symbol(f"d {root_of(variable).name}", shape(variable))


def slopes(at: Instance, function: Term, variable: Term, moves: Sequence[Value] = ()) -> list[Value]:
    """The derivative along each move, or else along each entry of the variable."""
    centre, root = at.value(variable), root_of(variable)
    if not root.is_Matrix and _counts(root, function):
        raise OutOfReach(f"the size {root.name} cannot vary smoothly")
    moves = moves or numbers.axes(centre)
    degree = at.setting.degree_in(function, root) if at.setting.degree_in(variable, root) == 1 else 3
    if degree > 2:
        return _limits(at, function, variable, moves)

    def moved(move: Value) -> Value:
        return at.assign(variable, centre + move).value(function)

    # Differences of any width are exact here: forward ones for a line, central ones for a parabola.
    return [
        (moved(move) - moved(-move)) / 2 if degree == 2 else moved(move) - at.value(function)
        for move in moves
    ]


def _counts(symbol: Term, function: Term) -> bool:
    """Whether a symbol is a size or a limit of a sum in a function."""
    return any(
        symbol in count.free_symbols
        for part in subterms(function)
        for count in (
            part.args[2:] if head(part) in ("sum", "product") else shape(part) if part.is_Matrix else ()
        )
    )


def _limits(at: Instance, function: Term, variable: Term, moves: Sequence[Value]) -> list[Value]:
    """Balls around the forward and the backward quotient, between which a smooth function's slope lies."""
    inexact = [
        x.rad() for value in at.values.values() if type(value) is not fmpq_mat for x in value.entries()
    ]
    slack = (max(inexact, default=0) + arb(2) ** -ctx.prec) * _MARGIN
    # A corner that rounding cannot tell from the point must lie between the two steps.
    mantissa, exponent = slack.upper().man_exp()
    width = fmpq(2) ** int(exponent + mantissa.bit_length() - 8)
    with numbers.precision(2 * ctx.prec):
        exact = at.having({name: numbers.midpoint(value) for name, value in at.values.items()})
        centre, middle = exact.value(variable), exact.value(function)

        # A pseudoinverse jumps where its rank does, even if the jump is hidden along the axes.
        inverted = [part.args[0] for part in subterms(function) if head(part) == "pinv"]
        ranks = [make("rank", part) for part in inverted if at.setting.symbols(part) <= at.values.keys()]

        def quotient(move: Value, step: fmpq) -> Value:
            try:
                moved = exact.assign(variable, centre + move * step)
                if any(moved.value(rank) != exact.value(rank) for rank in ranks):
                    raise Undefined
                return (moved.value(function) - middle) / step
            except Undefined:
                raise Undefined from None  # the derivative is at fault, not the term inside it

        def slope(move: Value) -> Value:
            forward = quotient(move, width)
            # Beside a corner, as in t |t|, both quotients err the same way. A longer step shows how much.
            drift = (quotient(move, 2 * width) - forward).entries() if has_corner else []
            error = sum((_DRIFT * abs(arb(x)).upper() for x in drift), slack)
            return _hull(forward, quotient(move, -width), error)

        has_corner = contains(function, *KINKED)
        return list(map(slope, moves))


def _hull(forward: Value, backward: Value, slack: arb) -> Value:
    balls = [arb(a).union(arb(b)) + arb(0, slack) for a, b in zip(forward.entries(), backward.entries())]
    if any(abs(gap) > fmpq(1, _MARGIN) for gap in (forward - backward).entries()):
        raise Undefined  # a corner or a jump
    if any(abs(slope) > 2 ** (ctx.prec // 8) for slope in forward.entries()):
        raise Imprecise  # a jump may look the same from both sides, but it grows with the precision
    return like(forward, balls)


def gradient(at: Instance, term: Term) -> Value:
    return numbers.matrix(*at.size(term), stack(slopes(at, *term.args)).entries())


def jacobian(at: Instance, term: Term) -> Value:
    return stack(slopes(at, *term.args)).transpose()


def hessian(at: Instance, term: Term) -> Value:
    return stack(slopes(at, make("gradient", *term.args), term.args[1]))


def differential(at: Instance, term: Term) -> Value:
    function, variable = term.args
    return slopes(at, function, variable, [at.values[increment(variable)]])[0]
