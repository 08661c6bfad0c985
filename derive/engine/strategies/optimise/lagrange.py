"""Equality constraints, by Lagrange multipliers.

A point that meets the constraints and minimises the Lagrangian, for some multipliers, is a minimum.
"""

from collections.abc import Sequence
from contextlib import suppress

from derive.engine.chain import Chain
from derive.engine.moves.normalising import NORMALISING, ROOTS
from derive.engine.moves.sums import ALL_ROWS_TO_MATRICES
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import gradient_lines, new_symbol
from derive.engine.strategies.differentiate.final_form import replaced, simplest_slope
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import gap, kink, require_within_domain
from derive.engine.strategies.optimise.second_order import Curvature, Sense, is_positive
from derive.engine.strategies.simplify import expanded, simplest, tidy
from derive.engine.strategies.solve.equations import only_solution, solve_briefly
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.errors import DeriveError
from derive.judge import conditions, is_proved
from derive.judge.judgement import is_impossible
from derive.judge.kernel.derivatives import differentiate
from derive.judge.kernel.ranges import Condition, declared_range
from derive.printing.latex import latex, plain
from derive.terms.binders import contains, depends_on, free_symbols, substitute
from derive.terms.build import add, eq, inner, inverse, is_zero, mul, neg, power, sub, summands, zero
from derive.terms.nodes import head, make
from derive.terms.products import product
from derive.terms.properties import has
from derive.terms.shapes import HALF, ONE, TWO, Term, shape


def prepared(claim: Term, x: Variable) -> Term:
    """A constraint with any norm of the unknown squared, and an equation with the unknown on the left."""
    is_turned = not x.moves(claim.args[0])
    left, right = claim.args[::-1] if is_turned else claim.args
    if head(left) == "norm" and left.args[1] == TWO and has("nonnegative", right, x.context):
        left, right = power(left, 2), product(right, right)
    if head(left) == "pow" and head(left.args[0]) == "norm" and left.args[1] == left.args[0].args[1] == TWO:
        left = inner(vector := left.args[0].args[0], vector)
    left = rewritten(left, ALL_ROWS_TO_MATRICES, x.context)
    return make("ge", right, left) if is_turned and head(claim) == "ge" else make(head(claim), left, right)


class Lagrangian:
    def __init__(
        self,
        chain: Chain,
        f: Term,
        x: Variable,
        sense: Sense,
        constraints: Sequence[Term],
        modelled: Sequence[Condition],
    ) -> None:
        self.chain, self.f, self.x, self.sense, self.modelled = chain, f, x, sense, modelled
        self.constraints = [prepared(claim, x) for claim in constraints]

    def lines(self, name: Term) -> Term:
        """Write the steps, and return the optimiser or else the stationary condition."""
        given, failure = self.chain.context.copy(), None
        try:
            result = self._lines(name)
        except DeriveError as error:
            failure = error
        if (failure or self.chain.now.justification.form != "value") and is_impossible(
            self.constraints, given
        ):
            raise DeriveError(f"no point meets the constraints {' and '.join(map(plain, self.constraints))}")
        if failure:
            raise failure
        return result

    def _lines(self, name: Term) -> Term:
        chain, x = self.chain, self.x
        is_eigenproblem = len(self.constraints) == 1 and all(
            map(self._is_quadratic_form, (self.f, self.constraints[0].args[0]))
        )
        gaps = [sub(*claim.args) for claim in self.constraints]
        multipliers = [self._multiplier(h, is_eigenproblem) for h in gaps]
        sign = -ONE if is_eigenproblem else self.sense.sign
        formula = add(self.f, *(mul(sign, inner(nu, h)) for nu, h in zip(multipliers, gaps)))
        chain.justify(penalties=[(mul(sign, self.sense.sign, nu), h) for nu, h in zip(multipliers, gaps)])
        lagrangian = new_symbol(chain, ["L_cal"], ONE)
        chain.context.define(lagrangian, formula)
        chain.start(formula, "the Lagrangian", left=lagrangian)
        slope = gradient_lines(chain, lagrangian, x.term)
        stationary = eq(slope, zero(shape(slope)))
        chain.context.unknowns = [x.symbol]
        chain.start(stationary, "set the gradient to zero")
        if is_eigenproblem:
            return self._eigenproblem(multipliers[0])
        unfolded = x.formula(formula)
        if not (kink(unfolded, x) or gap(unfolded, x)):
            with suppress(NoClosedForm), chain.attempt():
                return self._solved(lagrangian, slope, multipliers, name)
        with suppress(DeriveError), chain.attempt():  # as in p = exp(-1 - ν - λ e), with only ν and λ left
            if not (
                contains(slope, "log")
                and solve_briefly(chain, x.term).family is None
                and is_proved(make("iff", stationary, chain.line), chain.context)
            ):
                raise NoClosedForm("the condition stays as it is")
        chain.box()
        chain.justify(form="stationary")
        return chain.line

    def _is_quadratic_form(self, term: Term) -> bool:
        """Whether each term of it has the unknown as a factor exactly twice."""
        x, context = self.x.term, self.x.context
        doubled = substitute(context.unfold(term), {x: mul(TWO, x)})
        scales = sub(doubled, mul(TWO, TWO, context.unfold(term)))
        return bool(x.is_Matrix) and is_zero(expanded(scales, context))

    def _multiplier(self, h: Term, is_eigenproblem: bool) -> Term:
        names = "Lambda M N" if ONE not in shape(h) else "lambda mu" if is_eigenproblem else "nu lambda mu"
        multiplier = new_symbol(self.chain, names.split(), h)
        if is_eigenproblem and h.is_Matrix and has("symmetric", h, self.x.context):
            self.chain.context.declare(multiplier, "symmetric")
        if not (is_eigenproblem or h.is_Matrix or self.x.is_affine(h)):
            self.chain.context.declare(
                multiplier, "positive"
            )  # the root that can leave the Lagrangian convex
        return multiplier

    def _eigenproblem(self, multiplier: Term) -> Term:
        chain, [constraint] = self.chain, self.constraints
        terms = summands(expanded(product(HALF, chain.line.args[0]), chain.context))
        right = [neg(term) for term in terms if depends_on(term, multiplier)]
        left = [term for term in terms if not depends_on(term, multiplier)]
        problem = eq(*(simplest_slope(add(*side), chain.context) for side in (left, right)))
        chain.equivalent(problem, "an eigenproblem")
        chain.box()
        value = eq(self.f, tidy(inner(multiplier, constraint.args[1]), chain.context))
        claim = make("implies", make("all", problem, constraint), value)
        chain.record(
            value, f"multiply by ${latex(self.x.term)}^\\top$ and use the constraint", "implied", claim
        )
        chain.justify(form="stationary")
        chain.justify(is_extreme=self._is_bounded(constraint))
        return problem

    def _is_bounded(self, constraint: Term) -> bool:
        left, right = constraint.args
        if left.is_Matrix or ONE not in shape(self.x.term) or declared_range(self.x.symbol, self.x.context):
            return False
        second = tidy(differentiate(make("hessian", left, self.x.term), self.x.context), self.x.context)
        return all(is_positive(part, self.x.context, strictly=True) for part in (second, right))

    def _normalisable(self, value: Term) -> Term:
        """In `exp(v - ν 1)` the multiplier is only a factor, for which a constraint can be solved."""
        apart = rewritten(value, NORMALISING, self.chain.context)
        self.chain.equal(eq(self.x.term, apart), "$e^{a + b} = e^a e^b$")
        return apart

    def _solved(self, lagrangian: Term, slope: Term, multipliers: list[Term], name: Term) -> Term:
        chain, x = self.chain, self.x
        values = {x.term: self._normalisable(only_solution(chain, x.term))}
        for multiplier, constraint in zip(multipliers, self.constraints):
            put_in = replaced(x.written_out(constraint), values)
            sign = f", and try ${latex(multiplier)} > 0$" * ("positive" in chain.context.declared(multiplier))
            chain.start(put_in, "put this into the constraint" + sign)
            found = {multiplier: only_solution(chain, multiplier)}
            values = {unknown: replaced(value, found) for unknown, value in values.items()} | found
        point = simplest(rewritten(values.pop(x.term), NORMALISING, chain.context), chain.context)
        point = rewritten(point, (*NORMALISING, *ROOTS), chain.context)
        curvature = Curvature(chain, lagrangian, x.term, slope, self.sense)
        there = simplest(substitute(curvature.value, values), chain.context)
        if not (is_positive(product(self.sense.sign, there), chain.context) and curvature.state_if_convex()):
            raise curvature.doubt(there)
        require_within_domain(chain, self.f, x, point, self.modelled)
        chain.justify(penalties=[(substitute(nu, values), h) for nu, h in chain.now.justification.penalties])
        fixed = mul(self.sense.sign, substitute(chain.context.unfold(lagrangian), values))
        met = (substitute(chain.context.unfold(claim), {x.term: point}) for claim in self.constraints)
        claim = make("all", make("minimises", point, fixed, x.term), *met)
        reason = f"it meets the constraint, and is a {self.sense.optimum} of the Lagrangian"
        chain.record(point, reason, "equal", claim, name)
        # The point is now checked by itself, so dividing by a multiplier on the way assumes nothing.
        on_the_way = conditions((inverse(nu) for nu in multipliers if not nu.is_Matrix), chain.context)
        _, assumes, needed, _ = chain.now
        chain.now = chain.now._replace(
            assumes=tuple(phrase for phrase in assumes if phrase not in on_the_way),
            conditions=tuple(c for c in needed if set(multipliers).isdisjoint(free_symbols(c.term))),
        )
        chain.box()
        return point
