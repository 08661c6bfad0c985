"""A verdict on a claim, from the refuter and the prover together."""

from collections import Counter
from collections.abc import Sequence

from derive.errors import DeriveError, LimitError
from derive.judge import prover
from derive.judge.refutation import explanation
from derive.judge.refutation.conditions import open_conditions, written_conditions
from derive.judge.refutation.numbers import Undefined
from derive.judge.refutation.requirements import Unmet
from derive.judge.refutation.search import FIRST, PLANS, Counterexample, Search, cases
from derive.judge.verdict import Verdict
from derive.terms import Context, Term
from derive.terms.printer import plain


def judge(claim: Term, context: Context, granted: Sequence[Term] | None = None) -> Verdict:
    """Whether a claim holds wherever the declarations do.

    The inverses, logarithms and roots that the claim writes are taken to exist. With `granted`, only those
    in the granted terms are, and the claim is refuted where one of its own does not.
    """
    whole = context.unfold(claim)
    given = [context.unfold(term) for term in granted or ()]
    needed = open_conditions([claim], context)
    ungranted = granted is not None and not set(needed) <= written_conditions(given).keys()
    assumed = needed if granted is None else open_conditions(given, context)
    assumes = tuple(dict.fromkeys(map(str, assumed)))

    parts = list(cases(whole))
    existing = [term for term in given if written_conditions([term])] if granted else []
    existing += [whole] * (granted is None and bool(needed) and len(parts) > 1)
    searches = [Search(context, conclusion, premises, existing, ungranted) for conclusion, premises in parts]
    for search in searches:
        if found := search.run(FIRST, enough=1):
            return _refuted(search, found, whole, assumes)

    if not any(search.held for search in searches):
        witness = Search(context, None, granted=[whole, *existing])
        witness.run(FIRST + PLANS, enough=1)
        if not witness.held:
            return _without_instance(witness, context)

    proof = prover.prove(claim, context)
    if proof and not ungranted:
        return Verdict("proved", proof, assumes)
    for search in searches:
        if found := search.run_all():
            return _refuted(search, found, whole, assumes)
    if doubtful := [search for search in searches if not search.is_convincing]:
        return Verdict("unknown", f"No proof was found, and {_obstacle(doubtful[0])}.", assumes)
    if proof:
        return Verdict("proved", proof, assumes)
    count = sum(len(search.held) for search in searches)
    held = f"it held at all {count} instances tried" if count > 1 else "the two sides have the same value"
    return Verdict("tested", f"No proof was found, but {held}.", assumes)


def _refuted(search: Search, found: Counterexample, claim: Term, assumes: tuple[str, ...]) -> Verdict:
    values = explanation.values_of(found, claim)
    clause = found.clause
    if search.premises:
        clause = f"{' and '.join(map(plain, search.premises))} holds, but in {plain(search.claim)} {clause}"
    if mend := explanation.hint(search, found):
        clause += f"; it holds if {mend}"
    return Verdict(
        "refuted", f"At the counterexample, {clause}." if values else _sentence(clause), assumes, values
    )


def _without_instance(witness: Search, context: Context) -> Verdict:
    for obstacle in witness.obstacles:
        if isinstance(obstacle, Unmet) and obstacle.forced:
            raise DeriveError(f"the declarations contradict each other: it cannot be that {obstacle.wanted}")
    if why := explanation.impossibility(witness, context):
        return Verdict("refuted", f"The term {why}.")
    return Verdict("unknown", _sentence(_obstacle(witness)))


def _obstacle(search: Search) -> str:
    """What most often kept an instance from counting."""
    if search.obstacles and isinstance(search.obstacles[-1], LimitError):
        return str(search.obstacles[-1])
    ((commonest, _),) = Counter(map(_describe, search.obstacles)).most_common(1)
    return commonest


def _describe(obstacle: Exception) -> str:
    if isinstance(obstacle, Undefined):
        subject = "every term" if obstacle.term is None else plain(obstacle.term)
        return f"too few instances were found in which {subject} exists"
    return str(obstacle)


def _sentence(clause: str) -> str:
    return (
        f"{clause[0].upper()}{clause[1:]}."
        if clause.startswith(("the ", "a ", "no ", "too "))
        else f"{clause}."
    )
