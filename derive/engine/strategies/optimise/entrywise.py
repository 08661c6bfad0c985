"""Problems that fall apart into one for each entry, such as a projection on a box or soft thresholding."""

from derive import terms
from derive.engine.chain import Chain
from derive.engine.moves.sums import ENTRIES, ROWS_TO_MATRICES, as_matrices
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import new_symbol
from derive.engine.strategies.differentiate.final_form import replaced
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.domain import kink
from derive.engine.strategies.optimise.elimination import Strategy
from derive.engine.strategies.optimise.problem import Problem, proof_of
from derive.engine.strategies.optimise.second_order import LEAST
from derive.engine.strategies.simplify import expanded, simplest, tidy
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.engine.strategies.solve.systems import put_in
from derive.judge.kernel.goals.obligations import Justification, Separation
from derive.judge.kernel.goals.pieces import on_one_entry
from derive.judge.kernel.ranges import closed_limits
from derive.printing.latex import latex
from derive.steps import Step
from derive.terms import HALF, ONE, ZERO, Term, add, head, inverse, make, shape, sub, summands
from derive.terms.products import monomial, product


def entrywise_lines(chain: Chain, problem: Problem, best: Strategy) -> Term:
    """For `a ‖x - z‖² + c ‖x‖₁`, however it is written, under bounds on each entry."""
    given, context, x = chain.context.copy(), chain.context, Variable(problem.x, chain.context)
    if head(x.term) != "symbol" or not x.term.is_Matrix or shape(x.term)[1] is not ONE:
        raise NoClosedForm("the unknown is no vector")
    bounds, count = [*problem.constraints, *closed_limits(x.term, context)], shape(x.term)[0]
    used = (s for claim in bounds for s in terms.free_symbols(claim) if context.indices.get(s) == count)
    index = next(used, None) or _index(chain, count)
    entry = new_symbol(chain, [f"{x.term.name}_{index.name}" if "_" not in x.term.name else "t"], ONE)
    bounds = [
        rewritten(on_one_entry(x.written_out(c), x.term, index, entry), ENTRIES, context) for c in bounds
    ]
    parts = summands(x.written_out(problem.loss))
    rough = [rewritten(part, ROWS_TO_MATRICES, context) for part in parts if kink(part, x)]
    rough = [replaced(part, {make("norm", x.term, ONE): make("abs", entry)}) for part in rough]
    smooth = add(ZERO, *(part for part in parts if not kink(part, x)))
    if any(map(x.moves, (*bounds, *rough))):
        raise NoClosedForm("the entries are tied together")
    second = simplest(x.differentiated(make("hessian", smooth, x.term)), context)
    parts_of_second = [monomial(part) for part in summands(expanded(second, context))]
    scale = add(*(part.scalar() for part in parts_of_second))
    if any([*map(head, part.chain)] != ["identity"] for part in parts_of_second) or x.moves(scale):
        raise NoClosedForm("the entries are tied together")
    slope = put_in(
        x.differentiated(make("gradient", smooth, x.term)), {x.term: terms.zero(shape(x.term))}, context
    )
    centre = named = simplest(product(-ONE, inverse(scale), slope), context)
    if head(centre) != "symbol":
        context.define(named := new_symbol(chain, ["z", "u", "v"], centre), centre)
        chain.start(centre, "the minimiser of the smooth part", named)
    loss = add(product(HALF, scale, terms.power(sub(entry, make("entry", named, index)), 2)), *rough)
    chain.start(problem.loss)
    whole = make("sum", replaced(loss, {entry: make("entry", x.term, index)}), index, ONE, count)
    chain.constant(whole, "a term for each entry, so each is minimised by itself", x.term)
    name = new_symbol(chain, [entry.name + "^*"], ONE)
    value = best(chain, Problem(loss, entry, name, LEAST, bounds))
    stacked = as_matrices(terms.stack_of(value, index, count), context.without([named]))
    if chain.now.justification.form != "value" or stacked is None:
        raise NoClosedForm("found no closed form for an entry")
    chain.amend(boxed=False)
    how = Justification(separation=Separation(index, entry, loss, value, chain.now.justification))
    chain.now = chain.now._replace(justification=how)
    result = replaced(tidy(stacked, chain.context), {named: centre})
    verdict = proof_of(chain, problem, result, given)
    chain.keep(
        Step(result, f"the same for each ${latex(index)}$", verdict, "equal", problem.name, boxed=True)
    )
    return result


def _index(chain: Chain, count: Term) -> Term:
    chain.context.indices[index := new_symbol(chain, ["i", "j", "k"], ONE)] = count
    return index
