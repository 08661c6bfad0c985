"""From a goal and its model to the claim that a result answers it.

The engine is not trusted. It hands over a result, what it assumed, and a justification: terms that help the
proof. Each of those is tied to the goal by a claim of its own, and the closing remarks are written here.
"""

from collections.abc import Callable
from functools import partial

from derive.judge.kernel.conditioning import Prove
from derive.judge.kernel.goals import distributions, estimates, optima, values
from derive.judge.kernel.goals.obligations import Answer, Goal, Justification, Obligations

__all__ = ["Answer", "Goal", "Justification", "Obligations", "owed_for"]

_OBLIGATIONS: dict[str, Callable[..., None]] = {
    "expand": partial(values.same_value, idle="Nothing was found here to multiply out."),
    "simplify": partial(values.same_value, idle="No simpler form was found."),
    **dict.fromkeys(["gradient", "jacobian", "hessian"], values.derivative),
    "prove": values.claim,
    "solve": values.solution,
    "minimize": partial(optima.optimum, word="minimum"),
    "maximize": partial(optima.optimum, word="maximum"),
    "dual": optima.dual,
    "complete_square": values.square,
    "log_likelihood": estimates.log_likelihood,
    "mle": partial(estimates.mode, with_prior=False),
    "map_estimate": partial(estimates.mode, with_prior=True),
    "posterior": estimates.posterior,
    "distribution": distributions.distribution,
}


def owed_for(goal: Goal, answer: Answer, prove: Prove) -> Obligations:
    """The claims that must hold for an answer to meet its goal, and the closing remarks that they cover."""
    owed = Obligations(goal, answer, prove)
    _OBLIGATIONS[goal.verb](owed, *goal.operands)
    return owed
