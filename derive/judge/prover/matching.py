"""Matching a theorem to a term up to algebra: `tr(A B)` is an inner product, and `x - z` is `x - y + y - z`.

A match is only a guess. The kernel proves that the instance equals the term.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

from derive.judge.prover.samples import Samples
from derive.terms import (
    MINUS_ONE,
    ONE,
    TWO,
    Term,
    add,
    args,
    contains,
    factors,
    head,
    identity,
    is_zero,
    length,
    make,
    map_args,
    mul,
    neg,
    operation,
    shape,
    sqrt,
    substitute,
    subterms,
    summands,
    transpose,
    zero,
)
from derive.terms.build import construct, entrywise_power
from derive.terms.patterns import Bindings, Pattern, fill
from derive.terms.products import monomial, product

MOST_FACTORS = 4


@cache
def variables(pattern: Pattern) -> frozenset[str]:
    own = [pattern.value] if pattern.head == "variable" else []
    return frozenset(own).union(*map(variables, pattern.parts))


def turned(term: Term) -> Term:
    """The transpose, taken inside a product."""
    if head(term) == "mul" and term.is_Matrix:
        scalars, chain = _factors(term)
        return mul(*scalars, *map(turned, reversed(chain)))
    return term if head(term) == "identity" else transpose(term)


def _factors(term: Term) -> tuple[list[Term], list[Term]]:
    """The scalars, among them a whole inner product, and the chain of matrices."""
    if (
        head(term) == "pow"
        and term.is_Matrix
        and term.args[1].is_Integer
        and 1 < term.args[1] <= MOST_FACTORS
    ):
        return [], [term.args[0]] * int(term.args[1])
    if head(term) != "mul":
        return ([], [term]) if term.is_Matrix else ([term], [])
    parts = [_factors(factor) for factor in term.args]
    scalars, chain = [s for part in parts for s in part[0]], [m for part in parts for m in part[1]]
    return (scalars, chain) if term.is_Matrix or not chain else ([*scalars, mul(*chain)], [])


def _spread(term: Term) -> list[Term]:
    """The summands, with a scalar factor taken inside one bracket."""
    scalars, chain = _factors(term)
    parts = chain or scalars
    brackets = [part for part in parts if head(part) == "add"]
    if head(term) == "add" or len(brackets) != 1 or chain[1:]:
        return list(summands(term))
    return [mul(*(s for s in scalars if s is not brackets[0]), part) for part in brackets[0].args]


def collected(*terms: Term) -> Term:
    """A sum with its like terms gathered."""
    counts: dict[Term, Term] = {}

    def take(term: Term, times: Term) -> None:
        first, *rest = factors(term)
        if head(term) == "add":
            for part in term.args:
                take(part, times)
        elif first.is_Rational and rest:
            take(mul(*rest), times * first)
        else:
            key, count = (ONE, times * term) if term.is_Rational else (term, times)
            counts[key] = counts.get(key, 0) + count

    for term in terms:
        take(term, ONE)
    return add(zero(shape(terms[0])), *(mul(count, term) for term, count in counts.items()))


def at_index(vector: Term, index: Term) -> Term:
    """An entry of a vector, taken inside what acts on each entry."""
    name, operands = head(vector), args(vector)
    if name == "ones":
        return ONE
    if name in ("add", "hadamard") or (name == "mul" and len(_factors(vector)[1]) == 1):
        entries = [at_index(part, index) if part.is_Matrix else part for part in operands]
        return add(*entries) if name == "add" else product(*entries)
    if name == "entrywise_pow":
        return entrywise_power(at_index(operands[0], index), operands[1])
    if operation(vector).entrywise:
        return make(name, at_index(operands[0], index), *operands[1:])
    return at_index(operands[0], index) if name == "transpose" else make("entry", vector, index)


def tidy(name: str, operands: Sequence[Term]) -> Term:
    """An operation on these operands, as a text writes it."""
    first = operands[0] if operands else ONE
    if name == "mul" or (
        name == "pow" and not first.is_Matrix and operands[1].is_Integer and head(first) != "add"
    ):
        return product(construct(name, operands))
    if name == "dot" and shape(first)[1] is ONE and shape(first) == shape(operands[1]):
        return product(turned(first), operands[1])
    if name == "add":
        return add(
            *(
                each
                for part in operands
                for each in (_spread(part) if factors(part)[0] is MINUS_ONE else [part])
            )
        )
    if name in ("norm", "abs", "spectral_norm") and factors(first)[0] is MINUS_ONE:
        return tidy(name, [neg(first), *operands[1:]])
    if name == "norm" and operands[1] == TWO and head(first) in ("identity", "ones", "transpose"):
        sizes = shape(first)[: 1 + (head(first) == "ones")]
        return make(name, first.args[0], TWO) if head(first) == "transpose" else sqrt(mul(*sizes))
    if name == "abs" and first.is_Rational:
        return abs(first)
    if name == "sum" and first is ONE and operands[2] is ONE:
        return operands[3]
    if name == "expectation" and first.is_Rational:
        return first
    return turned(first) if name == "transpose" else construct(name, operands)


class Matcher:
    def __init__(self, samples: Samples, index: Term) -> None:
        self.samples = samples
        self.index = index  # for a sum that the term does not write

    def matches(self, pattern: Pattern, term: Term, bound: Bindings, top: bool = False) -> Iterator[Bindings]:
        """Each way in which the pattern may equal the term. Below the top, a factor may be 1."""
        name, parts = pattern.head, pattern.parts
        if variables(pattern) <= bound.keys():
            value = fill(pattern, bound)
            if value == term or (
                name != "number" and head(term) != "infinity" != name and self._may_equal(value, term)
            ):
                yield bound
        elif name == "variable":
            if (not term.is_Matrix if pattern.value.islower() else term is not ONE) and head(
                term
            ) != "infinity":
                yield {**bound, pattern.value: term}
        elif name == "add":
            yield from self._sum_of(parts, term, bound, top)
        elif name == "mul" and parts[0].value is MINUS_ONE and len(parts) == 2:
            yield from self.matches(parts[1], collected(neg(term)), bound)
        else:
            parts = (parts[0], Pattern("mul", parts[1:])) if name == "mul" and parts[2:] else parts
            for operands in self._views(name, term, top):
                if len(operands) == len(parts):
                    yield from self._each(parts, operands, bound)

    def _may_equal(self, first: Term, second: Term) -> bool:
        """Symbols that a hypothesis makes equal are still told apart."""
        return bool(args(first) or args(second)) and self.samples.allow("eq", first, second)

    def _each(self, parts: Sequence[Pattern], terms: Sequence[Term], bound: Bindings) -> Iterator[Bindings]:
        if not parts:
            yield bound
            return
        at = next((k for k, part in enumerate(parts) if not contains_size(part)), 0)  # a size names no term
        for found in self.matches(parts[at], terms[at], bound):
            yield from self._each([*parts[:at], *parts[at + 1 :]], [*terms[:at], *terms[at + 1 :]], found)

    def _views(self, name: str, term: Term, top: bool) -> Iterator[Sequence[Term]]:
        """The operands, for each way to write the term with this operation."""
        scalars, chain = _factors(term)
        if name == "mul":
            yield from self._products(scalars, chain, top)
        elif name == "dot" and not term.is_Matrix and not (top and scalars[1:]):
            yield from _inner_products(term)
        elif name == "transpose" and term.is_Matrix:
            yield from [[turned(term)]] if not top or head(term) == name else []
        elif head(term) == name:
            yield (*args(term), shape(term)[0])[: len(args(term)) or name == "identity"]
        elif name == "sum":
            yield from self._sums(term, top)
        elif name == "expectation" and not top and contains(term, name):
            body = _without_means(term)
            yield from [[body]] if self.samples.allow("eq", make(name, body), term) else []

    def _products(self, scalars: list[Term], chain: list[Term], top: bool) -> Iterator[Sequence[Term]]:
        for cut in range(1, len(chain)):
            yield mul(*scalars, *chain[:cut]), mul(*chain[cut:])
        count = len(scalars)
        sizes = [count] if chain and top else [1] if top or count > MOST_FACTORS else range(count + 1)
        for chosen in (each for size in sizes for each in combinations(range(count), size)):
            first = mul(ONE, *(scalars[k] for k in chosen))
            rest = mul(ONE, *(s for k, s in enumerate(scalars) if k not in chosen), *chain)
            if not top or (first is not ONE and rest is not ONE):
                yield first, rest
                yield from [(rest, first)] if chain else []

    def _sums(self, term: Term, top: bool) -> Iterator[Sequence[Term]]:
        """`c Σ a_i` as a sum, and so an inner product, which at the top must hide a function of entries."""
        scalars, chain = _factors(term)
        parts = [*scalars, *chain]
        for at, part in enumerate(parts if not (top and parts[1:]) and not chain[1:] else ()):
            others = parts[:at] + parts[at + 1 :]
            if head(part) == "sum":
                yield mul(*others, part.args[0]), *part.args[1:]
            elif head(part) == "mul" and (not top or any(operation(p).entrywise for p in subterms(part))):
                for u, v in _inner_products(part):
                    body = mul(*others, at_index(u, self.index), at_index(v, self.index))
                    yield body, self.index, ONE, length(u)

    def _sum_of(self, parts: Sequence[Pattern], term: Term, bound: Bindings, top: bool) -> Iterator[Bindings]:
        def rest(at: int) -> Pattern:
            others = (*parts[:at], *parts[at + 1 :])
            return Pattern("add", others) if others[1:] else others[0]

        known = next((at for at, part in enumerate(parts) if variables(part) <= bound.keys()), None)
        if known is not None:
            if shape(value := fill(parts[known], bound)) == shape(term):
                left = collected(term, neg(value))
                yield from () if is_zero(left) else self.matches(rest(known), left, bound)
            return
        first = next((at for at, part in enumerate(parts) if not contains_size(part)), 0)
        for terms in [list(summands(term))] if top else [_spread(term), *self._mixtures(term)]:
            for at in range(len(terms) if terms[1:] else 0):
                for found in self.matches(parts[first], terms[at], bound):
                    yield from self.matches(rest(first), add(*terms[:at], *terms[at + 1 :]), found)

    def _mixtures(self, term: Term) -> Iterator[list[Term]]:
        """An affine function of `s x + t y`, where s + t = 1, as `s f(x) + t f(y)`."""
        for mixture in list(subterms(term))[1:]:
            points = _spread(mixture) if head(mixture) in ("add", "mul") else []
            pairs = [_weighted(point) for point in points]
            if len(pairs) in (2, 3) and self.samples.allow("eq", add(*(w for w, _ in pairs)), ONE):
                view = [make("mul", weight, substitute(term, {mixture: x})) for weight, x in pairs]
                yield from [view] if self.samples.allow("eq", add(*view), term) else []


@cache
def contains_size(pattern: Pattern) -> bool:
    return pattern.head in ("rows", "columns") or any(map(contains_size, pattern.parts))


def _weighted(term: Term) -> tuple[Term, Term]:
    """A weight and what it multiplies, which is the matrix or else the last factor."""
    scalars, chain = _factors(term)
    last = (
        chain
        or [
            s
            for s in scalars
            if monomial(s).number is ONE and not (head(s) == "pow" and s.args[1] is MINUS_ONE)
        ][-1:]
    )
    return mul(ONE, *(s for s in scalars if not any(s is each for each in last))), mul(ONE, *last)


def _without_means(term: Term) -> Term:
    return term.args[0] if head(term) == "expectation" else map_args(term, _without_means)


def _inner_products(term: Term) -> Iterator[tuple[Term, Term]]:
    scalars, chain = _factors(term.args[0]) if head(term) == "trace" else ([], [])
    if head(term) == "trace":
        yield identity(shape(term.args[0])[0]), term.args[0]
    elif head(term) == "mul":
        *scalars, last = _factors(term)[0]
        chain = _factors_of_dot(last)
    for cut in range(1, len(chain)):
        yield turned(mul(*scalars, *chain[:cut])), mul(*chain[cut:])


def _factors_of_dot(term: Term) -> list[Term]:
    return [m for factor in term.args for m in _factors(factor)[1]] if head(term) == "mul" else []
