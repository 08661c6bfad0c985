"""Whether an answer whose lines are sound gets anywhere: to the value asked for, or to each claim of a proof."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from derive import terms
from derive.grading.chains import Chain, Link, without_constant
from derive.grading.diagnosis import sameness
from derive.grading.lines import decide, solves
from derive.grading.task import POSTERIOR, Task
from derive.judge import Verdict
from derive.reader import links
from derive.terms import CLAIMS, DERIVATIVES, Term, args, head, make, shape, subterms
from derive.terms.calculus import differentiate
from derive.terms.printer import plain

_UNWORKED = DERIVATIVES | {"argmin", "argmax", "expectation", "covariance", "density"}


class Ending(NamedTuple):
    verdict: Verdict
    fault: str = ""  # of a refuted answer that has no wrong line
    wrong: Link | None = None  # where a wrong answer is first stated


def _fault(name: str, reason: str) -> Ending:
    return Ending(Verdict("refuted", reason), name)


_RESTATES = _fault("restates the question", "This restates the question, or leaves part of it to work out.")
_STOPS = _fault("never reaches the goal", "Nothing here is wrong, but it never reaches the goal.")
_JUMPS = _fault("jumps to the goal", "This jumps straight to the goal: show the steps.")
_CIRCLES = _fault("starts from the goal", "This starts from what it should show.")


def _unsure(reason: str) -> Ending:
    return Ending(Verdict("unknown", reason))


def outline(term: Term, powers: bool = False) -> Any:
    """A term without its brackets or the order of what commutes. With `powers`, `P^2` is `P P`."""
    name, parts = head(term), args(term)
    if powers and name == "pow" and parts[1] is terms.TWO:
        name, parts = "mul", parts[:1] * 2
    inner = [(part.is_Matrix, outline(part, powers)) for part in parts]
    if name not in ("add", "mul"):
        return (name, *(shown for _, shown in inner)) if parts else (name, str(term))
    flat = [(m, item) for m, shown in inner for item in (shown[1:] if shown[0] == name else [shown])]
    commuting = sorted((item for is_matrix, item in flat if name == "add" or not is_matrix), key=str)
    return (name, *commuting, *(item for is_matrix, item in flat if name == "mul" and is_matrix))


def _brackets(term: Term) -> int:
    """How many sums are still inside something, a common constant factor aside."""
    outer = [part for part in terms.factors(term) if terms.free_symbols(part)]
    return sum(head(part) == "add" and [part] != outer for part in subterms(term))


def _size(term: Term) -> int:
    return 1 + sum(map(_size, args(term)))


def is_worked_out(term: Term, task: Task) -> bool:
    context, reference, question = task.context, task.reference, task.question
    whole = context.unfold(term)
    if POSTERIOR in subterms(term):
        return False
    if left := _UNWORKED.intersection(map(head, subterms(whole))):
        kept = differentiate(context.unfold(reference), context)
        parts = args(kept) if head(kept) in ("expectation", "covariance") else [kept]
        if not left <= {head(inner) for part in parts for inner in subterms(part)}:
            return False
    if question is None or outline(term) == outline(reference):
        return True
    if task.verb == "expand" and _brackets(whole) > _brackets(context.unfold(reference)):
        return False
    if task.verb == "simplify" and _size(term) >= _size(question) > _size(reference):
        return False
    return outline(whole) != outline(context.unfold(question))


def _compared(value: Term, chain: Chain, task: Task) -> Ending:
    """The ending of an answer that gives this value."""
    reference, context = task.reference, task.context
    is_row = shape(value)[0] is terms.ONE
    is_derivative = chain.first is not None and chain.first.kind == "derivative"
    may_turn = is_derivative or (
        task.is_gradient and context.layout in (None, "numerator" if is_row else "denominator")
    )
    if may_turn and not task.is_fixed and terms.ONE in shape(value) and shape(value) != shape(task.like):
        value = terms.transpose(value)
    if shape(value) != shape(task.like):
        return Ending(
            Verdict("refuted", f"This is {terms.describe(shape(value))}, which is the wrong shape.")
        )
    if not is_worked_out(value, task):
        return _RESTATES
    if task.unknown is not None and (head(reference) == "eq" or task.is_family):
        return Ending(solves(value, task))
    verdict = decide(sameness(value, reference, task.constant_in), task)
    name = value.args[0] if head(value) == "call" else value
    if verdict and name in context.definitions and name not in subterms(reference):
        return _unsure(f"{plain(value)} is a name for the answer, which may or may not be enough.")
    if verdict and head(value) in ("argmin", "argmax"):
        return _RESTATES if value == reference else _unsure("This is the same problem, but it is not solved.")
    return Ending(verdict)


def _endings(chain: Chain, task: Task) -> Iterator[Ending]:
    """One for each thing in a chain that could be the answer, the last first."""
    is_loose = False
    for link in chain.links:
        is_loose |= any(side != without_constant(side) for side in (link.tree, *link.tree.args))
        is_loose |= head(link.term) in ("up_to_constant", "proportional")
    accepts_equation = head(task.reference) in CLAIMS or task.unknown in subterms(task.reference)
    is_solved = task.condition is None or not any(link.is_equation for link in chain.links)
    is_solved = is_solved or any(task.unknown in link.sides for link in chain.links)
    for link in reversed(chain.links):
        if link.is_equation and accepts_equation:
            is_done = is_worked_out(link.term, task)
            yield Ending(decide(make("iff", link.term, task.condition), task)) if is_done else _RESTATES
        elif is_loose and not task.constant_in:
            yield _fault("constant left out", "This question does not allow a constant to be left out.")
        elif (
            is_solved
            and shape(task.like)
            and head(task.like) not in CLAIMS
            and len(set(link.sides)) == len(link.sides)
        ):
            if head(link.term) == "eq" or head(link.term) not in CLAIMS or is_loose:
                yield from (_compared(side, chain, task) for side in link.sides[::-1] if side != task.unknown)


def value_ending(chains: list[Chain], task: Task) -> Ending:
    stated: Ending | None = None  # the last value that is given without proof, or at all in a short answer
    for at, chain in reversed(list(enumerate(chains))):
        found = []
        for ending in _endings(chain, task):
            found.append(ending)
            if ending.verdict:
                break
        else:
            first, value = chain.links[0], chain.links[-1].sides[-1]
            is_stated = head(first.term) not in CLAIMS
            if (
                stated is None
                and found
                and (not task.needs_steps or (is_stated and shape(value) == shape(task.like)))
            ):
                worst = min(found, key=lambda e: (e.verdict.status != "unknown", e is _RESTATES))
                is_wrong = worst.verdict.status == "refuted" and not worst.fault
                stated = (worst._replace(wrong=first) if is_stated else _STOPS) if is_wrong else worst
            stated = stated or next((e for e in found if e.verdict.status == "unknown"), None)
            continue
        if stated is not None and stated.wrong and shape(stated.wrong.term) == shape(task.like):
            return _unsure("A right answer is followed by another value, so it is not clear which is meant.")
        if not task.needs_steps or _has_steps(chains[: at + 1], task):
            return found[-1]
        return _CIRCLES if chains[at + 1 :] else _JUMPS
    equations = [link.term for chain in chains for link in chain.links if link.is_equation]
    if head(task.reference) == "all" and equations and all(is_worked_out(e, task) for e in equations):
        return Ending(decide(make("iff", make("all", *equations), task.reference), task), _STOPS.fault)
    return stated or _STOPS


def _has_steps(chains: list[Chain], task: Task) -> bool:
    """Whether some form stands between the question and the last line."""
    last = chains[-1].links[-1].sides
    ends = (
        [task.reference, task.question, *args(task.question)[:2], *last[-1:], task.unknown]
        if task.question is not None
        else [task.reference]
    )
    known = {outline(task.context.unfold(end)) for end in ends if end is not None}
    return any(
        outline(task.context.unfold(side)) not in known and head(side) != "transpose"
        for chain in chains
        for link in chain.links
        if is_substantial(link)
        for side in link.sides
        if args(side)
    )


def is_substantial(link: Link) -> bool:
    sides = link.sides
    return (
        len(set(map(outline, sides))) == len(sides)
        and any(s.is_Matrix or args(s) for s in terms.free_symbols(link.term))
        or False
    )


def proof_ending(chains: list[Chain], task: Task) -> Ending:
    steps = [link.term for chain in chains for link in chain.links if head(link.term) in CLAIMS]
    endings = [_proof_of(goal, steps, task) for goal in links(task.reference)]
    for goal, ending in zip(links(task.reference), endings):
        if ending is not None:
            reason = f"{ending.verdict.reason[:-1]}, for {plain(goal)}."
            return ending._replace(verdict=Verdict(ending.verdict.status, reason))
    return Ending(Verdict("proved", "Each claim is reached by steps that hold."))


def _proof_of(goal: Term, steps: list[Term], task: Task) -> Ending | None:
    """None if the steps lead from one side of the goal to the other."""
    context = task.context
    written = [tuple(outline(context.unfold(side)) for side in claim.args[:2]) for claim in (goal, *steps)]
    stated = [at for at, pair in enumerate(written[1:]) if set(pair) == set(written[0])]
    # `P^2` and `P P` are one form, unless the proof opens with its goal and rewrites both sides.
    is_opening = stated[:1] == [0] or any(
        written[at + 1][0] not in sum(written[1 : at + 1], ()) for at in stated
    )
    forms = {
        side: outline(context.unfold(side), not is_opening) for c in (goal, *steps) for side in c.args[:2]
    }
    edges = set()
    for step, pair in zip(steps, written[1:]):
        if head(step) in ("eq", head(goal)) and (set(pair) != set(written[0]) or not task.needs_steps):
            left, right = (forms[side] for side in step.args[:2])
            edges |= {(left, right), (right, left)} if head(step) == "eq" else {(left, right)}
    reached = {forms[goal.args[0]]}
    while more := {right for left, right in edges if left in reached} - reached:
        reached |= more
    if forms[goal.args[1]] in reached:
        names = set(terms.free_symbols(goal)) & context.definitions.keys()
        between = (
            s for s, form in forms.items() if form in reached and outline(context.unfold(s)) not in written[0]
        )
        is_shown = any(args(s) and not set() < set(terms.free_symbols(s)) <= names for s in between)
        return None if is_shown or not task.needs_steps else _JUMPS
    loose = [at for at, step in enumerate(steps) if at not in stated and forms[step.args[0]] not in reached]
    if head(goal) != "eq" or (stated and loose and loose[0] < stated[0]):
        return (
            _JUMPS
            if len(stated) == len(steps) > 0
            else _unsure("The lines hold, but a person should see whether they make a proof.")
        )
    return _STOPS if not stated else _CIRCLES if loose else _JUMPS
