"""The mark for one answer, short or worked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from derive import terms
from derive.errors import DeriveError, LimitError, ReadError
from derive.grading import final_answers
from derive.grading.diagnosis import Mend, diagnose
from derive.grading.line_verdicts import decide, judge_links, suspects
from derive.grading.parsed_answer import Link, ParsedAnswer, is_label, without_constant
from derive.grading.systems import judge_system
from derive.grading.task import Task
from derive.judge import Verdict, verdict_of
from derive.operations import CLAIMS
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import latex
from derive.reader import Formula, Given, Node, UndeclaredError, interpret, parse, read, read_given, tokenize
from derive.reader.declarations.given import listed
from derive.terms import Context, Term, free_symbols, fresh, head, links, make, shape, subterms

_IFF = re.compile(r"iff\b|leftrightarrow|<==?>|[⇔⟺]", re.IGNORECASE)  # with these, a proof may run backwards


@dataclass(frozen=True)
class Marked(Verdict):
    """A verdict on an answer, with a status for each of its links."""

    reading: ParsedAnswer | None = field(default=None, repr=False, compare=False)

    @property
    def links(self) -> list[Link]:
        return self.reading.links if self.reading else []

    @property
    def first_fault(self) -> Link | None:
        return next((link for link in self.links if link.status != "right"), None)

    @cached_property
    def mistake(self) -> Mend | None:
        """Searched for only on demand, since it costs more than the verdict."""
        reading, link = self.reading, self.first_fault
        if reading is None or link is None or link.status != "wrong":
            return None
        is_loose = not link.error and head(link.term) == "up_to_constant"
        variables = link.term.args[2:] if is_loose else reading.task.constant_in
        pairs = suspects(link, reading.task, reading.scope)
        return next(filter(None, (diagnose(*pair, reading.scope, variables) for pair in pairs)), None)

    def __str__(self) -> str:
        return super().__str__() + (f"\n  mistake: {self.mistake.name}" if self.mistake else "")


def mark(answer: str, task: Task) -> Marked:
    task = replace(task, context=task.context.copy())  # a context remembers each term that it unfolds
    try:
        if task.verb == "prove" and head(task.reference) in ("implies", "iff"):
            raise ReadError("a person has to mark a proof of an implication")
        reading = ParsedAnswer(answer, task)
        if not reading.chains:
            raise ReadError("there is no formula here")
    except DeriveError as error:
        return Marked(**vars(verdict_of(error)))
    if task.system is None:
        judge_links(reading.chains, task)
    if task.system is not None:
        verdict = judge_system(reading.chains, task)
    elif all(link.status == "right" for link in reading.links):
        if task.verb == "prove":
            steps = [link.term for link in reading.links if head(link.term) in CLAIMS]
            verdict, blamed = final_answers.judge_proof(steps, task), None
        else:
            verdict, blamed = final_answers.judge_final_value(reading.chains, task)
        for at, link in enumerate(blamed.links if blamed else ()):
            link.status, link.verdict = ("follows", link.verdict) if at else ("wrong", verdict)
    if fault := next((link for link in reading.links if link.status != "right"), None):
        place = f"Line {fault.line}: " if reading.links[-1].line > 1 else ""
        verdict = replace(fault.verdict, reason=place + fault.verdict.reason)
    elif verdict and any(link.verdict.status == "tested" for link in reading.links):
        verdict = replace(verdict, status="tested")
    elif (verdict.reason in final_answers.FAULTS and reading.has_words) or (
        verdict is final_answers.CIRCLES and _IFF.search(answer)
    ):
        verdict = Verdict("unknown", "The formulas hold, but a person has to read the rest of the argument.")
    return Marked(**vars(verdict), reading=reading)


def grade(answer: Formula, reference: Formula, given: Given = None) -> Marked:
    """Judge an answer, in one line or several, against a reference: a value or an equation."""
    lines = given if isinstance(given, Context) else tuple(listed(given))
    is_text = isinstance(lines, tuple) and all(isinstance(part, str) for part in (reference, *lines))
    task = (_prepared if is_text else _prepared.__wrapped__)(reference, lines)
    if isinstance(task, Verdict):
        return Marked(**vars(task))
    try:
        # Going by way of text leaves behind whatever the answer's SymPy symbols assume.
        text = answer if isinstance(answer, str) else latex(read(answer, read_given(task.context, answer)))
    except DeriveError as error:
        return Marked(**vars(verdict_of(error)))
    marked = mark(text, task)
    retried = () if marked else (mark(text, other) for other in _other_unknowns(marked, task))
    return next((other for other in retried if other or marked.status == "unknown"), marked)


def _other_unknowns(marked: Marked, task: Task) -> Iterator[Task]:
    """Where the question does not tell what is solved for, the answer may: by its equations, or by a hat."""
    if task.unknown is not None:
        return
    used = {s for link in marked.links if not link.error for s in free_symbols(link.term)}
    new = [link.error.name for link in marked.links if isinstance(link.error, UndeclaredError)]
    known = free_symbols(task.reference if task.condition is None else links(task.condition)[0].args[0])
    for symbol in task.spare if task.condition is None else (s for s in known if s not in used):
        other = replace(task, context=task.context.copy())
        other.solves_for(symbol)
        if (symbol in used and symbol not in known) or any(map(other.alias_of, new)):
            yield other


@lru_cache(64)  # many answers are marked against one reference, and marking changes no task
def _prepared(reference: Formula, given: Given) -> Task | Verdict:
    context = read_given(given, reference)
    try:
        return _task(reference, context)
    except (ReadError, LimitError) as error:
        return verdict_of(error, "the reference cannot be read: ")


def _task(reference: Formula, context: Context) -> Task:
    task = Task(context, None, is_gradient=None)
    if isinstance(reference, str):
        tree = parse(tokenize(reference, context.macros), context)
        if tree.kind == "chain" and is_label(tree.args[0], context):
            task.is_gradient, tree = tree.args[0].kind == "derivative" or None, tree.args[-1]
        if (last := tree.args[-1] if tree.kind == "chain" else tree) != without_constant(last):
            task.constant_in, tree = interpret(Node("chain", (last, last), "="), context).args[2:], last
        term = interpret(without_constant(tree), context, free_indices=True)
    else:
        term = read(reference, context)
    if head(term) in DISTRIBUTIONS:
        points = [model.variable for model in context.models if shape(model.variable) == shape(term)]
        context.declare(point := points[-1] if points else fresh("x", term, *context.symbols.values()))
        term = make("density", term, point)
    is_density = head(term) == "distributed" and head(term.args[0]) == "symbol"
    task.reference = make("density", term.args[1], term.args[0]) if is_density else term
    # Every truth is equivalent to a reference that always holds, so such a one asks for its last side.
    if head(task.reference) in CLAIMS and decide(term, task):
        if all(head(link) == "eq" for link in links(term)):
            task.question, task.reference = links(term)[0].args[0], links(term)[-1].args[1]
        else:
            task.verb = "prove"
            return task
    _find_unknown(task)
    if any(head(side) == "gradient" for side in (term, *terms.args(term)[:1])):
        task.is_gradient = True
    return task


def _find_unknown(task: Task) -> None:
    """The symbol that an equation is about, or the one that a value must be the value of."""
    context, reference = task.context, task.reference
    if head(reference) in CLAIMS:
        left, right = links(reference)[0].args[:2]
        solved = left.args[0] if head(left) == "pow" and left.args[1] == terms.TWO else left  # σ² too
        is_solved = head(solved) == "symbol" and solved not in subterms(right)
        is_solved &= solved == left or (not left.is_Matrix and terms.has("positive", solved, context))
        task.condition = reference
        unknowns = [left] if is_solved and context.unknowns in ([], [solved]) else context.unknowns
    else:
        ties = [claim for claim in context.hypotheses if len(free_symbols(claim)) > 1]  # not `0 < p < 1`
        used = {part for term in (reference, *ties) for part in subterms(context.unfold(term))}
        used |= {*context.definitions, *(size for s in context.symbols.values() for size in shape(s))}
        task.spare = [s for s in context.symbols.values() if shape(s) == shape(reference) and s not in used]
        unknowns = [s for s in task.spare if s in context.unknowns or (s.is_Matrix and not context.unknowns)]
        task.spare += _updated(reference)
    if len(unknowns) == 1:
        task.solves_for(unknowns[0])


def _updated(reference: Term) -> list[Term]:
    """The w of `w - step(w)`, whose next value the answer may call `w` or `w'`."""
    parts = terms.args(reference) if head(reference) == "add" else [None]
    return [parts[0]] if any(parts[0] in free_symbols(part) for part in parts[1:]) else []
