"""Several equations in several unknowns, by substitution."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.engine.chain import Chain
from derive.engine.moves.normalising import ROOTS
from derive.engine.moves.numbers import worked_out
from derive.engine.moves.own_names import in_own_names
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.final_form import replaced
from derive.engine.strategies.simplify import shortest, simplest, tidy
from derive.engine.strategies.solve.isolation import Isolation, NoClosedForm
from derive.judge import is_proved, judge, probes
from derive.judge.kernel.goals.obligations import Stage
from derive.judge.kernel.ranges import assignment, parts_of, symbols_of
from derive.judge.refuter.existence import open_conditions
from derive.judge.verdict import weakest
from derive.printing.latex import plain
from derive.steps import Step
from derive.terms import Context, Term, conjunction, eq, free_symbols, inverse, is_square, make, mul
from derive.terms.products import product

Values = dict[Term, Term]


def isolated(equation: Term, unknown: Term, context: Context) -> Term:
    """The value that an equation gives, with no steps. A square matrix is taken to have an inverse."""
    isolation = Isolation(equation, unknown, context)
    sides = [[mul(*side)] if side else [] for side in isolation.run()]
    if not all(is_square(matrix) and probes([inverse(matrix)], context) for side in sides for matrix in side):
        raise isolation.fail("a matrix has no inverse")
    return product(*map(inverse, sides[0]), isolation.line.args[1], *map(inverse, sides[1]))


def pivots(equations: Sequence[Term], unknowns: Sequence[Term], context: Context) -> Iterator[Stage]:
    """Each unknown that one equation gives. Those that need no assumption come first."""
    doubtful = []
    for at, equation in enumerate(equations):
        present = free_symbols(context.unfold(equation))
        for unknown in (x for x in unknowns if symbols_of(x)[0] in present):
            with suppress(NoClosedForm):
                stage = Stage(unknown, isolated(equation, unknown, context), at)
                if open_conditions([stage.value], context):
                    doubtful.append(stage)
                else:
                    yield stage
    yield from doubtful


def put_in(term: Term, values: Values, context: Context) -> Term:
    """The term at these values, with only the definitions that hide them unfolded."""
    symbols = {s for x in values for s in symbols_of(x)}
    kept = [name for name in context.definitions if symbols.isdisjoint(free_symbols(context.unfold(name)))]
    kept = [name for name in kept if not context.definitions[name].parameters]
    put = {old: new for x, value in values.items() for old, new in assignment(x, value).items()}
    return replaced(context.without(kept).unfold(term), put)


def solved(equations: Sequence[Term], unknowns: Sequence[Term], context: Context) -> Values:
    """One solution, with no steps. It is only a candidate, so any divisor is taken not to be zero."""
    if not unknowns:
        if not all(is_proved(equation, context) for equation in equations):
            raise NoClosedForm("an equation is left over")
        return {}
    for unknown, value, at in pivots(equations, unknowns, context):
        rest = [
            tidy(put_in(e, {unknown: value}, context), context) for k, e in enumerate(equations) if k != at
        ]
        values = solved(rest, [x for x in unknowns if x != unknown], context)
        value = simplest(rewritten(put_in(value, values, context), ROOTS, context), context)
        return {unknown: worked_out(value, context)} | values
    raise NoClosedForm(f"found no closed form for {' and '.join(map(plain, unknowns))}")


def is_free_of(term: Term, unknowns: Sequence[Term], context: Context) -> bool:
    return {s for x in unknowns for s in symbols_of(x)}.isdisjoint(free_symbols(context.unfold(term)))


def always_exists(value: Term, unknowns: Sequence[Term], context: Context) -> bool:
    """Whether writing a value assumes nothing of the unknowns."""
    return all(is_free_of(c.term, unknowns, context) for c in open_conditions([value], context).values())


def back_substitution(chain: Chain, stages: Sequence[Stage], x: Term, names: Term, given: Context) -> Term:
    """Write the value of each unknown, and return their tuple in the names that `given` has."""
    context, values = chain.context, Values()
    checks = []
    for unknown, value, _ in reversed(stages):
        whole = put_in(value, values, context)
        short = whole if whole == value else shortest(whole, context)
        values[unknown] = in_own_names(short, context.without(parts_of(names)))
        checks.append(judge(eq(whole, values[unknown]), context))
    line = conjunction([eq(name, values[unknown]) for name, unknown in zip(parts_of(names), parts_of(x))])
    is_coupled = not all(is_free_of(stage.value, parts_of(x), context) for stage in stages)
    reason = "substitute back" if is_coupled else "together"
    chain.keep(Step(line, reason, weakest(checks), "statement", boxed=True))
    chain.justify(point=make("tuple", *(values[unknown] for unknown in parts_of(x))))
    theirs = context.without(given.definitions)
    return make("tuple", *(in_own_names(theirs.unfold(values[unknown]), given) for unknown in parts_of(x)))
