"""Answers of several parts: a value for each unknown, or a list of conditions such as the KKT ones."""

from derive.grading.final_answers import JUMPS, RESTATES, STOPS, is_worked_out
from derive.grading.line_verdicts import decide, is_as_good
from derive.grading.parsed_answer import Link, LinkChain
from derive.grading.task import Task
from derive.judge import Verdict, is_proved, verdict_of, weakest
from derive.judge.kernel.ranges import assignment, parts_of
from derive.operations import CLAIMS
from derive.terms import Term, free_symbols, head, links, make, substitute

_NOT_UNDERSTOOD = Verdict(
    "unknown", "The lines hold, but a person should see whether they are the whole answer."
)


def judge_system(chains: list[LinkChain], task: Task) -> Verdict:
    """Give each link its status, and return the verdict on where they end."""
    is_list = head(task.reference) == "all"
    values = {} if is_list else _stated_values(chains, task)
    theirs = make("tuple", *(values.get(x, x) for x in parts_of(task.system)))
    is_whole = len(values) == len(theirs.args)
    point = theirs if is_whole and is_as_good(theirs, task) else task.reference
    found = [link for chain in chains for link in chain.links]
    for link in found:
        if link.error or head(link.term) in CLAIMS:
            link.verdict = verdict_of(link.error) if link.error else _verdict(link.term, point, task)
            link.status = (
                "right" if link.verdict else "unknown" if link.verdict.status == "unknown" else "wrong"
            )
    claims = [link.term for link in found if not link.error and head(link.term) in CLAIMS]
    if is_list:
        return weakest(_follows(wanted, claims, task) or _NOT_UNDERSTOOD for wanted in links(task.reference))
    if not is_whole:
        is_indirect = any(
            _names_otherwise(side, task) for link in found if not link.error for side in link.sides
        )
        return _NOT_UNDERSTOOD if is_indirect else STOPS
    if not all(is_worked_out(value, task) for value in values.values()):
        return RESTATES
    if task.needs_steps and not _has_working(found, task):
        return JUMPS
    return weakest(link.verdict for link in found)


def _names_otherwise(side: Term, task: Task) -> bool:
    """Whether a side may stand for an unknown: σ for σ², σ² for σ, or a declared β̂ for β."""
    base = side.args[0] if head(side) == "pow" else side
    names = {symbol.name for symbol in task.context.unknowns}
    return side not in task.system.args and head(base) == "symbol" and base.name.replace("_hat", "") in names


def _has_working(found: list[Link], task: Task) -> bool:
    """Whether some true equation ties the unknowns, and is no value of one."""
    return any(
        head(link.term) == "eq"
        and link.sides[0] != link.sides[1]
        and set(link.sides).isdisjoint(task.system.args)
        and not set(task.context.unknowns).isdisjoint(free_symbols(task.context.unfold(link.term)))
        for link in found
    )


def _stated_values(chains: list[LinkChain], task: Task) -> dict[Term, Term]:
    """The last value that is given for each unknown. It may use the values of the others."""
    context, values = task.context, dict[Term, Term]()
    stated = [
        (chain.links[0].sides[0], chain.links[-1].sides[-1])
        for chain in chains
        if chain.links and all(not link.error and head(link.term) == "eq" for link in chain.links)
    ]
    for _ in task.system.args:
        known = assignment(make("tuple", *values), make("tuple", *values.values()))
        for x, value in (
            pair for sides in stated for pair in (sides, sides[::-1]) if pair[0] in task.system.args
        ):
            value = substitute(
                context.unfold(value), {old: new for old, new in known.items() if old not in (x, *x.args)}
            )
            if set(context.unknowns).isdisjoint(free_symbols(value)):
                values[x] = value
    return values


def _verdict(claim: Term, reference: Term, task: Task) -> Verdict:
    """A line holds at the solution, or else follows from the conditions."""
    if head(reference) == "tuple":
        return decide(substitute(task.context.unfold(claim), assignment(task.system, reference)), task)
    found = _follows(claim, list(links(reference)), task)
    return (
        found if found is not None else decide(claim, task) or decide(make("implies", reference, claim), task)
    )


def _follows(claim: Term, premises: list[Term], task: Task) -> Verdict | None:
    """That one of the premises gives the claim, if that is proved."""
    symbols = set(free_symbols(task.context.unfold(claim))) - task.context.indices.keys()
    alike = (
        p
        for p in premises
        if head(p) == head(claim) and symbols <= {*free_symbols(task.context.unfold(p)), *task.context.sizes}
    )
    if claim in premises or any(
        is_proved(make("implies", premise, claim), task.context) for premise in alike
    ):
        return Verdict("proved", "Each condition is there.")
    return None
