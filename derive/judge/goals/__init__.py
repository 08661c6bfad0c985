"""From a goal and its model to the claim that a result answers it.

The engine is not trusted. It hands over a result, what it assumed, and a justification: terms that help the
proof. Each of those is tied to the goal by a claim of its own, and the closing remarks are written here.
"""

from collections.abc import Callable
from functools import partial

from derive.judge.goals import estimates, optima, values
from derive.judge.goals.obligations import Answer, Goal, Justification, Obligations
from derive.judge.verdict import Verdict

__all__ = ["Answer", "Goal", "Justification", "conclude"]

_OBLIGATIONS: dict[str, Callable[..., None]] = {
    "expand": partial(values.same_value, idle="Nothing was found here to multiply out."),
    "simplify": partial(values.same_value, idle="No simpler form was found."),
    **dict.fromkeys(["gradient", "jacobian", "hessian"], values.derivative),
    "prove": values.claim,
    "solve": values.solution,
    "minimize": partial(optima.optimum, word="minimum"),
    "maximize": partial(optima.optimum, word="maximum"),
    "log_likelihood": estimates.log_likelihood,
    "mle": partial(estimates.mode, with_prior=False),
    "map_estimate": partial(estimates.mode, with_prior=True),
    "posterior": estimates.posterior,
}


def conclude(goal: Goal, answer: Answer) -> tuple[Verdict, list[str]]:
    """The verdict on the claim that an answer meets its goal, and the closing remarks that it covers."""
    owed = Obligations(goal, answer)
    _OBLIGATIONS[goal.verb](owed, *goal.operands)
    return owed.verdict(), owed.notes
