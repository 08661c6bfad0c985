"""The verdict on the claim that a derivation's result answers its goal."""

from collections.abc import Iterator
from dataclasses import replace

from derive.judge.defaults import with_defaults
from derive.judge.judgement import is_met, judge
from derive.judge.kernel.goals import Answer, Goal, Obligations, owed_for
from derive.judge.kernel.goals.pieces import is_above
from derive.judge.kernel.ranges import Condition
from derive.judge.prover import prove
from derive.judge.refuter.existence import open_conditions
from derive.judge.verdict import Verdict, weakest
from derive.terms import ZERO, Context, Term, head


def conclude(goal: Goal, answer: Answer) -> tuple[Verdict, list[str]]:
    """The verdict, and the closing remarks that it covers."""
    owed = owed_for(goal, answer, prove)
    asked = [with_defaults(judge(claim, owed.context), claim, owed.context) for claim in owed.asked]
    verdict = weakest([*_verdicts(owed), *asked])
    written = (phrase for phrase in verdict.assumes if phrase not in owed.understood)
    assumes = dict.fromkeys([*owed.assumes, *map(str, answer.conditions), *written])
    reason = f"The result {owed.meaning}." if owed.meaning and verdict.status == "proved" else verdict.reason
    return replace(verdict, reason=reason, assumes=tuple(assumes)), owed.notes


def _verdicts(owed: Obligations, is_case: bool = False) -> Iterator[Verdict]:
    yield from owed.verdicts
    for claim in dict.fromkeys(owed.claims):
        verdict = _judged(claim, owed)
        needed = open_conditions([claim], owed.context).values() if is_case and verdict.assumes else ()
        met = {str(condition) for condition in needed if _is_met_in_case(condition, owed.context)}
        yield replace(verdict, assumes=tuple(phrase for phrase in verdict.assumes if phrase not in met))
    for term, granted, x in owed.exist:  # an assumption about an unknown would narrow the problem
        given = open_conditions([granted], owed.context)
        for key, condition in open_conditions([term], owed.context).items():
            if key in given or not owed.varies(condition.term, x):
                continue
            owed.understood.append(str(condition))
            if not is_met(condition, owed.context):
                yield Verdict("unknown", f"It was not shown that {condition}.")
    for part in owed.parts:
        yield from _verdicts(part, is_case or bool(owed.justification.cases))
        owed.understood += part.understood


def _is_met_in_case(condition: Condition, context: Context) -> bool:
    """Where ‖z‖ > r, dividing by ‖z‖ assumes nothing."""
    is_sign = not condition.term.is_Matrix and condition.name in ("invertible", "positive", "nonnegative")
    return is_sign and is_above(condition.term, ZERO, context, prove, strictly=True)


def _judged(claim: Term, owed: Obligations) -> Verdict:
    """An assumed equation can lead the search for a proof astray where it is not needed."""
    if equations := [term for term, _ in owed.answer.conditions if head(term) == "eq"]:
        lean = replace(
            owed.context.copy(), hypotheses=[h for h in owed.context.hypotheses if h not in equations]
        )
        if (verdict := judge(claim, lean, searches_on=False)).status == "proved":
            return verdict
    return judge(claim, owed.context)
