"""Equations that follow from the one before."""

import re
from dataclasses import replace

from derive.documents.definitions import subject_of
from derive.documents.failing_steps import FailingStep, Outcome
from derive.documents.memory import Memory, Premise
from derive.documents.passages import Passage
from derive.documents.written_steps import WrittenStep
from derive.reader import Node
from derive.working import cues
from derive.working.tree_tools import is_calculus, is_zero, name, renamed, symbols

_ESTIMATE = re.compile(r"_hat.*|\^\*|_(?:MLE|MAP|ML|LS|OLS|\*)$")
_USUAL_UNKNOWNS = ("beta", "w", "theta", "mu", "W", "B", "alpha", "c", "x", "v", "b", "p", "lambda", "sigma")
_FEWEST_SHARED = 4  # symbols, for two equations to be about the same thing with no words to say so
_NEAR = 8  # pieces of prose and inline maths between two displays


def consequence(equation: Node, passage: Passage, memory: Memory) -> Outcome | None:
    """The outcome for an equation as a consequence of one of the last two, if it is or is meant to be one."""
    chain, latest = passage.chain, memory.equations[:-3:-1]
    is_short = passage.is_inline and len(set(symbols(equation))) < _FEWEST_SHARED
    if not chain.connective and (is_short or any(side.kind == "call" for side in equation.args)):
        return None
    steps = [_implication(earlier, equation, passage, memory) for earlier in latest]
    for earlier, step in zip(latest, steps):
        if step and (verdict := step.support()):
            return Outcome(replace(verdict, reason=f"It follows from line {earlier.line}. {verdict.reason}"))
    if latest and chain.connective and not steps[0] and equation.args[0].text in symbols(latest[0].tree):
        # A family of solutions has free symbols of its own, and is checked by putting it in.
        verdict = WrittenStep(
            Node("logic", (equation, latest[0].tree), r"\implies"), passage, memory, (equation.args[0].text,)
        ).support()
        if verdict:
            return Outcome(replace(verdict, reason=f"It solves line {latest[0].line}. {verdict.reason}"))
    if not steps or not steps[0]:
        return None
    source = latest[0].passage
    is_next = source.chain.piece is chain.piece or (
        cues.derives(passage.statement) and passage.place - source.place <= _NEAR
    )
    if chain.connective or (is_next and not passage.is_inline and len(set(symbols(equation))) > 1):
        return FailingStep(steps[0], (1, 0), rival=None if chain.connective else latest[0].tree).outcome()
    if cues.is_hypothetical(passage.statement):
        return None
    before, after = (set(symbols(part)) for part in steps[0].claim.args)
    if before == after and len(after) >= _FEWEST_SHARED and passage.place - source.place <= _NEAR:
        outcome = FailingStep(steps[0], rival=latest[0].tree, needs_mend=True).outcome()
        return outcome if outcome.is_refuted else None
    return None


def _implication(earlier: Premise, equation: Node, passage: Passage, memory: Memory) -> WrittenStep | None:
    arrow = passage.chain.connective
    if earlier.passage.section is not passage.section or (earlier.is_definition and not arrow):
        return None
    known = {*symbols(earlier.tree), *symbols(memory.unfolded(earlier.tree, passage))}
    # An equation in w is solved by an estimate of w.
    written = symbols(equation)
    plain = {text: _ESTIMATE.sub("", text) for text in written if text not in known}
    equation = renamed(
        equation, {old: name(new) for old, new in plain.items() if new in known - set(written)}
    )
    if subject_of(equation.args[0]) and not known.issuperset(symbols(equation.args[0])):
        return None
    new = (text for text in symbols(equation) if text not in known and not memory.definitions.of(name(text)))
    if not all(map(passage.lexicon.is_stray, new)):
        return None
    alone = [symbols(side)[0] for side in equation.args if len(symbols(side)) == 1]
    usual = [text for text in _USUAL_UNKNOWNS if text in symbols(equation)]
    unknowns = tuple(
        alone[:1] or dict.fromkeys(text for text in written if _ESTIMATE.search(text)) or usual[:1]
    )
    if not arrow and (not unknowns or (is_calculus(equation) and not is_zero(equation.args[1]))):
        return None
    sign = arrow if arrow and earlier is memory.equations[-1] else r"\implies"
    kept = frozenset(text + font for text in unknowns for font in ("", "/bold"))
    return WrittenStep(Node("logic", (earlier.tree, equation), sign), passage, memory, unknowns, kept)
