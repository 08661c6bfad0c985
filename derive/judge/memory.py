"""What one derivation has judged so far. An equation that a chain of proved ones links is proved too."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from derive.judge.verdict import Verdict, weakest
from derive.terms import Context, Term, head

# Under each set of declarations, the terms that each term was proved equal to.
Equalities = dict[Hashable, dict[Term, dict[Term, Verdict]]]
_PROVED: ContextVar[Equalities | None] = ContextVar("proved", default=None)
_JUDGED: ContextVar[dict[Hashable, Verdict] | None] = ContextVar("judged", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    tokens = _PROVED.set({}), _JUDGED.set({})
    try:
        yield
    finally:
        _PROVED.reset(tokens[0])
        _JUDGED.reset(tokens[1])


def judged_once(claim: Term, context: Context, judged: Callable[[], Verdict]) -> Verdict:
    """The verdict that this very claim got before, or else a new one."""
    if (verdicts := _JUDGED.get()) is None:
        return judged()
    if (key := (context.unfold(claim), _declarations(context))) not in verdicts:
        verdicts[key] = judged()
    return verdicts[key]


def recalled(claim: Term, context: Context, judged: Callable[[], Verdict]) -> Verdict:
    """The verdict on an equation from those proved before, or else by judging it."""
    if (proved := _PROVED.get()) is None:
        return judged()
    equal, (left, right) = proved.setdefault(_declarations(context), {}), context.unfold(claim).args
    paths: dict[Term, list[Verdict]] = {left: []}
    for term in (reached := [left]):
        for other, verdict in equal.get(term, {}).items():
            if other not in paths:
                paths[other] = [*paths[term], verdict]
                reached.append(other)
    if paths.get(right):
        return weakest(paths[right])
    if (verdict := judged()).status == "proved":
        equal.setdefault(left, {})[right] = equal.setdefault(right, {})[left] = verdict
    return verdict


def _declarations(context: Context) -> tuple[object, ...]:
    """All that a verdict on an unfolded claim rests on. Definitions matter only where the rest use them."""
    is_plain = not (context.hypotheses or context.models or context.random) and all(
        head(term) == "symbol" and term not in context.definitions for term in context.properties
    )
    tables = (
        context.properties,
        {} if is_plain else context.definitions,
        context.functions,
        context.random,
        context.indices,
    )
    lists = (
        context.hypotheses,
        context.models,
        context.quantified,
        context.unknowns,
        context.densities,
        context.joint,
    )
    return *(tuple(table.items()) for table in tables), *map(tuple, lists), context.waived
