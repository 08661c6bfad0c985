"""Models stated with a noise term, `y = X w + e` and `e ~ N(0, S)`, restated as models of y."""

from typing import NamedTuple

from derive.engine.algebra import tidy
from derive.engine.chain import Chain
from derive.engine.givens import equations
from derive.engine.monomials import Monomial, monomial, product
from derive.engine.sums import entry_of, varies
from derive.terms import (
    ONE,
    Context,
    Model,
    Term,
    add,
    args,
    depends_on,
    eq,
    free_symbols,
    head,
    is_zero,
    make,
    shape,
    summands,
    symbol,
    transpose,
    zero,
)
from derive.terms.printer import latex


class Noise(NamedTuple):
    summand: Term
    gain: Term  # the summand is this times the draw
    model: Model


def drawn(model: Model) -> Term:
    """The symbol that holds all of a model's draws."""
    return free_symbols(model.variable)[0]


def restate_noise(chain: Chain, unknown: Term) -> None:
    """Give each quantity that is a signal plus noise its own model, in place of the noise's."""
    context = chain.context
    stated = [(name, d.body) for name, d in context.definitions.items() if not d.parameters]
    stated += [
        claim.args for claim in equations(context) if head(claim.args[0]) in ("symbol", "entry", "row")
    ]
    for name, (member, count) in context.indexed.items():  # `y_i := ...` has no symbol for all the y_i
        rows = member.body.is_Matrix
        whole = symbol(name.capitalize() if rows else name, (count, shape(member.body)[0]))
        if shape(member.body)[1] is ONE and context.symbols.get(whole.name, whole) == whole:
            stated.append((make("row" if rows else "entry", whole, *member.parameters), member.body))
    for observed, body in stated:
        noises = _noises(observed, body, unknown, context)
        if not noises:
            continue
        model = _shifted(observed, body, noises, context)
        context.declare(drawn(model))
        if drawn(model) not in map(drawn, context.models):
            everything, context.models = context.models, [noise.model for noise in noises]
            reason = f"${latex(observed)}$ is the noise, shifted"
            value = body if model.variable == observed else entry_of(body, model.index)
            line, claim = (make("distributed", side, model.distribution) for side in (model.variable, value))
            chain.record(line, reason, "statement", claim)
            context.models = [*everything, model]
        context.models = [other for other in context.models if other not in (noise.model for noise in noises)]
        context.hypotheses = [claim for claim in context.hypotheses if claim != eq(observed, body)]
        context.definitions.pop(drawn(model), None)
        context = chain.context = context.copy()  # forgets what was unfolded


def _noises(observed: Term, body: Term, unknown: Term, context: Context) -> list[Noise]:
    """The summands that are multiples of a draw which serves only as noise."""
    laws = [context.unfold(model.distribution) for model in context.models]
    has_data = any(depends_on(law, unknown) for law in laws)
    found = []
    for model in context.models:
        draw = drawn(model)
        using = [part for part in summands(body) if varies(part, draw, context)]
        if head(model.distribution) not in ("normal", "laplace") or len(using) != 1 or using[0] == body:
            continue
        if draw in (unknown, *free_symbols(observed)) or any(depends_on(law, draw) for law in laws):
            continue
        gain = _gain(using[0], model)
        if gain is not None and (is_zero(model.distribution.args[0]) or not has_data):
            found.append(Noise(using[0], gain, model))
    # In `X w + e`, with a prior on w, the noise is e.
    found = [noise for noise in found if not noise.gain.is_Matrix] or found
    alike = {(head(noise.model.distribution), noise.model.index) for noise in found}
    return found if len(alike) == 1 and head(found[0].model.distribution) == "normal" else found[-1:]


def _gain(part: Term, model: Model) -> Term | None:
    """The B for which a summand is B times the noise."""
    parts = monomial(part)
    noise = drawn(model) if parts.chain[-1:] == (drawn(model),) else model.variable
    if parts.chain[-1:] == (noise,):
        gain = Monomial(parts.number, parts.powers, parts.chain[:-1]).term()
    elif parts.powers.get(noise) == 1 and not parts.chain:
        gain = Monomial(parts.number, {b: t for b, t in parts.powers.items() if b != noise}).term()
    else:
        return None
    mixes_draws = gain.is_Matrix and noise != model.variable
    return None if mixes_draws or depends_on(gain, drawn(model)) else gain


def _shifted(observed: Term, body: Term, noises: list[Noise], context: Context) -> Model:
    first, noisy = noises[0].model, [noise.summand for noise in noises]
    signal = add(zero(shape(body)), *(part for part in summands(body) if part not in noisy))
    if observed.is_Matrix and not first.variable.is_Matrix:
        observed, signal = entry_of(observed, first.index), entry_of(signal, first.index)
    spreads = []
    for _, gain, model in noises:
        centre, spread = args(model.distribution)
        signal = add(signal, product(gain, centre))
        if head(model.distribution) == "normal":
            spreads.append(product(gain, spread, transpose(gain)))
        else:
            spreads.append(product(tidy(make("abs", gain), context), spread))
    return Model(observed, make(head(first.distribution), signal, add(*spreads)), first.index)
