"""A Gaussian's parameters from its exponent, in the forms that a text gives them."""

from collections.abc import Iterable

from derive.engine.moves.expand_and_factor import FRACTIONS
from derive.engine.moves.fractions import lowest_terms
from derive.engine.moves.like_terms import like_terms
from derive.engine.moves.sums import ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.infer.forms import multiple_of_identity, unsigned
from derive.engine.strategies.simplify import expanded, factored, folded, tidy
from derive.judge.kernel.derivatives import differentiate
from derive.terms import identity
from derive.terms.binders import depends_on
from derive.terms.build import add, inverse, is_zero, mul, neg, sub, summands, zero
from derive.terms.declarations import Context
from derive.terms.nodes import head, make
from derive.terms.products import monomial, product, size
from derive.terms.shapes import Term, shape


def _written(parts: Iterable[Term], like: Term, context: Context) -> Term:
    return folded(add(zero(shape(like)), *map(product, parts)), context)


def natural_parameters(exponent: Term, x: Term, context: Context) -> tuple[Term, Term] | None:
    """The A and b of an exponent -½ xᵀA x + bᵀx + const, if it is one."""
    slope = differentiate(make("gradient", exponent, x), context)
    slope = expanded(rewritten(tidy(slope, context), ROWS_TO_MATRICES, context), context)
    slope = expanded(rewritten(slope, SUM_LAWS, context), context)
    if not Variable(x, context).is_affine(slope):
        return None
    curvature = differentiate(make("jacobian" if x.is_Matrix else "gradient", neg(slope), x), context)
    precision = _written(summands(expanded(curvature, context)), curvature, context)
    fixed = [part for part in summands(slope) if not depends_on(context.unfold(part), x)]
    alike = like_terms(
        add(zero(shape(x)), *fixed), lambda parts: parts.chain[:1]
    )  # AᵀL y - AᵀL b is AᵀL (y - b)
    groups = (factored(add(*group), context) if x.is_Matrix else add(*group) for group in alike)
    return precision, _written(groups, x, context)


def covariance_of(precision: Term, context: Context) -> Term:
    """The inverse of a precision, by a declared name for a multiple of either if there is one."""
    if not precision.is_Matrix:
        return product(inverse(precision))
    whole, plain = expanded(context.unfold(precision), context), tidy(inverse(precision), context)
    if (scalar := multiple_of_identity(whole, context)) is not None:
        return product(inverse(scalar), identity(shape(precision)[0]))
    for name, definition in context.definitions.items():
        if shape(name) == shape(precision) and not definition.parameters:
            is_inverse = head(body := context.unfold(name)) == "inverse"
            body = expanded(body.args[0] if is_inverse else body, context)
            if (ratio := _ratio(body, whole, context)) is not None:
                return product(ratio, name if is_inverse else inverse(name))
    first = mul(*monomial(summands(whole)[0]).chain)
    if head(whole) == "add" and (ratio := _ratio(first, whole, context)) is not None:
        return product(ratio, tidy(inverse(first), context))
    return plain


def _ratio(top: Term, bottom: Term, context: Context) -> Term | None:
    """The scalar c with top = c bottom."""
    first = monomial(summands(top)[0])
    alike = [part.scalar() for part in map(monomial, summands(bottom)) if part.chain == first.chain]
    for scalar in [*alike, *([rewritten(add(*alike), FRACTIONS, context)] if alike[1:] else [])]:
        ratio = product(first.scalar(), inverse(scalar))
        if is_zero(rewritten(expanded(sub(top, mul(ratio, bottom)), context), FRACTIONS, context)):
            return ratio
    return None


def mean_of(covariance: Term, pull: Term, context: Context) -> Term:
    """A⁻¹b, with its scalars gathered where that is shorter."""
    mean = folded(product(covariance, pull), context)
    is_multiple = all(head(matrix) == "identity" for matrix in monomial(covariance).chain)
    if not is_multiple:
        return mean
    parts = map(monomial, summands(expanded(mean, context)))
    terms = [product(unsigned(lowest_terms(part.scalar(), context)), *part.chain) for part in parts]
    return min(mean, factored(add(*terms), context), key=size)
