"""Putting a shorter term for a part that equals it: 0, 1, a symbol, or a defined name or a multiple of one.

One random instance suggests the equalities, and the judge proves each before it is used.
"""

from collections.abc import Iterator
from itertools import combinations

from derive.judge import is_proved, probes
from derive.printing.latex import latex
from derive.terms import (
    Context,
    Term,
    args,
    eq,
    free_symbols,
    head,
    identity,
    is_square,
    make,
    mul,
    neg,
    ones,
    shape,
    zero,
)
from derive.terms.binders import has_variable
from derive.terms.products import build, size

MOST_PARTS = 150


def _parts(term: Term) -> Iterator[tuple[Term, Term, slice]]:
    """Subterms and runs of factors, the outermost first, each with the term and the operands that it is."""
    operands = () if has_variable(term) else args(term)
    for start, end in sorted(combinations(range(len(operands) + 1), 2), key=lambda ends: ends[0] - ends[1]):
        run = operands[start:end]
        if len(run) == 1 and args(run[0]):
            yield run[0], term, slice(start, end)
        elif run[1:] and run != operands and head(term) == "mul" and all(part.is_Matrix for part in run):
            yield make("mul", *run), term, slice(start, end)
    yield from (found for operand in operands for found in _parts(operand))


def _put(term: Term, old: Term, new: Term) -> Term:
    if term == old or not args(term) or has_variable(term):
        return new if term == old else term
    operands = [_put(part, old, new) for part in args(term)]
    return term if tuple(operands) == args(term) else build(head(term), operands)


class KnownValues:
    def __init__(self, term: Term, names: list[Term], context: Context) -> None:
        self.context, self.symbols = context, list(dict.fromkeys([*names, *free_symbols(term)]))
        self.scaled = [mul(c, x) for c in names for x in names if x.is_Matrix and not c.is_Matrix]
        self.probes = probes([term, *self.symbols], context)
        self.used: list[Term] = []

    def _shorter(self, part: Term) -> Term | None:
        constants = [
            zero(shape(part)),
            ones(shape(part)),
            *([identity(shape(part)[0])] if is_square(part) else []),
        ]
        options = [x for x in (*constants, *self.symbols, *self.scaled) if shape(x) == shape(part)]
        for option in (*options, *map(neg, options[1:])):
            is_likely = size(option) < size(part) and self.probes[0].equal(part, option)
            if is_likely and is_proved(eq(part, option), self.context):
                return option
        return None

    def shortened(self, term: Term) -> Term:
        """`used` then holds the equalities."""
        self.used, tried = [], set[Term]()
        while self.probes and len(tried) < MOST_PARTS:
            for part, whole, place in _parts(term):
                if part not in tried and (option := self._shorter(part)) is not None:
                    operands = list(args(whole))
                    operands[place] = [option]
                    term = _put(_put(term, whole, build(head(whole), operands)), part, option)
                    self.used.append(eq(part, option))
                    break
                tried.add(part)
            else:
                break
        return term

    @property
    def reason(self) -> str:
        return "since " + " and ".join(f"${latex(equation)}$" for equation in self.used)
