"""The laws of independent sums, of Gaussian quadratic forms, and of monotone functions of one draw."""

from collections.abc import Iterator

from derive.engine.chain import Chain
from derive.engine.moves.logarithms import EXP_LAWS, LOG_LAWS
from derive.engine.moves.sums import ALL_ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import last_line, move, rewritten
from derive.engine.strategies.differentiate.derivatives import new_symbol
from derive.engine.strategies.infer.densities import formula
from derive.engine.strategies.infer.forms import flattened, settled
from derive.engine.strategies.infer.posteriors import named
from derive.engine.strategies.simplify import expanded, folded, simplest, tidy
from derive.judge import is_proved
from derive.judge.kernel.conditioning import is_jointly_gaussian
from derive.judge.kernel.derivatives import differentiate
from derive.judge.kernel.independence import drawn, random_symbols
from derive.judge.kernel.ranges import condition_of
from derive.judge.kernel.sampling_laws import model_of
from derive.judge.prover import prove
from derive.judge.prover.density_kernels import Kernel, collected, fitted
from derive.operations.distributions import (
    DISTRIBUTIONS,
    HALF_LINE,
    UNIT_INTERVAL,
    WHOLE_LINE,
    general,
    interval,
    support,
)
from derive.printing.latex import latex
from derive.terms import Model, contains, identity, ones
from derive.terms.binders import depends_on, fresh, substitute
from derive.terms.build import (
    add,
    div,
    eq,
    inverse,
    is_zero,
    mul,
    neg,
    power,
    sub,
    summands,
    symbol,
    trace,
    transpose,
)
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.products import Monomial, monomial, product, size
from derive.terms.shapes import HALF, MINUS_ONE, ONE, TWO, ZERO, Term, shape

Found = tuple[Term, str] | None  # a law, and the reason that then gives it


def _short(term: Term, context: Context) -> Term:
    return simplest(tidy(term, context), context)


def _narrowest(law: Term, context: Context) -> Term:
    """`Gamma(1, r)` is `Exponential(r)`, and `Gamma(k/2, 1/2)` is χ² with k degrees of freedom."""
    law = make(head(law), *(_short(part, context) for part in args(law)))
    if law == make("beta_distribution", ONE, ONE):
        return make("uniform", ZERO, ONE)
    if head(law) == "gamma_distribution" and law.args[1] == HALF:
        return make("chi_squared", _short(mul(TWO, law.args[0]), context))
    return (
        make("exponential", law.args[1]) if head(law) == "gamma_distribution" and law.args[0] is ONE else law
    )


def _law_of_sum(x: Term, context: Context) -> Term | None:
    if model := model_of(x, context):
        return general(model.distribution)
    parts = monomial(x)
    random = Monomial(ONE, {b: k for b, k in parts.powers.items() if random_symbols(context, b)}).term()
    if head(x) == "pow" and x.args[1] is TWO and (own := model_of(x.args[0], context)):
        is_centred = head(own.distribution) == "normal" and is_zero(own.distribution.args[0])
        return (
            make("gamma_distribution", HALF, inverse(mul(TWO, own.distribution.args[1])))
            if is_centred
            else None
        )
    if head(x) == "mul" and not x.is_Matrix and random != x:
        law = _law_of_sum(random, context)
        if law is None or head(law) != "gamma_distribution":
            return None
        return make(head(law), law.args[0], product(law.args[1], random, inverse(x)))
    laws: list[Term] = [
        _law_of_sum(part, context)
        for part in (args(x) if head(x) == "add" else args(x)[:1] if head(x) == "sum" else ())
    ]
    if (
        not laws
        or None in laws
        or not all(DISTRIBUTIONS[head(law)].adds and head(law) == head(laws[0]) for law in laws)
    ):
        return None
    amount = add(*(law.args[0] for law in laws))
    if head(x) == "sum":
        amount = rewritten(make("sum", amount, *x.args[1:]), SUM_LAWS, context)
    return make(head(laws[0]), amount, *laws[0].args[1:])


def by_adding(chain: Chain, x: Term) -> Found:
    context, whole = chain.context, chain.context.unfold(x)
    law = _law_of_sum(whole, context) if head(whole) != "pow" else None
    if law is None or not is_proved(make("distributed", x, law := _narrowest(law, context)), context):
        return None
    for part in (part for part in summands(whole) if part != whole):
        chain.state(make("distributed", part, _narrowest(_law_of_sum(part, context), context)), "each term")
    row = DISTRIBUTIONS[head(general(law))]
    if not contains(whole, "add", "sum"):
        return law, "a multiple of a Gamma variable has its rate divided"
    shared = f" with the same {row.parameters[1]}" if row.parameters[1:] else ""
    scaled = ", and a multiple divides the rate" if head(whole) == "mul" else ""
    return law, f"for independent {row.title} variables{shared}, the {row.parameters[0]} adds{scaled}"


def by_quadratic_form(chain: Chain, x: Term) -> Found:
    """For standard Gaussians u and a projection P, uᵀP u is χ² with tr P degrees of freedom."""
    context = chain.context
    z, *others = random_symbols(context, x)
    if others or x.is_Matrix or shape(z)[1] is not ONE or not is_jointly_gaussian([z], context, prove):
        return None
    mean, spread = _moments(z, context)
    slope = expanded(differentiate(make("gradient", _with_matrices(x, z, context), z), context), context)
    matrix = expanded(mul(HALF, differentiate(make("jacobian", slope, z), context)), context)
    if depends_on(matrix, z):
        return None
    whole = expanded(mul(matrix, spread), context)
    scale = min(
        (monomial(part) for part in summands(whole)), key=lambda parts: sum(map(size, parts.chain))
    ).scalar()
    projection, gap = folded(expanded(mul(inverse(scale), whole), context), context), sub(z, mean)
    chain.start(x)
    if not z.is_Matrix:
        chain.equal(product(scale, div(power(gap, 2), spread)), "standardise")
        if chain.line == x:
            chain.take_back()
        return _narrowest(
            make("gamma_distribution", HALF, inverse(mul(TWO, scale))), context
        ), "the square of a standard Gaussian"
    name = projection
    if args(projection):
        context.define(name := new_symbol(chain, ["P", "M"], projection), projection)
    form = product(scale, transpose(gap), tidy(inverse(spread), context), name, gap)
    chain.equal(
        form,
        f"a quadratic form in ${latex(gap)}$"
        + (f", with ${latex(eq(name, projection))}$" if name != projection else ""),
    )
    if head(projection) != "identity":
        chain.state(eq(mul(name, name), name), f"${latex(name)}$ is a projection")
    chain.start(trace(name), "the rank of a projection is its trace")
    chain.follow(settled(chain.line, context), most=4)
    law = make("gamma_distribution", div(chain.line, TWO), inverse(mul(TWO, scale)))
    return _narrowest(law, context), "a sum of that many squares of independent standard Gaussians"


def _with_matrices(x: Term, z: Term, context: Context) -> Term:
    return last_line(context.unfold(x), ALL_ROWS_TO_MATRICES, context)


def _moments(z: Term, context: Context) -> tuple[Term, Term]:
    """Of a Gaussian symbol, whose entries may be drawn one by one."""
    model = next(model for model in context.models if drawn(model) == z)
    mean, spread = args(model.distribution)
    if model.index is None or depends_on(model.distribution, model.index):
        return simplest(make("expectation", z), context), simplest(make("covariance", z, z), context)
    return mul(mean, ones(shape(z))), mul(spread, identity(shape(z)[0]))


def _undone(term: Term, u: Term, value: Term) -> Term | None:
    """The u at which a term has this value, if u stands in it once."""
    moving = [part for part in args(term) if depends_on(part, u)]
    if term == u or len(moving) != 1:
        return value if term == u else None
    name, others = head(term), [part for part in args(term) if part not in moving]
    if name in ("add", "mul"):
        value = add(value, *map(neg, others)) if name == "add" else product(value, inverse(mul(*others)))
    elif name in ("exp", "log"):
        value = make("log" if name == "exp" else "exp", value)
    elif name == "pow" and moving[0] == term.args[0]:
        value = power(value, product(inverse(others[0])))
    else:
        return None
    return _undone(moving[0], u, value)


def by_change_of_variable(chain: Chain, x: Term) -> Found:
    """y = g(u) has the density p(u) |du/dy|."""
    context, whole = chain.context, chain.context.unfold(x)
    u, *others = random_symbols(context, x)
    model = model_of(u, context)
    if others or model is None or u.is_Matrix or x.is_Matrix or interval(model.distribution) is None:
        return None
    y = fresh(
        next((name for name in "yvt" if name not in context.symbols), "y"), ONE, *context.symbols.values()
    )
    if (back := _undone(whole, u, y)) is None:
        return None
    back = min(expanded(back, context), back, key=size)
    rising = is_proved(make("gt", make("gradient", whole, u), ZERO), context)
    slope = tidy(
        mul(ONE if rising else MINUS_ONE, differentiate(make("gradient", back, y), context)), context
    )
    sums = move("", ("", "add(...)", lambda m: collected(flattened(m.term))))
    back = rewritten(back, sums, context)
    value = mul(rewritten(formula(model.distribution, back, context), sums, context), slope)
    for law in _candidates(value, y, whole, model, context):
        if is_proved(make("distributed", x, law), context):
            context.declare(y)
            for claim in support(law, y):
                condition_of(claim).assume(context)
            context.define(name := symbol(f"p({latex(y)})"), value)
            chain.start(
                value,
                rf"for ${latex(eq(y, x))}$, the density at ${latex(eq(u, back))}$ times "
                rf"$\lvert d{latex(u)} / d{latex(y)} \rvert$",
                left=name,
            )
            chain.equal(formula(law, y, context), "simplify")
            return law, f"this is {named(law)} density"
    return None


def _candidates(value: Term, y: Term, whole: Term, model: Model, context: Context) -> Iterator[Term]:
    kernel = Kernel(rewritten(value, [*EXP_LAWS, *LOG_LAWS[3:]], context), y, context)
    if not kernel.weights and head(model.distribution) == "uniform":
        ends = [_short(substitute(whole, {model.variable: end}), context) for end in args(model.distribution)]
        yield from (make("uniform", *pair) for pair in (ends, ends[::-1]))
    for over in HALF_LINE, WHOLE_LINE, UNIT_INTERVAL:
        if (fit := fitted(kernel, over)) and set(kernel.weights) <= set(fit.statistics):
            yield _narrowest(fit.law, context)
