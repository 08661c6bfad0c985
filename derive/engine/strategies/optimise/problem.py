"""An optimisation problem as the strategies share it, and the lines with which each of them ends."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from derive.engine.chain import Chain
from derive.engine.strategies.differentiate.variable import Variable
from derive.engine.strategies.optimise.second_order import Sense
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.judge import Verdict
from derive.judge.kernel.goals import Answer, Goal
from derive.judge.kernel.ranges import Condition, parts_of
from derive.judge.results import conclude
from derive.steps import Step
from derive.terms import ONE, Context, Term, add, mul, summands
from derive.terms.products import product

MOST_STEPS = 20


class Problem(NamedTuple):
    f: Term
    x: Term  # one unknown, or a tuple of them
    name: Term  # what the optimiser is called
    sense: Sense
    constraints: Sequence[Term] = ()
    modelled: Sequence[Condition] = ()  # the part of the range that only the models set
    multipliers: Sequence[Term] = ()  # if the user has named them

    @property
    def loss(self) -> Term:
        """What is minimised."""
        if self.sense.sign is ONE:
            return self.f
        return add(*(product(self.sense.sign, part) for part in summands(self.f)))


class Unknowns(Variable):
    """One unknown or several. A term moves if it moves with any of them."""

    def __init__(self, term: Term, context: Context) -> None:
        super().__init__(term, context)
        self.each = [Variable(part, context) for part in parts_of(term)]

    def moves(self, term: Term) -> bool:
        return any(x.moves(term) for x in self.each)

    def is_affine(self, term: Term) -> bool:
        return term in parts_of(self.term) or super().is_affine(term)


def proof_of(chain: Chain, problem: Problem, result: Term, given: Context) -> Verdict:
    """The judge's verdict that a candidate, with the chain's justification, is the optimum. Else raise."""
    goal = Goal("minimize", [mul(problem.sense.sign, problem.f), problem.x], given, problem.constraints)
    verdict, _ = conclude(goal, Answer(result, chain.now.justification, chain.now.conditions, chain.context))
    if verdict.status != "proved":
        raise NoClosedForm(
            f"the candidate was not proved to be the {problem.sense.optimum}: {verdict.reason}"
        )
    return verdict


def condense(chain: Chain) -> None:
    """Bring a long derivation down to a page, by making the moves of its longest chains into substeps."""
    for openings in ("equal", "equivalent"), ("equal", "equivalent", "start"):
        while len(chain.steps) > MOST_STEPS and len(run := max(_runs(chain.steps, openings), key=len)) > 1:
            rest, merged = chain.take_back(run[-1] + 1), chain.take_back(run[0])
            with chain.group():
                chain.keep(*merged)
            chain.keep(*rest)


def _runs(steps: Sequence[Step], openings: Sequence[str]) -> list[list[int]]:
    """The places of the steps, grouped where each goes on from the one before."""
    runs = [[0]]
    for at, (before, step) in enumerate(pairwise(steps), 1):
        goes_on = step.left is None and step.kind in ("equal", "equivalent")
        if goes_on and before.kind in openings and not (step.boxed or before.boxed):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs
