"""Quadratic forms written as squares."""

from derive.engine.moves.expand_and_factor import EXPANDING, FACTORING, TIDYING
from derive.engine.moves.like_terms import Keys, opened
from derive.engine.rewriting import Match, last_line, move, rewritten
from derive.errors import DeriveError
from derive.judge import judge
from derive.judge.kernel.derivatives import differentiate
from derive.operations import DERIVATIVES
from derive.terms.binders import contains, depends_on, free_symbols, substitute, subterms
from derive.terms.build import add, eq, inverse, is_zero, mul, norm, power, sub, summands, transpose, zero
from derive.terms.declarations import Context
from derive.terms.gram import gram_factors
from derive.terms.nodes import head, make
from derive.terms.products import product, size, transposed
from derive.terms.properties import has
from derive.terms.shapes import HALF, ONE, Term, shape


def sandwich(term: Term, context: Context) -> tuple[Term, list[Term], Term] | None:
    """`c v^T B^T M B v` as c, the factors of M if any, and `B v`."""
    parts, key = opened(term), Keys(context)
    middle, outer = gram_factors(parts.chain, lambda left, right: key(left) == key(right, flip=True))
    return (parts.scalar(), middle, mul(*outer)) if outer and not term.is_Matrix else None


def as_square(term: Term, context: Context) -> Term:
    """The form as `c (B v)^T M (B v)`: with no M that is `c |B v|^2`, and with a projector `c |M B v|^2`."""
    if (form := sandwich(term, context)) is None:
        return term
    scalar, middle, vector = form
    if middle:
        matrix = mul(*middle)
        if not judge(eq(mul(transpose(matrix), matrix), matrix), context):
            return mul(scalar, make("mul", transpose(vector), *middle, vector))
    return mul(scalar, power(norm(mul(*middle, vector)), 2))


def completed(term: Term, context: Context) -> Term:
    """A quadratic, multiplied out, with the square completed in one variable after another."""

    def expanded(part: Term) -> Term:
        return last_line(part, EXPANDING, context)

    for x in free_symbols(term) if head(term) == "add" else ():
        if shape(x)[1] is not ONE or x in context.definitions:
            continue
        try:
            slope = expanded(mul(HALF, differentiate(make("gradient", term, x), context)))
            curvature = differentiate(make("jacobian" if x.is_Matrix else "gradient", slope, x), context)
        except DeriveError:  # with no derivative in x, it is no quadratic in x
            continue
        curvature = rewritten(curvature, (*TIDYING, *FACTORING), context)
        if depends_on(curvature, x) or is_zero(curvature):
            continue
        regular = has("invertible", curvature, context) or not x.is_Matrix
        undo = inverse(curvature) if regular else make("pinv", curvature)
        gap = add(x, expanded(mul(undo, substitute(slope, {x: zero(shape(x))}))))
        square = product(transposed(gap), curvature, gap)
        if not depends_on(rest := expanded(sub(term, square)), x):
            return add(square, completed(rest, context))
    return term


def _shorter_square(m: Match) -> Term | None:
    if len(m.term.args) < 3 or sum(sandwich(term, m.context) is not None for term in m.term.args) < 2:
        return None
    if contains(m.term, "expectation", "covariance", *DERIVATIVES):
        return None
    square = add(*(as_square(term, m.context) for term in summands(completed(m.term, m.context))))
    invents = {part for part in subterms(square) if head(part) in ("inverse", "pinv")} - set(subterms(m.term))
    return None if invents else min(m.term, square, key=size)


SQUARES = move("complete the square", ("", "add(...)", _shorter_square))
