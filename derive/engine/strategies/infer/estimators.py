"""Maximum likelihood and MAP: from the largest density to the smallest loss, and then its minimiser."""

from contextlib import nullcontext, suppress

from derive.engine.chain import Chain
from derive.engine.moves.definitions import folding
from derive.engine.moves.like_terms import common_factor
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import named, new_symbol
from derive.engine.strategies.infer.densities import (
    ONE_HOT,
    coefficients,
    logarithm,
    varying_part,
    with_norms,
)
from derive.engine.strategies.infer.likelihood import Inference
from derive.engine.strategies.optimise.optima import best_lines
from derive.engine.strategies.optimise.problem import Problem, Unknowns, condense
from derive.engine.strategies.optimise.second_order import LEAST, is_positive
from derive.engine.strategies.simplify import tidy
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.errors import DeriveError
from derive.judge.kernel.independence import drawn
from derive.judge.kernel.joint_density import over_draws
from derive.judge.kernel.ranges import Condition, declared_range, parts_of, symbols_of
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import latex, plain
from derive.steps import Step, Working
from derive.terms.binders import substitute, subterms
from derive.terms.build import add, eq, inverse, mul, neg, summands, total
from derive.terms.declarations import Context
from derive.terms.names import PLAIN_NAME
from derive.terms.nodes import args, head, make
from derive.terms.products import Monomial, monomial, product
from derive.terms.properties import has
from derive.terms.shapes import MINUS_ONE, ONE, TWO, Term


def mle(x: Term, context: Context) -> Working:
    if head(x) == "tuple":
        return _joint_estimate(x, context, "MLE")
    inference = Inference(x, context)
    likelihood, written = inference.likelihood()
    logs = inference.log_lines(likelihood, written)
    return _estimate(inference, "MLE", [likelihood], logs)


def map_estimate(x: Term, context: Context) -> Working:
    if head(x) == "tuple":
        return _joint_estimate(x, context, "MAP")
    inference = Inference(x, context)
    names, formulas = zip(inference.likelihood(), inference.prior())
    logs = add(*(logarithm(written, inference.context) for written in formulas))
    return _estimate(inference, "MAP", list(names), rewritten(logs, ONE_HOT, inference.context))


def _joint_estimate(x: Term, context: Context, label: str) -> Working:
    """Several parameters: the logarithm of the density of all that bears on any of them is maximised."""
    steps, declared = list[Step](), [limit for s in symbols_of(x) for limit in declared_range(s, context)]
    for unknown in x.args:
        inference = Inference(unknown, context)
        context, steps = inference.context, [*steps, *inference.chain.steps]
    chain, unknowns = inference.chain, Unknowns(x, context)
    chain.take_back(0)
    chain.keep(*steps)
    inference.x, inference.unknown = x, unknowns
    priors = [model for model in context.models if drawn(model) in symbols_of(x)]
    inference.data = [m for m in context.models if m not in priors and unknowns.moves(m.distribution)]
    inference.observed = ", ".join(dict.fromkeys(latex(drawn(model)) for model in inference.data))
    listed = ", ".join(map(latex, x.args))
    densities = [inference._density_lines(rf"p({inference.observed} \mid {listed})", inference.data, False)]
    if label == "MAP":
        if not priors:
            raise DeriveError(f"none of {plain(x)} has a prior; declare one, or ask for the MLE")
        for model in (
            model for model in priors if head(model.variable) == "pow" or drawn(model) not in x.args
        ):
            raise DeriveError(f"the prior is on {plain(model.variable)}; ask about that")
        inference.priors = priors
        densities.append(inference._density_lines(f"p({listed})", priors, False))
    logs = add(*(logarithm(written, context) for _, written in densities))
    chain.start(logs, "take logarithms", left=add(*(make("log", name) for name, _ in densities)))
    kept = with_norms(varying_part(rewritten(logs, ONE_HOT, context), unknowns), unknowns)
    chain.constant(kept, f"drop the terms free of ${listed}$", *symbols_of(x))
    loss = named(
        chain, add(*(product(MINUS_ONE, part) for part in summands(kept))), 0, "minimise its negative"
    )
    modelled = [c for s in symbols_of(x) for c in declared_range(s, context) if c not in declared]
    names = make("tuple", *(_labelled(chain, unknown, label) for unknown in x.args))
    constraints = _constraints(inference)
    result = best_lines(chain, Problem(loss, x, names, LEAST, constraints, modelled))
    condense(chain)
    return chain.finish(result, names, make("argmax", mul(*(name for name, _ in densities)), x, *constraints))


def _estimate(inference: Inference, label: str, densities: list[Term], logs: Term) -> Working:
    chain, x, context = inference.chain, inference.x, inference.context
    constraints = _constraints(inference)

    def best(operation: str, objective: Term) -> Term:
        return make(operation, objective, x, *constraints)

    question, name = best("argmax", mul(*densities)), _labelled(chain, x, label)
    meaning = "the posterior's mode, by Bayes' rule" if densities[1:] else "by definition"
    with nullcontext() if densities[1:] else chain.group():
        chain.record(question, meaning, "equal", eq(question, question), name)
        chain.equal(best("argmax", add(*(make("log", p) for p in densities))), "the logarithm is increasing")
    kept = varying_part(logs, inference.unknown)
    with chain.group(f"drop the terms free of ${latex(x)}$"):
        chain.equal(best("argmax", logs), "write out the logarithm")
        chain.equal(best("argmax", kept), f"drop the terms free of ${latex(x)}$")
    kept = _collected(inference, kept)
    chain.equal(best("argmax", kept), "collect like terms")
    scale = _scale(inference, kept)
    loss = add(*(product(scale, part) for part in summands(kept)))
    chain.equal(
        best("argmin", loss), "change the sign" if scale is MINUS_ONE else f"multiply by ${latex(scale)}$"
    )
    chain.equal(best("argmin", with_norms(loss, inference.unknown)), "write the sum with matrices")
    constants = context.copy()
    constants.definitions = {k: v for k, v in context.definitions.items() if not inference.unknown.moves(k)}
    with chain.group():
        chain.apply(folding(constants))
    loss = chain.line.args[0]
    modelled = [
        limit
        for limit in declared_range(inference.unknown.symbol, context)
        if limit not in inference.declared
    ]
    problem = Problem(loss, x, name, LEAST, constraints, modelled)
    if any(_has_corners(part) and inference.unknown.moves(part) for part in subterms(loss)):
        with suppress(DeriveError), chain.attempt():
            result = best_lines(chain, problem)
            if chain.now.justification.form != "value":
                raise NoClosedForm("the loss has several corners")
            return chain.finish(result, name, question)
        chain.justify(form="problem")
        return chain.finish(name=name, question=question)
    result = best_lines(chain, problem)
    if constraints and (counted := substitute(result, _totals(inference))) != result:
        chain.justify(point=result)
        chain.amend(boxed=False)
        chain.equal(result := counted, "the entries of each draw sum to 1")
    condense(chain)
    return chain.finish(result, name, question)


def _collected(inference: Inference, logs: Term) -> Term:
    """With one term for each function of the unknown, as where a conjugate prior adds to the counts."""
    unknown, context = inference.unknown, inference.context
    alike = coefficients(logs, unknown)
    if len(alike) == len(summands(logs)):
        return logs
    weights = {statistic: tidy(common_factor(parts), context) for statistic, parts in alike.items()}
    if all(unknown.is_affine(one.args[0] if head(one) == "log" else one) for one in weights):
        # With a negative weight on a logarithm, the density has no peak: it is unbounded at an edge.
        for one, weight in weights.items():
            if head(one) == "log" and not is_positive(neg(weight), context):
                if not is_positive(weight, context, strictly=True):
                    inference.chain.assume(Condition(weight, "positive"))
                inference.chain.justify(lemmas=(*inference.chain.now.justification.lemmas, weight))
                context.declare(weight, "positive")
    return add(*(product(weight, statistic) for statistic, weight in weights.items()))


def _totals(inference: Inference) -> dict[Term, Term]:
    """One-hot draws, summed over all their entries, come to the number of draws."""
    models = [model for model in inference.data if head(model.distribution) == "categorical"]
    return {
        total(over_draws("sum", model.variable, model, inference.context)): inference.context.indices.get(
            model.index, ONE
        )
        for model in models
    }


def _labelled(chain: Chain, x: Term, label: str) -> Term:
    """The unknown with a label in its subscript, such as `w_MLE` or `σ_MAP²`."""
    [old] = symbols_of(x)
    names = [name for name in (f"{old.name}_{label}", f"{old.name},{label}") if PLAIN_NAME.fullmatch(name)]
    return substitute(x, {old: new_symbol(chain, names or [old.name + "'"], old)})


def _constraints(inference: Inference) -> list[Term]:
    """The equations that the unknown meets as a parameter, as probabilities sum to 1."""
    laws = [
        model.distribution
        for model in inference.data
        if {*parts_of(inference.x)} & {*args(model.distribution)}
    ]
    claims = [claim for law in laws for claim in DISTRIBUTIONS[head(law)].domain(*args(law))]
    return list(dict.fromkeys(claim for claim in claims if head(claim) == "eq"))


def _scale(inference: Inference, logs: Term) -> Term:
    """The negative factor that clears the first term of its half, and of a spread that all data share."""
    first = monomial(summands(logs)[0])
    spreads = {args(model.distribution)[-1] for model in inference.data}
    spreads = {tuple(monomial(spread).powers) for spread in spreads}
    shared = spreads.pop() if len(spreads) == 1 else ()
    cleared = {
        base: times
        for base, times in first.powers.items()
        if base in shared and not inference.unknown.moves(base)
    }
    scale = product(inverse(Monomial(ONE, cleared).term()))
    known = has("positive", scale, inference.context)
    return product(MINUS_ONE, TWO if first.number.q % 2 == 0 else ONE, scale if known else ONE)


def _has_corners(term: Term) -> bool:
    return head(term) in ("abs", "relu") or (head(term) == "norm" and term.args[1] is ONE)
