"""The atoms of one proof, and the product of polynomials in them."""

from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from functools import reduce

import sympy

from derive.judge.kernel.polynomials import (
    UNIT,
    Atom,
    OutOfReach,
    Poly,
    Scalars,
    Word,
    constant,
    flip,
    letters,
    merged,
    monomial,
    ratio,
    single,
    total,
)
from derive.terms import ONE, SCALAR, Shape, Term

WORK_LIMIT = 120_000  # products of two monomials
UNITS = ("index", "unit")  # basis vectors, at a summed or a fixed position


class Ring:
    def __init__(self) -> None:
        self.known: dict[Hashable, Atom] = {}
        self.memo: dict[Hashable, Poly | None] = {}
        self.work, self.limit = 0, WORK_LIMIT
        # x^n is kept as exp(n log|x|). Once x may be zero, an exponential may be too.
        self.exp_may_vanish = False
        # x^(k - 1) is kept as x^k / x. Once that may be 0 / 0, a value says nothing about its factors.
        self.has_poles = False

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.limit:
            raise OutOfReach

    def atom(
        self,
        kind: str,
        *parts: Poly,
        label: Hashable = None,
        shape: Shape = SCALAR,
        properties: Iterable[str] = (),
        rebuild: Callable[..., Poly] | None = None,
        bound: Iterable[Atom] = (),
    ) -> Atom:
        """The one atom that stands for this function of these parts."""
        key = (kind, label, shape, *[part.key for part in parts])
        if key in self.known:
            return self.known[key]
        self.spend(10)
        atom = self.known[key] = Atom(2 * len(self.known))
        atom.kind, atom.label, atom.parts, atom.T = kind, label, parts, atom
        atom.properties = set(properties)
        atom.free = frozenset[Atom]().union(*[part.free for part in parts]).difference(bound)
        atom.rebuild = rebuild or (
            lambda *new: single(self.atom(kind, *new, label=label, shape=shape, properties=properties))
        )
        if kind in ("symbol", "index"):
            atom.free = frozenset([atom])
        if shape != SCALAR and "symmetric" not in atom.properties:
            atom.T = Atom(atom + 1)
            vars(atom.T).update(vars(atom), T=atom, flipped=True)
        for side, (rows, columns) in (atom.T, shape[::-1]), (atom, shape):
            side.shape, side.is_row, side.is_column = (rows, columns), rows is ONE, columns is ONE
        return atom

    def size(self, size: Term) -> Poly:
        """The value of a size such as `n` or `m + 1`."""
        if size.is_Integer:
            return constant(int(size))
        if size.is_Add or size.is_Mul:
            values = [self.size(part) for part in size.args]
            return total(values) if size.is_Add else self.times(*values)
        if size.is_Pow and size.exp.is_Integer and size.exp > 0:
            return self.times(*[self.size(size.base)] * int(size.exp))
        if not isinstance(size, sympy.Symbol):
            raise OutOfReach
        atom = self.atom("symbol", label=size)
        atom.properties |= {"integer", "nonnegative", "invertible"}
        return single(atom)

    def ones(self, size: Term) -> Poly:
        if size is ONE:
            return UNIT
        return letters(self.atom("ones", shape=(size, ONE), properties=["positive", "full column rank"]))

    def times(self, *polys: Poly) -> Poly:
        return reduce(self._times, polys) if polys else UNIT

    def _times(self, left: Poly, right: Poly) -> Poly:
        self.spend(len(left) * len(right))
        result = Poly()
        for (left_scalars, left_word), left_value in left.items():
            for (right_scalars, right_word), right_value in right.items():
                value = left_value * right_value
                both = left_scalars and right_scalars
                scalars = merged(left_scalars, right_scalars) if both else left_scalars or right_scalars
                joined = self._join(left_word, right_word) if left_word and right_word else None
                if joined is not None:
                    result.accumulate(self._times(self.normal(scalars), joined), value)
                elif both and any(atom.carry for atom, _ in scalars):
                    word = left_word + right_word
                    result.accumulate(
                        Poly({(s, word): c for (s, _), c in self.normal(scalars).items()}), value
                    )
                elif value := value + result.pop((scalars, left_word + right_word), 0):
                    result[scalars, left_word + right_word] = value
        return result

    def _join(self, left: Word, right: Word) -> Poly | None:
        """The product of two words, unless it is just one after the other."""
        self.spend((len(left) + len(right)) // 64)
        if left[-1].is_column:
            return None
        if (met := self.meet(left[-1], right[0])) is not None:
            return self.times(letters(*left[:-1]), met, letters(*right[1:]))
        for end, last in enumerate(right, 1):
            if last.is_column:
                for start, first in enumerate(left):
                    if first.is_row:
                        inner = self.closed(left[start:] + right[:end])
                        return self._times(inner, letters(*left[:start], *right[end:]))
        return None

    def meet(self, left: Atom, right: Atom) -> Poly | None:
        """The product of two neighbouring letters, where it is known."""
        return None

    def trace(self, poly: Poly, size: Term) -> Poly:
        return total(self.times(factor, self._trace(word, size)) for word, factor in poly.by_word().items())

    def _trace(self, word: Word, size: Term) -> Poly:
        if not word:
            return self.size(size)
        for at, letter in enumerate(word):
            if letter.is_row:  # tr(u v^T) = v^T u
                return self.times(letters(*word[at:]), letters(*word[:at]))
        if len(word) > 1 and self.meet(word[-1], word[0]) is not None:
            return self.trace(self.times(letters(*word[1:]), letters(word[0])), word[0].shape[1])
        return self.closed(word)

    def closed(self, word: Word) -> Poly:
        """The trace of a square or 1 x 1 word: one atom for all its rotations and transposes."""
        turns = range(1 if word[0].is_row else len(word))
        word = min(side[at:] + side[:at] for side in (word, flip(word)) for at in turns)
        size = word[0].shape[0]
        atom = self.atom("trace", letters(*word), label=word, rebuild=lambda new: self.trace(new, size))
        if len(word) == 2 and word[0].kind in UNITS and word[1].kind in UNITS:
            atom.carry = (2, single(atom))  # Kronecker's delta
        return single(atom)

    def normal(self, scalars: Scalars) -> Poly:
        """A product of scalar atoms, with known powers multiplied out and fractions made proper."""
        result = self.memo.get(("normal", scalars))
        if result is None:
            result = self.memo["normal", scalars] = self._normal(scalars)
        return result

    def _normal(self, scalars: Scalars) -> Poly:
        for atom, exponent in scalars:
            if not atom.carry:
                continue
            period, value = atom.carry
            turns = exponent // period
            if turns > 0:
                rest = self.normal(merged(scalars, ((atom, period),), -1))
                return self.times(rest, total(self.normal(s).scaled(c) for (s, _), c in value.items()))
            if turns < 0 and len(value) == 1 and atom not in value.atoms():
                [((inner, _), coefficient)] = value.items()
                rest = self.normal(merged(merged(scalars, ((atom, period),), -turns), inner, turns))
                return rest.scaled(Fraction(coefficient) ** turns)
            if turns < 0 and atom.kind == "sum" and (proper := self._divided(scalars, atom)) is not None:
                return proper
        return monomial(scalars)

    def _divided(self, scalars: Scalars, denominator: Atom) -> Poly | None:
        """One step of long division: x / (x + 1) is 1 - 1 / (x + 1), and 1 / (x (x + 1)) splits too."""
        [divisor] = denominator.parts
        pivot, present = max(divisor.atoms()), dict(scalars)
        degrees = {term: dict(term).get(pivot, 0) for term, _ in divisor}
        degree = max(degrees.values()) if present.get(pivot, 0) >= 0 else 0
        ends = [term for term in degrees if degrees[term] == degree]
        if 0 <= present.get(pivot, 0) < degree or (len(ends) > 1 and not degree):
            return None
        lead = max(ends, key=lambda term: term[::-1])
        if any(present.get(atom, 0) < e and (atom.kind != "exp" or len(ends) > 1) for atom, e in lead):
            return None
        quotient, others = merged(scalars, lead, -1), divisor - monomial(lead, (), divisor[lead, ()])
        self.spend(len(divisor))
        result = Poly(self.normal(merged(quotient, ((denominator, 1),))))
        for (term, _), coefficient in others.items():
            result.accumulate(self.normal(merged(quotient, term)), -coefficient)
        return result.scaled(ratio(1, divisor[lead, ()]))
