"""Why a stationary point is a minimum or a maximum, or why it cannot be called one."""

from typing import NamedTuple

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.derivatives import hessian_lines, new_symbol
from derive.engine.strategies.differentiate.final_form import simplest_slope
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.simplify import simplest, tidy
from derive.errors import DeriveError
from derive.judge import is_proved
from derive.judge.kernel.derivatives import differentiate
from derive.judge.kernel.ranges import declared_range
from derive.printing.latex import latex, plain
from derive.terms.binders import free_symbols, substitute
from derive.terms.build import eq, inner, inverse, is_zero, zero
from derive.terms.declarations import Context
from derive.terms.nodes import make
from derive.terms.products import product
from derive.terms.properties import has
from derive.terms.shapes import MINUS_ONE, ONE, Term, shape


class Sense(NamedTuple):
    sign: Term  # what the objective is multiplied by to be minimised
    optimum: str
    curved: str
    operator: str
    opposite: str
    bent: str  # the sign of the second derivative


LEAST = Sense(ONE, "minimum", "convex", "argmin", "maximum", "positive")
GREATEST = Sense(MINUS_ONE, "maximum", "concave", "argmax", "minimum", "negative")


def _above_zero(term: Term, strictly: bool) -> Term:
    return make(["ge", "gt", "succeq", "succ"][2 * term.is_Matrix + strictly], term, zero(shape(term)))


def is_positive(term: Term, context: Context, strictly: bool = False) -> bool:
    """Whether a scalar's sign, or a matrix's definiteness, is proved. Passing tests is not enough."""
    if has("positive definite" if strictly else "positive semidefinite", term, context):
        return True
    return is_proved(_above_zero(term, strictly), context)


def has_edge(x: Term, context: Context) -> bool:
    """Whether the declared range of an unknown holds points of its own edge, as `x >= 0` does."""
    limits = declared_range(free_symbols(x)[0], context)
    return any(limit.closed == limit and limit.name != "symmetric" for limit in limits)


class Curvature:
    """The second derivative of an objective. Making one writes the steps to it."""

    def __init__(self, chain: Chain, f: Term, x: Term, slope: Term, sense: Sense) -> None:
        self.chain, self.f, self.x, self.slope, self.sense = chain, f, x, slope, sense
        self.context = Variable(x, chain.context).context
        self.left: Term | None = None
        if ONE in shape(x):
            self.left, self.value = make("hessian", f, x), hessian_lines(chain, f, x, slope)
        elif has("symmetric", x, chain.context):
            self.direction = new_symbol(chain, ["V", "E", "D"], x)
            chain.context.declare(self.direction, "symmetric")
            self.value = self._second_differential(f, x, self.direction)
        else:
            self.left = make("differential", make("differential", f, x), x)
            self.value = self._second_differential(f, x, make("differential", x, x))
            chain.start(self.value, "the second differential", left=self.left)

    def _second_differential(self, f: Term, x: Term, direction: Term) -> Term:
        context, dx = self.chain.context, make("differential", x, x)
        change = differentiate(make("differential", make("gradient", f, x), x), context)
        return simplest_slope(inner(direction, substitute(change, {dx: direction})), context)

    def _claim(self, left: Term, strictly: bool) -> Term:
        return _above_zero(product(self.sense.sign, left), strictly)

    def _has_sign(self, value: Term, sign: Term, strictly: bool = False) -> bool:
        return is_positive(product(sign, self.sense.sign, value), self.chain.context, strictly)

    def state_if_convex(self) -> bool:
        """State convexity, or concavity for a maximum, if it is proved."""
        if not self._has_sign(self.value, ONE):
            return False
        strictly = ONE in shape(self.x) and self._has_sign(self.value, ONE, strictly=True)
        shape_of_f = f"${latex(self.f)}$ is {'strictly ' * strictly}{self.sense.curved}"
        reason = (
            f"so {shape_of_f}, and a stationary point is {'the' if strictly else 'a'} {self.sense.optimum}"
        )
        if self.left is None:
            reason = f"the second differential along a symmetric ${latex(self.direction)}$, {reason}"
        self.chain.state(self._claim(self.left or self.value, strictly), reason)
        return True

    def refuse_the_opposite(self) -> None:
        """Raise if the curvature shows that there is no optimum of the wanted kind."""
        if is_zero(self.value) or self._has_sign(self.value, MINUS_ONE):
            raise self.doubt(self.value)

    def state_at(self, point: Term) -> None:
        """Certify the only stationary point of an objective that is not convex in x, or raise."""
        if not self.x.is_Matrix:
            return self._state_second_derivative_test(point)
        if ONE not in shape(self.x) and has("positive definite", self.x, self.context):
            return self._state_convex_in_inverse()
        raise self.doubt(self.value)

    def doubt(self, second: Term) -> DeriveError:
        """The error for a stationary point with this second derivative."""
        wanted, opposite = self.sense.optimum, self.sense.opposite
        if has_edge(self.x, self.context):
            return DeriveError(
                f"no {wanted} was found: no stationary point is known to be one, and it may lie on the edge "
                f"of the range of {plain(self.x)}"
            )
        if is_zero(self.value):
            return DeriveError(f"the objective is linear in {plain(self.x)}, so it has no single {wanted}")
        if not is_zero(second) and self._has_sign(second, MINUS_ONE):
            is_there = second != self.value or Variable(self.x, self.context).is_affine(self.slope)
            point = "the stationary point is" if is_there else "a stationary point would be"
            found = f"a {opposite}, not a {wanted}: the second derivative is {plain(second)}"
            return DeriveError(f"{point} {found}; ask to {opposite[:5]}ize")
        return DeriveError(
            f"the stationary point may be a saddle or a {opposite}, not a {wanted}: the second derivative "
            f"{plain(second)} is not known to be {self.sense.bent}{' semidefinite' * second.is_Matrix}; "
            "declare what makes it so, such as `A: n x n, positive definite` or `a > 0`"
        )

    def _state_second_derivative_test(self, point: Term) -> None:
        at_point = make("subs", self.left, self.x, point)
        value = simplest(differentiate(make("subs", self.value, self.x, point), self.context), self.context)
        if not self._has_sign(value, ONE, strictly=True):
            raise self.doubt(value)
        claim = make("all", eq(at_point, value), self._claim(value, True))
        self.chain.record(value, f"this is {self.sense.bent}", "equal", claim, at_point)

    def _state_convex_in_inverse(self) -> None:
        chain, x = self.chain, self.x
        precision, direction = new_symbol(chain, ["Lambda", "K", "P"], x), self.direction
        chain.context.declare(precision, "positive definite")
        f = substitute(chain.context.unfold(self.f), {x: inverse(precision)})
        second = self._second_differential(tidy(f, chain.context), precision, direction)
        if not self._has_sign(second, ONE):
            raise self.doubt(self.value)
        reason = (
            f"the second differential in ${latex(precision)} = {latex(inverse(x))}$ along a symmetric "
            f"${latex(direction)}$, so ${latex(self.f)}$ is {self.sense.curved} in ${latex(precision)}$"
        )
        chain.state(self._claim(second, False), reason)
