"""From the declared models to the likelihood and the prior of an unknown, and the log-likelihood."""

from collections.abc import Sequence
from contextlib import nullcontext

from derive.engine.chain import Chain
from derive.engine.densities import ONE_HOT, formula, logarithm, multiplied, scale_and_rest
from derive.engine.givens import defined_in, unfolding
from derive.engine.noise import drawn, restate_noise
from derive.engine.rules import rewritten
from derive.engine.sums import ENTRIES, SUM_LAWS
from derive.engine.variable import Variable
from derive.errors import DeriveError
from derive.steps import Working
from derive.terms import (
    DISTRIBUTIONS,
    ONE,
    Context,
    Model,
    Term,
    args,
    density,
    depends_on,
    free_symbols,
    has,
    head,
    is_reciprocal,
    make,
    mul,
    neg,
    shape,
    symbol,
    zero,
)
from derive.terms.printer import latex, plain


class Inference:
    """The models that bear on an unknown, and the chain of steps about them."""

    def __init__(self, x: Term, context: Context) -> None:
        self.x = x
        self.chain = Chain(Variable(x, context).context)
        restate_noise(self.chain, free_symbols(x)[0])
        self.context = self.chain.context
        self.unknown = Variable(x, self.context)
        self.context.models = models = list(map(self._written_out, self.context.models))
        self.priors = [model for model in models if drawn(model) == self.unknown.symbol]
        self.data = [m for m in models if m not in self.priors and self.unknown.moves(m.distribution)]
        if not self.data:
            raise DeriveError(
                f"no model of the data depends on {plain(x)}; declare one, such as `y ~ N(X w, sigma^2 I)`, "
                "or `y = X w + e` with a model of e"
            )
        self.ranges: list[Term] = []  # claims about terms in the unknown, such as 1 - θ > 0
        for model in self.data + self.priors:
            self._take_ranges(model)
        self._name_what_is_known(models)
        self.observed = ", ".join(dict.fromkeys(latex(drawn(model)) for model in self.data))

    def _written_out(self, model: Model) -> Model:
        """The model without the defined symbols that hide the unknown, and with entries taken inwards."""
        hiding = filter(self.unknown.moves, defined_in(model.distribution, self.context))
        distribution = rewritten(
            model.distribution, [*unfolding(hiding, self.context), *ENTRIES], self.context
        )
        return Model(model.variable, distribution, model.index)

    def _take_ranges(self, model: Model) -> None:
        """Record what the model says of its parameters and draws, such as that a variance is positive."""
        law = DISTRIBUTIONS[head(model.distribution)]
        for claim in law.domain(*args(model.distribution)):
            if head(claim) == "succ":
                scale, matrix = scale_and_rest(claim.args[0])
                self._require(scale, "positive", model)
                self._require(matrix, "positive definite", model)
            elif head(claim) == "gt":
                self._require(claim.args[0], "positive", model)
        for claim in law.support(model.variable):
            if head(claim) in ("gt", "ge"):
                total = rewritten(self.over_draws("sum", claim.args[0], model), SUM_LAWS, self.context)
                whole = drawn(model) if claim.args[0] == model.variable else total
                self._require(whole, "positive" if head(claim) == "gt" else "nonnegative", model)

    def _require(self, term: Term, wanted: str, model: Model) -> None:
        if has(wanted, term, self.context):
            return
        if not free_symbols(term) or (not term.is_Matrix and has("positive", neg(term), self.context)):
            raise DeriveError(
                f"{plain(model.distribution)} is no distribution: {plain(term)} is not {wanted}"
            )
        of_every_draw = head(term) in ("entry", "member") and term.args[1:] == (model.index,)
        whole = term.args[0] if of_every_draw or head(term) == "inverse" or is_reciprocal(term) else term
        if not any(part in self.context.indices for part in free_symbols(whole)):
            self.context.declare(whole, wanted)
            if self.unknown.moves(whole) and args(whole):
                self.ranges.append(make("succ" if "definite" in wanted else "gt", whole, zero(shape(whole))))

    def _name_what_is_known(self, models: list[Model]) -> None:
        """Say so where another random quantity is taken at its value, and not integrated out."""
        laws = [self.context.unfold(model.distribution) for model in models]
        used = [part for model in self.data for part in free_symbols(_density_node(model))]
        for other in map(drawn, models):
            if other != self.unknown.symbol and other in used and any(depends_on(law, other) for law in laws):
                self.chain.assume(f"the value of ${latex(other)}$ is known")

    def over_draws(self, operation: str, body: Term, model: Model) -> Term:
        """The sum or product of a term over the model's independent draws."""
        for index in reversed(free_symbols(model.variable)):
            if index in self.context.indices:
                body = make(operation, body, index, ONE, self.context.indices[index])
        return body

    def likelihood(self, in_detail: bool = False) -> tuple[Term, Term]:
        """Write the likelihood, and return its name and its formula."""
        return self._density_lines(rf"p({self.observed} \mid {latex(self.x)})", self.data, in_detail)

    def prior(self) -> tuple[Term, Term]:
        if not self.priors:
            raise DeriveError(
                f"{plain(self.x)} has no prior; declare one, such as `w ~ N(0, tau^2 I)`, or ask for the MLE"
            )
        for model in self.priors:
            if model.variable != self.x and not (self.x.is_Matrix and model.index is not None):
                # A density, unlike a likelihood, changes with the parametrisation.
                raise DeriveError(
                    f"the prior is on {plain(model.variable)}; ask about that, not {plain(self.x)}"
                )
        return self._density_lines(f"p({latex(self.x)})", self.priors, False)

    def _density_lines(self, label: str, models: Sequence[Model], in_detail: bool) -> tuple[Term, Term]:
        chain, name = self.chain, symbol(label)

        def joint(each: Sequence[Term]) -> Term:
            return mul(*(self.over_draws("product", one, model) for one, model in zip(each, models)))

        densities = list(map(_density_node, models))
        formulas = [formula(model.distribution, model.variable, self.context) for model in models]
        titles = " and ".join(dict.fromkeys(DISTRIBUTIONS[head(m.distribution)].title for m in models))
        reason = f"the {titles} {'prior' if models is self.priors else 'model'}"
        independent = joint(densities) != densities[0]
        if independent and in_detail:
            for one, written in zip(densities, formulas):
                chain.start(written, "one draw", left=one)
        self.context.define(name, joint(densities))
        with nullcontext() if in_detail else chain.group(reason + ", with independent draws" * independent):
            chain.start(joint(densities), "independent draws multiply" if independent else reason, left=name)
            if not independent and _has_scaled_covariance(models[0]):
                chain.equal(density(*args(densities[0])), f"the {titles} density")
                chain.equal(joint(formulas), r"$\det c A = c^n \det A$ and $(c A)^{-1} = A^{-1} / c$")
            chain.equal(joint(formulas), f"write out the {titles} distribution")
            chain.equal(multiplied(chain.line, self.unknown), "multiply the factors: their exponents add")
        return name, chain.line

    def log_lines(self, name: Term, written: Term) -> Term:
        self.chain.start(logarithm(written, self.context), "take logarithms", left=make("log", name))
        self.chain.apply(ONE_HOT)
        return self.chain.line


def _density_node(model: Model) -> Term:
    return make("density", model.distribution, model.variable)


def _has_scaled_covariance(model: Model) -> bool:
    covariance = args(model.distribution)[-1]
    return head(model.distribution) == "normal" and covariance.is_Matrix and head(covariance) == "mul"


def log_likelihood(x: Term, context: Context) -> Working:
    inference = Inference(x, context)
    name, written = inference.likelihood(in_detail=True)
    inference.log_lines(name, written)
    return inference.chain.finish(name=make("log", name), question=make("log", name))
