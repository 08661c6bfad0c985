"""The laws of determinants, and of products over an index."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice

from derive.judge.kernel.certificates import Kernel
from derive.judge.kernel.indices import IndexedRing
from derive.judge.kernel.matrix_functions import (
    common_start,
    diagonal_entry,
    inverse,
    is_square,
    known_invertible,
    normalised,
    only_letter,
    part_of,
    partition,
    pivots,
)
from derive.judge.kernel.polynomials import UNIT, Atom, Poly, letters, monomial, single, split, total
from derive.judge.kernel.scalar_functions import (
    exp,
    factored,
    log_magnitude,
    plus_or_minus,
    power,
    raised,
    reciprocal,
)
from derive.judge.kernel.signs import all_nonzero, atom_sign, monomial_sign, orthonormal
from derive.terms import ONE, Term

MOST_FORMS = 30
LARGEST_EXPLICIT = 4


def product(ring: IndexedRing, index: Atom, poly: Poly) -> Poly:
    """A product over an index is the exponential of a sum of logarithms, times a sign."""
    coefficient, scalars = factored(ring, poly)
    fixed, varying = split(scalars, [index])
    ring.exp_may_vanish |= not all_nonzero(ring, varying)
    signed = [ring.normal(((atom, 1),)) for atom, exponent in varying if exponent % 2 and not atom_sign(atom)]
    side = monomial_sign(tuple(pair for pair in varying if atom_sign(pair[0])), 1)
    return ring.times(
        power(ring, monomial(fixed, (), side * coefficient), ring.size(index.shape[0])),
        exp(ring, ring.summed(log_magnitude(ring, monomial(varying)), [index])),
        *[plus_or_minus(ring, "sign of product", ring.diagonal(index, factor)) for factor in signed],
    )


def determinant(kernel: Kernel, size: Term, poly: Poly) -> Poly:
    """Search the forms that Sylvester's identity links for one whose determinant is known."""
    ring = kernel.ring
    poly = kernel.reduced(poly, (size, size))
    forms, visited = [(UNIT, poly, size)], dict[Hashable, Poly]()
    for factor, matrix, side in islice(forms, MOST_FORMS):
        value = _by_structure(kernel, side, matrix)
        if value is None:
            scale, matrix = normalised(ring, matrix)
            factor = ring.times(factor, power(ring, scale, ring.size(side)))
            key = ("det", side, min(matrix.key, matrix.T.key))
            value = ring.memo.get(key)
        if value is not None:
            result = ring.times(factor, value)
            break
        if key not in visited:
            visited[key] = factor
            if kernel.thorough:
                forms += [
                    (ring.times(factor, more), new, n) for more, new, n in _linked(kernel, side, matrix)
                ]
    else:
        result = ring.times(next(iter(visited.values())), _atom(kernel, size, normalised(ring, poly)[1]))
    for form, factor in visited.items():
        ring.memo[form] = ring.times(result, raised(ring, factor, -1))
    return result


def _atom(kernel: Kernel, size: Term, poly: Poly) -> Poly:
    poly = min(poly, poly.T, key=lambda side: side.key)
    atom = kernel.ring.atom("det", poly, label=size, rebuild=partial(determinant, kernel, size))
    if known_invertible(kernel, poly):
        atom.properties.add("invertible")
    if (only := only_letter(poly)) is not None and orthonormal(only):
        atom.carry = (2, UNIT)
    return single(atom)


def _by_structure(kernel: Kernel, size: Term, poly: Poly) -> Poly | None:
    ring, again = kernel.ring, partial(determinant, kernel, size)
    if size is ONE or not poly:
        return poly
    if diagonal := diagonal_entry(ring, poly, size):
        return product(ring, *diagonal)
    if any(
        (start := common_start(side)) and "rank deficient" in start[0].properties for side in (poly, poly.T)
    ):
        return Poly()
    if (only := only_letter(poly)) is not None:
        return _of_letter(kernel, size, only)
    if len(words := poly.by_word()) == 1 and UNIT not in words.values():
        [(word, factor)] = words.items()
        return ring.times(power(ring, factor, ring.size(size)), again(letters(*word)))
    for side in poly, poly.T:
        if (start := common_start(side)) and is_square(start[0]):
            return ring.times(again(letters(start[0])), again(start[1]))
    for letter in {word[0] for _, word in poly if word and word[0].kind in ("block", "unit")}:
        if isinstance(letter.label, tuple) and not letter.flipped:
            return _of_blocks(kernel, letter.label[0], poly)
        if isinstance(letter.label, int) and size.is_Integer and size <= LARGEST_EXPLICIT:
            return _of_blocks(kernel, (ONE,) * int(size), poly)
    return None


def _of_letter(kernel: Kernel, size: Term, letter: Atom) -> Poly | None:
    ring = kernel.ring
    if letter.kind in ("inverse", "root", "power"):
        inner = determinant(kernel, size, part_of(letter))
        if letter.kind == "power":
            return power(ring, inner, letter.parts[1])
        return (
            raised(ring, inner, Fraction(1, letter.label))
            if isinstance(letter.label, int)
            else reciprocal(ring, inner)
        )
    if letter.properties & {"upper triangular", "lower triangular"}:
        index = ring.fresh(size, letter.free)
        return product(ring, index, ring.entry(letters(letter), index, index))
    return None


def _of_blocks(kernel: Kernel, sizes: tuple[Term, ...], poly: Poly) -> Poly | None:
    ring, blocks = kernel.ring, partition(kernel, sizes)
    cells = [[ring.times(row.T, poly, column) for column in blocks] for row in blocks]
    if all(size is ONE for size in sizes):
        return _cofactor_expansion(ring, cells)
    below = [cell for at, row in enumerate(cells) for cell in row[:at]]
    above = [cell for at, row in enumerate(cells) for cell in row[at + 1 :]]
    if not any(below) or not any(above):
        return ring.times(*[determinant(kernel, size, cells[at][at]) for at, size in enumerate(sizes)])
    for at, other in [(0, 1), (1, 0)] if len(sizes) == 2 else []:
        if known_invertible(kernel, pivot := cells[at][at]):
            taken = ring.times(cells[other][at], inverse(kernel, sizes[at], pivot), cells[at][other])
            schur = determinant(kernel, sizes[other], cells[other][other] - taken)
            return ring.times(determinant(kernel, sizes[at], pivot), schur)
    return None


def _cofactor_expansion(ring: IndexedRing, cells: list[list[Poly]]) -> Poly:
    minors = ([row[:at] + row[at + 1 :] for row in cells[1:]] for at in range(len(cells)))
    terms = (ring.times(cells[0][at], _cofactor_expansion(ring, minor)) for at, minor in enumerate(minors))
    return total(term.scaled((-1) ** at) for at, term in enumerate(terms)) if cells else UNIT


def _linked(kernel: Kernel, size: Term, poly: Poly) -> Iterator[tuple[Poly, Poly, Term]]:
    """Matrices M of some size, each with the factor c for which det(poly) = c det(M)."""
    ring, shape = kernel.ring, (size, size)
    for side in poly, poly.T:
        # det(I + U V) = det(I + V U)
        if side.by_word().get(()) == UNIT and (start := common_start(side - UNIT)):
            inner = start[0].shape[1]
            yield UNIT, kernel.reduced(UNIT + ring.times(start[1], letters(start[0])), (inner, inner)), inner
        inverted = {word[0] for _, word in side if word and word[0].kind == "inverse"}
        for pivot in [*pivots(kernel, side), *map(letters, sorted(inverted))]:
            rest = kernel.reduced(ring.times(inverse(kernel, size, pivot), side), shape)
            yield determinant(kernel, size, pivot), rest, size
