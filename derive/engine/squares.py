"""Showing that a matrix is semidefinite, or that an inequality holds, by a sum of squares."""

from derive.engine.algebra import expanded, factored, simplify_line
from derive.engine.chain import Chain
from derive.engine.collecting import Keys, opened
from derive.engine.givens import defined_in, unfolding
from derive.engine.laws import EXPANDING
from derive.engine.monomials import product, transposed
from derive.terms import (
    HALF,
    ONE,
    ZERO,
    Context,
    Term,
    add,
    ask,
    depends_on,
    free_symbols,
    fresh,
    has,
    head,
    inverse,
    is_zero,
    make,
    mul,
    norm,
    power,
    shape,
    sub,
    substitute,
    summands,
    symbol,
    transpose,
    zero,
)
from derive.terms.calculus import differentiate
from derive.terms.printer import latex


def _as_square(term: Term, context: Context) -> Term:
    """`v^T B^T M B v` as `(B v)^T M (B v)`, which is `|B v|^2` with no M or `|M B v|^2` for a projector."""
    parts, key = opened(term), Keys(context)
    chain, half = parts.chain, 0
    while half < len(chain) // 2 and key(chain[half]) == key(chain[-1 - half], flip=True):
        half += 1
    if not half:
        return term
    scalar, middle, vector = (
        parts.scalar(),
        chain[half:-half],
        mul(*chain[-half:]),
    )
    if middle:
        matrix = context.unfold(mul(*middle))
        if key(expanded(mul(transpose(matrix), matrix), context)) != key(expanded(matrix, context)):
            return mul(scalar, make("mul", transpose(vector), *middle, vector))
    return mul(scalar, power(norm(mul(*middle, vector)), 2))


def _completed(term: Term, context: Context) -> Term:
    """A quadratic with the square completed in one variable after another."""
    for x in free_symbols(term) if head(term) == "add" else ():
        if shape(x)[1] is not ONE or context.declared(x):
            continue
        slope = expanded(mul(HALF, differentiate(make("gradient", term, x), context)), context)
        curvature = factored(
            differentiate(make("jacobian" if x.is_Matrix else "gradient", slope, x), context), context
        )
        if depends_on(curvature, x) or is_zero(curvature):
            continue
        undo = (
            inverse(curvature)
            if has("invertible", curvature, context) or not x.is_Matrix
            else make("pinv", curvature)
        )
        gap = add(x, expanded(mul(undo, substitute(slope, {x: zero(shape(x))})), context))
        square = product(transposed(gap), curvature, gap)
        rest = expanded(sub(term, square), context)
        if not depends_on(rest, x):
            return add(square, _completed(rest, context))
    return term


def _show_squares(chain: Chain) -> bool:
    """Write the line as a sum of terms that are plainly not negative, if it can be."""
    context = chain.context

    def done() -> bool:
        squares = add(*(_as_square(term, context) for term in summands(chain.line)))
        if not has("nonnegative", squares, context):
            return False
        projected = any(
            _as_square(t, context) != t and len(opened(t).chain) % 2 for t in summands(chain.line)
        )
        norms = (
            "an orthogonal projector $M$ equals $M^\\top M$"
            if projected and head(opened(squares).term()) != "mul"
            else "group the factors"
        )
        chain.equal(squares, norms)
        return True

    if done():
        return True
    simplify_line(chain)
    if done():
        return True
    chain.apply([*unfolding(defined_in(chain.line, context), context), *EXPANDING])
    if done():
        return True
    chain.equal(_completed(chain.line, context), "complete the square")
    return done()


def show_inequality(chain: Chain, claim: Term) -> str:
    """Steps towards the claim, and the reason that then gives it."""
    context, name = chain.context, head(claim)
    gap = sub(*claim.args)
    if gap.is_Matrix and name in ("ge", "gt"):
        return ""
    if not gap.is_Matrix:
        chain.start(gap, "" if is_zero(claim.args[1]) else "the difference of the two sides")
        return "no term is negative" if _show_squares(chain) else ""
    v = symbol("v", (shape(gap)[0], ONE))
    v = fresh("v", v, *context.symbols.values(), claim)
    context.declare(v)
    chain.start(mul(transpose(v), gap, v), f"for any vector ${latex(v)}$")
    if not _show_squares(chain):
        return ""
    chain.state(make("ge", chain.line, ZERO), "squared norms and semidefinite forms are never negative")
    if name == "succeq":
        return "the matrix is symmetric, and its quadratic form is never negative"
    return f"the matrix is symmetric, and the form is zero only at ${latex(v)} = 0$: {ask('positive definite', gap, context).reason}"
