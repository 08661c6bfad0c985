"""A goal, an answer to it, and the claims that must hold for the one to meet the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from derive.judge.kernel.conditioning import Prove
from derive.judge.kernel.ranges import Condition, at_value
from derive.judge.verdict import Verdict
from derive.terms import ZERO, Context, Term, depends_on, eq, free_symbols, make, shape, zero


class Goal(NamedTuple):
    verb: str  # the name of its Python call
    operands: Sequence[Term]
    context: Context
    constraints: Sequence[Term] = ()


@dataclass(frozen=True)
class Justification:
    """What kind of answer a result is, and the terms on the way to it."""

    form: Literal["value", "problem", "stationary", "newton"] = "value"
    loss: Term | None = None  # a function whose minimisers are the goal's optimisers
    point: Term | None = None  # the optimiser, if the result is another form of it
    penalties: Sequence[tuple[Term, Term]] = ()  # ν and h, for each constraint h = 0
    slope: Term | None = None  # of the loss, for Newton's step
    curvature: Term | None = None
    lemmas: tuple[Term, ...] = ()  # terms that are positive, which the judge uses once it has proved so
    differentials: Sequence[Term] = ()  # forms of df, each equal to the one before
    is_convex: bool = False
    is_extreme: bool = False  # whether the optimum is at an end of the spectrum
    family: tuple[Term, Term] | None = None  # all solutions, and the symbol that is free in them


class Answer(NamedTuple):
    result: Term
    justification: Justification
    conditions: Sequence[Condition]
    context: Context  # the engine's, for the symbols that it introduced


class Obligations:
    def __init__(self, goal: Goal, answer: Answer, prove: Prove) -> None:
        self.prove = prove
        self.goal, self.answer, self.context = goal, answer, goal.context
        self.result, self.justification = answer.result, answer.justification
        self.claims: list[Term] = []
        self.asked: list[Term] = []  # claims that the user could have put, which rest on the defaults
        self.verdicts: list[Verdict] = []  # on what is no claim
        self.meaning = ""  # what the claims say of the result
        self.assumes: list[str] = []
        self.understood: list[str] = []  # what the model says of the unknown, which is no assumption
        self.notes: list[str] = []

    def work_in(self, context: Context, unknown: Term | None = None) -> None:
        """Take this context, with the engine's own symbols and its conditions on what is known."""
        self.context, theirs = context.copy(), self.answer.context
        for new in (symbol for name, symbol in theirs.symbols.items() if name not in context.symbols):
            self.context.declare(new, *theirs.declared(new))
            if definition := theirs.definitions.get(new):
                self.context.define(new, definition.body, definition.parameters)
        for condition in self.answer.conditions:
            self.require(
                unknown is not None and not self.varies(condition.term, unknown), "assumes its result"
            )
            condition.assume(self.context)
        for term in self.justification.lemmas:
            if self.prove(make("gt", term, ZERO), self.context):
                self.context.declare(term, "positive")
        if unknown is not None:
            self.context.unknowns = free_symbols(unknown)[:1]

    def varies(self, term: Term, x: Term) -> bool:
        return depends_on(self.context.unfold(term), free_symbols(x)[0])

    def is_new(self, symbol: Term) -> bool:
        return symbol.name not in self.goal.context.symbols

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            self.verdicts.append(Verdict("refuted", f"The derivation {fault}."))

    def meet(self, condition: Condition) -> None:
        if condition.is_known(self.context):
            return
        if condition.claim is None:
            self.verdicts.append(Verdict("unknown", f"It was not shown that {condition}."))
        else:
            self.claims.append(condition.claim)

    def in_range(self, limits: list[Condition], x: Term, value: Term) -> None:
        self.require(not self.varies(value, x), "leaves the unknown in its result")
        for condition in at_value(limits, x, value):
            self.meet(condition)


def vanishes(term: Term) -> Term:
    return eq(term, zero(shape(term)))
