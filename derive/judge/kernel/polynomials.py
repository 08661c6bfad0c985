"""Polynomials in matrices that do not commute, over scalars that do.

A monomial is a product of scalar atoms, each to a rational power, and a word of matrix atoms ("letters").
The empty word is the identity of whatever size fits. No word holds a 1 x 1 run: that is a scalar atom.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

from derive.terms import Shape

Number: TypeAlias = int | Fraction
Scalars: TypeAlias = tuple[tuple["Atom", Number], ...]
Word: TypeAlias = tuple["Atom", ...]
Monomial: TypeAlias = tuple[Scalars, Word]


class OutOfReach(Exception):
    """The work limit is spent, or a term has no polynomial form."""


class Atom(int):
    """A value that polynomials cannot take apart. It is an integer so that monomials hash and sort fast."""

    kind: str
    label: Hashable
    shape: Shape
    parts: tuple["Poly", ...]  # what it is a function of
    rebuild: Callable[..., "Poly"]  # the same function of other parts
    free: frozenset["Atom"]  # the symbols and indices that it depends on
    properties: set[str]
    T: "Atom"
    flipped = False  # it is the transpose of the atom that was asked for
    is_row = False
    is_column = False
    carry: tuple[int, "Poly"] | None = None  # (k, p): its k-th power is p


class Poly(dict[Monomial, Number]):
    def __add__(self, other: "Poly") -> "Poly":
        return Poly(self).accumulate(other)

    def __sub__(self, other: "Poly") -> "Poly":
        return Poly(self).accumulate(other, -1)

    def accumulate(self, other: "Poly", factor: Number = 1) -> "Poly":
        """Add in place."""
        for monomial, coefficient in other.items():
            if total := self.get(monomial, 0) + factor * coefficient:
                self[monomial] = total
            else:
                self.pop(monomial, None)
        return self

    def scaled(self, factor: Number) -> "Poly":
        return Poly().accumulate(self, factor)

    def summands(self) -> Iterator["Poly"]:
        return (Poly({monomial: coefficient}) for monomial, coefficient in self.items())

    def by_word(self) -> dict[Word, "Poly"]:
        """The scalar coefficient of each word."""
        found: dict[Word, Poly] = {}
        for (scalars, word), coefficient in self.items():
            found.setdefault(word, Poly())[scalars, ()] = coefficient
        return found

    def atoms(self) -> set[Atom]:
        return {atom for scalars, word in self for atom in (*word, *(atom for atom, _ in scalars))}

    @property
    def T(self) -> "Poly":
        return Poly({(scalars, flip(word)): value for (scalars, word), value in self.items()})

    @property
    def free(self) -> frozenset[Atom]:
        return frozenset[Atom]().union(*(atom.free for atom in self.atoms()))

    @property
    def key(self) -> tuple[tuple[Monomial, Number], ...]:
        return tuple(sorted(self.items()))


def constant(value: Number) -> Poly:
    return Poly({((), ()): value} if value else {})


def monomial(scalars: Scalars = (), word: Word = (), coefficient: Number = 1) -> Poly:
    return Poly({(scalars, word): coefficient})


def letters(*word: Atom) -> Poly:
    return Poly({((), word): 1})


def single(atom: Atom) -> Poly:
    return monomial(((atom, 1),)) if atom.is_row and atom.is_column else letters(atom)


def total(polys: Iterable[Poly]) -> Poly:
    result = Poly()
    for poly in polys:
        result.accumulate(poly)
    return result


def flip(word: Word) -> Word:
    return tuple([letter.T for letter in reversed(word)])


def ratio(top: Number, bottom: Number) -> Number:
    value = Fraction(top, bottom)
    return value.numerator if value.denominator == 1 else value


def merged(left: Scalars, right: Scalars, power: Number = 1) -> Scalars:
    """`left` times `right` to a power, by adding exponents."""
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = exponents.get(atom, 0) + power * exponent
    return tuple(sorted([pair for pair in exponents.items() if pair[1]]))


def split(scalars: Scalars, variables: Iterable[Atom]) -> tuple[Scalars, Scalars]:
    """The factors that are free of the variables, and the others."""
    names = frozenset(variables)
    fixed = tuple([pair for pair in scalars if pair[0].free.isdisjoint(names)])
    return fixed, tuple([pair for pair in scalars if not pair[0].free.isdisjoint(names)])


def content(poly: Poly) -> Scalars:
    """Each scalar atom to the lowest power at which it occurs."""
    rows = [dict(scalars) for scalars, _ in poly]
    lowest = ((atom, min(row.get(atom, 0) for row in rows)) for atom in sorted(set().union(*rows)))
    return tuple(pair for pair in lowest if pair[1])


def is_count(exponent: Number) -> bool:
    return exponent > 0 and exponent.denominator == 1


UNIT = constant(1)
