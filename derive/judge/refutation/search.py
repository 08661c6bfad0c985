"""Trying a claim on one instance after another, the smallest first, so that a counterexample is small."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from flint import fmpq

from derive.errors import LimitError
from derive.judge.refutation import claims, draws
from derive.judge.refutation.conditions import conditions_of, has_conditions
from derive.judge.refutation.draws import GENERIC, HALVES, LOW_RANK, SMALL, SMALL_LOW_RANK, SPARSE
from derive.judge.refutation.instance import Instance
from derive.judge.refutation.inventory import Inventory
from derive.judge.refutation.numbers import PRECISIONS, Imprecise, OutOfReach, Undefined, precision
from derive.judge.refutation.requirements import Requirement, required_by
from derive.judge.refutation.sampling import Plan, Sampler
from derive.judge.refutation.setting import Setting
from derive.judge.refutation.trial import Trial
from derive.terms import (
    AVERAGES,
    CLAIMS,
    DISTRIBUTIONS,
    ONE,
    ZERO,
    Context,
    Term,
    add,
    args,
    eq,
    head,
    is_zero,
    make,
    number,
    shape,
    subterms,
    zero,
)
from derive.terms.printer import plain

_RETRIES = 4
_MOST_HUNTS = 4
_AMPLE_WORK = 40_000  # after this much, a claim that has held widely is tried no further
_MIXED = (GENERIC, SPARSE, LOW_RANK, draws.NEGATIVE, draws.FRACTIONS, draws.TINY, draws.LARGE)
FIRST = (Plan((SMALL,), iterates=False), Plan((HALVES,), iterates=False))
_SPECIAL = (
    Plan((SPARSE,), 2, 1, False),
    Plan((SMALL, SMALL_LOW_RANK, SPARSE), 2, 1),
    Plan((SMALL, draws.ZEROS)),
)
_SMALLER = (
    *[Plan((style,), 2, 1, False) for style in (SMALL, SMALL_LOW_RANK, draws.NEGATIVE, draws.POSITIVE)],
    *_SPECIAL,
    *[Plan((style,), 3, 1) for style in (SMALL, SMALL_LOW_RANK)],
    *[Plan((style,), 2, 3) for style in (GENERIC, draws.FRACTIONS, draws.LARGE)],
    Plan((HALVES,), 4, 1),
    *_SPECIAL * 2,
    *[Plan((style,), 2, 3) for style in (draws.TINY, draws.ZEROS)],
    *[Plan(_MIXED, 2, 2), Plan(_MIXED, 3, 2), Plan((LOW_RANK, GENERIC), 3, 2)] * 2,
)
PLANS = (*_SMALLER, Plan((LOW_RANK,), 4, 2), Plan((GENERIC,), 5, 1), Plan((HALVES,), 7, 1))
# Sizes may be equal, though no such instance shows that a term can exist.
_SQUARE = (Plan((SMALL,), is_square=True), Plan((HALVES,), 3, is_square=True))
_LONG = (Plan((SMALL,), 26, iterates=False), Plan((draws.Style((1,)),), 26, iterates=False))  # for bounds
STEPS = frozenset({"abs", "sign", "relu", "step", "rank"})
_PIECEWISE = STEPS | {
    "ge",
    "gt",
    "succeq",
    "succ",
}  # with one of these or a root, a claim may fail in a small region


@dataclass(frozen=True)
class Question:
    """What to test. With no claim, any instance will do in which the granted terms exist."""

    context: Context
    claim: Term | None = None
    premises: tuple[Term, ...] = ()
    granted: tuple[Term, ...] = ()
    must_exist: bool = False  # whether the claim is refuted where a term of its own does not exist
    extra: tuple[Requirement, ...] = ()


class Counterexample(NamedTuple):
    trial: Trial
    clause: str


def cases(claim: Term, premises: tuple[Term, ...] = ()) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """A claim as conclusions, each with the premises under which it must hold."""
    name, parts = head(claim), args(claim)
    if name in ("implies", "iff"):
        yield from cases(parts[1], (*premises, parts[0]))
        if name == "iff":
            yield from cases(parts[0], (*premises, parts[1]))
    elif name == "all" and any(head(part) in ("implies", "iff", "all") for part in parts):
        for part in parts:
            yield from cases(part, premises)
    else:
        yield claim, premises


def _constant(term: Term) -> fmpq | None:
    """The value of a number, or of a small power of one such as 10^6."""
    base, exponent = term.args if head(term) == "pow" else (term, ONE)
    if head(base) == "number" and base.p and exponent.is_Integer and abs(exponent.p) < 100:
        return fmpq(base.p, base.q) ** int(exponent.p)
    return None


def _special_points(question: Question) -> Iterator[Term]:
    """Equations for the wrong side of a bound, each branch of a premise, and a sum that loses rank."""
    claim: Term = question.claim
    if head(claim) in ("ge", "gt") and not claim.args[0].is_Matrix:
        yield eq(add(claim.args[0], number(int(head(claim) == "ge"), 10**6)), claim.args[1])
    for premise in question.premises:
        if head(premise) == "eq" and is_zero(premise.args[1]) and head(premise.args[0]) == "mul":
            for factor in premise.args[0].args:
                factor = factor.args[0] if head(factor) == "norm" else factor
                if head(factor) in ("add", "symbol"):
                    yield eq(factor, zero(shape(factor)))
    for part in subterms(claim):
        if head(part) in ("pinv", "rank") and head(operand := part.args[0]) == "add":
            yield from [eq(make("det", operand), ZERO)] if len(set(shape(operand))) == 1 else []


def ensure_exists(at: Instance, term: Term) -> None:
    """Raise Undefined unless all of a term that can be evaluated exists."""
    name = head(term)
    try:
        if name not in CLAIMS and name not in DISTRIBUTIONS:
            at.value(term)
            return
    except Imprecise:
        raise
    except OutOfReach:
        at = at.bind(term.args[1], at.value(term.args[2])) if name in ("sum", "product") else at
    for part in args(term):
        ensure_exists(at, part)


class Search:
    def __init__(self, question: Question) -> None:
        self.question = question
        terms = question.granted if question.claim is None else (question.claim, *question.granted)
        wanted = [*question.extra, *(r for premise in question.premises for r in required_by(premise))]
        self.inventory = Inventory(Setting(question.context), terms, wanted)
        self.sampler = Sampler(self.inventory)
        self.held: list[Trial] = []
        self.obstacles: list[Exception] = []
        self._seed = 0

    def run(self, plans: Sequence[Plan], enough: int = 0) -> Counterexample | None:
        """Try each plan, or stop when the claim has held enough times."""
        for plan in plans:
            try:
                if found := self._follow(plan):
                    return found
            except LimitError as limit:
                self.obstacles.append(limit)
                break
            is_ample = self.inventory.setting.work > _AMPLE_WORK and len(self.held) > 13
            if 0 < enough <= len(self.held) or is_ample or self._is_closed:
                break
        return None

    def run_first(self) -> Counterexample | None:
        """One cheap instance, and one more of low rank where the claim turns on rank."""
        if found := self.run(FIRST, enough=1):
            return found
        turns_on_rank = self.held and not self.inventory.operations.isdisjoint(("pinv", "rank"))
        return self.run([Plan((SMALL_LOW_RANK,), iterates=False)]) if turns_on_rank else None

    def run_all(self) -> Counterexample | None:
        parts, plans = list(subterms(self.question.claim)), PLANS + _SQUARE * (len(self.inventory.sizes) > 1)
        has_root = any(c.name == "nonnegative" for part in parts for c in conditions_of(part))
        if _PIECEWISE.isdisjoint(self.inventory.operations) and not has_root:
            return self.run(plans) or self._hunt()
        is_bound = not self.inventory.operations.isdisjoint(("ge", "gt"))
        # Such a claim is likeliest to turn at the numbers that it writes.
        written = sorted({x for part in parts if (x := _constant(part))}, key=lambda x: (-x.height_bits(), x))
        near = [y * side for x in written[:4] for y in (x, 2 * x, x / 2, x * x) for side in (1, -1)]
        edges = [Plan((draws.Style((y,)),)) for y in near]
        edges += [Plan((draws.Style((1, *near)),)), Plan((draws.EXTREME, SMALL))] * 5
        return self.run((*plans, *edges, *_SMALLER * 3, *_LONG * is_bound)) or self._hunt()

    def _hunt(self) -> Counterexample | None:
        """Solve for the special points that random draws miss."""
        question = self.question
        for equation in islice(_special_points(question), _MOST_HUNTS):
            search = Search(replace(question, extra=(*question.extra, *required_by(equation))))
            if found := search.run([Plan((HALVES,), 2, 1)]):
                return found
        return None

    @property
    def _is_closed(self) -> bool:
        return not (self.inventory.symbols or self.inventory.sizes)

    @property
    def undefined(self) -> list[Term]:
        """The terms that failed to exist at some draw."""
        terms = (obstacle.term for obstacle in self.obstacles if isinstance(obstacle, Undefined))
        return [term for term in dict.fromkeys(terms) if term is not None]

    @property
    def is_convincing(self) -> bool:
        """Whether the claim has held often enough, and beyond the smallest sizes."""
        is_varied = not self.inventory.sizes or any(trial.plan.smallest > 2 for trial in self.held)
        return is_varied and len(self.held) >= (1 if self._is_closed else 6)

    def _follow(self, plan: Plan) -> Counterexample | None:
        for retry in range(_RETRIES):
            self._seed += 1
            try:
                return self._attempt(plan, retry)
            except (OutOfReach, Undefined) as obstacle:
                self.obstacles.append(obstacle)
                if isinstance(obstacle, Undefined) and obstacle.term is not None:
                    self.sampler.blame(obstacle)
                if type(obstacle) is OutOfReach:  # another draw would fare no better
                    break
        return None

    def _attempt(self, plan: Plan, retry: int) -> Counterexample | None:
        for bits in PRECISIONS:
            try:
                with precision(bits):
                    trial = Trial(self.sampler.instance(plan, self._seed, retry), self.sampler, plan)
                    if clause := self.failure(trial):
                        self._rule_out_false_alarm(trial.at)
                        return Counterexample(trial, clause)
            except Imprecise:
                self.inventory.setting.spend(bits // 4)
            else:
                self.held.append(trial)
                return None
        raise Imprecise

    def failure(self, trial: Trial) -> str | None:
        question = self.question
        for term in question.granted:
            ensure_exists(trial.at, term)
        if question.must_exist:
            try:
                ensure_exists(trial.at, question.claim)
            except Undefined as undefined:
                if conditions_of(undefined.term):
                    return f"{plain(undefined.term)} does not exist"
        return None if question.claim is None else claims.failure(trial, question.claim)

    def _rule_out_false_alarm(self, at: Instance) -> None:
        setting, context = at.setting, self.question.context
        for name, definition in context.definitions.items():
            body = context.unfold(name)
            is_drawn = not definition.parameters and setting.symbols(body) <= at.values.keys()
            if is_drawn and has_conditions(body):
                ensure_exists(at, body)
        # E[y] = X w may be meant for a given w, though w has a prior.
        for average in (part for part in subterms(self.question.claim) if head(part) in AVERAGES):
            inside = setting.symbols(*average.args)
            for source in setting.sources(inside):
                if source not in inside and source in setting.symbols(self.question.claim):
                    raise OutOfReach(f"it may be that {plain(average)} takes {plain(source)} as given")
