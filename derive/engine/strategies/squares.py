"""The goal `complete the square`: `xᵀA x + 2 bᵀx + c` as `(x - m)ᵀA (x - m)` plus a constant."""

from derive.engine.chain import Chain
from derive.engine.moves.like_terms import common_factor
from derive.engine.moves.own_names import in_own_names
from derive.engine.strategies.differentiate.final_form import simplest_slope
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.simplify import simplest, tidy
from derive.engine.strategies.solve.systems import put_in
from derive.errors import DeriveError
from derive.judge import probes
from derive.printing.latex import latex, plain
from derive.steps import Working
from derive.terms import (
    HALF,
    ONE,
    Context,
    Term,
    add,
    head,
    inner,
    inverse,
    is_zero,
    make,
    mul,
    norm,
    power,
    shape,
    summands,
    zero,
)
from derive.terms.products import monomial, product, size, transposed


def complete_square(f: Term, x: Term, context: Context) -> Working:
    variable = Variable(x, context)
    chain, context = Chain(variable.context), variable.context
    if head(x) != "symbol" or shape(x)[1] is not ONE or f.is_Matrix:
        raise DeriveError("a square is completed in a scalar formula, and in a scalar or a column symbol")

    def short(term: Term) -> Term:
        return in_own_names(min(simplest_slope(term, context), simplest(term, context), key=size), context, x)

    hessian = short(variable.differentiated(make("hessian", f, x)))
    if variable.moves(hessian) or is_zero(hessian):
        raise DeriveError(f"{plain(f)} is not a quadratic in {plain(x)}")
    if not x.is_Matrix:
        hessian = common_factor(list(summands(hessian))) if head(hessian) == "add" else hessian
    scale = product(HALF, monomial(hessian).number)
    matrix, origin = short(product(inverse(scale), HALF, hessian)), {x: zero(shape(x))}
    pull = short(
        product(
            -HALF, inverse(scale), put_in(variable.differentiated(make("gradient", f, x)), origin, context)
        )
    )
    level = short(put_in(f, origin, context))
    undone = inverse(matrix) if probes([inverse(matrix)], context) else make("pinv", matrix)
    centre = short(product(undone, pull))

    def form(vector: Term) -> Term:
        if not x.is_Matrix or head(monomial(matrix).chain[0]) == "identity":
            square = power(norm(vector) if x.is_Matrix else vector, 2)
            return mul(product(scale, monomial(matrix).scalar()), square)
        return product(scale, mul(transposed(vector), matrix, vector))

    chain.start(f)
    linear = product(-2 * scale, inner(pull, x))
    chain.equal(add(form(x), linear, level), f"collect the powers of ${latex(x)}$")
    corner = product(scale, inner(pull, product(undone, pull)))
    corner = min(
        tidy(corner, context), short(corner), product(scale, inner(centre, product(matrix, centre))), key=size
    )
    chain.equal(
        add(form(x), linear, corner, product(-ONE, corner), level), f"add and subtract ${latex(corner)}$"
    )
    square = form(add(x, *(product(-ONE, part) for part in summands(centre))))
    chain.equal(add(square, product(-ONE, corner), level), "the first three terms are a square")
    rest = add(level, product(-ONE, corner))
    if size(shorter := short(rest)) < size(rest) - 1:
        chain.equal(add(square, shorter), "simplify the constant")
    chain.justify(point=centre)
    return chain.finish(question=f)
