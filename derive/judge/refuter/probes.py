"""Random instances for other parts of derive, to compare many terms quickly."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from math import isclose

from derive.errors import LimitError
from derive.judge.refuter import numbers, random_matrices
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import PRECISIONS, OutOfReach, Undefined, Value
from derive.judge.refuter.random_search import Question, Search
from derive.judge.refuter.sampling import Plan
from derive.terms import Context, Term, shape
from derive.terms.binders import contains

_PLANS = (
    Plan((random_matrices.GENERIC,), 3, 1),
    Plan((random_matrices.HALVES,), 2, 2),
    Plan((random_matrices.GENERIC,), 2, 2),
)


class Probe:
    """One instance. It remembers the value of each subterm, so terms that share parts are cheap."""

    def __init__(self, at: Instance) -> None:
        self._at = at

    @property
    def work(self) -> int:
        """What the last value took."""
        return self._at.setting.work

    def value(self, term: Term) -> Value | None:
        at = self._at
        term, at.setting.work = at.setting.context.unfold(term), 0
        try:
            return at.value(term) if at.setting.symbols(term) <= at.values.keys() else None
        except (Undefined, OutOfReach, LimitError, KeyError):  # a KeyError is a size that was not drawn
            return None

    def floats(self, term: Term) -> list[list[float]] | None:
        """A term's rows, so that a scalar is `[[x]]`. None if it has no value here."""
        bits = PRECISIONS[0 if contains(term, "integral") else 1]  # quadrature reaches only the first
        with numbers.precision(bits), suppress(OverflowError):
            if (value := self.value(term)) is not None:
                return [[float(entry) for entry in row] for row in value.tolist()]
        return None

    def varies_apart(self, term: Term, other: Term) -> bool:
        """Whether a term's value is seen to change with a symbol that another term lacks."""
        at = self._at
        own, shared = (at.setting.symbols(at.setting.context.unfold(x)) for x in (term, other))
        free = (x for x in at.values if x in own - shared and "integer" not in at.setting.context.declared(x))
        halved = (Probe(at.bind(x, at.values[x] / 2)).floats(term) for x in free)
        before = self.floats(term)
        return any(before and after and not are_close(before, after) for after in halved)

    def equal(self, left: Term, right: Term) -> bool:
        """Whether both terms have a value here, and the same one."""
        with numbers.precision(PRECISIONS[1]):
            if shape(left) != shape(right) or (one := self.value(left)) is None:
                return False
            try:
                other = self.value(right)  # which for a whole family of matrices is their stack
                return other is not None and one.nrows() == other.nrows() and numbers.is_zero(one - other)
            except OutOfReach:
                return False


def are_close(first: list[list[float]], second: list[list[float]]) -> bool:
    return all(isclose(a, b, rel_tol=2e-9, abs_tol=1e-60) for a, b in zip(chain(*first), chain(*second)))


def probes(
    terms: Sequence[Term],
    context: Context,
    count: int = 1,
    premises: Sequence[Term] = (),
) -> list[Probe]:
    """Up to `count` instances that meet the declarations and the premises, and in which the terms exist."""
    asked = Question(context, None, (*map(context.unfold, premises),), (*map(context.unfold, terms),))
    return probes_of(Search(asked), count)


def probes_of(search: Search, count: int, plans: Sequence[Plan] = ()) -> list[Probe]:
    search.run(plans)
    for enough in range(len(search.held) + 1, count + 1):
        search.run(_PLANS * 2, enough)
        if len(search.held) < enough:  # another round would fare no better
            break
    return [Probe(trial.at.having(trial.at.values)) for trial in search.held[:count]]
