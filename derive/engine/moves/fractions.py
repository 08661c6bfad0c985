"""Scalar fractions, put over one denominator and reduced by polynomial arithmetic."""

from collections.abc import Hashable, Iterator
from typing import Any

import flint

from derive.engine.moves.like_terms import Keys
from derive.terms import ONE, ZERO, Context, Term, add, head, number, power
from derive.terms.products import Monomial, monomial, product

HIGHEST_POWER = 8  # a higher one is left as it stands
MOST_COEFFICIENTS = 200


def _operands(term: Term) -> list[tuple[Term, int]] | None:
    """The operands of arithmetic, with their exponents; None for anything else."""
    if head(term) == "add":
        return [(part, 1) for part in term.args]
    parts = monomial(term)
    operands = [
        (base, times.p) if times.q == 1 and abs(times.p) <= HIGHEST_POWER else (power(base, times), 1)
        for base, times in parts.powers.items()
    ]
    alone = parts.number is ONE and [(head(base) == "add", times) for base, times in operands] == [(False, 1)]
    return None if alone else operands


def _pieces(term: Term) -> Iterator[Term]:
    yield term
    for operand, _ in _operands(term) or ():
        yield from _pieces(operand)


def lowest_terms(scalar: Term, context: Context) -> Term:
    """One fraction in lowest terms, factored, in the author's own brackets where they recur."""
    key, pieces = Keys(context), list(dict.fromkeys(_pieces(scalar)))
    atoms: dict[Hashable, Term] = {}
    for piece in pieces:
        if _operands(piece) is None:
            atoms.setdefault(key(piece), piece)
    ring = flint.fmpq_mpoly_ctx.get(("x", len(atoms) + 1), "lex")
    variables, one = dict(zip(atoms, ring.gens())), ring.constant(1)

    def fraction(term: Term) -> tuple[Any, Any]:
        operands = _operands(term)
        if operands is None:
            return variables[key(term)], one
        start = ZERO if head(term) == "add" else monomial(term).number
        top, bottom = one * start.p, one * start.q
        for operand, times in operands:
            above, below = (part ** abs(times) for part in fraction(operand)[:: 1 if times > 0 else -1])
            top, bottom = top * below + above * bottom if head(term) == "add" else top * above, bottom * below
            if len(top) + len(bottom) > MOST_COEFFICIENTS or bottom == 0:
                raise ArithmeticError
            divisor = top.gcd(bottom)
            top, bottom = top / divisor, bottom / divisor
        return top, bottom

    def written(polynomial: Any) -> tuple[int, Term]:
        for bracket, (top, bottom) in brackets.items():
            if top in (polynomial * bottom, -polynomial * bottom):
                return 1 if top == polynomial * bottom else -1, bracket
        terms = [
            Monomial(_number(value), dict(zip(atoms.values(), (number(int(times)) for times in exponents))))
            for exponents, value in polynomial.terms()
        ]
        return 1, add(*(term.term() for term in terms))

    try:
        brackets = {piece: fraction(piece) for piece in pieces[1:] if head(piece) == "add"}
        sides = fraction(scalar)
    except ArithmeticError:
        return scalar
    result = []
    for polynomial, direction in zip(sides, (1, -1)):
        content, irreducibles = polynomial.factor()
        result.append(_number(content) ** direction)
        for irreducible, times in irreducibles:
            sign, factor = written(irreducible)
            result += [number(sign ** int(times)), power(factor, int(times) * direction)]
    return product(*result)


def _number(value: flint.fmpq) -> Term:
    return number(int(value.p), int(value.q))
