"""Solving an equation that is linear in a vector or a matrix, or a simple one in a scalar."""

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import assume_if_possible, is_broken
from derive.engine.strategies.simplify import simplest_path
from derive.engine.strategies.solve.isolation import Isolation, NoClosedForm
from derive.engine.strategies.solve.singular_systems import Solution, solve_inner_product, solve_singular
from derive.errors import DeriveError
from derive.judge import is_proved
from derive.judge.judgement import is_impossible
from derive.judge.kernel.ranges import Condition, at_value, declared_range, whole_range
from derive.printing.latex import plain
from derive.printing.text import spelt_phrase
from derive.steps import Working
from derive.terms import Context, Term, eq, free_symbols, has, head, subterms

__all__ = ["NoClosedForm", "Solution", "solve", "solve_line"]


def solve_line(chain: Chain, unknown: Term) -> Solution:
    """Solve the equation on the chain's last line. On NoClosedForm the chain is as it was."""
    context = chain.context
    isolation = Isolation(chain.line, unknown, context)
    before, after = isolation.run()
    context.unknowns = [isolation.symbol]
    for divisor in isolation.divisors:
        if not has("invertible", divisor, context) and divisor not in subterms(isolation.line.args[1]):
            chain.assume(Condition(divisor, "invertible"))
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
    variable = Variable(unknown, context)
    chain = Chain(variable.context)
    chain.start(equation)
    try:
        solution = _solution(chain, unknown)
    except DeriveError:
        if is_impossible([equation], variable.context):
            is_limited = declared_range(variable.symbol, variable.context)
            where = f" in the declared range of {plain(variable.symbol)}" if is_limited else ""
            raise DeriveError(f"there is no solution of {plain(equation)}{where}") from None
        if is_proved(equation, variable.context):
            raise DeriveError(f"every value of {plain(unknown)} solves {plain(equation)}") from None
        raise
    return chain.finish(solution.value, name=unknown)


def _solution(chain: Chain, unknown: Term) -> Solution:
    symbol = free_symbols(unknown)[0]
    limits = whole_range(symbol, chain.context)
    try:
        solution = solve_line(chain, unknown)
    except NoClosedForm:
        if (found := solve_inner_product(chain, unknown)) is None:
            raise
        solution = found
    for limit, there in zip(limits, at_value(limits, unknown, solution.value)):
        if not assume_if_possible(chain, there):
            is_shown = solution.family is None and is_broken(there, chain.context)
            why = f"{plain(eq(unknown, solution.value))} {'breaks' if is_shown else 'may break'}"
            none = "there is no solution" if is_shown else "no solution was found"
            raise DeriveError(f"{none} in the declared range: {why} {spelt_phrase(str(limit))}")
    return solution
