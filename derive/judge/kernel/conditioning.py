"""What `x | y ~ …` claims: a law with some random symbols held fixed, or a posterior."""

from collections.abc import Callable

from derive.errors import ReadError
from derive.judge.kernel.independence import dependent, drawn, random_symbols, with_ancestors
from derive.judge.kernel.joint_density import Factors, factors_in, joint
from derive.judge.kernel.ranges import declared_range, modelled_range
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import plain
from derive.printing.text import spelt_phrase
from derive.terms import Context, Term, conjunction, eq, head, make, transpose

Prove = Callable[[Term, Context], object]


def unconditional(claim: Term, context: Context, prove: Prove) -> tuple[Term, Context]:
    """A claim with no bar that says the same. A random symbol in the parameters is given too."""
    x, law, *given = claim.args
    is_drawn = x in map(drawn, context.models) and random_symbols(context, law, *given)
    restated = factors_in(x, context).context if is_drawn else context
    held = random_symbols(restated, law, *given)
    if any(random_symbols(restated, term) and term not in held for term in given):
        raise ReadError("only whole random symbols can stand after the bar")
    if is_drawn and x in with_ancestors(held - {x}, restated):
        return posterior_claim(x, law, factors_in(x, context, held), prove)
    return make("distributed", x, law), holding(held, x, context) if held else context


def holding(held: set[Term], term: Term, context: Context) -> Context:
    """The context in which some random symbols are plain values, if the laws in a term then stay."""
    sources = with_ancestors(random_symbols(context, term), context, held)
    behind, parents = with_ancestors(held, context), with_ancestors(sources, context) - sources
    pairs = [{x, y} for x in sources for y in behind - parents if x in context.random or y in context.random]
    declared = [{x, y} for x, law in context.random.items() for y in law.independent_of]
    if (
        sources & behind
        or any(pair & behind for pair in dependent(context))
        or any(p not in declared for p in pairs)
    ):
        raise ReadError(
            f"the law of {plain(term)} given {' and '.join(sorted(map(plain, held)))} cannot be worked out"
        )
    fixed = context.copy()
    fixed.models = [model for model in context.models if drawn(model) not in held]
    fixed.random = {x: law for x, law in context.random.items() if x not in held}
    for x in sorted(held, key=str):
        for condition in modelled_range(x, context):
            if condition.term == x:
                condition.assume(fixed)
    return fixed


def posterior_claim(x: Term, law: Term, factors: Factors, prove: Prove) -> tuple[Term, Context]:
    """The density is proportional to the joint one, and both are positive on the same range."""
    context, (prior,) = factors.context, factors.priors
    rows = DISTRIBUTIONS[head(law)], DISTRIBUTIONS[head(prior.distribution)]
    claims = [make("proportional", make("density", law, x), joint([*factors.data, prior], context), x)]
    if head(law) == "normal" and x.is_Matrix:
        claims.append(eq(law.args[1], transpose(law.args[1])))
    if len({(row.discrete, *row.support(prior.variable)) for row in rows}) > 1:
        raise ReadError(f"{plain(law)} and the prior of {plain(x)} have different supports")
    _require_whole_support(x, context, prove)
    return conjunction(claims), context


def _require_whole_support(x: Term, context: Context, prove: Prove) -> None:
    """What is declared of the unknown must follow from its prior, which it would else cut."""
    free = context.copy()
    free.hypotheses = [claim for claim in context.hypotheses if x not in random_symbols(context, claim)]
    free.properties = {
        t: names for t, names in context.properties.items() if x not in random_symbols(context, t)
    }
    for condition in declared_range(x, context):
        if condition.claim is None or not prove(condition.claim, free):
            raise ReadError(
                f"the prior of {plain(x)} gives weight to values that break {spelt_phrase(str(condition))}; "
                "a posterior that is cut to a range is not supported"
            )
