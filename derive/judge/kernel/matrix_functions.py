"""Inverses, pseudoinverses, roots, powers and rank: each is a new letter with its defining equations,
unless a lemma gives it in terms of simpler ones."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import sympy

from derive.judge.kernel.certificates import Kernel
from derive.judge.kernel.indices import BASIS, IndexedRing
from derive.judge.kernel.polynomials import (
    UNIT,
    Atom,
    Number,
    OutOfReach,
    Poly,
    Word,
    constant,
    content,
    flip,
    letters,
    monomial,
    ratio,
    total,
)
from derive.judge.kernel.scalar_functions import divided, is_integer, learn_nonzero, power, raised, reciprocal
from derive.judge.kernel.signs import (
    all_nonzero,
    independent_columns,
    invertible,
    never_zero,
    nonzero,
    orthonormal,
    positive,
    semidefinite,
    semidefinite_word,
)
from derive.terms import ONE, SCALAR, Shape, Term

LARGEST_POWER = 64


def is_square(letter: Atom) -> bool:
    return bool(letter.shape[0] == letter.shape[1])


def only_letter(poly: Poly) -> Atom | None:
    """The letter that is the whole of a polynomial, if one is."""
    word = next(iter(poly))[1] if len(poly) == 1 else ()
    return word[0] if len(word) == 1 and poly == letters(*word) else None


def part_of(letter: Atom) -> Poly:
    """The matrix whose inverse, pseudoinverse or root a letter is."""
    return letter.parts[0].T if letter.flipped else letter.parts[0]


def unit(ring: IndexedRing, position: int | Term, size: Term) -> Poly:
    if size is ONE:
        return UNIT
    return letters(ring.atom("unit", label=position, shape=(size, ONE), properties=BASIS))


def partition(kernel: Kernel, sizes: tuple[Term, ...]) -> list[Poly]:
    """The columns of the identity, cut into blocks of these sizes."""
    whole = sympy.Add(*sizes)
    if all(size is ONE for size in sizes):
        blocks = [unit(kernel.ring, at + 1, whole) for at in range(len(sizes))]
    elif len(sizes) == 1:
        return [UNIT]
    else:
        shapes = enumerate((whole, size) for size in sizes)
        blocks = [
            letters(kernel.ring.atom("block", label=(sizes, at), shape=s, properties=BASIS))
            for at, s in shapes
        ]
    whole_again = total(kernel.ring.times(block, block.T) for block in blocks)
    kernel.assume(whole_again - UNIT, (whole, whole), "the blocks")
    return blocks


def normalised(ring: IndexedRing, poly: Poly) -> tuple[Poly, Poly]:
    """A scalar that is never zero, and what is left of a matrix without it."""
    scalars, _ = lead = min(poly, key=lambda term: (len(term[1]), term[1], term[0][::-1]))
    scale = tuple(pair for pair in scalars if nonzero(ring, pair[0]))
    return monomial(scale, (), poly[lead]), divided(ring, poly, scale).scaled(ratio(1, poly[lead]))


def diagonal_entry(ring: IndexedRing, poly: Poly, size: Term) -> tuple[Atom, Poly] | None:
    """An index and the entry there, if the matrix is diagonal."""
    if any(letter.kind != "diagonal" for _, word in poly for letter in word):
        return None
    index = ring.fresh(size, poly.free)
    return index, ring.entry(poly, index, index)


def common_start(poly: Poly) -> tuple[Atom, Poly] | None:
    """`A B + A C` as A and `B + C`."""
    starts = {word[:1] for _, word in poly}
    if len(starts) > 1 or not (start := starts.pop()):
        return None
    return start[0], Poly({(scalars, word[1:]): value for (scalars, word), value in poly.items()})


def _rotated(kernel: Kernel, poly: Poly, size: Term, function: Callable[[Poly], Poly]) -> Poly | None:
    """f(V M V^T) = V f(M) V^T, for an orthogonal V."""
    times = kernel.ring.times
    for letter in sorted({word[0] for _, word in poly if len(word) > 1}):
        if is_square(letter) and orthonormal(letter):
            inner = kernel.reduced(times(letters(letter.T), poly, letters(letter)), (size, size))
            if sum(len(word) for _, word in inner) < sum(len(word) for _, word in poly):
                return times(letters(letter), function(inner), letters(letter.T))
    return None


def _letter(
    kernel: Kernel, kind: str, poly: Poly, shape: Shape, rebuild: Callable[[Poly], Poly], *more: str
) -> Poly:
    """A function of a matrix that commutes with the transpose."""
    if poly.T.key < poly.key:
        return _letter(kernel, kind, poly.T, shape[::-1], lambda new: rebuild(new.T).T, *more).T
    properties = [*more, *["symmetric"] * (poly == poly.T)]
    return letters(kernel.ring.atom(kind, poly, shape=shape, properties=properties, rebuild=rebuild))


def known_invertible(kernel: Kernel, poly: Poly) -> bool:
    if not poly:
        return False
    rest = normalised(kernel.ring, poly)[1]
    witnesses = (atom for atom in kernel.ring.known.values() if atom.kind in ("inverse", "det"))
    inverted = (atom.parts[0] for atom in witnesses if "invertible" in atom.properties)
    return invertible(kernel.ring, poly) or any(known in (rest, rest.T) for known in inverted)


def pivots(kernel: Kernel, poly: Poly) -> Iterator[Poly]:
    """The invertible matrices that are one term of a sum, or all terms but one."""
    terms = [kernel.ring.times(factor, letters(*word)) for word, factor in poly.by_word().items()]
    candidates = terms + [poly - term for term in terms if len(terms) > 2]
    return (each for each in candidates if each != poly and known_invertible(kernel, each))


def inverse(kernel: Kernel, size: Term, poly: Poly) -> Poly:
    """Of a matrix that is known, or taken, to be invertible."""
    ring, again, shape = kernel.ring, partial(inverse, kernel, size), (size, size)
    if not (poly := kernel.reduced(poly, shape)):
        raise OutOfReach
    if len(words := poly.by_word()) == 1:
        [(word, factor)] = words.items()
        if factor != UNIT or not word:
            return ring.times(reciprocal(ring, factor), again(letters(*word)) if word else UNIT)
    if diagonal := diagonal_entry(ring, poly, size):
        return ring.diagonal(diagonal[0], reciprocal(ring, diagonal[1]))
    for side in poly, poly.T:
        if (start := common_start(side)) and is_square(start[0]) and start[1] != UNIT:
            product = ring.times(again(start[1]), again(letters(start[0])))
            return product if side is poly else product.T
    if (only := only_letter(poly)) is not None:
        only.properties.add("invertible")
        if orthonormal(only):
            return poly.T
        if only.kind == "inverse":
            return part_of(only)
    learn_nonzero(ring, monomial(content(poly)))
    if result := _rotated(kernel, poly, size, again) or _sherman_morrison(kernel, size, poly):
        return result
    scale, poly = normalised(ring, poly)
    letter = _letter(kernel, "inverse", poly, shape, again, "invertible")
    kernel.assume(ring.times(letter, poly) - UNIT, shape, "the inverses")
    kernel.assume(ring.times(poly, letter) - UNIT, shape, "the inverses")
    return ring.times(raised(ring, scale, -1), letter)


def _sherman_morrison(kernel: Kernel, size: Term, poly: Poly) -> Poly | None:
    ring = kernel.ring
    for word, factor in poly.by_word().items():
        cut = next((at for at, letter in enumerate(word) if letter.is_row), 0)
        if cut and known_invertible(kernel, rest := poly - ring.times(factor, letters(*word))):
            base, column, row = inverse(kernel, size, rest), letters(*word[:cut]), letters(*word[cut:])
            bottom = kernel.reduced(UNIT + ring.times(factor, row, base, column), SCALAR)
            return base - ring.times(reciprocal(ring, bottom), factor, base, column, row, base)
    return None


def _gram_factor(word: Word) -> Word:
    half = word[len(word) // 2 :]
    return half if word == flip(half) + half else ()


def pseudoinverse(kernel: Kernel, shape: Shape, poly: Poly) -> Poly:
    ring, (rows, columns) = kernel.ring, shape
    if not (poly := kernel.reduced(poly, shape)):
        return poly
    if rows == columns and known_invertible(kernel, poly):
        return inverse(kernel, rows, poly)
    scale, rest = normalised(ring, poly)
    if scale != UNIT:
        return ring.times(raised(ring, scale, -1), pseudoinverse(kernel, shape, rest))
    if (
        result := _pseudoinverse_lemma(kernel, shape, poly)
        or _pseudoinverse_lemma(kernel, shape[::-1], poly.T).T
    ):
        return result
    letter = _letter(kernel, "pinv", poly, shape[::-1], partial(pseudoinverse, kernel, shape))
    onto_columns, onto_rows = ring.times(poly, letter), ring.times(letter, poly)
    for fact, size in (
        (ring.times(onto_columns, poly) - poly, shape),
        (ring.times(onto_rows, letter) - letter, shape[::-1]),
        (onto_columns - onto_columns.T, (rows, rows)),
        (onto_rows - onto_rows.T, (columns, columns)),
    ):
        kernel.assume(fact, size, "the Penrose equations")
    # What a semidefinite sum sends to zero, each B^T B in it does too, and so does B.
    for scalars, word in poly if len(poly) > 1 and semidefinite(poly) else ():
        if word and all_nonzero(ring, scalars):
            part = _gram_factor(word) or word
            fact = ring.times(letters(*part), onto_rows - UNIT)
            kernel.assume(fact, (part[0].shape[0], columns), "the Penrose equations")
    return letter


def _pseudoinverse_lemma(kernel: Kernel, shape: Shape, poly: Poly) -> Poly:
    """The pseudoinverse by one of the lemmas, or an empty polynomial."""
    ring, columns = kernel.ring, shape[1]
    if (start := common_start(poly)) and orthonormal(start[0]):
        return ring.times(pseudoinverse(kernel, (start[0].shape[1], columns), start[1]), letters(start[0].T))
    if known_invertible(kernel, gram := kernel.reduced(ring.times(poly.T, poly), (columns, columns))):
        return ring.times(inverse(kernel, columns, gram), poly.T)
    (scalars, word), *others = poly
    if others or scalars or not word:
        return Poly()
    if len(word) == 1 and word[0].kind == "pinv":
        return part_of(word[0]).scaled(ratio(1, poly[scalars, word]))
    if (half := _gram_factor(word)) and poly == letters(*word):
        root = pseudoinverse(kernel, (half[0].shape[0], columns), letters(*half))
        return ring.times(root, root.T)
    return Poly()


def rank(kernel: Kernel, shape: Shape, poly: Poly) -> Poly:
    """tr(A A^+), once the factors that cannot change the rank are dropped."""
    ring = kernel.ring
    if not (poly := kernel.reduced(poly, shape)):
        return poly
    for side, size in (poly, shape), (poly.T, shape[::-1]):
        if (start := common_start(side)) and independent_columns(ring, start[0]):
            return rank(kernel, (start[0].shape[1], size[1]), start[1])
    (scalars, word), *others = poly
    if not others and all_nonzero(ring, scalars) and (half := _gram_factor(word)):
        return rank(kernel, (half[0].shape[0], shape[1]), letters(*half))
    if shape[0] == shape[1] and not kernel.reduced(ring.times(poly, poly) - poly, shape):
        return ring.trace(poly, shape[0])
    return ring.trace(ring.times(poly, pseudoinverse(kernel, shape, poly)), shape[0])


def matrix_power(kernel: Kernel, size: Term, poly: Poly, exponent: Poly) -> Poly:
    ring, shape = kernel.ring, (size, size)
    poly, fixed = kernel.reduced(poly, shape), exponent.get(((), ()), 0)
    if diagonal := diagonal_entry(ring, poly, size):
        return ring.diagonal(diagonal[0], power(ring, diagonal[1], exponent))
    if exponent == constant(fixed):
        base = poly if fixed.denominator == 1 else _root(kernel, size, fixed.denominator, poly)
        return _repeated(kernel, size, base, fixed.numerator)
    if result := _rotated(kernel, poly, size, lambda inner: matrix_power(kernel, size, inner, exponent)):
        return result
    # A^(k + 1) = A^k A needs A^k to exist.
    varying = exponent - constant(fixed)
    if not (
        is_integer(exponent) and (known_invertible(kernel, poly) or (fixed >= 0 and positive(ring, varying)))
    ):
        fixed, varying = 0, exponent
    properties = ["symmetric"] * (poly == poly.T)
    rebuild = partial(matrix_power, kernel, size)
    letter = letters(ring.atom("power", poly, varying, shape=shape, properties=properties, rebuild=rebuild))
    kernel.assume(ring.times(letter, poly) - ring.times(poly, letter), shape, "the laws of powers")
    return ring.times(letter, _repeated(kernel, size, poly, int(fixed)))


def _repeated(kernel: Kernel, size: Term, poly: Poly, times: int) -> Poly:
    if abs(times) > LARGEST_POWER:
        raise OutOfReach
    return kernel.ring.times(*[inverse(kernel, size, poly) if times < 0 else poly] * abs(times))


def _root(kernel: Kernel, size: Term, degree: int, poly: Poly) -> Poly:
    """The principal root."""
    ring, again, shape = kernel.ring, partial(_root, kernel, size, degree), (size, size)
    share: Number = Fraction(1, degree)
    if diagonal := diagonal_entry(ring, poly, size):
        return ring.diagonal(diagonal[0], raised(ring, diagonal[1], share))
    scale, rest = normalised(ring, poly)
    if scale != UNIT and never_zero(ring, scale) and positive(ring, scale):
        return ring.times(raised(ring, scale, share), again(rest))
    if (only := only_letter(poly)) is not None and only.kind == "inverse":
        return inverse(kernel, size, again(part_of(only)))
    word = next(iter(poly))[1]
    piece = word[: len(word) // degree]
    if poly == letters(*piece * degree) and semidefinite_word(piece):
        return letters(*piece)
    if result := _rotated(kernel, poly, size, again):
        return result
    properties = ["symmetric", "positive semidefinite"] * (poly == poly.T)
    letter = letters(ring.atom("root", poly, label=degree, shape=shape, properties=properties, rebuild=again))
    kernel.assume(_repeated(kernel, size, letter, degree) - poly, shape, "the roots")
    return letter
