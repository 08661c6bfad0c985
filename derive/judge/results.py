"""The verdict on the claim that a derivation's result answers its goal."""

from dataclasses import replace

from derive.judge.defaults import with_defaults
from derive.judge.judgement import judge
from derive.judge.kernel.goals import Answer, Goal, Obligations, owed_for
from derive.judge.prover import prove
from derive.judge.verdict import Verdict, weakest
from derive.terms import Term, head


def conclude(goal: Goal, answer: Answer) -> tuple[Verdict, list[str]]:
    """The verdict, and the closing remarks that it covers."""
    owed = owed_for(goal, answer, prove)
    asked = [with_defaults(judge(claim, owed.context), claim, owed.context) for claim in owed.asked]
    verdict = weakest([*(_judged(claim, owed) for claim in owed.claims), *owed.verdicts, *asked])
    written = (phrase for phrase in verdict.assumes if phrase not in owed.understood)
    assumes = dict.fromkeys([*owed.assumes, *map(str, answer.conditions), *written])
    reason = f"The result {owed.meaning}." if owed.meaning and verdict.status == "proved" else verdict.reason
    return replace(verdict, reason=reason, assumes=tuple(assumes)), owed.notes


def _judged(claim: Term, owed: Obligations) -> Verdict:
    """An assumed equation can lead the search for a proof astray where it is not needed."""
    if equations := [term for term, _ in owed.answer.conditions if head(term) == "eq"]:
        lean = replace(
            owed.context.copy(), hypotheses=[h for h in owed.context.hypotheses if h not in equations]
        )
        if (verdict := judge(claim, lean, searches_on=False)).status == "proved":
            return verdict
    return judge(claim, owed.context)
