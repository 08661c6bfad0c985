"""Judging each link of an answer: is it true, or does it at least follow from an earlier slip?"""

from collections.abc import Iterator
from contextlib import suppress

from derive import terms
from derive.errors import DeriveError, ShapeError
from derive.grading.chains import Chain, Link, without_constant
from derive.grading.task import Task
from derive.judge import Verdict, judge
from derive.reader import Node, interpret, links
from derive.terms import CLAIMS, DERIVATIVES, Context, Term, eq, free_symbols, head, make, subterms

# A link with one of these states an identity, though it may also hold as an equation in the unknown.
_SUBJECTS = DERIVATIVES | {"call", "density"}


def verdict_of(error: DeriveError) -> Verdict:
    reason = f"{error.cause[0].upper()}{error.cause[1:]}."
    return Verdict("refuted" if isinstance(error, ShapeError) else "unknown", reason)


def decide(claim: Term, task: Task, *granted: Term) -> Verdict:
    """The judge's verdict, with only the assumptions of the question and its reference."""
    try:
        return judge(claim, task.context, [task.reference, *granted])
    except DeriveError as error:
        return verdict_of(error)


def _solution_in(equation: Term, task: Task) -> Term:
    """The e of `w = e`, or None."""
    pairs = (equation.args, equation.args[::-1]) if head(equation) == "eq" else ()
    return next(
        (e for w, e in pairs if w == task.unknown and free_symbols(w)[0] not in free_symbols(e)), None
    )


def solves(value: Term, task: Task) -> Verdict:
    """Whether a value of the unknown is the solution, or one of a family of solutions."""
    if task.is_family and head(value) in ("argmin", "argmax"):
        return decide(eq(value, task.question), task)
    if task.is_family:
        return decide(terms.substitute(task.condition, {task.unknown: value}), task)
    if (solution := _solution_in(task.condition, task)) is not None:
        return decide(eq(value, solution), task)
    return decide(make("iff", eq(task.unknown, value), task.condition), task)


def _is_equation(link: Link, task: Task, after_identity: bool) -> bool:
    """Whether a link is about the unknown. `∇L = 2 ∇L` is true at the solution, but it is not meant so."""
    if task.condition is None or link.error or head(link.term) != head(links(task.condition)[0]):
        return False
    about = set(task.context.unknowns)
    if about and about.isdisjoint(free_symbols(task.context.unfold(link.term))):
        return False
    is_identity = after_identity or any(head(part) in _SUBJECTS for part in subterms(link.written))
    return any(map(terms.is_zero, link.sides)) or task.unknown in link.sides or not is_identity


def _verdict(link: Link, task: Task) -> Verdict:
    if link.error:
        return verdict_of(link.error)
    if link.is_equation and (value := _solution_in(link.term, task)) is not None:
        return solves(value, task)
    if link.is_equation:
        verdict = decide(make("implies", task.condition, link.term), task)
        return (decide(link.term, task) or verdict) if verdict.status == "unknown" else verdict
    verdict = decide(link.term, task) if head(link.term) in CLAIMS else link.verdict
    if task.is_family and not verdict and set(free_symbols(link.term)) - {*task.context.symbols.values()}:
        return Verdict("unknown", "This is not true of every vector, but it may be a condition on yours.")
    return verdict


def judge_links(chains: list[Chain], task: Task) -> None:
    """Give each link its status and its verdict."""
    believed: dict[Term, Term] = {}  # the wrong value that the student found for a term
    premise = None  # the latest equation that came of a slip

    def as_believed(term: Term) -> Term:
        return believed[term] if term in believed else terms.map_args(term, as_believed)

    for chain in chains:
        has_slipped = False
        for before, link in zip([None, *chain.links], chain.links):
            link.is_equation = _is_equation(link, task, before is not None and not before.is_equation)
            link.verdict = _verdict(link, task)
            if link.verdict.status == "unknown" or (link.verdict and not has_slipped):
                link.status = "right" if link.verdict else "unknown"
                continue
            link.status, has_slipped = "follows" if link.verdict else "wrong", True
            if link.error or chain.links[0].error:
                continue
            excuses = [as_believed(link.term)] if as_believed(link.term) != link.term else []
            excuses += (
                [make("implies", premise, link.term)] if link.is_equation and premise is not None else []
            )
            if any(decide(claim, task, claim) for claim in excuses):
                link.status = "follows"
            subject, value = chain.links[0].sides[0], link.sides[-1]
            if link.is_equation:
                premise = link.term
            elif head(link.term) == "eq":
                believed[subject] = value
                if any(head(part) in DERIVATIVES for part in subterms(subject)):
                    premise = eq(value, terms.zero(terms.shape(value)))


def suspects(link: Link, task: Task, scope: Context) -> Iterator[tuple[Node, Term]]:
    """The formulas of a wrong link that may hold its mistake, each with what it should equal."""
    tree = link.tree
    if tree.kind != "chain":
        yield without_constant(tree), task.reference
        return
    if task.condition is not None and (link.error or (link.is_equation and task.unknown not in link.sides)):
        yield tree, task.condition
    for side, other in (tree.args[::-1], tree.args):
        with suppress(DeriveError):
            right = interpret(without_constant(other), scope)
            solution = _solution_in(task.condition, task) if right == task.unknown else right
            yield without_constant(side), task.reference if solution is None else solution
