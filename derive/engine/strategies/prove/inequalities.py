"""Showing that a matrix is semidefinite, or that an inequality holds, by a sum of squares."""

from collections.abc import Iterator

from derive.engine.chain import Chain
from derive.engine.moves.completing_the_square import as_square, completed, sandwich
from derive.engine.moves.definitions import defined_in, hypotheses, unfolding
from derive.engine.moves.expand_and_factor import EXPANDING
from derive.engine.strategies.simplify import Path, path, simplest_path
from derive.judge import judge
from derive.printing.latex import latex
from derive.terms.binders import fresh
from derive.terms.build import add, eq, factors, inverse, is_zero, mul, sub, summands, symbol, transpose
from derive.terms.declarations import Context
from derive.terms.nodes import head, make
from derive.terms.properties import ask, has
from derive.terms.shapes import ONE, ZERO, Term, shape


def _ways(form: Term, context: Context) -> Iterator[Path]:
    """Ways to rewrite a quadratic form, plainest first."""
    whole = sandwich(form, context)
    if not (whole and "add" in map(head, whole[1]) and has("positive semidefinite", mul(*whole[1]), context)):
        yield [(form, "")]
    yield path(form, EXPANDING, context)
    yield [(form, ""), *simplest_path(form, context)]
    given = [*hypotheses(context), *unfolding(defined_in(form, context), context)]
    yield (lines := path(form, [*given, *EXPANDING], context))
    yield [*lines, (completed(lines[-1][0], context), "complete the square")]
    # `W - W X (X^T W X)^{-1} X^T W` is a projector in the inner product of `W^{-1}`.
    if whole and len(whole[1]) == 1 and has("positive definite", lead := summands(whole[1][0])[0], context):
        scalar, [matrix], v = whole
        doubled = mul(matrix, inverse(lead), matrix)
        if judge(eq(doubled, matrix), context):
            reason = f"this matrix $M$ equals $M {latex(inverse(lead))} M$"
            yield [(form, ""), (mul(scalar, transpose(v), doubled, v), reason)]


def _show_squares(chain: Chain) -> None:
    """Write the line as a sum of terms that are plainly not negative."""
    context = chain.context
    for lines in _ways(chain.line, context):
        terms = summands(lines[-1][0])
        squares = [as_square(term, context) for term in terms]
        if has("nonnegative", add(*squares), context):
            forms = [
                sandwich(term, context)
                for term, square in zip(terms, squares)
                if not sandwich(square, context)
            ]
            projector = next((mul(*form[1]) for form in forms if form and form[1]), None)
            reason = (
                "group the factors"
                if projector is None
                else f"${latex(projector)}$ is symmetric and equals its square"
            )
            chain.follow([*lines[1:], (add(*squares), reason)])
            return
    raise chain.stuck("found no sum of squares")


def _why_definite(form: Term, matrix: Term, context: Context) -> str:
    for term in summands(form):
        parts = factors(term)
        if head(parts[-1]) == "pow" and head(length := parts[-1].args[0]) == "norm":
            applied = mul(ONE, *factors(length.args[0])[:-1])
            if has("positive", mul(ONE, *parts[:-1]), context) and has("full column rank", applied, context):
                return f"${latex(term)} > 0$" + f", as ${latex(applied)}$ has full column rank" * bool(
                    applied.is_Matrix
                )
    answer = ask("positive definite", matrix, context)
    return f"the form is positive: {answer.reason}" if answer.truth else ""


def show_inequality(chain: Chain, claim: Term) -> str:
    """Steps towards the claim, and the reason that then gives it."""
    context, gap = chain.context, sub(*claim.args)
    if not gap.is_Matrix:
        chain.start(gap, "" if is_zero(claim.args[1]) else "the difference of the two sides")
        _show_squares(chain)
        if chain.line == claim.args[0]:  # the claim would only repeat it
            chain.take_back()
            return "this is never negative" if head(claim) in ("ge", "succeq") else ""
        if head(claim) in ("ge", "succeq"):
            return "no term is negative"
        return "no term is negative, and one is positive" * has("positive", chain.line, context)
    if head(claim) in ("ge", "gt"):
        return ""
    v = fresh("v", symbol("v", (shape(gap)[0], ONE)), *context.symbols.values(), claim)
    context.declare(v)
    chain.start(mul(transpose(v), gap, v), f"for any vector ${latex(v)}$")
    _show_squares(chain)
    form = chain.line
    chain.state(
        make("ge", form, ZERO), "no term is negative" if head(form) == "add" else "this is never negative"
    )
    if head(claim) == "succeq":
        return "the matrix is symmetric, and its quadratic form is never negative"
    why = _why_definite(form, gap, context)
    return why and rf"for ${latex(v)} \neq 0$, {why}"
