"""Formulas in written-out matrices of fractions, worked out exactly."""

import sympy
from flint import fmpq_mat

from derive.judge import probes
from derive.terms import Context, Term, block, contains, free_symbols, head, number, subterms
from derive.terms.products import product, size


def is_numeric(term: Term, context: Context) -> bool:
    return contains(whole := context.unfold(term), "block") and not free_symbols(whole)


def worked_out(term: Term, context: Context) -> Term:
    """The matrix or the number that a formula comes to, if that is rational. Any other term stays."""
    if all(head(part) in ("number", "add", "mul", "pow") for part in subterms(term)):
        return min(product(sympy.radsimp(term.doit())), term, key=size)  # 1 / (2 √½) is √2 / 2
    for probe in probes([term], context) if is_numeric(term, context) else ():
        if isinstance(value := probe.value(term), fmpq_mat):
            return block(value.ncols(), [number(int(entry.p), int(entry.q)) for entry in value.entries()])
    return term
