"""Solving an equation that is linear in a vector or a matrix, or a simple one in a scalar."""

from derive.engine.algebra import simplest_path
from derive.engine.chain import Chain
from derive.engine.families import Solution, solve_singular
from derive.engine.isolation import Isolation, NoClosedForm
from derive.errors import DeriveError
from derive.steps import Working
from derive.terms import Context, Term, eq, has, head, subterms
from derive.terms.printer import latex, plain

__all__ = ["NoClosedForm", "Solution", "solve", "solve_line"]


def solve_line(chain: Chain, unknown: Term) -> Solution:
    """Solve the equation on the chain's last line. On NoClosedForm the chain is as it was."""
    context = chain.context
    isolation = Isolation(chain.line, unknown, context)
    before, after = isolation.run()
    context.unknowns = [isolation.symbol]
    for divisor in isolation.divisors:
        if not has("invertible", divisor, context) and divisor not in subterms(isolation.line.args[1]):
            context.declare(divisor, "invertible")
            chain.assume(rf"${latex(divisor)} \neq 0$")
    for equation, reason, sidewise in isolation.moves:
        (chain.equal if sidewise else chain.equivalent)(equation, reason)
    if before or after:
        return solve_singular(chain, unknown, before, after)
    path = simplest_path(chain.line.args[1], context)
    while path and path[-1][0] in context.definitions:  # a name for the answer is no answer
        path.pop()
    chain.follow([(eq(unknown, value), reason) for value, reason in path])
    return Solution(chain.line.args[1])


def solve(equation: Term, unknown: Term, context: Context) -> Working:
    """The solution; of a family of them, the result is the member of least norm."""
    if head(equation) != "eq":
        raise DeriveError(f"solve needs one equation, not {plain(equation)}; write it as `left = right`")
    chain = Chain(context)
    chain.start(equation)
    solution = solve_line(chain, unknown)
    if solution.family is not None:
        chain.notes.append(f"The solution of least norm is ${latex(eq(unknown, solution.value))}$.")
    return chain.finish(solution.value, name=unknown)
