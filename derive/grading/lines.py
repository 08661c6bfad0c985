"""Judging each link of an answer: is it true, or does it at least follow from an earlier slip?"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from derive import terms
from derive.errors import DeriveError, ShapeError
from derive.grading.chains import Chain, Link, without_constant
from derive.grading.diagnosis import Mend, diagnose
from derive.grading.task import Task
from derive.judge import Verdict, judge
from derive.reader import Node, interpret, links
from derive.terms import DERIVATIVES, Context, Term, eq, head, make, subterms

Status = Literal["right", "wrong", "follows", "unknown"]
# A link with one of these states an identity, though it may also hold as an equation in the unknown.
_SUBJECTS = DERIVATIVES | {"call", "density"}


@dataclass
class Line:
    link: Link
    status: Status
    verdict: Verdict
    task: Task
    scope: Context
    suspects: list[tuple[Node, Term]] = field(default_factory=list)  # a formula, and what it should equal

    @cached_property
    def mistake(self) -> Mend | None:
        """Searched for only on demand, since it costs more than the verdict."""
        suspects = self.suspects if self.status == "wrong" else []
        mends = (diagnose(tree, right, self.scope, self.task.constant_in) for tree, right in suspects)
        return next(filter(None, mends), None)


def verdict_of(error: DeriveError) -> Verdict:
    status = "refuted" if isinstance(error, ShapeError) else "unknown"
    return Verdict(status, f"{error.cause[0].upper()}{error.cause[1:]}.")


def decide(claim: Term, task: Task, *granted: Term) -> Verdict:
    """The judge's verdict, with only the assumptions of the question and its reference."""
    try:
        return judge(claim, task.context, [task.reference, *granted])
    except DeriveError as error:
        return verdict_of(error)


def solution_in(equation: Term, task: Task) -> Term | None:
    """The e of `w = e`."""
    for unknown, value in (equation.args, equation.args[::-1]) if head(equation) == "eq" else ():
        if unknown == task.unknown and not terms.depends_on(value, task.context.unknowns[0]):
            return value
    return None


def is_equation(link: Link, task: Task, after_identity: bool) -> bool:
    """Whether a link is about the unknown. `∇L = 2 ∇L` is true at the solution, but it is not meant so."""
    claim = link.term
    if task.condition is None or claim is None or head(claim) != head(links(task.condition)[0]):
        return False
    about = task.context.unknowns
    if about and set(about).isdisjoint(terms.free_symbols(task.context.unfold(claim))):
        return False
    is_identity = after_identity or any(head(part) in _SUBJECTS for part in subterms(link.written))
    return any(map(terms.is_zero, link.sides)) or task.unknown in link.sides or not is_identity


class Marker:
    def __init__(self, task: Task, scope: Context) -> None:
        self.task, self.scope = task, scope
        self.believed: dict[Term, Term] = {}  # the wrong value that the student found for a term
        self.premise: Term | None = None  # the latest equation that came of a slip

    def lines(self, chain: Chain) -> list[Line]:
        found: list[Line] = []
        for link in chain.links:
            link.is_equation = is_equation(link, self.task, bool(found) and not found[-1].link.is_equation)
            line = self.line(link)
            if line.status == "right" and any(earlier.status in ("wrong", "follows") for earlier in found):
                line.status = "follows"
            found.append(line)
            if line.status in ("wrong", "follows") and link.term is not None:
                self.believe(chain.links[0], link)
        return found

    def believe(self, first: Link, link: Link) -> None:
        subject, value = first.sides[0], link.sides[-1]
        if link.is_equation:
            self.premise = link.term
        elif head(link.term) == "eq" and first.term is not None:
            self.believed[subject] = value
            if any(head(part) in DERIVATIVES for part in subterms(subject)):
                self.premise = eq(value, terms.zero(terms.shape(value)))

    def line(self, link: Link) -> Line:
        verdict = self.verdict(link)
        status: Status = "right" if verdict else "wrong" if verdict.status == "refuted" else "unknown"
        if status == "wrong" and link.term is not None and self.follows(link):
            status = "follows"
        return Line(
            link, status, verdict, self.task, self.scope, self.suspects(link) if status == "wrong" else []
        )

    def verdict(self, link: Link) -> Verdict:
        task, claim = self.task, link.term
        if link.error:
            return verdict_of(link.error)
        if head(claim) not in terms.CLAIMS:
            return Verdict("proved", "This only names a value.")
        if not link.is_equation:
            return decide(claim, task)
        if (value := solution_in(claim, task)) is not None:
            return solves(value, task)
        verdict = decide(make("implies", task.condition, claim), task)
        return (decide(claim, task) or verdict) if verdict.status == "unknown" else verdict

    def follows(self, link: Link) -> bool:
        def as_believed(term: Term) -> Term:
            return self.believed[term] if term in self.believed else terms.map_args(term, as_believed)

        claims = [as_believed(link.term)] if as_believed(link.term) != link.term else []
        if link.is_equation and self.premise is not None:
            claims.append(make("implies", self.premise, link.term))
        return any(decide(claim, self.task, claim) for claim in claims)

    def suspects(self, link: Link) -> list[tuple[Node, Term]]:
        task, tree, found = self.task, link.tree, []
        if tree.kind != "chain":
            return [(tree, task.reference)]
        for side, other in (tree.args[::-1], tree.args):
            with suppress(DeriveError):
                right = interpret(without_constant(other), self.scope)
                is_solved = right == task.unknown and head(task.reference) not in terms.CLAIMS
                found.append((without_constant(side), task.reference if is_solved else right))
        if task.condition is not None and (link.is_equation or link.error):
            found.insert(
                len(found) * (link.error is not None or task.unknown in link.sides), (tree, task.condition)
            )
        return found


def solves(value: Term, task: Task) -> Verdict:
    """Whether a value of the unknown is the solution, or one of the solutions."""
    if task.is_family and head(value) in ("argmin", "argmax") and value == task.question:
        return Verdict("proved", "This is the question.")
    if task.is_family:
        return decide(terms.substitute(task.condition, {task.unknown: value}), task)
    solution = solution_in(task.condition, task)
    if solution is None:
        return decide(make("iff", eq(task.unknown, value), task.condition), task)
    return decide(eq(value, solution), task)
