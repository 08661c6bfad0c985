"""Values and their linear algebra: exact rationals where possible, else balls that hold the true value.

Every value is a matrix, so a scalar is 1 x 1. A ball that is narrow and holds zero counts as zero.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import combinations
from math import factorial
from threading import RLock
from typing import Any, TypeAlias

from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat

from derive.errors import LimitError
from derive.terms import Term

Number: TypeAlias = Any  # fmpq or arb
Value: TypeAlias = Any  # fmpq_mat or arb_mat

NARROW = arb(fmpq(1, 2**160))
MOST_BITS = 200_000
MOST_ENTRIES = 40_000
MOST_VARIABLES = 400  # entries to differentiate in or to solve for
PRECISIONS = (320, 1280, 5120)  # binary digits, each tried if the one before is not enough
_PRECISION_LOCK = RLock()  # flint has one precision for the whole process


class Undefined(Exception):
    """A term does not exist at an instance. `singular` says that the cause is a zero or a lost rank."""

    def __init__(self, singular: bool = False, term: Term | None = None) -> None:
        self.singular = singular
        self.term = term


class OutOfReach(Exception):
    """A value that cannot be worked out, which says nothing about the claim."""


class Imprecise(OutOfReach):
    def __init__(self) -> None:
        super().__init__("the numbers need more precision than the limit allows")


@contextmanager
def precision(bits: int) -> Iterator[None]:
    with _PRECISION_LOCK:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def matrix(rows: int, columns: int, entries: Sequence[Number]) -> Value:
    return (arb_mat if arb in map(type, entries) else fmpq_mat)(rows, columns, entries)


def scalar(number: Number) -> Value:
    return (arb_mat if type(number) is arb else fmpq_mat)(1, 1, [number])


def tabulate(rows: int, columns: int, entry: Callable[[int, int], Number]) -> Value:
    return matrix(rows, columns, [entry(i, j) for i in range(rows) for j in range(columns)])


def eye(size: int) -> Value:
    return fmpq_mat(size, size, [int(at % (size + 1) == 0) for at in range(size * size)])


def size_of(value: Value) -> tuple[int, int]:
    return value.nrows(), value.ncols()


def like(value: Value, entries: Sequence[Number]) -> Value:
    return matrix(value.nrows(), value.ncols(), entries)


def axes(value: Value) -> list[Value]:
    """The matrices of this shape with a single entry 1."""
    count = value.nrows() * value.ncols()
    if count > MOST_VARIABLES:
        raise LimitError(f"a variable has more than the limit of {MOST_VARIABLES} entries")
    return [like(value, [int(at == place) for at in range(count)]) for place in range(count)]


def effort(value: Value) -> int:
    """About how much work it is to eliminate in a matrix, going by its size and its last entry."""
    rows, columns = size_of(value)
    last = value[rows - 1, columns - 1]
    words = 1 + last.height_bits() // 16 if type(last) is fmpq else ctx.prec // 32
    return int(rows * columns * min(rows, columns) ** 2 * words // 2000)


def stack(values: Sequence[Value]) -> Value:
    """The matrix that has each value's entries as a row."""
    entries = [entry for value in values for entry in value.entries()]
    return matrix(len(values), len(entries) // len(values), entries)


def scale(value: Value, factor: Number) -> Value:
    return arb_mat(value) * factor if type(factor) is arb else value * factor


def midpoint(value: Value) -> Value:
    return value if type(value) is fmpq_mat else like(value, [x.mid().fmpq() for x in value.entries()])


def rounded(value: Value, most: int) -> Value:
    """The nearest fractions with denominators up to this one."""
    exact = (Fraction(int(x.p), int(x.q)) for x in midpoint(value).entries())
    return like(value, [fmpq(*x.limit_denominator(most).as_integer_ratio()) for x in exact])


def widen(value: Value, radius: Number) -> Value:
    return like(value, [x + arb(0, radius) for x in value.entries()])


def sign(number: Number) -> int:
    if number > 0:
        return 1
    if number < 0:
        return -1
    if type(number) is arb and not number.rad() < NARROW:
        raise Imprecise
    return 0


def is_zero(value: Value) -> bool:
    if type(value) is fmpq_mat:
        return not value
    entries = value.entries()
    return all(x.contains(0) for x in entries) and not any(map(sign, entries))


def whole(number: Number) -> int | None:
    """The integer that a number is, if it is one."""
    if type(number) is arb:
        nearest = number.unique_fmpz()
        return None if nearest is None or sign(number - nearest) else int(nearest)
    return int(number.p) if number.q == 1 else None


def power(base: Number, exponent: Number) -> Number:
    """The real principal power."""
    times = whole(exponent)
    side = sign(base) if times is None or times < 0 else 1
    if side < 0 and times is None:
        raise Undefined
    if side == 0:
        if sign(exponent) < 0:
            raise Undefined(singular=True)
        return fmpq(0)
    bits = base.height_bits() if type(base) is fmpq else 1
    if not abs(exponent) * bits < MOST_BITS:
        raise LimitError(f"a power has more than the limit of {MOST_BITS:,} binary digits")
    if times is not None:
        # flint's own power of a ball around zero is not a number.
        return base**times if base != 0 or type(base) is fmpq else arb(0, base.abs_upper() ** times)
    if type(base) is type(exponent) is fmpq and exponent.q < 64:
        degree = int(exponent.q)
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return root ** int(exponent.p)
    return arb(base) ** exponent


def echelon(value: Value) -> tuple[list[list[Number]], list[int]]:
    """The rows of the reduced echelon form that are not zero, and the columns of their pivots."""
    if type(value) is fmpq_mat:
        reduced, count = value.rref()
        rows = reduced.tolist()[:count]
        return rows, [row.index(fmpq(1)) for row in rows]
    rows, pivots = value.tolist(), list[int]()
    for column in range(value.ncols()):
        done = len(pivots)
        best = max(range(done, len(rows)), key=lambda at: arb(rows[at][column]).abs_lower(), default=None)
        if best is not None and sign(rows[best][column]):
            rows[best], rows[done] = rows[done], [x / rows[best][column] for x in rows[best]]
            lead = rows[done]
            rows = [row if row is lead else [x - row[column] * y for x, y in zip(row, lead)] for row in rows]
            pivots.append(column)
    return rows[: len(pivots)], pivots


def rank(value: Value) -> int:
    return int(value.rank()) if type(value) is fmpq_mat else len(echelon(value)[1])


def combination(parts: Sequence[Value], target: Value) -> list[Number] | None:
    """Weights that combine the parts into the target, using the earliest parts that will do."""
    rows, pivots = echelon(stack([*parts, target]).transpose())
    weights = {pivot: row[-1] for pivot, row in zip(pivots, rows)}
    return None if len(parts) in weights else [weights.get(at, fmpq(0)) for at in range(len(parts))]


def inverse(value: Value) -> Value:
    try:
        return value.inv()
    except ZeroDivisionError:
        if rank(value) == value.nrows():
            raise Imprecise from None
        raise Undefined(singular=True) from None


def pseudoinverse(value: Value) -> Value:
    """From the full-rank factorisation A = C F, as F^T (C^T A F^T)^-1 C^T."""
    rows, pivots = echelon(value)
    if not pivots:
        return fmpq_mat(value.ncols(), value.nrows())
    left = tabulate(len(pivots), value.nrows(), lambda i, j: value[j, pivots[i]])
    right = tabulate(value.ncols(), len(pivots), lambda i, j: rows[j][i])
    return right * inverse(left * value * right) * left


def squares(value: Value) -> list[tuple[Number, Value]] | None:
    """A semidefinite matrix as a sum of terms d v v^T with d > 0. None for any other matrix."""
    if not is_zero(value - value.transpose()):
        return None
    terms, size = [], value.nrows()
    for at in range(size):
        pivot, column = value[at, at], matrix(size, 1, [value[i, at] for i in range(size)])
        if sign(pivot) > 0:
            terms.append((pivot, scale(column, 1 / pivot)))
            value = value - terms[-1][1] * column.transpose()
        elif not is_zero(column):
            if type(pivot) is arb and all(x * x < NARROW for x in column.entries()) and not sign(pivot):
                raise Imprecise  # a pivot that counts as zero may be the square of such entries
            return None
    return terms


def eigenvalues(value: Value, spend: Callable[[int], None] = lambda work: None) -> list[acb]:
    """The distinct eigenvalues of a diagonalisable matrix, as the roots of its minimal polynomial."""
    powers = [eye(value.nrows())]
    while (weights := combination(powers, following := powers[-1] * value)) is None:
        powers.append(following)
        spend(len(powers) ** 2 * (20 + value.nrows() ** 2 // 4))
    last = len(weights) - 1
    companion = tabulate(last + 1, last + 1, lambda i, j: weights[i] if j == last else int(i == j + 1))
    try:
        return list(acb_mat(companion).eig())
    except ValueError:
        raise OutOfReach("a matrix has eigenvalues that cannot be told apart") from None


def _nearly_diagonal(value: Value) -> Value:
    """A symmetric ball after Jacobi's rotations, which keep its eigenvalues."""
    size = value.nrows()
    for p, q in [*combinations(range(size), 2)] * ctx.prec.bit_length() * 2:
        if not (off := value[p, q]).contains(0):
            gap = (value[q, q] - value[p, p]) / 2
            tangent = (
                off.mid()
                / ((gap.mid() ** 2 + off.mid() ** 2).sqrt() * (1 if gap.mid() > 0 else -1) + gap.mid())
            ).mid()
            turn, cosine = arb_mat(eye(size)), 1 / (1 + tangent * tangent).sqrt()
            turn[p, p], turn[p, q], turn[q, p], turn[q, q] = (
                cosine,
                tangent * cosine,
                -tangent * cosine,
                cosine,
            )
            value = turn.transpose() * value * turn
    return value


def real_eigenvalues(value: Value) -> Value:
    """All eigenvalues, the largest first. By Weyl, those of a nearly diagonal matrix are near its entries."""
    size, roots, errors = value.nrows(), list[Number](), list[arb]()
    if type(value) is arb_mat:
        if not is_zero(value - value.transpose()):
            raise OutOfReach("the eigenvalues of a rounded matrix that is not symmetric cannot be found")
        value = _nearly_diagonal(value)
        roots = [value[at, at] for at in range(size)]
        errors = [value[pair].abs_upper() for pair in combinations(range(size), 2)]
    for factor, count in value.charpoly().factor()[1] if not roots else ():
        found = [root for root, _ in factor.complex_roots()]
        if not all(root.imag == 0 for root in found):
            raise Undefined
        roots += ([-factor[0] / factor[1]] if len(found) == 1 else [root.real for root in found]) * count
    spectrum = matrix(size, 1, sorted(roots, key=lambda root: arb(root).mid(), reverse=True))
    errors += [root.rad() for root in roots if type(root) is arb]  # balls that overlap may be out of order
    return widen(spectrum, 2 * size * max(errors)) if errors else spectrum


def matrix_power(base: Value, exponent: Number) -> Value:
    """The principal power, interpolated on the eigenvalues unless the exponent is whole."""
    if (times := whole(exponent)) is not None:
        if abs(times) * 32 > MOST_BITS:
            raise LimitError(f"a matrix power is past the limit of {MOST_BITS // 32:,}")
        return (inverse(base) if times < 0 else base) ** abs(times)
    roots, unit = eigenvalues(base), acb_mat(eye(base.nrows()))
    result = unit * 0
    for root in roots:
        part = unit * (root ** acb(exponent) if sign(root.imag) else power(root.real, exponent))
        for other in roots:
            if other is not root:
                part = part * (acb_mat(base) - unit * other) / (root - other)
        result += part
    return result.real


def moderate(number: Number) -> arb:
    """A ball for an exponential's argument, small enough that adding 1 will not hide the result."""
    if not abs(number) < ctx.prec // 3:
        raise Imprecise
    return arb(number)


def positive(number: Number) -> arb:
    if (side := sign(number)) <= 0:
        raise Undefined(singular=side == 0)
    return arb(number)


def off_poles(number: Number) -> arb:
    if (nearest := whole(number)) is not None and nearest <= 0:
        raise Undefined
    return arb(number)


def gamma(number: Number) -> Number:
    ball, nearest = off_poles(number), whole(number)
    return fmpq(factorial(nearest - 1)) if nearest and nearest < 5000 else ball.gamma()


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_ENTRIES:
        raise LimitError(f"a {rows} x {columns} matrix is past the limit of {MOST_ENTRIES:,} entries")
