"""A stationary point of a convex function is a minimum. This lemma hands its conditions back as claims."""

from collections.abc import Callable

from derive.terms import (
    ONE,
    TWO,
    ZERO,
    Context,
    Term,
    args,
    density,
    depends_on,
    eq,
    free_symbols,
    fresh,
    head,
    inverse,
    make,
    map_args,
    power,
    shape,
    sub,
    substitute,
    transpose,
    zero,
)
from derive.terms.differentials import inner

# Whether a claim is proved in a context, where the terms that follow are taken to exist.
Holds = Callable[..., bool]

_ROUGH = (
    "abs",
    "sign",
    "relu",
    "step",
    "norm",
    "rank",
    "pinv",
    "spectral_norm",
    "gamma",
    "factorial",
    "polygamma",
)
_UNKNOWN = ("argmin", "argmax", "call", "expectation", "covariance")
# Properties whose sets are convex, each with the claim that a value has it or is a limit of some that do.
_CONVEX_SETS: dict[str, Callable[[Term], Term]] = {
    "symmetric": lambda value: eq(value, transpose(value)),
    "nonnegative": lambda value: _above_zero("ge", value),
    "positive semidefinite": lambda value: _above_zero("succeq", value),
}


def _above_zero(relation: str, term: Term) -> Term:
    return make(relation, term, zero(shape(term)))


def _written_out(term: Term) -> Term:
    return _written_out(density(*args(term))) if head(term) == "density" else map_args(term, _written_out)


def minimises(
    holds: Holds, context: Context, value: Term, f: Term, x: Term, *constraints: Term, only: bool
) -> bool:
    """With `only`, that no other point does."""
    symbol, f = free_symbols(x)[0], _written_out(f)
    declared = context.declared(symbol)
    cone = "positive definite" in declared or ("positive" in declared and not x.is_Matrix)
    if x != symbol:
        if not (cone and head(x) == "pow" and x.args[0] == symbol and x.args[1].is_Rational):
            return False
        f, *rest = (substitute(term, {symbol: power(symbol, ONE / x.args[1])}) for term in (f, *constraints))
        return minimises(holds, context, value, f, symbol, *rest, only=only)
    if declared & {"invertible", "full column rank", "full row rank"} and not cone:
        return False
    if declared - {
        *_CONVEX_SETS,
        "positive",
        "positive definite",
        "invertible",
        "full column rank",
        "full row rank",
    }:
        return False
    if any(depends_on(context.unfold(term), x) for term in [value, *context.hypotheses]):
        return False
    feasible = [claim(value) for name, claim in _CONVEX_SETS.items() if name in declared]
    feasible += [substitute(claim, {x: value}) for claim in constraints]
    if not all(holds(claim, context, substitute(f, {x: value})) for claim in feasible):
        return False
    # x -> 1 / x maps a cone onto itself, and a variance is convex only that way round.
    forms = [(value, f)]
    if cone and not constraints:
        forms.append((inverse(value), substitute(f, {x: inverse(x)})))
    return any(_Problem(holds, context, g, x).is_solved_by(point, constraints, only) for point, g in forms)


class _Problem:
    def __init__(self, holds: Holds, context: Context, f: Term, x: Term) -> None:
        self.holds, self.context, self.f, self.x = holds, context.copy(), f, x
        self.direction = fresh("V", x, f, *context.symbols.values())
        self.context.declare(self.direction, *context.declared(x) & {"symmetric"})

    def is_solved_by(self, value: Term, constraints: tuple[Term, ...], only: bool) -> bool:
        if not self._is_smooth(self.f):
            return False
        slope, gap = make("gradient", self.f, self.x), sub(self.x, value)
        there, written = make("subs", slope, self.x, value), (self.f, substitute(self.f, {self.x: value}))
        stationary = eq(there, zero(shape(self.x)))
        if constraints:
            stationary = make("implies", make("all", *constraints), make("ge", inner(there, gap), ZERO))
        if not self.holds(stationary, self.context, *written):
            return False
        # If it is not convex, it may still rise along each line that leads away from the point.
        return self._is_convex(only) or (
            not only and self.holds(make("ge", inner(slope, gap), ZERO), self.context, *written)
        )

    def _curvature(self, term: Term) -> Term:
        """The second derivative along a line."""
        t = fresh("t", ONE, term, *self.context.symbols.values())
        moved = substitute(term, {self.x: make("add", self.x, make("mul", t, self.direction))})
        return make("subs", make("gradient", make("gradient", moved, t), t), t, ZERO)

    def _is_convex(self, strictly: bool) -> bool:
        if ONE in shape(self.x):
            hessian = make("hessian", self.f, self.x)
            return self.holds(_above_zero("succ" if strictly else "succeq", hessian), self.context, self.f)
        context = self.context.copy()
        context.properties[self.direction] = context.declared(self.direction) | {"not zero"}
        return self.holds(_above_zero("gt" if strictly else "ge", self._curvature(self.f)), context, self.f)

    def _is_smooth(self, term: Term) -> bool:
        """Whether the term is smooth in x, on a convex domain."""
        name, operands = head(term), args(term)
        if not operands or not depends_on(term, self.x):
            return True
        if (
            name == "pow"
            and operands[1] == TWO
            and head(operands[0]) == "norm"
            and operands[0].args[1] == TWO
        ):
            return self._is_smooth(operands[0].args[0])
        base, is_power = operands[0], name in ("pow", "entrywise_pow")
        restricts = name in ("inverse", "log") or (
            is_power and not (operands[1].is_Integer and operands[1] >= 0)
        )
        if restricts and depends_on(base, self.x):
            everywhere = _above_zero("succ" if name in ("inverse", "pow") else "gt", base)
            half_space = name == "log" and self.holds(
                eq(self._curvature(base), zero(shape(base))), self.context
            )
            if not (half_space or self.holds(everywhere, self.context)):
                return False
        return name not in _ROUGH + _UNKNOWN and all(map(self._is_smooth, operands))
