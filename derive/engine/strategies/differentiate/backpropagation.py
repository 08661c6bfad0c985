"""A gradient through many layers of definitions, from the loss backwards, with a δ for each layer."""

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.final_form import replaced, simplest_slope
from derive.engine.strategies.differentiate.standard_gradients import listed
from derive.judge.kernel.adjoints import Linear
from derive.judge.kernel.derivatives import differential, rule_for
from derive.operations import DERIVATIVES
from derive.printing.latex import latex, plain
from derive.terms import (
    ONE,
    Term,
    add,
    args,
    contains,
    eq,
    free_symbols,
    fresh,
    head,
    inner,
    make,
    operation,
    shape,
    subterms,
    symbol,
    zero,
)
from derive.terms.binders import has_variable
from derive.terms.names import PLAIN_NAME
from derive.terms.products import size

FEWEST_LAYERS = 3  # with fewer, a text writes the gradient out
LONGEST_UNNAMED = 40


class Backpropagation:
    """df is kept as a sum of terms `<g, dh>`, and the last-defined h is replaced by what it is made of."""

    def __init__(self, chain: Chain, f: Term, x: Term) -> None:
        self.chain, self.f, self.x, context = chain, f, x, chain.context
        self.names = context.moving(x, f) if head(x) == "symbol" and x not in context.definitions else []
        self.flat = context.folded()
        self.bodies = {
            name: self.flat.unfold(context.definitions[name].body)
            for name in self.names
            if name not in self.flat.definitions
        }
        self.moving = {x, *self.bodies}
        self.terms: list[tuple[Term, Term]] = []  # each g with its h
        self.reasons: list[str] = []

    def applies(self) -> bool:
        context, bodies = self.chain.context, [self.flat.unfold(self.f), *self.bodies.values()]
        if (
            len(self.bodies) < FEWEST_LAYERS
            or self.f.is_Matrix
            or context.models
            or context.random
            or context.functions
        ):
            return False
        is_plain = all(
            head(part) == "sum" for body in bodies for part in subterms(body) if has_variable(part)
        )
        layers = [body for name, body in self.bodies.items() if name != self.f and self._rules(body)]
        is_open = set(context.indices).isdisjoint(context.behind(self.f))
        return is_plain and is_open and context.layout is None and len(layers) >= FEWEST_LAYERS

    def _moves(self, term: Term) -> bool:
        return not self.moving.isdisjoint(free_symbols(term))

    def _rules(self, body: Term) -> list[str]:
        """The identities for the parts of a definition that are not linear."""
        if not args(body) or not self._moves(body):
            return []
        linear, rule = operation(body).linear, rule_for(body, self._moves, self.flat)
        is_linear = sum(map(self._moves, args(body))) == 1 if linear == "each" else bool(linear)
        is_composite = rule and rule.when and head(args(body)[0]) in ("norm", "det", "softmax", "sigmoid")
        inside = (
            found for part in args(args(body)[0] if is_composite else body) for found in self._rules(part)
        )
        return [*([f"${rule.identity}$"] if rule and not is_linear else []), *inside]

    def _uses(self, body: Term) -> int:
        """How often what moves stands in a definition."""
        return 1 if body in self.moving else sum(map(self._uses, args(body)))

    def _pass_back(self, g: Term, body: Term, name: Term | None) -> None:
        for h in (each for each in free_symbols(body) if each in self.moving):
            dh = fresh("d", h, body, g)
            if contains(change := differential(body, h, dh, self.flat), *DERIVATIVES):
                raise self.chain.stuck(f"no rule here gives the derivative of {plain(body)}")
            slope = Linear(dh).gradient(change, g)
            self.terms.append(
                (replaced(slope, {body: name}) if name is not None and args(body) else slope, h)
            )
        self.reasons += self._rules(body)

    def _take(self, h: Term) -> Term:
        """The gradient at h, once all that use h have passed theirs back."""
        own = [g for g, other in self.terms if other == h]
        self.terms = [pair for pair in self.terms if pair[1] != h]
        return simplest_slope(add(zero(shape(h)), *own), self.flat)

    def _df(self, g: Term, h: Term) -> Term:
        return add(
            *(inner(slope, make("differential", each, self.x)) for slope, each in [(g, h), *self.terms])
        )

    def _delta(self, h: Term) -> Term:
        parts = PLAIN_NAME.fullmatch(h.name)
        labels = [parts["sub"], parts["base"] + (parts["sub"] or "")] if parts else []
        taken = self.chain.context.symbols
        name = next((name for label in labels if label and (name := f"delta_{label}") not in taken), "delta")
        return symbol(name, shape(h)) if name not in taken else fresh(name, h, *taken.values())

    def _step(self, value: Term, left: Term, df: Term, reason: str) -> None:
        forms = self.chain.now.justification.differentials
        before = forms[-1] if forms else make("differential", self.f, self.x)
        rules = f", with {listed(self.reasons)}" if self.reasons else ""
        self.chain.record(value, reason + rules, "equal", eq(before, df), left)
        self.chain.justify(differentials=(*forms, df))
        self.reasons = []

    def run(self) -> None:
        is_branching = any(self._uses(body) > 1 for name, body in self.bodies.items() if name != self.f)
        self._pass_back(ONE, self.flat.unfold(self.f), None)
        for h, body in reversed(self.bodies.items()):
            g = self._take(h)
            is_activation = (
                head(body) != "mul" and args(body)[:1] and args(body)[0] in self.bodies and self._rules(body)
            )
            is_layer = (self._uses(body) > 1 or head(g) == "add") if is_branching else not is_activation
            if args(g) and (is_layer or size(g) > LONGEST_UNNAMED):
                self.chain.context.define(delta := self._delta(h), g)
                self._step(g, delta, self._df(delta, h), f"the gradient at ${latex(h)}$, by the chain rule")
                g = delta
            self._pass_back(g, body, h)
        g = self._take(self.x)
        self._step(g, make("gradient", self.f, self.x), self._df(g, self.x), "the chain rule")
