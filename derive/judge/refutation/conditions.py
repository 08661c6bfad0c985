"""What must hold for the inverses, logarithms and roots in a term to exist."""

from collections.abc import Iterable
from typing import NamedTuple

from derive.judge.refutation.setting import root_of
from derive.terms import (
    DISTRIBUTIONS,
    Context,
    Term,
    add,
    args,
    free_symbols,
    has,
    head,
    neg,
    subterms,
    summands,
)
from derive.terms.printer import latex

_PHRASES = {
    "invertible": ("${}$ is invertible", "${} \\neq 0$"),
    "nonzero": ("no entry of ${}$ is zero", "${} \\neq 0$"),
    "positive": ("each entry of ${}$ is positive", "${} > 0$"),
    "nonnegative": ("no entry of ${}$ is negative", "${} \\geq 0$"),
    "positive semidefinite": ("${}$ has a principal root", "${} \\geq 0$"),
}


class Condition(NamedTuple):
    term: Term
    name: str  # a property that is enough

    def is_known(self, context: Context) -> bool:
        return has("positive" if self.name == "nonzero" else self.name, self.term, context)

    def __str__(self) -> str:
        return _PHRASES[self.name][not self.term.is_Matrix].format(latex(self.term))


def conditions_of(term: Term) -> list[Condition]:
    """What the top operation of a term asks of its operand."""
    name = head(term)
    if name in ("inverse", "log"):
        return [Condition(term.args[0], "invertible" if name == "inverse" else "positive")]
    if name not in ("pow", "entrywise_pow"):
        return []
    (base, exponent), entrywise = args(term), name == "entrywise_pow" or not term.is_Matrix
    if not exponent.is_Rational:
        return [Condition(base, "nonnegative")] * entrywise
    if exponent.q == 1:
        while head(base) == "pow" and base.args[1].is_Integer and base.args[1].p > 0:
            base = base.args[0]
        return [Condition(base, "nonzero" if name == "entrywise_pow" else "invertible")] * (exponent.p < 0)
    if entrywise:
        return [Condition(base, "positive" if exponent.p < 0 else "nonnegative")]
    return [Condition(base, "positive semidefinite"), *[Condition(base, "invertible")] * (exponent.p < 0)]


def written_conditions(terms: Iterable[Term]) -> dict[Condition, Term]:
    """Each condition, innermost first, with a subterm that needs it."""
    parts = [part for term in terms for part in subterms(term)]
    return {condition: part for part in reversed(parts) for condition in conditions_of(part)}


def open_conditions(terms: Iterable[Term], context: Context) -> list[Condition]:
    """The conditions that the declarations do not already give."""
    found = written_conditions(map(context.unfold, terms))
    return [c for c, part in found.items() if not (c.is_known(context) or _is_safe(part, context))]


def _is_safe(term: Term, context: Context) -> bool:
    if head(term) == "log":
        return head(term.args[0]) == "density" and head(term.args[0].args[0]) == "normal"
    return head(term) != "inverse" and not term.args[1].is_Rational and not is_real(term.args[1], context)


def is_real(exponent: Term, context: Context) -> bool:
    """Whether an exponent ranges over more than whole numbers, so that its base must not be negative."""
    counts = {
        *context.indices,
        *(root_of(m.variable) for m in context.models if DISTRIBUTIONS[head(m.distribution)].discrete),
    }
    return any(
        symbol.name in context.symbols and symbol not in counts and "integer" not in context.declared(symbol)
        for symbol in free_symbols(exponent)
    )


def negative(term: Term) -> Term:
    """Minus a term, with the sign taken inside a sum so that its properties can be read off."""
    return add(*map(neg, summands(term)))


def conditions(terms: Iterable[Term], context: Context) -> tuple[str, ...]:
    """What is assumed by writing these terms, as phrases with LaTeX between dollar signs."""
    return tuple(dict.fromkeys(map(str, open_conditions(terms, context))))
