"""Maximum likelihood and MAP: from the largest density to the smallest loss, and then its minimiser."""

from contextlib import nullcontext

from derive.engine.moves.definitions import folding
from derive.engine.moves.like_terms import common_factor
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.derivatives import new_symbol
from derive.engine.strategies.infer.densities import (
    ONE_HOT,
    coefficients,
    logarithm,
    varying_part,
    with_norms,
)
from derive.engine.strategies.infer.likelihood import Inference
from derive.engine.strategies.optimise.second_order import is_positive
from derive.engine.strategies.optimise.stationary_points import optimum_lines
from derive.engine.strategies.simplify import tidy
from derive.judge.kernel.joint_density import over_draws
from derive.judge.kernel.ranges import Condition, declared_range
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import latex
from derive.steps import Working
from derive.terms.binders import substitute, subterms
from derive.terms.build import add, eq, inverse, mul, neg, summands, total
from derive.terms.declarations import Context
from derive.terms.names import PLAIN_NAME
from derive.terms.nodes import args, head, make
from derive.terms.products import Monomial, monomial, product
from derive.terms.properties import has
from derive.terms.shapes import MINUS_ONE, ONE, TWO, Term


def mle(x: Term, context: Context) -> Working:
    inference = Inference(x, context)
    likelihood, written = inference.likelihood()
    logs = inference.log_lines(likelihood, written)
    return _estimate(inference, "MLE", [likelihood], logs)


def map_estimate(x: Term, context: Context) -> Working:
    inference = Inference(x, context)
    names, formulas = zip(inference.likelihood(), inference.prior())
    logs = add(*(logarithm(written, inference.context) for written in formulas))
    return _estimate(inference, "MAP", list(names), rewritten(logs, ONE_HOT, inference.context))


def _estimate(inference: Inference, label: str, densities: list[Term], logs: Term) -> Working:
    chain, x, context = inference.chain, inference.x, inference.context
    constraints = _constraints(inference)

    def best(operation: str, objective: Term) -> Term:
        return make(operation, objective, x, *constraints)

    question, name = best("argmax", mul(*densities)), _labelled(inference, label)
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
    if any(_has_corners(part) and inference.unknown.moves(part) for part in subterms(loss)):
        chain.justify(form="problem")
        return chain.finish(name=name, question=question)
    modelled = [
        limit
        for limit in declared_range(inference.unknown.symbol, context)
        if limit not in inference.declared
    ]
    result = optimum_lines(chain, loss, x, name, subject_to=constraints, modelled=modelled)
    if constraints and (counted := substitute(result, _totals(inference))) != result:
        chain.justify(point=result)
        chain.amend(boxed=False)
        chain.equal(result := counted, "the entries of each draw sum to 1")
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


def _labelled(inference: Inference, label: str) -> Term:
    """The unknown with a label in its subscript, such as `w_MLE` or `σ_MAP²`."""
    old = inference.unknown.symbol
    names = [name for name in (f"{old.name}_{label}", f"{old.name},{label}") if PLAIN_NAME.fullmatch(name)]
    return substitute(inference.x, {old: new_symbol(inference.chain, names or [old.name + "'"], old)})


def _constraints(inference: Inference) -> list[Term]:
    """The equations that the unknown meets as a parameter, as probabilities sum to 1."""
    laws = [model.distribution for model in inference.data if inference.x in args(model.distribution)]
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
