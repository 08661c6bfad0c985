"""Means and integrals as polynomials. Each has a draw of its own, so that no fact leaks in or out."""

from collections.abc import Callable
from typing import Protocol

from derive.errors import ReadError
from derive.judge.kernel.bound_variables import in_laws, renamed
from derive.judge.kernel.conditioning import holding
from derive.judge.kernel.expansion import RULES, Expansion
from derive.judge.kernel.independence import drawn, random_symbols, restricts_draws, with_ancestors
from derive.judge.kernel.joint_density import limits_of
from derive.judge.kernel.moments import Averages
from derive.judge.kernel.polynomials import UNIT, Atom, Poly, letters, monomial, single, split, total
from derive.judge.kernel.scalar_functions import POSITIVE
from derive.judge.kernel.signs import positive, sign
from derive.operations import AVERAGES, CONDITIONALS
from derive.operations.distributions import DISTRIBUTIONS, HALF_LINE, UNIT_INTERVAL, WHOLE_LINE
from derive.operations.integrals import as_expectation, density_at
from derive.terms.binders import substitute
from derive.terms.build import add, column, mul, sub
from derive.terms.declarations import Context, Model
from derive.terms.nodes import args, head, make
from derive.terms.shapes import ONE, ZERO, Shape, Term, length, shape


class Facts(Protocol):
    """What a proof knows."""

    context: Context

    def assume(self, claim: Term, expand: Expansion) -> None: ...
    def assume_model(self, model: Model, expand: Expansion) -> None: ...
    def is_positive(self, scalar: Poly) -> bool: ...


class Draws:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.context = facts, facts.context

    def rules(self) -> dict[str, Callable[..., Poly]]:
        return {
            **dict.fromkeys([*AVERAGES, *CONDITIONALS], self._moment),
            "expectation_under": self._under_law,
            "integral": self._integral,
            **dict.fromkeys(["entropy", "divergence"], lambda expand, term, *_: expand(as_expectation(term))),
            "call": self._call,
        }

    def _call(self, expand: Expansion, term: Term, function: Term, *arguments: Term) -> Poly:
        value = RULES["call"](expand, term, function, *arguments)
        for atom in value.atoms() if function in self.context.densities else ():
            atom.properties.update(POSITIVE)
        return value

    def _moment(self, expand: Expansion, term: Term, *operands: Term) -> Poly:
        many = 2 if head(term).endswith("covariance") else 1
        values, given, context = operands[:many], set(operands[many:]), self.context
        try:
            if given and (given != random_symbols(context, *given) or restricts_draws(context)):
                raise ReadError("what is given cannot be held fixed")
            context = holding(given, values, context) if given else context
        except ReadError:  # it is some function of what is given, and of the parameters
            return expand.opaque(make(head(term), *operands, *in_laws(self.context)))
        if not random_symbols(context, *values) and given:
            return expand(values[0]) if many == 1 else Poly()
        held = frozenset(expand.draws.get(x, x) for x in given)
        inner = expand.drawing({x: (x, held) for x in [*map(drawn, context.models), *context.random]})
        behind = with_ancestors(random_symbols(context, *values), context)
        for model in (model for model in context.models if drawn(model) in behind):
            self.facts.assume_model(model, inner)
        mean = Averages(inner, context, self.facts.is_positive).mean
        if many == 1:
            return mean(inner.reduced(values[0]), shape(term))
        (x, y), times = values, expand.ring.times
        left, right = (inner.reduced(column(value)) for value in values)
        of_means = times(mean(left, (length(x), ONE)), mean(right, (length(y), ONE)).T)
        return mean(times(left, right.T), shape(term)) - of_means

    def _under_law(self, expand: Expansion, term: Term, _body: Term, _x: Term, law: Term) -> Poly:
        body, x = renamed(term, self.context)
        if head(law) not in DISTRIBUTIONS:  # it is an integral, in which the density alone gives 1
            limits = limits_of(self.context.functions[law][0], self.context)
            return expand(make("integral", mul(density_at(law, x), body), x, *limits))
        row = DISTRIBUTIONS[head(law)]
        for claim in row.domain(*args(law)) + row.support(x):
            self.facts.assume(claim, expand)
        if head(law) == "bernoulli":
            yes, no = (substitute(body, {x: value}) for value in (ONE, ZERO))
            return expand(add(mul(law.args[0], yes), mul(sub(ONE, law.args[0]), no)))
        averages = Averages(expand, Context(models=[Model(x, law)]), self.facts.is_positive)
        averages.unknown_mean = lambda size, poly: self._opaque(expand, term, size, poly, x)
        return averages.mean(expand.reduced(body), shape(term))

    def _integral(self, expand: Expansion, term: Term, *_: Term) -> Poly:
        """With the factors that are free of x taken out. A declared density integrates to 1."""
        body, x = renamed(term, self.context)
        own, parts, poly = expand.leaf(x).free, [], expand.reduced(body)
        alike = (q for q in self.context.densities if shape(self.context.functions[q][0]) == shape(x))
        whole = [q for q in alike if limits_of(self.context.functions[q][0], self.context) == term.args[2:]]
        densities = [expand(density_at(q, x)) for q in whole]
        for (scalars, word), coefficient in poly.items():
            fixed, moving = split(scalars, own)
            is_fixed = own.isdisjoint(letters(*word).free)
            size = (ONE, ONE) if is_fixed else shape(term)
            inside = monomial(moving, () if is_fixed else word)
            inside = UNIT if inside in densities else self._opaque(expand, term, size, inside, x)
            parts.append(expand.ring.times(monomial(fixed, word if is_fixed else (), coefficient), inside))
        return total(parts)

    def _opaque(self, expand: Expansion, term: Term, size: Shape, poly: Poly, x: Term) -> Poly:
        """A function of the integrand, and of the symbols in the law or the limits."""
        over = [expand.opaque(part) for part in args(term)[2:]]
        bound: frozenset[Atom] = expand.leaf(x).free

        def atom(*parts: Poly) -> Poly:
            return single(
                expand.ring.atom(head(term), *parts, label=x, shape=size, rebuild=atom, bound=bound)
            )

        value = atom(poly, *over)
        is_forwards = head(term) != "integral" or args(term)[2:] in ((), WHOLE_LINE, HALF_LINE, UNIT_INTERVAL)
        for each in value.atoms() if is_forwards and size == (ONE, ONE) and sign(poly) == 1 else ():
            each.properties.update(POSITIVE if positive(expand.ring, poly) else ["nonnegative"])
        return value
