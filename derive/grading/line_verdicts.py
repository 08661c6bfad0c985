"""Judging each link of an answer: is it true, or does it at least follow from an earlier slip?"""

from collections.abc import Iterator
from contextlib import suppress

from derive import terms
from derive.errors import DeriveError
from derive.grading.parsed_answer import Link, LinkChain, without_constant
from derive.grading.task import Task
from derive.judge import Verdict, judge, verdict_of
from derive.judge.kernel.ranges import assignment, at_value, declared_range, symbols_of
from derive.operations import CLAIMS, DERIVATIVES, OPTIMISERS, SELECTIONS
from derive.reader import Node, interpret
from derive.terms import Context, Term, contains, eq, free_symbols, head, links, make


def decide(claim: Term, task: Task, *granted: Term) -> Verdict:
    """The judge's verdict, with only the assumptions of the question and its reference."""
    try:
        return judge(claim, task.context, [task.reference, *granted])
    except DeriveError as error:
        return verdict_of(error)


def _solution_in(equation: Term, task: Task) -> Term:
    """The e of `w = e`, or None."""
    pairs = (equation.args, equation.args[::-1]) if head(equation) == "eq" else ()
    solved = (e for w, e in pairs if w == task.unknown and free_symbols(w)[0] not in free_symbols(e))
    return next(solved, None)


def is_as_good(point: Term, task: Task) -> Verdict | None:
    """Whether a point meets the constraints and attains the optimum, as the reference may be one of many."""
    context = task.context
    if task.verb not in ("minimize", "maximize") or head(task.reference) in CLAIMS:
        return None
    f, x, *constraints = context.unfold(task.question).args
    if head(x) in SELECTIONS:  # a value of μ_j cannot be put into a sum over all the μ_k
        return None
    if not set(symbols_of(x)).isdisjoint(free_symbols(context.unfold(make("tuple", point, task.reference)))):
        return None
    ours, theirs = assignment(x, task.reference), assignment(x, point)
    limits = at_value([limit for s in symbols_of(x) for limit in declared_range(s, context)], x, point)
    claims = [eq(terms.substitute(f, theirs), terms.substitute(f, ours))]
    claims += [terms.substitute(claim, theirs) for claim in constraints]
    claims += [limit.claim for limit in limits if not limit.is_known(context)]
    at_optimum = terms.substitute(f, ours)
    is_good = None not in claims and all(decide(claim, task, at_optimum) for claim in claims)
    return Verdict("proved", "This is an optimum too.") if is_good else None


def solves(value: Term, task: Task) -> Verdict:
    """Whether a value of the unknown is the solution, or one of a family of solutions."""
    if task.is_family and head(value) in OPTIMISERS:
        return decide(eq(value, task.question), task)
    if task.is_family:
        return decide(terms.substitute(task.condition, {task.unknown: value}), task)
    if (solution := _solution_in(task.condition, task)) is not None:
        verdict = decide(eq(value, solution), task)
        return verdict or is_as_good(value, task) or verdict
    return decide(make("iff", eq(task.unknown, value), task.condition), task)


def is_gradient(task: Task) -> bool:
    """Whether a gradient was asked for. By default, g(x) is one if its Jacobian is symmetric and g(g) ≠ g."""
    if task.is_gradient is not None or task.unknown is not None or not task.reference.is_Matrix:
        return bool(task.is_gradient)
    field = task.context.unfold(task.reference)
    size = terms.shape(field)
    variables = [x for x in free_symbols(field) if terms.shape(x) == size and size[1] is terms.ONE]
    slopes = (make("jacobian", field, x) for x in variables)
    return any(
        decide(eq(slope, terms.transpose(slope)), task)
        and not decide(eq(terms.substitute(field, {slope.args[1]: field}), field), task)
        for slope in slopes
    )


def _is_equation(link: Link, before: Link | None, task: Task, is_solved: bool) -> bool:
    """Whether a link is about the unknown. `∇L = 2 ∇L` is true at the solution, but it is not meant so."""
    if task.condition is None or link.error or head(link.term) != head(links(task.condition)[0]):
        return False
    about = set(task.context.unknowns)
    if about and about.isdisjoint(free_symbols(task.context.unfold(link.term))):
        return False
    if any(terms.is_zero(side) or side == task.unknown for side in link.sides):
        return True
    if contains(link.written, *DERIVATIVES):
        return False
    return is_solved or not (contains(link.written, "call", "density") or (before and not before.is_equation))


def _verdict(link: Link, task: Task) -> Verdict:
    claim = link.term
    if link.error:
        return verdict_of(link.error)
    if link.is_equation and (value := _solution_in(claim, task)) is not None:
        return solves(value, task)
    if link.is_equation:
        verdict = decide(make("implies", task.condition, claim), task)
        return (decide(claim, task) or verdict) if verdict.status == "unknown" else verdict
    if verdict := decide(claim, task) if head(claim) in CLAIMS else link.verdict:
        return verdict
    # By custom, `∝` beside a logarithm drops a term, and so may `=` where the question allows a constant.
    is_custom = head(claim) == "proportional" and contains(claim.args[0], "log")
    if is_custom or (head(claim) == "eq" and task.constant_in):
        loose = make("up_to_constant", *link.sides, *(claim.args[2:] or task.constant_in))
        verdict = decide(loose, task) or verdict
    equals_zero = head(claim) == "eq" and terms.is_zero(link.sides[1])
    is_set_to_zero = equals_zero and not contains(claim, *DERIVATIVES) and is_gradient(task)
    has_own_vector = task.is_family and not set(free_symbols(claim)) <= set(task.context.symbols.values())
    if not verdict and (is_custom or is_set_to_zero or has_own_vector):
        return Verdict("unknown", "This is not true as it stands, but it may be meant as a condition.")
    return verdict


class _EarlierErrors:
    """The wrong values and equation of earlier lines, from which a later line may still follow."""

    def __init__(self) -> None:
        self.values: dict[Term, Term] = {}
        self.equation: Term = None

    def put_in(self, term: Term) -> Term:
        return self.values[term] if term in self.values else terms.map_args(term, self.put_in)

    def imply(self, link: Link, task: Task) -> bool:
        claims = [self.put_in(link.term)]
        if link.is_equation and self.equation is not None:
            claims.append(make("implies", self.equation, link.term))
        return any(claim != link.term and decide(claim, task, claim) for claim in claims)

    def add(self, link: Link, subject: Term) -> None:
        if link.is_equation:
            self.equation = link.term
        elif head(link.term) == "eq":
            self.values[subject] = value = link.sides[1]
            if contains(subject, *DERIVATIVES):
                self.equation = eq(value, terms.zero(terms.shape(value)))


def judge_links(chains: list[LinkChain], task: Task) -> None:
    """Give each link its status and its verdict."""
    beliefs, is_solved = _EarlierErrors(), False
    for chain in chains:
        has_slipped = False
        for before, link in zip([None, *chain.links], chain.links):
            link.is_equation = _is_equation(link, before, task, is_solved)
            link.verdict = _verdict(link, task)
            if link.verdict.status == "unknown" or (link.verdict and not has_slipped):
                link.status = "right" if link.verdict else "unknown"
                continue
            follows = link.verdict or (not link.error and beliefs.imply(link, task))
            link.status, has_slipped = "follows" if follows else "wrong", True
            if not (link.error or chain.links[0].error):
                beliefs.add(link, chain.links[0].sides[0])
        values = (_solution_in(link.term, task) for link in chain.links if link.is_equation)
        is_solved |= any(value is not None and not contains(value, *OPTIMISERS) for value in values)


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
