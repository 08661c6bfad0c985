"""A product's scalars and matrices, and the form `B^T M B` in it. The judge trusts this."""

from collections.abc import Callable, Sequence

from derive.terms.build import transpose
from derive.terms.nodes import args, head
from derive.terms.shapes import Term


def split_product(term: Term) -> tuple[list[Term], list[Term]]:
    """A product's scalars and its chain of matrices, with transposes taken inwards."""
    if head(term) == "transpose" and head(term.args[0]) in ("mul", "transpose"):
        scalars, chain = split_product(term.args[0])
        return scalars, [transpose(factor) for factor in reversed(chain)]
    if head(term) != "mul":
        return ([], [term]) if term.is_Matrix else ([term], [])
    scalars, chain = [], []
    for factor in args(term):
        more = split_product(factor) if factor.is_Matrix else ([factor], [])
        scalars, chain = scalars + more[0], chain + more[1]
    return scalars, chain


def gram_factors(
    chain: Sequence[Term], mirrors: Callable[[Term, Term], object]
) -> tuple[list[Term], list[Term]]:
    """The factors of M and of the longest B in `B^T M B`. `mirrors(U, V)` is whether U = V^T."""
    start, end = 0, len(chain)
    while end - start > 1 and mirrors(chain[start], chain[end - 1]):
        start, end = start + 1, end - 1
    return list(chain[start:end]), list(chain[end:])
