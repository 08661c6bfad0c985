"""Sums: telling like terms, multiplying out, and taking out common factors."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product as combinations
from math import prod

from derive.errors import LimitError
from derive.terms.build import add, hadamard, identity, mul, summands
from derive.terms.declarations import Context
from derive.terms.nodes import args, head
from derive.terms.products import Monomial, monomial, product, size
from derive.terms.properties import has
from derive.terms.shapes import ONE, ZERO, Term, shape

MOST_TERMS = 300  # in one product multiplied out

# What a key may overlook besides order, and the law that lets it.
LIKENESSES = {
    "mul": "a scalar is its own transpose",
    "trace": "the trace is unchanged by cycling or transposing its factors",
}


class Keys:
    """Equal keys mean equal terms: the same but for order, and for the chosen `LIKENESSES`."""

    def __init__(self, context: Context, likenesses: Iterable[str] = LIKENESSES) -> None:
        self.context, self.likenesses = context, likenesses

    def __call__(self, term: Term, flip: bool = False) -> Hashable:
        name, operands, flip = head(term), args(term), flip and term.is_Matrix
        if name == "mul" or (name == "pow" and not term.is_Matrix and head(operands[1]) == "number"):
            parts = monomial(term)
            return parts.number, self.of_monomial(parts, flip)
        if name in ("add", "hadamard"):
            return name, frozenset(Counter(self(operand, flip) for operand in operands).items())
        if name == "trace" and name in self.likenesses:
            parts = monomial(operands[0])
            chains = [self._chain(parts.chain, False), self._chain(parts.chain, True)]
            turns = frozenset(chain[at:] + chain[:at] for chain in chains for at in range(len(chain)))
            return name, parts.number, frozenset(parts.powers.items()), turns
        if name == "transpose" and (flip or (self.likenesses and head(operands[0]) in ("add", "hadamard"))):
            return self(operands[0], not flip)
        if name == "inverse" and flip and head(operands[0]) in ("add", "mul"):
            return name, self(operands[0], True)
        if flip and not has("symmetric", term, self.context):
            return "transpose", self(term)
        if name == "sum":
            return name, self(operands[0]), *operands[1:]
        return (name, *map(self, operands)) if operands else term

    def of_monomial(self, parts: Monomial, flip: bool = False) -> Hashable:
        """The key of all but the number."""
        scalars = Counter((self._scalar(base), times) for base, times in parts.powers.items())
        return frozenset(scalars.items()), self._chain(parts.chain, flip)

    def _scalar(self, base: Term) -> Hashable:
        if head(base) != "mul" or not all(factor.is_Matrix for factor in base.args):
            return self(base)
        return frozenset(self._chain(base.args, flip) for flip in {False, "mul" in self.likenesses})

    def _chain(self, chain: tuple[Term, ...], flip: bool) -> tuple[Hashable, ...]:
        return tuple(self(matrix, flip) for matrix in (reversed(chain) if flip else chain))


def like_terms(total: Term, key: Callable[[Monomial], Hashable]) -> list[list[Term]]:
    """The summands in groups of equal key, in order of first appearance."""
    groups: dict[Hashable, list[Term]] = {}
    for term in summands(total):
        groups.setdefault(key(monomial(term)), []).append(term)
    return list(groups.values())


def merged(group: list[Term]) -> Term:
    """The sum of like terms, written as the first is."""
    if len(group) == 1:
        return group[0]
    parts = [monomial(term) for term in group]
    return Monomial(sum((part.number for part in parts), ZERO), parts[0].powers, parts[0].chain).term()


def entrywise(*factors: Term) -> Term:
    """A flat entrywise product, with the scalars in front."""
    parts = [monomial(factor) for factor in factors]
    matrices = [mul(*part.chain) for part in parts]
    flat = [inner for one in matrices for inner in (one.args if head(one) == "hadamard" else [one])]
    return product(*(part.scalar() for part in parts), hadamard(*flat))


def _flat(factor: Term) -> list[Term]:
    """A factor's terms, with any `c (A + B)` among them opened."""
    terms = []
    for term in summands(factor):
        parts = monomial(term)
        bracket = head(factor) == "add" and list(map(head, parts.chain)) == ["add"]
        terms += [product(parts.scalar(), inner) for inner in _flat(parts.chain[0])] if bracket else [term]
    return terms


def multiplied_out(factors: Iterable[Term], multiply: Callable[..., Term] = product) -> Term:
    choices = [_flat(factor) for factor in factors]
    if prod(map(len, choices)) > MOST_TERMS:
        raise LimitError(f"multiplying this out gives more than {MOST_TERMS} terms; split it into parts")
    return add(*(multiply(*choice) for choice in combinations(*choices)))


def opened(term: Term) -> Monomial:
    """A term taken apart, with a lone inner product as its chain."""
    parts = monomial(term)
    inner = [base for base, times in parts.powers.items() if head(base) == "mul" and times is ONE]
    if parts.chain or len(inner) != 1:
        return parts
    return Monomial(parts.number, {b: t for b, t in parts.powers.items() if b != inner[0]}, inner[0].args)


def common_factor(group: list[Term], wanted: Callable[[Term], bool] = lambda _: True) -> Term:
    """The sum of the terms, with the wanted factors that they all share taken out."""
    parts = [opened(term) for term in group]
    first = parts[0]
    left = shared([part.chain for part in parts], wanted)
    right = shared([part.chain[len(left) :][::-1] for part in parts], wanted)[::-1]
    powers = {}
    for base, times in first.powers.items():
        if wanted(base) and all((part.powers.get(base, ZERO) * times).p > 0 for part in parts):
            powers[base] = min((part.powers[base] for part in parts), key=abs)
    scale = min(abs(part.number) for part in parts) if wanted(ONE) else ONE
    if scale is ZERO or any((part.number / scale).q > 1 for part in parts):
        scale = ONE
    if wanted(ONE) and first.number.p < 0 and (scale is not ONE or all(part.number.p < 0 for part in parts)):
        scale = -scale
    filler = identity(shape(left[-1])[1] if left else shape(right[0])[0] if right else ONE)
    inside = []
    for part in parts:
        rest = {base: times - powers.get(base, ZERO) for base, times in part.powers.items()}
        chain = part.chain[len(left) : len(part.chain) - len(right)] or (filler,)
        inside.append(Monomial(part.number / scale, rest, chain))
    if inside[0].number.p < 0:
        inside.sort(key=lambda part: part.number.p < 0)
    return product(Monomial(scale, powers).term(), *left, add(*(part.term() for part in inside)), *right)


def shared(chains: list[tuple[Term, ...]], wanted: Callable[[Term], bool] = lambda _: True) -> list[Term]:
    """The wanted factors that all the chains begin with."""
    found = []
    for matrices in zip(*chains):
        if len(set(matrices)) > 1 or not wanted(matrices[0]):
            break
        found.append(matrices[0])
    return found


def factorings(total: Term) -> Iterator[Term]:
    """Ways to take a factor out of all the terms of a sum or, if they are matrices, out of some."""
    yield common_factor(list(total.args))
    ends: list[Callable[[Monomial], Hashable]] = [lambda parts: parts.chain[0], lambda parts: parts.chain[-1]]
    for end in ends if total.is_Matrix else ():
        groups = like_terms(total, end)
        if 1 < len(groups) < len(total.args):
            yield add(*(min(add(*group), common_factor(group), key=size) for group in groups))
