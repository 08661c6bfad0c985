"""Trying a claim on one instance after another, the smallest first, so that a counterexample is small."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.errors import LimitError
from derive.judge.refutation import draws
from derive.judge.refutation.claims import Trial
from derive.judge.refutation.conditions import conditions_of
from derive.judge.refutation.evaluation import Instance
from derive.judge.refutation.numbers import Imprecise, OutOfReach, Undefined, precision
from derive.judge.refutation.sampling import Plan, Sampler
from derive.judge.refutation.setting import Setting
from derive.terms import CLAIMS, DISTRIBUTIONS, Context, Term, args, head, subterms
from derive.terms.printer import plain

PRECISIONS = (320, 1280, 5120)  # binary digits, each tried if the one before is not enough
_RETRIES = 4
_MIXED = (
    draws.GENERIC,
    draws.SPARSE,
    draws.LOW_RANK,
    draws.NEGATIVE,
    draws.FRACTIONS,
    draws.TINY,
    draws.LARGE,
)
FIRST = (Plan((draws.SMALL,)), Plan((draws.HALVES,)))
PLANS = (
    *[Plan((style,), 2, 1) for style in (draws.SMALL, draws.SMALL_LOW_RANK, draws.NEGATIVE, draws.POSITIVE)],
    *[Plan((draws.SPARSE,), 2, 1), Plan((draws.SMALL, draws.SMALL_LOW_RANK, draws.SPARSE), 2, 1)] * 3,
    *[Plan((style,), 3, 1) for style in (draws.SMALL, draws.SMALL_LOW_RANK, draws.HALVES)],
    *[Plan((style,), 2, 3) for style in (draws.GENERIC, draws.FRACTIONS, draws.TINY, draws.LARGE)],
    *[Plan(_MIXED, 2, 2), Plan(_MIXED, 3, 2), Plan((draws.LOW_RANK, draws.GENERIC), 3, 2)] * 2,
    Plan((draws.GENERIC,), 4, 2),
    Plan((draws.LOW_RANK,), 4, 2),
    Plan((draws.GENERIC,), 5, 1),
    Plan((draws.HALVES,), 7, 1),
)
# A claim with one of these may fail in only a small region.
_PIECEWISE = {"ge", "gt", "succeq", "succ", "abs", "sign", "relu", "step", "rank"}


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
        at = at.bind(term.args[1], at.value(term.args[2])) if name in ("sum", "product", "subs") else at
    for part in args(term):
        ensure_exists(at, part)


class Search:
    """With no claim, it looks only for instances in which the granted terms exist."""

    def __init__(
        self,
        context: Context,
        claim: Term | None,
        premises: Sequence[Term] = (),
        granted: Sequence[Term] = (),
        must_exist: bool = False,  # whether a term of the claim that does not exist refutes it
    ) -> None:
        self.context, self.claim, self.premises = context, claim, premises
        self.granted, self.must_exist = granted, must_exist
        terms = [*granted] if claim is None else [claim, *granted]
        self.sampler = Sampler(Setting(context), terms, premises)
        self.held: list[Trial] = []
        self.obstacles: list[Exception] = []
        self._seed = 0

    def run(self, plans: Sequence[Plan], enough: int = 0) -> Counterexample | None:
        """Try each plan, or stop when the claim has held enough times."""
        for plan in plans:
            for retry in range(_RETRIES):
                self._seed += 1
                try:
                    trial, failure = self._attempt(plan, retry)
                except LimitError as limit:
                    self.obstacles.append(limit)
                    return None
                except (OutOfReach, Undefined) as obstacle:
                    self.obstacles.append(obstacle)
                    if isinstance(obstacle, Undefined) and obstacle.term is not None:
                        self.sampler.blame(obstacle)
                    if type(obstacle) is OutOfReach:
                        break
                else:
                    if failure:
                        return Counterexample(trial, failure)
                    self.held.append(trial)
                    break
            if 0 < enough <= len(self.held) or not (self.sampler.symbols or self.sampler.sizes):
                break
        return None

    def run_all(self) -> Counterexample | None:
        piecewise = any(head(part) in _PIECEWISE for part in subterms(self.claim))
        return self.run(PLANS + PLANS[:-4] * 3 * piecewise)

    @property
    def is_convincing(self) -> bool:
        """Whether the claim has held often enough, and beyond the smallest sizes."""
        if not (self.sampler.symbols or self.sampler.sizes):
            return bool(self.held)
        return len(self.held) >= 6 and any(trial.plan.smallest > 2 for trial in self.held)

    def _attempt(self, plan: Plan, retry: int) -> tuple[Trial, str | None]:
        for bits in PRECISIONS:
            try:
                with precision(bits):
                    trial = Trial(self.sampler.instance(plan, self._seed, retry), self.sampler, plan)
                    return trial, self.failure(trial)
            except Imprecise:
                self.sampler.setting.spend(bits // 4)
        raise Imprecise

    def failure(self, trial: Trial) -> str | None:
        for term in self.granted:
            ensure_exists(trial.at, term)
        if self.claim is None:
            return None
        if self.must_exist:
            try:
                ensure_exists(trial.at, self.claim)
            except Undefined as undefined:
                if conditions_of(undefined.term):
                    return f"{plain(undefined.term)} does not exist"
        return trial.failure(self.claim)
