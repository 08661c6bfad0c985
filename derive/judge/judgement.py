"""A verdict on a claim, from the refuter and the prover together."""

from collections import Counter
from collections.abc import Sequence

from derive.errors import LimitError
from derive.judge import prover
from derive.judge.refutation import explanation
from derive.judge.refutation.conditions import open_conditions, written_conditions
from derive.judge.refutation.contradictions import contradiction, reject_contradictions
from derive.judge.refutation.inventory import LARGE_SIZE
from derive.judge.refutation.numbers import Undefined
from derive.judge.refutation.requirements import Unmet
from derive.judge.refutation.search import FIRST, PLANS, Counterexample, Question, Search, cases
from derive.judge.verdict import Verdict
from derive.terms import Context, Term, head
from derive.terms.printer import latex, plain


def judge(claim: Term, context: Context, granted: Sequence[Term] | None = None) -> Verdict:
    """Whether a claim holds wherever the declarations do.

    The inverses, logarithms and roots that the claim writes are taken to exist. With `granted`, only those
    in the granted terms are, and the claim is refuted where one of its own does not.
    """
    reject_contradictions(context)
    whole = context.unfold(claim)
    parts, needed = list(cases(whole)), open_conditions([whole], context)
    if granted is None:
        assumed, existing, must_exist = needed, (whole,) * (bool(needed) and len(parts) > 1), False
    else:
        existing = tuple(term for term in map(context.unfold, granted) if written_conditions([term]))
        assumed = open_conditions(existing, context)
        must_exist = not written_conditions(existing).keys() >= set(needed)
    assumes = tuple(dict.fromkeys(map(str, assumed)))
    searches = [Search(Question(context, *part, existing, must_exist)) for part in parts]

    for search in searches:
        if found := search.run_first():
            return _refuted(searches, search, found, whole, assumes)
    if not any(search.held for search in searches):  # nothing may hold vacuously
        witness = Search(Question(context, granted=(whole, *existing)))
        witness.run(FIRST + PLANS, enough=1)
        if not witness.held and not _is_only_large(witness, needed):
            forced = [o.requirement for o in witness.obstacles if isinstance(o, Unmet) and o.forced]
            if len(forced) == len(witness.obstacles):
                raise contradiction(forced[:1])
            why = explanation.impossibility(witness)
            return Verdict("refuted", why) if why else Verdict("unknown", _sentence(_obstacle(witness)))

    proof = prover.prove(claim, context)
    if proof and not must_exist:
        return Verdict("proved", proof, assumes)
    for search in searches:
        if found := search.run_all():
            return _refuted(searches, search, found, whole, assumes)
    lacking = "The terms were not proved to exist" if proof else "No proof was found"
    if doubtful := [search for search in searches if not search.is_convincing]:
        return Verdict("unknown", f"{lacking}, and {_obstacle(doubtful[0])}.", assumes)
    skipped = [
        o.term
        for search in searches
        for o in search.obstacles
        if isinstance(o, Undefined) and o.term is not None
    ]
    optimisers = dict.fromkeys(term for term in skipped if head(term) in ("argmin", "argmax"))
    assumes += tuple(f"${latex(term)}$ is a single point" for term in optimisers)
    count = sum(len(search.held) for search in searches)
    evidence = f"it held at all {count} instances tried" if count > 1 else "it held when evaluated"
    return Verdict("tested", f"{lacking}, but {evidence}.", assumes)


def _refuted(
    searches: list[Search], failed: Search, found: Counterexample, claim: Term, assumes: tuple[str, ...]
) -> Verdict:
    question, clause, values = failed.question, found.clause, explanation.values_of(found.trial, claim)
    if question.premises:
        clause = (
            f"{' and '.join(map(plain, question.premises))} holds but {plain(question.claim)} fails: {clause}"
        )
    if mend := explanation.hint(searches, failed, found.trial):
        clause += f"; it holds if {mend}"
    return Verdict(
        "refuted", _sentence(f"at the counterexample, {clause}" if values else clause), assumes, values
    )


def _is_only_large(witness: Search, needed: Sequence[object]) -> bool:
    """Whether instances plainly exist, and are just too large to draw."""
    inventory = witness.inventory
    return (
        _reached_limit(witness) and inventory.largest > LARGE_SIZE and not (needed or inventory.requirements)
    )


def _reached_limit(search: Search) -> bool:
    return any(isinstance(obstacle, LimitError) for obstacle in search.obstacles[-1:])


def _obstacle(search: Search) -> str:
    """What most often kept an instance from counting."""
    if _reached_limit(search):
        return str(search.obstacles[-1])
    ((commonest, _),) = Counter(map(_describe, search.obstacles)).most_common(1)
    return commonest


def _describe(obstacle: Exception) -> str:
    if isinstance(obstacle, Undefined):
        subject = "every term" if obstacle.term is None else plain(obstacle.term)
        return f"too few instances were found in which {subject} exists"
    return str(obstacle)


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
