"""A verdict on a claim, from the refuter and the prover together."""

from collections import Counter
from collections.abc import Sequence

from derive.errors import LimitError
from derive.judge import prover
from derive.judge.refutation import explanation
from derive.judge.refutation.conditions import has_conditions, open_conditions
from derive.judge.refutation.contradictions import contradiction, reject_contradictions
from derive.judge.refutation.inventory import LARGE_SIZE
from derive.judge.refutation.numbers import Undefined
from derive.judge.refutation.requirements import Unmet
from derive.judge.refutation.search import FIRST, PLANS, Counterexample, Question, Search, cases
from derive.judge.refutation.setting import OPTIMISERS
from derive.judge.verdict import Verdict, sentence
from derive.terms import Context, Term, head
from derive.terms.printer import latex, plain


def judge(claim: Term, context: Context, granted: Sequence[Term] | None = None) -> Verdict:
    """Whether a claim holds wherever the declarations do.

    The inverses, logarithms and roots that the claim writes are taken to exist. With `granted`, only those
    in the granted terms are, and the claim is refuted where one of its own does not.
    """
    if context.hypotheses:
        reject_contradictions(context)
    whole = context.unfold(claim)
    parts, needed = list(cases(whole)), open_conditions([whole], context)
    if granted is None:
        assumed, existing, must_exist = needed, (whole,) * (bool(needed) and len(parts) > 1), False
    else:
        existing = tuple(term for term in map(context.unfold, granted) if has_conditions(term))
        assumed = open_conditions(existing, context)
        must_exist = not needed.keys() <= assumed.keys()
    assumes = tuple(dict.fromkeys(map(str, assumed.values())))
    searches = [Search(Question(context, *part, existing, must_exist)) for part in parts]
    hinted = searches if granted is None else []  # marking names the mistake by its own search

    for search in searches:
        if found := search.run_first():
            return _refuted(hinted, search, found, whole, assumes)
    if not any(search.held for search in searches):
        witness = Search(Question(context, granted=(whole, *existing)))
        if (verdict := _without_instance(witness, bool(needed))) is not None:
            return verdict
    proof = prover.prove(claim, context)
    if proof and not must_exist:
        return Verdict("proved", proof, assumes)
    for search in searches:
        if found := search.run_all():
            return _refuted(hinted, search, found, whole, assumes)
    return _unproved(
        searches, "The terms were not proved to exist" if proof else "No proof was found", assumes
    )


def _without_instance(witness: Search, assumes_anything: bool) -> Verdict | None:
    """The verdict if no instance exists or none is found, so that nothing holds vacuously."""
    witness.run(FIRST + PLANS, enough=1)
    is_only_large = _reached_limit(witness) and witness.inventory.largest > LARGE_SIZE
    if witness.held or (is_only_large and not assumes_anything and not witness.inventory.requirements):
        return None
    reject_contradictions(witness.question.context)
    forced = [o.requirement for o in witness.obstacles if isinstance(o, Unmet) and o.forced]
    if len(forced) == len(witness.obstacles):
        raise contradiction(forced[:1])
    why = explanation.impossibility(witness)
    return Verdict("refuted", why) if why else Verdict("unknown", sentence(_obstacle(witness)))


def _unproved(searches: list[Search], lack: str, assumes: tuple[str, ...]) -> Verdict:
    for search in searches:
        if not search.is_convincing:
            return Verdict("unknown", f"{lack}, and {_obstacle(search)}.", assumes)
    skipped = dict.fromkeys(term for search in searches for term in search.undefined)
    assumes += tuple(f"${latex(term)}$ is a single point" for term in skipped if head(term) in OPTIMISERS)
    count = sum(len(search.held) for search in searches)
    evidence = f"it held at all {count} instances tried" if count > 1 else "it held when evaluated"
    return Verdict("tested", f"{lack}, but {evidence}.", assumes)


def _refuted(
    searches: list[Search], failed: Search, found: Counterexample, claim: Term, assumes: tuple[str, ...]
) -> Verdict:
    clause, values = found.clause, explanation.values_of(found.trial, claim)
    if premises := " and ".join(map(plain, failed.question.premises)):
        clause = f"{premises} holds but {plain(failed.question.claim)} fails: {clause}"
    if searches and (mend := explanation.hint(searches, failed, found.trial)):
        clause += f"; it holds if {mend}"
    reason = sentence(f"at the counterexample, {clause}" if values else clause)
    return Verdict("refuted", reason, assumes, values)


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
