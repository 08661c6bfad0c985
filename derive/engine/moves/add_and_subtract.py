"""Cancelling the inverse of a sum against one of its terms."""

from collections.abc import Callable

from derive.engine.rewriting import Match, Rule, move
from derive.printing.latex import plain
from derive.terms import Term, add, factors, head, identity, inverse, shape, sub
from derive.terms.products import monomial, product, size


def _absorbing(choose: Callable[..., Term]) -> tuple[Rule, ...]:
    """`(A + B)^{-1} B = I - (A + B)^{-1} A`, where B is the longest term or the shortest."""

    def result(m: Match, order: int) -> Term | None:
        m.D = choose(m.A.args, key=lambda term: (sum(map(size, monomial(term).chain)), plain(term)))
        if (parts := monomial(m.D)).chain != factors(m.B):
            return None
        m.C = add(*(term for term in m.A.args if term != m.D))
        return product(
            inverse(parts.scalar()), sub(identity(shape(m.A)[0]), product(*(inverse(m.A), m.C)[::order]))
        )

    reason = "add and subtract $<C>$ beside $<D>$, and cancel the inverse"
    return move(
        "add and subtract to cancel the inverse",
        (reason, "A.I * B", lambda m: result(m, 1), lambda m: head(m.A) == "add"),
        (reason, "B * A.I", lambda m: result(m, -1), lambda m: head(m.A) == "add"),
    )


ABSORBING = (_absorbing(max), _absorbing(min))
