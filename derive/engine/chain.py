"""A derivation as it is written: each line goes through the judge before it is kept."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from derive.engine.moves.expand_and_factor import TIDYING
from derive.engine.rewriting import Rule, moves
from derive.errors import DeriveError
from derive.judge import judge
from derive.judge.kernel.goals import Justification
from derive.judge.kernel.ranges import Condition
from derive.judge.verdict import weakest
from derive.operations import CLAIMS
from derive.printing.latex import plain
from derive.steps import OPENING, Kind, Step, Working
from derive.terms import Context, Term, conjunction, eq, head, links, make
from derive.terms.products import size

MOST_STEPS = 12  # in one run of rewriting
_ROUTINE = {words for rule in TIDYING for words in (rule.name, rule.reason)}


class State(NamedTuple):
    """A derivation so far. It never changes, so going back to it is free."""

    steps: tuple[Step, ...] = ()
    assumes: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    justification: Justification = Justification()


class Chain:
    """Holds the latest state. Each method is a move to the next."""

    def __init__(self, context: Context) -> None:
        self.context = context.copy()  # steps may declare and define symbols in it
        self.now = State()

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.now.steps

    @property
    def line(self) -> Term:
        """The latest expression or equation."""
        return self.steps[-1].expr

    def start(self, expr: Term, reason: str = "", left: Term | None = None) -> None:
        """Begin anew, from an expression, from an equation to be solved, or from `left = expr`."""
        if left is not None:
            self.record(expr, reason or OPENING, "equal", eq(left, expr), left)
        else:
            sides = [s for link in links(expr) for s in link.args[:2]] if head(expr) in CLAIMS else [expr]
            self.record(expr, reason or OPENING, "start", conjunction([eq(side, side) for side in sides]))

    def equal(self, expr: Term, reason: str) -> None:
        """The same value written another way; of a relation, the same value on each side."""
        if expr != self.line and head(expr) in CLAIMS:
            pairs = [eq(old, new) for old, new in zip(self.line.args, expr.args) if old != new]
            self.record(expr, reason, "equivalent", conjunction(pairs))
        elif expr != self.line:
            self.record(expr, reason, "equal", eq(self.line, expr))

    def constant(self, expr: Term, reason: str, *variables: Term) -> None:
        if expr != self.line:
            self.record(expr, reason, "constant", make("up_to_constant", self.line, expr, *variables))

    def proportional(self, expr: Term, reason: str, *variables: Term) -> None:
        if expr != self.line:
            self.record(expr, reason, "proportional", make("proportional", self.line, expr, *variables))

    def equivalent(self, equation: Term, reason: str) -> None:
        """An equation with the same solutions in `context.unknowns`."""
        if equation != self.line:
            self.record(equation, reason, "equivalent", make("iff", self.line, equation))

    def implied(self, equation: Term, reason: str) -> None:
        self.record(equation, reason, "implied", make("implies", self.line, equation))

    def state(self, claim: Term, reason: str) -> None:
        self.record(claim, reason, "statement", claim)

    def record(self, expr: Term, reason: str, kind: Kind, claim: Term, left: Term | None = None) -> None:
        """Add a line on the strength of this claim."""
        verdict = judge(claim, self.context)
        if not (verdict.holds or verdict.is_unrefuted):
            raise self.stuck(f"the line {plain(expr)} is {verdict}")
        self.keep(Step(expr, reason, verdict, kind, left))

    def keep(self, *steps: Step) -> None:
        assumes = dict.fromkeys([*self.now.assumes, *(p for step in steps for p in step.verdict.assumes)])
        self.now = self.now._replace(steps=self.steps + steps, assumes=tuple(assumes))

    def take_back(self, start: int = -1) -> tuple[Step, ...]:
        """Remove the steps from this one on, and return them."""
        taken, self.now = self.steps[start:], self.now._replace(steps=self.steps[:start])
        return taken

    def amend(self, **changes: Any) -> None:
        """Change how the last step is shown."""
        self.keep(replace(*self.take_back(), **changes))

    def justify(self, **changes: Any) -> None:
        """Tell the judge more of how the result answers the goal."""
        self.now = self.now._replace(justification=replace(self.now.justification, **changes))

    def follow(self, lines: Iterable[tuple[Term, str]], most: int = MOST_STEPS) -> None:
        """Add lines of equal value. Of too many, those that only await tidying become substeps first."""
        # One move made twice in a row is shown once.
        lines = [list(run)[-1] for _, run in groupby(lines, key=lambda line: line[1])]
        weights = [(following in _ROUTINE, size(expr)) for (expr, _), (_, following) in pairwise(lines)]
        shown = sorted(range(len(weights)), key=weights.__getitem__)[: most - 1]
        ends = [0, *sorted(at + 1 for at in shown), len(lines)]
        for first, end in pairwise(ends):
            with self.group():
                for expr, reason in lines[first:end]:
                    self.equal(expr, reason)

    def apply(self, rules: Sequence[Rule]) -> None:
        """Rewrite the line until no rule applies, with a step for each move."""
        self.follow(moves(self.line, rules, self.context))

    @contextmanager
    def group(self, reason: str = "") -> Iterator[None]:
        """Show the steps made inside as one, which keeps them as its substeps."""
        first = len(self.steps)
        yield
        inner = self.steps[first:]
        if len(inner) > 1:
            reasons = list(dict.fromkeys(step.reason for step in inner))
            reason = reason or "; ".join(reasons if len(reasons) < 3 else [reasons[0], "then simplify"])
            kind = next(
                (step.kind for step in inner if step.kind not in ("equal", "equivalent")), inner[0].kind
            )
            verdict = weakest(step.verdict for step in inner)
            self.keep(
                Step(inner[-1].expr, reason, verdict, kind, inner[0].left, substeps=self.take_back(first))
            )

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Take back all that is done inside if it ends in a DeriveError, which is raised again."""
        before = self.context.copy(), self.now
        try:
            yield
        except DeriveError:
            self.context, self.now = before
            raise

    def assume(self, condition: Condition, is_used: bool = True) -> None:
        """Let the result rest on a condition on what is known. Later steps may use it if `is_used`."""
        if is_used:
            condition.assume(self.context)
        self.now = self.now._replace(conditions=(*self.now.conditions, condition))

    def box(self) -> None:
        self.amend(boxed=True)

    def stuck(self, why: str) -> DeriveError:
        """The error to raise when the goal is out of reach."""
        return DeriveError(f"{why}\nThe derivation got as far as {plain(self.line)}" if self.steps else why)

    def finish(
        self, result: Term | None = None, name: Term | None = None, question: Term | None = None
    ) -> Working:
        """The derivation, with its last line boxed unless another is."""
        if not any(step.boxed for step in self.steps):
            self.box()
        result = self.line if result is None else result
        steps, assumes, conditions, how = self.now
        return Working(
            list(steps), result, self.context, name, question, list(assumes), list(conditions), how
        )
