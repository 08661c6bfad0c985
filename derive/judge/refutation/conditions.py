"""What must hold for the inverses, logarithms and roots in a term to exist."""

from collections.abc import Iterable
from typing import NamedTuple

from derive.terms import Context, Term, args, has, head, subterms
from derive.terms.printer import latex

_PHRASES = {
    "invertible": ("${}$ is invertible", "${} \\neq 0$"),
    "positive": ("each entry of ${}$ is positive", "${} > 0$"),
    "nonnegative": ("no entry of ${}$ is negative", "${} \\geq 0$"),
    "positive semidefinite": ("${}$ has a principal root", "${} \\geq 0$"),
}


class Condition(NamedTuple):
    term: Term
    name: str  # a property that is enough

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
        return [] if exponent.is_Symbol and not entrywise else [Condition(base, "positive")] * entrywise
    if exponent.q == 1:
        return [Condition(base, "invertible")] * (exponent.p < 0)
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
    return [c for c, part in found.items() if not (has(c.name, c.term, context) or _is_count(part, context))]


def _is_count(power: Term, context: Context) -> bool:
    """Whether a power's exponent is a whole number that is not negative, so that any base will do."""
    return head(power) == "pow" and {"integer", "nonnegative"} <= context.declared(power.args[1])


def conditions(terms: Iterable[Term], context: Context) -> tuple[str, ...]:
    """What is assumed by writing these terms, as phrases with LaTeX between dollar signs."""
    return tuple(dict.fromkeys(map(str, open_conditions(terms, context))))
