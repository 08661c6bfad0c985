"""The mark for one answer, short or worked."""

from dataclasses import dataclass, field, replace
from typing import Literal

from derive import terms
from derive.errors import DeriveError, LimitError, ReadError
from derive.grading.chains import Reading, is_label, without_constant
from derive.grading.diagnosis import Mend
from derive.grading.endings import proof_ending, value_ending
from derive.grading.lines import Line, Marker, decide, verdict_of
from derive.grading.task import Task
from derive.judge import Verdict
from derive.reader import Formula, Given, Node, interpret, parse, read, read_given, tokenize
from derive.terms import CLAIMS, DISTRIBUTIONS, Context, head, make, shape
from derive.terms.printer import latex

Outcome = Literal["right", "wrong", "incomplete", "review", "blank"]


@dataclass(frozen=True)
class Marked(Verdict):
    """A verdict on an answer, with a verdict on each of its lines."""

    lines: tuple[Line, ...] = field(default=(), repr=False, compare=False)
    fault: str = ""  # why an answer with no wrong line is refuted

    @property
    def first_wrong(self) -> Line | None:
        return next(
            (line for line in self.lines if line.status == "wrong" and self.status == "refuted"), None
        )

    @property
    def mistake(self) -> Mend | None:
        return self.first_wrong.mistake if self.first_wrong else None

    def __str__(self) -> str:
        return super().__str__() + (f"\n  mistake: {self.mistake.name}" if self.mistake else "")


def mark(answer: str, task: Task) -> Marked:
    try:
        if task.verb == "prove" and head(task.reference) in ("implies", "iff"):
            raise ReadError("a person has to mark a proof of an implication")
        reading = Reading(answer, task)
        if not reading.chains:
            raise ReadError("there is no formula here")
    except DeriveError as error:
        return Marked(**vars(verdict_of(error)))
    marker = Marker(task, reading.scope)
    lines = tuple(line for chain in reading.chains for line in marker.lines(chain))
    if faulty := next((line for line in lines if line.status in ("wrong", "unknown")), None):
        return _at(faulty, lines)
    ending = (proof_ending if task.verb == "prove" else value_ending)(reading.chains, task)
    if ending.wrong:
        chain = next(chain for chain in reading.chains if chain.links[0] is ending.wrong)
        first, *rest = (line for line in lines if any(line.link is link for link in chain.links))
        first.status, first.verdict = "wrong", ending.verdict
        first.suspects = marker.suspects(first.link)
        for line in rest:
            line.status = "follows"
        return _at(first, lines)
    verdict = ending.verdict
    if ending.fault and not verdict and (reading.words or r"\iff" in answer and task.verb == "prove"):
        return Marked("unknown", f"{verdict.reason} The rest of the argument needs a person.", lines=lines)
    if verdict and any(line.verdict.status == "tested" for line in lines):
        verdict = replace(verdict, status="tested")
    return Marked(**vars(verdict), lines=lines, fault="" if verdict else ending.fault)


def _at(line: Line, lines: tuple[Line, ...]) -> Marked:
    verdict = line.verdict
    if lines[-1].link.line > 1:
        verdict = replace(
            verdict, reason=f"Line {line.link.line}: {verdict.reason[0].lower()}{verdict.reason[1:]}"
        )
    return Marked(**vars(verdict), lines=lines)


def grade(answer: Formula, reference: Formula, given: Given = None) -> Marked:
    """Judge an answer, in one line or several, against a reference: a value or an equation."""
    context = read_given(given, reference)
    try:
        task = _task(reference, context)
        if not isinstance(answer, str):
            task.context = read_given(task.context, answer)
            answer = latex(read(answer, task.context, shape(task.like)))
    except (ReadError, LimitError) as error:
        return Marked(**vars(verdict_of(error)))
    return mark(answer, task)


def _task(reference: Formula, context: Context) -> Task:
    task, name = Task(context, terms.ZERO), None
    if isinstance(reference, str):
        tree = parse(tokenize(reference, context.macros), context)
        if tree.kind == "chain" and tree.text in ("=", ":=") and is_label(tree.args[0], context):
            task.is_gradient, tree = tree.args[0].kind == "derivative", tree.args[1]
        if (last := tree.args[-1] if tree.kind == "chain" else tree) != without_constant(last):
            claim = interpret(Node("chain", (last, last), "="), context)
            task.constant_in, tree = claim.args[2:], without_constant(last)
        term = interpret(tree, context, free_indices=True)
    else:
        term = read(reference, context)
    if head(term) == "distributed":
        term = make("density", *term.args[::-1])
    elif head(term) in DISTRIBUTIONS:
        point = next((m.variable for m in context.models if shape(m.variable) == shape(term)), None)
        if point is None:
            raise ReadError("the reference is a distribution of no declared variable")
        term = make("density", term, point)
    task.reference = term
    if head(term) == "eq" and decide(term, task):  # it holds for all values, so its left side is the question
        task.question, task.reference = term.args
    _find_subject(task)
    return task


def _find_subject(task: Task) -> None:
    """What the reference is about: an unknown that it solves for, or a gradient."""
    context, reference = task.context, task.reference
    if head(reference) in CLAIMS:
        left = terms.args(reference)[0]
        is_solved = (
            head(reference) == "eq"
            and head(left) == "symbol"
            and left not in terms.subterms(reference.args[1])
        )
        task.condition, unknowns = reference, context.unknowns or [left] * is_solved
    else:
        unknowns = [s for s in task.spare if s in context.unknowns or (s.is_Matrix and not context.unknowns)]
    if len(unknowns) == 1:
        task.solves_for(unknowns[0])
        vars(task).pop("spare", None)
    subjects = [term for term in (task.question, reference) if term is not None]
    task.is_gradient |= any(head(term) == "gradient" for term in subjects) or any(
        decide(terms.eq(make("gradient", f.body, x), reference), task)
        for f in context.definitions.values()
        for x in f.parameters
        if x.is_Matrix and shape(x) == shape(reference) and not f.body.is_Matrix
    )
