"""What must hold for the inverses, logarithms and roots in a term to exist."""

from collections.abc import Hashable, Iterable

from derive.judge.kernel.domains import conditions_of
from derive.judge.kernel.ranges import Condition
from derive.judge.refuter.setting import root_of
from derive.operations.distributions import DISTRIBUTIONS
from derive.terms.binders import free_symbols, subterms
from derive.terms.build import add, neg, summands
from derive.terms.declarations import Context
from derive.terms.nodes import OPERATIONS, args, head
from derive.terms.shapes import Term, shape


def has_conditions(term: Term) -> bool:
    return any(map(conditions_of, subterms(term)))


def open_conditions(terms: Iterable[Term], context: Context) -> dict[Hashable, Condition]:
    """The conditions that the declarations do not already give, innermost first, each under its `key`."""
    parts = [part for term in terms for part in subterms(context.unfold(term))]
    written = {
        c: None for part in reversed(parts) for c in conditions_of(part) if not _is_safe(part, context)
    }
    return {c.key: c for condition in written for c in _plainest(condition, context)}


def _plainest(condition: Condition, context: Context) -> list[Condition]:
    """What is open of a condition, on the smallest terms: `2 A^T B` is invertible if A and B are."""
    term, name = condition
    if condition.is_known(context):
        return []
    operation, parts = head(term), args(term)
    keeps = OPERATIONS[operation].keeps if parts and OPERATIONS[operation].linear else ()
    is_power = operation == "pow" and parts[1].is_Rational and parts[1].p
    is_chain = (operation == "det" or "invertible" in keeps) and all(
        len(set(shape(part))) == 1 for part in parts
    )
    if name != "invertible" or not (is_power or is_chain or (operation == "abs" and not term.is_Matrix)):
        return [condition]
    return [c for part in parts[: 1 if is_power else None] for c in _plainest(Condition(part, name), context)]


def _is_safe(term: Term, context: Context) -> bool:
    if head(term) == "log":
        return head(term.args[0]) == "density" and head(term.args[0].args[0]) == "normal"
    return (
        head(term) in ("pow", "entrywise_pow")
        and not term.args[1].is_Rational
        and not is_real(term.args[1], context)
    )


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
    return tuple(dict.fromkeys(map(str, open_conditions(terms, context).values())))
