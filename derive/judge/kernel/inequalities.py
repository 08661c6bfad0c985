"""Inequalities: that a scalar is not negative, or that a matrix is positive semidefinite."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from derive.judge.kernel.certificates import Kernel
from derive.judge.kernel.indices import word_of
from derive.judge.kernel.matrix_functions import (
    common_start,
    diagonal_entry,
    inverse,
    known_invertible,
    pseudoinverse,
)
from derive.judge.kernel.polynomials import (
    UNIT,
    Atom,
    Poly,
    Word,
    flip,
    is_count,
    letters,
    merged,
    monomial,
    ratio,
    single,
    total,
)
from derive.judge.kernel.scalar_functions import exp, factored
from derive.judge.kernel.signs import (
    all_nonzero,
    atom_sign,
    definite,
    definite_word,
    independent_columns,
    monomial_sign,
    nonzero,
    semidefinite,
    sign,
)
from derive.terms import ONE, Term

DEPTH = 5
MOST_FACTORS = 3


class Bound(NamedTuple):
    """A scalar or a square matrix that is not below zero, or if `strict` is above it."""

    poly: Poly
    size: Term
    strict: bool = False


Split = list[Bound]  # together these imply the bound in question


def _inverse_in_the_middle(word: Word) -> Atom | None:
    """The S^-1 of `B^T S^-1 B`."""
    middle = word[len(word) // 2] if len(word) % 2 and word == flip(word) else None
    return middle if middle is not None and middle.kind == "inverse" else None


class Order:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.ring = kernel, kernel.ring
        self.given: list[Bound] = []

    def holds(self, bound: Bound, depth: int = DEPTH) -> bool:
        poly, size, strict = bound
        shape = (size, size)
        bound = Bound(poly := self.kernel.simplified(poly, shape), size, strict)
        if definite(self.ring, poly) if strict else semidefinite(poly):
            return True
        if not poly or not depth or not self.kernel.vanishes(poly - poly.T, shape):
            return False
        ways = [self._by_hypothesis, self._by_factors if size is ONE else self._by_form]
        ways += [self._by_square if size is ONE else self._as_projector] * self.kernel.thorough
        splits = (parts for way in ways for parts in way(bound))
        if any(all(self.holds(part, depth - 1) for part in parts) for parts in splits):
            return True
        return not strict and self.kernel.vanishes(poly, shape)

    def _tangents(self, poly: Poly) -> Iterator[Bound]:
        """exp t >= 1 + t, for each exponential in a scalar and for plus and minus each logarithm."""
        for scalars, _ in poly if self.kernel.thorough and not self.ring.exp_may_vanish else ():
            logs = [single(atom).scaled(k) for atom, _ in scalars if atom.kind == "log" for k in (1, -1)]
            exponent = total(atom.parts[0].scaled(k) for atom, k in scalars if atom.kind == "exp")
            yield from (Bound(exp(self.ring, t) - UNIT - t, ONE) for t in [*logs, exponent] if t)

    def _by_hypothesis(self, bound: Bound) -> Iterator[Split]:
        for known, size, strict in [*self.given, *self._tangents(bound.poly)]:
            known = self.kernel.simplified(known, (size, size))
            # The multiple to take away is one that cancels the term least sure to be positive.
            if not known or size != bound.size:
                continue
            lead = min(known, key=lambda term: semidefinite(Poly({term: known[term]})))
            for (scalars, word), value in bound.poly.items():
                quotient, share = merged(scalars, lead[0], -1), ratio(value, known[lead])
                divides = all(k > 0 or nonzero(self.ring, atom) for atom, k in quotient) and word == lead[1]
                if divides and monomial_sign(quotient, share) == 1 and {*dict(lead[0])} <= {*dict(scalars)}:
                    rest = bound.poly - self.ring.times(self.ring.normal(quotient), known).scaled(share)
                    if len(rest) < len(bound.poly):
                        yield [
                            Bound(
                                rest, size, bound.strict and not (strict and all_nonzero(self.ring, quotient))
                            )
                        ]

    def _by_factors(self, bound: Bound) -> Iterator[Split]:
        """Each choice of signs for the factors that makes their product positive."""
        coefficient, scalars = factored(self.ring, bound.poly)
        unsettled = tuple(pair for pair in scalars if pair[1] % 2 and not atom_sign(pair[0]))
        others = merged(scalars, unsettled, -1)
        if len(unsettled) > MOST_FACTORS or (bound.strict and not all_nonzero(self.ring, others)):
            return
        factors = [self.ring.normal(((atom, 1),)) for atom, _ in unsettled]
        is_itself = len(factors) == 1 and not others and unsettled[0][1] == 1
        for signs in () if is_itself else product((1, -1), repeat=len(factors)):
            if prod(signs) == monomial_sign(others, coefficient):
                yield [Bound(each.scaled(side), ONE, bound.strict) for each, side in zip(factors, signs)]

    def _by_form(self, bound: Bound) -> Iterator[Split]:
        poly, size, strict = bound
        if diagonal := diagonal_entry(self.ring, poly, size):
            yield [Bound(diagonal[1], ONE, strict)]
        start = common_start(poly)
        end = start and common_start(start[1].T)
        if start and end and start[0] == end[0] and (not strict or independent_columns(self.ring, end[0].T)):
            yield [Bound(end[1], start[0].shape[1], strict)]
        yield from self._by_other_complement(bound)
        if strict:
            if known_invertible(self.kernel, poly):
                yield [Bound(poly, size)]
            yield from ([Bound(poly - part, size)] for part in poly.summands() if definite(self.ring, part))

    def _by_other_complement(self, bound: Bound) -> Iterator[Split]:
        """For a definite G, the Schur complements G - B^T S^-1 B and S - B G^-1 B^T are definite together."""
        for part in bound.poly.summands() if self.kernel.thorough else ():
            [((scalars, word), coefficient)] = part.items()
            middle, rest = _inverse_in_the_middle(word), bound.poly - part
            if middle is not None and monomial_sign(scalars, coefficient) < 0 and definite(self.ring, rest):
                b = letters(*word[len(word) // 2 + 1 :])
                taken = self.ring.times(b, inverse(self.kernel, bound.size, rest), b.T)
                other = middle.parts[0] + self.ring.times(monomial(scalars, (), coefficient), taken)
                yield [Bound(other, middle.shape[0], bound.strict)]

    def _as_projector(self, bound: Bound) -> Iterator[Split]:
        """If H M^-1 H = c H with M definite and c >= 0, then H is semidefinite."""
        poly, size, strict = bound
        if strict:
            return
        for word, factor in {(): UNIT, **poly.by_word()}.items():
            if sign(factor) == 1 and definite_word(self.ring, word):
                square = self.ring.times(poly, inverse(self.kernel, size, letters(*word)), poly)
                if self.kernel.vanishes(square - self.ring.times(factor, poly), (size, size)):
                    yield []
        yield [Bound(self.ring.times((probe := self._probe(poly, size)).T, poly, probe), ONE)]

    def _probe(self, poly: Poly, size: Term) -> Poly:
        """A vector of which nothing is known."""
        return single(self.ring.atom("symbol", label=("probe", poly.key), shape=(size, ONE)))

    def _by_square(self, bound: Bound) -> Iterator[Split]:
        """v^T H v + 2 b^T v + c is a square plus c - b^T H^+ b, if H H^+ b = b."""
        ring, words = self.ring, [word_of(atom) for atom in sorted(bound.poly.atoms())]
        sides = [side for word in words if word and word[0].is_row for side in (word, flip(word))]
        vectors = {side[-cut:] for side in sides for cut in range(1, len(side) // 2 + 1)}
        for vector in sorted(vectors, key=lambda word: (-len(word), word)):
            size = vector[0].shape[0]
            quadratic, linear, rest = self._coefficients(bound.poly, vector)
            is_whole = not linear and not rest and len(vector) == 1 and isinstance(vector[0].label, tuple)
            if (
                not quadratic
                or is_whole
                or not any(sign(factor) == 1 for factor in quadratic.by_word().values())
            ):
                continue
            shift = (
                ring.times(pseudoinverse(self.kernel, (size, size), quadratic), linear) if linear else linear
            )
            if self.kernel.vanishes(ring.times(quadratic, shift) - linear, (size, ONE)):
                yield [Bound(quadratic, size), Bound(rest - ring.times(linear.T, shift), ONE, bound.strict)]
        yield from self._by_schur_complement(bound)
        yield from self._by_squaring(bound)

    def _by_squaring(self, bound: Bound) -> Iterator[Split]:
        """a >= b if a >= 0 and a^2 >= b^2, which gets rid of roots."""
        if any(atom.kind == "abs" or k.denominator > 1 for scalars, _ in bound.poly for atom, k in scalars):
            above = total(part for part in bound.poly.summands() if sign(part) == 1)
            below = above - bound.poly
            yield [Bound(self.ring.times(above, above) - self.ring.times(below, below), ONE, bound.strict)]

    def _by_schur_complement(self, bound: Bound) -> Iterator[Split]:
        """-b^T S^-1 b is the least value of u^T S u + 2 u^T b, for a definite S."""
        for (scalars, _), coefficient in bound.poly.items():
            word = word_of(scalars[0][0]) if len(scalars) == 1 and scalars[0][1] == 1 else ()
            middle = _inverse_in_the_middle(word)
            if middle is not None and coefficient < 0 and not bound.strict:
                size, [matrix] = middle.shape[0], middle.parts
                u, b = self._probe(bound.poly, size), letters(*word[len(word) // 2 + 1 :])
                least = monomial(scalars) + self.ring.times(u.T, self.ring.times(matrix, u) + b.scaled(2))
                yield [Bound(matrix, size), Bound(bound.poly - least.scaled(coefficient), ONE)]

    def _coefficients(self, poly: Poly, vector: Word) -> tuple[Poly, Poly, Poly]:
        """H, b and c, for which the scalar is v^T H v + 2 b^T v + c."""
        quadratic, linear, rest, cut = Poly(), Poly(), Poly(), len(vector)
        for (scalars, _), coefficient in poly.items():
            rows, taken = list[Word](), []
            for atom, exponent in scalars:
                word = word_of(atom) if is_count(exponent) else ()
                if side := next((w for w in (word, flip(word)) if w[-cut:] == vector and len(w) > cut), None):
                    rows += [side[:-cut]] * int(exponent)
                    taken.append((atom, exponent))
            half = monomial(merged(scalars, tuple(taken), -1), (), ratio(coefficient, 2))
            if len(rows) == 2 or (len(rows) == 1 and rows[0][:cut] == flip(vector)):
                middle = self.ring.times(
                    half, letters(*(flip(rows[0]) + rows[1] if rows[1:] else rows[0][cut:]))
                )
                quadratic.accumulate(middle + middle.T)
            elif len(rows) == 1:
                linear.accumulate(self.ring.times(half, letters(*flip(rows[0]))))
            else:
                rest[scalars, ()] = coefficient
        return quadratic, linear, rest
