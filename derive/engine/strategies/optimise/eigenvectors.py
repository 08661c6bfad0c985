"""A quadratic form on an ellipsoid, in numbers: the optimum is an extreme eigenvector."""

import sympy

from derive.engine.chain import Chain
from derive.engine.moves.numbers import worked_out
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.kkt import multipliers_for
from derive.engine.strategies.optimise.lagrange import prepared
from derive.engine.strategies.optimise.problem import Problem, proof_of
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.engine.strategies.solve.systems import put_in
from derive.judge import is_proved
from derive.printing.latex import latex
from derive.steps import Step
from derive.terms import HALF, ONE, ZERO, Term, block, eq, head, identity, make, mul, neg, shape, sub
from derive.terms.products import product


def eigenvector_lines(chain: Chain, problem: Problem) -> Term:
    """For `xᵀA x` subject to `xᵀB x = c`, and to any inequalities that choose a sign."""
    given, context, x = chain.context.copy(), chain.context, Variable(problem.x, chain.context)
    equations = [prepared(claim, x) for claim in problem.constraints if head(claim) == "eq"]
    if (
        len(equations) != 1
        or equations[0].args[0].is_Matrix
        or not shape(x.term)[0].is_Integer
        or shape(x.term)[1] is not ONE
    ):
        raise NoClosedForm("this is no eigenproblem in numbers")
    (form, level), size = equations[0].args, shape(x.term)[0]
    halves = [mul(HALF, x.differentiated(make("hessian", f, x.term))) for f in (problem.f, form)]
    left, right = (worked_out(mul(half, block(int(size), [*sympy.eye(size)])), context) for half in halves)
    if not (head(left) == head(right) == "block" and level.is_Rational and level > 0):
        raise NoClosedForm("this is no eigenproblem in numbers")
    a, b = (sympy.Matrix(size, size, matrix.args[1:]) for matrix in (left, right))
    values = b.is_positive_definite and sympy.roots(
        (a - sympy.Symbol("t") * b).det(), cubics=False, quartics=False
    )
    if not values or sum(values.values()) < size:
        raise NoClosedForm("the eigenvalues are no square roots")
    extreme = min(values, key=lambda value: problem.sense.sign * value)
    direction = (a - extreme * b).nullspace(simplify=True)[0].applyfunc(sympy.radsimp)
    direction *= sympy.ilcm(1, *(entry.q for entry in direction if entry.is_Rational))
    direction *= sympy.sign(next(filter(None, direction)))
    length = sympy.expand((direction.T * b * direction)[0] / level)
    point = (
        mul(product(make("pow", make("pow", length, HALF), -ONE)), block(1, [*direction]))
        if not sympy.sqrt(length).is_Rational
        else block(1, [*direction / sympy.sqrt(length)])
    )
    [nu] = multipliers_for(
        equations, problem.f, x.term, context, [name for name in ["lambda"] if name not in context.symbols]
    )
    metric = identity(size) if b == sympy.eye(size) else right
    chain.start(
        eq(mul(left, x.term), product(nu, metric, x.term)), "the Lagrangian is stationary at an eigenvector"
    )
    roots = " and ".join(f"${latex(value)}$" for value in sorted(values))
    word = "smallest" if problem.sense.sign is ONE else "largest"
    singular = eq(make("det", sub(left, mul(nu, metric))), ZERO)
    claim = make("all", *(put_in(singular, {nu: value}, context) for value in values))
    chain.record(
        singular,
        f"the eigenvalues are {roots}; the objective grows with ${latex(nu)}$, so take the {word}",
        "statement",
        claim,
    )
    inequalities = [claim for claim in problem.constraints if head(claim) != "eq"]
    if not all(is_proved(put_in(claim, {x.term: point}, context), context) for claim in inequalities):
        point = neg(point)
    chain.justify(penalties=[(neg(problem.sense.sign * extreme), sub(form, level))])
    reason = f"the eigenvector of ${latex(extreme)}$ that meets the constraints"
    chain.keep(Step(point, reason, proof_of(chain, problem, point, given), "equal", problem.name, boxed=True))
    return point
