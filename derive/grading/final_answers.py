"""Whether an answer with no false line reaches the value asked for, or each claim of a proof."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from derive import terms
from derive.grading.diagnosis import sameness
from derive.grading.line_verdicts import decide, is_as_good, is_gradient, solves
from derive.grading.parsed_answer import Link, LinkChain
from derive.grading.task import POSTERIOR, SOLUTION, Task
from derive.judge import Verdict
from derive.judge.kernel.derivatives import differentiate
from derive.operations import AVERAGES, CLAIMS, CONDITIONALS, DERIVATIVES, ENTRYWISE, INTEGRALS, OPTIMISERS
from derive.terms import ONE, Term, args, contains, free_symbols, head, links, make, shape, subterms

RESTATES = Verdict("refuted", "This restates the question, or leaves part of it to work out.")
STOPS = Verdict("refuted", "No line is wrong, but this never reaches the goal.")
JUMPS = Verdict("refuted", "This jumps straight to the goal: show the steps.")
CIRCLES = Verdict("refuted", "This starts from what it should show.")
LOOSE = Verdict("refuted", "This question does not allow a constant to be left out.")
FAULTS = {
    RESTATES.reason: "restates the question",
    STOPS.reason: "never reaches the goal",
    JUMPS.reason: "jumps to the goal",
    CIRCLES.reason: "starts from the goal",
    LOOSE.reason: "constant left out",
}
_UNWORKED = {*INTEGRALS, *CONDITIONALS, *DERIVATIVES, *OPTIMISERS, *AVERAGES, "density"}


def outline(term: Term, powers: bool = False) -> Any:
    """A term without its brackets or the order of what commutes. With `powers`, `P^2` is `P P`."""
    name, parts = head(term), args(term)
    if powers and name == "pow" and parts[1] is terms.TWO:
        name, parts = "mul", parts[:1] * 2
    inner = [(name == "mul" and part.is_Matrix, outline(part, powers)) for part in parts]
    if name not in ("add", "mul"):
        return (name, *(shown for _, shown in inner)) if parts else (name, str(term))
    flat = [(kept, item) for kept, shown in inner for item in (shown[1:] if shown[0] == name else [shown])]
    commuting = sorted((item for kept, item in flat if not kept), key=str)
    return (name, *commuting, *(item for kept, item in flat if kept))


def _brackets(term: Term) -> int:
    """How many sums are still in brackets. The one in `2 (a + b)` does not count."""
    outer = [part for part in terms.factors(term) if free_symbols(part)]
    return sum(head(part) == "add" and [part] != outer for part in subterms(term))


def _size(term: Term) -> int:
    return 1 + sum(map(_size, args(term)))


def _length(term: Term) -> int:
    """How many symbols and numbers are written."""
    return sum(map(_length, args(term))) or 1


def _is_primed(term: Term, task: Task) -> bool:
    """Whether this is a known function's slope, as in `σ'(a)`, which is read with a variable of its own."""
    is_slope = head(term) == "gradient" and head(term.args[0]) in ENTRYWISE
    return is_slope and set(free_symbols(term.args[1])).isdisjoint(task.context.symbols.values())


def is_worked_out(term: Term, task: Task) -> bool:
    context, question = task.context, task.question
    whole, reference = context.unfold(term), context.unfold(task.reference)
    if any(symbol.name in (SOLUTION, POSTERIOR) for symbol in free_symbols(term)):
        return False
    primed = {context.unfold(part) for part in subterms(term) if _is_primed(part, task)}
    if left := _UNWORKED.intersection(head(part) for part in subterms(whole) if part not in primed):
        kept = differentiate(reference, context)  # the derivative of an opaque function has to stay
        parts = args(kept) if head(kept) in AVERAGES else [kept]
        if not left <= {head(inner) for part in parts for inner in subterms(part)}:
            return False
    if question is None or outline(term) == outline(task.reference):
        return True
    if task.verb == "expand" and _brackets(whole) > _brackets(reference):
        return False
    if task.verb == "complete the square":
        moving = [
            [p for p in terms.summands(t) if context.unknowns[0] in free_symbols(p)]
            for t in (whole, reference)
        ]
        if len(moving[0]) != 1 or not decide(terms.eq(moving[0][0], terms.add(*moving[1])), task):
            return False
    if task.verb == "simplify" and _size(term) >= _size(question) > _size(task.reference):
        return False
    return bool(outline(whole) != outline(context.unfold(question)))


def _compared(value: Term, chain: LinkChain, task: Task) -> Verdict:
    reference, context = task.reference, task.context
    layout = "numerator" if shape(value)[0] is ONE else "denominator"
    is_derivative = chain.first is not None and chain.first.kind == "derivative"
    is_turned = shape(value) != shape(task.like) == shape(value)[::-1] and ONE in shape(value)
    may_turn = is_turned and not task.is_fixed
    if may_turn and (is_derivative or (context.layout in (None, layout) and is_gradient(task))):
        value = terms.transpose(value)
    if shape(value) != shape(task.like):
        is_entry = not value.is_Matrix and not set(free_symbols(value)) <= set(context.symbols.values())
        if is_entry or (head(reference) == "density" and chain.first is not None):
            return Verdict("unknown", "This gives an entry or a parameter, which may or may not be enough.")
        return Verdict("refuted", f"This is {terms.describe(shape(value))}, which is the wrong shape.")
    if not is_worked_out(value, task):
        return RESTATES
    if task.unknown is not None and (head(reference) in CLAIMS or task.is_family):
        return solves(value, task)
    verdict = decide(sameness(value, reference, task.constant_in), task)
    verdict = verdict or is_as_good(value, task) or verdict
    name = value.args[0] if head(value) == "call" else value
    if verdict and head(value) in OPTIMISERS:
        return RESTATES if value == reference else Verdict("unknown", "This is the same problem, unsolved.")
    if verdict and name in context.definitions and name not in subterms(reference):
        return Verdict("unknown", "This is a name for the answer, which may or may not be enough.")
    return verdict


def _candidates(chain: LinkChain, task: Task) -> Iterator[Verdict]:
    """A verdict on each thing in a chain that could be the answer, the last first."""
    equations = [link for link in chain.links if link.is_equation]
    for link in reversed(equations):
        is_root = task.unknown not in link.sides and not set(task.context.unknowns).isdisjoint(link.sides)
        if head(task.reference) in CLAIMS or task.unknown in subterms(task.reference) or is_root:
            yield _equivalent(link.term, task)
    equal = list(takewhile(lambda link: head(link.term) not in ("ge", "gt", "succeq", "succ"), chain.links))
    first = chain.links[0].term
    if head(first) in ("succeq", "succ") and terms.is_zero(first.args[1]):
        equal = [Link(chain.links[0].line, term=first.args[0])]  # a value, with a remark on its sign
    if chain.is_loose and not task.constant_in and head(chain.links[-1].sides[-1]) != "density":
        yield LOOSE
    elif head(task.like) not in CLAIMS and all(task.unknown in link.sides for link in equations):
        values = [side for link in equal if len(set(link.sides)) == len(link.sides) for side in link.sides]
        values = [value for value in dict.fromkeys(values[::-1]) if value != task.unknown or len(values) == 1]
        yield from (_compared(value, chain, task) for value in values)


def _equivalent(claim: Term, task: Task) -> Verdict:
    return decide(make("iff", claim, task.condition), task) if is_worked_out(claim, task) else RESTATES


def _best(chain: LinkChain, task: Task) -> Verdict:
    failures = [STOPS]
    for verdict in _candidates(chain, task):
        if verdict:
            return verdict
        failures.insert(-1, verdict)
    return min(failures, key=lambda verdict: verdict.status != "unknown")


def judge_final_value(chains: list[LinkChain], task: Task) -> tuple[Verdict, LinkChain | None]:
    """The verdict on the final value, and the chain to blame if it only states a wrong one."""
    ending, blamed = STOPS, None
    for at, chain in reversed(list(enumerate(chains))):
        verdict, first = _best(chain, task), chain.links[0].term
        if verdict and blamed and shape(blamed.links[0].term) == shape(task.like):
            return Verdict("unknown", "Another value follows a right one, so the answer is not clear."), None
        if verdict and task.needs_steps and not _has_steps(chains[: at + 1], task):
            return CIRCLES if chains[at + 1 :] else JUMPS, None
        if verdict:
            return verdict, None
        is_stated = head(first) not in CLAIMS and (shape(first) == shape(task.like) or not task.needs_steps)
        is_wrong = verdict.status == "refuted" and verdict.reason not in FAULTS
        is_the_answer = is_stated if is_wrong else verdict.status == "unknown" or not task.needs_steps
        if ending is STOPS and is_the_answer:
            ending, blamed = verdict, chain if is_wrong else None
    system = [link.term for chain in chains for link in chain.links if link.is_equation]
    if head(task.reference) == "all" and system:
        return _equivalent(make("all", *system), task) or ending, blamed
    return ending, blamed


def is_a_step(link: Link) -> bool:
    """Whether a link has symbols in it, and sides that differ by more than order or brackets."""
    return len(set(map(outline, link.sides))) == len(link.sides) and bool(free_symbols(link.term))


def _has_steps(chains: list[LinkChain], task: Task) -> bool:
    """Whether some form stands between the question and the last line."""
    ends = [task.reference, chains[-1].links[-1].sides[-1]]
    ends += [task.question, *args(task.question)[:2]] if task.question is not None else []
    known = {outline(task.context.unfold(form)) for end in ends for form in (end, terms.transpose(end))}
    steps = [link for chain in chains for link in chain.links if is_a_step(link)]
    forms = {task.context.unfold(side) for link in steps for side in link.sides if args(side)}
    return any(outline(form) not in known and _is_on_the_way(form, task) for form in forms)


def _is_on_the_way(form: Term, task: Task) -> bool:
    """A step towards an unknown has the unknown in it, or turns a likelihood into a loss."""
    if head(form) in OPTIMISERS:
        return task.verb in ("map", "mle") and not contains(form, "density")
    if task.unknown is None or task.is_family:
        return True
    return task.context.unknowns[0] in free_symbols(form) and head(form) not in DERIVATIVES


def judge_proof(steps: list[Term], task: Task) -> Verdict:
    """Whether the steps lead from one side of each goal to the other, by way of some other form."""
    context, goals, doubt = task.context, links(task.reference), None
    written = {side: outline(context.unfold(side)) for claim in (*goals, *steps) for side in claim.args[:2]}

    def states(step: Term, goal: Term) -> bool:
        return {written[side] for side in step.args[:2]} == {written[side] for side in goal.args[:2]}

    # `P^2` and `P P` are one form, unless the proof opens with its goal and then rewrites both sides.
    is_backward = bool(steps) and any(states(steps[0], goal) for goal in goals)
    form = {side: outline(context.unfold(side), not is_backward) for side in written}
    moves = [step for step in steps if not (task.needs_steps and any(states(step, goal) for goal in goals))]
    for goal in goals:
        edges = [step.args[:2] for step in moves if head(step) in ("eq", head(goal))]
        edges += [step.args[::-1] for step in moves if head(step) == "eq"]
        reached, end = {form[goal.args[0]]}, form[goal.args[1]]
        while more := {form[right] for left, right in edges if form[left] in reached - {end}} - reached:
            reached |= more
        if end in reached:
            names = set(free_symbols(goal)) & context.definitions.keys()
            ends = [written[side] for side in goal.args[:2]]
            between = [s for s in form if form[s] in reached - {end} and written[s] not in ends and args(s)]
            if task.needs_steps and all(set() < set(free_symbols(side)) <= names for side in between):
                return JUMPS
            shortest = min(_length(context.unfold(side)) for side in goal.args[:2])
            if task.needs_steps and all(_length(context.unfold(side)) < shortest for side in between):
                doubt = Verdict("unknown", "The lines hold, but a person should see if they show the work.")
        elif head(goal) != "eq" and moves:
            return Verdict("unknown", "The lines hold, but a person should see whether they make a proof.")
        elif (stated := next((at for at, step in enumerate(steps) if states(step, goal)), None)) is None:
            return STOPS
        elif any(step in moves for step in steps[:stated]):
            return Verdict("unknown", "The lines hold, but a person should see whether they give the goal.")
        else:
            return CIRCLES if moves else JUMPS
    return Verdict("proved", "Each claim is reached by steps that hold.") if doubt is None else doubt
